"""Train the MLP that learns what the linear effects leave: how covariates and the calendar interact."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import tensorflow as tf
from scipy.linalg import block_diag

from fc_runtime.metrics import mean_over
from fc_trainer import optimiser
from fc_trainer.effects.linear import Coefficients, LinearEffects
from fc_trainer.effects.trend import find_trend
from fc_trainer.networks.layers import Weights
from fc_trainer.pipeline.effects.basis import Values
from fc_trainer.pipeline.effects.regression import CELLS_AT_ONCE, hidden_units

UNITS = (48, 24)
BATCH, RATE, EPOCHS = 256, 6e-3, 40
STAGES, FEWEST_STEPS, MOST_STEPS = 3, 150, 900  # The level is taken out afresh before each stage of so many steps.
# Weight decay, over the root of the number of rows: an interaction is kept only if it stands out of their noise. Much
# more than the cap and the network dies whole, as it also would if the decay began before it had found anything.
DECAY, MOST_DECAY = 1.4, 0.02
OWN_DECAY = 30.0  # Of a series' own departures from the shared head, over the number of rows.
BLIND = 0.1  # The share of rows that lack the calendar, or its later parts, as without times and in `--explain`.
LEVEL_MEMORIES = 7  # The level is a running median over so many memories of the drift.
HUBER = 1.5  # In mean absolute residuals.
DEAD = 0.01  # Of the largest unit's weights.


class Mlp(NamedTuple):
    """`places` are the terms that it reads, and `coefficients` weigh its hidden units."""

    places: np.ndarray
    weights: Weights
    coefficients: Coefficients


def fit_mlp(
    linear: LinearEffects, start: Coefficients, places: np.ndarray, names: Sequence[str], end: int, seed: int
) -> Mlp:
    """On the design's rows before `end`, given the linear effects `start`. `names` are the effects in their order."""
    design, survey, rng = linear.design, linear.survey, np.random.default_rng(seed)
    labels, rows = design.panel.labels, len(design.values)
    inputs = design.batch(places)
    residuals = np.where(survey.usable & (np.arange(rows) < end)[:, None], linear.residuals(start), np.nan)
    if design.yearly.any():  # A level with a long memory leaves the trend in, and the time of year would take it.
        residuals -= np.transpose([np.add(*find_trend(design.seconds, each)) for each in residuals.T])
    width = residuals.shape[1] // labels

    def by_row(values: np.ndarray) -> np.ndarray:
        return values.reshape(rows, labels, width).transpose(1, 0, 2).reshape(-1, width).astype(np.float32)

    usable = np.flatnonzero(np.isfinite(by_row(residuals)).any(1))
    steps = int(np.clip(EPOCHS * len(usable) / BATCH / STAGES, FEWEST_STEPS, MOST_STEPS))
    sizes = {"first": (UNITS[0], len(places)), "second": UNITS[::-1]}
    weights = {f"{name}.kernel": rng.standard_normal(size) / np.sqrt(size[1]) for name, size in sizes.items()}
    weights |= {f"{name}.bias": np.zeros((size[0], 1)) for name, size in sizes.items()}
    weights |= {"shared": np.zeros((linear.pools, UNITS[1])), "own": np.zeros((labels, width * UNITS[1]))}
    state = optimiser.start({name: each.astype(np.float32) for name, each in weights.items()})
    order = [names.index(design.terms[place].effect) for place in places[places < design.basis.dated]]
    shown = (np.array(order)[None] < np.arange(max(order, default=0) + 2)[:, None]).astype(np.float32)
    pool, unit, fitted = survey.pool[:width].astype(np.int32), np.ones(0), np.zeros(1)

    for stage in range(STAGES):
        window = int(max(LEVEL_MEMORIES * min(survey.drift.memory, rows), 60))
        level = pd.DataFrame(residuals - fitted).rolling(window, center=True, min_periods=1).median().to_numpy()
        if not stage:
            sizes_by_pool = pd.Series(mean_over(np.abs(residuals - level), 0)).replace(0, np.nan).groupby(survey.pool)
            unit = sizes_by_pool.median().fillna(1).to_numpy()
        target = by_row((residuals - level) / unit[survey.pool])
        chosen = usable[np.resize(rng.permutation(len(usable)), (steps, BATCH))].astype(np.int32)
        blind = rng.random(chosen.shape) < BLIND
        parts = np.where(
            blind, rng.integers(len(shown), size=chosen.shape) * rng.integers(2, size=chosen.shape), len(shown) - 1
        )
        done = (stage * steps + np.arange(steps)) / (STAGES * steps)
        rates = (RATE * np.minimum(30 * done + 0.05, 1 - done)).astype(np.float32)
        decays = (min(DECAY / np.sqrt(len(usable)), MOST_DECAY) * np.minimum(STAGES * done, 1)).astype(np.float32)
        schedule = (chosen, parts.astype(np.int32), rates, decays)
        state = _program(rows)(state, inputs, target, shown, pool, *schedule, np.float32(len(usable)))
        weights = {name: each.numpy() for name, each in state.weights.items()}
        shared = weights.pop("shared") * unit[:, None]
        own = shared[survey.pool] + weights.pop("own").reshape(-1, UNITS[1]) * unit[survey.pool, None]
        mlp = Mlp(places, weights, Coefficients(own, shared))
        # The level hides what moves slowly, so the time of year is free to cancel a covariate's seasonal mean. Leaving
        # it out of the next level holds it to account: it then keeps its interactions, and loses that false swing.
        fitted = outputs(linear, mlp, without="time of year") if stage < STAGES - 1 else fitted
    return mlp


def averaged(mlps: Sequence[Mlp]) -> Mlp:
    """One MLP that gives their mean, without the units that the decay has emptied."""
    first, second = (np.concatenate([each.weights[f"{name}.bias"] for each in mlps]) for name in ("first", "second"))
    inner = np.concatenate([each.weights["first.kernel"] for each in mlps])
    outer = block_diag(*[each.weights["second.kernel"] for each in mlps])
    own, shared = (np.hstack(parts) / len(mlps) for parts in zip(*[each.coefficients for each in mlps], strict=True))

    def alive(sizes: np.ndarray) -> np.ndarray:
        return sizes >= DEAD * sizes.max()

    late = alive(np.linalg.norm(outer, axis=1))
    early = alive(np.linalg.norm(outer[late], axis=0))
    weights = {"first.kernel": inner[early], "first.bias": first[early]}
    weights |= {"second.kernel": outer[late][:, early], "second.bias": second[late]}
    return Mlp(mlps[0].places, weights, Coefficients(own[:, late], shared[:, late]))


def outputs(linear: LinearEffects, mlp: Mlp, first: int = 0, without: str | None = None) -> np.ndarray:
    """`[rows, targets]` from the design's row `first` on, with one effect's terms unknown if that is named."""
    design, dated = linear.design, linear.design.basis.dated
    kept = np.array([design.terms[place].effect != without for place in mlp.places], np.float32)[:, None]
    early = mlp.places < dated
    own = mlp.coefficients.own.astype(np.float32).reshape(design.panel.labels, len(design.panel.targets), -1)
    calendar = (design.calendar[mlp.places[early], first:] * kept[early])[None] if early.any() else None
    results = []
    for labels in np.array_split(np.arange(len(own)), -(-len(own) * len(design.values) // CELLS_AT_ONCE)):
        if len(labels):
            covariates = design.own[labels][:, mlp.places[~early] - dated, first:] * kept[~early]
            hidden = hidden_units(mlp.weights, Values(calendar, covariates if covariates.size else None))
            results.append(own[labels] @ hidden.numpy())
    return np.concatenate(results).reshape(len(mlp.coefficients.own), -1).T


@functools.cache
def _program(rows: int) -> Callable[..., optimiser.State]:
    @tf.function(jit_compile=True, autograph=False)
    def stage(
        state: optimiser.State,
        inputs: Values,
        target: tf.Tensor,
        shown: tf.Tensor,
        pool: tf.Tensor,
        chosen: tf.Tensor,
        parts: tf.Tensor,
        rates: tf.Tensor,
        decays: tf.Tensor,
        count: tf.Tensor,
    ) -> optimiser.State:
        def step(number: tf.Tensor, state: optimiser.State) -> tuple[tf.Tensor, optimiser.State]:
            index, weights, (calendar, covariates) = chosen[number], state.weights, inputs
            if calendar is not None:
                calendar = tf.transpose(tf.gather(calendar, index % rows) * tf.gather(shown, parts[number]))[None]
            if covariates is not None:
                covariates = tf.transpose(tf.gather(covariates, index))[None]
            wanted = tf.gather(target, index)
            seen = tf.math.is_finite(wanted)
            with tf.GradientTape() as tape:
                tape.watch(weights)
                hidden = tf.transpose(hidden_units(weights, Values(calendar, covariates))[0])
                own, shared = weights["own"], tf.gather(weights["shared"], pool)
                if own.shape[0] == 1:
                    fitted = tf.matmul(hidden, shared + tf.reshape(own, shared.shape), transpose_b=True)
                else:
                    heads = shared + tf.reshape(tf.gather(own, index // rows), [-1, *shared.shape])
                    fitted = tf.reduce_sum(heads * hidden[:, None], 2)
                miss = tf.where(seen, wanted, tf.stop_gradient(fitted)) - fitted
                loss = tf.reduce_mean(tf.reduce_sum(HUBER * tf.sqrt(HUBER**2 + miss * miss), 1))
                decayed = [weights[name] for name in ("first.kernel", "second.kernel", "shared")]
                loss += decays[number] * sum(map(tf.nn.l2_loss, decayed)) + OWN_DECAY * tf.nn.l2_loss(own) / count
            gradients = tf.nest.map_structure(tf.convert_to_tensor, tape.gradient(loss, weights))
            return number + 1, optimiser.update(state, gradients, rates[number])

        return tf.while_loop(lambda number, _: number < rates.shape[0], step, (0, state))[1]

    return stage
