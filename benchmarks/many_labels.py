"""Train on 1,000 invented shops with two covariates, and time forecasts of 1 to 1,000 of them.

python benchmarks/many_labels.py [LABELS]
"""

import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from fc_runtime import Forecaster
from harness import show
from measure import cost_of

DAYS, HORIZON = 730, 14


def shops(count: int) -> pd.DataFrame:
    rng, days = np.random.default_rng(0), pd.date_range("2023-01-01", periods=DAYS)
    promo, price = rng.random((count, DAYS)) < 0.2, rng.uniform(8, 12, (count, DAYS)).round(2)
    usual = rng.lognormal(5, 0.7, (count, 1)) * (1 + 0.2 * np.sin(2 * np.pi * np.arange(DAYS) / 7))
    sales = usual * (1 + promo * rng.uniform(0.1, 0.5, (count, 1))) * (10 / price) * rng.lognormal(0, 0.08, price.shape)
    index = pd.MultiIndex.from_product([[f"shop {each}" for each in range(count)], days], names=["shop", "date"])
    columns = {"sales": sales.round().ravel(), "promo": promo.ravel() * 1, "price": price.ravel()}
    return pd.DataFrame(columns, index).reset_index()


def main(count: int = 1000) -> None:
    frame = shops(count)
    with tempfile.TemporaryDirectory() as folder:
        data, path = Path(folder, "shops.csv"), Path(folder, "shops.onnx")
        frame.to_csv(data, index=False)
        cost = cost_of("fc-train", data, "--horizon", HORIZON, "--known", "promo,price", "--out", path, "--quiet")
        cells, model = {"Training": str(cost), "File": f"{path.stat().st_size // 1024:,} KB"}, Forecaster.load(path)
    values = frame[model.card.fields].to_numpy(float).reshape(count, DAYS, -1).transpose(1, 0, 2)
    times = frame["date"][:DAYS].to_numpy()
    for some in (size for size in (1, 10, 100, 1000) if size <= count):
        history, future = (
            values[:-HORIZON, :some].reshape(DAYS - HORIZON, -1),
            values[-HORIZON:, :some, 1:].reshape(HORIZON, -1),
        )
        options = {"future": future, "time": times, "labels": np.arange(some)}
        taken = timeit.repeat(
            lambda history=history, options=options: model.run(history, **options), number=1, repeat=9
        )
        cells[f"A forecast of {some:,}"] = f"{1000 * np.median(taken):.1f} ms"
    show(list(cells), [list(cells.values())])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
