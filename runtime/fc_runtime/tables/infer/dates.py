"""Reading a whole column of times, which settles what a single cell cannot."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base.calendar import Calendar, days_of_month, months_of
from ..base.names import listing, words
from ..base.options import DATE_ORDERS
from ..base.request import Request
from ..base.spellings import DAY, LAST_SHORT_YEAR, SECOND, Day, read_clock, read_day, split_time
from ..base.vocabulary import DATE_WORDS, TIME_WORDS, plain
from ..base.zones import to_ticks
from .frequency import filled, infer_calendar, named_calendar

NO_TIME = np.iinfo(np.int64).min
BLOCK = 100_000
GRAINS = "dwmqhy"
GRAIN_FREQS = {"w": "weekly", "m": "monthly", "q": "quarterly", "h": "6 months", "y": "yearly"}
TICK_RANGE = (-30_610_224_000 * SECOND, 32_503_680_000 * SECOND)


@dataclass(frozen=True)
class Times:
    """A time for each row, or NO_TIME.

    `ticks` are microseconds since 1970 on the wall clock, or step numbers where not `dated`. `offsets` say how far
    each is ahead of UTC. `summaries` marks rows that name a longer period than the others, as a year among months.
    `grain` is the period that labels such as "2020 Q1" name.
    """

    ticks: np.ndarray
    dated: bool = True
    offsets: np.ndarray | None = None
    zone: str | None = None
    summaries: np.ndarray | None = None
    grain: str = "d"

    @property
    def known(self) -> np.ndarray:
        return self.ticks != NO_TIME

    def take(self, rows: np.ndarray) -> Times:
        offsets = None if self.offsets is None else self.offsets[rows]
        summaries = None if self.summaries is None else self.summaries[rows]
        return replace(self, ticks=self.ticks[rows], offsets=offsets, summaries=summaries)


def from_timestamps(index: pd.DatetimeIndex) -> Times:
    wall = to_ticks(index.tz_localize(None))
    if ((wall != NO_TIME) & ((wall < TICK_RANGE[0]) | (wall > TICK_RANGE[1]))).any():
        raise InputError(f"Times must lie in the years 1000 to 2999, but they run from {index.min()} to {index.max()}.")
    if index.tz is None:
        return Times(wall)
    return Times(wall, offsets=wall - to_ticks(index), zone=getattr(index.tz, "key", None))


def from_text(cells: pd.Series, request: Request) -> Times:
    """Read cells of text, in any of the usual spellings."""
    if iso := _from_iso(cells):
        return iso
    codes, texts = pd.factorize(cells)
    blocks = (texts[start : start + BLOCK].to_numpy(object) for start in range(0, len(texts), BLOCK))
    return from_texts(chain(chain.from_iterable(blocks), [""]), request).take(codes)


def from_texts(texts: Iterable[str], request: Request) -> Times:
    """Each distinct date and each distinct time of day is read once."""
    day_codes: dict[str, int] = {}
    clock_codes: dict[str, int] = {}
    pairs = (
        (day_codes.setdefault(day, len(day_codes)), clock_codes.setdefault(clock, len(clock_codes)))
        for day, clock in map(split_time, texts)
    )
    which_day, which_clock = np.fromiter(chain.from_iterable(pairs), np.int32).reshape(-1, 2).T
    days, summaries, grain = _read_days(list(day_codes), request)
    times = Times(days[which_day], summaries=summaries[which_day], grain=grain)
    return times if list(clock_codes) == [""] else add_clocks(times, list(clock_codes), which_clock)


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
    dated = bool(request.calendar and request.calendar.dated)
    says_date = dated or (plain(name) != "ds" and bool(DATE_WORDS & {*words(name), plain(name)}))
    digits = len(f"{middle:.0f}")
    if whole and digits in (6, 8, 10, 12, 14) and _may_be_compact(middle, digits, request):
        weeks = digits == 6 and "week" in plain(name)
        probe = [f"{value:.0f}" for value in values[known][:: known.sum() // 200 + 1]]
        if weeks or _share_of_dates(probe) >= (0.6 if digits == 6 else 0.95):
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


def _may_be_compact(number: float, digits: int, request: Request) -> bool:
    """Ten digits are a Unix time as well, and one that starts with 18 or 19 is far likelier than such an hour."""
    century = number / 10 ** (digits - 2)
    return 18 <= century < 22 and not (digits == 10 and (request.dialect.unix or century < 19))


def _scaled(values: np.ndarray, factor: float) -> np.ndarray:
    ticks = np.round(values.clip(-1e30, 1e30) * factor)
    return np.where((ticks > TICK_RANGE[0]) & (ticks < TICK_RANGE[1]), ticks, NO_TIME).astype(np.int64)


def _share_of_dates(texts: list[str]) -> float:
    parts = map(split_time, texts)
    return sum(bool(read_day(day) and read_clock(clock or "0:00")) for day, clock in parts) / len(texts)


def _from_iso(cells: pd.Series) -> Times | None:
    """The fast way, for a column in which nearly every cell is a full ISO 8601 date, in one zone or in none."""
    if not re.match(r"\d{4}-\d\d-\d\d", str(cells.iloc[len(cells) // 2])):
        return None
    ticks, zones = np.empty(len(cells), np.int64), set()
    for start in range(0, len(cells), BLOCK):
        part = cells.iloc[start : start + BLOCK]
        full = part.str.len() >= 10
        try:
            index = pd.DatetimeIndex(pd.to_datetime(part.where(full), format="ISO8601", errors="coerce", cache=False))
        except ValueError:
            return None
        if any(read_day(split_time(text)[0]) for text in part[index.isna()].dropna().unique()):
            return None
        ticks[start : start + len(part)] = to_ticks(index.tz_localize(None))
        zones |= {index.tz} if index.notna().any() else set()
    if len(zones) != 1:
        return None
    ticks[(ticks < TICK_RANGE[0]) | (ticks > TICK_RANGE[1])] = NO_TIME
    zone = zones.pop()
    ahead = zone.utcoffset(None) if zone else None
    return Times(ticks, offsets=None if ahead is None else np.full(len(ticks), int(ahead.total_seconds()) * SECOND))


def _read_days(
    texts: list[str], request: Request, last_year: int = LAST_SHORT_YEAR
) -> tuple[np.ndarray, np.ndarray, str]:
    """The tick of each distinct date, whether it names a longer period than most do, and the period that most name."""
    spans = [span for text in texts if (span := re.fullmatch(r"(\d{4})[-/](\d\d)?(\d\d)", text))]
    if len(spans) > 1 and all((int(span[1]) + 1) % 100 == int(span[3]) for span in spans):
        # Years that straddle two, as 2019/20 does, go by their first.
        texts = [re.sub(r"^(\d{4})[-/]\d+$", r"\1", text) for text in texts]
    days = [read_day(text, last_year) or Day((None,) * 3, "") for text in texts]
    table = np.array([[NO_TIME if count is None else count * DAY for count in day.readings] for day in days]).T
    grains = np.array([GRAINS.find(day.grain) if day.grain else -1 for day in days])
    if (grains < 0).all():
        return table[0], grains > 0, "d"
    grain = int(np.bincount(grains[grains >= 0]).argmax())
    order = _choose_order(table, texts, GRAINS[grain], request) if (table != table[0]).any() else 0
    ticks = table[order]
    known = ticks[ticks != NO_TIME]
    if len(known) > 1 and any(day.short_year for day in days):
        years = np.unique(months_of(known) // 12 + 1970)
        if last_year == LAST_SHORT_YEAR and years[-1] - years[0] > 90 and np.diff(years).max() > 10:
            return _read_days(texts, request, int(years[np.diff(years).argmax()]))
        if GRAINS[grain] == "m" and len(known) > 2 and _lacks_years(known):
            raise InputError(f"Dates such as {listing(texts[:1])} have no year. Write them like 2024-01-31.")
    # A spreadsheet turns some month labels into dates on the first, and leaves others as text.
    if {*grains[grains >= 0]} == {0, 2} and (days_of_month(known) == 1).all():
        return ticks, grains > 2, "m"
    return np.where(grains == grain, ticks, NO_TIME), grains > grain, GRAINS[grain]


def _lacks_years(ticks: np.ndarray) -> bool:
    """Whether labels such as Jan-15 count days, which shows as years that rise within each month in turn."""
    apart = np.abs(np.diff(months_of(ticks)))
    return bool((apart == 12).mean() > 0.5 and (apart % 12).any())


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
        expected = request.calendar or (
            named_calendar(options.freq) if options.freq and not options.aggregate else None
        )
        scores = {order: _evenness(table[order], expected) for order in orders}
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
