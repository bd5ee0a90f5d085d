"""Request CSV and its kin, whatever the separator."""

import csv
import io
import re
import warnings
from collections import Counter
from itertools import islice
from typing import IO, Any

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base import limits
from ..base.names import key
from ..base.numbers import proven_marks, read_number
from ..base.options import text_encoding
from ..base.request import Request, Sheet
from ..base.vocabulary import SERIES_NAMES, STEP_NAMES, is_label_name, is_time_name, plain
from .frames import named_columns
from .header import EMPTY, NUMBER, SAMPLE_ROWS, TEXT, Header, Row, find_header, kind_of, no_table

SEPARATORS = (",", ";", "\t", "|", " ")
# Control characters that stand for no separator and for no decimal mark.
NO_SEPARATOR, NO_DECIMAL = "\x1f", "\x1e"
SAMPLE_CHARACTERS = 2**22
CODED = re.compile(r"0\d+|\d{16,}|\d+\.\d*0")
COMMON_MISSING = ["", "NA", "N/A", "NaN", "nan", "null", "NULL", "#N/A", "?", "-"]


def read_delimited(file: IO[bytes], request: Request) -> Sheet:
    text = io.TextIOWrapper(file, text_encoding(request.options))
    try:
        return _read(text, request)
    except UnicodeError as error:
        raise InputError(
            f"The file is not {request.options.encoding or 'UTF-8'} text. Name its encoding with --encoding, "
            "such as utf-8, cp1252, utf-16 or gbk."
        ) from error
    finally:
        text.detach()


class _Body(io.TextIOBase):
    """Text with spaces for the NULs that pad some exports, at which pandas would cut a cell short."""

    def __init__(self, text: IO[str]) -> None:
        self.text = text

    def read(self, size: int | None = -1) -> str:
        return self.text.read(-1 if size is None else size).replace("\0", " ")


def _read(text: IO[str], request: Request) -> Sheet:
    lines = _sample(text)
    if (
        len(lines) > 1
        and all(re.fullmatch(r'"([^"]|"")*"\s*|\s*', line) for line in lines)
        and re.search(r'[,;\t]""|\d{4}[^"]*[,;\t].*\d"', lines[-1])
        and re.search("[,;\t]", lines[0])
    ):
        # A spreadsheet that opened the file as one column has saved each line as one cell.
        text.seek(0)
        return _read(io.StringIO("".join(f"{''.join(row)}\n" for row in csv.reader(text))), request)
    separator = _separator(lines)
    reader = _reader(lines, separator)
    try:
        numbered = [(row, reader.line_num) for row in reader]
    except csv.Error as error:
        raise InputError(
            f"Cannot read line {reader.line_num}: {error}. Look for a quote that is not closed."
        ) from error
    rows = [row for row, _ in numbered]
    if not (header := find_header(rows, request)):
        raise no_table()
    header.check_width(request)
    data = rows[header.start :]
    width = max(len(header.names), *map(len, data), 1)
    as_text = _text_columns(header, data, width, request)
    decimal = _decimal(data, as_text, separator, request)
    skip = numbered[header.start - 1][1] if header.start else 0
    frame = _parse(text, skip, width, separator, decimal, as_text)
    header.note(request)
    known = len(header.names) or width
    cells = [column for _, column in frame.items()]
    columns = named_columns(header.names or [None] * width, cells[:known])
    proven = decimal if separator != "," or decimal == "," or _marks(data, as_text) else None
    return Sheet(columns, separator, proven, surplus=cells[known:])


def _sample(text: IO[str]) -> list[str]:
    lines: list[str] = []
    size = 0
    while len(lines) < SAMPLE_ROWS and (size < SAMPLE_CHARACTERS or len(lines) < 10):
        if not (line := text.readline(SAMPLE_CHARACTERS)):
            break
        if len(line) == SAMPLE_CHARACTERS:
            raise InputError(f"Line {len(lines) + 1} is longer than the limit of {SAMPLE_CHARACTERS:,} characters.")
        lines.append(line)
        size += len(line)
    if lines and lines[0].count("\0") > max(len(lines[0]) / 3, 1):
        raise UnicodeError
    if lines and re.match(r'\s*(\[\s*)?\{\s*"|\s*<[?!a-zA-Z]+[ >]', "".join(lines[:3])):
        raise InputError("The file is JSON or markup. Save the table as CSV, xlsx or Parquet.")
    return [line.replace("\0", " ") for line in lines]


def _reader(lines: list[str], separator: str) -> Any:
    if separator == " ":
        lines = [line.replace("\t", " ").strip(" \n") + "\n" for line in lines]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str]) -> str:
    """The separator that leaves the most characters in cells that are numbers or times."""
    lines = [line[:1000].rstrip("\n") for line in lines if line.strip()]
    probe = lines[:: len(lines) // 25 + 1]

    def split(line: str, separator: str) -> Row:
        return next(_reader([line], separator), [])

    def score(separator: str) -> tuple[int, int]:
        rows = [row for line in probe if len(row := split(line, separator)) > 1 or separator == NO_SEPARATOR]
        cells = [cell.strip() for row in rows for cell in islice(row, 60)]
        return sum(len(cell) for cell in cells if kind_of(cell) not in (TEXT, EMPTY)), len(rows)

    scores = {separator: score(separator) for separator in SEPARATORS}
    # Spaces also split what tabs do, and much that is one cell, so they must win clearly.
    best = max(
        SEPARATORS, key=lambda separator: (scores[separator][0] / (1 + (separator == " ")), scores[separator][1])
    )
    if not scores[best][0]:
        best = max(SEPARATORS[:-1], key=scores.__getitem__)
        return best if scores[best][1] > len(probe) / 2 and not score(NO_SEPARATOR)[0] else NO_SEPARATOR
    if score(NO_SEPARATOR)[0] <= scores[best][0]:
        return best
    # Each line is a number as a whole, as 1,5 is. It is two cells only if the header is, or if there is no header.
    first = next((row for row, line in enumerate(lines) if kind_of(split(line, NO_SEPARATOR)[0]) == NUMBER), 0)
    widths = Counter(len(split(line, best)) for line in lines[first:])
    width, count = widths.most_common(1)[0]
    if first and len(split(lines[first - 1], best)) == width > 1 and (best != " " or len(widths) == 1):
        return best
    return best if not first and width > 1 and count == widths.total() else NO_SEPARATOR


def _text_columns(header: Header, data: list[Row], width: int, request: Request) -> set[int]:
    """The columns that may hold times or names, in which 2020.10, 007 and NA must stay as they are written."""
    options = request.options
    given = {key(part) for value in (options.time_col, options.id_col) if value for part in (value, *value.split(","))}
    given |= {*map(key, [*request.label_columns, *request.dialect.categories])}
    probe = data[:: len(data) // 20 + 1]
    places = set()
    for place, name in enumerate(header.names or [""] * width):
        labels, times = is_label_name(name), len(name) > 1 and is_time_name(name)
        if key(name) in given or plain(name) in SERIES_NAMES or (times and place < 3 and plain(name) not in STEP_NAMES):
            places.add(place)
        elif labels or times or place < 40:
            cells = [row[place].strip() for row in probe if place < len(row)]
            kinds = Counter(map(kind_of, cells))
            coded = (labels and width < 50) or ((labels or times) and any(map(CODED.fullmatch, cells)))
            if coded or kinds.total() - kinds[EMPTY] > 2 * kinds[NUMBER]:
                places.add(place)
    return places


def _marks(data: list[Row], as_text: set[int]) -> Counter[str]:
    cells = (cell for row in data for place, cell in enumerate(row) if place not in as_text)
    return proven_marks(map(read_number, islice(cells, 1000)))


def _decimal(data: list[Row], as_text: set[int], separator: str, request: Request) -> str | None:
    """The decimal mark for pandas to use. With None it reads whole numbers only, and the rest is settled later."""
    if request.options.explicit("decimal"):
        return request.options.decimal
    marks = _marks(data, as_text)
    if len(marks) == 1:
        return next(iter(marks))
    return "." if separator == "," and not marks and request.options.decimal != "," else None


def _parse(
    text: IO[str], skip: int, width: int, separator: str, decimal: str | None, as_text: set[int]
) -> pd.DataFrame:
    """All rows after the first `skip` lines. The table is widened if a line, such as a footnote, has more cells."""
    text.seek(0)
    limits.check_size(sum(block.count("\n") for block in iter(lambda: text.read(2**20), "")) - skip, width)
    for _ in range(4):
        text.seek(0)
        for _ in range(skip):
            text.readline()
        settings: dict[str, Any] = {
            "sep": r"\s+" if separator == " " else separator,
            "names": range(width),
            "dtype": dict.fromkeys(as_text, "str"),
            "decimal": decimal or NO_DECIMAL,
            "na_values": {place: [""] if place in as_text else COMMON_MISSING for place in range(width)},
            "skip_blank_lines": separator != NO_SEPARATOR,
        }
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                body: Any = _Body(text)
                return pd.read_csv(body, header=None, keep_default_na=False, skipinitialspace=True, **settings)
        except UnicodeError:
            raise
        except (ValueError, OverflowError) as error:
            cause = " ".join(str(error).rpartition("error: ")[2].split())
            if not (longer := re.search(r"saw (\d+)", cause)) or int(longer[1]) > width + 100:
                break
            width = int(longer[1])
    raise InputError(f"Cannot read the rows below the header: {cause}. Look for a stray quote or separator.")
