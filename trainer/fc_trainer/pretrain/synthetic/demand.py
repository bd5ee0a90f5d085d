"""What people buy, catch, read and queue for: counts, waves, bursts and spikes."""

import numpy as np

from fc_trainer.pretrain.synthetic.calendars import Calendar, Pace
from fc_trainer.pretrain.synthetic.filters import (
    age,
    approach,
    bounded_exp,
    decay,
    hold,
    look_up,
    quantise,
    softplus,
    standardise,
)
from fc_trainer.pretrain.synthetic.sampler import GroupSampler
from fc_trainer.pretrain.synthetic.seasons import clock, days_off, fixed_season, season


def slow_sellers(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Mostly zeros: single sales or lumps, at a rate that drifts, with spells out of stock or off the shelf."""
    span = max(calendar.period, 8)
    latent = pick.maybe(0.6, 0.05, 0.5) * fixed_season(pick, calendar.period)
    latent += pick.maybe(0.75, 0.1, 0.9) * pick.drift(2 * span, 40 * span)
    latent += pick.maybe(0.4, 0.1, 0.5) * pick.red_noise(1, span)
    rate = pick.log_uniform(0.03, 5) * np.exp(latent) * _in_stock(pick, span, 0.45)
    lumps = 1 + pick.rng.poisson(pick.log_uniform(0.5, 20) * np.exp(pick.uniform(0, 0.9) * pick.noise()))
    orders = (pick.luck() < rate / (1 + rate)) * lumps * pick.one_of(1, 1, 1, 5, 10, 12)
    return pick.one_of(pick.counts(rate, pick.log_uniform(0.7, 50)), orders, weights=(0.7, 0.3))


def retail(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Sales with promotions and the dips after them, changes of price, stock-outs and closed days."""
    span = max(calendar.period if calendar.pace != Pace.WEEKLY else 4, 4)
    length = pick.log_uniform(1, 1.5 * span)
    offer = pick.switch(length * pick.log_uniform(1.5, 15), length, pick.log_uniform(0.03, 0.8))
    lift = offer * hold(np.exp(0.35 * pick.normal()), ~offer) * pick.maybe(0.75, 0.15, 1.5)
    lift *= np.exp(-age(~offer) / length * pick.maybe(0.5, 0.2, 1))
    latent = lift - pick.maybe(0.4, 0.1, 0.5) * approach(lift, length) * ~offer
    latent += pick.log_uniform(0.04, 0.4) * season(pick, calendar)
    latent += pick.log_uniform(0.04, 0.5) * pick.drift(4 * span, 80 * span)
    latent += pick.maybe(0.4, 0.1, 0.5) * hold(pick.normal(), pick.events(0.02 / span))
    latent += pick.log_uniform(0.03, 0.25) * pick.red_noise(0.4, span)
    mean = pick.log_uniform(3, 5000) * np.exp(latent.clip(-8, 8)) * _in_stock(pick, span, 0.25)
    if calendar.period == 7:
        day = clock(pick, 7)
        mean *= ~(pick.common(pick.chance(0.25)) & ((day % 7 == 6) | pick.common(pick.events(0.02))))
    return pick.counts(mean, pick.log_uniform(5, 500))


def launches(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Life cycles, one after another: a quick or slow take-off, a peak, and a long decline."""
    life = pick.log_uniform(30, 400) * max(1, calendar.period / 24)
    starts = np.diff(pick.spells(life, life, 0.5), prepend=0) > 0
    size = starts * np.exp(0.7 * pick.normal())
    size[:, 0] = 1
    rise = life * pick.log_uniform(0.003, 0.15)
    course = approach(approach(decay(size, life * pick.log_uniform(0.04, 0.6)), rise), rise) + pick.maybe(
        0.6, 0.01, 0.2
    )
    course *= np.exp(pick.maybe(0.7, 0.05, 0.4) * fixed_season(pick, calendar.period) + 0.1 * pick.red_noise(1, 30))
    return pick.counts(course * pick.log_uniform(10, 1e4), pick.log_uniform(8, 1000))


def attention(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Page views and mentions: bursts of every size that fade fast, then slowly, over a base that wanders."""
    span = max(calendar.period, 7) if calendar.pace >= Pace.DAILY else 4
    news = pick.events(pick.log_uniform(0.02, 0.4) / span) * np.exp(
        pick.uniform(0.7, 1.6) * pick.normal().clip(max=3.5)
    )
    if calendar.pace == Pace.DAILY:  # Anniversaries.
        news += (clock(pick, 7) % round(calendar.year) == 0) * pick.maybe(0.2, 2, 40) * np.exp(0.3 * pick.normal())
    memory = span * pick.log_uniform(0.04, 0.4)
    bursts = decay(news, memory) + pick.log_uniform(0.02, 0.25) * decay(news, 8 * memory)
    bursts = approach(bursts, pick.log_uniform(0.1, 0.3 + span / 12))
    latent = pick.maybe(0.85, 0.03, 0.5) * fixed_season(pick, calendar.period)
    latent += pick.log_uniform(0.05, 0.6) * pick.drift(3 * span, 100 * span)
    latent += pick.maybe(0.4, 0.1, 0.7) * hold(pick.normal(), pick.events(0.02 / span))
    latent += pick.log_uniform(0.03, 0.3) * pick.red_noise(0.7, 2 * span)
    mean = pick.log_uniform(1, 1e4) * np.exp(latent) * (1 + pick.log_uniform(0.2, 3) * bursts)
    return pick.counts(mean, pick.log_uniform(5, 500))


def epidemics(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Waves that grow and fade exponentially: one a winter, of varying height and timing, or at their own pace."""
    own_pace = pick.common(pick.chance(0.2 if 12 <= calendar.year < 400 else 1))
    year = np.where(own_pace, pick.common(pick.log_uniform(25, 250)), calendar.year)
    years = (pick.time / year + pick.time_of_year).astype(np.float32)
    count = int(years.max()) + 4
    waves = np.zeros_like(years)
    width, tail = pick.log_uniform(0.025, 0.1), pick.uniform(1, 1.9)
    for presence, delayed in ((1.0, 0), (0.35, 0.15)):  # A second strain comes in some years.
        peak = 0.5 + delayed + (pick.log_uniform(0.02, 0.1) + 0.1 * own_pace) * pick.normal(count, alike=1).clip(-2, 2)
        height = np.exp(pick.log_uniform(0.2, 0.9) * pick.normal(count, alike=1)) * pick.events(presence, count)
        height = np.where(presence < 1, 0.5 * height, np.maximum(height, 0.05))
        broad = width * np.exp(0.2 * pick.normal(count, alike=1))
        for neighbour in (-1, 0, 1):
            which = np.floor(years) + neighbour
            apart = (years - which - look_up(peak, which)) / look_up(broad, which)
            apart = np.where(apart > 0, apart / tail, apart)
            waves += look_up(height, which) * np.exp(1.5 - np.sqrt(2.25 + 2 * apart**2).clip(max=40))
    base = pick.log_uniform(0.002, 0.4) * np.exp(pick.uniform(0, 0.7) * -np.cos(2 * np.pi * years))
    latent = pick.log_uniform(0.04, 0.25) * pick.red_noise(1.5, 20) + pick.maybe(0.6, 0.1, 0.5) * pick.drift(60, 600)
    if calendar.pace == Pace.DAILY:
        latent -= pick.maybe(0.7, 0.05, 1) * days_off(pick, clock(pick, 7) * 7 // calendar.period)
    level = (base + waves) * np.exp(latent)
    cases = pick.counts(level * pick.log_uniform(3, 3e4), pick.log_uniform(20, 2000))
    return pick.one_of(cases, 6 * level * np.exp(pick.log_uniform(0.02, 0.15) * pick.noise()), weights=(0.7, 0.3))


def footfall(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """People and vehicles counted: next to none at night, rush hours on working days, bad weather and events."""
    day = calendar.day
    latent = pick.log_uniform(0.03, 0.25) * pick.red_noise(0.5 + day / 24, day)
    latent += pick.log_uniform(0.03, 0.3) * pick.drift(day, 60 * day)
    latent -= pick.maybe(0.5, 0.3, 1.5) * np.maximum(pick.red_noise(0.5 + day / 12, 1 + day / 2) - 1.2, 0)
    events = approach(pick.switch(day * pick.log_uniform(3, 30), 1 + day / 8, 0.6), 0.1 + day / 40)
    mean = _rush_hours(pick, calendar) * np.exp(latent) * (1 + pick.maybe(0.4, 0.3, 4) * events)
    return pick.counts(mean * pick.log_uniform(3, 5000), pick.log_uniform(10, 1000))


def congestion(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """A road's speed, free until demand nears capacity or there is a crash; or its occupancy or travel time."""
    day = calendar.day
    load = _rush_hours(pick, calendar)
    load *= np.exp(pick.log_uniform(0.05, 0.25) * pick.red_noise(0.5 + day / 30, 1 + day / 3))
    load /= np.quantile(load, 0.9, axis=1, keepdims=True) + 1e-6
    crashes = pick.switch(day * pick.log_uniform(1, 15), 1 + day / 30, 0.7)
    strain = (load * (1 + 0.7 * crashes) - pick.uniform(0.75, 1.3)) * pick.log_uniform(5, 25)
    jam = approach(1 / (1 + np.exp(-strain.clip(-30, 30))), 0.1 + day * pick.log_uniform(0.002, 0.02))
    noise = pick.log_uniform(0.008, 0.05) * (1 + 3 * jam + pick.maybe(0.5, 0.5, 3) * (load < 0.2))
    free = (1 - pick.uniform(0.02, 0.12) * load.clip(max=2)) * (1 - pick.uniform(0.3, 0.8) * jam)
    free *= np.exp(noise * pick.red_noise(0.3, 3))
    speed = quantise(free * pick.uniform(30, 120), pick.one_of(0, 0.1, 1.0))
    return pick.one_of(speed, 0.08 * load / free, pick.log_uniform(50, 1000) / free, weights=(0.55, 0.33, 0.12))


def power_prices(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Demand against a supply curve that is steep at both ends: spikes above, and negative prices below."""
    span = max(calendar.period, 8)
    tight = standardise(season(pick, calendar)) * pick.log_uniform(0.4, 1.3)
    tight += pick.log_uniform(0.3, 1) * pick.red_noise(span / 4, 3 * span)
    tight += pick.log_uniform(0.05, 0.4) * pick.fat_tailed().clip(-8, 8)
    tight = standardise(tight)
    spikes = bounded_exp(pick.uniform(1, 2.5) * (tight.clip(max=4) - pick.uniform(1.5, 2.8)) + 0.5 * pick.normal())
    gluts = pick.maybe(0.5, 0.1, 0.8) * softplus(-3 * (tight + pick.uniform(1.2, 2.2))) / 3
    fuel = np.exp(pick.log_uniform(0.08, 0.5) * pick.drift(5 * span, 80 * span))
    price = 50 * fuel * (1 + pick.uniform(0.1, 0.4) * tight + pick.maybe(0.8, 0.1, 1.5) * spikes - gluts)
    return np.where(pick.chance(0.4), np.maximum(price, 0), price).round(2)


def _in_stock(pick: GroupSampler, span: int, share: float) -> np.ndarray:
    out = pick.switch(span * pick.log_uniform(8, 60), span * pick.log_uniform(0.3, 10), 1.1, together=0.1)
    return ~(out & pick.chance(share))


def _rush_hours(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Activity that peaks near 1: morning and evening peaks on working days, and one broad hump on days off."""
    day, row = np.divmod(clock(pick, calendar.day), calendar.day)
    hour = np.arange(calendar.day, dtype=np.float32) * (24 / calendar.day) + 3  # A day starts in the small hours.

    def hump(earliest: float, latest: float, narrowest: float, widest: float, flat: float = 2) -> np.ndarray:
        apart = np.abs(hour - pick.uniform(earliest, latest)) / pick.log_uniform(narrowest, widest)
        return np.exp(-np.minimum(apart**flat, 40))

    daytime = hump(13, 16, 5, 8, 4) + pick.maybe(0.5, 0.1, 0.7) * hump(12, 13.5, 0.8, 2)
    peaks = pick.maybe(0.8, 0.2, 3) * hump(7, 9, 0.7, 1.7) + pick.maybe(0.85, 0.2, 3) * hump(16.5, 18.5, 0.9, 2.3)
    leisure = pick.log_uniform(0.25, 1.5) * hump(13, 16, 4, 7, 3) + pick.maybe(0.4, 0.05, 0.6) * hump(22, 25, 1.5, 3)
    off = days_off(pick, day) & (calendar.pace == Pace.INTRADAY)
    shape = np.where(off, look_up(leisure, row), look_up(daytime + peaks, row))
    shape *= np.exp(look_up(pick.log_uniform(0.02, 0.15) * pick.normal(7, alike=1), day))
    return shape / (daytime + peaks).max(1, keepdims=True) + pick.maybe(0.85, 0.005, 0.15)
