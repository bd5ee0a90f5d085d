"""Which rows of a stream to believe, and where each belongs."""

import logging
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fc_runtime.card import LONGEST_HORIZON, Card
from fc_runtime.errors import InputError
from fc_runtime.rolling import positions, rows_between
from fc_runtime.stream.rows import Row
from fc_runtime.stream.window import Period, Rearrange, Window
from fc_runtime.tables import Calendar, ReadOptions, Table, format_times
from fc_runtime.tables.dates import from_timestamps
from fc_runtime.tables.names import counted, listing
from fc_runtime.tables.reading import Reading
from fc_runtime.tables.schedule import find_schedule
from fc_runtime.tables.spellings import DAY

log = logging.getLogger("fc_runtime")
LONGEST_GAP, FEWEST_GAP_ROWS = 731 * DAY, 12
BLOCK = 64
MOST_HELD, MOST_LEAPS = 1000, 4
FIRST_ROWS = 24  # For so long the first rows of all may prove to have had a wrong clock.


class Change(NamedTuple):
    """A period that is now whole, or has more in it. `before` is None unless this is the first news of it."""

    before: Window | None
    after: Window
    fresh: np.ndarray


class Leap(NamedTuple):
    """The window before a gap, the slot after the gap, and the last slot, if any, from which the stream may go back."""

    window: Window
    to: int
    expires: int | None

    def stands(self, latest: int) -> bool:
        return self.expires is None or latest <= self.expires


class Held(InputError):
    """A row that is not believed until a later one bears it out."""


class Timeline:
    """Takes rows in the order of their arrival into `window`.

    A row far ahead of the others is held, and believed only if the next period follows it. Should that prove wrong,
    two periods in a row from the gap that it left take the stream back to where it was. That can be undone likewise.
    """

    def __init__(self, card: Card, options: ReadOptions) -> None:
        self._card, self._options, self._how = card, options, options.aggregate
        self._calendar = self._for_rows(Calendar.from_dict(card.calendar))
        self._measured = np.isin(card.columns, card.known, invert=True)
        gap = max(FEWEST_GAP_ROWS, LONGEST_GAP // self._calendar.length) if self._calendar.dated else card.context
        self._far = min(card.context, gap)
        columns = len(card.columns)
        self.window = Window(self._calendar, np.full((card.context, columns), np.nan), Period.empty(columns))
        self.leaps: list[Leap] = []
        self.held: list[Row] = []

    def add_history(self, table: Table, ahead: np.ndarray) -> None:
        """Put a table's rows wherever the window has none. `ahead` holds the known covariates that follow them."""
        window, card = self.window, self._card
        if window.slot is None:
            window = replace(window, calendar=self._for_rows(table.calendar))
        if table.calendar.dated != self._calendar.dated:
            raise InputError(f"The history is {table.calendar.description}, but the model is {card.frequency}.")
        last = window.calendar.slot(table.times[-1])
        if window.latest is None or window.latest < last:
            window = self._finished(window) if window.unfinished else window
            window = replace(window.before(last).finished(table.values[-1]), tick=None)
            self.leaps = []
        assert window.slot is not None
        stop = len(table.values) + window.slot - last
        values = np.where(np.isnan(window.values), rows_between(table.values, stop - card.context, stop), window.values)
        planned, empty = np.full((len(ahead), len(card.columns)), np.nan), Period.empty(len(card.columns))
        planned[:, positions(card, card.known)] = ahead
        given = {last + 1 + step: empty._replace(values=row) for step, row in enumerate(planned[:LONGEST_HORIZON])}
        window = replace(window, values=values, ahead=given | window.ahead)
        if window.latest == last and not window.unfinished:
            ticks = np.where(np.isnan(values[-1]), empty.ticks, -empty.ticks)
            window = replace(window, period=Period(values[-1], np.isfinite(values[-1]).astype(int), ticks))
        self.window = window

    def add(self, row: Row) -> tuple[str, list[Change]]:
        """Take a row, and say whether it is "ok", "ahead" or "pending". A row that cannot be taken is an InputError."""
        try:
            return self._add(row)
        except InputError:
            if row.again is None:
                raise
            return self._add(Row(row.again, row.values))

    def _add(self, row: Row) -> tuple[str, list[Change]]:
        window = self._aligned(self.window, row)
        given = ~np.isnan(row.values)
        planned = bool(given.any() and not given[self._measured].any())
        tick, slot = self._locate(window, row, planned=planned)
        latest = window.latest
        if planned and (latest is None or slot > latest):
            self.window = self._planned(window, row, tick, slot)
            return "ahead", []
        if latest is not None and not latest <= slot <= latest + self._far:
            return self._doubt(row, slot, latest)
        changes = self._take(window, row, tick, slot)
        self.held = []
        if latest is None or slot > latest + 1:
            self._remember(Leap(window, slot, slot + FIRST_ROWS * (latest is None)))
        return "pending" if self.window.unfinished else "ok", changes

    def _remember(self, leap: Leap) -> None:
        self.leaps = [*(each for each in self.leaps if each.stands(leap.to)), leap][-MOST_LEAPS:]

    def _way_back(self, slot: int, latest: int) -> Window | None:
        """The window that the stream left and that a row at `slot` would continue, if it may still return there."""
        for leap in self.leaps:
            left = leap.window.latest
            if leap.stands(latest) and (slot < leap.to - self._far if left is None else left < slot < leap.to):
                return leap.window
        return None

    def _doubt(self, row: Row, slot: int, latest: int) -> tuple[str, list[Change]]:
        """Deal with a row that is late or far ahead."""
        window, label, base = self.window, self._label(row), self._way_back(slot, latest)
        if slot > latest:
            base = base or window
            reason = f"{label} is {counted(slot - latest, 'row')} ahead; it waits for the next to agree."
        else:
            reason = f"{label} is late: the stream is at {format_slot(window.calendar, latest)}."
        if base is None:
            raise InputError(reason)
        first = self._locate(window, self.held[0])[1] if self.held else None
        if first is None or not first < slot <= first + self._far or (first > latest) != (slot > latest):
            self.held = [*self.held[:MOST_HELD], row] if first == slot else [row]
            raise Held(reason)

        log.warning(f"The stream's clock has moved {'on' if slot > latest else 'back'} to {label}.")
        rows, self.held = [*self.held, row], []
        self.leaps = [leap for leap in self.leaps if leap.to <= first and leap.stands(first)]
        self._remember(Leap(base, first, first + FIRST_ROWS if base.slot is None else None))
        if slot < latest:
            self.leaps.append(Leap(window, latest + self._far, latest))
        self.window, changes = base, []
        for each in rows:
            try:
                window = self._aligned(self.window, each)
                changes += self._take(window, each, *self._locate(window, each))
            except InputError as error:
                log.warning("Skipped a row that was held: %s", error)
        return "pending" if self.window.unfinished else "ok", changes

    def _take(self, window: Window, row: Row, tick: int, slot: int) -> list[Change]:
        changes, fresh, previous, spacing = [], ~np.isnan(row.values), window.tick, window.spacing
        if previous is not None and tick > previous:
            # Rows may be absent, so the spacing shrinks at once but grows only by degrees.
            spacing = min(tick - previous, window.calendar.length if spacing is None else spacing + spacing // 8 + 1)
        window = replace(window, spacing=spacing)
        if slot == window.latest:
            fresh = self._news(window, row, tick, fresh)
        else:
            if window.unfinished:
                changes.append(Change(window, window := self._finished(window), np.ones_like(fresh)))
            window = replace(window.before(slot), began=tick if previous is None else None)
        period = window.period.merged(np.where(fresh, row.values, np.nan), tick, self._how)
        window = replace(window, period=period, tick=tick if previous is None else max(tick, previous))
        more_to_come = self._how and row.time is not None and (spacing is None or self._shares(window, tick + spacing))
        if not (window.unfinished and more_to_come):
            changes.append(Change(window if window.unfinished else None, window := self._finished(window), fresh))
        self.window = window
        return changes

    def _news(self, window: Window, row: Row, tick: int, given: np.ndarray) -> np.ndarray:
        """Which values of a further row of the latest period add to it."""
        period = window.period
        old = given & (tick <= period.ticks if self._how else period.counts > 0)
        differs = old & self._measured & (row.values != period.values)
        fresh = given & ~(old & (self._measured | (row.values == period.values) | bool(self._how)))
        if (fresh.any() and (self._how or not differs.any())) or (self._how and not given.any()):
            return fresh
        names = listing(np.array(self._card.columns)[old]) or "a row"
        advice = " If rows are finer than the model's, give --aggregate." * (
            not self._how and window.tick not in (tick, None)
        )
        raise InputError(f"{self._label(row)} is repeated: its period has {names} already.{advice}")

    def _finished(self, window: Window) -> Window:
        """Close the latest period. A sum that began before the stream did would be too low, so it is a gap."""
        row = window.period.values
        if (
            self._how == "sum"
            and window.began is not None
            and self._shares(window, window.began - (window.spacing or 1))
        ):
            row = np.full_like(row, np.nan)
        return window.finished(row)

    def _planned(self, window: Window, row: Row, tick: int, slot: int) -> Window:
        if window.latest is not None and slot > window.latest + LONGEST_HORIZON:
            raise InputError(f"{self._label(row)} is more than {LONGEST_HORIZON:,} rows ahead.")
        if len(window.ahead) > LONGEST_HORIZON and slot not in window.ahead:
            raise InputError(f"The stream holds {LONGEST_HORIZON:,} rows ahead already.")
        period = window.ahead.get(slot) or Period.empty(len(row.values))
        return replace(window, ahead=window.ahead | {slot: period.merged(row.values, tick, self._how)})

    def _locate(self, window: Window, row: Row, *, planned: bool = False) -> tuple[int, int]:
        calendar = window.calendar
        if row.time is None:
            slot = max([-1 if window.latest is None else window.latest, *(window.ahead if planned else ())]) + 1
            return calendar.time_at(slot), slot
        ticks = calendar.ticks([row.time])
        slots, is_open = calendar.locate(ticks)
        if not is_open[0]:
            raise InputError(f"{self._label(row)} is outside the model's days and hours ({calendar.description}).")
        return int(ticks[0]), int(slots[0])

    @staticmethod
    def _shares(window: Window, tick: int) -> bool:
        """Whether the rows are finer than the periods, and one at `tick` would fall in the latest period too."""
        slots, is_open = window.calendar.locate(np.array([tick]))
        finer = (window.spacing or 0) < 0.85 * window.calendar.length
        return bool(finer and is_open[0] and slots[0] == window.latest)

    def _aligned(self, window: Window, row: Row) -> Window:
        """An empty window takes the phase and the zone of its first row, as a table would."""
        if window.slot is not None or window.ahead or row.time is None:
            return window
        if not self._calendar.dated:
            return replace(window, calendar=self._calendar if self._how else self._calendar.aligned(row.time))
        if self._how and self._calendar.unit == "month":
            return window
        reading = Reading(self._options, calendar=self._calendar)
        schedule = find_schedule(from_timestamps(pd.DatetimeIndex([row.time])), None, reading)
        return replace(window, calendar=schedule.calendar)

    def _for_rows(self, calendar: Calendar) -> Calendar:
        return calendar.for_finer_rows() if self._options.explicit("aggregate") else calendar

    def _label(self, row: Row) -> str:
        return "The row" if row.time is None else format_times([row.time], self._calendar)[0]

    def to_dict(self) -> dict[str, Any]:
        leaps = [[leap.window.to_dict(), *leap[1:]] for leap in self.leaps if leap.stands(self.window.latest or 0)]
        return {"window": self.window.to_dict(), "leaps": leaps}

    def restore(self, saved: dict[str, Any], rearrange: Rearrange) -> None:
        context = self._card.context
        self.window = Window.from_dict(saved["window"], rearrange, context)
        self.leaps = [Leap(Window.from_dict(window, rearrange, context), *slots) for window, *slots in saved["leaps"]]


def format_slot(calendar: Calendar, slot: int) -> Any:
    """ISO 8601 text, or a step number."""
    return _block_of_times(calendar, slot // BLOCK)[slot % BLOCK] if calendar.dated else calendar.time_at(slot)


@lru_cache(maxsize=4)
def _block_of_times(calendar: Calendar, block: int) -> list[str]:
    """Many times cost little more to format than one."""
    return format_times(calendar.times_at(block * BLOCK + np.arange(BLOCK)), calendar)
