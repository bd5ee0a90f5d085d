"""Which labels and dates are forecast, with a model of six stores that has three known covariates."""

import io
import logging

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from runtime_support import fc_predict, on_calendar, printed, refusal, with_card

from cases import MODELS, STORES
from fc_runtime import Forecaster, InputError
from fc_runtime.tables import read_table

FIRST = pd.Timestamp("2024-05-15")


@pytest.fixture(scope="module")
def model(stores):
    return Forecaster.load(stores.model)


@pytest.fixture
def history(stores):
    return stores.frame[: stores.rows].copy()


@pytest.fixture
def actual(stores):
    return stores.frame[stores.frame["date"].between(FIRST, FIRST + pd.Timedelta(days=13))].copy()


@pytest.fixture
def plan(actual):
    return actual.drop(columns="sales")


def wape(answer, actual):
    both = answer.merge(actual, validate="1:1")
    assert len(both) == len(answer) > 0
    return (both["forecast"] - both["sales"]).abs().sum() / both["sales"].sum()


def dates_of(answer, store):
    return [(date - FIRST).days for date in answer.loc[answer["store"] == store, "date"]]


def test_the_plan_is_followed(model, history, plan, actual):
    answer = model.predict(history, future=plan)
    assert list(answer) == ["store", "date", "forecast", "q0.1", "q0.9", "mean"]
    assert answer["store"].tolist() == np.repeat(list(STORES), 14).tolist()
    assert wape(answer, actual) < 0.07  # The noise alone gives 0.045.
    assert (answer.merge(actual).query("open == 0")[["forecast", "q0.9", "mean"]] == 0).all(axis=None)


def test_bare_onnxruntime_gives_the_same_numbers_for_a_known_and_a_new_label(stores, model, history, plan):
    history, plan = (each.replace({"store": {"e": "new"}}).query("store in ('b', 'new')") for each in (history, plan))
    card, rows = model.card, pd.concat([history, plan])
    for name, texts in card.categories.items():
        rows[name] = rows[name].map(texts.index)
    values = np.stack([own[card.fields].to_numpy(float) for _, own in rows.groupby("store")], 1)
    feed = {
        "history": values[None, :-14].reshape(1, 500, -1),
        "future": values[None, -14:][..., np.isin(card.fields, card.known_fields)].reshape(1, 14, -1),
        "horizon": np.array([14]),
        "time": rows["date"].unique().to_numpy("M8[s]").view(np.int64)[None],
        "labels": np.array([card.labels.index("b"), -1]),
    }
    expected = onnxruntime.InferenceSession(stores.model).run(["forecast", "mean"], feed)
    answer = model.predict(history, future=plan)
    np.testing.assert_allclose(answer[["forecast", "mean"]].T, [each[0].T.ravel() for each in expected], rtol=1e-6)
    from_arrays = model.predict(feed["history"][0], future=feed["future"][0], time=feed["time"][0], label=["b", "new"])
    np.testing.assert_allclose(from_arrays, expected[0][0], rtol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_a_file_and_a_frame_in_any_order_of_rows_are_answered_alike(stores, model, history, plan, tmp_path, seed):
    rng = np.random.default_rng(seed)
    kept = list(rng.choice(list(STORES), rng.integers(1, 7), replace=False))
    history, plan = (each[each["store"].isin(kept)].replace({"store": {"c": "007"}}) for each in (history, plan))
    expected = model.predict(history, future=plan).rename(columns={"store": "series", "date": "time"})
    history.sample(frac=1, random_state=seed).to_csv(tmp_path / "data.csv", index=False)
    plan.sample(frac=1, random_state=seed).to_csv(tmp_path / "plan.csv", index=False)
    text = fc_predict(stores.model, tmp_path / "data.csv", "--future", tmp_path / "plan.csv").stdout
    from_command = pd.read_csv(io.StringIO(text), dtype={"series": str}, parse_dates=["time"])
    for answer in (from_command, model.predict(tmp_path / "data.csv", future=tmp_path / "plan.csv")):
        pd.testing.assert_frame_equal(answer, expected[list(answer)], check_dtype=False)


def test_last_rows_of_the_data_are_a_plan_too(model, history, plan):
    history.loc[history.index[-12::6], "sales"] = np.nan  # A gap in one store's last readings is not its plan.
    pd.testing.assert_frame_equal(model.predict(pd.concat([history, plan])), model.predict(history, future=plan))


def test_a_plan_of_the_whole_year_is_taken_from_the_last_reading_on(stores, model, history, plan):
    whole = stores.frame.drop(columns="sales")
    pd.testing.assert_frame_equal(model.predict(history, future=whole), model.predict(history, future=plan))


def test_a_new_label_gets_its_own_size_and_the_shared_effects(model, history, plan, actual):
    history, plan, actual = (each.query("store == 'd'").assign(store="z") for each in (history[-600:], plan, actual))
    answer = model.predict(history.assign(sales=history["sales"] * 9), future=plan)
    assert wape(answer, actual.assign(sales=actual["sales"] * 9)) < 0.08


def test_a_store_returns_after_half_a_year_without_rows(model, history, plan, actual):
    answer = model.predict(history.query("store != 'd' or date < '2023-11-15'"), future=plan)
    assert dates_of(answer, "d") == dates_of(answer, "a") == list(range(14))
    assert wape(answer.query("store == 'd'"), actual) < 0.1


def test_the_plan_says_which_labels_and_dates(model, history, plan, caplog):
    day = (plan["date"] - FIRST).dt.days
    left_out = {"a": day >= 0, "b": day < 9, "c": day > 3, "d": day == 5}
    plan = plan[~np.any([(plan["store"] == store) & days for store, days in left_out.items()], 0)]
    with caplog.at_level(logging.INFO):
        answer = model.predict(history, future=pd.concat([plan, plan.query("store == 'f'").assign(store="opening")]))
    assert [dates_of(answer, store) for store in "abc"] == [[], [9, 10, 11, 12, 13], [0, 1, 2, 3]]
    assert dates_of(answer, "d") == [day for day in range(14) if day != 5]
    assert dates_of(answer, "e") == dates_of(answer, "opening") == list(range(14))
    assert answer.notna().all(axis=None)
    assert "not forecast: 'a'" in caplog.text
    assert "Too few recent readings of opening" in caplog.text


def test_a_plan_may_start_later_and_be_shorter(model, history, plan, actual, caplog):
    later = plan[plan["date"] >= FIRST + pd.Timedelta(days=10)]
    answer = model.predict(history, future=later)
    assert dates_of(answer, "a") == [10, 11, 12, 13]
    assert wape(answer, actual) < 0.08
    assert "The plan has 4 steps from 2024-05-25" in caplog.text
    with pytest.raises(InputError, match="Add the rows to 2024-05-29"):
        model.predict(history, 5, future=later)
    with pytest.raises(InputError, match=r"no row after the last reading"):
        model.predict(history, future=history.drop(columns="sales"))


@pytest.mark.parametrize("in_the_data", [False, True])
def test_a_blank_in_the_plan_is_refused_with_its_date(model, history, plan, in_the_data):
    plan["promo"] = plan["promo"].mask((plan["store"] == "c") & (plan["date"] == "2024-05-18"))
    data, future = (pd.concat([history, plan]), None) if in_the_data else (history, plan)
    with pytest.raises(InputError, match=r"(?=.*promo)(?=.*2024-05-18)"):
        model.predict(data, future=future)


def test_text_that_training_never_saw_is_answered_with_a_warning(model, history, plan, caplog):
    plan.loc[plan.index[0], "event"] = "parade"
    assert model.predict(history, future=plan).notna().all(axis=None)
    assert "'event' of 'a' on 2024-05-15 is none of the texts" in caplog.text


def test_each_label_is_forecast_from_its_own_last_row(rooms, tmp_path):
    rows = rooms.frame[: rooms.rows].query("room != 'hall' or time < '2024-01-20'")
    result = fc_predict(rooms.model, "-", "--plot", tmp_path / "rooms.png", stdin=rows.to_csv(index=False))
    answer = pd.read_csv(io.StringIO(result.stdout), parse_dates=["time"])
    starts = answer.groupby("series")["time"].min().dt.strftime("%m-%d %H").to_dict()
    assert (starts["hall/temperature"], starts["lab/co2"]) == ("01-20 00", "01-31 00")
    both = answer.query("series == 'hall/temperature'").merge(rooms.frame.query("room == 'hall'"))
    assert (both["forecast"] - both["temperature"]).abs().mean() < 0.4  # The noise alone gives 0.24.
    assert "'hall', the oldest being 2024-01-19T23:00:00" in result.stderr
    assert fc_predict(rooms.model, "-", "-q", stdin=rows.to_csv(index=False)).stderr == ""
    wide = printed(rooms.model, "-", "--wide", stdin=rows.to_csv(index=False))
    assert wide[["hall/co2", "lab/co2"]].notna().to_numpy().tolist() == [[True, False]] * 12 + [[False, True]] * 12


def test_data_without_a_label_column_is_one_label(rooms):
    model = Forecaster.load(rooms.model)
    rows = rooms.frame[: rooms.rows]
    own = rows.query("room == 'lab'").drop(columns="room")
    named, new = (printed(rooms.model, "-", *more, stdin=own.to_csv(index=False)) for more in (["--label", "lab"], []))
    pd.testing.assert_frame_equal(named, printed(rooms.model, rooms.data, "--label", "lab"))
    assert (set(named["series"]), set(new["series"])) == ({"lab/temperature", "lab/co2"}, {"temperature", "co2"})
    np.testing.assert_allclose(new["forecast"], named["forecast"], rtol=0.03)

    values, time = own[model.card.fields].to_numpy(), pd.date_range("2024-01-01", periods=len(own) + 12, freq="h")
    for answer, label in ((named, "lab"), (new, None)):
        np.testing.assert_allclose(model.predict(values, time=time, label=label).T.ravel(), answer["forecast"])


def test_a_batch_may_have_other_labels_in_each_window(rooms):
    model = Forecaster.load(rooms.model)
    names = [["lab"], ["hall"], ["attic"]] * 12
    values = rooms.frame.query("room == 'lab'")[model.card.fields].to_numpy()
    history = np.stack([values[at : at + 200] for at in range(len(names))])
    apart = [model.run(rows, labels=labels).mean for rows, labels in zip(history, names, strict=True)]
    np.testing.assert_allclose(model.run(history, labels=names).mean, apart, rtol=1e-4)
    with pytest.raises(InputError, match="places from 0 to 2"):
        model.run(history, labels=[3])


def test_a_model_of_fixed_columns_refuses_a_label(monthly):
    assert "columns are fixed" in refusal(monthly.model, monthly.data, "--label", "north")


@pytest.mark.parametrize("flags", ["--label a", "--total steps", "--explain", "--backtest 2 --total series"])
def test_new_options_on_a_format_1_file_say_to_refit(flags):
    folder = MODELS / "format_1"
    assert "--refit" in refusal(folder / "shops.onnx", folder / "shops.csv", *flags.split())


def test_dates_past_the_stored_holidays_get_a_warning(hourly, tmp_path):
    def said(until):
        model = with_card(hourly, tmp_path / "model.onnx", holidays={"region": "DE", "until": until})
        return fc_predict(model, hourly.data, "--horizon", 13, "-q").stderr

    assert said("2024-03-04") == ""
    assert "holidays of DE until 2024-03-03" in said("2024-03-03")


def test_a_result_that_is_too_large_is_refused_before_it_is_made(rooms):
    model = Forecaster.load(rooms.model)
    many = pd.MultiIndex.from_product([pd.date_range("2024", periods=4, freq="h"), range(600)], names=["time", "room"])
    with pytest.raises(InputError, match="12,000,000 forecasts, and the limit is 10,000,000"):
        model.predict(many.to_frame(index=False).assign(temperature=20.0, co2=500.0), 10_000)


@pytest.mark.parametrize(("promo", "warned"), [(1, False), (1.2, False), (20, True), (-1, True)])
def test_a_plan_far_outside_the_training_values_gets_a_warning(model, history, plan, caplog, promo, warned):
    model.predict(history, future=plan.assign(promo=np.where(plan["store"] == "c", promo, 0)))
    assert (f"'promo' reaches {promo}, where training saw 0 to 1" in caplog.text) == warned


@pytest.mark.parametrize(("hour", "suspected"), [(2, True), (9, False)])
def test_a_plan_that_lacks_an_hour_of_the_night_may_have_met_a_change_of_the_clocks(
    promotions, tmp_path, hour, suspected
):
    frame = promotions.frame[:60].assign(date=pd.date_range(end="2024-03-31 12:00", periods=60, freq="h"))
    model = Forecaster.load(on_calendar(promotions, tmp_path / "model.onnx", read_table(frame).calendar))
    with pytest.raises(InputError, match=f"no value for 'promotion' on 2024-03-31T0{hour}:00") as caught:
        model.predict(frame[:47], future=frame[47:].drop(47 + hour), horizon=12)
    assert ("--timezone" in str(caught.value)) == suspected
