"""Intermittent demand: most rows are zero, and a sale says little about the next row.

The chance of a sale and its size are forecast apart, as by Teunter, Syntetos and Babai. A network's quantiles stop at
97.5%, and so miss much of such a series' mean. A sensor that rests at the top of its range, with dips, is the mirror
image: its "sales" are the distances below that ceiling.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_runtime.card import LEVELS
from fc_trainer.pipeline.blocks import in_blocks
from fc_trainer.pipeline.clean import TINY, last_rows
from fc_trainer.pipeline.preprocessor import Prepared
from fc_trainer.pipeline.smoothing import decays, ramp

ROWS = 1200  # Older ones count for little, and their weights would swell the file.
MEMORIES = (0.998, 0.98, 0.92, 0.7)  # About 500, 50, 12 and 3 rows.
# A series is served here if so many of its sales are followed by a zero: not at all at the first, wholly at the second.
LONE_SALES = (0.15, 0.35)
# The same for that share over the share of zeros. It is near 1 for independent rows, and low for rain or a machine.
INDEPENDENCE = (0.4, 0.6)
# The networks' mean has no weight at the first, and half at the second: of the share of sales, and of the rows.
SEEN_BY_NETWORKS, ROWS_FOR_NETWORKS = (0.15, 0.35), (12, 50)
PRIOR_ROWS = 1.0  # What a series' training rows, or the other labels, count for beside its window.
ONSET = 0.02  # The chance over which a quantile rises from zero to a sale. A step would let rounding flip it.


class Demand(NamedTuple):
    """`[horizon, columns]`, but for `share`, which says how far each column is served by this."""

    share: tf.Tensor
    mean: tf.Tensor
    chance: tf.Tensor
    dispersion: tf.Tensor  # [columns]: a sale's mean square over its squared mean
    smallest: tf.Tensor  # [columns]
    ceiling: tf.Tensor | None  # [columns]: infinite for a series that rests at zero

    @property
    def expected(self) -> tf.Tensor:
        """The mean of the series itself."""
        return (
            self.mean if self.ceiling is None else tf.where(self.ceiling < np.inf, self.ceiling - self.mean, self.mean)
        )

    def blended(self, own: tf.Tensor, other: tf.Tensor) -> tf.Tensor:
        share = self.share[:, None] if own.ndim == 3 else self.share
        return tf.where(share > 0, own * share + other * (1 - share), other)

    def quantiles(self) -> tf.Tensor:
        """Zero up to the chance of no sale, and log-normal sizes beyond."""
        chance = self.chance[..., None]
        beyond = chance - (1 - np.array(LEVELS))
        within = tf.minimum(tf.maximum(beyond / chance, np.float64(1e-3)), np.float64(1 - 1e-3))
        # Tukey's lambda distribution stands in for the normal, whose quantiles are no standard operator.
        score = 4.91 * (tf.exp(0.14 * tf.math.log(within)) - tf.exp(0.14 * tf.math.log(1 - within)))
        variance = tf.math.log(self.dispersion)[:, None]
        size = self.mean[..., None] / chance * tf.exp(tf.sqrt(variance) * score - variance / 2)
        onset = tf.minimum(tf.maximum(beyond / ONSET, np.float64(0)), np.float64(1))
        sales = tf.maximum(size, self.smallest[:, None]) * onset
        if self.ceiling is None:
            return sales
        ceiling = self.ceiling[:, None]
        return tf.where(ceiling < np.inf, ceiling - tf.gather(sales, np.arange(len(LEVELS))[::-1], axis=2), sales)

    def central_moments(self) -> tuple[tf.Tensor, tf.Tensor]:
        mean, sized = self.mean, self.mean / self.chance * self.dispersion
        second, third = mean * sized, mean * sized * sized * self.dispersion
        third += 2 * mean * mean * mean - 3 * mean * second
        return second - mean * mean, third if self.ceiling is None else tf.where(self.ceiling < np.inf, -third, third)


class Tallies(NamedTuple):
    """Fading sums over a window, for each column. The first two are `[columns, MEMORIES]`; the rest fade slowest."""

    units: tf.Tensor  # Sold in the counted rows: those after the first sale, and open.
    exposure: tf.Tensor
    rows: tf.Tensor  # Counted, as are the next three.
    zeros: tf.Tensor
    after_sale: tf.Tensor
    zeros_after_sale: tf.Tensor
    sales: tf.Tensor  # In any row.
    size: tf.Tensor  # A sale's mean.
    dispersion: tf.Tensor
    smallest: tf.Tensor  # Sale. Infinite if there is none.
    lowest: tf.Tensor  # Reading.


@dataclass(frozen=True, eq=False)
class Intermittent:
    """A shorter memory's rate is believed by half once it should hold `credibility` sales."""

    allowed: np.ndarray  # Like the next three, for each series. False where the network sees a pattern in the zeros.
    ceiling: np.ndarray  # Infinite for a series that rests at zero.
    usual_rate: np.ndarray
    usual_zeros: np.ndarray  # Their share, if the series was intermittent in training, and otherwise zero.
    credibility: float

    def forecast(self, prepared: Prepared, other: tf.Tensor | None = None) -> Demand:
        """`other` is the networks' mean, which is averaged in where they can be trusted to see the sales."""
        selection, rows = prepared.selection, min(ROWS, prepared.preprocessor.layout.context)
        sales, ceiling = prepared.raw[:, -rows:], None
        if np.isfinite(self.ceiling).any():
            ceiling = selection.of(self.ceiling, np.median)
            rests_at_zero = ~(ceiling < np.inf)
            sales = tf.where(rests_at_zero[:, None], sales, ceiling[:, None] - sales)
        ahead, conditions = tf.ones([prepared.horizon, 1], tf.float64), []
        if prepared.applied is not None:
            past, coming = prepared.applied.over_all_rows()
            factor = prepared.applied.exposure(tf.concat([past.effect[:, -rows:], coming.effect], 1))
            factor = factor if ceiling is None else tf.where(rests_at_zero[:, None], factor, np.float64(1))
            ahead = tf.transpose(factor[:, -prepared.horizon :])
            conditions = [factor[:, : -prepared.horizon], *([] if past.is_open is None else [past.is_open])]
        tally = in_blocks(_tallies, prepared.cleaned.weight[:, -rows:], sales, *conditions)

        usual, zeros = selection.of(self.usual_rate, np.median), selection.of(self.usual_zeros)
        size = tf.where(tally.sales > 0, tally.size, tf.maximum(usual / (1 - zeros), np.float64(1e-100)))
        units, exposures = (tf.unstack(each, len(MEMORIES), axis=1) for each in (tally.units, tally.exposure))
        rate = (units[0] + PRIOR_ROWS * usual) / (exposures[0] + PRIOR_ROWS)
        typical = tf.maximum((units[0] + PRIOR_ROWS * usual) / (tally.rows + PRIOR_ROWS), TINY)
        for own, held in zip(units[1:], exposures[1:], strict=True):
            rate += (own - rate * held) * rate / (rate * held + self.credibility * size)

        # Sales thin out as arrivals do: at twice the usual rate, the chance of none is squared.
        none = tf.maximum((tally.zeros + PRIOR_ROWS * zeros) / (tally.rows + PRIOR_ROWS), np.float64(1e-3))
        mean = rate * ahead
        if other is not None:
            other = other if ceiling is None else tf.where(rests_at_zero, other, ceiling - other)
            trust = 0.5 * ramp(1 - none, *SEEN_BY_NETWORKS) * ramp(tally.rows, *ROWS_FOR_NETWORKS)
            mean += (tf.maximum(other, np.float64(0)) - mean) * trust
        chance = tf.maximum(1 - tf.exp(tf.math.log(none) * mean / typical), np.float64(1e-9))

        lone = (tally.zeros_after_sale + PRIOR_ROWS * zeros) / (tally.after_sale + PRIOR_ROWS)
        share = ramp(lone, *LONE_SALES) * ramp(lone / none, *INDEPENDENCE)
        allowed = selection.of(self.allowed, np.any) & (tally.lowest >= 0)
        return Demand(
            share * tf.cast(allowed, tf.float64),
            mean,
            chance,
            tally.dispersion,
            tf.minimum(tally.smallest, size),
            ceiling,
        )


def _tallies(
    weight: tf.Tensor, sales: tf.Tensor, factor: tf.Tensor | None = None, is_open: tf.Tensor | None = None
) -> Tallies:
    """Of `[columns, rows]`. All but `weight` may lack the rows before a short history."""
    rows = weight.shape[1]
    sales = tf.where(weight > 0, last_rows(sales, rows), np.float64(0))
    sold, age = tf.sign(tf.maximum(sales, np.float64(0))), np.arange(rows, 0, -1.0)
    # Before its first sale an item was not on offer. That sale says nothing of the rate: every item has one.
    first = tf.reduce_max(sold * age, 1, keepdims=True)
    counted = tf.cast(weight * tf.cast(age < tf.where(first > 0, first, np.float64(np.inf)), tf.float32), tf.float64)
    if is_open is not None:
        counted *= tf.maximum(last_rows(is_open, rows), sold)
    fading = decays(MEMORIES, rows)[:, ::-1].T.astype(float)

    def total(values: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(values * fading[: values.shape[1], 0], 1)

    count, zeros = total(sold), counted * (1 - sold)
    size = total(sales * sold) / tf.maximum(count, TINY)
    relative = sales * sold / tf.maximum(size, np.float64(1e-100))[:, None]
    return Tallies(
        units=tf.matmul(sales * counted, fading),
        exposure=tf.matmul(counted if factor is None else counted * last_rows(factor, rows), fading),
        rows=total(counted),
        zeros=total(zeros),
        after_sale=total(sold[:, :-1] * counted[:, 1:]),
        zeros_after_sale=total(sold[:, :-1] * zeros[:, 1:]),
        sales=count,
        size=size,
        dispersion=tf.maximum(total(tf.square(relative)) / tf.maximum(count, TINY), np.float64(1)),
        smallest=tf.reduce_min(tf.where(sales > 0, sales, np.float64(np.inf)), 1),
        lowest=tf.reduce_min(sales, 1),
    )


def describe_rests(values: np.ndarray) -> Intermittent:
    """From `[rows, series]`, with every series allowed that is never negative or has a ceiling."""
    seen = np.isfinite(values)
    top, count = np.where(seen, values, -np.inf).max(0), np.maximum(seen.sum(0), 1)
    at_top, at_zero = (np.sum(values == rest, 0) / count for rest in (top, 0))
    # A series that only ever takes two values, such as on and off, rests at zero.
    ceiling = np.where((at_top > 0.5) & (at_top + at_zero < 1), top, np.inf)
    capped = np.isfinite(ceiling)
    sales = np.where(seen, np.where(capped, top - values, values), 0)
    return Intermittent(sales.min(0) >= 0, ceiling, sales.sum(0).clip(0) / count, np.zeros(len(top)), 15.0)
