"""From a file or a DataFrame to a Table."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fc_runtime.errors import InputError
from fc_runtime.tables.calendar import Calendar
from fc_runtime.tables.options import ReadOptions
from fc_runtime.tables.table import Table

Source = str | Path | pd.DataFrame
DEFAULTS = ReadOptions()


def read_table(
    source: Source,
    options: ReadOptions = DEFAULTS,
    *,
    columns: Sequence[str] | None = None,
    calendar: Calendar | None = None,
) -> Table:
    if isinstance(source, pd.DataFrame):
        frame = source.reset_index(drop=isinstance(source.index, pd.RangeIndex) and not source.index.name)
    else:
        try:
            frame = pd.read_csv(sys.stdin if source == "-" else source)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {source}: {error}") from error
    first = frame.columns[0]
    if first == "step":
        frame, calendar = frame.set_index(first), Calendar()
    elif pd.api.types.is_numeric_dtype(frame[first]):
        calendar = Calendar()
    else:
        frame = frame.set_index(pd.DatetimeIndex(frame.pop(first)))
        calendar = calendar or Calendar(pd.infer_freq(pd.DatetimeIndex(frame.index)) or "B")
        frame = frame.asfreq(str(calendar.freq))
    frame = frame.select_dtypes("number")
    table = Table(frame.to_numpy(float), tuple(map(str, frame.columns)), calendar, (), frame.index)
    return table if columns is None else replace(table.select(columns), names=tuple(columns))


def read_future(
    source: Source, options: ReadOptions, *, table: Table, columns: Sequence[str], horizon: int
) -> np.ndarray:
    future = read_table(source, options, columns=columns, calendar=table.calendar)
    return pd.DataFrame(future.values, index=future.times).reindex(table.future_times(horizon)).to_numpy()
