"""The compiled programs of a run: a gradient, an update and a forecast."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from fc_runtime.errors import InputError
from fc_trainer import optimiser
from fc_trainer.networks.head import Inputs, network, new_network, pinball
from fc_trainer.networks.layers import Tensors
from fc_trainer.pipeline.encoder.sample import Sample
from fc_trainer.pipeline.encoder.series import encode
from fc_trainer.pipeline.features.inputs import NAMES, SIZES, encoded_features, new_encoder
from fc_trainer.pipeline.layout import FEWEST_READINGS, LONGEST_BLOCK, PAST, TIMES, Layout
from fc_trainer.pipeline.peers import Mix, Peers
from fc_trainer.pretrain.recipe import Recipe
from fc_trainer.pretrain.synthetic.mix import KINDS
from fc_trainer.pretrain.windows import GROUP, SLOT, Windows
from fc_trainer.prior import Prior

ENCODER = "encoder/"
BEYOND_HORIZON = 0.1  # The weight of a step that its window's horizon does not reach.
WILDEST = 300.0  # In usual errors. The loss has the same slope beyond, so this only keeps its size readable.
DECAY = 0.03


def start(recipe: Recipe) -> optimiser.State:
    rng = np.random.default_rng(recipe.seed)
    encoder = {ENCODER + name: weight for name, weight in new_encoder(rng, recipe.hidden).items()}
    return optimiser.start(
        encoder | new_network(rng, "gru", **SIZES, units=recipe.units, window=recipe.window, block=1)
    )


def as_prior(weights: Tensors) -> Prior:
    encoder = {name.removeprefix(ENCODER): weight for name, weight in weights.items() if name.startswith(ENCODER)}
    return Prior(encoder, {name: weight for name, weight in weights.items() if not name.startswith(ENCODER)})


def as_weights(prior: Prior) -> Tensors:
    return {ENCODER + name: weight for name, weight in prior.encoder.items()} | prior.network


def kept(recipe: Recipe) -> np.ndarray:
    """A factor for each feature, then for the context and for the peers: 0 where the recipe leaves it out."""
    names = (*NAMES, "context", "peers")
    words = [word for word in recipe.without if word not in KINDS]
    if unknown := [word for word in words if not any(word in name for name in names)]:
        raise InputError(f"--without {unknown[0]}: no feature or kind of series has such a name.")
    return np.array([not any(word in name for word in words) for name in names], np.float32)


@tf.function(jit_compile=True, autograph=False)
def gradients(
    weights: Tensors, windows: Windows, keep: tf.Tensor, batch: tf.Tensor, block: int, window: int
) -> tuple[Tensors, tf.Tensor]:
    """Of one batch's loss over so many steps; and the mean log of a window's loss, which a person can compare."""
    with tf.GradientTape() as tape:
        tape.watch(weights)
        quantiles, anchor, unit, actual, weight = _forecast(weights, windows, keep, batch, Layout((), block, window))
        target = (actual - anchor) / unit
        target += tf.stop_gradient(tf.clip_by_value(target, -WILDEST, WILDEST) - target)
        losses = pinball(quantiles, target, weight)
        loss = tf.reduce_mean(losses)
    return tape.gradient(loss, weights), tf.reduce_mean(tf.math.log(losses + 0.1))


@tf.function(jit_compile=True, autograph=False)
def update(state: optimiser.State, parts: Sequence[Tensors], rate: tf.Tensor) -> optimiser.State:
    """One step on the mean gradient. One that has overflowed must not end a run of hours, and counts as zero."""
    means = {name: tf.add_n([part[name] for part in parts]) / len(parts) for name in state.weights}
    sound = {name: tf.where(tf.abs(each) < 1e15, each, 0.0) for name, each in means.items()}
    return optimiser.update(state, sound, rate, orthogonal=True, decay=DECAY)


@tf.function(jit_compile=True, autograph=False)
def forecast(weights: Tensors, windows: Windows, keep: tf.Tensor) -> tf.Tensor:
    """The quantiles `[block, windows, levels]` of the first batch, on the scale of its values."""
    quantiles, anchor, unit, _, _ = _forecast(weights, windows, keep, tf.constant(0), Layout((), LONGEST_BLOCK))
    return anchor + unit * quantiles


def _forecast(
    weights: Tensors, windows: Windows, keep: tf.Tensor, batch: tf.Tensor, layout: Layout
) -> tuple[tf.Tensor, ...]:
    """The network's quantiles; the anchor, the unit and what came, on the values' scale; and each step's weight."""
    # With an index in place of the gather, XLA would compile again for each batch.
    places, zero, others, correlation = (tf.gather(each, batch) for each in windows[3:])
    origin, history, silence, steps, horizon = tf.unstack(places[..., None, None], axis=1)
    draw = tf.range(origin.shape[0]) // (origin.shape[0] // windows.lags.shape[0])
    times = TIMES.astype(np.int32) - tf.pad(tf.gather(windows.lags, draw), [[0, 0], [1, 0]])[..., None]
    values = tf.reshape(windows.values, [-1])
    rows = tf.gather(values, tf.clip_by_value(draw[:, None, None] * SLOT + origin + times, 0, values.shape[0] - 1))
    exists = tf.math.is_finite(rows) & (times >= -history) & (times < steps)
    rows, seen = tf.where(exists, rows, 0.0), tf.cast(exists & (times < -silence), tf.float32)

    def mean(of: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(of * seen, [1, 2], keepdims=True) / (tf.reduce_sum(seen, [1, 2], keepdims=True) + 1e-9)

    # The encoder finds its own centre and size, so these need only be near those of a cleaned window.
    centre = mean(rows)
    scale = tf.sqrt(mean(tf.square(rows - centre))) + 1e-6 * tf.abs(centre) + 1e-12
    zero = (zero[:, None, None] - centre) / scale
    sample = Sample.of_rows((rows - centre) / scale * seen, seen, zero, tf.gather(windows.traits, draw))
    others += (tf.range(origin.shape[0]) // GROUP * GROUP)[:, None, None]
    peers = Peers(*(Mix.weighing(others[:, way], correlation[:, way] * keep[-1]) for way in range(2)))

    prior = as_prior(weights)
    # The layout's own lags are not used: each draw has brought its own.
    inputs, anchor, unit = encoded_features(prior.encoder, encode(prior.encoder, sample), layout, peers)
    quantiles = network("gru", prior.network, Inputs(inputs.steps * keep[:-2], inputs.context * keep[-2]), layout.block)

    ahead = slice(PAST, PAST + layout.block)
    weight = tf.where(times[:, 0, ahead] < horizon[:, 0], 1.0, BEYOND_HORIZON)
    weight /= tf.reduce_mean(weight, 1, keepdims=True)
    weight *= tf.cast(exists[:, 0, ahead] & (tf.reduce_sum(sample.seen, 2) >= FEWEST_READINGS), tf.float32)
    anchor, unit = centre[:, 0] + scale[:, 0] * anchor, scale[:, 0] * unit
    return quantiles, anchor, unit, tf.transpose(rows[:, 0, ahead])[..., None], tf.transpose(weight)
