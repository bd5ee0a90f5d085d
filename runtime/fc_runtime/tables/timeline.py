"""Finding the column, or the columns, that tell the time of each row."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fc_runtime.errors import InputError
from fc_runtime.tables.dates import NO_TIME, Times, add_clocks, from_numbers, from_text, from_timestamps
from fc_runtime.tables.names import key, listing, tidy, words
from fc_runtime.tables.numbers import is_missing, read_number
from fc_runtime.tables.reading import Column, Reading
from fc_runtime.tables.spellings import DAY, HOUR, MINUTE, SECOND, is_time, read_clock
from fc_runtime.tables.vocabulary import (
    CODE_WORDS,
    COUNTER_NAMES,
    DATE_WORDS,
    FOOTNOTE,
    MONTHS,
    PARTS,
    STEP_NAMES,
    TOTAL,
    is_label_name,
    is_time_name,
    plain,
)
from fc_runtime.tables.zones import to_index

NUMBERED = re.compile(r"(?:d|t|day|week|wk|month|period|step)[ _]?([0-9]{1,9})", re.I)
DOUBTFUL_DATE = re.compile(r"\d{4}[-/]\d+|(0[1-9]|1[0-2])\.(19|20)\d\d|(19|20)\d\d\.(0[1-9]|1[0-2])")
CLOCK_PARTS = {"hour": (HOUR, 24), "minute": (MINUTE, 59), "second": (SECOND, 60)}


@dataclass(frozen=True)
class Timeline:
    """The time of each row, and the columns that it was read from."""

    times: Times
    columns: list[Column]


def find_timeline(columns: list[Column], reading: Reading) -> Timeline | None:
    """The time by --time-col, else by dates, else by a year with its parts, else by numbers under a time's name."""
    if named := reading.named_by("time_col", columns):
        others = [column for column in columns if column not in named and not reading.wants(column.name)]
        if found := _search(named, others, reading, forced=True):
            return _filled_down(found, columns)
        if reading.options.explicit("time_col"):
            raise _unreadable(named[0])
    taken = reading.named_by("id_col", columns) + reading.named_by("value_col", columns)
    free = [column for column in columns if column not in taken and not reading.wants(column.name)]
    labelled = bool(taken) or any(is_label_name(column.name) or _is_text(column) for column in columns)
    if found := _search(free, [], reading, forced=False, labelled=labelled):
        return _filled_down(found, columns)
    for column in free:
        if _is_text(column) and (
            plain(column.name) in DATE_WORDS or (column is columns[0] and _shaped_like_dates(column))
        ):
            raise _unreadable(column)
    return None


def is_bookkeeping(column: Column, values: np.ndarray, times: Times | None, *, first: bool) -> bool:
    """Whether numbers only count rows, name a site or repeat a part of the date. Name and values must both say so."""
    name = plain(column.name)
    if name in COUNTER_NAMES | STEP_NAMES or (first and not column.named):
        if not (np.abs(values) < 2**53).all() or (values % 1).any():
            return False
        steps = np.diff(values)
        if column.heading != "":
            return len(values) > 1 and bool((np.abs(steps) == 1).mean() >= 0.9 or (np.diff(np.sort(values)) == 1).all())
        return True
    if CODE_WORDS.intersection(words(column.name)[-1:]):
        return bool(len(values) > 1 and (values == values[0]).all())
    part = PARTS.get(name, "")
    if times is None or not times.dated or part not in ("year", "quarter", "month", "day", "hour", "minute"):
        return False
    return bool((getattr(to_index(times.ticks), part) == values).all())


def as_text(cells: pd.Series) -> pd.Series:
    """Cells as text, with whole numbers free of a decimal point. Missing cells stay missing."""
    if isinstance(cells.dtype, pd.StringDtype):
        return cells
    codes, distinct = pd.factorize(cells if cells.dtype != object else cells.map(_text, na_action="ignore"))
    return pd.Series(np.array([*map(_text, distinct), None], object)[codes], dtype="str")


def _filled_down(found: Timeline, columns: list[Column]) -> Timeline:
    """Long form often gives a time only on the first of its rows, as merged cells do."""
    if found.times.known.mean() > 0.7:
        return found
    blank = np.all([column.cells.isna() for column in found.columns], axis=0)
    for column in columns:
        if column not in found.columns and _is_text(column):
            continued = blank & column.cells.notna().to_numpy()
            if continued.mean() >= 0.3:
                return replace(found, times=_carried(found.times, continued))
    return found


def _carried(times: Times, blank: np.ndarray) -> Times:
    """The times, where each blank row repeats the last row above it that has one."""
    rows = np.arange(len(blank))
    return times.take(np.where(blank, np.maximum.accumulate(np.where(times.known, rows, 0)), rows))


def _text(cell: object) -> str:
    return f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else str(cell)


def _probe(column: Column) -> list[str]:
    """Some filled cells from all over a column."""
    if column.cells.dtype.kind not in "O":
        return []
    cells = column.cells.dropna()
    texts = map(_text, cells.iloc[:: len(cells) // 40 + 1])
    return [text for text in texts if not is_missing(text) and not TOTAL.search(text)]


def _is_text(column: Column) -> bool:
    probe = _probe(column)
    return sum(not read_number(text) for text in probe) > len(probe) / 2


def _holds_dates(column: Column) -> bool:
    if column.cells.dtype.kind == "M":
        return bool(column.cells.notna().any())
    probe = [text for text in _probe(column) if re.search(r"\d", text)]
    if is_time_name(column.name) and probe and all(map(DOUBTFUL_DATE.fullmatch, probe)):
        return True
    return sum(not read_number(text) and is_time(text) for text in probe) >= max(len(probe) / 2, 1)


def _shaped_like_dates(column: Column) -> bool:
    probe = _probe(column)
    shape = r"\d+[-/.]\d+[-/.]\d+|\d+[-/ ][^\W\d]{3,}[-/ ]\d+" + (r"|\d+[-/]\w+$" if is_time_name(column.name) else "")
    return sum(bool(re.match(shape, text)) for text in probe) > len(probe) / 2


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
    return pd.to_numeric(
        as_text(column.cells).str.replace(",", ".").str.replace(f"{FOOTNOTE}$", "", regex=True), errors="coerce"
    ).to_numpy(float)


def _search(
    columns: list[Column], others: list[Column], reading: Reading, *, forced: bool, labelled: bool = True
) -> Timeline | None:
    """Look for the time in `columns`. Its remaining parts, such as the hour, may also be in `others`."""
    if not columns:
        return None
    parts = {PARTS[plain(column.name)]: column for column in (columns + others)[::-1] if plain(column.name) in PARTS}
    dates = [column for column in columns if _holds_dates(column)]
    if len(dates) > 1:
        dates.sort(key=lambda column: (-round(np.log2(column.cells.nunique())), not is_time_name(column.name)))
    found = None
    if dates:
        cells = dates[0].cells
        times = (
            from_timestamps(pd.DatetimeIndex(cells)) if cells.dtype.kind == "M" else from_text(as_text(cells), reading)
        )
        found = _with_clock(Timeline(times, dates[:1]), columns + others, parts, reading)
        ticks = found.times.ticks[found.times.known]
        if forced or len(ticks) == 1 or (len(ticks) > len(cells) / 10 and ticks.min() < ticks.max()):
            return found
        found = found if is_time_name(dates[0].name) else None
    if parts.get("year") in columns and (assembled := _from_parts(parts, columns + others, reading)):
        return _with_clock(assembled, columns + others, parts, reading)
    named = [
        column
        for column in columns
        if forced or is_time_name(column.name) or (column.cells.dtype.kind == "m" and not column.named)
    ]
    named.sort(key=lambda column: plain(column.name) not in DATE_WORDS | STEP_NAMES)
    for column in named + [
        column for column in columns[:1] if column not in named and (len(columns) > 1 or reading.wanted)
    ]:
        if numbered := _from_number_column(column, reading, forced=forced, named=column in named, labelled=labelled):
            return _with_clock(Timeline(numbered, [column]), columns + others, parts, reading)
    return found


def _from_parts(parts: dict[str, Column], columns: list[Column], reading: Reading) -> Timeline | None:
    """A year with a month and day, a quarter, a week or a day of the year."""
    years = pd.Series(_numbers(parts["year"]))
    if not years.dropna().between(1000, 2999).mean() > 0.8 and not ("month" in parts and years.between(0, 99).all()):
        return None
    periods = [column for column in columns if plain(column.name) == "period"]
    if "day" in parts and not {"month", "week"} & parts.keys():
        parts = parts | {"yearday": parts["day"]}
    part = next((part for part in ("month", "yearday", "week", "quarter") if part in parts), None)
    if part == "month" and "day" not in parts and "week" in parts and np.nanmax(_numbers(parts["week"]), initial=0) > 6:
        part = "week"
    if part is None and not periods:
        return None
    column = parts[part] if part else periods[0]
    used = [parts["year"], column, *([parts["day"]] if part == "month" and "day" in parts else [])]
    # The year is often written only where it changes.
    year = as_text(years.where(parts["year"].cells.notna(), years.ffill())).str.zfill(2)
    if part == "yearday":
        times, days = from_text(year, reading), _numbers(column)
        known = times.known & (days >= 1) & (days <= 366)
        return Timeline(
            Times(np.where(known, times.ticks + (np.where(known, days, 1).astype(int) - 1) * DAY, NO_TIME)), used
        )
    codes, labels = pd.factorize(as_text(column.cells))
    letter = {"week": "w", "quarter": "q", "month": "m"}.get(part or "", "q" if len(labels) <= 4 else "m")
    numbers = [re.sub(r"\.0$", "", str(MONTHS.get(key(label).rstrip("."), key(label)))) for label in labels]
    if len(used) == 3:
        text = (
            year
            + "-"
            + pd.Series(np.array([*numbers, None], object)[codes], dtype="str")
            + "-"
            + as_text(pd.Series(_numbers(used[2])))
        )
        reading = Reading(replace(reading.options, date_order="ymd", soft=()))
    else:
        marked = [letter + number if number.isdecimal() else number for number in numbers]
        text = year + " " + pd.Series(np.array([*marked, None], object)[codes], dtype="str")
    times = from_text(text, reading)
    return Timeline(times, used) if times.known.mean() >= 0.5 else None


def _from_number_column(column: Column, reading: Reading, *, forced: bool, named: bool, labelled: bool) -> Times | None:
    name, probe = plain(column.name), _probe(column)
    if probe and named and all(map(NUMBERED.fullmatch, probe)):
        digits = as_text(column.cells).str.extract(r"([0-9]{1,9})\s*$")[0]
        return _steps(pd.to_numeric(digits).to_numpy(float))
    if _is_text(column):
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
        times = from_numbers(values, "", reading)
        return times if times and times.known.sum() == len(known) else None
    distinct = np.unique(known)
    counts = name in STEP_NAMES and (ordered or known.min() > 1e5 or np.ptp(known) < 10 * len(distinct))
    years = PARTS.get(name) == "year" and known.min() >= 1000
    sure = forced or counts or years or name in DATE_WORDS or column.cells.dtype.kind == "m"
    gaps = np.diff(distinct)
    even = len(gaps) == 0 or (np.abs(gaps / np.median(gaps) - 1) < 0.25).mean() >= 0.6
    if not (sure or (even and (ordered or (labelled and len(distinct) > 2))) or (ordered and known.min() > 1e5)):
        return None
    undated = reading.calendar is not None and not reading.calendar.dated and known.max() < 1e5
    if name not in STEP_NAMES - {"ds"} and not undated:
        hint = "year" if PARTS.get(name) == "year" else column.name
        if (name != "t" or forced or known.min() > 1e8) and (times := from_numbers(values, hint, reading)):
            return times
    if not sure and not (even and name in {*PARTS, *STEP_NAMES, "t", "time", "period", "timestamp", "epoch"} - {"min"}):
        return None
    if not (known % 1).any() and np.abs(known).max() < 2**53:
        return _steps(values)
    if len(gaps) and even and (forced or name != "t" or known[0] == 0):
        reading.understood.append(f"steps of {np.median(gaps):.6g} in {listing([column.name])}")
        return _steps(np.round(values / max(np.median(gaps), np.abs(known).max() / 2**52)))
    return None


def _steps(values: np.ndarray) -> Times:
    return Times(np.where(np.isfinite(values), values, NO_TIME).astype(np.int64), dated=False)


def _with_clock(found: Timeline, columns: list[Column], parts: dict[str, Column], reading: Reading) -> Timeline:
    """Add the time of day from other columns, where the dates have none."""
    times, ticks = found.times, found.times.ticks[found.times.known]
    if not times.dated or times.grain != "d" or (ticks % DAY).any() or not len(ticks):
        return found
    blank = found.columns[0].cells.isna().to_numpy()
    repeats = len(pd.unique(ticks)) < len(ticks) or blank.mean() > 0.3
    finer = (
        repeats
        or len(ticks) == 1
        or bool(reading.calendar and reading.calendar.dated and reading.calendar.length < DAY)
    )
    # The date is often written only where it changes.
    dates = _carried(times, blank)
    for column in columns:
        probe = _probe(column)
        named = is_time_name(column.name)
        if column in found.columns or not (finer or plain(column.name) == "time"):
            continue
        if column.cells.dtype.kind == "m" and named:
            since = column.cells.to_numpy("m8[us]").view(np.int64)
            known = dates.known & (since >= 0) & (since <= DAY)
            return Timeline(
                replace(dates, ticks=np.where(known, dates.ticks + since, NO_TIME)), [*found.columns, column]
            )
        clocks = sum(bool(read_clock(text)) and (named or not read_number(text)) for text in probe)
        packed = finer and plain(column.name) in ("time", "hhmm", "hour") and all(map(str.isdecimal, probe))
        packed = packed and bool(probe) and max(map(len, probe)) in (3, 4, 6)
        if packed or clocks > 0.8 * len(probe):
            codes, labels = pd.factorize(as_text(column.cells).fillna("?"))
            width = max(4, *map(len, probe))
            texts = [":".join(re.findall("..", text.zfill(width))) if packed else tidy(text) for text in labels]
            return Timeline(add_clocks(dates, texts, codes), [*found.columns, column])
    hours = parts.get("hour") or next((column for column in columns if plain(column.name) == "time"), None)
    if not finer or hours is None or hours in found.columns:
        return found
    used, ticks, known = list(found.columns), dates.ticks, dates.known
    for part, (size, highest) in CLOCK_PARTS.items():
        if (source := hours if part == "hour" else parts.get(part)) is None:
            break
        values = _numbers(source)
        valid = (values >= 0) & (values <= highest)
        valid &= np.where(valid, values, 0) * 4 % 1 == 0
        if valid.mean() < 0.9:
            break
        ticks, known = ticks + (np.where(valid, values, 0) * size).astype(np.int64), known & valid
        used.append(source)
    return found if used == found.columns else Timeline(replace(dates, ticks=np.where(known, ticks, NO_TIME)), used)
