"""Make a converted graph smaller and quicker."""

import itertools
import tempfile
from collections import defaultdict
from collections.abc import Container, Iterator
from pathlib import Path

import onnx

from fc_runtime.files import write_atomically
from fc_runtime.session import import_onnxruntime
from fc_trainer.export.compact import compact
from fc_trainer.export.graphs import all_graphs, needs, subgraphs
from fc_trainer.export.rewrites import move_into_branches, skip_detours, stop_carrying_constants, widen_integers

LARGE_CONSTANT = 256  # Bytes.


def simplify(model: onnx.ModelProto) -> onnx.ModelProto:
    """Fold constants and merge repeats with ONNX Runtime's basic passes, which keep to standard operators."""
    onnxruntime = import_onnxruntime()
    public = {value.name for value in (*model.graph.input, *model.graph.output)}
    _rename(model.graph, {}, itertools.count(), public)
    widen_integers(model.graph)
    stop_carrying_constants(model.graph)
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(Path(folder, "model.onnx"))
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        for _ in range(2):
            skip_detours(model.graph)
            data = model.SerializeToString()
            try:
                onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
                model = onnx.load(options.optimized_model_filepath)
            except Exception:
                write_atomically(Path(folder, "export.onnx"), data)  # On a full disk this says so, in one line.
                raise
            _rename(model.graph, {}, itertools.count(), public)
    _share_weights(model.graph)
    _put_in_order(model.graph)
    move_into_branches(model.graph)
    compact(model.graph)
    _rename(model.graph, {}, itertools.count(), public)
    for node in (node for graph in all_graphs(model.graph) for node in graph.node):
        node.ClearField("name")
    return model


def _share_weights(graph: onnx.GraphProto) -> None:
    """Keep one copy, in the outer graph, of each large constant that several branches have."""
    graphs, copies = all_graphs(graph), defaultdict(list)
    for each in graphs:
        for tensor in each.initializer:
            if len(tensor.raw_data) >= LARGE_CONSTANT:
                copies[tensor.data_type, *tensor.dims, tensor.raw_data].append(tensor)
    repeated = [same for same in copies.values() if len(same) > 1]
    shared = [onnx.TensorProto.FromString(same[0].SerializeToString()) for same in repeated]
    names: dict[str, str] = {}
    for number, (tensor, same) in enumerate(zip(shared, repeated, strict=True)):
        tensor.name = f"shared{number}"
        names |= {each.name: tensor.name for each in same}
    for node in (node for each in graphs for node in each.node):
        node.input[:] = [names.get(name, name) for name in node.input]
    graph.initializer.extend(shared)  # The copies are no longer used, and so are dropped.


def _put_in_order(graph: onnx.GraphProto) -> None:
    """Order nodes and weights by a walk back from the outputs, so that the same model always has the same bytes."""
    makers = {name: node for node in graph.node for name in node.output}
    for subgraph in (subgraph for node in graph.node for subgraph in subgraphs(node)):
        _put_in_order(subgraph)
    met: dict[str, int] = {}
    ordered, pending = [], [(value.name, False) for value in graph.output]
    while pending:
        name, ready = pending.pop()
        if ready:
            ordered.append(makers[name])
        elif name not in met:
            met |= dict.fromkeys(makers[name].output if name in makers else [name], len(met))
            if name in makers:
                pending += [(name, True), *((needed, False) for needed in needs(makers[name]))]
    weights = sorted((each for each in graph.initializer if each.name in met), key=lambda each: met[each.name])
    for node in ordered:
        node.attribute.sort(key=lambda attribute: attribute.name)
    graph.CopyFrom(onnx.helper.make_graph(ordered, graph.name, graph.input, graph.output, weights))


def _rename(graph: onnx.GraphProto, outer: dict[str, str], numbers: Iterator[int], kept: Container[str] = ()) -> None:
    """Give each value a short name that no other has, at any depth.

    TensorFlow's would fill a tenth of the file, and differ from one run to the next. ONNX Runtime may give a value in
    a branch the name of one outside it, which would then be hidden from a node that is moved there.
    """
    own = [value.name for value in (*graph.input, *graph.initializer)]
    own += [name for node in graph.node for name in node.output]
    names = outer | {name: name if name in kept else f"t{next(numbers)}" for name in own} | {"": ""}
    graph.name, graph.doc_string = f"g{next(numbers)}", ""
    graph.ClearField("value_info")
    for node in graph.node:
        node.name = f"n{next(numbers)}"  # ONNX Runtime makes the names of its new values from these.
        node.input[:], node.output[:] = [names[name] for name in node.input], [names[name] for name in node.output]
        for subgraph in subgraphs(node):
            _rename(subgraph, names, numbers)
    for value in (*graph.input, *graph.initializer, *graph.output):
        value.name = names[value.name]
    for value in (*graph.input, *graph.output):
        for dimension in value.type.tensor_type.shape.dim:
            if dimension.dim_param:
                dimension.Clear()
