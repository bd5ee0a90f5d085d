"""What the linear families share: the rows that they are fitted on, and the way from a fitted model to a filter."""

import contextlib
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from fc_trainer.pipeline.linear import Linear
from fc_trainer.problem import column_blocks

DICKEY_FULLER = -2.86159  # The statistic at which MacKinnon's p-value is 0.05, for a regression with a constant.


class Sample(NamedTuple):
    """Gapless rows, each series less its mean and divided by `unit`."""

    values: np.ndarray  # [rows, series]
    adjusted: np.ndarray  # The same without the seasonal profile.
    first: np.ndarray  # [series]: the row of the first reading
    unit: np.ndarray
    season: int
    context: int  # No filter can look further back than this.
    labels: int = 1  # No group may span two of them.

    def groups(self, size: int) -> list[np.ndarray]:
        """Of up to `size` series that move together. They are the same within each label."""
        by_label = self.adjusted[int(np.median(self.first)) :].reshape(-1, self.labels, len(self.unit) // self.labels)
        width = by_label.shape[2]
        within = correlated_groups(by_label.transpose(1, 0, 2).reshape(-1, width), size)
        return [label * width + group for label in range(self.labels) for group in within]


class Fitted(NamedTuple):
    """One group's model, as a recursion on the undifferenced series."""

    coefficients: np.ndarray  # [lags, to, from]
    drift: np.ndarray
    order: tuple[int, ...] = ()
    whiteness: float = np.nan  # The p-value of a test that the residuals have no autocorrelation.


LinearFamily = Callable[[Sample, float], Linear]  # The second argument is the seconds that it may take.


def deadlines(seconds: float, count: int) -> np.ndarray:
    """When each of `count` fits should end, on the monotonic clock. One that runs over takes from the next."""
    return time.monotonic() + seconds * np.arange(1, count + 1) / count


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """statsmodels warns of every slow convergence. A poor fit shows in its AIC and its validation error instead."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


def lagged(values: np.ndarray, lags: int) -> np.ndarray:
    """The regressors of `values[lags:]`: a constant, then the row before, and so on back."""
    rows = len(values) - lags
    return np.column_stack([np.ones(rows), *(values[lags - lag :][:rows] for lag in range(1, lags + 1))])


def has_unit_root(series: np.ndarray) -> bool:
    """Whether an augmented Dickey-Fuller test fails to show, at 5%, that the series returns to its mean."""
    steps, lags = np.diff(series), min(len(series) // 12, 6)
    if len(series) < 12 or np.ptp(steps) < 1e-5:
        return True
    design = np.column_stack([lagged(steps, lags), series[lags:-1]])
    inverse = np.linalg.pinv(design.T @ design, hermitian=True)
    solution = inverse @ (steps[lags:] @ design)
    variance = np.sum((steps[lags:] - design @ solution) ** 2) / (len(design) - len(solution))
    return not solution[-1] < DICKEY_FULLER * np.sqrt(variance * abs(inverse[-1, -1]))


def whiteness(residuals: np.ndarray, *, lags: int, terms: int) -> float:
    """The Ljung-Box p-value, in Hosking's form for `[rows, series]`.

    The degrees of freedom are the `lags` less the model's AR and MA `terms`, for each pair of series.
    """
    rows, lags = len(residuals), max(min(lags, len(residuals) // 3), terms + 1)
    unit = np.linalg.qr((residuals - residuals.mean(0)).reshape(rows, -1))[0]
    statistic = sum(np.sum((unit[lag:].T @ unit[:-lag]) ** 2) / (rows - lag) for lag in range(1, min(lags + 1, rows)))
    return float(chdtrc(unit.shape[1] ** 2 * (lags - terms), rows * (rows + 2) * statistic))


def differences(values: np.ndarray, differenced: np.ndarray) -> np.ndarray:
    return values[1:] - values[:-1] * differenced


def undo_differencing(coefficients: np.ndarray, differenced: np.ndarray) -> np.ndarray:
    """From `[lags, to, from]` on the differences to one more lag on the levels."""
    on_levels = np.pad(coefficients, ((0, 1), (0, 0), (0, 0)))
    on_levels[0] += np.diag(differenced * 1.0)
    on_levels[1:] -= coefficients * differenced
    return on_levels


def last_value(size: int) -> Fitted:
    """What is left to say where no model can be fitted."""
    return Fitted(np.eye(size)[None], np.zeros(size))


def correlated_groups(values: np.ndarray, size: int) -> list[np.ndarray]:
    """Split the columns into groups of up to `size` that move together, none of them a sum of the others."""
    if len(blocks := column_blocks(values.shape[1])) > 1:
        return [block[group] for block in blocks for group in correlated_groups(values[:, block], size)]
    steps = np.diff(values, axis=0)
    steps = (steps - steps.mean(0)) / (np.linalg.norm(steps - steps.mean(0), axis=0) + 1e-9)
    correlation, free, groups = steps.T @ steps, np.ones(values.shape[1], bool), []
    while free.any():
        group = [int(free.argmax())]
        free[group[0]] = False
        others = np.flatnonzero(free)
        for other in others[np.argsort(-np.abs(correlation[group[0], others]), kind="stable")][: 3 * size]:
            joined = [*group, other]
            if len(group) < size and np.linalg.eigvalsh(correlation[np.ix_(joined, joined)])[0] > 0.003:
                group.append(int(other))
                free[other] = False
        groups.append(np.sort(group))
    return groups


def assemble(family: str, sample: Sample, groups: Sequence[np.ndarray], fits: Sequence[Fitted], period: int) -> Linear:
    size, lags = max(map(len, groups)), max(len(fit.coefficients) for fit in fits)
    coefficients, drift = np.zeros((len(groups), lags, size, size)), np.zeros((len(groups), size))
    for index, (group, fit) in enumerate(zip(groups, fits, strict=True)):
        coefficients[index, : len(fit.coefficients), : len(group), : len(group)] = fit.coefficients
        drift[index, : len(group)] = fit.drift
    tested = [fit.whiteness for fit in fits if np.isfinite(fit.whiteness)]
    details: dict[str, Any] = {
        "groups": len(groups),
        "orders": [list(order) for order in sorted({fit.order for fit in fits})],
        "white_residuals": float(np.mean(np.array(tested) > 0.05)) if tested else None,
    }
    padded = np.array([np.pad(group, (0, size - len(group)), "edge") for group in groups])
    return Linear(family, padded, coefficients, drift, sample.unit, period, details, sample.season)
