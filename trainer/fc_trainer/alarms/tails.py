"""The threshold that a series' own errors pass once in so many rows.

The errors, divided by their recent spread, are taken to follow a Student's t, with a few true anomalies mixed in. The
state holds the evidence for each of several degrees of freedom, and the threshold is their quantiles' weighted mean.
A plain quantile of past errors would need thousands of rows, and would rise to hide anomalies that come often.
"""

import numpy as np
from scipy import optimize, stats

from fc_trainer.alarms.tensors import Tensor, greatest, least, op, where

FREEDOM = np.array([1.5, 2, 3, 4, 6, 10, 20, 100])
# Before any evidence. A steady series mostly has normal errors, and a restless one (see `spread`) heavy tails.
STEADY_PRIOR = np.array([1, 1, 1, 2, 3, 7, 20, 65]) / 100
RESTLESS_PRIOR = np.array([5, 15, 35, 25, 12, 5, 2, 1]) / 100
MEMORY = 1000  # In readings. Telling 10 degrees of freedom from 20 takes about that many.
CLIP = 2.5  # In spreads. The spread is a mean of the errors' sizes, each held to this.
ANOMALY_SHARE, ANOMALY_FROM = 0.1, 3.5  # Anomalies have sizes of so many spreads or more, with a density of 1 / size^2.
HEAVY, MOST_EXCESS = 0.15, 4  # Tails are heavy from about 12 degrees of freedom down. So many excess alarms count.
RESTLESS = 0.15  # A spread that moves is known only to about this share, and half as well at first.
UNSURE = 0.08  # Any spread is known only to about this share at first.
LEAST_DENSITY = 0.002  # So that one wild reading does not decide the matter.
RARITIES = np.geomspace(10, 1e9, 60)
POWERS = np.arange(5.0)


def _clipped_mean(freedom: float, scale: float) -> float:
    sizes = np.linspace(0, CLIP, 2001)
    return float(np.trapezoid(2 * stats.t.sf(sizes / scale, freedom), sizes))


def _rounded(values: np.ndarray | float) -> np.ndarray:
    """Without the last digits, which differ between machines."""
    return np.array(np.round(values, 7))


CLIPPED_MEAN = _rounded(_clipped_mean(np.inf, 1))
SCALES = np.array([optimize.brentq(lambda s, n=n: _clipped_mean(n, s) - CLIPPED_MEAN, 0.1, 2) for n in FREEDOM])


def thresholds(evidence: Tensor, excess: Tensor, restless: Tensor, inexperience: Tensor, every: Tensor) -> list[Tensor]:
    """For a spike and for a shift, in spreads. `excess` counts the recent alarms beyond those that `every` allows.

    Among normal errors an outlier is a true anomaly however many there are. Among heavy tails it may be only more of
    the tail, so each alarm too many adds to the allowance for those. Such errors also come in runs, which look like
    shifts, so a shift has that allowance once more.
    """
    # The log of each t's quantile is a polynomial in log log `every`, to within 2%.
    quantiles = SCALES * stats.t.isf(0.5 / RARITIES[:, None], FREEDOM)
    coefficients = np.polynomial.polynomial.polyfit(np.log(np.log(RARITIES)), np.log(quantiles), len(POWERS) - 1)
    logs = op("Pow", op("Log", op("Log", every)), POWERS) @ _rounded(coefficients)
    prior = _rounded(np.log(STEADY_PRIOR)) + restless * restless * _rounded(np.log(RESTLESS_PRIOR / STEADY_PRIOR))
    weights = op("Softmax", evidence + prior, axis=-1)
    normal = logs.split(len(FREEDOM) - 1, 1)[1]
    allowance = weights @ op("Reshape", logs, np.array([-1, 1])) - normal + RESTLESS * restless * (1 + inexperience)
    stiffening = greatest(allowance - HEAVY * normal, 0) * excess
    return op("Exp", normal + UNSURE * inexperience + allowance * [1, 2] + stiffening).split(1, 1)


def with_alarm(excess: Tensor, alarm: Tensor, allowed: Tensor) -> Tensor:
    return least(greatest(excess + alarm.number() - allowed, 0), MOST_EXCESS)


def densities(size: Tensor) -> Tensor:
    """That of an error of this `size` in spreads, under each t."""
    kernel = op("Pow", 1 + size * size / _rounded(FREEDOM * SCALES**2), -(FREEDOM + 1) / 2)
    return kernel * _rounded(2 * stats.t.pdf(0, FREEDOM) / SCALES)


def anomalous(size: Tensor, restless: Tensor) -> Tensor:
    """The density that anomalies add to those, from ANOMALY_FROM on.

    Only a steady series has its outliers put down to anomalies. In a restless one they are evidence of its tails.
    """
    share = (1 - restless) * (ANOMALY_SHARE * ANOMALY_FROM) + LEAST_DENSITY
    return where(size > ANOMALY_FROM, share / (size * size), 0)


def with_error(evidence: Tensor, density: Tensor) -> Tensor:
    """The log-likelihoods, faded, with one more error."""
    return evidence * (1 - 1 / MEMORY) + op("Log", density)
