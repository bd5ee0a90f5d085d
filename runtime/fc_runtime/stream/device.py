"""One label of a stream, with its own clock, history and alarms. A model with fixed columns has one device, ""."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fc_runtime.alarms import Monitor, Watch
from fc_runtime.graph import Outputs
from fc_runtime.stream.timeline import Timeline
from fc_runtime.stream.window import Columns, Window
from fc_runtime.tables import Calendar, Row, Table


@dataclass
class Request:
    """A forecast of what follows `slot`. Many are made in one batch, and only then does each have its `outputs`."""

    calendar: Calendar
    slot: int
    label: str
    inputs: dict[str, np.ndarray]
    outputs: Outputs = field(init=False)


class Step(NamedTuple):
    """A row that has been placed, and awaits its forecasts.

    For each period that it made whole, `judged` has the forecast before it, its readings, and whether the opening hours
    changed in between.
    """

    device: Device | None
    status: str
    reason: str | None = None
    judged: tuple[tuple[Request, np.ndarray, bool], ...] = ()
    forecast: Request | None = None


class Device:
    """It adds the forecasts that it needs to `requests`. `round`, `grace` and `absence` are the gateway's."""

    def __init__(self, label: str, columns: Columns, monitor: Monitor, requests: list[Request], steps: int) -> None:
        self.label, self._columns, self._requests, self._steps = label, columns, requests, steps
        self.names = [columns.schema.name(label, name) for name in columns.schema.fields]
        self.series = [self.names[place] for place in columns.series]
        self.timeline, self.watch = Timeline(columns, self.names), monitor.watch(self.series)
        self.round, self.grace, self._hours = 0, 0, columns.schema.calendar.open
        self.absence: Watch | None = None
        self.stale: dict[str, str] = {}
        self._recent: dict[int, tuple[object, Request]] = {}  # Each serves twice: to answer a row, to judge the next.

    def add_history(self, table: Table, rows: np.ndarray) -> None:
        latest, self._recent = self.timeline.window.latest, {}
        self.timeline.add_history(table, rows)
        self.absence = self.absence if self.timeline.window.latest == latest else None

    def add(self, row: Row) -> Step:
        judged = []

        def whole(window: Window, slot: int) -> None:
            self._recent.pop(slot % 2, None)
            readings, hours = window.values[-1].take(self._columns.series), window.calendar.open
            judged.append((self._request(window, slot - 1), readings, hours != self._hours))
            self._hours = hours

        return Step(self, self.timeline.add(row, whole), None, tuple(judged), self.forecast())

    def forecast(self) -> Request | None:
        window = self.timeline.window
        return None if window.slot is None else self._request(window, window.slot)

    def _request(self, window: Window, slot: int) -> Request:
        """The forecast that follows the last whole row; or the row before, given the last one's known covariates."""
        columns, inputs = self._columns, {"history": window.values[1:] if slot == window.slot else window.values[:-1]}
        if columns.known:
            inputs["future"] = window.future(slot + 1, self._steps, columns.known)
        key = slot, window.calendar.open, columns.known and inputs["future"].tobytes()
        if (made := self._recent.get(slot % 2)) and made[0] == key:
            return made[1]
        if columns.timed:
            inputs["time"] = window.seconds(slot + 1 - columns.context, columns.context + self._steps)
        self._requests.append(request := Request(window.calendar, slot, self.label, inputs))
        self._recent[slot % 2] = key, request
        return request

    def to_dict(self) -> dict[str, Any]:
        watches = [vars(watch) for watch in (self.watch, self.absence) if watch]
        plain = {"label": self.label, "round": self.round, "grace": self.grace, "watches": watches}
        return plain | {"timeline": self.timeline.to_dict()}

    def restore(self, saved: dict[str, Any], places: np.ndarray, *, alarms: bool) -> None:
        self.timeline.restore(saved["timeline"], places)
        self._hours = self.timeline.window.calendar.open
        if alarms:
            self.round, self.grace = saved["round"], saved["grace"]
            self.watch, *rest = (self.watch.restored(watch) for watch in saved["watches"])
            self.absence = next(iter(rest), None)
