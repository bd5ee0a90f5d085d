"""Reading whole columns as numbers or as categories, which settles what a single cell cannot."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base.names import counted, key, listing
from ..base.numbers import (
    ANSWERS,
    Number,
    category,
    customary_mark,
    declared_missing,
    is_missing,
    proven_marks,
    read_number,
)
from ..base.request import Column, Request, Sheet, as_text

UNKNOWN = -1.0  # A text that the model's categories lack, until the table is laid out.
MOST_CATEGORIES = 1000


@dataclass
class _Cells:
    """A column split into the numbers that it holds already, and its distinct texts with the rows that each fills."""

    values: np.ndarray
    rows: np.ndarray
    codes: np.ndarray
    texts: list[str]
    numbers: list[Number | None]


def read_categories(column: Column, request: Request) -> np.ndarray:
    """Each row's place in the model's list of the column's texts, or in a new list."""
    codes, cells = pd.factorize(as_text(column.cells).fillna(""))
    texts = [category(cell) for cell in cells]
    if not (listed := request.dialect.categories.get(column.name)):
        listed = sorted({key(text): text for text in texts[::-1]}.values())
        if len(listed) > MOST_CATEGORIES:
            raise InputError(f"{listing([column.name])} has {len(listed):,} texts; the limit is {MOST_CATEGORIES:,}.")
    request.found.categories[column.name] = listed
    places = {key(text): place for place, text in enumerate(listed)}
    if unknown := [text for text in texts if text and key(text) not in places]:
        request.set_aside.append(f"{listing(unknown)} in {listing([column.name])}, which the model has not seen")
    return np.array([places.get(key(text), UNKNOWN if text else np.nan) for text in texts], float)[codes]


def is_categorical(column: Column) -> bool:
    """Whether a covariate holds text: it has words, as 0, a, b does, and not just a stray one among many numbers."""
    if column.cells.dtype.kind != "O":
        return False
    texts = {category(text) for text in as_text(column.cells).dropna().unique()} - {""}
    words = [text for text in texts if not read_number(text)]
    if len(words) < len(texts):
        words = [text for text in words if not is_missing(text)]
    elif all(key(text) in ANSWERS for text in words):
        return False
    return 3 * len(words) >= len(texts)


def read_numbers(columns: list[Column], sheet: Sheet, request: Request) -> dict[Column, np.ndarray]:
    """The values of those columns that hold numbers, or nothing at all. Columns of text are left out."""
    mark = sheet.decimal or ("." if sheet.separator == "," and request.options.decimal != "," else None)
    split = {column: cells for column in columns if (cells := _split(column, mark, request))}
    marks = {column: proven_marks(cells.numbers) for column, cells in split.items()}
    proven = {counts.most_common(1)[0][0] for counts in marks.values() if counts} | {sheet.decimal or ""}
    shared = mark if len(mark := "".join(proven)) == 1 else None
    if shared:
        request.learned["decimal"] = shared
    declared = declared_missing(request.options.na_values)[1]
    result = {}
    for column, cells in split.items():
        values = cells.values
        if cells.texts and not _fill(
            column, cells, _mark(column, cells, marks[column], shared, sheet, request), request
        ):
            continue
        if (infinite := np.isinf(values)).any():
            request.set_aside.append(f"{counted(infinite.sum(), 'infinite value')} in {listing([column.name])}")
        if (gaps := infinite | np.isin(values, declared) if declared else infinite).any():
            values = np.where(gaps, np.nan, values)
        result[column] = values
    return result


def _split(column: Column, mark: str | None, request: Request) -> _Cells | None:
    """None for a column that is plainly not numbers."""
    nothing = np.empty(0, int)
    if column.cells.dtype.kind in "fiub":
        return _Cells(column.cells.to_numpy(float, na_value=np.nan), nothing, nothing, [], [])
    if column.cells.dtype.kind != "O":
        return None
    stored = column.cells.to_numpy(object)
    if (
        mark
        and column.cells.dtype == "str"
        and not request.options.na_values
        and (grouped := _grouped(stored, mark)) is not None
    ):
        request.found.grouped = True
        return _Cells(grouped, nothing, nothing, [], [])
    native = np.array([isinstance(cell, float) for cell in stored], bool)
    values = np.full(len(stored), np.nan)
    values[native] = stored[native]
    rows = np.flatnonzero(~native & pd.notna(stored))
    codes, distinct = pd.factorize(stored[rows])
    texts, only_text = list(map(str, distinct)), np.isnan(values).all()
    asked_for = request.wants(column.name) or request.goes_beside(column)
    if asked_for and only_text and all(key(text) in ANSWERS or is_missing(text) for text in texts):
        texts = [ANSWERS.get(key(text), text) for text in texts]
    probe = texts[:: len(texts) // 200 + 1]
    if only_text and (_are_lists(probe) or (len(probe) > 100 and not any(map(read_number, probe)))):
        return None
    return _Cells(values, rows, codes, texts, list(map(read_number, texts)))


def _grouped(cells: np.ndarray, mark: str) -> np.ndarray | None:
    """The fast way, for a column whose only difficulty is thousands marks."""
    given, other = pd.notna(cells), ",."[mark == ","]
    text = "\n".join(map(str, cells[given])) + "\n"
    number = rf"-?(?:[1-9]\d{{0,2}}(?:\{other}\d\d\d)++|\d++)(?:\{mark}\d++)?\n"
    if not re.fullmatch(f"(?:{number})++", text, re.ASCII) or text.count("\n") != given.sum():
        return None
    values = np.full(len(cells), np.nan)
    values[given] = text.replace(other, "").replace(mark, ".").split()
    return None if _are_lists(text[:400].split()[:-1]) else values


def _are_lists(texts: list[str]) -> bool:
    """Whether cells such as 119,115,116 list readings: the last of them then takes the same values as the first."""
    lists = [text.split(",") for text in texts if text.count(",") > 1]
    firsts, lasts = {each[0] for each in lists}, {each[-1] for each in lists}
    return len(lists) == len(texts) >= 10 and len(firsts & lasts) > len(firsts | lasts) / 2


def _mark(column: Column, cells: _Cells, own: Counter[str], shared: str | None, sheet: Sheet, request: Request) -> str:
    """Settle what 1,234 and 1.234 mean: by --decimal, else by the column, else by the file."""
    numbers = {text: number for text, number in zip(cells.texts, cells.numbers, strict=True) if number}
    if request.options.explicit("decimal"):
        mark = str(request.options.decimal)
        if wrong := [text for text, number in numbers.items() if np.isnan(number[mark == ","])]:
            raise InputError(f"--decimal {mark} does not fit {listing(wrong[:1])} in {listing([column.name])}.")
        return mark
    if own:
        return own.most_common(1)[0][0]
    doubtful = [text for text, number in numbers.items() if number.doubtful]
    if shared or not doubtful:
        return shared or "."
    mark = customary_mark(doubtful[0], sheet.separator, request, among_whole=len(doubtful) < len(numbers))
    request.learned.setdefault("decimal", mark)
    return mark


def _fill(column: Column, cells: _Cells, mark: str, request: Request) -> bool:
    """Put the texts' values among the column's numbers. False if it turns out to be a column of text."""
    declared = declared_missing(request.options.na_values)[0]
    counts, shown = np.bincount(cells.codes), listing([column.name])
    units = Counter(number.unit for number in cells.numbers if number and number.unit)
    if unit := request.dialect.units.get(column.name) or max(units, key=units.__getitem__, default=""):
        request.found.units[column.name] = unit
    request.found.grouped |= any(",."[mark == ","] in text for text in cells.texts[:100] if text[-1:].isdigit())
    values, unread = np.full(len(counts), np.nan), []
    for code, (text, number) in enumerate(zip(cells.texts, cells.numbers, strict=True)):
        if declared and key(text) in declared:
            continue
        if number and (value := number.value(mark, unit)) is not None:
            values[code] = value
        elif not is_missing(text):
            unread.append(code)
    cells.values[cells.rows] = values[cells.codes]
    good, bad = np.count_nonzero(~np.isnan(cells.values)), int(counts[unread].sum())
    garbled = [code for code in unread if re.search(r"\d", cells.texts[code])]
    one_word = len(unread) <= 2 and not garbled and good >= 3
    if good < bad and not one_word:
        return False
    examples = listing((cells.texts[code] for code in garbled or unread), limit=2)
    if counts[garbled].sum() > max(1, good / 5):
        if request.wanted and not request.wants(column.name):
            return False
        raise InputError(
            f"The column {shown} mixes numbers with cells such as {examples}. "
            "Correct them, list them in --na-values, or choose the columns with --value-col."
        )
    if unread:
        request.set_aside.append(f"{counted(bad, 'unreadable cell')} in {shown} ({examples})")
    if below := [text for text in cells.texts if text.startswith("<") and read_number(text)]:
        request.understood.append(f"{listing(below[:1])} in {shown} as half that limit")
    return True
