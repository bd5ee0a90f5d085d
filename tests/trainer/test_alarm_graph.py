from importlib.resources import files
from itertools import takewhile

import numpy as np
import onnx
import pandas as pd
import pytest
from scipy import stats

from fc_runtime.alarms import SPAN
from fc_runtime.card import LEVELS
from fc_runtime.session import open_session
from fc_trainer.alarms import departures, state, tails
from fc_trainer.alarms.rule import alarm_graph
from fc_trainer.alarms.state import State
from fc_trainer.alarms.tensors import Graph


def test_shipped_file_is_what_the_rule_makes():
    graph = alarm_graph()
    onnx.checker.check_model(graph, full_check=True)
    assert SPAN == departures.SPAN
    assert (files("fc_runtime.alarms") / "alarms.onnx").read_bytes() == graph.SerializeToString()


@pytest.mark.parametrize("every", [10, 1000, 1e6, 1e9])
def test_threshold_is_the_quantile_of_the_distribution_that_the_evidence_names(every):
    graph, count = Graph("test"), len(tails.FREEDOM)
    evidence, zero, rate = (graph.input(name, float, None) for name in ("evidence", "zero", "every"))
    graph.output("threshold", tails.thresholds(evidence, zero, zero, zero, rate)[0], float, None)
    model = onnx.helper.make_model(graph.proto(), ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 17)])
    feed = {"evidence": 100 * np.eye(count), "zero": np.zeros((count, 1)), "every": np.full((1, 1), float(every))}
    (found,) = open_session(model.SerializeToString()).run(None, feed)
    np.testing.assert_allclose(found[:, 0], tails.SCALES * stats.t.isf(0.5 / every, tails.FREEDOM), rtol=0.02)


def test_records_of_a_history_are_the_extremes_of_its_running_means():
    history = np.random.default_rng(0).standard_normal((400, 2)).cumsum(0)
    history[::7] = np.nan
    feed = {
        "reading": np.full(2, np.nan),
        "quantiles": np.zeros((SPAN, 2, len(LEVELS))),
        "baseline": np.zeros((SPAN, 2)),
        "fallback": np.ones(2, bool),
        "validation_error": np.ones(2),
        "season": np.ones(1),
        "every": np.full(1, 1000.0),
        "state": np.zeros((2, sum(state.COLUMNS))),
        "history": history,
    }
    (after,) = open_session((files("fc_runtime.alarms") / "alarms.onnx").read_bytes()).run(["next_state"], feed)

    def running(frame, rows):
        """The plain mean of the first rows, and an exponential one from there."""
        first = frame[:rows].expanding().mean()
        return pd.concat([first[:-1], pd.concat([first[-1:], frame[rows:]]).ewm(alpha=1 / rows, adjust=False).mean()])

    read = pd.DataFrame(history).dropna()
    long, movement = running(read, 96), running(read.diff().abs().fillna(0), 24)
    features = np.stack([read, running(read, 8), long, running(read, 24) - long, movement], -1)
    start = sum(sum(state.WIDTHS.get(name, [1])) for name in takewhile(lambda name: name != "bounds", State._fields))
    np.testing.assert_allclose(after[:, start : start + 10], np.hstack([features.max(0), -features.min(0)]), atol=1e-9)
