"""The alarm graph as a whole. docs/streams.md describes its inputs and outputs.

Every value inside has a row for each series, and the series never meet, so one call can serve many devices.
"""

import numpy as np
import onnx
from onnx import helper

from fc_runtime.card import LEVELS
from fc_trainer.alarms.history import catch_up
from fc_trainer.alarms.learning import Inputs, learn
from fc_trainer.alarms.review import REPORT_WIDTHS, Report, review
from fc_trainer.alarms.state import COLUMNS, VERSION, State
from fc_trainer.alarms.tensors import Graph, Tensor, across, branch, chosen, joined, op, where


def alarm_graph() -> onnx.ModelProto:
    graph, width = Graph("alarms"), sum(COLUMNS)
    given = Inputs(
        graph.input("reading", float, ["series"]),
        graph.input("quantiles", float, ["steps", "series", len(LEVELS)]),
        graph.input("baseline", float, ["steps", "series"]),
        graph.input("fallback", bool, ["series"]),
        graph.input("validation_error", float, ["series"]),
        graph.input("season", float, [1]),
        graph.input("every", float, [1]),
        graph.input("history", float, ["rows", "series"]),
    )
    state = State.of(graph.input("state", float, ["series", width]))
    learnt = learn(state, given)

    # Each branch gives all the outputs side by side. A series with an ordinary row is judged, and has no alarm.
    nothing = learnt.state.row * np.zeros(sum(REPORT_WIDTHS))
    ordinary = _packed(learnt.state, nothing + np.eye(sum(REPORT_WIDTHS))[-1])

    def reviewed() -> list[Tensor]:
        after, report = review(state, learnt, given)
        # A series is not reviewed for its neighbour's sake, or its alarms would depend on the company that it keeps.
        return chosen(across("Min", learnt.within) > 0, ordinary, _packed(after, *report))

    cells = op("Size", given.history)
    (packed,) = branch(
        op("ReduceMin", learnt.within, keepdims=0).whole() > cells,  # All rows are ordinary, and there is no history.
        lambda: ordinary,
        lambda: branch(cells > np.array(0), lambda: _packed(catch_up(state, given), nothing), reviewed),
    )
    next_state, stale, patience, *rest = packed.split(width, 1, 1, *REPORT_WIDTHS)
    report, patience = (
        Report(*rest),
        where(patience > 0, patience, np.inf),
    )  # A state is saved as JSON, so it is finite.
    graph.output("flags", report.flags > 0, bool, ["series", 4])
    for name in ("scores", "expected", "ages"):
        graph.output(name, getattr(report, name), float, ["series", 4])
    for name, value, dtype in (
        ("judged", report.judged > 0, bool),
        ("stale", stale, float),
        ("patience", patience, float),
    ):
        graph.output(name, op("Squeeze", value, np.array([1])), dtype, ["series"])
    graph.output("next_state", next_state, float, ["series", width])
    return helper.make_model(
        graph.proto(), ir_version=8, opset_imports=[helper.make_opsetid("", 17)], model_version=VERSION
    )


def _packed(state: State, *report: Tensor) -> list[Tensor]:
    return [joined(*state.pieces(), state.staleness.reason, state.patience, *report)]
