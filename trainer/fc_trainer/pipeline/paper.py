"""The paper's network: min-max scaled rows of all series in, the next row out."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from fc_trainer.networks.layers import Tensors, Weights, dense
from fc_trainer.networks.recurrent import recurrent
from fc_trainer.pipeline.clean import Window
from fc_trainer.pipeline.gaps import neighbour_mean
from fc_trainer.pipeline.rollout import Carried, rollout, shifted
from fc_trainer.pipeline.selection import Selection


@dataclass(frozen=True)
class Design:
    """One cell of the grid. A `dense2` of zero leaves that layer out."""

    family: str
    n_input: int
    units: int
    dropout: float
    pooling: bool
    dense1: int
    dense2: int
    dense3: int

    @property
    def name(self) -> str:
        layers = "-".join(str(width) for width in (self.units, self.dense1, self.dense2, self.dense3) if width)
        return f"{self.family} {layers}, {self.n_input} rows, dropout {self.dropout}" + ", pooled" * self.pooling


def next_row(
    family: str, weights: Tensors, rows: tf.Tensor, pooling: Any, kept: Any = 1.0, with_dense2: Any = 1.0
) -> tf.Tensor:
    """From `[n_input, batch, series]` to `[1, batch, series]`.

    The paper does not say what its pooling spans. Here it is the last two steps, Keras' default width.
    The switches may be tensors, so that one compiled program trains many designs.
    """
    states = recurrent(weights, "cell", family.upper(), rows, "Relu")[-2:] * kept
    hidden = states[1:] + pooling * tf.nn.relu(states[:1] - states[1:])
    hidden = tf.nn.relu(dense(weights, "dense1", hidden))
    through = tf.nn.relu(dense(weights, "dense2", hidden))
    hidden = tf.concat([through * with_dense2, hidden * (1 - with_dense2)], -1)
    return dense(weights, "output", tf.nn.relu(dense(weights, "dense3", hidden)))


@dataclass(frozen=True, eq=False)
class PaperNetwork:
    design: Design
    weights: Weights
    low: np.ndarray
    span: np.ndarray

    @property
    def family(self) -> str:
        return self.design.family

    @property
    def parameters(self) -> int:
        return sum(int(np.count_nonzero(weight)) for weight in self.weights.values())

    @property
    def details(self) -> dict[str, Any]:
        return {"design": asdict(self.design)}

    def forecast(self, window: Window, selection: Selection, horizon: tf.Tensor, block: int) -> tf.Tensor:
        design, series = self.design, len(self.low)

        def advance(carried: Carried) -> tuple[Carried, tf.Tensor]:
            weights = {name: tf.constant(weight) for name, weight in self.weights.items()}
            rows = tf.reshape(carried[0], [design.n_input, -1, series])
            row = next_row(design.family, weights, rows, float(design.pooling), 1.0, float(design.dense2 > 0))
            return (shifted(carried[0], tf.reshape(row, [1, -1])),), tf.reshape(row, [1, -1, 1])

        raw = tf.reshape(imputed(window)[-design.n_input :], [design.n_input, -1, series])
        start = tf.reshape(tf.cast((raw - self.low) / self.span, tf.float32), [design.n_input, -1])
        # A ReLU state can grow without bound, and rounding with it. Far outside the training range it is held.
        ahead = tf.clip_by_value(rollout(advance, (start,), horizon, 1), -10.0, 10.0)
        ahead = tf.cast(tf.reshape(ahead, [horizon, -1, series]), tf.float64) * self.span + self.low
        return tf.reshape(ahead, [horizon, -1])


def imputed(window: Window) -> tf.Tensor:
    """The window in the data's units, with each gap as the mean of its nearest readings."""
    return tf.cast(neighbour_mean(window.values, tf.floor(window.weight)), tf.float64) * window.scale + window.centre
