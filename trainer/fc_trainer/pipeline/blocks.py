"""Go through the columns in blocks, so that a wide model's working arrays stay in the core's cache."""

import json
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import tensorflow as tf

COLUMNS = 32  # In a block. An array of their 1,400 float64 rows then takes a third of a megabyte.
WIDE = 2 * COLUMNS  # A graph of more series than this goes in blocks.
EAGER_COLUMNS = 400  # In TensorFlow, where each op costs more, blocks only bound the memory.
# TensorFlow's loops would copy all the results so far at each turn. So these two stand in, until the exporter has the
# loop collect them in ONNX sequences.
HAND_OVER, JOIN = "HandOverBlock", "JoinBlocks"
wide: ContextVar[bool] = ContextVar("wide", default=False)  # Set while a model of many series is traced for export.


def in_blocks[Result](
    function: Callable[..., Result],
    *arguments: Any,
    axis: int | Sequence[int] = 0,
    result_axis: int | Sequence[int] = 0,
    size: int = COLUMNS,
) -> Result:
    """`function(*arguments)`, where it treats each column on its own. It takes and gives tensors, or tuples of them.

    The columns lie along `axis` of the tensors and `result_axis` of the results: one for all, or one for each.
    In a narrow model's graph this is just the call.
    """
    tensors = tf.nest.flatten(arguments)
    axes, made = _for_each(axis, tensors), []
    if tf.executing_eagerly() and (count := tensors[0].shape[axes[0]]) > EAGER_COLUMNS:
        sizes = [min(EAGER_COLUMNS, count - start) for start in range(0, count, EAGER_COLUMNS)]
        for blocks in zip(
            *(tf.split(each, sizes, along) for each, along in zip(tensors, axes, strict=True)), strict=True
        ):
            made.append(function(*tf.nest.pack_sequence_as(arguments, blocks)))
        pieces = list(zip(*map(tf.nest.flatten, made), strict=True))
        return tf.nest.pack_sequence_as(
            made[0], list(map(tf.concat, pieces, _for_each(result_axis, pieces), strict=True))
        )
    if not wide.get():
        return function(*arguments)
    count = tf.shape(tensors[0])[axes[0]]

    def body(start: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        ends = [start[None], (start + size)[None]]
        blocks = [
            _operator("Slice", [each, *ends, tf.constant([along])], each, along)
            for each, along in zip(tensors, axes, strict=True)
        ]
        made.append(function(*tf.nest.pack_sequence_as(arguments, blocks)))
        return start + size, _operator(HAND_OVER, tf.nest.flatten(made[0]), start)

    handed = tf.while_loop(lambda start, _: start < count, body, (tf.constant(0), tf.constant(0)))[1]
    parts = tf.nest.flatten(made[0])
    joined = [
        _operator(JOIN, [handed], part, along, axis=along, place=place, element=part.dtype.name)
        for place, (part, along) in enumerate(zip(parts, _for_each(result_axis, parts), strict=True))
    ]
    return tf.nest.pack_sequence_as(made[0], joined)


def _for_each(axis: int | Sequence[int], tensors: Sequence[tf.Tensor]) -> Sequence[int]:
    return [axis] * len(tensors) if isinstance(axis, int) else axis


def _operator(kind: str, inputs: list[tf.Tensor], like: tf.Tensor, along: int | None = None, **node: Any) -> tf.Tensor:
    """An op that the exporter turns into this ONNX node. Its result is `like` that tensor, but for its size `along`."""
    (result,) = tf.raw_ops.PyFuncStateless(input=inputs, token=json.dumps({"type": kind} | node), Tout=[like.dtype])
    shape = like.shape.as_list()
    if along is not None:
        shape[along] = None
    return tf.ensure_shape(result, shape)  # A shape that is merely set does not survive in a loop's body.
