"""The search: repeatable, resumable, interruptible, and the same wherever it runs."""

import contextlib
import logging
import os
import signal
from dataclasses import replace

import numpy as np
import optuna
import pandas as pd
import pytest
import tensorflow as tf
from distributed import KilledWorker, LocalCluster
from optuna.samplers import RandomSampler

from fc_runtime import Forecaster
from fc_runtime.tables import read_table
from fc_trainer import optimiser, train
from fc_trainer.networks.head import new_network, widen
from fc_trainer.pipeline.features.inputs import SIZES
from fc_trainer.pipeline.layout import Layout
from fc_trainer.problem import define_problem
from fc_trainer.search import checkpoint, execution, trials
from fc_trainer.search import cluster as clusters
from fc_trainer.search.ensemble import blend
from fc_trainer.search.fit import Run, advance
from fc_trainer.search.preprocessing import fit_preprocessor
from fc_trainer.search.space import Space
from fc_trainer.search.training_set import make_training_set
from fc_trainer.search.validation import Validation
from fc_trainer.settings import Settings

OPTIONS = {"horizon": 12, "trials": 6, "seed": 5}
CLUSTER = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
CLUSTER["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def whole(monthly):
    return train(monthly.data, **OPTIONS)


def scores(trained):
    return trained.leaderboard.drop(columns="seconds")


@contextlib.contextmanager
def after_the_first_round(monkeypatch, action):
    save, actions = checkpoint.Checkpoint.save, [action]

    def save_and_act(self, done):
        save(self, done)
        while actions:
            actions.pop()()

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint.Checkpoint, "save", save_and_act)
        yield


def test_the_leaderboard_has_every_trial_the_baselines_and_some_stopped_early(whole):
    board = whole.leaderboard.set_index("model")
    assert len(board) == 6 + 4
    assert (board["status"] == "stopped early").sum() == 3
    assert board.loc["the exported ensemble", "mase"] < board.loc["seasonal-naive", "mase"]
    assert board.loc["var", "mase"] == pytest.approx(whole.card.validation["var_mase"], abs=1e-5)
    assert board["share"][1:].sum() == pytest.approx(1, abs=0.01)
    assert len(whole.data) < 1_000_000


def test_a_search_that_dies_resumes_and_ends_in_the_very_same_file(monthly, whole, tmp_path, monkeypatch, caplog):
    def die():
        raise SystemExit

    out = tmp_path / "model.onnx"
    out.write_bytes(b"the old model")
    with after_the_first_round(monkeypatch, die), pytest.raises(SystemExit):
        train(monthly.data, out=out, **OPTIONS)
    assert out.read_bytes() == b"the old model"
    monkeypatch.setattr(logging.getLogger("fc_trainer"), "propagate", True)
    with caplog.at_level(logging.INFO, "fc_trainer"):
        train(monthly.data, out=out, **OPTIONS)
    assert "Resuming from the 4 finished trials" in caplog.text
    assert Forecaster.load(out).card == whole.card
    assert out.read_bytes() == whole.data
    assert list(tmp_path.iterdir()) == [out]


def test_ctrl_c_exports_the_best_so_far(monthly, tmp_path, monkeypatch):
    handler = signal.getsignal(signal.SIGINT)
    with after_the_first_round(monkeypatch, lambda: signal.raise_signal(signal.SIGINT)):
        trained = train(monthly.data, horizon=12, trials=1000, out=tmp_path / "model.onnx")
    assert len(trained.leaderboard) == 4 + 4
    assert len(Forecaster.load(tmp_path / "model.onnx").predict(monthly.data)) == 36
    assert signal.getsignal(signal.SIGINT) is handler


def test_a_cluster_gives_the_same_leaderboard_though_workers_are_killed(monthly, whole, monkeypatch):
    with LocalCluster(**CLUSTER) as cluster:
        pids = [worker.pid for worker in cluster.workers.values()]
        with after_the_first_round(monkeypatch, lambda: [os.kill(pid, signal.SIGKILL) for pid in pids]):
            remote = train(monthly.data, scheduler=cluster.scheduler_address, **OPTIONS)
        assert not [name for name in cluster.scheduler.worker_plugins if "fc-edge" in name]
    pd.testing.assert_frame_equal(scores(remote), scores(whole), rtol=1e-4)


def test_a_search_goes_on_here_when_every_worker_has_left(monthly, whole, monkeypatch):
    monkeypatch.setattr(clusters, "PATIENCE", 0.5)
    with (
        LocalCluster(**CLUSTER | {"n_workers": 1}) as cluster,
        after_the_first_round(monkeypatch, lambda: cluster.scale(0)),
    ):
        remote = train(monthly.data, scheduler=cluster.scheduler_address, **OPTIONS)
    pd.testing.assert_frame_equal(scores(remote), scores(whole), rtol=1e-4)


def test_a_trial_that_kills_its_workers_is_a_result_and_no_exception():
    settings = CLUSTER | {"n_workers": 1, "scheduler_kwargs": CLUSTER["scheduler_kwargs"] | {"allowed_failures": 0}}
    with (
        LocalCluster(**settings) as local,
        contextlib.closing(clusters.Cluster(local.scheduler_address, "cpu")) as cluster,
    ):
        cluster.share(0)
        (outcome,) = cluster.map(lambda *_: os._exit(1), [0], stop=lambda: False)
    assert isinstance(outcome, KilledWorker)


def test_it_says_so_when_every_trial_fails(monthly, monkeypatch, caplog):
    def fail(*_):
        raise tf.errors.InternalError(None, None, "libdevice not found")

    monkeypatch.setattr(execution, "advance", fail)
    monkeypatch.setattr(logging.getLogger("fc_trainer"), "propagate", True)
    train(monthly.data, horizon=12, trials=2)
    assert "Every network failed to train (InternalError)" in caplog.text


def test_a_candidate_that_diverges_is_recorded_and_skipped(monthly, monkeypatch):
    def poisoned(*arguments, **sizes):
        return {name: weight * np.nan for name, weight in new_network(*arguments, **sizes).items()}

    monkeypatch.setattr(trials, "new_network", poisoned)
    trained = train(monthly.data, horizon=12, trials=5)
    assert (trained.leaderboard["status"] == "failed: diverged").sum() == 1
    assert not trained.run(monthly.frame.iloc[:96, 1:]).fallback.any()


def test_a_limit_too_short_for_training_still_gives_a_model(monthly):
    trained = train(monthly.data, horizon=12, time_limit=0.01)
    assert len(trained.leaderboard) == 4
    assert trained.card.validation["mase"] < trained.card.validation["seasonal_naive_mase"]


def test_a_refit_keeps_the_settings_and_learns_the_newer_rows(monthly, whole, tmp_path):
    whole.save(tmp_path / "model.onnx")
    newer = monthly.frame[["date", "online", "north", "south"]].assign(extra=1.0)
    refitted = train(newer, refit=tmp_path / "model.onnx", out=tmp_path / "model.onnx")
    assert refitted.card.training["recipe"] == whole.card.training["recipe"] | {
        "plan_shares": pytest.approx(whole.card.training["recipe"]["plan_shares"]),
        "shares": pytest.approx(whole.card.training["recipe"]["shares"]),
    }
    assert (refitted.card.columns, refitted.card.horizon) == (whole.card.columns, 12)
    assert Forecaster.load(tmp_path / "model.onnx").card.training["last_time"] == "2025-12-01"


def test_rounds_grow_with_a_long_search_and_a_set_count_ignores_the_workers():
    counted, timed = (Space(Settings(**options), 100, 100, 3) for options in ({"trials": 999}, {"time_limit": 999}))
    for workers in (1, 64):
        assert [counted.round_size(done, workers) for done in (0, 12, 16, 100, 900)] == [4, 4, 8, 48, 128]
    assert [timed.round_size(900, workers) for workers in (1, 2, 8, 64, 500)] == [4, 4, 16, 128, 128]


def test_a_searched_window_is_trained_resumed_exported_and_refitted(monthly, tmp_path, monkeypatch):
    def die():
        raise SystemExit

    suggest, out = Space.suggest, tmp_path / "model.onnx"
    options = {"horizon": 12, "family": "mlp", "out": out}
    monkeypatch.setattr(Space, "suggest", lambda *arguments: replace(suggest(*arguments), window=32))
    with after_the_first_round(monkeypatch, die), pytest.raises(SystemExit):
        train(monthly.data, trials=5, **options)
    resumed = train(monthly.data, trials=4, **options)
    for model in (resumed, train(monthly.data, refit=out)):
        assert {member["window"] for member in model.card.members} == {32}
        assert model.card.validation["mase"] < model.card.validation["seasonal_naive_mase"]


@pytest.mark.parametrize(
    ("series", "groupings"),
    [(1, "shared"), (8, "joint kmeans optics separate shared som"), (30, "joint shared"), (997, "shared")],
)
def test_a_long_search_tries_the_groupings_that_suit_the_size(series, groupings):
    space, study = Space(Settings(time_limit=600), 100, 100, series), optuna.create_study(sampler=RandomSampler(0))
    assert sorted({space.suggest(study.ask()).grouping for _ in range(100)}) == groupings.split()


def test_networks_from_scratch_try_every_window():
    space, study = Space(Settings(family="lstm"), 100, 100, 3), optuna.create_study(sampler=RandomSampler(0))
    windows = [space.suggest(study.ask()).window for _ in range(30)]
    assert (set(windows[:4]), set(windows[4:])) == ({8}, {8, 32})


def runs_on(values, cutoff):
    problem = define_problem(read_table(pd.DataFrame(values, columns=list("ab"))), 8)
    preprocessor = fit_preprocessor(problem, Layout((), 8), cutoff)
    weights = widen(
        new_network(np.random.default_rng(0), "gru", units=8, **SIZES, window=8, block=8),
        preprocessor.width,
    )
    runs = [
        Run("gru", optimiser.start(weights), np.random.default_rng(steps), 0.01, steps, cutoff) for steps in (20, 5)
    ]
    return runs, make_training_set(problem, preprocessor, cutoff, 1000)


def test_stacked_runs_train_as_lone_ones_do_and_none_learns_from_the_validation_rows():
    values = np.random.default_rng(0).standard_normal((80, 2)).cumsum(0)
    together, training_set = runs_on(values, 60)
    advance(together, training_set, 1.0)
    values[60:] = -values[60:]
    apart, training_set = runs_on(values, 60)
    for stacked, alone in zip(together, apart, strict=True):
        start = alone.weights["mix.kernel"]
        advance([alone], training_set, 1.0)
        assert np.abs(alone.weights["mix.kernel"] - start).max() > 0.01
        np.testing.assert_allclose(stacked.weights["mix.kernel"], alone.weights["mix.kernel"], atol=2e-4)


@pytest.mark.parametrize(("rows", "least", "most"), [(36, 0, 0.1), (3000, 0.6, 1)])
def test_a_better_outsider_earns_its_share_only_with_evidence(rows, least, most):
    rng = np.random.default_rng(0)
    validation = Validation(
        define_problem(read_table(pd.DataFrame(rng.standard_normal((rows, 3)), columns=list("abc"))), 12), 1, 12
    )
    default, outsider = np.full(validation.actual.shape, 0.8), np.zeros(validation.actual.shape)
    assert least < blend(validation, [default, outsider], [1, 0.015])[1] < most
