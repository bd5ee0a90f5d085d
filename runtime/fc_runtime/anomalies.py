"""The alarms of a whole table, as a stream of its rows would raise them."""

import logging
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from fc_runtime.alarms import SPAN, Alarm, Monitor, Observation, rows_per_alarm
from fc_runtime.frames import read_history, reading_options
from fc_runtime.graph import Graph
from fc_runtime.rolling import forecasts_from
from fc_runtime.tables import counted

log = logging.getLogger("fc_runtime")
MANY_READINGS = 20_000


def find_anomalies(
    model: Graph, data: Any, *, label: str | None = None, alarm_every: int | str | None = None, **reading: Any
) -> pd.DataFrame:
    card = model.card
    table = read_history(card, data, reading_options(reading), label=label)
    monitor = Monitor(card, rows_per_alarm(alarm_every, table.calendar))
    fields = card.series_fields if card.labels else card.series
    places = {name: place for place, name in enumerate(table.fields)}
    series = np.array([places[name] for name in fields])
    blocks = table.values.reshape(len(table.values), -1, len(table.fields))
    given = np.isfinite(blocks[..., series])
    if (count := int(given.sum())) > MANY_READINGS:
        log.info(f"Judging {counted(count, 'reading')}. Each takes a forecast, so this will take a while.")
    # Last rows with known covariates alone are a plan, in which no reading is due yet.
    with_readings = np.flatnonzero(given.any((1, 2)))
    end = int(with_readings.max(initial=-1)) + 1 if card.known else None

    names = [[table.schema.name(each, name) for name in fields] for each in table.labels or ("",)]
    watches, present = [monitor.watch(own) for own in names], given[:end].any(2)
    # Each label is judged from its first reading on, against the forecast from its own rows before.
    origins, whose = np.nonzero(present)
    labels = table.labels if card.labels else None
    forecasts = forecasts_from(model, table.values, origins, SPAN, time=table.wall_seconds, labels=labels, whose=whose)
    found: list[Alarm] = []
    judged = 0
    for row, started in enumerate(np.logical_or.accumulate(present)):
        due, readings = np.flatnonzero(started).tolist(), blocks[row][:, series]
        observations = [
            Observation(watches[at], row, readings[at], next(forecasts) if present[row, at] else None) for at in due
        ]
        for at, verdict in zip(due, monitor.judge(observations), strict=True):
            found += [alarm._replace(series=at * len(series) + alarm.series) for alarm in verdict.alarms]
            judged += verdict.judged

    if judged:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(alarm.kind for alarm in found).items())
        log.info(f"Found {counted(len(found), 'alarm')} in {counted(judged, 'reading')}{f': {kinds}' * bool(found)}.")
    else:
        log.warning("No reading could be judged: each needs about two seasons of rows before it.")
    frame = pd.DataFrame(found, columns=Alarm._fields).astype(Alarm.__annotations__).rename(columns={"slot": "time"})
    frame["series"] = pd.Index([name for own in names for name in own])[frame["series"].to_numpy()]
    return frame.assign(**{name: table.times[frame[name].to_numpy()] for name in ("time", "since")})
