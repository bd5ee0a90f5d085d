"""Telling rows of data from the blank, total and footer rows among them."""

import re

import numpy as np

from fc_runtime.errors import InputError

from ..base.cells import NUMBER, TEXT, Column, Sheet, kind_of
from ..base.names import counted, key, listing
from ..base.request import Request
from ..base.spellings import GRAINS, read_day, split_time
from ..base.vocabulary import TOTAL
from .time_columns import TimeColumns

# A thirteenth month, or a quarter or half-year under a year that is not written again.
SUBTOTAL = re.compile(r"\d{4}[-/ ]?m?13(\.0)?|[qh][1-4]", re.I)


def data_rows(sheet: Sheet, timing: TimeColumns | None, request: Request) -> np.ndarray:
    """Which rows are data. A row with numbers and a time that cannot be read is refused, not dropped."""
    keep = _dated_rows(sheet, timing, request) if timing else _undated_rows(sheet, request)
    for column in sheet.surplus:
        if (spilt := keep & (column.map(kind_of) == NUMBER)).any():
            raise InputError(
                f"The row that starts with {listing(sheet.columns[0].cells[spilt][:1])} has more cells than the header "
                f"has names. Put quotes around cells that hold {sheet.separator!r}, or name every column."
            )
    return keep


def _kinds(columns: list[Column], rows: np.ndarray) -> np.ndarray:
    """The kind of each cell, [row, column], in some rows of the first columns."""
    return np.array([column.map(kind_of, rows) for column in columns[:50]]).reshape(-1, len(rows)).T


def _dated_rows(sheet: Sheet, timing: TimeColumns, request: Request) -> np.ndarray:
    keep, names = timing.times.known, [column.name for column in timing.columns]
    if keep.all():
        return keep
    rows, dated = np.flatnonzero(~keep), np.flatnonzero(keep)
    first, last = dated[[0, -1]] if len(dated) else (0, len(keep))
    others = [column for column in sheet.columns if column not in timing.columns]
    texts = zip(*(column.map(lambda text: text[:200], rows) for column in timing.columns), strict=True)
    timeless, shown = 0, []
    for row, parts, kinds in zip(rows.tolist(), texts, _kinds(others, rows).tolist(), strict=True):
        label = " ".join(parts).strip()
        is_heading = key(label) == key(" ".join(names))
        if label or NUMBER in kinds or TEXT in kinds:
            shown.append(label or "no time")
        if first < row < last and label and {*kinds} == {TEXT}:
            # Files that were joined repeat their header. Another header means another table.
            cells, header = [key(column.cells[row]) for column in others], [key(column.name) for column in others]
            if cells != header and (is_heading or {*cells} & {*header}):
                raise InputError(
                    f"A second table, with other columns, starts at data row {row + 1}. Keep one table in a file."
                )
        elif NUMBER in kinds and not (is_heading or _is_summary(label, timing.times.grain)):
            if re.search(r"\d\D{1,5}\d|\d{4}" if row > last else r"\d", label) and (row < last or len(label) < 30):
                raise InputError(
                    f"Cannot read {listing([label])} in {listing(names)} as a time like the others "
                    f"(data row {row + 1}). Correct it, or check --date-order and --time-col."
                )
            timeless += bool(row < last or not label)
    if timeless > max(1, len(dated) / 4):
        raise InputError(
            f"{counted(timeless, 'row')} with numbers have no time in {listing(names[:1])}. "
            "Fill it in, or name another column with --time-col."
        )
    if shown:
        request.set_aside.append(f"{counted(len(shown), 'row')} of totals or notes ({listing(shown[:2])})")
    return keep


def _is_summary(label: str, grain: str) -> bool:
    """Whether a row is a total by its name, or by naming a longer period than the others, as a year among months."""
    day = read_day(split_time(label)[0])
    longer = day and GRAINS.index(day.grain) > GRAINS.index(grain)
    return bool(longer or TOTAL.search(label) or SUBTOTAL.fullmatch(label))


def _undated_rows(sheet: Sheet, request: Request) -> np.ndarray:
    """Without times every row counts, empty ones too, except headers, totals and whatever follows the last number."""
    keep, first, tail = np.ones(len(sheet), bool), sheet.columns[0], np.arange(len(sheet))[-1000:]
    if sheet.from_frame:
        return keep
    kinds = _kinds(sheet.columns, tail)
    filled = np.any([column.cells.iloc[tail].notna() for column in sheet.columns[:50]], axis=0)
    valued = (kinds == NUMBER).any(1) | (filled & (kinds != TEXT).all(1))
    keep[tail] = np.logical_or.accumulate(valued[::-1])[::-1]
    dropped = np.count_nonzero(~keep[tail] & filled)
    if first.kind == "O":
        totals = keep & first.map(lambda text: text == first.name or bool(TOTAL.match(text.strip())))
        if totals.sum() <= max(len(keep) / 4, 1):
            keep, dropped = keep & ~totals, dropped + totals.sum()
    if dropped:
        request.set_aside.append(f"{counted(int(dropped), 'row')} of totals or notes")
    return keep
