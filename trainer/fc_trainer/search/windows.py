"""The validation windows as one preprocessor sees them. Their forecasts come from the functions that are exported."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import tensorflow as tf

from fc_trainer.levels import MEDIAN
from fc_trainer.networks.head import widen
from fc_trainer.pipeline.features.inputs import NAMES, Features
from fc_trainer.pipeline.finish import mean_of
from fc_trainer.pipeline.members import Networks, PointForecaster, network_forecast
from fc_trainer.pipeline.preprocessor import Preprocessor
from fc_trainer.prior import load_prior
from fc_trainer.search.preprocessing import prepare_at
from fc_trainer.search.validation import Validation


def the_prior(preprocessor: Preprocessor) -> Networks:
    return Networks("gru", [widen(load_prior(NAMES).network, preprocessor.width)])


class Windows:
    def __init__(self, validation: Validation, preprocessor: Preprocessor) -> None:
        self.validation, self.preprocessor = validation, preprocessor
        self.prepared = prepare_at(validation.problem, preprocessor, validation.origins, validation.horizon)

    @cached_property
    def first(self) -> Features:
        return self.prepared.features(self.prepared.window)

    @cached_property
    def untuned(self) -> np.ndarray:
        return self.of_networks([(the_prior(self.preprocessor), 1)])

    def of_networks(self, networks: Sequence[tuple[Networks, float]]) -> np.ndarray:
        """What the validation's losses ask for: the median, or the mean of an intermittent series."""
        prepared, intermittent = self.prepared, self.validation.intermittent
        quantiles = prepared.bounded(prepared.restored(network_forecast(networks, prepared, self.first)))
        median = self.shaped(quantiles[..., MEDIAN])
        return np.where(intermittent, self.shaped(mean_of(quantiles)), median) if intermittent.any() else median

    def of_point(self, member: PointForecaster) -> np.ndarray:
        prepared = self.prepared
        forecast = member.forecast(prepared.plain, prepared.selection, prepared.horizon, self.preprocessor.layout.block)
        return self.shaped(prepared.bounded(forecast, closing=False))

    def shaped(self, values: tf.Tensor) -> np.ndarray:
        """From `[steps, columns, ...]` to the validation's `[steps, windows, series, ...]`."""
        return np.reshape(values, (len(values), len(self.validation.origins), -1, *values.shape[2:]))
