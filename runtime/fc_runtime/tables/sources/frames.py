"""Taking columns from DataFrames."""

import numpy as np

from fc_runtime.lazy import pd

from ..base.cells import Sheet, named_columns, stored_cell
from ..base.limits import check_size
from ..base.names import tidy


def from_frame(frame: pd.DataFrame | pd.Series) -> Sheet:
    """The levels of a frame's index, and then its columns."""
    frame = frame.to_frame() if isinstance(frame, pd.Series) else frame
    check_size(*frame.shape)
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    names = ["" if level.name is None else _label(level.name) for level in levels] + list(map(_label, frame.columns))
    cells = [*map(pd.Series, levels), *(column for _, column in frame.reset_index(drop=True).items())]
    if not names[0] and len(levels) == 1 and frame.index.dtype.kind in "iuf":
        counts = frame.index.dtype.kind != "f" and (np.diff(frame.index) == 1).all()
        if not counts or frame.index[:1].tolist() == [0]:
            names, cells, levels = names[1:], cells[1:], []
    columns = named_columns(names, map(_plain, cells))
    return Sheet(columns, index=tuple(column.name for column in columns[: len(levels)]), from_frame=True)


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
    return cells if cells.dtype.kind in "fiubmM" else pd.Series(map(stored_cell, cells), dtype=object)
