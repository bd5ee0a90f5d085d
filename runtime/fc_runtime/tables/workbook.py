"""Reading one sheet of an xlsx workbook."""

import warnings
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import IO, Any

import pandas as pd

from fc_runtime.errors import InputError
from fc_runtime.tables import limits
from fc_runtime.tables.frames import named_columns, stored_cell
from fc_runtime.tables.header import SAMPLE_ROWS, Header, find_header, no_table
from fc_runtime.tables.names import listing, lookup
from fc_runtime.tables.reading import Reading, Sheet

SHEET_ROWS = 1_048_576
ENOUGH_ROWS = 6


def read_workbook(file: IO[bytes], reading: Reading) -> Sheet:
    import openpyxl

    with zipfile.ZipFile(file) as archive:
        if not any(name.startswith("xl/") for name in archive.namelist()):
            raise InputError("The file is an archive, but not an xlsx workbook. Unpack it, or save it as xlsx or CSV.")
        limits.check_bytes(sum(member.file_size for member in archive.infolist()), limits.WORKBOOK_BYTES)
    # openpyxl warns of every style and extension that it does not know.
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        try:
            sheet, header = _choose(book.worksheets, reading)
            rows, width = [], len(header.names)
            for row in islice(_rows(sheet), header.start, None):
                rows.append(row)
                width = max(width, len(row))
                limits.check_size(len(rows), width)
            if len(book.worksheets) > 1:
                reading.understood.append(f"sheet {listing([sheet.title])} of {len(book.worksheets)}")
        finally:
            book.close()
    header.note(reading)
    rows = rows if width == 1 else [row for row in rows if row]
    cells = [
        pd.Series([row[place] if place < len(row) else None for row in rows], dtype=object) for place in range(width)
    ]
    names = header.names + [""] * (width - len(header.names)) if header.names else [None] * width
    return Sheet(named_columns(names, cells))


def _rows(sheet: Any) -> Iterator[list[float | str | None]]:
    sheet.reset_dimensions()
    for row in islice(sheet.iter_rows(values_only=True), SHEET_ROWS):
        cells = [
            f"{cell.days * 24 + cell.seconds // 3600}:{cell.seconds // 60 % 60:02}:{cell.seconds % 60:02}"
            if isinstance(cell, timedelta)
            else stored_cell(None if cell == "" else cell)
            for cell in row
        ]
        while cells and cells[-1] is None:
            cells.pop()
        yield cells


def _choose(sheets: list[Any], reading: Reading) -> tuple[Any, Header]:
    """The sheet that --sheet names or numbers, else the first that holds a table, with the model's columns if any."""
    if name := reading.options.sheet:
        titles = [sheet.title for sheet in sheets]
        position = lookup([name], titles)[0]
        if position is None and str(name) in map(str, range(1, len(sheets) + 1)):
            position = int(name) - 1
        if position is not None and (header := _header(sheets[position], reading)):
            return sheets[position], header
        if reading.options.explicit("sheet"):
            raise InputError(
                f"--sheet {listing([name])} is not a sheet with a table. The file has {listing(titles, limit=8)}."
            )
    tables = [(sheet, header) for sheet in sheets if (header := _header(sheet, reading))]
    if not tables:
        raise no_table()
    return max(
        tables,
        key=lambda table: (
            table[0].sheet_state == "visible",
            sum(map(reading.wants, table[1].names)),
            min(table[1].rows * max(len(table[1].names) - 1, 1), 2 * ENOUGH_ROWS),
        ),
    )


def _header(sheet: Any, reading: Reading) -> Header | None:
    rows = [
        ["" if cell is None else str(cell).removesuffix(".0") for cell in row]
        for row in islice(_rows(sheet), SAMPLE_ROWS)
    ]
    width = max(map(len, rows), default=0)
    return find_header([row + [""] * (width - len(row)) for row in rows], reading)
