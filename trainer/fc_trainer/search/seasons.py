"""Which seasons are worth trying: those that the calendar suggests, and those that show in the data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.signal import detrend, fftconvolve, find_peaks

LONGEST_FIRST, LONGEST_SECOND = 2880, 2100  # Longer ones would make the window, and so each forecast, too long.
ROWS, COLUMNS = 20_000, 64

Seasons = tuple[int, ...]


def season_choices(values: np.ndarray, calendar: Sequence[int], told: Sequence[int] = ()) -> list[Seasons]:
    """Up to four choices for `[rows, columns]`, the likeliest first. What the user `told` is in every one."""
    if len(told) > 1 or tuple(told) == (1,):
        return [tuple(sorted({period for period in told if period > 1}))]
    rows, correlation = len(values), _autocorrelation(values[-ROWS:, :: -(-values.shape[1] // COLUMNS)])
    expected = [period for period in calendar if 1 < period <= min(rows, LONGEST_FIRST)]
    found, clear = _first_seasons(correlation, min(rows, ROWS))
    if told:
        firsts = list(told)
    elif expected and rows < 1.5 * expected[0]:  # In a single cycle a season cannot be told from a trend.
        firsts = [1, expected[0]]
    elif expected:  # The calendar is trusted, unless the data shows a season that it does not explain.
        firsts = [expected[0], *(period for period in found[:1] if clear and not _explained(period, expected))]
    else:
        firsts = [*found, 1] if clear else [1, *found[:1]]
    choices: list[Seasons] = []
    for first in firsts:
        if first > 1:
            longer = [period for period in expected if 2 * first <= period <= min(rows / 1.1, LONGEST_SECOND)]
            longer = longer[:1] or _second_season(correlation, first, min(rows, ROWS))
            choices += [(first, second) for second in longer]
        choices.append((first,) if first > 1 else ())
    return choices[:4]


def _explained(period: int, expected: list[int]) -> bool:
    ratios = [max(period, each) / min(period, each) for each in expected if period > each / 3.5 or each == expected[0]]
    return any(abs(ratio - round(ratio)) < 0.02 * ratio for ratio in ratios)


def _autocorrelation(values: np.ndarray) -> np.ndarray:
    """`[2, lags]`, over all columns: of the levels, for smooth seasons, and of the steps, for sharp ones."""
    filled = pd.DataFrame(values).interpolate(limit_direction="both").fillna(0).to_numpy()
    filled = np.clip(filled, *np.quantile(filled, [0.005, 0.995], axis=0, method="nearest"))
    levels = detrend(filled - filled[0], axis=0)
    levels *= levels.std(0) > 1e-9 * filled.std(0)
    rows, results = len(levels), []
    for series in (levels, np.diff(levels, axis=0, prepend=levels[:1])):
        series = series / (np.linalg.norm(series, axis=0) + 1e-300)
        products = fftconvolve(series, series[::-1], axes=0)[rows - 1 :].sum(1)
        results.append((products / max(products[0], 1e-300) * rows / np.arange(rows, 0, -1))[: rows // 2 + 2])
    return np.array(results)


def _first_seasons(correlation: np.ndarray, rows: int) -> tuple[list[int], bool]:
    """The shortest strong peak of each kind of autocorrelation, and whether one is beyond doubt."""
    found: dict[int, float] = {}
    for each in correlation:
        peaks, shape = find_peaks(each[: LONGEST_FIRST + 2], height=3 / np.sqrt(rows), prominence=0.05)
        strength = np.minimum(shape["prominences"], shape["peak_heights"])
        if len(peaks):
            first = int(np.argmax(strength >= 0.65 * strength.max()))
            period = _sharpened(each, int(peaks[first]))
            found[period] = max(found.get(period, 0), strength[first] * min(1, rows / period / 4))
    return sorted(found, key=lambda period: -found[period]), max(found.values(), default=0) > 0.25


def _sharpened(correlation: np.ndarray, period: int) -> int:
    """A broad peak can be a row or two off, which its multiples give away."""
    near = np.arange(max(2, period - period // 25), period + period // 25 + 1)
    near = near[near < len(correlation)]
    multiples = np.arange(1, min(8, (len(correlation) - 1) // near[-1]) + 1)
    return int(near[correlation[np.outer(near, multiples)].sum(1).argmax()])


def _second_season(correlation: np.ndarray, first: int, rows: int) -> list[int]:
    """The least number of cycles after which the data repeats better than one cycle sooner or later."""
    by_cycle = correlation[:, first::first][:, :32]
    lift = (by_cycle[:, 1:-1] - np.maximum(by_cycle[:, :-2], by_cycle[:, 2:])).max(0, initial=0)
    if lift.max(initial=0) < max(0.03, 3.5 / np.sqrt(rows)):
        return []
    period = first * (2 + int(np.argmax(lift >= 0.6 * lift.max())))
    return [period] if period <= LONGEST_SECOND else []
