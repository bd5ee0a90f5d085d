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
from ..base.cells import Sheet, cell_text, named_columns, stored_cell
from ..base.names import listing, lookup
from ..base.request import Request
from ..base.vocabulary import TOTAL
from .header import NO_TABLE, SAMPLE_ROWS, Header, find_header

SHEET_ROWS = 1_048_576
ENOUGH_CELLS = 12  # More numbers than a sheet of notes has.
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
        header.accept(request)
        rows = {number: row for number, row in enumerate(_rows(sheet), 1) if row and number > header.start}
    if len(book.worksheets) > 1:
        request.understood.append(f"sheet {listing([sheet.title])} of {len(book.worksheets)}")
    request.serial_epoch = (datetime(1970, 1, 1) - book.epoch).days
    for letters, number in UNCALCULATED.findall(archive.read(sheet_parts(archive)[sheet.title])):
        label = next(iter(rows.get(int(number), {}).values()), "")
        if int(number) > header.start and not TOTAL.search(str(label)):
            raise InputError(
                f"The formula in {(letters + number).decode()} has never been calculated. "
                "Open the workbook in a spreadsheet program and save it."
            )
    names = {place: name for place, name in enumerate(header.names) if name}
    places = sorted({*names}.union(*rows.values()))
    numbers = rows if len(places) > 1 else range(min(rows), max(rows) + 1)  # In a lone column, a blank is a gap.
    limits.check_size(len(numbers), len(places))
    columns = [pd.Series([rows.get(number, {}).get(place) for number in numbers], dtype=object) for place in places]
    return Sheet(named_columns([names.get(place, "" if header.names else None) for place in places], columns))


def sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where in a workbook's archive each sheet is, by its title."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", ""))[1:] for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    return {sheet.get("name", ""): targets[sheet.get(f"{{{RELATIONSHIPS}}}id")] for sheet in sheets}


def _rows(sheet: Any) -> Iterator[dict[int, float | str | None]]:
    """The filled cells of each row, by their place."""
    sheet.reset_dimensions()
    for row in islice(sheet.iter_rows(values_only=True), SHEET_ROWS):
        yield {place: stored_cell(cell) for place, cell in enumerate(row) if cell not in (None, "")}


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
        raise InputError(NO_TABLE)

    def merit(table: tuple[Any, Header]) -> tuple[int, ...]:
        sheet, header = table
        size = min(header.rows * max(len(header.names) - 1, 1), ENOUGH_CELLS)
        return sheet.sheet_state == "visible", sum(map(request.wants, header.names)), size

    return max(tables, key=merit)


def _header(sheet: Any, request: Request) -> Header | None:
    rows = list(islice(_rows(sheet), SAMPLE_ROWS))
    # A stray cell far to the right is no part of the table.
    width = max((max(row) + 1 for row in rows if row and max(row) < len(row) + 100), default=0)
    return find_header([[cell_text(row.get(place, "")) for place in range(width)] for row in rows], request)
