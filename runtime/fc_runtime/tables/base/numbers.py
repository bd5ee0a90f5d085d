"""Numbers as people write them: either decimal mark, thousands marks, signs, currencies and units."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from .names import key, tidy
from .vocabulary import FOOTNOTE, MISSING, MONTHS

NUMBER = re.compile(
    r"(?P<below>< ?)?(?P<open>\()?(?P<sign>[-+])? ?"
    r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺] ?|(?:USD|EUR|GBP|CHF|JPY|CNY) ?)?(?P<late>[-+(])?"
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
PREFIXES = {"μ": 1e-6, "m": 1e-3, "": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
PREFIXED = re.compile(f"([{''.join(PREFIXES)}]?)(Wh?|VA?|A|J|Pa|Hz|g|m|s|l|L|B|b(?:ps|/s)|B/s)")
FOOTNOTE_LETTERS = frozenset("pPeErRb")


class Number(NamedTuple):
    """A cell's value where the decimal mark is a point, and where it is a comma. NaN where it cannot be that."""

    point: float
    comma: float
    unit: str = ""

    @property
    def doubtful(self) -> bool:
        """Whether it has two values, as 1,234 has."""
        return abs(self.point - self.comma) > 0

    def value(self, mark: str, unit: str) -> float | None:
        """The value in a column of this decimal mark and unit. None if its own unit does not convert to that."""
        value, other = self[:2] if mark == "." else self[1::-1]
        value = other if math.isnan(value) else value
        if not unit or self.unit in ("", unit):
            return value
        own, usual = PREFIXED.fullmatch(self.unit), PREFIXED.fullmatch(unit)
        return value * PREFIXES[own[1]] / PREFIXES[usual[1]] if own and usual and own[2] == usual[2] else None


@lru_cache(maxsize=4096)
def is_missing(text: str) -> bool:
    """Whether a cell says that it has no value: by a word, by punctuation alone, or as a spreadsheet's error."""
    text = key(text)
    return text.strip("()[]") in MISSING or bool(
        re.fullmatch(r"[-\u2013\u2014\u2212.?*:_/ ]*|#+|#[a-z/0]+(!|\?|/a)", text)
    )


@lru_cache(maxsize=4096)
def read_number(text: str) -> Number | None:
    """A reading below a limit, as <1 is, counts as half the limit, as is the custom of laboratories."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(LOOKALIKES)
    text = text.strip()
    if len(text) > 400 or not (match := NUMBER.fullmatch(text)):
        return None if (word := WORDS.get(text.lower())) is None else Number(word, word)
    below, opened, sign, late, digits, exponent, scale, minus, unit, closed = match.groups()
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
        return float(f"{prefix}{bare.replace(mark, '.')}e{power}") / (2 if below else 1)

    point, comma, unit = value("."), value(","), (unit or "").strip()
    if math.isnan(point) and math.isnan(comma):
        return None
    return Number(point, comma, "" if unit in FOOTNOTE_LETTERS else unit)


def proven_marks(numbers: Iterable[Number | None]) -> Counter[str]:
    """How many of the numbers can be read only with a decimal point, and how many only with a decimal comma."""
    return Counter(
        "." if math.isnan(number.comma) else ","
        for number in numbers
        if number and (math.isnan(number.point) or math.isnan(number.comma))
    )


@lru_cache(maxsize=16)
def declared_missing(na_values: tuple[str, ...]) -> tuple[frozenset[str], tuple[Any, ...]]:
    """The texts and the numbers that --na-values stands for."""
    values = tuple(number.value(".", "") for number in map(read_number, na_values) if number and not number.unit)
    return frozenset(map(key, na_values)), values


def are_lists(texts: list[str]) -> bool:
    """Whether cells such as 119,115,116 list readings: the last of them then takes the same values as the first."""
    lists = [text.split(",") for text in texts if text.count(",") > 1]
    firsts, lasts = {each[0] for each in lists}, {each[-1] for each in lists}
    return len(lists) == len(texts) >= 10 and len(firsts & lasts) > len(firsts | lasts) / 2


def category(cell: str) -> str:
    """The category that a cell names. The usual ways to leave a cell blank are one category."""
    text = re.sub(r"^(-?\d+)\.0$", r"\1", tidy(cell))
    return "" if text.lower() in ("na", "n/a", "nan", "null", "none", "#n/a", "<na>", "?", "-") else text
