"""Trace a model and convert it with tf2onnx."""

import itertools
import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
import tensorflow as tf
from tf2onnx.handler import tf_op
from tf2onnx.tf_loader import clear_functions, set_function
from tf2onnx.tfonnx import graphs_from_tf, tensorflow_onnx_mapping

from fc_runtime.card import LEVELS
from fc_trainer.export.operators import bind_branches, collect_blocks, handlers
from fc_trainer.export.simplify import simplify
from fc_trainer.networks.recurrent import fused
from fc_trainer.panel import Panel
from fc_trainer.pipeline.blocks import WIDE, wide
from fc_trainer.pipeline.model import Model, Outputs

OPSET, IR_VERSION = 17, 8
INPUTS = ("history", "horizon", "future", "time", "labels", "explain", "total_steps", "total_series")
# Each of these inputs has an initializer, which stands in for it where a caller leaves it out.
DEFAULTS = {
    "time": np.zeros((0, 0), np.int64),
    "labels": np.zeros(0, np.int64),
    "explain": np.zeros(1, np.int64),
    "total_steps": np.zeros(0, np.int64),
    "total_series": np.zeros(0, np.int64),
}


def convert(model: Model) -> onnx.ModelProto:
    panel = model.preprocessor.panel
    shapes = _shapes(panel)
    kinds = {
        name: np.int64 if name in (*DEFAULTS, "horizon") else bool if name == "fallback" else float for name in shapes
    }
    signature = [
        tf.TensorSpec(
            [size if isinstance(size, int) else None for size in shapes[name]], tf.as_dtype(np.dtype(kinds[name])), name
        )
        for name in INPUTS
    ]

    simple = to_onnx(model.run, signature, Outputs._fields, panel).graph
    taken = [name for name in INPUTS if {"future": len(panel.known), "labels": panel.any_labels}.get(name, True)]
    taking, giving = (
        [
            onnx.helper.make_tensor_value_info(
                name, onnx.helper.np_dtype_to_tensor_dtype(np.dtype(kinds[name])), shapes[name]
            )
            for name in some
        ]
        for some in (taken, Outputs._fields)
    )
    defaults = [onnx.numpy_helper.from_array(value, name) for name, value in DEFAULTS.items() if name in taken]
    return _wrap(onnx.helper.make_graph(simple.node, simple.name, taking, giving, [*simple.initializer, *defaults]))


def to_onnx(
    function: Callable[..., Any], signature: list[tf.TensorSpec], results: Sequence[str], panel: Panel
) -> onnx.ModelProto:
    """A function of the columns of this panel, as a simplified graph."""
    with fused.set(True), wide.set(panel.series > WIDE), tf.device("/CPU:0"):
        traced = tf.function(function, autograph=False).get_concrete_function(*signature).graph
    names = [*(spec.name for spec in signature), *results]
    graph = _translated(traced, names, panel.width if panel.any_labels else panel.series)
    bind_branches(graph, itertools.count())
    collect_blocks(graph)
    return simplify(_wrap(graph))


def _translated(traced: tf.Graph, names: list[str], series: int) -> onnx.GraphProto:
    """tf2onnx's translation of each op. Its rewriters and its optimiser add nothing, and take most of its time."""
    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    inputs, outputs = ([tensor.name for tensor in tensors] for tensors in (traced.inputs, traced.outputs))
    clear_functions()
    main, bodies = graphs_from_tf(traced, inputs, outputs)
    main.rename_tensors(dict(zip(inputs + outputs, names, strict=True)))
    translations = tf_op.create_mapping(OPSET, None) | handlers(series)
    for graph in (*bodies, main):
        graph.set_config(opset=OPSET)
        graph.delete_unused_nodes(graph.outputs)
        graph.topological_sort(graph.get_nodes())
        _, unknown, errors = tensorflow_onnx_mapping(graph, translations)
        if unknown or errors:
            raise errors[0] if errors else NotImplementedError(f"No ONNX form for {sorted(unknown)}.")
        set_function(graph.graph_name, graph)
    return main.make_graph("")


def _shapes(panel: Panel) -> dict[str, list[str | int]]:
    columns, known, series = (
        name if panel.any_labels else panel.labels * count
        for name, count in (("columns", panel.fields), ("known", len(panel.known)), ("series", len(panel.targets)))
    )
    each_step: list[str | int] = ["batch", "steps", series]
    return {
        "history": ["batch", "time", columns],
        "horizon": [1],
        "future": ["batch", "steps", known],
        "time": ["timed_batch", "times"],
        "labels": ["labels"],
        "explain": [1],
        "total_steps": ["summed_steps"],
        "total_series": ["summed_series"],
        "forecast": each_step,
        "quantiles": [*each_step, len(LEVELS)],
        "baseline": each_step,
        "fallback": ["batch", series],
        "mean": each_step,
        "base": ["explained_batch", "explained_steps", "explained_series"],
        "effects": ["explained_batch", "explained_steps", "explained_series", "effects"],
        "total_mean": ["summed_batch", "step_groups", "series_groups"],
        "total_quantiles": ["summed_batch", "step_groups", "series_groups", "summed_levels"],
    }


def _wrap(graph: onnx.GraphProto) -> onnx.ModelProto:
    opsets = [onnx.helper.make_opsetid("", OPSET)]
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="fc-edge")
