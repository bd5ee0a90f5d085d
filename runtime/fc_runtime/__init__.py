"""Run fc-edge models: `Forecaster.load(path).predict(frame or array)`."""

from fc_runtime.card import Card
from fc_runtime.errors import InputError
from fc_runtime.forecaster import Forecaster, Outputs
from fc_runtime.version import __version__

__all__ = ["Card", "Forecaster", "InputError", "Outputs", "__version__"]
