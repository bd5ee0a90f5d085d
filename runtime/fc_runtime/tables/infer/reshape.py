"""Turning a sheet in which time runs across the columns into one in which it runs down."""

import re
from dataclasses import replace

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base.limits import check_size
from ..base.names import key, listing, tidy
from ..base.request import Column, Request, Sheet, as_text
from ..base.spellings import read_clock
from ..base.vocabulary import MONTHS, PARTS, TOTAL, is_time_name, plain
from ..sources.frames import named_columns
from ..sources.header import NUMBER, TEXT, TIME, kind_of, no_table, times_across


def reshaped(sheet: Sheet, request: Request) -> Sheet | None:
    """The sheet with a row for each time, or None if its header does not hold times."""
    if any(request.wants(column.name) for column in sheet.columns):
        return None
    months = [column for column in sheet.columns if key(column.name).rstrip(".") in MONTHS]
    if len(months) == 12 and (years := _year_column(sheet)):
        years.name = years.heading = "year"
        return _melted(sheet, months, "month", request)
    clocks = [column for column in sheet.columns if read_clock(_start(column.name)) and ":" in column.name]
    if len(clocks) >= max(4, len(sheet.columns) / 2) and any(map(_tells_time, sheet.columns[: -len(clocks)])):
        return _melted(sheet, clocks, "time of day", request)
    places = times_across([column.name for column in sheet.columns])
    labels = sheet.columns[: places[0]] if places else []
    if not places or request.named_by("time_col", sheet.columns) or (len(sheet) > 1 and any(map(_tells_time, labels))):
        return None
    cells = _matrix([sheet.columns[place] for place in places])
    filled = np.flatnonzero(pd.notna(cells).any(axis=1))
    if not len(filled):
        raise no_table()
    check_size(len(places), len(filled))
    names = _series_names(request.named_by("id_col", sheet.columns), labels, filled)
    beside = [sheet.columns[place] for place in sorted({*range(places[0], len(sheet.columns))} - {*places})]
    if others := [column.name for column in beside if column.named]:
        request.set_aside.append(f"{listing(others)} beside the times")
    times = pd.Series([sheet.columns[place].name for place in places], dtype="str")
    heading = "time" if "date" in names else "date"
    series = [pd.Series(cells[row], dtype=cells.dtype) for row in filled]
    return _finished(sheet, named_columns([heading, *names], [times, *series]), request)


def drop_totals(series: dict[str, np.ndarray], request: Request) -> None:
    """Of the series of a reshaped sheet, leave out those that are called a total and are the others' sum or mean."""
    parts = [values for name, values in series.items() if not TOTAL.search(name)]
    for name in filter(TOTAL.search, list(series) * (len(parts) > 1)):
        with np.errstate(over="ignore", invalid="ignore"):
            sums, own = np.nansum(parts, axis=0), np.nan_to_num(series[name])
            if any(np.allclose(own, sums / count, rtol=0.01) for count in (1, len(parts))):
                request.unused.setdefault("totals", []).append(name)
                del series[name]


def _finished(sheet: Sheet, columns: list[Column], request: Request) -> Sheet:
    request.understood.append("time across the columns")
    request.options = replace(request.options, id_col=None, time_col=None)
    return replace(sheet, columns=columns, surplus=[], index=())


def _matrix(columns: list[Column]) -> np.ndarray:
    if all(column.cells.dtype.kind in "fiu" for column in columns):
        return np.column_stack([column.cells.to_numpy(float, na_value=np.nan) for column in columns])
    return np.column_stack([column.cells.to_numpy(object) for column in columns])


def _tells_time(column: Column) -> bool:
    kinds = {kind_of(cell) for cell in as_text(column.cells.iloc[:20]).dropna()}
    return kinds == {TIME} or (kinds == {NUMBER} and is_time_name(column.name))


def _series_names(given: list[Column], labels: list[Column], rows: np.ndarray) -> list[str]:
    """From --id-col, else from the first column that tells all rows apart, else from all that vary."""
    cells = [as_text(column.cells).iloc[rows] for column in given or labels]
    # A label that is filled in the first row and blank below it spans merged cells.
    texts = [(text.ffill() if text.iloc[:1].notna().all() else text).fillna("").map(tidy) for text in cells]
    if not given:
        worded = [text for text in texts if TEXT in map(kind_of, text.iloc[:50])] or texts
        whole = [
            text for text in worded + texts if text.is_unique and all(text) and not text.str.contains(r"^-?\d+\.").any()
        ]
        texts = whole[:1] or [text for text in worded if text.nunique() > 1]
    if not texts:
        return [f"row {number + 1}" for number in range(len(rows))]
    return ["/".join(filter(None, parts)) or "unnamed" for parts in zip(*texts, strict=True)]


def _year_column(sheet: Sheet) -> Column | None:
    named = [column for column in sheet.columns if PARTS.get(plain(column.name)) == "year"]
    column = (named or sheet.columns)[0]
    return column if as_text(column.cells).dropna().str.fullmatch(r"\s*[12]\d{3}\s*").mean() > 0.5 else None


def _start(name: str) -> str:
    return re.sub(r"(?<=:\d\d) ?[-\u2013] ?\d\d?:\d\d$", "", name)


def _melted(sheet: Sheet, parts: list[Column], heading: str, request: Request) -> Sheet:
    """One series from a row for each year or day, and a column for each of its `parts`. Blank cells are left out."""
    cells = _matrix(parts).ravel()
    kept = np.flatnonzero(
        [kind_of(str(cell)) == NUMBER for cell in cells] if cells.dtype == object else ~np.isnan(cells)
    )
    if not len(kept):
        raise InputError(f"The columns {listing(column.name for column in parts)} hold no numbers.")
    rows, which = np.divmod(kept, len(parts))
    leading = [
        column for column in sheet.columns[: sheet.columns.index(parts[0])] if column.named or _tells_time(column)
    ]
    columns = [column.cells.iloc[rows].reset_index(drop=True) for column in leading]
    columns += [
        pd.Series(np.array([_start(part.name) for part in parts])[which], dtype="str"),
        pd.Series(cells[kept], dtype=cells.dtype),
    ]
    return _finished(sheet, named_columns([*(column.name for column in leading), heading, "value"], columns), request)
