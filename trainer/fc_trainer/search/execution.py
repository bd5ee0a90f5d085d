"""Where the training runs: on this machine's cores, stacked on its GPU, or on a Dask cluster."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from fc_runtime.errors import InputError
from fc_trainer.devices import cores, in_parallel, start_tensorflow
from fc_trainer.pipeline.view import View
from fc_trainer.problem import Problem
from fc_trainer.search.bank import Bank, fill_bank
from fc_trainer.search.budget import Budget
from fc_trainer.search.fit import Run, advance

_filling = threading.Lock()


class Lesson:
    """What the bank is made from. That is all that travels to a worker, which fills a bank of its own once."""

    def __init__(self, problem: Problem, view: View, cutoff: int, size: int) -> None:
        self.problem, self.view, self.cutoff, self.size = problem, view, cutoff, size
        self._bank: Bank | None = None

    @property
    def bank(self) -> Bank:
        with _filling:
            if self._bank is None:
                self._bank = fill_bank(self.problem, self.view, self.cutoff, self.size)
            return self._bank

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bank": None}


def work(
    lesson: Lesson, runs: list[Run], until: float, seconds: float, stop: Callable[[], bool] | None = None
) -> list[Run]:
    """Advance runs of one shape. One that fails is marked with the cause, and the search goes on without it."""
    deadline = time.monotonic() + seconds
    try:
        advance(runs, lesson.bank, until, stop or (lambda: time.monotonic() > deadline))
    except (tf.errors.OpError, MemoryError) as error:
        for run in runs:
            run.failure = type(error).__name__
    return runs


class Workers:
    """`train` returns the runs in their order, advanced. The result does not depend on how many workers there are."""

    def __init__(self, lesson: Lesson, budget: Budget, *, stack: bool, client: Any = None) -> None:
        self.lesson, self.budget, self.stack, self.client = lesson, budget, stack, client
        self.count = cores()
        if client is not None:
            self.count = sum(client.nthreads().values())
            self._sent = client.scatter(lesson, broadcast=True, hash=False)

    def train(self, runs: Sequence[Run], until: float) -> list[Run]:
        jobs: dict[object, list[int]] = defaultdict(list)
        for index, run in enumerate(runs):
            jobs[run.shape if self.stack else index].append(index)
        stacks = [[runs[index] for index in job] for job in jobs.values()]
        if self.client is None:
            done = in_parallel(lambda each: work(self.lesson, each, until, 0, self.budget.spent), stacks)
        else:
            done = self.client.gather(
                [self.client.submit(work, self._sent, each, until, self.budget.left, pure=False) for each in stacks]
            )
        by_index = {
            index: run
            for job, stack in zip(jobs.values(), done, strict=True)
            for index, run in zip(job, stack, strict=True)
        }
        return [by_index[index] for index in range(len(runs))]

    def waves(self, runs: int) -> float:
        """How many turns it takes for so many runs."""
        return 1 if self.stack else -(-runs // self.count)


def prepare_cluster(client: Any, device: str) -> bool:
    """Start TensorFlow on every worker, and say whether they all have a GPU."""
    if not client.nthreads():
        raise InputError("The Dask scheduler has no workers. Start some with: dask worker ADDRESS")
    return set(client.run(start_tensorflow, device).values()) == {"cuda"}
