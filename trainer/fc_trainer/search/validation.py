"""Rolling-origin validation on the last rows, which no candidate has learned from when it is scored."""

import copy
from functools import cached_property

import numpy as np

from fc_runtime.metrics import mean_over, naive_error
from fc_trainer.pipeline.intermittent import Intermittent, describe_rests
from fc_trainer.pipeline.layout import Layout
from fc_trainer.problem import Problem
from fc_trainer.search.preprocessing import RECENT_ROWS, plain_preprocessor, prepare_at

COLUMNS = 800  # Windows times series that one scoring takes in.


class Validation:
    """Forecasts here are `[horizon, windows, modelled]`. Windows overlap, and the last ones run past the data's end."""

    def __init__(self, problem: Problem, season: int, block: int) -> None:
        self.problem, self.season = problem, season
        seen = np.flatnonzero(np.isfinite(problem.values[:, problem.modelled[problem.targets]]).any(1))
        # A long stretch meets more than one mood of the data, which matters more than keeping every row for training.
        wanted = max(problem.horizon, min(len(seen) // 5, max(50 * problem.horizon, 10 * season, 300)))
        held_out = seen[-max(2, min(wanted, len(seen) // 3)) :]
        self.cutoff = int(held_out[0])
        self.origins_before = len(seen) - len(held_out)
        self.horizon = min(problem.horizon, len(problem.values) - self.cutoff)
        count = int(np.clip(COLUMNS // len(problem.modelled) // -(-self.horizon // block), 2, 200))
        # Steps of the golden ratio spread the origins evenly, and over all phases of any season.
        usable = held_out[: len(held_out) - self.horizon // 2]
        places = (np.arange(count) * 0.6180339887 % 1 * len(usable)).astype(int)
        self.origins = usable if len(usable) <= count else usable[np.unique(places)]
        self.actual = problem.rows(self.origins, self.horizon)[..., problem.modelled].transpose(1, 0, 2)
        self.scale = naive_error(problem.values[-RECENT_ROWS:, problem.modelled], season)
        # Roughly how many independent errors each series gives: those of neighbouring steps and windows run together.
        self.independent = min(len(held_out), len(self.origins) * self.horizon) / max(1, self.horizon / 3)

    def split(self, columns: int) -> list[Validation]:
        """Parts that are to be forecast and not scored, each of one window or of those that fit in so many columns."""
        self.intermittent  # noqa: B018
        count = min(-(-len(self.origins) * len(self.problem.modelled) // max(columns, 1)), len(self.origins))
        parts = [copy.copy(self) for _ in range(count)]
        for part, places in zip(parts, np.array_split(np.arange(len(self.origins)), count), strict=True):
            part.origins, part.actual = self.origins[places], self.actual[:, places]
        return parts if count > 1 else [self]

    @property
    def evidence(self) -> float:
        """The same for all the targets, which are seldom independent of each other."""
        return self.independent * len(self.problem.targets) ** 0.6

    @cached_property
    def importance(self) -> np.ndarray:
        """What each absolute error adds to the score: nothing for a gap or a covariate."""
        counts = np.isfinite(self.actual) & np.isfinite(self.scale)
        counts[..., np.setdiff1d(np.arange(counts.shape[2]), self.problem.targets)] = False
        weight = counts / np.maximum(counts.sum(1, keepdims=True), 1) / np.maximum(counts.any(1).sum(0), 1)
        return weight / np.nan_to_num(self.scale, nan=1) / max(counts.any((0, 1)).sum(), 1)

    def by_series(self, losses: np.ndarray) -> np.ndarray:
        """Mean scaled losses, in which every step ahead counts the same."""
        return mean_over(mean_over(losses, 1), 0) / self.scale

    def mean(self, losses: np.ndarray) -> float:
        return float(np.sum(losses * self.importance, where=self.importance > 0))

    @cached_property
    def intermittent(self) -> np.ndarray:
        """For each series, by the model's own rule, at the cutoff or at the end."""
        problem, series, rests = self.problem, self.problem.panel.series, self.rests
        if not ((problem.values[-RECENT_ROWS:, problem.modelled] == 0).any() or np.isfinite(rests.ceiling).any()):
            return np.zeros(series, bool)
        plain = plain_preprocessor(problem, Layout((self.season,) * (self.season > 1), 1), len(problem.values))
        prepared = prepare_at(problem, plain, np.array([self.cutoff, len(problem.values)]), 1)
        return rests.forecast(prepared).share.numpy().reshape(2, series).max(0) > 0.5

    @cached_property
    def rests(self) -> Intermittent:
        return describe_rests(self.problem.values[-RECENT_ROWS:, self.problem.modelled])

    @cached_property
    def squared(self) -> np.ndarray:
        """What an intermittent series' squared error is multiplied by, to be about as large as an absolute one."""
        recent = self.problem.values[-RECENT_ROWS:, self.problem.modelled]
        variance = mean_over((recent - mean_over(recent, 0)) ** 2, 0) if self.intermittent.any() else 1
        return np.nan_to_num(self.intermittent * self.scale / (2 * variance + 1e-300))

    def losses(self, forecast: np.ndarray) -> np.ndarray:
        """Absolute errors. Those of an intermittent series are squared, or a forecast of all zeros would win."""
        miss = np.abs(forecast - self.actual)
        return np.where(self.intermittent, miss * miss * self.squared, miss) if self.intermittent.any() else miss

    def score(self, forecast: np.ndarray) -> float:
        """MASE over the targets, but for the intermittent ones."""
        return self.mean(self.losses(forecast)) if np.isfinite(forecast).all() else np.inf

    def better(self, challenger: np.ndarray, holder: np.ndarray, burden: float = 1.0) -> bool:
        """Whether the gain is more than `burden` times what luck would give two forecasts that lie so far apart."""
        luck = self.mean(np.abs(challenger - holder)) / np.sqrt(self.evidence)
        return self.score(holder) - self.score(challenger) > burden * luck

    def gain_by_series(self, challenger: np.ndarray, holder: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gain, and what luck would give."""
        gain = self.by_series(self.losses(holder) - self.losses(challenger))
        return gain, self.by_series(np.abs(challenger - holder)) / np.sqrt(self.independent)
