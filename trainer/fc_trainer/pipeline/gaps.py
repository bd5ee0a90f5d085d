"""Fill the gaps of `[rows, columns]`, for the members that need every row."""

import tensorflow as tf

from fc_trainer.pipeline.clean import Window
from fc_trainer.pipeline.smoothing import moving_average, repeated, seasonal_profile

FILLED_WEIGHT = 0.003  # Next to nothing beside a reading, yet a mean over gaps alone is still defined.


def gapless(window: Window, period: int) -> Window:
    """The window, of whole cycles of `period`, with its gaps filled and given FILLED_WEIGHT."""
    values, mask = window.values, tf.floor(window.weight)
    filled = tf.cond(tf.reduce_min(mask) < 1, lambda: fill(values, mask, period), lambda: values)
    return window._replace(values=filled, weight=tf.maximum(mask, FILLED_WEIGHT))


def fill(values: tf.Tensor, mask: tf.Tensor, period: int) -> tf.Tensor:
    """Fill each gap with the seasonal profile, plus the mean of what its nearest readings have beyond the profile."""
    if period == 1:
        return neighbour_mean(values, mask)
    rows = values.shape[0]
    sums, counts = tf.split(moving_average(tf.concat([values, mask], 1), period), 2, 1)
    trend = sums / (counts + 1e-4)
    profile = repeated(seasonal_profile(values - trend, mask, period, doubt=0.1), rows)
    return neighbour_mean(values - profile, mask) + profile


def neighbour_mean(values: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Replace each gap by the mean of the nearest reading on either side; at an end, by the one that there is."""
    seen = tf.cast(mask, tf.int32)
    rank = tf.cumsum(seen, 0)
    count = rank[-1:]
    end = tf.cumsum(count, 1)
    start = end - count
    # All readings, column after column, behind a zero that serves the columns that have none.
    places = tf.reshape(tf.where(tf.reshape(tf.transpose(mask), [-1])), [-1])
    readings = tf.concat([[0.0], tf.gather(tf.reshape(tf.transpose(values), [-1]), places)], 0)
    end *= tf.minimum(count, 1)
    before = tf.minimum(start + tf.maximum(rank, 1), end)
    after = tf.minimum(start + 1 + (rank - seen), end)
    nearest = [tf.gather(readings, tf.reshape(index, [-1])) for index in (before, after)]
    return tf.reshape(0.5 * (nearest[0] + nearest[1]), [values.shape[0], -1])
