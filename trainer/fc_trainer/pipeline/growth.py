"""How a quantity goes with a label's size, as the labels of the training rows show it. New labels start from that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.clean import TINY
from fc_trainer.pipeline.selection import Selection

FIRST_SCATTER = 0.25  # The variance between labels, over their mean value squared, that counts for one label.
LEAST_SCATTER = 0.05**2  # So that labels of nearly one size cannot settle the exponent.
PREFERENCE = 2.0  # The log of the odds against an exponent that is one away from the likeliest.
FARTHEST = 20.0  # From the usual size, in its logarithm.


class Growth(NamedTuple):
    """The quantity is about `typical * (size / usual) ** exponent`. Numbers, or an array of them for the fields."""

    typical: float | np.ndarray
    usual: float | np.ndarray
    exponent: float | np.ndarray
    scatter: float | np.ndarray  # The variance between labels of the usual size.
    doubt: (
        float | np.ndarray
    )  # What the exponent's own variance adds to that, for each factor of e from the usual size.

    @classmethod
    def stacked(cls, fields: Sequence[Growth]) -> Growth:
        return cls(*np.array(fields, float).T)

    def at(self, selection: Selection, size: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """What to expect of each column, and its variance. A size that is not positive counts as the usual one."""
        typical, usual, exponent, scatter, doubt = tf.unstack(selection.of_fields(np.column_stack(self)), 5, axis=1)
        distance = tf.math.log(tf.where(size > 0, size, usual) / usual)
        distance = tf.minimum(tf.maximum(distance, np.float64(-FARTHEST)), np.float64(FARTHEST))
        factor = tf.exp(exponent * distance)
        return typical * factor, factor * factor * (scatter + doubt * distance * distance)


UNKNOWN = Growth(1.0, 1.0, 0.0, FIRST_SCATTER, 0.0)


def fit_growth(sizes: np.ndarray, values: np.ndarray, exponents: np.ndarray, likeliest: float) -> Growth:
    """The one of `exponents` under which the labels' values are most alike. Where they cannot tell, the `likeliest`."""
    counted = (sizes > 0) & np.isfinite(values)
    if not counted.any():
        return UNKNOWN
    sizes, values = sizes[counted], values[counted]
    usual = float(np.exp(np.log(sizes).mean()))
    at_usual = values / (sizes / usual) ** exponents[:, None]
    typical, unit = np.median(at_usual, 1), np.abs(at_usual).mean(1)
    # A label that has several times as much counts as no more than far off.
    scatter = np.minimum(np.square((at_usual - typical[:, None]) / np.maximum(unit, TINY)[:, None]), 1).mean(1)
    odds = -PREFERENCE * (exponents - likeliest) ** 2 - (len(sizes) - 1) / 2 * np.log(scatter + LEAST_SCATTER)
    best = odds.argmax()
    doubt = np.average((exponents - exponents[best]) ** 2, weights=np.exp(odds - odds[best]))
    variances = unit[best] ** 2 * np.array([scatter[best] + FIRST_SCATTER / len(sizes), doubt])
    return Growth(typical[best], usual, exponents[best], *variances)
