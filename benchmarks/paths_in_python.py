"""The parts of paths.py that need the libraries. Each prints a JSON line for a path: name, seconds, peak megabytes."""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

BATCH, LIVE_ROWS, HORIZON = 16, 50, 12


def write(folder: Path, series: str, rows: str, freq: str, seasons: str) -> None:
    """Noisy seasonal series that wander together, with 2% of gaps."""
    import pandas as pd

    count, width, rng = int(rows) + LIVE_ROWS, int(series), np.random.default_rng(0)
    season = int(seasons.partition(",")[0])
    waves = 10 * np.sin(2 * np.pi * np.arange(count)[:, None] / season + rng.uniform(0, 6, width))
    wander = 0.2 * rng.standard_normal((count, 3)).cumsum(0) @ rng.random((3, width))
    values = 500 + waves + wander + rng.standard_normal((count, width))
    values[rng.random(values.shape) < 0.02] = np.nan
    times = pd.date_range(end="2026-01-01", periods=count, freq=freq, name="time")
    frame = pd.DataFrame(values.round(2), times).add_prefix("s")
    frame[:-LIVE_ROWS].to_csv(folder / "data.csv")
    frame[:-LIVE_ROWS][-60:].to_csv(folder / "last.csv")
    frame[-LIVE_ROWS:].to_csv(folder / "live.csv")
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


def training(folder: Path, seasons: str) -> None:
    from fc_trainer import train
    from fc_trainer.devices import start_tensorflow

    start_tensorflow()
    from fc_trainer.export import package
    from fc_trainer.report import write_report

    with mock.patch.object(package, "package", wraps=package.package) as export:
        model = timed("Python: train, no trials", lambda: train(folder / "data.csv", HORIZON, season=seasons, trials=0))
    timed("Python: the export in that", lambda: package.package(*export.call_args.args))
    timed("Python: report", lambda: write_report(model, folder / "report.html"))


def forecasting(folder: Path) -> None:
    def load() -> Any:
        from fc_runtime import Forecaster

        return Forecaster.load(folder / "model.onnx")

    model = timed("Python: import and load", load)
    history = np.fromfile(folder / "history.bin", ">f8").astype(float).reshape(-1, len(model.card.columns))
    feed = {"history": history[None, -model.card.context :], "horizon": np.array([HORIZON])}
    timed("Bare ONNX", lambda: model._session.run(None, feed), 1.5)
    timed("Python: array", lambda: model.predict(history), 1.5)

    import pandas as pd

    from fc_runtime.tables import read_table

    timed("Python: read the file", lambda: read_table(folder / "data.csv"), 1)
    frame = pd.read_csv(folder / "data.csv", parse_dates=["time"])
    timed("Python: DataFrame", lambda: model.predict(frame), 1)
    batch = feed["history"].repeat(BATCH, 0)
    timed(f"Python: {BATCH} arrays", lambda: model.predict(batch), 1)


if __name__ == "__main__":
    part, place, *arguments = sys.argv[1:]
    {"write": write, "training": training, "forecasting": forecasting}[part](Path(place), *arguments)
