"""All that was fitted to the data before any forecaster. It turns raw rows into what the networks read, and back."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.levels import HIGH, LOW, MEDIAN
from fc_trainer.panel import Panel
from fc_trainer.pipeline.clean import TINY, Window, clean
from fc_trainer.pipeline.effects.model import Applied, Effects, Known
from fc_trainer.pipeline.features.inputs import NAMES, Features, features
from fc_trainer.pipeline.layout import Layout
from fc_trainer.pipeline.leaders import Leaders
from fc_trainer.pipeline.peers import Correlations, Peers
from fc_trainer.pipeline.selection import Selection
from fc_trainer.problem import LARGEST


class Inputs(NamedTuple):
    """As the graph takes them."""

    history: tf.Tensor  # float64 [batch, time, columns], of any length
    horizon: tf.Tensor  # int32 scalar
    future: tf.Tensor | None  # float64 [batch, horizon, known]
    time: tf.Tensor  # int64 [batch, time + horizon], or empty


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Arrays have an entry for each of the panel's series."""

    layout: Layout
    panel: Panel
    level: np.ndarray
    spread: np.ndarray
    never_negative: np.ndarray
    codes: np.ndarray  # [series, width]: lets a shared network tell the series apart
    peers: tuple[Correlations, ...] = ()  # By shape and by shock. Found from a prepared window, so they come last.
    effects: Effects | None = None
    leaders: Leaders | None = None

    @property
    def width(self) -> int:
        """The networks' number of inputs."""
        return len(NAMES) + self.codes.shape[1]


class Prepared:
    """A batch of windows. Tensors are `[rows, columns]`.

    `plain` is the window as it came, and `window` is that less the effects and what the leaders foretell.
    """

    def __init__(self, preprocessor: Preprocessor, inputs: Inputs, selection: Selection) -> None:
        self.preprocessor, self.selection, self.horizon = preprocessor, selection, inputs.horizon
        panel, context = preprocessor.panel, preprocessor.layout.context
        rows = tf.transpose(inputs.history[:, -context:], [1, 0, 2])
        rows = tf.pad(rows, [[context, 0], [0, 0], [0, 0]], constant_values=np.nan)[-context:]
        rows = tf.reshape(rows, [context, -1, panel.fields])
        self.raw = tf.reshape(
            rows if panel.width == panel.fields else tf.gather(rows, panel.modelled, axis=2), [context, -1]
        )

        # A new label may be as large as the largest, and none of its readings must then pass for wild.
        self.level, spread = selection.of(preprocessor.level, np.median), selection.of(preprocessor.spread, np.max)
        self.plain = self.window = self._cleaned(self.raw, spread)
        floored = selection.of(preprocessor.never_negative, np.all) & (self.plain.lowest >= 0)
        self.floor = tf.where(floored, np.float64(0), np.float64(-np.inf))

        self.applied, self.is_open, self.links, rest = None, None, None, self.raw
        if (effects := preprocessor.effects) is not None:
            known = Known(*_seconds(inputs, context), _covariates(panel, rows, inputs))
            self.applied = applied = Applied(effects, known, selection, self.plain, preprocessor.layout.season)
            self.level = tf.where(applied.active, selection.of(effects.level, np.median), self.level)
            spread = tf.where(applied.active, selection.of(effects.spread, np.max), spread)
            rest = self._take_out_effects(applied, spread)
        if preprocessor.leaders is not None:
            # Leaders were fitted on the scale that each series usually has.
            usual = self.applied and tf.cast(tf.equal(self.applied.active, self.applied.always), tf.float64)
            self.links = preprocessor.leaders.links(selection, usual)
            self.leading = self.window.filled - self.level
            self.window = self._cleaned(rest - self.links.of(self.leading, 0, context), spread)

    def _cleaned(self, rows: tf.Tensor, spread: tf.Tensor) -> Window:
        return clean(rows, seasons=self.preprocessor.layout.seasons, level=self.level, spread=spread)

    def _take_out_effects(self, applied: Applied, spread: tf.Tensor) -> tf.Tensor:
        context = self.preprocessor.layout.context

        def with_effects() -> tuple[tf.Tensor, Window, tf.Tensor, tf.Tensor]:
            effect, is_open = applied.over_all_rows(self.raw)
            # On a log scale an error code would not stand out.
            readings = tf.where(self.plain.weight < 1, np.float64(np.nan), self.raw)
            rest = tf.reshape(applied.removed(readings, effect[:context], is_open[:context]), [context, -1])
            return rest, self._cleaned(rest, spread), effect[context:], is_open[context:]

        def without() -> tuple[tf.Tensor, Window, tf.Tensor, tf.Tensor]:
            return self.raw, self.plain, self.raw[:1], tf.ones_like(self.raw[:1])

        rest, self.window, self.effect, is_open = applied.if_active(with_effects, without)
        self.is_open = is_open if applied.effects.regression.closing.any() else None
        return rest

    @cached_property
    def constants(self) -> tuple[Peers, tf.Tensor]:
        """What `features` needs beside the window. Ask for it before a loop, which then does not make it again."""
        selection, preprocessor = self.selection, self.preprocessor
        return Peers(*(each.mix(selection) for each in preprocessor.peers)), selection.of(preprocessor.codes)

    def features(self, window: Window) -> Features:
        return features(window, self.preprocessor.layout, *self.constants)

    def restored(self, quantiles: tf.Tensor) -> tf.Tensor:
        """From the networks' `[horizon, columns, levels]`, in the window's own units, to the data's."""
        if self.links is not None:
            median = quantiles[..., MEDIAN]
            foretold = tf.reduce_sum(self.foretold(median), 2)
            # The 10% and 90% quantiles stand for a leader's spread, and widen every level of its followers alike.
            variance = tf.square(quantiles[..., HIGH] - quantiles[..., LOW])
            added = self.links.squared().of(tf.pad(variance, [[1, 0], [0, 0]]), 1, self.horizon)
            wider = tf.sqrt(1 + tf.minimum(added / tf.maximum(variance, TINY), 1e30))
            quantiles = (median + foretold)[..., None] + (quantiles - median[..., None]) * wider[..., None]
        return self.with_effects(quantiles)

    def foretold(self, median: tf.Tensor) -> tf.Tensor:
        """Each leader's term `[horizon, columns, terms]`, given the networks' median."""
        assert self.links is not None
        sources = tf.concat([self.leading, median - self.level], 0)
        return self.links.terms(sources, self.preprocessor.layout.context, self.horizon)

    def with_effects(self, rest: tf.Tensor) -> tf.Tensor:
        if (applied := self.applied) is None:
            return rest
        return applied.if_active(lambda: applied.restored(rest, self.effect), lambda: rest)

    def bounded(self, forecast: tf.Tensor, *, closing: bool = True) -> tf.Tensor:
        """`[horizon, columns(, levels)]`, not below zero where no reading ever was, and zero where closed."""

        def spread_out(each: tf.Tensor) -> tf.Tensor:
            return each[..., None] if forecast.ndim == 3 else each

        forecast = tf.maximum(forecast, spread_out(self.floor))
        return forecast * spread_out(self.is_open) if closing and self.is_open is not None else forecast

    def less_leaders(self, actual: np.ndarray) -> np.ndarray:
        """What the networks should have forecast of the `[steps, columns]` that followed, if there are no effects."""
        if self.links is None:
            return actual
        sources, context = np.concatenate([self.leading, actual - self.level]), len(self.leading)
        # A term with no coefficient must not carry a gap of its source over, so gaps are traced on their own.
        touched = self.links.squared().of(tf.constant(np.isnan(sources) * 1.0), context, len(actual))
        foretold = self.links.of(tf.constant(np.nan_to_num(sources)), context, len(actual))
        return np.where(touched > 0, np.nan, actual - foretold.numpy())


def _seconds(inputs: Inputs, context: int) -> tuple[tf.Tensor, tf.Tensor]:
    """`[batch, context + horizon]`, with zeros where not given; and whether they were. A wrong length is an error."""
    shape, timed = tf.shape(inputs.history), tf.minimum(tf.size(inputs.time), 1)
    length = shape[1] + inputs.horizon
    given = tf.pad(tf.reshape(inputs.time, [-1]), [[0, shape[0] * length * (1 - timed)]])
    padded = tf.pad(tf.reshape(given, [shape[0], length]), [[0, 0], [context, 0]])
    return padded[:, shape[1] :], tf.cast(timed, tf.float32)


def _covariates(panel: Panel, rows: tf.Tensor, inputs: Inputs) -> tf.Tensor | None:
    """`[members, covariates, context + horizon]`. A static one holds in every row, and a past one ends with them."""

    def past(fields: np.ndarray) -> tf.Tensor:
        return tf.transpose(tf.gather(rows, fields, axis=2), [1, 2, 0])

    parts = []
    if len(panel.known):
        ahead = tf.reshape(tf.transpose(inputs.future, [0, 2, 1]), [-1, len(panel.known), inputs.horizon])
        parts.append(tf.concat([past(panel.known), ahead], 2))
    if len(panel.static):
        static = past(panel.static)
        static = tf.reduce_max(tf.where(tf.abs(static) < LARGEST, static, np.float64(-LARGEST)), 2, keepdims=True)
        parts.append(tf.tile(static, [1, 1, rows.shape[0] + inputs.horizon]))
    if len(panel.past_text):
        parts.append(tf.pad(past(panel.past_text), [[0, 0], [0, 0], [0, inputs.horizon]], constant_values=np.nan))
    return tf.concat(parts, 1) if parts else None
