"""What the reader costs: numbers as people write them beside plain ones, ten times the size, and small DataFrames.

python benchmarks/reading.py

Each file is read in a fresh fork of this process. Times are CPU times, and memory is the peak above that at the fork.
"""

import multiprocessing
import resource
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd

from fc_runtime.tables import read_table
from harness import parser_for, show

# The separator, and how a number is written.
SPELLINGS: dict[str, tuple[str, Callable[[float], str]]] = {
    "Plain": (",", "{:.2f}".format),
    'Quoted, `"1234.50"`': (",", '"{:.2f}"'.format),
    "Decimal commas, `1234,50`": (";", lambda value: f"{value:.2f}".replace(".", ",")),
    'Thousands commas, `"1,234.50"`': (",", '"{:,.2f}"'.format),
    "Thousands points, `1.234,50`": (";", lambda value: f"{value:_.2f}".replace(".", ",").replace("_", ".")),
}
SHAPES = ({"series": 1000, "rows": 1000, "readings": 3}, {"series": 10, "rows": 1_000_000, "readings": 1})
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


def cost(path: Path, readings: int, **table: int | str) -> np.ndarray:
    """The least seconds and the least memory in so many readings of such a table."""
    write(path, **table)
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        return np.min(pool.map(read, [path] * readings, chunksize=1), axis=0)


def spelling_rows(path: Path) -> Iterator[list[str]]:
    seconds = {name: [cost(path, **shape, spelling=name)[0] for shape in SHAPES] for name in SPELLINGS}
    for name, row in seconds.items():
        pairs = zip(row, seconds["Plain"], strict=True)
        yield [name, *(f"{own:.2f} s, {own / plain:.1f} times" for own, plain in pairs)]


def growth_rows(path: Path) -> Iterator[list[str]]:
    for name, table in GROWTH.items():
        ratios = cost(path, 3, **table | {name: 10 * table[name]}) / cost(path, 3, **table)
        yield [name, f"{table[name]:,}", *(f"{ratio:.1f} times" for ratio in ratios)]


def frame_milliseconds(series: int, rows: int) -> float:
    frame = pd.DataFrame(np.random.default_rng(0).random((rows, series)), pd.date_range("2020", periods=rows))
    schema = read_table(frame).schema
    return 1000 * min(timeit.repeat(lambda: read_table(frame, schema=schema), timer=time.process_time, number=1))


def main() -> None:
    parser_for(__doc__).parse_args()
    small, wide = frame_milliseconds(3, 96), frame_milliseconds(1000, 500)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        show(["Numbers", *map("{series:,} series of {rows:,} rows".format_map, SHAPES)], spelling_rows(path))
        show(["Ten times the", "From", "Time", "Memory"], growth_rows(path))
    print(f"A DataFrame of 3 series of 96 rows is read in {small:.1f} ms, and one of 1,000 of 500 in {wide:.0f} ms.")


if __name__ == "__main__":
    main()
