"""What the network sees at each row of its window and each step of the block.

A simple forecast, the anchor, is made here: a smoothed level plus the average season. The network says how to depart
from it. The first MIXED features are other such departures, which its head weighs and adds; the rest only inform it.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline import cycles as seasonal
from fc_trainer.pipeline.clean import Window, stack
from fc_trainer.pipeline.habits import LAGS, SEASONAL_LAGS, SPANS, anomalies, habits
from fc_trainer.pipeline.layout import WINDOWS, Layout
from fc_trainer.pipeline.peers import Peers

LEVEL_DECAYS = (0.02, 0.5, 0.8, 0.95, 0.985)
JUDGED = [1, seasonal.BASE, seasonal.GROWN, seasonal.ROBUST]  # The estimates whose recent error the network is told.
SEASON_MIXED = seasonal.ESTIMATES + seasonal.OF_VALUE + 1
MIXED = 2 * SEASON_MIXED + 4 + 2 * SPANS + 5
FEATURES = MIXED + 9 + 4 + 3 + (len(LAGS) + SEASONAL_LAGS + 6 + 2 * len(JUDGED)) + 4


class Features(NamedTuple):
    inputs: tf.Tensor  # [steps, columns, FEATURES and the codes]
    anchor: tf.Tensor  # [block, columns], in the window's standard units
    unit: tf.Tensor  # [columns, 1]: the size of a usual error, in which the network answers


def features(window: Window, layout: Layout, peers: Peers, codes: np.ndarray) -> Features:
    """`codes` are `[series, any]` constants that follow the features. A season that the layout lacks gives zeros."""
    recent, block, shown, steps = layout.recent, layout.block, layout.window, layout.steps
    values, weight, zero = window.values[-recent:], window.weight[-recent:], window.zero
    seasons = [seasonal.cycles(window, zero, layout, period) for period in layout.seasons]
    absent = 2 - len(seasons)
    base = tf.gather(seasons[0].estimates, seasonal.BASE) if seasons else tf.pad(values * 0, [[0, block], [0, 0]])
    anomaly = anomalies(window, seasons[0].deviation, layout.season) if seasons else window.values
    long_run = habits(anomaly, window.weight, layout)

    decays = seasonal.decays(LEVEL_DECAYS, recent)[:, ::-1]
    totals, adjusted = tf.matmul(decays, weight), values - base[:recent]
    by_speed = tf.split(totals, len(LEVEL_DECAYS))
    levels = tf.matmul(decays, adjusted * weight) / totals
    _, level, slow_level, _, mean_level = tf.split(levels, len(LEVEL_DECAYS))
    base = base[-steps:]
    anchor = base + level

    def average(rows: tf.Tensor, speed: int) -> tf.Tensor:
        """From `[any, recent, columns]` to `[any, 1, columns]`, fading by LEVEL_DECAYS[speed]."""
        return tf.matmul(decays[speed : speed + 1], rows * weight) / by_speed[speed]

    change = tf.pad(adjusted[1:] - adjusted[:-1], [[1, 0], [0, 0]])
    sizes = average(tf.abs(stack([change, adjusted - mean_level, values - average(values, 4)])), 4)
    jitter, wander, swing = tf.split(tf.squeeze(sizes, 1), 3)
    swing += 0.05
    unit = 0.6 * jitter + 0.4 * wander + 0.02 * swing
    reach = long_run.changes[5:6] + unit  # How far the series strays in a few dozen rows.

    ahead = np.maximum(np.arange(steps, dtype=np.float32) - shown + 1, 0)[:, None]
    recent_anomaly = anomaly[-recent:]
    latest = average(recent_anomaly, 1)
    offsets = tf.concat([tf.gather(levels, [0, 2, 3]) - level, -level, long_run.levels - latest], 0)
    courses = np.stack([ahead**0] * (4 + SPANS) + [ahead] * SPANS)
    lines = tf.matmul(courses, tf.concat([offsets, long_run.slopes], 0)[:, None])
    strayed = (recent_anomaly - long_run.levels[-1:]) * (unit / reach)
    past = stack([adjusted - level, change, strayed, weight * unit, (values - level) * (unit / swing)])
    past = tf.pad(past[:, -shown:], [[0, 0], [0, block], [0, 0]])

    # Peers lend their last move, their trend and their distance from the usual level, each in units of their own.
    lent = tf.concat([tf.gather(lines, [0, 4 + SPANS + 1]) / unit, lines[6:8] / reach, past[:3] / unit], 0)
    moves, distances, traces = tf.split(peers.shocks.of(lent), [2, 2, 3])
    # A series that has gone silent is told how far its peers have moved since its last reading.
    silent = tf.nn.relu(1 - tf.matmul(np.triu(np.ones((steps, shown), np.float32)), weight[-shown:]))
    traces *= unit
    counted = np.arange(steps) >= shown - WINDOWS[0]  # The same rows whatever the window, which members may differ in.
    missed = tf.matmul(np.ones((steps, steps), np.float32) * counted, traces[1:2] * silent)
    mixed, informing, errors = [lines, moves * unit, distances * reach - lines[6:8], missed], [past, traces], []
    informing.append(tf.matmul(_between_lags(ahead), long_run.changes[: len(LAGS)])[None])
    for season in seasons:
        misses, estimates = values - season.estimates[:, :recent], season.estimates[:, -steps:]
        shapes = estimates + (average(misses, 2) - slow_level) - base
        if season is seasons[0]:  # Its base would be all zeros here, and gives way to the base itself.
            shapes = tf.concat([shapes[: seasonal.BASE], base[None], shapes[seasonal.BASE + 1 :]], 0)
        profile = peers.shapes.of(estimates[seasonal.LONGEST : seasonal.LONGEST + 1] / swing) * swing
        mixed = [shapes, estimates[: seasonal.OF_VALUE] - anchor, profile, *mixed]
        informing += [season.spread[:, -steps:], season.support[:, -steps:] * unit]
        judged = tf.gather(misses, JUDGED)
        errors.append(tf.squeeze(average(tf.abs(judged - average(judged, 4)), 4), 1))
    unit_column = tf.transpose(unit)
    moving = tf.transpose(tf.concat([*mixed, *informing], 0), [1, 2, 0]) / unit_column
    moving = tf.pad(moving, [[0, 0], [0, 0], [SEASON_MIXED * absent, 2 * absent]]) if absent else moving

    height = (level - zero) / swing
    size = tf.abs(height)
    readings = tf.math.log(tf.reduce_sum(window.weight, 0, keepdims=True) + 1) * 0.5 - 2
    ratios = tf.math.log(tf.concat([long_run.changes, jitter, swing, *errors], 0) / unit + 0.02)
    facts = tf.concat([2 * height / (1 + size), 8 / (4 + size), readings, 4 * long_run.skew, ratios], 0)
    constants = np.concatenate([peers.shapes.summary, peers.shocks.summary, codes], 1).astype(np.float32)
    before = 3 + facts.shape[0] + len(JUDGED) * absent
    facts = tf.pad(tf.transpose(facts), [[0, 0], [3, len(JUDGED) * absent + constants.shape[1]]])
    facts = tf.reshape(facts, [-1, len(codes), facts.shape[1]]) + np.pad(constants, ((0, 0), (before, 0)))
    clock = np.concatenate([np.minimum(ahead, 1), np.log1p(ahead) / 2, ahead * 0 + np.log(layout.season) / 2 - 1], 1)
    fixed = (
        tf.reshape(facts, [-1, facts.shape[2]])
        + np.pad(clock, ((0, 0), (0, facts.shape[2] - 3))).astype(np.float32)[:, None]
    )
    return Features(tf.concat([tf.clip_by_value(moving, -60.0, 60.0), fixed], 2), anchor[shown:], unit_column)


def _between_lags(ahead: np.ndarray) -> np.ndarray:
    """`[steps, lags]` weights that interpolate a value at each lag to one at each lead."""
    return np.stack([np.interp(ahead[:, 0], LAGS, row) for row in np.eye(len(LAGS))], 1).astype(np.float32)
