"""Linear filters over the window: the one form that VAR, VARIMA, SARIMA and seasonal naive are exported in."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf

from fc_trainer.pipeline.blocks import in_blocks
from fc_trainer.pipeline.clean import TINY, Window
from fc_trainer.pipeline.gaps import fill
from fc_trainer.pipeline.rollout import Carried, rollout, shifted
from fc_trainer.pipeline.selection import Selection
from fc_trainer.pipeline.smoothing import decays

PROFILE_DECAY = 0.85  # A memory of about seven cycles.
PROFILE_CYCLES = 14  # Older ones would have a tenth of the weight.
FEWEST_ROWS = 192  # That a gap is filled from.
KERNEL_NUMBERS = 12_000  # A longer block saves turns of the loop, until its kernel holds about this many numbers.


@dataclass(frozen=True, eq=False)
class Linear:
    """next = drift + the sum over lags of coefficients[lag] @ earlier, within groups of series.

    It works on each series less its mean in the window, divided by `unit`. If `period` is above one, the window's
    seasonal profile is taken out first, and put back afterwards.
    """

    family: str
    groups: np.ndarray  # [groups, size] of series; a short group repeats one of its own, with zero coefficients
    coefficients: np.ndarray  # [groups, lags, size (to), size (from)]
    drift: np.ndarray  # [groups, size]
    unit: np.ndarray  # [series]
    period: int = 1
    details: dict[str, Any] = field(default_factory=dict)
    season: int = 1  # By which gaps are filled.

    @property
    def parameters(self) -> int:
        return int(np.count_nonzero(self.coefficients))

    def forecast(self, window: Window, selection: Selection, horizon: tf.Tensor, block: int) -> tf.Tensor:
        """Float64 `[horizon, columns]` in the data's units.

        Where labels are chosen, each has the same groups among its own series. A new one has their mean filter.
        """
        labels = selection.panel.labels if selection.chosen else 1
        series, count, size = len(self.unit) // labels, len(self.groups) // labels, self.groups.shape[1]
        used, kernel, bias = self._expand(block)
        block, lags = bias.shape[-1] // size, self.coefficients.shape[1]
        recent, *profile = self._recent(window)
        unit = selection.of(self.unit)
        if selection.chosen:
            by_label = (each.reshape(labels, count, *each.shape[1:]) for each in (kernel, bias))
            kernel, bias = (selection.of_labels(each, each.mean(0)) for each in by_label)
            unit = tf.where(selection.is_new, tf.maximum(window.scale, TINY), unit)
        order = self.groups[:count].ravel()
        in_order = len(order) == series and (order == np.arange(series)).all()
        recent *= tf.expand_dims(tf.cast(tf.minimum(window.scale / unit, 1e20), tf.float32), 1)
        if not in_order:
            recent = tf.reshape(tf.gather(tf.reshape(recent, [-1, series, lags]), order, axis=1), [-1, lags])

        def next_block(rows: tf.Tensor) -> tf.Tensor:
            """`[block, columns]`, from `[columns, lags]`."""
            rows = rows if len(used) == lags else tf.gather(rows, used, axis=1)
            ahead = tf.matmul(tf.reshape(rows, [-1, count, 1, size * len(used)]), kernel) + bias
            return tf.transpose(tf.reshape(ahead, [-1, block]))

        def advance(carried: Carried) -> tuple[Carried, tf.Tensor]:
            ahead = next_block(tf.transpose(carried[0]))
            return (shifted(carried[0], ahead),), tf.expand_dims(ahead, 2)

        ahead = tf.cond(
            horizon <= block,
            lambda: next_block(recent)[:horizon],
            lambda: tf.squeeze(rollout(advance, (tf.transpose(recent),), horizon, 1), 2),
        )
        if not in_order:
            places = np.unique(order, return_index=True)[1]
            ahead = tf.reshape(tf.gather(tf.reshape(ahead, [horizon, -1, count * size]), places, axis=2), [horizon, -1])
        # A series that is constant in the window, or has no reading there, stays where it is.
        result = window.centre + tf.cast(ahead, tf.float64) * (unit * tf.sign(window.scale))
        if profile:
            season = tf.gather(tf.transpose(profile[0]), tf.range(horizon) % self.period)
            result += tf.cast(season, tf.float64) * window.scale
        return result

    def _recent(self, window: Window) -> list[tf.Tensor]:
        """The `[columns, lags]` that the filter reads; and the `[columns, period]` profile, if one was taken out."""
        lags, period, season = self.coefficients.shape[1], self.period, max(self.season, self.period)
        cycles = max(PROFILE_CYCLES + 1, -(-max(lags, FEWEST_ROWS) // season))
        rows = min(cycles, window.values.shape[0] // season) * season

        def of_block(values: tf.Tensor, weight: tf.Tensor) -> list[tf.Tensor]:
            def filled() -> tuple[tf.Tensor, tf.Tensor]:
                mask = tf.floor(tf.transpose(weight))
                started = tf.minimum(tf.cumsum(mask, 0), 1.0)
                return tf.transpose(fill(tf.transpose(values), mask, season)), tf.transpose(started)

            gaps = tf.reduce_min(weight[:, -lags:]) < 1
            if period == 1:
                return [tf.cond(gaps, lambda: filled()[0][:, -lags:], lambda: values[:, -lags:])]
            # Rows before a series' first reading are merely left out of the profile.
            gaps |= tf.reduce_max(weight[:, :-1] - weight[:, 1:]) > 0
            whole, started = tf.cond(gaps, filled, lambda: (values, weight))
            profile = seasonal_shape(whole, started, period)
            phases = profile[:, -lags:] if lags <= period else tf.gather(profile, np.arange(-lags, 0) % period, axis=1)
            return [whole[:, -lags:] - phases, profile]

        return in_blocks(of_block, *(tf.transpose(each)[:, -rows:] for each in (window.values, window.weight)))

    def _expand(self, block: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Run the recursion on symbols, so that one product gives a block: the rows used, the kernel and the bias."""
        count, lags, size, _ = self.coefficients.shape
        active = np.flatnonzero(np.abs(self.coefficients).sum((0, 2, 3)))
        block = int(np.clip(KERNEL_NUMBERS // (count * size * size * min(lags, max(len(active), 1) * block)), 1, block))
        rows: list[np.ndarray] = []  # Each step ahead, as weights on the window's numbers and a final constant.
        for step in range(block):
            row = np.zeros((count, size, lags * size + 1))
            row[..., -1] = self.drift
            for lag in active:
                if lag < step:
                    row += self.coefficients[:, lag] @ rows[step - 1 - lag]
                else:
                    place = (lags - 1 - lag + step) * size
                    row[..., place : place + size] += self.coefficients[:, lag]
            rows.append(row)
        stacked = np.stack(rows, 2).reshape(count, size * block, -1).transpose(0, 2, 1).astype(np.float32)
        kernel = stacked[:, :-1].reshape(count, lags, size, -1)
        used = np.union1d(np.flatnonzero(np.abs(kernel).sum((0, 2, 3))), [lags - 1])
        return used, kernel[:, used].transpose(0, 2, 1, 3).reshape(count, size * len(used), -1), stacked[:, -1:]


def seasonal_shape(values: tf.Tensor, started: tf.Tensor, period: int) -> tf.Tensor:
    """The `[columns, period]` profile of gapless `[columns, rows]` that end with a cycle. Later cycles count for more.

    It adds up the mean move into each phase, less the trend's. `started` is 0 before a column's first reading.
    """
    cycles = min(PROFILE_CYCLES, (values.shape[1] - 1) // period)
    earlier, fading = slice(-cycles * period - 1, -1), decays((PROFILE_DECAY,), cycles)[:, ::-1]
    counted = started[:, earlier]
    moved, weight = (
        tf.matmul(fading, tf.reshape(each, [-1, cycles, period]))
        for each in ((values[:, -cycles * period :] - values[:, earlier]) * counted, counted)
    )
    # A phase that has not been met moves as the others do.
    moves, met = moved / (weight + 1e-9), tf.sign(weight)
    trend = tf.reduce_sum(moves, 2, keepdims=True) / (tf.reduce_sum(met, 2, keepdims=True) + 1e-9)
    profile = tf.cumsum(moves - trend * met, 2)
    return tf.squeeze(profile - tf.reduce_mean(profile, 2, keepdims=True), 1)
