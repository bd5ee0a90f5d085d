"""What the benchmarks share: the data folder, a cache of results, worker processes and Markdown tables."""

import argparse
import functools
import hashlib
import json
import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
ABSENT = 3  # The exit code of a benchmark whose data or peer is not there.
PRODUCT = ("runtime/fc_runtime/**/*.py", "runtime/fc_runtime/**/*.onnx", "trainer/**/*.py", "models/gru-prior.npz")


def parser_for(doc: str | None, *, data: bool = False, workers: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=doc, formatter_class=argparse.RawTextHelpFormatter)
    if data:
        parser.add_argument("--data", type=Path, required=True, help="the folder that docs/benchmarks.md describes")
    if workers:
        parser.add_argument("--workers", type=int, default=1, help="trainings side by side, which share out the cores")
    return parser


def require(*paths: Path) -> None:
    if absent := [str(path) for path in paths if not path.exists()]:
        print("There is no", ", ".join(absent), file=sys.stderr)
        raise SystemExit(ABSENT)


@functools.cache
def cache_folder() -> Path:
    """One for each state of the product's source, so that no result outlives a change. BENCHMARK_CACHE overrides it."""
    if named := os.environ.get("BENCHMARK_CACHE"):
        return Path(named)
    digest = hashlib.sha256()
    for path in sorted(path for pattern in PRODUCT for path in ROOT.glob(pattern)):
        digest.update(path.read_bytes())
    return ROOT / ".benchmark_cache" / digest.hexdigest()[:12]


def cache_path(name: str) -> Path:
    (path := cache_folder() / name).parent.mkdir(parents=True, exist_ok=True)
    return path


def cached(name: str, compute: Callable[[], Any]) -> Any:
    """What `compute` gives, by way of JSON, so that an interrupted run resumes."""
    if not (path := cache_path(f"{name}.json")).exists():
        path.with_suffix(".part").write_text(json.dumps(compute()))
        path.with_suffix(".part").replace(path)
        print(name, path.read_text()[:200], file=sys.stderr, flush=True)
    return json.loads(path.read_text())


@functools.cache
def _start_up_seconds() -> float:
    began = time.monotonic()
    from fc_trainer.devices import start_tensorflow

    start_tensorflow()
    import fc_trainer.export.package  # noqa: F401

    return time.monotonic() - began


def model_of(name: str, rows: Any, horizon: int, **options: Any) -> Any:
    """The cached model, or else the one that `fc-train` makes of these rows.

    TensorFlow starts once in a process, but each training has that much less time, as the command would.
    """
    from fc_runtime import Forecaster
    from fc_trainer import train

    if not (path := cache_path(f"models/{name}.onnx")).exists():
        rows.to_csv(data := path.with_suffix(".csv"), index=False)
        start_up = _start_up_seconds()
        train(data, horizon, out=path, started=time.monotonic() - start_up, **options)
        data.unlink()
    return Forecaster.load(path)


def side_by_side[Item, Result](function: Callable[[Item], Result], items: Iterable[Item], workers: int) -> list[Result]:
    """Map in so many processes, each on cores of its own. With more than one, Linux only."""
    if workers == 1:
        return list(map(function, items))
    context, cores = multiprocessing.get_context("spawn"), sorted(os.sched_getaffinity(0))
    shares = context.SimpleQueue()
    for worker in range(workers := min(workers, len(cores))):
        shares.put(cores[worker::workers])
    with ProcessPoolExecutor(workers, context, _take_cores, (shares,)) as pool:
        return list(pool.map(function, items))


def _take_cores(shares: Any) -> None:
    os.sched_setaffinity(0, shares.get())


def show(columns: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, and an empty line."""
    print("|", " | ".join(map(str, columns)), "|\n|" + "---|" * len(columns))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def least_in_bold(values: Sequence[float | None], style: str) -> list[str]:
    """None and NaN give empty cells. A value with no rival is not marked."""
    present = [value for value in values if value is not None and value == value]
    cells = [format(value, style) if value in present else "" for value in values]
    return [f"**{cell}**" if len(present) > 1 and cell == format(min(present), style) else cell for cell in cells]
