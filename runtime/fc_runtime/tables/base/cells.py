"""Cells and columns as they are stored, before any meaning is given to them."""

from __future__ import annotations  # Else a class would load pandas for the types of its fields.

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from fc_runtime.lazy import pd

from .names import distinct, lookup
from .numbers import is_missing, read_number
from .spellings import is_time, read_clock
from .vocabulary import TOTAL, plain

KINDS = EMPTY, TEXT, NUMBER, TIME, CLOCK = range(5)
SHAPE = str.maketrans("13456789", "2" * 8)  # Only a leading 0 matters to a number's shape, and m2 is a unit.


def kind_of(cell: str) -> int:
    if read_number(cell.translate(SHAPE)):  # Numbers come in few shapes, which are cached.
        return NUMBER
    return EMPTY if is_missing(cell) else TIME if is_time(cell) else CLOCK if read_clock(cell.strip()[:40]) else TEXT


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


def cell_text(cell: object) -> str:
    """A cell as text, with a whole number free of a decimal point."""
    return f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else str(cell)


@dataclass(eq=False)
class Column:
    """`heading` is what the header says: "" if it is blank and None if there is no header. Then the name is made up."""

    name: str
    cells: pd.Series
    heading: str | None

    @property
    def named(self) -> bool:
        return bool(self.heading)

    @property
    def plain(self) -> str:
        return plain(self.name)

    @property
    def kind(self) -> str:
        """numpy's letter for the cells' type: "O" for text or a mixture, "M" for times and "m" for durations."""
        return self.cells.dtype.kind

    @property
    def probe(self) -> list[str]:
        """Some cells of text from all over the column, without gaps and the labels of totals."""
        if self.kind != "O":
            return []
        cells = self.cells.array
        filled = np.flatnonzero(~cells.isna())
        texts = (cell_text(cells[row]) for row in filled[:: len(filled) // 40 + 1].tolist())
        return [text for text in texts if not is_missing(text) and not TOTAL.search(text)]

    @property
    def is_text(self) -> bool:
        return share(lambda text: not read_number(text), self.probe) > 0.5

    def coded(self, rows: Any = slice(None)) -> tuple[np.ndarray, list[str]]:
        """Each row's place among the distinct cells, and those as text. An empty one is ""."""
        codes, cells = pd.factorize(self.cells.iloc[rows], use_na_sentinel=False)
        return codes, list(map(cell_text, np.where(cells.isna(), "", cells.to_numpy(object))))

    def map(self, read: Callable[[str], Any], rows: Any = slice(None)) -> np.ndarray:
        """What `read` makes of each row's text. Each distinct text is read once."""
        codes, texts = self.coded(rows)
        return np.array([read(text) for text in texts])[codes]


@dataclass
class Sheet:
    """The rows below a header.

    `decimal` is the decimal mark of the cells that are numbers already, and `surplus` holds the cells that lie to the
    right of the header. `index` names the columns that came from a DataFrame's index.
    """

    columns: list[Column]
    separator: str | None = None
    decimal: str | None = None
    surplus: list[Column] = field(default_factory=list)
    index: tuple[str, ...] = ()
    from_frame: bool = False

    def __len__(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0


def named_columns(names: Sequence[str | None], cells: Iterable[pd.Series]) -> list[Column]:
    """Columns with distinct names, from their headings."""
    names = ["" if name and re.fullmatch(r"Unnamed: \d+", name) else name for name in names]
    shown = [name or f"{'column' if name is None else 'unnamed'} {place + 1}" for place, name in enumerate(names)]
    return list(map(Column, distinct(shown), cells, names, strict=True))


def pick(names: Iterable[str], columns: list[Column]) -> list[Column]:
    """The columns of these names if all are there, else none."""
    places = lookup(names, [column.name for column in columns])
    return [] if None in places else [columns[place] for place in places if place is not None]


def combined(codes: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """A code for each distinct combination of codes, in order of first appearance."""
    for other in others:
        codes = pd.factorize(codes.astype(np.int64) * (int(other.max()) + 1) + other)[0]
    return codes


def first_rows(codes: np.ndarray) -> np.ndarray:
    """Where each code first appears, given that they do so in order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def share(test: Callable[[str], object], texts: list[str]) -> float:
    """The share of the texts that pass a test, or 0 if there are none."""
    return sum(bool(test(text)) for text in texts) / max(len(texts), 1)
