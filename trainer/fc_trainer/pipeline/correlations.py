"""Find the series that move together."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

MOST_PEERS = 6
OPPOSITE_DOUBT = 3  # Series seldom mirror each other, so a negative correlation must stand further from chance.


class Correlations(NamedTuple):
    """Each series' strongest correlations, less what chance would give."""

    others: np.ndarray  # [..., series, peers]
    size: np.ndarray  # [..., series, peers]


def correlations(values: np.ndarray, seen: np.ndarray, season: int, count: int) -> list[Correlations]:
    """By shape and by shock, among the `[..., series, rows]` of each leading index. `seen` is 1 for a reading."""
    values = np.where(seen, values, 0)
    mass = uniform_filter1d(seen, season, mode="constant") + 1e-4
    swings = (values - uniform_filter1d(values, season, mode="constant") / mass) * seen * (season > 1)
    rest, lag = values - _profile(swings, seen, season), int(np.clip(season // 6, 2, 6))
    moves = (rest[..., lag:] - rest[..., :-lag]) * seen[..., lag:] * seen[..., :-lag]
    readings = seen.sum(-1, keepdims=True)
    doubt = 1 / np.sqrt(np.minimum(readings, readings.mT) + 1)
    shapes, shocks = np.maximum(_cosines(swings) - doubt, 0), _cosines(moves)
    shocks = np.sign(shocks) * np.maximum(np.abs(shocks) - doubt * np.where(shocks > 0, 1, OPPOSITE_DOUBT), 0)
    return [_strongest(each, count) for each in (shapes, shocks)]


def _profile(swings: np.ndarray, seen: np.ndarray, season: int) -> np.ndarray:
    """The mean at each row's phase."""
    *leading, rows = swings.shape
    whole = [(0, 0)] * len(leading) + [(0, -rows % season)]
    totals, counts = (np.pad(each, whole).reshape(*leading, -1, season).sum(-2) for each in (swings, seen))
    return (totals / (counts + 0.1))[..., np.arange(rows) % season]


def _cosines(values: np.ndarray) -> np.ndarray:
    """Of the signed square roots, so that one wild reading or one shared spike does not decide it."""
    values = np.copysign(np.sqrt(np.abs(values)), values)
    values /= np.linalg.norm(values, axis=-1, keepdims=True) + 1e-6
    return values @ values.mT


def _strongest(correlation: np.ndarray, count: int) -> Correlations:
    correlation = correlation * (1 - np.eye(correlation.shape[-1], dtype=np.float32))
    index = np.argpartition(-np.abs(correlation), count - 1, axis=-1)[..., :count]
    return Correlations(index.astype(np.int32), np.take_along_axis(correlation, index, -1).astype(np.float32))
