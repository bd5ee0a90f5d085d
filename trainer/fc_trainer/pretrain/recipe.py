"""The settings of a run."""

from typing import NamedTuple

import numpy as np


class Recipe(NamedTuple):
    """A round takes `batches` steps on fresh series. A batch has `groups` x 8 windows from each of the `draws`."""

    rounds: int = 130
    batches: int = 96
    draws: int = 64
    groups: int = 1
    real_share: float = 0.5
    everyday_share: float = 0.3  # Of the synthetic draws, so many are everyday shapes alone, with many silent series;
    plain_rounds: int = 28  # but not in the first rounds, which learn the commoner things.
    surprise_share: float = 0.16  # Likewise, of everyday shapes just after a shift or a glitch;
    calm_rounds: int = 85  # and the rounds before those.
    hidden: int = 192  # The encoder's width,
    units: int = 64  # and the GRU's.
    rate: float = 3e-3
    seed: int = 0
    without: tuple[str, ...] = ()  # Kinds of synthetic series, or words in features' names, to measure their worth.

    def rates(self, number: int) -> np.ndarray:
        """For each batch of a round. The rate rises over 200 steps, holds, and falls to nothing over the last 70%."""
        step = number * self.batches + np.arange(self.batches)
        falling = (1 - step / (self.rounds * self.batches)) / 0.7
        return (self.rate * np.minimum((step + 1) / 200, falling).clip(max=1)).astype(np.float32)
