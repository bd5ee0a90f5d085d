"""How strongly a new label takes the effects that the others share, from its own rows as far as it has any."""

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.clean import TINY, last_rows

FEWEST_ROWS = 14  # Of a stretch. Each has a level of its own, so that a drift is not put down to an effect.
PRIOR_ROWS = 3.0  # What the other labels' noise counts for beside its own.
SPREAD = 3.3  # The range from 5% to 95%, in standard deviations.
MOST_PERSISTENCE = 0.99


def fitted_strength(
    values: tf.Tensor,
    effect: tf.Tensor,
    weight: tf.Tensor,
    *,
    expected: tuple[tf.Tensor, tf.Tensor],
    usual_spread: tf.Tensor,
    season: int,
    context: int,
) -> tf.Tensor:
    """The posterior mean `[columns]` of the slope of `values` on `effect`, given its `expected` mean and variance.

    Those two and `weight` are float64 `[columns, up to context]`, on the power scale; `weight` is 0 in a gap.
    `usual_spread` is that of what the effects leave in the other labels.
    """
    length = season * -(-FEWEST_ROWS // season)
    count = -(-context // length)

    def in_stretches(rows: tf.Tensor) -> tf.Tensor:
        return tf.reshape(last_rows(rows, count * length), [-1, count, length])

    mask = in_stretches(weight)
    readings = tf.reduce_sum(mask, 2, keepdims=True)

    def centred(rows: tf.Tensor) -> tf.Tensor:
        rows = in_stretches(rows) * mask
        mean = tf.reduce_sum(rows, 2, keepdims=True) / tf.maximum(readings, np.float64(1))
        return tf.reshape((rows - mean) * mask, [-1, count * length])

    def dot(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(first * second, 1)

    values, effect = centred(values), centred(effect)
    cross, size = dot(values, effect), tf.maximum(dot(effect, effect), TINY)
    left = values - (cross / size)[:, None] * effect
    squares, freedom = dot(left, left), tf.reduce_sum(tf.reduce_sum(readings - tf.sign(readings), 2), 1)
    mean, variance = expected
    usual = tf.square(usual_spread * (1 / SPREAD)) * (mean * mean + variance)
    noise = (squares + PRIOR_ROWS * usual) / (tf.maximum(freedom - 1, np.float64(0)) + PRIOR_ROWS)
    # Where both the effect and the errors move slowly, rows count for less than their number (Bartlett).
    slow = dot(left[:, 1:], left[:, :-1]) / tf.maximum(squares, TINY) * dot(effect[:, 1:], effect[:, :-1]) / size
    slow = tf.minimum(tf.maximum(slow, np.float64(0)), np.float64(MOST_PERSISTENCE))
    noise *= (1 + slow) / (1 - slow)
    return mean + (cross - mean * size) * variance / tf.maximum(size * variance + noise, TINY)
