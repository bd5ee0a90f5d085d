"""The parts of paths.py that need the libraries. Each prints a JSON line for a path: name, seconds, peak megabytes."""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

BATCH, LIVE_ROWS = 4, 5


def write(folder: Path, series: str, rows: str, freq: str, seasons: str, form: str) -> None:
    """Noisy seasonal series that wander together, with 2% of gaps."""
    import pandas as pd

    count, width, rng = int(rows) + LIVE_ROWS, int(series), np.random.default_rng(0)
    season = int(seasons.partition(",")[0])
    waves = 10 * np.sin(2 * np.pi * np.arange(count)[:, None] / season + rng.uniform(0, 6, width))
    wander = 0.2 * rng.standard_normal((count, 3)).cumsum(0) @ rng.random((3, width))
    values = 500 + waves + wander + rng.standard_normal((count, width))
    values[rng.random(values.shape) < 0.02] = np.nan
    times = pd.date_range(end="2026-01-01", periods=count, freq=freq, name="time")
    frame = pd.DataFrame(values.round(2), times, pd.Index([f"s{each:04}" for each in range(width)], name="label"))
    for name, part in (("data", frame[:-LIVE_ROWS]), ("last", frame[:-LIVE_ROWS][-60:]), ("live", frame[-LIVE_ROWS:])):
        (part if form == "wide" else part.stack().rename("value")).to_csv(folder / f"{name}.csv")
    values[:-LIVE_ROWS][-5000:].astype(">f8").tofile(folder / "history.bin")


def timed(name: str, call: Callable[[], Any], seconds: float = 0) -> Any:
    """The median of as many calls as begin within `seconds`, and the peak of the whole process during them."""
    Path("/proc/self/clear_refs").write_text("5")
    times, end = [], time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        began = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - began)
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    print(json.dumps([name, np.median(times), int(peak) * 1024 / 1e6]))
    return result


def training(folder: Path, seasons: str, horizon: str) -> None:
    def as_the_command() -> Any:
        from fc_trainer import train

        return train(folder / "data.csv", int(horizon), season=seasons, trials=1, out=folder / "model.onnx")

    def report() -> None:
        from fc_trainer.report import write_report

        write_report(model, folder / "report.html")

    model = timed("Training one trial, with start-up", as_the_command)
    timed("Its report", report)


def forecasting(folder: Path) -> None:
    def load() -> Any:
        from fc_runtime import Forecaster

        return Forecaster.load(folder / "model.onnx")

    model = timed("Python: import and load", load)
    history = np.fromfile(folder / "history.bin", ">f8").astype(float).reshape(-1, len(model.card.columns))
    feed = {"history": history[None, -model.card.context :], "horizon": np.array([model.card.horizon])}
    timed("Bare ONNX", lambda: model._session.run(None, feed), 0.5)
    timed("Python: array", lambda: model.predict(history), 0.5)

    import pandas as pd

    from fc_runtime.tables import read_table

    timed("Python: read the file", lambda: read_table(folder / "data.csv"), 0.5)
    frame = pd.read_csv(folder / "data.csv", parse_dates=["time"])
    timed("Python: DataFrame", lambda: model.predict(frame), 0.5)
    batch = feed["history"].repeat(BATCH, 0)
    timed(f"Python: {BATCH} arrays", lambda: model.predict(batch), 0.5)


if __name__ == "__main__":
    part, place, *arguments = sys.argv[1:]
    {"write": write, "training": training, "forecasting": forecasting}[part](Path(place), *arguments)
