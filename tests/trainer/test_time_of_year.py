"""With little more than a year of rows, the time of year is not credited with what the weather does."""

import numpy as np
import pandas as pd

from fc_runtime.tables import read_table
from fc_trainer.effects.assemble import effect_names
from fc_trainer.effects.design import Design
from fc_trainer.effects.linear import Coefficients, LinearEffects
from fc_trainer.effects.mlp import fit_mlp, outputs
from fc_trainer.effects.survey import Survey
from fc_trainer.problem import define_problem

ROWS = 6000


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
