"""Operations along time on `[series, rows]` arrays. None loops over rows, since a draw can be long and narrow."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import dtbsv


def autoregress(shocks: np.ndarray, *weights: ArrayLike) -> np.ndarray:
    """`y[t] = shocks[t] + weights[0] * y[t - 1] + weights[1] * y[t - 2] ...`; weights may vary by series and row.

    With the series laid end to end this is one banded triangular system.
    """
    bands = np.zeros((*shocks.shape, len(weights) + 1))
    for lag, weight in enumerate(weights, 1):
        bands[:, :-lag, lag] = -np.broadcast_to(weight, shocks.shape)[:, lag:]
    # The offset keeps long decays out of the subnormal numbers, on which arithmetic is very slow.
    flat = shocks.astype(np.float64, order="C").ravel() + 1e-200
    solved = dtbsv(len(weights), bands.reshape(flat.size, -1).T, flat, lower=1, diag=1, overwrite_x=1)
    return solved.reshape(shocks.shape).astype(shocks.dtype)


def decay(shocks: np.ndarray, memory: ArrayLike) -> np.ndarray:
    """Each shock arrives at full height, and falls to 1/e of it in `memory` rows."""
    return autoregress(shocks, np.exp(-1 / np.asarray(memory, np.float64)))


def approach(target: np.ndarray, memory: ArrayLike) -> np.ndarray:
    """A first-order lag, which starts on its target."""
    keep = np.exp(-1 / np.asarray(memory, np.float64))
    start = target[:, :1].astype(np.float64)
    return start + autoregress((target - start) * (1 - keep), keep)


def ring(target: np.ndarray, memory: np.ndarray, period: np.ndarray) -> np.ndarray:
    """A second-order lag, which overshoots its target and swings about it with this period."""
    keep = np.exp(-1 / memory.astype(np.float64))
    first, second = 2 * keep * np.cos(2 * np.pi / period.astype(np.float64)), -(keep**2)
    start = target[:, :1].astype(np.float64)
    return start + autoregress((target - start) * (1 - first - second), first, second)


def latest(events: np.ndarray) -> np.ndarray:
    """The row of the latest event, and 0 before the first."""
    return np.maximum.accumulate(events * np.arange(events.shape[1]), 1)


def age(events: np.ndarray) -> np.ndarray:
    """Rows since the latest event."""
    return np.arange(events.shape[1]) - latest(events)


def hold(values: np.ndarray, events: np.ndarray) -> np.ndarray:
    """Read the values at each event, and keep that reading until the next."""
    return look_up(values, latest(events))


def delay(values: np.ndarray, rows: ArrayLike) -> np.ndarray:
    """The values so many whole rows late; the first stands in for those before it."""
    return look_up(values, np.maximum(np.arange(values.shape[1]) - np.asarray(rows).astype(int), 0))


def look_up(table: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Each series' own entries of a circular `[series, entries]` table, at whole places."""
    count, entries = table.shape
    place = place.astype(np.int32)
    place -= place // entries * entries  # Several times quicker than `%`.
    return table.take(place + entries * np.arange(count)[:, None])


def interpolate(table: np.ndarray, place: np.ndarray) -> np.ndarray:
    """Like `look_up`, between the entries too."""
    whole = np.floor(place)
    low = look_up(table, whole)
    return low + (look_up(table, whole + 1) - low) * (place - whole).astype(np.float32)


def spread(values: np.ndarray) -> np.ndarray:
    """Each series' standard deviation, safe to divide by."""
    return values.std(1, keepdims=True) + 1e-9


def roughness(values: np.ndarray, lag: int = 1) -> np.ndarray:
    """Each series' mean absolute change over `lag` rows, safe to divide by."""
    return np.abs(values[:, lag:] - values[:, :-lag]).mean(1, keepdims=True) + 1e-9


def standardise(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(1, keepdims=True)) / spread(values)


def quantise(values: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Round to multiples of `step`; a step of zero leaves its series alone."""
    return np.where(step > 0, (values / np.where(step > 0, step, 1)).round() * step, values)


def softplus(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0) + np.log1p(np.exp(-np.minimum(np.abs(values), 60)))


def bounded_exp(values: np.ndarray) -> np.ndarray:
    """`exp`, held within what sums and squares in float32 can bear."""
    return np.exp(np.clip(values, -25, 25))
