"""Draws of synthetic series: a calendar, a family, and for each group one of the family's recipes."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from fc_trainer.pretrain.draw import Draw
from fc_trainer.pretrain.synthetic import aggregates, demand, devices, everyday, general, processes, residuals, weather
from fc_trainer.pretrain.synthetic.calendars import Calendar, draw_calendar
from fc_trainer.pretrain.synthetic.damage import damage
from fc_trainer.pretrain.synthetic.relations import relate
from fc_trainer.pretrain.synthetic.sampler import GroupSampler

type Recipe = Callable[[GroupSampler, Calendar], np.ndarray]
type Weights = tuple[float, float, float, float, float]  # For each `Pace`: slow, weekly, daily, intraday, sensor.


class Family(NamedTuple):
    weights: Weights
    faults: float  # How often its readings go wrong; see `damage`.
    recipes: dict[Recipe, Weights]


FAMILIES = {
    "general": Family(
        (65, 48, 47, 42, 26),
        0.8,
        {
            general.composite: (45, 60, 58, 53, 43),
            general.disturbed: (5, 16, 17, 17, 32),
            general.traded_prices: (3, 4, 8, 2, 22),
            aggregates.economy: (45, 13, 3, 0, 0),
            aggregates.load: (2, 7, 14, 28, 3),
        },
    ),
    "devices": Family(
        (2, 7, 12, 29, 46),
        1.3,
        {
            devices.idle: (15, 8, 10, 9, 16),
            devices.set_points: (20, 8, 6, 6, 11),
            devices.thermostat: (0, 0, 0, 4, 8),
            devices.on_off: (3, 3, 5, 6, 6),
            devices.rooms: (0, 0, 0, 12, 6),
            devices.appliances: (0, 0, 2, 9, 5),
            devices.tanks: (5, 6, 6, 4, 6),
            devices.counters: (20, 12, 9, 5, 6),
            devices.servers: (0, 2, 5, 8, 7),
            devices.motion: (0, 3, 3, 3, 15),
            weather.solar: (5, 6, 5, 7, 1),
            weather.wind: (2, 5, 7, 6, 3),
            weather.air: (20, 27, 20, 12, 4),
            weather.pollution: (3, 8, 8, 5, 1),
            weather.rivers: (7, 14, 18, 5, 4),
            weather.tides: (0, 0, 0, 1, 1),
        },
    ),
    "demand": Family(
        (6, 23, 17, 11, 4),
        0.4,
        {
            demand.slow_sellers: (45, 22, 33, 10, 30),
            demand.retail: (22, 27, 28, 4, 5),
            demand.launches: (10, 5, 4, 1, 10),
            demand.attention: (9, 8, 22, 9, 25),
            demand.epidemics: (12, 36, 9, 0, 10),
            demand.footfall: (0, 0, 0, 40, 0),
            demand.congestion: (0, 0, 0, 21, 5),
            demand.power_prices: (2, 2, 4, 15, 15),
        },
    ),
    "everyday": Family(
        (14, 9, 10, 6, 11),
        0.5,
        {
            everyday.lines: (14, 14, 14, 14, 15),
            everyday.growth: (17, 10, 8, 3, 6),
            everyday.turns: (17, 14, 10, 7, 12),
            everyday.saturation: (5, 5, 4, 2, 4),
            everyday.shifts: (20, 27, 35, 38, 30),
            everyday.peaks: (14, 13, 10, 9, 4),
            everyday.repeats: (7, 9, 10, 18, 11),
            everyday.twins: (6, 8, 9, 9, 18),
        },
    ),
    "residuals": Family((2, 6, 10, 8, 2), 0.4, {residuals.leftovers: (1, 1, 1, 1, 1)}),
    "processes": Family(
        (11, 8, 6, 4, 13),
        0.7,
        {
            processes.gaussian_process: (25, 40, 45, 55, 50),
            processes.arima: (40, 35, 35, 30, 40),
            processes.ets: (35, 25, 20, 15, 10),
        },
    ),
}
KINDS = tuple(FAMILIES)


def synthetic(rng: np.random.Generator, size: int, kinds: Collection[str] = KINDS) -> Draw:
    """About `size` values, of one calendar and one of these `kinds`."""
    if not kinds or not set(kinds) <= set(KINDS):
        raise ValueError(f"kinds must be some of {', '.join(KINDS)}, not {sorted(kinds)}")
    calendar = draw_calendar(rng, size // 8)
    families = [family for kind, family in FAMILIES.items() if kind in kinds]
    family = families[rng.choice(len(families), p=_shares([each.weights for each in families], calendar))]
    group = int(rng.choice([1, 2, 4, 8], p=[0.25, 0.2, 0.3, 0.25]))
    groups = 8 * max(1, round(size / calendar.rows / 8)) // group
    counts = rng.multinomial(groups, _shares(family.recipes.values(), calendar))
    parts = [
        recipe(GroupSampler(rng, int(count), group, calendar.rows), calendar)
        for recipe, count in zip(family.recipes, counts, strict=True)
        if count
    ]
    values = damage(rng, relate(rng, np.concatenate(parts, dtype=float), group), group, family.faults)
    values[np.abs(values) < 1e-12] = 0  # What is left of a decay.
    return Draw(np.ascontiguousarray(values.T), calendar.seasons, group)


def _shares(table: Collection[Weights], calendar: Calendar) -> np.ndarray:
    weights = np.array([row[calendar.pace] for row in table], float)
    return weights / weights.sum()
