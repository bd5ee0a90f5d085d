"""TensorFlow, the exported graph and the slow, obvious forecaster give the same numbers."""

from dataclasses import replace

import numpy as np
import onnx
import pandas as pd
import pytest
import slow_forecaster

from fc_runtime.session import open_session
from fc_runtime.tables import read_table
from fc_trainer.effects.assemble import assemble, effect_names
from fc_trainer.effects.design import Design
from fc_trainer.effects.linear import LinearEffects
from fc_trainer.effects.mlp import fit_mlp
from fc_trainer.effects.survey import Survey
from fc_trainer.export.convert import convert
from fc_trainer.export.verify import ExportError, expect, probe, verify
from fc_trainer.linear.naive import fit_naive
from fc_trainer.linear.var import fit_var
from fc_trainer.networks.head import widen
from fc_trainer.pipeline.calibration import Calibration
from fc_trainer.pipeline.features.inputs import NAMES
from fc_trainer.pipeline.layout import Layout
from fc_trainer.pipeline.leaders import Leaders
from fc_trainer.pipeline.members import Networks
from fc_trainer.pipeline.model import Model
from fc_trainer.prior import load_prior
from fc_trainer.problem import define_problem
from fc_trainer.search.correlation import fit_correlation
from fc_trainer.search.preprocessing import fit_preprocessor, with_effects
from fc_trainer.search.sample import take_sample


def series(rng, rows, small=False):
    wave = np.sin(2 * np.pi * np.arange(rows) / 4)[:, None] * [3, 1, 0, 2]
    shocks = rng.standard_normal((rows, 4)) + rng.standard_normal((rows, 1))
    return [50 if small else 4e9, 3, 0, 100] + wave + 0.3 * shocks.cumsum(0) * [1, 0, 0, 1] + shocks * [1, 0.5, 1, 1]


def with_effects_and_leaders(problem, preprocessor):
    """Every kind of term, an MLP and a closure. The second target uses them only when its history is short."""
    design = Design(problem, "DE", 300)
    linear = LinearEffects(Survey(design), 0.5, 300)
    places = np.flatnonzero([term.part != "closed" for term in design.terms])
    effects = assemble(
        linear, linear.fits[1], fit_mlp(linear, linear.fits[1], places, effect_names(design, places), 300, 0)
    )
    assert effects.regression.closing.any()
    effects = replace(effects, always=np.array([True, False, False]))
    leaders = Leaders(np.ones((3, 1), int), np.full((3, 1), 3), np.array([[0.01], [0], [0.5]]))
    return replace(with_effects(problem, preprocessor, effects, 300), leaders=leaders)


@pytest.fixture(scope="module", params=[(), (4,), (4, 40)], ids=["no season", "one season", "two seasons and effects"])
def exported(request):
    rng, driven = np.random.default_rng(0), len(request.param) == 2
    frame = pd.DataFrame(
        np.abs(series(rng, 300, driven)) * [1, 1, -1, 1], pd.date_range("2023-03-01", periods=300), list("abcd")
    )
    frame.loc[(frame.index.day_of_week == 6) & driven, "a"] = 0
    problem = define_problem(read_table(frame), 6, **({"known": ["c"], "past": ["b"]} if driven else {}))
    preprocessor = fit_preprocessor(problem, Layout(request.param, 6, 32), 300)
    preprocessor = with_effects_and_leaders(problem, preprocessor) if driven else preprocessor
    weights, sample = widen(load_prior(NAMES).network, preprocessor.width), take_sample(problem, preprocessor, 300)
    nudged = {name: weight + 0.01 * rng.standard_normal(weight.shape, np.float32) for name, weight in weights.items()}
    by_level = np.array([1.2, 1.2, *[1] * 9, 1.2, 1.2])
    model = Model(
        preprocessor=preprocessor,
        networks=[(Networks("gru", [weights]), 0.5), (Networks("gru", [nudged], window=32), 0.3)],
        points=[(fit_naive(sample), 0.2)],
        baseline=fit_var(sample),
        calibration=Calibration(6, preprocessor.layout.season, 0.3, np.linspace(0.9, 1.3, 8), by_level),
        baseline_calibration=Calibration(1, 1, 0.5, np.ones(1), by_level),
        error=np.ones(len(problem.modelled)),
        baseline_error=np.arange(1.0, len(problem.modelled) + 1),
        correlation=fit_correlation(rng.standard_normal((6, 20, len(problem.modelled))), 5),
    )
    return problem, model, convert(model)


@pytest.mark.parametrize(("seed", "length"), list(enumerate([1, 2, 5, 23, 60, 150, 400, 400])))
def test_all_three_agree_on_damaged_histories_of_any_length(exported, seed, length):
    problem, model, graph = exported
    rng = np.random.default_rng(seed)
    horizon = int(rng.integers(1, 15))
    history = np.stack([series(rng, length, bool(problem.known)) for _ in range(2)])
    history[rng.random(history.shape) < rng.choice([0.02, 0.3], (2, 1, 4))] = np.nan
    history[0, rng.integers(length), 0], history[1, rng.integers(length), 3] = np.inf, 1e7 if length > 20 else np.nan
    history[1, :, rng.integers(4)] = np.nan
    feed = {"history": history, "horizon": np.array([horizon])}
    if seed % 3:
        feed["time"] = 86_400 * (19_700 + 45 * seed + np.arange(length + horizon) + np.array([[0], [3]]))
        history[1, feed["time"][1, :length] // 86_400 % 7 == 3, 0] = 0 if problem.known else np.nan
    if problem.known:
        feed["future"] = np.where(rng.random((2, horizon, 1)) < 0.1, np.nan, rng.standard_normal((2, horizon, 1)))
    futures, times = (feed.get(name, [None, None]) for name in ("future", "time"))
    slow = [
        slow_forecaster.forecast(model, rows, horizon, *others)
        for rows, *others in zip(history, futures, times, strict=True)
    ]
    quantiles, baseline, fallback = map(np.stack, zip(*slow, strict=True))
    for outputs in (expect(model, feed), open_session(graph.SerializeToString()).run(None, feed)):
        for got, wanted in zip(outputs[:4], (quantiles[..., 6], quantiles, baseline, fallback), strict=True):
            np.testing.assert_allclose(got, wanted, rtol=0, atol=2e-3)
        assert np.isfinite(outputs[1]).all()
        assert (np.diff(outputs[1]) >= 0).all()


def test_a_long_history_without_gaps_agrees_too(exported):
    problem, model, graph = exported
    history = series(np.random.default_rng(0), 400, bool(problem.known))
    future = np.ones((3, 1)) if problem.known else None
    feed = {"history": history[None], "horizon": np.array([3])} | ({} if future is None else {"future": future[None]})
    quantiles = open_session(graph.SerializeToString()).run(["quantiles"], feed)[0][0]
    np.testing.assert_allclose(quantiles, slow_forecaster.forecast(model, history, 3, future)[0], rtol=0, atol=2e-3)


def test_the_graph_is_standard_and_as_the_contract_says(exported):
    problem, _, graph = exported
    onnx.checker.check_model(graph, full_check=True)
    assert (graph.ir_version, [(each.domain, each.version) for each in graph.opset_import]) == (8, [("", 17)])
    inputs = [(each.name, each.type) for each in open_session(graph.SerializeToString()).get_inputs()]
    assert inputs == [
        ("history", "tensor(double)"),
        ("horizon", "tensor(int64)"),
        *[("future", "tensor(double)")] * len(problem.known),
    ]
    assert [each.name for each in graph.graph.output][:5] == ["forecast", "quantiles", "baseline", "fallback", "mean"]
    assert [each.name for each in graph.graph.input][len(inputs) :] == [
        "time",
        "explain",
        "total_steps",
        "total_series",
    ]


def test_the_export_check_refuses_a_graph_that_differs(exported):
    problem, model, graph = exported
    feed, spread = probe(problem, model), model.preprocessor.spread[problem.targets]
    verify(graph.SerializeToString(), feed, expect(model, feed), spread)
    other = replace(model, points=[(model.baseline, 0.2)])
    if effects := model.preprocessor.effects:
        other = replace(
            model, preprocessor=replace(model.preprocessor, effects=replace(effects, gain=2 * effects.gain))
        )
    with pytest.raises(ExportError, match="forecast"):
        verify(graph.SerializeToString(), feed, expect(other, feed), spread)
