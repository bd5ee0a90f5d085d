"""The recursive loop. A recursive model has a block of one step, and a direct one a block of the whole horizon."""

from collections.abc import Callable

import tensorflow as tf

Carried = tuple[tf.Tensor, ...]


def rollout(
    advance: Callable[[Carried, tf.Tensor], tuple[Carried, tf.Tensor]], start: Carried, horizon: tf.Tensor, width: int
) -> tf.Tensor:
    """Call `advance(carried, steps done)` until its `[block, columns, width]` outputs cover the horizon.

    Every carried tensor is `[rows, columns]` and keeps its number of rows.
    """

    def body(carried: Carried, outputs: tf.Tensor) -> tuple[Carried, tf.Tensor]:
        carried, block = advance(carried, tf.shape(outputs)[0])
        return carried, tf.concat([outputs, block], 0)

    _, outputs = tf.while_loop(
        lambda _, outputs: tf.shape(outputs)[0] < horizon,
        body,
        (start, tf.zeros([0, tf.shape(start[0])[1], width])),
        shape_invariants=(
            tuple(tf.TensorShape([each.shape[0], None]) for each in start),
            tf.TensorShape([None, None, width]),
        ),
    )
    return outputs[:horizon]


def shifted(rows: tf.Tensor, block: tf.Tensor) -> tf.Tensor:
    """The same number of rows, ending with `block`."""
    return tf.concat([rows, block], 0)[block.shape[0] :]
