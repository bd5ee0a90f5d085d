"""Arithmetic that records ONNX nodes, so that a graph reads as the formulas that it computes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper


def _operator(kind: str, *, swapped: bool = False) -> Callable[[Tensor, Any], Tensor]:
    return lambda own, other: op(kind, other, own) if swapped else op(kind, own, other)


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in a graph. In arithmetic, a plain number or list stands for a float64 constant."""

    graph: Graph
    name: str

    __array_ufunc__ = None  # An array on the left leaves the operation to this class.
    __add__, __radd__ = _operator("Add"), _operator("Add", swapped=True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", swapped=True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", swapped=True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", swapped=True)
    __lt__, __gt__, __ge__ = _operator("Less"), _operator("Greater"), _operator("GreaterOrEqual")
    __and__, __or__, __matmul__ = _operator("And"), _operator("Or"), _operator("MatMul")

    def __invert__(self) -> Tensor:
        return op("Not", self)

    def __abs__(self) -> Tensor:
        return op("Abs", self)

    def equals(self, other: Any) -> Tensor:
        return op("Equal", self, other)

    def number(self) -> Tensor:
        return op("Cast", self, to=onnx.TensorProto.DOUBLE)

    def whole(self) -> Tensor:
        return op("Cast", self, to=onnx.TensorProto.INT64)

    def column(self) -> Tensor:
        return op("Unsqueeze", self, np.array([1]))

    def split(self, *widths: int) -> list[Tensor]:
        return self.graph.node("Split", [self, np.array(widths)], len(widths), axis=-1)


class Graph:
    def __init__(self, name: str) -> None:
        self._name, self._numbers = name, count()
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._constants: dict[tuple[str, tuple[int, ...], bytes], onnx.TensorProto] = {}

    def input(self, name: str, dtype: type, shape: Sequence[int | str] | None) -> Tensor:
        self._inputs.append(_described(name, dtype, shape))
        return Tensor(self, name)

    def output(self, name: str, value: Tensor, dtype: type, shape: Sequence[int | str] | None) -> None:
        self._nodes.append(helper.make_node("Identity", [value.name], [name]))
        self._outputs.append(_described(name, dtype, shape))

    def node(self, kind: str, inputs: Sequence[Any], outputs: int = 1, **attributes: Any) -> list[Tensor]:
        names = [self._new_name() for _ in range(outputs)]
        self._nodes.append(helper.make_node(kind, [self._name_of(each) for each in inputs], names, **attributes))
        return [Tensor(self, name) for name in names]

    def subgraph(self, build: Callable[..., Sequence[Tensor]], *inputs: type) -> onnx.GraphProto:
        """The nodes that `build` adds, as the body of an `If` or a `Loop`. They may read any value made before."""
        outer = self._nodes, self._inputs, self._outputs, self._constants
        self._nodes, self._inputs, self._outputs, self._constants = [], [], [], {}
        given = [self.input(self._new_name(), dtype, None if dtype is float else []) for dtype in inputs]
        for value in build(*given):
            made_here = any(value.name in node.output for node in self._nodes)
            self._outputs.append(onnx.ValueInfoProto(name=(value if made_here else op("Identity", value)).name))
        body = self.proto()
        self._nodes, self._inputs, self._outputs, self._constants = outer
        return body

    def proto(self) -> onnx.GraphProto:
        return helper.make_graph(self._nodes, self._name, self._inputs, self._outputs, list(self._constants.values()))

    def _name_of(self, value: Any) -> str:
        if isinstance(value, Tensor):
            return value.name
        array = value if isinstance(value, np.ndarray) else np.array(value, np.float64)
        key = (array.dtype.name, array.shape, array.tobytes())
        if key not in self._constants:
            self._constants[key] = numpy_helper.from_array(array, self._new_name())
        return self._constants[key].name

    def _new_name(self) -> str:
        return f"v{next(self._numbers)}"


def op(kind: str, *inputs: Any, **attributes: Any) -> Tensor:
    graph = next(each.graph for each in inputs if isinstance(each, Tensor))
    return graph.node(kind, inputs, **attributes)[0]


def where(condition: Tensor, then: Any, otherwise: Any) -> Tensor:
    return op("Where", condition, then, otherwise)


def branch(
    condition: Tensor, then: Callable[[], Sequence[Tensor]], otherwise: Callable[[], Sequence[Tensor]]
) -> list[Tensor]:
    """Unlike `where`, it has one condition for all series, and runs only the nodes of the side that is taken."""
    first, second = condition.graph.subgraph(then), condition.graph.subgraph(otherwise)
    return condition.graph.node("If", [condition], len(first.output), then_branch=first, else_branch=second)


def chosen(condition: Tensor, then: Sequence[Tensor], otherwise: Sequence[Tensor]) -> list[Tensor]:
    return [where(condition, new, old) for new, old in zip(then, otherwise, strict=True)]


def only(needed: Tensor, then: Callable[[], Sequence[Tensor]], otherwise: Sequence[Tensor]) -> list[Tensor]:
    """As `chosen`, but `then` costs nothing while no series needs it."""
    any_series = op("ReduceMax", needed.number(), keepdims=0) > 0
    return branch(any_series, lambda: chosen(needed, then(), otherwise), lambda: otherwise)


def across(kind: str, values: Tensor) -> Tensor:
    """The `Min` or the `Max` of each series' columns."""
    return op(f"Reduce{kind}", values, axes=[1])


def weights(sums: Sequence[Mapping[str, float]], terms: Sequence[str]) -> np.ndarray:
    """The matrix that makes these sums of the columns `terms`, in one node where arithmetic would take many."""
    return np.array([[each.get(term, 0.0) for each in sums] for term in terms], float)


def least(*values: Any) -> Tensor:
    return op("Min", *values)


def greatest(*values: Any) -> Tensor:
    return op("Max", *values)


def joined(*values: Tensor) -> Tensor:
    return op("Concat", *values, axis=-1)


def _described(name: str, dtype: type, shape: Sequence[int | str] | None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
