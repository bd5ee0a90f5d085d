"""Draws from the real series. Each set is shown at several spacings and often varied, so that it teaches more."""

from collections.abc import Sequence

import numpy as np

from fc_trainer.pipeline.layout import Layout
from fc_trainer.pretrain.corpus.store import RealSet
from fc_trainer.pretrain.draw import Draw
from fc_trainer.pretrain.windows import GROUP, SLOT

ROWS_A_DAY = (1440, 288, 144, 96, 48, 24, 12, 8, 6)
# By the first season: how many rows become one, and the seasons that the result has.
type Spacings = list[tuple[int, tuple[int, ...]]]
COARSER: dict[int, Spacings] = {
    7: [(7, (52,))],
    5: [(5, (52,))],
    52: [(4, (13,))],
    12: [(3, (4,)), (12, ())],
    4: [(4, ())],
}
FEWEST_ROWS = 40  # Of a series at a coarser spacing.


def chances(sets: Sequence[RealSet]) -> np.ndarray:
    """A large set is drawn more often than a small one, but far less than in proportion: variety teaches most."""
    weights = np.array([each.weight * min(np.isfinite(each.values).sum(), 500_000) ** 0.35 for each in sets])
    return weights / weights.sum()


def real(rng: np.random.Generator, chosen: RealSet, *, as_it_is: bool = False) -> Draw:
    factor, seasons = 1, chosen.seasons
    coarser = [each for each in _coarser(chosen.seasons) if len(chosen.values) // each[0] >= FEWEST_ROWS]
    if not as_it_is and coarser and rng.random() < (0.5 if chosen.seasons[0] > 52 else 0.3):
        factor, seasons = coarser[rng.integers(len(coarser))]
    rows = min(len(chosen.values) // factor, 2 * Layout(seasons, 1).context, SLOT // GROUP)
    width = chosen.values.shape[1]
    group = min(GROUP, 1 << width.bit_length() - 1) if chosen.related else 1
    group = group if as_it_is or rng.random() < 0.8 else 1
    groups = min(SLOT // rows, 8 * GROUP + 2 * width * len(chosen.values) // (rows * factor)) // GROUP * GROUP // group

    def some() -> np.ndarray:
        parts = []
        for start in rng.integers(len(chosen.values) - rows * factor + 1, size=groups):
            # Neighbouring columns tend to be the more alike.
            near = rng.choice(min(width, 3 * group), group, replace=False) + rng.integers(width)
            parts.append(chosen.values[start : start + rows * factor, near % width])
        return np.concatenate(parts, 1, dtype=np.float64).reshape(rows, factor, -1)

    fine = some()
    values = fine.mean(1) if rng.random() < 0.75 else fine[:, 0]
    if as_it_is:
        return Draw(values, seasons, group)
    told = rng.random()
    seasons = () if told < (0.15 if seasons[:1] > (52,) else 0.04) else seasons[:1] if told > 0.85 else seasons
    return Draw(_varied(rng, values, group), seasons, group)


def _coarser(seasons: tuple[int, ...]) -> Spacings:
    first = seasons[0] if seasons else 1
    if first in ROWS_A_DAY[:6]:
        fewer = [each for each in (*ROWS_A_DAY, 24, 24) if each < first and first % each == 0]
        return [*((first // each, (each, 7 * each)) for each in fewer), (first, (7, 364)), (first, (7, 364))]
    return COARSER.get(first, [])


def _varied(rng: np.random.Generator, values: np.ndarray, group: int) -> np.ndarray:
    """Some series are added to a neighbour, bent by a power, turned over, or lose readings."""
    count = values.shape[1]

    def some(probability: float) -> np.ndarray:
        return np.repeat(rng.random(count // group) < probability, group)

    mean = np.nansum(np.abs(values), 0) / (np.isfinite(values).sum(0) + 1e-9)
    values = values / (mean + 1e-100)
    mixed = values + np.roll(values, rng.choice([1, group]), 1) * 10 ** rng.uniform(-1, 0, count)
    values = np.where(some(0.2) & (np.isfinite(mixed).sum(0) > 0.7 * np.isfinite(values).sum(0)), mixed, values)
    bent = some(0.15)
    values[:, bent] = np.copysign(np.abs(values[:, bent]) ** rng.uniform(0.5, 1.5), values[:, bent])
    values *= np.where(some(0.04), -1, 1)
    return np.where(
        rng.random(values.shape, np.float32) < (rng.random(count) < 0.06) * rng.random(count) * 0.4, np.nan, values
    )
