"""The cases of parity.py that have times: forecasts from readings by name, and the calendars behind them."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import cases
from fc_runtime import Forecaster
from fc_runtime.tables import DAY, HOUR, MINUTE, WEEK, Calendar

MONDAY = 4 * DAY
CALENDARS = [
    Calendar("microsecond", 15 * MINUTE),
    Calendar("microsecond", HOUR, early=0, timezone="Europe/Berlin", absolute=True),
    Calendar("microsecond", HOUR, 30 * MINUTE, timezone="UTC+05:30", absolute=True),
    Calendar("microsecond", 30 * MINUTE, timezone="-8", absolute=True),
    Calendar("microsecond", HOUR, MONDAY, open=((9, 17), (33, 41), (105, 109))),
    Calendar("microsecond", 6 * HOUR, 2 * HOUR, timezone="America/New_York"),
    Calendar("microsecond", DAY, timezone="America/Santiago"),  # Its clocks skip midnight.
    Calendar("microsecond", DAY, MONDAY, open=((0, 5),)),
    Calendar("microsecond", WEEK, 3 * DAY, early=6 * DAY),
    Calendar("microsecond", WEEK, 3 * DAY),
    Calendar("month", 1),
    Calendar("month", 1, days=(31,), business=True, time_of_day=16 * HOUR),
    Calendar("month", 1, business=True, timezone="Asia/Tokyo"),
    Calendar("month", 1, days=(1, 15)),
    Calendar("month", 1, days=(15, 31)),
    Calendar("month", 3, 2, days=(31,)),
    Calendar("month", 12, 6),
]
AROUND = ["1969-12-31", "2024-02-29", "2024-03-10", "2024-03-31", "2024-09-08", "2024-10-27", "2024-11-03"]


def clocks() -> Iterator[dict[str, Any]]:
    """For each calendar, times near year ends, leap days and changes of the clocks, with all that it says of them."""
    rng = np.random.default_rng(0)
    for calendar in CALENDARS:
        days = pd.to_datetime(AROUND[bool(calendar.timezone) :]).repeat(12)
        reach = np.tile([5 * 60, 30 * 60, 40 * 24 * 60], len(days) // 3)
        local = list(days + pd.to_timedelta(rng.integers(-60, reach), "min"))
        points = []
        for time in local + [each.tz_localize("UTC").tz_convert("-03:00") for each in local[::3]]:
            (slot, is_open), moved = calendar.place(calendar.tick(time)), calendar.aligned(time)
            point = {"time": time.isoformat(), "slot": slot, "open": is_open}
            point |= {"start": calendar.times_at(np.array([slot]))[0].isoformat()}
            point |= {"seconds": np.asarray(calendar.wall_seconds(slot + np.arange(3))).tolist()}
            points.append(point | {"aligned": moved.times_at(np.array([moved.slot(time)]))[0].isoformat()})
        yield {"calendar": calendar.to_dict(), "points": points}


def tables() -> Iterator[tuple[str, str, pd.DataFrame, pd.DataFrame | None, dict[str, Any]]]:
    """A name, a model, its history, any plan, and the options."""
    months, hours, rooms, stores = cases.monthly()[:96], cases.hourly()[:300], cases.rooms()[:600], cases.stores()
    yield "format 1", "format_1", months, None, {}
    yield "absent rows, in any order", "monthly", months.sample(frac=0.8, random_state=0), None, {"horizon": 30}
    berlin = hours.assign(time=pd.date_range("2024-10-16", periods=300, freq="h", tz="Europe/Berlin"))
    local = berlin.assign(time=berlin["time"].dt.tz_localize(None))
    yield "a repeated hour", "hourly", local, None, {"timezone": "Europe/Berlin"}
    yield "an offset that changes", "hourly", berlin, None, {}
    finer = hours.assign(time=pd.date_range("2024-01-01", periods=300, freq="10min"))
    yield "finer rows", "hourly", finer, None, {"aggregate": "mean"}
    promotions = cases.promotions()
    yield "a plan", "promotions", promotions[:400], promotions[400:407][["date", "promotion"]], {}
    yield "labels", "rooms", rooms, None, {}
    yield "a new label", "rooms", rooms.query("room != 'hall'").replace({"lab": "attic"}), None, {}
    yield "one label of several", "rooms", rooms, None, {"label": "office"}
    plan = stores[3000:3084].drop(columns=["sales", "region"])
    yield "categories and the calendar", "stores", stores[2400:3000], plan, {}


def readings(folder: Path, tolerance: float) -> Iterator[dict[str, Any]]:
    """What `fc-predict` makes of each table as a file. The models lie in `folder`."""
    for name, model, history, plan, options in tables():
        with tempfile.TemporaryDirectory() as files:
            history.to_csv(data := Path(files) / "history.csv", index=False)
            future = {} if plan is None else {"future": plan}
            answer = Forecaster.load(folder / f"{model}.onnx").predict(data, compare=True, **future, **options)
        series = {
            series: rows.drop(columns=["time", "series"]).to_dict("list")
            | {"tolerance": tolerance * (rows["q0.9"].max() - rows["q0.1"].min())}
            for series, rows in answer.groupby("series", sort=False)
        }
        times = [time.isoformat() for time in answer["time"].drop_duplicates()]
        given = [reading for table in (history, plan) if table is not None for reading in _readings(table)]
        case = {"name": name, "model": f"{model}.onnx", "options": options, "readings": given}
        yield case | {"times": times, "series": series}


def _readings(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """The first column is the time."""
    for time, values in zip(table.iloc[:, 0], json.loads(table.iloc[:, 1:].to_json(orient="records")), strict=True):
        label = values.pop("room", None) or values.pop("store", None)
        yield {"time": time.isoformat(), "values": values} | ({"label": label} if label else {})
