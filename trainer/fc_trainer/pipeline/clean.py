"""Wild readings, scaling and gaps."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.smoothing import moving_average, repeated, seasonal_profile
from fc_trainer.problem import LARGEST

TINY = 1e-300  # Guards a division by way of a maximum: ONNX Runtime drops the addition of so small a number.
FENCE = 8.0  # Times a series' size. Real peaks and jumps seldom pass it, and a sensor's error codes do.
UNKNOWN_SIZE = 120.0  # Of a series that has only ever been zero. It puts the fence just inside the code 999.
FILLED_WEIGHT = 0.003  # Next to nothing beside a reading, yet a mean over gaps alone is still defined.
LONG = 300  # From so many rows it pays to ask whether there is any gap to fill.


class Window(NamedTuple):
    """Gapless float32 rows in standard units, with what is needed to return to the data's own."""

    values: tf.Tensor  # [rows, columns]
    weight: tf.Tensor  # [rows, columns]: 1 for a reading, FILLED_WEIGHT for a filled gap
    centre: tf.Tensor  # [columns], float64
    scale: tf.Tensor  # [columns], float64; 0 for a constant series
    readings: tf.Tensor  # [columns], float64: how many there are
    lowest: tf.Tensor  # [columns], float64

    @property
    def filled(self) -> tf.Tensor:
        """The rows in the data's own units."""
        return tf.cast(self.values, tf.float64) * self.scale + self.centre

    @property
    def zero(self) -> tf.Tensor:
        """Where the data's own zero lies, in standard units."""
        return tf.cast(tf.clip_by_value(-self.centre / tf.maximum(self.scale, TINY), -1e4, 1e4), tf.float32)


def clean(raw: tf.Tensor, *, seasons: tuple[int, ...], level: tf.Tensor, spread: tf.Tensor) -> Window:
    """Turn float64 `[rows, columns]` with NaN for missing into a Window. The rows are whole cycles of `seasons[0]`.

    `level` stands in for a series with no reading, and `spread` is its usual range.
    """
    seen = plausible(raw, seasons=seasons, level=level, spread=spread)
    mask = tf.cast(seen, tf.float64)
    count = tf.reduce_sum(mask, 0)
    divisor = tf.maximum(count, 1.0)
    # Measuring from one of the readings keeps a constant series exact, and the small steps of a huge one.
    highest = tf.reduce_max(tf.where(seen, raw, np.float64(-LARGEST)), 0)
    origin = tf.where(highest > -LARGEST, highest, level)
    moved = tf.where(seen, raw - origin, np.float64(0))
    mean = tf.reduce_sum(moved, 0) / divisor
    centred = (moved - mean) * mask
    scale = tf.sqrt(tf.reduce_sum(centred * centred, 0) / divisor)
    values, mask = tf.cast(centred / tf.maximum(scale, TINY), tf.float32), tf.cast(seen, tf.float32)
    lowest = origin + tf.reduce_min(moved, 0)
    rows, period = raw.shape[0], seasons[0] if seasons else 1
    if rows < LONG:
        filled = fill(values, mask, period)
    else:
        filled = tf.cond(tf.reduce_min(count) < rows, lambda: fill(values, mask, period), lambda: values)
    return Window(filled, tf.maximum(mask, FILLED_WEIGHT), origin + mean, scale, count, lowest)


def plausible(raw: tf.Tensor, *, seasons: tuple[int, ...], level: tf.Tensor, spread: tf.Tensor) -> tf.Tensor:
    """Which readings are finite and not wild.

    The established range is that of levels held for three rows running, or met in two cycles at the same phase. On
    each side of zero, a series' size is as far as that range or its level reaches, and at least the range's width. A
    reading of several times that size is wild. All else is left to the network, which has learned what a glitch is.
    """
    finite = tf.abs(raw) < LARGEST
    both = tf.concat([tf.where(finite, each, np.float64(-LARGEST)) for each in (raw, -raw)], 1)
    held = [tf.minimum(tf.minimum(both[2:], both[1:-1]), both[:-2])]
    held += [tf.minimum(both[period:], both[:-period]) for period in seasons]
    high, negated_low = tf.split(tf.reduce_max(tf.concat(held, 0), 0), 2)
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


def fill(values: tf.Tensor, mask: tf.Tensor, period: int) -> tf.Tensor:
    """Fill each gap with the seasonal profile, plus the mean of what its nearest readings have beyond the profile."""
    if period == 1:
        return neighbour_mean(values, mask)
    rows = values.shape[0]
    sums, counts = tf.split(moving_average(tf.concat([values, mask], 1), period), 2, 1)
    trend = sums / (counts + 1e-4)
    profile = repeated(seasonal_profile(values - trend, mask, period, doubt=0.1), rows)
    return neighbour_mean(values - profile, mask) + profile


def neighbour_mean(values: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Replace each gap by the mean of the nearest reading on either side; at an end, by the one that there is."""
    seen = tf.cast(mask, tf.int32)
    rank = tf.cumsum(seen, 0)
    count = rank[-1:]
    end = tf.cumsum(count, 1)
    start = end - count
    # All readings, column after column, behind a zero that serves the columns that have none.
    places = tf.reshape(tf.where(tf.reshape(tf.transpose(mask), [-1])), [-1])
    readings = tf.concat([[0.0], tf.gather(tf.reshape(tf.transpose(values), [-1]), places)], 0)
    end *= tf.minimum(count, 1)
    before = tf.minimum(start + tf.maximum(rank, 1), end)
    after = tf.minimum(start + 1 + (rank - seen), end)
    nearest = [tf.gather(readings, tf.reshape(index, [-1])) for index in (before, after)]
    return tf.reshape(0.5 * (nearest[0] + nearest[1]), [values.shape[0], -1])
