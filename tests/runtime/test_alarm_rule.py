"""The alarm graph on invented readings, whose true forecasts are known without a model."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

from fc_runtime import Forecaster, InputError, Outputs
from fc_runtime.alarms import SPAN, Monitor, Observation, rows_per_alarm
from fc_runtime.card import LEVELS
from fc_runtime.tables import DAY, HOUR, Calendar

SCORES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
LEARNT = 1000  # Rows of history.
FIRST_WIDTH = 62  # That of the oldest saved states.


@pytest.fixture(scope="module")
def judge(hourly):
    card = Forecaster.load(hourly.model).card

    def judge(
        readings, *, expected=0.0, deviation=1.0, var=None, every=1000, history=LEARNT, narrowed_at=None, pulled=None
    ):
        """The alarms after the first `history` rows, and each row's stale reasons. Validation's error is 0.8.

        `pulled` moves the whole forecast that starts at a row.
        """
        names = [str(place) for place in range(readings.shape[1])]
        monitor = Monitor(replace(card, series=names, validation={"first_step_mae": [0.8] * len(names)}), every)
        watch, rows = monitor.watch(names), []
        expected, deviation, var = (
            np.broadcast_to(each, readings.shape) * 1.0
            for each in (expected, deviation, expected if var is None else var)
        )
        monitor.catch_up([(watch, history - 1, readings[:history])])
        for row in range(history, len(readings)):
            ahead = np.minimum(row + np.arange(SPAN), len(readings) - 1)
            medians = expected[ahead] + (pulled or {}).get(row, 0)
            quantiles = medians[..., None] + deviation[ahead, :, None] * SCORES
            forecast = Outputs(medians, quantiles, var[ahead], np.zeros(len(names), bool))
            rows.append(Observation(watch, row, readings[row], forecast))
        verdicts = monitor.judge([each for each in rows if not narrowed_at or each.slot < narrowed_at])
        if narrowed_at:
            watch = watch.restored(vars(watch) | dict.fromkeys(["state", "before"], watch.state[:, :FIRST_WIDTH]))
            verdicts += monitor.judge([each._replace(watch=watch) for each in rows[len(verdicts) :]])
        assert np.isfinite(watch.state).all()
        alarms = [alarm for verdict in verdicts for alarm in verdict.alarms]
        return pd.DataFrame(
            alarms, columns=["slot", "series", "kind", "value", "expected", "score", "since"]
        ), np.array([verdict.stale for verdict in verdicts])

    return judge


def noise(rows, series=1, seed=0):
    return np.random.default_rng(seed).standard_normal((LEARNT + rows, series))


def found(alarms, series=0):
    own = alarms[alarms["series"] == series]
    return list(zip(own["slot"] - LEARNT, own["kind"], strict=True))


@pytest.mark.parametrize("every", [100, 1000])
def test_normal_readings_raise_alarms_at_about_the_rate_asked_for(judge, every):
    """The errors are as forecast, twice as wide, half as wide, and heavy-tailed."""
    rng, shape = np.random.default_rng(1), (LEARNT + 2000, 40)
    kinds = [*(scale * rng.standard_normal(shape) for scale in (1, 2, 0.5)), 0.6 * rng.standard_t(3, shape)]
    alarms, stale = judge(np.hstack(kinds), every=every)
    rates = np.bincount(alarms.query("slot >= @LEARNT + 500")["series"] // shape[1]) / (1500 * shape[1]) * every
    assert ((rates > 1 / 3) & (rates < 3)).tolist() == [True] * 4, rates
    assert not stale.any()


def test_frequent_spikes_do_not_hide_themselves(judge):
    """Where the forecast's intervals are twice too wide, the series' own errors must first show that."""
    readings = noise(1500, 60)
    readings[LEARNT + 10 :: 25] += 6
    alarms, _ = judge(readings, deviation=np.repeat([1, 0.7, 2], 20))
    for group, settling in enumerate([0, 0, 500]):
        rows = alarms["slot"][alarms["series"] // 20 == group] - LEARNT
        assert ((rows % 25 == 10) & (rows > settling)).sum() / ((1500 - settling) / 25 * 20) >= 0.95


def test_bursts_that_an_erratic_series_often_has_are_no_news_but_a_larger_one_and_a_drop_are(judge):
    scale = np.exp(0.7 * np.sin(np.arange(LEARNT + 1200) / 15))[:, None]
    errors = noise(1200, 8).clip(-2, 2)
    errors[10::47] = 12
    errors[LEARNT + 1000], errors[LEARNT + 1187] = 100, -12
    alarms, _ = judge(errors * scale, deviation=scale)
    for series in range(8):
        assert [each for each in found(alarms, series) if each[0] > 400] == [(1000, "spike"), (1187, "spike")]


def test_outliers_like_those_of_the_history_are_no_news_from_the_first_row(judge):
    readings = noise(60, 2).clip(-2, 2)
    readings[5:LEARNT:100, 0], readings[LEARNT + 20] = -9, -7
    alarms, _ = judge(readings)
    assert (found(alarms, 0), found(alarms, 1)) == ([], [(20, "spike")])


def test_climb_to_a_new_height_is_reported_once_although_the_forecast_follows_it(judge):
    """So it is after a glitch. A trend that was always there is no news, nor is a jump that the model foresaw."""
    row = np.arange(LEARNT + 600)[:, None]
    climb = np.clip((row - LEARNT - 400) / 10, 0, 8)
    level = np.hstack([climb, climb, row / 10, 30.0 * (row == LEARNT + 400)])
    readings = level + noise(600, 4).clip(-2, 2)
    readings[LEARNT - 100, 1] = 1e12
    alarms, _ = judge(readings, expected=level)
    for series in (0, 1):
        ((slot, kind),) = found(alarms, series)
        assert (kind, 400 < slot < 480) == ("shift", True)
    assert set(alarms["series"]) == {0, 1}


def test_state_from_before_there_were_records_carries_on(judge):
    readings = noise(330, 2).clip(-2, 2)
    readings[LEARNT + 295 :, 0], readings[LEARNT + 300, 1] = 0.3, 12
    alarms, _ = judge(readings, narrowed_at=LEARNT + 300)
    assert (found(alarms, 0), found(alarms, 1)) == ([(303, "stuck")], [(300, "spike")])


def test_episode_is_reported_once_unless_it_gets_far_worse(judge):
    readings = noise(200).clip(-2, 2)
    readings[LEARNT + 50 : LEARNT + 70, 0] = np.resize([15, -15], 20)
    readings[LEARNT + 60], readings[LEARNT + 150] = 200, 15
    alarms, _ = judge(readings)
    assert found(alarms) == [(50, "spike"), (60, "spike"), (150, "spike")]


def test_shift_is_reported_at_its_sixth_row_even_with_a_gap_in_it(judge):
    readings = noise(130).clip(-1, 1)
    readings[LEARNT + 100 :] += 6
    readings[LEARNT + 102] = np.nan
    alarms, _ = judge(readings)
    assert alarms[["kind", "slot", "since"]].to_numpy().tolist() == [
        ["spike", LEARNT + 100, LEARNT + 100],
        ["shift", LEARNT + 105, LEARNT + 100],
    ]


@pytest.mark.parametrize(("kind", "value"), [("stuck", 0.3), ("stuck", 0), ("silent", np.nan)])
def test_frozen_or_silent_sensor_is_reported_once_within_a_day(judge, kind, value):
    readings = noise(300).clip(-2, 2).round(1)
    readings[np.random.default_rng(0).random(len(readings)) < 0.05] = np.nan
    readings[100:200], readings[400:450] = np.nan, 0.3  # Two old faults are no habit.
    readings[LEARNT + 99], readings[LEARNT + 100 :] = 1, value
    (alarm,) = judge(readings)[0].query("kind == @kind").itertuples()
    assert alarm.slot < LEARNT + 124
    assert alarm.since == pytest.approx(LEARNT + 100, abs=1)


@pytest.mark.parametrize("rest", [0, 5, np.nan])
def test_sensor_that_rests_at_night_and_at_weekends_is_left_alone_until_it_fails(judge, rest):
    hour = np.arange(LEARNT + 900)[:, None]
    working = (hour % 24 >= 8) & (hour % 24 < 18) & (hour % 168 < 120)
    expected = np.where(working, 50, np.nan_to_num(rest))
    readings = np.where(working, 50 + noise(900).clip(-2, 2), rest)
    assert judge(readings, expected=expected)[0].empty
    readings[LEARNT + 700 :] = rest
    assert {"stuck", "silent"} & set(judge(readings, expected=expected)[0]["kind"])


def test_sensor_that_rests_at_zero_is_not_excused_for_freezing_elsewhere(judge):
    hour = np.arange(LEARNT + 100)[:, None]
    readings = np.where(hour % 168 < 120, 50 + noise(100), 0)
    readings[LEARNT + 20 :] = 50.5
    assert judge(readings, expected=50)[0].query("kind == 'stuck'")["slot"].tolist() == [LEARNT + 28]


def test_constant_series_and_one_that_never_began_raise_nothing(judge):
    assert judge(np.tile([7.0, np.nan], (300, 1)), expected=7, deviation=0, history=0)[0].empty


def test_stale_needs_a_rival_that_does_better_and_ends_when_the_model_does(judge):
    cycle = 5 * np.sin(np.arange(LEARNT + 900) / 3)
    cycle[LEARNT + 300 :] = 0
    readings = noise(900, 4) * [1, 5, 1, 1] + cycle[:, None] * [0, 0, 1, 0] + [0, 0, 0, 1.15]
    _, stale = judge(readings, var=np.array([0, 0, 0, 1.15]))
    # Healthy; noisier, which no refit mends; a cycle that the model lacks; a bias that VAR does not have.
    assert stale[290].tolist() == [0, 0, 1, 2]
    assert stale[-1].tolist() == [0, 0, 0, 2]
    assert not stale[:, :2].any()


def test_series_judged_together_and_alone_agree_whatever_the_numbers(judge):
    rng = np.random.default_rng(2)
    odd = rng.choice([0, 1e-300, 1, -1e149, 1e149, np.nan], (LEARNT + 300, 4))
    readings = np.where(rng.random(odd.shape) < [0, 0.02, 0.3, 1], odd, noise(300, 4))
    deviation = rng.choice([0, 1, 1e140], odd.shape, p=[0.05, 0.9, 0.05])
    together = judge(readings, deviation=deviation)[0]
    assert len(together) > 5
    assert np.isfinite(together["score"]).all()
    for series in range(4):
        alone = judge(readings[:, [series]], deviation=deviation[:, [series]])[0]
        assert found(alone) == found(together, series)
        np.testing.assert_allclose(alone["score"], together.query("series == @series")["score"])


def test_rate_is_rows_or_a_time():
    hours, weekdays = Calendar("microsecond", HOUR), Calendar("microsecond", DAY, open=((0, 5),))
    given = (None, 500, "500 rows", "30 days", "2w", "week")
    assert [rows_per_alarm(every, hours) for every in given] == pytest.approx([1000, 500, 500, 720, 336, 168])
    assert rows_per_alarm("4 weeks", weekdays) == 20
    for every, calendar in (("3m", hours), ("often", hours), (2, hours), (-5, hours), ("30d", Calendar())):
        with pytest.raises(InputError, match="--alarm-every"):
            rows_per_alarm(every, calendar)


@pytest.mark.parametrize(("later", "kinds"), [(0, ["spike"]), (-12, ["spike", "shift"])])
def test_a_spike_that_pulls_the_next_forecast_along_makes_no_shift_of_the_return(judge, later, kinds):
    readings = noise(400)
    readings[LEARNT + 300] += 40
    readings[LEARNT + 301 :] += later
    assert [kind for _, kind in found(judge(readings, pulled={LEARNT + 301: 8})[0])] == kinds
