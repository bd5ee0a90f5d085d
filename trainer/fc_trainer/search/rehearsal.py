"""Examples that keep the prior's skills alive while it is tuned.

Steady training rows would teach a network that shifts, glitches and turns never come. So some windows are given one,
and the outcome that they are paired with is drawn from the prior's own forecast.
"""

import numpy as np
import tensorflow as tf

from fc_runtime.card import LEVELS
from fc_trainer.pipeline.examples import Examples
from fc_trainer.pipeline.preprocessor import Prepared
from fc_trainer.search.windows import the_prior

OLDEST = 100  # The rows ago at which a disturbance began. The log of that is even.
SMALLEST, LARGEST = 0.7, 8.0  # In the window's standard deviations; likewise.


def rehearsal(prepared: Prepared, rng: np.random.Generator) -> Examples:
    window, block = prepared.window, prepared.preprocessor.layout.block
    rows, columns = window.values.shape
    age, began = np.arange(rows)[::-1, None], (OLDEST ** rng.random(columns)).astype(int)
    shift, glitch, turn = age < began, age == began - 1, np.maximum(1 - age / began, 0)
    shape = np.choose(rng.choice(3, columns, p=[0.6, 0.2, 0.2]), [shift, glitch, turn])
    size = rng.choice([-1, 1], columns) * SMALLEST * (LARGEST / SMALLEST) ** rng.random(columns)
    disturbed = window._replace(values=window.values + tf.constant(size * shape, tf.float32) * window.weight)

    inputs = prepared.features(disturbed).inputs
    quantiles = the_prior(prepared.preprocessor).block(inputs, block).numpy()
    place = np.interp(rng.random((block, columns, 1)), LEVELS, np.arange(len(LEVELS)))
    target = (quantiles * np.maximum(1 - np.abs(place - np.arange(len(LEVELS))), 0)).sum(2).T.astype(np.float32)
    usable = np.ones_like(target) * (window.scale.numpy() > 0)[:, None]
    steps, context = (each.numpy().transpose(1, 0, 2) for each in inputs)
    return Examples(steps, context, target, usable)
