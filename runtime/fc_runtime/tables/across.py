"""Turning a sheet in which time runs across the columns into one in which it runs down."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fc_runtime.errors import InputError
from fc_runtime.tables.frames import named_columns
from fc_runtime.tables.header import NUMBER, TEXT, TIME, kind_of, no_table, times_across
from fc_runtime.tables.limits import check_size
from fc_runtime.tables.names import counted, key, listing, tidy
from fc_runtime.tables.reading import Column, Reading, Sheet
from fc_runtime.tables.series import Series
from fc_runtime.tables.timeline import as_text
from fc_runtime.tables.vocabulary import MONTHS, PARTS, TOTAL, is_time_name, plain


def turned(sheet: Sheet, reading: Reading) -> Sheet | None:
    """The sheet with a row for each time, or None if its header does not hold times."""
    if any(reading.wants(column.name) for column in sheet.columns):
        return None
    months = [column for column in sheet.columns if key(column.name).rstrip(".") in MONTHS]
    if len(months) == 12 and (years := _year_column(sheet)):
        return _from_years_by_months(sheet, years, months, reading)
    places = times_across([column.name for column in sheet.columns])
    labels = sheet.columns[: places[0]] if places else []
    if not places or reading.named_by("time_col", sheet.columns) or any(map(_tells_time, labels)):
        return None
    cells = _matrix([sheet.columns[place] for place in places])
    filled = np.flatnonzero(pd.notna(cells).any(axis=1))
    if not len(filled):
        raise no_table()
    check_size(len(places), len(filled))
    names = _series_names(reading.named_by("id_col", sheet.columns), labels, filled)
    beside = [sheet.columns[place] for place in sorted({*range(places[0], len(sheet.columns))} - {*places})]
    if others := [column.name for column in beside if column.named]:
        reading.set_aside.append(f"{listing(others)} beside the times")
    times = pd.Series([sheet.columns[place].name for place in places], dtype="str")
    heading = "time" if "date" in names else "date"
    series = [pd.Series(cells[row], dtype=cells.dtype) for row in filled]
    return _finished(sheet, named_columns([heading, *names], [times, *series]), reading)


def drop_totals(series: Series, reading: Reading) -> None:
    """Of the series of a turned sheet, leave out those that are called a total and are the others' sum or mean."""
    called = [bool(TOTAL.search(name)) for name in series.names]
    if not any(called) or called.count(False) < 2:
        return
    parts = [values for values, total in zip(series.values, called, strict=True) if not total]
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.nansum(parts, axis=0)
        totals = [
            total and any(np.allclose(np.nan_to_num(values), sums / count, rtol=0.01) for count in (1, len(parts)))
            for values, total in zip(series.values, called, strict=True)
        ]
    if any(totals):
        reading.set_aside.append(counted(sum(totals), "total row"))
        series.keep([position for position, total in enumerate(totals) if not total])


def _finished(sheet: Sheet, columns: list[Column], reading: Reading) -> Sheet:
    reading.understood.append("time across the columns")
    reading.options = replace(reading.options, id_col=None, time_col=None)
    return replace(sheet, columns=columns, surplus=[], index=())


def _matrix(columns: list[Column]) -> np.ndarray:
    if all(column.cells.dtype.kind in "fiu" for column in columns):
        return np.column_stack([column.cells.to_numpy(float, na_value=np.nan) for column in columns])
    return np.column_stack([column.cells.to_numpy(object) for column in columns])


def _tells_time(column: Column) -> bool:
    kinds = {kind_of(cell) for cell in as_text(column.cells.iloc[:20]).dropna()}
    return len(column.cells) > 1 and (kinds == {TIME} or (kinds == {NUMBER} and is_time_name(column.name)))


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


def _from_years_by_months(sheet: Sheet, years: Column, months: list[Column], reading: Reading) -> Sheet:
    """A row for each year and a column for each month. The months still to come in the last year are left out."""
    cells = _matrix(months).ravel()
    numbers = [MONTHS[key(column.name).rstrip(".")] for column in months]
    labels = [f"{tidy(year)}-{number:02}" for year in as_text(years.cells).fillna("") for number in numbers]
    valued = np.array(
        [kind_of(str(cell)) == NUMBER and label[:4].isdecimal() for cell, label in zip(cells, labels, strict=True)]
    )
    if not valued.any():
        raise InputError(f"The columns {listing(column.name for column in months)} hold no numbers.")
    columns = named_columns(["date", "value"], [pd.Series(labels, dtype="str"), pd.Series(cells, dtype=cells.dtype)])
    for column in sheet.columns[: sheet.columns.index(months[0])]:
        if column is not years and column.named and column.name not in ("date", "value"):
            columns.append(replace(column, cells=as_text(column.cells).repeat(12)))
    for column in columns:
        column.cells = column.cells.iloc[np.flatnonzero(valued)].reset_index(drop=True)
    return _finished(sheet, columns, reading)
