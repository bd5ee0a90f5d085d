"""Encode each series on its own."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.networks.layers import Tensors, Weights, dense, new_dense, project, squash, swish
from fc_trainer.pipeline.encoder import lags, levels, profiles
from fc_trainer.pipeline.encoder.sample import Sample
from fc_trainer.pipeline.layout import LAG_COUNT, LONGEST_BLOCK, PAST, TRAITS

LAG_WIDTH, LAG_SUMMARY = 32, 12  # Each lag's state, and how much of it goes into the series' own.
JUDGED = lags.MEMORIES[:PAST, 1:3]  # The memories over which each profile's error is taken.


class Encoded(NamedTuple):
    """All `[columns, any, any]`, and in sizes from the centre where not said otherwise."""

    centre: tf.Tensor  # In the window's standard units,
    size: tf.Tensor  # as this is.
    unit: tf.Tensor
    bounds: tf.Tensor  # [columns, 3, 1]: the data's zero, and the highest and the lowest of the lagged rows
    seen: tf.Tensor  # [columns, 1, PAST]
    misses: tf.Tensor  # [columns, 2, PAST]: the readings, and those less the anchor's profile; each less its level
    profiles: profiles.Profiles
    lines: levels.Lines
    state: tf.Tensor  # [columns, 1, hidden]


def new(rng: np.random.Generator, hidden: int) -> Weights:
    judged = len(profiles.NAMES) * JUDGED.shape[1] + len(levels.SHARES)
    weights = (
        new_dense(rng, "lag.input", lags.DESCRIBED, LAG_WIDTH, 0.5)
        | new_dense(rng, "lag.traits", len(TRAITS), LAG_WIDTH, 0.7)
        | new_dense(rng, "series.first", LAG_COUNT * LAG_SUMMARY + 2 * PAST + 4, hidden)
        | profiles.new(rng, width=LAG_WIDTH, hidden=hidden)
        | new_dense(rng, "series.second", hidden + PAST + LONGEST_BLOCK + judged, hidden, 0.7)
        | levels.new(rng, hidden=hidden)
    )
    return weights | {"lag.traits.bias": np.zeros((LAG_COUNT, LAG_WIDTH), np.float32)}


def encode(weights: Tensors, given: Sample) -> Encoded:
    sample, centre, size, far = lags.centre(given)
    compared = lags.compare(sample)
    described = project(compared.described, weights["lag.input.kernel"])
    by_lag = swish(described + (dense(weights, "lag.traits", sample.traits) + weights["lag.input.bias"]))
    values, seen = sample.values[..., :PAST], sample.seen[..., :PAST]
    extremes = [reduce(sample.lagged, [1, 2], keepdims=True) for reduce in (tf.reduce_max, tf.reduce_min)]
    bounds = tf.concat([sample.zero, *extremes], 2)
    read = [_flat(by_lag[..., :LAG_SUMMARY]), squash(tf.concat([values, bounds, far], 2)), seen]
    state = swish(dense(weights, "series.first", tf.concat(read, 2)))

    made = profiles.profiles(weights, sample, compared, by_lag, state)
    misses = (values - made.values[..., :PAST]) * seen
    unit, sizes, rows = levels.residuals(misses[:, 1:2], seen)
    errors = lags.log_error(tf.concat([_flat(project(tf.abs(misses), JUDGED) / unit), _flat(sizes)], 2))
    read = [state, squash(tf.concat([rows[:, :1], made.values[:, 1:2, PAST:]], 2)), errors]
    state += swish(dense(weights, "series.second", tf.concat(read, 2)))

    lines = levels.lines(weights, misses, seen, rows, state)
    misses = (misses[:, :2] - lines.levels[:, :2, :1]) * seen
    return Encoded(centre, size, unit, tf.reshape(bounds, [-1, 3, 1]), seen, misses, made, lines, state)


def _flat(values: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [-1, 1, values.shape[1] * values.shape[2]])
