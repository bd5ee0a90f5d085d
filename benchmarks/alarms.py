"""Measure the alarms: what they find in invented series, and how much of real data they mark.

python benchmarks/alarms.py detection
python benchmarks/alarms.py real --data FOLDER
"""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from fc_runtime import Forecaster, Stream
from harness import model_of, parser_for, require, show
from stream import SEED, TRAINING_ROWS, sensors

ROWS, HORIZON = 3000, 12
REAL = {
    "Water districts": "suite-wide/data/water_districts.csv",
    "Office climate": "suite-wide/data/office_climate.csv",
    "ERCOT zones": "suite-wide/data/ercot_zones.csv",
    "NN5 cash machines": "suite/data/nn5.csv",
}


def flags(model: Forecaster, frame: pd.DataFrame, change: np.ndarray) -> np.ndarray:
    """Whether each reading, once `change` is added to it, is called a spike (or stuck) and a shift."""
    live = frame[TRAINING_ROWS:].copy()
    live[[*"abc"]] += change
    found = np.zeros((2, *change.shape), bool)
    for row, answer in enumerate(Stream(model, frame[:TRAINING_ROWS]).push_many(live.to_dict("records"))):
        for detail in answer["details"]:
            found[int(detail["kind"] == "shift"), row, "abc".index(detail["series"])] = True
    return found


def detection() -> None:
    rng, table = np.random.default_rng(SEED), []
    for kind in ("hourly", "daily"):
        frame = sensors(kind, TRAINING_ROWS + ROWS)
        model = model_of(f"alarms-{kind}", frame[:TRAINING_ROWS], HORIZON, trials=0)
        spikes, steps, starts = np.zeros((ROWS, 3)), np.zeros((ROWS, 3)), np.arange(100, ROWS - 20, 300)
        for column in spikes.T:
            places = np.arange(0, ROWS - 50, 50) + rng.integers(5, 45, (ROWS - 1) // 50)
            column[places] = 6 * rng.choice([-1, 1], len(places))
        steps[starts] = 5 * rng.choice([-1, 1], (len(starts), 3))
        found, shifts = flags(model, frame, spikes), flags(model, frame, steps.cumsum(0))[1]
        caught = np.array([shifts[start : start + 12].any(0) for start in starts])
        table.append(
            [
                kind.title(),
                f"{found[0][spikes != 0].mean():.1%} of {np.count_nonzero(spikes)}",
                f"{found.any(0)[spikes == 0].mean():.2%}",
                f"{caught.mean():.1%} of {caught.size}",
                shifts.sum() - caught.sum(),
            ]
        )
    show(
        ["Series", "Six-sigma spikes found", "Other readings marked", "Five-sigma shifts found", "Further shifts"],
        table,
    )


def real(folder: Path) -> None:
    """Train on the first two thirds of each file, and stream the rest."""
    require(*(folder / file for file in REAL.values()))
    table = []
    for title, file in REAL.items():
        frame = pd.read_csv(folder / file)
        history, live = frame[: 2 * len(frame) // 3], frame[2 * len(frame) // 3 :]
        model = model_of(f"alarms-{Path(file).stem}", history, HORIZON, trials=0)
        answers = Stream(model, history).push_many(live.to_dict("records"))
        details = [detail for answer in answers for detail in answer["details"]]
        marked, readings = {(each["time"], each["series"]) for each in details}, live[model.card.series].count().sum()
        kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(each["kind"] for each in details).most_common())
        stale = np.mean([len(each["stale"]) for each in answers]) / len(model.card.series)
        table.append([title, f"{readings:,}", f"{len(marked) / readings:.2%}", kinds, f"{stale:.1%}"])
    show(["Data", "Readings", "Marked", "Alarms", "Called stale"], table)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("part", choices=["detection", "real"])
    parser.add_argument("--data", type=Path, help="for `real`: the folder that docs/benchmarks.md describes")
    arguments = parser.parse_args()
    if arguments.part == "detection":
        detection()
    elif arguments.data:
        real(arguments.data)
    else:
        parser.error("`real` needs --data FOLDER.")


if __name__ == "__main__":
    main()
