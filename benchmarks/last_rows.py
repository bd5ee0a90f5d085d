"""Train from the command line without a wide file's last 20 rows, and score the forecast of those rows.

python benchmarks/last_rows.py --data FOLDER [--only wiki_traffic]
"""

import functools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from fc_runtime import Forecaster
from fc_runtime.naive import seasonal_naive
from harness import cached, least_in_bold, parser_for, require, show
from measure import cost_of

HORIZON = 20
SETS = {"wiki_traffic": ("Wikipedia traffic, daily", 7), "metr_la": ("METR-LA traffic, 5 minutes", 288)}


def row_of(path: Path) -> list[str]:
    title, season = SETS[path.stem]
    table = pd.read_csv(path, index_col=0)
    history, actual = table[:-HORIZON], table[-HORIZON:].to_numpy()
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "data.csv"), Path(folder, "model.onnx")
        history.to_csv(data)
        cost = cost_of("fc-train", data, "--horizon", HORIZON, "--season", season, "--out", model, "--quiet")
        size, ours = model.stat().st_size // 1024, Forecaster.load(model).predict(history.to_numpy(float))
    forecasts = ours, seasonal_naive(history.to_numpy(float), season, HORIZON), history[-28:].median().to_numpy()
    errors = [np.nansum(np.abs(each - actual)) / np.nansum(np.abs(actual)) for each in forecasts]
    return [title, f"{table.shape[1]:,}", str(cost), f"{size:,} KB", *least_in_bold(errors, ".3f")]


def main() -> None:
    parser = parser_for(__doc__, data=True)
    parser.add_argument("--only", choices=list(SETS))
    arguments = parser.parse_args()
    paths = [arguments.data / "scale" / f"{name}.csv" for name in SETS if arguments.only in (None, name)]
    require(*paths)
    show(
        ["Data", "Series", "Training", "File", "fc-edge", "Seasonal naive", "Median of the last 28 rows"],
        [cached(f"wide/{path.stem}", functools.partial(row_of, path)) for path in paths],
    )


if __name__ == "__main__":
    main()
