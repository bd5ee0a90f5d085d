"""--total and --explain."""

import numpy as np
import pandas as pd
import pytest
from runtime_support import fc_predict, printed, refusal

from fc_runtime import Forecaster, InputError

KEYS = {
    "steps": ["store"],
    "series": ["date"],
    "region": ["region", "date"],
    "steps,region": ["region"],
    "steps,series": ["all"],
    "region,store": ["region", "store", "date"],
}


@pytest.fixture(scope="module")
def model(stores):
    return Forecaster.load(stores.model)


@pytest.fixture(scope="module")
def history(stores):
    return stores.frame[: stores.rows]


@pytest.fixture(scope="module")
def plan(stores):
    return stores.frame[stores.rows : stores.rows + 6 * 14].drop(columns="sales")


@pytest.mark.parametrize("ragged", [False, True], ids=["whole plan", "ragged plan"])
@pytest.mark.parametrize("total", KEYS)
def test_means_add_up_and_totals_keep_the_columns(model, history, plan, total, ragged):
    if ragged:
        plan = plan.query("(store != 'b' or date > '2024-05-19') and (store != 'e' or date != '2024-05-22')")
    single = model.predict(history, future=plan, compare=True)
    answer = model.predict(history, future=plan, compare=True, total=total)
    groups = single.merge(plan).assign(all=0).groupby(KEYS[total])
    assert list(answer) == list(single)
    np.testing.assert_allclose(answer[["mean", "var"]], groups[["mean", "var"]].sum(), rtol=1e-12)
    assert answer["date"].tolist() == groups["date"].min().tolist()
    np.testing.assert_allclose(answer["forecast"], answer["mean"], rtol=0.03)
    assert (answer["q0.1"] <= answer["forecast"]).all()
    assert (answer["forecast"] <= answer["q0.9"]).all()


def test_totals_are_named_for_what_they_sum(model, history, plan, rooms):
    def names(total):
        return model.predict(history, future=plan, total=total)["store"].unique().tolist()

    assert names("steps") == list("abcdef")
    assert names("series") == names(["steps", "series"]) == ["total"]
    assert names("Region,series") == ["north", "south", "total"]
    assert names("region,store")[:2] == ["north/a", "north/b"]
    answer = printed(rooms.model, rooms.data, "--total", "series", "--wide")
    assert list(answer) == ["time", "total/temperature", "total/co2"]


def test_the_range_of_a_total_is_narrower_than_the_sum_of_its_parts_ranges(model, history, plan):
    def width(**options):
        answer = model.predict(history, future=plan, **options)
        return (answer["q0.9"] - answer["q0.1"]).sum()

    assert width(total="steps,series") < width(total="steps") < 0.7 * width()
    assert width(total="steps,series") < width(total="series") < width()


@pytest.mark.parametrize("total", ["steps,series", "steps,region"])
def test_a_total_over_different_dates_lies_between_those_over_the_shared_dates_and_over_all(
    model, history, plan, total
):
    def width(rows):
        answer = model.predict(history, future=rows, total=total)
        return (answer["q0.9"] - answer["q0.1"]).to_numpy()

    days = plan["date"].unique()
    lacking = plan["store"].map(dict(zip("abcdef", days[1:], strict=False))) == plan["date"]
    assert (width(plan[~plan["date"].isin(days[1:7])]) < width(plan[~lacking])).all()
    np.testing.assert_array_less(width(plan[~lacking]), width(plan))
    np.testing.assert_allclose(width(plan[~lacking]), width(plan), rtol=0.2)


def test_a_label_that_ended_earlier_is_left_out_with_a_warning(rooms, tmp_path):
    rows = rooms.frame[: rooms.rows]
    ended, without = rows.query("room != 'hall' or time < '2024-01-20'"), rows.query("room != 'hall'")
    flags = rooms.model, "-", "--total", "series", "-q", "--plot", tmp_path / "total.svg"
    result = fc_predict(*flags, stdin=ended.to_csv(index=False))
    assert "Left out of the total, for having an earlier last row than the rest: 'hall'" in result.stderr
    assert result.stdout == fc_predict(*flags, stdin=without.to_csv(index=False)).stdout
    assert "total/co2" in (tmp_path / "total.svg").read_text(encoding="utf-8")
    assert len(printed(rooms.model, "-", "--total", "steps", stdin=ended.to_csv(index=False))) == 6


def test_arrays_give_the_same_totals_and_effects(hourly):
    model, frame = Forecaster.load(hourly.model), hourly.frame[:1500]
    values, time = frame.iloc[:, 1:].to_numpy(), hourly.frame["time"][:1512]
    for total, shape in {"steps": (1, 3, 2), "series": (12, 1, 2), "steps,series": (1, 1, 2)}.items():
        expected = model.predict(frame, total=total)[["q0.1", "q0.9"]].to_numpy().reshape(shape)
        np.testing.assert_allclose(model.predict(values, time=time, total=total, quantiles=[0.1, 0.9]), expected)
    expected = model.predict(frame, explain=True).loc[:, "base":].to_numpy().reshape(3, 12, -1)
    np.testing.assert_allclose(model.predict(values, time=time, explain=True), expected.transpose(1, 0, 2))
    with pytest.raises(InputError, match="no column 'region'"):
        model.predict(values, total="region")


@pytest.mark.parametrize("total", ["steps", "series", "steps,region"])
def test_a_backtest_scores_the_totals_that_predict_gives(stores, model, total):
    frame, parts = stores.frame, []
    for end in (len(frame) - 6 * 14, len(frame)):
        actual = frame[end - 6 * 14 : end]
        answer = model.predict(frame[: end - 6 * 14], future=actual.drop(columns="sales"), total=total)
        parts.append(answer.assign(actual=actual.groupby(KEYS[total])["sales"].sum().to_numpy()))
    result = model.backtest(frame, 2, total=total).query("method == 'model'").set_index("series")
    for name, rows in pd.concat(parts).groupby("store"):
        expected = {
            "mae": (rows["forecast"] - rows["actual"]).abs().mean(),
            "bias": 100 * (rows["mean"].sum() / rows["actual"].sum() - 1),
            "coverage": rows["actual"].between(rows["q0.1"], rows["q0.9"]).mean(),
            "readings": len(rows),
        }
        assert result.loc[name, list(expected)].to_dict() == pytest.approx(expected, rel=1e-3, abs=1e-3)
    assert result.notna().all(axis=None)


def test_a_gap_is_left_out_of_both_sides_of_a_backtests_total(stores, model):
    frame = stores.frame.copy()
    frame.loc[frame.index[-1::-30], "sales"] = np.nan  # Of the largest store, which is nearly half of the total.
    by_day = model.backtest(frame, 2, total="series").query("method == 'model'").iloc[0]
    assert (by_day["readings"], abs(by_day["bias"]) < 3) == (28, True)
    by_store = model.backtest(frame, 2, total="steps").query("method == 'model'")
    assert by_store["readings"].tolist() == [2, 2, 2, 2, 2, 0]


def test_a_backtest_takes_any_labels(stores, model):
    rows = stores.frame.query("store in ('a', 'b') or (store == 'c' and date < '2024')").replace({"store": {"b": "z"}})
    result = model.backtest(rows, 3).query("method == 'model'").set_index("series")
    assert result["readings"].to_dict() == {"a": 42, "c": 0, "z": 42}
    assert result["wape"].max() < 8
    assert model.backtest(rows, 3, label="c")["readings"].tolist() == [42, 42, 42]


def test_effects_add_up_to_the_forecast_and_have_their_true_sizes(model, history, plan):
    answer = model.predict(history, future=plan, explain=True)
    assert list(answer)[2:7] == ["forecast", "q0.1", "q0.9", "mean", "base"]
    assert {"effect:open", "effect:promo", "effect:event"} <= set(answer)
    np.testing.assert_allclose(answer.loc[:, "base":].sum(axis=1), answer["forecast"], atol=1e-6)
    pd.testing.assert_frame_equal(answer.iloc[:, :6], model.predict(history, future=plan))
    on, off = (model.predict(history, future=plan.assign(promo=value), explain=True) for value in (1, 0))
    lift = (on["effect:promo"] - off["effect:promo"]).sum() / off["forecast"].sum()
    assert lift == pytest.approx(0.3, rel=0.2)


def test_effects_go_with_wide_and_plot(hourly, tmp_path):
    answer = printed(hourly.model, hourly.data, "--explain", "--wide", "--plot", tmp_path / "picture.svg")
    assert list(answer)[:3] == ["time", "temperature", "temperature base"]
    assert "base, without effects" in (tmp_path / "picture.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--total region", "not 'region'. Here those are 'room'"),
        ("--total steps,series,room", "or two of these"),
        ("--total steps --horizon 2001", "up to 2,000 steps"),
        ("--total steps --explain", "--explain cannot be used with --total"),
        ("--total steps --plot picture.png", "cannot be used with --total steps"),
        ("--total series --anomalies", "--total cannot be used with --anomalies"),
        ("--total series --stream", "--total cannot be used with --stream"),
        ("--explain --backtest 2", "--explain cannot be used with --backtest"),
    ],
)
def test_totals_and_effects_are_refused_where_they_mean_nothing(rooms, flags, words):
    assert words in refusal(rooms.model, rooms.data, *flags.split())
