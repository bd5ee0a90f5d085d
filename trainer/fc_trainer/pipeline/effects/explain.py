"""Split a forecast into a base and an effect for each part of the calendar and each covariate.

The effects are switched on one after another, and each is credited with the change that it makes. So they add up
exactly, and a promotion is measured against the same day without it. A closure takes the whole base of its
step: no other effect shows there, and a weekday that was always closed has none that could be known.
"""

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.effects.basis import Values
from fc_trainer.pipeline.effects.model import Applied


def stages(applied: Applied, forecast: tf.Tensor, is_open: tf.Tensor) -> tf.Tensor:
    """`[effects + 1, horizon, columns]`: the `forecast` with none of the effects, then with one more at a time.

    `forecast` is as it would be if every step were open.
    """
    names, basis, horizon = applied.effects.names, applied.effects.regression.basis, tf.shape(forecast)[0]
    switched_on = np.array(
        [[names.index(term.effect) < stage for stage in range(len(names) + 1)] for term in basis.terms]
    )
    absent = np.array([term.reference for term in basis.terms], np.float32)[:, None] * ~switched_on

    def staged(block: tf.Tensor | None, terms: slice) -> tf.Tensor | None:
        if block is None:
            return None
        ahead = tf.expand_dims(block[:, :, applied.known.rows :], 2)
        ahead = ahead * switched_on[terms, :, None].astype(np.float32) + absent[terms, :, None]
        return tf.reshape(ahead, [-1, block.shape[1], (len(names) + 1) * horizon])

    calendar, covariates = applied.values()
    values = Values(staged(calendar, slice(basis.dated)), staged(covariates, slice(basis.dated, None)))
    regression = applied.effects.regression
    effect, *closed = map(tf.transpose, regression.apply(values, *regression.tables(applied.selection)))
    shape = [len(names) + 1, horizon, -1]
    effect = tf.reshape(tf.cast(effect, tf.float64) * applied.sized_gain, shape)
    result = applied.scale.inverse(applied.scale.forward(forecast) + (effect - effect[-1:]))
    # Exactly the forecast wherever nothing is left to switch on, so that an effect that is absent is exactly zero.
    result = tf.where(tf.equal(effect, effect[-1:]), forecast, result)
    if not closed:
        return result
    return tf.where(is_open > 0, result, tf.where(tf.reshape(closed[0], shape), np.float64(0), result[:1]))
