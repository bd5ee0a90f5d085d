"""The input layer, the head and the loss that every family of networks shares."""

import numpy as np
import tensorflow as tf
from scipy.stats import norm

from fc_runtime.card import LEVELS
from fc_trainer.families import NETWORKS
from fc_trainer.families.layers import Tensors, Weights, dense, new_dense, swish
from fc_trainer.pipeline.features import FEATURES, MIXED
from fc_trainer.pipeline.layout import Layout

MEDIAN = LEVELS.index(0.5)
NORMAL = norm.ppf(LEVELS).astype(np.float32)
# Row i adds the gap between levels i and i + 1 to every level beyond it, seen from the median.
_gap, _level = np.ogrid[: len(LEVELS) - 1, : len(LEVELS)]
OUTWARDS = ((_gap < _level).astype(np.float32) - (_gap < MEDIAN)) * np.diff(NORMAL)[:, None]


def new_network(rng: np.random.Generator, family: str, units: int, layout: Layout, group: int = 1) -> Weights:
    """A network for a `group` of several series is joint: one state for them all, and a head for each."""
    joint = (
        new_dense(rng, "join", group * units, units) | new_dense(rng, "part", units, group * units) if group > 1 else {}
    )
    return joint | (
        new_dense(rng, "input", FEATURES, units)
        | NETWORKS[family].new(rng, units=units, window=layout.window, block=layout.block)
        | new_dense(rng, "skip", FEATURES, 2 * units, 0.7)
        | new_dense(rng, "head", units, 2 * units, 0.7)
        | new_dense(rng, "deep", 2 * units, 2 * units)
        | new_dense(rng, "mix", 2 * units, MIXED + 1, 0.02)
        | new_dense(rng, "gaps", 2 * units, len(LEVELS) - 1, 0.02)
    )


def widen(weights: Weights, inputs: int) -> Weights:
    """The same network with room for more inputs, which it ignores until it is trained on them."""
    added = ((0, inputs - len(weights["input.kernel"])), (0, 0))
    return weights | {name: np.pad(weights[name], added) for name in ("input.kernel", "skip.kernel")}


def network(family: str, weights: Tensors, inputs: tf.Tensor, block: int) -> tf.Tensor:
    """Quantiles `[block, ..., levels]` of the departure from the anchor, in units. They cannot cross."""
    squashed = inputs / (1 + 0.3 * tf.abs(inputs))
    encode, embedded = NETWORKS[family].encode, swish(dense(weights, "input", squashed))
    if "join.kernel" in weights:  # The series of a group are neighbours in the batch.
        steps, *stack, _, units = embedded.shape
        joined = dense(weights, "join", tf.reshape(embedded, [steps, *stack, -1, weights["join.kernel"].shape[-2]]))
        states = tf.reshape(dense(weights, "part", encode(weights, swish(joined), block)), [block, *stack, -1, units])
    else:
        states = encode(weights, embedded, block)
    hidden = swish(dense(weights, "head", states) + dense(weights, "skip", squashed[-block:]))
    hidden += swish(dense(weights, "deep", hidden))
    mix, own = tf.split(dense(weights, "mix", hidden), [MIXED, 1], -1)
    median = own + 0.25 * tf.reduce_sum(mix * inputs[-block:, ..., :MIXED], -1, keepdims=True)
    gaps = tf.exp(tf.minimum(dense(weights, "gaps", hidden), 6.0))
    return median + tf.einsum("...g,gl->...l", gaps, OUTWARDS)


def pinball(quantiles: tf.Tensor, target: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
    """The loss of each window `[..., batch]`, from `[block, ..., batch]` targets whose weight is zero where missing.

    A window counts in inverse proportion to the width that the network gave it. Wild series then do not dominate,
    and since the outcome plays no part in that, the quantiles stay unbiased.
    """
    levels = np.array(LEVELS, np.float32)
    miss = target[..., None] - quantiles
    loss = tf.reduce_mean(tf.maximum(levels * miss, (levels - 1) * miss), -1)
    width = tf.stop_gradient(tf.reduce_mean(quantiles[..., MEDIAN + 4] - quantiles[..., MEDIAN - 4], 0))
    return tf.reduce_mean(loss * weight, 0) / (0.3 * width + 0.15)
