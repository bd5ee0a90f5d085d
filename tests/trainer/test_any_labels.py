"""One model for any labels: some, new ones, and many at once."""

import numpy as np
import pandas as pd
import pytest

from fc_runtime.session import open_session
from fc_trainer import train

ROWS, HORIZON = 24 * 28, 12


def rooms(count, seed=0):
    """`[rooms, hours, 2]`: CO2 that follows the working day at each room's own size, and a drifting temperature."""
    rng, hours = np.random.default_rng(seed), pd.date_range("2024-01-01", periods=ROWS + 24 * 7, freq="h")
    busy = np.asarray((hours.day_of_week < 5) * np.exp(-(((hours.hour - 13) / 4) ** 2)))
    weather = 0.05 * rng.standard_normal(len(hours)).cumsum()
    co2 = (420 + rng.uniform(200, 700, (count, 1)) * busy) * np.exp(0.03 * rng.standard_normal((count, len(hours))))
    heat = rng.uniform(18, 24, (count, 1)) + 1.5 * busy + weather + 0.15 * rng.standard_normal((count, len(hours)))
    return hours, np.stack([co2, heat], 2)


def long_table(hours, values, names):
    index = pd.MultiIndex.from_product([names, hours[: values.shape[1]]], names=["room", "time"])
    return pd.DataFrame(values.reshape(-1, 2), index, ["co2", "heat"]).reset_index()


HOURS, VALUES = rooms(5)
ORIGINS = np.arange(ROWS, len(HOURS) - HORIZON, 5)


@pytest.fixture(scope="module")
def fleet():
    return train(long_table(HOURS, VALUES[:4, :ROWS], list("abcd")), HORIZON, trials=0)


def run(model, members, labels, rows=ROWS):
    history = np.hstack(VALUES[members][:, ROWS - rows : ROWS])
    return model.run(history, labels=labels, time=HOURS[ROWS - rows : ROWS + HORIZON])


def errors(model, **options):
    history = np.stack([VALUES[4, origin - ROWS : origin] for origin in ORIGINS])
    time = np.stack([HOURS[origin - ROWS : origin + HORIZON] for origin in ORIGINS])
    actual = np.stack([VALUES[4, origin : origin + HORIZON] for origin in ORIGINS])
    return np.abs(model.run(history, time=time, **options).forecast - actual).mean((0, 1))


def test_a_fifth_room_is_within_a_tenth_of_its_own_model(fleet):
    own = train(pd.DataFrame(VALUES[4, :ROWS], HOURS[:ROWS], ["co2", "heat"]), HORIZON, trials=0)
    assert (errors(fleet, labels=[-1]) < 1.1 * errors(own)).all()


def test_all_the_labels_in_order_are_the_default_and_their_order_does_not_matter(fleet):
    default, order = run(fleet, [0, 1, 2, 3], None), [2, 0, 3, 1]
    np.testing.assert_array_equal(run(fleet, [0, 1, 2, 3], list("abcd")).quantiles, default.quantiles)
    expected = default.quantiles.reshape(HORIZON, 4, -1)[:, order].reshape(default.quantiles.shape)
    np.testing.assert_allclose(run(fleet, order, order).quantiles, expected, rtol=1e-5)


def test_new_labels_keep_to_themselves(fleet):
    together = run(fleet, [4, 0, 1], [-1, -1, 1]).quantiles
    for place, (member, label) in enumerate([(4, -1), (0, -1), (1, 1)]):
        np.testing.assert_allclose(
            together[:, 2 * place : 2 * place + 2], run(fleet, [member], [label]).quantiles, rtol=1e-4
        )


def test_each_window_of_a_bare_call_may_have_a_label_of_its_own(fleet):
    time = np.tile(HOURS[: ROWS + HORIZON].as_unit("s").asi8, (3, 1))
    feed = {"history": VALUES[[3, 4, 1], :ROWS], "horizon": np.array([HORIZON]), "labels": np.array([3, -1, 1])}
    (forecast,) = open_session(fleet.data).run(["forecast"], feed | {"time": time})
    for window, (member, label) in enumerate([(3, 3), (4, -1), (1, 1)]):
        np.testing.assert_allclose(forecast[window], run(fleet, [member], [label]).forecast, rtol=1e-4)


@pytest.mark.parametrize("rows", [1, 4, 8])
def test_a_new_label_with_few_rows_has_the_others_day_and_wider_intervals(fleet, rows):
    few, many = run(fleet, [4], [-1], rows), run(fleet, [4], [-1])
    assert np.corrcoef(few.forecast[:, 0], VALUES[4, ROWS : ROWS + HORIZON, 0])[0, 1] > 0.9
    assert (np.ptp(few.quantiles, axis=2).mean(0) > 1.2 * np.ptp(many.quantiles, axis=2).mean(0)).all()


@pytest.mark.parametrize("rows", [8, 48])
@pytest.mark.parametrize("warmer", [-15, 100])
def test_a_new_room_at_another_temperature_has_the_same_day_and_it_is_explained(fleet, warmer, rows):
    history = np.stack([VALUES[4, origin - rows : origin + HORIZON] for origin in ORIGINS]) + np.array([0, warmer])
    time = np.stack([HOURS[origin - rows : origin + HORIZON] for origin in ORIGINS])
    outputs, actual = fleet.run(history[:, :rows], time=time, labels=[-1], explain=True), history[:, rows:, 1]
    low, high = outputs.quantiles[:, :, 1, 2], outputs.quantiles[:, :, 1, 10]
    assert np.abs(outputs.forecast[..., 1] - actual).mean() < 0.25  # The noise alone gives 0.12.
    assert np.mean((low < actual) & (actual < high)) > 0.7
    assert np.ptp(outputs.base[..., 1], axis=1).mean() < 0.25


def test_labels_that_start_late_or_end_early_do_the_others_no_harm(fleet):
    _, more = rooms(3, seed=1)
    more[0, :-200], more[1, 100:], more[2, : ROWS - 3] = np.nan, np.nan, np.nan
    frame = long_table(HOURS, np.concatenate([VALUES[:4], more])[:, :ROWS], list("abcdefg")).dropna()
    assert (errors(train(frame, HORIZON, trials=0), labels=[-1]) < 1.05 * errors(fleet, labels=[-1])).all()
