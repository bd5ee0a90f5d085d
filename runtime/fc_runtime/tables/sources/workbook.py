"""Reading one sheet of an xlsx workbook."""

import posixpath
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import IO, Any
from xml.etree import ElementTree

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base import limits
from ..base.names import listing, lookup
from ..base.request import Request, Sheet, cell_text
from ..base.vocabulary import TOTAL
from .frames import named_columns, stored_cell
from .header import SAMPLE_ROWS, Header, find_header, no_table

SHEET_ROWS = 1_048_576
ENOUGH_ROWS = 6
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
# A formula with no result beside it. One whose result is an empty text is marked t="str".
UNCALCULATED = re.compile(rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')


def read_workbook(file: IO[bytes], request: Request) -> Sheet:
    import openpyxl

    archive = zipfile.ZipFile(file)
    if not any(name.startswith("xl/") for name in archive.namelist()):
        raise InputError("The file is an archive, but not an xlsx workbook. Unpack it, or save it as xlsx or CSV.")
    limits.check_bytes(sum(member.file_size for member in archive.infolist()), limits.WORKBOOK_BYTES)
    # openpyxl warns of every style and extension that it does not know.
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheet, header = _choose(book.worksheets, request)
        header.check_width(request)
        cells: dict[int, dict[int, float | str]] = {place: {} for place, name in enumerate(header.names) if name}
        for number, row in islice(enumerate(_rows(sheet), 1), header.start, None):
            for place, cell in row.items():
                cells.setdefault(place, {})[number] = cell
    if len(book.worksheets) > 1:
        request.understood.append(f"sheet {listing([sheet.title])} of {len(book.worksheets)}")
    header.note(request)
    request.serial_epoch = (datetime(1970, 1, 1) - book.epoch).days
    numbers = sorted({number for column in cells.values() for number in column})
    numbers = numbers if len(cells) > 1 else list(range(numbers[0], numbers[-1] + 1))
    limits.check_size(len(numbers), len(cells))
    for letters, row_number in UNCALCULATED.findall(archive.read(sheet_parts(archive)[sheet.title])):
        label = next((str(column[int(row_number)]) for column in cells.values() if int(row_number) in column), "")
        if int(row_number) > header.start and not TOTAL.search(label):
            raise InputError(
                f"The formula in {(letters + row_number).decode()} has never been calculated. "
                "Open the workbook in a spreadsheet program and save it."
            )
    names = [
        header.names[place] if place < len(header.names) else "" if header.names else None for place in sorted(cells)
    ]
    columns = [pd.Series([cells[place].get(number) for number in numbers], dtype=object) for place in sorted(cells)]
    return Sheet(named_columns(names, columns))


def sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where in a workbook's archive each sheet is, by its title."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", ""))[1:] for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    return {sheet.get("name", ""): targets[sheet.get(f"{{{RELATIONSHIPS}}}id")] for sheet in sheets}


def _rows(sheet: Any) -> Iterator[dict[int, float | str]]:
    """The filled cells of each row, by their place."""
    sheet.reset_dimensions()
    for row in islice(sheet.iter_rows(values_only=True), SHEET_ROWS):
        yield {
            place: kept
            for place, cell in enumerate(row)
            if cell not in (None, "") and (kept := stored_cell(cell)) is not None
        }


def _choose(sheets: list[Any], request: Request) -> tuple[Any, Header]:
    """The sheet that --sheet names or numbers, else the first that holds a table, with the model's columns if any."""
    if name := request.options.sheet:
        titles = [sheet.title for sheet in sheets]
        position = lookup([name], titles)[0]
        if position is None and str(name) in map(str, range(1, len(sheets) + 1)):
            position = int(name) - 1
        if position is not None and (header := _header(sheets[position], request)):
            return sheets[position], header
        if request.options.explicit("sheet"):
            raise InputError(
                f"--sheet {listing([name])} is not a sheet with a table. The file has {listing(titles, limit=8)}."
            )
    tables = [(sheet, header) for sheet in sheets if (header := _header(sheet, request))]
    if not tables:
        raise no_table()
    return max(
        tables,
        key=lambda table: (
            table[0].sheet_state == "visible",
            sum(map(request.wants, table[1].names)),
            min(table[1].rows * max(len(table[1].names) - 1, 1), 2 * ENOUGH_ROWS),
        ),
    )


def _header(sheet: Any, request: Request) -> Header | None:
    rows = list(islice(_rows(sheet), SAMPLE_ROWS))
    # A stray cell far to the right is no part of the table.
    width = max((max(row) + 1 for row in rows if row and max(row) < len(row) + 100), default=0)
    return find_header([[cell_text(row.get(place, "")) for place in range(width)] for row in rows], request)
