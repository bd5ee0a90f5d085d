"""12-month MAPE on draws of the main paper's simulation: a default model for each, beside the noise floor.

python benchmarks/simulation.py [--draws 24]
"""

import itertools

import numpy as np
import pandas as pd

from fc_runtime.naive import seasonal_naive
from fc_trainer.simulate import TRAINING_ROWS, simulate
from harness import model_of, parser_for, show, side_by_side

SETTINGS = list(itertools.product((0.2, 0.9), (0.05, 0.1, 0.15)))  # The correlation, and the share that is missing.


def errors_of(seed: int) -> dict[str, float]:
    rho, missing = SETTINGS[seed % len(SETTINGS)]
    frame = simulate(rho, missing, seed)
    history, actual = np.split(frame.iloc[:, 1:].to_numpy(), [TRAINING_ROWS])
    outputs = model_of(f"simulation/{seed}", frame[:TRAINING_ROWS], 12).run(history)
    forecasts = {
        "fc-edge": outputs.forecast,
        "VAR": outputs.baseline,
        "Seasonal naive": seasonal_naive(history, 12, 12),
        "The noise floor": simulate(rho, 0, noise=0).iloc[TRAINING_ROWS:, 1:].to_numpy(),
    }
    return {name: 100 * np.abs(each / actual - 1).mean() for name, each in forecasts.items()}


def main() -> None:
    parser = parser_for(__doc__, workers=True)
    parser.add_argument("--draws", type=int, default=4 * len(SETTINGS))
    arguments = parser.parse_args()
    errors = pd.DataFrame(side_by_side(errors_of, range(arguments.draws), arguments.workers))
    rows = [[name, f"{each.mean():.2f}", f"{each.sem():.2f}"] for name, each in errors.items()]
    show(["Model", f"MAPE over {len(errors)} draws", "Standard error"], rows)


if __name__ == "__main__":
    main()
