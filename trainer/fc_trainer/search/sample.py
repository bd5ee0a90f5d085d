"""The cleaned rows that linear models and drivers are fitted on."""

import numpy as np
import tensorflow as tf

from fc_trainer.families.filters import Sample
from fc_trainer.pipeline.clean import clean
from fc_trainer.pipeline.linear import deseasonalise
from fc_trainer.pipeline.view import View
from fc_trainer.problem import Problem

ROWS = 1000


def take_sample(problem: Problem, view: View, end: int) -> Sample:
    """The model's context before row `end`, or about ROWS rows if that is more and the data has them."""
    layout = view.layout
    rows = max(layout.context, min(ROWS, end) // layout.season * layout.season)
    raw = problem.rows(np.array([end - rows]), rows)[0][:, view.modelled]
    window = clean(tf.constant(raw), seasons=layout.seasons, level=view.level, spread=view.spread)
    seen = window.weight.numpy() == 1
    scale = window.scale.numpy()
    return Sample(
        values=window.values.numpy().astype(float),
        adjusted=deseasonalise(window.values, layout.season)[0].numpy().astype(float),
        first=np.where(seen.any(0), seen.argmax(0), rows - 1),
        centre=window.centre.numpy(),
        unit=np.where(scale > 0, scale, np.maximum(np.abs(view.level), 1e-100)),
        season=layout.season,
        context=layout.context,
    )
