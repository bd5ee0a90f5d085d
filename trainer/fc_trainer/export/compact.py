"""Store each large constant in the fewest bytes that hold it exactly. ONNX Runtime widens it again, once, at load."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import onnx
from onnx.helper import make_node
from onnx.numpy_helper import from_array, to_array

from fc_trainer.export.graphs import all_graphs, replace_nodes

FEWEST_BYTES = 256  # Less would not repay the nodes that widen it.
NODE_BYTES = 64  # About what a second node and its operand's header take.
NARROWER = (np.int8, np.int16, np.float16, np.int32, np.float32)
MOST_DISTINCT = 256  # What a byte can tell apart.


class Form(NamedTuple):
    """`narrow` is cast to the constant's type, or for a `Gather` to places in `operand`. Then `operator` applies."""

    narrow: np.ndarray
    operator: Literal["Mul", "Gather", "Expand"] | None = None
    operand: np.ndarray | None = None

    @property
    def size(self) -> int:
        return self.narrow.nbytes + (0 if self.operand is None else self.operand.nbytes + NODE_BYTES)


def compact(graph: onnx.GraphProto) -> None:
    for each in reversed(all_graphs(graph)):  # Inner ones first, since a change to a graph copies its bodies.
        nodes = []
        for tensor in list(each.initializer):
            if len(tensor.raw_data) >= FEWEST_BYTES and (form := _smallest(to_array(tensor))):
                name, looked_up = tensor.name, form.operator == "Gather"
                kind = onnx.TensorProto.INT64 if looked_up else tensor.data_type
                nodes.append(make_node("Cast", [f"{name}n"], [f"{name}w" if form.operator else name], to=kind))
                tensor.CopyFrom(from_array(form.narrow, f"{name}n"))
                if form.operator and form.operand is not None:
                    each.initializer.append(from_array(form.operand, f"{name}s"))
                    inputs = [f"{name}s", f"{name}w"] if looked_up else [f"{name}w", f"{name}s"]
                    nodes.append(make_node(form.operator, inputs, [name]))
        if nodes:
            replace_nodes(each, [*nodes, *each.node])


def _smallest(values: np.ndarray) -> Form | None:
    with np.errstate(all="ignore"):
        forms = [*_narrowed(values), *_stepped(values), *_repeated(values)]
    return min((form for form in forms if form.size < values.nbytes), key=lambda form: form.size, default=None)


def _narrowed(values: np.ndarray) -> Iterator[Form]:
    return (Form(values.astype(kind)) for kind in NARROWER if (values.astype(kind) == values).all())


def _stepped(values: np.ndarray) -> Iterator[Form]:
    """Whole numbers times a power of two. A kernel has one for each column, or for each row once it is transposed."""
    if values.ndim < 2 or values.dtype.kind != "f":
        return
    for kind, axis in ((np.int8, -2), (np.int8, -1), (np.int16, None)):
        least = np.maximum(values / np.iinfo(kind).max, values / np.iinfo(kind).min).max(axis, keepdims=True)
        step = np.exp2(np.ceil(np.log2(np.where(least > 0, least.astype(float), 1)))).astype(values.dtype)
        if ((whole := (values / step).astype(kind)) * step == values).all():
            yield Form(whole, "Mul", step)


def _repeated(values: np.ndarray) -> Iterator[Form]:
    """Many tables with an entry for each series hold one number throughout, or a few."""
    distinct, places = np.unique(values, return_inverse=True)
    if len(distinct) == 1:
        yield Form(distinct, "Expand", np.array(values.shape, np.int64))
    elif len(distinct) <= MOST_DISTINCT:
        yield Form(places.astype(np.uint8), "Gather", distinct)
