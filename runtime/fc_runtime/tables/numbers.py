"""Numbers as people write them: either decimal mark, thousands marks, signs, currencies and units."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from fc_runtime.errors import InputError
from fc_runtime.tables.names import counted, key, listing
from fc_runtime.tables.options import ReadOptions
from fc_runtime.tables.reading import Column, Reading, Sheet
from fc_runtime.tables.vocabulary import FOOTNOTE, MISSING, MONTHS

NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+])? ?(?:[A-Z]{0,2}[$€£¥₹₩₽₺] ?|(?:USD|EUR|GBP|CHF|JPY|CNY) ?)?(?P<late>[-+(])?"
    r"(?P<digits>\d[\d.,' ]*(?<![' ])|[.,]\d+)(?:[eE](?P<exponent>[-+]?\d{1,3}))?(?P<scale>[kKMB]\b)?(?P<minus>-)?"
    r"(?P<unit> ?[%‰$€£¥₹₩₽₺]| ?°[CF]?| [A-Za-zμ/]{1,6}(?:(?<=m)[23])?|kg|km|mm|cm|ms|[kMG]Wh?)?(?P<close>\))?"
    rf"(?:{FOOTNOTE})?",
    re.ASCII,
)
GROUPED = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other}' ])(\d{{2,3}}\2)*\d{{3}})(\{mark}\d*)?")
    for mark, other in (".,", ",.")
}
SCALES = {None: 0, "k": 3, "K": 3, "M": 6, "B": 9}
LOOKALIKES = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'"})
WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(("inf", "-inf", "+inf", "infinity", "-infinity"), math.inf)
ANSWERS = {"yes": "1", "y": "1", "no": "0", "n": "0"}  # Only where a number was asked for: "no" also means a gap.
FOOTNOTE_LETTERS = frozenset("pPeErRb")


class Number(NamedTuple):
    """A cell's value where the decimal mark is a point, and where it is a comma. NaN where it cannot be that."""

    point: float
    comma: float
    unit: str = ""


@lru_cache(maxsize=4096)
def is_missing(text: str) -> bool:
    """Whether a cell says that it has no value: by a word, by punctuation alone, or as a spreadsheet's error."""
    text = key(text)
    return text.strip("()[]") in MISSING or bool(
        re.fullmatch(r"[-\u2013\u2014\u2212.?*:_/ ]*|#+|#[a-z/0]+(!|\?|/a)", text)
    )


def read_number(text: str) -> Number | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(LOOKALIKES)
    text = text.strip()
    if len(text) > 400 or not (match := NUMBER.fullmatch(text)):
        return None if (word := WORDS.get(text.lower())) is None else Number(word, word)
    opened, sign, late, digits, exponent, scale, minus, unit, closed = match.groups()
    if bool(opened or late == "(") != bool(closed) or sum(map(bool, (sign, late, minus, opened))) > 1:
        return None
    if unit and unit.strip().lower() in MONTHS:
        return None
    prefix = "-" if closed or "-" in (sign, late, minus) else ""
    power = int(exponent or 0) + SCALES[scale]

    def value(mark: str) -> float:
        if not (parts := GROUPED[mark].fullmatch(digits)):
            return math.nan
        bare = digits.replace(parts[2], "") if parts[2] else digits
        return float(f"{prefix}{bare.replace(mark, '.')}e{power}")

    point, comma, unit = value("."), value(","), (unit or "").strip()
    return (
        None
        if math.isnan(point) and math.isnan(comma)
        else Number(point, comma, "" if unit in FOOTNOTE_LETTERS else unit)
    )


def proven_marks(numbers: Iterable[Number | None]) -> Counter[str]:
    """How many of the numbers can be read only with a decimal point, and how many only with a decimal comma."""
    return Counter(
        "." if math.isnan(number.comma) else ","
        for number in numbers
        if number and (math.isnan(number.point) or math.isnan(number.comma))
    )


@lru_cache(maxsize=16)
def declared_missing(na_values: tuple[str, ...]) -> tuple[frozenset[str], tuple[float, ...]]:
    """The texts and the numbers that --na-values stands for."""
    numbers = [number for number in map(read_number, na_values) if number and not number.unit]
    values = tuple(number.comma if math.isnan(number.point) else number.point for number in numbers)
    return frozenset(map(key, na_values)), values


def parse_number(cell: object, options: ReadOptions | None = None, *, column: str = "") -> float:
    """One cell of a stream as a number, or NaN where it is missing. `column` selects the remembered sentinels."""
    options = options or ReadOptions()
    texts, values = declared_missing(options.na_values)
    text = "" if cell is None else str(cell)
    if texts and key(text) in texts:
        return math.nan
    if not (number := read_number(text)):
        if is_missing(text):
            return math.nan
        raise InputError(f"{listing([text])} is not a number. If it means missing, add it to --na-values.")
    by_comma = math.isnan(number.point) or (options.decimal == "," and isinstance(cell, str))
    value = number.comma if by_comma and not math.isnan(number.comma) else number.point
    return math.nan if math.isinf(value) or value in values or (column, value) in options.sentinels else value


@dataclass
class _Cells:
    """A column split into the numbers that it holds already, and its distinct texts with the rows that each fills."""

    values: np.ndarray
    rows: np.ndarray
    codes: np.ndarray
    texts: list[str]
    numbers: list[Number | None]


def _split(cells: pd.Series, *, asked_for: bool) -> _Cells | None:
    """None for a column that is plainly not numbers."""
    nothing = np.empty(0, int)
    if cells.dtype.kind in "fiub":
        return _Cells(cells.to_numpy(float, na_value=np.nan), nothing, nothing, [], [])
    if cells.dtype.kind != "O":
        return None
    stored = cells.to_numpy(object)
    native = np.array([isinstance(cell, float) for cell in stored], bool)
    values = np.full(len(stored), np.nan)
    values[native] = stored[native]
    rows = np.flatnonzero(~native & pd.notna(stored))
    codes, texts = pd.factorize(np.array([str(cell) for cell in stored[rows]], object))
    if asked_for and np.isnan(values).all() and all(key(text) in ANSWERS or is_missing(text) for text in texts):
        texts = np.array([ANSWERS.get(key(text), text) for text in texts], object)
    probe = texts[:: len(texts) // 200 + 1]
    if len(probe) > 100 and np.isnan(values).all() and not any(map(read_number, probe)):
        return None
    return _Cells(values, rows, codes, list(texts), list(map(read_number, texts)))


def read_numbers(columns: list[Column], sheet: Sheet, reading: Reading) -> dict[Column, np.ndarray]:
    """The values of those columns that hold numbers, or nothing at all. Columns of text are left out."""
    asked_for = {column: reading.wants(column.name) or reading.goes_beside(column) for column in columns}
    split = {column: cells for column in columns if (cells := _split(column.cells, asked_for=asked_for[column]))}
    marks = {column: proven_marks(cells.numbers) for column, cells in split.items()}
    proven = {counts.most_common(1)[0][0] for counts in marks.values() if counts} | {sheet.decimal or ""}
    shared = mark if len(mark := "".join(proven)) == 1 else None
    if shared and sheet.separator:
        reading.learned["decimal"] = shared
    declared = declared_missing(reading.options.na_values)[1]
    result = {}
    for column, cells in split.items():
        values = cells.values
        if cells.texts:
            mark = _decimal_mark(column, cells, marks[column], shared, sheet.separator, reading.options)
            if not _fill(column, cells, mark, reading):
                continue
        if (infinite := np.isinf(values)).any():
            reading.set_aside.append(f"{counted(infinite.sum(), 'infinite value')} in {listing([column.name])}")
        if (gaps := infinite | np.isin(values, declared) if declared else infinite).any():
            values = np.where(gaps, np.nan, values)
        result[column] = values
    return result


def _decimal_mark(
    column: Column, cells: _Cells, own: Counter[str], shared: str | None, separator: str | None, options: ReadOptions
) -> str:
    """Settle what 1,234 and 1.234 mean: by the column, else by the file, else by the custom of its separator."""
    if options.explicit("decimal"):
        if wrong := [
            text
            for text, number in zip(cells.texts, cells.numbers, strict=True)
            if number and math.isnan(number.point if options.decimal == "." else number.comma)
        ]:
            raise InputError(
                f"--decimal {options.decimal} does not fit {listing(wrong[:1])} in {listing([column.name])}."
            )
        return str(options.decimal)
    if own:
        return own.most_common(1)[0][0]
    numbers = [(text, number) for text, number in zip(cells.texts, cells.numbers, strict=True) if number]
    doubtful = [text for text, number in numbers if number.point != number.comma]
    if shared or not doubtful:
        return shared or "."
    some_whole = len(doubtful) < len(numbers)
    if "." in doubtful[0]:
        custom = "." if separator != ";" else None
    elif separator == ";":
        custom = None if some_whole else ","
    else:
        custom = "." if separator == "," or some_whole else None
    if not (mark := custom or options.decimal or ""):
        raise InputError(
            f"{listing(doubtful[:1])} in {listing([column.name])} may have a decimal mark or a thousands mark. "
            "Name the decimal mark with --decimal . or --decimal ,"
        )
    return mark


def _fill(column: Column, cells: _Cells, mark: str, reading: Reading) -> bool:
    """Put the texts' values among the column's numbers. False if it turns out to be a column of text."""
    declared = declared_missing(reading.options.na_values)[0]
    counts = np.bincount(cells.codes)
    units = Counter(number.unit for number in cells.numbers if number and number.unit)
    allowed = ("", units.most_common(1)[0][0] if units else "")
    values = np.full(len(counts), np.nan)
    unread = []
    for code, (text, number) in enumerate(zip(cells.texts, cells.numbers, strict=True)):
        if declared and key(text) in declared:
            continue
        if number and number.unit in allowed:
            value, other = number[:2] if mark == "." else number[1::-1]
            values[code] = other if math.isnan(value) else value
        elif not is_missing(text):
            unread.append(code)
    cells.values[cells.rows] = values[cells.codes]
    if not unread:
        return True
    good, bad = np.count_nonzero(~np.isnan(cells.values)), int(counts[unread].sum())
    garbled = [code for code in unread if re.search(r"\d", cells.texts[code])]
    one_word = len(unread) <= 2 and not garbled and good >= 3
    if good < bad and not one_word:
        return False
    examples = listing((cells.texts[code] for code in garbled or unread), limit=2)
    if counts[garbled].sum() > max(1, good / 5):
        if reading.wanted and not reading.wants(column.name):
            return False
        raise InputError(
            f"The column {listing([column.name])} mixes numbers with cells such as {examples}. "
            "Correct them, list them in --na-values, or choose the columns with --value-col."
        )
    reading.set_aside.append(f"{counted(bad, 'unreadable cell')} in {listing([column.name])} ({examples})")
    return True
