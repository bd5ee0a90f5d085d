"""Measure `fc-predict --stream`: its rate and memory, for one device and a thousand. Linux only.

python benchmarks/stream.py rate gateway
python benchmarks/stream.py memory --rows 1000000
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
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fc_runtime import Forecaster
from harness import show
from push import peak_megabytes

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
def running(model: Path, *options: str, data: str | None = None) -> Iterator[Any]:
    """The command on `data` or the model's own history, once it has answered a first (skipped) line."""
    command = ["fc-predict", str(model), data or str(model.with_suffix(".csv")), "--stream", *options]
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
    rows = arguments.rows or 5000
    frame = sensors("hourly", TRAINING_ROWS + 2 * rows)
    model, table = trained(frame[:TRAINING_ROWS], arguments.models / "hourly-default.onnx"), []
    with tempfile.TemporaryDirectory() as folder:
        frame[TRAINING_ROWS:-rows].astype({"time": str}).to_json(f"{folder}/rows", orient="records", lines=True)
        command = [
            sys.executable,
            Path(__file__).with_name("push.py"),
            model,
            model.with_suffix(".csv"),
            f"{folder}/rows",
        ]
        for name, state in (("`push`", []), ("`push`, with a state", [f"{folder}/state"])):
            speed, own, peak = json.loads(subprocess.check_output([*command, *state]))
            table.append([name, f"{speed:,.0f}", f"{own:.0f} µs", f"{peak:.0f} MB"])
    header, *lines = as_csv(frame[TRAINING_ROWS:]).splitlines(keepends=True)
    with running(model) as process:
        send(process, header)
        for name, part, together in (("a row at a time", lines[:rows], 1), ("with rows waiting", lines[rows:], rows)):
            used = cpu_seconds(process)
            for batch in batched(part, together, strict=True):
                threading.Thread(target=send, args=(process, b"".join(batch))).start()
                assert all(b'"ok"' in process.stdout.readline() for _ in batch)
            speed, peak = rows / (cpu_seconds(process) - used), peak_megabytes(process.pid)
            table.append([f"`--stream`, {name}", f"{speed:,.0f}", "", f"{peak:.0f} MB"])
    show(["Three hourly series", "Rows per CPU second", "A row, outside the graphs", "Peak memory"], table)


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


def fleet(devices: int, hours: range) -> pd.DataFrame:
    """Interleaved hourly readings of one sensor a device, each with its own level and phase."""
    hour, device = np.array(hours).repeat(devices), np.tile(np.arange(devices), len(hours))
    noise = np.random.default_rng([SEED, hours.start]).standard_normal(len(hour))
    values = 20 + device % 50 + 5 * np.sin(2 * np.pi * hour / 24 + device) + noise
    times = pd.Timestamp("2000-01-01") + pd.to_timedelta(hour, "h")
    return pd.DataFrame({"time": times, "device": [f"d{each}" for each in device], "flow": values.round(3)})


def gateway(arguments: argparse.Namespace) -> None:
    """A model of ten devices serves a thousand. The stream is killed half way, and resumes from its state."""
    devices, known = 1000, 7 * 24
    half = (arguments.rows or 30_000) // devices // 2
    model = trained(fleet(10, range(TRAINING_ROWS)), arguments.models / "fleet.onnx", "--id-col", "device")
    history = fleet(devices, range(known))
    parts = [fleet(devices, range(start, start + half)) for start in (known, known + half)]
    with tempfile.TemporaryDirectory() as folder:
        history.to_csv(f"{folder}/history.csv", index=False)
        table = []
        for name, part, data in (
            ("From a history", parts[0], f"{folder}/history.csv"),
            ("After `kill -9`", parts[1], "-"),
        ):
            launched = time.perf_counter()
            with running(model, "--state", f"{folder}/state", data=data) as process:
                began, used = time.perf_counter(), cpu_seconds(process)
                threading.Thread(target=send, args=(process, as_csv(part))).start()
                lines = [process.stdout.readline() for _ in range(len(part))]
                speed, size = len(part) / (cpu_seconds(process) - used), os.path.getsize(f"{folder}/state") / 1e6
                peak = peak_megabytes(process.pid)
                table.append([name, f"{began - launched:.1f} s", f"{speed:,.0f}", f"{peak:.0f} MB", f"{size:.1f} MB"])
                process.kill()
    forecaster, rows = Forecaster.load(model), pd.concat([history, *parts])
    for answer in map(json.loads, lines[-devices::100]):
        batch = forecaster.predict(rows[rows["device"] == answer["label"]])
        np.testing.assert_allclose(answer["forecast"][answer["label"]], batch["forecast"], rtol=1e-4)
    show(["1,000 devices", "Up in", "Rows per CPU second", "Peak memory", "State"], table)


def main() -> None:
    parts = {part.__name__: part for part in (rate, memory, gateway)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--rows", type=int, help="rows to stream")
    parser.add_argument("--models", type=Path, help="a folder in which to keep the models between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        arguments.models = arguments.models or Path(scratch)
        arguments.models.mkdir(parents=True, exist_ok=True)
        for name in arguments.parts:
            parts[name](arguments)


if __name__ == "__main__":
    main()
