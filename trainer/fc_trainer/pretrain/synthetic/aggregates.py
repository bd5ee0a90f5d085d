"""Totals over many people, in which chance averages out: economic figures, and the load on grids and networks."""

import numpy as np

from fc_trainer.pretrain.synthetic.calendars import Calendar, Pace
from fc_trainer.pretrain.synthetic.filters import approach, bounded_exp, decay, quantise, softplus, standardise
from fc_trainer.pretrain.synthetic.sampler import GroupSampler
from fc_trainer.pretrain.synthetic.seasons import season


def economy(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Growth at a rate that wanders, booms and recessions, and a season in proportion. Rates are by the year."""
    year = calendar.year
    usual = pick.log_uniform(0.012, 0.13)
    lasting = pick.log_uniform(0.3, 1.3) * pick.drift(5 * year, 50 * year)
    growth = usual * (pick.chance(0.85) * pick.sign(0.88) + lasting)
    risk = usual**0.5 * pick.log_uniform(0.06, 0.6)
    growth += pick.maybe(0.75, 0.3, 1.5) * risk * pick.red_noise(0.25 * year, 2.5 * year)
    steps = growth / year + pick.log_uniform(0.2, 1.2) * risk / year**0.5 * pick.fat_tailed()
    course = np.cumsum(steps, 1, dtype=float)
    course -= course.mean(1, keepdims=True)
    course *= np.minimum(1, 22 / np.abs(course).max(1, keepdims=True))

    slumps = pick.shared(pick.events(pick.log_uniform(0.03, 0.15) / year) * np.exp(0.8 * pick.normal()), 0.7)
    slumps = approach(decay(slumps, year * pick.log_uniform(0.25, 5)), year * pick.log_uniform(0.01, 0.7))
    cycle = approach(pick.red_noise(year / 2, 4 * year), year * pick.log_uniform(0.1, 1))
    passing = risk * (pick.maybe(0.55, 0.3, 2) * cycle - pick.maybe(0.55, 1, 6) * slumps * pick.sign(0.85))
    passing += pick.maybe(0.7, 0.08, 1.2) * risk * pick.fat_tailed()
    passing += pick.maybe(0.65, 0.2, 3.5) * risk * season(pick, calendar)
    level = pick.log_uniform(10, 1e5) * bounded_exp(course + passing.clip(-3, 3))
    # Some quantities grow by amounts rather than by shares, and rates such as unemployment do not grow.
    by_amounts = (course - course.min(1, keepdims=True) + pick.log_uniform(0.1, 2)) * 100 + 100 * passing
    rate = quantise(5 * np.exp((course - approach(course, 10 * year) + passing).clip(-3, 3)), pick.one_of(0, 0.01, 0.1))
    return pick.one_of(level, by_amounts, rate, weights=(0.7, 0.2, 0.1))


def load(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """A season that repeats closely, at a level that the weather moves smoothly, with little noise."""
    day = calendar.period if calendar.pace >= Pace.INTRADAY else 2
    pattern = standardise(approach(season(pick, calendar, wander=0.4), 0.05 + day * pick.maybe(0.7, 0.005, 0.04)))
    weather = approach(pick.red_noise(day, 12 * day), day * pick.log_uniform(0.1, 1.5))
    hours = approach(pick.red_noise(0.5 + day / 12, 1 + day), 0.3 + day * pick.log_uniform(0.003, 0.06))
    unrest = pick.log_uniform(0.15, 1.5)
    gain = 1 + pick.maybe(0.7, 0.03, 0.25) * weather * pick.sign(0.75)
    latent = (pattern - pattern.min(1, keepdims=True)) * gain + pick.log_uniform(0.1, 1) * unrest * weather
    latent += pick.maybe(0.7, 0.1, 1.5) * pick.drift(15 * day, 200 * day)
    small = pick.log_uniform(0.08, 0.4) * hours + pick.log_uniform(0.01, 0.12) * pick.fat_tailed()
    dips = pick.switch(day * pick.log_uniform(8, 80), 1 + day * pick.log_uniform(0.01, 0.3)) * pick.maybe(0.25, 0.1, 1)
    latent += unrest * small * np.exp(pick.maybe(0.6, 0.1, 0.5) * pattern.clip(-2, 2))
    total = np.where(pick.chance(0.7), softplus(4 * (latent + pick.log_uniform(0.5, 15))), np.exp(0.3 * latent))
    return total * (1 - dips) * pick.log_uniform(1, 1e4)
