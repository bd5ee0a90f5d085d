"""The size that an error should have at this row, by the series' own errors.

A forecast's interval widens where the series is restless, as traffic is by day, but also by chance and after each
anomaly. So three spreads are kept: one that ignores the interval, one that follows it, and one between. Those that
have fitted the recent errors best are believed.
"""

from typing import NamedTuple

import numpy as np

from fc_trainer.alarms.tails import CLIP, CLIPPED_MEAN
from fc_trainer.alarms.tensors import Tensor, least, op, where

POWERS = np.array([0, 0.5, 1])  # Of the interval's width.
# Each spread follows so many readings, and starts at the interval as if after so many.
MEMORY, PRIOR_READINGS = 200, 15
FULL = MEMORY - PRIOR_READINGS


class Spreads(NamedTuple):
    seen: Tensor
    offsets: Tensor  # The log of each spread, less its power of the width.
    evidence: Tensor


WIDTHS = (1, len(POWERS), len(POWERS))


class Fit(NamedTuple):
    """How an error compares with the spread that is believed."""

    log_spread: Tensor
    size: Tensor  # In spreads.
    beliefs: Tensor

    def restless(self) -> Tensor:
        """The belief that the spread follows the interval."""
        return self.beliefs.split(len(POWERS) - 1, 1)[1]


def inexperience(state: Spreads) -> Tensor:
    """1 at first, and 0 once the spreads have filled their memory."""
    return 1 - state.seen / FULL


def after(state: Spreads, error: Tensor, width: Tensor) -> tuple[Spreads, Fit]:
    """The state once `error` is learnt, and its fit before that. `width` is the deviation that the interval gives."""
    log_width = op("Log", width)
    powered = log_width * POWERS
    logs = where(state.seen > 0, state.offsets + powered, log_width)
    beliefs = op("Softmax", state.evidence, axis=-1)
    log_spread = (beliefs * logs) @ np.ones((len(POWERS), 1))
    miss = abs(error)
    # The gradient of a Laplace log-likelihood, with the error clipped, moves each spread; the likelihood weighs them.
    sizes = miss / op("Exp", logs) / CLIPPED_MEAN
    count = least(state.seen + 1, FULL)
    offsets = logs - powered + (least(sizes, CLIP / CLIPPED_MEAN) - 1) / (count + PRIOR_READINGS)
    evidence = state.evidence * (1 - 1 / MEMORY) - (logs + least(sizes, 4 * CLIP))
    return Spreads(count, offsets, evidence), Fit(log_spread, miss / op("Exp", log_spread), beliefs)


def in_episode(before: Spreads, learnt: Spreads, calm: Tensor) -> Spreads:
    """The errors of an episode say little of which spread fits normal rows, so those that are not `calm` count half."""
    return learnt._replace(evidence=where(calm, learnt.evidence, (learnt.evidence + before.evidence) / 2))
