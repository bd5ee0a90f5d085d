"""The spacing of a table's rows, as a map between times and consecutive whole numbers called slots."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from .spellings import DAY, HOUR, MINUTE, SECOND, WEEK
from .zones import (
    ahead_of_utc,
    find_zone,
    in_zone,
    localize,
    time_in_zone,
    to_index,
    to_tick,
    to_ticks,
    to_time,
    wall_clock,
)

MONTH = 2_629_746 * SECOND
MONDAY = 4 * DAY
LAST_TICK = 253_402_128_000 * SECOND
MONTH_NAMES = {1: "monthly", 3: "quarterly", 6: "half-yearly", 12: "yearly"}
STEP_NAMES = {WEEK: "weekly", DAY: "daily", HOUR: "hourly"}
UNITS = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND, "millisecond": 1000}


@dataclass(frozen=True)
class Calendar:
    """Where rows fall in time. Its fields are stored in the model card. The default is plain step numbers.

    Attributes:
        unit: what `step` and `origin` count: "step" numbers, "microsecond"s since 1970 or "month"s since 1970.
        step: the distance between rows.
        origin: the place of slot 0.
        early: how many microseconds before its own time a slot begins. None means half a step.
        open: the runs of steps, [start, stop) from the origin, at which each week has rows. Empty means all.
        days: the days of the month that have a row; 31 is the last day of any month.
        business: whether such a day moves off a weekend, to the nearest weekday within its month.
        time_of_day: in microseconds, for a calendar of months.
        timezone: an IANA name or an offset, if the times have a zone.
        absolute: whether steps are even in UTC, instead of on the wall clock.
    """

    unit: str = "step"
    step: int = 1
    origin: int = 0
    early: int | None = None
    open: tuple[tuple[int, int], ...] = ()
    days: tuple[int, ...] = (1,)
    business: bool = False
    time_of_day: int = 0
    timezone: str | None = None
    absolute: bool = False

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"open": [list(run) for run in self.open], "days": list(self.days)}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Calendar:
        try:
            given = cls(**fields)
            calendar = replace(given, open=tuple((start, stop) for start, stop in given.open), days=tuple(given.days))
            if not calendar._is_sound():
                raise ValueError("a field is out of range")
        except (TypeError, ValueError) as error:
            raise InputError(f"The model's calendar is not valid: {error}") from error
        return calendar

    @property
    def dated(self) -> bool:
        return self.unit != "step"

    @property
    def length(self) -> int:
        """The usual distance between neighbouring rows, in microseconds or in step numbers."""
        return self.step * MONTH // len(self.days) if self.unit == "month" else self.step

    @property
    def description(self) -> str:
        if not self.dated:
            return "undated"
        if self.unit == "month":
            if len(self.days) > 1:
                return f"{len(self.days)} times a month"
            return MONTH_NAMES.get(self.step, f"every {self.step} months")
        if self.open and self.step == DAY:
            return "weekdays" if self.open == ((0, 5),) else f"{len(self._open_steps)} days a week"
        name, size = next((unit for unit in UNITS.items() if self.step % unit[1] == 0), ("microsecond", 1))
        spacing = f"every {name}" if self.step == size else f"every {self.step // size} {name}s"
        return STEP_NAMES.get(self.step, spacing) + (" in opening hours" if self.open else "")

    @property
    def seasons(self) -> tuple[int, ...]:
        """The lengths in rows of the cycles that such data usually has, shortest first."""
        if not self.dated:
            lengths = []
        elif self.unit == "month":
            lengths = [12 * len(self.days) // self.step] if 12 % self.step == 0 else []
        elif self.open:
            week = len(self._open_steps)
            per_day = np.unique(self._open_steps * self.step // DAY, return_counts=True)[1]
            lengths = [week, 52 * week] if self.step == DAY else [int(per_day[0])] * int(np.ptp(per_day) == 0) + [week]
        else:
            cycles = (MINUTE, HOUR) if self.step < MINUTE else (DAY, WEEK) if self.step < DAY else (WEEK, 52 * WEEK)
            lengths = [cycle // self.step for cycle in cycles if cycle % self.step == 0]
        return tuple(sorted({length for length in lengths if length > 1}))

    def tick(self, time: Any) -> int:
        """`ticks` for one time. This, `place` and `label` serve a stream, so they are quick and need no pandas."""
        if not isinstance(time, datetime):
            return int(self.ticks([time])[0])
        if self.timezone and (time.tzinfo is None) == self.absolute:
            zone = find_zone(self.timezone)
            time = datetime.combine(time, time.time(), zone) if self.absolute else time.astimezone(zone)
        return to_tick(time) - (ahead_of_utc(time) if self.absolute else 0)

    def place(self, tick: int) -> tuple[int, bool]:
        """`locate` for one tick."""
        if self.unit != "month" and not self.open:
            return self._steps(tick), True
        slots, is_open = self.locate(np.array([tick]))
        return int(slots[0]), bool(is_open[0])

    def tick_at(self, slot: int) -> int:
        even = self.unit != "month" and not self.open
        return self.origin + int(slot) * self.step if even else int(self.ticks_at(np.array([slot]))[0])

    def slot(self, time: Any) -> int:
        """The slot of a timestamp or a step number. A time outside opening hours has the last slot before it."""
        return self.place(self.tick(time))[0]

    def label(self, slot: Any) -> str:
        """A slot's time as text."""
        tick = self.tick_at(slot)
        if not (self.dated and self.timezone):
            return self.text(to_time(tick) if self.dated else tick)
        ahead = 0 if self.absolute else ahead_of_utc(to_time(tick).replace(tzinfo=find_zone(self.timezone)))
        return self.text(time_in_zone(tick - ahead, self.timezone))

    def text(self, time: datetime | int) -> str:
        """`format_times` for one time."""
        if not isinstance(time, datetime):
            return str(time)
        return (time.date() if self.length >= DAY and not to_tick(time) % DAY else time).isoformat()

    def aligned(self, time: Any) -> Calendar:
        """The same spacing, moved so that a row falls on `time`: Mondays for Sundays, or month ends for starts."""
        tick = self.tick(time)
        miss = tick - self.tick_at(self.place(tick)[0])
        if not self.dated:
            return replace(self, origin=tick % self.step)
        if self.unit != "month":
            # Jitter moves nothing, and nor does a time within a period that is known by its start or its end.
            if self.early is not None or abs(miss) <= min(self.step // 10, HOUR):
                return self
            if self.open:
                return replace(self, origin=MONDAY + tick % DAY) if self.step == DAY else self
            return replace(self, origin=tick % self.step)
        if len(self.days) > 1 or self.early or abs(miss) < (4 if self.business else 1) * DAY:
            return self
        origin = int(months_of(np.array([tick]))[0]) % self.step
        day = 31 if to_time(tick + DAY).day == 1 else to_time(tick).day
        return replace(self, origin=origin, days=(day,), business=False, time_of_day=tick % DAY)

    def for_finer_rows(self) -> Calendar:
        """The same spacing, where a slot takes the rows from its own time on instead of those nearest to it."""
        if self.unit == "month" or self.early is not None:
            return self
        return replace(self, early=0, origin=self.origin - self.origin % DAY * (self.step >= DAY))

    def ticks(self, times: Any) -> np.ndarray:
        """Times as the whole numbers that `locate` takes."""
        if not self.dated:
            return np.asarray(times, np.int64)
        index = pd.DatetimeIndex(times)
        if index.tz is None:
            return to_ticks(localize(to_ticks(index), self.timezone) if self.timezone and self.absolute else index)
        if self.absolute:
            return to_ticks(index)
        return wall_clock(to_ticks(index), self.timezone) if self.timezone else to_ticks(index.tz_localize(None))

    def locate(self, ticks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slot of each tick, and whether the tick is within opening hours."""
        everywhere = np.ones(len(ticks), bool)
        if self.unit == "month":
            ticks = ticks + (self.early or 0)
            months = months_of(ticks)
            at_end = self.days[0] >= 28
            slots = (months - self.origin + at_end * (self.step - 1)) // self.step
            if len(self.days) == 1:
                return slots, everywhere
            day = days_of_month(ticks)
            if self.days[-1] == 31:
                return slots * len(self.days) + np.searchsorted(self.days, day), everywhere
            return slots * len(self.days) + np.searchsorted(self.days, day, "right") - 1, everywhere
        steps = self._steps(ticks)
        if not self.open:
            return steps, everywhere
        weeks, within = np.divmod(steps, WEEK // self.step)
        position = np.searchsorted(self._open_steps, within, "right") - 1
        return weeks * len(self._open_steps) + position, self._open_steps[position] == within

    def ticks_at(self, slots: np.ndarray) -> np.ndarray:
        if self.unit == "month":
            periods, which = np.divmod(slots, len(self.days))
            months = (self.origin + periods * self.step).astype("M8[M]")
            last = (months + np.timedelta64(1, "M")).astype("M8[D]") - np.timedelta64(1, "D")
            days = np.minimum(months.astype("M8[D]") + (np.array(self.days)[which] - 1).astype("m8[D]"), last)
            if self.business:
                days = np.busday_offset(days, 0, "modifiedfollowing")
            return days.astype(np.int64) * DAY + self.time_of_day
        if self.open:
            weeks, position = np.divmod(slots, len(self._open_steps))
            slots = weeks * (WEEK // self.step) + self._open_steps[position]
        return self.origin + slots * self.step

    def times_at(self, slots: np.ndarray) -> pd.Index:
        if not self.dated:
            return pd.Index(self.ticks_at(slots))
        span = WEEK / len(self._open_steps) if self.open else self.length
        if len(slots) and int(slots.max()) * span + self.length > LAST_TICK:
            raise InputError(f"The rows ({self.description}) would run past the year 9999. Use a shorter --horizon.")
        ticks = self.ticks_at(slots)
        if not self.timezone:
            return to_index(ticks)
        return in_zone(ticks, self.timezone) if self.absolute else localize(ticks, self.timezone)

    def wall_seconds(self, slots: np.ndarray) -> np.ndarray | None:
        """The slots' local wall-clock times, in seconds since 1970. None if there are no dates."""
        if not self.dated:
            return None
        ticks = self.ticks_at(slots)
        return (wall_clock(ticks, self.timezone) if self.absolute and self.timezone else ticks) // SECOND

    def bounds(self, slots: np.ndarray) -> np.ndarray:
        """[2, slots]: the tick at which each slot's period starts, and the one at which it is over."""
        if self.unit != "month":
            return self.ticks_at(slots) - (self.early or 0) + np.array([[0], [self.step]])
        months = self.origin + slots // len(self.days) * self.step - (self.days[0] >= 28) * (self.step - 1)
        return np.stack([months, months + self.step]).astype("M8[M]").astype("M8[us]").view(np.int64)

    def _steps(self, ticks: Any) -> Any:
        return (ticks - self.origin + (self.step // 2 if self.early is None else self.early)) // self.step

    @cached_property
    def _open_steps(self) -> np.ndarray:
        return np.concatenate([np.arange(start, stop) for start, stop in self.open])

    def _is_sound(self) -> bool:
        edges = [edge for run in self.open for edge in run]
        numbers = [self.step, self.origin, self.early or 0, self.time_of_day, *self.days, *edges]
        return (
            self.unit in ("step", "microsecond", "month")
            and all(isinstance(number, int) and 0 <= number < 2**60 for number in numbers)
            and 0 < self.length < 2**60
            and 0 < len(self.days) <= 31
            and all(1 <= day <= 31 for day in self.days)
            and (not edges or (self.step >= SECOND and edges == sorted(set(edges)) and edges[-1] * self.step <= WEEK))
            and (self.timezone is None or (isinstance(self.timezone, str) and bool(find_zone(self.timezone))))
        )


def months_of(ticks: np.ndarray) -> np.ndarray:
    return ticks.view("M8[us]").astype("M8[M]").view(np.int64)


def days_of_month(ticks: np.ndarray) -> np.ndarray:
    return ticks // DAY - months_of(ticks).view("M8[M]").astype("M8[D]").view(np.int64) + 1


def format_times(times: Any, calendar: Calendar | None = None) -> list[str]:
    """ISO 8601 text, or step numbers. The date stands alone where all times are midnights and rows are days or more."""
    index = pd.Index(times)
    if not isinstance(index, pd.DatetimeIndex):
        return [str(time) for time in index]
    wall = to_ticks(index.tz_localize(None))
    if (calendar is None or calendar.length >= DAY) and not (wall % DAY).any():
        return np.datetime_as_string(wall.view("M8[us]"), "D").tolist()
    return [time.isoformat() for time in index]
