"""Counters, pinned series and far horizons, whatever the network says."""

import numpy as np
import pytest
import tensorflow as tf

from fc_trainer.levels import MEDIAN, NORMAL
from fc_trainer.panel import Panel
from fc_trainer.pipeline.clean import clean, clean_columns, usual_spread
from fc_trainer.pipeline.layout import Layout
from fc_trainer.pipeline.limits import find_limits
from fc_trainer.pipeline.recursion import recurse
from fc_trainer.pipeline.selection import Selection

HOUR = np.arange(960)
WAVE, NOISE = np.sin(2 * np.pi * HOUR / 24), np.random.default_rng(0).standard_normal(960)
METER = 4e9 + (WAVE + NOISE).clip(0).cumsum()
WILD = np.sort(np.random.default_rng(1).standard_normal((50, 1, 13)), 2)


def held(forecast, training, window=None):
    training, window = training[:, None], (training if window is None else window)[None]
    level, spread = np.nanmedian(training, 0), usual_spread(training, 24)
    cleaned = clean_columns(tf.constant(window), level, spread, seasons=(24,), rows=1200)
    limits = find_limits(training, ~(training < 0).any(0))
    return limits.bounds(Selection(Panel.of_series(1), 1), cleaned).hold(tf.constant(forecast)).numpy()


@pytest.mark.parametrize("reset_in_training", [False, True])
def test_a_counter_never_falls_even_across_gaps(reset_in_training):
    forecast, window = METER[-1] + 5 * WILD + np.arange(50)[:, None, None], np.where(NOISE > 1, np.nan, METER)
    window[-3:] = np.nan
    training = METER - 300 * reset_in_training * (HOUR > 400)
    expected = np.maximum.accumulate(np.maximum(forecast - 9, np.nanmax(window)))
    np.testing.assert_array_equal(held(forecast - 9, training, window), expected)


def test_a_counter_may_fall_once_its_window_shows_that_if_only_across_a_gap():
    window = METER - 20 * (HOUR > 900)
    window[898:903] = np.nan
    np.testing.assert_array_equal(held(METER[-1] + 50 * WILD, METER, window), METER[-1] + 50 * WILD)


@pytest.mark.parametrize(
    ("values", "floor", "ceiling"),
    [
        ((85 + 15 * WAVE + 3 * NOISE).clip(max=100), 0, 100),
        ((60 + HOUR / 22 + NOISE).clip(max=100), 0, 100),
        ((WAVE > 0.5) * 1.0, 0, 1),
        ((12 + 10 * NOISE).clip(4, 20).round(1), 4, 20),
        ((5 * NOISE).clip(-3.3), -3.3, None),
        (20 + NOISE.round(1), 0, None),
        (np.random.default_rng(0).poisson(2, 960) * 1.0, 0, None),
        (np.round(40 + HOUR / 200 + 0.1 * NOISE), 0, None),
        (np.minimum(HOUR + 5 * NOISE - 20, 300), None, None),
        (np.full(960, 7.0), 0, None),
    ],
    ids=["humidity", "battery", "switch", "4 to 20 mA", "floor", "rounded", "counts", "headcount", "pause", "constant"],
)
def test_a_series_is_held_only_where_its_readings_pile_up(values, floor, ceiling):
    np.testing.assert_array_equal(held(1000 * WILD, values), (1000 * WILD).clip(floor, ceiling))


def test_a_limit_that_the_window_breaks_is_dropped():
    current = (12 + 10 * NOISE).clip(4, 20)
    np.testing.assert_array_equal(held(99 * WILD, current, np.r_[current, 21, 3]), (99 * WILD).clip(0))


def far_forecast(values, drift):
    """Of a network that repeats the last day, and adds `drift` to it."""
    window = clean(tf.constant(values[:, None]), seasons=(24,), level=np.zeros(1), spread=np.full(1, 1e3))
    scale, centre = window.scale.numpy()[0], window.centre.numpy()[0]

    def next_block(rows):
        return (rows.values[-24:] + drift / scale)[..., None] + NORMAL

    return recurse(next_block, window, Layout((24, 168), 24), tf.constant(720))[:, 0, MEDIAN].numpy() * scale + centre


@pytest.mark.parametrize(("drift", "shift"), [(0.2, 0), (-0.2, 0), (0.2, 3)])
def test_a_far_horizon_does_not_drift_out_of_range_and_keeps_its_season(drift, shift):
    values = 20 + 5 * WAVE + 0.3 * NOISE + shift * (HOUR > 660)
    forecast = far_forecast(values, drift)
    assert values.min() - 0.5 < forecast.min() < forecast.max() < values.max() + 0.5
    np.testing.assert_allclose(np.diff(forecast[-24:]), np.diff(values[-24:]), atol=1e-3)


@pytest.mark.parametrize(
    ("trend", "daily"),
    [(HOUR / 240, 0.1), (-HOUR / 24, -1), ((HOUR - 600).clip(0) / 24, 1), (np.where(HOUR < 912, np.nan, HOUR), 24)],
    ids=["faint", "falling", "recent", "two days"],
)
def test_a_real_trend_goes_on(trend, daily):
    values = 20 + trend + 5 * WAVE + 0.3 * NOISE
    np.testing.assert_allclose(far_forecast(values, daily)[-24:], values[-24:] + 30 * daily, atol=0.01)
