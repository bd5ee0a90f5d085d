"""Which rows of the history a model reads: a few dozen recent ones, and the same rows again at each of 28 lags."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

LONGEST_BLOCK = 48
WINDOWS = (8, 32)  # The prior steps through the first. The encoder has already read the rows before those.
# Rows counted from the first step ahead: 32 ever sparser ones that reach back 227, the last 32, and a block to come.
_SPARSE = np.arange(32)
PAST_TIMES = -1 - np.concatenate([np.arange(32), 32 + np.round(_SPARSE + 0.17 * _SPARSE**2)]).astype(int)[::-1]
TIMES = np.concatenate([PAST_TIMES, np.arange(LONGEST_BLOCK)])
PAST = len(PAST_TIMES)
FEWEST_READINGS = 3  # Among those past rows. The prior learns from no window with fewer, and serves none.

SHORT_LAGS = (1, 2, 4, 8, 16, 32)
CYCLES, SPARE = 14, 8  # After the short lags: multiples of the first season, then of the second or others.
LAG_COUNT = len(SHORT_LAGS) + CYCLES + SPARE
LAGS_WITHOUT_SEASON = (3, 5, 6, 7, 10, 12, 14, 20, 24, 28, 40, 48, 56, 64, 80, 96, 128, 168, 216, 288, 368, 480)
TRAITS = ("log of the lag", "is a cycle", "is a second cycle", "shift", "log of cycles", "log of the season", "seasons")
WEEKS_A_YEAR = 365.25 / 7


@dataclass(frozen=True)
class Layout:
    """`seasons` holds up to two periods in rows, shortest first.

    A network steps through the last `window` rows, and on through the `block` of steps that one call gives.
    """

    seasons: tuple[int, ...]
    block: int
    window: int = WINDOWS[0]

    @property
    def season(self) -> int:
        return self.seasons[0] if self.seasons else 1

    @property
    def steps(self) -> int:
        return self.window + self.block

    @property
    def shown(self) -> slice:
        """The places in TIMES that a network steps through."""
        return slice(PAST - self.window, PAST + self.block)

    @property
    def context(self) -> int:
        """The rows that the model reads: a whole number of the first season."""
        rows = max(int(self.lags.max()) + WINDOWS[-1], -int(TIMES[0]))
        return math.ceil(rows / self.season) * self.season

    @cached_property
    def lags(self) -> np.ndarray:
        """`[LAG_COUNT]`. A long season has fewer cycles, since each row of the context costs time in every forecast."""
        if not self.seasons:
            return np.array([*SHORT_LAGS, *LAGS_WITHOUT_SEASON])
        cycles = [round(self._period * count) for count in range(1, min(CYCLES, max(3, 4200 // self.season)) + 1)]
        spare = itertools.chain(self._second_lags(cycles), self._other_lags(cycles))
        return np.array([*SHORT_LAGS, *cycles, *itertools.islice(spare, CYCLES + SPARE - len(cycles))])

    @cached_property
    def traits(self) -> np.ndarray:
        """`[LAG_COUNT, TRAITS]`: what the encoder is told of each lag. Each lies between about -1 and 2."""
        cycles = np.round(self.lags / self._period)
        shift = (self.lags - np.round(cycles * self._period)) * (cycles > 0)
        columns = [
            np.log(self.lags) / 3 - 1,
            (shift == 0) * (cycles > 0) * bool(self.seasons),
            np.any([self.lags % second == 0 for second in self.seasons[1:]], 0),
            np.sign(shift),
            np.log1p(cycles) / 2 * bool(self.seasons),
            np.log(self.season) / 2 - 1,
            len(self.seasons) - 1,
        ]
        return np.stack(np.broadcast_arrays(*columns), 1).astype(np.float32)

    @property
    def _period(self) -> float:
        return WEEKS_A_YEAR if self.season == 52 else self.season

    def _second_lags(self, cycles: list[int]) -> Iterator[int]:
        for second in self.seasons[1:]:
            multiples = second * np.arange(1, min(8, max(3, 1400 // second)) + 1)
            yield from (int(lag) for lag in multiples if lag not in cycles)
            if second > 2 * CYCLES * self.season:  # A year of days: the same date, and the weeks on either side.
                yield from (second + 1, second - self.season, second + self.season, 2 * second + 2)

    def _other_lags(self, cycles: list[int]) -> Iterator[int]:
        """Older cycles of a short season. A long one may come a little early or late, so: its neighbouring rows."""
        if self.season <= 12:
            yield from (self.season * count for count in (16, 18, 20, 23, 26, 30, 34, 39))
        for distance in itertools.count(max(1, self.season // 48), max(1, self.season // 48)):
            yield from (lag + side for lag in cycles[:2] for side in (-distance, distance))
