"""How the rows at each lag compare with the latest ones, and what followed them."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.networks.layers import project, squash
from fc_trainer.pipeline.encoder.sample import Sample
from fc_trainer.pipeline.layout import PAST, TIMES

# Means over TIMES: four of the past, which remember about 2, 8, 30 and all of its rows, and three of the steps ahead.
_FADING = np.pad(np.array([0.6, 0.88, 0.97, 1]) ** np.arange(PAST)[::-1, None], ((0, len(TIMES) - PAST), (0, 0)))
_COMING = np.stack([(first <= TIMES) & (last > TIMES) for first, last in ((0, 3), (0, 12), (12, len(TIMES)))], 1)
MEMORIES, LEADS = ((each / each.sum(0)).astype(np.float32) for each in (_FADING, _COMING))
SLOW = MEMORIES[:, 2]
UNSEEN = 1e-6  # Added to each sum of weights, so that a mean over no readings is defined.
LEAST_SIZE = 1e-5  # Of the window's deviation, where all the rows that are read are equal.
FAR_SHARE = 0.05  # Of the lagged rows' distance: a size for a series that has been flat lately.
FARTHEST = 100.0  # In sizes. About a zero that is further off, to grow a cycle is as good as to move it.
LEAST_HEIGHT, MOST_GROWTH = 0.02, 10.0  # A level near zero must not blow a cycle up.
LEAST_ERROR = 0.003  # Keeps the log of an exact fit near the other inputs' range.
DESCRIBED = 3 * MEMORIES.shape[1] + 1 + MEMORIES.shape[1] + 2 * LEADS.shape[1]


class Centred(NamedTuple):
    """The sample less `centre` and divided by `size`, with zeros where it is not seen."""

    sample: Sample
    centre: tf.Tensor
    size: tf.Tensor
    far: tf.Tensor  # How far the lagged rows lie from the centre, in sizes.


class Compared(NamedTuple):
    """All `[columns, lags, any]`."""

    offsets: tf.Tensor  # What to add to a lag's rows to bring them to the present level, for each of MEMORIES.
    growth: tf.Tensor  # What to multiply them by instead, about the data's zero.
    described: tf.Tensor  # DESCRIBED numbers, for a layer to read.


def centre(sample: Sample) -> Centred:
    weight = sample.seen * SLOW
    weight /= total(weight) + UNSEEN
    middle = total(sample.values * weight)
    values, lagged = (sample.values - middle) * sample.seen, (sample.lagged - middle) * sample.lagged_seen
    far, count = (tf.reduce_sum(each, [1, 2], keepdims=True) for each in (tf.abs(lagged), sample.lagged_seen))
    far /= count + 1
    size = total(tf.abs(values) * weight) + (FAR_SHARE * far + LEAST_SIZE)
    zero = tf.clip_by_value((sample.zero - middle) / size, -FARTHEST, FARTHEST)
    moved = sample._replace(values=values / size, lagged=lagged / size, zero=zero)
    return Centred(moved, middle, size, far / size)


def compare(sample: Sample) -> Compared:
    pairs = sample.lagged_seen * sample.seen
    misses = (sample.values - sample.lagged) * pairs
    paired, coming = project(pairs, MEMORIES) + UNSEEN, project(sample.lagged_seen, LEADS) + UNSEEN
    offsets = project(misses, MEMORIES) / paired
    offset = offsets[..., 2:3]
    then = project(sample.lagged * pairs, SLOW[:, None]) / paired[..., 2:3] - sample.zero
    growth = (tf.abs(then + offset) + LEAST_HEIGHT) / (tf.abs(then) + LEAST_HEIGHT)
    growth = tf.clip_by_value(growth, 1 / MOST_GROWTH, MOST_GROWTH)
    errors = [(project(tf.abs(each), MEMORIES) + UNSEEN) / paired for each in (misses, misses - offset * pairs)]
    moves = squash(tf.concat([offsets, project(sample.lagged, LEADS) / coming], 2))
    return Compared(offsets, growth, tf.concat([log_error(tf.concat([*errors, growth], 2)), moves, paired, coming], 2))


def log_error(errors: tf.Tensor) -> tf.Tensor:
    return tf.math.log(errors + LEAST_ERROR)


def total(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(values, 2, keepdims=True)
