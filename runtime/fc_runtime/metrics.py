"""Forecast errors. Gaps are NaN in `actual`, and are left out."""

from collections.abc import Sequence

import numpy as np


def mean_over(values: np.ndarray, axis: int | tuple[int, ...] | None = None) -> np.ndarray:
    """The mean of the finite values, and NaN where there are none."""
    finite = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.where(finite, values, 0).sum(axis) / finite.sum(axis)


def naive_error(history: np.ndarray, season: int) -> np.ndarray:
    """MASE's scale for each column of `[rows, columns]`: the mean absolute change from one season to the next.

    Where no two readings are a season apart, it is the change from one reading to the next. It is NaN if that is zero.
    """
    scale = mean_over(np.abs(history[season:] - history[:-season]), 0)
    for column in np.flatnonzero(~(scale > 0)):
        scale[column] = mean_over(np.abs(np.diff(history[np.isfinite(history[:, column]), column])))
    return np.where(scale > 0, scale, np.nan)


def quantile_loss(actual: np.ndarray, quantiles: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    """Twice the pinball loss, averaged over the last axis of `quantiles`. For the median alone it is the absolute error."""
    miss, level = actual[..., None] - quantiles, np.asarray(levels)
    return 2 * np.maximum(level * miss, (level - 1) * miss).mean(-1)


def covered(actual: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """1 where the reading lies in the interval, 0 where not, NaN where there is no reading."""
    return np.where(np.isnan(actual), np.nan, (low <= actual) & (actual <= high))
