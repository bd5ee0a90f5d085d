"""Score a prior on the real sources that it never learns from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fc_runtime.card import LEVELS
from fc_trainer.pipeline.layout import LONGEST_BLOCK
from fc_trainer.pretrain.corpus.store import RealSet
from fc_trainer.pretrain.real import real
from fc_trainer.pretrain.windows import SLOT, Windows, cut

DRAWS_A_SET, GROUPS_A_DRAW = 24, 4
DECILES = [LEVELS.index(level / 10) for level in range(1, 10)]


class Score(NamedTuple):
    """Errors are ratios to the error of seasonal naive."""

    mase: float
    quantile_loss: float
    coverage: float

    @classmethod
    def overall(cls, scores: Sequence["Score"]) -> "Score":  # noqa: UP037
        errors, coverage = np.array(scores)[:, :2], np.array(scores)[:, 2]
        return cls._make([*np.exp(np.log(errors).mean(0)).tolist(), float(coverage.mean())])


class Development:
    """The same windows for every prior: each held-out set at its own spacing and a usual horizon."""

    def __init__(self, sets: Sequence[RealSet]) -> None:
        self.sets = [each for each in sets if each.held_out]
        self.draws, seasons = [], []
        for number, each in enumerate(self.sets):
            rng = np.random.default_rng(number)
            self.draws += [
                cut(rng, real(rng, each, as_it_is=True), 1, GROUPS_A_DRAW, as_it_is=True) for _ in range(DRAWS_A_SET)
            ]
            seasons += [(*each.seasons, 1)[0]] * DRAWS_A_SET
        outcomes = [_outcomes(*each) for each in zip(self.draws, seasons, strict=True)]
        self.actual, self.naive, self.scale = (np.concatenate(part, -1) for part in zip(*outcomes, strict=True))

    def score(self, forecast: Callable[[Windows], np.ndarray], draws: int) -> dict[str, Score]:
        """`forecast` gives `[block, windows, levels]` for so many `draws` at a time."""
        padded = self.draws + self.draws[:1] * (-len(self.draws) % draws)
        parts = [forecast(Windows.joined(padded[first : first + draws])) for first in range(0, len(padded), draws)]
        return self.of_quantiles(np.concatenate(parts, 1)[:, : len(self.scale), DECILES])

    def of_quantiles(self, deciles: np.ndarray) -> dict[str, Score]:
        counts = np.isfinite(self.actual + self.naive + self.scale + deciles[..., 0])
        misses, levels = self.actual[..., None] - deciles, np.arange(1, 10) / 10
        losses = (
            np.abs(self.actual - self.naive),
            np.abs(misses[..., 4]),
            2 * np.maximum(levels * misses, (levels - 1) * misses).mean(-1),
        )
        cells = [*(each / self.scale for each in losses), (misses[..., 0] >= 0) & (misses[..., -1] <= 0), counts]
        naive, error, loss, inside, count = (
            np.where(counts, each, 0).sum(0).reshape(len(self.sets), -1).sum(1) for each in cells
        )
        return {
            each.name: Score(*np.divide([error[at], loss[at], inside[at]], [naive[at], naive[at], count[at]]).tolist())
            for at, each in enumerate(self.sets)
            if naive[at]  # A set of about one cycle has no seasonal naive to compare with.
        }


def _outcomes(windows: Windows, season: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What came and what seasonal naive foretold, `[block, windows]`; and each series' usual error under that rule."""
    values, (origin, history, _, steps, horizon) = windows.values[0].astype(float), windows.places[0].T
    step = np.arange(LONGEST_BLOCK)[:, None]
    actual = np.where(step < np.minimum(steps, horizon), values[(origin + step).clip(0, SLOT - 1)], np.nan)
    naive = np.where(history >= season, values[(origin - season + step % season).clip(0)], np.nan)
    scale = np.full(len(origin), np.nan)
    for place, (first, last) in enumerate(zip(origin - history, origin + steps, strict=True)):
        changes = np.abs(values[first:last][season:] - values[first:last][:-season])
        if np.nansum(changes) > 0:
            scale[place] = np.nanmean(changes)
    return actual, naive, scale
