"""Which series each column of a batch of windows holds."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import tensorflow as tf

from fc_trainer.panel import Panel

type Typical = Callable[..., np.ndarray]


class Selection:
    """The columns run over windows, then labels, then modelled fields. A member is one label in one window.

    `chosen` is `[batch, labels]` of places among the panel's labels, with -1 for a new one. Without it, each window
    holds all the labels in order.
    """

    def __init__(self, panel: Panel, batch: tf.Tensor | int, chosen: tf.Tensor | None = None) -> None:
        self.panel, self.batch, self.chosen = panel, batch, chosen is not None
        if chosen is None:
            self.count, self.label = panel.labels, tf.tile(tf.range(panel.labels), [batch])
            self.index = tf.tile(tf.range(panel.series), [batch])
        else:
            self.count, places = tf.shape(chosen)[1], tf.reshape(chosen, [-1])
            self.label = tf.where(places < 0, panel.labels, places)
            self.index = tf.reshape(self.label[:, None] * panel.width + tf.range(panel.width), [-1])

    @classmethod
    def of_input(cls, panel: Panel, history: tf.Tensor, labels: tf.Tensor) -> Selection:
        """From the graph's inputs. `labels` is empty, one list for all the windows, or a list for each in turn."""
        batch = tf.shape(history)[0]
        if not panel.any_labels:
            return cls(panel, batch)
        default = tf.range(panel.labels * (1 - tf.minimum(tf.size(labels), 1)))
        lists = tf.reshape(
            tf.concat([tf.cast(labels, tf.int32), default], 0), [-1, tf.shape(history)[2] // panel.fields]
        )
        return cls(panel, batch, lists + tf.zeros([batch, 1], tf.int32))

    @cached_property
    def is_new(self) -> tf.Tensor:
        return self.index >= self.panel.series

    def of(self, table: np.ndarray, new: Typical | np.ndarray = np.mean) -> tf.Tensor:
        """Each column's entry of `[series, ...]`. A new label has `new`, or what that makes of all the labels."""
        if self.chosen:
            typical = _as_narrow(new(self.panel.by_label(table), axis=0), table) if callable(new) else new
            table = np.concatenate([table, np.asarray(typical, table.dtype)])
        return tf.gather(table, self.index)

    def of_labels(self, table: np.ndarray, new: np.ndarray) -> tf.Tensor:
        """Each member's entry of `[labels, ...]`."""
        return tf.gather(np.concatenate([table, new[None].astype(table.dtype)]) if self.chosen else table, self.label)

    def of_fields(self, table: np.ndarray) -> tf.Tensor:
        """Each column's entry of `[modelled fields, ...]`."""
        return tf.gather(table, self.index % self.panel.width)

    def of_windows(self, values: tf.Tensor) -> tf.Tensor:
        """From `[batch]` to `[columns]`."""
        return tf.reshape(tf.tile(values[:, None], [1, self.count * self.panel.width]), [-1])

    def locate(self, series: np.ndarray, new: np.ndarray) -> tuple[tf.Tensor, tf.Tensor | None]:
        """The columns `[columns, any]` of the `[series, any]` that each one draws on, within its own window.

        `new` are the modelled fields that a new label draws on among its own. The second result is 1 where such a
        series is there and 0 where not, or None if they all are.
        """
        panel = self.panel
        wanted = self.of(series.astype(np.int32), new + panel.series)
        column = tf.range(tf.shape(self.index)[0])
        if not self.chosen:
            return wanted + (column - self.index)[:, None], None
        members, slots = tf.range(tf.shape(self.label)[0]), panel.labels + 1
        first_slot = members // self.count * slots
        member_at = tf.tensor_scatter_nd_update(
            tf.fill([self.batch * slots], -1), (first_slot + self.label)[:, None], members
        )
        label, own = wanted // panel.width, (column // panel.width)[:, None]
        # A label may be in a window twice, as new ones are, and then keeps to its own columns.
        member = tf.where(
            tf.equal(label, tf.gather(self.label, own)), own, tf.gather(member_at, tf.gather(first_slot, own) + label)
        )
        return tf.maximum(member, 0) * panel.width + wanted % panel.width, tf.cast(member >= 0, tf.float32)


def _as_narrow(typical: np.ndarray, table: np.ndarray) -> np.ndarray:
    """In float16 if that holds the table, or this one entry would double the table's room in the file."""
    with np.errstate(over="ignore"):
        return typical.astype(np.float16) if (table.astype(np.float16) == table).all() else typical
