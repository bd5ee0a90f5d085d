"""The scale on which effects add up: Box and Cox's, shifted so that zero stays zero, and mirrored below it."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

LOG = 0.01  # As good as the logarithm, and one formula serves every power.
POWERS = (1.0, 0.5, LOG)
SHIFT = 0.05  # Of the usual size. It keeps a count that is near zero from weighing as a large change.
LARGEST_LOG = 300.0  # Keeps a forecast that has run away finite.


class Power(NamedTuple):
    """Float64, broadcast against the values. Near `size`, a change of 1% is 0.01 on every scale."""

    power: tf.Tensor | np.ndarray
    size: tf.Tensor | np.ndarray
    plain: bool = False  # Whether every power is known to be 1, so that no log need be taken.

    def forward(self, values: tf.Tensor) -> tf.Tensor:
        raised = tf.exp(tf.math.log(tf.abs(values) / self.size + SHIFT) * self.power)
        return self._unless_plain(values / self.size, tf.sign(values) * (raised - self._at_zero) / self.power)

    def inverse(self, values: tf.Tensor) -> tf.Tensor:
        log = tf.math.log(tf.abs(values) * self.power + self._at_zero) / self.power
        bent = tf.sign(values) * (tf.exp(tf.minimum(log, np.float64(LARGEST_LOG))) - SHIFT)
        return self._unless_plain(values, bent) * self.size

    def for_last_axis(self) -> Power:
        return Power(self.power[:, None], self.size[:, None], self.plain)

    def _unless_plain(self, plain: tf.Tensor, bent: tf.Tensor) -> tf.Tensor:
        """ONNX Runtime's round trip through the log keeps about seven digits, too few for a meter at 4e9."""
        return plain if self.plain else tf.where(self.power < 1, bent, plain)

    @property
    def _at_zero(self) -> tf.Tensor:
        return tf.exp(self.power * np.log(SHIFT))
