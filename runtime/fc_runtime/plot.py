"""The picture that --plot draws. Importing this loads matplotlib."""

import logging

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from fc_runtime.drawing import draw_band, draw_line, style_axes, time_positions
from fc_runtime.prediction import Prediction

log = logging.getLogger("fc_runtime")
MOST_PANELS = 12
LONGEST_NAME = 60


def draw_prediction(prediction: Prediction) -> Figure:
    """A panel for each of the first series: its recent history, the forecast and the bands."""
    places, table = np.unique(prediction.which), prediction.panel.table
    if len(places) > MOST_PANELS:
        log.warning(f"The picture shows the first {MOST_PANELS} of {len(places):,} series.")
    places = places[:MOST_PANELS]
    columns = 1 if len(places) <= 4 else 2
    rows = -(-len(places) // columns)
    figure = Figure((5 + 4 * columns, 0.8 + 2.1 * rows), layout="constrained")
    for index, place in enumerate(places):
        axes, name = figure.add_subplot(rows, columns, index + 1), prediction.series[place]
        (coming, results), readings = prediction.of(place), prediction.readings(place)
        stop = np.clip(coming[0], 1, len(readings))
        past = slice(max(stop - max(4 * len(coming), 60), 0), stop)
        forecast = pd.DataFrame(results, prediction.panel.times(coming))
        _draw_series(axes, pd.Series(readings[past], table.times[past]), forecast, sorted(prediction.levels))
        title = "".join(filter(str.isprintable, name[:LONGEST_NAME])) + "…" * (len(name) > LONGEST_NAME)
        axes.set_title(title, loc="left", y=1, fontsize=11, parse_math=False)
        # Else each pass of the layout finds the ticks again, as it would to place a title without `y`.
        axes.xaxis.set_major_locator(FixedLocator(axes.get_xticks().tolist()))
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=6, frameon=False)
    return figure


def _draw_series(axes: Axes, history: pd.Series, forecast: pd.DataFrame, levels: list[float]) -> None:
    """Quantiles are paired from the outside in as bands, and one left over is a line."""
    past, coming = time_positions(history.index), time_positions(forecast.index)
    results = {name: cells.to_numpy() for name, cells in forecast.items()}
    draw_line(axes, "actual", past, history.to_numpy(), "history")
    draw_line(axes, "model", coming, results["forecast"], "forecast")
    joint = np.r_[history.iloc[-1], results["forecast"][0]]
    if np.isfinite(joint).all():
        draw_line(axes, "quantile", np.r_[past[-1:], coming[:1]], joint)
    for depth in range(len(levels) // 2):
        low, high, opacity = levels[depth], levels[-1 - depth], min(0.16 + 0.1 * depth, 0.4)
        draw_band(axes, coming, results[f"q{low}"], results[f"q{high}"], opacity, f"{100 * low:g}% to {100 * high:g}%")
    if len(levels) % 2:
        level = levels[len(levels) // 2]
        draw_line(axes, "quantile", coming, results[f"q{level}"], f"{100 * level:g}%")
    for name, kind, label in (("var", "var", "VAR"), ("base", "guide", "base, without effects")):
        if name in results:
            draw_line(axes, kind, coming, results[name], label)
    style_axes(axes, dated=coming.dtype.kind == "M")
