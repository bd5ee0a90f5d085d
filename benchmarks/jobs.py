"""Accuracy on jobs with covariates, labels and totals, beside the peers' scores in job_peers.csv.

python benchmarks/jobs.py --data FOLDER [--only load,stores,till]

One default model is trained for each job, before its first window. Known columns take their actual values.
"""

import functools
from pathlib import Path

import numpy as np
import pandas as pd

from fc_runtime import Forecaster
from harness import cached, least_in_bold, model_of, parser_for, require, show, side_by_side

Row = tuple[str, str, float, float | None]  # The job, the measure, its value, and the 80% interval's coverage.
HOT_DAY = 35.0
MONTHS, MONTH = pd.date_range("2014-12-01", periods=5, freq="31D"), pd.Timedelta(days=31)
WEEKS, WEEK = pd.date_range("2017-02-27", periods=5, freq="7D"), pd.Timedelta(days=7)


def wape(rows: pd.DataFrame) -> float:
    return 100 * np.abs(rows["forecast"] - rows["actual"]).sum(skipna=False) / rows["actual"].sum()


def coverage(rows: pd.DataFrame) -> float:
    return ((rows["q0.1"] <= rows["actual"]) & (rows["actual"] <= rows["q0.9"])).mean()


def load(folder: Path) -> list[Row]:
    """The last 365 days of Victoria's hourly demand, each from the day before."""
    table = pd.read_csv(folder / "load.csv")
    origins, plan = len(table) - 24 * np.arange(365, 0, -1), table.drop(columns="demand")
    model = model_of("load", table[: origins[0]], 24, known="temperature,holiday", timezone="Australia/Melbourne")
    days = [model.predict(table[:origin], future=plan[origin:][:24]) for origin in origins]
    test = table[origins[0] :].reset_index()
    rows = pd.concat(days, ignore_index=True).assign(actual=test["demand"])
    errors = 100 * np.abs(rows["forecast"] / rows["actual"] - 1).to_numpy().reshape(-1, 24)
    hot = test["temperature"].to_numpy().reshape(-1, 24).max(1) > HOT_DAY
    return [
        ("Victoria's electricity, a day ahead for a year", "MAPE", errors.mean(), coverage(rows)),
        ("The same, on days over 35 °C", "MAPE", errors[hot].mean(), coverage(rows[hot.repeat(24)])),
    ]


def stores(folder: Path) -> list[Row]:
    """Five months of daily sales, of the model's own stores and of others."""
    old, new = (
        pd.read_csv(folder / name, dtype={"store": str, "stateholiday": str}, parse_dates=["date"])
        for name in ("stores.csv", "new_stores.csv")
    )
    known = "open,promo,stateholiday,schoolholiday"
    model = model_of("stores", old[old["date"] < MONTHS[0]], MONTH.days, id_col="store", known=known)
    days, new_days = (_months(model, each, ["store", "date"]) for each in (old, new))
    months, chain = _months(model, old, ["store"], "steps"), _months(model, old, ["date"], "series")
    months, chain = (each[each["actual"] > 0] for each in (months, chain))
    return [
        ("16 stores, five months of 31 days", "WAPE", wape(days), coverage(days[days["open"] > 0])),
        ("Stores that the model never saw", "WAPE", wape(new_days), coverage(new_days[new_days["open"] > 0])),
        ("Each store's month, `--total steps`", "WAPE", wape(months), coverage(months)),
        ("The chain's day, `--total series`", "WAPE", wape(chain), coverage(chain)),
    ]


def _months(model: Forecaster, table: pd.DataFrame, keys: list[str], total: str | None = None) -> pd.DataFrame:
    """What was sold, summed by `keys`, beside its forecast."""
    parts = []
    for start in MONTHS:
        month = table[table["date"].between(start, start + MONTH, inclusive="left")]
        answer = model.predict(table[table["date"] < start], future=month.drop(columns="sales"), total=total)
        sold = month.groupby(keys, as_index=False).agg(actual=("sales", "sum"), open=("open", "max"))
        parts.append(sold.merge(answer, "left", keys))
    return pd.concat(parts)


def till(folder: Path) -> list[Row]:
    """Each item's sales in the next week, from a log with a line for each sale."""
    log = pd.read_csv(folder / "till.csv", usecols=["Date", "Time", "Item"])
    day = pd.to_datetime(log["Date"], format="%d-%m-%Y")
    model = model_of("till", log[day < WEEKS[0]], WEEK.days, id_col="Item", freq="D", aggregate="count")

    def sold(start: pd.Timestamp, stop: pd.Timestamp) -> pd.Series:
        return log["Item"][day.between(start, stop, inclusive="left")].value_counts()

    def week(start: pd.Timestamp) -> pd.DataFrame:
        forecast = model.predict(log[day < start]).groupby("Item")["mean"].sum()
        usual = sold(start - 4 * WEEK, start) / 4
        return pd.DataFrame({"actual": sold(start, start + WEEK), "forecast": forecast, "usual": usual}).fillna(0)

    rows = pd.concat(map(week, WEEKS))
    ours, usual = (np.linalg.norm(rows[name] - rows["actual"]) for name in ("forecast", "usual"))
    bias = 100 * (rows["forecast"].sum() / rows["actual"].sum() - 1)
    return [
        ("A bakery's till, each item's next week", "RMSE over that of the last four weeks' mean", ours / usual, None),
        ("The same, all items together", "Bias in %", bias, None),
    ]


JOBS = {"load": load, "stores": stores, "till": till}


def result_of(folder: Path, name: str) -> list[Row]:
    return cached(f"jobs/{name}", functools.partial(JOBS[name], folder))


def main() -> None:
    parser = parser_for(__doc__, data=True, workers=True)
    parser.add_argument("--only", default=",".join(JOBS), help="jobs, separated by commas")
    arguments = parser.parse_args()
    folder, names = arguments.data / "jobs" / "data", arguments.only.split(",")
    if unknown := set(names) - set(JOBS):
        parser.error(f"the jobs are {', '.join(JOBS)}, not {', '.join(unknown)}")
    require(*(folder / f"{name}.csv" for name in names + ["new_stores"] * ("stores" in names)))
    results = side_by_side(functools.partial(result_of, folder), names, arguments.workers)
    peers, rows = pd.read_csv(Path(__file__).with_name("job_peers.csv"), index_col=0), []
    for job, measure, value, inside in (row for each in results for row in each):
        scores = least_in_bold([value, *peers.reindex([job]).iloc[0]], "#.3g")
        rows.append([job, measure, *scores, "" if inside is None else f"{inside:.2f}"])
    show(["Job", "Measure", "fc-edge", *peers.columns, "fc-edge's coverage"], rows)


if __name__ == "__main__":
    main()
