"""A model that answers rows as they arrive."""

import logging
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import batched
from math import nan
from pathlib import Path
from typing import Any, Self

from fc_runtime.alarms import SPAN, Monitor, Observation, rows_per_alarm
from fc_runtime.card import check_horizon
from fc_runtime.errors import InputError
from fc_runtime.forecaster import Forecaster
from fc_runtime.frames import chosen_levels, read_history, reading_options
from fc_runtime.graph import batch_size, check_forecasts
from fc_runtime.lazy import pd
from fc_runtime.stream.answers import Answer, Wording, details, merged, note_stale
from fc_runtime.stream.device import Device, Step
from fc_runtime.stream.gateway import Gateway
from fc_runtime.stream.state import StateFile
from fc_runtime.stream.window import Columns
from fc_runtime.tables import Row, RowReader, counted, listing, read_plain

log = logging.getLogger("fc_runtime")
# A restart forecasts and judges again the rows since the last snapshot. So many batches of them keep that quick.
SNAPSHOT_BATCHES, RETRY_ROWS = 100, 20
ROWS_PER_DEVICE = 10  # With many devices, snapshots are at least this many rows apart for every device.


class Stream:
    """Push rows, such as `{"time": "2024-01-31T14:00", "flow": 3.2}`, and get the answer that `--stream` prints.

    A bad row raises nothing: its answer has the status "skipped" and a reason. Many threads may push.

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
        horizon = card.horizon if horizon is None else check_horizon(horizon)
        self._columns = columns = Columns(card, options)
        self._label = "" if label is None else columns.schema.label(str(label))
        self._wording = Wording(card, horizon, chosen_levels(card, quantiles), compare, columns.known)
        self.reader = RowReader(columns.schema, options, label)
        self._steps, self._explain = max(horizon, SPAN), explain
        check_forecasts(horizon, len(columns.series))
        self.batch = batch_size(card, self._steps, len(columns.schema.fields))
        self._monitor = Monitor(card, rows_per_alarm(alarm_every, columns.schema.calendar))
        self._gateway, self._lock = Gateway(columns, self._monitor, self._steps), threading.Lock()
        self._overdue: list[tuple[Device, int]] = []
        self._taken: list[Row] = []
        self._state = None if state is None else StateFile(state)
        try:
            if self._state and (entries := self._state.read()):
                self._restore(entries, self._state)
            if not card.labels:
                self._gateway.device("")
            if history is not None:
                plain = None if reading else read_plain(history, columns.schema)
                rows = None if card.known else card.context
                self._gateway.add_history(plain or read_history(card, history, options, label=label, last_rows=rows))
            self._gateway.catch_up()
            if self._state:
                self._state.write(self._snapshot())
        except BaseException as error:
            self.__exit__(type(error))
            raise

    def push(self, row: Mapping[Any, Any] | pd.Series) -> Answer:
        return self.answer([row], self.reader.read)[0]

    def push_many(self, rows: Iterable[Mapping[Any, Any] | pd.Series]) -> list[Answer]:
        """The answers that `push` would give one by one, at less cost."""
        return [
            each for batch in batched(rows, self.batch, strict=False) for each in self.answer(batch, self.reader.read)
        ]

    def answer(self, records: Iterable[Any], read: Callable[[Any], list[Row] | None]) -> list[Answer]:
        """Take a batch of records. `read` gives each one's rows, or None if it is to have no answer."""
        with self._lock:
            if self._state and not self._state.release.alive:
                raise InputError(f"The stream is closed. Start another on {self._state.path} to carry on.")
            answers = self._answer(self._steps_of(record, read) for record in records)
            self._save()
        return answers

    def close(self) -> None:
        """Fold the appended rows into the state file's snapshot, and let go of the file. No row is lost without it."""
        self.__exit__(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type | None, *_: object) -> None:
        with self._lock:
            if (state := self._state) and state.release.alive:
                try:
                    if error is None and (state.appended or state.failing):
                        state.write(self._snapshot())
                finally:
                    state.release()

    def _steps_of(self, record: Any, read: Callable[[Any], list[Row] | None]) -> list[Step]:
        try:
            if (rows := read(record)) == []:
                raise InputError("The row is for another label.")
        except InputError as error:
            log.warning("Skipped a row: %s", str(error))
            return [self._skipped(self._label, error)]
        steps = [self._place(row) for row in rows or ()]
        for row, step in zip(rows or (), steps, strict=True):
            if step.reason:
                log.warning("Skipped a row%s: %s", f" of {listing([row.label])}" if row.label else "", step.reason)
        return steps

    def _place(self, row: Row) -> Step:
        """Skipped rows are saved too, for a later one may bear them out."""
        self._taken.append(row)
        try:
            device = self._gateway.device(row.label)
            latest = device.timeline.window.latest
            step = device.add(row)
        except InputError as error:
            return self._skipped(row.label, error)
        window = device.timeline.window
        if row.time is None and step.status != "ahead":  # With its number, so that losing one does not move the rest.
            self._taken[-1] = row._replace(time=window.tick)
        if window.latest != latest:
            self._overdue += self._gateway.heard(device)
        return step

    def _skipped(self, label: str, error: InputError) -> Step:
        device = self._gateway.devices.get(label)
        return Step(device, "skipped", str(error), (), device.forecast() if device else None)

    def _answer(self, lines: Iterable[list[Step]]) -> list[Answer]:
        """Lines are judged together, but a device is found silent only once all rows before have been judged."""
        answers: list[Answer] = []
        waiting = []
        for line in filter(None, lines):
            waiting.append(line)
            if self._overdue:
                answers, waiting = answers + self._judge(waiting), []
        return answers + self._judge(waiting)

    def _judge(self, lines: list[list[Step]]) -> list[Answer]:
        requests = self._gateway.requests
        inputs, labels = [each.inputs for each in requests], [each.label for each in requests]
        outputs = self._model.run_each(inputs, labels, self._steps, explain=self._explain)
        for request, own in zip(requests, outputs, strict=True):
            request.outputs = own
        requests.clear()
        steps = [step for line in lines for step in line]
        observations = [
            Observation(step.device.watch, request.slot + 1, readings, request.outputs, renumbered)
            for step in steps
            for request, readings, renumbered in step.judged
            if step.device
        ]
        verdicts, answers = iter(self._monitor.judge(observations)), []
        for step in steps:
            alarms: list[Answer] = []
            if device := step.device:
                for (request, _, _), verdict in zip(step.judged, verdicts, strict=False):
                    alarms += details(device, request.calendar, verdict)
                    note_stale(device, verdict.stale)
            if self._overdue and step is steps[-1]:
                overdue, self._overdue = dict(self._overdue), []
                absences = self._monitor.judge([self._gateway.absent(*each) for each in overdue.items()])
                for absent, verdict in zip(overdue, absences, strict=True):
                    alarms += details(absent, absent.timeline.window.calendar, verdict)
            answers.append(self._wording.answer(step, alarms))
        each = iter(answers)
        return answers if len(steps) == len(lines) else [merged([next(each) for _ in line]) for line in lines]

    def _save(self) -> None:
        """A full or failing disk does not stop the forecasts: it is reported once, and tried again."""
        rows, self._taken = self._taken, []
        if not (state := self._state):
            return
        try:
            state.append(list(map(_saved_row, rows)))
            due = RETRY_ROWS if state.failing else SNAPSHOT_BATCHES * self.batch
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
        heading, devices = snapshot[0], self._gateway.devices
        same = (heading["model"], heading.get("alarms")) == (self._model.card.checksum, self._monitor.version)
        heirs = self._gateway.restore(snapshot, state.path, self._label, alarms=same)
        if not devices and not heading.get("labelled"):
            raise InputError(state.damaged)
        self._gateway.catch_up()
        for device in devices.values():
            note_stale(device, device.watch.stale)
        rows = []
        for times, given, numbers, *label in entries[len(snapshot) :]:
            time, again = (datetime.fromisoformat(each) if isinstance(each, str) else each for each in times)
            saved = dict(zip(given, numbers, strict=True))
            for heir, places in heirs("".join(label)):
                if (row := Row(time, heir, [saved.get(at, nan) for at in places.tolist()], again)).given or not saved:
                    rows.append(row)
        for batch in batched(rows, self.batch, strict=False):
            self._answer([self._place(row)._replace(forecast=None)] for row in batch)
        self._taken = []
        window = next(iter(devices.values())).timeline.window if len(devices) == 1 else None
        where = f"from {window.calendar.label(window.slot)}" if window and window.slot is not None else ""
        log.info("Carrying on %s, as kept in %s.", where or f"with {counted(len(devices), 'label')}", state.path)


def _saved_row(row: Row) -> list[Any]:
    times = [time.isoformat() if isinstance(time, datetime) else time for time in (row.time, row.again)]
    return [times, list(given := row.given), list(given.values()), *[row.label] * bool(row.label)]
