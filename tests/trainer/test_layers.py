"""The hand-written layers and updates, against Keras."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from fc_trainer import optimiser
from fc_trainer.networks import FAMILIES
from fc_trainer.networks.head import Inputs, network, new_network, widen
from fc_trainer.networks.recurrent import new_recurrent, recurrent
from fc_trainer.pipeline.features.inputs import NAMES, SIZES
from fc_trainer.pipeline.layout import Layout

UNITS = 5

SMALL = SIZES | {"units": 8, "window": 8, "block": 4}


def keras_twin(cell, activation, weights):
    """The Keras layer, and its weights as functions of ours."""
    kernel, state, bias, state_bias = (
        weights[f"x.{name}"] for name in ("kernel", "state.kernel", "bias", "state.bias")
    )
    kind = {"GRU": keras.layers.GRU, "LSTM": keras.layers.LSTM, "RNN": keras.layers.SimpleRNN}[cell]
    layer = kind(UNITS, activation=activation.lower(), return_sequences=True)
    layer.build((None, None, 3))
    values = [kernel, state, tf.concat([bias, state_bias], 0) if cell == "GRU" else (bias + state_bias)[0]]
    if cell == "LSTM":
        order = np.arange(4 * UNITS).reshape(4, UNITS)[[0, 2, 3, 1]].ravel()
        values = [tf.gather(value, order, axis=-1) for value in values]
    return layer, values


@pytest.mark.parametrize("activation", ["Tanh", "Relu"])
@pytest.mark.parametrize("cell", ["GRU", "LSTM", "RNN"])
def test_states_and_gradients_equal_those_of_keras(cell, activation):
    rng = np.random.default_rng(0)
    weights = {
        name: tf.constant(weight + 0.1 * rng.standard_normal(weight.shape), tf.float32)
        for name, weight in new_recurrent(rng, "x", cell, 3, UNITS).items()
    }
    inputs, importance = (tf.constant(rng.standard_normal((7, 4, width)), tf.float32) for width in (3, UNITS))
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([weights, inputs])
        ours = recurrent(weights, "x", cell, inputs, activation)
        layer, values = keras_twin(cell, activation, weights)
        fixed = [each.value for each in layer.non_trainable_variables]
        theirs = tf.transpose(layer.stateless_call(values, fixed, tf.transpose(inputs, [1, 0, 2]))[0], [1, 0, 2])
        losses = [tf.reduce_sum(states * importance) for states in (ours, theirs)]
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
    for got, wanted in zip(*(tf.nest.flatten(tape.gradient(loss, [weights, inputs])) for loss in losses), strict=True):
        np.testing.assert_allclose(got, tf.convert_to_tensor(wanted), rtol=1e-3, atol=1e-4)


def test_small_gradients_move_the_weights_as_in_keras_adam():
    rng = np.random.default_rng(0)
    start = rng.standard_normal((3, 2)).astype(np.float32)
    state, variable = optimiser.start({"w": start}), keras.Variable(start)
    adam = keras.optimizers.Adam(0.01, beta_2=0.99, epsilon=1e-9)
    for gradient in 0.1 * rng.standard_normal((20, 3, 2)).astype(np.float32):
        state = optimiser.update(state, {"w": tf.constant(gradient)}, 0.01)
        adam.apply([tf.constant(gradient)], [variable])
    np.testing.assert_allclose(state.weights["w"], variable.numpy(), atol=1e-5)


@pytest.mark.parametrize("group", [1, 3])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_stack_of_networks_gives_what_each_gives_alone_and_no_quantiles_cross(family, group):
    rng, layout = np.random.default_rng(1), Layout((), 4)
    networks = [new_network(rng, family, **SMALL, group=group) for _ in range(2)]
    for weights in networks:
        weights["gaps.kernel"] *= 100
    shapes = [(layout.steps, 2, 6, len(NAMES)), (1, 2, 6, SIZES["context"])]
    inputs = Inputs(*(tf.constant(rng.standard_normal(shape, np.float32)) for shape in shapes))
    stacked = {name: tf.stack([each[name] for each in networks]) for name in networks[0]}
    together = network(family, stacked, inputs, 4).numpy()
    for index, weights in enumerate(networks):
        own = Inputs(*(each[:, index] for each in inputs))
        alone = network(family, tf.nest.map_structure(tf.constant, weights), own, 4)
        np.testing.assert_allclose(together[:, index], alone, rtol=1e-3, atol=1e-4)
    assert (np.diff(together) >= 0).all()


def test_a_widened_network_ignores_its_new_inputs():
    rng, layout = np.random.default_rng(2), Layout((), 4)
    weights = new_network(rng, "gru", **SMALL)
    shapes = [(layout.steps, 2, len(NAMES)), (1, 2, SIZES["context"] + 3)]
    inputs = Inputs(*(tf.constant(rng.standard_normal(shape, np.float32)) for shape in shapes))
    narrow, wide = (
        tf.nest.map_structure(tf.constant, each) for each in (weights, widen(weights, SIZES["context"] + 3))
    )
    np.testing.assert_allclose(
        network("gru", wide, inputs, 4),
        network("gru", narrow, inputs._replace(context=inputs.context[..., :-3]), 4),
        atol=1e-5,
    )
