"""What the stages of one reading share: the request, the cells and the notes."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fc_runtime.tables.calendar import Calendar
from fc_runtime.tables.names import find, key, lookup
from fc_runtime.tables.options import ReadOptions, flag


@dataclass(eq=False)
class Column:
    """Cells as they are stored: numbers, text, times or a mixture.

    `heading` is what the header says: "" if it is blank and None if there is no header. Then the name is made up.
    """

    name: str
    cells: pd.Series
    heading: str | None

    @property
    def named(self) -> bool:
        return bool(self.heading)


@dataclass
class Sheet:
    """The rows below a header, before any meaning is given to them.

    `decimal` is the decimal mark of the cells that are numbers already, and `surplus` holds the cells that lie to the
    right of the header. `index` names the columns that came from a DataFrame's index.
    """

    columns: list[Column]
    separator: str | None = None
    decimal: str | None = None
    surplus: list[pd.Series] = field(default_factory=list)
    index: tuple[str, ...] = ()
    from_frame: bool = False

    def __len__(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0


@dataclass
class Reading:
    """One request for a table, and what has been found out on the way.

    `wanted` and `calendar` are the model's columns and calendar, if there is a model, and `covariates` are the names
    that a model to be trained gives that role. `learned` holds the options that the file itself has settled.
    """

    options: ReadOptions
    wanted: tuple[str, ...] = ()
    calendar: Calendar | None = None
    covariates: tuple[str, ...] = ()
    understood: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)
    learned: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.wanted_keys = frozenset(map(key, self.wanted))
        endings = {name[cut + 1 :] for name in self.wanted for cut, letter in enumerate(name) if letter == "/"}
        self._beside = frozenset(map(key, {*self.covariates, *endings}))

    def wants(self, name: str) -> bool:
        return key(name) in self.wanted_keys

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
