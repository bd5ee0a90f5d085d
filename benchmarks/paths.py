"""Time and peak memory of every path that a user waits for, on small and large tables. Linux only.

python benchmarks/paths.py [SERIESxROWS ...]

Java is timed once `make test-java` has built its library. Training is a fixed four trials, so that no time limit
hides its growth. This process loads no library, because its own peak would count as that of each command.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Cost, cost_of

HERE = Path(__file__).parent
JARS = HERE.parent / "runtime/java/target/lib"
SIZES = ("3x60", "10x100000", "10x1000000", "100x1000", "1000x1000")
TENFOLD = {"Rows x10": ("10x100000", "10x1000000"), "Series x10": ("100x1000", "1000x1000")}


def measure(size: str, folder: Path) -> dict[str, Cost]:
    data, model, in_python = folder / "data.csv", folder / "model.onnx", [sys.executable, HERE / "paths_in_python.py"]
    series, rows = map(int, size.split("x"))
    # The seasons set the context, and so the cost. They are named, so that two sizes differ in size alone.
    freq, seasons = ("MS", "12") if rows < 300 else ("D", "7,364") if rows < 5000 else ("h", "24,168")
    cost_of(*in_python, "write", folder, series, rows, freq, seasons)
    training = ["fc-train", data, "--horizon", 12, "--season", seasons, "--trials", 4, "--out", model, "--quiet"]
    predict = ["fc-predict", model, data, "--quiet"]
    costs = {
        "fc-train, 4 trials": cost_of(*training),
        "fc-predict": cost_of(*predict),
        "--plot": cost_of(*predict, "--plot", folder / "plot.png"),
        "--backtest 20": cost_of(*predict, "--backtest", 20),
        "--stream, 50 rows": cost_of(*predict, "--stream", stdin=folder / "live.csv"),
        "--anomalies, 60 rows": cost_of("fc-predict", model, folder / "last.csv", "--quiet", "--anomalies"),
    }
    programs = [[*in_python, "training", folder, seasons], [*in_python, "forecasting", folder]]
    if JARS.exists():
        programs.append(["java", "-cp", f"{JARS}/*", HERE / "Paths.java", folder])
    for program in programs:
        for line in subprocess.run(list(map(str, program)), check=True, stdout=subprocess.PIPE).stdout.splitlines():
            name, *cost = json.loads(line)
            costs[name] = Cost(*cost)
    return costs


def described(cost: Cost) -> str:
    time = f"{cost.seconds:.3g} s" if cost.seconds >= 0.9995 else f"{1000 * cost.seconds:.3g} ms"
    return f"{time}, {cost.megabytes:.0f} MB"


def main() -> None:
    costs = {}
    for size in sys.argv[1:] or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            costs[size] = measure(size, Path(folder))
        print("Measured", size, file=sys.stderr)
    pairs = {name: pair for name, pair in TENFOLD.items() if set(pair) <= set(costs)}
    rows = [["Path", *costs, *pairs], ["---"] * (1 + len(costs) + len(pairs))]
    for path in costs[size]:
        growth = [zip(costs[less][path], costs[more][path], strict=True) for less, more in pairs.values()]
        ratios = [", ".join(f"{after / before:.1f}" for before, after in each) for each in growth]
        rows.append([path, *(described(each[path]) for each in costs.values()), *ratios])
    for row in rows:
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
