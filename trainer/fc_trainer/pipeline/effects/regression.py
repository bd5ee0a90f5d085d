"""From the terms to each series' effect: a weighted sum of the terms, and of the hidden units of an MLP over them."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from fc_trainer.networks.layers import Tensors, Weights
from fc_trainer.pipeline.effects.basis import Basis, Values
from fc_trainer.pipeline.selection import Selection

CLOSED = 0.97  # The closing terms sum to 1 on a closed row, and to their usual share of the rows where unknown.
CELLS_AT_ONCE = 50_000  # Members times rows, outside a graph. Each holds every term and every hidden unit.


@dataclass(frozen=True, eq=False)
class Regression:
    """`weights` and `closing` have a row for each series, and then one for each modelled field of a new label.

    The MLP is shared by all the series. Its hidden units follow the terms in `weights`.
    """

    basis: Basis
    weights: np.ndarray  # float16, which halves what each label adds to the file
    closing: np.ndarray  # bool [series + width, terms]: the bumps under which a series is zero
    mlp: Weights | None = None

    @property
    def parameters(self) -> int:
        """In float32 numbers' worth of the file."""
        return (self.weights.size + sum(each.size for each in (self.mlp or {}).values())) // 2

    def over(
        self, seconds: tf.Tensor, timed: tf.Tensor, covariates: tf.Tensor | None, selection: Selection
    ) -> list[tf.Tensor]:
        """As `apply`, from what `Basis.of` takes, in stretches of rows. For eager calls, with many labels."""
        tables = self.tables(selection)
        behind, ahead = max(term.ages[1] for term in self.basis.terms), -min(term.ages[0] for term in self.basis.terms)
        length, stretches = max(CELLS_AT_ONCE // len(selection.label), behind), []
        for start in range(0, seconds.shape[1], length):
            read = slice(max(start - behind, 0), start + length + max(ahead, 0))
            values = self.basis.of(seconds[:, read], timed, None if covariates is None else covariates[..., read])
            own = slice(start - read.start, start - read.start + length)
            values = Values(*(each if each is None else each[..., own] for each in values))
            stretches.append(self.apply(values, *tables))
        return [tf.concat(parts, 1) for parts in zip(*stretches, strict=True)]

    def tables(self, selection: Selection) -> list[tf.Tensor]:
        """`[columns, any]`: the weights, and the closing terms if there are any."""
        series, closing = selection.panel.series, self.closing[:, self.closing.any(0)].astype(np.uint8)
        tables = [self.weights, closing] if closing.size else [self.weights]
        return [tf.cast(selection.of(each[:series], each[series:]), tf.float32) for each in tables]

    def apply(self, values: Values, weights: tf.Tensor, closing: tf.Tensor | None = None) -> list[tf.Tensor]:
        """The effect `[columns, rows]`; and, given `closing`, whether each row is closed."""
        hidden = None if self.mlp is None else hidden_units(self.mlp, values)
        effect = _weighted(weights, [*values, hidden])
        if closing is None:
            return [effect]
        used, dated = np.flatnonzero(self.closing.any(0)), self.basis.dated
        means = np.array([term.mean for term in self.basis.terms], np.float32)[:, None]
        bumps = [
            tf.gather(block, places - first, axis=1) + means[places] if len(places) else None
            for block, places, first in zip(values, (used[used < dated], used[used >= dated]), (0, dated), strict=True)
        ]
        return [effect, _weighted(closing, bumps) > CLOSED]


def hidden_units(mlp: Weights | Tensors, values: Values) -> tf.Tensor:
    """`[members or batch, units, rows]`. The calendar's share of the first layer is worked out once for a window."""
    calendar, covariates = values
    dated, first = 0 if calendar is None else calendar.shape[1], mlp["first.bias"]
    if calendar is not None:
        first = tf.matmul(mlp["first.kernel"][:, :dated], calendar) + first
    if covariates is not None:
        own = tf.matmul(mlp["first.kernel"][:, dated:], covariates)
        if calendar is None:
            first = own + first
        else:
            shape = tf.shape(first)
            first = tf.reshape(own, [shape[0], -1, own.shape[1], shape[2]]) + tf.expand_dims(first, 1)
            first = tf.reshape(first, [-1, own.shape[1], shape[2]])
    return tf.nn.relu(tf.matmul(mlp["second.kernel"], tf.nn.relu(first)) + mlp["second.bias"])


def _weighted(weights: tf.Tensor, blocks: list[tf.Tensor | None]) -> tf.Tensor:
    """`[columns, rows]`, from `[columns, terms]` and blocks of those terms for each window or each member."""
    present = [block for block in blocks if block is not None]
    rows, parts = tf.shape(present[0])[2], []
    for block, own in zip(present, tf.split(weights, [block.shape[1] for block in present], 1), strict=True):
        own = tf.reshape(own, [tf.shape(block)[0], -1, block.shape[1]])
        parts.append(tf.reshape(tf.matmul(own, block), [-1, rows]))
    return sum(parts[1:], parts[0])
