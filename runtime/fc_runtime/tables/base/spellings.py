"""The ways to write one date or one time of day."""

import re
import unicodedata
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from .names import key
from .vocabulary import DATE_FILLERS, FOOTNOTE, MONTHS

SECOND = 1_000_000
MINUTE, HOUR, DAY, WEEK = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND, 604_800 * SECOND
EPOCH = date(1970, 1, 1)
LAST_SHORT_YEAR = 2045
GRAINS = "dwmqhy"  # The periods that a date can name, from a day to a half-year and a year.

# An abbreviation such as CST names several zones, so a time that has one stays on the wall clock.
ZONE = r"(?: ?(z|utc|gmt)\b| [a-z]{2,4}[tz]\b)?(?: ?([-+])(\d\d?)(?::?(\d\d))?)?"
UNTIL = r"(?: - [\w .:]+)?"
CLOCK = re.compile(
    rf"(\d\d?)(?:[:.h](\d\d)(?:[:.](\d\d)(?:[.,:](\d{{1,12}}))?)?)? ?(?:([ap])\.?m\.?)?{ZONE}(?: uhr)?{UNTIL}"
)
CLOCK_START = re.compile(r"(?:[ _]|(?<=\d)t)(?=\d\d?(?::\d\d| ?[ap]m|\.\d\d(?:\.\d\d)?$|h\d\d))|(?<=\d{4}):(?=\d\d:)")
COMPACT = re.compile(r"(\d{8})[t _]?(\d\d)(\d\d)?(\d\d)?(z?)")
YEAR_LAST = re.compile(r"([a-z ]+ \d\d?) (\d\d:\d\d:\d\d(?: [a-z]+| [-+]\d{4})?) (\d{4})")
RANGE = re.compile(r"(.{8,}?) - [\w .:/()+-]+")
HOUR_ONLY = re.compile(r"\d{4}-\d\d-\d\d[t ]\d\d")
PERIODS = {"q": "q", "qtr": "q", "quarter": "q", "t": "q", "k": "q", "h": "h", "s": "h", "m": "m", "d": "d"}
PERIODS |= dict.fromkeys(("w", "wk", "week", "kw"), "w")
PART_LETTERS = {"month": "m", "yearday": "d", "week": "w", "quarter": "q"}
CLOCK_PARTS = {"hour": 3600, "minute": 60, "second": 1}
TIME_OF_DAY = frozenset({"clock", "hhmm", "hhmmss", *CLOCK_PARTS})
NUMBERED = re.compile(r"(?:d|t|day|week|wk|month|period|step)[ _]?([0-9]{1,9})", re.I)


class Day(NamedTuple):
    """A date as days since 1970, when read as day-month-year, month-day-year and year-month-day; None if impossible.

    For a week, the month-day-year reading counts weeks from Sunday, as is done in the United States.
    """

    readings: tuple[int | None, ...]
    grain: str = "d"
    short_year: bool = False


class Clock(NamedTuple):
    """Microseconds since midnight, and ahead of UTC."""

    time: int
    offset: int | None = None


def split_time(text: str) -> tuple[str, str]:
    """The date and the time of day in a cell, in lower case. Of a range, its start."""
    text = (text if text.isascii() else unicodedata.normalize("NFKC", text)).strip(" \t'\"").lower()[:100]
    if text.endswith(("*", ")", "]")):
        text = re.sub(f"{FOOTNOTE}$", "", text)
    if span := RANGE.fullmatch(text):
        text = span[1]
    if text[:1].isalpha() and (parts := YEAR_LAST.fullmatch(text)):
        return f"{parts[1]} {parts[3]}", parts[2]
    if gap := CLOCK_START.search(text, 6):
        return text[: gap.start()], text[gap.end() :]
    if parts := COMPACT.fullmatch(text):
        return parts[1], f"{parts[2]}:{parts[3] or '00'}:{parts[4] or '00'}{parts[5]}"
    return (text[:10], f"{text[11:]}:00") if HOUR_ONLY.fullmatch(text) else (text, "")


@lru_cache(maxsize=4096)
def read_clock(text: str) -> Clock | None:
    """The time of day in a text. Of a range such as "10:00 - 11:00", its start."""
    if not (match := CLOCK.fullmatch(text.strip().lower())):
        return None
    hour, minute, second, fraction, half, zone, sign, ahead_hours, ahead_minutes = match.groups()
    if not (minute or half) or int(minute or 0) > 59 or int(second or 0) > 60 or int(hour) > (12 if half else 24):
        return None
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    time = hours * HOUR + int(minute or 0) * MINUTE + int(second or 0) * SECOND + int(f"{fraction or '':0<6}"[:6])
    if not sign:
        return Clock(time, 0 if zone else None)
    offset = int(ahead_hours) * HOUR + int(ahead_minutes or 0) * MINUTE
    return Clock(time, offset if sign == "+" else -offset) if offset <= 15 * HOUR else None


@lru_cache(maxsize=4096)
def read_day(text: str, last_year: int = LAST_SHORT_YEAR) -> Day | None:
    """The date in a lower-case text. A two-digit year falls in the century that ends with `last_year`."""
    tokens = [token for token in re.findall(r"[0-9]+|[^\W\d_]+|[^-./,_' ]", text) if token not in DATE_FILLERS]
    if len(tokens) == 1 and tokens[0].isdecimal():
        tokens = _unpack(tokens[0])
    numbers = [token for token in tokens if token.isdecimal()]
    names = [token for token in tokens if not token.isdecimal()]
    if not 1 <= len(numbers) <= 3 or len(names) > 1 or max(map(len, numbers)) > 4:
        return None

    def year(digits: str) -> int:
        if len(digits) == 2:
            return last_year - (last_year - int(digits)) % 100
        return int(digits) if len(digits) == 4 and 1000 <= int(digits) < 3000 else 0

    def day(years: str, month: int | str, days: str = "1") -> int | None:
        try:
            return (date(year(years), int(month), int(days)) - EPOCH).days if len(days) <= 2 else None
        except ValueError:
            return None

    first, last, short = numbers[0], numbers[-1], max(map(len, numbers)) < 4
    year_first = len(first) == 4
    readings: tuple[int | None, ...]
    if not names and len(numbers) == 3:
        grain, middle = "d", numbers[1]
        readings = (day(last, middle, first), day(last, first, middle), day(first, middle, last))
        readings = readings[2:] if year_first else readings
    elif not names and not short:
        grain = "y" if len(numbers) == 1 else "m"
        readings = (day(first, 1) if grain == "y" else day(first, last) if year_first else day(last, first),)
    elif names and names[0] in MONTHS and len(numbers) == 1:
        grain, readings = "m", (day(first, MONTHS[names[0]]),)
    elif names and names[0] in MONTHS and len(numbers) == 2:
        grain, usual, reverse = "d", day(last, MONTHS[names[0]], first), day(first, MONTHS[names[0]], last)
        readings = (reverse,) if year_first else (usual, usual, reverse if short else usual)
    elif names and names[0] in PERIODS and len(numbers) == 2:
        grain = PERIODS[names[0]]
        leads = year_first or (short and tokens[0] == first and len(first) == 2)
        years, count = (first, int(last)) if leads else (last, int(first))
        if grain == "w":
            readings = tuple(_week_start(year(years), count, sunday) for sunday in (False, True, False))
        elif grain == "d":
            start = day(years, 1) if 1 <= count <= 366 else None
            readings = (None if start is None else start + count - 1,)
        else:
            readings = (day(years, (count - 1) * {"m": 1, "q": 3, "h": 6}[grain] + 1),)
    else:
        return None
    return Day((readings * 3)[:3], grain, short) if any(reading is not None for reading in readings) else None


def spell_date(parts: dict[str, str]) -> str:
    """One text for the date in a row's parts: the "date" itself, or a "year" with the parts below it."""
    if "date" in parts:
        return parts["date"]
    part = next(part for part in PART_LETTERS if part in parts)
    year, text = parts["year"].strip().zfill(2), key(parts[part]).removesuffix(".0").rstrip(".")
    text = str(MONTHS.get(text, text))
    if "day" not in parts:
        return f"{year} {PART_LETTERS[part] * text.isdecimal()}{text}"
    century = "" if len(year) > 2 else "19" if year > str(LAST_SHORT_YEAR)[2:] else "20"
    return f"{century}{year}-{text}-{parts['day'].removesuffix('.0')}"


def spell_clock(parts: dict[str, str]) -> str:
    """One text for the time of day in a row's parts: a "clock", digits as "hhmm" or "hhmmss", or an "hour" and more."""
    if "clock" in parts:
        return parts["clock"].replace("1 days 00", "24").removeprefix("0 days ") or "?"
    for part in parts.keys() & {"hhmm", "hhmmss"}:
        return ":".join(re.findall("..", parts[part].zfill(len(part)))) if parts[part] else "?"
    try:
        seconds = round(sum(float(parts.get(part, 0)) * size for part, size in CLOCK_PARTS.items()))
    except ValueError, OverflowError:
        return "?"
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def is_time(text: str) -> bool:
    """Whether a cell holds a date. Bare numbers such as 2020 pass, so ask first whether it is a number."""
    day, clock = split_time(text)
    return bool(read_day(day)) and (not clock or bool(read_clock(clock)))


def _unpack(digits: str) -> list[str]:
    """The fields of a date without separators: 202001, 20200131 or 31012020."""
    if len(digits) == 6 and digits[:2] in ("18", "19", "20", "21"):
        return [digits[:4], digits[4:]]
    if len(digits) != 8:
        return [digits]
    if digits[:2] in ("18", "19", "20", "21") and int(digits[4:6]) <= 12:
        return [digits[:4], digits[4:6], digits[6:]]
    return [digits[:2], digits[2:4], digits[4:]] if digits[4:6] in ("19", "20") else [digits]


def _week_start(year: int, week: int, sunday: bool) -> int | None:
    """Week 1 is the one that holds 4 January."""
    if not year or not 1 <= week <= 53:
        return None
    fourth = date(year, 1, 4)
    start = fourth + timedelta(days=7 * (week - 1) - (fourth.weekday() + sunday) % 7)
    return (start - EPOCH).days if (start + timedelta(days=3)).year == year else None
