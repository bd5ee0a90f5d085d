"""Hold an exported graph against TensorFlow. tf2onnx can log a failure and still return a file."""

import numpy as np
import tensorflow as tf

from fc_runtime.session import open_session
from fc_trainer.export.convert import DEFAULTS
from fc_trainer.pipeline.model import Model, Outputs
from fc_trainer.problem import Problem

TOLERANCE = 0.01  # Of a series' range. Both sides round in float32, and a recursion feeds that back.
PROBED_LABELS = 6


class ExportError(RuntimeError):
    """The graph does not give TensorFlow's numbers: a fault in fc-edge or in a library, never in the data."""


def probe(problem: Problem, model: Model) -> dict[str, np.ndarray]:
    """The latest window; and the same with gaps, an infinity, a silent column and, if it may, a new label.

    The horizon takes two blocks, and every optional output is asked for.
    """
    panel, layout, rows = problem.panel, model.preprocessor.layout, len(problem.values)
    horizon, labels = layout.block + 2, min(panel.labels, PROBED_LABELS) if panel.any_labels else panel.labels
    history = problem.rows(np.full(2, rows - layout.context), layout.context)[..., : labels * panel.fields]
    history[1, np.random.default_rng(0).random(history.shape[1:]) < 0.2] = np.nan
    history[1, -2, 0] = np.inf
    history[1, :, 1:][:, -1:] = np.nan
    feed = {
        "history": history,
        "horizon": np.array([horizon]),
        "explain": np.ones(1, np.int64),
        "total_steps": np.arange(horizon) % 2,
        "total_series": np.arange(labels * len(panel.targets)) // 2,
    }
    if problem.known:
        future = problem.rows(np.full(2, rows - horizon), horizon)
        feed["future"] = future[..., problem.known_columns[: labels * len(panel.known)]]
    if problem.table.calendar.dated:
        feed["time"] = problem.seconds(np.full(2, rows - layout.context), layout.context + horizon)
    if panel.any_labels:
        feed["labels"] = np.array([*range(labels), -1, *range(1, labels)])
    return feed


def expect(model: Model, feed: dict[str, np.ndarray]) -> Outputs:
    given = {"future": np.zeros((0, 0, 0))} | DEFAULTS | feed
    return Outputs(*[each.numpy() for each in model.run(**{name: tf.constant(each) for name, each in given.items()})])


def verify(data: bytes, feed: dict[str, np.ndarray], expected: Outputs, spread: np.ndarray) -> None:
    """`spread` is each target's usual range."""
    try:
        actual = Outputs(*open_session(data).run(Outputs._fields, feed))
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ExportError(f"ONNX Runtime cannot run the exported graph: {error}") from error
    size = np.maximum(np.ptp(expected.quantiles, axis=(0, 1, 3)), spread[: expected.forecast.shape[2]])
    size = np.maximum(size, np.abs(expected.effects).max((0, 1, 3), initial=0))
    size = np.maximum(size, np.abs(expected.mean - expected.forecast).max((0, 1)))  # A rare sale is in no quantile.
    allowed = TOLERANCE * size + 1e-12 * np.abs(expected.forecast).max((0, 1))
    summed = np.bincount(feed["total_series"], allowed) * len(feed["total_steps"])
    limits = {"baseline": allowed + TOLERANCE * np.ptp(expected.baseline, axis=(0, 1)), "fallback": np.zeros(1)}
    for name, got, wanted in zip(Outputs._fields, actual, expected, strict=True):
        limit = limits.get(name, summed if name.startswith("total") else allowed)
        if got.shape != wanted.shape or (
            got.size and not (np.abs(got * 1.0 - wanted) <= limit.reshape(-1, *[1] * (got.ndim - 3))).all()
        ):
            raise ExportError(f"The exported graph's `{name}` differs from TensorFlow's, so no model was written.")
