"""What a stream says about a row. docs/streams.md describes the keys."""

import logging
import math
from collections.abc import Iterator
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from fc_runtime.alarms import STALE_REASONS, Verdict
from fc_runtime.card import Card
from fc_runtime.frames import named_results
from fc_runtime.stream.device import Device, Step
from fc_runtime.tables import Calendar, listing

log = logging.getLogger("fc_runtime")
Answer = dict[str, Any]


class Wording(NamedTuple):
    card: Card
    horizon: int
    levels: list[float]
    compare: bool
    known: list[int]

    def answer(self, step: Step, alarms: list[Answer]) -> Answer:
        device, request, fallback, lacking = step.device, step.forecast, [], [True] * len(self.known)
        answer: Answer = {"time": request and _time(request.calendar, request.slot)}
        if self.card.labels:
            answer["label"] = (device and device.label) or None
        answer |= {"status": step.status} | ({"reason": step.reason} if step.reason else {}) | {"forecast": {}}
        if device and request:
            for name, values in named_results(self.card, request.outputs, self.levels, compare=self.compare).items():
                answer[name] = dict(zip(device.series, values[: self.horizon].T.tolist(), strict=True))
            fallback = list(compress(device.series, request.outputs.fallback.tolist()))
            lacking = np.isnan(request.inputs["future"][: self.horizon]).any(0).tolist() if self.known else []
        answer["anomalies"], answer["details"] = list({each["series"]: 0 for each in alarms}), alarms
        answer["stale"], answer["fallback"] = dict(device.stale) if device else {}, fallback
        if self.known:
            answer["future_missing"] = [device.names[at] for at in compress(self.known, lacking)] if device else []
        return answer


def merged(answers: list[Answer]) -> Answer:
    """One answer for a line that held several labels. It is skipped only if all of them were."""
    first, *others = sorted(answers, key=lambda answer: answer["status"] == "skipped")
    for answer in others:
        first["label"] = None
        for name, part in answer.items():
            if isinstance(part, dict | list):
                first[name] = first.get(name, {}) | part if isinstance(part, dict) else first[name] + part
    return first


def note_stale(device: Device, reasons: np.ndarray) -> None:
    stale = {name: STALE_REASONS[int(why)] for name, why in zip(device.series, reasons.tolist(), strict=True) if why}
    if turned := [name for name in stale if name not in device.stale]:
        log.warning("The model has gone stale for %s. Train it on recent rows with fc-train --refit.", listing(turned))
    device.stale = stale


def details(device: Device, calendar: Calendar, verdict: Verdict) -> Iterator[Answer]:
    for slot, place, kind, *numbers, score, since in verdict.alarms:
        value, expected = (None if math.isnan(number) else number for number in numbers)
        named = {"time": _time(calendar, slot), "series": device.series[place], "kind": kind}
        yield named | {"value": value, "expected": expected, "score": score, "since": _time(calendar, since)}


def _time(calendar: Calendar, slot: int) -> str | int:
    return calendar.label(slot) if calendar.dated else calendar.tick_at(slot)
