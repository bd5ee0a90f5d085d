"""`spike` and `shift`: readings that depart from the forecasts made before them. An episode is reported once."""

from typing import NamedTuple

import numpy as np

from fc_trainer.alarms import tails
from fc_trainer.alarms.tensors import Tensor, greatest, joined, least, op, where

SPAN = 6  # A new level is lasting once it has held for this many rows. At least so many calm rows end an episode.
LONGEST_WAIT = 24
FEWEST_IN_SPAN = 4
HIGHEST_SCORE = 1e6
# As shares of the threshold: a row that is not calm, one that begins a run, the mean departure of a shift, and the most
# that one row adds to that mean, so that a single wild reading makes no shift.
UNEASY, MARKED, SHIFT, MOST_IN_SHIFT = 0.4, 0.8, 0.75, 1.25
HABIT_IN_SHIFT = 0.6  # Bursts that a series often has are brief, so a shift need pass only this share of them.
OFF_FORECAST = 3  # In spreads. However high the threshold, a row so far off keeps a run going.
MOST_WANDERING = 1.6  # That of a random walk, whose interval grows by the root of SPAN.
ESCALATION = 3  # Within an episode, a spike is news only if it is so many times the worst one yet.


class Episode(NamedTuple):
    """What is known of the present episode, and of a run that may become a shift."""

    excess: Tensor  # The recent alarms beyond the rate that was asked for.
    wait: Tensor  # The calm rows that the episode still needs to end.
    worst: Tensor  # The largest size since the episode was reported, or 0.
    shifted: Tensor  # The side of the episode's last shift.
    side: Tensor
    age: Tensor
    readings: Tensor
    total: Tensor
    threshold: Tensor  # As it was before the run, whose own rows must not raise it.
    anchor: Tensor  # The medians of the forecast made before the run, then its deviations on the run's side.


WIDTHS = (1, 1, 1, 1, 1, 1, 1, 1, 1, 2 * SPAN)


class Thresholds(NamedTuple):
    """In spreads."""

    episode: Tensor  # The errors' own quantile.
    shift: Tensor
    habit: Tensor  # The first, raised over the upsets that are usual in this series.
    spike: Tensor


class Finding(NamedTuple):
    flag: Tensor
    score: Tensor
    expected: Tensor


class Outlook(NamedTuple):
    """The forecast for the row and the next, each `[series, SPAN]`, and the spread that the row is judged by."""

    medians: Tensor
    deviations: Tensor  # On the reading's side.
    spread: Tensor


def calm(episode: Tensor) -> Tensor:
    """Whether there is none. This and the next take the columns of an `Episode` in one piece."""
    return episode @ _columns("wait") < 1


def going_on(episode: Tensor) -> Tensor:
    """Whether there is an episode or a run."""
    return episode @ _columns("wait", "age") >= 1


def _columns(*names: str) -> np.ndarray:
    return np.repeat([float(name in names) for name in Episode._fields], WIDTHS)[:, None]


def after(
    state: Episode,
    reading: Tensor,
    departure: Tensor,
    outlook: Outlook,
    thresholds: Thresholds,
    judged: Tensor,
    allowed: Tensor,
) -> tuple[Episode, Finding, Finding]:
    """The state after a reading, its spike, and its shift.

    `departure` is in spreads, and 0 unless it is `judged`. The rate has `allowed` so many alarms since the last upkeep.
    """
    size, threshold = abs(departure), thresholds.episode
    news = (size >= thresholds.spike) & (size > ESCALATION * state.worst)
    spike = Finding(news, size, outlook.medians.split(1, SPAN - 1)[0])

    # Where the interval widens with the lead, the errors of a run are one error many times over, and so prove less.
    first, _, last = outlook.deviations.split(1, SPAN - 2, 1)
    wandering = greatest(least(op("Sqrt", last / first), MOST_WANDERING), 1)
    started = state._replace(
        side=op("Sign", departure),
        threshold=greatest(thresholds.shift, HABIT_IN_SHIFT * thresholds.habit) * wandering,
        anchor=joined(outlook.medians, outlook.deviations * (outlook.spread / first)),
    )
    state, shift = _run(state, started, reading, judged, size > MARKED * threshold)
    # Where tails are heavy, which is where a shift's threshold is the higher, one upset has longer after-effects.
    calm_rows = least(SPAN * op("Pow", thresholds.shift / threshold, 3), LONGEST_WAIT)
    waited = greatest(state.wait - (~(size > UNEASY * threshold)).number(), 0)
    wait = where((size >= threshold) | shift.flag, calm_rows, waited)
    lasting, reported = (wait >= 1).number(), spike.flag | shift.flag
    state = state._replace(
        excess=tails.with_alarm(state.excess, reported, allowed),
        wait=wait * lasting,
        worst=where(reported | (state.worst > 0), greatest(state.worst, size), 0) * lasting,
        shifted=state.shifted * lasting,
    )
    return state, spike, shift


def _run(state: Episode, started: Episode, reading: Tensor, judged: Tensor, marked: Tensor) -> tuple[Episode, Finding]:
    """Follow a run of readings on one side of the forecast that was made before it. `started` begins one here."""
    places = (state.age + np.array([0.0, SPAN])).whole()
    expected, deviation = op("GatherElements", state.anchor, places, axis=1).split(1, 1)
    beyond, threshold = (reading - expected) * state.side / deviation, state.threshold
    holds = (state.age > 0) & (~judged | (beyond > least(UNEASY * threshold, OFF_FORECAST)))
    readings = where(holds, state.readings + judged.number(), 1)
    total = where(holds, state.total + where(judged, least(beyond, MOST_IN_SHIFT * threshold), 0), started.threshold)
    whole = holds & state.age.equals(SPAN - 1)
    lasts = whole & judged & (readings >= FEWEST_IN_SPAN) & (total > SHIFT * threshold * readings)
    flag = lasts & ~state.side.equals(state.shifted)
    # A spike pulls the next forecast along, which a reading that is back on the earlier one then seems to depart from.
    returned = (state.age > 0) & (abs(beyond) < MARKED * threshold)
    begins = marked & ~holds & ~returned
    state = state._replace(
        shifted=where(flag, state.side, state.shifted),
        side=where(begins, started.side, state.side),
        age=where(holds & ~whole, state.age + 1, begins.number()),
        readings=readings,
        total=total,
        threshold=where(begins, started.threshold, threshold),
        anchor=where(begins, started.anchor, state.anchor),
    )
    return state, Finding(flag, least(beyond, HIGHEST_SCORE), expected)
