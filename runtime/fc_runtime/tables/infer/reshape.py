"""Turning a sheet in which time runs across the columns into one in which it runs down."""

import re
from dataclasses import replace
from itertools import accumulate

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base.cells import NUMBER, TEXT, TIME, Column, Sheet, kind_of, named_columns, share
from ..base.limits import check_size
from ..base.names import key, listing, tidy
from ..base.request import Request
from ..base.spellings import read_clock
from ..base.vocabulary import MONTHS, PARTS, TOTAL, is_time_name
from ..sources.header import NO_TABLE, times_across

FRACTION, YEAR = re.compile(r"-?\d+\."), re.compile(r"\s*[12]\d{3}\s*")


def reshaped(sheet: Sheet, request: Request) -> Sheet | None:
    """The sheet with a row for each time, or None if its header does not hold times."""
    if any(request.wants(column.name) for column in sheet.columns):
        return None
    months = [column for column in sheet.columns if key(column.name).rstrip(".") in MONTHS]
    years = next((column for column in sheet.columns if PARTS.get(column.plain) == "year"), sheet.columns[0])
    if len(months) == 12 and years.map(YEAR.fullmatch).astype(bool).sum() > years.cells.count() / 2:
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
        raise InputError(NO_TABLE)
    check_size(len(places), len(filled))
    names = _series_names(request.named_by("id_col", sheet.columns), labels, filled)
    beside = [sheet.columns[place] for place in sorted({*range(places[0], len(sheet.columns))} - {*places})]
    if others := [column.name for column in beside if column.named]:
        request.set_aside.append(f"{listing(others)} beside the times")
    times = pd.Series([sheet.columns[place].name for place in places], dtype="str")
    heading = "time" if "date" in names else "date"
    series = [pd.Series(cells[row], dtype=cells.dtype) for row in filled]
    return _finished(sheet, [heading, *names], [times, *series], request)


def drop_totals(series: dict[str, np.ndarray], request: Request) -> None:
    """Of the series of a reshaped sheet, leave out those that are called a total and are the others' sum or mean."""
    parts = [values for name, values in series.items() if not TOTAL.search(name)]
    for name in filter(TOTAL.search, list(series) * (len(parts) > 1)):
        with np.errstate(over="ignore", invalid="ignore"):
            sums, own = np.nansum(parts, axis=0), np.nan_to_num(series[name])
            if any(np.allclose(own, sums / count, rtol=0.01) for count in (1, len(parts))):
                request.unused["totals"].append(name)
                del series[name]


def _finished(sheet: Sheet, names: list[str], cells: list[pd.Series], request: Request) -> Sheet:
    request.understood.append("time across the columns")
    request.options = replace(request.options, id_col=None, time_col=None)
    return replace(sheet, columns=named_columns(names, cells), surplus=[], index=())


def _matrix(columns: list[Column]) -> np.ndarray:
    if all(column.kind in "fiu" for column in columns):
        return np.column_stack([column.cells.to_numpy(float, na_value=np.nan) for column in columns])
    return np.column_stack([column.cells.to_numpy(object) for column in columns])


def _tells_time(column: Column) -> bool:
    kinds = {kind_of(text) for text in column.coded(slice(20))[1] if text}
    return kinds == {TIME} or (kinds == {NUMBER} and is_time_name(column.name))


def _series_names(given: list[Column], labels: list[Column], rows: np.ndarray) -> list[str]:
    """From --id-col, else from the first column that tells all rows apart, else from all that vary."""
    texts = [column.map(tidy, rows).tolist() for column in given or labels]
    # A label that is filled in the first row and blank below it spans merged cells.
    texts = [list(accumulate(own, lambda above, text: text or above)) if own[0] else own for own in texts]
    if not given:
        worded = [own for own in texts if TEXT in map(kind_of, own[:50])] or texts
        whole = [own for own in worded + texts if len({*own} - {""}) == len(own) and not share(FRACTION.match, own)]
        texts = whole[:1] or [own for own in worded if len({*own}) > 1]
    if not texts:
        return [f"row {number + 1}" for number in range(len(rows))]
    return ["/".join(filter(None, parts)) or "unnamed" for parts in zip(*texts, strict=True)]


def _start(name: str) -> str:
    return re.sub(r"(?<=:\d\d) ?[-\u2013] ?\d\d?:\d\d$", "", name)


def _melted(sheet: Sheet, parts: list[Column], heading: str, request: Request) -> Sheet:
    """One series from a row for each year or day, and a column for each of its `parts`. Blank cells are left out."""
    cells = _matrix(parts).ravel()
    given = [kind_of(str(cell)) == NUMBER for cell in cells] if cells.dtype == object else ~np.isnan(cells)
    if not len(kept := np.flatnonzero(given)):
        raise InputError(f"The columns {listing(column.name for column in parts)} hold no numbers.")
    rows, which = np.divmod(kept, len(parts))
    leading = [each for each in sheet.columns[: sheet.columns.index(parts[0])] if each.named or _tells_time(each)]
    starts = np.array([_start(part.name) for part in parts])
    columns = [column.cells.iloc[rows].reset_index(drop=True) for column in leading]
    columns += [pd.Series(starts[which], dtype="str"), pd.Series(cells[kept], dtype=cells.dtype)]
    return _finished(sheet, [*(column.name for column in leading), heading, "value"], columns, request)
