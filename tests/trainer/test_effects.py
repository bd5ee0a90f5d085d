"""Effects that are planted in invented data are found, and no others."""

import numpy as np
import pandas as pd
import pytest
import slow_forecaster
import tensorflow as tf

from fc_runtime.tables import read_table
from fc_trainer import train
from fc_trainer.effects.calendar_terms import holiday_table
from fc_trainer.effects.design import Design
from fc_trainer.effects.linear import LinearEffects
from fc_trainer.effects.survey import Survey
from fc_trainer.pipeline.effects.calendar import DAY, PARTS, Clock
from fc_trainer.pipeline.effects.power import POWERS, Power
from fc_trainer.problem import define_problem
from fc_trainer.regions import holidays_of

WEEK = np.array([-10, -10, -5, 0, 10, 30, -15])
DAYS = pd.date_range("2021-01-01", "2023-12-31")


@pytest.fixture(scope="module")
def shop():
    """Daily sales on a drifting level, their true effects, and a model that has not seen the last 28 days."""
    rng, count = np.random.default_rng(0), len(DAYS)
    frame = pd.DataFrame(index=DAYS).assign(
        promo=(rng.random(count) < 0.2) * 1,
        heat=20 + 6 * rng.standard_normal(count),
        event=rng.choice(["quiet", "fair", "strike"], count, p=[0.8, 0.1, 0.1]),
        useless=rng.standard_normal(count),
        open=(rng.random(count) > 0.04) * 1,
    )
    frame.loc["2023-12-12", "open"] = 0
    frame.loc["2023-12-07", "heat"] = 36
    true = pd.DataFrame(index=DAYS).assign(
        weekday=WEEK[DAYS.day_of_week],
        promo=40 * frame["promo"] + 15 * frame["promo"].shift(1, fill_value=0),
        heat=0.3 * (frame["heat"] - 20) ** 2,
        event=frame["event"].map({"quiet": 0, "fair": 50, "strike": -60}),
        holidays=-70 * DAYS.isin(pd.to_datetime(list(holidays_of("DE", range(2021, 2024))))),
    )
    level = 300 + 0.03 * np.arange(count) + 0.3 * rng.standard_normal(count).cumsum()
    exact = (level + true.sum(axis=1)) * frame["open"]
    frame["sales"] = exact + 3 * rng.standard_normal(count) * frame["open"]
    model = train(frame[:-28], 28, known="promo,heat,event,useless,open", holidays="de", trials=0)
    explained = model.predict(frame[:-28], future=frame[-28:].drop(columns="sales"), explain=True).set_index("time")
    return model, frame, true[-28:], exact[-28:], explained


def test_curved_lagged_and_categorical_effects_bring_the_error_down_to_the_noise(shop):
    *_, exact, explained = shop
    assert np.abs(explained["forecast"] - exact).mean() < 3


@pytest.mark.parametrize("name", ["weekday", "promo", "heat", "event", "holidays"])
def test_explain_recovers_each_effect_within_a_tenth(shop, name):
    _, frame, true, _, explained = shop
    is_open = frame["open"][-28:] > 0
    found, true = explained[f"effect:{name}"][is_open], true[name][is_open]
    if name in ("heat", "holidays"):  # These are measured from the usual day, not from none.
        found, true = found - found.median(), true - true.median()
    assert np.linalg.norm(found - true) < 0.1 * np.linalg.norm(true)


def test_explain_adds_up_and_gives_a_useless_covariate_nothing(shop):
    explained = shop[-1]
    np.testing.assert_allclose(explained.filter(regex="base|effect").sum(axis=1), explained["forecast"], atol=1e-9)
    assert not explained["effect:useless"].any()


def test_a_closure_is_zero_and_leaves_the_other_days_alone(shop):
    model, frame, *_, explained = shop
    assert not explained.loc["2023-12-12", ["forecast", "q0.1", "q0.9", "mean"]].any()
    assert not explained.filter(regex="effect:(?!open)").loc["2023-12-12"].any()
    always_open = model.predict(frame[:-28], future=frame[-28:].drop(columns="sales").assign(open=1))
    is_open = frame["open"][-28:].to_numpy() > 0
    np.testing.assert_allclose(always_open["forecast"][is_open], explained["forecast"][is_open], atol=0.5)


def test_an_effect_stays_level_far_outside_the_range_that_was_seen(shop):
    model, frame, *_ = shop
    hot, absurd = (model.predict(frame[:-28], future=frame[-28:].assign(heat=heat))["forecast"] for heat in (70, 1e6))
    np.testing.assert_allclose(hot, absurd)


def test_without_times_the_season_comes_from_the_window_and_the_covariates_still_count(shop):
    model, frame, true, exact, _ = shop
    values = frame.assign(event=frame["event"].map(model.card.categories["event"].index))
    forecast = model.run(values[model.card.columns][:-28], future=values[model.card.known][-28:]).forecast[:, 0]
    assert np.abs(forecast - exact)[true["holidays"] == 0].mean() < 6


def test_times_of_the_wrong_length_are_an_error_in_the_bare_graph(shop):
    model = shop[0]
    feed = {"history": np.ones((1, 9, 6)), "horizon": np.array([2]), "future": np.ones((1, 2, 5))}
    with pytest.raises(Exception, match="Reshape"):
        model._session.run(None, feed | {"time": np.arange(9)[None]})


def test_the_card_says_until_when_the_holidays_are_known(shop):
    assert shop[0].card.holidays == {"region": "DE", "until": "2053-12-31"}
    holidays = shop[0].card.effects.index("holidays")
    time = pd.date_range("2053-11-01", "2053-12-27")
    future = np.tile([0, 20, 0, 0, 1], (7, 1))
    history = np.column_stack([np.tile(future[0], (50, 1)), np.full(50, 300)])
    effects = shop[0].run(history, 7, future, time=time, explain=True).effects[:, 0, holidays]
    assert time[-7:][effects < -30].day.tolist() == [25, 26]


def test_a_covariate_that_acts_only_at_some_hours_is_learned():
    rng, hours = np.random.default_rng(1), pd.date_range("2024-01-01", periods=24 * 130, freq="h")
    sun = rng.random(130).repeat(24)
    exact = 100 - 60 * (sun - 0.5) * np.sin(2 * np.pi * hours.hour.to_numpy() / 24)
    frame = pd.DataFrame({"sun": sun, "load": exact + rng.standard_normal(len(hours))}, hours)
    model, cuts = train(frame[: 24 * 110], 24, known="sun", trials=0), range(24 * 110, len(hours), 24)
    forecast = np.concatenate([model.predict(frame[:cut], future=frame[["sun"]][cut:])["forecast"] for cut in cuts])
    assert np.abs(forecast - exact[24 * 110 :]).mean() < 1.2  # Without the interaction it is 9.5.


def test_a_payday_and_a_fixed_date_are_found_without_being_named():
    rng = np.random.default_rng(2)
    exact = pd.Series(200.0 + WEEK[DAYS.day_of_week] + 150 * DAYS.is_month_end, DAYS, name="sales")
    exact[(DAYS.month == 12) & (DAYS.day == 25)] = 20
    sales = exact + 5 * rng.standard_normal(len(DAYS))
    forecast = train(sales[:-14], 14, trials=0).predict(sales[:-14])["forecast"]
    np.testing.assert_allclose(forecast, exact[-14:], atol=12)


def test_the_day_follows_the_clock_through_daylight_saving():
    hours = pd.date_range("2024-09-01", "2024-10-28 23:00", freq="h", tz="Europe/Berlin")
    exact = pd.Series(np.where((hours.hour >= 8) & (hours.hour < 17), 100.0, 10.0), hours, name="load")
    load = exact + np.random.default_rng(3).standard_normal(len(hours))
    np.testing.assert_allclose(train(load[:-24], 24, trials=0).predict(load[:-24])["forecast"], exact[-24:], atol=4)


def test_a_short_history_still_gets_the_season(monthly):
    from fc_runtime import Forecaster

    frame = monthly.frame.set_index("date")
    forecast = Forecaster.load(monthly.model).predict(frame[91:96], wide=True).set_index("time")
    assert (np.abs(forecast - frame[96:108]).mean() < [6, 2.5, 90]).all()  # Its seasons average 13, 5 and 190.


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("freq", "rows"), [("D", 1100), ("h", 3000), ("MS", 90)])
def test_no_effect_is_found_in_noise_or_in_a_walk(seed, freq, rows):
    rng = np.random.default_rng(seed)
    noise = rng.standard_t(5, (rows, 3)) + rng.standard_normal((rows, 1))
    frame = pd.DataFrame(500 + (noise.cumsum(0) if seed % 2 else noise), pd.date_range("2015", periods=rows, freq=freq))
    problem = define_problem(read_table(frame.set_axis(list("abc"), axis=1)), 12)
    survey = Survey(Design(problem, None, rows))
    assert not LinearEffects(survey, survey.powers[0], rows).kept.any()


def test_the_parts_of_a_date_agree_with_the_standard_library():
    seconds = np.random.default_rng(0).integers(-(2**31), 4 * 10**9, (1, 400)) // 60 * 60
    holidays = holiday_table("AU-VIC", np.array([0, 20_000 * DAY]), DAY)
    clock = Clock(tf.constant(seconds), holidays)
    for name, part in PARTS.items():
        expected = [slow_forecaster.date_part(name, each, holidays) for each in seconds[0]]
        np.testing.assert_allclose(part(clock)[0], expected, atol=1e-4, err_msg=name)


@pytest.mark.parametrize("power", POWERS)
def test_a_power_scale_keeps_zero_and_order_and_can_be_undone(power):
    values, scale = np.array([-50, -1e-3, 0, 1e-3, 7, 1e9]), Power(np.float64(power), np.float64(20))
    scaled = scale.forward(values).numpy()
    assert (scaled[2], (np.diff(scaled) > 0).all()) == (0, True)
    np.testing.assert_allclose(scale.inverse(scaled), values, rtol=1e-8)


def test_a_weekly_closure_accounts_for_its_day_and_the_weekday_for_the_next():
    rng, days = np.random.default_rng(0), pd.date_range("2022-01-03", periods=714)
    is_open = (days.day_of_week != 6) & (rng.random(714) > 0.03) | (np.arange(714) > 690) & (days.day_of_week != 6)
    sales = (100 + 10 * days.day_of_week + 40 * ~np.roll(is_open, 1) + rng.standard_normal(714)) * is_open
    frame = pd.DataFrame({"sales": sales, "open": is_open * 1}, days)
    model = train(frame[:700], horizon=14, known="open", trials=0)
    explained = model.predict(frame[:700], future=frame[["open"]][700:], explain=True)
    explained, closed = explained[is_open[700:]], explained[~is_open[700:]]
    assert closed["effect:weekday"].tolist() == [0, 0]
    assert closed["effect:open"].tolist() == (-closed["base"]).tolist()
    assert "open lag 1" in model.card.training["effects"]["terms"]
    assert explained["effect:open"].abs().max() < 1
    assert explained["forecast"].to_numpy() == pytest.approx(frame["sales"][700:][is_open[700:]].to_numpy(), abs=4)
