"""Quantiles at levels between those that a model has."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from fc_runtime.errors import InputError


def at_levels(quantiles: np.ndarray, levels: Sequence[float], wanted: Sequence[float]) -> np.ndarray:
    """Interpolate the last axis on the normal scale. A level that the model has is returned exactly."""
    lower, upper, share = _places(tuple(levels), tuple(wanted))
    below = quantiles[..., lower]
    return below + (quantiles[..., upper] - below) * share


@lru_cache(maxsize=16)
def _places(levels: tuple[float, ...], wanted: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    for level in wanted:
        if not levels[0] <= level <= levels[-1]:
            raise InputError(f"--quantiles must lie between {levels[0]} and {levels[-1]}, not {level}.")
    scores = NormalDist().inv_cdf
    places = np.interp([scores(level) for level in wanted], [scores(level) for level in levels], range(len(levels)))
    return np.floor(places).astype(int), np.ceil(places).astype(int), places % 1
