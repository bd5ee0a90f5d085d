"""Seasonal naive: each step repeats the reading one season before it."""

import numpy as np

from fc_trainer.linear.filters import Sample
from fc_trainer.pipeline.linear import Linear


def fit_naive(sample: Sample, seconds: float = np.inf) -> Linear:
    series = len(sample.unit)
    coefficients = np.zeros((series, sample.season, 1, 1))
    coefficients[:, -1] = 1
    groups, drift = np.arange(series)[:, None], np.zeros((series, 1))
    return Linear("seasonal-naive", groups, coefficients, drift, sample.unit, season=sample.season)
