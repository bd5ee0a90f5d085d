"""Measure `fc-predict --stream`: its rate, memory and idle CPU, and how well it finds anomalies. Linux only.

python benchmarks/stream.py rate detection
python benchmarks/stream.py memory --rows 1000000
python benchmarks/stream.py real --data FOLDER --names bike,nn5
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fc_runtime import Forecaster, Stream

TRAINING_ROWS = 1500
SEED = 0
KINDS = {"hourly": ("h", 24), "daily": ("D", 7), "undated": (None, 12)}


def sensors(kind: str, rows: int, seed: int = SEED) -> pd.DataFrame:
    """Three seasonal series with normal noise of standard deviation 1."""
    (freq, season), step = KINDS[kind], np.arange(rows)
    values = [20, 60, 0] + np.sin(2 * np.pi * step[:, None] / season + [0, 2, 4]) * [5, 10, 8]
    frame = pd.DataFrame((values + np.random.default_rng(seed).standard_normal((rows, 3))).round(3), columns=[*"abc"])
    frame.insert(0, "time" if freq else "step", pd.date_range("2000-01-01", periods=rows, freq=freq) if freq else step)
    return frame


def trained(frame: pd.DataFrame, path: Path, *options: str) -> Path:
    """A model of `frame`, which is saved beside it. One that is there already is kept."""
    if not path.exists():
        frame.to_csv(path.with_suffix(".csv"), index=False)
        command = ["fc-train", path.with_suffix(".csv"), "--horizon", "12", "--trials", "0", "--out", path, "--quiet"]
        subprocess.run([*map(str, command), *options], check=True, stdout=subprocess.DEVNULL)
    return path


@contextmanager
def running(model: Path, *options: str) -> Iterator[Any]:
    """The command on the model's own history, once it has answered a first (skipped) line."""
    command = ["fc-predict", str(model), str(model.with_suffix(".csv")), "--stream", *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        send(process, b"{}\n")
        assert process.stdout
        process.stdout.readline()
        yield process


def send(process: Any, data: bytes) -> None:
    process.stdin.write(data)
    process.stdin.flush()


def cpu_seconds(process: Any) -> float:
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes(process: Any) -> float:
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def as_csv(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False).encode()


def rate(arguments: argparse.Namespace) -> None:
    rows = arguments.rows or 3000
    for kind in ("hourly", "daily"):
        frame = sensors(kind, TRAINING_ROWS + 2 * rows)
        for family, options in (("default", ()), ("var", ("--family", "var"))):
            model = trained(frame[:TRAINING_ROWS], arguments.models / f"{kind}-{family}.onnx", *options)
            with running(model) as process:
                marks = [cpu_seconds(process)]
                waiting = as_csv(frame[TRAINING_ROWS:-rows])
                threading.Thread(target=send, args=(process, waiting)).start()
                for _ in range(rows):
                    process.stdout.readline()
                marks.append(cpu_seconds(process))
                for line in as_csv(frame[-rows:]).splitlines(keepends=True)[1:]:
                    send(process, line)
                    process.stdout.readline()
                marks.append(cpu_seconds(process))
                time.sleep(3)
                idle, (together, singly) = cpu_seconds(process) - marks[-1], rows / np.diff(marks)
                print(
                    f"{kind}, {family} model, context {Forecaster.load(model).card.context}: {together:,.0f} rows per "
                    f"CPU second when rows are waiting, {singly:,.0f} one at a time; {megabytes(process):.0f} MB; "
                    f"{idle:.2f} s of CPU in 3 s idle"
                )


def memory(arguments: argparse.Namespace) -> None:
    rows, first = arguments.rows or 100_000, 96  # A short history makes a short context, and so a quick model.
    frame = sensors("undated", first + rows)
    model = trained(frame[:first], arguments.models / "undated-var.onnx", "--family", "var")
    with tempfile.TemporaryDirectory() as folder, running(model, "--state", f"{folder}/state") as process:
        threading.Thread(target=send, args=(process, as_csv(frame[first:]))).start()
        for row in range(1, rows + 1):
            answer = process.stdout.readline()
            if row % (rows // 10) == 0:
                status, used = json.loads(answer)["status"], cpu_seconds(process)
                print(f"{row:,} rows ({status}): {megabytes(process):.1f} MB, {used:.0f} s of CPU", flush=True)


def detection(arguments: argparse.Namespace) -> None:
    rows, rng = arguments.rows or 6000, np.random.default_rng(SEED)
    for kind in ("hourly", "daily"):
        frame = sensors(kind, TRAINING_ROWS + rows)
        model = Forecaster.load(trained(frame[:TRAINING_ROWS], arguments.models / f"{kind}-default.onnx"))

        def flags(change: np.ndarray, frame: pd.DataFrame = frame, model: Forecaster = model) -> np.ndarray:
            """Whether each reading, once `change` is added to it, is called a spike and a shift."""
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
    """Train on the first two thirds of each file, and stream up to 1,000 of the rows that follow."""
    for path in sorted(arguments.data.glob("*.csv")):
        if arguments.names and path.stem not in arguments.names.split(","):
            continue
        frame = pd.read_csv(path)
        history, live = frame[: 2 * len(frame) // 3], frame[2 * len(frame) // 3 :][:1000]
        model = Forecaster.load(trained(history, arguments.models / f"{path.stem}.onnx"))
        answers = Stream(model, history).push_many(live.to_dict("records"))
        kinds = [detail["kind"] for answer in answers for detail in answer["details"]]
        readings, stale = live[model.card.series].count().sum(), np.mean([len(each["stale"]) for each in answers])
        print(
            f"{path.stem}: {readings:,} readings, {kinds.count('spike') / readings:.2%} spikes, "
            f"{kinds.count('shift') / readings:.2%} shifts, {stale / len(model.card.series):.1%} stale",
            flush=True,
        )


def main() -> None:
    parts = {part.__name__: part for part in (rate, memory, detection, real)}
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
