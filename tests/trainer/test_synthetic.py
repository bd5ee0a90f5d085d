"""The synthetic series that the prior is trained on."""

import numpy as np
import pytest
from scipy.signal import lfilter

from fc_trainer.pretrain.synthetic import demand, devices, everyday, general, weather
from fc_trainer.pretrain.synthetic.calendars import Calendar, Pace, draw_calendar
from fc_trainer.pretrain.synthetic.damage import damage
from fc_trainer.pretrain.synthetic.filters import age, autoregress, delay, hold, interpolate
from fc_trainer.pretrain.synthetic.mix import FAMILIES, KINDS, synthetic
from fc_trainer.pretrain.synthetic.sampler import GroupSampler

YEARLY = Calendar(Pace.SLOW, 1, (), 300)
MONTHLY = Calendar(Pace.SLOW, 12, (12,), 240)
WEEKLY = Calendar(Pace.WEEKLY, 52, (52,), 520)
DAILY = Calendar(Pace.DAILY, 7, (7,), 400)
HOURLY = Calendar(Pace.INTRADAY, 24, (24, 168), 504)
SENSOR = Calendar(Pace.SENSOR, 1, (), 600)


def made(recipe, calendar, groups=200, size=1):
    return recipe(GroupSampler(np.random.default_rng(0), groups, size, calendar.rows), calendar).astype(float)


def change(values, lag):
    return np.abs(values[:, lag:] - values[:, :-lag]).mean(1)


def correlation(one, other):
    one, other = (each - each.mean(1, keepdims=True) for each in (one, other))
    return (one * other).mean(1) / (one.std(1) * other.std(1) + 1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_a_draw_is_seeded_and_of_about_the_size_asked_for(kind):
    for seed in range(3):
        draw, again = (synthetic(np.random.default_rng(seed), 8000, [kind]) for _ in range(2))
        np.testing.assert_array_equal(draw.values, again.values)
        assert draw.values.dtype == np.float64
        assert draw.values.shape[1] % 8 == 0
        assert draw.group in (1, 2, 4, 8)
        assert 5000 < draw.values.size < 12_000
        assert not np.isinf(draw.values).any()
        assert np.isnan(draw.values).mean() < 0.3


@pytest.mark.parametrize("kinds", [[], ["general", "moon"]])
def test_unknown_kinds_are_refused(kinds):
    with pytest.raises(ValueError, match="some of general"):
        synthetic(np.random.default_rng(0), 8000, kinds)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_every_recipe_stays_in_range_on_every_pace_that_it_serves(kind):
    odd = [Calendar(Pace.SENSOR, 2, (2,), 120), Calendar(Pace.INTRADAY, 1440, (1440,), 120)]
    for recipe, weights in FAMILIES[kind].recipes.items():
        for calendar in (YEARLY, MONTHLY, WEEKLY, DAILY, HOURLY, SENSOR, *odd):
            if weights[calendar.pace]:
                values = made(recipe, calendar, 3, 2)
                assert values.shape == (6, calendar.rows)
                assert np.nanmax(np.abs(values)) < 1e18, recipe


def test_calendars_come_in_their_shares_and_some_mislead():
    rng = np.random.default_rng(0)
    calendars = [draw_calendar(rng, 20_000) for _ in range(2000)]
    told = np.array([each.seasons[0] if each.seasons else 1 for each in calendars])
    assert [(told == period).mean() for period in (1, 12, 24)] == pytest.approx([0.15, 0.16, 0.2], abs=0.03)
    assert 0.02 < (told != [each.period for each in calendars]).mean() < 0.08
    assert {(24,), (24, 168)} <= {each.seasons for each in calendars}


def test_the_banded_solver_filters_each_series_as_scipy_does():
    rng = np.random.default_rng(0)
    shocks, (first, second) = rng.standard_normal((5, 80)), rng.uniform(-0.45, 0.45, (2, 5, 1))
    expected = [lfilter([1], [1, -a, -b], row) for row, a, b in zip(shocks, first[:, 0], second[:, 0], strict=True)]
    np.testing.assert_allclose(autoregress(shocks, first, second), expected, atol=1e-12)


def test_values_are_held_aged_delayed_and_read_round_a_table():
    values, events = np.array([[5.0, 6, 7, 8]]), np.array([[False, False, True, False]])
    assert hold(values, events).tolist() == [[5, 5, 7, 7]]
    assert age(events).tolist() == [[0, 1, 0, 1]]
    assert delay(values, 2).tolist() == [[5, 5, 5, 6]]
    assert interpolate(values, np.array([0.5, 3.5, -1, 6])).tolist() == [[5.5, 6.5, 8, 7]]


def test_the_samplers_processes_are_alike_at_the_first_row_and_the_last():
    pick = GroupSampler(np.random.default_rng(0), 1000, 2, 200)
    assert pick.red_noise(5, 500)[:, [0, -1]].std(0) == pytest.approx(1, abs=0.08)
    assert pick.switch(30, 10, 0.6)[:, [0, -1]].mean(0) == pytest.approx(0.25, abs=0.05)
    assert pick.events(0.05).mean() == pytest.approx(0.05, rel=0.05)


@pytest.mark.parametrize("calendar", [MONTHLY, WEEKLY, DAILY, HOURLY], ids=lambda each: str(each.period))
def test_most_general_series_have_their_season(calendar):
    steps = np.diff(made(general.composite, calendar))
    assert (change(steps, calendar.period) < change(steps, calendar.period * 3 // 2)).mean() > 0.65


def test_members_of_a_group_move_together_and_strangers_do_not():
    steps = np.diff(made(general.composite, YEARLY, 200, 2))
    assert correlation(steps[::2], steps[1::2]).mean() > 0.15
    assert abs(correlation(steps[2::2], steps[1:-1:2]).mean()) < 0.03


def test_twins_differ_by_less_than_they_move():
    steps = np.nan_to_num(np.diff(made(everyday.twins, SENSOR, 100, 2)))
    assert np.median(np.abs(correlation(steps[::2], steps[1::2]))) > 0.8


def test_a_fall_to_zero_is_in_doubt_for_two_rows_and_lasts_after_three():
    zero = made(everyday.shifts, SENSOR, 1500) == 0
    runs = np.lib.stride_tricks.sliding_window_view(zero, 10, 1)
    runs = runs[~runs[..., :4].any(2) & runs[..., 4]]
    lasting = [runs[runs[:, 4 : 4 + seen].all(1), 5:].all(1).mean() for seen in (1, 2, 3)]
    assert 0.15 < lasting[0] < 0.45
    assert 0.5 < lasting[1] < 0.8
    assert lasting[2] > 0.8


def test_growth_keeps_its_rate_and_reaches_a_tenth_a_row():
    steps = np.diff(np.log(made(everyday.growth, YEARLY)))
    early, late = (np.nanmean(half, 1) for half in np.array_split(steps, 2, 1))
    np.testing.assert_allclose(early, late, atol=0.005)
    assert late.max() == pytest.approx(0.1, abs=0.005)


def test_most_counters_never_fall_and_the_others_are_reset():
    assert 0.55 < (np.diff(made(devices.counters, HOURLY)) >= 0).all(1).mean() < 0.85


def test_many_idle_sensors_stand_quite_still_and_then_move():
    still = (np.diff(made(devices.idle, SENSOR)) == 0).mean(1)
    assert ((still > 0.5) & (still < 1)).mean() > 0.3


def test_solar_power_is_zero_for_about_half_of_the_day():
    power = made(weather.solar, HOURLY)
    assert power.min() == 0
    assert (power == 0).mean() == pytest.approx(0.5, abs=0.06)


def test_rivers_rise_faster_than_they_fall():
    steps = np.diff(made(weather.rivers, DAILY))
    assert ((steps > 0).sum(1) < (steps < 0).sum(1)).mean() > 0.75


def test_slow_sellers_are_counts_and_mostly_zero():
    sales = made(demand.slow_sellers, DAILY)
    assert (sales == np.abs(sales).round()).all()
    assert 0.5 < (sales == 0).mean() < 0.8


def test_damage_leaves_most_series_whole_and_gives_others_gaps_and_wild_readings():
    rng = np.random.default_rng(0)
    values = 50 + rng.standard_normal((600, 400))
    damaged = damage(rng, values, 2, 1)
    assert 0.55 < (damaged == values).all(1).mean() < 0.8
    assert 0.005 < np.isnan(damaged).mean() < 0.04
    assert 0.03 < (np.abs(damaged - 50) > 10).any(1).mean() < 0.15
