"""With little more than a year of rows, the time of year is not credited with what the weather or a trend does."""

import numpy as np
import pandas as pd
import pytest

from fc_runtime.tables import read_table
from fc_trainer.effects.assemble import effect_names
from fc_trainer.effects.design import Design
from fc_trainer.effects.linear import Coefficients, LinearEffects
from fc_trainer.effects.mlp import fit_mlp, outputs
from fc_trainer.effects.survey import Survey
from fc_trainer.problem import define_problem

ROWS = 6000
DAYS = pd.date_range("2022-02-07", periods=620)
PASSED, SEASON = np.linspace(0, 1, len(DAYS)), np.sin(2 * np.pi * DAYS.day_of_year.to_numpy() / 365.25)
TRENDS = {"line": 100 * PASSED, "step": 50 * (PASSED > 0.45), "S": 100 / (1 + np.exp(6 - 12 * PASSED))}


def fitted_to(slow):
    """The linear effects of daily sales with this slow part, and what turns their units into sales."""
    sales = 200 + slow + 15 * (DAYS.day_of_week == 5) + 5 * np.random.default_rng(1).standard_normal(len(DAYS))
    design = Design(define_problem(read_table(pd.DataFrame({"sales": sales}, DAYS)), 14), None, len(DAYS))
    linear = LinearEffects(Survey(design), 1.0, len(DAYS))
    return linear, linear.scaled.gain * linear.scaled.size


@pytest.mark.parametrize("amplitude", [0, 40])
@pytest.mark.parametrize("trend", TRENDS)
def test_a_rise_on_dates_that_were_met_once_is_not_the_time_of_year(trend, amplitude):
    linear, unit = fitted_to(TRENDS[trend] + amplitude * SEASON)
    yearly = [term.effect == "time of year" for term in linear.design.terms]
    year = linear.fits[1].own[0, yearly] @ linear.design.calendar[yearly] * unit
    assert np.std(year - amplitude * SEASON) < 4


def test_the_mlp_invents_no_yearly_swing_to_follow_a_trend():
    linear, unit = fitted_to(TRENDS["line"])
    places = np.flatnonzero([term.part in ("weekdays", "smooth year") for term in linear.design.terms])
    mlp = fit_mlp(linear, linear.fits[1], places, effect_names(linear.design, places), len(DAYS), 0)
    assert np.ptp((outputs(linear, mlp) - outputs(linear, mlp, without="time of year")) * unit) < 5


def test_the_mlp_invents_no_yearly_swing_to_cancel_the_weathers():
    rng, times = np.random.default_rng(0), pd.date_range("2022-01-01", periods=ROWS, freq="2h")
    heat = 15 + 10 * np.sin(2 * np.pi * times.day_of_year.to_numpy() / 365) + 4 * rng.standard_normal(ROWS)
    cooling = 10 * (heat - 15).clip(0) * (1 + (times.day_of_week < 5))
    load = 1000 + cooling + 0.3 * rng.standard_normal(ROWS).cumsum() + 3 * rng.standard_normal(ROWS)
    problem = define_problem(read_table(pd.DataFrame({"load": load, "heat": heat}, times)), 7, known=["heat"])
    design = Design(problem, None, ROWS)
    linear = LinearEffects(Survey(design), 1.0, ROWS)
    places = np.flatnonzero([term.part in ("weekdays", "smooth year", "heat", "heat curve") for term in design.terms])
    none = Coefficients(*(0 * each for each in linear.fits[1]))
    mlp = fit_mlp(linear, none, places, effect_names(design, places), ROWS, 0)
    year = (
        (outputs(linear, mlp) - outputs(linear, mlp, without="time of year")) * linear.scaled.gain * linear.scaled.size
    )
    year, weather = (np.ptp(pd.Series(each).groupby(times.month).mean()) for each in (year[:, 0], cooling))
    assert year < 0.25 * weather
