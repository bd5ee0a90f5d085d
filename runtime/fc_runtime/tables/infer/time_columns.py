"""Finding the column, or the columns, that tell the time of each row."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base.calendar import months_of
from ..base.names import listing
from ..base.numbers import is_missing, read_number
from ..base.request import Column, Request, as_text, cell_text, pick
from ..base.spellings import (
    CLOCK_PARTS,
    DAY,
    NUMBERED,
    PART_LETTERS,
    TIME_OF_DAY,
    is_time,
    read_clock,
    spell_clock,
    spell_date,
)
from ..base.vocabulary import (
    DATE_WORDS,
    FOOTNOTE,
    PARTS,
    STEP_NAMES,
    TOTAL,
    is_label_name,
    is_time_name,
    plain,
)
from .dates import NO_TIME, Times, add_clocks, from_numbers, from_text, from_texts, from_timestamps

DOUBTFUL_DATE = re.compile(r"\d{4}[-/]\d+|(0[1-9]|1[0-2])\.(19|20)\d\d|(19|20)\d\d\.(0[1-9]|1[0-2])")
DATE_SHAPE = r"\d+[-/.]\d+[-/.]\d+|\d+[-/ ][^\W\d]{3,}[-/ ]\d+"


@dataclass(frozen=True)
class TimeColumns:
    """The time of each row, and the column that each part of it was read from."""

    times: Times
    parts: dict[str, Column]

    @property
    def columns(self) -> list[Column]:
        return list(self.parts.values())


def find_time_columns(columns: list[Column], request: Request) -> TimeColumns | None:
    """The time as the model had it, else by --time-col, by dates, by a year with its parts, or by named numbers."""
    taken = request.named_by("id_col", columns) + request.named_by("value_col", columns)
    free = [column for column in columns if column not in taken and not request.wants(column.name)]
    labelled = bool(taken) or any(is_label_name(column.name) or is_text(column) for column in columns)
    named = request.named_by("time_col", columns)
    found = _as_trained(columns, request) or _search(named, free, request, forced=True)
    if not found and request.options.explicit("time_col"):
        raise _unreadable(named[0])
    if found := found or _search(free, free, request, forced=False, labelled=labelled):
        return _filled_down(_with_clock(found, list(dict.fromkeys(named + free)), request), columns)
    for column in free:
        if is_text(column) and _meant_as_time(column, first=column is columns[0]):
            raise _unreadable(column)
    return None


def _as_trained(columns: list[Column], request: Request) -> TimeColumns | None:
    names = {part: name for part, name in request.dialect.time.items() if part not in TIME_OF_DAY}
    if request.options.explicit("time_col") or not (picked := pick(names.values(), columns)):
        return None
    parts = dict(zip(names, picked, strict=True))
    times = _steps(_numbers(picked[0]) / request.dialect.step) if "step" in parts else _dates(parts, request)
    return TimeColumns(times, parts) if times and times.known.mean() > 0.5 else None


def _dates(parts: dict[str, Column], request: Request) -> Times | None:
    if not (column := parts.get("date")):
        # The year is often written only where it changes.
        year = replace(parts["year"], cells=parts["year"].cells.ffill())
        texts, codes = _spelled(spell_date, parts | {"year": year})
        return from_texts(texts, request).take(codes)
    if column.cells.dtype.kind == "M":
        return from_timestamps(pd.DatetimeIndex(column.cells))
    if _holds_dates(column):
        return from_text(as_text(column.cells), request)
    return from_numbers(_numbers(column), column.name, request)


def _spelled(spell: Callable[[dict[str, str]], str], parts: dict[str, Column]) -> tuple[list[str], np.ndarray]:
    """The text of each distinct row of these columns, and which of them each row has."""
    rows = pd.DataFrame({part: as_text(column.cells).fillna("") for part, column in parts.items()})
    codes = rows.groupby(list(parts), sort=False).ngroup().to_numpy()
    return [spell(dict(zip(parts, row, strict=True))) for row in rows.drop_duplicates().to_numpy()], codes


def _filled_down(found: TimeColumns, columns: list[Column]) -> TimeColumns:
    """Long form often gives a time only on the first of its rows, as merged cells do."""
    if found.times.known.mean() > 0.7:
        return found
    blank = np.all([column.cells.isna() for column in found.columns], axis=0)
    for column in columns:
        if column not in found.columns and is_text(column):
            continued = blank & column.cells.notna().to_numpy()
            if continued.mean() >= 0.3:
                return replace(found, times=_carried(found.times, continued))
    return found


def _carried(times: Times, blank: np.ndarray) -> Times:
    """The times, where each blank row repeats the last row above it that has one."""
    rows = np.arange(len(blank))
    return times.take(np.where(blank, np.maximum.accumulate(np.where(times.known, rows, 0)), rows))


def _probe(column: Column) -> list[str]:
    """Some filled cells from all over a column."""
    if column.cells.dtype.kind not in "O":
        return []
    cells = column.cells.dropna()
    texts = map(cell_text, cells.iloc[:: len(cells) // 40 + 1])
    return [text for text in texts if not is_missing(text) and not TOTAL.search(text)]


def is_text(column: Column) -> bool:
    probe = _probe(column)
    return sum(not read_number(text) for text in probe) > len(probe) / 2


def _holds_dates(column: Column) -> bool:
    if column.cells.dtype.kind == "M":
        return bool(column.cells.notna().any())
    probe = [text for text in _probe(column) if re.search(r"\d", text)]
    if is_time_name(column.name) and probe and all(map(DOUBTFUL_DATE.fullmatch, probe)):
        return True
    return sum(not read_number(text) and is_time(text) for text in probe) >= max(len(probe) / 2, 1)


def _meant_as_time(column: Column, *, first: bool) -> bool:
    """Whether text that was not read as times looks like them, so that it would be wrong to go on without dates."""
    probe, named = _probe(column), is_time_name(column.name)
    shape = DATE_SHAPE + r"|\d+[-/]\w+$|.*\b(19|20)\d\d\b" * named
    shaped = sum(bool(re.match(shape, text)) for text in probe) > len(probe) / 2
    return plain(column.name) in DATE_WORDS or (shaped and (first or named))


def _unreadable(column: Column) -> InputError:
    example = listing(_probe(column)[:1] or column.cells.iloc[:1])
    return InputError(
        f"Cannot read {example} in {listing([column.name])} as a time. "
        "Write dates like 2024-01-31, or name another column with --time-col."
    )


def _numbers(column: Column) -> np.ndarray:
    if column.cells.dtype.kind in "fiu":
        return column.cells.to_numpy(float, na_value=np.nan)
    if column.cells.dtype.kind == "m":
        return column.cells.dt.total_seconds().to_numpy()
    texts = as_text(column.cells).str.replace(",", ".").str.replace(f"^[^\\d.-]+|{FOOTNOTE}$", "", regex=True)
    return pd.to_numeric(texts, errors="coerce").to_numpy(float)


def _named_parts(columns: list[Column]) -> dict[str, Column]:
    return {PARTS[plain(column.name)]: column for column in columns[::-1] if plain(column.name) in PARTS}


def _search(
    columns: list[Column], others: list[Column], request: Request, *, forced: bool, labelled: bool = True
) -> TimeColumns | None:
    """Look for the date or the step in `columns`. The parts that go with a year may also be in `others`."""
    dates, found = [column for column in columns if _holds_dates(column)], None
    if len(dates) > 1:
        dates.sort(key=lambda column: (-round(np.log2(column.cells.nunique())), not is_time_name(column.name)))
    if dates and (times := _dates({"date": dates[0]}, request)):
        found, ticks = TimeColumns(times, {"date": dates[0]}), times.ticks[times.known]
        if forced or len(ticks) == 1 or (len(ticks) > len(times.ticks) / 10 and ticks.min() < ticks.max()):
            return found
        found = found if is_time_name(dates[0].name) else None
        if found and _with_clock(found, others, request) is not found:
            return found
    if "year" in _named_parts(columns) and (assembled := _from_parts(columns + others, request)):
        return assembled
    named = [
        column
        for column in columns
        if forced or is_time_name(column.name) or (column.cells.dtype.kind == "m" and not column.named)
    ]
    named.sort(key=lambda column: plain(column.name) not in DATE_WORDS | STEP_NAMES)
    for column in dict.fromkeys(named + columns[: len(columns) > 1 or bool(request.wanted)]):
        if times := _from_number_column(column, request, forced=forced, named=column in named, labelled=labelled):
            return TimeColumns(times, {"date" if times.dated else "step": column})
    return found


def _from_parts(columns: list[Column], request: Request) -> TimeColumns | None:
    """A year with a month and day, a quarter, a week or a day of the year."""
    named = _named_parts(columns)
    years = pd.Series(_numbers(named["year"])).dropna()
    if not years.between(1000, 2999).mean() > 0.8 and not ("month" in named and years.between(0, 99).all()):
        return None
    if "day" in named and not {"month", "week"} & named.keys():
        named["yearday"] = named["day"]
    if "day" not in named and "week" in named and np.nanmax(_numbers(named["week"]), initial=0) > 6:
        named.pop("month", None)
    for column in pick(["period"], columns) * (not named.keys() & PART_LETTERS):
        named["quarter" if column.cells.nunique() <= 4 else "month"] = column
    if not (part := next((part for part in PART_LETTERS if part in named), None)):
        return None
    parts = {name: named[name] for name in ("year", part, "day" * (part == "month")) if name in named}
    if not (times := _dates(parts, request)) or times.known.mean() < 0.5:
        return None
    apart = np.diff(months_of(times.ticks[times.known]))
    if {-11, 13} <= {*apart.tolist()} and np.isin(apart, (-11, 0, 1, 13)).mean() > 0.9:
        raise InputError(
            f"The months run on through January within one {listing([parts['year'].name])}, as in a fiscal year, so "
            "the rows are out of calendar order. Give each row its calendar year, or a date."
        )
    return TimeColumns(times, parts)


def _from_number_column(column: Column, request: Request, *, forced: bool, named: bool, labelled: bool) -> Times | None:
    name, probe = plain(column.name), _probe(column)
    if probe and named and all(map(NUMBERED.fullmatch, probe)):
        return _steps(_numbers(column))
    if is_text(column):
        return None
    values = _numbers(column)
    known = values[np.isfinite(values)]
    if len(known) < max(len(values) / 2, 1) or np.abs(known).max() > 1e19:
        return None
    rises = np.diff(known)
    ordered = bool((rises > 0).all() or (rises < 0).all())
    if not named:
        # Under any other name, only dates such as 20200131 and Unix times whole minutes apart are unmistakable.
        unix = 1e9 < known.min() < 2.2e9 and len(known) > 2 and not (rises % 60).any()
        years = column.heading is None and 1800 < known[0] < 2100 and (rises == 1).all()
        if not (ordered and (unix or years or 19_000_101 <= known.min() <= known.max() <= 21_001_231)):
            return None
        times = from_numbers(values, "", request)
        return times if times and times.known.sum() == len(known) else None
    distinct = np.unique(known)
    counts = name in STEP_NAMES and (ordered or known.min() > 1e5 or np.ptp(known) < 10 * len(distinct))
    years = PARTS.get(name) == "year" and known.min() >= 1000
    sure = forced or counts or years or name in DATE_WORDS or column.cells.dtype.kind == "m"
    gaps = np.diff(distinct)
    even = len(gaps) == 0 or (np.abs(gaps / np.median(gaps) - 1) < 0.25).mean() >= 0.6
    if not (sure or (even and (ordered or (labelled and len(distinct) > 2))) or (ordered and known.min() > 1e5)):
        return None
    undated = request.calendar is not None and not request.calendar.dated and known.max() < 1e5
    if name not in STEP_NAMES - {"ds"} and not undated:
        hint = "year" if PARTS.get(name) == "year" else column.name
        if (name != "t" or forced or known.min() > 1e8) and (times := from_numbers(values, hint, request)):
            return times
    if not sure and not (even and name in {*PARTS, *STEP_NAMES, "t", "time", "period", "timestamp", "epoch"} - {"min"}):
        return None
    if not (known % 1).any() and np.abs(known).max() < 2**53:
        return _steps(values)
    if len(gaps) and even and (forced or name != "t" or known[0] == 0):
        request.understood.append(f"steps of {np.median(gaps):.6g} in {listing([column.name])}")
        request.found.step = float(max(np.median(gaps), np.abs(known).max() / 2**52))
        return _steps(values / request.found.step)
    return None


def _steps(values: np.ndarray) -> Times:
    return Times(np.where(np.abs(values) < 2**53, values.round(), NO_TIME).astype(np.int64), dated=False)


def _with_clock(found: TimeColumns, columns: list[Column], request: Request) -> TimeColumns:
    """Add the time of day from other columns, where the dates have none."""
    times, ticks = found.times, found.times.ticks[found.times.known]
    if (
        not times.dated
        or times.grain != "d"
        or (ticks % DAY).any()
        or not len(ticks)
        or found.parts.keys() & TIME_OF_DAY
    ):
        return found
    blank = found.columns[0].cells.isna().to_numpy()
    finer = len(pd.unique(ticks)) < len(ticks) or len(ticks) == 1 or bool(blank.mean() > 0.3)
    finer = finer or bool(request.calendar and request.calendar.dated and request.calendar.length < DAY)
    names = {part: name for part, name in request.dialect.time.items() if part in TIME_OF_DAY}
    trained = dict(zip(names, pick(names.values(), columns), strict=False))
    for parts in filter(None, (trained, *_clocks([each for each in columns if each not in found.columns], finer))):
        # The date is often written only where it changes.
        timed = add_clocks(_carried(times, blank), *_spelled(spell_clock, parts))
        if timed.known.sum() > 0.8 * len(ticks):
            return TimeColumns(timed, found.parts | parts)
    return found


def _clocks(columns: list[Column], finer: bool) -> Iterator[dict[str, Column]]:
    """The columns that may hold the time of day. Unless rows are `finer` than days, only one called "time" does."""
    for column in columns:
        name, named = plain(column.name), is_time_name(column.name)
        probe = _probe(column) if finer or name == "time" else []
        clocks = sum(bool(read_clock(text)) and (named or not read_number(text)) for text in probe)
        digits = max(map(len, probe), default=0) if finer and all(map(str.isdecimal, probe)) else 0
        if clocks > 0.8 * len(probe) or (column.cells.dtype.kind == "m" and named):
            yield {"clock": column}
        elif name in ("time", "hhmm", "hour") and digits in (3, 4, 6):
            yield {"hhmmss" if digits == 6 else "hhmm": column}
    named_parts = dict(zip(["hour"], pick(["time"], columns), strict=False)) | _named_parts(columns)
    parts = list(takewhile(named_parts.get, CLOCK_PARTS)) if finer else []
    for count in range(len(parts), 0, -1):
        yield {part: named_parts[part] for part in parts[:count]}
