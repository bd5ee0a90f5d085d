"""Which rows of a stream to believe, and where each belongs."""

import logging
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from datetime import tzinfo
from typing import Any, NamedTuple

import numpy as np

from fc_runtime.card import LONGEST_HORIZON
from fc_runtime.errors import InputError
from fc_runtime.rolling import rows_between
from fc_runtime.stream.window import NEVER, NOTHING, WHOLE, Columns, Period, Window
from fc_runtime.tables import DAY, WEEK, Calendar, Row, Table, calendar_from, counted, listing

log = logging.getLogger("fc_runtime")
LONGEST_GAP, FEWEST_GAP_ROWS = 731 * DAY, 12
REFIT = "The stream takes such rows, but the model's seasons do not fit them: train it again on data that has them."
MOST_HELD, MOST_LEAPS = 1000, 4
FIRST_ROWS = 24  # For so long the first rows of all may prove to have had a wrong clock.
FINER = 0.85  # Rows are finer than the periods if they are less than this share of one apart.
Whole = Callable[[Window, int], object]  # Is told of each period that is now whole, or has more in it, and its slot.


class Leap(NamedTuple):
    """The window before a gap, the slot after the gap, and the last slot, if any, from which the stream may go back."""

    window: Window
    to: int
    expires: int | None

    def stands(self, latest: int) -> bool:
        return self.expires is None or latest <= self.expires


class Timeline:
    """Takes rows in the order of their arrival into `window`.

    A row far ahead of the others is held, and believed only if the next period follows it. Should that prove wrong,
    two periods in a row from the gap that it left take the stream back to where it was. That can be undone likewise.
    """

    def __init__(self, columns: Columns, names: list[str]) -> None:
        self._columns, self._names, self._is_log = columns, names, columns.schema.sales_log
        self._calendar = calendar = self._for_rows(columns.schema.calendar)
        gap = max(FEWEST_GAP_ROWS, LONGEST_GAP // calendar.length) if calendar.dated else columns.context
        self._far = min(columns.context, gap)
        self.window = Window(calendar, np.full((1 + columns.context, len(names)), np.nan), [0] * len(names))
        self.leaps: list[Leap] = []
        self.held: list[Row] = []
        self._zone: tzinfo | None = None

    def add_history(self, table: Table, given: np.ndarray) -> None:
        """Put a label's rows of a table over the window's. The last may be a plan."""
        window, columns, calendar = self.window, self._columns, table.calendar
        if calendar.dated != self._calendar.dated:
            raise InputError(f"The history is {calendar.description}, but the model is {self._calendar.description}.")
        if window.slot is None:
            window.calendar = self._for_rows(calendar)
        slots = window.calendar.locate(calendar.ticks_at(calendar.slot(table.times[0]) + np.arange(len(given))))[0]
        first, count = int(slots[0]), int(slots[-1] - slots[0]) + 1
        rows = np.full((count, given.shape[1]), np.nan)
        rows[slots - first] = given
        if columns.known or columns.schema.labels:
            count = int(np.flatnonzero(~np.isnan(rows[:, list(columns.measured)]).all(1)).max(initial=-1)) + 1
        last = first + count - 1
        if count and (window.latest is None or window.latest <= last):
            if window.unfinished:
                self._finish(lambda *_: None)
            if window.slot != last:
                window.begin(last, columns)
                window.finish({}, columns)
                window.tick, self.leaps = None, []
        if window.slot is not None:
            start, size = window.slot - first - columns.context, len(window.values)
            values = rows_between(rows, start, start + size)
            window.values = np.where(np.isnan(values), window.values, values)
            if calendar.absolute and table.shifts is not None and not window.local:
                window.local = window.slot, np.asarray(table.wall_seconds(start, size))
            if window.latest == last:
                window.period = _period(window.values[-1], 1, -NEVER)
        plans = enumerate((_period(row, 0, NEVER) for row in rows[count : count + LONGEST_HORIZON]), last + 1)
        window.ahead = window.ahead | {slot: window.ahead.get(slot, {}) | plan for slot, plan in plans if plan}

    def add(self, row: Row, whole: Whole) -> str:
        """Take a row, and say whether it is "ok", "ahead" or "pending". A row that cannot be taken is an InputError."""
        try:
            return self._add(row, whole)
        except InputError:
            if row.again is None:
                raise
            return self._add(row._replace(time=row.again, again=None), whole)

    def _add(self, row: Row, whole: Whole) -> str:
        self._align(row)
        given = row.given
        measured = not self._columns.measured.isdisjoint(given)
        planned = not measured and not given.keys().isdisjoint(self._columns.known)
        if measured and self._calendar.open:
            self._make_room(row)
        tick, slot = self._locate(row, planned=planned)
        latest = self.window.latest
        if planned and (latest is None or slot > latest):
            self._plan(row, tick, slot)
            return "ahead"
        if latest is None or latest <= slot <= latest + self._far:
            if latest is None or slot > latest + 1:
                self._remember(Leap(copy(self.window), slot, slot + FIRST_ROWS * (latest is None)))
            self._take(row, tick, slot, whole)
            self.held = []
        else:
            self._doubt(row, slot, latest, whole)
        return "pending" if self.window.unfinished else "ok"

    def _make_room(self, row: Row) -> None:
        """A reading outside the model's days and hours opens all of them, until a week has passed without another."""
        window = self.window
        tick, hours = window.calendar.tick(row.time), replace(window.calendar, open=self._calendar.open)
        if window.latest is not None and not 0 <= window.calendar.place(tick)[0] - window.latest <= self._far:
            return
        if not hours.place(tick)[1]:
            window.outside = tick
        elif window.outside is not None and not window.unfinished and tick >= window.outside + WEEK + DAY:
            window.outside = None
        if bool(window.calendar.open) != (window.outside is None):
            if window.calendar.open:
                log.warning(f"{self._label(row)} is outside the model's calendar ({hours.description}). {REFIT}")
            window.move(replace(hours, open=()) if window.calendar.open else hours)
            self.leaps, self.held = [], []

    def _remember(self, leap: Leap) -> None:
        self.leaps = [*(each for each in self.leaps if each.stands(leap.to)), leap][-MOST_LEAPS:]

    def _way_back(self, slot: int, latest: int) -> Window | None:
        """The window that the stream left and that a row at `slot` would continue, if it may still return there."""
        for leap in self.leaps:
            left = leap.window.latest
            if leap.stands(latest) and (slot < leap.to - self._far if left is None else left < slot < leap.to):
                return leap.window
        return None

    def _doubt(self, row: Row, slot: int, latest: int, whole: Whole) -> None:
        """Deal with a row that is late or far ahead."""
        window, label, base = self.window, self._label(row), self._way_back(slot, latest)
        if slot > latest:
            base = base or window
            reason = f"{label} is {counted(slot - latest, 'row')} ahead; it waits for the next to agree."
        else:
            reason = f"{label} is late: the stream is at {window.calendar.label(latest)}."
        if base is None:
            raise InputError(reason)
        first = self._locate(self.held[0])[1] if self.held else None
        if first is None or not first < slot <= first + self._far or (first > latest) != (slot > latest):
            self.held = [*self.held[:MOST_HELD], row] if first == slot else [row]
            raise InputError(reason)

        log.warning(f"The stream's clock has moved {'on' if slot > latest else 'back'} to {label}.")
        self.leaps = [leap for leap in self.leaps if leap.to <= first and leap.stands(first)]
        self._remember(Leap(base, first, first + FIRST_ROWS if base.slot is None else None))
        if slot < latest:
            self.leaps.append(Leap(window, latest + self._far, latest))
        self.window, rows, self.held = copy(base), [*self.held, row], []
        for each in rows:
            try:
                self._align(each)
                self._take(each, *self._locate(each), whole)
            except InputError as error:
                log.warning("Skipped a row that was held: %s", str(error))

    def _take(self, row: Row, tick: int, slot: int, whole: Whole) -> None:
        window, columns, again = self.window, self._columns, slot == self.window.latest
        values = self._news(row, tick) if again and not self._is_log else row.given
        if window.tick is not None and tick > window.tick:
            # Rows may be absent, so the spacing shrinks at once but grows only by degrees.
            most = window.calendar.length if window.spacing is None else window.spacing * 9 // 8 + 1
            window.spacing = min(tick - window.tick, most)
        if not again:
            if window.unfinished:
                self._finish(whole)
            # The periods between a log's lines are readings of zero, which the alarms must see.
            for each in range(window.slot + 1, slot)[: self._far] if self._is_log and window.slot is not None else ():
                window.begin(each, columns)
                self._finish(whole)
            window.begin(slot, columns)
            window.began = tick if window.tick is None else None
        window.period = columns.merged(window.period, values, tick)
        window.tick = tick if window.tick is None else max(tick, window.tick)
        finer = columns.combines and row.time is not None and self._shares(tick + (window.spacing or 0))
        if not (window.unfinished and (finer or self._is_log)):
            self._finish(whole)

    def _news(self, row: Row, tick: int) -> dict[int, float]:
        """The values of a further row of the latest period that add to it."""
        combines, fresh, old, differs = self._columns.combines, {}, [], False
        for place, value in row.given.items():
            (before, count, last), measured = self.window.period.get(place, NOTHING), place in self._columns.measured
            if tick <= last if combines else count and (measured or value == before):
                old.append(self._names[place])
                differs |= measured and value != before
            else:
                fresh[place] = value
        if (fresh or not old) if combines else (fresh and not differs):
            return fresh
        finer = not combines and self.window.tick not in (tick, None)
        advice = " If rows are finer than the model's, give --aggregate." * finer
        raise InputError(f"{self._label(row)} is repeated: its period has {listing(old) or 'a row'} already.{advice}")

    def _finish(self, whole: Whole) -> None:
        """Close the latest period. A sum that lacks rows, or began before the stream, is too low and so a gap."""
        window, columns, period = self.window, self._columns, self.window.period
        if columns.combines and not self._is_log:
            late = window.began is not None and self._shares(window.began - (window.spacing or 1))
            short = [at for at, (_, count, _) in period.items() if late or count < WHOLE * window.usual[at]]
            period = period | {at: NOTHING for at in short if columns.how[at] == "sum"}
        whole(window, window.finish(period, columns))

    def _plan(self, row: Row, tick: int, slot: int) -> None:
        window = self.window
        if window.latest is not None and slot > window.latest + LONGEST_HORIZON:
            raise InputError(f"{self._label(row)} is more than {LONGEST_HORIZON:,} rows ahead.")
        if len(window.ahead) > LONGEST_HORIZON and slot not in window.ahead:
            raise InputError(f"The stream holds {LONGEST_HORIZON:,} rows ahead already.")
        plan = self._columns.merged(window.ahead.get(slot, {}), row.given, tick, revises=True)
        window.ahead = window.ahead | {slot: plan}

    def _locate(self, row: Row, *, planned: bool = False) -> tuple[int, int]:
        window, calendar = self.window, self.window.calendar
        if row.time is None:
            slot = max([-1 if window.latest is None else window.latest, *(window.ahead if planned else ())]) + 1
            return calendar.tick_at(slot), slot
        slot, is_open = calendar.place(tick := calendar.tick(row.time))
        if not is_open:
            raise InputError(f"{self._label(row)} is outside the model's days and hours ({calendar.description}).")
        return tick, slot

    def _shares(self, tick: int) -> bool:
        """Whether the rows are finer than the periods, and one at `tick` would fall in the latest period too."""
        window, calendar = self.window, self.window.calendar
        return (window.spacing or 0) < FINER * calendar.length and calendar.place(tick) == (window.latest, True)

    def _align(self, row: Row) -> None:
        """An empty window takes the phase of its first row, and any window the zone of its last, as a table would."""
        window, columns = self.window, self._columns
        if window.calendar.absolute and (zone := row.time.tzinfo) and zone != self._zone:
            self._zone, name = zone, calendar_from(row.time, columns.schema, columns.given).timezone
            if name != window.calendar.timezone:
                if window.slot is not None:
                    window.local = window.slot, window.seconds(window.slot - columns.context, len(window.values))
                window.calendar = replace(window.calendar, timezone=name)
        if window.slot is not None or window.ahead or row.time is None:
            return
        if self._calendar.unit == "microsecond" or (self._calendar.dated and not columns.combines):
            window.calendar = calendar_from(row.time, replace(columns.schema, calendar=self._calendar), columns.given)
            window.outside = None
        elif not columns.combines:
            window.calendar = self._calendar.aligned(row.time)

    def _for_rows(self, calendar: Calendar) -> Calendar:
        return calendar.for_finer_rows() if self._columns.given.aggregate else calendar

    def _label(self, row: Row) -> str:
        return "The row" if row.time is None else self._calendar.text(row.time)

    def to_dict(self) -> dict[str, Any]:
        leaps = [[leap.window.to_dict(), *leap[1:]] for leap in self.leaps if leap.stands(self.window.latest or 0)]
        return {"window": self.window.to_dict(), "leaps": leaps}

    def restore(self, saved: dict[str, Any], places: np.ndarray) -> None:
        context, own = self._columns.context, self._calendar
        self.window = window = Window.from_dict(saved["window"], places, context)
        self.leaps = [Leap(Window.from_dict(each, places, context), *slots) for each, *slots in saved["leaps"]]
        if window.calendar.open != own.open and (window.outside is None or not own.open):  # A refit changed the hours.
            origin = own.origin - own.origin % own.step + window.calendar.origin % own.step
            window.move(replace(window.calendar, origin=origin, open=own.open))
            window.outside, self.leaps = None, []


def _period(row: np.ndarray, count: int, tick: int) -> Period:
    return {place: (value, count, tick) for place, value in enumerate(row.tolist()) if value == value}
