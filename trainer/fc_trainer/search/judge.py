"""Judge preprocessors by the untuned prior's forecast of the validation windows, which costs no training."""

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
    preprocessor: Preprocessor
    forecast: np.ndarray  # [horizon, windows, modelled]
    kept: Windows | None  # Unless they were too large to take at once.


class Judge:
    """`seconds` is how long the slowest judgement of one preprocessor has taken on a free core."""

    def __init__(self, validation: Validation, budget: Budget) -> None:
        self.validation, self.budget, self.seconds = validation, budget, 0.0

    def __call__(self, preprocessors: Sequence[Preprocessor]) -> list[Judged]:
        began, validation = self.budget.elapsed, self.validation
        parts = [validation.split(CELLS_AT_ONCE // each.layout.context) for each in preprocessors]

        def forecast(job: tuple[Preprocessor, Validation]) -> Judged:
            preprocessor, part = job
            windows = Windows(part, preprocessor)
            return Judged(preprocessor, windows.untuned, windows if part is validation else None)

        jobs = [(each, part) for each, own in zip(preprocessors, parts, strict=True) for part in own]
        window = max((each.layout.context for each in preprocessors), default=0) * len(validation.problem.modelled)
        # Windows that cannot be split further take turns, or the cores would multiply the memory.
        done, results = iter(in_parallel(forecast, jobs)) if 2 * window <= CELLS_AT_ONCE else map(forecast, jobs), []
        for own in parts:
            pieces = [next(done) for _ in own]
            results.append(pieces[0]._replace(forecast=np.concatenate([each.forecast for each in pieces], 1)))
        taken = (self.budget.elapsed - began) / self.budget.slowdown
        self.seconds = max(self.seconds, taken / max(len(results), 1))
        return results

    def has_time_for(self, judgements: float) -> bool:
        """A small problem's choices are always made, since they cost less than the export that must follow anyway."""
        return judgements * self.seconds < self.budget.reserved / 2 or self.budget.allows(judgements * self.seconds)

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
