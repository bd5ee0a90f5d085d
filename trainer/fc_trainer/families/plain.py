"""One recurrent layer that runs through the window and on through the block: the GRU, the LSTM and the RNN."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from fc_trainer.families.layers import Tensors, Weights
from fc_trainer.families.recurrent import new_recurrent, recurrent


@dataclass(frozen=True)
class Plain:
    cell: str

    def new(self, rng: np.random.Generator, *, units: int, window: int, block: int) -> Weights:
        return new_recurrent(rng, "cell", self.cell, units, units)

    def encode(self, weights: Tensors, inputs: tf.Tensor, block: int) -> tf.Tensor:
        return recurrent(weights, "cell", self.cell, inputs)[-block:]
