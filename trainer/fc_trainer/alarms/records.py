"""Readings, levels and swings beyond any that the series has shown.

A forecast soon follows a series wherever it goes, and an erratic series has wide intervals, so its errors miss a slow
climb to a new height, and a burst that is merely larger than all before it. Records need no forecast: they are learnt
from a history too, and they judge while the model still warms up.
"""

from typing import NamedTuple

import numpy as np

from fc_trainer.alarms.tensors import Tensor, across, chosen, greatest, joined, least, op, weights, where

# Running means, each over so many rows: three of the reading, and one of its distance from the reading before.
MEANS = {"short": 8.0, "middle": 24.0, "long": 96.0, "movement": 24.0}
# What has records, with the rows that it takes to change.
FEATURES = (
    ({"reading": 1}, 1),
    ({"short": 1}, 8),
    ({"long": 1}, 96),
    ({"middle": 1, "long": -1}, 72),
    ({"movement": 1}, 24),
)
COUNT = len(FEATURES)
WARM_UP = 150  # In readings.
# A record must be broken by this share of the range between the highest and the lowest, times the strictness. A steady
# series' errors tell nearly all, so it has a wider margin; so has a feature that has had few chances to change.
MARGIN, STEADY_MARGIN, EARLY = 0.05, 4, 5
CREEP = 0.05  # A record follows a smaller excess at this rate, so that a climb in small steps still breaks it.
MEMORY = 20  # Records fade over so many times the rows that are asked for between alarms.
QUIET = 100  # For so many rows after an alarm, or a tenth of those between alarms, new records are part of its episode.
WILD = 1e4  # In mean errors. Records that lie so far apart come from a glitch, and are learnt anew.


class Levels(NamedTuple):
    seen: Tensor
    means: Tensor


LEVEL_WIDTHS, WIDTH = (1, len(MEANS)), 2 * COUNT


def moved(state: Levels, reading: Tensor, movement: Tensor) -> tuple[Levels, Tensor]:
    """The means with one more reading; and FEATURES, then their negatives, so that every record is a maximum."""
    count = state.seen + 1
    news = joined(reading, reading, reading, movement)
    means = state.means + (news - state.means) / least(count, list(MEANS.values()))
    matrix = weights([terms for terms, _ in FEATURES], ["reading", *MEANS])
    return Levels(count, means), joined(reading, means) @ np.hstack([matrix, -matrix])


def shown(state: Levels, records: Tensor, reading: Tensor, last: Tensor) -> tuple[Levels, Tensor, Tensor]:
    """As `moved`, for a reading that may be absent or the first: the levels, the records to beat, and the features."""
    present, begun = reading.equals(reading), state.seen > 0
    levels, features = moved(state, reading, where(begun, abs(reading - last), 0))
    features = where(present, features, records)
    levels = Levels(*chosen(present, levels, state))
    return levels, where(begun, records, features), features


def excess(state: Levels, records: Tensor, features: Tensor, erratic: Tensor, strictness: Tensor) -> list[Tensor]:
    """By how many margins the reading breaks its record, and the most by which any feature does."""
    highest, lowest = records.split(COUNT, COUNT)
    early = 1 + EARLY * np.array([float(rows) for _, rows in FEATURES]) / greatest(state.seen, 1)
    share = MARGIN * strictness * (STEADY_MARGIN - (STEADY_MARGIN - 1) * erratic) * early
    # The means of a constant series differ in their last digits.
    rounding = 1e-9 * across("Max", abs(records)) + 1e-100
    margins = greatest(*(features - records).split(COUNT, COUNT)) / greatest(share * (highest + lowest), rounding)
    margins = where(state.seen > WARM_UP, margins, 0)
    return [margins.split(1, COUNT - 1)[0], across("Max", margins)]


def quiet_after(quiet: Tensor, upset: Tensor, every: Tensor) -> Tensor:
    return where(upset, least(every / 10, QUIET), quiet)


def after(state: Levels, records: Tensor, features: Tensor, quiet: Tensor, allowed: Tensor) -> Tensor:
    """The records with these features learnt, and faded towards them by the alarms `allowed` meanwhile."""
    rise = where((quiet > 0) | ~(state.seen > WARM_UP), 1, CREEP)
    fall = 1 - op("Exp", allowed / -MEMORY)
    return records + (features - records) * where(features > records, rise, fall)


def wild(records: Tensor, mean_error: Tensor) -> Tensor:
    span = records @ np.array([[float(place % COUNT == 0)] for place in range(WIDTH)])
    return (span > WILD * mean_error) & (mean_error > 0)
