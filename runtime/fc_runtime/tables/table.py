"""A table after reading: evenly spaced rows of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fc_runtime.tables.calendar import Calendar
from fc_runtime.tables.names import find


@dataclass(frozen=True, eq=False)
class Table:
    values: np.ndarray
    names: tuple[str, ...]
    calendar: Calendar
    notes: tuple[str, ...]
    times: pd.Index

    def future_times(self, n: int) -> pd.Index:
        if self.calendar.freq is None:
            return pd.Index(self.times[-1] + np.arange(1, n + 1))
        return pd.date_range(self.times[-1], periods=n + 1, freq=self.calendar.freq)[1:]

    def select(self, names: Sequence[str]) -> "Table":
        positions = find(names, self.names)
        return replace(self, values=self.values[:, positions], names=tuple(self.names[i] for i in positions))

    def head(self, rows: int) -> "Table":
        return replace(self, values=self.values[:rows], times=self.times[:rows])
