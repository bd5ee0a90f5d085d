"""Synthetic series: a season, a trend and noise, seen through one of the ways in which real quantities are bounded."""

import numpy as np

from fc_trainer.pretrain.dice import Dice
from fc_trainer.pretrain.seasons import ROWS_A_DAY, season


def generate(dice: Dice, rows: int, period: int) -> np.ndarray:
    """Float64 `[rows, series]` without gaps. A `period` of 1 means no season."""
    intraday, economic = period in ROWS_A_DAY, period in (4, 12)
    pattern = np.zeros((rows, dice.count), np.float32)
    if period > 1:
        pattern = season(dice, rows, period) * dice.maybe(0.92 if intraday else 0.82, 0.25, 4)
    noise = _noise(dice, rows, period, pattern)
    swings = _swings(dice, rows, period)
    trend = _trend(dice, rows, period) * (1 if economic or period == 1 else dice.log_uniform(0.08, 1))
    quiet = np.where(dice.chance(0.5), dice.log_uniform(0.15, 0.7), 1)
    movement, trend = pattern + quiet * (swings + noise), trend * np.sqrt(quiet)
    traded = dice.common(dice.chance({1: 0.3, 5: 0.4, 7: 0.06}.get(period, 0.025)))
    return _observe(dice, np.where(traded, 0.01 * noise, movement), np.where(traded, _price(dice, rows), trend), period)


def damage(rng: np.random.Generator, history: np.ndarray) -> np.ndarray:
    """The same history with what sensors and clerks do to it: lone gaps, outages, late starts and wild readings."""
    rows, count = history.shape
    age = np.arange(rows)[::-1, None]

    def some(probability: float) -> np.ndarray:
        return np.less(rng.random(count), probability)

    def lengths(longest: float) -> np.ndarray:
        return np.exp(rng.uniform(0, np.log(longest), count))

    luck = rng.random(history.shape, np.float32)
    wild = luck > 1 - some(0.08) * rng.uniform(0.5, 3, count) / min(rows, 150)
    damaged = history + wild * (history[-100:].std(0) * rng.standard_t(3, count) * 5)
    lost = luck < some(0.15) * lengths(40) / 100
    for _ in range(2):
        end = np.where(some(0.15), 0, lengths(rows))
        lost |= some(0.1) & (age >= end) & (age < end + lengths(max(2, min(rows / 3, 100))))
    lost |= some(0.06) & (age > rows * rng.uniform(0.1, 1, count) + 3)
    return np.where(lost, np.nan, damaged)


def _price(dice: Dice, rows: int) -> np.ndarray:
    """A pure random walk with fat tails and stormy spells: its past says nothing about its direction."""
    storms = dice.log_uniform(0.1, 0.6) * dice.drift(rows, 10, 150) + dice.log_uniform(0.1, 0.5) * dice.normal(rows)
    return np.cumsum(dice.normal(rows) * np.exp(storms), 0)


def _trend(dice: Dice, rows: int, period: int) -> np.ndarray:
    """Movement that does not come back: growth, walks, and lasting changes of level and of slope."""
    pace = {1: 4, 4: 3, 12: 8}.get(period, 3 * period if period < 52 or period in ROWS_A_DAY else period)
    growth = dice.maybe(0.6 if period > 1 else 0.45, 0.02, 1.2) * np.where(dice.chance(0.75), 1, -1)
    slope = growth * (1 + dice.maybe(0.7, 0.2, 1.5) * dice.drift(rows, 2 * pace, 30 * pace))
    slope += dice.maybe(0.3, 0.03, 0.7) * dice.drift(rows, max(1, pace / 4), 5 * pace)
    slope += dice.maybe(0.15, 0.05, 0.8) * np.cumsum(dice.events(rows, 1.5 / rows) * dice.normal(rows), 0)
    shocks = dice.normal(rows, lag=3)
    shocks *= np.exp(dice.maybe(0.5, 0.2, 0.7) * dice.drift(rows, 3, 100))
    steps = slope / pace + dice.maybe(0.7, 0.05, 1.5 if period > 1 else 4) * shocks / np.sqrt(pace)
    jumps = dice.events(rows, dice.log_uniform(0.5, 4) / min(rows, 40 * pace)) * dice.normal(rows)
    return np.cumsum(steps + dice.maybe(0.25, 0.5, 5) * jumps, 0)


def _swings(dice: Dice, rows: int, period: int) -> np.ndarray:
    """Movement that comes back: weather, business cycles, bursts of attention, spells in another state."""
    span = max(period, 8)
    often = 0.85 if period >= 20 else 0.5
    quick = dice.maybe(often, 0.08, 1.3) * dice.remember(dice.normal(rows, lag=4), 0.7, span / 1.5)
    slow = dice.maybe(often - 0.1, 0.08, 1.3) * dice.remember(dice.normal(rows, lag=4), span / 2, 10 * span)
    smooth = dice.remember(dice.remember(dice.normal(rows, lag=4), 1, span), 0.7, span / 3)
    smooth *= dice.maybe(often - 0.3, 0.1, 2) / (smooth.std(0) + 1e-6)
    speed = 2 * np.pi / dice.log_uniform(max(5, 1.5 * period), 12 * span)
    turn = np.cumsum(speed * (1 + dice.log_uniform(0.03, 0.8) * dice.drift(rows, 3, 30)), 0) + dice.uniform(0, 7)
    bursts = dice.events(rows, dice.log_uniform(0.003, 0.04)) * np.exp(0.6 * dice.normal(rows))
    bursts = dice.remember(bursts, 0.3, span, unit=False) * np.where(dice.chance(0.65), 1, -1)
    spells = dice.drift(rows, span, 8 * span) > dice.uniform(0, 1.5)
    rare = dice.maybe(0.22, 0.4, 4) * bursts + dice.maybe(0.08, 0.5, 4) * spells * np.sign(dice.uniform(-1, 1))
    slow += dice.maybe(0.35, 0.1, 1) * dice.drift(rows, 8 * span, 60 * span)
    return quick + slow + smooth + dice.maybe(0.15 if period > 1 else 0.25, 0.2, 2.5) * np.sin(turn) + rare


def _noise(dice: Dice, rows: int, period: int, pattern: np.ndarray) -> np.ndarray:
    noise = dice.normal(rows)
    noise *= np.exp(
        dice.maybe(0.45, 0.2, 0.8) * dice.normal(rows) + dice.maybe(0.35, 0.15, 0.7) * dice.drift(rows, 6, 200)
    )
    noise += dice.maybe(0.2, 0.05, 0.4) * np.sign(dice.uniform(-1, 2)) * (np.minimum(noise**2, 16) - 1)
    noise += dice.chance(0.25) * dice.uniform(-0.6, 0.7) * np.roll(noise, 1, 0)
    noise *= np.exp(dice.maybe(0.3, 0.15, 0.6) * np.clip(pattern / (pattern.std(0) + 1e-6), -2, 2))
    if period > 1:  # Part of each surprise returns in the cycles that follow.
        cycles = -(-rows // period)
        echo = dice.normal(cycles * period).reshape(cycles, period, -1)
        keep = dice.uniform(0.5, 0.98)
        for cycle in range(1, cycles):
            echo[cycle] = keep * echo[cycle - 1] + np.sqrt(1 - keep**2) * echo[cycle]
        noise += dice.maybe(0.4 if period <= 12 else 0.15, 0.3, 1.5) * echo.reshape(cycles * period, -1)[:rows]
    size = dice.log_uniform(0.03, 1) if period in ROWS_A_DAY else dice.log_uniform(0.07, 1.5)
    return noise * size * np.where(dice.chance(0.3 if period == 1 else 0.06), 0.05, 1)


def _observe(dice: Dice, movement: np.ndarray, trend: np.ndarray, period: int) -> np.ndarray:
    """Add or multiply the parts, then apply floors, ceilings, counting, rounding or summing."""
    latent = (movement + trend).astype(np.float64)
    size = movement.std(0) + trend[-48:].std(0) + 1e-6
    latent = (latent - latent[-min(len(latent), 20 * max(period, 8)) :].mean(0)) / size
    calm = period in (1, 4, 12)
    rate = dice.log_uniform(0.02, 0.45) if calm else dice.log_uniform(0.07, 1.1)
    rate = np.minimum(rate, 5 / (np.ptp(latent, axis=0) + 1e-6) * (1 if calm else 1.6))
    kind = dice.common(dice.uniform(0, 1))
    bent = np.logaddexp(0, (latent + dice.uniform(-1, 1.5)) * dice.log_uniform(1.5, 10))
    added = latent + np.where(dice.chance(0.75), dice.log_uniform(2, 60), dice.uniform(-3, 3))
    ceiling = 0.1 if period in ROWS_A_DAY else 0.015
    choices = [np.exp(latent * rate), bent, 1 / (1 + bent * dice.log_uniform(0.02, 0.4))]
    values = np.select([kind < 0.5, kind < (0.54 if calm else 0.62), kind > 1 - ceiling], choices, added)
    blurred = np.flatnonzero(kind > 1 - ceiling)
    values[:, blurred] += dice.rng.standard_normal((len(values), len(blurred))) * dice.log_uniform(0.003, 0.04)[blurred]

    counted = np.flatnonzero(dice.chance(0.17) & (values.min(0) >= 0))
    mean = values[:, counted] / (values[:, counted].mean(0) + 1e-9) * dice.log_uniform(0.2, 300)[counted]
    shape = dice.log_uniform(1.5, 300)[counted]
    values[:, counted] = dice.rng.poisson(mean * dice.rng.gamma(shape, 1 / shape, mean.shape))
    step = dice.log_uniform(0.05, 1.5) * values[-100:].std(0) + 1e-9
    values = np.where(dice.chance(0.04), (values / step).round() * step, values)
    values = np.where(dice.chance(0.02) & (values.min(0) >= 0), np.cumsum(values, 0), values)
    # A few series are exact: a straight line, or one cycle over and over.
    time = np.arange(len(values))
    exact = values[time % period] * dice.chance(0.6) + time[:, None] * dice.maybe(0.6, 0.02, 2) * values.std(0) / period
    return np.where(dice.rng.random(dice.count) < 0.008, exact, values)
