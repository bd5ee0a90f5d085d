"""The members of an ensemble, and their forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import tensorflow as tf

from fc_runtime.card import LEVELS
from fc_trainer.networks.head import Inputs, network
from fc_trainer.networks.layers import Weights
from fc_trainer.pipeline.blocks import in_blocks
from fc_trainer.pipeline.clean import Window
from fc_trainer.pipeline.features.inputs import Features
from fc_trainer.pipeline.layout import WINDOWS
from fc_trainer.pipeline.preprocessor import Prepared
from fc_trainer.pipeline.recursion import recurse
from fc_trainer.pipeline.selection import Selection

_traced_network = tf.function(network, autograph=False)


class PointForecaster(Protocol):
    """A member that reads the plain window and gives a median alone."""

    @property
    def family(self) -> str: ...

    @property
    def parameters(self) -> int: ...

    @property
    def details(self) -> dict[str, Any]: ...

    def forecast(self, window: Window, selection: Selection, horizon: tf.Tensor, block: int) -> tf.Tensor:
        """Float64 `[horizon, columns]` in the data's units."""


@dataclass(frozen=True, eq=False)
class Networks:
    """One network that serves every series in turn, or one for each of `groups`."""

    family: str
    weights: Sequence[Weights]
    groups: Sequence[np.ndarray] | None = None
    window: int = WINDOWS[0]

    @property
    def parameters(self) -> int:
        return sum(weight.size for weights in self.weights for weight in weights.values())

    @property
    def details(self) -> dict[str, Any]:
        return {"groups": len(self.weights), "window": self.window}

    def block(self, inputs: Inputs, block: int) -> tf.Tensor:
        run = _traced_network if tf.executing_eagerly() else network
        tensors = [{name: tf.constant(weight) for name, weight in each.items()} for each in self.weights]
        if inputs.steps.shape[0] > self.window + block:
            inputs = inputs._replace(steps=inputs.steps[-self.window - block :])
        if self.groups is None:
            return in_blocks(lambda some: run(self.family, tensors[0], some, block), inputs, axis=1, result_axis=1)
        order, parts = np.concatenate(self.groups), []

        def of_group(values: tf.Tensor, group: np.ndarray) -> tf.Tensor:
            steps, _, width = values.shape
            by_window = tf.reshape(values, [steps, -1, len(order), width])
            return tf.reshape(tf.gather(by_window, group, axis=2), [steps, -1, width])

        for group, weights in zip(self.groups, tensors, strict=True):
            quantiles = run(self.family, weights, Inputs(*(of_group(each, group) for each in inputs)), block)
            parts.append(tf.reshape(quantiles, [block, -1, len(group), len(LEVELS)]))
        return tf.reshape(tf.gather(tf.concat(parts, 2), np.argsort(order), axis=2), [block, -1, len(LEVELS)])


def network_forecast(
    networks: Sequence[tuple[Networks, float]], prepared: Prepared, first: Features | None = None
) -> tf.Tensor:
    """The networks' weighted quantiles `[horizon, columns, levels]` of what the effects and the leaders leave.

    `first` saves working out the features again, where one block covers the horizon.
    """
    window, block, total = prepared.window, prepared.preprocessor.layout.block, sum(share for _, share in networks)
    prepared.constants  # noqa: B018

    def quantiles_of(made: Features) -> tf.Tensor:
        departure = tf.add_n([each.block(made.inputs, block) * (share / total) for each, share in networks])
        return made.anchor + departure * made.unit

    if first is not None and prepared.horizon <= block:
        standard = quantiles_of(first)[: prepared.horizon]
    else:
        standard = recurse(
            lambda rows: quantiles_of(prepared.features(rows)), window, prepared.preprocessor.layout, prepared.horizon
        )
    return tf.cast(standard, tf.float64) * window.scale[:, None] + window.centre[:, None]
