"""What the stages of reading a table share: what is asked for, and what has been found out."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .calendar import Calendar
from .cells import Column
from .names import find, key, lookup
from .options import ReadOptions, flag


@dataclass
class Dialect:
    """How a table's cells are written, as far as a few rows may not tell.

    Attributes:
        time: the column for each part of the time, such as {"date": "Day", "hour": "HE"} or {"step": "t"}.
        step: how far apart the numbers in a column of steps are, where they are fractions.
        unix: whether dates are Unix times, which may look like 2024013110.
        date_shape: the dates with 0 for each number. Others of that shape have the same order of day and month.
        separator: that of a text file. Others with that separator have the same decimal mark.
        grouped: whether numbers have thousands marks, so that text from a program may have them too.
        units: the unit of each column that writes one after its numbers.
        categories: the texts of each column of text that is kept.
    """

    time: dict[str, str] = field(default_factory=dict)
    step: float = 1
    unix: bool = False
    date_shape: str = ""
    separator: str | None = None
    grouped: bool = False
    units: dict[str, str] = field(default_factory=dict)
    categories: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Request:
    """One request for a table, and what has been found out on the way.

    The fields from `wanted` to `sales_log` come from the model's schema, if there is one. `covariates` are the names
    that a model to be trained gives that role. The file's own dialect is `found`, and `learned` holds the options that
    it has settled. Every label is read, but the notes tell only of those asked for: of `own_rows`, and not of
    `other_columns`.
    """

    options: ReadOptions
    wanted: tuple[str, ...] = ()
    calendar: Calendar | None = None
    dialect: Dialect = field(default_factory=Dialect)
    labels: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    sole: str | None = None
    static: tuple[str, ...] = ()
    sales_log: bool = False
    covariates: tuple[str, ...] = ()
    label: str | None = None
    plan: bool = False
    most_series: int | None = None
    serial_epoch: int = 25_569  # A spreadsheet's number for 1 January 1970.
    understood: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)
    unused: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    found: Dialect = field(default_factory=Dialect)
    learned: dict[str, Any] = field(default_factory=dict)
    own_rows: np.ndarray | np.bool_ = np.True_
    other_columns: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        self.wanted_keys = frozenset(map(key, self.wanted + self.labels))
        endings = {name[cut + 1 :] for name in self.wanted for cut, letter in enumerate(name) if letter == "/"}
        self._beside = frozenset(map(key, {*self.covariates, *endings}))

    @property
    def dated(self) -> bool:
        """Whether there is a model, and its rows have dates."""
        return bool(self.calendar and self.calendar.dated)

    def wants(self, name: str) -> bool:
        return key(name) in self.wanted_keys

    def noted(self, rows: np.ndarray, column: str = "") -> np.ndarray:
        """Those of the marked `rows` that a note should tell of."""
        return rows & self.own_rows & (column not in self.other_columns)

    def goes_beside(self, column: Column) -> bool:
        """Whether the column must be kept beside the values. In long form it gives each label a `label/column`."""
        return key(column.name) in self._beside

    def named_by(self, option: str, columns: list[Column]) -> list[Column]:
        """The columns that an option such as `time_col` names, with commas between several."""
        value, names = getattr(self.options, option), [column.name for column in columns]
        if not value:
            return []
        parts = [value] if lookup([value], names) != [None] else str(value).split(",")
        if not self.options.explicit(option) and (None in lookup(parts, names) or any(map(self.wants, parts))):
            return []
        return [columns[position] for position in dict.fromkeys(find(parts, names, what=f"{flag(option)} column"))]
