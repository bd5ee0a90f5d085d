"""The sizes of the window that a model reads."""

import math
from dataclasses import dataclass

LONGEST_BLOCK = 48
WINDOWS = (16, 32, 48)  # The prior reads the first. The features already sum up the rows before those.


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
    def recent(self) -> int:
        """The rows from which the level and the size of a usual error are taken."""
        return 48 if self.season <= 12 else 64

    @property
    def steps(self) -> int:
        return self.window + self.block

    def cycles(self, period: int) -> int:
        """How many earlier cycles of `period` are summarised for each step."""
        if period != self.season:
            wanted = min(8, max(3, 1400 // period))
        else:
            wanted = 20 if period <= 7 else min(14, max(3, 4200 // period))
        return wanted + (self.block - 1) // period

    @property
    def context(self) -> int:
        """The rows that the model reads: a whole number of the first season."""
        rows = self.recent + max((period * self.cycles(period) for period in self.seasons), default=144)
        return math.ceil(rows / self.season) * self.season
