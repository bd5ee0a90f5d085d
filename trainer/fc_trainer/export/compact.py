"""Store each large constant in the fewest bytes that hold it exactly. ONNX Runtime widens it again, once, at load."""

import numpy as np
import onnx
from onnx.helper import make_node
from onnx.numpy_helper import from_array, to_array

from fc_trainer.export.graphs import all_graphs, replace_nodes

FEWEST_BYTES = 256  # Less would not repay the nodes that widen it.
NARROWER = (np.int8, np.int16, np.float16, np.int32, np.float32)


def compact(graph: onnx.GraphProto) -> None:
    for each in reversed(all_graphs(graph)):  # Inner ones first, since a change to a graph copies its bodies.
        nodes = []
        for tensor in list(each.initializer):
            if len(tensor.raw_data) >= FEWEST_BYTES and (stored := _narrowed(to_array(tensor))):
                name, (narrow, *steps) = tensor.name, stored
                nodes.append(make_node("Cast", [f"{name}n"], [f"{name}w" if steps else name], to=tensor.data_type))
                tensor.CopyFrom(from_array(narrow, f"{name}n"))
                if steps:
                    each.initializer.append(from_array(steps[0], f"{name}s"))
                    nodes.append(make_node("Mul", [f"{name}w", f"{name}s"], [name]))
        if nodes:
            replace_nodes(each, [*nodes, *each.node])


def _narrowed(values: np.ndarray) -> list[np.ndarray]:
    """The narrow numbers, and what they must be multiplied by, if anything. Empty where no form is smaller."""
    with np.errstate(all="ignore"):
        forms = [[values.astype(kind)] for kind in NARROWER if (values.astype(kind) == values).all()]
        # A kernel has a step for each column, or for each row once it is transposed.
        for axis in (-2, -1) if values.ndim > 1 and values.dtype.kind == "f" else ():
            least = np.maximum(values / 127, values / -128).max(axis, keepdims=True).astype(float)
            step = np.exp2(np.ceil(np.log2(np.where(least > 0, least, 1)))).astype(values.dtype)
            if ((whole := (values / step).astype(np.int8)) * step == values).all():
                forms.append([whole, step])
    smaller = [form for form in forms if sum(part.nbytes for part in form) < values.nbytes]
    return min(smaller, key=lambda form: sum(part.nbytes for part in form), default=[])
