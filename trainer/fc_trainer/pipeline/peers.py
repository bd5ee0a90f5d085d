"""Which series move together."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.clean import Window, moving_average

MOST_PEERS = 8


class Peers(NamedTuple):
    """For each series, its most alike others. Weights sum to one, or to zero where there is no alike series."""

    index: np.ndarray  # [series, peers]
    weight: np.ndarray  # [series, peers]
    summary: np.ndarray  # [series, 2]: their mean correlation, and the log of how many count

    def mix(self, features: tf.Tensor) -> tf.Tensor:
        """Each series' weighted mean of its peers' `[steps, columns, features]`."""
        steps, _, width = features.shape
        grouped = tf.reshape(features, [steps, -1, len(self.index), width])
        mixed = tf.matmul(self.weight[:, None], tf.gather(grouped, self.index, axis=2))
        return tf.reshape(mixed, [steps, -1, width])


def correlations(window: Window, season: int) -> np.ndarray:
    """`[columns, columns]` correlations of what is left when the trend is taken out, shrunk where readings are few."""
    swings = ((window.values - moving_average(window.values, max(season, 12))) * window.weight).numpy()
    swings /= np.linalg.norm(swings, axis=0) + 1e-6
    readings = window.weight.numpy().sum(0)
    return swings.T @ swings - 1 / np.sqrt(np.minimum.outer(readings, readings) + 1)


def find_peers(correlation: np.ndarray) -> Peers:
    alike = np.maximum(correlation, 0)
    np.fill_diagonal(alike, 0)
    index = np.argsort(-alike, axis=1, kind="stable")[:, : max(1, min(MOST_PEERS, len(alike) - 1))]
    alike = np.take_along_axis(alike, index, 1)
    weight = alike**3 / (np.sum(alike**3, 1, keepdims=True) + 1e-4)
    summary = np.stack([(weight * alike).sum(1), -np.log((weight**2).sum(1).clip(1e-9)) * weight.sum(1) ** 2], 1)
    return Peers(index.astype(np.int32), weight.astype(np.float32), summary.astype(np.float32))
