"""The settings of a run, and the two runs that make the shipped prior."""

from typing import NamedTuple

import numpy as np

from fc_trainer.pipeline.layout import WINDOWS


class Recipe(NamedTuple):
    """A round takes `batches` steps on fresh series. A batch has `groups` x 8 windows from each of the `draws`."""

    rounds: int = 120
    batches: int = 96
    draws: int = 64
    groups: int = 1
    real_share: float = 0.5
    everyday_share: float = 0.3  # Of the synthetic draws, so many are everyday shapes alone, with many silent series;
    plain_rounds: int = 0  # but not in so many first rounds.
    surprise_share: float = 0.16  # Likewise, of everyday shapes just after a shift or a glitch;
    calm_rounds: int = 0  # and the rounds before those.
    restless: float = 0.7  # The share of windows that are placed in proportion to the recent error, as a score counts.
    hidden: int = 192  # The encoder's width,
    units: int = 64  # and the GRU's.
    window: int = WINDOWS[0]
    rate: float = 1.5e-3
    seed: int = 1
    without: tuple[str, ...] = ()  # Kinds of synthetic series, or words in features' names, to measure their worth.

    def rates(self, number: int) -> np.ndarray:
        """For each batch of a round. The rate rises over 200 steps, holds, and falls to nothing over the last 70%."""
        step = number * self.batches + np.arange(self.batches)
        falling = (1 - step / (self.rounds * self.batches)) / 0.7
        return (self.rate * np.minimum((step + 1) / 200, falling).clip(max=1)).astype(np.float32)


# The first learns the commoner things. The second goes on from its weights, as a file stores them.
STAGES = (Recipe(rounds=130, plain_rounds=28, calm_rounds=85, restless=0, window=16, rate=3e-3, seed=0), Recipe())
