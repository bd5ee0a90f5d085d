"""A network's forecast beyond its block. Each block's median is taken for readings, and the network is asked again."""

import functools
import math
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from fc_runtime.card import LEVELS
from fc_trainer.levels import MEDIAN
from fc_trainer.pipeline.clean import Window
from fc_trainer.pipeline.layout import Layout
from fc_trainer.pipeline.smoothing import ramp

FREE_STEPS = 48  # Blocks that start later are held in range: a small bias in each would add up without end.
SHORTEST_STRETCH = 4  # Rows. Trends are judged on the means of stretches of whole seasons.
FEWEST_STRETCHES = 3  # Fewer cannot tell whether there is a trend, and the forecast is left alone.
SURE = (6.0, 12.0)  # The squares of a slope's t statistic at which it starts to count, and at which it wholly does.
SHIFT = (1.5, 2.0)  # The same for a line's rise over the largest move along it. One shift of level gives 1.5 at most.
HEADROOM = 3.0  # Times the slope. Growth may quicken, and a season's peaks grow faster than its mean.


def recurse(next_block: Callable[[Window], tf.Tensor], window: Window, layout: Layout, horizon: tf.Tensor) -> tf.Tensor:
    """`[horizon, columns, levels]`, from a function that gives `[block, columns, levels]` in the window's units."""
    values, weight, rows = tf.transpose(window.values), tf.transpose(window.weight), window.values.shape[0]

    def body(done: tf.Tensor, made: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def extended() -> list[tf.Tensor]:
            medians = tf.transpose(made[-rows:, :, MEDIAN])
            pairs = ((values, medians), (weight, tf.ones_like(medians)))
            return [tf.ensure_shape(tf.concat(pair, 1)[:, -rows:], [None, rows]) for pair in pairs]

        def held() -> tf.Tensor:
            known = tf.concat([values, tf.transpose(made[:FREE_STEPS, :, MEDIAN])], 1)
            fall, rise = _trend_room(values, weight, layout, done + layout.block)
            return _within(block, tf.reduce_min(known, 1) - fall, tf.reduce_max(known, 1) + rise)

        def joined() -> tf.Tensor:
            return tf.concat([made, tf.cond(done < FREE_STEPS, lambda: block, held)], 0)

        later = done > 0
        latest = tf.cond(later, extended, lambda: [values, weight])
        block = next_block(window._replace(values=tf.transpose(latest[0]), weight=tf.transpose(latest[1])))
        return done + layout.block, tf.cond(later, joined, lambda: block)

    start = (tf.constant(0), tf.zeros([0, 0, len(LEVELS)]))
    shapes = (tf.TensorShape([]), tf.TensorShape([None, None, len(LEVELS)]))
    return tf.while_loop(lambda done, _: done < horizon, body, start, shape_invariants=shapes)[1][:horizon]


def _within(block: tf.Tensor, low: tf.Tensor, high: tf.Tensor) -> tf.Tensor:
    """Bring the median between the two. The block is moved whole first, so that it keeps its shape if it can."""
    median = block[..., MEDIAN]
    move = tf.nn.relu(low - tf.reduce_min(median, 0)) - tf.nn.relu(tf.reduce_max(median, 0) - high)
    return block + tf.expand_dims(tf.minimum(tf.maximum(median + move, low), high) - median, 2)


def _trend_room(values: tf.Tensor, weight: tf.Tensor, layout: Layout, steps: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """How far the trends of `[columns, rows]` may take each column down, and up, in so many steps.

    A line is fitted to the last 4, 8, 16 ... stretches, and to all. The longer it has held, the longer it may go on.
    """
    stretch = layout.season * math.ceil(SHORTEST_STRETCH / layout.season)
    count = values.shape[1] // stretch
    sums, readings = (
        tf.cast(tf.reduce_sum(tf.reshape(each[:, -count * stretch :], [-1, count, stretch]), 2), tf.float64)
        for each in (values, weight)
    )
    spans = np.array([*2.0 ** np.arange(2, math.log2(count)), np.inf])
    time = np.arange(-count, 0.0)
    inside, means = (-time[:, None] <= spans) * 1.0, sums / tf.maximum(readings, np.float64(1))
    n, x, y, xx, xy, yy = (
        tf.matmul(readings / stretch * each, inside) + 1e-9
        for each in (1, time, means, time * time, time * means, means * means)
    )
    xx, xy, yy = xx - x * x / n, xy - x * y / n, yy - y * y / n
    slope = xy / tf.maximum(xx, np.float64(1e-6))
    squared_t = slope * xy * (n - 2) / tf.maximum(yy - slope * xy, np.float64(1e-9))

    def largest_move(lag: int) -> tf.Tensor:
        move = tf.abs(means[:, lag:] - means[:, :-lag]) * tf.sign(readings[:, lag:] * readings[:, :-lag])
        return tf.reduce_max(tf.expand_dims(move, 1) * inside[:-lag].T, 2)

    # A shift may straddle two stretches. The moves of a second season, such as a weekend's, are gone at its own lag.
    lags = [2, *(period // stretch for period in layout.seasons[1:] if 2 < period // stretch < count)]
    largest = tf.maximum(functools.reduce(tf.minimum, map(largest_move, lags)), np.float64(1e-9))
    belief = ramp(squared_t, *SURE) * ramp(tf.abs(slope) * n / largest, *SHIFT)
    moves = HEADROOM * slope * belief * tf.minimum(tf.cast(steps, tf.float64) / stretch, spans**2 / 4)
    free = tf.cast(n[:, -1] < FEWEST_STRETCHES, tf.float32) * 1e30
    fall, rise = (tf.nn.relu(tf.cast(tf.reduce_max(each, 1), tf.float32)) + free for each in (-moves, moves))
    return fall, rise
