"""Score the alarms on the Numenta Anomaly Benchmark, by its own scorer and its standard profile.

git clone https://github.com/numenta/NAB FOLDER/NAB
python benchmarks/nab.py --data FOLDER

Every file is treated alike. Its rows are taken as evenly spaced, as NAB's own detectors take them. One model serves
all the files: it is trained on invented series, and each file is a label that is new to it. A row with an alarm scores
1 and any other 0. NAB chooses each entrant's one threshold to suit the whole corpus; ours is `--alarm-every`, of which
three values are tried. Two published detectors are scored beside them, from their results in the clone.

The rule was developed on the first, third, fifth... file of each folder, and the others are held out.
"""

import importlib.util
import json
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fc_runtime import Forecaster, Outputs
from fc_runtime.alarms import SPAN, Monitor, Observation
from fc_runtime.alarms.rate import DEFAULT_ROWS
from fc_runtime.graph import NEW_LABEL
from harness import model_of, parser_for, require, show

STEP, DAY_ROWS = "5min", 288  # The spacing of most of the files.
RATES = (DEFAULT_ROWS, 3000, 10_000)
PEERS = {"ARTime": "ARTime", "Numenta HTM": "numenta"}
PROBATION = 0.15


def invented() -> pd.DataFrame:
    """Six days of a daily cycle, of a wandering level, and of both, with noise."""
    rng, rows = np.random.default_rng(0), 6 * DAY_ROWS
    cycle, walk = 5 * np.sin(2 * np.pi * np.arange(rows) / DAY_ROWS), 0.2 * rng.standard_normal(rows).cumsum()
    times = pd.date_range("2014-01-01", periods=rows, freq=STEP)
    return pd.concat(
        pd.DataFrame({"time": times, "label": name, "value": 50 + each + rng.standard_normal(rows)})
        for name, each in {"cycle": cycle, "walk": walk, "both": cycle + walk[::-1]}.items()
    )


def forecasts(model: Forecaster, series: list[np.ndarray]) -> Iterator[tuple[np.ndarray, Outputs]]:
    """Each row of the series that have not ended, which come longest first, with the forecast from the rows before."""
    context = model.card.context
    values = np.full((context + len(series[0]), len(series)), np.nan)
    for column, each in zip(values.T, series, strict=True):
        column[context : context + len(each)] = each

    def run(row: int) -> tuple[np.ndarray, Outputs]:
        going = sum(len(each) > row for each in series)
        window = values[row : context + row, :going]
        return values[context + row, :going], model.run(window, SPAN, labels=[NEW_LABEL] * going)

    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        yield from pool.map(run, range(len(series[0])), buffersize=64)


def alarms(model: Forecaster, series: list[np.ndarray]) -> np.ndarray:
    """Whether each row has one, `[RATES, series, rows]`. The series go side by side, as a gateway's devices do."""
    monitors, found = [Monitor(model.card, rate) for rate in RATES], np.zeros((len(RATES), len(series), len(series[0])))
    watches = [monitor.watch([""] * len(series)) for monitor in monitors]
    for row, (readings, forecast) in enumerate(forecasts(model, series)):
        for place, (monitor, watch) in enumerate(zip(monitors, watches, strict=True)):
            if len(readings) < len(watch.state):
                arrays = {name: each[: len(readings)] for name, each in vars(watch).items() if np.ndim(each)}
                watches[place] = replace(watch, **arrays)
            (verdict,) = monitor.judge([Observation(watches[place], row, readings, forecast)])
            found[place, [alarm.series for alarm in verdict.alarms], row] = 1
        if row % 2000 == 0:
            print(f"Row {row:,} of {len(series[0]):,}", file=sys.stderr, flush=True)
    return found


def sweeper_of(folder: Path) -> Any:
    """NAB's scorer, which needs none of the rest of its package."""
    spec = importlib.util.spec_from_file_location("sweeper", folder / "nab" / "sweeper.py")
    assert spec
    assert spec.loader
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    profile = json.loads((folder / "config" / "profiles.json").read_text())["standard"]
    return module.Sweeper(PROBATION, profile["CostMatrix"])


def published(folder: Path, detector: str, name: str) -> np.ndarray:
    """A detector's alarms in a file, at the threshold that NAB chose for it."""
    threshold = json.loads((folder / "config" / "thresholds.json").read_text())[detector]["standard"]["threshold"]
    scores = pd.read_csv(folder / "results" / detector / name.replace("/", f"/{detector}_"))["anomaly_score"]
    return 1.0 * (scores.to_numpy() >= threshold)


def scaled(results: pd.DataFrame) -> str:
    """NAB's scale runs from a detector that never fires, with -1 for every window, to one with 1 for each."""
    return f"{50 * (results['score'].sum() / results['windows'].sum() + 1):.1f}"


def main() -> None:
    require(folder := parser_for(__doc__, data=True).parse_args().data / "NAB")
    windows = json.loads((folder / "labels" / "combined_windows.json").read_text())
    files = {name: pd.read_csv(folder / "data" / name) for name in windows}
    names = sorted(files, key=lambda name: -len(files[name]))
    held_out = [name for _, group in groupby(sorted(names), lambda name: Path(name).parent) for name in [*group][1::2]]
    model = model_of("nab", invented(), 12, id_col="label", trials=0)
    ours = alarms(model, [files[name]["value"].to_numpy(float) for name in names])
    detectors = {f"fc-edge, `--alarm-every {rate}`": list(found) for rate, found in zip(RATES, ours, strict=True)}
    detectors |= {title: [published(folder, peer, name) for name in names] for title, peer in PEERS.items()}

    sweeper, table = sweeper_of(folder), []
    for title, flags in detectors.items():
        rows = []
        for name, own in zip(names, flags, strict=True):
            times = files[name]["timestamp"]
            limits = [[each.partition(".")[0] for each in window] for window in windows[name]]
            result = sweeper.scoreDataSet(times, own[: len(times)].tolist(), limits, name, 1.0)[1]
            rows.append({"score": result.score, "windows": len(limits), "false": result.fp})
        results = pd.DataFrame(rows, names)
        halves = map(scaled, (results, results.drop(held_out), results.loc[held_out]))
        table.append([title, *halves, results["false"].sum()])
    show(["Detector", "Score", "Development half", "Held-out half", "False alarms"], table)


if __name__ == "__main__":
    main()
