"""A table after reading: evenly spaced rows of numbers."""

from __future__ import annotations  # Else a class would load pandas for the types of its fields.

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fc_runtime.lazy import pd

from .base.calendar import Calendar
from .base.limits import check_size
from .base.names import find
from .base.options import ReadOptions
from .schema import Schema


@dataclass(frozen=True)
class Layout:
    """The form of the source, for answering in the same form.

    Attributes:
        form: "wide", "long", or "across" where time ran across the columns.
        time: the column that told the time (the first of several), or None if it had no name or there was none.
        id: in long form, the column that named the series (the first of several).
        indexed: whether the time was in a DataFrame's index.
        timed: whether the source told the time at all. If not, the rows are merely numbered.
        headings: the names of all the source's columns, for messages.
    """

    form: str = "wide"
    time: str | None = None
    id: str | None = None
    indexed: bool = False
    timed: bool = True
    headings: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True, eq=False)
class Table:
    """Observations on a common calendar. A long table has, for each of its labels in turn, a column for each field.

    Attributes:
        values: float64 [rows, columns], with NaN for gaps. A text is its place in the field's `categories`.
        notes: a line or two on what was understood and what was set aside.
        times: a timestamp or a step number for each row.
        attributes: each label's text in each column that names or describes it.
        present: bool [rows, labels], with one column if there are no labels: where the source had a row.
        shifts: where times have changing offsets and no zone, each row's seconds ahead of the calendar's last offset.
    """

    values: np.ndarray
    names: tuple[str, ...]
    calendar: Calendar
    notes: tuple[str, ...]
    times: pd.Index
    layout: Layout = field(default_factory=Layout)
    schema: Schema = field(default_factory=Schema)
    attributes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    present: np.ndarray = field(default_factory=lambda: np.ones((0, 1), bool))
    shifts: np.ndarray | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return self.schema.labels

    @property
    def fields(self) -> tuple[str, ...]:
        return self.schema.fields if self.labels else self.names

    @property
    def static(self) -> tuple[str, ...]:
        return tuple(name for name in self.schema.static if name in self.fields)

    @property
    def categories(self) -> dict[str, list[str]]:
        return {name: texts for name, texts in self.schema.categories.items() if name in self.fields}

    @property
    def options(self) -> ReadOptions:
        return self.schema.options

    def future_times(self, n: int) -> pd.Index:
        """The times of the `n` rows that follow."""
        check_size(n, 1, advice="Use a shorter --horizon.")
        return self.calendar.times_at(self.calendar.slot(self.times[-1]) + np.arange(1, n + 1))

    def wall_seconds(self, first: int, count: int) -> np.ndarray | None:
        """The local time of `count` rows from row `first` on, which may lie outside the table."""
        rows = first + np.arange(count)
        seconds = self.calendar.wall_seconds(self.calendar.slot(self.times[0]) + rows)
        return seconds if self.shifts is None else seconds + self.shifts.take(rows, mode="clip")

    def take(self, labels: Sequence[str] | None = None, fields: Sequence[str] | None = None) -> Table:
        """Some labels and fields of a long table, in the order given."""
        places = find(self.labels if labels is None else labels, self.labels, what="label")
        within = find(self.fields if fields is None else fields, self.fields)
        schema = replace(
            self.schema, labels=tuple(self.labels[i] for i in places), fields=tuple(self.fields[i] for i in within)
        )
        values = self.values[:, np.add.outer(np.array(places, int) * len(self.fields), np.array(within, int)).ravel()]
        attributes = {name: tuple(texts[i] for i in places) for name, texts in self.attributes.items()}
        present = self.present[:, places]
        return replace(self, values=values, names=schema.names, schema=schema, attributes=attributes, present=present)

    def select(self, names: Sequence[str]) -> Table:
        """Some columns. The table stays long if they are the same fields of each label."""
        positions = find(names, self.names, what="series" if self.labels else "column")
        if self.labels:
            places, within = map(pd.unique, np.divmod(np.array(positions, int), len(self.fields)))
            if np.add.outer(places * len(self.fields), within).ravel().tolist() == positions:
                return self.take([self.labels[i] for i in places], [self.fields[i] for i in within])
        return replace(self, values=self.values[:, positions]).wide([self.names[i] for i in positions])

    def wide(self, names: Sequence[str]) -> Table:
        """The same values as fixed columns of these names."""
        schema, present = replace(self.schema, labels=(), fields=tuple(names)), self.present.any(1, keepdims=True)
        return replace(self, names=schema.fields, schema=schema, attributes={}, present=present)

    def head(self, rows: int) -> Table:
        return replace(self, values=self.values[:rows], times=self.times[:rows], present=self.present[:rows])
