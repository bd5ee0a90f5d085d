"""How the distances of the quantiles from the median are stretched, step by step."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf


@dataclass(frozen=True, eq=False)
class Calibration:
    """Offsets are trusted for the first `block` steps only, because later blocks take forecasts for readings.

    A later step borrows those of the last step in the block that has its phase, and widens them as a power of the lead.
    """

    block: int
    period: int
    growth: float
    by_step: np.ndarray  # The last factor serves every step beyond.
    by_level: np.ndarray  # Never smaller towards a tail, so that quantiles cannot cross.

    def apply(self, offsets: tf.Tensor, horizon: tf.Tensor) -> tf.Tensor:
        """From `[block or horizon, batch, series, levels]` to `[horizon, batch, series, levels]`."""
        step, period = tf.range(horizon), self.period if self.period <= self.block else 1
        inside = tf.minimum(step, self.block - period)
        source = inside + (step - inside) % period
        lead = tf.cast(step + 1, tf.float32) / tf.cast(source + 1, tf.float32)
        by_step = tf.gather(self.by_step.astype(np.float32), tf.minimum(step, len(self.by_step) - 1))
        factor = tf.cast(by_step * lead**self.growth, tf.float64)
        return tf.gather(offsets, source) * (tf.reshape(factor, [-1, 1, 1, 1]) * self.by_level)
