"""Means and totals, against Monte Carlo draws from the distributions that made the data."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.stats import lognorm

from fc_runtime.card import LEVELS
from fc_runtime.tables import read_table
from fc_trainer import train
from fc_trainer.pipeline.finish import central_moments, mean_of
from fc_trainer.problem import define_problem
from fc_trainer.search.validation import Validation

ROWS, HORIZON, SERIES, DRAWS = 1200, 14, 6, 20_000
DECILES = [LEVELS.index(level) for level in (0.1, 0.5, 0.9)]


def correlated(rng, shape):
    """Normal errors, of which half the variance is shared by the series."""
    return np.sqrt(0.5) * (rng.standard_normal((*shape, 1)) + rng.standard_normal((*shape, SERIES)))


# Each draws `[draws, rows, series]` that follow on from the `last` row.
PROCESSES = {
    "correlated": lambda rng, shape, last: 100 + 5 * correlated(rng, shape),
    "persistent": lambda rng, shape, last: (
        100
        + lfilter([3], [1, -0.7], correlated(rng, shape), 1)
        + (last - 100) * 0.7 ** np.arange(1, shape[1] + 1)[:, None]
    ),
    "skewed": lambda rng, shape, last: 20 * np.exp(0.6 * correlated(rng, shape)),
    "intermittent": lambda rng, shape, last: (
        (rng.random((*shape, SERIES)) < 0.2) * (1.0 + rng.poisson(2, (*shape, SERIES)))
    ),
}


@pytest.fixture(scope="module", params=PROCESSES)
def simulated(request):
    """A model, twenty histories that it has not seen, and the draws that could follow each."""
    rng, process = np.random.default_rng(0), PROCESSES[request.param]
    values = process(rng, (1, 3 * ROWS), 100)[0]
    model = train(pd.DataFrame(values[:ROWS], columns=list("abcdef")), HORIZON, trials=0, season=1)
    histories = np.stack([values[end - ROWS : end] for end in range(ROWS + 100, 3 * ROWS, ROWS // 10)])
    return model, histories, np.stack([process(rng, (DRAWS // 10, HORIZON), each[-1]) for each in histories])


def test_the_mean_is_unbiased(simulated, request):
    model, histories, draws = simulated
    if request.node.callspec.id == "persistent":
        request.applymarker(pytest.mark.xfail(strict=True, reason="It is 0.063 standard deviations too low."))
    assert model.run(histories).mean.mean() == pytest.approx(draws.mean(), abs=0.05 * draws.std())


@pytest.mark.parametrize("over", ["steps", "series", "both"])
def test_the_quantiles_of_totals_agree_with_the_draws(simulated, over):
    model, histories, draws = simulated
    steps = np.arange(HORIZON) * (over == "series")
    series = np.arange(SERIES) * (over == "steps")
    outputs = model.run(histories, total_steps=steps, total_series=series)
    sums = draws.sum({"steps": (2,), "series": (3,), "both": (2, 3)}[over], keepdims=True)
    # How often a draw falls under each quantile, with ties counted either way.
    found = outputs.total_quantiles[:, None, ..., DECILES]
    below, up_to = ((sums[..., None] < found + slack).mean((0, 1, 2, 3)) for slack in (-1e-9, 1e-9))
    assert (below < np.array([0.1, 0.5, 0.9]) + 0.08).all()
    assert (up_to > np.array([0.1, 0.5, 0.9]) - 0.08).all()
    np.testing.assert_allclose(outputs.total_mean.sum((1, 2)), outputs.mean.sum((1, 2)))


def test_the_total_of_one_cell_is_that_cell(simulated):
    model, histories, _ = simulated
    outputs = model.run(histories[0], total_steps=np.arange(HORIZON), total_series=np.arange(SERIES))
    np.testing.assert_allclose(outputs.total_quantiles, outputs.quantiles, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("simulated", ["intermittent"], indirect=True)
def test_intermittent_quantiles_are_exactly_zero_where_most_rows_are(simulated):
    model, histories, _ = simulated
    outputs = model.run(histories)
    assert not outputs.quantiles[..., : LEVELS.index(0.6) + 1].any()
    assert (np.diff(outputs.quantiles) >= 0).all()
    assert outputs.quantiles[..., LEVELS.index(0.95)].mean() == pytest.approx(4, abs=0.7)


def test_a_promotion_and_a_weekday_move_a_slow_sellers_mean():
    rng, days = np.random.default_rng(1), pd.date_range("2022-01-03", periods=714)
    frame = pd.MultiIndex.from_product([range(30), days], names=["item", "date"]).to_frame(index=False)
    frame["promo"] = (rng.random(len(frame)) < 0.15) * 1
    rate = (0.1 + frame["item"] / 60) * (1 + frame["promo"]) * np.where(frame["date"].dt.day_of_week == 5, 2, 1)
    frame["units"], ahead = rng.poisson(rate), frame["date"] >= days[700]
    model = train(frame[~ahead], 14, id_col="item", known="promo", trials=0)
    ratio = model.predict(frame[~ahead], future=frame[ahead].drop(columns="units"))["mean"] / rate[ahead].to_numpy()
    for group in (frame["promo"][ahead] > 0, frame["promo"][ahead] == 0, frame["date"][ahead].dt.day_of_week == 5):
        assert ratio[group.to_numpy()].mean() == pytest.approx(1, abs=0.1)
    # A new item's first day is no guide: it is in the table because it sold.
    debut = pd.DataFrame({"item": [99], "date": days[699], "promo": 0, "units": 20})
    plan = pd.DataFrame({"item": 99, "date": days[700:], "promo": 0})
    assert 0.1 < model.predict(debut, future=plan)["mean"].mean() < 2


def test_a_sensor_that_rests_at_its_ceiling_is_forecast_there():
    rng = np.random.default_rng(0)
    values = np.where(rng.random(500) < 0.15, rng.uniform(20, 90, 500), 100)
    values[-3:-1] = 30
    outputs = train(pd.DataFrame({"signal": values}), 4, trials=0).run(values)
    assert (outputs.quantiles[..., LEVELS.index(0.4) :] == 100).all()
    assert (np.diff(outputs.quantiles) >= 0).all()
    assert outputs.mean == pytest.approx(np.full((4, 1), values.mean()), abs=3)


def test_zeros_that_follow_a_pattern_are_left_to_the_network():
    values = np.tile([0, 0, 0, 0, 40.0], 60) * (1 + 0.05 * np.random.default_rng(0).standard_normal(300))
    outputs = train(pd.DataFrame({"orders": values}), 5, trials=0).run(values)
    np.testing.assert_allclose(outputs.mean[:, 0], [0, 0, 0, 0, 40], atol=3)


def test_validation_prefers_the_true_rate_to_all_zeros():
    values = np.random.default_rng(0).poisson(0.2, (600, 3)) * 1.0
    validation = Validation(define_problem(read_table(pd.DataFrame(values, columns=list("abc"))), 7), 1, 8)
    assert validation.score(np.full(validation.actual.shape, 0.2)) < validation.score(np.zeros(validation.actual.shape))


@pytest.mark.parametrize("shape", [0.01, 0.4, 0.8])
def test_moments_from_thirteen_quantiles_agree_with_scipy(shape):
    quantiles = lognorm.ppf(LEVELS, shape)[None, None]
    mean = mean_of(quantiles)
    assert mean.numpy().item() == pytest.approx(lognorm.mean(shape), rel=0.01)
    assert central_moments(quantiles, mean)[0].numpy().item() ** 0.5 == pytest.approx(lognorm.std(shape), rel=0.13)
