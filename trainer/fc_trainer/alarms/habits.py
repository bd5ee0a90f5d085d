"""What a series' own earlier upsets excuse. An operator who has seen a kind of burst twice need not hear of a third.

A steady series has errors of one size all the time, and every outlier among them is a fault, however many there are.
In an erratic one the errors' size comes and goes, and bursts are its normal life. The two are told apart by how much
the log of the spread varies: by 0.07 under normal noise, even with spikes in it, and by 0.2 to 1 in most real series.
"""

from typing import NamedTuple

import numpy as np

from fc_trainer.alarms.tensors import Tensor, greatest, joined, least, op, where

STEADY, ERRATIC = 0.1, 0.2  # Standard deviations of the log spread. Between them, upsets excuse in part.
ERRATIC_HISTORY = 4.5  # In spreads. The rare misses in a normal series' history are near 3.2.
VARIATION_MEMORY = 1000
LEEWAY = 0.3  # The share by which an erratic series' threshold is higher from the start.
MARGIN = 0.75  # A spike must pass the second largest upset on its side by this share, times the strictness.
MEMORY = 10  # Upsets fade over so many times the rows that are asked for between alarms.
LARGEST = 50  # In spreads. Larger upsets count as this, so that a few wild readings do not blind a series.
# The mean of a normal series' seasonal misses in its deviations, and how many of them count as rare for each alarm.
MEAN_MISS, RARE_MISSES = 0.75, 2.5


class Variation(NamedTuple):
    seen: Tensor
    moments: Tensor  # The recent means of the log spread and of its square.


class Habits(NamedTuple):
    """Sizes in spreads. The first three have a column for upsets above the forecast, and one for those below."""

    present: Tensor  # The peak of the episode that is going on.
    largest: Tensor
    second: Tensor
    in_history: Tensor


VARIATION_WIDTHS, WIDTHS = (1, 2), (2, 2, 2, 1)


def varied(state: Variation, log_spread: Tensor) -> Variation:
    """The memory grows by a third of a row with each, so that a spread's first settling is soon forgotten."""
    count = least(state.seen + 1 / 3, VARIATION_MEMORY)
    news = joined(log_spread, log_spread * log_spread)
    return Variation(count, state.moments + (news - state.moments) / greatest(count, 1))


def erratic(state: Variation) -> Tensor:
    """From 0 for a steady series to 1."""
    mean, square = state.moments.split(1, 1)
    deviation = op("Sqrt", greatest(square - mean * mean, STEADY**2))
    return least((deviation - STEADY) / (ERRATIC - STEADY), 1)


def raised(state: Habits, threshold: Tensor, above: Tensor, erratic: Tensor, strictness: Tensor) -> Tensor:
    """The threshold for a reading `above` the forecast or below, with what is a habit on that side excused."""
    habit = where(above, *state.second.split(1, 1)) * (1 + MARGIN * strictness)
    return threshold * op("Pow", greatest(habit / threshold, 1 + LEEWAY), erratic)


def after(state: Habits, departure: Tensor, lasting: Tensor, allowed: Tensor) -> Habits:
    """The state after a row whose episode is `lasting` (1) or over (0), faded by the alarms `allowed` meanwhile."""
    present = greatest(state.present, least(departure * [1, -1], LARGEST)) * lasting
    kept = op("Exp", allowed / -MEMORY)
    ended = state.present * (1 - lasting)
    second = greatest(state.second, least(state.largest, ended))
    return state._replace(present=present, largest=greatest(state.largest, ended) * kept, second=second * kept)


def with_history(state: Habits, history: Tensor, season: Tensor, every: Tensor) -> Habits:
    """Learn how large the rare misses in `history` are beside its usual ones, for use until the errors tell.

    The history has no forecasts. A miss is the distance to the reading a season before or after, whichever is nearer,
    so that neither a weekend nor the row a season after an outlier makes one.
    """

    def rows(start: Tensor | np.ndarray, stop: Tensor | np.ndarray) -> Tensor:
        return op("Slice", history, start, stop, np.array([0]))

    def total(values: Tensor) -> Tensor:
        return op("ReduceSum", values, np.array([1]))

    lag, back = season.whole(), (0 - season).whole()
    middle, earlier, later = rows(lag, back), rows(np.array([0]), back + back), rows(lag + lag, np.array([2**62]))
    misses = op("Transpose", least(abs(middle - earlier), abs(middle - later)))
    misses = op("Pad", where(misses > 0, misses, 0), np.array([0, 0, 0, 2]))  # Two zeros, for a history without any.
    count = op("Shape", misses, start=1).number()
    rank = least(2 + (count - 2) * RARE_MISSES / op("Squeeze", every, np.array([1])), count).whole()
    rare = op("ReduceMin", history.graph.node("TopK", [misses, rank], 2)[0], axes=[1])
    size = MEAN_MISS * rare * total((misses > 0).number()) / greatest(total(misses), 1e-300)
    return state._replace(in_history=greatest(state.in_history, least(size, LARGEST)))
