"""Numbers that stand for "missing", such as -9999."""

import re
from collections.abc import Sequence

import numpy as np

from fc_runtime.tables.names import counted, key
from fc_runtime.tables.reading import Reading

NINES = re.compile(r"-99+(\.9+)?|999+(\.9+)?")
CUSTOMARY = frozenset({-200, -888, -8888, -32767, -32768, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1})
FILL_VALUE = 1e30


def remove_sentinels(names: Sequence[str], columns: list[np.ndarray], reading: Reading) -> None:
    """Replace by NaN each column's lowest or highest value if it is a customary code, far from all the others.

    It must also repeat, unless it is a code in another column as well, or is very far out.
    """
    if "none" in map(key, reading.options.na_values):
        return
    suspects = [
        (position, float(value), *_judge(column, value))
        for position, column in enumerate(columns)
        if len(column)
        for value in {np.fmin.reduce(column), np.fmax.reduce(column)}
        if _is_customary(value)
    ]
    codes = {value for _, value, _, sure in suspects if sure}
    found = {(position, value) for position, value, far, _ in suspects if far and value in codes}
    positions = {key(name): position for position, name in enumerate(names)}
    found |= {(positions[key(name)], value) for name, value in reading.options.sentinels if key(name) in positions}
    counts: dict[float, int] = {}
    for position, value in sorted(found):
        if (gaps := columns[position] == value).any():
            columns[position] = np.where(gaps, np.nan, columns[position])
            counts[value] = counts.get(value, 0) + int(gaps.sum())
    reading.learned["sentinels"] = tuple((names[position], value) for position, value in sorted(found))
    for value, count in counts.items():
        reading.set_aside.append(f"{value:.10g} as missing in {counted(count, 'cell')} (--na-values none keeps it)")


def _is_customary(value: float) -> bool:
    return value in CUSTOMARY or abs(value) >= FILL_VALUE or bool(NINES.fullmatch(f"{value:.12g}"))


def _judge(column: np.ndarray, value: float) -> tuple[bool, bool]:
    """Whether `value` lies far outside the rest of the column, and whether this column alone proves it a code."""
    rest = column[(column != value) & ~np.isnan(column)]
    if not len(rest):
        return True, False
    low, high = float(rest.min()), float(rest.max())
    size = max(-low, high)
    if value < 0:
        far = low >= 0 or (low > value / 2 and (low - value > high - low or (rest < 0).mean() < 0.05))
    else:
        far = value > 2.5 * size
    glaring = abs(value) > 20 * size and (value <= -999 or value >= FILL_VALUE)
    return far, far and low < high and (glaring or int(np.count_nonzero(column == value)) > 1)
