"""Layers as functions of plain tensors.

Activations are `[time, batch, width]`. When candidates are stacked they are `[time, stack, batch, width]`, and every
weight has the stack as its first axis.
"""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

Weights = dict[str, np.ndarray]
Tensors = dict[str, tf.Tensor]


def average(networks: Sequence[Weights], shares: Sequence[float]) -> Weights:
    """One network in the place of several that were tuned from the same start. It does about as well as their mean."""
    return {name: np.average([each[name] for each in networks], 0, shares).astype(np.float32) for name in networks[0]}


def new_dense(rng: np.random.Generator, name: str, inputs: int, outputs: int, gain: float = 1.0) -> Weights:
    kernel = rng.standard_normal((inputs, outputs)) * gain / np.sqrt(inputs)
    return {f"{name}.kernel": kernel.astype(np.float32), f"{name}.bias": np.zeros((1, outputs), np.float32)}


def dense(weights: Tensors, name: str, inputs: tf.Tensor) -> tf.Tensor:
    return project(inputs, weights[f"{name}.kernel"]) + weights[f"{name}.bias"]


def project(inputs: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    return tf.einsum("tnf,fu->tnu" if len(kernel.shape) == 2 else "tknf,kfu->tknu", inputs, kernel)


def swish(inputs: tf.Tensor) -> tf.Tensor:
    return inputs * tf.sigmoid(inputs)


def squash(inputs: tf.Tensor) -> tf.Tensor:
    """Straight near zero and a square root far from it, so that an outlier is told but saturates nothing."""
    return inputs / tf.sqrt(1 + tf.abs(inputs))


def new_convolution(rng: np.random.Generator, name: str, width: int) -> Weights:
    return new_dense(rng, name, 3 * width, width)


def convolve(weights: Tensors, name: str, inputs: tf.Tensor, dilation: int = 1) -> tf.Tensor:
    """A causal convolution of three taps over time, added to its input."""
    steps = inputs.shape[0]
    padded = tf.pad(inputs, [[2 * dilation, 0]] + [[0, 0]] * (len(inputs.shape) - 1))
    taps = [padded[:steps], padded[dilation : dilation + steps], inputs]
    return inputs + swish(dense(weights, name, tf.concat(taps, -1)))


def time_inwards(inputs: tf.Tensor) -> tf.Tensor:
    """From `[time, ..., width]` to `[..., time, width]`."""
    rank = len(inputs.shape)
    return tf.transpose(inputs, [*range(1, rank - 1), 0, rank - 1])
