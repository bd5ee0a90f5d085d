"""The list of feature groups, and the networks' input that is made from them."""

from functools import partial
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.networks.head import Inputs
from fc_trainer.networks.layers import Tensors, Weights
from fc_trainer.pipeline.blocks import in_blocks
from fc_trainer.pipeline.clean import Window
from fc_trainer.pipeline.encoder import series, together
from fc_trainer.pipeline.encoder.sample import Sample
from fc_trainer.pipeline.features import lead, recent, related, seasons, trend
from fc_trainer.pipeline.features.group import Encoding, Kind
from fc_trainer.pipeline.layout import Layout
from fc_trainer.pipeline.peers import Peers
from fc_trainer.prior import load_prior

# A change to this list needs a new prior: run `make prior`.
GROUPS = (
    seasons.profiles,
    seasons.smoothed,
    trend.levels,
    trend.slopes,
    trend.bounds,
    trend.direct,
    related.moves,
    related.profile,
    recent.last_rows,
    seasons.support,
    lead.position,
)
IN_ORDER = [group for kind in Kind for group in GROUPS if group.kind is kind]
NAMES = tuple(name for group in IN_ORDER for name in group.names)
CANDIDATES = sum(len(group.names) for group in GROUPS if group.kind is Kind.CANDIDATE)
SIZES = {"features": len(NAMES), "candidates": CANDIDATES, "context": together.CONTEXT}
LARGEST = 100.0  # In usual errors. The head multiplies the candidates as they are, so each is bounded.


class Features(NamedTuple):
    inputs: Inputs  # The context is followed by the codes.
    anchor: tf.Tensor  # [block, columns, 1], in the window's standard units
    unit: tf.Tensor  # [columns, 1]: the size of a usual error, in which the network answers


def new_encoder(rng: np.random.Generator, hidden: int) -> Weights:
    return series.new(rng, hidden) | together.new(rng, hidden)


def features(window: Window, layout: Layout, peers: Peers, codes: tf.Tensor) -> Features:
    """Through the prior's encoder. `codes` are `[columns, any]` constants that follow the context."""
    encoder = load_prior(NAMES).encoder

    def encode(values: tf.Tensor, weight: tf.Tensor, zero: tf.Tensor) -> series.Encoded:
        return series.encode(encoder, Sample.of_columns(values, weight, zero, layout))

    own = in_blocks(encode, tf.transpose(window.values), tf.transpose(window.weight), window.zero)
    made = encoded_features(encoder, own, layout, peers)
    context = tf.concat([made.inputs.context, tf.expand_dims(codes, 0)], 2) if codes.shape[1] else made.inputs.context
    return made._replace(inputs=Inputs(made.inputs.steps, context))


def encoded_features(encoder: Tensors, own: series.Encoded, layout: Layout, peers: Peers) -> Features:
    lent = together.borrow(own, peers)
    return in_blocks(partial(_with_what_is_lent, encoder, layout), own, lent, result_axis=(1, 1, 1, 0))


def _with_what_is_lent(encoder: Tensors, layout: Layout, own: series.Encoded, lent: together.Lent) -> Features:
    of = Encoding(layout, own, lent, together.conclude(encoder, own, lent))
    steps = tf.concat([group.values(of) for group in IN_ORDER], 1) / own.unit
    steps = tf.transpose(tf.clip_by_value(steps, -LARGEST, LARGEST), [2, 0, 1])
    anchor = tf.transpose(own.centre + own.size * of.anchor[..., layout.window :], [2, 0, 1])
    context = tf.reshape(of.outlook.context, [1, -1, together.CONTEXT])
    return Features(Inputs(steps, context), anchor, tf.squeeze(own.size * own.unit, 2))
