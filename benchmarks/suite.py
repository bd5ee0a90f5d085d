"""Accuracy on a suite of real tasks, beside the peers' recorded scores.

python benchmarks/suite.py suite --data FOLDER [--only wine,nn5]

A task's last `windows` horizons are its test rows. One default model learns from the rows before them, and each window
is forecast from all the rows before it.
"""

import functools
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fc_runtime.metrics import covered, mean_over, quantile_loss
from harness import cache_path, cached, least_in_bold, model_of, parser_for, require, show, side_by_side

DECILES = [level / 10 for level in range(1, 10)]
OURS, NAIVE = "fc-edge", "seasonal_naive"
NAMES = {
    "chronos_2": "Chronos-2",
    "chronos_bolt_tiny": "Chronos-Bolt tiny",
    "autogluon": "AutoGluon",
    "auto_ets": "AutoETS",
    "auto_theta": "AutoTheta",
}


class Task(NamedTuple):
    folder: Path
    name: str
    horizon: int
    season: int
    windows: int

    def read(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The table, with the time first, and the first row of each test window."""
        table = pd.read_csv(self.folder / "data" / f"{self.name}.csv")
        return table, len(table) - self.horizon * np.arange(self.windows, 0, -1)

    def forecasts(self, columns: list[str]) -> np.ndarray:
        """`[windows, horizon, series, columns]` of what `fc-predict` prints."""
        table, origins = self.read()
        told = {"season": self.season} if table.columns[0] == "step" else {}  # Numbered rows do not tell it.
        model = model_of(self.key, table[: origins[0]], self.horizon, **told)
        answers = [model.predict(table[:origin], quantiles=DECILES).set_index("series") for origin in origins]
        return np.array([[answer.loc[[name], columns] for name in table.columns[1:]] for answer in answers]).swapaxes(
            1, 2
        )

    @property
    def key(self) -> str:
        return f"{self.folder.name}/{self.name}"


def tasks_of(folder: Path) -> dict[str, Task]:
    require(folder / "tasks.csv")
    return {row["name"]: Task(folder, **row) for row in pd.read_csv(folder / "tasks.csv").to_dict("records")}


def scores(values: np.ndarray, origins: np.ndarray, season: int, quantiles: np.ndarray) -> dict[str, float]:
    """Of `[windows, horizon, series, DECILES]`. Each series is scaled by its training rows, and counts the same."""
    actual, known = values[origins[:, None] + np.arange(quantiles.shape[1])], values[: origins[0]]
    scale = mean_over(np.abs(known[season:] - known[:-season]), 0)
    losses = {"mase": np.abs(actual - quantiles[..., 4]), "sql": quantile_loss(actual, quantiles, DECILES)}
    return {name: float(mean_over(mean_over(loss, (0, 1)) / scale)) for name, loss in losses.items()} | {
        "cover80": float(mean_over(covered(actual, quantiles[..., 0], quantiles[..., -1])))
    }


def run(task: Task) -> dict[str, Any]:
    (table, origins), quantiles = task.read(), task.forecasts([f"q{level}" for level in DECILES])
    if not np.isfinite(quantiles).all():
        raise SystemExit(f"A forecast of {task.name} is not finite.")
    size = cache_path(f"models/{task.key}.onnx").stat().st_size
    costs = {"kilobytes": size // 1024, "cores": os.process_cpu_count()}
    return scores(table.iloc[:, 1:].to_numpy(float), origins, task.season, quantiles) | costs


def result_of(task: Task) -> dict[str, Any]:
    return cached(task.key, functools.partial(run, task))


def report(ours: pd.DataFrame, peers: pd.DataFrame) -> None:
    """`ours` has a row for each task, and `peers` one for each model and task."""
    everyone = pd.concat([ours.assign(model=OURS).rename_axis("task").reset_index(), peers])
    by_task = everyone.pivot(index="task", columns="model", values=["mase", "sql", "cover80"]).loc[ours.index]
    mase, sql = (by_task[name].div(by_task[name, NAIVE], axis=0).drop(columns=NAIVE) for name in ("mase", "sql"))
    overall = [np.exp(np.log(each).mean(skipna=False)) for each in (mase, sql)]
    order = list(overall[0].sort_values().index)
    cells = [least_in_bold(list(each[order]), ".3f") for each in overall]
    coverage = [f"{by_task['cover80', model].mean():.2f}" for model in order]
    names = [NAMES.get(model, model) for model in order]
    show(["Model", "MASE", "Quantile loss", "80% coverage"], zip(names, *cells, coverage, strict=True))
    show(
        ["Task", *names, f"{OURS}'s coverage"],
        [
            [task, *least_in_bold(list(row), ".2f"), f"{ours['cover80'][task]:.2f}"]
            for task, row in mase[order].iterrows()
        ],
    )

    rivals = mase.drop(columns=OURS).assign(**{"seasonal naive": 1.0}).rename(columns=NAMES)
    behind = (mase[OURS] / rivals.min(axis=1) - 1).sort_values(ascending=False)
    lost = [f"{task} ({gap:.1%} behind {rivals.loc[task].idxmin()})" for task, gap in behind.items() if gap > 0]
    print(f"**fc-edge loses on {len(lost)} of {len(ours)} tasks**" + (f": {', '.join(lost)}." if lost else "."))
    cores = " or ".join(map(str, sorted(set(ours["cores"]))))
    print(f"Its files are {ours['kilobytes'].min():,} to {ours['kilobytes'].max():,} KB. Cores a training: {cores}.")


def main() -> None:
    parser = parser_for(__doc__, data=True, workers=True)
    parser.add_argument("suite", help="a folder within the data folder, with tasks.csv, peers.csv and data/")
    parser.add_argument("--only", help="tasks, separated by commas")
    arguments = parser.parse_args()
    tasks = tasks_of(folder := arguments.data / arguments.suite)
    names = arguments.only.split(",") if arguments.only else list(tasks)
    if unknown := set(names) - set(tasks):
        parser.error(f"the tasks are {', '.join(tasks)}, not {', '.join(unknown)}")
    require(folder / "peers.csv", *(folder / "data" / f"{name}.csv" for name in names))
    results = side_by_side(result_of, [tasks[name] for name in names], arguments.workers)
    report(pd.DataFrame(results, names), pd.read_csv(folder / "peers.csv"))


if __name__ == "__main__":
    main()
