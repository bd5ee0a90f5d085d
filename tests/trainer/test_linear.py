"""The linear families as ONNX graphs, against statsmodels' own forecasts."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import chi2
from statsmodels.tsa.api import VAR, VARMAX
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.stattools import adfuller

from fc_runtime.session import open_session
from fc_runtime.tables import Calendar, Table
from fc_trainer.export.convert import convert
from fc_trainer.linear import filters, sarima, varima
from fc_trainer.linear.naive import fit_naive
from fc_trainer.linear.var import fit_group, fit_var
from fc_trainer.pipeline.calibration import Calibration
from fc_trainer.pipeline.layout import Layout
from fc_trainer.pipeline.limits import find_limits
from fc_trainer.pipeline.model import Model
from fc_trainer.problem import define_problem
from fc_trainer.search.preprocessing import fit_preprocessor
from fc_trainer.search.sample import take_sample

HORIZON = 30
pytestmark = pytest.mark.filterwarnings("ignore")


def set_up(values, seasons=()):
    table = Table(values, tuple("abcdefghijkl"[: values.shape[1]]), Calendar(), (), np.arange(len(values)))
    problem = define_problem(table, 8)
    preprocessor = fit_preprocessor(problem, Layout(seasons, 8), len(values))
    preprocessor = replace(preprocessor, limits=find_limits(values[:1], np.zeros(values.shape[1], bool)))
    return preprocessor, take_sample(problem, preprocessor, len(values))


def graph_forecast(preprocessor, linear, values):
    plain, ones = Calibration(1, 1, 0.5, np.ones(1), np.ones(13)), np.ones(values.shape[1])
    model = Model(preprocessor, [], [(linear, 1.0)], linear, plain, plain, ones, ones)
    feed = {"history": values[None], "horizon": np.array([HORIZON])}
    return open_session(convert(model).SerializeToString()).run(["forecast"], feed)[0][0]


def coupled(rows, moving=0.0):
    shocks = np.random.default_rng(0).standard_normal((rows, 2)) @ [[1, 0.5], [0, 1]]
    values = np.zeros((rows, 2))
    for row in range(2, rows):
        values[row] = [[0.5, 0.3], [-0.3, 0.4]] @ values[row - 1] + shocks[row] + moving * shocks[row - 1]
    return values


def test_var_with_one_wandering_series_equals_statsmodels_with_the_differencing_undone():
    steps = coupled(192) + np.array([0.3, 0])
    values = np.column_stack([1000 + 20 * steps[:, 0].cumsum(), 5 + steps[:, 1]])
    preprocessor, sample = set_up(values)
    linear = fit_var(sample)
    ((order, differenced, _),) = linear.details["orders"]
    data = np.column_stack([np.diff(values[:, 0]), values[1:, 1]])
    assert (order, differenced) == (VAR(data).select_order(8).aic, 1)
    expected = VAR(data).fit(order).forecast(data, HORIZON)
    expected[:, 0] = values[-1, 0] + expected[:, 0].cumsum()
    np.testing.assert_allclose(graph_forecast(preprocessor, linear, values), expected, rtol=1e-4)
    assert linear.details["white_residuals"] == 1


def test_seasonal_arima_equals_statsmodels():
    shocks = np.random.default_rng(1).standard_normal(216)
    cycle = np.r_[1, np.zeros(11)]
    values = 50 + lfilter(np.r_[cycle, -0.5], np.convolve([1, -0.6], np.r_[cycle, -1]), shocks) + 0.2 * np.arange(216)
    preprocessor, sample = set_up(values[:, None], (12,))
    series = sample.values[:, 0]
    steps = series[12:] - series[:-12]
    fit = SARIMAX(steps - steps.mean(), order=(1, 0, 0), seasonal_order=(0, 0, 1, 12)).fit(disp=False)
    linear = filters.assemble(
        "sarima", sample, [np.array([0])], [sarima.to_filter(fit, np.r_[cycle, -1], steps.mean(), 144)], 1
    )
    expected = list(values)
    for step in (fit.forecast(HORIZON) + steps.mean()) * sample.unit[0]:
        expected.append(expected[-12] + step)
    np.testing.assert_allclose(graph_forecast(preprocessor, linear, values[:, None])[:, 0], expected[216:], atol=0.01)
    assert sarima.fit_series(series, 12, 216).order[4] == 1, "the seasonal difference is found"


def test_varima_equals_statsmodels():
    values = coupled(192, moving=0.5).cumsum(0)
    preprocessor, sample = set_up(values)
    steps = np.diff(sample.values, axis=0)
    fit = VARMAX(steps - steps.mean(0), order=(1, 1), trend="n").fit(disp=False, maxiter=20)
    linear = filters.assemble(
        "varima", sample, [np.arange(2)], [varima.to_filter(fit, np.ones(2, bool), steps.mean(0))], 1
    )
    expected = values[-1] + (fit.forecast(HORIZON) + steps.mean(0)).cumsum(0) * sample.unit
    np.testing.assert_allclose(graph_forecast(preprocessor, linear, values), expected, atol=0.01)


def test_seasonal_naive_repeats_the_last_cycle_in_whatever_order_the_groups_are():
    values = np.random.default_rng(2).random((40, 3))
    preprocessor, sample = set_up(values, (7,))
    linear = replace(fit_naive(sample), groups=np.array([[2], [0], [1]]))
    np.testing.assert_allclose(
        graph_forecast(preprocessor, linear, values), np.tile(values[-7:], (5, 1))[:HORIZON], atol=1e-6
    )


def test_var_puts_the_season_and_the_trend_back():
    month = np.arange(72 + HORIZON)[:, None]
    exact = 100 + month * [2, -0.5] + 15 * np.sin(2 * np.pi * month / 12 + [0, 1])
    values = exact[:72] + 0.3 * np.random.default_rng(3).standard_normal((72, 2))
    preprocessor, sample = set_up(values, (12,))
    assert np.abs(graph_forecast(preprocessor, fit_var(sample), values) - exact[72:]).max() < 3


def test_a_sum_of_other_series_is_not_grouped_with_them_all():
    parts = coupled(200)
    groups = filters.correlated_groups(np.column_stack([parts, parts.sum(1)]), 8)
    assert sorted(map(len, groups)) == [1, 2]


@pytest.mark.parametrize(
    "values", [np.zeros((30, 2)), np.arange(60.0).reshape(30, 2), np.ones((2, 1)), 1.3 ** np.arange(40.0)[:, None]]
)
def test_degenerate_rows_give_a_filter_that_does_not_explode(values):
    coefficients = fit_group(values, 4).coefficients
    lags, size, _ = coefficients.shape
    companion = np.eye(lags * size, k=-size)
    companion[:size] = np.concatenate(coefficients, 1)
    assert np.abs(np.linalg.eigvals(companion)).max() < 1.001


def test_the_whiteness_test_loses_a_degree_of_freedom_for_each_fitted_term():
    residuals = np.random.default_rng(0).standard_normal(120)
    centred, lags = residuals - residuals.mean(), np.arange(1, 11)
    correlations = np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / (centred @ centred)
    statistic = 120 * 122 * np.sum(correlations**2 / (120 - lags))
    assert filters.whiteness(residuals, lags=10, terms=3) == pytest.approx(chi2.sf(statistic, 7))


def test_a_right_sarima_fails_the_whiteness_test_about_as_often_as_its_level_says():
    rng = np.random.default_rng(0)
    values = [
        sarima.fit_series(lfilter([1, 0.4], [1, -0.6], rng.standard_normal(150)), 1, 200).whiteness for _ in range(12)
    ]
    assert 0.3 < np.mean(values) < 0.75


@pytest.mark.parametrize("seed", range(8))
def test_the_unit_root_test_the_order_and_the_fit_are_those_of_statsmodels(seed):
    rng = np.random.default_rng(seed)
    for rows, persistence in zip(rng.integers(12, 300, 10), rng.uniform(0.6, 1, 10), strict=True):
        series = lfilter([1], [1, -persistence], rng.standard_normal(rows))
        expected = adfuller(series, maxlag=min(rows // 12, 6), autolag=None, result_object=True).pvalue
        assert filters.has_unit_root(series) == (expected >= 0.05)

    values = lfilter([1], [1, -0.3, *rng.uniform(-0.25, 0.25, seed % 4)], rng.standard_normal((400, 3)), axis=0)
    model, fitted = VAR(values[1:]), fit_group(values, 6)
    expected = model.fit(max(model.select_order(6).aic, 1))
    np.testing.assert_allclose(fitted.coefficients[:-1], expected.coefs, atol=1e-9)
    np.testing.assert_allclose(fitted.drift, expected.intercept, atol=1e-9)
    assert fitted.whiteness == pytest.approx(expected.test_whiteness(expected.k_ar + 4, adjusted=True).pvalue, abs=0.02)


def test_a_price_beside_its_own_rounded_change_gets_no_huge_coefficients():
    rng, noise = np.random.default_rng(0), np.random.default_rng(1).standard_normal(800)
    change = rng.standard_normal(800)
    for row in range(3, 800):
        change[row] += 0.5 * change[row - 3]
    values = np.column_stack([0.03 * change.cumsum(), change + 1e-4 * noise]).astype(np.float32).astype(float)
    assert np.abs(fit_group(values, 6).coefficients).max() < 5
