"""Writing results as CSV, JSON or a workbook."""

import io
import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from fc_runtime.errors import InputError
from fc_runtime.files import write_atomically
from fc_runtime.tables.calendar import Calendar, format_times
from fc_runtime.tables.workbook import SHEET_ROWS

FORMATS = ("csv", "json", "xlsx")
SHEET_COLUMNS = 16_384
# What a spreadsheet would run as a formula. A signed number such as -5 is harmless.
FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)\s*[=+\-@]")


def write_table(
    frame: pd.DataFrame, out: str | Path | None, format: str | None = None, *, calendar: Calendar | None = None
) -> None:
    """Write `frame` to the file `out`, atomically, or to stdout. The format defaults to the file's suffix, else CSV.

    With a `calendar` of hours or less, times keep their time of day even where all of them are midnights.
    """
    suffix = Path(out or "").suffix.lower().lstrip(".")
    format = format or (suffix if suffix in FORMATS else "csv")
    if format not in FORMATS:
        raise InputError(f"--format must be csv, json or xlsx, not {format!r}.")
    if format == "xlsx" and out is None and sys.stdout.isatty():
        raise InputError("A workbook cannot be shown in a terminal. Name a file with --out.")
    shown = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "M":
            codes, times = pd.factorize(frame.iloc[:, position])
            shown.isetitem(position, np.array([*format_times(times, calendar), None], object)[codes])
    data = {"csv": _csv, "json": _json, "xlsx": _xlsx}[format](shown)
    if out is not None:
        write_atomically(out, data)
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        sys.stdout.write(data.decode())


def _csv(frame: pd.DataFrame) -> bytes:
    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            frame.isetitem(position, frame.iloc[:, position].map(as_text).to_numpy())
    return frame.rename(columns=as_text).to_csv(index=False, lineterminator="\n").encode()


def _rows(frame: pd.DataFrame) -> list[list[object]]:
    """Rows of plain Python values, with None for what is missing or infinite."""
    return np.where(frame.replace([np.inf, -np.inf], np.nan).isna(), np.array(None), frame.astype(object)).tolist()


def _json(frame: pd.DataFrame) -> bytes:
    names = list(map(str, frame.columns))
    lines = (json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) for row in _rows(frame))
    return ("[\n" + ",\n".join(lines) + "\n]\n").encode()


def _xlsx(frame: pd.DataFrame) -> bytes:
    try:
        from openpyxl import Workbook
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    except ImportError as error:
        raise InputError('Writing xlsx needs an extra: pip install "fc-edge[tables]".') from error
    if len(frame) >= SHEET_ROWS or frame.shape[1] > SHEET_COLUMNS:
        raise InputError(f"{len(frame):,} rows by {frame.shape[1]:,} columns do not fit a sheet. Write CSV instead.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("forecast")

    def cell(value: object) -> object:
        # Left to itself, openpyxl takes a leading = for a formula and rounds numbers to 16 digits.
        if not isinstance(value, str | float):
            return value
        typed = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", str(value)))
        typed.data_type = "s" if isinstance(value, str) else "n"
        return typed

    header: list[object] = list(map(str, frame.columns))
    for row in [header, *_rows(frame)]:
        sheet.append([cell(value) for value in row])
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
