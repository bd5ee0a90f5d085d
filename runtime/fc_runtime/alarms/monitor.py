"""Runs the alarm graph, for many devices in one call."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from fc_runtime.card import Card
from fc_runtime.graph import Outputs
from fc_runtime.session import open_session

SPAN = 6  # The steps of a forecast that the graph reads.
KINDS = ("spike", "shift", "stuck", "silent")
STALE_REASONS = ("", "worse than in validation", "worse than VAR")
OUTPUTS = ["flags", "scores", "expected", "ages", "judged", "stale", "patience", "next_state"]
SERIES_AXIS = {"reading": 0, "quantiles": 1, "baseline": 1, "fallback": 0, "validation_error": 0, "state": 0}


@dataclass(eq=False)
class Watch:
    """What the alarms know of some series that share a clock. Its arrays are replaced, never changed in place.

    Attributes:
        state: the graph's state after the row at `slot`. `before` is the one before that row, and `reported` holds
            its flags, so that the row can be judged again when more of it arrives.
        stale: each series' place in STALE_REASONS.
        patience: after how many more absent rows the first series will be `silent`.
    """

    validation_error: np.ndarray
    state: np.ndarray
    before: np.ndarray
    reported: np.ndarray
    stale: np.ndarray
    slot: int | None = None
    patience: float = np.inf

    def restored(self, saved: dict[str, Any]) -> Watch:
        """The watch of these series with the `vars` that were saved. Columns that its state had not yet are zeros."""
        lacking = [(0, 0), (0, self.state.shape[1] - saved["state"].shape[1])]
        padded: dict[str, Any] = {name: np.pad(saved[name], lacking) for name in ("state", "before")}
        return Watch(**saved | padded)


class Observation(NamedTuple):
    """A row's readings, `[series]` with NaN for missing, and any forecast of SPAN steps that was made before it.

    It is `renumbered` if its slot is on another calendar than the row before it.
    """

    watch: Watch
    slot: int
    readings: np.ndarray
    forecast: Outputs | None = None
    renumbered: bool = False


class Alarm(NamedTuple):
    """`series` is a position among the watch's series. The episode began at the slot `since`."""

    slot: int
    series: int
    kind: str
    value: float
    expected: float
    score: float
    since: int


@dataclass
class Verdict:
    """The alarms of a row and of the absent rows before it, and how many readings were held against a forecast."""

    stale: np.ndarray
    alarms: list[Alarm] = field(default_factory=list)
    judged: int = 0


@cache
def _session() -> Any:
    return open_session((files("fc_runtime.alarms") / "alarms.onnx").read_bytes())


@cache
def _unflagged(series: int) -> np.ndarray:
    return np.zeros((series, len(KINDS)), bool)


class Monitor:
    """Judges the readings of a model's series, with about one alarm in `every` normal ones."""

    def __init__(self, card: Card, every: float) -> None:
        self._card, self._session = card, _session()
        self.version: int = self._session.get_modelmeta().version
        self._width = next(each.shape[1] for each in self._session.get_inputs() if each.name == "state")
        self._settings = {"season": np.array(card.seasons[:1] or [1], float), "every": np.array([every], float)}
        self._errors = dict(zip(card.series, card.validation.get("first_step_mae") or (), strict=False))

    def watch(self, series: Sequence[str]) -> Watch:
        count, errors = len(series), np.array([self._errors.get(name) for name in series], float)
        state = np.zeros((count, self._width))
        return Watch(errors, state, state, _unflagged(count), np.zeros(count))

    def catch_up(self, histories: Sequence[tuple[Watch, int, np.ndarray]]) -> None:
        """Show each watch the rows `[rows, series]` up to a slot. They are not judged, but tell what is usual."""
        by_length = defaultdict(list)
        for watch, slot, rows in histories:
            if len(unseen := rows if watch.slot is None else rows[max(len(rows) - (slot - watch.slot), 0) :]):
                by_length[len(unseen)].append((Observation(watch, slot, np.full(rows.shape[1], np.nan)), unseen))
        for group in by_length.values():
            self._run([(each, None) for each, _ in group], np.concatenate([rows for _, rows in group], 1))
            for each, _ in group:
                each.watch.before = each.watch.state

    def judge(self, observations: Sequence[Observation]) -> list[Verdict]:
        """Each watch's rows are taken in the order given. Slots that they pass over are absent rows."""
        if len(observations) == 1 and (only := observations[0]).watch.slot == only.slot - 1:
            self._run([(only, verdict := Verdict(only.watch.stale))])
            return [verdict]
        queues: dict[Watch, list[tuple[Observation, Verdict]]] = defaultdict(list)
        verdicts = [Verdict(each.watch.stale) for each in observations]
        for each, verdict in zip(observations, verdicts, strict=True):
            queue = queues[each.watch]
            if (last := queue[-1][0].slot if queue else each.watch.slot) is not None and not each.renumbered:
                for slot in range(last + 1, min(each.slot, last + 1 + self._card.context)):
                    queue.append((Observation(each.watch, slot, np.full_like(each.readings, np.nan)), verdict))
            queue.append((each, verdict))
        for wave in zip_longest(*queues.values()):
            self._run([each for each in wave if each])
        return verdicts

    def _run(self, wave: Sequence[tuple[Observation, Verdict | None]], history: np.ndarray | None = None) -> None:
        feeds = [self._feed(each) for each, _ in wave]
        feed = feeds[0]
        if len(feeds) > 1:
            feed = {name: np.concatenate([each[name] for each in feeds], axis) for name, axis in SERIES_AXIS.items()}
        feed |= self._settings
        feed["history"] = np.empty((0, len(feed["reading"]))) if history is None else history
        flags, scores, expected, ages, judged, stale, patience, state = self._session.run(OUTPUTS, feed)
        start, flagged, alone = 0, np.count_nonzero(flags), len(wave) == 1
        for (watch, slot, readings, *_), verdict in wave:
            own = slice(start, start := start + len(readings))
            # A view would keep the whole wave's states alive.
            watch.slot, watch.state = slot, state if alone else state[own].copy()
            watch.stale, watch.patience = stale[own], min(patience[own].tolist())
            if verdict is None:
                continue
            verdict.stale, verdict.judged = watch.stale, int(np.count_nonzero(judged[own]))
            if flagged:
                for kind, series in np.argwhere((flags[own] & ~watch.reported).T).tolist():
                    guess, score, age = (float(each[own][series, kind]) for each in (expected, scores, ages))
                    found = (KINDS[kind], float(readings[series]), guess, round(score, 2), slot - int(age))
                    verdict.alarms.append(Alarm(slot, series, *found))
                watch.reported = watch.reported | flags[own]

    def _feed(self, observation: Observation) -> dict[str, np.ndarray]:
        watch, slot, readings, forecast, _ = observation
        if slot != watch.slot:
            watch.before, watch.reported = watch.state, _unflagged(len(readings))
        if forecast is None:
            zeros = np.zeros((SPAN, len(readings), len(self._card.levels)))
            forecast = Outputs(zeros[..., 0], zeros, zeros[..., 0], np.ones(len(readings), bool))
        return {
            "reading": readings,
            "quantiles": forecast.quantiles[:SPAN],
            "baseline": forecast.baseline[:SPAN],
            "fallback": forecast.fallback,
            "validation_error": watch.validation_error,
            "state": watch.before,
        }
