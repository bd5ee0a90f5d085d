"""From arriving bytes to records: CSV under a header, or JSON Lines."""

import codecs
import csv
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from fc_runtime.errors import InputError
from fc_runtime.stream.rows import Record, RowReader
from fc_runtime.tables.delimited import SEPARATORS
from fc_runtime.tables.names import counted, listing

LONGEST_LINE = 2**22
UNDECODED = re.compile("[\udc80-\udcff]")


class LineReader:
    """Give `feed` the bytes as they come, and none at their end. A line that is no record gives its error."""

    def __init__(self, rows: RowReader) -> None:
        self._rows, options = rows, rows.options
        encoding = str(options.encoding) if options.explicit("encoding") else "utf-8"
        try:
            "".encode(encoding)
            self._decoder = codecs.getincrementaldecoder(encoding)(
                "surrogateescape" if encoding == "utf-8" else "replace"
            )
        except (LookupError, ValueError) as error:
            raise InputError(f"--encoding {encoding!r} is unknown. Give one like cp1252, utf-16 or gbk.") from error
        self._unfinished = ""
        self._header: list[str] = []
        self._separator = ","

    def feed(self, data: bytes) -> Iterator[Mapping[str, Any] | InputError]:
        try:
            text = self._unfinished + self._decoder.decode(data, final=not data)
        except UnicodeError as error:
            raise InputError(f"The stream is not in the --encoding given: {error}.") from error
        *lines, rest = (text if data else text + "\n").replace("\r", "\n").split("\n")
        self._unfinished = rest[: LONGEST_LINE + 1]
        for line in lines:
            try:
                if line.strip() and (record := self._record(line)) is not None:
                    yield record
            except InputError as error:
                yield error

    def _record(self, line: str) -> Mapping[str, Any] | None:
        """None for a header, which a sender may repeat or change when it restarts."""
        if len(line) > LONGEST_LINE:
            raise InputError(f"The line is longer than {LONGEST_LINE:,} characters.")
        line = self._decoded(line).lstrip("\ufeff")
        if line.lstrip().startswith("{"):
            try:
                return json.loads(line)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{listing([line])} is not valid JSON.") from error
        cells = _split(line, self._separator)
        if not (len(cells) == len(self._header) and any(cell[:1].isdigit() for cell in cells)) or cells == self._header:
            for separator in SEPARATORS:
                if self._rows.is_header(names := _split(line, separator)):
                    self._header, self._separator = names, separator
                    return None
        if not self._header:
            raise InputError(f"{listing([line])} is neither JSON nor a CSV header with {self._rows.expected}.")
        if len(cells) < len(self._header) or any(cells[len(self._header) :]):
            raise InputError(
                f"{listing([line])} has {counted(len(cells), 'cell')}; the header has {len(self._header)}."
            )
        record = Record(zip(self._header, cells, strict=False))
        record.separator = self._separator
        return record

    def _decoded(self, line: str) -> str:
        """The line, in the model's remembered encoding if it is not UTF-8."""
        if line.isascii() or not UNDECODED.search(line):
            return line
        if not self._rows.options.encoding:
            raise InputError("The line is not UTF-8 text. If it is in another encoding, name that with --encoding.")
        return line.encode(errors="surrogateescape").decode(self._rows.options.encoding, "replace")


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True), [])
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]
