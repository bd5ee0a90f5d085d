"""The devices of a stream: who may join, who has fallen silent, and how all of them are saved and restored."""

from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from fc_runtime.alarms import Monitor, Observation
from fc_runtime.errors import InputError
from fc_runtime.stream.device import Device, Request
from fc_runtime.stream.window import Columns
from fc_runtime.tables import Calendar, Table, listing, lookup

MOST_LABELS = 10_000
Heirs = Callable[[str], list[tuple[str, np.ndarray]]]  # For a saved label: who takes its rows, and from which columns.


class Gateway:
    """A silent device sends nothing to be judged, so the other devices are its clock.

    A round ends when any device begins a second period within it. A device is absent for as many periods as both the
    rounds and the others' times bear out, so that neither one wrong clock nor one backlog makes the rest look silent.
    Its absence is judged on a copy of its watch, for it may yet send those rows. If it does, its `grace` doubles.
    """

    def __init__(self, columns: Columns, monitor: Monitor, steps: int) -> None:
        self._columns, self._monitor, self._steps = columns, monitor, steps
        self.devices: dict[str, Device] = {}
        self.requests: list[Request] = []
        self.round = 0

    def device(self, label: str) -> Device:
        """At the limit, a new label takes the place of one that has missed as many rounds as the model reads rows."""
        if label not in self.devices:
            if len(self.devices) >= MOST_LABELS:
                gone = min(self.devices.values(), key=lambda device: device.round)
                if self.round - gone.round <= self._columns.context:
                    raise InputError(f"There is no room for {listing([label])}: a stream has {MOST_LABELS:,} labels.")
                del self.devices[gone.label]
            self.devices[label] = Device(label, self._columns, self._monitor, self.requests, self._steps)
            self.devices[label].round = self.round - 1
        return self.devices[label]

    def heard(self, device: Device) -> list[tuple[Device, int]]:
        """Note that a device has begun a period. Gives the others that are overdue, with the slot that is now past."""
        window, absence = device.timeline.window, device.absence
        if absence and absence.slot is not None and window.latest is not None:
            if window.latest > absence.slot:
                device.watch = absence
            else:
                device.grace = 2 * (absence.slot - window.latest + 1)
        ends, device.absence = device.round == self.round, None
        self.round = device.round = self.round + ends
        if not ends or window.tick is None or self._columns.schema.sales_log:
            return []
        overdue = []
        for other in self.devices.values():
            watch, missed = other.absence or other.watch, self.round - other.round - 1
            if missed >= watch.patience and missed >= other.grace and watch.slot is not None:
                own = other.timeline.window
                if own.latest is None or (own.tick is not None and own.tick >= window.tick):
                    continue
                past = min(own.latest + missed, own.calendar.place(window.tick)[0] - 1)
                if past - watch.slot >= watch.patience and past - own.latest >= other.grace:
                    overdue.append((other, past))
        return overdue

    def absent(self, device: Device, slot: int) -> Observation:
        device.absence = device.absence or copy(device.watch)
        return Observation(device.absence, slot, np.full(len(device.series), np.nan))

    def add_history(self, table: Table) -> None:
        blocks = table.values.reshape(len(table.values), -1, len(self._columns.schema.fields))
        for place, label in enumerate(table.labels or ("",)):
            self.device(label).add_history(table, blocks[:, place])

    def catch_up(self) -> None:
        """Show the alarms the rows that reached the windows without being judged."""
        windows, series = [(each.watch, each.timeline.window) for each in self.devices.values()], self._columns.series
        self._monitor.catch_up([(watch, w.slot, w.values[1:, series]) for watch, w in windows if w.slot is not None])

    def snapshot(self, checksum: str) -> list[dict[str, Any]]:
        schema = self._columns.schema
        heading = {"model": checksum, "alarms": self._monitor.version, "columns": schema.fields, "round": self.round}
        return [heading | {"labelled": bool(schema.labels)}, *(device.to_dict() for device in self.devices.values())]

    def restore(self, snapshot: list[dict[str, Any]], path: Path, label: str, *, alarms: bool) -> Heirs:
        """Take over a snapshot by column name."""
        schema, (heading, *devices) = self._columns.schema, snapshot
        labelled, own = heading.get("labelled", False), schema.calendar
        # Where a model of fixed columns was refitted into one that takes labels, each label gets its own columns.
        split = [each for each in dict.fromkeys((*schema.labels, label)) if schema.labels and not labelled]
        names = [schema.name(each, field) for each in split or [""] for field in schema.fields]
        places = np.array([-1 if at is None else at for at in lookup(names, heading["columns"])])
        sources = zip(split or [""], places.reshape(-1, len(schema.fields)), strict=True)
        shares = [(heir, columns) for heir, columns in sources if columns.max() >= 0]

        def heirs(saved_label: str) -> list[tuple[str, np.ndarray]]:
            return [(heir if split else saved_label, columns) for heir, columns in shares]

        self.round = heading["round"] if alarms else 0
        for saved in devices or [heading] * ("timeline" in heading):  # Format 1 has its one device in the heading.
            other = Calendar.from_dict(saved["timeline"]["window"]["calendar"])
            if (own.unit, own.length) != (other.unit, other.length) or not shares or (labelled and not schema.labels):
                raise InputError(
                    f"{path} is the state of another stream: its columns or its spacing ({other.description}) are not "
                    "this model's. Remove it, or name another --state."
                )
            for heir, columns in heirs(saved.get("label", "")):
                self.device(heir).restore(saved, columns, alarms=alarms)
        return heirs
