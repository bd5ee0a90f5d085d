"""Run the source papers' experiments again, and print the tables of docs/papers.md.

python benchmarks/papers.py automl | one-step | groupings --data FOLDER

FOLDER holds papers/automl-gru.txt, suite/data/{wine,energy_imports}.csv, and
scale/{csi300,bike_hourly,nn5_daily,exchange_rate,metr_la,wiki_traffic}.csv.
"""

import functools
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fc_runtime import Forecaster
from fc_runtime.metrics import mean_over
from fc_runtime.naive import seasonal_naive
from fc_runtime.rolling import forecasts_from
from fc_trainer.simulate import TRAINING_ROWS, simulate
from harness import cached, model_of, parser_for, require, show
from measure import cost_of

DESIGNS = 36  # Of 2,880 for each cell type: six for each pair of input length and units.
REPLICAS: dict[str, dict[str, Any]] = {  # In the order of the rows of the paper's tables.
    "LSTM": {"preset": "paper", "family": "lstm", "trials": DESIGNS, "seed": 888},
    "GRU": {"preset": "paper", "family": "gru", "trials": DESIGNS, "seed": 888},
    "VARIMA": {"family": "varima"},
    "VAR": {"family": "var"},
}
# RMSE, MAE and MAPE on CSI-300, and RMSE over the GRU's in three districts, as the encoder-decoder's paper has them.
PUBLISHED = {
    "GRU": (("65.3", "46.8", "1.26"), "1"),
    "BiGRU": (("60.1", "41.6", "1.14"), "1.00, 0.86, 0.99"),
    "Encoder-decoder": (("55.5", "36.2", "1.01"), "0.95, 0.85, 0.96"),
}
SETS = {  # The title, the season, and the grouping that the clustering paper found best.
    "nn5_daily": ("NN5", 7, "som"),
    "exchange_rate": ("Exchange rates", 1, "separate"),
    "metr_la": ("METR-LA", 288, "separate"),
    "wiki_traffic": ("Wikipedia traffic", 7, "joint"),
}
GROUPINGS = ("separate", "kmeans", "optics", "som", "joint", "shared")
MOST_SERIES, STEPS, WINDOWS = 32, 20, 10


def automl(folder: Path) -> None:
    """Tables 7 to 9: 48 months to learn from, and the first 6 and all 12 of the rest to forecast."""
    files = {"Energy imports": folder / "suite/data/energy_imports.csv", "Wine": folder / "suite/data/wine.csv"}
    require(folder / "papers/automl-gru.txt", *files.values())
    cases = [(rho, missing) for rho in (0.2, 0.9) for missing in (0.15, 0.1, 0.05)]
    tables = {
        f"Simulated, {rho}, {missing:.0%} missing": simulate(rho, missing, 888 + number).set_index("time")
        for number, (rho, missing) in enumerate(cases)
    }
    tables |= {name: pd.read_csv(path, index_col=0, parse_dates=True) for name, path in files.items()}
    lines = re.findall(r"(?:AutoML-\w+|VAR\w*-DSDT)((?:\t[\d.]+){9})", (folder / "papers/automl-gru.txt").read_text())
    # [table, months, model, series, metric]
    published = np.array([line.split() for line in lines], float).reshape(len(tables), 2, len(REPLICAS), 3, 3)

    methods = [name for model in ("GRU", "LSTM", "VAR", "VARIMA") for name in (f"{model}, paper", model)]
    methods, rows = [*methods, "Default", "Seasonal naive"], []
    for (name, table), figures in zip(tables.items(), published, strict=True):
        history, actual = table[:TRAINING_ROWS], table[TRAINING_ROWS:].to_numpy()
        forecasts = {
            method: model_of(f"papers/{name} {method}", history.reset_index(), 12, **options).run(history).forecast
            for method, options in (REPLICAS | {"Default": {}}).items()
        }
        forecasts["Seasonal naive"] = seasonal_naive(history.to_numpy(), 12, 12)
        for months, by_model in zip((6, 12), figures, strict=True):
            scores = {f"{model}, paper": each[:, 0].mean() for model, each in zip(REPLICAS, by_model, strict=True)}
            scores |= {method: errors(each[:months], actual[:months])[2] for method, each in forecasts.items()}
            rows.append([name, months, *(f"{scores[method]:.1f}" for method in methods)])
    show(["Data", "Months", *methods], rows)


def one_step(folder: Path) -> None:
    """Learn from the first 60% of the rows, and forecast each of the rest from those before it."""
    require(folder / "scale/csi300.csv", folder / "scale/bike_hourly.csv")
    stocks = pd.read_csv(folder / "scale/csi300.csv", index_col=0)[:"2021-03-17"].reset_index(drop=True)
    bikes = pd.read_csv(folder / "scale/bike_hourly.csv", index_col=0, parse_dates=True)
    weather = ["temp", "hum", "windspeed", "weathersit", "workingday"]
    cases = {
        "CSI-300": (stocks, {"targets": "close", "past": list(stocks.columns.drop("close")), "season": 1}),
        "Bicycles": (bikes[["cnt", *weather]], {"targets": "cnt", "known": weather}),
    }
    methods: dict[str, dict[str, Any]] = {
        name: {"family": name.lower(), "grouping": "joint", "trials": 2} for name in PUBLISHED
    }
    scores: dict[str, dict[str, list[float]]] = {name: {} for name in cases}
    for name, (table, roles) in cases.items():
        cut, values = int(0.6 * len(table)), table.to_numpy(float)
        history = table[:cut].reset_index(drop=table.index.name is None)
        for method, options in (methods | {"Default": {}}).items():
            model = model_of(f"papers/{name} {method}", history, 1, **roles, **options)
            scores[name][method] = errors(rolled(model, values, np.arange(cut, len(table)))[:, 0], values[cut:, :1])
        scores[name]["Last value"] = errors(table.ffill().to_numpy()[cut - 1 : -1, :1], values[cut:, :1])

    on_stocks, on_bikes = [], []
    for method, (rmse, *others) in scores["Bicycles"].items():
        figures, ratios = PUBLISHED.get(method, (("", "", ""), ""))
        pairs = zip(figures, scores["CSI-300"][method], strict=True)
        on_stocks.append([method, *(cell for theirs, ours in pairs for cell in (theirs, f"{ours:.3g}"))])
        ratio = rmse / scores["Bicycles"]["GRU"][0]
        on_bikes.append([method, ratios, f"{ratio:.2f}", *(f"{each:.1f}" for each in (rmse, *others))])
    show(["CSI-300", "RMSE, paper", "RMSE", "MAE, paper", "MAE", "MAPE, paper", "MAPE"], on_stocks)
    in_paper = "RMSE over the GRU's, in the paper's three districts"
    show(["Bicycles", in_paper, "The same here", "RMSE", "MAE", "MAPE"], on_bikes)


def groupings(folder: Path) -> None:
    """One GRU trial for each grouping, each in a fresh process so that none inherits what another compiled."""
    require(*(folder / "scale" / f"{name}.csv" for name in SETS))
    methods = {f"`{name}`": ["--family", "gru", "--grouping", name, "--trials", 1] for name in GROUPINGS}
    columns = []
    for name, (_, season, best) in SETS.items():
        table = pd.read_csv(folder / "scale" / f"{name}.csv", index_col=0)
        table = table.iloc[:, np.unique(np.linspace(0, table.shape[1] - 1, MOST_SERIES).astype(int))]
        values, origins = table.to_numpy(float), len(table) - STEPS * np.arange(WINDOWS, 0, -1)
        results = {
            method: cached(f"papers/{name} {method}", functools.partial(grouped, table, origins, season, options))
            for method, options in (methods | {"Default": []}).items()
        }
        naive = np.stack([seasonal_naive(values[:origin], season, STEPS) for origin in origins])
        columns.append(
            {method: "{:.3g} in {:.0f} s".format(*result) for method, result in results.items()}
            | {"Seasonal naive": f"{wape(naive, values, origins):.3g}"}
            | {"The best of the first five": min(list(methods)[:5], key=results.get), "The paper's best": f"`{best}`"}
        )
    titles = [title for title, *_ in SETS.values()]
    show(["Grouping", *titles], [[row, *(column[row] for column in columns)] for row in columns[0]])


def grouped(table: pd.DataFrame, origins: np.ndarray, season: int, options: list[object]) -> tuple[float, float]:
    """The WAPE, and the seconds of training."""
    with tempfile.TemporaryDirectory() as scratch:
        data, path, values = Path(scratch, "data.csv"), Path(scratch, "model.onnx"), table.to_numpy(float)
        table[: origins[0]].to_csv(data)
        cost = cost_of("fc-train", data, "--horizon", STEPS, "--season", season, "--out", path, "--quiet", *options)
        return wape(rolled(Forecaster.load(path), values, origins), values, origins), cost.seconds


def rolled(model: Forecaster, values: np.ndarray, origins: np.ndarray) -> np.ndarray:
    return np.stack([each.forecast for each in forecasts_from(model, values, origins, model.card.horizon)])


def errors(forecast: np.ndarray, actual: np.ndarray) -> list[float]:
    """RMSE, MAE and MAPE of `[steps, series]`, each a mean over the series."""
    miss = np.abs(forecast - actual)
    by_series = [np.sqrt(mean_over(miss**2, 0)), mean_over(miss, 0), 100 * mean_over(miss / np.abs(actual), 0)]
    return [float(each.mean()) for each in by_series]


def wape(forecast: np.ndarray, values: np.ndarray, origins: np.ndarray) -> float:
    actual = values[origins[:, None] + np.arange(STEPS)]
    return float(100 * np.nansum(np.abs(forecast - actual)) / np.nansum(np.abs(actual)))


def main() -> None:
    parts, parser = {"automl": automl, "one-step": one_step, "groupings": groupings}, parser_for(__doc__, data=True)
    parser.add_argument("part", choices=list(parts))
    arguments = parser.parse_args()
    parts[arguments.part](arguments.data)


if __name__ == "__main__":
    main()
