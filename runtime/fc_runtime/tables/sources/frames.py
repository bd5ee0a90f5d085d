"""Taking columns from DataFrames."""

import re
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from fc_runtime.lazy import pd

from ..base.limits import check_size
from ..base.names import distinct, tidy
from ..base.request import Column, Sheet


def named_columns(names: Sequence[str | None], cells: Sequence[pd.Series]) -> list[Column]:
    """Columns with distinct names. A name is "" where the header leaves it blank, and None where there is no header."""
    names = ["" if name and re.fullmatch(r"Unnamed: \d+", name) else name for name in names]
    shown = [name or f"{'column' if name is None else 'unnamed'} {place + 1}" for place, name in enumerate(names)]
    return [Column(label, column, name) for label, column, name in zip(distinct(shown), cells, names, strict=True)]


def from_frame(frame: pd.DataFrame | pd.Series) -> Sheet:
    """The levels of a frame's index, and then its columns."""
    frame = frame.to_frame() if isinstance(frame, pd.Series) else frame
    check_size(*frame.shape)
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    names = ["" if level.name is None else _label(level.name) for level in levels] + list(map(_label, frame.columns))
    cells = [pd.Series(level) for level in levels] + [column for _, column in frame.items()]
    if not names[0] and len(levels) == 1 and frame.index.dtype.kind in "iuf":
        counts = frame.index.dtype.kind != "f" and (np.diff(frame.index) == 1).all()
        if not counts or frame.index[:1].tolist() == [0]:
            names, cells, levels = names[1:], cells[1:], []
    columns = named_columns(names, [_plain(column.reset_index(drop=True)) for column in cells])
    return Sheet(columns, index=tuple(column.name for column in columns[: len(levels)]), from_frame=True)


def stored_cell(cell: Any) -> float | str | None:
    """Any value as a number, as text or as missing."""
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return None
    if isinstance(cell, pd.Period):
        return str(cell.start_time)
    if isinstance(cell, timedelta):
        return f"{cell.days * 24 + cell.seconds // 3600}:{cell.seconds // 60 % 60:02}:{cell.seconds % 60:02}"
    if isinstance(cell, int | np.integer) and abs(int(cell)) > 2**53:
        return str(cell)
    return float(cell) if isinstance(cell, int | float | Decimal | np.integer | np.floating | np.bool_) else str(cell)


def _label(name: object) -> str:
    if isinstance(name, tuple):
        return tidy(" ".join(map(_label, name)))
    return tidy(name.start_time if isinstance(name, pd.Period) else name)


def _plain(cells: pd.Series) -> pd.Series:
    """The cells as numbers, timestamps, durations, text, or a mixture of floats and text."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object).infer_objects()
    if isinstance(cells.dtype, pd.PeriodDtype):
        return cells.dt.start_time
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.astype("str")
    if cells.dtype.kind == "M":
        return pd.Series(pd.DatetimeIndex(cells))
    if cells.dtype.kind in "fiubm":
        return cells
    return pd.Series([stored_cell(cell) for cell in cells], dtype=object)
