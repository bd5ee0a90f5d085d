"""Write down a stream's answers for the other runtimes to match: conformance.py FOLDER, with tests/ on the path.

FOLDER gets streams.json and the models that it names. It is a list of cases, each with a `name`, a `model`, the
stream's `options`, a `tolerance` for each series, and `steps`. A step is {"restart": true}, which saves the state and
starts again from it, or a row's `time` and `values` with, unless it only warms the stream up, Python's `answer`.
"""

import json
import logging
import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from unruly import unruly, variant

import cases
from fc_runtime import Forecaster, Stream
from fc_runtime.tables import DAY, Calendar

TOLERANCE = 1e-3  # As a share of each series' standard deviation.
RESTART = {"restart": True}


class Scenario(NamedTuple):
    """`table` holds the rows that the stream should believe by the end. The first `warm_up` steps go unchecked."""

    name: str
    model: str
    steps: list[dict[str, Any]]
    table: pd.DataFrame
    options: dict[str, Any]
    warm_up: int = 0


def steps_of(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The first column is the time."""
    rows = json.loads(frame.iloc[:, 1:].to_json(orient="records"))
    times = frame.iloc[:, 0]
    return [{"time": time.isoformat(), "values": row} for time, row in zip(times, rows, strict=True)]


def scenarios() -> Iterator[Scenario]:
    months, hours, short = cases.monthly(), cases.hourly(), {"horizon": 3}

    table = months[:50].drop([20, 30, 31, 32, 33])
    yield Scenario("gaps", "monthly", steps_of(table), table, short)
    yield Scenario(
        "late and repeated rows",
        "monthly",
        steps_of(months.loc[[*range(8), 3, 7, 9, 8, 10]]),
        months[:11].drop(8),
        short,
    )
    table = months[:30].assign(date=pd.date_range("2015-01-31", periods=30, freq="ME"))
    yield Scenario("month ends", "monthly", steps_of(table), table, short)
    parts = [steps_of(months[30:33][["date", name]]) for name in ("north", "south", "online")]
    steps = steps_of(months[:30]) + [step for period in zip(*parts, strict=True) for step in period]
    yield Scenario("a period in parts", "monthly", steps, months[:33], short, 30)

    wrong = hours[10:12].assign(time=hours["time"][10:12] + pd.Timedelta(days=4400))
    yield Scenario("a wrong clock", "hourly", steps_of(pd.concat([hours[:10], wrong, hours[10:16]])), hours[:16], short)
    for name, start in (("clocks go forward", "2024-03-30 20:00"), ("clocks go back", "2024-10-26 20:00")):
        table = hours[:14].assign(time=pd.date_range(start, periods=14, freq="h", tz="Europe/Berlin"))
        options = short | {"timezone": "Europe/Berlin"}
        yield Scenario(f"{name}, with offsets", "hourly", steps_of(table), table, options)
        yield Scenario(f"{name}, with offsets alone", "hourly", steps_of(table), table, short)
        local = table.assign(time=table["time"].dt.tz_localize(None))
        yield Scenario(f"{name}, in local time", "hourly", steps_of(local), table, options)
    table = hours[:48].assign(time=pd.date_range("2024-01-01 00:30", periods=48, freq="15min")).drop([20, 21, 30])[:-2]
    for how in ("mean", "sum"):
        yield Scenario(f"the {how} of finer rows", "hourly", steps_of(table), table, short | {"aggregate": how})

    table = hours[:230].copy()
    table.loc[160, "humidity"] -= 30
    table.loc[170:, "flow"] += 15
    table.loc[180:195, "temperature"] = 20.5
    table = table.drop(range(205, 220))
    steps = steps_of(table)
    options = short | {"alarm_every": 100_000}
    yield Scenario("alarms", "hourly", steps, table, options, 150)
    steps = [*steps[:172], RESTART, *steps[172:185], RESTART, *steps[185:]]
    yield Scenario("a restart", "hourly", steps, table, options, 150)

    table = cases.promotions()[:45].copy()
    table.loc[42:, ["sales", "visits"]] = np.nan
    revised = table[43:44][["date", "promotion"]]
    plan = pd.concat([revised.assign(promotion=1 - revised["promotion"]), table[40:][["date", "promotion"]]])
    steps = steps_of(table[:40]) + steps_of(plan) + [RESTART] + steps_of(table[40:42].drop(columns="promotion"))
    yield Scenario("covariates ahead", "promotions", steps, table, short, 38)

    table = cases.rooms().query("room == 'lab'").drop(columns="room")[:60]
    yield Scenario("a new label", "rooms", steps_of(table), table, short)
    yield Scenario("a known label", "rooms", steps_of(table), table, short | {"label": "lab"}, 50)
    table = cases.stores().query("store == 'a'").drop(columns="store")[:43].reset_index(drop=True)
    table.loc[40:, "sales"] = np.nan
    steps = (
        steps_of(table[:30])
        + steps_of(table[30:].drop(columns=["sales", "region"]))
        + steps_of(table[30:40][["date", "sales"]])
    )
    yield Scenario("categories", "stores", steps, table, short | {"label": "a"}, 28)


def weekend(folder: Path) -> Scenario:
    """A model of weekdays gets one weekend's readings and, once a week has passed, is back on its own days."""
    model = variant(folder, "weekend", "monthly", Calendar("microsecond", DAY, 4 * DAY, open=((0, 5),)))
    days = cases.monthly()[:54].assign(date=pd.date_range("2024-01-01", periods=54))
    working = days["date"].dt.day_of_week < 5
    steps = steps_of(days[working | days.index.isin([26, 27])])
    steps = [*steps[:21], RESTART, *steps[21:30], RESTART, *steps[30:]]
    return Scenario("a weekend for a model of weekdays", model, steps, days[working], {"horizon": 3})


def answered(scenario: Scenario, models: Path = cases.MODELS) -> dict[str, Any]:
    model, steps = Forecaster.load(models / f"{scenario.model}.onnx"), []
    with tempfile.TemporaryDirectory() as folder:
        options = scenario.options | {"state": Path(folder) / "state"}
        stream = Stream(model, **options)
        for number, step in enumerate(scenario.steps):
            if step == RESTART:
                stream.close()
                stream = Stream(model, **options)
            else:
                answer = stream.push({"time": step["time"]} | step["values"])
                step = step | {"answer": answer} if number >= scenario.warm_up else step
            steps.append(step)
        stream.close()
    tolerance = TOLERANCE * scenario.table[model.card.series_fields or model.card.series].std()
    case = {"name": scenario.name, "model": f"{scenario.model}.onnx", "options": scenario.options}
    return case | {"tolerance": tolerance.tolist(), "steps": steps}


def write_streams(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in cases.RECIPES:
        shutil.copy(cases.MODELS / f"{name}.onnx", folder)
    streams = [answered(each, folder) for each in (*scenarios(), weekend(folder), *starmap(Scenario, unruly(folder)))]
    (folder / "streams.json").write_text(json.dumps(streams, allow_nan=False), encoding="utf-8")


if __name__ == "__main__":
    logging.disable()  # The skipped rows are meant.
    write_streams(Path(sys.argv[1]))
