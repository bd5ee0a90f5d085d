"""The page's charts. Along a time axis, x is the row of the table."""

import numpy as np
import pandas as pd

from fc_runtime import Outputs
from fc_trainer.report.accuracy import Accuracy, band
from fc_trainer.report.axes import number_ticks, time_ticks
from fc_trainer.report.canvas import Canvas

BACKTEST_ROWS = 170
SKETCH_STEPS, SKETCH_SIZE = 24, (150, 30)


class SeriesCharts:
    """`readings` is `[rows, series]`, and `times` runs on past it to the end of the forecast."""

    def __init__(self, readings: np.ndarray, times: pd.Index, outputs: Outputs, accuracy: Accuracy) -> None:
        self.readings, self.times, self.outputs, self.accuracy = readings, times, outputs, accuracy

    def forecast(self, series: int, season: int) -> Canvas:
        """The last readings and the forecast, with its 80% and 95% bands."""
        rows, horizon = len(self.readings), len(self.outputs.forecast)
        past = np.arange(max(0, rows - max(3 * horizon, min(3 * season, 12 * horizon), 36)), rows)
        ahead, forecast = rows + np.arange(horizon), self.outputs.forecast[:, series]
        inner, outer = (band(self.outputs.quantiles[:, series], self.accuracy.levels, share) for share in (0.8, 0.95))
        canvas = self._frame(past[0], ahead[-1], _value_range(self.readings[past, series], np.ravel(outer)))
        canvas.band("outer", ahead, *outer)
        canvas.band("inner", ahead, *inner)
        canvas.divider(rows - 0.5)
        canvas.line("actual", past, self.readings[past, series])
        canvas.line("model", ahead, forecast)
        return canvas

    def backtest(self, series: int) -> Canvas:
        """The latest windows that do not overlap, over the readings that they tried to forecast."""
        findings, steps = self.accuracy.findings, self.accuracy.steps
        separate = np.array(self.accuracy.separate_windows)
        origins = findings.origins[separate]
        recent = origins >= origins[-1] - max(2 * steps, min(BACKTEST_ROWS - steps, 30 * steps))
        windows, origins = separate[recent], origins[recent]
        rows = np.arange(max(0, origins[0] - max(steps, 6)), min(origins[-1] + steps, len(self.readings)))
        low, high = band(findings.quantiles[:, windows, series], self.accuracy.levels, 0.8)
        canvas = self._frame(rows[0], rows[-1], _value_range(self.readings[rows, series], np.ravel([low, high])))
        spans = [np.arange(origin, min(origin + steps, rows[-1] + 1)) for origin in origins]
        for index, span in enumerate(spans):
            canvas.band("inner", span, low[: len(span), index], high[: len(span), index])
            if steps > 3:
                canvas.divider(span[0] - 0.5)
        canvas.line("actual", rows, self.readings[rows, series])
        for window, span in zip(windows, spans, strict=True):
            canvas.line("model", span, findings.forecasts["model"][: len(span), window, series])
        return canvas

    def sketch(self, series: int) -> Canvas:
        """The start of the forecast and the readings before it, small enough for a row of a table."""
        forecast, past = self.outputs.forecast[:SKETCH_STEPS, series], self.readings[-2 * SKETCH_STEPS :, series]
        canvas = Canvas((-len(past), len(forecast) - 1), _value_range(past, forecast), [], [], SKETCH_SIZE)
        canvas.line("actual", np.arange(-len(past), 0), past)
        canvas.line("model", np.arange(len(forecast)), forecast)
        return canvas

    def _frame(self, first: int, last: int, values: tuple[float, float]) -> Canvas:
        ticks = [(first + place, label) for place, label in time_ticks(self.times[first : last + 1])]
        return Canvas((first - 0.5, last + 0.5), values, ticks, number_ticks(*values))


def error_by_step(accuracy: Accuracy) -> Canvas:
    errors = np.ravel(list(accuracy.by_step.values()))
    top = 1.08 * (errors[np.isfinite(errors)].max(initial=0) or 1)
    steps = np.arange(1, accuracy.steps + 1)
    canvas = Canvas((0.5, len(steps) + 0.5), (0, top), number_ticks(1, len(steps), whole=True), number_ticks(0, top))
    for method, curve in reversed(accuracy.by_step.items()):
        canvas.line(method, steps, curve)
    return canvas


def coverage_by_step(accuracy: Accuracy) -> Canvas:
    steps = np.arange(1, accuracy.steps + 1)
    shares = [(share, f"{share:.0%}") for share in (0, 0.2, 0.4, 0.6, 0.8, 1)]
    canvas = Canvas((0.5, len(steps) + 0.5), (0, 1.03), number_ticks(1, len(steps), whole=True), shares)
    canvas.line("aim", np.array(canvas.x_range), np.full(2, 0.8))
    canvas.line("model", steps, accuracy.coverage(0.8, (1, 2)))
    return canvas


def _value_range(readings: np.ndarray, forecast: np.ndarray) -> tuple[float, float]:
    """Room for all of the forecast, and for all the readings but wild ones that would flatten the rest."""
    ordered = np.sort(readings[np.isfinite(readings)])
    tail = min(len(ordered) // 30 + 1, len(ordered) // 4)
    core = np.append(ordered[tail : len(ordered) - tail], forecast[np.isfinite(forecast)])
    low, high = (core.min(), core.max()) if len(core) else (0, 0)
    reach = 3 * (high - low) or np.inf
    shown = ordered[(ordered >= low - reach) & (ordered <= high + reach)]
    low, high = shown.min(initial=low), shown.max(initial=high)
    margin = 0.06 * (high - low) if high - low > 1e-13 * abs(high) else 0.1 * abs(high) or 1
    return float(low - margin), float(high + margin)
