"""Fit a preprocessor to the data."""

from dataclasses import replace

import numpy as np
import tensorflow as tf

from fc_trainer.effects.assemble import less_effects
from fc_trainer.pipeline.clean import usual_spread
from fc_trainer.pipeline.effects.model import Effects
from fc_trainer.pipeline.layout import Layout
from fc_trainer.pipeline.limits import find_limits
from fc_trainer.pipeline.peers import find_peers
from fc_trainer.pipeline.preprocessor import Inputs, Prepared, Preprocessor
from fc_trainer.pipeline.selection import Selection
from fc_trainer.problem import Problem

CODE_WIDTH = 12
RECENT_ROWS = 20_000


def level_and_spread(values: np.ndarray, layout: Layout, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Of each column, from its first `rows` rows. A series that starts later lends its own first reading."""
    recent, level = values[max(0, rows - RECENT_ROWS) : rows], np.zeros(values.shape[1])
    for index, column in enumerate(recent.T):
        readings = column[np.isfinite(column)][-layout.context :]
        if not len(readings):
            readings = values[np.isfinite(values[:, index]), index][:1]
        level[index] = np.median(readings) if len(readings) else 0
    return level, usual_spread(recent, layout.season)


def plain_preprocessor(problem: Problem, layout: Layout, rows: int) -> Preprocessor:
    """From the first `rows` rows, with no peers, effects or leaders yet."""
    level, spread = level_and_spread(problem.values[:, problem.modelled], layout, rows)
    series = len(level)
    codes = (
        np.eye(series) if series <= CODE_WIDTH else np.random.default_rng(0).choice([-0.5, 0.5], (series, CODE_WIDTH))
    )
    return Preprocessor(
        layout,
        problem.panel,
        level,
        spread,
        find_limits(problem.values[-RECENT_ROWS:, problem.modelled], problem.never_negative),
        codes.astype(np.float32)[:, : CODE_WIDTH * (series > 1)],
    )


def fit_preprocessor(problem: Problem, layout: Layout, rows: int) -> Preprocessor:
    return with_peers(problem, plain_preprocessor(problem, layout, rows), rows)


def with_peers(problem: Problem, preprocessor: Preprocessor, rows: int) -> Preprocessor:
    window = prepare_at(problem, preprocessor, np.array([rows]), 1).window
    return replace(preprocessor, peers=tuple(find_peers(window, preprocessor.layout.season)))


def with_effects(problem: Problem, preprocessor: Preprocessor, effects: Effects, rows: int) -> Preprocessor:
    """These effects, with the level and the spread of what they leave in the first `rows` rows."""
    first = max(0, rows - RECENT_ROWS)
    level, spread = level_and_spread(less_effects(problem, effects, first), preprocessor.layout, rows - first)
    return replace(preprocessor, effects=replace(effects, level=level, spread=spread))


def without_effects(problem: Problem, preprocessor: Preprocessor) -> tuple[Problem, Preprocessor]:
    """A problem and a preprocessor that give the networks the same windows, with the effects taken out beforehand."""
    effects, plain = preprocessor.effects, replace(preprocessor, effects=None)
    if effects is None or not effects.always.any():
        return problem, plain
    values, level, spread = (
        np.where(effects.always, *pair)
        for pair in (
            (less_effects(problem, effects), problem.values[:, problem.modelled]),
            (effects.level, plain.level),
            (effects.spread, plain.spread),
        )
    )
    return problem.with_modelled(values), replace(plain, level=level, spread=spread)


def inputs_at(problem: Problem, preprocessor: Preprocessor, origins: np.ndarray, horizon: int) -> Inputs:
    """Of the windows that end before each of `origins`."""
    context = preprocessor.layout.context
    future, time = None, np.zeros((0, 0), np.int64)
    if problem.known:
        future = tf.constant(problem.rows(origins, horizon)[..., problem.known_columns])
    if preprocessor.effects is not None and problem.table.calendar.dated:
        time = problem.seconds(origins - context, context + horizon)
    return Inputs(
        tf.constant(problem.rows(origins - context, context)), tf.constant(horizon), future, tf.constant(time)
    )


def prepare_at(problem: Problem, preprocessor: Preprocessor, origins: np.ndarray, horizon: int) -> Prepared:
    inputs = inputs_at(problem, preprocessor, origins, horizon)
    return Prepared(preprocessor, inputs, Selection(problem.panel, len(origins)))
