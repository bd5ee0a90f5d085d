"""Where the training runs: on this machine's cores, stacked on its GPU, or on a Dask cluster."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import tensorflow as tf

from fc_trainer.devices import cores, in_parallel
from fc_trainer.pipeline.preprocessor import Preprocessor
from fc_trainer.problem import Problem
from fc_trainer.search.budget import Budget
from fc_trainer.search.fit import Run, advance
from fc_trainer.search.training_set import TrainingSet, make_training_set

if TYPE_CHECKING:
    from fc_trainer.search.cluster import Cluster

log = logging.getLogger("fc_trainer")
_filling = threading.Lock()


class TrainingData:
    """What the training set is made from. Only that travels to a worker, which makes its own set once."""

    def __init__(self, problem: Problem, preprocessor: Preprocessor, cutoff: int, size: int) -> None:
        self.problem, self.preprocessor, self.cutoff, self.size = problem, preprocessor, cutoff, size
        self._training_set: TrainingSet | None = None

    @property
    def training_set(self) -> TrainingSet:
        with _filling:
            if self._training_set is None:
                self._training_set = make_training_set(self.problem, self.preprocessor, self.cutoff, self.size)
            return self._training_set

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_training_set": None}


def work(
    data: TrainingData, runs: list[Run], until: float, seconds: float, stop: Callable[[], bool] | None = None
) -> list[Run]:
    """Advance runs of one shape. One that fails is marked with the cause, and the search goes on without it."""
    deadline = time.monotonic() + seconds
    try:
        advance(runs, data.training_set, until, stop or (lambda: time.monotonic() > deadline))
    except (tf.errors.OpError, MemoryError) as error:
        for run in runs:
            run.failure = type(error).__name__
    return runs


class Workers:
    """`train` returns the runs in their order, advanced. The result does not depend on how many workers there are."""

    def __init__(self, data: TrainingData, budget: Budget, *, stack: bool, cluster: Cluster | None = None) -> None:
        self.data, self.budget, self.stack, self.cluster = data, budget, stack, cluster
        self.count = cores()
        if cluster is not None:
            self.count = max(cluster.threads(), 1)
            cluster.share(data)

    def train(self, runs: Sequence[Run], until: float) -> list[Run]:
        self.budget.measure_load()
        jobs: dict[object, list[int]] = defaultdict(list)
        for index, run in enumerate(runs):
            jobs[run.shape if self.stack else index].append(index)
        stacks = [[runs[index] for index in job] for job in jobs.values()]
        done: list[Any] = (
            [None] * len(stacks) if self.cluster is None else self._on_cluster(self.cluster, stacks, until)
        )
        left = [place for place, stack in enumerate(done) if stack is None]
        here = in_parallel(lambda place: work(self.data, stacks[place], until, 0, self.budget.spent), left)
        for place, stack in zip(left, here, strict=True):
            done[place] = stack
        by_index = {
            index: run
            for job, stack in zip(jobs.values(), done, strict=True)
            for index, run in zip(job, stack, strict=True)
        }
        return [by_index[index] for index in range(len(runs))]

    def _on_cluster(self, cluster: Cluster, stacks: list[list[Run]], until: float) -> list[Any]:
        """Each stack advanced, or None where there was no worker left to do it."""
        done = cluster.map(work, stacks, until, self.budget.left, stop=self.budget.spent)
        for place, outcome in enumerate(done):
            if isinstance(outcome, Exception):
                done[place] = [replace(run, failure=type(outcome).__name__) for run in stacks[place]]
        if None in done:
            log.warning("The Dask scheduler has no workers left, so the search goes on here.")
            self.cluster, self.count = None, cores()
        return done

    def waves(self, runs: int) -> float:
        """How many turns it takes for so many runs."""
        return 1 if self.stack else -(-runs // self.count)
