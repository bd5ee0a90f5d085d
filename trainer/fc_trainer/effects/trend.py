"""Tell a trend from the time of year.

Under two years, some dates are met only once. A rise on those is the same as a straight line plus a yearly sawtooth, so
a fit of the time of year takes it for a season. Here it is put down to the trend, where that is the simpler account.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fc_trainer.effects.calendar_terms import FEWEST_YEARS, YEAR
from fc_trainer.pipeline.effects.calendar import DAY

HARMONICS = 3
WIDTHS = (0, 7, 15, 30, 45, 70)  # In days, of the logistic curves that are tried as a shift.
SHIFT_TERMS = 3  # Its size, time and width.
CLEAR, TIE = 0.5, 1.05  # Ratios of the variances that two accounts leave unexplained.
WANDERING = 0.35  # Correlation from one week to the next. In a random walk, some shift always seems to fit.
MOST_AGAINST = 0.25  # Of a shift, that the line may undo. Down, up and down again is a season.


class Trend(NamedTuple):
    """For each row, each about its own mean."""

    line: np.ndarray
    shift: np.ndarray


def find_trend(seconds: np.ndarray, values: np.ndarray) -> Trend:
    """Of one series, which may have gaps. It is fitted to the means of the weeks."""
    seen, none = np.isfinite(values), np.zeros(len(values))
    _, week, counts = np.unique(seconds[seen] // (7 * DAY), return_inverse=True, return_counts=True)
    if len(counts) < 3:
        return Trend(none, none)
    years, weight = (seconds - seconds[seen].mean()) / YEAR, np.sqrt(counts)[:, None]
    time, means = (np.bincount(week, each[seen]) / counts for each in (years, values))
    angles = 2 * np.pi * time[:, None] * np.arange(1, HARMONICS + 1)
    terms = np.column_stack([time, np.ones(len(time)), np.sin(angles), np.cos(angles)]) * weight
    target, span = means[:, None] * weight, np.ptp(time)
    line = _Fit(terms[:, :2], target)
    if span < FEWEST_YEARS or len(terms) < 2 * terms.shape[1]:
        return Trend(line.slope * years, none)
    yearly = _Fit(terms, target)
    if span < 2 and _persistence(line.left) > WANDERING:
        tried = [(middle, width) for width in WIDTHS for middle in (time[1:] + time[:-1])[:: 1 + width // 15] / 2]
        middles, days = np.transpose(tried)
        widths = np.maximum(days, 0.1) * DAY / YEAR
        curves = expit((time[:, None] - middles) / widths) * weight
        # Alone, a shift need only explain as much as a year does. Beside one, it must leave nothing that wanders.
        for fit, bound in ((line, TIE * yearly.variance), (yearly, np.inf)):
            left, sizes, slopes = fit.beside(curves)
            variances = np.square(left).sum(0) / (fit.freedom - SHIFT_TERMS)
            variances[slopes * span * sizes < -MOST_AGAINST * sizes**2] = np.inf
            best = variances.argmin()
            settled = fit is line or _persistence(left[:, best]) < WANDERING
            if settled and variances[best] < min(bound, CLEAR * fit.variance):
                shift = sizes[best] * expit((years - middles[best]) / widths[best])
                return Trend(slopes[best] * years, shift - shift[seen].mean())
    return Trend(yearly.slope * years, none)


def _persistence(residuals: np.ndarray) -> float:
    return float(residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-300))


class _Fit:
    """Least squares of `[weeks, 1]` on `[weeks, terms]`, of which the first is the time."""

    def __init__(self, terms: np.ndarray, target: np.ndarray) -> None:
        self.terms, self.inverse, self.freedom = terms, np.linalg.pinv(terms), len(terms) - terms.shape[1]
        coefficients = self.inverse @ target
        self.slope, self.left = coefficients[0, 0], (target - terms @ coefficients)[:, 0]
        self.variance = self.left @ self.left / self.freedom

    def beside(self, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With each of `[weeks, curves]` as one more term: what is left, the term's size, and the slope."""
        coefficients = self.inverse @ curves
        curves = curves - self.terms @ coefficients
        sizes = self.left @ curves / (np.square(curves).sum(0) + 1e-9)
        return self.left[:, None] - sizes * curves, sizes, self.slope - sizes * coefficients[0]
