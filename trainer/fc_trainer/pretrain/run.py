"""Train the prior, round by round, with a checkpoint."""

import functools
import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from fc_runtime.errors import InputError
from fc_runtime.files import write_atomically
from fc_trainer import optimiser
from fc_trainer.devices import in_parallel
from fc_trainer.networks.layers import Tensors
from fc_trainer.pretrain import programs
from fc_trainer.pretrain.recipe import Recipe
from fc_trainer.pretrain.rounds import BLOCKS, rounds, workers
from fc_trainer.pretrain.windows import Windows


def pretrain(
    recipe: Recipe, corpus: Path, checkpoint: Path, report: Callable[[int, float], None], start: Tensors | None = None
) -> optimiser.State:
    """From random weights, or from those of `start`."""
    state, done, settings = optimiser.start(start) if start else programs.start(recipe), 0, json.dumps(recipe)
    keep = tf.constant(programs.kept(recipe))
    if checkpoint.exists():
        with np.load(checkpoint) as saved:
            if saved["settings"] != settings:
                raise InputError(f"{checkpoint} is from a run with other settings. Delete it to start afresh.")
            flat = [saved[f"arr_{index}"] for index in range(len(tf.nest.flatten(state)))]
            state, done = tf.nest.pack_sequence_as(state, flat), int(saved["done"])
    with workers() as pool:
        for number, parts in enumerate(rounds(recipe, corpus, done, pool), done):
            state, loss = _learn(state, parts, keep, recipe.rates(number), recipe.window)
            buffer = io.BytesIO()
            np.savez(buffer, *tf.nest.flatten(state), done=number + 1, settings=settings)
            write_atomically(checkpoint, buffer.getvalue())
            report(number + 1, loss)
    return tf.nest.map_structure(np.asarray, state)


def _learn(
    state: optimiser.State, parts: Sequence[Windows], keep: tf.Tensor, rates: np.ndarray, window: int
) -> tuple[optimiser.State, float]:
    """One round. A batch's parts are shared out among the cores."""
    state, losses = tf.nest.map_structure(tf.convert_to_tensor, state), []
    jobs = [(tf.nest.map_structure(tf.constant, part), block) for part, block in zip(parts, BLOCKS, strict=False)]
    for batch, rate in enumerate(rates):
        gradients = functools.partial(_gradients, state.weights, keep, tf.constant(batch), window)
        slopes, loss = zip(*in_parallel(gradients, jobs), strict=True)
        state = programs.update(state, slopes, tf.constant(rate))
        losses.append(loss)
    return state, float(np.mean(losses))


def _gradients(
    weights: Tensors, keep: tf.Tensor, batch: tf.Tensor, window: int, job: tuple[Windows, int]
) -> tuple[Tensors, float]:
    slopes, loss = programs.gradients(weights, job[0], keep, batch, job[1], window)
    return slopes, float(loss)
