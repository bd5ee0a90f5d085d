"""A group of features: a function of the encoded series, with a name for each row that it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.encoder.series import Encoded
from fc_trainer.pipeline.encoder.together import Lent, Outlook
from fc_trainer.pipeline.layout import TIMES, Layout


@dataclass(frozen=True, eq=False)
class Encoding:
    """What the groups are made from, and what several of them share. Tensors are `[columns, any, steps]`."""

    layout: Layout
    own: Encoded
    lent: Lent
    outlook: Outlook

    @cached_property
    def time(self) -> np.ndarray:
        """`[steps]`, with 0 for the first step ahead."""
        return TIMES[self.layout.shown].astype(np.float32)

    @cached_property
    def profiles(self) -> tf.Tensor:
        return self.own.profiles.values[..., self.layout.shown]

    @cached_property
    def levelled(self) -> tf.Tensor:
        """Each profile, moved to the present level."""
        return self.profiles + self.own.lines.levels[..., :1]

    @cached_property
    def anchor(self) -> tf.Tensor:
        return self.levelled[:, 1:2]

    def at_every_step(self, values: tf.Tensor) -> tf.Tensor:
        """From `[columns, any, any]` to one row for each number."""
        return tf.reshape(values, [-1, values.shape[1] * values.shape[2], 1]) * np.ones_like(self.time)

    def until_now(self, rows: tf.Tensor) -> tf.Tensor:
        """From `[columns, any, PAST]`, with zeros through the block."""
        return tf.pad(rows[..., -self.layout.window :], [[0, 0], [0, 0], [0, self.layout.block]])


class Kind(Enum):
    """A network's inputs are in this order."""

    CANDIDATE = auto()  # Departures from the anchor, which the head weighs and adds.
    SEQUENCE = auto()  # These only inform the network.


type Values = Callable[[Encoding], tf.Tensor]


class Group(NamedTuple):
    """`values` gives `[columns, names, steps]` in sizes. All groups are then divided by the usual error together."""

    kind: Kind
    names: tuple[str, ...]
    values: Values


def group(kind: Kind, names: Sequence[str]) -> Callable[[Values], Group]:
    return lambda values: Group(kind, tuple(names), values)
