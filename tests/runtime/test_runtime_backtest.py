import math
import re
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from runtime_support import fc_predict, printed
from sklearn import metrics

from fc_runtime import Forecaster, backtest, rolling
from fc_runtime.metrics import naive_errors
from fc_runtime.naive import seasonal_naive

DECILES = [level / 10 for level in range(1, 10)]


def test_metrics_agree_with_scikit_learn_on_forecasts_made_one_by_one(monthly):
    model, frame = Forecaster.load(monthly.model), monthly.frame.copy()
    frame.loc[[110, 125], "north"], frame.loc[115, "south"] = np.nan, 0
    result = model.backtest(frame, 3, horizon=8).set_index(["series", "method"])
    windows = []
    for origin in (108, 116, 124):
        window = model.predict(frame[:origin], 8, quantiles=DECILES, compare=True).rename(columns={"forecast": "model"})
        for row in window.to_dict("records"):
            cells, place = frame[row["series"]], frame["date"].tolist().index(row["time"])
            changes = [abs(cells[i] - cells[i - 12]) for i in range(12, origin)]
            row["scale"] = fmean(change for change in changes if not math.isnan(change))
            row["squared_scale"] = fmean(change**2 for change in changes if not math.isnan(change))
            row["seasonal-naive"] = cells[place - 12 :: -12].dropna().iloc[0]
            windows.append(row | {"actual": cells[place]})

    for series, rows in pd.DataFrame(windows).dropna().groupby("series"):
        actual, nonzero = rows["actual"], rows[rows["actual"] != 0]
        for method in ("model", "var", "seasonal-naive"):
            mean = rows.get("mean", rows[method]) if method == "model" else rows[method]
            expected = {
                "mape": 100 * metrics.mean_absolute_percentage_error(nonzero["actual"], nonzero[method]),
                "mae": metrics.mean_absolute_error(actual, rows[method]),
                "rmse": metrics.root_mean_squared_error(actual, rows[method]),
                "wape": 100 * (actual - rows[method]).abs().sum() / actual.abs().sum(),
                "mase": metrics.mean_absolute_error(actual / rows["scale"], rows[method] / rows["scale"]),
                "readings": len(rows),
                "bias": 100 * (mean.sum() / actual.sum() - 1),
                "rmsse": math.sqrt(((mean - actual) ** 2 / rows["squared_scale"]).mean()),
            }
            if method == "model":
                losses = [metrics.mean_pinball_loss(actual, rows[f"q{level}"], alpha=level) for level in DECILES]
                expected |= {"quantile_loss": 2 * fmean(losses)}
                expected |= {"coverage": actual.between(rows["q0.1"], rows["q0.9"]).mean()}
            assert result.loc[(series, method)][list(expected)].to_dict() == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_intervals_of_every_method_cover_what_they_should(hourly):
    result = Forecaster.load(hourly.model).backtest(hourly.frame, 60).groupby("method")[["coverage", "mae"]].mean()
    assert result["coverage"].between(0.7, 0.9).all()
    assert result["mae"]["seasonal-naive"] == pytest.approx(2 / math.sqrt(math.pi), rel=0.1)


def test_many_series_take_fewer_forecasts_side_by_side_for_the_same_scores(hourly, monkeypatch):
    model, sizes = Forecaster.load(hourly.model), []
    monkeypatch.setattr(rolling, "MOST_THREADS", 1)
    usual = model.backtest(hourly.frame, 30)
    monkeypatch.setattr(backtest, "TRIAL_FORECASTS", 1)
    monkeypatch.setattr(rolling, "MOST_THREADS", 4)
    monkeypatch.setattr(
        model, "run", lambda rows, *a, run=model.run, **k: sizes.append(len(rows)) or run(rows, *a, **k)
    )
    pooled = model.backtest(hourly.frame, 30)
    assert sum(sizes) == 30 + backtest.FEWEST_TRIALS
    intervals = ["quantile_loss", "coverage"]
    pd.testing.assert_frame_equal(pooled.drop(columns=intervals), usual.drop(columns=intervals))
    np.testing.assert_allclose(pooled["quantile_loss"], usual["quantile_loss"], rtol=0.05)


def test_known_covariates_are_taken_from_the_data(promotions):
    result = Forecaster.load(promotions.model).backtest(promotions.frame, 50, horizon=1).set_index("method")
    assert set(result["series"]) == {"sales"}
    assert result["rmse"]["model"] < 4 < result["rmse"]["seasonal-naive"]


def test_zeros_and_gaps_give_blanks_and_no_infinities(monthly):
    frame = monthly.frame.assign(north=0.0)
    frame.loc[100:, "south"] = np.nan
    result = printed(monthly.model, "-", "--backtest", 2, stdin=frame.to_csv(index=False)).set_index("series")
    assert not np.isinf(result.drop(columns="method")).any(axis=None)
    assert result.loc["north", ["mape", "wape", "mase"]].isna().all(axis=None)
    assert result.loc["north", "mae"].iloc[0] < 1e-6
    assert result.loc["south", "readings"].tolist() == [0, 0, 0]
    assert result.loc["online"].notna().all(axis=None)


@pytest.mark.parametrize(("windows", "said"), [(3, ""), (4, "1 of 4 windows overlap the training rows")])
def test_overlap_with_the_training_rows_is_reported(monthly, windows, said):
    result = fc_predict(monthly.model, "-", "--backtest", windows, "-q", stdin=monthly.frame.to_csv(index=False))
    assert result.stderr.partition(",")[0] == said


def test_the_notice_sums_up_the_three_methods(monthly):
    means = printed(monthly.model, monthly.data, "--backtest", 2).groupby("method")[["mase", "coverage"]].mean()
    notice = fc_predict(monthly.model, monthly.data, "--backtest", 2).stderr.partition("Over all series")[2]
    expected = [*means["mase"][["model", "var", "seasonal-naive"]], 100 * means["coverage"]["model"], 80]
    assert list(map(float, re.findall(r"\d+\.?\d*", notice))) == pytest.approx(expected, rel=0.01)


def test_a_label_that_training_never_had_overlaps_no_training_rows(stores):
    rows = stores.frame[: stores.rows].query("store == 'a'")
    for label, warned in (("a", True), ("new", False)):
        result = fc_predict(stores.model, "-", "--backtest", 1, stdin=rows.assign(store=label).to_csv(index=False))
        assert (result.exit_code, "the training rows" in result.stderr) == (0, warned)


def test_windows_move_closer_where_rows_are_few(monthly):
    result = fc_predict(monthly.model, monthly.data, "--backtest", 20)
    assert "20 windows of 12 steps, starting 3 rows apart" in result.stderr


@pytest.mark.parametrize("seed", range(20))
def test_the_scale_of_each_window_is_that_of_the_rows_before_it(seed):
    rng = np.random.default_rng(seed)
    season, ends = int(rng.integers(1, 9)), np.sort(rng.choice(np.arange(1, 31), 6, replace=False))
    values = rng.integers(0, 3, (30, 4)) * [1.0, 1, 1, 0]
    values[rng.random(values.shape) < [0, 0.3, 0.8, 0.1]] = np.nan

    def scale(rows):
        sizes = (rows.diff(season).abs().mean(), rows.dropna().diff().abs().mean())
        return next((size for size in sizes if size > 0), np.nan)

    expected = [pd.DataFrame(values[:end]).apply(scale) for end in ends]
    np.testing.assert_allclose(naive_errors(values, season, ends), expected)


def test_seasons_that_differ_by_rounding_alone_are_scaled_by_their_steps():
    wave = np.sin(2 * np.pi * np.arange(61) / 12)[:, None]
    assert (wave[12:] != wave[:-12]).any()
    assert naive_errors(wave, 12, np.array([61])) == pytest.approx(4 / 12)


def test_seasonal_naive_looks_past_gaps():
    history = np.array([[1, 2, np.nan, 4, np.nan, np.nan, 7]]).T
    assert seasonal_naive(history, 3, 4)[:, 0].tolist() == [2, 7, 7, 2]
