"""Recurrent layers: scans when they run in TensorFlow, single fused nodes when they are traced for export."""

import json
from collections.abc import Callable
from contextvars import ContextVar

import numpy as np
import tensorflow as tf

from fc_trainer.networks.layers import Tensors, Weights, dense, new_dense

fused: ContextVar[bool] = ContextVar("fused", default=False)
GATES = {"GRU": 3, "LSTM": 4, "RNN": 1}
ACTIVATIONS = {"Tanh": tf.tanh, "Relu": tf.nn.relu}


def new_recurrent(rng: np.random.Generator, name: str, cell: str, inputs: int, units: int) -> Weights:
    """Gates are in ONNX's order: update, reset, candidate for a GRU; input, output, forget, candidate for an LSTM."""
    weights = new_dense(rng, name, inputs, GATES[cell] * units)
    rotations = [np.linalg.qr(rng.standard_normal((units, units)))[0] for _ in range(GATES[cell])]
    weights[f"{name}.state.kernel"] = 0.7 * np.concatenate(rotations, 1).astype(np.float32)
    weights[f"{name}.state.bias"] = np.zeros_like(weights[f"{name}.bias"])
    if cell != "RNN":  # Units start with memories from a row to a few dozen.
        keep = 0 if cell == "GRU" else 2 * units
        weights[f"{name}.bias"][0, keep : keep + units] = np.linspace(-1, 3, units)
    return weights


def recurrent(weights: Tensors, name: str, cell: str, inputs: tf.Tensor, activation: str = "Tanh") -> tf.Tensor:
    """The state after each step of `inputs`, from a state of zeros."""
    kernel, bias = weights[f"{name}.state.kernel"], weights[f"{name}.state.bias"]
    if fused.get():
        return _marker(cell, activation, inputs, weights[f"{name}.kernel"], weights[f"{name}.bias"], kernel, bias)
    driven, squash = dense(weights, name, inputs), ACTIVATIONS[activation]
    if cell == "GRU":
        return _gru(driven, kernel, bias, activation)
    start = tf.zeros_like(driven[0, ..., : kernel.shape[-2]])
    if cell == "RNN":
        return tf.scan(lambda state, step: squash(step + state @ kernel + bias), driven, start)

    def advance(carried: tuple[tf.Tensor, tf.Tensor], step: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        enter, leave, keep, candidate = tf.split(step + carried[0] @ kernel + bias, 4, -1)
        memory = tf.sigmoid(keep) * carried[1] + tf.sigmoid(enter) * squash(candidate)
        return tf.sigmoid(leave) * squash(memory), memory

    return tf.scan(advance, driven, (start, start))[0]


def single_layer(cell: str) -> tuple[Callable[..., Weights], Callable[..., tf.Tensor]]:
    """`new` and `encode` for a family that is one layer of this cell."""

    def new(rng: np.random.Generator, *, units: int, window: int, block: int) -> Weights:
        return new_recurrent(rng, "cell", cell, units, units)

    def encode(weights: Tensors, inputs: tf.Tensor, block: int) -> tf.Tensor:
        return recurrent(weights, "cell", cell, inputs)[-block:]

    return new, encode


def _gru(driven: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, activation: str) -> tf.Tensor:
    """A GRU with its gradient written out, which halves the time of a training step.

    Only the state's own gradient needs a backward scan. The rest is computed for all steps at once.
    """

    def gates(outer: tf.Tensor, inner: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor, tf.Tensor]:
        outers, inners = tf.split(outer, 3, -1), tf.split(inner, 3, -1)
        keep, reset = tf.sigmoid(outers[0] + inners[0]), tf.sigmoid(outers[1] + inners[1])
        return keep, reset, ACTIVATIONS[activation](outers[2] + reset * inners[2]), inners[2]

    @tf.custom_gradient
    def run(driven: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        def advance(carried: tuple[tf.Tensor, tf.Tensor], step: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            inner = carried[0] @ kernel + bias
            keep, _, candidate, _ = gates(step, inner)
            return candidate + keep * (carried[0] - candidate), inner

        start = tf.zeros_like(driven[0, ..., : kernel.shape[-2]])
        constant = tf.stop_gradient(driven)
        states, inners = tf.scan(advance, constant, (start, tf.zeros_like(constant[0])))

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
            previous = tf.concat([start[None], states[:-1]], 0)
            keep, reset, candidate, recalled = gates(driven, inners)
            slope = 1 - candidate**2 if activation == "Tanh" else tf.sign(candidate)
            by_candidate = (1 - keep) * slope
            by_gates = [(previous - candidate) * keep * (1 - keep), by_candidate * recalled * reset * (1 - reset)]
            by_inner = tf.concat([*by_gates, by_candidate * reset], -1)
            transposed = tf.linalg.matrix_transpose(kernel)

            def retreat(carried: tuple[tf.Tensor, ...], step: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, ...]:
                total = carried[0] + step[0]
                return total * step[1] + (tf.concat([total] * 3, -1) * step[2]) @ transposed, total

            totals = tf.scan(retreat, (upstream, keep, by_inner), (start, start), reverse=True)[1]
            tripled = tf.concat([totals] * 3, -1)
            inner = tripled * by_inner
            of_kernel = tf.einsum("tnu,tng->ug" if len(kernel.shape) == 2 else "tknu,tkng->kug", previous, inner)
            of_bias = tf.reduce_sum(tf.reduce_sum(inner, 0), -2, keepdims=True)
            return tripled * tf.concat([*by_gates, by_candidate], -1), of_kernel, of_bias

        return states, gradient

    return run(driven, kernel, bias)


def _marker(cell: str, activation: str, inputs: tf.Tensor, *weights: tf.Tensor) -> tf.Tensor:
    """An op that never runs. The exporter puts the ONNX node that its token describes in its place."""
    kernel, bias, state_kernel, state_bias = weights
    units = state_kernel.shape[0]
    activations = {"GRU": ["Sigmoid", activation], "LSTM": ["Sigmoid", activation, activation], "RNN": [activation]}
    node = {"type": cell, "hidden_size": units, "activations": activations[cell]}
    node |= {"linear_before_reset": 1} if cell == "GRU" else {}
    operands = [inputs, tf.transpose(kernel)[None], tf.transpose(state_kernel)[None], tf.concat([bias, state_bias], 1)]
    (states,) = tf.raw_ops.PyFuncStateless(input=operands, token=json.dumps(node), Tout=[tf.float32])
    return tf.squeeze(tf.ensure_shape(states, [inputs.shape[0], 1, None, units]), 1)
