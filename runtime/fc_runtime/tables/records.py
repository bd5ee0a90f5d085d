"""Applying a schema to one row at a time, as a stream must, by the very rules that read a file."""

import logging
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from .base.calendar import Calendar
from .base.cells import NUMBER, TIME, cell_text, kind_of, named_columns, pick, stored_cell
from .base.names import Places, key, listing, tidy
from .base.numbers import ANSWERS, category, declared_missing, is_missing, proven_marks, read_number
from .base.options import ReadOptions
from .base.request import Request
from .base.spellings import TIME_OF_DAY, spell_clock, spell_date
from .base.vocabulary import VALUE_NAMES, is_label_name, is_time_name
from .base.zones import ahead_of_utc, find_zone, offset_name, to_tick, to_time
from .infer.dates import NO_TIME, Times, from_numbers, from_texts
from .infer.labels import find_label_columns
from .infer.roles import COUNT, may_stand_for
from .infer.sampling import find_sampling
from .infer.time_columns import find_time_columns
from .infer.values import customary_mark
from .schema import Schema

log = logging.getLogger("fc_runtime")
LARGEST = 1e150  # Sums and squares of readings stay finite.
LONGEST_CELL = 400
PLAIN_NUMBER = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]{1,20})?(?:e-?[0-9]{1,2})?")
USUAL_TIME_NAMES = ("time", "date", "timestamp")
PLAIN_ISO = re.compile(r"[12]\d{3}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[-+](0\d|1[0-4]):[0-5]\d)?)?")


class Row(NamedTuple):
    """`time` is None where an undated row has no step number. `again` is its second occurrence as clocks go back."""

    time: Any
    label: str
    values: list[float]
    again: Any = None

    @property
    def given(self) -> dict[int, float]:
        return {place: value for place, value in enumerate(self.values) if value == value}


class Positions(NamedTuple):
    """Where a record has each part of its time, its label and the other columns; and its sources without a label."""

    time: dict[str, int]
    labels: list[int]
    columns: dict[str, int]
    sources: list[tuple[str, int, int]]


class RowReader:
    """With the schema's labels, a row has the values of its fields; without, those of its fixed columns."""

    def __init__(self, schema: Schema, options: ReadOptions, label: str | None = None) -> None:
        self.schema, self._request, self._label = schema, schema.request(options), schema.label(label or "")
        self.options = self._request.options
        self.expected = "a time and " * schema.calendar.dated + listing(schema.fields)
        columns, declared = list(map(schema.column, schema.fields)), declared_missing(self.options.na_values)[1]
        texts = schema.categories
        self._categories = {field: Places(texts[name]) for field, name in enumerate(columns) if name in texts}
        self._gaps = [
            {*declared, *(code for name, code in self.options.sentinels if name in names)}
            for names in zip(schema.fields, columns, strict=True)
        ]
        self._fields, self._names = Places(schema.fields), Places(schema.names)
        self._positions: dict[tuple[str, ...], Positions] = {}

    def is_header(self, names: Sequence[str]) -> bool:
        """Whether these are the names of a record's cells. The model's columns that they lack are reported."""
        schema, names = self.schema, [tidy(name[:LONGEST_CELL]) for name in names]
        given = [*schema.label_columns, *(self.options.id_col or "").split(",")]
        long = any(is_label_name(name) or name in filter(None, given) for name in names)
        found = {self._fields[name] for name in names} - {None}
        if not (found or long or any(self._names[name] is not None for name in names)):
            return False
        timed = any(is_time_name(name) or name in schema.dialect.time.values() for name in names)
        if any(kind_of(name) == TIME for name in names) or (len(names) == 1 and (schema.calendar.dated or not found)):
            return False
        if not timed and (schema.calendar.dated or not found) and any(kind_of(name) == NUMBER for name in names):
            return False
        optional = (*schema.static, schema.sole)
        absent = [name for at, name in enumerate(schema.fields) if at not in found and name not in optional]
        if found and absent:
            log.warning("The header has no column %s, so its readings count as gaps.", listing(absent))
        return True

    def read(self, record: Mapping[Any, Any] | pd.Series, separator: str | None = ",") -> list[Row]:
        """A row for each label that the record tells of. The `separator` of a line tells what 1,234 means."""
        if not (isinstance(record, (dict, Mapping)) or hasattr(record, "to_frame")):
            raise InputError(f"A row must map names to values, as a dict does; this is a {type(record).__name__}.")
        names, given = tuple(map(str, record.keys())), [cell for _, cell in record.items()]
        if isinstance(index := getattr(record, "name", None), datetime):
            names, given = ("", *names), [index, *given]
        cells = list(map(_checked, given))
        at = self._positions.get(names) or self._usual_positions(names, cells) or self._find_positions(names, cells)
        label = self.schema.label("/".join(tidy(_text(cells[place])) for place in at.labels)) if at.labels else ""
        if at.labels and not label:
            raise InputError(f"The row has no label in {listing(names[place] for place in at.labels)}.")
        if not (sources := list(self._sources(at.columns, label)) if label else at.sources):
            what = f"is for {listing([label])}" if label and at.columns else f"has {listing(names) or 'no cells'}"
            raise InputError(f"The row {what}, but the model's columns are {listing(self.schema.fields)}.")
        time, again = self._time(at.time, names, cells)
        if "date" in at.time and isinstance(stamp := given[at.time["date"]], datetime) and stamp.tzinfo:
            time = time if self.options.timezone else time.astimezone(stamp.tzinfo)  # Keep its rules.
        if texts := [cell for _, _, place in sources if place >= 0 and isinstance(cell := cells[place], str)]:
            self._learn_decimal(texts, separator)
        rows: dict[str, list[float]] = {}
        for own, field, place in sources:
            row = rows.get(own) or rows.setdefault(own, [math.nan] * len(self._gaps))
            row[field] = 1.0 if place < 0 else self._value(cells[place], field, separator)
        return [Row(time, own, values, again) for own, values in rows.items() if self._label in ("", own)]

    def _sources(self, columns: dict[str, int], label: str) -> Iterator[tuple[str, int, int]]:
        """The label, the field and the cell of each value. A column goes by its field's name, or by its series'."""
        schema = self.schema
        for name, place in columns.items():
            if schema.labels and (field := self._fields[name or schema.sole or ""]) is not None:
                yield label or self._label, field, place
            elif (position := self._names["/".join(filter(None, (label, name)))]) is not None:
                own, field = divmod(position, len(schema.fields))
                yield schema.labels[own] if schema.labels else "", field, place

    def _usual_positions(self, names: tuple[str, ...], cells: list[Any]) -> Positions | None:
        """Those of a record with the model's own columns, which need no search, and so no pandas."""
        schema, options = self.schema, self.options
        columns = {name: place for place, name in enumerate(names) if name in schema.fields}
        labels = [names.index(name) for name in schema.label_columns if name in names and schema.labels]
        rest = [place for place, name in enumerate(names) if name not in columns and place not in labels]
        chosen = options.aggregate == COUNT or any(map(options.explicit, ("time_col", "id_col", "value_col")))
        if chosen or len(rest) > 1 or (labels and len(labels) < len(schema.label_columns)):
            return None
        time = {"date" if schema.calendar.dated else "step": place for place in rest}
        for part, place in time.items():
            trained = schema.dialect.time == {part: names[place]}
            usual = part == "date" and names[place] in USUAL_TIME_NAMES and _iso_time(_text(cells[place]))
            if not (trained or usual):
                return None
        return self._kept(names, Positions(time, labels, columns, list(self._sources(columns, ""))))

    def _kept(self, names: tuple[str, ...], at: Positions) -> Positions:
        self._positions = dict(list(self._positions.items())[-15:]) | {names: at}
        return at

    def _find_positions(self, names: tuple[str, ...], cells: list[Any]) -> Positions:
        """As in a file of this one row. A long table's values are named "", and a count is at place -1."""
        schema, request = self.schema, self.schema.request(replace(self.options, date_order="dmy"))
        stored = [pd.Series([None if cell == "" else cell], dtype=object) for cell in cells]
        columns = named_columns([tidy(name[:LONGEST_CELL]) for name in names], stored)
        timing = find_time_columns(columns, request)
        time = timing.parts if timing else {}
        free = [column for column in columns if column not in time.values()]
        labels = find_label_columns(free, timing.times if timing else None, request)
        free = [column for column in free if column not in labels]
        found = {column.name: columns.index(column) for column in free}
        if self.options.aggregate == COUNT and COUNT not in found:
            found["" if labels or schema.labels else COUNT] = -1
        elif (labels or schema.labels) and not pick([schema.sole or ""], free * bool(schema.labels)):
            free = [each for each in free if not (request.wants(each.name) or request.goes_beside(each))]
            usual = [each for each in free if each.plain in VALUE_NAMES or each.name == schema.sole]
            others = [each for each in free if not each.is_text and (labels or may_stand_for(each.name, schema.sole))]
            if len(values := request.named_by("value_col", free) or usual or others or free * bool(labels)) == 1:
                found[""] = found[values[0].name]
        places = {part: columns.index(column) for part, column in time.items()}
        at = Positions(places, list(map(columns.index, labels)), found, list(self._sources(found, "")))
        settled = timing.times.known[0] if timing else not schema.calendar.dated
        return self._kept(names, at) if settled and (labels or at.sources) else at

    def _time(self, places: dict[str, int], names: tuple[str, ...], cells: list[Any]) -> tuple[Any, Any]:
        if not places:
            if self.schema.calendar.dated or self.options.explicit("time_col"):
                raise InputError(f"The row has no time. Give it under {self.options.time_col or 'time'!r}.")
            return None, None
        if len(places) == 1 and (place := places.get("date")) is not None:
            return _parse_time(_text(cells[place]), names[place], self._request)
        parts = {part: _text(cells[place]) for part, place in places.items()}
        text, name = parts["step"] if "step" in parts else spell_date(parts), names[next(iter(places.values()))]
        if parts.keys() & TIME_OF_DAY:
            text = f"{_parse_time(text, name, self._request)[0]:%Y-%m-%d} {spell_clock(parts)}"
        return _parse_time(text, name, self._request)

    def _learn_decimal(self, texts: list[str], separator: str | None) -> None:
        """A number such as 1,5 settles the rest of its row, and the rows that follow."""
        if self._has_points(separator) and all(map(PLAIN_NUMBER.fullmatch, texts)):
            return
        marks, request = proven_marks(map(read_number, texts)), self._request
        if len(marks) == 1 and (request.options.decimal not in marks or separator != request.dialect.separator):
            request.options = replace(request.options, decimal=next(iter(marks)))
            request.dialect = replace(request.dialect, separator=separator)

    def _has_points(self, separator: str | None) -> bool:
        request = self._request
        return (request.options.decimal, request.dialect.separator) == (".", separator) and self.options.decimal != ","

    def _value(self, cell: Any, field: int, separator: str | None) -> float:
        if field in self._categories:
            return math.nan if (place := self._categories[field][category(_text(cell))]) is None else place
        if isinstance(cell, str):
            plain = self._has_points(separator) and PLAIN_NUMBER.fullmatch(cell)
            cell = float(cell) if plain else self._number(cell, self.schema.fields[field], separator)
        return math.nan if cell is None or cell in self._gaps[field] or not abs(cell) < LARGEST else cell

    def _number(self, text: str, field: str, separator: str | None) -> float | None:
        options = self.options
        if options.na_values and key(text) in declared_missing(options.na_values)[0]:
            return None
        number, mark = read_number(text) or read_number(ANSWERS.get(key(text), "")), options.decimal or "."
        if number and number.doubtful and not options.explicit("decimal"):
            mark = customary_mark(text, separator, self._request)
        value = number.value(mark, self.schema.dialect.units.get(self.schema.column(field), "")) if number else None
        if value is None and not is_missing(text):
            raise InputError(
                f"In {listing([field])}, {listing([text])} is not a number. If it is a gap, add it to --na-values."
            )
        return value


def parse_time(cell: object, calendar: Calendar, options: ReadOptions | None = None) -> Any:
    """One cell as a timestamp, or as a step number for an undated calendar."""
    return _parse_time(str(cell).strip(), "", Request(options or ReadOptions(), calendar=calendar))[0]


def calendar_from(time: datetime, schema: Schema, options: ReadOptions) -> Calendar:
    """The schema's calendar in the phase and the zone of a first row."""
    offsets = np.array([ahead_of_utc(time)]) if time.tzinfo else None
    times = Times(np.array([to_tick(time)]), offsets=offsets, zone=getattr(time.tzinfo, "key", None))
    return find_sampling(times, None, schema.request(options)).calendar


def _parse_time(text: str, name: str, request: Request) -> tuple[Any, Any]:
    """The time, and its second occurrence if the clocks repeat it."""
    zone = request.options.timezone
    if not request.dated:
        digits = re.fullmatch(r"[a-z]*[ _]?(-?\d{1,15}(\.\d*)?)", text.replace(",", "."), re.I)
        if not digits or (request.dialect.step == 1 and float(digits[1]) % 1):
            raise InputError(f"{listing([text])} is not a step number.")
        return round(float(digits[1]) / request.dialect.step), None
    time = _iso_time(text) or _spelled_time(text, name, request)
    if not zone:
        return time, None
    # A time that the clocks skipped keeps the offset from before.
    first, second = (time if time.tzinfo else time.replace(tzinfo=find_zone(zone), fold=fold) for fold in (0, 1))
    repeated = ahead_of_utc(first) > ahead_of_utc(second)
    return first.astimezone(UTC).astimezone(find_zone(zone)), second if repeated else None


def _iso_time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if PLAIN_ISO.fullmatch(text) else None
    except ValueError:
        return None


def _spelled_time(text: str, name: str, request: Request) -> datetime:
    number = re.fullmatch(r"-?[0-9]{1,19}(\.[0-9]*)?", text) and not re.fullmatch(r"\d{4}\.(0[1-9]|1[0-2])", text)
    times = from_numbers(np.array([float(text)]), name, request) if number else from_texts([text], request)
    request.understood.clear()
    if times is None or times.ticks[0] == NO_TIME:
        raise InputError(f"{listing([text])} is not a date or a time. Write it like 2024-01-31 or 2024-01-31T14:30.")
    if (order := request.learned.get("date_order")) and request.found.date_shape != request.dialect.date_shape:
        request.options = replace(request.options, date_order=order)
        request.dialect = replace(request.dialect, date_shape=request.found.date_shape)
    zone = None if times.offsets is None else find_zone(offset_name(int(times.offsets[0])))
    return to_time(times.ticks[0]).replace(tzinfo=zone)


def _checked(cell: Any) -> float | str | None:
    if isinstance(cell, float) or (type(cell) is int and abs(cell) < 2**53):
        return float(cell)
    if isinstance(cell, (list, dict)) or (isinstance(cell, int) and abs(cell) > LARGEST):
        raise InputError(f"A cell must be a number or a text, not {'so large' if isinstance(cell, int) else 'nested'}.")
    cell = str(cell) if type(cell) in (str, datetime, date) else stored_cell(cell)
    if isinstance(cell, str) and len(cell) > LONGEST_CELL:
        raise InputError(f"The cell {listing([cell])} is too long to be a time or a number.")
    return cell


def _text(cell: float | str | None) -> str:
    return "" if cell is None or cell != cell else cell_text(cell).strip()
