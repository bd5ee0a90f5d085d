"""Series at large: a season, a trend, swings and noise, added or multiplied."""

import numpy as np

from fc_trainer.pretrain.synthetic.calendars import Calendar, Pace
from fc_trainer.pretrain.synthetic.filters import approach, autoregress, bounded_exp, decay, spread, standardise
from fc_trainer.pretrain.synthetic.links import observe
from fc_trainer.pretrain.synthetic.sampler import GroupSampler
from fc_trainer.pretrain.synthetic.seasons import season


def composite(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    intraday = calendar.pace == Pace.INTRADAY
    pattern = season(pick, calendar) * (pick.maybe(0.9, 0.25, 4) if intraday else pick.maybe(0.78, 0.15, 3))
    course = trend(pick, calendar) * (1 if calendar.pace == Pace.SLOW else pick.log_uniform(0.08, 1))
    quiet = np.where(pick.chance(0.5), pick.log_uniform(0.15, 0.7), 1)
    movement = pattern + quiet * (swings(pick, calendar.period) + noise(pick, calendar, pattern))
    return observe(pick, calendar, movement + course * np.sqrt(quiet))


def traded_prices(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """A random walk with fat tails and stormy spells: its past says nothing about its direction."""
    storms = pick.log_uniform(0.1, 0.6) * pick.drift(10, 150) + pick.log_uniform(0.1, 0.5) * pick.normal()
    daily = 0.012 * pick.log_uniform(0.2, 3)
    step = daily * {Pace.SLOW: 4, Pace.WEEKLY: 2, Pace.DAILY: 1}.get(calendar.pace, 0.15)
    returns = step * pick.normal(alike=0.9) * np.exp(storms)
    if calendar.period == 7:  # Some markets rest at the weekend.
        returns *= ~(pick.common(pick.chance(0.3)) & (pick.time % 7 >= 5))
    walk = np.cumsum(returns, 1, dtype=float)
    return pick.one_of(pick.log_uniform(1, 1000) * bounded_exp(walk), returns, walk, weights=(0.85, 0.07, 0.08))


def disturbed(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """A measured quantity with inertia: calm for long, restless for spells, and knocked by events that wear off."""
    span = max(calendar.period, 12)
    unrest = np.exp(pick.log_uniform(0.3, 1.3) * pick.drift(4, 10 * span))
    pushes = decay(pick.fat_tailed() * unrest, pick.maybe(0.7, 0.3, 6) + 0.05)
    pushes[:, 0] = 0
    latent = standardise(decay(pushes, span * pick.log_uniform(0.4, 40)))
    for presence in (0.6, 0.3):
        knocks = pick.events(pick.log_uniform(0.02, 1) / span) * np.exp(0.8 * pick.normal())
        knocks = approach(decay(knocks, span * pick.log_uniform(0.03, 2)), pick.log_uniform(0.1, 2))
        latent += pick.maybe(presence, 0.2, 2.5) * pick.sign() * knocks
    cycle = approach(season(pick, calendar, wander=1.5), 0.1 + calendar.period * pick.log_uniform(0.01, 0.1))
    latent += pick.maybe(0.7 if calendar.pace == Pace.INTRADAY else 0.4, 0.05, 1) * cycle
    if calendar.pace in (Pace.WEEKLY, Pace.DAILY):
        latent += pick.maybe(0.6, 0.3, 3) * np.sin(2 * np.pi * (pick.time / calendar.year + pick.time_of_year))
    return observe(pick, calendar, latent + pick.maybe(0.6, 0.005, 0.15) * pick.fat_tailed())


def trend(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Movement that does not come back: growth, walks, and lasting changes of level and of slope."""
    period = calendar.period
    pace = {1: 4, 4: 3, 12: 8}.get(period, period if calendar.pace == Pace.WEEKLY else 3 * period)
    growth = pick.maybe(0.6 if period > 1 else 0.45, 0.02, 1.2) * pick.sign(0.75)
    slope = growth * (1 + pick.maybe(0.7, 0.2, 1.5) * pick.drift(2 * pace, 30 * pace))
    slope += pick.maybe(0.3, 0.03, 0.7) * pick.drift(max(1, pace / 4), 5 * pace)
    slope += pick.maybe(0.15, 0.05, 0.8) * decay(pick.events(1 / (25 * pace)) * pick.normal(), 60 * pace)
    steps = slope / pace + pick.maybe(0.7, 0.05, 1.5 if period > 1 else 4) * pick.fat_tailed() / pace**0.5
    jumps = pick.events(pick.log_uniform(0.5, 4) / (30 * pace)) * pick.normal()
    return np.cumsum(steps + pick.maybe(0.35, 0.5, 5) * jumps, 1, dtype=float)


def swings(pick: GroupSampler, period: int) -> np.ndarray:
    """Movement that comes back: weather, business cycles, bursts of attention, spells in another state."""
    span = max(period, 8)
    often = 0.85 if period >= 20 else 0.5
    quick = pick.maybe(often, 0.08, 1.3) * pick.red_noise(0.7 + span / 30, span / 1.5)
    slow = pick.maybe(often - 0.1, 0.08, 1.3) * pick.red_noise(span / 2, 10 * span)
    slow += pick.maybe(0.35, 0.1, 1) * pick.drift(8 * span, 60 * span)
    smooth = standardise(approach(pick.red_noise(1, span), pick.log_uniform(0.7, span / 3)))
    speed = 2 * np.pi / pick.log_uniform(max(5, 1.5 * period), 12 * span)
    turn = np.cumsum(speed * (1 + pick.log_uniform(0.03, 0.8) * pick.drift(3, 30)), 1) + pick.uniform(0, 7)
    cycle = pick.maybe(0.15 if period > 1 else 0.25, 0.2, 2.5) * np.sin(turn)
    bursts = pick.events(pick.log_uniform(0.003, 0.04)) * np.exp(0.6 * pick.normal())
    rare = pick.maybe(0.35, 0.4, 4) * pick.sign(0.65) * decay(bursts, pick.log_uniform(0.3, span))
    spells = pick.drift(span, 8 * span) > pick.uniform(0, 1.5)
    rare += pick.maybe(0.08, 0.5, 4) * pick.sign() * spells
    rough = (quick + slow) * np.exp(pick.maybe(0.4, 0.2, 0.6) * pick.drift(span / 2, 10 * span))
    # Heat, water and crowds have inertia, so their changes carry over into the next rows.
    rough = approach(rough + rare, pick.maybe(0.6 if period >= 20 else 0.2, 0.5, 1.5 + span / 16) + 0.05)
    return rough + pick.maybe(often - 0.3, 0.1, 2) * smooth + cycle


def noise(pick: GroupSampler, calendar: Calendar, pattern: np.ndarray) -> np.ndarray:
    """Surprises: some skewed, some that reach into the next row, some that grow with the season's `pattern`."""
    period, shocks = calendar.period, pick.fat_tailed()
    shocks += pick.maybe(0.2, 0.05, 0.4) * pick.sign(0.67) * (np.minimum(shocks**2, 16) - 1)
    shocks += pick.chance(0.25) * pick.uniform(-0.6, 0.7) * np.roll(shocks, 1, 1)
    shocks = decay(shocks, pick.maybe(0.45, 0.4, 4) + 0.05) / pick.log_uniform(1, 2)
    shocks *= np.exp(pick.maybe(0.3, 0.15, 0.6) * np.clip(pattern / spread(pattern), -2, 2))
    if period > 1:
        keep = pick.uniform(0.5, 0.98)
        shocks += pick.maybe(0.4 if period <= 12 else 0.15, 0.3, 1.5) * echo(pick.normal(), period, keep, unit=True)
    size = pick.log_uniform(0.01, 0.8) if calendar.pace >= Pace.INTRADAY else pick.log_uniform(0.06, 1.5)
    return shocks * size * np.where(pick.chance(0.3 if period == 1 else 0.06), np.float32(0.05), 1)


def echo(shocks: np.ndarray, period: int, keep: np.ndarray, *, unit: bool = False) -> np.ndarray:
    """A seasonal autoregression: `keep` of each value returns a cycle later. `unit` keeps the shocks' variance."""
    count, rows = shocks.shape
    cycles = np.pad(shocks, ((0, 0), (0, -rows % period))).reshape(count, -1, period)
    if unit:
        cycles[:, 1:] *= np.sqrt(1 - keep**2)[..., None]
    by_phase = autoregress(cycles.swapaxes(1, 2).reshape(count * period, -1), np.repeat(keep, period, 0))
    return by_phase.reshape(count, period, -1).swapaxes(1, 2).reshape(count, -1)[:, :rows]
