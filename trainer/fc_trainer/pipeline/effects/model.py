"""Take the effects out of a window, and put them back into its forecast."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.clean import Window
from fc_trainer.pipeline.effects.basis import Values
from fc_trainer.pipeline.effects.calendar import DAY
from fc_trainer.pipeline.effects.power import Power
from fc_trainer.pipeline.effects.regression import Regression
from fc_trainer.pipeline.selection import Selection
from fc_trainer.pipeline.smoothing import decays

FEWEST_CYCLES = 2  # With fewer in the window, the network cannot tell a season from a trend or an accident.
LEAST_EXPOSURE = 0.05  # Only a closure makes a sale impossible.
REOPENING = 0.9  # How slowly closed rows of the past are forgotten, when they are set against a reading on one.


@dataclass(frozen=True, eq=False)
class Effects:
    """Arrays have an entry for each series.

    Effects are `always` used where validation bore them out. Elsewhere the network does as well from the window alone,
    and they step in only where it cannot: when the history is too short to show the season, or the clocks change.
    """

    regression: Regression
    power: np.ndarray
    size: np.ndarray
    relative: np.ndarray  # Whether `size` is the series' mean, so that a new label can take its own.
    gain: np.ndarray  # From the regression's units to the power scale.
    always: np.ndarray
    level: np.ndarray  # As the preprocessor's, of what the effects leave.
    spread: np.ndarray
    names: tuple[str, ...]  # Of the effects, in the order in which `--explain` switches them on.
    clock_step: int = 0  # The seconds between rows, if a change of the clocks moves them.


class Known(NamedTuple):
    """What is known of a window's rows and the steps after it."""

    seconds: tf.Tensor  # [batch, rows]
    timed: tf.Tensor  # 1.0 if the caller gave the times, and otherwise 0.0
    covariates: tf.Tensor | None  # [members, covariates, rows]


class Applied:
    """The effects on one batch of windows. `raw` is their `[context, columns]`, and `plain` is that cleaned."""

    def __init__(self, effects: Effects, known: Known, selection: Selection, plain: Window, season: int) -> None:
        self.effects, self.known, self.selection, self.context = effects, known, selection, plain.values.shape[0]
        self.always = selection.of(effects.always, np.median)
        self.gain = selection.of(effects.gain, np.median)
        wanted = plain.readings < FEWEST_CYCLES * season
        if effects.clock_step:
            wanted |= selection.of_windows(self._clocks_change())
        self.active = self.always | (wanted & (known.timed > 0) & (self.gain > 0))
        size = selection.of(effects.size, np.median)
        if selection.chosen:
            own = selection.is_new & selection.of(effects.relative, np.median) & (plain.centre > 0)
            size = tf.where(own, plain.centre, size)
        self.scale = Power(selection.of(effects.power, np.min), size)

    def if_active[Result](self, with_effects: Callable[[], Result], without: Callable[[], Result]) -> Result:
        """A model whose effects only step in now and then does not pay for them at other times."""
        if self.effects.always.any():
            return with_effects()
        return tf.cond(self._any_active, with_effects, without)

    def values(self) -> Values:
        return self.effects.regression.basis.of(*self.known)

    def of(self, values: Values) -> tuple[tf.Tensor, tf.Tensor | None]:
        """On the power scale."""
        effect, closed = self.effects.regression.of(values, self.selection)
        return tf.cast(effect, tf.float64) * self.gain, closed

    def over_all_rows(self, raw: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The effect and whether a series is open, `[context + horizon, columns]`.

        A series counts as open throughout if it has lately had readings on the rows that were closed in training.
        """
        effect, closed = self.effects.regression.over(*self.known, self.selection)
        effect = tf.cast(effect, tf.float64) * self.gain
        if closed is None:
            return effect, tf.ones_like(effect)
        closed = tf.cast(closed, tf.float64)
        rows = min(self.context, 100)  # Older ones have faded to nothing.
        votes = tf.cast(tf.abs(raw[-rows:]) > 0, tf.float64) - tf.cast(tf.equal(raw[-rows:], 0), tf.float64)
        votes *= closed[self.context - rows : self.context]
        fading = decays((REOPENING,), rows)[:, ::-1].astype(float)
        holds = self.active & (tf.matmul(fading, votes) < 1)  # One reading alone does not reopen it.
        return effect, 1 - closed * tf.cast(holds, tf.float64)

    def removed(self, raw: tf.Tensor, effect: tf.Tensor, is_open: tf.Tensor) -> tf.Tensor:
        """The rows that the network reads. A closed one is a gap."""
        rest = tf.where(is_open > 0, self.scale.forward(raw) - effect, np.float64(np.nan))
        return tf.where(self.active, rest, raw)

    def restored(self, forecast: tf.Tensor, effect: tf.Tensor) -> tf.Tensor:
        """From `[horizon, columns, any]` of what the effects leave, to the data's units."""
        return tf.where(
            self.active[:, None], self.scale.for_last_axis().inverse(forecast + effect[..., None]), forecast
        )

    def exposure(self, effect: tf.Tensor) -> tf.Tensor:
        """The effect as a factor on a series of the usual size."""
        usual = self.scale.forward(self.scale.size)
        return tf.maximum(self.scale.inverse(usual + effect) / self.scale.size, np.float64(LEAST_EXPOSURE))

    @cached_property
    def _any_active(self) -> tf.Tensor:
        return tf.reduce_max(tf.cast(self.active, tf.int32)) > 0

    def _clocks_change(self) -> tf.Tensor:
        """Whether they do so within the horizon or the last week, which the network leans on most."""
        step = self.effects.clock_step
        seconds = self.known.seconds[:, max(0, self.context - 7 * DAY // step) :]
        later, earlier = seconds[:, 1:], seconds[:, :-1]
        # Times before the history's first row are zeros.
        odd = tf.cast(tf.not_equal(later - earlier, step) & tf.not_equal(earlier, 0), tf.int32)
        return tf.reduce_max(odd, 1) > 0
