"""Linear effects of known covariates and of leading series: taken out before the network, and put back after it."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf


@dataclass(frozen=True, eq=False)
class Effects:
    """For each series, a sum of terms: coefficient x the source's value `lag` rows earlier. All `[series, terms]`."""

    source: np.ndarray
    lag: np.ndarray
    coefficient: np.ndarray

    def of(self, sources: tf.Tensor, first: int, count: tf.Tensor | int) -> tf.Tensor:
        """The effect `[count, batch, series]` on the rows from `first` on, of `[rows, batch, sources]`."""
        width = sources.shape[2]
        batch = tf.shape(sources)[1]
        flat = tf.reshape(tf.transpose(sources, [0, 2, 1]), [-1, batch])
        # The zero hides that the index is constant, or the file would hold all its rows x series x terms numbers.
        rows = tf.maximum(tf.range(first + 0 * batch, first + count)[:, None, None] - self.lag.astype(np.int32), 0)
        terms = tf.gather(flat, rows * width + self.source.astype(np.int32))
        return tf.transpose(tf.reduce_sum(terms * self.coefficient[..., None], 2), [0, 2, 1])

    def squared(self) -> "Effects":
        """The same terms, for adding up variances."""
        return Effects(self.source, self.lag, self.coefficient**2)

    def keeping(self, series: np.ndarray) -> "Effects | None":
        coefficient = self.coefficient * series[:, None]
        return Effects(self.source, self.lag, coefficient) if coefficient.any() else None
