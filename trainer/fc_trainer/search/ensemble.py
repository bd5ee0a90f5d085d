"""Weights for an ensemble, which leave the safe default only as far as the validation errors earn it."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from fc_trainer.families.layers import Weights
from fc_trainer.search.validation import Validation

CAUTION = 1.0


def blend(validation: Validation, forecasts: Sequence[np.ndarray], default: Sequence[float]) -> np.ndarray:
    """Minimise evidence x the log of the error, plus the weights' relative entropy from `default`."""
    stacked, origin = np.stack(forecasts), np.log(np.array(default) / np.sum(default))
    importance = validation.importance
    misses = (stacked - validation.actual)[:, importance > 0] * importance[importance > 0]
    if len(forecasts) == 1 or not misses.any():
        return np.exp(origin)
    softening = 0.01 * np.abs(misses).mean(1).min() + 1e-9 * np.abs(misses).mean()

    def objective(logits: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(logits)
        weights = np.exp(logs)
        miss = weights @ misses
        size = np.hypot(miss, softening)
        slope = validation.evidence * misses @ (miss / size) / size.sum() + CAUTION * (logs - origin)
        return validation.evidence * np.log(size.sum()) + CAUTION * weights @ (logs - origin), weights * (slope - weights @ slope)

    return np.exp(log_softmax(minimize(objective, origin, jac=True, method="L-BFGS-B").x))


def average(networks: Sequence[Weights], shares: Sequence[float]) -> Weights:
    """One network in the place of several that were tuned from the same start. It does about as well as their mean."""
    return {name: np.average([each[name] for each in networks], 0, shares).astype(np.float32) for name in networks[0]}
