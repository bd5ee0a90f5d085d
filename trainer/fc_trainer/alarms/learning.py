"""What is done for every row: the reading is learnt as an ordinary one, and tested for whether it is.

A node takes about a microsecond, and a stream pays for these at each row. Whatever can wait is in `review`.
"""

from typing import NamedTuple

import numpy as np

from fc_runtime.card import LEVELS
from fc_trainer.alarms import habits, records, spread, staleness, tails
from fc_trainer.alarms.departures import SPAN
from fc_trainer.alarms.state import State
from fc_trainer.alarms.tensors import Tensor, greatest, joined, op, weights, where

OUTER_SCORE = 1.96  # The outer quantiles, in a normal distribution's standard deviations.
NO_WIDTH = 1e-100
FLOOR = 0.5  # The least deviation, in the series' mean errors.


class Inputs(NamedTuple):
    """The graph's, but for the state."""

    reading: Tensor
    quantiles: Tensor
    baseline: Tensor
    fallback: Tensor
    validation_error: Tensor
    season: Tensor
    every: Tensor
    history: Tensor

    def cycle(self) -> Tensor:
        """The season, or a few rows for a series without one."""
        return greatest(self.season, SPAN)

    def validation(self) -> Tensor:
        """0 where it is unknown."""
        return where(self.validation_error > 0, self.validation_error, 0).column()


class Learnt(NamedTuple):
    """Without a reading or a forecast, these are NaN where they depend on one."""

    state: State
    median: Tensor
    reach: tuple[Tensor, Tensor]  # The interval's, below and above the median.
    error: Tensor
    width: Tensor
    fit: spread.Fit
    densities: Tensor
    within: Tensor  # 1 or 0 for each of the state's `bounds`. The row is ordinary if all are 1.


def band(quantiles: Tensor) -> list[Tensor]:
    """The median, and the outer interval's reach below and above it, each with a last axis of one."""
    median, lowest, highest = (str(level) for level in (0.5, LEVELS[0], LEVELS[-1]))
    sums = [{median: 1}, {median: 1, lowest: -1}, {highest: 1, median: -1}]
    return (quantiles @ weights(sums, [str(level) for level in LEVELS])).split(1, 1, 1)


def deviation(error: Tensor, below: Tensor, above: Tensor, floor: Tensor) -> Tensor:
    return greatest(where(error < 0, below, above) / OUTER_SCORE, floor, NO_WIDTH)


def floor_of(state: State, given: Inputs) -> Tensor:
    return FLOOR * where(state.staleness.seen < 2 * SPAN, given.validation(), state.staleness.mean_error())


def learn(state: State, given: Inputs) -> Learnt:
    reading = where(given.fallback, np.nan, given.reading).column()
    median, below, above = band(op("Gather", given.quantiles, np.array(0)))
    var = op("Gather", given.baseline, np.array(0)).column()
    error, movement = reading - median, abs(reading - state.last)
    width = deviation(error, below, above, state.floor)
    half_width = greatest((below + above) / 2, given.validation())
    spreads, fit = spread.after(state.spreads, error, width)
    densities = tails.densities(fit.size)
    levels, features = records.moved(state.levels, reading, movement)
    learnt = state._replace(
        seen=state.seen + 1,
        last=reading,
        spreads=spreads,
        evidence=tails.with_error(state.evidence, densities),
        staleness=staleness.after(state.staleness, reading, median, var, state.last, half_width),
        variation=habits.varied(state.variation, fit.log_spread),
        levels=levels,
        row=state.row + 1,
        quiet=state.quiet - 1,
    )
    # NaN is under no bound, and a repeated reading makes one of 0 / 0.
    within = joined(features, fit.size + 0 / movement, learnt.row) < state.bounds
    return Learnt(learnt, median, (below, above), error, width, fit, densities, within.number())
