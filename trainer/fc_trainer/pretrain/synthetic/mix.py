"""Draws of synthetic series: a calendar, a family, and for each group one of the family's recipes."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from fc_trainer.pretrain.draw import Draw
from fc_trainer.pretrain.synthetic import general
from fc_trainer.pretrain.synthetic.calendars import Calendar, draw_calendar
from fc_trainer.pretrain.synthetic.damage import damage
from fc_trainer.pretrain.synthetic.sampler import GroupSampler

type Recipe = Callable[[GroupSampler, Calendar], np.ndarray]
type Weights = tuple[float, float, float, float, float]  # For each `Pace`: slow, weekly, daily, intraday, sensor.


class Family(NamedTuple):
    weights: Weights
    faults: float  # How often its readings go wrong; see `damage`.
    recipes: dict[Recipe, Weights]


FAMILIES = {
    "general": Family(
        (60, 50, 46, 42, 30),
        0.8,
        {general.composite: (95, 95, 90, 98, 70), general.traded_prices: (5, 5, 10, 2, 30)},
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
    values = damage(rng, np.concatenate(parts, dtype=float), group, family.faults)
    return Draw(np.ascontiguousarray(values.T), calendar.seasons, group)


def _shares(table: Collection[Weights], calendar: Calendar) -> np.ndarray:
    weights = np.array([row[calendar.pace] for row in table], float)
    return weights / weights.sum()
