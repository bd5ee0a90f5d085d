"""The lines, bands and axes that --plot and the report share. Importing this loads matplotlib."""

import io
import logging
import warnings
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

log = logging.getLogger("fc_runtime")
INK, BLUE, ORANGE, PURPLE, GREY, FAINT = "#1c2530", "#1565c0", "#c26a00", "#8a55ad", "#596573", "#dde2e8"
LINES: dict[str, dict[str, Any]] = {
    "actual": {"color": INK, "linewidth": 1.0, "markersize": 2.5},
    "model": {"color": BLUE, "linewidth": 1.7},
    "quantile": {"color": BLUE, "linewidth": 1.0, "linestyle": ":"},
    "seasonal-naive": {"color": ORANGE, "linewidth": 1.5, "linestyle": "--"},
    "var": {"color": PURPLE, "linewidth": 1.8, "linestyle": ":"},
    "guide": {"color": GREY, "linewidth": 0.9, "linestyle": "--"},
}


def time_positions(times: pd.Index) -> np.ndarray:
    """Where times lie along an axis: on the wall clock, or at their step numbers."""
    return (times.tz_localize(None) if isinstance(times, pd.DatetimeIndex) else times).to_numpy()


def draw_line(axes: Axes, kind: str, x: np.ndarray, y: np.ndarray, label: str | None = None) -> None:
    """NaN breaks the line. A point that stands alone is a dot."""
    alone = _alone(y)
    dots = {"marker": "o", "markevery": alone.tolist(), "markersize": 4} if alone.any() else {}
    axes.plot(x, y, label=label, gid=kind, **dots | LINES[kind])


def draw_band(
    axes: Axes, x: np.ndarray, low: np.ndarray, high: np.ndarray, opacity: float, label: str | None = None
) -> None:
    """The band of a single step is a bar."""
    axes.fill_between(x, low, high, color=BLUE, alpha=opacity, linewidth=0, label=label)
    if (alone := _alone(low)).any():
        axes.vlines(x[alone], low[alone], high[alone], color=BLUE, alpha=opacity, linewidth=7)


def _alone(values: np.ndarray) -> np.ndarray:
    seen = np.isfinite(values)
    return seen & ~np.r_[False, seen][:-1] & ~np.r_[seen, False][1:]


def style_axes(axes: Axes, *, dated: bool) -> None:
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(GREY)
    axes.tick_params(colors=GREY, left=False)
    axes.grid(axis="y", color=FAINT)
    axes.set_axisbelow(True)
    axes.margins(x=0.01)
    for axis in (axes.xaxis, axes.yaxis):  # It has no label, but finding a place for one would measure all its ticks.
        axis.set_label_coords(0, 0)
    if dated:
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def render(figure: Figure, format: str) -> bytes:
    """A figure as PNG or SVG. In SVG, text stays text."""
    buffer = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fc-edge"}), warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        figure.savefig(buffer, format=format, dpi=120, metadata={"Date": None})
    if format == "png" and any("missing from font" in str(warning.message) for warning in said):
        log.warning("The font lacks some characters of the names. An .svg file shows them.")
    return buffer.getvalue()
