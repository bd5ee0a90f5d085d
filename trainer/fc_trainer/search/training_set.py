"""The examples that every candidate of a search learns from, worked out once."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from fc_trainer.devices import in_parallel
from fc_trainer.networks.head import Inputs
from fc_trainer.pipeline.examples import Examples, to_examples
from fc_trainer.pipeline.preprocessor import Preprocessor
from fc_trainer.problem import Problem
from fc_trainer.search.preprocessing import prepare_at, without_effects
from fc_trainer.search.rehearsal import rehearsal

WINDOWS_AT_ONCE = 200  # More would fall out of the cache.
FEWEST_ORIGINS = 6
REAL = 5  # So many examples for each that is a rehearsal.


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Every series at each of a sample of origins: example `origin index x series + series index`."""

    origins: np.ndarray
    usable: np.ndarray  # [origins, series]: how much an example has to teach
    inputs: Inputs  # Example-major.
    target: tf.Tensor
    levels: tf.Tensor
    weight: tf.Tensor
    origin_of: tf.Tensor


def make_training_set(problem: Problem, preprocessor: Preprocessor, cutoff: int, size: int) -> TrainingSet:
    """About `size` examples. Where there are more to be had, recent origins are likelier to be kept."""
    problem, preprocessor = without_effects(problem, preprocessor)
    layout, series = preprocessor.layout, len(problem.modelled)
    seen = np.flatnonzero(np.isfinite(problem.values[:, problem.modelled]).any(1))
    before = int(np.searchsorted(seen, cutoff))
    origins = seen[min(max(2 * layout.season, 12), before // 2) :]
    if len(origins) > (count := max(size * REAL // (REAL + 1) // series, FEWEST_ORIGINS)):
        age = np.arange(len(origins), 0, -1) + max(len(seen) - before, layout.context / 4)
        keys = np.random.default_rng(0).exponential(size=len(origins)) * age
        origins = np.union1d(origins[np.argpartition(keys, count)[:count]], [max(origins[0], cutoff - layout.block)])

    def examples_at(piece: tuple[np.ndarray, bool]) -> Examples:
        some, is_rehearsal = piece
        prepared = prepare_at(problem, preprocessor, some, layout.block)
        if is_rehearsal:
            return rehearsal(prepared, np.random.default_rng(some[0]))
        actual = problem.rows(some, layout.block)[..., problem.modelled].transpose(1, 0, 2).reshape(layout.block, -1)
        return to_examples(prepared.window, prepared.features(prepared.window), prepared.less_leaders(actual))

    pieces = [
        (some, is_rehearsal)
        for chosen, is_rehearsal in ((origins, False), (origins[::REAL], True))
        for some in np.array_split(chosen, min(len(chosen), -(-len(chosen) * series // WINDOWS_AT_ONCE)))
    ]
    steps, context, target, levels, weight = zip(*in_parallel(examples_at, pieces), strict=True)
    origins = np.concatenate([some for some, _ in pieces])
    # The steps beyond the horizon, and the past covariates, matter less.
    weights = np.concatenate(weight).reshape(len(origins), series, -1)
    weights[..., problem.horizon :] *= 0.3
    weights[:, np.setdiff1d(np.arange(series), problem.targets)] *= 0.3
    return TrainingSet(
        origins,
        weights.max(2),
        Inputs(tf.concat(steps, 0), tf.concat(context, 0)),
        tf.concat(target, 0),
        tf.concat(levels, 0),
        tf.constant(weights.reshape(-1, layout.block)),
        tf.constant(np.repeat(origins, series), tf.int32),
    )
