"""How the model and its two yardsticks did on the validation windows."""

from functools import cached_property

import numpy as np

from fc_runtime.metrics import covered, mean_over
from fc_trainer.trained import Findings

METHODS = {"model": "this model", "seasonal-naive": "seasonal naive", "var": "VAR"}
BANDS = {0.6: (0.2, 0.8), 0.8: (0.1, 0.9), 0.9: (0.05, 0.95), 0.95: (0.025, 0.975)}


def band(quantiles: np.ndarray, levels: list[float], share: float) -> tuple[np.ndarray, np.ndarray]:
    """The lower and upper edges of the band that should hold `share` of the readings."""
    low, high = BANDS[share]
    return quantiles[..., levels.index(low)], quantiles[..., levels.index(high)]


def gain(error: np.ndarray | float, yardstick: np.ndarray | float) -> np.ndarray:
    """The share of the yardstick's error that is saved: 0 where the two are equal, even if both are perfect."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.equal(error, yardstick), 0, 1 - np.divide(error, yardstick))


class Accuracy:
    """Errors are MASE, in dictionaries by method. Every step ahead counts the same, and so does every series."""

    def __init__(self, findings: Findings, levels: list[float]) -> None:
        self.findings, self.levels = findings, levels
        self.steps, self.windows = findings.actual.shape[:2]
        misses = {name: np.abs(findings.forecasts[name] - findings.actual) for name in METHODS}
        by_step_and_series = {name: mean_over(miss, 1) for name, miss in misses.items()}
        self.typical_miss = mean_over(by_step_and_series["model"], 0)  # In each series' own units.
        self.by_series = {name: mean_over(miss, 0) / findings.scale for name, miss in by_step_and_series.items()}
        self.by_step = {name: mean_over(miss / findings.scale, 1) for name, miss in by_step_and_series.items()}
        self.by_window = {name: mean_over(miss / findings.scale, (0, 2)) for name, miss in misses.items()}
        self.overall = {name: float(mean_over(errors)) for name, errors in self.by_series.items()}

    def coverage(self, share: float, axis: tuple[int, ...] | None = None) -> np.ndarray:
        """The share of the readings that fell in a band, averaged over `axis` of `[steps, windows, series]`."""
        return mean_over(covered(self.findings.actual, *band(self.findings.quantiles, self.levels, share)), axis)

    @cached_property
    def tested_rows(self) -> np.ndarray:
        """The rows that have a reading and lie in some window."""
        rows = np.arange(self.steps)[:, None] + self.findings.origins
        return np.unique(rows[np.isfinite(self.findings.actual).any(2)])

    @cached_property
    def separate_windows(self) -> list[int]:
        """The most windows that share no row."""
        origins, chosen = self.findings.origins, [0]
        for window, origin in enumerate(origins):
            if origin >= origins[chosen[-1]] + self.steps:
                chosen.append(window)
        return chosen
