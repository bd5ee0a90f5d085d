"""A stream between two pipes: CSV under a header, or JSON Lines, in; JSON Lines out."""

import codecs
import csv
import json
import re
from itertools import batched
from typing import Any, TextIO

from fc_runtime.errors import InputError
from fc_runtime.stream.live import Stream
from fc_runtime.tables import SEPARATORS, Row, RowReader, counted, listing, text_encoding

CHUNK, LONGEST_LINE = 2**16, 2**22
UNDECODED = re.compile("[\udc80-\udcff]")
DATE = re.compile(r"\b(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})")
ENCODER = json.JSONEncoder(allow_nan=False, check_circular=False)


def serve(stream: Stream, source: Any, sink: TextIO) -> None:
    """Answer each line of the buffered binary `source` with a line of JSON, until it ends.

    Lines that have arrived together are forecast together, but none waits for another.
    """
    reader, data = LineReader(stream.reader), None
    while data != b"":
        for lines in batched(reader.lines(data := source.read1(CHUNK)), stream.batch, strict=False):
            sink.write("".join([ENCODER.encode(answer) + "\n" for answer in stream.answer(lines, reader.read)]))
            sink.flush()


class LineReader:
    def __init__(self, rows: RowReader) -> None:
        self._rows, encoding = rows, text_encoding(rows.options)
        # Bytes that do not decode are only marked, so that they cost their own line and not the stream.
        self._decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
        self._not_text = f"is not {encoding.removesuffix('-sig')} text. Name its encoding with --encoding."
        self._unfinished, self._separator = "", ","
        self._header: list[str] = []

    def lines(self, data: bytes) -> list[str]:
        """The lines that these bytes complete. No bytes are the end."""
        try:
            text = self._unfinished + self._decoder.decode(data, final=not data)
        except UnicodeError as error:
            raise InputError(f"The stream {self._not_text}") from error
        *lines, rest = (text if data else text + "\n").replace("\r", "\n").split("\n")
        self._unfinished = rest[: LONGEST_LINE + 1]
        return [line.lstrip("\ufeff") for line in lines if line.strip()]

    def read(self, line: str) -> list[Row] | None:
        """None for a header, which a sender may repeat or change when it restarts."""
        if len(line) > LONGEST_LINE:
            raise InputError(f"The line is longer than {LONGEST_LINE:,} characters.")
        if UNDECODED.search(line):
            raise InputError(f"The line {self._not_text}")
        if line.lstrip().startswith("{"):
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{listing([line])} is not valid JSON.") from error
            return self._rows.read(record, None)
        cells, header = _split(line, self._separator), self._header
        fits = 0 < len(header) <= len(cells) and not any(cells[len(header) :])
        if cells == header or not (DATE.search(line) or (fits and any(cell[:1].isdigit() for cell in cells))):
            for separator in SEPARATORS:
                if self._rows.is_header(names := _split(line, separator)):
                    self._header, self._separator = names, separator
                    return None
        if not header:
            raise InputError(f"{listing([line])} is neither JSON nor a CSV header with {self._rows.expected}.")
        if not fits:
            raise InputError(f"{listing([line])} has {counted(len(cells), 'cell')}; the header has {len(header)}.")
        # Of columns without a name, only the first can be the time.
        return self._rows.read({name: cells[at] for at, name in enumerate(header) if name or not at}, self._separator)


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True), [])
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]
