"""From a record of named cells to a time and a number for each of the model's columns."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fc_runtime.card import Card
from fc_runtime.errors import InputError
from fc_runtime.tables import Calendar, ReadOptions, parse_number, parse_time
from fc_runtime.tables.names import key, listing, lookup, tidy
from fc_runtime.tables.numbers import ANSWERS
from fc_runtime.tables.vocabulary import (
    DATE_WORDS,
    PARTS,
    SERIES_NAMES,
    STEP_NAMES,
    VALUE_NAMES,
    is_label_name,
    is_time_name,
    plain,
)

log = logging.getLogger("fc_runtime")
LARGEST = 1e150  # Sums and squares of readings stay finite.
LONGEST_CELL = 400


class Record(dict[str, str]):
    """The cells of a CSV line. Their separator tells what a comma within a number means."""

    separator = ","


class Row(NamedTuple):
    """`time` is None in an undated stream without step numbers. `again` is its second occurrence as clocks go back."""

    time: Any
    values: np.ndarray
    again: Any = None


class Shape(NamedTuple):
    """What the cells of a record are, by position. A record in long form has `labels`, and `values` to go with them."""

    time: list[int]
    columns: dict[int, int]
    labels: list[int]
    values: list[int]


class RowReader:
    def __init__(self, card: Card, options: ReadOptions) -> None:
        self.columns, self.options = card.columns, options
        self._calendar = Calendar.from_dict(card.calendar)
        self.expected = "a time and " * self._calendar.dated + listing(card.columns)
        self._places = {key(name): place for place, name in enumerate(card.columns)}
        self._places |= {name: place for place, name in enumerate(card.columns)}
        self._covariates = set(card.columns) - set(card.series)
        self._by_mark = {mark: replace(options, decimal=mark) for mark in ".,"}
        self._shape = lru_cache(maxsize=16)(self._find_shape)

    def is_header(self, names: Sequence[str]) -> bool:
        """Whether these are the names of a record's cells. The model's columns that they lack are reported."""
        shape = self._find_shape(tuple(names))
        named = [names[place] for place in shape.time]
        timed = any(not name or is_time_name(name) or not any(map(str.isdigit, name)) for name in named)
        if shape.labels and not shape.columns:
            return timed and bool(shape.values) and any(map(self._is_label, names))
        if not shape.columns or (not timed and (named or self._calendar.dated)):
            return False
        if absent := [name for place, name in enumerate(self.columns) if place not in shape.columns]:
            log.warning("The header has no column %s, so its readings count as gaps.", listing(absent))
        return True

    def read(self, record: Mapping[Any, Any] | pd.Series) -> Row:
        if not isinstance(record, Mapping | pd.Series):
            raise InputError(f"A row must map names to values, as a dict does; this is a {type(record).__name__}.")
        names, cells = tuple(map(str, record.keys())), [cell for _, cell in record.items()]
        shape = self._shape(names)
        sources = shape.columns or self._labelled(shape, names, cells)
        values = np.full(len(self.columns), np.nan)
        for column, place in sources.items():
            values[column] = self._number(cells[place], self.columns[column], getattr(record, "separator", ","))
        if shape.time:
            return self._timed([cells[place] for place in shape.time], [names[place] for place in shape.time], values)
        if isinstance(record, pd.Series) and isinstance(record.name, pd.Timestamp):
            return self._timed([record.name], [""], values)
        if self._calendar.dated or self.options.explicit("time_col"):
            raise InputError(f"The row has no time. Give it under {self.options.time_col or 'time'!r}.")
        return Row(None, values)

    def _timed(self, cells: list[Any], names: list[str], values: np.ndarray) -> Row:
        numbered = PARTS.get(plain(names[0])) == "year" and all(_text(cell).isdecimal() for cell in cells)
        text = ("-" if numbered else " ").join(_text(cell).zfill(2 * numbered) for cell in cells)
        time = parse_time(text, self._calendar, self.options)
        if self.options.timezone and self._calendar.dated:
            later = time.to_pydatetime().replace(fold=1)
            zoneless = replace(self.options, timezone=None)
            if later.utcoffset() < time.utcoffset() and parse_time(text, self._calendar, zoneless).tz is None:
                return Row(time, values, time + (time.utcoffset() - later.utcoffset()))
        return Row(time, values)

    def _number(self, cell: Any, column: str, separator: str) -> float:
        text, options = _text(cell), self.options
        cell = ANSWERS.get(key(text), cell) if column in self._covariates else cell
        if not options.explicit("decimal") and separator != "\t":
            by_comma = separator == ";" and (options.decimal == "," or ("," in text and "." not in text))
            options = self._by_mark["," if by_comma else "."]
        try:
            value = parse_number(cell, options, column=column)
        except InputError as error:
            raise InputError(f"In {listing([column])}, {error}") from error
        return value if abs(value) < LARGEST else math.nan

    def _labelled(self, shape: Shape, names: Sequence[str], cells: Sequence[Any]) -> dict[int, int]:
        """In long form, the cell that each of the model's columns has in this record."""
        label = "/".join(tidy(_text(cells[place])) for place in shape.labels)
        found = {self._place(f"{label}/{name}"): place for place, name in enumerate(names)}
        rest = [place for place in shape.values if self._place(f"{label}/{names[place]}") is None]
        if len(usual := [place for place in rest if plain(names[place]) in VALUE_NAMES] or rest) == 1:
            found[self._place(label)] = usual[0]
        if not (sources := {column: place for column, place in found.items() if column is not None}):
            given = (
                f"is for {listing([label])}" if shape.labels and shape.values else f"has {listing(names) or 'no cells'}"
            )
            raise InputError(f"The row {given}, but the model's columns are {listing(self.columns)}.")
        return sources

    def _place(self, name: str) -> int | None:
        return self._places.get(name, self._places.get(key(name)))

    def _is_label(self, name: str) -> bool:
        given = self.options.id_col.split(",") if self.options.id_col else []
        return is_label_name(name) or key(name) in map(key, given)

    def _find_shape(self, names: tuple[str, ...]) -> Shape:
        names = tuple(tidy(name[:LONGEST_CELL]) for name in names)
        columns = {column: place for column, place in enumerate(lookup(self.columns, names)) if place is not None}
        free = sorted(set(range(len(names))) - set(columns.values()))
        time = self._named(self.options.time_col, names)
        if not time and not self.options.explicit("time_col"):
            time = self._time_places(names, free)
        free = [place for place in free if place not in time]
        labels = self._named(self.options.id_col, names)
        labels = labels or [place for place in free if plain(names[place]) in SERIES_NAMES][:1]
        labels = labels or [place for place in free if is_label_name(names[place])] or free[:1]
        values = self._named(self.options.value_col, names) or [place for place in free if place not in labels]
        return Shape(time, columns, labels, values)

    def _time_places(self, names: Sequence[str], free: list[int]) -> list[int]:
        by_name = {plain(names[place]): place for place in reversed(free)}
        by_part = {PARTS[name]: place for name, place in by_name.items() if name in PARTS}
        timely = [place for place in free if is_time_name(names[place])]
        if not self._calendar.dated:
            return [place for place in timely if plain(names[place]) in {*STEP_NAMES, "t", "time", "period"}][:1]
        if "date" in by_name and "time" in by_name:
            return [by_name["date"], by_name["time"]]
        if dates := [place for place in timely if plain(names[place]) in DATE_WORDS | {"time"}]:
            return dates[:1]
        if "year" in by_part:
            return [by_part[part] for part in ("year", "month", "day") if part in by_part]
        return (timely or [place for place in free if place == 0])[:1]

    @staticmethod
    def _named(option: str | None, names: Sequence[str]) -> list[int]:
        """The cells that an option such as `time_col` names, if all of them are there."""
        for parts in ([option], option.split(",")) if option else ():
            if None not in (places := lookup(parts, names)):
                return [place for place in places if place is not None]
        return []


def _text(cell: Any) -> str:
    if isinstance(cell, list | dict) or (isinstance(cell, int) and abs(cell) > LARGEST):
        raise InputError(f"A cell must be a number or a text, not {'so large' if isinstance(cell, int) else 'nested'}.")
    if len(text := str(cell)) > LONGEST_CELL:
        raise InputError(f"The cell {listing([text])} is too long to be a time or a number.")
    return text
