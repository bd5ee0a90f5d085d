"""Wild readings and scaling.

The work is done on `[columns, rows]`: ONNX Runtime pays for each run along the last axis, so that is the long one.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.problem import LARGEST

TINY = 1e-300  # Guards a division by way of a maximum: ONNX Runtime drops the addition of so small a number.
FENCE = 8.0  # Times a series' size. Real peaks and jumps seldom pass it, and a sensor's error codes do.
UNKNOWN_SIZE = 120.0  # Of a series that has only ever been zero. It puts the fence just inside the code 999.


class Window(NamedTuple):
    """Float32 rows in standard units, with what is needed to return to the data's own."""

    values: tf.Tensor  # [rows, columns]: 0 in a gap
    weight: tf.Tensor  # [rows, columns]: 1 for a reading, 0 for a gap
    centre: tf.Tensor  # [columns], float64
    scale: tf.Tensor  # [columns], float64; 0 for a constant series
    readings: tf.Tensor  # [columns], float64: how many there are
    lowest: tf.Tensor  # [columns], float64

    @property
    def zero(self) -> tf.Tensor:
        """Where the data's own zero lies, in standard units."""
        return tf.cast(tf.clip_by_value(-self.centre / tf.maximum(self.scale, TINY), -1e4, 1e4), tf.float32)


class Cleaned(NamedTuple):
    """A Window with its rows last, `[columns, rows]`, and with its highest reading."""

    values: tf.Tensor
    weight: tf.Tensor
    centre: tf.Tensor
    scale: tf.Tensor
    readings: tf.Tensor
    lowest: tf.Tensor
    highest: tf.Tensor

    @property
    def window(self) -> Window:
        return Window(tf.transpose(self.values), tf.transpose(self.weight), *self[2:-1])


def clean(raw: tf.Tensor, *, seasons: tuple[int, ...], level: tf.Tensor, spread: tf.Tensor) -> Window:
    """Turn float64 `[rows, columns]` with NaN for missing into a Window."""
    return clean_columns(tf.transpose(raw), level, spread, seasons=seasons, rows=raw.shape[0]).window


def clean_columns(
    raw: tf.Tensor, level: tf.Tensor, spread: tf.Tensor | None = None, *, seasons: tuple[int, ...], rows: int
) -> Cleaned:
    """From float64 `[columns, up to rows]`. The rows that are lacking, at the start, become gaps.

    `level` stands in for a series with no reading. `spread` is its usual range; without it no reading is wild.
    """
    level, ceiling, floor = tf.expand_dims(level, 1), np.float64(LARGEST), np.float64(-LARGEST)
    if spread is not None:
        # The fence never stands closer than these, so it need not be worked out for readings within them.
        spread = tf.expand_dims(spread, 1)
        ceiling, floor = FENCE * tf.maximum(level, spread), -FENCE * tf.maximum(-level, spread)
    highest, lowest = tf.reduce_max(raw, 1, keepdims=True), tf.reduce_min(raw, 1, keepdims=True)
    # Measuring from one of the readings keeps a constant series exact, and the small steps of a huge one.
    moved = raw - highest
    mean = tf.reduce_mean(moved, 1, keepdims=True)

    def whole() -> tuple[tf.Tensor, ...]:
        centred, count = moved - mean, 0 * mean + tf.cast(tf.shape(raw)[1], tf.float64)
        values, scale = _scaled(centred, count)
        return values, tf.ones_like(values), tf.concat([highest + mean, scale, count, lowest, highest], 1)

    def damaged() -> tuple[tf.Tensor, ...]:
        seen = finite = tf.abs(raw) < LARGEST
        if spread is not None:
            suspects = tf.reduce_sum(tf.cast(finite & ((raw > ceiling) | (raw < floor)), tf.float32))
            seen = tf.cond(suspects > 0, lambda: _plausible(raw, finite, level, spread, seasons), lambda: finite)
        weight = tf.cast(seen, tf.float32)
        mask = tf.cast(weight, tf.float64)
        count = tf.reduce_sum(mask, 1, keepdims=True)
        highest = tf.reduce_max(tf.where(seen, raw, np.float64(-LARGEST)), 1, keepdims=True)
        highest, divisor = tf.where(count > 0, highest, level), tf.maximum(count, np.float64(1))
        kept = tf.where(seen, raw, highest)
        moved, lowest = kept - highest, tf.reduce_min(kept, 1, keepdims=True)
        mean = tf.reduce_sum(moved, 1, keepdims=True) / divisor
        values, scale = _scaled((moved - mean) * mask, divisor)
        return values, weight, tf.concat([highest + mean, scale, count, lowest, highest], 1)

    # Zero times the mean is zero only if every reading is finite. A maximum may pass over a NaN.
    excess = tf.maximum(tf.maximum(highest - ceiling, floor - lowest), np.float64(0)) + 0 * mean
    values, weight, summary = tf.cond(tf.reduce_sum(excess) <= 0, whole, damaged)
    return Cleaned(last_rows(values, rows), last_rows(weight, rows), *tf.unstack(summary, 5, axis=1))


def last_rows(values: tf.Tensor, rows: int) -> tf.Tensor:
    """So many of `[columns, any]`, behind zeros where there are fewer."""
    if (values.shape[1] or 0) < rows:
        values = tf.pad(values, [[0, 0], [rows, 0]])
    return tf.ensure_shape(values[:, -rows:], [None, rows])


def _scaled(centred: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    scale = tf.sqrt(tf.reduce_sum(centred * centred, 1, keepdims=True) / count)
    return tf.cast(centred * tf.math.reciprocal(tf.maximum(scale, TINY)), tf.float32), scale


def _plausible(
    raw: tf.Tensor, finite: tf.Tensor, level: tf.Tensor, spread: tf.Tensor, seasons: tuple[int, ...]
) -> tf.Tensor:
    """Which of the finite readings are not wild.

    The established range is that of levels held for three rows running, or met in two cycles at the same phase. On
    each side of zero, a series' size is as far as that range or its level reaches, and at least the range's width. A
    reading of several times that size is wild. All else is left to the network, which has learned what a glitch is.
    """
    both = tf.concat([tf.where(finite, each, np.float64(-LARGEST)) for each in (raw, -raw)], 0)
    both = tf.pad(both, [[0, 0], [2, 0]], constant_values=-LARGEST)
    held = [tf.minimum(tf.minimum(both[:, 2:], both[:, 1:-1]), both[:, :-2])]
    held += [tf.minimum(both[:, period:], both[:, :-period]) for period in seasons]
    high, negated_low = tf.split(tf.reduce_max(tf.concat(held, 1), 1, keepdims=True), 2)
    width = tf.maximum(tf.abs(high + negated_low), spread)
    above, below = tf.maximum(tf.maximum(high, level), width), tf.maximum(tf.maximum(negated_low, -level), width)
    unknown = tf.cast(above + below <= 0, tf.float64) * UNKNOWN_SIZE
    return finite & (raw <= FENCE * (above + unknown)) & (raw >= -FENCE * (below + unknown))


def usual_spread(values: np.ndarray, season: int) -> np.ndarray:
    """A range for each column of `[rows, columns]` that a few wild readings do not move, nor a majority of zeros."""
    spreads = np.zeros(values.shape[1])
    for index, column in enumerate(values.T):
        ordered = np.sort(column[np.abs(column) < LARGEST])
        away = np.abs(ordered - ordered[len(ordered) // 2 :][:1]) if len(ordered) else ordered
        if len(away := away[away > 0]):
            tail = max(len(ordered) // 20, min(2, len(ordered) // 4))
            spreads[index] = max(ordered[-1 - tail] - ordered[tail], 2 * np.median(away) * (len(away) > 2))
            # Until a second cycle can confirm it, a peak is more likely the season than a fault.
            spreads[index] *= 5 if len(ordered) < 2 * season else 1
    return spreads
