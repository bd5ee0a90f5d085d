"""Where the ticks of an axis go, and what they say."""

import math

import numpy as np
import pandas as pd

from fc_trainer.report.figures import number

Ticks = list[tuple[float, str]]
MOST_TICKS = 5
TIME_LABELS = {"Y": "%Y", "M": "%b %Y", "D": "%d %b", "h": "%d %b %H:%M", "m": "%H:%M", "s": "%H:%M:%S", "us": "%S.%f"}


def number_ticks(low: float, high: float, *, whole: bool = False) -> Ticks:
    """Round numbers from `low` to `high`."""
    rough = max((high - low) / (MOST_TICKS + 2 * (not whole)), 1 if whole else 1e-300)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    values = (index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [(value, number(value, step)) for value in values]


def time_ticks(times: pd.Index) -> Ticks:
    """Positions in `times`: where a year begins, or failing that a month, a day and so on."""
    if not isinstance(times, pd.DatetimeIndex):
        step = times[1] - times[0]
        return [((value - times[0]) / step, label) for value, label in number_ticks(times[0], times[-1], whole=True)]
    wall = times.tz_localize(None).to_numpy()
    for unit, style in TIME_LABELS.items():
        periods = wall.astype(f"M8[{unit}]")
        starts = 1 + np.flatnonzero(periods[1:] != periods[:-1])
        if len(starts) >= min(3, len(times) - 1):
            stride = math.ceil(len(starts) / (MOST_TICKS - (unit == "h")))
            return [(float(row), times[row].strftime(style)) for row in starts[::stride]]
    return []
