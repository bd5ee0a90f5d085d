"""Measure the alarms: what they find in invented series, and how much of real data they mark.

python benchmarks/alarms.py detection --rows 3000
python benchmarks/alarms.py real --data FOLDER --names bike,nn5
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from fc_runtime import Forecaster, Stream
from stream import SEED, TRAINING_ROWS, sensors, trained


def detection(arguments: argparse.Namespace) -> None:
    rows, rng = arguments.rows or 6000, np.random.default_rng(SEED)
    for kind in ("hourly", "daily"):
        frame = sensors(kind, TRAINING_ROWS + rows)
        model = Forecaster.load(trained(frame[:TRAINING_ROWS], arguments.models / f"{kind}-default.onnx"))

        def flags(change: np.ndarray, frame: pd.DataFrame = frame, model: Forecaster = model) -> np.ndarray:
            """Whether each reading, once `change` is added to it, is called a spike (or stuck) and a shift."""
            live = frame[TRAINING_ROWS:].copy()
            live[[*"abc"]] += change
            found = np.zeros((2, rows, 3), bool)
            for row, answer in enumerate(Stream(model, frame[:TRAINING_ROWS]).push_many(live.to_dict("records"))):
                for detail in answer["details"]:
                    found[int(detail["kind"] == "shift"), row, "abc".index(detail["series"])] = True
            return found

        spikes = np.zeros((rows, 3))
        for column in spikes.T:
            places = np.arange(0, rows - 50, 50) + rng.integers(5, 45, (rows - 1) // 50)
            column[places] = 6 * rng.choice([-1, 1], len(places))
        found = flags(spikes)
        print(
            f"{kind}: {found[0][spikes != 0].mean():.1%} of {np.count_nonzero(spikes)} six-sigma spikes; false alarms "
            f"on {(found[0] | found[1])[spikes == 0].mean():.2%} of {np.count_nonzero(spikes == 0):,} other readings"
        )
        starts, steps = np.arange(100, rows - 20, 300), np.zeros((rows, 3))
        steps[starts] = 5 * rng.choice([-1, 1], (len(starts), 3))
        shifts = flags(steps.cumsum(0))[1]
        caught = np.array([shifts[start : start + 12].any(0) for start in starts])
        print(
            f"{kind}: {caught.mean():.1%} of {caught.size} five-sigma shifts within 12 rows; "
            f"{shifts.sum() - caught.sum()} further shifts reported"
        )


def real(arguments: argparse.Namespace) -> None:
    """Train on the first two thirds of each file, and stream the rest, or `--rows` of it."""
    for path in sorted(arguments.data.glob("*.csv")):
        if arguments.names and path.stem not in arguments.names.split(","):
            continue
        frame = pd.read_csv(path)
        history, live = frame[: 2 * len(frame) // 3], frame[2 * len(frame) // 3 :][: arguments.rows]
        model = Forecaster.load(trained(history, arguments.models / f"{path.stem}.onnx"))
        answers = Stream(model, history).push_many(live.to_dict("records"))
        details = [detail for answer in answers for detail in answer["details"]]
        kinds, marked = [each["kind"] for each in details], {(each["time"], each["series"]) for each in details}
        readings, stale = live[model.card.series].count().sum(), np.mean([len(each["stale"]) for each in answers])
        print(
            f"{path.stem}: {readings:,} readings, {len(marked) / readings:.2%} marked ({dict(Counter(kinds))}), "
            f"{stale / len(model.card.series):.1%} stale",
            flush=True,
        )


def main() -> None:
    parts = {part.__name__: part for part in (detection, real)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--rows", type=int, help="rows to stream")
    parser.add_argument("--data", type=Path, help="a folder of wide CSV files, for `real`")
    parser.add_argument("--names", help="only these files of that folder, without .csv")
    parser.add_argument("--models", type=Path, help="a folder in which to keep the models between runs")
    arguments = parser.parse_args()
    if "real" in arguments.parts and not arguments.data:
        sys.exit("`real` needs --data FOLDER.")
    with tempfile.TemporaryDirectory() as scratch:
        arguments.models = arguments.models or Path(scratch)
        arguments.models.mkdir(parents=True, exist_ok=True)
        for name in arguments.parts:
            parts[name](arguments)


if __name__ == "__main__":
    main()
