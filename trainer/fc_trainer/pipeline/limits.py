"""What a series cannot do: turn negative, pass a floor or a ceiling that it is pinned at, or fall if it is a counter.

The training rows must show a limit, and the window must not break it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.clean import Cleaned
from fc_trainer.pipeline.selection import Selection

MISSING_BEYOND = (
    8  # Readings that would lie beyond an extreme, were it not a limit. Chance hides so many once in 3,000.
)
FEWEST_VISITS = 3  # One long stay at an extreme may be a pause in a climb.
SHORTEST_SPAN = 1 / 3  # Of the readings, from the first visit to the last. A trend passes through in less.
PERCENT = 100.0
FEWEST_RISES, MOST_RESETS = 10, 0.02  # Of a counter in training. The resets are a share of the rises.


class Bounds(NamedTuple):
    """For each column of a batch. None where no series of the model has such a limit."""

    floor: tf.Tensor
    ceiling: tf.Tensor | None
    counting: tf.Tensor | None

    def hold(self, forecast: tf.Tensor) -> tf.Tensor:
        """`[horizon, columns(, levels)]`, within them."""
        floor, ceiling, counting = (
            tf.expand_dims(each, 1) if each is not None and forecast.ndim == 3 else each for each in self
        )
        forecast = tf.maximum(forecast, floor)
        if ceiling is not None:
            forecast = tf.minimum(forecast, ceiling)
        return forecast if counting is None else tf.where(counting, _running_maximum(forecast), forecast)


@dataclass(frozen=True, eq=False)
class Limits:
    """For each series. A floor or a ceiling that it lacks is infinite. A new label's are the widest of the others'."""

    never_negative: np.ndarray
    floor: np.ndarray
    ceiling: np.ndarray
    counter: np.ndarray

    def bounds(self, selection: Selection, plain: Cleaned) -> Bounds:
        none, ceiling, counting = np.float64(np.inf), None, None
        zero = selection.of(np.where(self.never_negative, 0, -none), np.min)
        floor = tf.where(plain.lowest >= 0, zero, -none)
        if (self.floor > np.where(self.never_negative, 0, -none)).any():
            pinned = selection.of(self.floor, np.min)
            floor = tf.where(plain.lowest >= pinned, tf.maximum(pinned, floor), floor)
        if self.counter.any():
            readings = tf.transpose(plain.values + (plain.weight - 1) * 1e30)
            falls = tf.reduce_max((_running_maximum(readings) - readings) * tf.transpose(plain.weight), 0)
            counting = selection.of(self.counter, np.all) & (falls <= 0) & (plain.readings > 0)
            floor = tf.where(counting, plain.highest, floor)
        if np.isfinite(self.ceiling).any():
            pinned = selection.of(self.ceiling, np.max)
            ceiling = tf.where(plain.highest <= pinned, pinned, none)
        return Bounds(floor, ceiling, counting)


def find_limits(values: np.ndarray, never_negative: np.ndarray) -> Limits:
    """From `[rows, series]`."""
    values = np.where(np.isfinite(values), values, np.nan)
    moves = np.diff(values, axis=0)
    rises, falls = (moves > 0).sum(0), (moves < 0).sum(0)
    counter = (rises >= FEWEST_RISES) & (falls <= MOST_RESETS * rises)
    top = np.fmax.reduce(values)
    percentage = never_negative & (top == PERCENT) & ((values == PERCENT).sum(0) >= FEWEST_VISITS)
    return Limits(never_negative, -_ceiling(-values), np.where(percentage, PERCENT, _ceiling(values)), counter)


def _ceiling(values: np.ndarray) -> np.ndarray:
    """Each column's highest value, where readings pile up on it and do not thin out towards it."""
    top, ceiling = np.fmax.reduce(values), np.full(values.shape[1], np.inf)
    for series in np.flatnonzero((values == top).sum(0) >= MISSING_BEYOND):
        readings = values[:, series][np.isfinite(values[:, series])]
        at_top = readings == top[series]
        visits = np.flatnonzero(np.diff(at_top, prepend=False) & at_top)
        if len(visits) >= FEWEST_VISITS and np.ptp(visits) > SHORTEST_SPAN * len(readings):
            # A tail that went on thinning as it does from the next value down would have this many on the next one up.
            beyond = at_top.sum() ** 2 / np.sum(readings == readings[~at_top].max())
            ceiling[series] = top[series] if beyond >= MISSING_BEYOND else np.inf
    return ceiling


def _running_maximum(values: tf.Tensor) -> tf.Tensor:
    """Along the first axis. ONNX has no such operator, so each turn doubles the rows that a maximum spans."""

    def double(span: tf.Tensor, highest: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        earlier = tf.concat([highest[:span], highest[: rows - span]], 0)
        return 2 * span, tf.ensure_shape(tf.maximum(highest, earlier), values.shape)

    rows = tf.shape(values)[0]
    return tf.while_loop(lambda span, _: span < rows, double, (tf.constant(1), values))[1]
