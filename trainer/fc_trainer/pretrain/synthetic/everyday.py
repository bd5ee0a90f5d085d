"""Shapes whose right continuation is plain to see: lines, growth, turns, shifts, peaks, repeats and twins.

Their noise is white and even, unlike that of the other families. That cleanness is what tells the prior that it may
follow them without the damping that real economic series call for.
"""

import numpy as np

from fc_trainer.pretrain.synthetic.calendars import Calendar, Pace
from fc_trainer.pretrain.synthetic.filters import autoregress, hold, look_up, quantise, spread
from fc_trainer.pretrain.synthetic.sampler import GroupSampler
from fc_trainer.pretrain.synthetic.seasons import clock, fixed_season


def lines(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Straight lines, some exact, which go on through long outages."""
    slope = pick.log_uniform(0.03, 30) * pick.sign(0.7) * _per_row(pick, calendar)
    course = slope * pick.time + _season(pick, calendar, 0.5)
    return _with_outages(pick, _placed(pick, course + pick.noise() * pick.chance(0.85)), 0.4)


def growth(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Steady exponential growth or decline, with a season and noise in proportion."""
    fastest = min(0.1, 44 / pick.rows)  # Keeps the values within e^22 of their middle.
    rate = fastest * pick.log_uniform(0.04, 1.3).clip(max=1) * np.where(pick.chance(0.85), 1, -0.5)
    rate *= _per_row(pick, calendar)
    latent = rate * (pick.time - pick.rows / 2) + pick.maybe(0.55, 0.02, 0.35) * fixed_season(pick, calendar.period)
    latent += pick.maybe(0.9, 0.002, 0.06) * pick.noise()
    return _with_outages(pick, pick.log_uniform(1, 1e4) * np.exp(latent), 0.15)


def turns(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Slopes that change now and then, and then persist."""
    spacing = pick.log_uniform(40, 250) * max(1, calendar.period / 24)
    slope = hold(pick.normal() + pick.uniform(-0.3, 1), pick.events(1 / spacing))
    slope *= pick.log_uniform(0.15, 8) * _per_row(pick, calendar)
    course = np.cumsum(slope, 1, dtype=float) + _season(pick, calendar, 0.55) + pick.noise()
    return _with_outages(pick, _placed(pick, course), 0.15)


def saturation(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """S-curves, one after another: growth that slows, and settles on a plateau."""
    length = pick.log_uniform(50, 400) * max(1, calendar.period / 24)
    wave, part = np.divmod(pick.time / length + pick.luck(1), 1)
    gains = np.exp(pick.uniform(0.3, 1.5) * pick.normal(int(wave.max()) + 2))
    # Each wave adds to the level or multiplies it, by at most e^20 in all.
    levels = np.where(pick.chance(0.5), gains.cumsum(1), np.exp(np.minimum(gains, 3).cumsum(1) * 20 / len(gains.T) / 3))
    steep = pick.uniform(10, 22)
    done = np.where(pick.chance(0.75), 1 / (1 + np.exp((0.5 - part) * steep)), -np.expm1(-part * steep / 2))
    course = look_up(levels, wave) * (1 - done) + look_up(levels, wave + 1) * done
    latent = pick.maybe(0.4, 0.01, 0.15) * fixed_season(pick, calendar.period)
    return 100 * course * np.exp(latent + pick.log_uniform(0.001, 0.03) * pick.noise())


def shifts(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Lasting shifts of level, to zero too, beside glitches of the same sizes.

    Glitches are twice as common, and a fifth of them last two rows. So one odd row is a shift one time in three, two
    odd rows are one seven times in ten, and three always are.
    """
    rate = 1 / (pick.log_uniform(40, 400) * max(1, calendar.period / 48))
    size = pick.log_uniform(3, 200)
    base = 5 + size * pick.log_uniform(0.6, 8)
    pattern = _season(pick, calendar, 0.65)
    base += 1.5 * np.abs(pattern).max(1, keepdims=True)
    moves, glitches = pick.events(rate), pick.luck() < 2 * rate
    offsets, stops = size * pick.normal(), pick.luck() < pick.chance(0.45) * 0.3
    level, stopped = hold(offsets, moves), hold(stops, moves)
    odd = glitches | (np.roll(glitches, 1, 1) & (pick.luck() < 0.2))
    level, stopped = np.where(odd, hold(offsets, glitches), level), np.where(odd, hold(stops, glitches), stopped)
    noise = pick.noise() * pick.chance(0.95)
    added = pick.chance(0.6) & (base > 1.5 * size)
    course = np.where(added, base + level + pattern + noise, (base + pattern + noise) * np.exp(level / base))
    course += np.abs(pick.maybe(0.15, 0.01, 0.3) * _per_row(pick, calendar)) * pick.time
    return _rounded(pick, np.where(pick.chance(0.8), np.maximum(course, 0), course) * ~stopped)


def peaks(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """A flat base, and a sharp peak or dip that comes back in every cycle."""
    period = _cycle(pick, calendar)
    if calendar.pace == Pace.DAILY:
        period = pick.common(pick.one_of(period, period, 52 * period, 52 * period + 1))
    elif calendar.pace == Pace.INTRADAY:
        period = pick.common(pick.one_of(period, period, period, 7 * period))
    cycle, place = np.divmod(clock(pick, calendar.period), period)
    width = np.where(pick.chance(0.6), 0.3, pick.log_uniform(0.5, 0.6 + np.minimum(period, 100) / 15))
    shape = np.exp(-np.minimum(((place - period // 2) / width) ** 2, 40))
    height = np.exp(pick.log_uniform(0.01, 0.25) * look_up(pick.normal(pick.rows // 2 + 2), cycle))
    lift = np.where(pick.chance(0.85), pick.log_uniform(0.3, 30) * height, -pick.uniform(0.4, 1.2).clip(max=1))
    level = 1 + pick.maybe(0.4, 0.02, 1.5) * pick.time / pick.rows
    base = pick.chance(0.9) * (1 + pick.log_uniform(0.005, 0.15) * pick.noise())
    return _rounded(pick, 100 * level * np.maximum(base + lift * shape * np.maximum(base, 0.5), 0))


def repeats(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """One cycle over and over, exactly or under white noise: any shape, a sine, a ramp, a square, or a constant."""
    period = np.where(pick.chance(0.85), _cycle(pick, calendar), pick.log_uniform(2, 13).astype(int))
    place = clock(pick, calendar.period) % period
    part = place / period
    shape = pick.one_of(
        look_up(pick.normal(int(period.max())), place) if calendar.period < 30 else fixed_season(pick, calendar.period),
        np.sin(2 * np.pi * part + pick.uniform(0, 7)) + pick.maybe(0.4, 0.1, 0.7) * np.sin(4 * np.pi * part),
        3 * part,
        2.0 * (part < pick.uniform(0.15, 0.85)),
        0.0,
        weights=(0.3, 0.38, 0.07, 0.13, 0.12),
    )
    if calendar.pace == Pace.INTRADAY:
        shape = shape * np.where(pick.chance(0.4) & (clock(pick, 7) // period % 7 >= 5), pick.uniform(0, 0.7), 1)
    course = _placed(pick, shape * pick.log_uniform(1, 50) + pick.noise() * pick.chance(0.7))
    return _with_outages(pick, course, 0.2)


def twins(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Sensors on one random walk, with little noise of their own; each falls silent at times."""
    keep = np.where(pick.chance(0.6), 1, np.exp(-1 / pick.log_uniform(5, 100)))
    walk = pick.common(autoregress(pick.noise(), keep) + _season(pick, calendar, 0.4))
    gain = np.where(pick.common(pick.chance(0.6)), 1, np.exp(0.5 * pick.noise()[:, :1]) * pick.sign(0.85))
    course = gain * (walk + pick.log_uniform(0.03, 1) * pick.noise())
    silent = pick.switch(pick.log_uniform(40, 400), pick.log_uniform(2, 15), 0.7, together=0)
    return np.where(silent & pick.chance(0.5), np.nan, _placed(pick, course))


def _per_row(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Where a cycle has many rows, most trends are slower by the row."""
    return np.where(pick.chance(0.7), min(1, 12 / calendar.period), 1)


def _cycle(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    if calendar.period > 1:
        return np.full((pick.count, 1), calendar.period)
    return pick.common(pick.log_uniform(3, 60)).astype(int)


def _season(pick: GroupSampler, calendar: Calendar, share: float) -> np.ndarray:
    """A season in units of the noise, for this share of the series."""
    return pick.maybe(share, 1, 30) * fixed_season(pick, calendar.period)


def _placed(pick: GroupSampler, course: np.ndarray) -> np.ndarray:
    """Most courses are lifted clear of zero, some just to it, and the others cross it."""
    clear = course - course.min(1, keepdims=True) + spread(course) * pick.maybe(0.9, 0.03, 30) + pick.maybe(0.9, 1, 100)
    return _rounded(pick, np.where(pick.chance(0.8), clear, course - course.mean(1, keepdims=True)))


def _rounded(pick: GroupSampler, course: np.ndarray) -> np.ndarray:
    return quantise(course.astype(float), pick.one_of(0, 0.1, 1.0, weights=(0.75, 0.15, 0.1)))


def _with_outages(pick: GroupSampler, values: np.ndarray, share: float) -> np.ndarray:
    length = pick.log_uniform(5, min(100, pick.rows / 5))
    return np.where(pick.chance(share) & pick.switch(length * pick.log_uniform(2, 10), length, 0.4), np.nan, values)
