"""Lines and bands as SVG paths, in a frame with two axes. The `chart` template writes them out."""

from typing import NamedTuple

import numpy as np

from fc_trainer.report.axes import Ticks

MOST_POINTS = 600  # In one line. A longer one keeps the extremes of each stretch.
LETTER_WIDTH = 7.5


class Shape(NamedTuple):
    kind: str  # Its classes in the style sheet.
    path: str


class Canvas:
    """Shapes are placed within the plot, whose corner is at `left`, `top`. Whatever runs past it is cut off."""

    def __init__(
        self,
        x_range: tuple[float, float],
        y_range: tuple[float, float],
        x_ticks: Ticks,
        y_ticks: Ticks,
        size: tuple[int, int] = (480, 210),
    ) -> None:
        self.x_range, self.y_range = x_range, y_range
        self.width, self.height = size
        self.left = round(max((len(label) for _, label in y_ticks), default=0) * LETTER_WIDTH) + 8 * bool(y_ticks)
        self.top = 8 * bool(y_ticks)
        self.plot_width, self.plot_height = self.width - self.left, self.height - self.top - 22 * bool(x_ticks)
        self.y_ticks = [(self.top + round(float(self._y(value))), label) for value, label in y_ticks]
        places = [(self.left + round(float(self._x(value))), label) for value, label in x_ticks]
        self.x_ticks = [(x, label) for x, label in places if min(x, self.width - x) >= len(label) * LETTER_WIDTH / 2]
        self.shapes: list[Shape] = []

    def line(self, kind: str, x: np.ndarray, y: np.ndarray) -> None:
        """NaN breaks the line. A point that stands alone is a dot."""
        if len(x) > MOST_POINTS:
            x, low, high = _envelope(x, y, y)
            x, y = np.repeat(x, 2), np.column_stack([low, high]).ravel()
        x, y = self._x(x), self._y(y)
        runs = _runs(np.isfinite(y))
        self._add(f"line {kind}", [_path(x[run], y[run]) for run in runs if run.stop - run.start > 1])
        self._add(f"line dot {kind}", [_path(x[run], y[run]) + "h0" for run in runs if run.stop - run.start == 1])

    def band(self, kind: str, x: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        if len(x) > MOST_POINTS:
            x, low, high = _envelope(x, low, high)
        if len(x) == 1:
            x, low, high = x + np.array([-0.4, 0.4]), np.repeat(low, 2), np.repeat(high, 2)
        x, low, high = self._x(x), self._y(low), self._y(high)
        runs = _runs(np.isfinite(low + high))
        outlines = (_path(np.append(x[run], x[run][::-1]), np.append(low[run], high[run][::-1])) for run in runs)
        self._add(f"band {kind}", [outline + "z" for outline in outlines])

    def divider(self, x: float) -> None:
        self._add("line divider", [f"M{self._x(x):.0f} 0V{self.plot_height}"])

    def _add(self, kind: str, paths: list[str]) -> None:
        if paths:
            self.shapes.append(Shape(kind, "".join(paths)))

    def _x(self, x: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(x, self.x_range, (4, self.plot_width - 4)))

    def _y(self, y: np.ndarray | float) -> np.ndarray:
        low, high = self.y_range
        span = high - low
        return np.clip(high - y, -9 * span, 10 * span) / span * self.plot_height


def _runs(present: np.ndarray) -> list[slice]:
    edges = np.flatnonzero(np.diff(present, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def _path(x: np.ndarray, y: np.ndarray) -> str:
    return "M" + " ".join(f"{value:g}" for value in np.column_stack([x, y]).round(1).ravel().tolist())


def _envelope(x: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts = np.linspace(0, len(x), MOST_POINTS // 2, endpoint=False).astype(int)
    return x[starts], np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)
