"""Time zones, and times as microseconds since 1970 on the wall clock or in UTC."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from .spellings import DAY

EPOCH, MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
FEW_DAYS = 400  # For a longer span, pandas finds the offsets more quickly than zoneinfo.


@lru_cache(maxsize=64)
def find_zone(name: str) -> tzinfo:
    """The zone for an IANA name, or for an offset such as +01:00."""
    if name.upper() in ("UTC", "Z"):
        return UTC
    if offset := re.fullmatch(r"(?:UTC)?([-+])([01]?\d)(?::?([0-5]\d))?", name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise InputError(f"--timezone {name!r} is unknown. Give a name like Europe/Paris, or +01:00.") from error


def offset_name(microseconds: int) -> str:
    return str(timezone(timedelta(minutes=microseconds // 60_000_000)))


def to_time(tick: int) -> datetime:
    return EPOCH + timedelta(microseconds=int(tick))


def to_tick(time: datetime) -> int:
    """On the wall clock that the time shows."""
    return (datetime.combine(time, time.time(), None) - EPOCH) // MICROSECOND


def ahead_of_utc(time: datetime) -> int:
    return (time.utcoffset() or timedelta()) // MICROSECOND


def time_in_zone(instant: int, zone: str) -> datetime:
    return to_time(instant).replace(tzinfo=UTC).astimezone(find_zone(zone))


def to_index(ticks: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.asarray(ticks, np.int64).view("M8[us]"))


def to_ticks(times: pd.DatetimeIndex) -> np.ndarray:
    """UTC for times with a zone, else the wall clock."""
    return times.to_numpy("M8[us]").view(np.int64)


def in_zone(instants: np.ndarray, zone: str) -> pd.DatetimeIndex:
    return to_index(instants).tz_localize(UTC).tz_convert(find_zone(zone))


def wall_clock(instants: np.ndarray, zone: str) -> np.ndarray:
    days = instants // DAY
    if not len(days) or np.ptp(days) > FEW_DAYS:
        return to_ticks(in_zone(instants, zone).tz_localize(None))
    first = int(days.min())
    at_midnight = np.array([ahead_of_utc(time_in_zone(day * DAY, zone)) for day in range(first, days.max() + 2)])
    ahead = at_midnight[days - first]
    changing = ahead != at_midnight[days - first + 1]
    ahead[changing] = [ahead_of_utc(time_in_zone(instant, zone)) for instant in instants[changing]]
    return instants + ahead


def localize(wall: np.ndarray, zone: str, earlier: np.ndarray | None = None) -> pd.DatetimeIndex:
    """Wall-clock times in a zone. One that occurs twice is its first occurrence, or its second where not `earlier`."""
    ambiguous = np.ones(len(wall), bool) if earlier is None else earlier
    times = to_index(wall).tz_localize(find_zone(zone), ambiguous=ambiguous, nonexistent="NaT")
    if not times.hasnans:
        return times
    # A time that the clocks skipped keeps the offset of the day before.
    ticks, skipped = to_ticks(times).copy(), times.isna()
    day_before = to_index(wall[skipped] - DAY)
    before = day_before.tz_localize(times.tz, ambiguous=ambiguous[skipped], nonexistent="shift_forward")
    ticks[skipped] = to_ticks(before) + DAY
    return in_zone(ticks, zone)
