"""What the network sees at each recent row and each step of the block.

A simple forecast, the anchor, is made here: a smoothed level plus the average season. The network says how to depart
from it. The first MIXED features are other such departures, which its head weighs and adds; the rest only inform it.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.clean import Window, moving_average
from fc_trainer.pipeline.layout import Layout
from fc_trainer.pipeline.peers import Peers

MIXED = 39
FEATURES = 68
ESTIMATES = 11
LEVEL_DECAYS = (0.02, 0.5, 0.8, 0.95, 0.985)


class Features(NamedTuple):
    inputs: tf.Tensor  # [steps, columns, FEATURES]
    anchor: tf.Tensor  # [block, columns], in the window's standard units
    unit: tf.Tensor  # [columns]: the size of a usual error, in which the network answers


class Season(NamedTuple):
    """What the earlier cycles of one period say about each step. All are `[count, steps, columns]`."""

    estimates: tf.Tensor  # three of the value, then eight of its deviation from the trend
    spread: tf.Tensor
    support: tf.Tensor

    @property
    def base(self) -> tf.Tensor:
        return self.estimates[4]


def features(window: Window, layout: Layout, peers: Peers) -> Features:
    recent, block, steps = layout.recent, layout.block, layout.steps
    values, weight, zero = window.values[-recent:], window.weight[-recent:], window.zero
    seasons = [_season(window, zero, layout, period) for period in layout.seasons]
    nothing = tf.tile(tf.zeros_like(values[:1]), [steps, 1])
    base = seasons[0].base if seasons else nothing

    decays = _decays(LEVEL_DECAYS, recent)[:, ::-1]
    totals = tf.matmul(decays, weight)
    near, far = (weight * decays[row, :, None] / totals[row : row + 1] for row in (2, 4))
    adjusted = values - base[:recent]
    levels = tf.matmul(decays, adjusted * weight) / totals
    level = levels[1:2]
    anchor = base + level

    change = tf.pad(adjusted[1:] - adjusted[:-1], [[1, 0], [0, 0]])
    sizes = tf.stack([change, adjusted - levels[4:], values - tf.reduce_sum(values * far, 0)])
    jitter, wander, swing = tf.split(tf.reduce_sum(tf.abs(sizes) * far, 1), 3)
    swing += 0.05
    unit = 0.6 * jitter + 0.4 * wander + 0.02 * swing

    ahead = np.maximum(np.arange(steps, dtype=np.float32) - recent + 1, 0)[:, None]
    slopes = tf.concat([_slope(adjusted, far), _slope(window.values, window.weight)], 0)
    offsets = tf.concat([levels[:1], levels[2:4], tf.zeros_like(level)], 0) - level
    past = tf.pad(tf.stack([values - level, adjusted - level, change]), [[0, 0], [0, block], [0, 0]])

    shapes, errors, spreads, supports = [], [], [], []
    for season in seasons:
        misses = values - season.estimates[:, :recent]
        shift = tf.reduce_sum(misses * near, 1, keepdims=True)
        shapes += [season.estimates + (shift - levels[2:3]) - base, season.estimates[:3] - anchor]
        chosen = tf.gather(misses, [0, 4, 8, 9])
        centred = chosen - tf.reduce_sum(chosen * far, 1, keepdims=True)
        errors.append(tf.reduce_sum(tf.abs(centred) * far, 1))
        spreads.append(season.spread)
        supports.append(season.support)
    # The first season's own base would be a row of zeros among the shapes: it gives way to the base itself.
    blank = nothing[None]
    shapes = [shapes[0][:4], base[None], shapes[0][5:], *shapes[1:]] if seasons else []
    absent = 2 - len(seasons)
    own = [*shapes, *[tf.tile(blank, [(ESTIMATES + 3) * absent, 1, 1])] * bool(absent)]
    own += [slopes[:, None] * ahead, offsets[:, None] + nothing]

    # Shapes are shared in units of each series' swing, and movements in units of its error.
    profiles = [season.estimates[5:6] for season in seasons] + [blank] * absent
    shared = [tf.concat([*profiles, past[:1]], 0) / swing, tf.concat([own[-2], own[-1][:1], past[1:]], 0) / unit]
    borrowed = peers.mix(tf.transpose(tf.concat(shared, 0), [1, 2, 0]))

    sized = tf.transpose(tf.concat([*own, past[1:], *spreads, *[blank] * absent], 0), [1, 2, 0]) / tf.transpose(unit)
    plain = tf.concat([past[:1] / swing, tf.pad(weight, [[0, block], [0, 0]])[None], *supports, *[blank] * absent], 0)
    ratios = tf.math.log(tf.concat([jitter, swing, *errors, *[unit] * (4 * absent)], 0) / unit + 0.02)
    height = (level - zero) / swing
    readings = tf.math.log(tf.reduce_sum(window.weight, 0, keepdims=True) + 1) * 0.5 - 2
    summary = tf.tile(peers.summary, [tf.shape(values)[1] // len(peers.summary), 1])
    facts = tf.transpose(tf.concat([ratios, 2 * height / (1 + tf.abs(height)), 8 / (4 + tf.abs(height)), readings], 0))
    clock = np.concatenate([np.minimum(ahead, 1), np.log1p(ahead) / 2, ahead * 0 + np.log(layout.season) / 2 - 1], 1)
    columns = tf.shape(values)[1]
    parts = [
        borrowed[..., :2] * tf.transpose(swing / unit),
        borrowed[..., 3:6],
        sized,
        borrowed[..., 2:3],
        borrowed[..., 6:],
        tf.transpose(plain, [1, 2, 0]),
        tf.tile(tf.concat([facts, summary], 1)[None], [steps, 1, 1]),
        tf.tile(clock.astype(np.float32)[:, None], [1, columns, 1]),
    ]
    return Features(tf.clip_by_value(tf.concat(parts, 2), -60.0, 60.0), anchor[recent:], unit[0])


def _season(window: Window, zero: tf.Tensor, layout: Layout, period: int) -> Season:
    """Summarise the same phase of earlier cycles, for the recent rows as for the block."""
    rows, cycles, steps, recent = window.values.shape[0], layout.cycles(period), layout.steps, layout.recent
    index = np.arange(rows - recent, rows + layout.block) - period * np.arange(1, cycles + 1)[:, None]
    weight = tf.gather(tf.pad(window.weight, [[0, 1], [0, 0]]), np.minimum(index, rows).astype(np.int32))
    index = np.minimum(index, rows - 1).astype(np.int32)

    def total(gathered: tf.Tensor, decays: tuple[float, ...]) -> tf.Tensor:
        sums = tf.matmul(_decays(decays, cycles), tf.reshape(gathered, [cycles, -1]))
        return tf.reshape(sums, [len(decays), steps, -1])

    def mean(gathered: tf.Tensor, trust: tf.Tensor, decay: float) -> tf.Tensor:
        return total(gathered * trust, (decay,)) / total(trust, (decay,))

    trend = moving_average(window.values, period, follow_slope=True)
    deviation = window.values - trend
    height = tf.abs(trend - zero) + 0.02
    grown = deviation * tf.clip_by_value(height[-1:] / height, 0.2, 5.0)
    smoothed = moving_average(deviation, layout.season | 1 if period > 40 * layout.season else 3 + period // 40 * 2)
    values, deviations = tf.gather(window.values, index), tf.gather(deviation, index)

    decays = (0.1, 0.5, 0.8, 0.97)
    support = total(weight, decays)
    of_value = total(values * weight, decays[::2]) / support[::2]
    of_deviation = total(deviations * weight, decays[1:]) / support[1:]
    of_smoothed = total(tf.gather(smoothed, index) * weight, decays[2:]) / support[2:]
    of_grown = total(tf.gather(grown, index) * weight, decays[1:3]) / support[1:3]

    # One reweighting step towards the median keeps holidays and spikes out of the profile.
    distance = tf.abs(deviations - of_deviation[1:2])
    spread = total(distance * weight, (0.8,)) / support[2:3]
    robust = mean(deviations, weight / tf.square(distance + 0.5 * spread + 1e-3), 0.9)

    # Cycles that ran like the latest rows are the best guide to the next ones.
    lately = _decays((1 - 1 / min(max(period / 3, 4), 24),), recent)[:, ::-1]
    unlike = tf.matmul(lately / lately.sum(), tf.abs(values[:, :recent] - window.values[-recent:])) + 0.01
    likeness = tf.square(tf.square(tf.reduce_min(unlike, 0, keepdims=True) / unlike)) + 1e-3
    analogue = mean(values, weight * likeness, 0.95)

    estimates = tf.concat([of_value, analogue, of_deviation, of_smoothed, of_grown[1:], robust, of_grown[:1]], 0)
    return Season(estimates, spread, tf.math.log(support[3:] + 0.5))


def _slope(values: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
    """The weighted least-squares rise per row, `[1, columns]`."""
    time = tf.range(1.0 - values.shape[0], 1.0)[None]
    mass, first, second = tf.split(tf.matmul(tf.concat([tf.ones_like(time), time, time * time], 0), weight), 3)
    mean, moment = tf.split(tf.matmul(tf.concat([tf.ones_like(time), time], 0), values * weight), 2)
    return (mass * moment - first * mean) / (mass * (second + mass) - first * first)


def _decays(rates: tuple[float, ...], length: int) -> np.ndarray:
    """`[rates, length]` powers, kept above the range where float32 arithmetic slows down."""
    return np.maximum(np.array(rates)[:, None] ** np.arange(length), 1e-26).astype(np.float32)
