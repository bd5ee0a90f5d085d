"""Time and peak memory of every path that a user waits for, and how they grow with the data. Linux only.

python benchmarks/paths.py [SIZE ...]

Java is timed once `make test-java` has built its library. Training is one trial, so that no time limit hides its
growth. This process loads no library, because its own peak would count as that of each command.
"""

import functools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import ROOT, cached, parser_for, show
from measure import Cost, cost_of

HERE, JARS = ROOT / "benchmarks", ROOT / "runtime/java/target/lib"


class Size(NamedTuple):
    """The seasons set the context, and so the cost. They are named, so that two sizes differ in size alone."""

    series: int
    rows: int
    freq: str = "D"
    seasons: str = "7,364"
    horizon: int = 12
    form: str = "wide"


SIZES = {
    "3 series": Size(3, 60, "MS", "12"),
    "100,000 rows": Size(10, 100_000, "h", "24,168"),
    "1,000,000 rows": Size(10, 1_000_000, "h", "24,168"),
    "100 series": Size(100, 1000),
    "1,000 series": Size(1000, 1000),
    "100 labels": Size(100, 1000, form="long"),
    "1,000 labels": Size(1000, 1000, form="long"),
    "120 steps": Size(100, 1000, horizon=120),
}
TENFOLD = {
    "Rows": ("100,000 rows", "1,000,000 rows"),
    "Series": ("100 series", "1,000 series"),
    "Labels": ("100 labels", "1,000 labels"),
    "Steps": ("100 series", "120 steps"),
}


def measure(size: Size) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as name:
        folder, in_python = Path(name), [sys.executable, HERE / "paths_in_python.py"]
        cost_of(*in_python, "write", folder, size.series, size.rows, size.freq, size.seasons, size.form)
        costs = reported_by(*in_python, "training", folder, size.seasons, size.horizon)
        predict = ["fc-predict", folder / "model.onnx", folder / "data.csv", "--quiet"]
        options = ["--total steps,series", "--explain", "--backtest 20", *["--label s0000"] * (size.form == "long")]
        costs["`fc-predict`"] = cost_of(*predict)
        costs["`--plot`"] = cost_of(*predict, "--plot", folder / "plot.png")
        costs |= {f"`{each.removesuffix(' s0000')}`": cost_of(*predict, *each.split()) for each in options}
        costs["`--stream`, 5 steps"] = cost_of(*predict, "--stream", stdin=folder / "live.csv")
        costs["`--anomalies`, 60 steps"] = cost_of(*predict[:2], folder / "last.csv", "--quiet", "--anomalies")
        costs |= reported_by(*in_python, "forecasting", folder)
        return costs | (reported_by("java", "-cp", f"{JARS}/*", HERE / "Paths.java", folder) if JARS.exists() else {})


def reported_by(*program: object) -> dict[str, Cost]:
    lines = subprocess.run(list(map(str, program)), check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return {name: Cost(*cost) for name, *cost in map(json.loads, lines)}


def report(costs: dict[str, dict[str, Cost]]) -> None:
    paths = list(max(costs.values(), key=len))
    pairs = {name: pair for name, pair in TENFOLD.items() if set(pair) <= set(costs)}
    shown = [size for size in costs if size not in [less for less, _ in pairs.values()]]
    show(["Path", *shown], [[path, *(costs[size].get(path, "") for size in shown)] for path in paths])
    growth = {
        (path, name): [after / before for before, after in zip(costs[less][path], costs[more][path], strict=True)]
        for name, (less, more) in pairs.items()
        for path in costs[less].keys() & costs[more].keys()
    }
    if growth:
        cells = {key: "{:.1f}, {:.1f}".format(*ratios) for key, ratios in growth.items()}
        rows = [[path, *(cells.get((path, name), "") for name in pairs)] for path in paths]
        show(["Growth in time, and in memory", *(f"{name} &times; 10" for name in pairs)], rows)
        path, name = max(growth, key=lambda key: max(growth[key]))
        print(f"The steepest growth is {max(growth[path, name]):.1f} times, with the {name.lower()}: {path}.")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("sizes", nargs="*", choices=list(SIZES), metavar="SIZE", help="; ".join(SIZES))
    names = parser.parse_args().sizes or SIZES
    costs = {name: cached(f"paths/{name}", functools.partial(measure, SIZES[name])) for name in names}
    report({name: {path: Cost(*cost) for path, cost in each.items()} for name, each in costs.items()})


if __name__ == "__main__":
    main()
