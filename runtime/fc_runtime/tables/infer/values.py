"""Reading whole columns as numbers or as categories, which settles what a single cell cannot."""

import re
from collections import Counter
from itertools import compress
from typing import NamedTuple

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base.cells import Column, Sheet
from ..base.names import Places, counted, key, listing
from ..base.numbers import ANSWERS, Number, are_lists, category, declared_missing, is_missing, proven_marks, read_number
from ..base.request import Request

UNKNOWN = -1.0  # A text that the model's categories lack, until the table is laid out.
MOST_CATEGORIES = 1000


class _Texts(NamedTuple):
    """A column's cells that are not numbers yet: their `rows`, and each one's place among the distinct `texts`."""

    rows: np.ndarray
    codes: np.ndarray
    texts: list[str]
    numbers: list[Number | None]


def read_categories(column: Column, request: Request) -> np.ndarray:
    """Each row's place in the model's list of the column's texts, or in a new list."""
    codes, cells = column.coded()
    texts = [category(cell) for cell in cells]
    if not (listed := request.dialect.categories.get(column.name)):
        listed = sorted({key(text): text for text in texts[::-1]}.values())
        if len(listed) > MOST_CATEGORIES:
            raise InputError(f"{listing([column.name])} has {len(listed):,} texts; the limit is {MOST_CATEGORIES:,}.")
    request.found.categories[column.name] = listed
    places = Places(listed)
    met = np.bincount(codes, request.noted(codes >= 0, column.name))
    if unknown := [text for text in compress(texts, met) if text and places[text] is None]:
        request.set_aside.append(f"{listing(unknown)} in {listing([column.name])}, which the model has not seen")
    return np.array([UNKNOWN if text and places[text] is None else places[text] for text in texts], float)[codes]


def is_categorical(column: Column) -> bool:
    """Whether a covariate holds text: it has words, as 0, a, b does, and not just a stray one among many numbers."""
    if column.kind != "O":
        return False
    texts = {*map(category, column.coded()[1])} - {""}
    words = [text for text in texts if not read_number(text)]
    if len(words) < len(texts):
        words = [text for text in words if not is_missing(text)]
    elif all(key(text) in ANSWERS for text in words):
        return False
    return 3 * len(words) >= len(texts)


def read_numbers(columns: list[Column], sheet: Sheet, request: Request) -> dict[Column, np.ndarray]:
    """The values of those columns that hold numbers, or nothing at all. Columns of text are left out."""
    likely = sheet.decimal or ("." if sheet.separator == "," and request.options.decimal != "," else None)
    result, unread = {}, {}
    for column in columns:
        if column.kind in "fiub":
            result[column] = column.cells.to_numpy(float, na_value=np.nan)
        elif column.kind == "O" and (grouped := _grouped(column, likely, request)) is not None:
            result[column], request.found.grouped = grouped, True
        elif column.kind == "O" and (split := _split(column, request)):
            result[column], unread[column] = split
    # What 1,234 and 1.234 mean is settled by --decimal, else by the column, else by the file, else by custom.
    marks = {column: proven_marks(cells.numbers) for column, cells in unread.items()}
    own = {column: counts.most_common(1)[0][0] for column, counts in marks.items() if counts}
    proven = "".join({*own.values(), sheet.decimal or ""})
    shared = proven if len(proven) == 1 else None
    if shared:
        request.learned["decimal"] = shared
    for column, cells in unread.items():
        mark = _mark(column, cells, own.get(column, shared), sheet.separator, request)
        if not _fill(column, result[column], cells, mark, request):
            del result[column]
    declared = declared_missing(request.options.na_values)[1]
    for column, values in result.items():
        if (infinite := np.isinf(values)).any() and (count := request.noted(infinite, column.name).sum()):
            request.set_aside.append(f"{counted(count, 'infinite value')} in {listing([column.name])}")
        if (gaps := infinite | np.isin(values, declared) if declared else infinite).any():
            result[column] = np.where(gaps, np.nan, values)
    return result


def _grouped(column: Column, mark: str | None, request: Request) -> np.ndarray | None:
    """The fast way, for a column of text whose only difficulty is thousands marks."""
    if not mark or column.cells.dtype != "str" or request.options.na_values:
        return None
    given, other = column.cells.notna().to_numpy(), ",."[mark == ","]
    text = "\n".join(column.cells.to_numpy(object)[given]) + "\n"
    number = rf"-?(?:[1-9]\d{{0,2}}(?:\{other}\d\d\d)++|\d++)(?:\{mark}\d++)?\n"
    if not re.fullmatch(f"(?:{number})++", text, re.ASCII) or text.count("\n") != given.sum():
        return None
    values = np.full(len(given), np.nan)
    values[given] = text.replace(other, "").replace(mark, ".").split()
    return None if are_lists(text[:400].split()[:-1]) else values


def _split(column: Column, request: Request) -> tuple[np.ndarray, _Texts] | None:
    """The numbers that a column holds already, and its other cells. None if it is plainly not numbers."""
    stored = column.cells.to_numpy(object)
    native = np.array([isinstance(cell, float) for cell in stored], bool)
    values, rows = np.where(native, stored, np.nan).astype(float), np.flatnonzero(~native & pd.notna(stored))
    codes, texts = column.coded(rows)
    if np.isnan(values).all():
        asked_for = request.wants(column.name) or request.goes_beside(column)
        if asked_for and all(key(text) in ANSWERS or is_missing(text) for text in texts):
            texts = [ANSWERS.get(key(text), text) for text in texts]
        probe = texts[:: len(texts) // 200 + 1]
        if are_lists(probe) or (len(probe) > 100 and not any(map(read_number, probe))):
            return None
    return values, _Texts(rows, codes, texts, list(map(read_number, texts)))


def _mark(column: Column, cells: _Texts, proven: str | None, separator: str | None, request: Request) -> str:
    numbers = {text: number for text, number in zip(cells.texts, cells.numbers, strict=True) if number}
    if request.options.explicit("decimal"):
        mark = str(request.options.decimal)
        if wrong := [text for text, number in numbers.items() if np.isnan(number[mark == ","])]:
            raise InputError(f"--decimal {mark} does not fit {listing(wrong[:1])} in {listing([column.name])}.")
        return mark
    if proven or not (doubtful := [text for text, number in numbers.items() if number.doubtful]):
        return proven or "."
    mark = customary_mark(doubtful[0], separator, request, among_whole=len(doubtful) < len(numbers))
    request.learned.setdefault("decimal", mark)
    return mark


def customary_mark(text: str, separator: str | None, request: Request, *, among_whole: bool = False) -> str:
    """The decimal mark where no number proves it: as in training, else by the custom of the separator."""
    remembered = request.options.decimal
    if remembered and (separator == request.dialect.separator or (request.dialect.grouped and not separator)):
        return remembered
    if "." in text:
        custom = "." if separator != ";" else None
    elif separator == ";":
        custom = None if among_whole else ","
    else:
        custom = "." if separator == "," or among_whole else None
    if not (mark := custom or remembered):
        raise InputError(
            f"{listing([text])} may have a decimal mark or a thousands mark. "
            "Name the decimal mark with --decimal . or --decimal ,"
        )
    return mark


def _fill(column: Column, values: np.ndarray, cells: _Texts, mark: str, request: Request) -> bool:
    """Put the texts' values among the column's `values`. False if it turns out to be a column of text."""
    declared, shown = declared_missing(request.options.na_values)[0], listing([column.name])
    units = Counter(number.unit for number in cells.numbers if number and number.unit)
    if unit := request.dialect.units.get(column.name) or max(units, key=units.__getitem__, default=""):
        request.found.units[column.name] = unit
    request.found.grouped |= any(",."[mark == ","] in text for text in cells.texts[:100] if text[-1:].isdigit())
    read, counts, unread = np.full(len(cells.texts), np.nan), np.bincount(cells.codes), {}
    for code, (text, number) in enumerate(zip(cells.texts, cells.numbers, strict=True)):
        if declared and key(text) in declared:
            continue
        if number and (value := number.value(mark, unit)) is not None:
            read[code] = value
        elif not is_missing(text):
            unread[text] = int(counts[code])
    values[cells.rows] = read[cells.codes]
    good, bad = np.count_nonzero(~np.isnan(values)), sum(unread.values())
    garbled = {text: count for text, count in unread.items() if re.search(r"\d", text)}
    one_word = len(unread) <= 2 and not garbled and good >= 3
    if good < bad and not one_word:
        return False
    if sum(garbled.values()) > max(1, good / 5):
        if request.wanted and not request.wants(column.name):
            return False
        raise InputError(
            f"The column {shown} mixes numbers with cells such as {listing(garbled, limit=2)}. "
            "Correct them, list them in --na-values, or choose the columns with --value-col."
        )
    met = np.bincount(cells.codes, request.noted(np.ones(len(values), bool), column.name)[cells.rows])
    noted = {text: int(count) for text, count in zip(cells.texts, met, strict=True) if count}
    if own := [text for text in unread if text in noted]:
        examples = listing([text for text in own if text in garbled] or own, limit=2)
        request.set_aside.append(
            f"{counted(sum(map(noted.__getitem__, own)), 'unreadable cell')} in {shown} ({examples})"
        )
    if below := [text for text in noted if text.startswith("<") and read_number(text)]:
        request.understood.append(f"{listing(below[:1])} in {shown} as half that limit")
    return True
