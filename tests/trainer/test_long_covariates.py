"""A long table's covariate column gives each label a covariate of its own."""

import numpy as np
import pandas as pd
import pytest

from fc_runtime import InputError, Stream
from fc_runtime.tables import ReadOptions, read_table
from fc_trainer import train
from fc_trainer.problem import define_problem

LIFT = {"north": 40, "south": 15, "east/west": -20}
ROWS, HORIZON = 300, 7


@pytest.fixture(scope="module")
def stores():
    """Each store has its own promotions, which move its sales by its own amount. The noise has a deviation of 1."""
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=ROWS + HORIZON)
    frames = []
    for store, lift in LIFT.items():
        promo = (rng.random(len(days)) < 0.3) * 1
        sales = 100 + 10 * np.sin(2 * np.pi * np.arange(len(days)) / 7) + lift * promo + rng.standard_normal(len(days))
        frames.append(pd.DataFrame({"unique_id": store, "ds": days, "promo": promo, "y": sales, "stock": rng.random()}))
    frame = pd.concat(frames, ignore_index=True)
    return frame[frame["ds"] < days[ROWS]], frame[frame["ds"] >= days[ROWS]]


@pytest.fixture(scope="module")
def model(stores):
    with pytest.MonkeyPatch.context() as patch:  # So that these few go through the graph in blocks, as hundreds do.
        patch.setattr("fc_trainer.export.convert.WIDE", 0)
        patch.setattr("fc_trainer.pipeline.effects.model.LABELS_AT_ONCE", 2)
        return train(stores[0], HORIZON, known="promo", trials=0)


def test_each_store_follows_its_own_promotions(stores, model):
    history, coming = stores
    assert model.card.series == list(LIFT)
    explained = model.predict(history, future=coming[["unique_id", "ds", "promo"]].assign(promo=1), explain=True)
    assert explained.groupby("unique_id")["effect:promo"].mean().to_dict() == pytest.approx(LIFT, rel=0.05)
    forecast = model.predict(history, future=coming[["unique_id", "ds", "promo"]])
    joined = forecast.merge(coming, on=["unique_id", "ds"])
    assert len(joined) == len(coming)
    assert (joined["forecast"] - joined["y"]).abs().mean() < 1.2
    pd.testing.assert_frame_equal(model.predict(pd.concat([history, coming.assign(y=np.nan)])), forecast)


def test_a_stream_of_long_rows_gives_the_batch_forecast(stores, model):
    history, coming = stores
    last = history["ds"] == history["ds"].max()
    with Stream(model, history[~last]) as stream:
        stream.push_many(coming[["unique_id", "ds", "promo"]].to_dict("records"))
        answers = {each["label"]: each for each in stream.push_many(history[last].to_dict("records"))}
    for store in LIFT:
        expected = model.predict(history, future=coming, label=store)["forecast"]
        np.testing.assert_allclose(answers[store]["forecast"][store], expected, atol=1e-3)


@pytest.mark.parametrize("options", [{}, {"value_col": "y"}, {"value_col": "y,promo"}])
def test_a_series_sees_its_own_labels_covariates_and_no_others(stores, options):
    frame = stores[0].drop(columns="stock").assign(promo=stores[0]["promo"].where(stores[0]["unique_id"] != "south"))
    problem = define_problem(read_table(frame, ReadOptions(**options), covariates=["Promo"]), HORIZON, known=["Promo"])
    assert problem.series == tuple(LIFT)
    np.testing.assert_array_equal(problem.covariate_rows(0, ROWS)[:, 0], frame["promo"].to_numpy().reshape(3, ROWS))


def test_a_slash_in_a_wide_table_means_nothing():
    frame = pd.DataFrame(np.random.default_rng(0).random((20, 3)), columns=["EUR/GBP", "EUR/USD", "JPY/GBP"])
    problem = define_problem(read_table(frame), 1, known=["EUR/USD"])
    assert (problem.panel.labels, problem.series) == (1, ("EUR/GBP", "JPY/GBP"))


def test_one_label_can_be_the_covariate_of_the_others(stores):
    problem = define_problem(read_table(stores[0][["unique_id", "ds", "y"]]), 1, known=["south"])
    assert (problem.series, problem.known, problem.panel.any_labels) == (("north", "east/west"), ("south",), False)


def test_a_covariate_that_repeats_a_part_of_the_date_is_kept():
    times = pd.date_range("2024-01-01", periods=50, freq="h")
    frame = pd.DataFrame({"time": times, "hour": times.hour, "load": np.arange(50) ** 1.5})
    assert read_table(frame).names == ("load",)
    assert read_table(frame, covariates=["hour"]).names == ("hour", "load")


def test_yes_and_no_are_one_and_zero_in_a_covariate(stores, model):
    history, coming = (frame.assign(promo=frame["promo"].map({1: "Yes", 0: "no"})) for frame in stores)
    np.testing.assert_array_equal(*(read_table(each, covariates=["promo"]).values for each in (history, stores[0])))
    pd.testing.assert_frame_equal(model.predict(history, future=coming), model.predict(stores[0], future=stores[1]))
    rows = [each.to_dict("records") for each in (coming, stores[1])]
    assert Stream(model, history).push_many(rows[0]) == Stream(model, history).push_many(rows[1])


def test_a_stray_no_among_numbers_is_a_gap():
    table = read_table(pd.DataFrame({"a": range(10, 20, 2), "b": ["5", "7", "no", "3", "4"]}), covariates=["b"])
    np.testing.assert_array_equal(table.values[:, 1], [5, 7, np.nan, 3, 4])


def test_a_mistyped_covariate_is_answered_with_the_files_own_columns(stores, model):
    with pytest.raises(InputError, match=r"no column 'promos'\. It has 'unique_id', 'ds', 'promo'"):
        train(stores[0], HORIZON, known="promos")
    with pytest.raises(InputError, match=r"--future: The data has no column 'promo'\. It has .*'promos'"):
        model.predict(stores[0], future=stores[1].rename(columns={"promo": "promos"}))
