"""Judge preprocessors by the untuned prior's forecast of the validation windows, which costs no training."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fc_trainer.devices import in_parallel
from fc_trainer.pipeline.preprocessor import Preprocessor
from fc_trainer.search.budget import Budget
from fc_trainer.search.validation import Validation
from fc_trainer.search.windows import Windows

CELLS_AT_ONCE = 1_200_000  # Rows times columns. The pipeline needs about 200 bytes for each.


class Judged(NamedTuple):
    """`seconds`, of a free core, is the yardstick for other work that grows with the data."""

    preprocessor: Preprocessor
    forecast: np.ndarray  # [horizon, windows, modelled]
    seconds: float
    kept: Windows | None  # Unless they were too large to take at once.


class Judge:
    def __init__(self, validation: Validation, budget: Budget) -> None:
        self.validation, self.budget = validation, budget

    def __call__(self, preprocessors: Sequence[Preprocessor]) -> list[Judged]:
        began, validation = self.budget.elapsed, self.validation
        contexts = [each.layout.context for each in preprocessors]
        parts = [validation.split(CELLS_AT_ONCE // rows) for rows in contexts]

        def forecast(job: tuple[Preprocessor, Validation]) -> tuple[np.ndarray, Windows | None]:
            preprocessor, part = job
            windows = Windows(part, preprocessor)
            return windows.untuned, windows if part is validation else None

        jobs = [(each, part) for each, own in zip(preprocessors, parts, strict=True) for part in own]
        # Windows that cannot be split further take turns, or the cores would multiply the memory.
        in_turns = 2 * max(contexts, default=0) * len(validation.problem.modelled) > CELLS_AT_ONCE
        done = iter(list(map(forecast, jobs)) if in_turns else in_parallel(forecast, jobs))
        self.budget.measure_load()
        seconds, results = (self.budget.elapsed - began) / self.budget.slowdown / max(len(parts), 1), []
        for preprocessor, own in zip(preprocessors, parts, strict=True):
            forecasts, kept = zip(*itertools.islice(done, len(own)), strict=True)
            results.append(Judged(preprocessor, np.concatenate(forecasts, 1), seconds, kept[0]))
        return results

    def has_time_for(self, seconds: float) -> bool:
        """A small problem's choices are always made, since they cost less than the export that must follow anyway."""
        return seconds < self.budget.reserved / 2 or self.budget.allows(seconds)

    def best(self, choices: Sequence[Judged]) -> Judged:
        """The first stays unless clearly beaten."""
        best, *others = choices
        for other in others:
            if self.validation.better(other.forecast, best.forecast):
                best = other
        return best

    def windows(self, judged: Judged) -> Windows:
        if judged.kept is not None:
            return judged.kept
        windows = Windows(self.validation, judged.preprocessor)
        windows.untuned = judged.forecast
        return windows
