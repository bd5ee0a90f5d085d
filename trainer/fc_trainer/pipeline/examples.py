"""Features paired with what came next."""

from typing import NamedTuple

import numpy as np

from fc_trainer.networks.head import PINBALL
from fc_trainer.pipeline.clean import Window
from fc_trainer.pipeline.features.inputs import Features


class Examples(NamedTuple):
    """Example-major arrays, so that a batch is a gather of whole rows."""

    steps: np.ndarray  # [examples, steps, features]
    context: np.ndarray  # [examples, 1, any]
    target: np.ndarray  # [examples, block, levels]: the departure from the anchor, in units
    levels: np.ndarray  # [examples, 1, levels]: at which the pinball loss holds each quantile against its target
    weight: np.ndarray  # [examples, block]: zero where there is nothing to learn from


def to_examples(window: Window, prepared: Features, actual: np.ndarray) -> Examples:
    """Pair a window's features with the `[block, columns]` readings that followed it."""
    scale = window.scale.numpy()
    with np.errstate(all="ignore"):
        target = ((actual - window.centre.numpy()) / scale - prepared.anchor.numpy()[..., 0]) / prepared.unit.numpy().T
    usable = np.isfinite(target) & (scale > 0)
    target = np.where(usable, target, 0).clip(-100, 100)
    steps, context = (each.numpy().transpose(1, 0, 2) for each in prepared.inputs)
    target = np.repeat(target.T[..., None], len(PINBALL), 2).astype(np.float32)
    return Examples(steps, context, target, np.tile(PINBALL, (len(target), 1, 1)), usable.T.astype(np.float32))
