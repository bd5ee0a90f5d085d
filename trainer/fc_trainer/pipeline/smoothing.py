"""Averages over rows, for `[rows, columns]` tensors."""

import numpy as np
import tensorflow as tf


def moving_average(values: tf.Tensor, width: int, *, follow_slope: bool = False) -> tf.Tensor:
    """The centred mean over `width` rows. It is held level at both ends, or keeps its slope at the last one."""
    rows, before = values.shape[0], width // 2
    total = tf.cumsum(tf.pad(values, [[1, 0], [0, 0]]), 0)
    means = (total[width:] - total[:-width]) * (1 / width)
    centred = tf.gather(means, tf.clip_by_value(tf.range(-before, rows - before), 0, rows - width))
    if not follow_slope:
        return centred
    beyond = tf.nn.relu(tf.range(rows, dtype=tf.float32) - (rows - width + before))[:, None] / width
    return centred + tf.matmul(beyond, means[-1:] - means[-1 - width : -width])


def seasonal_profile(values: tf.Tensor, weight: tf.Tensor | np.ndarray, period: int, doubt: float = 0) -> tf.Tensor:
    """`[period, columns]`: the weighted mean at each phase of whole cycles.

    `weight` is for each value, or `[rows, 1]`. A phase with less weight than `doubt` leans to zero.
    """
    by_cycle = [values.shape[0] // period, period, -1]
    totals, weights = (tf.reduce_sum(tf.reshape(each, by_cycle), 0) for each in (values * weight, weight))
    return totals / (weights + doubt if doubt else weights)


def repeated(profile: tf.Tensor, rows: int) -> tf.Tensor:
    return tf.tile(profile, [rows // profile.shape[0], 1])


def ramp(values: tf.Tensor, low: float, high: float) -> tf.Tensor:
    """From 0 at `low` to 1 at `high`, in float64: a threshold that rounding cannot flip."""
    return tf.minimum(tf.maximum((values - low) / (high - low), np.float64(0)), np.float64(1))


def decays(rates: tuple[float, ...], length: int) -> np.ndarray:
    """`[rates, length]` powers, kept above the range where float32 arithmetic slows down."""
    return np.maximum(np.array(rates)[:, None] ** np.arange(length), 1e-26).astype(np.float32)


def stack(parts: list[tf.Tensor]) -> tf.Tensor:
    """`tf.stack` of `[rows, columns]` tensors, in two nodes however many there are."""
    return tf.reshape(tf.concat(parts, 0), [len(parts), parts[0].shape[0], -1])
