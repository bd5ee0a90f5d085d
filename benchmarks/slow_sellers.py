"""The RMSSE of fc-edge's mean on intermittent demand, beside Croston's method and TSB.

python benchmarks/slow_sellers.py --data FOLDER

The data and the model are those of the wider suite's M5 task. Each classic method takes, for each series, the
smoothing constants that were best on the training rows.
"""

import itertools

import numpy as np

from harness import least_in_bold, parser_for, require, show
from suite import tasks_of

RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3)


def rates_after_each_row(values: np.ndarray, method: str, size_rate: float, chance_rate: float) -> np.ndarray:
    """`[rows, series]`. Croston smooths the interval at each sale, and TSB the chance of one at each row."""
    sold, rates = values > 0, np.zeros(values.shape)
    chance = np.maximum(sold[:100].mean(0), 0.01)
    size = np.nansum(values[:100], 0) / np.maximum(sold[:100].sum(0), 1)
    interval, since = 1 / chance, np.zeros(len(chance))
    for row, sale in enumerate(sold):
        since += 1
        size = np.where(sale, size + size_rate * (values[row] - size), size)
        interval, since = np.where(sale, interval + chance_rate * (since - interval), interval), since * ~sale
        chance = chance + chance_rate * (sale - chance)
        rates[row] = size / interval if method == "Croston" else size * chance
    return rates


def main() -> None:
    folder = parser_for(__doc__, data=True).parse_args().data / "suite-wide"
    require(folder / "data" / "m5_items.csv")
    task = tasks_of(folder)["m5_items"]
    (table, cuts), horizon = task.read(), task.horizon
    values = table.iloc[:, 1:].to_numpy(float)
    scale = np.nanmean(np.diff(values[: cuts[0]], axis=0) ** 2, 0)

    def squared_errors(rates: np.ndarray, origins: np.ndarray) -> np.ndarray:
        return np.array([np.nanmean((values[at : at + horizon] - rates[at - 1]) ** 2, 0) for at in origins])

    means = task.forecasts(["mean"])[..., 0]
    errors = {
        "fc-edge": [np.nanmean((values[at:][:horizon] - mean) ** 2, 0) for at, mean in zip(cuts, means, strict=True)]
    }
    earlier = np.arange(cuts[0] // 3, cuts[0] - horizon, horizon)
    for method in ("Croston", "TSB"):
        tried = np.array([rates_after_each_row(values, method, *pair) for pair in itertools.product(RATES, RATES)])
        best = np.argmin([np.nanmean(squared_errors(rates, earlier), 0) for rates in tried], 0)
        errors[method] = squared_errors(np.take_along_axis(tried, best[None, None], 0)[0], cuts)
    scores = least_in_bold([np.nanmean(np.sqrt(squares / scale)) for squares in errors.values()], ".3f")
    show(["Model", "RMSSE"], zip(errors, scores, strict=True))


if __name__ == "__main__":
    main()
