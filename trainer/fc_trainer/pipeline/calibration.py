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
        """From `[block or horizon, columns, levels]` to `[horizon, columns, levels]`."""
        if self.block == 1:
            return self._widened(offsets, horizon)
        factors = self.by_step.take(np.arange(self.block), mode="clip")[:, None, None] * self.by_level
        return tf.cond(
            horizon <= self.block,
            lambda: offsets[:horizon] * tf.constant(factors)[:horizon],
            lambda: self._widened(offsets, horizon),
        )

    def _widened(self, offsets: tf.Tensor, horizon: tf.Tensor) -> tf.Tensor:
        step, period = tf.range(horizon), self.period if self.period <= self.block else 1
        lead = tf.cast(step, tf.float64) + 1
        if self.block == 1:
            offsets = offsets[:1]
        else:
            source = tf.minimum(step, self.block - period + (step + (period - self.block % period)) % period)
            offsets, lead = tf.gather(offsets, source), lead / (tf.cast(source, tf.float64) + 1)
        factor = tf.gather(self.by_step, tf.minimum(step, len(self.by_step) - 1)) * lead**self.growth
        return offsets * self.by_level * tf.reshape(factor, [-1, 1, 1])
