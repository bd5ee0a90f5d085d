"""Take the effects out of a window, and put them back into its forecast."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.blocks import in_blocks
from fc_trainer.pipeline.clean import Cleaned, last_rows
from fc_trainer.pipeline.effects.basis import Values
from fc_trainer.pipeline.effects.calendar import DAY
from fc_trainer.pipeline.effects.power import Power
from fc_trainer.pipeline.effects.regression import Regression
from fc_trainer.pipeline.effects.strength import fitted_strength
from fc_trainer.pipeline.growth import Growth
from fc_trainer.pipeline.selection import Selection
from fc_trainer.pipeline.smoothing import decays

FEWEST_CYCLES = 2  # With fewer in the window, the network cannot tell a season from a trend or an accident.
LEAST_EXPOSURE = 0.05  # Only a closure makes a sale impossible.
REOPENING = 0.9  # How slowly closed rows of the past are forgotten, when they are set against a reading on one.
VOTING_ROWS = 100  # Older ones have faded to nothing.
LABELS_AT_ONCE = 16  # Each has dozens of terms and hidden units for every row.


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
    strength: Growth | None = None  # Of the shared effects in a label of any size. None where labels are fixed.
    clock_step: int = 0  # The seconds between rows, if a change of the clocks moves them.


class Known(NamedTuple):
    """What is known of a window's rows and the steps after it."""

    rows: tf.Tensor
    horizon: tf.Tensor
    seconds: tf.Tensor  # [batch, rows + horizon], with a batch of 0 if the caller gave no times
    covariates: tf.Tensor | None  # [members, covariates, rows + horizon]


class Stretch(NamedTuple):
    """Float64 `[columns, rows]`."""

    effect: tf.Tensor  # On the power scale.
    is_open: tf.Tensor | None  # None where nothing can close.


class Applied:
    """The effects on one batch of windows, which `raw` and `plain` hold as they came."""

    def __init__(
        self, effects: Effects, known: Known, selection: Selection, raw: tf.Tensor, plain: Cleaned, season: int
    ) -> None:
        self.effects, self.known, self.selection = effects, known, selection
        self.raw, self.plain, self.season = raw, plain, season
        self.always = selection.of(effects.always, np.median)
        self.gain = selection.of(effects.gain, np.median)
        self.timed = tf.size(known.seconds) > 0
        # `_wanted` says the same of the whole batch, in the few nodes that a forecast without effects then pays for.
        wanted = plain.readings < FEWEST_CYCLES * season
        self._wanted = tf.reduce_min(plain.readings) < FEWEST_CYCLES * season
        if effects.clock_step:
            changes = self._clock_changes()
            wanted |= selection.of_windows(self._for_every_window(changes)[:, 0] > 0)
            self._wanted |= tf.reduce_sum(changes) > 0
        self._wanted &= self.timed
        self.active = self.always | (wanted & self.timed & (self.gain > 0))
        self._made: tuple[Stretch, Stretch, tf.Tensor] | None = None
        size = selection.of(effects.size, np.median)
        if selection.chosen:
            own = selection.is_new & selection.of(effects.relative, np.median) & (plain.centre > 0)
            size = tf.where(own, plain.centre, size)
        self.scale = Power(selection.of(effects.power, np.min), size, bool((effects.power == 1).all()))

    def if_active[Result](self, with_effects: Callable[[], Result], without: Callable[[], Result]) -> Result:
        """A model whose effects only step in now and then does not pay for them at other times."""
        if self.effects.always.any():
            return with_effects()
        return tf.cond(self._wanted, with_effects, without)

    def values(self) -> Values:
        return self.effects.regression.basis.of(*self._times(), self.known.covariates)

    def over_all_rows(self) -> tuple[Stretch, Stretch]:
        """Of the window's rows, and of the steps after them.

        A series counts as open throughout if it has lately had readings on the rows that were closed in training.
        """
        return self._worked_out()[:2]

    @property
    def sized_gain(self) -> tf.Tensor:
        """The gain, at a new label's own strength."""
        return self._worked_out()[2] if self.selection.chosen else self.gain

    def _worked_out(self) -> tuple[Stretch, Stretch, tf.Tensor]:
        if self._made is not None:
            return self._made
        (effect, *closed), rows, raw = self._by_label(), self.known.rows, self.raw
        effect, gain, is_open = tf.cast(effect, tf.float64), self.gain, None
        if closed:
            shut, latest = tf.cast(closed[0], tf.float64), last_rows(raw, VOTING_ROWS)
            votes = tf.cast(tf.abs(latest) > 0, tf.float64) - tf.cast(tf.equal(latest, 0), tf.float64)
            votes *= last_rows(shut[:, :rows], VOTING_ROWS)
            fading = decays((REOPENING,), VOTING_ROWS)[:, ::-1].T.astype(float)
            holds = self.active[:, None] & (tf.matmul(votes, fading) < 1)  # One reading alone does not reopen it.
            is_open = 1 - shut * tf.cast(holds, tf.float64)
        if self.selection.chosen:
            gain = tf.cond(
                tf.reduce_max(self.selection.label) < self.selection.panel.labels,
                lambda: self.gain,
                lambda: self.gain * self._strength(effect, is_open),
            )
        effect *= gain[:, None]
        past, ahead = (
            Stretch(effect[:, part], None if is_open is None else is_open[:, part])
            for part in (slice(rows), slice(rows, None))
        )
        if self.effects.always.any():  # Otherwise they may belong to a branch, outside which they cannot be used.
            self._made = past, ahead, gain
        return past, ahead, gain

    def _strength(self, effect: tf.Tensor, is_open: tf.Tensor | None) -> tf.Tensor:
        """1 for a label of the training rows, whose weights hold its own. `effect` is in the regression's units."""
        effects, selection, rows = self.effects, self.selection, self.known.rows
        assert effects.strength is not None
        usable = self.plain.weight[:, -rows:] > 0
        usable = usable if is_open is None else usable & (is_open[:, :rows] > 0)
        fitted = fitted_strength(
            tf.where(usable, self.scale.for_last_axis().forward(self.raw), np.float64(0)),
            effect[:, :rows] * self.gain[:, None],
            tf.cast(usable, tf.float64),
            expected=effects.strength.at(selection, self.scale.size),
            usual_spread=selection.of_fields(np.median(selection.panel.by_label(effects.spread), 0)),
            season=self.season,
            context=self.plain.weight.shape[1],
        )
        return tf.where(selection.is_new, fitted, np.float64(1))

    def removed(self, raw: tf.Tensor, weight: tf.Tensor, past: Stretch) -> tf.Tensor:
        """The `[columns, rows]` that the network reads. A row that is closed, or has no `weight`, is a gap."""

        def of_block(*arrays: tf.Tensor) -> tf.Tensor:
            raw, weight, active, power, size, effect, *is_open = arrays
            rest = self.scale._replace(power=power, size=size).for_last_axis().forward(raw) - effect
            usable = weight[:, -self.known.rows :] > 0
            usable = usable & (is_open[0] > 0) if is_open else usable
            return tf.where(usable, tf.where(active[:, None], rest, raw), np.float64(np.nan))

        stretch = [each for each in past if each is not None]
        return in_blocks(of_block, raw, weight, self.active, self.scale.power, self.scale.size, *stretch)

    def restored(self, forecast: tf.Tensor, effect: tf.Tensor) -> tf.Tensor:
        """From `[horizon, columns, any]` of what the effects leave, to the data's units."""
        return tf.where(
            self.active[:, None], self.scale.for_last_axis().inverse(forecast + effect[..., None]), forecast
        )

    def exposure(self, effect: tf.Tensor) -> tf.Tensor:
        """The `[columns, rows]` effect as a factor on a series of the usual size."""
        scale = self.scale.for_last_axis()
        return tf.maximum(scale.inverse(scale.forward(scale.size) + effect) / scale.size, np.float64(LEAST_EXPOSURE))

    def _times(self) -> tuple[tf.Tensor, tf.Tensor]:
        """As `Basis.of` takes them."""
        return self._for_every_window(self.known.seconds), tf.cast(self.timed, tf.float32)

    def _by_label(self) -> list[tf.Tensor]:
        """What `Regression.apply` gives, for a few labels of every window at a time."""
        regression, selection, covariates = self.effects.regression, self.selection, self.known.covariates
        if tf.executing_eagerly():
            return regression.over(*self._times(), covariates, selection)
        if selection.panel.labels == 1 or covariates is None:
            return regression.apply(self.values(), *regression.tables(selection))
        calendar, tables = regression.basis.of_calendar(*self._times()), regression.tables(selection)
        width, length = selection.panel.width, self.known.rows + self.known.horizon

        def of_labels(own: tf.Tensor, *tables: tf.Tensor) -> list[tf.Tensor]:
            values = Values(calendar, regression.basis.of_covariates(tf.reshape(own, [-1, own.shape[2], length])))
            results = regression.apply(values, *(tf.reshape(each, [-1, each.shape[3]]) for each in tables))
            return [tf.reshape(each, [selection.batch, -1, width, length]) for each in results]

        by_label = [tf.reshape(covariates, [selection.batch, -1, covariates.shape[1], length])]
        by_label += [tf.reshape(each, [selection.batch, -1, width, each.shape[1]]) for each in tables]
        results = in_blocks(of_labels, *by_label, axis=1, result_axis=1, size=LABELS_AT_ONCE)
        return [tf.reshape(each, [-1, length]) for each in results]

    def _for_every_window(self, values: tf.Tensor) -> tf.Tensor:
        """`[batch, any]`, from that or, where no times were given, from `[0, any]`. Any other batch is an error."""
        batch = self.selection.batch
        padded = tf.pad(values, [[0, batch * (1 - tf.cast(self.timed, tf.int32))], [0, 0]])
        return tf.reshape(padded, [batch, tf.shape(values)[1]])

    def _clock_changes(self) -> tf.Tensor:
        """`[timed windows, 1]`: above 0 if they change in the horizon or the last week, which counts most."""
        step = self.effects.clock_step
        seconds = self.known.seconds[:, -(7 * DAY // step) - self.known.horizon :]
        return tf.reduce_sum(tf.abs(seconds[:, 1:] - seconds[:, :-1] - step), 1, keepdims=True)
