"""Vector autoregression on seasonally adjusted series, differenced where they have a unit root.

Every model has one for each group of series, and it is fitted twice. statsmodels would take 8 ms for each fit, so
the least squares are written out here, and the tests hold them against it.
"""

import numpy as np

from fc_trainer.linear import filters
from fc_trainer.linear.filters import Fitted, Sample
from fc_trainer.pipeline.linear import Linear

# Of the largest singular value. A price beside its own change is collinear across lags but for rounding, to which huge
# coefficients would be fitted.
COLLINEAR = 1e-3


def fit_var(sample: Sample, seconds: float = np.inf) -> Linear:
    """One VAR for each group of correlated series. Groups are as large as the rows can support, up to eight."""
    rows, series = len(sample.values) - int(np.median(sample.first)), len(sample.unit)
    groups = sample.groups(int(np.clip(rows // 10, 1, 8 if series <= 64 else 4)))
    fits = [
        fit_group(sample.adjusted[sample.first[group].max() :, group], 8 if series <= 64 else 4) for group in groups
    ]
    return filters.assemble("var", sample, groups, fits, sample.season)


def fit_group(values: np.ndarray, most_lags: int) -> Fitted:
    """The stable VAR of least AIC. Where there is none, the mean step stands."""
    size = values.shape[1]
    differenced = np.array([filters.has_unit_root(column) for column in values.T])
    steps = filters.differences(values, differenced)
    if len(steps) < 3:
        return filters.last_value(size)
    most_lags = min(most_lags, len(steps) // (4 * size + 2)) * bool(steps.std(0).min() > 1e-4)
    coefficients, drift, whiteness = np.zeros((0, size, size)), steps.mean(0), np.nan
    for lags in range(_order_of_least_aic(steps, most_lags) if most_lags else 0, 0, -1):
        design = filters.lagged(steps, lags)
        solution = np.linalg.lstsq(design, steps[lags:], rcond=COLLINEAR)[0]
        by_lag = solution[1:].reshape(lags, size, size).transpose(0, 2, 1)
        if _is_stable(by_lag):
            coefficients, drift = by_lag, solution[0]
            whiteness = filters.whiteness(steps[lags:] - design @ solution, lags=lags + 4, terms=lags)
            break
    order = (len(coefficients), int(differenced.any()), 0)
    return Fitted(filters.undo_differencing(coefficients, differenced), drift, order, whiteness)


def _order_of_least_aic(steps: np.ndarray, most_lags: int) -> int:
    """At least one. All orders are judged on the same rows, and one QR factorisation holds the residuals of each."""
    rows, size = len(steps) - most_lags, steps.shape[1]
    outcomes = np.linalg.qr(np.hstack([filters.lagged(steps, most_lags), steps[most_lags:]]), "r")[:, -size:]
    unexplained = [outcomes[1 + lags * size :] for lags in range(most_lags + 1)]
    spreads = np.linalg.slogdet([each.T @ each for each in unexplained]).logabsdet
    return max(int(np.argmin(spreads + 2 * size * size * np.arange(most_lags + 1) / rows)), 1)


def _is_stable(coefficients: np.ndarray) -> bool:
    lags, size, _ = coefficients.shape
    companion = np.eye(lags * size, k=-size)
    companion[:size] = np.concatenate(coefficients, 1)
    return bool(np.abs(np.linalg.eigvals(companion)).max() <= 1)
