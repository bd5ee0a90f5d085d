"""Finding the column, or the columns, that tell the time of each row."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base.calendar import months_of
from ..base.cells import TIME, Column, combined, first_rows, kind_of, pick, share
from ..base.names import listing
from ..base.numbers import read_number
from ..base.request import Request
from ..base.spellings import CLOCK_PARTS, DAY, NUMBERED, PART_LETTERS, TIME_OF_DAY, read_clock, spell_clock, spell_date
from ..base.vocabulary import DATE_WORDS, FOOTNOTE, PARTS, STEP_NAMES, is_label_name, is_time_name
from .dates import NO_TIME, Times, add_clocks, from_column, from_numbers, from_texts, from_timestamps

DOUBTFUL_DATE = re.compile(r"\d{4}[-/]\d+|(0[1-9]|1[0-2])\.(19|20)\d\d|(19|20)\d\d\.(0[1-9]|1[0-2])")
DATE_SHAPE = r"\d+[-/.]\d+[-/.]\d+|\d+[-/ ][^\W\d]{3,}[-/ ]\d+"
COUNTING_NAMES = {*PARTS, *STEP_NAMES, "t", "time", "period", "timestamp", "epoch"} - {"min"}


class TimeColumns(NamedTuple):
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
    named = request.named_by("time_col", columns)
    found = _as_trained(columns, request) or _search(named, free, request, forced=True, labelled=True)
    if not found and request.options.explicit("time_col"):
        raise _unreadable(named[0])
    if not found:
        labelled = bool(taken) or any(is_label_name(column.name) or column.is_text for column in columns)
        found = _search(free, free, request, forced=False, labelled=labelled)
    if found:
        return _filled_down(_with_clock(found, list(dict.fromkeys(named + free)), request), columns)
    # It would be wrong to go on without dates where text that was not read as times looks like them.
    for column in (each for each in free if each.is_text):
        shape = DATE_SHAPE + r"|\d+[-/]\w+$|.*\b(19|20)\d\d\b" * (says_time := is_time_name(column.name))
        shaped = (says_time or column is columns[0]) and share(re.compile(shape).match, column.probe) > 0.5
        if shaped or column.plain in DATE_WORDS:
            raise _unreadable(column)
    return None


def _unreadable(column: Column) -> InputError:
    return InputError(
        f"Cannot read {listing(column.probe[:1] or column.cells[:1])} in {listing([column.name])} as a time. "
        "Write dates like 2024-01-31, or name another column with --time-col."
    )


def _trained_parts(columns: list[Column], request: Request, *, clock: bool) -> dict[str, Column]:
    """The columns in which the training file had the time of day, or else the rest of the time, if all are there."""
    names = {part: name for part, name in request.dialect.time.items() if (part in TIME_OF_DAY) == clock}
    return dict(zip(names, pick(names.values(), columns), strict=False))


def _as_trained(columns: list[Column], request: Request) -> TimeColumns | None:
    if request.options.explicit("time_col") or not (parts := _trained_parts(columns, request, clock=False)):
        return None
    times = _steps(_numbers(parts["step"]) / request.dialect.step) if "step" in parts else _dates(parts, request)
    return TimeColumns(times, parts) if times and times.known.mean() > 0.5 else None


def _search(
    columns: list[Column], others: list[Column], request: Request, *, forced: bool, labelled: bool
) -> TimeColumns | None:
    """Look for the date or the step in `columns`. The parts that go with a date or a year may also be in `others`."""
    dates, last_resort = list(filter(_holds_dates, columns)), None
    if len(dates) > 1:
        dates.sort(key=lambda column: (-round(np.log2(column.cells.nunique())), not is_time_name(column.name)))
    if dates and (times := _dates({"date": dates[0]}, request)):
        found, ticks = TimeColumns(times, {"date": dates[0]}), times.ticks[times.known]
        if forced or len(ticks) == 1 or (len(ticks) > len(times.ticks) / 10 and np.ptp(ticks)):
            return found
        # The date is seldom there or never changes, which is natural only beside a time of day.
        last_resort = found if is_time_name(dates[0].name) else None
        if last_resort and _with_clock(found, others, request) is not found:
            return found
    if "year" in _named_parts(columns) and (assembled := _from_parts(columns + others, request)):
        return assembled
    named = [each for each in columns if forced or is_time_name(each.name) or (each.kind == "m" and not each.named)]
    for column in sorted(named, key=lambda column: column.plain not in DATE_WORDS | STEP_NAMES):
        if times := _from_named_numbers(column, request, forced=forced, labelled=labelled):
            return TimeColumns(times, {"date" if times.dated else "step": column})
    for column in columns[: len(columns) > 1 or bool(request.wanted)]:
        if column not in named and (times := _from_other_numbers(column, request)):
            return TimeColumns(times, {"date": column})
    return last_resort


def _holds_dates(column: Column) -> bool:
    if column.kind == "M":
        return bool(column.cells.notna().any())
    probe = [text for text in column.probe if re.search(r"\d", text)]
    doubtful = share(DOUBTFUL_DATE.fullmatch, probe) == 1 and is_time_name(column.name)
    return doubtful or share(lambda text: kind_of(text) == TIME, probe) >= 0.5


def _dates(parts: dict[str, Column], request: Request) -> Times | None:
    if not (column := parts.get("date")):
        year = replace(parts["year"], cells=parts["year"].cells.ffill())  # It is often written only where it changes.
        texts, codes = _spelled(spell_date, parts | {"year": year})
        return from_texts(texts, request).take(codes)
    if column.kind == "M":
        return from_timestamps(pd.DatetimeIndex(column.cells))
    if _holds_dates(column):
        return from_column(column, request)
    return from_numbers(_numbers(column), column.name, request)


def _spelled(spell: Callable[[dict[str, str]], str], parts: dict[str, Column]) -> tuple[list[str], np.ndarray]:
    """The text of each distinct row of these columns, and which of them each row has."""
    coded = {part: column.coded() for part, column in parts.items()}
    codes = combined(*(own for own, _ in coded.values()))
    return [spell({part: texts[own[row]] for part, (own, texts) in coded.items()}) for row in first_rows(codes)], codes


def _numbers(column: Column) -> np.ndarray:
    """The number in each cell, after any word such as "Week" and before any footnote."""
    if column.kind in "fiu":
        return column.cells.to_numpy(float, na_value=np.nan)
    if column.kind == "m":
        return column.cells.dt.total_seconds().to_numpy()
    texts = column.cells.astype("str").str.replace(",", ".").str.replace(f"^[^\\d.-]+|{FOOTNOTE}$", "", regex=True)
    return pd.to_numeric(texts, errors="coerce").to_numpy(float)


def _steps(values: np.ndarray) -> Times:
    return Times(np.where(np.abs(values) < 2**53, values.round(), NO_TIME).astype(np.int64), dated=False)


def _named_parts(columns: list[Column]) -> dict[str, Column]:
    return {PARTS[column.plain]: column for column in columns[::-1] if column.plain in PARTS}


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


def _mostly_numbers(column: Column) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each row's number, those that are known (none if too few are), and whether they only rise or only fall."""
    values = np.empty(0) if column.is_text else _numbers(column)
    known = values[np.abs(values) <= 1e19]
    rises = np.diff(known)
    return values, known if len(known) >= len(values) / 2 else known[:0], bool((rises > 0).all() or (rises < 0).all())


def _from_other_numbers(column: Column, request: Request) -> Times | None:
    """Under a name that says nothing, only dates such as 20200131 and Unix times whole minutes apart are sure."""
    values, known, ordered = _mostly_numbers(column)
    if not (len(known) and ordered):
        return None
    unix = 1e9 < known.min() < 2.2e9 and len(known) > 2 and not (np.diff(known) % 60).any()
    years = column.heading is None and 1800 < known[0] < 2100 and (np.diff(known) == 1).all()
    compact = 19_000_101 <= known.min() <= known.max() <= 21_001_231
    times = from_numbers(values, "", request) if unix or years or compact else None
    return times if times and times.known.sum() == len(known) else None


def _from_named_numbers(column: Column, request: Request, *, forced: bool, labelled: bool) -> Times | None:
    """Dates or steps. A name such as "hour" may be a quantity's too, so then the numbers must run as times do."""
    if share(NUMBERED.fullmatch, column.probe) == 1:
        return _steps(_numbers(column))
    name, (values, known, ordered) = column.plain, _mostly_numbers(column)
    if not len(known):
        return None
    gaps, low = np.diff(np.unique(known)), known.min()
    even = not len(gaps) or (np.abs(gaps / np.median(gaps) - 1) < 0.25).mean() >= 0.6
    counts = name in STEP_NAMES and (ordered or low > 1e5 or np.ptp(known) < 10 * (len(gaps) + 1))
    is_year = PARTS.get(name) == "year"
    sure = forced or counts or (is_year and low >= 1000) or name in DATE_WORDS or column.kind == "m"
    if not (sure or (even and (ordered or (labelled and len(gaps) > 1))) or (ordered and low > 1e5)):
        return None
    steps = name in STEP_NAMES - {"ds"} or (name == "t" and not forced and low <= 1e8)
    steps = steps or bool(request.calendar and not request.dated and known.max() < 1e5)
    if not steps and (times := from_numbers(values, "year" if is_year else column.name, request)):
        return times
    if not (sure or (even and name in COUNTING_NAMES)):
        return None
    if not (known % 1).any() and np.abs(known).max() < 2**53:
        return _steps(values)
    if len(gaps) and even and (forced or name != "t" or known[0] == 0):  # T may be a temperature.
        request.understood.append(f"steps of {np.median(gaps):.6g} in {listing([column.name])}")
        request.found.step = float(max(np.median(gaps), np.abs(known).max() / 2**52))
        return _steps(values / request.found.step)
    return None


def _with_clock(found: TimeColumns, columns: list[Column], request: Request) -> TimeColumns:
    """Add the time of day from other columns, where the dates have none."""
    times, ticks = found.times, found.times.ticks[found.times.known]
    days = times.dated and times.grain == "d" and len(ticks) and not (ticks % DAY).any()
    if not days or found.parts.keys() & TIME_OF_DAY:
        return found
    blank = found.columns[0].cells.isna().to_numpy()
    finer = len(pd.unique(ticks)) < len(ticks) or len(ticks) == 1 or bool(blank.mean() > 0.3)
    finer = finer or bool(request.calendar and request.dated and request.calendar.length < DAY)
    others = [column for column in columns if column not in found.columns]
    for parts in filter(None, (_trained_parts(columns, request, clock=True), *_clocks(others, finer))):
        timed = add_clocks(_carried(times, blank), *_spelled(spell_clock, parts))
        if timed.known.sum() > 0.8 * len(ticks):
            return TimeColumns(timed, found.parts | parts)
    return found


def _clocks(columns: list[Column], finer: bool) -> Iterator[dict[str, Column]]:
    """The columns that may hold the time of day. Unless rows are `finer` than days, only one called "time" does."""
    for column in columns:
        named, probe = is_time_name(column.name), column.probe if finer or column.plain == "time" else []
        clocks = sum(bool(read_clock(text)) and (named or not read_number(text)) for text in probe)
        digits = max(map(len, probe)) if finer and share(str.isdecimal, probe) == 1 else 0
        if clocks > 0.8 * len(probe) or (column.kind == "m" and named):
            yield {"clock": column}
        elif column.plain in ("time", "hhmm", "hour") and digits in (3, 4, 6):
            yield {"hhmmss" if digits == 6 else "hhmm": column}
    if finer:
        units = dict(zip(["hour"], pick(["time"], columns), strict=False)) | _named_parts(columns)
        parts = list(takewhile(units.get, CLOCK_PARTS))
        for count in range(len(parts), 0, -1):
            yield {part: units[part] for part in parts[:count]}


def _filled_down(found: TimeColumns, columns: list[Column]) -> TimeColumns:
    """Long form often gives a time only on the first of its rows, as merged cells do."""
    if found.times.known.mean() <= 0.7:
        blank = np.all([column.cells.isna() for column in found.columns], axis=0)
        for column in columns:
            if (continued := blank & column.cells.notna().to_numpy()).mean() >= 0.3 and column.is_text:
                return TimeColumns(_carried(found.times, continued), found.parts)
    return found


def _carried(times: Times, blank: np.ndarray) -> Times:
    """The times, where each blank row repeats the last row above it that has one."""
    rows = np.arange(len(blank))
    return times.take(np.where(blank, np.maximum.accumulate(np.where(times.known, rows, 0)), rows))
