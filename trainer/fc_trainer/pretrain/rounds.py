"""The windows of each round, made on every core. A draw's seed is its number, so a run can be resumed."""

import functools
import itertools
import multiprocessing
import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from fc_trainer.pretrain import real
from fc_trainer.pretrain.corpus.store import RealSet, load
from fc_trainer.pretrain.recipe import Recipe
from fc_trainer.pretrain.synthetic.mix import KINDS, synthetic
from fc_trainer.pretrain.synthetic.surprises import surprised
from fc_trainer.pretrain.windows import PLACES, SILENT, SLOT, Windows, cut

OFTEN_SILENT = 0.25
AHEAD = 1  # The rounds that are made while one is learned.
# A batch is learned in parts, which fit a core's cache. Each stops after the steps that most of its horizons need.
BLOCKS = (48, 48, 24, 24, 24, 12, 12, 12)


def workers() -> ProcessPoolExecutor:
    """One core is left to drive the training."""
    return ProcessPoolExecutor(max(1, (os.cpu_count() or 1) - 1), multiprocessing.get_context("spawn"))


def rounds(recipe: Recipe, corpus: Path, first: int, pool: ProcessPoolExecutor) -> Iterator[list[Windows]]:
    """Each round as one part for each of BLOCKS, the draws with the longest horizons first."""
    make = functools.partial(_draw, recipe, corpus)
    started = (
        pool.map(make, range(number * recipe.draws, (number + 1) * recipe.draws), chunksize=2)
        for number in range(first, recipe.rounds)
    )
    coming = deque(itertools.islice(started, AHEAD))
    while coming:
        coming.extend(itertools.islice(started, 1))
        draws = sorted(coming.popleft(), key=lambda each: -each.places[0, 0, PLACES.index("horizon")])
        yield [Windows.joined(part) for part in itertools.batched(draws, -(-len(draws) // len(BLOCKS)))]  # noqa: B911


def _draw(recipe: Recipe, corpus: Path, number: int) -> Windows:
    rng = np.random.default_rng([recipe.seed, number])
    kinds, silent = [kind for kind in KINDS if kind not in recipe.without], SILENT
    if rng.random() < recipe.real_share:
        sets, chances = _training_sets(corpus)
        draw = real.real(rng, sets[rng.choice(len(sets), p=chances)])
        return cut(rng, draw, recipe.batches, recipe.groups, restless=recipe.restless)
    done = number // recipe.draws if "everyday" in kinds else -1
    if done >= recipe.calm_rounds and rng.random() < recipe.surprise_share:
        draw, row = surprised(rng, synthetic(rng, SLOT, ["everyday"]))
        return cut(rng, draw, recipe.batches, recipe.groups, just_after=row)
    if done >= recipe.plain_rounds and rng.random() < recipe.everyday_share:
        kinds, silent = ["everyday"], OFTEN_SILENT
    return cut(rng, synthetic(rng, SLOT, kinds), recipe.batches, recipe.groups, silent=silent, restless=recipe.restless)


@functools.cache
def _training_sets(corpus: Path) -> tuple[list[RealSet], np.ndarray]:
    sets = [each for each in load(corpus) if not each.held_out]
    return sets, real.chances(sets)
