"""Reading CSV and its kin, whatever the separator."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from statistics import mode
from typing import IO, Any

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base import limits
from ..base.cells import EMPTY, NUMBER, TEXT, Sheet, kind_of, named_columns
from ..base.names import key
from ..base.numbers import are_lists, proven_marks, read_number
from ..base.options import ReadOptions, text_encoding
from ..base.request import Request
from ..base.vocabulary import SERIES_NAMES, STEP_NAMES, is_label_name, is_time_name, plain
from .header import NO_TABLE, SAMPLE_ROWS, Row, find_header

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
            "such as utf-8, cp1252 (Excel's CSV in Western languages), utf-16 or gbk."
        ) from error
    finally:
        text.detach()


class _Body(io.TextIOBase):
    """The text after its first `skip` lines, in blocks of whole lines."""

    def __init__(self, text: IO[str], skip: int, separator: str) -> None:
        # pandas would cut a cell short at a NUL, which pads some exports, and knows no unbreakable space in a number.
        self.text, self.skip, self.spaces = text, skip, "\0" if separator == " " else "\0\xa0\u202f"

    def rewound(self) -> Any:
        self.text.seek(0)
        for _ in range(self.skip):
            self.text.readline()
        return self

    def read(self, size: int | None = None) -> str:
        block = self.text.read(2**18) + self.text.readline(SAMPLE_CHARACTERS)
        for space in self.spaces:
            block = block.replace(space, " ")
        return block

    def blocks(self) -> Iterator[str]:
        return iter(self.rewound().read, "")


def _read(text: IO[str], request: Request) -> Sheet:
    """Settle from the first lines where the table is and how its cells are written, and have pandas read it."""
    lines = _sample(text)
    quoted = len(lines) > 1 and all(re.fullmatch(r'"([^"]|"")*"\s*|\s*', line) for line in lines)
    if quoted and re.search("[,;\t]", lines[0]) and re.search(r'[,;\t]""|\d{4}[^"]*[,;\t].*\d"', lines[-1]):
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
        raise InputError(NO_TABLE)
    header.accept(request)
    body = _Body(text, numbered[header.start - 1][1] if header.start else 0, separator)
    samples = list(zip_longest(*rows[header.start :], [""] * len(header.names), fillvalue=""))
    limits.check_size(sum(block.count("\n") for block in body.blocks()), len(samples))
    texts = _text_columns(header.names, samples, request)
    numbers = [cells for place, cells in enumerate(samples) if place not in texts]
    marks = proven_marks(map(read_number, islice(chain.from_iterable(zip(*numbers, strict=True)), 1000)))
    decimal = _decimal(marks, separator, request.options)
    thousands = _thousands(numbers, separator, decimal, request.options.na_values)
    frame = _parse(body, len(samples), separator, decimal, texts, thousands)
    if thousands:
        # pandas drops the mark wherever it stands, and reads 1,5 as 15. So only text may have it out of place.
        in_text = sum(_misplaced("\n".join(frame[place].dropna().tolist()), thousands) for place in texts)
        if in_text == sum(_misplaced(block, thousands, quoted=thousands == separator) for block in body.blocks()):
            request.found.grouped = thousands in ",."
        else:
            frame = _parse(body, len(samples), separator, decimal, texts, "")
    known = len(header.names) or len(samples)
    names = [*header.names, *[None] * (frame.shape[1] - len(header.names))]
    columns = named_columns(names, (column for _, column in frame.items()))
    proven = decimal if separator != "," or decimal == "," or marks else None
    return Sheet(columns[:known], separator, proven, surplus=columns[known:])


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
    shapes = [(kind_of(split(line, NO_SEPARATOR)[0]) == NUMBER, len(split(line, best))) for line in lines]
    width = mode([cells for number, cells in shapes if number] or [cells for _, cells in shapes])
    first = shapes.index((True, width)) if (True, width) in shapes else 0
    header = [cells for number, cells in shapes[:first] if not number][-1:]
    even = all(cells == width for _, cells in shapes[first if header else 0 :])
    fits = header == [width] and (even or best != " ") if header else even
    return best if width > 1 and fits else NO_SEPARATOR


def _text_columns(names: list[str], samples: list[tuple[str, ...]], request: Request) -> set[int]:
    """The columns that may hold times or names, in which 2020.10, 007 and NA must stay as they are written."""
    options = request.options
    given = {key(part) for value in (options.time_col, options.id_col) if value for part in (value, *value.split(","))}
    given |= {*map(key, [*request.label_columns, *request.dialect.categories])}
    places = set()
    for place, (name, sample) in enumerate(zip(names or [""] * len(samples), samples, strict=False)):
        labels, times = is_label_name(name), len(name) > 1 and is_time_name(name)
        if key(name) in given or plain(name) in SERIES_NAMES or (times and place < 3 and plain(name) not in STEP_NAMES):
            places.add(place)
        elif labels or times or place < 40:
            cells = [cell.strip() for cell in sample[:: len(sample) // 21 + 1]]
            kinds = Counter(map(kind_of, cells))
            coded = (labels and len(samples) < 50) or ((labels or times) and any(map(CODED.fullmatch, cells)))
            if coded or kinds.total() - kinds[EMPTY] > 2 * kinds[NUMBER]:
                places.add(place)
    return places


def _decimal(marks: Counter[str], separator: str, options: ReadOptions) -> str | None:
    """The decimal mark for pandas to use. With None it reads whole numbers only, and the rest is settled later."""
    if options.explicit("decimal"):
        return options.decimal
    if marks:
        return next(iter(marks)) if len(marks) == 1 else None
    return "." if separator == "," and options.decimal != "," else None


def _thousands(samples: list[tuple[str, ...]], separator: str, decimal: str | None, na_values: tuple[str, ...]) -> str:
    """The thousands mark in the first rows, or "". A point or a comma can be one only if the other is the decimal."""
    marks = {".": ",", ",": "."}.get(decimal or "", "") + "'" + " \xa0\u202f" * (separator != " ")
    found = re.search(rf"([{marks}])(?<=\d.)\d{{3}}", "\n".join(map("\n".join, samples)))
    if not found or found[1] in "".join(na_values) or any(are_lists([*filter(None, cells[:30])]) for cells in samples):
        return ""
    return " " if found[1].isspace() else found[1]


def _misplaced(text: str, mark: str, *, quoted: bool = False) -> int:
    """How often the mark follows a digit and does not group thousands, as in 1,5, 0,125 or 1234,567."""
    letters = np.frombuffer(f"    {text}    ".encode(), np.uint8)
    marks, digit = letters == ord(mark), letters - ord("0") < 10
    if quoted:  # Outside quotes it is the separator.
        marks &= np.logical_xor.accumulate(letters == ord('"'))
    three = digit[:-2] & digit[1:-1] & digit[2:]  # Whether so many digits start at each place.
    four, lone_zero = three[:-1] & digit[3:], (letters[3:-5] == ord("0")) & ~digit[2:-6]
    return int(np.count_nonzero(marks[4:-4] & digit[3:-5] & (four[:-5] | lone_zero | ~three[5:-1] | four[5:])))


def _parse(
    body: _Body, width: int, separator: str, decimal: str | None, texts: set[int], thousands: str
) -> pd.DataFrame:
    """The table is widened if a line, such as a footnote, has more cells."""
    for _ in range(4):
        settings: dict[str, Any] = {
            "sep": r"\s+" if separator == " " else separator,
            "names": range(width),
            "dtype": dict.fromkeys(texts, "str"),
            "decimal": decimal or NO_DECIMAL,
            "thousands": thousands or None,
            "na_values": {place: [""] if place in texts else COMMON_MISSING for place in range(width)},
            "skip_blank_lines": separator != NO_SEPARATOR,
        }
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                return pd.read_csv(
                    body.rewound(), header=None, keep_default_na=False, skipinitialspace=True, **settings
                )
        except UnicodeError:
            raise
        except (ValueError, OverflowError) as error:
            cause = " ".join(str(error).rpartition("error: ")[2].split())
            if not (longer := re.search(r"saw (\d+)", cause)) or int(longer[1]) > width + 100:
                break
            width = int(longer[1])
    raise InputError(f"Cannot read the rows below the header: {cause}. Look for a stray quote or separator.")
