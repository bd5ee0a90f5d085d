"""Attention over the lags: each head's weighted mean of their rows is a profile of the recent past and of the block."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.networks.layers import Tensors, Weights, dense, new_dense, project, swish
from fc_trainer.pipeline.encoder.lags import LEADS, MEMORIES, UNSEEN, Compared, log_error, total
from fc_trainer.pipeline.encoder.sample import Sample
from fc_trainer.pipeline.layout import LAG_COUNT, SHORT_LAGS

# An aligned head reads rows that were brought to the present level. A robust one also distrusts, row by row, the lags
# that stand apart from the first estimate.
HEADS = {"aligned": 3, "robust": 2, "raw": 2}
NAMES = ("flat", *(f"{kind} {head + 1}" for kind, count in HEADS.items() for head in range(count)), "first estimate")
ALIGNMENTS = 2 + MEMORIES.shape[1]  # As they are, grown, or moved by one of the offsets.
SPANS = np.concatenate([MEMORIES, LEADS], 1)
LARGEST_SCORE = 20.0  # Keeps the exponential finite.
LEAST_SPREAD = 0.01  # In sizes, where the lags agree exactly.


class Profiles(NamedTuple):
    values: tf.Tensor  # [columns, NAMES, TIMES]
    spread: tf.Tensor  # [columns, 1, TIMES]: how much the lags disagree
    support: tf.Tensor  # [columns, 1, TIMES]: from 0 where no lag has a reading to 1


def new(rng: np.random.Generator, *, width: int, hidden: int) -> Weights:
    """At first each head prefers the latest whole cycles."""
    weights = (
        new_dense(rng, "lag.first", width, width)
        | new_dense(rng, "lag.context", hidden, 2 * width, 0.5)
        | new_dense(rng, "lag.align", width, 1 + ALIGNMENTS, 0.3)
        | new_dense(rng, "lag.second", width + SPANS.shape[1], width)
        | new_dense(rng, "lag.heads", width, sum(HEADS.values()), 0.5)
    )
    place = np.arange(LAG_COUNT, dtype=np.float32)[:, None] - len(SHORT_LAGS)
    preferred = np.where(place < 0, -2, 2 - 0.15 * place).astype(np.float32)
    weights["lag.align.bias"] = np.pad(preferred, ((0, 0), (0, ALIGNMENTS)))
    weights["lag.heads.bias"] = np.tile(preferred, sum(HEADS.values()))
    return weights


def profiles(weights: Tensors, sample: Sample, compared: Compared, lags: tf.Tensor, context: tf.Tensor) -> Profiles:
    """`lags` is the encoder's state for each lag, and `context` that for the whole series."""
    seen = sample.lagged_seen
    first_context, second_context = tf.split(dense(weights, "lag.context", context), 2, 2)
    lags += swish(dense(weights, "lag.first", lags) + first_context)
    score, alignment = tf.split(dense(weights, "lag.align", lags), [1, ALIGNMENTS], 2)
    _, grown, moved = tf.split(tf.nn.softmax(alignment), [1, 1, ALIGNMENTS - 2], 2)
    gain = grown * (compared.growth - 1)
    aligned = sample.lagged * (gain + 1) + (total(moved * compared.offsets) - gain * sample.zero) * seen

    attention = _attention(score)
    mass = _mass(attention, seen)
    first = tf.matmul(attention, aligned) / mass
    distance = tf.abs(aligned - first) * seen
    spread = tf.matmul(attention, distance) / mass
    apart = distance / (0.5 * spread + LEAST_SPREAD)
    trust = seen / (1 + apart * apart)

    distances = log_error((project(distance, SPANS) + UNSEEN) / (project(seen, SPANS) + UNSEEN))
    lags += swish(dense(weights, "lag.second", tf.concat([lags, distances], 2)) + second_context)
    heads = tf.split(_attention(dense(weights, "lag.heads", lags)), list(HEADS.values()), 1)
    read = zip(heads, (aligned, aligned * trust, sample.lagged), (seen, trust, seen), strict=True)
    means = [tf.matmul(head, rows) / _mass(head, weight) for head, rows, weight in read]
    return Profiles(tf.concat([first * 0, *means, first], 1), spread, 1 - 1 / mass)


def _attention(scores: tf.Tensor) -> tf.Tensor:
    return tf.transpose(tf.exp(tf.minimum(scores, LARGEST_SCORE)), [0, 2, 1])


def _mass(attention: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
    """One more lag, of weight one, is flat. A head falls back on it where it trusts no other."""
    return tf.matmul(attention, weight) + 1
