"""The recent rows of a stream, and the periods that follow them."""

from dataclasses import dataclass, field
from functools import lru_cache
from math import isnan, nan
from typing import Any

import numpy as np

from fc_runtime.card import Card
from fc_runtime.rolling import rows_between
from fc_runtime.tables import Calendar, ReadOptions, Schema

# For each column that the rows of a period gave: their combined value, their count and the last one's tick.
Period = dict[int, tuple[float, int, int]]
NEVER = -(2**62)
NOTHING = (nan, 0, NEVER)
BLOCK = 512  # The times of many slots cost little more to work out than those of one.
WHOLE = 0.75  # Of a period's usual rows. With fewer its sum is a gap, as it is in a file.
FADING = 0.9  # What is usual shrinks by so much after each such period.


class Columns:
    """The places of a device's columns, by their roles."""

    def __init__(self, card: Card, given: ReadOptions) -> None:
        self.schema, self.given, self.context = (schema := Schema.of(card)), given, card.context
        series, known = (card.series_fields, card.known_fields) if card.labels else (card.series, card.known)
        places = {name: place for place, name in enumerate(schema.fields)}
        self.series, self.known = np.array([places[name] for name in series]), [places[name] for name in known]
        self.static = [places[name] for name in schema.static if name in places]
        self.measured = set(places.values()).difference(self.known, self.static)
        self.timed = card.format > 1 and schema.calendar.dated
        self.combines = bool(given.aggregate or schema.options.aggregate or schema.sales_log)
        self.how = [schema.how(name, given.aggregate) if self.combines else "last" for name in schema.fields]
        self.blank = [0.0 if schema.sales_log and schema.holds_values(name) else nan for name in schema.fields]

    def merged(self, period: Period, values: dict[int, float], tick: int, *, revises: bool = False) -> Period:
        """With one more row. If it `revises`, a value that is not later than the last replaces all before it."""
        period = period.copy()
        for place, value in values.items():
            before, count, last = period.get(place, NOTHING)
            count = 1 if revises and tick <= last else count + 1
            if count > 1 and self.how[place] != "last":
                value = before + (value if self.how[place] == "sum" else (value - before) / count)
            period[place] = value, count, tick
        return period


@dataclass
class Window:
    """Its parts are replaced and never changed in place, so a shallow copy can be kept and returned to.

    Attributes:
        values: [1 + context, columns], with NaN for gaps, so that the last row can be held against the forecast from
            those before it. That row is at `slot`, which is None before the first.
        period: the rows of the latest period. That is at `slot` too, or at the next one while it is `unfinished`.
        ahead: the known covariates that were given for later slots.
        tick: the time of the latest row. `spacing` is how far apart the rows have been of late.
        began: the time of the stream's first row, while its period is the latest.
        usual: how many rows a period has had of late, for each column.
        outside: the time of the last reading outside the model's opening hours, while the calendar has room for such.
        local: a slot and the local times of the rows up to it, if those had another offset than the calendar has now.
    """

    calendar: Calendar
    values: np.ndarray
    usual: list[float]
    period: Period = field(default_factory=dict)
    slot: int | None = None
    unfinished: bool = False
    ahead: dict[int, Period] = field(default_factory=dict)
    tick: int | None = None
    spacing: int | None = None
    began: int | None = None
    outside: int | None = None
    local: tuple[int, np.ndarray] | None = None

    @property
    def latest(self) -> int | None:
        return None if self.slot is None else self.slot + self.unfinished

    def future(self, first: int, steps: int, known: list[int]) -> np.ndarray:
        """The known covariates `[steps, known]` from the slot `first` on, with NaN for those not given."""
        plans = (self.ahead.get(slot, {}) for slot in range(first, first + steps))
        future = np.array([[plan.get(place, NOTHING)[0] for place in known] for plan in plans])
        return np.vstack([self.values[-1, known], future[1:]]) if first == self.slot else future

    def seconds(self, first: int, count: int) -> np.ndarray:
        """The local time of `count` slots from `first` on, for the graph's `time`."""
        start = first % BLOCK
        seconds = _block_of_seconds(self.calendar, first - start, count + BLOCK)[start : start + count]
        if self.local and 0 < (earlier := self.local[0] + 1 - first) <= min(count, len(self.local[1])):
            return np.concatenate([self.local[1][-earlier:], seconds[earlier:]])
        return seconds

    def begin(self, slot: int, columns: Columns) -> None:
        """Make ready for the first row of the period at `slot`, and fill in the periods that had none."""
        start = min(self.ahead, default=slot) if self.slot is None else self.slot + 1
        if absent := range(max(start, slot - len(self.values)), slot):
            self.values = np.concatenate([self.values[len(absent) :], [self._row(at, {}, columns) for at in absent]])
        if columns.combines:
            counts = [(self.period.get(place, NOTHING)[1], usual) for place, usual in enumerate(self.usual)]
            self.usual = [FADING * usual if count < WHOLE * usual else count for count, usual in counts]
        self.ahead = {at: plan for at, plan in self.ahead.items() if at >= slot}
        self.slot, self.period, self.unfinished, self.began = slot - 1, {}, True, None

    def finish(self, period: Period, columns: Columns) -> int:
        """Take `period` for the whole of the latest one, in place of any that was taken for it before."""
        self.slot = slot = (self.slot or 0) + self.unfinished
        earlier = self.values[1:] if self.unfinished else self.values[:-1]
        self.values, self.unfinished = np.concatenate([earlier, [self._row(slot, period, columns)]]), False
        return slot

    def _row(self, slot: int, period: Period, columns: Columns) -> list[float]:
        """Where neither the period nor its plan says: a gap, no sale in a sales log, or what describes the label."""
        row = [nan] * len(columns.blank) if self.slot is None else columns.blank.copy()
        for place in columns.static:
            row[place] = self.values[-1, place]
        for place, (value, _, _) in (self.ahead.get(slot, {}) | period).items():
            row[place] = value
        return row

    def move(self, calendar: Calendar) -> None:
        """Put the rows on a calendar with other opening hours. Those that it has no slot for are left out."""
        plans = {calendar.place(self.calendar.tick_at(slot)): plan for slot, plan in self.ahead.items()}
        if self.latest is not None:
            slot = calendar.place(self.calendar.tick_at(self.latest))[0] - self.unfinished
            old, had = self.calendar.locate(calendar.ticks_at(np.arange(slot + 1 - len(self.values), slot + 1)))
            rows = old - self.latest + self.unfinished + len(self.values) - 1
            self.values, self.slot = np.where((had & (rows >= 0))[:, None], self.values[rows.clip(0)], nan), slot
        self.ahead = {slot: plan for (slot, is_open), plan in plans.items() if is_open}
        self.calendar, self.local = calendar, None

    def to_dict(self) -> dict[str, Any]:
        def parts(period: Period) -> list[Any]:
            return list(zip(*(period.get(place, NOTHING) for place in range(len(self.usual))), strict=True))

        ahead = [(slot, parts(plan)) for slot, plan in self.ahead.items()]
        return vars(self) | {"calendar": self.calendar.to_dict(), "period": parts(self.period), "ahead": ahead}

    @classmethod
    def from_dict(cls, saved: dict[str, Any], places: np.ndarray, context: int) -> Window:
        """The present model's columns were at these `places`, or at -1 if they are new. Its context may differ too."""

        def taken(values: Any, blank: float) -> np.ndarray:
            return np.where(places < 0, blank, np.asarray(values)[..., places] if np.ndim(values) else blank)

        def period(parts: list[Any]) -> Period:
            cells = zip(*(taken(*each).tolist() for each in zip(parts, NOTHING, strict=True)), strict=True)
            return {place: cell for place, cell in enumerate(cells) if not isnan(cell[0])}

        values = taken(saved["values"], nan)
        rebuilt: dict[str, Any] = {
            "calendar": Calendar.from_dict(saved["calendar"]),
            "values": rows_between(values, len(values) - context - 1, len(values)),
            "period": period(saved["period"]),
            "usual": taken(saved.get("usual"), 0).tolist(),
            "ahead": {slot: period(plan) for slot, plan in saved["ahead"]},
        }
        return cls(**saved | rebuilt)


@lru_cache(maxsize=16)
def _block_of_seconds(calendar: Calendar, first: int, count: int) -> np.ndarray:
    return np.asarray(calendar.wall_seconds(first + np.arange(count)))
