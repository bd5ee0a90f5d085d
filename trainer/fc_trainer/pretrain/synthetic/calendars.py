"""How often the rows come, how many there are, and which seasons the model is told."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np


class Pace(IntEnum):
    """The kinds of sampling, which decide what sort of series is likely."""

    SLOW = 0  # Years, quarters and months.
    WEEKLY = 1
    DAILY = 2
    INTRADAY = 3
    SENSOR = 4  # Finely sampled, with no calendar.


class Calendar(NamedTuple):
    pace: Pace
    period: int  # The first season of the values; 1 for none.
    seasons: tuple[int, ...]  # What the model is told.
    rows: int

    @property
    def day(self) -> int:
        """Rows in a day, or in whichever cycle stands in for it. Without one, a window sees only part of a day."""
        return self.period if self.period > 1 else 1500

    @property
    def year(self) -> float:
        """Rows in a year, and 1 for yearly figures."""
        if self.pace == Pace.SLOW:
            return self.period
        return {Pace.WEEKLY: 52.18, Pace.DAILY: 52.18 * self.period}.get(self.pace, 365.25 * self.day)


# Share of the draws, pace, seasons, and the most rows that the model reads. A season of 0 stands for any other.
_CALENDARS = (
    (0.07, Pace.SLOW, (), 200),  # More is read, but few yearly figures go back so far.
    (0.08, Pace.SENSOR, (), 512),
    (0.06, Pace.SLOW, (4,), 160),
    (0.16, Pace.SLOW, (12,), 480),
    (0.09, Pace.WEEKLY, (52,), 728),
    (0.12, Pace.DAILY, (7, 364), 1092),
    (0.02, Pace.DAILY, (5, 260), 780),
    (0.20, Pace.INTRADAY, (24, 168), 1344),
    (0.045, Pace.INTRADAY, (48, 336), 1344),
    (0.04, Pace.INTRADAY, (96, 672), 2016),
    (0.035, Pace.INTRADAY, (144, 1008), 3024),
    (0.033, Pace.INTRADAY, (288, 2016), 4032),
    (0.007, Pace.INTRADAY, (1440, 10080), 8640),
    (0.04, Pace.SENSOR, (0,), 0),
)
FEWEST_ROWS = 120


def draw_calendar(rng: np.random.Generator, most_rows: int) -> Calendar:
    _, pace, seasons, context = _CALENDARS[rng.choice(len(_CALENDARS), p=[each[0] for each in _CALENDARS])]
    period = seasons[0] if seasons else 1
    if period == 0:
        period = _any_period(rng, 2, 200)
        pace, seasons = Pace.SLOW if period < 14 and rng.random() < 0.6 else pace, (period,)
        context = period * (40 if period <= 12 else 14)
    elif pace == Pace.SENSOR and rng.random() < 0.35:  # A cycle that is not told.
        period = _any_period(rng, 5, 400)
    elif period == 1 and rng.random() < 0.05:
        period = int(rng.choice([4, 7, 12]))
    elif seasons and rng.random() < 0.012:  # A season that is told, and another or none in the values.
        pace, period = Pace.SENSOR, int(rng.choice([1, _any_period(rng, 3, 200)]))
    # Short draws hold more distinct series, and leave room for growth too fast to go on for long.
    length = rng.uniform(0.3, 1.1) if rng.random() < (0.4 if pace == Pace.SLOW else 0.25) else rng.uniform(1.3, 2.3)
    rows = max(FEWEST_ROWS, min(int(context * length) + 48, most_rows))
    if len(seasons) == 2 and (rng.random() < 0.12 or rows < 1.2 * seasons[1]):
        seasons = seasons[:1]
    return Calendar(pace, period, seasons, rows)


def _any_period(rng: np.random.Generator, shortest: int, longest: int) -> int:
    return int(shortest * (longest / shortest) ** rng.random())
