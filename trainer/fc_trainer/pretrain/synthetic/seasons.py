"""Seasons: shapes that drift, days of different kinds, holidays and the quirks of calendars."""

import numpy as np

from fc_trainer.pretrain.synthetic.calendars import Calendar, Pace
from fc_trainer.pretrain.synthetic.filters import decay, interpolate, look_up, standardise
from fc_trainer.pretrain.synthetic.sampler import GroupSampler


def clock(pick: GroupSampler, period: float) -> np.ndarray:
    """Row numbers from a random start, which a group shares."""
    return pick.time + pick.common(pick.uniform(0, 364 * period)).astype(int)


def season(pick: GroupSampler, calendar: Calendar, wander: float = 1) -> np.ndarray:
    """A pattern of about unit size, with the traits of data that has this calendar; zeros where it has no season.

    `wander` scales how much its timing, shape and size change from cycle to cycle.
    """
    period = calendar.period
    if period == 1:
        return np.zeros((pick.count, pick.rows), np.float32)
    weekly = calendar.pace == Pace.WEEKLY
    time = clock(pick, period)
    steady = phase = time * (52 / calendar.year if weekly else 1.0)
    if period >= 20:
        phase = phase + pick.maybe(0.6, 0.004, 0.07 if weekly else 0.03) * wander * period * _by_cycle(pick, period)
    usual = profile(pick, period)
    if period == 7:
        weekend = np.array([0, 0, 0, 0, 0, -1.9, -2.3], np.float32) * pick.sign(0.75)
        usual = np.where(pick.chance(0.45), weekend + usual * pick.log_uniform(0.05, 0.5), usual)
    pattern = interpolate(usual, phase)
    if calendar.pace == Pace.INTRADAY:
        pattern = _week_of_days(pick, pattern, usual, time, phase)
    change = wander * pick.maybe(0.7, 0.05, 0.6) * pick.drift(2 * period, 40 * period)
    pattern += change * look_up(profile(pick, period), time)
    swell = pick.maybe(0.6, 0.04, 0.4) * pick.drift(2 * period, 30 * period)
    swell += pick.maybe(0.65 if period >= 20 else 0.2, 0.05, 0.6) * _by_cycle(pick, period)
    if weekly:  # Holiday weeks.
        pattern += pick.maybe(0.4, 0.5, 3) * interpolate(
            pick.events(0.07, 52) * (pick.normal(52, alike=1) - 0.4), steady
        )
    resting = pick.chance(0.5) * np.quantile(usual, 0.15, axis=1, keepdims=True).astype(np.float32)
    pattern = (pattern - resting) * np.exp(wander * swell)
    if calendar.pace == Pace.DAILY:
        day = time * (7 / period)
        closed = _on_dates(pick, pick.common(pick.events(0.02, 364)), day) * pick.maybe(0.45, 0.5, 1.3)
        pattern += (usual.min(1, keepdims=True) - resting - pattern) * closed + _year_of_days(pick, day)
    if period == 12:  # Months differ in their count of each weekday, and Easter moves between two of them.
        weekdays = np.sin(2 * np.pi * 0.348 * time + pick.uniform(0, 7)) + 0.5 * np.sin(2 * np.pi * 0.432 * time)
        early = 1.0 * pick.common(pick.events(0.25)) * (time % 12 == 2)
        pattern += pick.maybe(0.35, 0.03, 0.25) * weekdays + pick.maybe(0.15, 0.1, 0.8) * (early - np.roll(early, 1, 1))
    return pattern


def fixed_season(pick: GroupSampler, period: int) -> np.ndarray:
    """One shape of unit variance, over and over; zeros for a period of 1."""
    if period == 1:
        return np.zeros((pick.count, pick.rows), np.float32)
    return look_up(profile(pick, period), clock(pick, period))


def profile(pick: GroupSampler, period: int) -> np.ndarray:
    """`[series, period]` shapes of unit variance: waves, peaks, plateaus, or a mix of them."""
    place = np.arange(period, dtype=np.float32) / period
    harmonics = np.arange(1, period // 2 + 1)
    damping = harmonics ** -(pick.uniform(0, 2.2) if period <= 12 else pick.uniform(0.7, 2.8))
    damping *= np.exp(-harmonics / pick.log_uniform(6, 60))
    spectrum = (pick.normal(len(harmonics), alike=1) + 1j * pick.normal(len(harmonics), alike=1)) * damping
    waves = standardise(np.fft.irfft(np.pad(spectrum, ((0, 0), (1, 0))), period))
    peaks = np.zeros_like(waves)
    for presence in (1, 0.6, 0.35):
        centre = pick.common(pick.uniform(0, 1)) + pick.normal(1) * (1.01 - pick.kinship) * 0.15
        apart = np.abs((place - (centre * period).round() / period + 0.5) % 1 - 0.5)
        width, sharpness = pick.log_uniform(max(0.3 / period, 0.015), 0.25), pick.log_uniform(1, 6)
        peaks += pick.maybe(presence, 0.3, 1) * np.exp(-np.minimum((apart / width) ** sharpness, 30))
    share = np.clip(pick.uniform(-0.5, 1.4), 0, 0.95)
    rough = pick.maybe(0.4 if period <= 12 else 0.25, 0.02, 0.3) * pick.normal(period, alike=1) * (period <= 52)
    shape = share * standardise(peaks) * pick.sign(0.7) + (1 - share) * waves + rough
    return pick.shared(standardise(shape).astype(np.float32), 0.15)


def days_off(pick: GroupSampler, day: np.ndarray) -> np.ndarray:
    """Whether each of these whole days is a weekend or a holiday."""
    since_first = day - day[:, :1]
    holidays = pick.common(pick.events(pick.maybe(0.7, 0.01, 0.05), int(since_first.max()) + 1))
    return (day % 7 >= np.where(pick.chance(0.85), 5, 6)) | look_up(holidays, since_first)


def _week_of_days(
    pick: GroupSampler, pattern: np.ndarray, usual: np.ndarray, time: np.ndarray, phase: np.ndarray
) -> np.ndarray:
    """Weekends and holidays take another shape and level, and each weekday has a small pattern of its own."""
    period, lowest = usual.shape[1], usual.min(1, keepdims=True)
    day = (time - pick.common(usual.argmin(1, keepdims=True))) // period  # Days turn over at the quietest hour.
    other = profile(pick, period)
    other -= other.min(1, keepdims=True)
    quiet = (usual - lowest) * pick.uniform(0.1, 1) + other * pick.maybe(0.7, 0.1, 0.9)
    quiet += lowest - pick.maybe(0.3, 0.1, 1)
    weekly = pick.chance(0.7)
    pattern += (interpolate(quiet, phase) - pattern) * days_off(pick, day) * weekly * pick.uniform(0.2, 2).clip(max=1)
    gain = look_up(pick.normal(7, alike=1) * pick.maybe(0.7, 0.02, 0.2), day)
    own = look_up(pick.normal(7, alike=1) * pick.maybe(0.7, 0.03, 0.35), day)
    return pattern + weekly * (gain * (pattern - lowest) + own * look_up(profile(pick, period), time))


def _year_of_days(pick: GroupSampler, day: np.ndarray) -> np.ndarray:
    """For daily rows: the course of the year, days that are special every year, and the turn of the month."""
    course = pick.maybe(0.65, 0.15, 4) * interpolate(profile(pick, 73), day * (73 / 365.25))
    special = decay(pick.events(0.02, 364) * pick.normal(364, alike=1), pick.log_uniform(0.2, 4))[:, ::-1]
    monthly = pick.maybe(0.25, 0.1, 0.7) * interpolate(profile(pick, 30), day * (30 / 30.44))
    return course + pick.maybe(0.5, 0.5, 3) * _on_dates(pick, special, day) + monthly


def _on_dates(pick: GroupSampler, year: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Repeat `[series, 364]` every year: some parts keep their date, and the others their weekday."""
    dated = np.repeat(pick.common(pick.events(0.5, 13)), 28, 1)
    weeks_lost = np.floor(np.floor(day / 365.25) * (1.25 / 7)) * 7
    return look_up(year * dated, (day * (364 / 365.25)).round()) + look_up(year * ~dated, day.round() - weeks_lost)


def _by_cycle(pick: GroupSampler, period: int) -> np.ndarray:
    """Smooth noise that holds for about a cycle."""
    return pick.drift(max(period / 3, 1), 2 * period)
