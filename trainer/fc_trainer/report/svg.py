"""Charts as SVG within the page, in the style sheet's colours. No name from the data is drawn in one."""

import re

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fc_runtime import drawing
from fc_trainer.report.figures import number

# In points, which the style sheet scales to the page. The margins are fixed: a layout engine would draw twice.
WIDTH, HEIGHT, BOTTOM, TOP, RIGHT, LETTER_WIDTH, FONT_SIZE = 400, 180, 30, 6, 14, 5.8, 9.5
SKETCH_WIDTH, SKETCH_HEIGHT = 150, 30
THEME = {
    drawing.INK: "ink",
    drawing.BLUE: "model",
    drawing.ORANGE: "naive",
    drawing.PURPLE: "var",
    drawing.GREY: "quiet",
    drawing.FAINT: "rule",
}


def new_chart(low: float, high: float, *, dated: bool = False, percent: bool = False) -> Axes:
    """Axes for values from `low` to `high`. Whatever runs past them is cut off."""
    ticks = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
    step, ticks = ticks[1] - ticks[0], ticks[(low <= ticks) & (ticks <= high)]
    labels = [number(100 * tick, 100 * step) + "%" if percent else number(tick, step) for tick in ticks]
    left = 10 + LETTER_WIDTH * max(map(len, labels), default=0)
    figure = Figure((WIDTH / 72, HEIGHT / 72), frameon=False)
    place = left / WIDTH, BOTTOM / HEIGHT, 1 - (left + RIGHT) / WIDTH, 1 - (BOTTOM + TOP) / HEIGHT
    axes = figure.add_axes(place, facecolor="none")
    drawing.style_axes(axes, dated=dated)
    axes.tick_params(labelsize=FONT_SIZE)
    axes.xaxis.get_offset_text().set(size=FONT_SIZE, color=drawing.GREY)
    axes.set_yticks(ticks, labels)
    axes.set_ylim(low, high)
    axes.set_title("", y=1)  # There is none, but finding a place for one would lay out the ticks again.
    return axes


def inline(axes: Axes) -> Markup:
    """The chart's element. Ids become classes, since a page has many charts; those of clips and dots are hashes."""
    assert isinstance(axes.figure, Figure)
    svg = drawing.render(axes.figure, "svg").decode()
    svg = svg[svg.index("</defs>") + len("</defs>") :].replace("<g id=", "<g class=")
    svg = re.sub("|".join(THEME), lambda colour: f"var(--{THEME[colour[0]]})", " ".join(svg.split()))
    return Markup(f'<svg viewBox="0 0 {WIDTH} {HEIGHT}">{svg}')


def sparkline(values: np.ndarray, first: int, count: int, low: float, high: float) -> str:
    """The path of `values` from place `first` of `count` on. A table has a thousand, too many for an Axes each."""
    x = np.linspace(2, SKETCH_WIDTH - 2, count)[first:]
    y = np.interp(values, (low, high), (SKETCH_HEIGHT, 0))
    seen = np.isfinite(y)
    starts = seen & ~np.r_[False, seen][:-1]
    points = zip(x[: len(y)][seen].tolist(), y[seen].tolist(), starts[seen].tolist(), strict=True)
    return "".join(f"M{x:.0f} {y:.1f}h0" if start else f"L{x:.0f} {y:.1f}" for x, y, start in points)
