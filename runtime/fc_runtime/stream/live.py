"""A model that answers rows as they arrive."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from fc_runtime.alarms import SPAN, Monitor, Observation, rows_per_alarm
from fc_runtime.card import check_horizon
from fc_runtime.errors import InputError
from fc_runtime.forecaster import Forecaster
from fc_runtime.frames import chosen_levels, read_history, reading_options
from fc_runtime.graph import batch_size
from fc_runtime.stream.answers import Answer, Wording, detail, merged, warn_if_stale
from fc_runtime.stream.device import Device, Step
from fc_runtime.stream.gateway import Gateway
from fc_runtime.stream.requests import Requests
from fc_runtime.stream.state import StateFile
from fc_runtime.stream.timeline import Held, format_slot
from fc_runtime.stream.window import Columns
from fc_runtime.tables import Row, RowReader, counted, listing

log = logging.getLogger("fc_runtime")
SNAPSHOT_ROWS, RETRY_ROWS, REJUDGED_ROWS = 1000, 20, 100
ROWS_PER_DEVICE = 10  # With many devices, each of those three is at least this many rows for every device.


class Record(NamedTuple):
    """The named cells of a line. Their separator tells what a comma within a number means."""

    cells: Any
    separator: str | None


class Stream:
    """Push rows, such as `{"time": "2024-01-31T14:00", "flow": 3.2}`, and get the answer that `--stream` prints.

    A bad row raises nothing: its answer has the status "skipped" and a reason. One stream serves one thread.

    Args:
        model: a Forecaster, or the path of its file.
        history: a DataFrame or a file with the rows so far.
        state: a file in which to keep the stream's place. If it exists, the stream carries on from there.
        label: whose rows those without a label are, for a model of a long table. By default they are a new label's.
        alarm_every: about how often a normal series may raise an alarm: a number of rows, or a time such as "30 days".
        reading: the reading options, such as `aggregate="mean"`.
    """

    def __init__(
        self,
        model: Forecaster | str | Path,
        history: pd.DataFrame | pd.Series | str | Path | None = None,
        *,
        horizon: int | None = None,
        quantiles: Sequence[float] | None = None,
        compare: bool = False,
        explain: bool = False,
        state: str | Path | None = None,
        label: str | None = None,
        alarm_every: int | str | None = None,
        **reading: Any,
    ) -> None:
        self._model = model if isinstance(model, Forecaster) else Forecaster.load(model)
        card, options = self._model.card, reading_options(reading)
        if label is not None:
            card.require_labels("--label")
        if explain:
            card.require_format_2("--explain")
        self._explain = explain
        horizon = card.horizon if horizon is None else check_horizon(horizon)
        self._columns = columns = Columns(card, options)
        self._label = "" if label is None else columns.schema.label(str(label))
        self._wording = Wording(card, horizon, chosen_levels(card, quantiles), compare, columns.known)
        self.reader = RowReader(columns.schema, options, label)
        self.batch = batch_size(card, horizon, len(columns.schema.fields))
        self._requests, self._monitor = Requests(), Monitor(card, rows_per_alarm(alarm_every, columns.schema.calendar))
        self._gateway = Gateway(columns, self._monitor, self._requests, max(horizon, SPAN))
        self._overdue: list[tuple[Device, int]] = []
        self._taken: list[Row] = []
        self._state = None if state is None else StateFile(state)
        try:
            if self._state and (entries := self._state.read()):
                self._restore(entries, self._state)
            if not card.labels:
                self._gateway.device("")
            if history is not None:
                rows = None if card.known else card.context
                self._gateway.add_history(read_history(card, history, options, label=label, last_rows=rows))
            self._gateway.catch_up(self._gateway.devices.values())
            if self._state:
                self._state.write(self._snapshot())
        except BaseException as error:
            self.__exit__(type(error))
            raise

    def push(self, row: Mapping[Any, Any] | pd.Series) -> Answer:
        return self.push_many([row])[0]

    def push_many(self, rows: Iterable[Mapping[Any, Any] | pd.Series | Record | InputError]) -> list[Answer]:
        """The answers that `push` would give one by one, at less cost. An InputError stands for an unreadable row."""
        if self._state and not self._state.release.alive:
            raise InputError(f"The stream is closed. Start another on {self._state.path} to carry on.")
        answers, lines = [], []
        for record in rows:
            lines.append(self._read(record))
            if len(lines) >= self.batch or self._overdue:
                answers += self._answer(lines)
                lines = []
                self._save()
        answers += self._answer(lines)
        self._save()
        return answers

    def close(self) -> None:
        """Fold the appended rows into the state file's snapshot, and let go of the file. No row is lost without it."""
        self.__exit__(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type | None, *_: object) -> None:
        if (state := self._state) and state.release.alive:
            try:
                if error is None and (state.appended or state.failing):
                    state.write(self._snapshot())
            finally:
                state.release()

    def _read(self, record: Any) -> list[Step]:
        rows, reason = [], str(record) if isinstance(record, InputError) else "The row is for another label."
        try:
            if not isinstance(record, InputError):
                rows = self.reader.read(*record) if isinstance(record, Record) else self.reader.read(record)
        except InputError as error:
            reason = str(error)
        if not rows:
            log.warning("Skipped a row: %s", reason)
            return [_skipped(self._gateway.devices.get(self._label), reason)]
        steps = [self._place(row) for row in rows]
        for row, step in zip(rows, steps, strict=True):
            if step.reason:
                log.warning("Skipped a row%s: %s", f" of {listing([row.label])}" if row.label else "", step.reason)
        return steps

    def _place(self, row: Row) -> Step:
        device = None
        try:
            device = self._gateway.device(row.label)
            latest = device.timeline.window.latest
            status, changes = device.timeline.add(row)
        except InputError as error:
            self._taken += [row] * isinstance(error, Held)
            return _skipped(device, str(error))
        window = device.timeline.window
        # A row that goes by its order is saved with its number, so that losing one does not move the rest.
        self._taken.append(row._replace(time=window.tick) if row.time is None and status != "ahead" else row)
        if window.latest != latest:
            self._overdue += self._gateway.heard(device)
        return device.step(status, changes)

    def _answer(self, lines: list[list[Step]]) -> list[Answer]:
        self._requests.run(self._model, explain=self._explain)
        series, steps = self._columns.series, [step for line in lines for step in line]
        stale = {step.device: step.device.watch.stale for step in steps if step.device}
        observations = [
            Observation(step.device.watch, window.slot, window.values[-1, series], request.outputs, renumbered)
            for step in steps
            for window, request, renumbered in step.changes
            if step.device and window.slot is not None
        ]
        verdicts, answers = iter(self._monitor.judge(observations)), []
        for step in steps:
            alarms: list[Answer] = []
            if device := step.device:
                for (window, *_), verdict in zip(step.changes, verdicts, strict=False):
                    alarms += [detail(device, window, alarm) for alarm in verdict.alarms]
                    warn_if_stale(device, stale[device], verdict.stale)
                    stale[device] = verdict.stale
            if step is steps[-1] and self._overdue:
                overdue, self._overdue = dict(self._overdue), []
                absences = self._monitor.judge([self._gateway.absent(*each) for each in overdue.items()])
                for absent, verdict in zip(overdue, absences, strict=True):
                    alarms += [detail(absent, absent.timeline.window, alarm) for alarm in verdict.alarms]
            answers.append(self._wording.answer(step, alarms, stale[device] if device else None))
        each = iter(answers)
        return answers if len(steps) == len(lines) else [merged([next(each) for _ in line]) for line in lines]

    def _save(self) -> None:
        """A full or failing disk does not stop the forecasts: it is reported once, and tried again."""
        rows, self._taken = self._taken, []
        if not (state := self._state):
            return
        try:
            state.append([_saved_row(row) for row in rows])
            due = RETRY_ROWS if state.failing else max(SNAPSHOT_ROWS, self._columns.context)
            if state.appended >= max(due, ROWS_PER_DEVICE * len(self._gateway.devices)):
                state.write(self._snapshot())
        except InputError as error:
            if not state.failing:
                log.warning("%s The stream goes on, but a restart would lose its latest rows.", str(error))
            state.failing = True

    def _snapshot(self) -> list[Any]:
        held = [_saved_row(row) for device in self._gateway.devices.values() for row in device.timeline.held]
        return [*self._gateway.snapshot(self._model.card.checksum), *held]

    def _restore(self, entries: list[Any], state: StateFile) -> None:
        snapshot = [entry for entry in entries if isinstance(entry, dict)]
        rows = entries[len(snapshot) :]
        heading, devices = snapshot[0], self._gateway.devices
        same = (heading["model"], heading.get("alarms")) == (self._model.card.checksum, self._monitor.version)
        heirs = self._gateway.restore(snapshot, state.path, self._label, alarms=same)
        if not devices and not heading.get("labelled"):
            raise InputError(state.damaged)
        # A restart stays quick because only the last rows are forecast and judged again.
        unjudged = len(rows) - same * max(REJUDGED_ROWS, ROWS_PER_DEVICE * len({(*row, "")[3] for row in rows}))
        lines = []
        for number, (times, given, numbers, *label) in enumerate(rows):
            time, again = (pd.Timestamp(each) if isinstance(each, str) else each for each in times)
            values = np.full(len(heading["columns"]), np.nan)
            values[given] = numbers
            if number == unjudged:
                self._gateway.catch_up(devices.values())
            for heir, rearrange in heirs("".join(label)):
                row = Row(time, heir, rearrange(values, np.nan), again)
                if number >= unjudged:
                    lines.append([self._place(row)._replace(forecast=None)])
                elif not given or not np.isnan(row.values).all():
                    with suppress(InputError):
                        self._gateway.device(heir).timeline.add(row)
            if len(lines) >= self.batch or self._overdue or number == len(rows) - 1:
                self._answer(lines)
                lines, self._taken = [], []
        window = next(iter(devices.values())).timeline.window if len(devices) == 1 else None
        where = f"from {format_slot(window.calendar, window.slot)}" if window and window.slot is not None else ""
        log.info("Carrying on %s, as kept in %s.", where or f"with {counted(len(devices), 'label')}", state.path)


def _skipped(device: Device | None, reason: str) -> Step:
    return device.step("skipped", [], reason) if device else Step(None, "skipped", reason)


def _saved_row(row: Row) -> list[Any]:
    times = [time.isoformat() if hasattr(time, "isoformat") else time for time in (row.time, row.again)]
    given = np.flatnonzero(~np.isnan(row.values))
    return [times, given.tolist(), row.values[given].tolist(), *[row.label] * bool(row.label)]
