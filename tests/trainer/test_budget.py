"""The time limit, on a clock that the test moves, and the work that is split to bound memory."""

import itertools
import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fc_runtime.tables import read_table
from fc_trainer.pipeline.effects import regression
from fc_trainer.problem import define_problem
from fc_trainer.search import budget as budget_module
from fc_trainer.search import judge
from fc_trainer.search.budget import Budget
from fc_trainer.search.checkpoint import Checkpoint
from fc_trainer.search.run import Search
from fc_trainer.settings import Settings


@pytest.fixture
def machine(monkeypatch):
    """A millisecond of this thread's work takes `load` milliseconds."""
    state, work = SimpleNamespace(now=0.0, load=1), itertools.count(step=0.001)

    def thread_time():
        state.now += 0.001 * state.load
        return next(work)

    clock = SimpleNamespace(monotonic=lambda: state.now, perf_counter=lambda: state.now, thread_time=thread_time)
    monkeypatch.setattr(budget_module, "time", clock)
    return state


@pytest.mark.parametrize(("load", "wide", "export"), [(1, False, 5), (3, False, 15), (1, True, 8.5)])
def test_the_time_kept_for_the_export_grows_with_the_load_and_the_width(machine, load, wide, export):
    machine.now, machine.load, budget = 5.0 * load, load, Budget(100, 0)
    budget.reserve_for_export(report=False, wide=wide)
    assert 100 - budget.elapsed - budget.left == pytest.approx(export + 3, rel=0.1)


def test_load_that_comes_during_the_search_ends_it_sooner(machine):
    budget = Budget(60, 0)
    budget.reserve(10)
    assert budget.allows(40)
    machine.now, machine.load = 25, 4
    budget.measure_load(budget_module.PROBES)
    assert budget.spent()


def test_stretches_of_rows_and_single_windows_give_the_forecast_of_all_at_once(monkeypatch):
    rng, days = np.random.default_rng(0), np.arange("2024-01-01", "2024-09-01", dtype="datetime64[D]")
    promo = rng.random(len(days)) < 0.3
    sales = 50 + 20 * promo + 10 * np.roll(promo, 1) - 10 * np.roll(promo, -1) + rng.standard_normal(len(days))
    table = read_table(pd.DataFrame({"date": days, "sales": sales, "promo": promo * 1}), covariates=["promo"])
    problem, settings = define_problem(table, 7, known=["promo"]), Settings(trials=0, season=(7,))
    budget = Budget(math.inf, 0)
    windows = Search(problem, settings, budget, Checkpoint(None, problem, settings)).windows
    assert {(1, 2), (-1, 0)} <= {term.ages for term in windows.preprocessor.effects.regression.basis.terms}

    monkeypatch.setattr(regression, "CELLS_AT_ONCE", 500)
    monkeypatch.setattr(judge, "CELLS_AT_ONCE", 16 * windows.preprocessor.layout.context)
    (in_pieces,) = judge.Judge(windows.validation, budget)([windows.preprocessor])
    assert in_pieces.kept is None
    np.testing.assert_allclose(in_pieces.forecast, windows.untuned, rtol=1e-5)
