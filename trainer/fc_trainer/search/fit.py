"""Train networks. A whole stretch of steps is one XLA program, for one network or for a stack of them."""

import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from fc_trainer import optimiser
from fc_trainer.networks.head import Inputs, network, pinball
from fc_trainer.networks.layers import Weights
from fc_trainer.pipeline.layout import WINDOWS
from fc_trainer.search.training_set import TrainingSet

BATCH = 32
STRETCH = 16


@dataclass(eq=False)
class Run:
    """One network's training. It ends after `steps` steps or `seconds` seconds, and its rate falls to zero by then."""

    family: str
    state: optimiser.State
    rng: np.random.Generator
    rate: float
    steps: int
    cutoff: int  # No row from here on is learned.
    half_life: float = np.inf  # The age in rows at which an example is drawn half as often.
    group: np.ndarray | None = None  # The series of a joint network. A shared one has none.
    window: int = WINDOWS[0]
    seconds: float = np.inf
    done: int = 0
    spent: float = 0.0
    compiling: float = 0.0  # The first stretch, which does not count against `seconds`.
    failure: str = ""

    @property
    def shape(self) -> tuple:
        """Runs with the same shape can be stacked."""
        return self.family, self.window, self.group is None, *(weight.shape for weight in self.weights.values())

    @property
    def progress(self) -> float:
        return max(self.done / self.steps, self.spent / self.seconds)

    @property
    def weights(self) -> Weights:
        return self.state.weights

    def draw(self, training_set: TrainingSet, count: int) -> np.ndarray:
        """`[count, batch]` examples. A joint network gets its whole group at each origin."""
        age = self.cutoff - training_set.origins
        chance = training_set.usable * ((age > 0) * 0.5 ** (np.maximum(age, 0) / self.half_life))[:, None] + 1e-12
        if self.group is None:
            return self.rng.choice(chance.size, (count, BATCH), p=chance.ravel() / chance.sum())
        chance = chance[:, self.group].sum(1)
        origins = self.rng.choice(len(chance), (count, max(8, BATCH // len(self.group))), p=chance / chance.sum())
        return (origins[..., None] * training_set.usable.shape[1] + self.group).reshape(count, -1)


def advance(
    runs: Sequence[Run], training_set: TrainingSet, until: float, stop: Callable[[], bool] = lambda: False
) -> None:
    """Train runs of one shape until each has made `until` of its progress. Several are stacked into one program."""

    def stacked(*arrays: np.ndarray, axis: int = 0) -> np.ndarray:
        return np.stack(arrays, axis) if len(runs) > 1 else arrays[0]

    state = tf.nest.map_structure(stacked, *[run.state for run in runs])
    cutoff = stacked(*[np.full((1, 1), run.cutoff, np.int32) for run in runs])
    program = _program(runs[0].family, runs[0].window)
    while not stop() and any(left := [_steps_left(run, until) for run in runs]):
        began = time.perf_counter()
        index = stacked(*[run.draw(training_set, STRETCH).astype(np.int32) for run in runs], axis=1)
        rates = stacked(*[_rates(run, count) for run, count in zip(runs, left, strict=True)], axis=1)
        tensors = (
            training_set.inputs,
            training_set.target,
            training_set.levels,
            training_set.weight,
            training_set.origin_of,
        )
        state = program(state, *tensors, index, rates, cutoff, np.int32(max(left)))
        state.step.numpy()  # Wait for the device, so that the clock is right.
        for run, count in zip(runs, left, strict=True):
            run.done += count
            if run.done > count:
                run.spent += time.perf_counter() - began
            elif count:
                run.compiling = time.perf_counter() - began
    for position, run in enumerate(runs):
        run.state = tf.nest.map_structure(
            lambda each, at=position: np.asarray(each)[at if len(runs) > 1 else ...], state
        )


def _steps_left(run: Run, until: float) -> int:
    return min(STRETCH, int(np.ceil(run.steps * until)) - run.done) if run.progress < until else 0


def _rates(run: Run, count: int) -> np.ndarray:
    """A short rise and a straight fall. The rate is zero after `count` steps, where others in the stack go on."""
    step = run.done + np.arange(STRETCH)
    progress = np.maximum(step / run.steps, run.spent / run.seconds)
    rates = run.rate * np.minimum((step + 1) / 8, 1) * np.minimum(1, 1.5 * (1 - progress)) * (step < run.done + count)
    return rates.astype(np.float32)[:, None, None]


@functools.cache
def _program(family: str, window: int) -> Callable[..., optimiser.State]:
    @tf.function(jit_compile=True, autograph=False)
    def stretch(
        state: optimiser.State,
        inputs: Inputs,
        target: tf.Tensor,
        levels: tf.Tensor,
        weight: tf.Tensor,
        origin_of: tf.Tensor,
        index: tf.Tensor,
        rates: tf.Tensor,
        cutoff: tf.Tensor,
        count: tf.Tensor,
    ) -> optimiser.State:
        block, lead = target.shape[1], len(index.shape) - 1
        time_first = [lead, *range(lead)]

        def step(number: tf.Tensor, state: optimiser.State) -> tuple[tf.Tensor, optimiser.State]:
            chosen = index[number]
            allowed = tf.gather(origin_of, chosen)[..., None] + tf.range(block) < cutoff
            weights = tf.transpose(tf.gather(weight, chosen) * tf.cast(allowed, tf.float32), time_first)
            rows = (tf.gather(each, chosen)[..., -window - block :, :] for each in (*inputs, target, levels))
            steps, context, wanted, held_at = (tf.transpose(each, [*time_first, lead + 1]) for each in rows)
            with tf.GradientTape() as tape:
                tape.watch(state.weights)
                quantiles = network(family, state.weights, Inputs(steps, context), block)
                losses = pinball(quantiles, wanted, weights, held_at)
                loss = tf.reduce_sum(tf.reduce_mean(losses, -1))
            return number + 1, optimiser.update(state, tape.gradient(loss, state.weights), rates[number])

        return tf.while_loop(lambda number, _: number < count, step, (0, state))[1]

    return stretch
