"""Finish a series' encoding with what its peers lend."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.networks.layers import Tensors, Weights, dense, new_dense, squash, swish
from fc_trainer.pipeline.encoder.series import Encoded
from fc_trainer.pipeline.layout import LONGEST_BLOCK, PAST, TIMES, WINDOWS
from fc_trainer.pipeline.peers import Peers

LENT_STATE = 32  # The first so many numbers of a series' state are what it tells its peers.
CONTEXT = 64
DIRECT = 2
WILDEST = 50.0  # In units: the most that a peer's reading can count for.


class Lent(NamedTuple):
    """The peers' weighted means."""

    misses: tf.Tensor  # [columns, 2, PAST]: as Encoded's, each peer's in its own units; from those with like shocks
    profile: tf.Tensor  # [columns, 1, TIMES]: the anchor's, each peer's in its own sizes; from those with like shapes
    state: tf.Tensor  # [columns, 1, any]: from both, with how alike they are


class Outlook(NamedTuple):
    context: tf.Tensor  # [columns, 1, CONTEXT]: all that a network is told of the series as a whole
    direct: tf.Tensor  # [columns, DIRECT, LONGEST_BLOCK]: the encoder's own departures from the anchor, in units


def new(rng: np.random.Generator, hidden: int) -> Weights:
    return (
        new_dense(rng, "series.peers", hidden + 2 * WINDOWS[-1] + 2 * LENT_STATE + 4, hidden, 0.7)
        | new_dense(rng, "series.deep", hidden, hidden, 0.7)
        | new_dense(rng, "series.output", hidden, CONTEXT + DIRECT * LONGEST_BLOCK, 0.3)
    )


def borrow(own: Encoded, peers: Peers) -> Lent:
    """The one step in which a column reads others."""
    state = own.state[..., :LENT_STATE]
    misses = tf.reshape(tf.clip_by_value(own.misses / own.unit, -WILDEST, WILDEST), [-1, 1, 2 * PAST])
    by_shock = peers.shocks.of(tf.squeeze(tf.concat([misses, state], 2), 1))
    by_shape = peers.shapes.of(tf.squeeze(tf.concat([own.profiles.values[:, 1:2], state], 2), 1))
    (misses, shock_state), (profile, shape_state) = (
        tf.split(each, [width, LENT_STATE], 2) for each, width in ((by_shock, 2 * PAST), (by_shape, len(TIMES)))
    )
    states = tf.concat([shock_state, shape_state, peers.shocks.summary, peers.shapes.summary], 2)
    return Lent(tf.reshape(misses, [-1, 2, PAST]), profile, states)


def conclude(weights: Tensors, own: Encoded, lent: Lent) -> Outlook:
    rows = squash(tf.reshape(lent.misses[..., -WINDOWS[-1] :], [-1, 1, 2 * WINDOWS[-1]]))
    state = own.state + swish(dense(weights, "series.peers", tf.concat([own.state, rows, lent.state], 2)))
    state += swish(dense(weights, "series.deep", state))
    context, direct = tf.split(dense(weights, "series.output", state), [CONTEXT, DIRECT * LONGEST_BLOCK], 2)
    return Outlook(context, tf.reshape(direct, [-1, DIRECT, LONGEST_BLOCK]))
