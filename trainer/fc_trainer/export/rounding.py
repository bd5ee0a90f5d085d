"""Round a wide model's estimates for each series to what 16 bits hold, so that `compact` can store them in those.

Three or four digits are far more than any of them is known to. Levels are left: a large meter needs every digit.
"""

from dataclasses import replace

import numpy as np

from fc_trainer.pipeline.linear import Linear
from fc_trainer.pipeline.model import Model
from fc_trainer.pipeline.totals import ErrorCorrelation

FEWEST_SERIES = 64  # With fewer, it would save about 1% of the file.
FLOAT16_BITS = 11  # Of the mantissa.
STEP = 2.0**-12  # Of a filter's coefficients. Int16 then holds those up to 8.


def rounded(model: Model) -> Model:
    preprocessor, correlation = model.preprocessor, model.correlation
    if preprocessor.panel.series < FEWEST_SERIES:
        return model
    peers = tuple(each._replace(size=_fractions(each.size)) for each in preprocessor.peers)
    baseline = rounded_filter(model.baseline)
    return replace(
        model,
        preprocessor=replace(preprocessor, peers=peers),
        points=[
            (baseline if each is model.baseline else rounded_filter(each) if isinstance(each, Linear) else each, share)
            for each, share in model.points
        ],
        baseline=baseline,
        error=_sizes(model.error),
        baseline_error=_sizes(model.baseline_error),
        correlation=correlation and ErrorCorrelation(_shares(correlation.shares), _fractions(correlation.loadings)),
    )


def rounded_filter(linear: Linear) -> Linear:
    coefficients = _keeping_sums(linear.coefficients, STEP, axis=1)  # So that a unit root stays exactly one.
    return replace(linear, coefficients=coefficients, unit=_sizes(linear.unit))


def _shares(shares: np.ndarray) -> np.ndarray:
    return _keeping_sums(shares, 2.0**-FLOAT16_BITS, axis=1)


def _keeping_sums(values: np.ndarray, step: float, axis: int) -> np.ndarray:
    """Multiples of `step`, whose sums along the axis are rounded only once. A zero stays zero."""
    return np.diff(np.round(np.cumsum(values, axis) / step), axis=axis, prepend=0) * step


def _fractions(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float16).astype(values.dtype)


def _sizes(values: np.ndarray) -> np.ndarray:
    """In the data's units, which may lie outside float16's range."""
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.round(mantissa * 2**FLOAT16_BITS), exponent - FLOAT16_BITS)
