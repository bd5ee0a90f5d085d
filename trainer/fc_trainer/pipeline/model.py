"""The whole forecaster, from the graph's inputs to its outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from fc_trainer.levels import MEDIAN
from fc_trainer.pipeline.calibration import Calibration
from fc_trainer.pipeline.effects.explain import stages
from fc_trainer.pipeline.finish import Spread, central_moments, mean_of
from fc_trainer.pipeline.growth import Growth, fit_growth
from fc_trainer.pipeline.intermittent import Demand, Intermittent
from fc_trainer.pipeline.layout import FEWEST_READINGS, PAST_TIMES
from fc_trainer.pipeline.linear import Linear
from fc_trainer.pipeline.members import Networks, PointForecaster, network_forecast
from fc_trainer.pipeline.preprocessor import Inputs, Prepared, Preprocessor
from fc_trainer.pipeline.selection import Selection
from fc_trainer.pipeline.totals import Cells, ErrorCorrelation, totals

FULL_TRUST = 12  # The readings from which a label is left to the networks, which saw few shorter windows in training.
ERROR_EXPONENTS = np.array([0, 0.5, 1])  # How an error goes with the level: as a sensor's, a count's or a shop's.


class Outputs(NamedTuple):
    forecast: tf.Tensor
    quantiles: tf.Tensor
    baseline: tf.Tensor
    fallback: tf.Tensor
    mean: tf.Tensor
    base: tf.Tensor
    effects: tf.Tensor
    total_mean: tf.Tensor
    total_quantiles: tf.Tensor


class Forecast(NamedTuple):
    """Of every column, `[horizon, columns(, levels)]`."""

    quantiles: tf.Tensor
    mean: tf.Tensor
    baseline: tf.Tensor
    served: tf.Tensor  # [columns]
    if_open: tf.Tensor  # The quantiles before the closures.
    rest: tf.Tensor | None  # The networks' own quantiles.
    demand: Demand | None

    def central_moments(self) -> tuple[tf.Tensor, ...]:
        """The variance and the third moment."""
        moments = central_moments(self.quantiles, self.mean)
        if self.demand is None:
            return moments
        is_open = tf.sign(self.mean)
        return tuple(
            self.demand.blended(own * is_open, other)
            for own, other in zip(self.demand.central_moments(), moments, strict=True)
        )


@dataclass(frozen=True, eq=False)
class Model:
    """The shares of the networks and the point forecasters sum to one. Arrays have an entry for each series."""

    preprocessor: Preprocessor
    networks: Sequence[tuple[Networks, float]]
    points: Sequence[tuple[PointForecaster, float]]
    baseline: Linear
    calibration: Calibration
    baseline_calibration: Calibration
    error: np.ndarray  # The usual error, which sizes the intervals where there is no network to do so.
    baseline_error: np.ndarray
    intermittent: Intermittent | None = None
    correlation: ErrorCorrelation | None = None

    @property
    def leading_covariates(self) -> np.ndarray:
        """The modelled fields that are not targets. `effects` has an entry for each, after those of the Effects."""
        panel = self.preprocessor.panel
        return np.setdiff1d(np.arange(panel.width), panel.targets)

    def run(
        self,
        history: tf.Tensor,
        horizon: tf.Tensor,
        future: tf.Tensor,
        time: tf.Tensor,
        labels: tf.Tensor,
        explain: tf.Tensor,
        total_steps: tf.Tensor,
        total_series: tf.Tensor,
    ) -> Outputs:
        """The graph, as docs/model-file.md describes it."""
        panel, batch, steps = self.preprocessor.panel, tf.shape(history)[0], tf.cast(horizon[0], tf.int32)
        selection = Selection.of_input(panel, history, labels)
        prepared = Prepared(self.preprocessor, Inputs(history, steps, future, time), selection)
        made = self.forecast(prepared)

        def of_targets(values: tf.Tensor, axis: int = 1) -> tf.Tensor:
            if len(panel.targets) == panel.width:
                return values
            firsts = tf.range(tf.shape(selection.label)[0])[:, None] * panel.width
            return tf.gather(values, tf.reshape(firsts + panel.targets.astype(np.int32), [-1]), axis=axis)

        def batch_first(values: tf.Tensor) -> tf.Tensor:
            by_window = tf.reshape(of_targets(values), [steps, batch, -1, *values.shape[2:]])
            return tf.transpose(by_window, [1, 0, *range(2, by_window.ndim)])

        def explained() -> tuple[tf.Tensor, tf.Tensor]:
            by_stage = tf.transpose(self._stages(prepared, made), [1, 2, 0])
            by_stage = batch_first(by_stage)
            return by_stage[..., 0], by_stage[..., 1:] - by_stage[..., :-1]

        def summed() -> tuple[tf.Tensor, tf.Tensor]:
            assert self.correlation is not None
            by_cell = [of_targets(each) for each in (made.quantiles, made.mean, *made.central_moments())]
            tables = (
                selection.of(each.astype(np.float32)) for each in (self.correlation.shares, self.correlation.loadings)
            )
            by_column = [
                of_targets(each, 0)
                for each in (prepared.bounds.floor >= 0, *(tf.cast(each, tf.float64) for each in tables))
            ]
            cells = Cells(*by_cell, *by_column)
            return totals(cells, tf.cast(total_steps, tf.int32), tf.cast(total_series, tf.int32))

        def not_asked() -> tuple[tf.Tensor, tf.Tensor]:
            return tf.zeros([0] * 3, tf.float64), tf.zeros([0] * 4, tf.float64)

        def asked() -> tuple[tf.Tensor, ...]:
            sums = not_asked() if self.correlation is None else tf.cond(tf.size(total_steps) > 0, summed, not_asked)
            return *tf.cond(explain[0] > 0, explained, not_asked), *sums

        # One outer branch, since each costs a plain forecast some time even when it is not taken.
        anything = explain[0] + tf.size(total_steps, tf.int64) > 0
        quantiles = batch_first(made.quantiles)
        return Outputs(
            quantiles[..., MEDIAN],
            quantiles,
            batch_first(made.baseline),
            tf.reshape(of_targets(~made.served, 0), [batch, -1]),
            batch_first(made.mean),
            *tf.cond(anything, asked, lambda: (*not_asked(), *not_asked())),
        )

    def forecast(self, prepared: Prepared, rest: tf.Tensor | None = None) -> Forecast:
        """`rest` saves running the networks again."""
        plain, selection, horizon = prepared.plain, prepared.selection, prepared.horizon
        baseline = self.baseline.forecast(plain, selection, horizon, self.preprocessor.layout.block)
        if self.networks and rest is None:
            rest = network_forecast(self.networks, prepared)
        median, offsets = self.ensemble(prepared, rest, baseline)
        quantiles = Spread(median, self.calibration.apply(offsets, horizon)).quantiles

        # Zero times a sum is zero only if every term is finite.
        readings, finite = self._readings(prepared), 0 * (tf.reduce_sum(quantiles) + tf.reduce_sum(baseline))
        sound = tf.reduce_min(readings) + finite >= (FULL_TRUST if selection.chosen else FEWEST_READINGS)
        made = quantiles, baseline
        quantiles, baseline, served = tf.cond(
            sound, lambda: (*made, readings > 0), lambda: self._mended(prepared, readings, *made)
        )
        quantiles = prepared.bounded(quantiles, closing=False)

        mean = mean_of(quantiles)
        demand = None if self.intermittent is None else self.intermittent.forecast(prepared, mean)
        if demand is not None:
            mean = demand.blended(demand.expected, mean)
            quantiles = prepared.bounded(demand.blended(demand.quantiles(), quantiles), closing=False)
        closed = quantiles if prepared.is_open is None else prepared.bounded(quantiles)
        baseline = prepared.bounded(baseline, closing=False)
        return Forecast(closed, prepared.bounded(mean), baseline, served, quantiles, rest, demand)

    def ensemble(self, prepared: Prepared, rest: tf.Tensor | None, baseline: tf.Tensor) -> Spread:
        """Before the calibration. `rest` is the networks' forecast."""
        arguments = (prepared.plain, prepared.selection, prepared.horizon, self.preprocessor.layout.block)
        points = [
            (baseline if each is self.baseline else each.forecast(*arguments), share) for each, share in self.points
        ]
        if rest is None:
            return Spread.normal(tf.add_n([each * share for each, share in points]), self._sized(self.error, prepared))
        return Spread.of(prepared.restored(rest)).pulled(points)

    def _readings(self, prepared: Prepared) -> tf.Tensor:
        """Of each column. To a network, one with too few among the encoder's past rows has none at all."""
        window = prepared.window
        if not self.networks:
            return window.readings
        is_read = np.isin(np.arange(-self.preprocessor.layout.context, 0), PAST_TIMES).astype(np.float32)
        lately = tf.reduce_sum(tf.transpose(window.weight) * is_read, 1)
        return window.readings * tf.cast(lately >= FEWEST_READINGS, tf.float64)

    def _mended(
        self, prepared: Prepared, readings: tf.Tensor, quantiles: tf.Tensor, baseline: tf.Tensor
    ) -> tuple[tf.Tensor, ...]:
        """Both, where a column has too few readings or a result that is not finite; and which the main model serves."""
        served = (tf.reduce_sum(tf.reduce_sum(quantiles, 0), 1) * 0 < 1) & (readings >= FEWEST_READINGS)
        baseline = tf.where(tf.reduce_sum(baseline, 0) * 0 < 1, baseline, prepared.plain.centre)
        spare = self._spare(prepared, readings, baseline)
        if prepared.selection.chosen:
            doubt = tf.maximum(FULL_TRUST - readings, np.float64(0)) / (FULL_TRUST - FEWEST_READINGS + 1)
            quantiles += (spare - quantiles) * doubt[:, None]
        return tf.where(served[:, None], quantiles, spare), baseline, served

    def _spare(self, prepared: Prepared, readings: tf.Tensor, baseline: tf.Tensor) -> tf.Tensor:
        """The quantiles for a series that has too few readings: the effects on its own level, or else VAR's."""
        median = baseline
        if prepared.applied is not None:
            level = tf.tile(prepared.window.centre[None, :, None], [prepared.horizon, 1, 1])
            median = tf.where(prepared.applied.active, tf.squeeze(prepared.with_effects(level), 2), baseline)
        # After a long silence, it may be anywhere that it has been.
        silent = tf.cast(readings < 1, tf.float64) * prepared.plain.scale
        offsets = Spread.normal(median, tf.maximum(self._sized(self.baseline_error, prepared), silent)).offsets
        return Spread(median, self.baseline_calibration.apply(offsets, prepared.horizon)).quantiles

    def _sized(self, error: np.ndarray, prepared: Prepared) -> tf.Tensor:
        """Each column's usual error. A new label's is that of the others, grown with its level as far as theirs is.

        Its level is unknown too: as far as the others' levels differ with no reading, and less with each one.
        """
        selection, plain = prepared.selection, prepared.plain
        own = selection.of(error, np.median)
        if not selection.chosen:
            return own
        levels, errors = map(selection.panel.by_label, (self.preprocessor.level, error))
        growths = [fit_growth(*each, ERROR_EXPONENTS, 1.0) for each in zip(levels.T, errors.T, strict=True)]
        grown, variance = Growth.stacked(growths).at(selection, plain.centre)
        own = tf.where(
            selection.is_new & selection.of_fields((levels > 0).all(0)), tf.sqrt(grown * grown + variance), own
        )
        between = selection.of_fields(levels.std(0)) * tf.cast(selection.is_new & (plain.readings < 1), tf.float64)
        return tf.sqrt(own * own * (1 + 1 / tf.maximum(plain.readings, np.float64(1))) + between * between)

    def _stages(self, prepared: Prepared, made: Forecast) -> tf.Tensor:
        """`[effects + 1, horizon, columns]`: the median with no effect, and then with one more at a time."""
        median, applied, fields = made.if_open[None, ..., MEDIAN], prepared.applied, self.leading_covariates
        later = tf.tile(median, [len(fields) + 1, 1, 1])
        if prepared.links is not None and made.rest is not None and len(fields):
            # Each stage lacks what its own past covariate and the later ones foretell.
            stage_of = np.full(self.preprocessor.panel.width, -1, np.int32)
            stage_of[fields] = np.arange(len(fields))
            stage = tf.gather(stage_of, prepared.links.source % len(stage_of))
            lacks = tf.cast(stage >= tf.range(len(fields) + 1)[:, None, None, None], tf.float64)
            foretold = tf.reduce_sum(prepared.foretold(made.rest[..., MEDIAN]) * lacks, 3)
            foretold = tf.where(made.served, foretold, np.float64(0))
            later -= foretold
            if applied is not None:
                scaled = applied.scale.inverse(applied.scale.forward(median) - foretold)
                later = tf.where(applied.active & tf.not_equal(foretold, 0), scaled, later)
        if applied is None:
            return later
        is_open = np.float64(1) if prepared.is_open is None else prepared.is_open
        return tf.concat([stages(applied, later[0], is_open)[:-1], later * is_open], 0)
