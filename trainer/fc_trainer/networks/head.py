"""The input layer, the head and the loss that every family of networks shares."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_runtime.card import LEVELS
from fc_trainer.levels import HIGH, LOW, MEDIAN, NORMAL
from fc_trainer.networks.layers import Tensors, Weights, dense, new_dense, project, squash, swish
from fc_trainer.networks.protocol import family_named

# Row i adds the gap between levels i and i + 1 to every level beyond it, seen from the median.
_gap, _level = np.ogrid[: len(LEVELS) - 1, : len(LEVELS)]
OUTWARDS = ((_gap < _level).astype(np.float32) - (_gap < MEDIAN)) * np.diff(NORMAL)[:, None]
PINBALL = np.array(LEVELS, np.float32)
MIX_GAIN = 0.25  # A step of the optimiser moves dozens of candidates' weights at once, so each counts for less.
WIDEST_LOG_GAP = 6.0  # 400 usual errors between two levels, which keeps the exponential finite.
QUIET_START = 0.02  # The gain of the last layers: a new network starts close to the anchor, with normal errors.


class Inputs(NamedTuple):
    steps: tf.Tensor  # [window + block, ..., features]
    context: tf.Tensor  # [1, ..., any]: the same at every step, and so multiplied only once


def new_network(
    rng: np.random.Generator,
    family: str,
    *,
    units: int,
    features: int,
    candidates: int,
    context: int,
    window: int,
    block: int,
    group: int = 1,
) -> Weights:
    """The first `candidates` of the `features` are departures from the anchor, which the head weighs and adds.

    A network for a `group` of several series is joint: one state for them all, and a head for each.
    """
    joint = (
        new_dense(rng, "join", group * units, units) | new_dense(rng, "part", units, group * units) if group > 1 else {}
    )
    half = 0.7  # Two layers are summed, and each gives half of the variance.
    weights = joint | (
        new_dense(rng, "input", features, units)
        | new_dense(rng, "context", context, 3 * units, half)
        | family_named(family).new(rng, units=units, window=window, block=block)
        | new_dense(rng, "skip", features, 2 * units, half)
        | new_dense(rng, "head", units, 2 * units, half)
        | new_dense(rng, "deep", 2 * units, 2 * units)
        | new_dense(rng, "mix", 2 * units, candidates + 1, QUIET_START)
        | new_dense(rng, "gaps", 2 * units, len(LEVELS) - 1, QUIET_START)
    )
    return {name: each for name, each in weights.items() if name not in ("input.bias", "skip.bias", "head.bias")}


def widen(weights: Weights, context: int) -> Weights:
    """The same network with room for a longer context, whose end it ignores until it is trained on it."""
    kernel = weights["context.kernel"]
    return weights | {"context.kernel": np.pad(kernel, ((0, context - len(kernel)), (0, 0)))}


def network(family: str, weights: Tensors, inputs: Inputs, block: int) -> tf.Tensor:
    """Quantiles `[block, ..., levels]` of the departure from the anchor, in units. They cannot cross."""
    squashed, units = squash(inputs.steps), weights["input.kernel"].shape[-1]
    to_input, to_head = tf.split(dense(weights, "context", inputs.context), [units, 2 * units], -1)
    encode, embedded = family_named(family).encode, swish(project(squashed, weights["input.kernel"]) + to_input)
    if "join.kernel" in weights:  # The series of a group are neighbours in the batch.
        steps, *stack, _, _ = embedded.shape
        joined = dense(weights, "join", tf.reshape(embedded, [steps, *stack, -1, weights["join.kernel"].shape[-2]]))
        states = tf.reshape(dense(weights, "part", encode(weights, swish(joined), block)), [block, *stack, -1, units])
    else:
        states = encode(weights, embedded, block)
    hidden = swish(
        project(states, weights["head.kernel"]) + project(squashed[-block:], weights["skip.kernel"]) + to_head
    )
    hidden += swish(dense(weights, "deep", hidden))
    candidates = weights["mix.bias"].shape[-1] - 1
    mix, own = tf.split(dense(weights, "mix", hidden), [candidates, 1], -1)
    median = own + MIX_GAIN * tf.reduce_sum(mix * inputs.steps[-block:, ..., :candidates], -1, keepdims=True)
    gaps = tf.exp(tf.minimum(dense(weights, "gaps", hidden), WIDEST_LOG_GAP))
    return median + tf.einsum("...g,gl->...l", gaps, OUTWARDS)


def pinball(quantiles: tf.Tensor, target: tf.Tensor, weight: tf.Tensor, levels: tf.Tensor = PINBALL) -> tf.Tensor:
    """The loss of each window `[..., batch]`. `weight` is `[block, ..., batch]`, and zero where a target is missing.

    `target` has a further axis: one for all the levels, or one for each.

    A window counts in inverse proportion to the width that the network gave it. Wild series then do not dominate,
    and since the outcome plays no part in that, the quantiles stay unbiased. The divisor is about one for normal
    errors of one unit, and its constant part keeps a window with no width from taking over.
    """
    miss = target - quantiles
    loss = tf.reduce_mean(tf.maximum(levels * miss, (levels - 1) * miss), -1)
    width = tf.stop_gradient(quantiles[..., HIGH] - quantiles[..., LOW])
    width = tf.reduce_sum(width * weight, 0) / (tf.reduce_sum(weight, 0) + 1e-6)
    return tf.reduce_mean(loss * weight, 0) / (0.3 * width + 0.15)
