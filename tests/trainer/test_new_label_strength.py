"""A new label takes the shared effects as strongly as the other labels and its own rows say."""

import numpy as np
import pandas as pd
import pytest
import slow_forecaster
import tensorflow as tf

from fc_runtime.tables import read_table
from fc_trainer.effects.assemble import assemble
from fc_trainer.effects.design import Design
from fc_trainer.effects.linear import LinearEffects
from fc_trainer.effects.survey import Survey
from fc_trainer.pipeline.growth import fit_growth
from fc_trainer.pipeline.layout import Layout
from fc_trainer.pipeline.preprocessor import Inputs, Prepared
from fc_trainer.pipeline.selection import Selection
from fc_trainer.problem import define_problem
from fc_trainer.search.preprocessing import plain_preprocessor, with_effects

ROWS = 240
HOURS = pd.date_range("2024-01-01", periods=ROWS + 24, freq="h")
CYCLE = np.sin(2 * np.pi * HOURS.hour.to_numpy() / 24)


def device(level, strength=1.0):
    """`[hours, 2]`: a day that adds 3 to the level, and one that adds 15% of it."""
    swing = 3 * strength * CYCLE + 0.3 * np.random.default_rng(level).standard_normal(len(HOURS))
    return np.column_stack([level + swing, level * (1 + swing / 20)])


@pytest.fixture(scope="module")
def preprocessor():
    frames = [
        pd.DataFrame(device(level)[:ROWS], columns=["heat", "sales"]).assign(time=HOURS[:ROWS], site=f"at {level}")
        for level in (12, 18, 25, 40)
    ]
    problem = define_problem(read_table(pd.concat(frames)), 24)
    linear = LinearEffects(Survey(Design(problem, None, ROWS)), 1.0, ROWS)
    plain = plain_preprocessor(problem, Layout((24,), 24, 32), ROWS)
    return with_effects(problem, plain, assemble(linear, linear.fits[1], None), ROWS)


def applied_to(preprocessor, history, label=-1):
    time = HOURS[ROWS - len(history) :].as_unit("s").asi8[None]
    inputs = Inputs(tf.constant(history[None]), tf.constant(24), None, tf.constant(time))
    return Prepared(preprocessor, inputs, Selection(preprocessor.panel, 1, tf.constant([[label]]))).applied


def amplitudes(preprocessor, history):
    applied = applied_to(preprocessor, history)
    return applied.over_all_rows()[1].effect.numpy() @ CYCLE[ROWS:] / 12 * applied.scale.size.numpy()


@pytest.mark.parametrize("level", [5, 500])
def test_from_one_reading_effects_grow_with_the_level_only_where_the_others_do(preprocessor, level):
    np.testing.assert_allclose(amplitudes(preprocessor, device(level)[ROWS - 1 : ROWS]), [3, 0.15 * level], rtol=0.2)


@pytest.mark.parametrize("strength", [0, 0.4, 2.5])
def test_two_days_of_its_own_outweigh_the_others(preprocessor, strength):
    found = amplitudes(preprocessor, device(100, strength)[ROWS - 48 : ROWS])
    np.testing.assert_allclose(found / [3, 15], strength, atol=0.06)


@pytest.mark.parametrize("rows", [1, 5, 30, 200])
def test_the_slow_forecaster_finds_the_same_strength(preprocessor, rows):
    history, effects = device(70, 1.6)[ROWS - rows : ROWS], preprocessor.effects
    history[1::3, 0] = np.nan
    applied, seconds = applied_to(preprocessor, history), HOURS[ROWS - rows : ROWS].as_unit("s").asi8
    terms = slow_forecaster.term_values(effects.regression.basis, seconds, np.zeros((rows, 0)))
    for field, size in enumerate(np.nanmean(history, 0)):
        shared = terms @ effects.regression.weights[field - 2].astype(float) * effects.gain[field]
        slow = slow_forecaster.strength_of_new_label(effects, field, size, history[:, field] / size, shared, 24)
        assert applied.sized_gain.numpy()[field] / effects.gain[field] == pytest.approx(slow, rel=1e-4)


def test_a_trained_label_keeps_the_strength_that_it_was_fitted(preprocessor):
    applied = applied_to(preprocessor, device(12, 3)[:ROWS], label=0)
    np.testing.assert_array_equal(applied.sized_gain, preprocessor.effects.gain[:2])


@pytest.mark.parametrize("likeliest", [-1, 0])
def test_labels_of_one_size_leave_the_exponent_open(likeliest):
    growth = fit_growth(np.array([20, 20.1, 20.2]), np.array([1, 1.1, 0.9]), np.array([-1, -0.5, 0]), likeliest)
    assert growth.exponent == likeliest
    assert growth.doubt > 0.1
