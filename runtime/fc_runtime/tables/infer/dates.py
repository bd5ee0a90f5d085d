"""Reading a whole column of times, which settles what a single cell cannot."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base.calendar import Calendar, days_of_month, months_of
from ..base.cells import Column, cell_text, share
from ..base.names import listing, words
from ..base.options import DATE_ORDERS
from ..base.request import Request
from ..base.spellings import DAY, GRAINS, LAST_SHORT_YEAR, SECOND, is_time, read_clock, read_day, split_time
from ..base.vocabulary import DATE_WORDS, TIME_WORDS, plain
from ..base.zones import to_ticks
from .frequency import filled, infer_calendar, named_calendar

NO_TIME = np.iinfo(np.int64).min
BLOCK = 100_000  # Rows whose texts pandas unpacks at once.
TICK_RANGE = (-30_610_224_000 * SECOND, 32_503_680_000 * SECOND)


@dataclass(frozen=True)
class Times:
    """A time for each row, or NO_TIME.

    `ticks` are microseconds since 1970 on the wall clock, or step numbers where not `dated`. `offsets` say how far
    each is ahead of UTC. `grain` is the period that labels such as "2020 Q1" name.
    """

    ticks: np.ndarray
    dated: bool = True
    offsets: np.ndarray | None = None
    zone: str | None = None
    grain: str = "d"

    @cached_property
    def known(self) -> np.ndarray:
        return self.ticks != NO_TIME

    def take(self, rows: np.ndarray) -> Times:
        return replace(self, ticks=self.ticks[rows], offsets=None if self.offsets is None else self.offsets[rows])


def from_timestamps(index: pd.DatetimeIndex) -> Times:
    wall = to_ticks(index.tz_localize(None))
    if ((wall != NO_TIME) & ~_in_range(wall)).any():
        raise InputError(f"Times must lie in the years 1000 to 2999, but they run from {index.min()} to {index.max()}.")
    if index.tz is None:
        return Times(wall)
    return Times(wall, offsets=wall - to_ticks(index), zone=getattr(index.tz, "key", None))


def from_column(column: Column, request: Request) -> Times:
    """Read a column of text, in any of the usual spellings."""
    if iso := _from_iso(column.cells):
        return iso
    codes, texts = column.coded()
    return from_texts(texts, request).take(codes)


def from_texts(texts: list[str], request: Request) -> Times:
    """Each distinct date and each distinct time of day is read once."""
    days: dict[str, int] = {}
    clocks: dict[str, int] = {}
    parts = map(split_time, texts)
    pairs = ((days.setdefault(day, len(days)), clocks.setdefault(clock, len(clocks))) for day, clock in parts)
    which_day, which_clock = np.fromiter(pairs, (np.int32, 2)).T
    times = _read_days(list(days), request).take(which_day)
    return times if list(clocks) == [""] else add_clocks(times, list(clocks), which_clock)


def add_clocks(times: Times, texts: list[str], codes: np.ndarray) -> Times:
    """Add to each date the time of day `texts[code]`. An empty text is midnight."""
    clocks = [read_clock(text or "0:00") for text in texts]
    ticks = np.array([clock.time if clock else NO_TIME for clock in clocks])[codes]
    known = times.known & (ticks != NO_TIME)
    times = replace(times, ticks=np.where(known, times.ticks + ticks, NO_TIME))
    offsets = np.array([NO_TIME if not clock or clock.offset is None else clock.offset for clock in clocks])[codes]
    zoned = offsets != NO_TIME
    if not (known & zoned).any():
        return times
    if (known & ~zoned).any():
        raise InputError(
            f"Some times have a zone, as {listing([texts[codes[(known & zoned).argmax()]]])} has, and some have none. "
            "Write them all in one way."
        )
    return replace(times, offsets=np.where(known, offsets, 0))


def from_numbers(values: np.ndarray, name: str, request: Request) -> Times | None:
    """Read years, dates such as 20200131, Unix times and a spreadsheet's day numbers. None for other numbers."""
    known = np.isfinite(values)
    if not known.any():
        return None
    low, middle, high = np.sort(values[known])[np.rint(np.array([0.05, 0.5, 0.95]) * (known.sum() - 1)).astype(int)]
    whole = bool((values[known] % 1 == 0).all())
    says_date = request.dated or (plain(name) != "ds" and bool(DATE_WORDS & {*words(name), plain(name)}))
    digits = len(f"{middle:.0f}")
    # Ten digits are a Unix time as well, and one that starts with 18 is far likelier than an hour of that century.
    century = middle // 10 ** (digits - 2)
    unix = digits == 10 and (request.dialect.unix or century == 18)
    if whole and digits in (6, 8, 10, 12, 14) and 18 <= century < 22 and not unix:
        weeks = digits == 6 and "week" in plain(name)
        probe = [f"{value:.0f}" for value in values[known][:: known.sum() // 200 + 1]]
        if weeks or share(is_time, probe) >= (0.6 if digits == 6 else 0.95):
            codes, distinct = pd.factorize(values)
            texts = [f"{value // 100:.0f}w{value % 100:.0f}" if weeks else f"{value:.0f}" for value in distinct]
            return from_texts([*texts, ""], request).take(codes)
    if 1000 <= low <= high < 3000 and ("year" in plain(name) or (low >= 1800 and high <= 2100)):
        months = np.where(known & (np.abs(values) < 3000), (values - 1970) * 12, 0)
        if np.abs(months - months.round()).max() > 0.1:
            return None
        ticks = months.round().astype(np.int64).view("M8[M]").astype("M8[us]").view(np.int64)
        return Times(np.where(known & (values >= 1000) & (values < 3000), ticks, NO_TIME), grain="y" if whole else "m")
    # Under a name such as "time", only the years 1982 to 2064 are likelier than step numbers.
    if (says_date and 10_000 <= low <= high < 80_000) or (
        plain(name) in TIME_WORDS - {"ds"} and 30_000 <= low <= high < 60_000
    ):
        request.understood.append("dates as a spreadsheet's day numbers")
        return Times(_scaled(np.round((values.clip(-1e9, 1e9) - request.serial_epoch) * 86_400), SECOND))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= middle / per_second < 5e9:
            ticks, request.found.unix = _scaled(values, SECOND / per_second), True
            return Times(ticks, offsets=np.zeros(len(ticks), np.int64))
    return None


def _in_range(ticks: np.ndarray) -> np.ndarray:
    return (ticks >= TICK_RANGE[0]) & (ticks < TICK_RANGE[1])


def _scaled(values: np.ndarray, factor: float) -> np.ndarray:
    ticks = np.round(values.clip(-1e30, 1e30) * factor)
    return np.where(_in_range(ticks), ticks, NO_TIME).astype(np.int64)


def _from_iso(cells: pd.Series) -> Times | None:
    """The fast way, for a column whose dates are all full ISO 8601 ones, in one zone or in none."""
    if not re.match(r"\d{4}-\d\d-\d\d", str(cells.iloc[len(cells) // 2])):
        return None
    blocks = (cells[start : start + BLOCK] for start in range(0, len(cells), BLOCK))
    parse: Any = partial(pd.to_datetime, format="ISO8601", errors="coerce", cache=False)
    try:
        index = pd.DatetimeIndex(pd.concat(parse(block.where(block.str.len() >= 10)) for block in blocks))
    except ValueError:
        return None
    read = _in_range(to_ticks(index.tz_localize(None)))
    if not read.any() or any(read_day(split_time(cell_text(cell))[0]) for cell in cells[~read].dropna().unique()):
        return None
    return from_timestamps(pd.DatetimeIndex(index.where(read)))


def _read_days(texts: list[str], request: Request, last_year: int = LAST_SHORT_YEAR) -> Times:
    """Those of the distinct dates that name the period that most of them do."""
    spans = [span for text in texts if (span := re.fullmatch(r"(\d{4})[-/](\d\d)?(\d\d)", text))]
    if len(spans) > 1 and all((int(span[1]) + 1) % 100 == int(span[3]) for span in spans):
        # Years that straddle two, as 2019/20 does, go by their first.
        texts = [re.sub(r"^(\d{4})[-/]\d+$", r"\1", text) for text in texts]
    days = [read_day(text, last_year) for text in texts]
    counts = [day.readings if day else (None,) * 3 for day in days]
    table = np.array([[NO_TIME if count is None else count * DAY for count in each] for each in counts]).T
    grains = Counter(day.grain for day in days if day)
    grain = max(GRAINS, key=grains.__getitem__)
    ticks = table[_choose_order(table, texts, grain, request) if (table != table[0]).any() else 0]
    known = ticks[ticks != NO_TIME]
    if len(known) > 1 and any(day and day.short_year for day in days):
        years, apart = np.unique(months_of(known) // 12 + 1970), np.abs(np.diff(months_of(known)))
        if last_year == LAST_SHORT_YEAR and years[-1] - years[0] > 90 and np.diff(years).max() > 10:
            return _read_days(texts, request, int(years[np.diff(years).argmax()]))
        # Where labels such as Jan-15 count days, that shows as years that rise within each month in turn.
        if grain == "m" and (apart == 12).mean() > 0.5 and (apart % 12).any():
            raise InputError(f"Dates such as {listing(texts[:1])} have no year. Write them like 2024-01-31.")
    # A spreadsheet turns some month labels into dates on the first, and leaves others as text.
    if grains.keys() == {"d", "m"} and (days_of_month(known) == 1).all():
        return Times(ticks, grain="m")
    return Times(np.where([bool(day and day.grain == grain) for day in days], ticks, NO_TIME), grain=grain)


def _choose_order(table: np.ndarray, texts: list[str], grain: str, request: Request) -> int:
    """Which row of `table` reads the dates rightly: the one that reads most, else the one that spaces them evenly."""
    options = request.options
    if options.explicit("date_order"):
        return DATE_ORDERS.index(str(options.date_order))
    valid = (table != NO_TIME).sum(1)
    orders = [order for order in range(3) if valid[order] == valid.max()]
    orders = [order for order in orders if not any((table[order] == table[other]).all() for other in range(order))]
    shape = re.sub(r"\d+", "0", texts[int((table != NO_TIME).any(0).argmax())])
    if shape == request.dialect.date_shape:
        orders = [order for order in orders if DATE_ORDERS[order] == options.date_order] or orders
    if len(orders) > 1 and grain == "d":
        named = options.freq and not (options.aggregate or request.calendar) and named_calendar(options.freq)
        scores = {order: _evenness(table[order], named or request.calendar) for order in orders}
        orders = [order for order in orders if scores[order] > max(scores.values()) / 1.25 - 1e-9]
    example = texts[int((table[orders[0]] != table[orders[:2][-1]]).argmax())]
    if orders[:2] == [0, 1] and grain == "d" and not re.fullmatch(r"\D*\d+\. ?\d+\. ?\d+\D*", example):
        if options.date_order not in ("dmy", "mdy"):
            raise InputError(
                f"Dates such as {listing([example])} may be day-first or month-first, and their spacing fits both. "
                "Say which with --date-order dmy or --date-order mdy."
            )
        orders = [DATE_ORDERS.index(str(options.date_order))]
    if grain == "d" and (table[0] != table[1]).any():
        request.learned["date_order"], request.found.date_shape = DATE_ORDERS[orders[0]], shape
        request.understood.append(f"{('day', 'month', 'year')[orders[0]]}-first dates")
    return orders[0]


def _evenness(ticks: np.ndarray, expected: Calendar | None) -> float:
    """How well the dates fill a calendar of their own, with a bonus where it is the expected one."""
    ticks = np.unique(ticks[ticks != NO_TIME])
    if len(ticks) == 1:
        return 1.0
    if not (calendar := infer_calendar(ticks)):
        return 0.0
    usual = calendar.unit == "month" or calendar.step in (DAY, 7 * DAY, 14 * DAY, 28 * DAY)
    matches = expected is not None and calendar.length == max(expected.length, DAY)
    return filled(calendar, ticks) * (1 if usual else 0.5) * (2 if matches else 1)
