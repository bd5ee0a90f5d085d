"""The cleaned rows that linear models and drivers are fitted on."""

import numpy as np
import tensorflow as tf

from fc_trainer.families.filters import Sample
from fc_trainer.pipeline.clean import Window, clean
from fc_trainer.pipeline.linear import deseasonalise
from fc_trainer.pipeline.view import View
from fc_trainer.problem import Problem

ROWS = 1000


def cleaned_rows(problem: Problem, view: View, end: int) -> tuple[Window, np.ndarray]:
    """The model's context before row `end`, or about ROWS rows if that is more and the data has them.

    Also the row of each series' first reading.
    """
    layout = view.layout
    rows = max(layout.context, min(ROWS, end) // layout.season * layout.season)
    raw = problem.rows(np.array([end - rows]), rows)[0][:, view.modelled]
    window = clean(tf.constant(raw), seasons=layout.seasons, level=view.level, spread=view.spread)
    seen = window.weight.numpy() == 1
    return window, np.where(seen.any(0), seen.argmax(0), rows - 1)


def take_sample(problem: Problem, view: View, end: int) -> Sample:
    window, first = cleaned_rows(problem, view, end)
    layout, scale = view.layout, window.scale.numpy()
    return Sample(
        values=window.values.numpy().astype(float),
        adjusted=deseasonalise(window.values, layout.season)[0].numpy().astype(float),
        first=first,
        unit=np.where(scale > 0, scale, np.maximum(np.abs(view.level), 1e-100)),
        season=layout.season,
        context=layout.context,
    )
