"""The TensorFlow ops whose ONNX form we choose ourselves, because tf2onnx's is wrong or slow."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper
from tf2onnx.tf_loader import find_function
from tf2onnx.utils import make_name

from fc_trainer.export.graphs import all_graphs, replace_nodes, subgraphs
from fc_trainer.pipeline.blocks import HAND_OVER, JOIN

RENAMED = {
    "SelectV2": "Where",  # tf2onnx would multiply and add, which lets NaN through.
    "FloorMod": "Mod",  # Of whole numbers only, which is one node rather than three.
    "Einsum": "MatMul",  # Each is a product over the last axis, for which ONNX Runtime packs the weights once.
    # tf2onnx would cast whole numbers to float first.
    "Less": "Less",
    "Greater": "Greater",
    "GreaterEqual": "GreaterOrEqual",
}
BROADCASTING = {
    "AddV2": "Add",
    "Sub": "Sub",
    "Mul": "Mul",
    "RealDiv": "Div",
    "Minimum": "Min",
    "LessEqual": "LessOrEqual",
}
TO_THE_END = 2**62
MOST_COPIES = 32  # For each column.
NARROW, FEWEST_COPIES, FEWEST_CALLS = 8, 24, 150


def handlers(series: int) -> dict[str, tuple[Callable[..., None], dict[str, str]]]:
    """For a model of so many series, in the form of tf2onnx's own. It renames a node to its `onnx_op` first."""
    ours: dict[str, Any] = {
        "PyFuncStateless": _described,
        "GatherV2": _gather,
        "StatelessIf": _branches,
        "StridedSlice": _slice,
    }
    return {
        **{name: (handler, {}) for name, handler in ours.items()},
        **{name: (_renamed, {"onnx_op": to}) for name, to in RENAMED.items()},
        **{name: (_spread, {"onnx_op": to}) for name, to in BROADCASTING.items() if series <= NARROW},
    }


def _described(_graph: Any, node: Any, **_: Any) -> None:
    """The node that a marker's token describes, such as the fused GRU, which is several times quicker than a Loop."""
    attributes = json.loads(node.get_attr_value("token"))
    node.type = attributes.pop("type")
    node.attr.clear()
    for name, value in attributes.items():
        node.set_attr(name, value)


def _branches(_graph: Any, node: Any, **_: Any) -> None:
    """tf2onnx takes quadratic time to wire a branch in. So it keeps its own inputs here, until `bind_branches`."""
    bodies = {name: find_function(node.get_attr_str(name)).make_graph("") for name in ("then_branch", "else_branch")}
    node.type = "If"
    node.attr.clear()
    for name, body in bodies.items():
        node.set_attr(name, body)


def bind_branches(graph: onnx.GraphProto, numbers: Iterator[int]) -> None:
    """Have each branch read the outer graph's values directly, as ONNX wants, and give its own a prefix."""
    for node in graph.node:
        for body in subgraphs(node):
            if node.op_type == "If":
                prefix, inner = f"branch{next(numbers)}/", [body]
                actual = {"": ""} | {formal.name: name for formal, name in zip(body.input, node.input[1:], strict=True)}
                del body.input[:]
                for each in inner:
                    inner += [subgraph for step in each.node for subgraph in subgraphs(step)]
                    each.ClearField("value_info")
                    for step in each.node:
                        step.name = prefix + step.name
                        for names in (step.input, step.output):
                            names[:] = [actual.get(name, prefix + name) for name in names]
                    for value in (*each.input, *each.initializer, *each.output):
                        value.name = prefix + value.name
            bind_branches(body, numbers)
        if node.op_type == "If":
            del node.input[1:]


def collect_blocks(graph: onnx.GraphProto) -> None:
    """Have each loop of `in_blocks` carry a sequence for each result, and have the joins read those."""
    for each in reversed(all_graphs(graph)):
        makers, empties = {name: node for node in each.node for name in node.output}, []
        for join in (node for node in each.node if node.op_type == JOIN):
            given = {attribute.name: helper.get_attribute_value(attribute) for attribute in join.attribute}
            kind, loop = helper.np_dtype_to_tensor_dtype(np.dtype(given["element"].decode())), makers[join.input[0]]
            while loop.op_type == "Identity":
                loop = makers[loop.input[0]]
            (body,) = subgraphs(loop)
            handed = next(node for node in body.node if node.op_type == HAND_OVER)
            empty, before, after, full = (f"{join.output[0]}/{stage}" for stage in ("empty", "before", "after", "full"))
            empties.append(helper.make_node("SequenceEmpty", [], [empty], dtype=kind))
            body.node.append(helper.make_node("SequenceInsert", [before, handed.input[given["place"]]], [after]))
            body.input.append(helper.make_tensor_sequence_value_info(before, kind, None))
            body.output.append(helper.make_tensor_sequence_value_info(after, kind, None))
            loop.input.append(empty)
            loop.output.append(full)
            join.CopyFrom(helper.make_node("ConcatFromSequence", [full], join.output, axis=given["axis"]))
        for body in (body for node in each.node if node.op_type == "Loop" for body in subgraphs(node)):
            if marker := next((node for node in body.node if node.op_type == HAND_OVER), None):
                marker.CopyFrom(helper.make_node("Constant", [], marker.output, value_int=0))
        if empties:
            replace_nodes(each, [*empties, *each.node])


def _renamed(_graph: Any, node: Any, **_: Any) -> None:
    node.attr.clear()


def _gather(graph: Any, node: Any, **_: Any) -> None:
    """Gather makes a call to copy each slice. For single numbers GatherElements is five times as quick."""
    assert not node.get_attr_value("batch_dims")
    axis = node.inputs[2].get_tensor_value()
    graph.remove_input(node, node.input[2], 2)
    data, index = node.input
    ranks = [graph.get_rank(data), graph.get_rank(index)]
    by_row = ranks == [2, 1] and axis == 1 and graph.get_shape(index)[0] >= FEWEST_CALLS
    if by_row:
        rows = graph.make_node("Shape", [data], attr={"end": 1}, infer_shape_dtype=False)
        one = graph.make_const(make_name("one"), np.ones(1, np.int64))
        shape = graph.make_node("Concat", [*rows.output, *one.output], attr={"axis": 0}, infer_shape_dtype=False)
        for_each_row = graph.make_node("Expand", [index, *shape.output], infer_shape_dtype=False)
        graph.replace_input(node, index, for_each_row.output[0], 1)
    node.type = "GatherElements" if by_row or ranks == [1, 1] else "Gather"
    node.attr.clear()
    node.set_attr("axis", axis)


def _slice(graph: Any, node: Any, **_: Any) -> None:
    """A Slice of the axes that are cut, then a Squeeze and an Unsqueeze, each only if it has work to do."""
    masks = {
        name: node.get_attr_value(f"{name}_mask", 0) for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
    }
    begins, ends, strides = (_entries(each) for each in node.inputs[1:])
    flags = [{name for name, mask in masks.items() if mask >> place & 1} for place in range(len(strides))]
    cuts, dropped, added, axis = [], list[int](), list[int](), 0
    for flag, begin, end, stride in zip(flags, begins, ends, strides, strict=True):
        if "new_axis" in flag:
            added.append(axis - len(dropped) + len(added))
        elif "ellipsis" in flag:
            axis += graph.get_rank(node.input[0]) - sum(not {"new_axis", "ellipsis"} & each for each in flags)
        else:
            first, beyond = (0, TO_THE_END) if stride > 0 else (-1, -TO_THE_END)
            if "shrink_axis" in flag:
                dropped.append(axis)
                cuts.append((begin, TO_THE_END if begin == -1 else end, axis, 1))
            elif stride != 1 or not {"begin", "end"} <= flag:
                cuts.append((first if "begin" in flag else begin, beyond if "end" in flag else end, axis, stride))
            axis += 1

    def made(kind: str, *inputs: str, **attributes: int) -> str:
        return graph.make_node(kind, inputs, attr=attributes, infer_shape_dtype=False).output[0]

    def vector(entries: Sequence[int | str]) -> str:
        if all(isinstance(each, int) for each in entries):
            return graph.make_const(make_name("entries"), np.array(entries, np.int64)).output[0]
        parts = [vector([each]) if isinstance(each, int) else made("Unsqueeze", each, vector([0])) for each in entries]
        return made("Concat", *parts, axis=0)

    result, shape = node.input[0], graph.get_shape(node.input[0])
    if len(cuts) == 1 and (places := _few_places(shape, *cuts[0])):
        result = made("Gather", result, vector(places), axis=cuts[0][2])
    elif cuts:
        result = made("Slice", result, *map(vector, zip(*cuts, strict=True)))
    for kind, axes in (("Squeeze", dropped), ("Unsqueeze", added)):
        result = made(kind, result, vector(axes)) if axes else result
    node.type = "Identity"
    node.attr.clear()
    graph.replace_inputs(node, [result])


def _few_places(shape: list[int] | None, begin: int | str, end: int | str, axis: int, stride: int) -> range:
    """Those that a cut keeps, where to gather them takes so few copies that it is quicker than Slice's set-up."""
    if not shape or shape[axis] < 0 or isinstance(begin, str) or isinstance(end, str):
        return range(0)
    places = range(shape[axis])[begin:end:stride]
    return places if len(places) * abs(math.prod(shape[:axis])) <= MOST_COPIES else range(0)


def _entries(node: Any) -> list[Any]:
    """Of a constant, its numbers. Of a stack of scalars, each one's number, or else its name."""
    if node.is_const():
        return node.get_tensor_value()
    scalars = [each.inputs[0] for each in node.inputs]  # tf2onnx has made it a Concat of Unsqueezes.
    names = [each.input[0] for each in node.inputs]
    return [each.get_tensor_value() if each.is_const() else name for each, name in zip(scalars, names, strict=True)]


def _spread(graph: Any, node: Any, **_: Any) -> None:
    """ONNX Runtime broadcasts a row with one call for each row it meets. A short row is quicker copied out first."""
    node.attr.clear()
    *leading, rows, columns = _shape(graph, node.output[0])
    if columns != -1 or rows < FEWEST_COPIES or math.prod(leading) * rows < FEWEST_CALLS:
        return
    for place, operand in enumerate(node.input):
        if _shape(graph, operand)[-2:] == [1, -1]:
            shape = graph.make_const(f"{node.name}/rows{place}", np.array([rows, 1], np.int64))
            graph.replace_input(node, operand, graph.make_node("Expand", [operand, *shape.output]).output[0], place)


def _shape(graph: Any, name: str) -> list[int]:
    """With at least two axes. -1 is a size that depends on the batch."""
    return [1, 1, *(graph.get_shape(name) or [])]
