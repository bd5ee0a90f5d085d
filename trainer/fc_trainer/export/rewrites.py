"""Rewrites that keep a graph's results and save it work. A node costs a third of a microsecond, whatever it does."""

from collections import defaultdict

import numpy as np
import onnx
from onnx import TensorProto
from onnx.helper import make_node
from onnx.numpy_helper import from_array, to_array

from fc_trainer.export.graphs import all_graphs, reads, replace_nodes, subgraphs

INVERSES = {"Squeeze": "Unsqueeze", "Unsqueeze": "Squeeze"}
MOST_COPIES = 4  # Of a node that several branches need.


def widen_integers(graph: onnx.GraphProto) -> None:
    """TensorFlow counts in int32 and ONNX in int64. With int64 throughout, the casts between them fall away."""
    for each in all_graphs(graph):
        attributes = [attribute for node in each.node for attribute in node.attribute]
        for tensor in (*each.initializer, *(attribute.t for attribute in attributes if attribute.HasField("t"))):
            if tensor.data_type == TensorProto.INT32:
                tensor.CopyFrom(from_array(to_array(tensor).astype(np.int64), tensor.name))
        for attribute in attributes:
            if attribute.name in ("to", "dtype") and attribute.i == TensorProto.INT32:
                attribute.i = TensorProto.INT64
        for value in (*each.input, *each.output):
            if value.type.tensor_type.elem_type == TensorProto.INT32:
                value.type.tensor_type.elem_type = TensorProto.INT64


def stop_carrying_constants(graph: onnx.GraphProto) -> None:
    """tf2onnx passes all that a loop reads through each turn, and out again as a copy. The body can read it itself."""
    graphs = all_graphs(graph)
    used = {*reads(graph), *(value.name for each in graphs for value in each.output)}
    for loop in (node for each in graphs for node in each.node if node.op_type == "Loop"):
        (body,) = subgraphs(loop)
        repeats = {node.output[0]: node.input[0] for node in body.node if node.op_type == "Identity"}
        for place in reversed(range(len(loop.input) - 2)):
            formal, result = body.input[place + 2].name, body.output[place + 1].name
            while result in repeats:
                result = repeats[result]
            if result == formal and loop.output[place] not in used:
                body.node.insert(0, make_node("Identity", [loop.input[place + 2]], [formal]))
                del loop.input[place + 2], loop.output[place], body.input[place + 2], body.output[place + 1]


def skip_detours(graph: onnx.GraphProto, outer: dict[str, onnx.NodeProto | TensorProto] | None = None) -> None:
    """Make an Identity of each node that does nothing or undoes the one before it, and join reshapes, and bounds."""
    known = (outer or {}) | {tensor.name: tensor for tensor in graph.initializer}

    def constant(name: str) -> np.ndarray | None:
        return to_array(found) if isinstance(found := known.get(name), TensorProto) else None

    def maker(name: str) -> onnx.NodeProto:
        while isinstance(found := known.get(name), onnx.NodeProto) and found.op_type == "Identity":
            name = found.input[0]
        return found if isinstance(found, onnx.NodeProto) else onnx.NodeProto()

    def source_of(node: onnx.NodeProto) -> str | None:
        """The earlier value that it merely repeats."""
        kind, before = node.op_type, maker(node.input[0])
        if kind == "Concat" and len(node.input) == 1:
            return node.input[0]
        if kind == before.op_type == "Transpose" and node.attribute and before.attribute:
            order = np.array(before.attribute[0].ints)[node.attribute[0].ints]
            return before.input[0] if (np.diff(order) > 0).all() else None
        if before.op_type == INVERSES.get(kind) and len(node.input) == len(before.input) == 2:
            own, earlier = constant(node.input[1]), constant(before.input[1])
            return before.input[0] if own is not None and earlier is not None and np.array_equal(own, earlier) else None
        return None

    for node in graph.node:
        for subgraph in subgraphs(node):
            skip_detours(subgraph, known)
        if node.op_type == "Reshape":
            while (before := maker(node.input[0])).op_type in ("Reshape", *INVERSES):
                node.input[0] = before.input[0]
        elif node.op_type == "Max" and (before := maker(node.input[0])).op_type == "Min":
            limits = [constant(each.input[1]) for each in (node, before)]
            if all(each is not None and not each.ndim and each.dtype == np.float32 for each in limits):
                node.op_type, node.input[:] = "Clip", [before.input[0], node.input[1], before.input[1]]
        elif node.input and (source := source_of(node)):
            node.op_type, node.input[:] = "Identity", [source]
            node.ClearField("attribute")
        known |= dict.fromkeys(node.output, node)


def move_into_branches(graph: onnx.GraphProto) -> None:
    """Move each node that only some branches need into them, so that it runs only when one of those is taken.

    The nodes must be in order.
    """
    nodes = list(graph.node)
    # Who reads each value: None for this graph itself, or else a branch, as its node's place and its own.
    readers: dict[str, set[tuple[int, int] | None]] = defaultdict(set, {value.name: {None} for value in graph.output})
    moved, kept = defaultdict(list), []
    for place, node in reversed(list(enumerate(nodes))):
        wanted, bodies = {reader for name in node.output for reader in readers[name]}, subgraphs(node)
        branches = {reader for reader in wanted if reader is not None}
        always = None in wanted or len({owner for owner, _ in branches}) < len(branches)
        stays = always or len(branches) > (1 if bodies else MOST_COPIES)
        if stays:
            kept.append(node)
        for branch in () if stays else branches:
            moved[branch].append(node)
        for name in node.input:
            readers[name] |= {None} if stays else branches
        for side, body in enumerate(bodies):
            for name in reads(body):
                readers[name] |= {(place, side) if node.op_type == "If" else None} if stays else branches
    for (place, side), arrivals in moved.items():
        body = subgraphs(nodes[place])[side]
        replace_nodes(body, [*reversed(arrivals), *body.node])
    replace_nodes(graph, kept[::-1])
    for body in (body for node in graph.node for body in subgraphs(node)):
        move_into_branches(body)
