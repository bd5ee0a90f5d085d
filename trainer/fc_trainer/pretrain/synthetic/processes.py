"""The textbook's processes, with random orders and parameters: Gaussian processes, seasonal ARIMA and ETS."""

import numpy as np
from scipy import fft

from fc_trainer.pretrain.synthetic.calendars import Calendar, Pace
from fc_trainer.pretrain.synthetic.filters import autoregress, delay, spread, standardise
from fc_trainer.pretrain.synthetic.general import echo
from fc_trainer.pretrain.synthetic.links import observe, warp
from fc_trainer.pretrain.synthetic.sampler import GroupSampler
from fc_trainer.pretrain.synthetic.seasons import fixed_season


def gaussian_process(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Sums and products of smooth, periodic and linear parts."""
    latent = _part(pick, calendar)
    for presence in (0.9, 0.6, 0.35):
        part = _part(pick, calendar) * pick.maybe(presence, 0.15, 1.5)
        latent = np.where(pick.chance(0.3), latent * (1 + 0.6 * part), latent + part)
    noise = pick.log_uniform(0.005, 0.6) * pick.normal()
    return observe(pick, calendar, warp(pick, latent) + noise)


def arima(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Up to ARIMA(3, 2, 2)(1, 1, 1), stable by way of its partial autocorrelations."""
    shocks = pick.fat_tailed()
    for _ in range(2):
        shocks += pick.chance(0.4) * pick.uniform(-0.9, 0.9) * delay(shocks, 1)
    weights: list[np.ndarray] = []
    for presence, lowest, highest in ((0.8, -0.5, 0.99), (0.45, -0.9, 0.5), (0.25, -0.5, 0.5)):
        partial = pick.chance(presence) * pick.uniform(lowest, highest).astype(float)
        weights = [*(one - partial * other for one, other in zip(weights, weights[::-1], strict=True)), partial]
    latent = standardise(autoregress(shocks, *weights))
    if calendar.period > 1:
        keep = pick.one_of(0.0, pick.uniform(0.2, 0.95), 1.0)
        latent = echo(latent - keep * pick.uniform(0, 0.9) * delay(latent, calendar.period), calendar.period, keep)
        latent += pick.maybe(0.7, 0.4, 3) * spread(latent) * fixed_season(pick, calendar.period)
        latent -= latent.mean(1, keepdims=True)
    once = np.cumsum(latent + pick.maybe(0.5, 0.02, 0.5) * pick.sign(0.75), 1, dtype=float)
    twice = np.cumsum(autoregress(latent, pick.uniform(0.85, 0.995)), 1, dtype=float)
    weights_of_orders = (0.35, 0.5, 0.15) if calendar.pace == Pace.SLOW else (0.65, 0.32, 0.03)
    return observe(pick, calendar, warp(pick, pick.one_of(latent, once, twice, weights=weights_of_orders)))


def ets(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Exponential smoothing's state space: one error moves the level, the damped slope and the season."""
    errors = pick.fat_tailed()
    past = delay(errors, 1)
    alpha = pick.uniform(0.02, 1)
    slope = autoregress(alpha * pick.maybe(0.55, 0.005, 0.4) * past, 1 - pick.log_uniform(0.005, 0.2))
    slope += pick.maybe(0.5, 0.01, 0.5) * pick.sign(0.8)
    latent = np.cumsum(slope * min(1, 12 / calendar.period) + alpha * past, 1, dtype=float) + errors
    if calendar.period > 1:
        walk = echo(delay(errors, calendar.period), calendar.period, np.ones_like(alpha))
        latent += pick.maybe(0.85, 0.5, 8) * fixed_season(pick, calendar.period)
        latent += (1 - alpha) * pick.maybe(0.7, 0.03, 0.7) * walk
    return observe(pick, calendar, latent)


def _part(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """A part of unit size. Smooth parts are white noise shaped to a Matern spectrum, about zero or about a cycle."""
    span = max(calendar.period, 12)
    length = fft.next_fast_len(pick.rows + pick.rows // 8, real=True)  # Longer, so that the ends do not join.
    cycles = fft.rfftfreq(length).astype(np.float32)
    centre = pick.chance(0.3) / pick.log_uniform(4, 10 * span)
    scale = np.where(centre > 0, pick.log_uniform(1, 20) / (centre + 1e-9), pick.log_uniform(span / 6, 20 * span))
    scale = np.minimum(scale, length / 4)
    amplitude = (1 + (np.pi * scale * (cycles - centre)) ** 2) ** -pick.log_uniform(0.5, 3)
    smooth = standardise(fft.irfft(fft.rfft(pick.normal(length)) * amplitude, length)[:, : pick.rows])
    line = (pick.time / pick.rows - pick.luck(1)).astype(np.float32) * 3.5 * pick.sign()
    periodic = smooth if calendar.period == 1 else fixed_season(pick, calendar.period)
    return pick.one_of(smooth, periodic, line, weights=(0.5, 0.38, 0.12))
