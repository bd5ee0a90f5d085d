"""The fc-simulate command: the correlated monthly series of the main paper's section 4.1."""

import click
import numpy as np
import pandas as pd

from fc_runtime.commands import SETTINGS, plain_speaking
from fc_runtime.errors import InputError
from fc_runtime.files import check_output
from fc_runtime.tables import write_table

ROWS, TRAINING_ROWS, NOISE = 60, 48, 15.0
SEASONAL_INDICES = (
    (0.75, 0.8, 0.82, 0.9, 0.94, 0.92, 0.91, 0.99, 0.95, 1.02, 1.2, 1.8),
    (0.9, 2, 1.5, 0.9, 0.8, 0.85, 1.7, 0.8, 0.6, 1.87, 1.2, 1.9),
    (0.4, 0.8, 2, 1.4, 0.7, 0.5, 0.68, 1.5, 0.35, 1.98, 2.2, 1.6),
)


def simulate(rho: float = 0.2, missing: float = 0.1, seed: int = 888, *, noise: float = NOISE) -> pd.DataFrame:
    """Sixty months of three series, with a `time` column.

    `rho` is how much of the earlier series is mixed into the later ones. `missing` is the share of the second series'
    first 48 rows that is blanked; the last twelve are the paper's test year.
    """
    if not -1 < rho <= 1:
        raise InputError(f"--rho must be above -1 and at most 1, not {rho}.")
    if not 0 <= missing <= 1:
        raise InputError(f"--missing must be a share from 0 to 1, such as 0.1, not {missing}.")
    rng, month = np.random.default_rng(seed), np.arange(1, ROWS + 1)
    trends = np.stack([100 + 0.6 * month, 65 + 0.8 * month, np.where(month < 37, 150 + 1.1 * month, 120 + 0.5 * month)])
    independent = trends * np.tile(SEASONAL_INDICES, ROWS // 12) + noise * rng.standard_normal((3, ROWS))
    mixed = np.array([[1, 0, 0], [rho, 1, 0], [rho, rho / (1 + rho), 1]]) @ independent
    mixed[1, rng.choice(TRAINING_ROWS, round(missing * TRAINING_ROWS), replace=False)] = np.nan
    return pd.DataFrame(
        {"time": pd.date_range("2020-01", periods=ROWS, freq="MS"), **dict(zip("xyz", mixed, strict=True))}
    )


@click.command(context_settings=SETTINGS, epilog="Example: fc-simulate --rho 0.9 --missing 0.15 --out simulated.csv")
@click.option(
    "--rho", type=float, default=0.2, show_default=True, metavar="R", help="How strongly the series are mixed."
)
@click.option(
    "--missing", type=float, default=0.1, show_default=True, metavar="SHARE", help="Gaps in the second series."
)
@click.option("--seed", type=click.IntRange(0), default=888, show_default=True, metavar="N", help="Picks the draw.")
@click.option("--out", metavar="FILE", help="Write to this file, not to stdout.")
@plain_speaking
def main(rho: float, missing: float, seed: int, out: str | None = None) -> None:
    """Write 60 months of three correlated series with seasons, gaps and a shifted trend."""
    if out is not None:
        check_output(out, [])
    write_table(simulate(rho, missing, seed), out)
