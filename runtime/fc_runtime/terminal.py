"""Results laid out for a person to read."""

import numpy as np
import pandas as pd

from fc_runtime.tables import Calendar, format_times

DIGITS = 4


def readable(frame: pd.DataFrame, calendar: Calendar) -> str:
    """Aligned columns of rounded numbers, with text to the left and a dash for what is missing."""
    columns = []
    for name, cells in frame.items():
        if cells.dtype.kind == "f":
            groups = frame["series"].to_numpy() if "series" in frame and "time" in frame else np.zeros(len(frame))
            texts = cells.groupby(groups, sort=False).transform(_rounded).tolist()
        else:
            texts = format_times(cells, calendar)
        texts = ["".join(filter(str.isprintable, text)) for text in [str(name), *texts]]
        align, width = str.rjust if cells.dtype.kind in "fi" else str.ljust, max(map(len, texts))
        columns.append([align(text, width) for text in texts])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _rounded(values: pd.Series) -> list[str]:
    """The same decimals for all: enough for DIGITS digits of the usual number, and two of the smallest."""
    sizes = np.log10(values[np.isfinite(values) & (values != 0)].abs())
    decimals = (
        int(max(DIGITS - 1 - np.floor(sizes.median()), min(1 - np.floor(sizes.min()), 3), 0)) if len(sizes) else 0
    )
    style = f",.{decimals}f" if decimals < 10 and not sizes.max() > 15 else f".{DIGITS}g"
    return ["-" if np.isnan(value) else format(value, style) for value in values]
