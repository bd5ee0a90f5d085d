"""Writing results as CSV, JSON or a workbook."""

import io
import json
import re
import sys
import zipfile
from pathlib import Path

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.files import write_atomically
from fc_runtime.lazy import pd

from .base.calendar import Calendar, format_times
from .sources.workbook import RELATIONSHIPS, SHEET_ROWS, sheet_parts

FORMATS = ("csv", "json", "xlsx")
SHEET = "forecast"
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
        write_atomically(out, _into_workbook(data, out) if format == "xlsx" and Path(out).is_file() else data)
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
    sheet = book.create_sheet(SHEET)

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


def _into_workbook(data: bytes, path: str | Path) -> bytes:
    """The workbook at `path` with the sheet in `data`. Saving it through openpyxl would lose its formulas' results."""
    if not Path(path).stat().st_size:
        return data
    try:
        with zipfile.ZipFile(path) as old:
            parts, sheets = {name: old.read(name) for name in old.namelist()}, sheet_parts(old)
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError) as error:
        raise InputError(f"Cannot add a sheet to {path}: it is not a workbook that can be opened.") from error
    if not (part := next((sheets[title] for title in sheets if title.lower() == SHEET), None)):
        number = max(map(int, re.findall(rb'sheetId="(\d+)"', parts["xl/workbook.xml"]))) + 1
        part, link = f"xl/worksheets/{SHEET}{number}.xml", f"{SHEET}{number}"
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
        for name, parent, element in (
            (
                "xl/workbook.xml",
                "sheets",
                f'sheet xmlns:r="{RELATIONSHIPS}" name="{SHEET}" sheetId="{number}" r:id="{link}"',
            ),
            (
                "xl/_rels/workbook.xml.rels",
                "Relationships",
                f'Relationship Id="{link}" Type="{RELATIONSHIPS}/worksheet" Target="/{part}"',
            ),
            ("[Content_Types].xml", "Types", f'Override PartName="/{part}" ContentType="{kind}"'),
        ):
            parts[name] = re.sub(rf"</(\w+:|){parent}>".encode(), rf"<\g<1>{element}/>\g<0>".encode(), parts[name])
    parts[part] = zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
    # Formulas in the other sheets may use this one.
    parts["xl/workbook.xml"] = re.sub(
        rb"<calcPr(?![^>]*fullCalc)", rb'<calcPr fullCalcOnLoad="1"', parts["xl/workbook.xml"]
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as book:
        for name, content in parts.items():
            book.writestr(name, content)
    return buffer.getvalue()
