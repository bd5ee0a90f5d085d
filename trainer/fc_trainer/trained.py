"""What a training returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fc_runtime import Card, Forecaster
from fc_runtime.files import write_atomically
from fc_runtime.session import open_session
from fc_runtime.tables import Table


@dataclass(frozen=True)
class Findings:
    """What the search saw, for the report. Its arrays are `[steps, windows, series]`, of the targets alone.

    The windows were forecast before the refit, by members that had learned from the rows before `origins[0]` only.
    They did choose the members' shares and size the intervals.
    """

    table: Table  # The columns that the model reads.
    origins: np.ndarray  # The row of each window's first step.
    actual: np.ndarray  # NaN in gaps and past the end of the data.
    forecasts: dict[str, np.ndarray]  # "model", "var" and "seasonal-naive"
    quantiles: np.ndarray  # The model's, with a last axis for the card's levels.
    scale: np.ndarray  # [series]: what MASE divides by; NaN for a constant series.


class Trained(Forecaster):
    """A Forecaster that has just been trained, and can be saved."""

    def __init__(self, data: bytes, card: Card, leaderboard: list[dict[str, Any]], findings: Findings) -> None:
        super().__init__(open_session(data), card)
        self.data, self.findings = data, findings
        self.leaderboard = pd.DataFrame(leaderboard)

    def save(self, path: str | Path) -> None:
        write_atomically(path, self.data)
