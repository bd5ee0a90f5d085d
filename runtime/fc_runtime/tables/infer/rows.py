"""Telling rows of data from the blank, total and footer rows among them."""

import re

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base.names import counted, key, listing
from ..base.request import Column, Request, Sheet, as_text
from ..base.vocabulary import TOTAL
from ..sources.header import NUMBER, TEXT, kind_of
from .time_columns import TimeColumns

THIRTEENTH_MONTH = re.compile(r"\d{4}[-/ ]?m?13(\.0)?", re.I)


def data_rows(sheet: Sheet, timing: TimeColumns | None, request: Request) -> np.ndarray:
    """Which rows are data. A row with numbers and a time that cannot be read is refused, not dropped."""
    keep = _dated_rows(sheet, timing, request) if timing else _undated_rows(sheet, request)
    for cells in sheet.surplus:
        filled = as_text(cells)[keep].dropna()
        for row, cell in zip(filled.index, filled, strict=True):
            if kind_of(cell.strip()) == NUMBER:
                raise InputError(
                    f"The row that starts with {listing([sheet.columns[0].cells[row]])} has more cells than the header "
                    f"has names. Put quotes around cells that hold {sheet.separator!r}, or name every column."
                )
    return keep


def _kinds(columns: list[Column], rows: np.ndarray) -> np.ndarray:
    """The kind of each cell, [row, column], in some rows of the first columns."""
    kinds = np.full((len(rows), min(len(columns), 50)), "", object)
    for place, column in enumerate(columns[:50]):
        codes, texts = pd.factorize(as_text(column.cells.iloc[rows]))
        kinds[:, place] = np.array([*(kind_of(text.strip()) for text in texts), ""], object)[codes]
    return kinds


def _dated_rows(sheet: Sheet, timing: TimeColumns, request: Request) -> np.ndarray:
    keep = timing.times.known
    if keep.all():
        return keep
    rows = np.flatnonzero(~keep)
    others = [column for column in sheet.columns if column not in timing.columns]
    kinds = _kinds(others, rows)
    parts = [as_text(column.cells.iloc[rows]).fillna("").tolist() for column in timing.columns]
    labels = [" ".join(cells).strip() for cells in zip(*parts, strict=True)]
    valued, worded = (kinds == NUMBER).any(axis=1), (kinds == TEXT).sum(axis=1)
    dated = np.flatnonzero(keep)
    first, last = dated[[0, -1]] if len(dated) else (0, len(keep))
    heading = key(" ".join(column.name for column in timing.columns))
    blank = 0
    for place, (row, label) in enumerate(zip(rows.tolist(), labels, strict=True)):
        summary = timing.times.summaries is not None and timing.times.summaries[row]
        if not valued[place]:
            if first < row < last and label and worded[place] >= max(kinds.shape[1], 1):
                _check_same_header(others, row, label, heading)
        elif not (summary or TOTAL.search(label) or THIRTEENTH_MONTH.fullmatch(label) or key(label) == heading):
            if re.search(r"\d\D{1,5}\d|\d{4}" if row > last else r"\d", label) and (row < last or len(label) < 30):
                raise InputError(
                    f"Cannot read {listing([label])} in {listing(column.name for column in timing.columns)} as a "
                    f"time like the others (data row {row + 1}). Correct it, or check --date-order and --time-col."
                )
            blank += bool(row < last or not label)
    if blank > max(1, len(dated) / 4):
        raise InputError(
            f"{counted(blank, 'row')} with numbers have no time in {listing([timing.columns[0].name])}. "
            "Fill it in, or name another column with --time-col."
        )
    if shown := [
        label or "no time" for label, used in zip(labels, valued | (worded > 0), strict=True) if label or used
    ]:
        request.set_aside.append(f"{counted(len(shown), 'row')} of totals or notes ({listing(shown[:2])})")
    return keep


def _check_same_header(columns: list[Column], row: int, label: str, heading: str) -> None:
    """Files that were joined repeat their header. Another header means another table."""
    cells = [key(column.cells[row]) for column in columns]
    names = [key(column.name) for column in columns]
    if cells != names and (key(label) == heading or {*cells} & {*names}):
        raise InputError(f"A second table, with other columns, starts at data row {row + 1}. Keep one table in a file.")


def _undated_rows(sheet: Sheet, request: Request) -> np.ndarray:
    """Without times every row counts, empty ones too, except headers, totals and whatever follows the last number."""
    keep = np.ones(len(sheet), bool)
    if sheet.from_frame:
        return keep
    tail = np.arange(max(len(sheet) - 1000, 0), len(sheet))
    valued = (_kinds(sheet.columns, tail) == NUMBER).any(axis=1)
    filled = np.any([column.cells.iloc[tail].notna() for column in sheet.columns[:50]], axis=0)
    worded = (_kinds(sheet.columns, tail) == TEXT).any(axis=1)
    keep[tail] = np.logical_or.accumulate((valued | (filled & ~worded))[::-1])[::-1]
    dropped = int((~keep[tail] & filled).sum())
    first = sheet.columns[0]
    if first.cells.dtype.kind == "O":
        codes, texts = pd.factorize(as_text(first.cells))
        marked = [text == first.name or bool(TOTAL.match(text.strip())) for text in texts]
        totals = np.array([*marked, False])[codes] & keep
        if totals.sum() <= len(keep) / 4 or totals.sum() == 1:
            keep &= ~totals
            dropped += int(totals.sum())
    if dropped:
        request.set_aside.append(f"{counted(dropped, 'row')} of totals or notes")
    return keep
