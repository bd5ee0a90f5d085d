"""All that was fitted to the data before any forecaster. It turns raw rows into what the networks read, and back."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.levels import HIGH, LOW, MEDIAN
from fc_trainer.panel import Panel
from fc_trainer.pipeline.blocks import in_blocks
from fc_trainer.pipeline.clean import TINY, Cleaned, Window, clean_columns
from fc_trainer.pipeline.correlations import Correlations
from fc_trainer.pipeline.effects.model import Applied, Effects, Known
from fc_trainer.pipeline.features.inputs import SIZES, Features, features
from fc_trainer.pipeline.gaps import gapless
from fc_trainer.pipeline.layout import Layout
from fc_trainer.pipeline.leaders import Leaders
from fc_trainer.pipeline.limits import Limits
from fc_trainer.pipeline.peers import Peers, mix
from fc_trainer.pipeline.selection import Selection
from fc_trainer.pipeline.twins import TWIN, filled_from_twins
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
    limits: Limits
    codes: np.ndarray  # [series, width]: lets a shared network tell the series apart
    peers: tuple[Correlations, ...] = ()  # By shape and by shock. Found from a prepared window, so they come last.
    effects: Effects | None = None
    leaders: Leaders | None = None

    @property
    def width(self) -> int:
        """The length of the networks' context."""
        return SIZES["context"] + self.codes.shape[1]


class Prepared:
    """A batch of windows.

    `plain` is the window as it came, and `window` is that less the effects and what the leaders foretell. `raw` is
    `[columns, rows]`, of as many rows as came, up to the context.
    """

    def __init__(self, preprocessor: Preprocessor, inputs: Inputs, selection: Selection) -> None:
        self.preprocessor, self.selection, self.horizon = preprocessor, selection, inputs.horizon
        panel, context = preprocessor.panel, preprocessor.layout.context
        fields = tf.transpose(inputs.history[:, -context:], [0, 2, 1])
        rows = tf.shape(fields)[2]
        fields = tf.reshape(fields, [-1, panel.fields, rows])
        modelled = fields if panel.width == panel.fields else tf.gather(fields, panel.modelled, axis=1)
        self.raw = tf.reshape(modelled, [-1, rows])

        # A new label may be as large as the largest, and none of its readings must then pass for wild.
        self.level, spread = selection.of(preprocessor.level, np.median), selection.of(preprocessor.spread, np.max)
        self.cleaned = left = self._cleaned(self.raw, spread)
        self.bounds = preprocessor.limits.bounds(selection, self.cleaned)

        self.applied, self.is_open, self.links, rest = None, None, None, self.raw
        if (effects := preprocessor.effects) is not None:
            known = Known(rows, inputs.horizon, _seconds(inputs, context), _covariates(panel, fields, inputs))
            season = preprocessor.layout.season
            self.applied = applied = Applied(effects, known, selection, self.raw, self.cleaned, season)
            self.level = tf.where(applied.active, selection.of(effects.level, np.median), self.level)
            rest, left = self._take_out_effects(applied)
        if preprocessor.leaders is not None:
            # Leaders were fitted on the scale that each series usually has.
            usual = self.applied and tf.cast(tf.equal(self.applied.active, self.applied.always), tf.float64)
            self.links = preprocessor.leaders.links(selection, usual)
            filled = tf.cast(gapless(left.window, preprocessor.layout.season).values, tf.float64)
            self.leading = filled * left.scale + left.centre - self.level
            rest -= tf.transpose(self.links.of(self.leading, context - rows, rows))
            left = self._cleaned(tf.where(left.weight[:, -rows:] > 0, rest, np.float64(np.nan)))
        self.plain = self._filled(self.cleaned.window)
        self.window = self.plain if left is self.cleaned else self._filled(left.window)

    def _filled(self, window: Window) -> Window:
        """A model without twins does not pay for looking."""
        peers = self.preprocessor.peers
        has_twins = peers and np.abs(peers[1].size).max() >= TWIN
        return filled_from_twins(window, self.constants[0].shocks) if has_twins else window

    def _cleaned(self, raw: tf.Tensor, *spread: tf.Tensor) -> Cleaned:
        """Only the readings as they came are fenced, since the fence goes by the distance from their zero."""
        layout = self.preprocessor.layout
        return in_blocks(partial(clean_columns, seasons=layout.seasons, rows=layout.context), raw, self.level, *spread)

    def _take_out_effects(self, applied: Applied) -> tuple[tf.Tensor, Cleaned]:
        """What they leave: as it is, which only the leaders need, and cleaned."""
        closes = applied.effects.regression.closing.any()

        def with_effects() -> dict[str, Any]:
            past, ahead = applied.over_all_rows()
            rest = applied.removed(self.raw, self.cleaned.weight, past)
            return needed(rest=rest, left=self._cleaned(rest), effect=ahead.effect, is_open=ahead.is_open)

        def without() -> dict[str, Any]:
            ones = tf.ones_like(self.raw[:, :1])
            return needed(rest=self.raw, left=self.cleaned, effect=tf.zeros([0, 0], tf.float64), is_open=ones)

        def needed(**made: Any) -> dict[str, Any]:
            wanted = {"rest": self.preprocessor.leaders is not None, "is_open": closes}
            return {name: each for name, each in made.items() if wanted.get(name, True)}

        made = applied.if_active(with_effects, without)
        self.effect, self.is_open = tf.transpose(made["effect"]), tf.transpose(made["is_open"]) if closes else None
        return made.get("rest"), made["left"]

    @cached_property
    def constants(self) -> tuple[Peers, tf.Tensor]:
        """What `features` needs beside the window. Ask for it before a loop, which then does not make it again."""
        selection, preprocessor = self.selection, self.preprocessor
        return Peers(*(mix(each, selection) for each in preprocessor.peers)), selection.of(preprocessor.codes)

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
        """`[horizon, columns(, levels)]`, within each series' limits, and zero where closed."""
        forecast = self.bounds.hold(forecast)
        if not closing or self.is_open is None:
            return forecast
        return forecast * (self.is_open[..., None] if forecast.ndim == 3 else self.is_open)

    def less_leaders(self, actual: np.ndarray) -> np.ndarray:
        """What the networks should have forecast of the `[steps, columns]` that followed, if there are no effects."""
        if self.links is None:
            return actual
        sources, context = np.concatenate([self.leading, actual - self.level]), len(self.leading)
        # A term with no coefficient must not carry a gap of its source over, so gaps are traced on their own.
        touched = self.links.squared().of(tf.constant(np.isnan(sources) * 1.0), context, len(actual))
        foretold = self.links.of(tf.constant(np.nan_to_num(sources)), context, len(actual))
        return np.where(touched > 0, np.nan, actual - foretold.numpy())


def _seconds(inputs: Inputs, context: int) -> tf.Tensor:
    """Of the rows that are read and the steps, for every window or for none. A wrong length is an error."""
    given = tf.reshape(inputs.time, [-1, tf.shape(inputs.history)[1] + inputs.horizon])
    return given[:, -context - inputs.horizon :]


def _covariates(panel: Panel, fields: tf.Tensor, inputs: Inputs) -> tf.Tensor | None:
    """`[members, covariates, rows + horizon]`. A static one holds in every row, and a past one ends with them."""

    def past(places: np.ndarray) -> tf.Tensor:
        return tf.gather(fields, places, axis=1)

    parts = []
    if len(panel.known):
        ahead = tf.reshape(tf.transpose(inputs.future, [0, 2, 1]), [-1, len(panel.known), inputs.horizon])
        parts.append(tf.concat([past(panel.known), ahead], 2))
    if len(panel.static):
        static = past(panel.static)
        static = tf.reduce_max(tf.where(tf.abs(static) < LARGEST, static, np.float64(-LARGEST)), 2, keepdims=True)
        parts.append(tf.tile(static, [1, 1, tf.shape(fields)[2] + inputs.horizon]))
    if len(panel.past_text):
        parts.append(tf.pad(past(panel.past_text), [[0, 0], [0, 0], [0, inputs.horizon]], constant_values=np.nan))
    return tf.concat(parts, 1) if parts else None
