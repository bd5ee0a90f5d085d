"""Numbers that stand for "missing", such as -9999. They are gaps only where the file bears that out."""

import re
from collections import Counter

import numpy as np

from ..base.names import counted, key
from ..base.request import Request
from .roles import Observations

NINES = re.compile(r"-99+(\.9+)?|999+(\.9+)?")
CUSTOMARY = frozenset({-200, -888, -8888, -32767, -32768, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1})
FILL_VALUE = 1e30


def remove_sentinels(series: Observations, request: Request) -> None:
    """Replace by NaN the model's codes, and a customary code that is far from a field's readings.

    One series must prove the code: by it alone, or by being one of several in which it is far off.
    """
    if "none" in map(key, request.options.na_values):
        return
    fields, groups = series.fields, series.groups
    verdicts = [
        (name, float(value), *_judge(column[groups == group], value))
        for name, column in fields.items()
        for value in filter(is_customary, {np.fmin.reduce(column), np.fmax.reduce(column)})
        for group in np.unique(groups[column == value])[:50]
    ]
    far_in = Counter(value for _, value, far, _, _ in verdicts if far)
    codes = {value for _, value, _, isolated, proven in verdicts if proven or (isolated and far_in[value] > 1)}
    found = {(name, value) for name, value, far, _, _ in verdicts if far and value in codes}
    for name, value in request.options.sentinels:
        if series.labels and name not in fields:  # Format 1 names a series, where format 2 names a field.
            name = next(iter(fields)) if name in series.labels.names else name.rpartition("/")[2]
        found |= {(name, value)} if name in fields else set()
    counts = dict.fromkeys(sorted(value for _, value in found), 0)
    for name, value in found:
        counts[value] += int(request.noted(gaps := fields[name] == value, name).sum())
        fields[name] = np.where(gaps, np.nan, fields[name])
    request.learned["sentinels"] = tuple(sorted(found))
    for value in filter(counts.get, counts):
        cells = counted(counts[value], "cell")
        request.set_aside.append(f"{value:.10g} as missing in {cells} (--na-values none keeps it)")
    kept = {(name, value) for name, value, _, isolated, _ in verdicts if isolated and value not in counts}
    for value in {value for name, value in kept if request.noted(fields[name] == value, name).any()}:
        request.understood.append(f"{value:.10g} as a reading (--na-values={value:.10g} makes it a gap)")


def is_customary(value: float) -> bool:
    return value in CUSTOMARY or abs(value) >= FILL_VALUE or bool(NINES.fullmatch(f"{value:.12g}"))


def _judge(column: np.ndarray, value: float) -> tuple[bool, bool, bool]:
    """Whether `value` is far from the series' other values, whether none lies near it, and whether that proves it."""
    rest = column[(column != value) & ~np.isnan(column)]
    if not len(rest):
        return True, False, False
    low, high = float(rest.min()), float(rest.max())
    remote = abs(value) > 10 * max(-low, high)
    isolated = low < high and (remote or low - value > high - low)
    far = remote or isolated or (value < 0 and low > value / 2 and bool((rest < 0).mean() < 0.05))
    # -200 and 999 are also everyday amounts, where -99.9 and 9999 are not.
    unusual = value != 999 and (remote or value != -200)
    return far, isolated, isolated and unusual and (len(column[column == value]) > 1 or (remote and abs(value) >= 999))
