"""Examples that keep the prior's skills alive while it is tuned.

Steady training rows would teach a network that shifts, glitches, turns and stops never come. So some windows are given
one, and the prior's own quantiles for them are distilled into the network.
"""

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.examples import Examples
from fc_trainer.pipeline.preprocessor import Prepared
from fc_trainer.search.windows import the_prior

OLDEST = 100  # The rows ago at which a disturbance began. The log of that is even.
SMALLEST, LARGEST = 0.7, 50.0  # In the window's standard deviations; likewise.
CHANCES = {"shift": 0.45, "glitch": 0.2, "turn": 0.15, "stop": 0.2}


def rehearsal(prepared: Prepared, rng: np.random.Generator) -> Examples:
    window, block = prepared.window, prepared.preprocessor.layout.block
    rows, columns = window.values.shape
    age, began = np.arange(rows)[::-1, None], (OLDEST ** rng.random(columns)).astype(int)
    size = rng.choice([-1, 1], columns) * SMALLEST * (LARGEST / SMALLEST) ** rng.random(columns)
    moves = {
        "shift": size * (age < began),
        "glitch": size * (age == began - 1),
        "turn": size * np.maximum(1 - age / began, 0),
        "stop": (window.zero - window.values).numpy() * (age < began),
    }
    move = np.choose(rng.choice(len(moves), columns, p=[CHANCES[kind] for kind in moves]), list(moves.values()))
    disturbed = window._replace(values=window.values + tf.constant(move, tf.float32) * window.weight)

    inputs = prepared.features(disturbed).inputs
    quantiles = the_prior(prepared.preprocessor).block(inputs, block)
    steps, context, target = (each.numpy().transpose(1, 0, 2) for each in (*inputs, quantiles))
    usable = np.ones_like(target[..., 0]) * (window.scale.numpy() > 0)[:, None]
    # At a level of one half, the pinball loss is the distance.
    return Examples(steps, context, target, np.full_like(target[:, :1], 0.5), usable)
