"""What a series may borrow from those that move with it."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.panel import Panel
from fc_trainer.pipeline.blocks import wide
from fc_trainer.pipeline.clean import Window
from fc_trainer.pipeline.correlations import MOST_PEERS, Correlations, correlations
from fc_trainer.pipeline.selection import Selection
from fc_trainer.problem import column_blocks


class Mix(NamedTuple):
    """For each column, its most alike others. The weights' sizes sum to one, or to zero where none is alike."""

    others: tf.Tensor  # [columns, peers]
    weight: tf.Tensor  # [columns, 1, peers]
    summary: tf.Tensor  # [columns, 1, 2]: their mean correlation, and the log of how many count

    @classmethod
    def weighing(cls, others: tf.Tensor, correlation: tf.Tensor) -> Mix:
        return cls(others, *_weights(correlation))

    def of(self, values: tf.Tensor) -> tf.Tensor:
        """From `[columns, any]` to each column's weighted mean of its peers', `[columns, 1, any]`."""
        return tf.matmul(self.weight, tf.gather(values, self.others))


class Peers(NamedTuple):
    shapes: Mix  # Series with a like season.
    shocks: Mix  # Series with like surprises, or opposite ones.


def find_peers(window: Window, season: int) -> list[Correlations]:
    """By shape and by shock, from one window of every series."""
    values, seen = window.values.numpy().T, window.weight.numpy().T
    blocks = column_blocks(len(values))
    count = max(1, min(MOST_PEERS, len(blocks[-1]) - 1))
    found = [
        [
            (others + np.int32(block[0]), size)
            for others, size in correlations(values[block], seen[block], season, count)
        ]
        for block in blocks
    ]
    return [Correlations(*map(np.concatenate, zip(*parts, strict=True))) for parts in zip(*found, strict=True)]


def mix(found: Correlations, selection: Selection) -> Mix:
    """Peers that are not in the window drop out. A new label has those that labels usually have in themselves."""
    fields, usual = _within_labels(found, selection.panel) if selection.chosen else found
    others, present = selection.locate(found.others, fields)
    if present is not None:
        return Mix.weighing(others, selection.of(found.size, usual) * present)
    if wide.get():  # The correlations take under half the room of the weights, and here the nodes hardly count.
        return Mix.weighing(others, selection.of(found.size))
    with tf.init_scope():  # Worked out now, also while a graph is being traced.
        fixed = [each.numpy() for each in _weights(tf.constant(found.size))]
    return Mix(others, *map(selection.of, fixed))


def _within_labels(found: Correlations, panel: Panel) -> tuple[np.ndarray, np.ndarray]:
    own, count = np.arange(panel.series)[:, None], found.others.shape[1]
    mean = np.zeros((panel.width, max(panel.width, count)), np.float32)
    inside = found.others // panel.width == own // panel.width
    np.add.at(mean, (own % panel.width, found.others % panel.width), found.size * inside / panel.labels)
    fields = np.argsort(-np.abs(mean), 1, kind="stable")[:, :count]
    return np.minimum(fields, panel.width - 1), np.take_along_axis(mean, fields, 1)


def _weights(correlation: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """A Mix's weight and summary. Cubes let a twin outweigh several cousins."""
    correlation = tf.expand_dims(correlation, 1)
    size = tf.abs(correlation)
    cubes = size * size * size
    share = cubes / (tf.reduce_sum(cubes, 2, keepdims=True) + 1e-4)
    total, likeness, squares = (tf.reduce_sum(share * each, 2, keepdims=True) for each in (1, size, share))
    count = -tf.math.log(tf.maximum(squares, 1e-9)) * total * total
    return share * tf.sign(correlation), tf.concat([likeness, count], 2)
