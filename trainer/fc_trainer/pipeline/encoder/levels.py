"""Attention over the past rows: each head's weighted line through what a profile misses is a level and a slope."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.networks.layers import Tensors, Weights, dense, new_dense, squash, swish
from fc_trainer.pipeline.encoder.lags import SLOW, UNSEEN, total
from fc_trainer.pipeline.layout import PAST, PAST_TIMES

FADING = (0.7, 0.15, 0.03)  # How quickly each head forgets at first: in about 1.5, 7 and 30 rows.
HEADS = len(FADING)
WIDTH = 16
# The usual error lies between the size of a step, right for a walk, and the distance from the mean, right for noise.
# Both are taken as the square of the mean root, which one wild reading hardly moves, plus a little of the plain mean.
SHARES = np.array([0.6, 0.4, 0.09, 0.06], np.float32)[:, None]
LEAST_UNIT = 0.02  # Of the size, for a season that repeats exactly.
RIDGE = 0.1  # In rows squared: the slope through a single reading is zero.
WIDEST_SCORE = 25.0  # Keeps the exponential finite, and above zero.


class Residuals(NamedTuple):
    """What the anchor's profile misses. All `[columns, any, any]`, and in units where not said otherwise."""

    unit: tf.Tensor  # The size of a usual error, in sizes.
    sizes: tf.Tensor  # The four measures that it is made of, in sizes.
    rows: tf.Tensor  # [columns, 3, PAST]: the distance from their mean, the step into each row, and the step out of it


class Lines(NamedTuple):
    attention: tf.Tensor  # [columns, PAST, HEADS], summing to one over the readings
    levels: tf.Tensor  # [columns, profiles, HEADS]
    slopes: tf.Tensor  # [columns, profiles, HEADS]
    time: tf.Tensor  # [columns, 1, HEADS]: the row at which each level stands


def new(rng: np.random.Generator, *, hidden: int) -> Weights:
    weights = (
        new_dense(rng, "row.input", 4, WIDTH)
        | new_dense(rng, "row.context", hidden, WIDTH, 0.5)
        | new_dense(rng, "row.heads", WIDTH, HEADS, 0.3)
    )
    age = np.arange(PAST)[::-1, None]
    weights["row.input.bias"] = ((np.log1p(age) - 2) * rng.standard_normal(WIDTH) * 0.7).astype(np.float32)
    weights["row.heads.bias"] = (-12 * np.log1p(age * np.array(FADING) / 12)).astype(np.float32)
    return weights


def residuals(misses: tf.Tensor, seen: tf.Tensor) -> Residuals:
    """From `[columns, 1, PAST]`."""
    weight = seen * SLOW[:PAST]
    weight /= total(weight) + UNSEEN
    steps = tf.pad((misses[..., 1:] - misses[..., :-1]) * seen[..., 1:] * seen[..., :-1], [[0, 0], [0, 0], [1, 1]])
    into, strayed = steps[..., :-1], (misses - total(misses * weight)) * seen
    distances = tf.stop_gradient(tf.abs(tf.concat([into, strayed], 1)))
    roots = total(tf.sqrt(distances) * weight)
    sizes = tf.concat([roots * roots, total(distances * weight)], 1)
    unit = tf.reduce_sum(sizes * SHARES, 1, keepdims=True) + LEAST_UNIT
    return Residuals(unit, sizes, tf.concat([strayed, into, steps[..., 1:]], 1) / unit)


def lines(weights: Tensors, misses: tf.Tensor, seen: tf.Tensor, rows: tf.Tensor, context: tf.Tensor) -> Lines:
    """`misses` are each profile's, and `rows` those of Residuals, from which a head can tell a glitch."""
    described = tf.transpose(tf.concat([squash(rows), seen], 1), [0, 2, 1])
    states = swish(dense(weights, "row.input", described) + dense(weights, "row.context", context))
    scores = tf.clip_by_value(dense(weights, "row.heads", states), -WIDEST_SCORE, WIDEST_SCORE)
    attention = tf.exp(scores) * described[..., 3:]
    attention /= tf.reduce_sum(attention, 1, keepdims=True) + np.exp(-1.5 * WIDEST_SCORE)
    times = PAST_TIMES[:, None].astype(np.float32)
    time = tf.reduce_sum(attention * times, 1, keepdims=True)
    apart = times - time
    leverage = attention * apart
    slopes = tf.matmul(misses, leverage) / (tf.reduce_sum(leverage * apart, 1, keepdims=True) + RIDGE)
    return Lines(attention, tf.matmul(misses, attention), slopes, time)
