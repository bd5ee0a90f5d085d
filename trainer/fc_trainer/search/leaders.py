"""Find the series that lead others.

Two series that wander or share a season look related at any lag. So every test here is on what an autoregression
cannot foresee, after the season is taken out.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd

from fc_trainer.pipeline.layout import Layout
from fc_trainer.pipeline.leaders import Leaders
from fc_trainer.pipeline.preprocessor import Preprocessor
from fc_trainer.pipeline.smoothing import seasonal_profile
from fc_trainer.problem import BLOCK_COLUMNS, Problem, column_blocks

ROWS = 3000
MOST_LEADERS = 4
Term = tuple[int, int, float]  # source, lag, coefficient


def find_leaders(problem: Problem, preprocessor: Preprocessor, end: int) -> Leaders | None:
    """For each series, the earlier values of others that tell where it goes. A leader follows no one."""
    values, series = problem.values[max(0, end - ROWS) : end, problem.modelled], len(problem.modelled)
    layout = preprocessor.layout
    longest = min(max(problem.horizon, 24), 96, len(values) // 5, layout.context // 2)
    if series < 2 or longest < 1 or len(values) < 24:
        return None
    adjusted = _without_season(values, layout)
    surprises = np.stack([_surprises(column, layout) for column in adjusted.T], 1).astype(np.float32)
    doubt = -NormalDist().inv_cdf(0.01 / (series * min(series, BLOCK_COLUMNS) * longest))
    links = [link for block in column_blocks(series) for link in _links(surprises[:, block], block, longest, doubt)]

    sources = _filled(adjusted)
    terms: list[list[Term]] = [[] for _ in range(series)]
    leads, follows = np.zeros(series, bool), np.zeros(series, bool)
    # The clearest links to targets come first, and settle who leads.
    for follower in sorted(problem.targets, key=lambda each: -links[each][0][2] if links[each] else 0):
        offered = [(source, lag) for source, lag, _ in links[follower] if not follows[source]][:3]
        if offered and not leads[follower]:
            near = [(source, lag + shift) for source, lag in offered for shift in range(-2, 3) if lag + shift > 0]
            candidates = [(source, lag, doubt) for source, lag in near]
            terms[follower] = _select(adjusted[:, follower], sources, candidates, layout)
            follows[follower] = bool(terms[follower])
            leads[[source for source, _, _ in terms[follower]]] = True
    return _as_leaders(terms)


def _links(surprises: np.ndarray, columns: np.ndarray, longest: int, doubt: float) -> list[list[Term]]:
    """For each column, the others whose surprises foretell its own, each with its best lag and that correlation."""
    best, best_lag = np.zeros((len(columns),) * 2, np.float32), np.zeros((len(columns),) * 2, int)
    for lag in range(1, longest + 1):
        strength = np.abs(surprises[lag:].T @ surprises[:-lag])  # [follower, leader]
        np.copyto(best_lag, lag, where=strength > best)
        np.maximum(best, strength, out=best)
    # A link far weaker than the one within a row is an echo of that.
    best *= (best > max(0.15, doubt / np.sqrt(len(surprises)))) & (best > 0.5 * np.abs(surprises.T @ surprises))
    np.fill_diagonal(best, 0)
    return [
        [(columns[source], lags[source], row[source]) for source in np.argsort(-row)[:8] if row[source]]
        for row, lags in zip(best, best_lag, strict=True)
    ]


def _select(
    target: np.ndarray,
    sources: np.ndarray,
    candidates: Sequence[tuple[int, int, float]],
    layout: Layout,
) -> list[Term]:
    """Add the `(source, lag, least t value)` that explains most, while one does, in a regression with AR errors."""
    seen, rows = np.isfinite(target), np.arange(len(target))
    columns = np.stack([sources[np.maximum(rows - lag, 0), source] for source, lag, _ in candidates], 1)
    chosen: list[int] = []
    coefficients = np.zeros(0)
    for last in (False,) * MOST_LEADERS + (True,):
        effect = columns[:, chosen] @ coefficients
        rest = _filled((target - effect)[:, None])[:, 0]
        taps = _whitener(rest, layout)
        usable = seen[len(taps) - 1 :]
        if usable.sum() < 8 + 2 * len(chosen):
            break
        white = _filtered(np.column_stack([rest + effect, columns]), taps)[usable]
        white -= white.mean(0)
        outcome, design = white[:, 0], white[:, 1:]
        miss = np.abs(outcome - design[:, chosen] @ coefficients)
        # Huber's weights keep wild readings out.
        trust = np.sqrt(np.minimum(1, (10 * np.median(miss) + 1e-300) / (miss + 1e-300)))
        outcome, design = outcome * trust, design * trust[:, None]
        basis = np.linalg.qr(design[:, chosen])[0]
        left, new = outcome - basis @ (basis.T @ outcome), design - basis @ (basis.T @ design)
        length = np.linalg.norm(new, axis=0)
        with np.errstate(all="ignore"):
            share = np.nan_to_num(np.abs(left @ new) / length / np.linalg.norm(left))
            score = share * np.sqrt((len(left) - len(chosen) - 4) / np.maximum(1 - share**2, 1e-12))
        score *= (score > [least for _, _, least in candidates]) & (length > 1e-3 * np.linalg.norm(design, axis=0))
        score *= np.linalg.norm(left) > 1e-9 * np.linalg.norm(outcome)
        grown = not last and bool(score.any())
        chosen += [int(score.argmax())] * grown
        coefficients = np.linalg.lstsq(design[:, chosen], outcome)[0]
        if not grown:
            break
    return [(*candidates[index][:2], value) for index, value in zip(chosen, coefficients, strict=True)]


def _without_season(values: np.ndarray, layout: Layout) -> np.ndarray:
    """Columns less their mean at each phase, of the longest season that the rows hold often enough."""
    period = max(
        [
            1,
            *(each for each in layout.seasons if len(values) >= (3 if each == layout.season else 8) * each),
        ]
    )
    padded = np.pad(values, ((0, -len(values) % period), (0, 0)), constant_values=np.nan)
    means = seasonal_profile(np.nan_to_num(padded), np.isfinite(padded) * 1.0, period).numpy()
    adjusted = values - means[np.arange(len(values)) % period]
    return adjusted * (np.abs(adjusted) > 1e-12 * np.abs(values))


def _filled(values: np.ndarray) -> np.ndarray:
    return values if np.isfinite(values).all() else pd.DataFrame(values).ffill().bfill().fillna(0).to_numpy()


def _whitener(series: np.ndarray, layout: Layout) -> np.ndarray:
    """The taps of the filter that leaves a gapless series' surprises."""
    season = layout.season
    lags = sorted(
        {*range(1, 2 + min(4, len(series) // 40)), *([season, season + 1] if len(series) > 8 * season else [])}
    )
    taps = np.zeros(lags[-1] + 1)
    taps[0] = 1
    if len(series) > 3 * len(taps):
        tame = np.clip(series, *np.quantile(series, [0.005, 0.995], method="nearest"))
        earlier = np.stack([tame[lags[-1] - lag : len(tame) - lag] for lag in lags], 1)
        taps[lags] = -np.linalg.lstsq(earlier - earlier.mean(0), tame[lags[-1] :] - tame.mean())[0]
    return taps


def _filtered(values: np.ndarray, taps: np.ndarray) -> np.ndarray:
    return np.sum([taps[lag] * values[len(taps) - 1 - lag : len(values) - lag] for lag in np.flatnonzero(taps)], 0)


def _surprises(series: np.ndarray, layout: Layout) -> np.ndarray:
    """Of unit length, zero in the gaps, and with the largest cut down so that two spikes make no link."""
    filled = _filled(series[:, None])[:, 0]
    taps = _whitener(filled, layout)
    white = _filtered(filled, taps)
    white = np.pad(white - white.mean(), (len(taps) - 1, 0)) * np.isfinite(series)
    white = np.clip(white, *np.quantile(white, [0.05, 0.95]))
    white -= white.mean()
    return white / (np.linalg.norm(white) + 1e-300)


def _as_leaders(terms: list[list[Term]]) -> Leaders | None:
    if not any(terms):
        return None
    table = np.array([each + [(0, 0, 0.0)] * (max(map(len, terms)) - len(each)) for each in terms])
    return Leaders(table[..., 0].astype(int), table[..., 1].astype(int), table[..., 2])
