"""The exported model's forecast from the end of the training data."""

from dataclasses import dataclass

import numpy as np

from fc_runtime import Forecaster, Outputs


@dataclass(frozen=True)
class Outlook:
    outputs: Outputs
    assumed: dict[str, float]  # The value at which each known covariate is held, its coming values being unknown.


def look_ahead(model: Forecaster, values: np.ndarray) -> Outlook:
    """`values` is `[rows, columns]`. A known covariate is held at the middle one of its recent readings."""
    card, assumed = model.card, {}
    for name in card.known:
        column = values[:, card.columns.index(name)]
        assumed[name] = float(np.quantile(column[np.isfinite(column)][-card.context :], 0.5, method="lower"))
    future = np.tile(list(assumed.values()), (card.horizon, 1)) if assumed else None
    return Outlook(model.run(values, future=future), assumed)
