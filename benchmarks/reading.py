"""What the reader costs: numbers as people write them beside plain ones, ten times the size, and small DataFrames.

python benchmarks/reading.py

Each file is read in a fresh fork of this process. Times are CPU times, and memory is the peak above that at the fork.
"""

import multiprocessing
import resource
import tempfile
import time
import timeit
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd

from fc_runtime.tables import read_table

# The separator, and how a number is written.
SPELLINGS: dict[str, tuple[str, Callable[[float], str]]] = {
    "Plain": (",", "{:.2f}".format),
    'Quoted, `"1234.50"`': (",", '"{:.2f}"'.format),
    "Decimal commas, `1234,50`": (";", lambda value: f"{value:.2f}".replace(".", ",")),
    'Thousands commas, `"1,234.50"`': (",", '"{:,.2f}"'.format),
    "Thousands points, `1.234,50`": (";", lambda value: f"{value:_.2f}".replace(".", ",").replace("_", ".")),
}
SHAPES = ((1000, 1000), (10, 1_000_000))
GROWTH = {
    "rows": {"series": 10, "rows": 100_000},
    "series": {"series": 1000, "rows": 300},
    "labels": {"series": 1, "rows": 300, "labels": 1000},
}


def write(path: Path, series: int, rows: int, labels: int = 0, spelling: str = "Plain") -> None:
    """A reading a minute. The same 100,000 numbers come round again, so that writing is quick."""
    separator, spell = SPELLINGS[spelling]
    numbers = np.random.default_rng(0).gamma(2, 4000, (100_000 // series, series)).tolist()
    lines = cycle([separator.join(map(spell, row)) for row in numbers])
    times = np.datetime_as_string(np.datetime64("2020-01-01T00:00:00") + np.arange(rows).astype("m8[m]"))
    with path.open("w") as file:
        print(*["store"] * bool(labels), "time", *(f"s{each}" for each in range(series)), sep=separator, file=file)
        for label in [f"store {each}{separator}" for each in range(labels)] or [""]:
            file.writelines(f"{label}{stamp}{separator}{next(lines)}\n" for stamp in times)


def read(path: Path) -> tuple[float, int]:
    start, before = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    read_table(path)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before


def cost(path: Path, **table: int | str) -> np.ndarray:
    """The seconds and the memory for such a table: the least of three readings, or of one if the file is large."""
    write(path, **table)
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        return np.min(pool.map(read, [path] * (3 if path.stat().st_size < 2e7 else 1), chunksize=1), axis=0)


def frame_milliseconds(series: int, rows: int) -> float:
    frame = pd.DataFrame(np.random.default_rng(0).random((rows, series)), pd.date_range("2020", periods=rows))
    schema = read_table(frame).schema
    return 1000 * min(timeit.repeat(lambda: read_table(frame, schema=schema), timer=time.process_time, number=1))


def main() -> None:
    frames = [frame_milliseconds(3, 96), frame_milliseconds(1000, 500)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        print("| Numbers |", *(f"{series:,} series of {rows:,} rows |" for series, rows in SHAPES))
        print("|---|---|---|")
        for name in SPELLINGS:
            seconds = np.array([cost(path, series=series, rows=rows, spelling=name)[0] for series, rows in SHAPES])
            if name == "Plain":
                plain = seconds
            print(
                f"| {name} |",
                *(f"{own:.2f} s ({own / base:.1f} times) |" for own, base in zip(seconds, plain, strict=True)),
            )
        print("\n| Ten times the | From | Time | Memory |\n|---|---|---|---|")
        for name, small in GROWTH.items():
            slower, larger = cost(path, **small | {name: 10 * small[name]}) / cost(path, **small)
            print(f"| {name} | {small[name]:,} | {slower:.1f} times | {larger:.1f} times |", flush=True)
    print(
        "\nA DataFrame of 3 series of 96 rows is read in {:.1f} ms, and of 1,000 of 500 in {:.0f} ms.".format(*frames)
    )


if __name__ == "__main__":
    main()
