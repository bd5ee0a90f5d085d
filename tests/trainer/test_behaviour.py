"""What a default model does with structure that is planted in its data."""

import numpy as np
import pandas as pd
import pytest

from fc_runtime import Forecaster
from fc_trainer import train
from fc_trainer.search.seasons import season_choices
from fc_trainer.simulate import simulate

ORIGINS = np.arange(3000, 4400, 37)


def windows(values, origins, length):
    return np.stack([values[origin - length : origin] for origin in origins])


def ahead(values, origins, horizon):
    return np.stack([values[origin : origin + horizon] for origin in origins])


@pytest.fixture(scope="module")
def sensors(hourly):
    """The model, a batch of unseen histories, and what each would do next without its noise."""
    values, origins = hourly.frame.iloc[:, 1:].to_numpy(), ORIGINS
    exact = [20, 60, 0] + np.sin(2 * np.pi * np.arange(4500)[:, None] / 24 + [0, 2, 4]) * [5, 10, 8]
    return Forecaster.load(hourly.model), windows(values, origins, 1500), ahead(exact, origins, 12)


def test_a_follower_is_forecast_to_its_noise_for_as_long_as_it_lags_and_the_others_lose_nothing():
    rng = np.random.default_rng(0)
    x, other, noise = rng.standard_normal((3, 1000))
    values = np.column_stack([x, 3 * np.roll(x, 5) + 0.3 * noise, other.cumsum()])
    model = train(pd.DataFrame(values[:600], columns=["x", "y", "other"]), horizon=10, trials=0)
    assert [(term["series"], term["source"], term["lag"]) for term in model.card.training["leaders"]] == [("y", "x", 5)]
    origins = np.arange(600, 990, 3)
    outputs, actual = model.run(windows(values, origins, 400)), ahead(values, origins, 10)
    errors = np.sqrt(((outputs.forecast - actual) ** 2).mean(0))
    assert errors[:5, 1].max() < 1.2 * 0.3
    assert errors[5:, 1].max() < 1.2 * 3
    assert errors[0, 2] < 1.15
    inside = (outputs.quantiles[..., 2] <= actual) & (actual <= outputs.quantiles[..., 10])
    assert 0.7 < inside[:, :5, 1].mean() < 0.9
    assert 0.7 < inside[:, 5:, 1].mean() < 0.9


@pytest.fixture(scope="module")
def silent_series():
    """The error of a series that has missed eight rows: with its three peers' readings, and without."""
    rng = np.random.default_rng(1)
    values = rng.standard_normal((900, 1)).cumsum(0) + 0.2 * rng.standard_normal((900, 4))
    model = train(pd.DataFrame(values[:500], columns=list("abcd")), horizon=4, trials=0)
    origins = np.arange(500, 890, 5)
    helped, alone = windows(values, origins, 300), windows(values, origins, 300)
    helped[:, -8:, 0] = alone[:, -8:] = np.nan
    return [np.abs(model.predict(each)[:, 0, 0] - values[origins, 0]).mean() for each in (helped, alone)]


def test_series_that_share_their_shocks_help_one_that_has_gone_silent(silent_series):
    assert silent_series[0] < 0.75 * silent_series[1]


def test_a_silent_series_is_forecast_nearly_as_well_as_its_twins(silent_series):
    # From the three others the walk is known to 0.12, so its next reading is 0.82 away on average.
    assert silent_series[0] < 1.25 * 0.82


def test_known_and_past_covariates_bring_the_error_down_to_the_noise(promotions):
    model, values = Forecaster.load(promotions.model), promotions.frame.iloc[:, 1:].to_numpy()
    assert model.card.series == ["sales"]
    origins = np.arange(400, 453)
    coming = ahead(values, origins, 7)
    forecast = model.predict(windows(values, origins, 400), future=coming[..., :1])
    assert coming[:, :3, 0].any()
    assert np.sqrt(((forecast[:, :3, 0] - coming[:, :3, 1]) ** 2).mean()) < 1.4


def test_a_promotion_follows_the_week_where_the_data_says_so():
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=414)
    week, promo = np.array([60, 70, 80, 100, 150, 220, 0])[days.day_of_week], (rng.random(414) < 0.15) * 1.0
    promo[400:] = 1
    exact = pd.DataFrame(
        {"share": week * (1 + 0.6 * promo), "closed": week + 50 * promo * (week > 0), "flat": 20 + week + 50 * promo},
        days,
    )
    frame = (exact + 2 * rng.standard_normal(exact.shape) * (exact > 0)).assign(promo=promo)
    model = train(frame[:400], horizon=14, known="promo", trials=0)
    forecast = model.predict(frame[:400], future=frame[["promo"]][400:], wide=True)
    np.testing.assert_allclose(forecast[list(exact)], exact[400:], atol=3, rtol=0.04)


def test_a_day_and_a_week_are_both_found_without_dates_and_followed():
    rng, hour = np.random.default_rng(2), np.arange(24 * 7 * 9)
    exact = 10 + np.where(
        hour // 24 % 7 < 5, 8 * np.sin(np.pi * (hour % 24) / 24) ** 4, 2 * np.sin(2 * np.pi * hour / 24)
    )
    values = (exact + 0.3 * rng.standard_normal(len(hour)))[:, None]
    model = train(pd.DataFrame(values[: 24 * 49], columns=["load"]), horizon=24, trials=0)
    assert model.card.seasons == [24, 168]
    for day in (54, 56):  # A Saturday and a Monday, each about 3 away from the day before.
        assert np.abs(model.predict(values[: 24 * day])[:, 0] - exact[24 * day : 24 * day + 24]).mean() < 0.5


@pytest.mark.parametrize("period", [3, 7, 12, 30, 100])
def test_a_season_is_found_in_the_data_and_none_in_a_random_walk(period):
    rng = np.random.default_rng(period)
    walk = 0.1 * rng.standard_normal((12 * period + 100, 2)).cumsum(0)
    wave = np.sin(2 * np.pi * np.arange(len(walk)) / period)[:, None] + 0.2 * rng.standard_normal(walk.shape)
    assert season_choices(walk + wave, ())[0][0] == period
    assert season_choices(walk, ())[0] == ()


def test_the_forecast_is_close_and_its_intervals_hold_their_share(sensors):
    model, history, exact = sensors
    outputs = model.run(history)
    assert np.abs(outputs.forecast - exact).mean() < 0.3
    # The noise is a standard normal, whose deciles lie 2.56 apart.
    assert (outputs.quantiles[..., 10] - outputs.quantiles[..., 2]).mean((0, 2)) == pytest.approx(2.6, rel=0.12)


@pytest.mark.parametrize("timed", [True, False])
def test_gaps_are_filled_with_the_season(sensors, hourly, timed):
    model, history, exact = sensors
    time = windows(hourly.frame["time"].to_numpy(), ORIGINS + 12, 1512) if timed else None
    gappy = np.where(np.random.default_rng(0).random(history.shape) < 0.3, np.nan, history)
    gappy[:, -30:] = np.nan
    assert np.abs(model.run(gappy, time=time).forecast - exact).mean() < 0.45


@pytest.mark.parametrize("wild", [1e9, -1e30, np.inf, 300])
@pytest.mark.parametrize("age", [1, 2, 24, 200])
def test_a_wild_reading_does_not_wreck_the_forecast(sensors, wild, age, request):
    model, history, exact = sensors
    if (wild, age) == (300, 1):
        request.applymarker(pytest.mark.xfail(strict=True, reason="0.88: it may be a change, and moves the median."))
    history = history[:8].copy()
    history[:, -age] = wild
    assert np.abs(model.predict(history) - exact[:8]).mean() < 0.4


def test_a_jump_in_the_last_row_leaves_the_median_near_the_old_level_and_widens_the_interval(sensors):
    model, history, exact = sensors
    history = history.copy()
    history[:, -1] += 30
    outputs = model.run(history)
    assert np.abs(outputs.forecast - exact).mean() < 30 / 4
    assert (outputs.quantiles[..., 10] - exact).mean() > 30 * 3 / 4


@pytest.mark.parametrize("jump", [30, -15])
def test_a_lasting_change_of_level_is_followed(sensors, jump):
    """Sixty rows on, a user needs the forecast to be off by less than the noise, which is 1."""
    model, history, exact = sensors
    history = history.copy()
    history[:, -60:] += jump
    assert np.abs(model.predict(history) - exact - jump).mean() < 1


def test_a_lasting_change_of_trend_is_followed(monthly):
    month = np.arange(132)[:, None]
    exact = 500 + np.minimum(month, 84) * 2 - np.maximum(month - 84, 0) * 3 + np.zeros(3)
    history = exact[:120] + np.random.default_rng(0).standard_normal((120, 3))
    # The slope has been -3 for three years, with next to no noise. The year ahead falls by most of 36.
    assert (Forecaster.load(monthly.model).predict(history)[-1] - exact[119] < -0.8 * 36).all()


def test_a_series_that_was_never_negative_stays_so_until_it_is_seen_below_zero(monthly):
    model = Forecaster.load(monthly.model)
    falling = np.linspace(200, 1, 60)[:, None] + np.random.default_rng(0).random((60, 3))
    outputs = model.run(falling, 24)
    assert outputs.quantiles.min() == outputs.baseline.min() == 0
    assert model.predict(falling - 20).max() < 0


def test_constant_tiny_and_huge_series_come_out_right():
    step = np.arange(72)
    wave = 2 + np.sin(2 * np.pi * step / 12)
    exact = pd.DataFrame(
        {"constant": 7.3, "zero": 0.0, "tiny": 1e-12 * wave, "meter": 4e9 + 3.0 * step, "huge": 1e15 * wave}
    )
    model = train(exact[:60].set_index(pd.date_range("2020-01", periods=60, freq="MS")), horizon=12, trials=2)
    outputs = model.run(exact[:60].to_numpy())
    for forecast in (outputs.forecast, outputs.baseline):
        errors = dict(zip(exact, np.abs(forecast - exact[60:].to_numpy()).max(0), strict=True))
        assert errors["constant"] < 1e-14
        assert errors["zero"] == 0
        assert errors["tiny"] < 0.05e-12
        assert errors["huge"] < 0.05e15
        assert errors["meter"] < 1.5


def test_with_too_few_readings_var_serves_and_with_none_the_training_level(monthly):
    history = monthly.frame.iloc[:96, 1:].to_numpy().copy()
    level = np.nanmedian(history[:, 2])
    history[:-2, 1] = history[:, 2] = np.nan
    outputs = Forecaster.load(monthly.model).run(history)
    assert outputs.fallback.tolist() == [False, True, True]
    np.testing.assert_array_equal(outputs.forecast[:, 1:], outputs.baseline[:, 1:])
    np.testing.assert_allclose(outputs.forecast[:, 2], level)
    assert (np.diff(outputs.quantiles) > 0).all()


def test_a_series_that_has_been_silent_for_weeks_is_left_to_var_with_a_wide_interval(sensors):
    model, history, exact = sensors
    history = history.copy()
    history[:, -400:, 1] = np.nan
    outputs = model.run(history)
    assert (outputs.fallback == [False, True, False]).all()
    inside = (outputs.quantiles[..., 2] < exact) & (exact < outputs.quantiles[..., 10])
    assert inside.mean((0, 1)).min() > 0.7


@pytest.fixture(scope="module")
def prior_and_tuned(hourly):
    prior, tuned = (train(hourly.frame[:500], horizon=12, trials=trials) for trials in (0, 2))
    assert tuned.leaderboard["share"][tuned.leaderboard["model"].str.contains("tuned")].sum() > 0.3
    return prior, tuned


@pytest.mark.parametrize("jump", [-15, 30])
@pytest.mark.parametrize("rows", [6, 24, 60])
def test_tuning_on_steady_rows_keeps_the_priors_skill_after_a_shift(hourly, prior_and_tuned, rows, jump):
    values = hourly.frame.iloc[:, 1:].to_numpy()
    history, actual = windows(values, ORIGINS, 1500), ahead(values, ORIGINS, 12) + jump
    history[:, -rows:] += jump
    before, after = (np.abs(model.predict(history) - actual).mean() for model in prior_and_tuned)
    assert after < 1.15 * before


def test_tuning_learns_a_rule_that_the_prior_does_not_know():
    rng, values = np.random.default_rng(0), np.full((900, 4), 0.3)
    for row in range(1, 900):
        values[row] = (3.8 * values[row - 1] * (1 - values[row - 1]) + 0.005 * rng.standard_normal(4)).clip(0.01, 0.99)
    origins, frame = np.arange(700, 899), pd.DataFrame(values[:700], columns=list("abcd"))
    prior, tuned = (
        np.abs(
            train(frame, horizon=1, trials=trials, season=1).predict(windows(values, origins, 300))[:, 0]
            - values[origins]
        ).mean()
        for trials in (0, 2)
    )
    assert tuned < 0.6 * prior


def test_twelve_rows_of_a_straight_line_are_continued(twelve_rows):
    assert twelve_rows[:, 0] == pytest.approx(22 + np.arange(6), abs=1)


def test_twelve_rows_are_enough(twelve_rows):
    assert ((twelve_rows[:, 0] > 20) & (twelve_rows[:, 0] < 28)).all(), "it does not start a season again"
    assert twelve_rows[:, 1] == pytest.approx(5.5, abs=1)


@pytest.fixture(scope="module")
def twelve_rows():
    frame = pd.DataFrame({"a": 10.0 + np.arange(12), "b": [5, 6] * 6}, pd.date_range("2024-01", periods=12, freq="MS"))
    return train(frame, horizon=6, trials=1).predict(frame.to_numpy())


def test_the_simulator_follows_the_papers_equations():
    exact = simulate(rho=0.9, missing=0, noise=0).set_index("time")
    first, second, third = (100 + 0.6 * 37) * 0.75, (65 + 0.8 * 37) * 0.9, (120 + 0.5 * 37) * 0.4
    assert exact.iloc[36].tolist() == pytest.approx(
        [first, 0.9 * first + second, 0.9 * first + 0.9 / 1.9 * second + third]
    )
    noisy = simulate(rho=0.9, missing=0.15, seed=1).set_index("time")
    assert noisy[:48].isna().sum().tolist() == [0, 7, 0]
    assert not noisy[48:].isna().any(axis=None)
    assert (noisy - exact)["x"].std() == pytest.approx(15, rel=0.25)
