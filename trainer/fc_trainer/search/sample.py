"""The cleaned rows that linear models are fitted on."""

import numpy as np
import tensorflow as tf

from fc_trainer.linear.filters import Sample
from fc_trainer.pipeline.clean import Window, clean
from fc_trainer.pipeline.gaps import gapless
from fc_trainer.pipeline.linear import seasonal_shape
from fc_trainer.pipeline.preprocessor import Preprocessor
from fc_trainer.problem import Problem

ROWS = 1000


def cleaned_rows(problem: Problem, preprocessor: Preprocessor, end: int) -> tuple[Window, np.ndarray]:
    """The model's context before row `end`, or about ROWS rows if that is more and the data has them.

    Also the row of each series' first reading.
    """
    layout = preprocessor.layout
    rows = max(layout.context, min(ROWS, end) // layout.season * layout.season)
    raw = problem.rows(np.array([end - rows]), rows)[0][:, problem.modelled]
    window = clean(tf.constant(raw), seasons=layout.seasons, level=preprocessor.level, spread=preprocessor.spread)
    seen = window.weight.numpy() == 1
    return gapless(window, layout.season), np.where(seen.any(0), seen.argmax(0), rows - 1)


def take_sample(problem: Problem, preprocessor: Preprocessor, end: int) -> Sample:
    window, first = cleaned_rows(problem, preprocessor, end)
    layout, scale = preprocessor.layout, window.scale.numpy()
    values = window.values.numpy()
    started = (np.arange(len(values)) >= first[:, None]).astype(np.float32)
    profile = seasonal_shape(values.T, started, layout.season).numpy().T
    return Sample(
        values=values.astype(float),
        adjusted=(values - np.tile(profile, (len(values) // layout.season, 1))).astype(float),
        first=first,
        unit=np.where(scale > 0, scale, np.maximum(np.abs(preprocessor.level), 1e-100)),
        season=layout.season,
        context=layout.context,
        labels=problem.panel.labels if problem.panel.any_labels else 1,
    )
