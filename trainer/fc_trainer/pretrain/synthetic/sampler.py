"""Random numbers and elementary processes for groups of related series."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from fc_trainer.pretrain.synthetic.filters import autoregress, delay

# Normals are most of the cost, and reading many from a table takes a third of the time of drawing them.
_NORMALS = ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)


class GroupSampler:
    """Draws a `[series, 1]` parameter or a `[series, rows]` process for `groups` x `size` series.

    Members of a group tend to draw alike, as much as their group's `kinship` says.
    """

    def __init__(self, rng: np.random.Generator, groups: int, size: int, rows: int) -> None:
        self.rng, self.groups, self.size, self.rows, self.count = rng, groups, size, rows, groups * size
        self.time = np.arange(rows)
        self.kinship = (self._each_group() > 0.1) * self._each_group() ** 0.25
        self._apart = np.where(self._each_group() < 0.4, np.float32(0.1), np.float32(0.6))  # Some share most shocks.
        self._lateness = (self._each_group() < 0.2) * self.luck(1)
        # Where and when each group starts, from 0 to 1.
        self.time_of_year, self.latitude, self.time_of_day = (self._each_group() for _ in range(3))

    def uniform(self, low: ArrayLike, high: ArrayLike) -> np.ndarray:
        return np.add(low, np.subtract(high, low) * ndtr(self.normal(1, alike=1))).astype(np.float32)

    def log_uniform(self, low: ArrayLike, high: ArrayLike) -> np.ndarray:
        return np.exp(self.uniform(np.log(low), np.log(high)))

    def chance(self, probability: ArrayLike) -> np.ndarray:
        return np.less(self.uniform(0, 1), probability)

    def maybe(self, probability: float, low: ArrayLike, high: ArrayLike) -> np.ndarray:
        """A log-uniform size for some series, and zero for the others."""
        return self.chance(probability) * self.log_uniform(low, high)

    def sign(self, positive: float = 0.5) -> np.ndarray:
        return np.where(self.chance(positive), np.float32(1), np.float32(-1))

    def one_of(self, *options: ArrayLike, weights: tuple[float, ...] | None = None) -> np.ndarray:
        """One of the options for each series. In half of the groups the members choose freely, like unlike sensors."""
        luck = np.where(self._each_group() < 0.5, self.uniform(0, 1), self.rng.random((self.count, 1)))
        edges = np.cumsum(weights or [1] * len(options))
        return np.select([luck * edges[-1] < edge for edge in edges[:-1]], options[:-1], options[-1])

    def common(self, values: np.ndarray) -> np.ndarray:
        """Give every member the values of its group's first."""
        return np.repeat(values[:: self.size], self.size, 0)

    def shared(self, values: np.ndarray, probability: float) -> np.ndarray:
        """`common` in about this share of the groups."""
        return np.where((self._each_group() < probability) & (self.kinship > 0), self.common(values), values)

    def normal(self, rows: int | None = None, *, alike: float | None = None, lag: int = 0) -> np.ndarray:
        """Standard normals, of which up to `alike` is the group's. Some members meet that up to `lag` rows late."""
        own = self._normals(self.count, rows or self.rows)
        if self.size == 1 or alike == 0:
            return own
        share = self.kinship * (self._each_group() ** self._apart if alike is None else np.float32(alike))
        common = np.repeat(self._normals(self.groups, own.shape[1]), self.size, 0)
        if lag:
            late = self._lateness[:, 0] > 0
            common[late] = delay(common[late], (lag + 1) * self._lateness[late])
        return np.sqrt(share) * common + np.sqrt(1 - share) * own

    def noise(self) -> np.ndarray:
        """Standard normals that no two series share."""
        return self.normal(alike=0)

    def luck(self, rows: int | None = None) -> np.ndarray:
        """Uniform numbers that no two series share."""
        return self.rng.random((self.count, rows or self.rows), np.float32)

    def fat_tailed(self) -> np.ndarray:
        """Shocks of about unit size, some with fat tails and stormy spells."""
        tails, storms = self.maybe(0.7, 0.2, 0.9), self.maybe(0.6, 0.2, 0.9)
        size = tails * self.normal(alike=1) + storms * self.drift(6, 200) - (tails**2 + storms**2) / 2
        return self.normal(lag=4) * np.exp(size)

    def events(self, rate: ArrayLike, rows: int | None = None) -> np.ndarray:
        """True at this rate a row, often for a whole group at once."""
        own = self.luck(rows)
        if self.size == 1:
            return np.less(own, rate)
        share = self.kinship * self._each_group() ** 0.5
        return (own < np.multiply(rate, 1 - share)) | (self.common(self.luck(rows)) < np.multiply(rate, share))

    def drift(self, shortest: float, longest: float, rows: int | None = None) -> np.ndarray:
        """Unit-variance noise with a memory of `shortest` to `longest` rows, smooth over a third of the shortest."""
        rows, stride = rows or self.rows, max(1, int(shortest / 3))
        coarse = self.red_noise(shortest / stride, longest / stride, rows // stride + 3)
        if stride == 1:
            return coarse[:, :rows]
        place, part = np.divmod(np.arange(rows) + self.rng.integers(stride), stride)
        return coarse.take(place, 1) + np.diff(coarse).take(place, 1) * (part / stride).astype(np.float32)

    def red_noise(self, shortest: float, longest: float, rows: int | None = None) -> np.ndarray:
        """Unit-variance AR(1) noise with a memory of `shortest` to `longest` rows."""
        keep = np.exp(-1 / self.log_uniform(shortest, longest).astype(np.float64))
        shocks = self.normal(rows, lag=4)
        shocks[:, 1:] *= np.sqrt(1 - keep**2)
        return autoregress(shocks, keep)

    def spells(self, off: ArrayLike, on: ArrayLike, scatter: ArrayLike = 1.0, *, together: float = 0.4) -> np.ndarray:
        """Number the spells of a state that is off (even) and on (odd) in turn, for these median counts of rows.

        Lengths are log-normal: with a wide `scatter`, the longer a spell has lasted, the longer it will go on.
        """
        cycle = np.add(off, on) * np.ones((self.count, 1))
        lead = (1 + self.luck(1)) * 2 * cycle  # A run-in, so that the first row is like any other.
        count = 2 * int(1.3 * self.rows / cycle.min() + 12)
        lengths = np.where(np.arange(count) % 2, on, off) * np.exp(np.multiply(scatter, self.normal(count)))
        ends = np.clip(np.cumsum(lengths, 1) - lead, 0, self.rows).astype(int)
        ends += (self.rows + 1) * np.arange(self.count)[:, None]
        switches = np.bincount(ends.ravel(), minlength=self.count * (self.rows + 1)).reshape(self.count, -1)
        return self.shared(switches[:, :-1].cumsum(1), together)

    def switch(self, off: ArrayLike, on: ArrayLike, scatter: ArrayLike = 1.0, *, together: float = 0.4) -> np.ndarray:
        """Whether the state of `spells` is on."""
        return self.spells(off, on, scatter, together=together) & 1 == 1

    def counts(self, mean: np.ndarray, shape: np.ndarray) -> np.ndarray:
        """Negative binomial counts; a large `shape` makes them Poisson."""
        return self.rng.poisson(np.clip(mean * self.rng.gamma(shape, 1 / shape, mean.shape), 0, 1e12)).astype(float)

    def _normals(self, count: int, rows: int) -> np.ndarray:
        if count * rows < 2000:
            return self.rng.standard_normal((count, rows), np.float32)
        bits = self.rng.integers(0, 2**64, count * rows // 4 + 1, np.uint64).view(np.uint16)
        return _NORMALS.take(bits[: count * rows]).reshape(count, rows)

    def _each_group(self) -> np.ndarray:
        return np.repeat(self.rng.random((self.groups, 1), np.float32), self.size, 0)
