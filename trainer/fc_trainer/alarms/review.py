"""What is done for a row that is not ordinary, and at each upkeep: alarms, verdicts, and the bounds for the next rows.

A row is not ordinary if it is absent, repeated or without a forecast, has a marked error, touches a record, or comes
while an episode or a run goes on. Each of these has a branch of its own, and the upkeep takes them all.
"""

from typing import NamedTuple

import numpy as np

from fc_trainer.alarms import departures, habits, records, rests, spread, staleness, tails
from fc_trainer.alarms.departures import HIGHEST_SCORE, MARKED, SPAN, Episode
from fc_trainer.alarms.habits import Habits, Variation
from fc_trainer.alarms.learning import NO_WIDTH, Inputs, Learnt, band, deviation, floor_of
from fc_trainer.alarms.records import Levels
from fc_trainer.alarms.spread import Spreads
from fc_trainer.alarms.staleness import Staleness
from fc_trainer.alarms.state import State
from fc_trainer.alarms.tensors import Tensor, across, chosen, greatest, joined, least, only, op, where

UPKEEP = 31  # Memories fade and verdicts are renewed once in so many rows. A prime, to fall on all hours of a day.
HIGHEST_THRESHOLD = 20  # In spreads. One huge outlier makes the tails look heavy, and must not hide the next.
JUMP = 4  # In spreads. A jump is foreseen if the forecast moved so far, and by more than it missed.


class Report(NamedTuple):
    """All are numbers. The first four have a column each for spike, shift, stuck and silent."""

    flags: Tensor
    scores: Tensor
    expected: Tensor
    ages: Tensor
    judged: Tensor


REPORT_WIDTHS = (4, 4, 4, 4, 1)


class Row(NamedTuple):
    """What the branches share."""

    given: Inputs
    before: State
    learnt: Learnt
    reading: Tensor
    new: Tensor  # Whether it is there and differs from the last. A sensor at rest says nothing of its errors at work.
    judged: Tensor  # Whether it is there, with a forecast to hold it against.
    size: Tensor  # That of its error in spreads, or 0.
    every: Tensor
    elapsed: Tensor  # The rows for which memories fade now.

    def strictness(self) -> Tensor:
        """1 at an alarm in 1,000 rows, and 1 more for each tenfold."""
        return greatest(op("Log", self.every / 100) / np.log(10).round(7), 0.25)


def review(before: State, learnt: Learnt, given: Inputs) -> tuple[State, Report]:
    reading, upkeep = given.reading.column(), learnt.state.row >= UPKEEP
    present, new = reading.equals(reading), abs(reading - before.last) > 0
    # A forecast is trusted after two seasons of readings.
    usable = learnt.error.equals(learnt.error) & (before.seen >= least(2 * given.cycle(), rests.LONGEST_WARM_UP))
    judged = usable & (learnt.width > NO_WIDTH)
    size = where(judged, least(learnt.fit.size, HIGHEST_SCORE), 0)
    row = Row(given, before, learnt, reading, new, judged, size, given.every.column(), UPKEEP * upkeep.number())
    highest, calm_size, _ = before.bounds.split(records.WIDTH, 1, 1)
    none = before.row * np.zeros(2)

    resting = across("Max", before.runs.split(3, 9)[0]) > 0
    runs, alarmed, patience, faults, overruns, lengths = only(
        upkeep | resting | ~(new & usable),
        lambda: _rests(row),
        [before.runs, before.alarmed, before.patience, none, none, none],
    )
    episode, known, calm_size, departed, sizes, anchors = only(
        upkeep | (size >= calm_size) | departures.going_on(before.episode),
        lambda: _departures(row),
        [before.episode, before.habits, calm_size, none, none, none],
    )
    quiet = records.quiet_after(learnt.state.quiet, across("Max", joined(departed, alarmed)) > 0, row.every)
    *levels, highest, quiet, broken, margins = only(
        upkeep | (present & (across("Min", learnt.within.split(records.WIDTH, 2)[0]) < 1)),
        lambda: _records(row, highest, quiet),
        [*chosen(present, learnt.state.levels, before.levels), highest, quiet, none, none],
    )
    stale = Staleness(*chosen(usable & (across("Max", overruns) < 1), learnt.state.staleness, before.staleness))
    seen, reason = only(
        upkeep, lambda: staleness.verdict(stale, given.validation(), given.cycle()), [stale.seen, stale.reason]
    )

    state = _errors(row)._replace(staleness=stale._replace(seen=seen, reason=reason))
    floor = floor_of(state, given)
    settled = judged & new & (floor > 0) & ~departures.going_on(episode)
    state = state._replace(
        seen=before.seen + present.number(),
        last=where(present, reading, before.last),
        runs=runs,
        alarmed=alarmed,
        episode=episode,
        levels=Levels(*levels),
        row=learnt.state.row - row.elapsed,
        bounds=joined(highest, calm_size, UPKEEP * settled.number()),
        floor=floor,
        patience=patience,
        quiet=quiet,
        habits=known,
    )
    expected, by_error = where(usable, learnt.median, np.nan), departed > 0
    return state, Report(
        flags=joined(departed + broken, faults),
        scores=joined(where(by_error, sizes, margins), overruns),
        expected=joined(where(by_error, anchors, expected), expected * [1, np.nan]),
        ages=joined(departed * [0, SPAN - 1], lengths),
        judged=judged.number(),
    )


def _errors(row: Row) -> State:
    """The state with the error learnt, as far as it is a normal one."""
    before, learnt = row.before, row.learnt
    learns, calm = row.judged & row.new, departures.calm(before.episode)
    spreads = spread.in_episode(before.spreads, learnt.state.spreads, calm)
    density = learnt.densities + tails.anomalous(row.size, learnt.fit.restless())
    return before._replace(
        spreads=Spreads(*chosen(learns & ~(calm & (row.size > tails.ANOMALY_FROM)), spreads, before.spreads)),
        # Only the rows that could have begun an episode set the threshold, so that it is episodes that have the rate.
        evidence=where(learns & calm, tails.with_error(before.evidence, density), before.evidence),
        # The interval is wide just after an outlier, which must not make a steady series pass for an erratic one.
        variation=Variation(*chosen(learns & calm, learnt.state.variation, before.variation)),
    )


def _rests(row: Row) -> list[Tensor]:
    """The state's `runs`, `alarmed` and `patience`; then the flags, scores and ages of stuck and silent."""
    season, unreported = row.given.cycle(), row.before.alarmed < 1
    rested = rests.after(row.before.rests(), row.reading, rests.fading(season, row.elapsed))
    overrun = rests.overrun(rested, season)
    # The model foresaw these zeros, as for a shop that is shut.
    closed = across("Max", abs(joined(row.learnt.median, *row.learnt.reach))).equals(0) & ~row.given.fallback.column()
    too_long = overrun.too_long & ~(closed & np.array([False, True, False]) & unreported)
    by_kind = np.array([[0.0, 1], [1, 0], [1, 0]])  # Of zeros and other repeats, only one can be running.
    flags, lengths = (too_long & unreported).number() @ by_kind, rested.run @ by_kind - [0, 1]
    return [joined(*rested[2:]), too_long.number(), overrun.patience, flags, overrun.share @ by_kind, lengths]


def _departures(row: Row) -> list[Tensor]:
    """The state's `episode` and `habits`, the size of an ordinary error; then the findings of spike and shift."""
    before, learnt = row.before, row.learnt
    episode, known = Episode(*before.episode.split(*departures.WIDTHS)), Habits(*before.habits.split(*habits.WIDTHS))
    steps = op("Transpose", op("Gather", row.given.quantiles, np.arange(SPAN)), perm=[1, 0, 2])
    medians, *reach = (op("Flatten", each) for each in band(steps))
    deviations = deviation(learnt.error, reach[0], reach[1], before.floor)
    outlook = departures.Outlook(medians, deviations, op("Exp", learnt.fit.log_spread))

    above, inexperience = learnt.error > 0, spread.inexperience(before.spreads)
    in_history = where(inexperience > 0, known.in_history, 0)
    erratic = greatest(habits.erratic(before.variation), (in_history > habits.ERRATIC_HISTORY).number())
    restless = learnt.fit.restless() * erratic  # In a steady series, an interval that fits well does so by chance.
    threshold, for_shift = tails.thresholds(before.evidence, episode.excess, restless, inexperience, row.every)
    threshold = least(threshold, HIGHEST_THRESHOLD * row.strictness())
    habit = habits.raised(known, threshold, above, erratic, row.strictness())
    thresholds = departures.Thresholds(threshold, for_shift, habit, greatest(habit, in_history))
    departure, allowed = where(above, row.size, 0 - row.size), row.elapsed / row.every
    episode, spike, shift = departures.after(episode, row.reading, departure, outlook, thresholds, row.judged, allowed)
    known = habits.after(known, departure, op("Sign", episode.wait), allowed)
    flags, scores, expected = (joined(*pair) for pair in zip(spike, shift, strict=True))
    calm_size = least(MARKED * threshold, tails.ANOMALY_FROM)
    return [joined(*episode), joined(*known), calm_size, flags.number(), scores, expected]


def _records(row: Row, highest: Tensor, quiet: Tensor) -> list[Tensor]:
    """The state's `levels`, records and `quiet`; then the flags and scores of spike and shift."""
    before = row.before
    levels, highest, features = records.shown(before.levels, highest, row.reading, before.last)
    # Until the errors show a series to be steady, its records are all that there is to go by.
    erratic = where(before.variation.seen > 0, habits.erratic(before.variation), 1)
    of_reading, of_any = records.excess(levels, highest, features, erratic, row.strictness())
    broken, leaps = (of_any > 1) & row.new, of_reading > 1
    least_jump = greatest(JUMP * op("Exp", row.learnt.fit.log_spread), abs(row.learnt.error))
    foreseen = row.judged & leaps & (abs(row.learnt.median - before.last) > least_jump)
    sudden = leaps & ~(row.judged & (row.size < departures.OFF_FORECAST))
    flags = joined(sudden, ~sudden) & (broken & ~((quiet > 0) | foreseen))
    quiet = records.quiet_after(quiet, broken, row.every)
    highest = records.after(levels, highest, features, quiet, row.elapsed / row.every)
    wild = records.wild(highest, before.staleness.mean_error())
    return [
        where(wild, 0, levels.seen),
        levels.means,
        where(wild, 0, highest),
        quiet,
        flags.number(),
        least(of_any, [HIGHEST_SCORE] * 2),
    ]
