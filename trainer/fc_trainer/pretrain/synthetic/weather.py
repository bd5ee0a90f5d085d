"""Sensors out of doors: sun, wind, air, rain, rivers and tides."""

import numpy as np

from fc_trainer.pretrain.synthetic.calendars import Calendar, Pace
from fc_trainer.pretrain.synthetic.filters import approach, decay, delay, quantise, softplus, spread, standardise
from fc_trainer.pretrain.synthetic.sampler import GroupSampler
from fc_trainer.pretrain.synthetic.seasons import clock, fixed_season


def solar(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Power or irradiance under passing clouds: zero at night, and capped by some inverters."""
    day = _day(calendar)
    height, summer = _sun(pick, calendar), _summer(pick, calendar)
    clear = np.maximum(height, 0) ** pick.uniform(0.9, 1.7) if day >= 8 else 1 + pick.uniform(0.2, 0.8) * summer
    sky = 0.8 * _fronts(pick, calendar, 0.3, 2) + 0.6 * pick.red_noise(0.3 + day / 40, 0.4 + day / 5)
    cover = 1 / (1 + np.exp(-(sky + pick.uniform(-1.2, 0.6)) * pick.log_uniform(1.5, 5)))
    flicker = np.exp(pick.log_uniform(0.2, 1.6) * cover * (1 - cover) * pick.red_noise(0.3, 3))
    power = clear * (1 - pick.uniform(0.55, 0.95) * min(1, day + 0.2) * cover) * flicker
    power = np.minimum(power, np.where(pick.chance(0.2), pick.uniform(0.6, 0.9) * power.max(1, keepdims=True), np.inf))
    return quantise(power * pick.log_uniform(20, 5000), pick.one_of(0, 0.1, 1.0))


def wind(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Wind speed, its direction, or the power of a turbine or a farm."""
    day = _day(calendar)
    gusts = pick.log_uniform(0.1, 0.5)
    east, north = (
        _fronts(pick, calendar, 0.4, 3) + gusts * pick.red_noise(0.5 + day / 50, 1 + day / 6) for _ in range(2)
    )
    east += pick.uniform(0, 1.2)
    speed = np.hypot(east, north) * pick.uniform(3.5, 6.5)
    speed *= np.exp(pick.maybe(0.7, 0.05, 0.4) * _sun(pick, calendar) - 0.15 * _summer(pick, calendar))
    turbine = np.clip((speed - 3) / 9, 0, 1) ** 2 * (speed < 25)
    turbine *= ~(pick.chance(0.5) & pick.switch(20 * day + 50, day / 3 + 1, 1.2, together=0.2))
    farm = 1 / (1 + (9 / (speed + 0.1)) ** pick.uniform(2.5, 5))
    measured = quantise(speed * np.exp(pick.log_uniform(0.03, 0.25) * pick.noise()), pick.one_of(0, 0.1, 0.5, 1.0))
    direction = quantise(np.degrees(np.arctan2(north, east)) + pick.uniform(0, 360), pick.one_of(1.0, 10.0)) % 360
    capacity = pick.log_uniform(1, 5000)
    return pick.one_of(measured, direction, turbine * capacity, farm * capacity, weights=(0.38, 0.07, 0.25, 0.3))


def air(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Temperature, humidity that saturates at 100, pressure, and the energy that heating and cooling take."""
    day = _day(calendar)
    fronts, clouds = _fronts(pick, calendar, 1, 6), _fronts(pick, calendar, 0.3, 2)
    sun = approach(np.maximum(_sun(pick, calendar), 0) * (1 - 0.6 * np.tanh(clouds)), day * pick.uniform(0.04, 0.2))
    local = approach(pick.red_noise(0.5 + day / 24, 1 + day / 2), 0.1 + day * pick.log_uniform(0.002, 0.04))
    local = pick.log_uniform(0.3, 1.5) * local + pick.log_uniform(0.02, 0.3) * pick.noise()
    year = pick.uniform(2, 14) * _summer(pick, calendar)
    temperature = pick.uniform(0, 20) + year + pick.uniform(1, 4) * fronts + pick.uniform(3, 15) * sun + local
    humidity = pick.uniform(65, 105) + 8 * clouds - pick.uniform(20, 55) * sun - 4 * local - year / 2
    tide = np.sin(4 * np.pi * clock(pick, day) / day) * pick.log_uniform(0.2, 1.2) * (day >= 8)
    pressure = 1013 + pick.uniform(2, 9) * approach(fronts, day / 3) + tide + 0.15 * local
    felt = approach(temperature, day / 4)
    energy = pick.maybe(0.8, 1, 30) + softplus(14 - felt) + pick.maybe(0.4, 0.5, 3) * softplus(felt - 20)
    energy *= np.exp(0.05 * local + pick.maybe(0.7, 0.05, 0.3) * fixed_season(pick, calendar.period))
    reading = pick.one_of(temperature, humidity.clip(3, 100), pressure, energy, weights=(0.42, 0.26, 0.14, 0.18))
    return quantise(reading.astype(float), pick.one_of(0, 0.1, 0.1, 0.1, 1.0))


def pollution(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Concentrations that build up in still air, follow the rush hours, and are swept away by a front."""
    day = _day(calendar)
    source = pick.maybe(0.85, 0.05, 0.6) * fixed_season(pick, calendar.period) - 0.3 * _summer(pick, calendar)
    still = _fronts(pick, calendar, 0.3, 3)
    swept = pick.shared(np.exp(-1.5 * softplus(2 * _fronts(pick, calendar, 0.2, 1) - 1.5)) * 2.5 * day + 0.2, 0.8)
    built = decay(np.ones_like(still), swept)
    latent = source + pick.uniform(0.2, 0.6) * still + pick.uniform(0, 0.7) * standardise(np.log(built))
    latent += pick.log_uniform(0.1, 0.5) * pick.red_noise(0.5 + day / 30, 1 + day / 4)
    latent += pick.log_uniform(0.02, 0.2) * pick.fat_tailed().clip(-6, 10)
    ozone = softplus(2 - latent / spread(latent) + 2 * _sun(pick, calendar))
    level = np.where(pick.chance(0.8), np.exp(latent), ozone) * pick.log_uniform(3, 100)
    return quantise(level, pick.one_of(0, 0.1, 1.0))


def rivers(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Rain, and the flow, level or soil moisture that it feeds: a fast rise, and a slow recession."""
    day = min(_day(calendar), 60)
    wet = pick.red_noise(0.4 + day / 8, 1.5 + day) + pick.maybe(0.7, 0.1, 0.6) * _summer(pick, calendar)
    wet += pick.uniform(-1.7, -0.9) + (0.9 if day <= 1 else 0) + (1 if day < 1 else 0)
    rain = np.maximum(wet, 0) ** 1.3 * np.exp(0.6 * pick.normal(alike=0.8))
    quick = (1 + day / 4) * pick.log_uniform(0.5, 8)
    runoff = delay(approach(rain, quick * pick.log_uniform(0.05, 0.6)), pick.uniform(0, 2 + day / 4))
    flow = approach(runoff, quick) + pick.log_uniform(0.2, 2) * approach(runoff, quick * pick.log_uniform(5, 40))
    flow = (flow / (flow.mean(1, keepdims=True) + 1e-9) + pick.log_uniform(0.01, 1)) ** pick.uniform(0.4, 1.7)
    flow *= np.exp(pick.maybe(0.6, 0.002, 0.03) * pick.noise() + pick.maybe(0.2, 0.01, 0.1) * _sun(pick, calendar))
    gauge = quantise(flow * pick.log_uniform(1, 500), pick.one_of(0, 0.01, 0.1, 1.0))
    return pick.one_of(quantise(rain * 6, pick.one_of(0.1, 0.2, 1.0)), gauge, weights=(0.25, 0.75))


def tides(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """The main constituents, whose periods in hours do not divide a day, and the surge."""
    day = calendar.day if calendar.pace == Pace.INTRADAY else pick.common(pick.log_uniform(24, 240))
    hours = clock(pick, 240) * (24 / day) + pick.uniform(0, 2)
    level = pick.log_uniform(0.02, 0.4) * pick.drift(12, 300) + pick.log_uniform(0.002, 0.03) * pick.noise()
    for period, size in ((12.4206, 1), (12, 0.3), (12.6583, 0.2), (23.9345, 0.25), (25.8193, 0.18), (6.2103, 0.04)):
        turn = 2 * np.pi * (hours / period % 1).astype(np.float32) + pick.common(pick.uniform(0, 7))
        level += size * pick.log_uniform(0.4, 2.5) * np.sin(turn)
    return level + pick.maybe(0.7, 1, 5)


def _day(calendar: Calendar) -> float:
    """Rows in a day: under 1 for weekly and slower rows."""
    return {Pace.SLOW: 1 / 30, Pace.WEEKLY: 1 / 7, Pace.DAILY: 1}.get(calendar.pace, calendar.day)


def _fronts(pick: GroupSampler, calendar: Calendar, shortest: float, longest: float) -> np.ndarray:
    """Weather of unit size that lasts so many days, and that a group mostly shares."""
    day = _day(calendar)
    shocks = pick.normal(alike=1, lag=int(day / 8))
    shocks[:, 0] = 0
    memory = 0.2 + day * pick.common(pick.log_uniform(shortest, longest))
    return standardise(approach(decay(shocks, memory), memory * pick.common(pick.log_uniform(0.02, 0.3))))


def _summer(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """1 at midsummer and -1 at midwinter."""
    return np.cos(2 * np.pi * (pick.time / calendar.year + pick.time_of_year), dtype=np.float32) * (calendar.year > 1)


def _sun(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """The sine of the sun's height; zeros where a row is a day or more."""
    if calendar.pace < Pace.INTRADAY:
        return np.zeros((pick.count, pick.rows), np.float32)
    latitude, tilt = 0.2 + 0.8 * pick.latitude, 0.41 * _summer(pick, calendar)
    hour = np.cos(2 * np.pi * ((pick.time / calendar.day + pick.time_of_day) % 1), dtype=np.float32)
    return np.sin(latitude) * np.sin(tilt) + np.cos(latitude) * np.cos(tilt) * hour
