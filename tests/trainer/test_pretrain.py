"""The windows that the prior learns from, and the run that makes it."""

import numpy as np
import pytest
import tensorflow as tf

from fc_runtime.errors import InputError
from fc_trainer.networks.head import network
from fc_trainer.pipeline.clean import clean
from fc_trainer.pipeline.features.inputs import NAMES, features
from fc_trainer.pipeline.layout import LAG_COUNT, Layout
from fc_trainer.pipeline.peers import Mix, Peers
from fc_trainer.pretrain import programs, real, rounds, run
from fc_trainer.pretrain.corpus.store import RealSet, save
from fc_trainer.pretrain.development import Development, Score
from fc_trainer.pretrain.draw import Draw
from fc_trainer.pretrain.recipe import Recipe
from fc_trainer.pretrain.synthetic.surprises import surprised
from fc_trainer.pretrain.windows import SLOT, cut
from fc_trainer.prior import Prior, load_prior, save_prior


def waves(rng, rows, count, period=12):
    shared = rng.standard_normal((rows, 1)).cumsum(0)
    return (
        100 + 10 * np.sin(2 * np.pi * np.arange(rows) / period)[:, None] + shared + rng.standard_normal((rows, count))
    )


def real_set(values, name="waves", *, held_out=False, seasons=(12,)):
    return RealSet(name, name, values.astype(np.float32), seasons, True, held_out, 1.0)


@pytest.mark.parametrize("seasons", [(), (2,), (4,), (12,), (52,), (7, 364), (24, 168), (288, 2016), (2880,), (3, 6)])
def test_every_layout_has_its_lags_within_its_context_and_a_lag_for_each_step(seasons):
    layout = Layout(seasons, 48)
    assert len(layout.lags) == LAG_COUNT == len(layout.traits)
    assert 0 < layout.lags.min() < layout.lags.max() < layout.context <= layout.lags.max() + 227 + layout.season
    assert layout.context % layout.season == 0
    assert {*seasons} <= {*layout.lags}
    assert ((layout.lags >= 48) & (layout.lags % layout.season == 0)).any()


@pytest.mark.parametrize("seed", range(20))
def test_a_window_stays_within_its_own_series_and_its_peers_within_its_group(seed):
    rng = np.random.default_rng(seed)
    rows, width = int(rng.integers(20, 3000)), int(rng.integers(1, 30))
    values = np.where(rng.random((rows, width)) < rng.choice([0, 0.5]), np.nan, waves(rng, rows, width))
    draw = real.real(rng, real_set(values, seasons=[(), (12,), (24, 168)][seed % 3]))
    windows, rows = cut(rng, draw, 3, 2), len(draw.values)
    origin, history, silence, steps, _ = windows.places.reshape(-1, 5).T
    assert ((origin - history) // rows == (origin + steps - 1) // rows).all()
    assert ((silence < history) & (origin + steps <= SLOT)).all()
    place, used = np.arange(16)[:, None, None] % 8, windows.correlation != 0
    assert ((windows.others // draw.group == place // draw.group) & (windows.others != place) | ~used).all()


def test_restless_windows_come_more_often_after_large_errors():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((2000, 8)) * np.where(np.arange(2000) // 100 % 2, 5, 1)[:, None]
    for restless, share in ((0, 0.5), (1, 0.8)):
        origins = cut(rng, Draw(values, (), 1), 100, 4, restless=restless, as_it_is=True).places[..., 0] % 2000
        assert (origins // 100 % 2).mean() == pytest.approx(share, abs=0.06)


def test_windows_follow_a_surprise_that_lasts_for_two_rows_at_most_or_for_good():
    rng = np.random.default_rng(0)
    draw, row = surprised(rng, Draw(values := waves(rng, 400, 200), (12,), 4))
    changed = (draw.values != values).sum(0)
    assert (draw.values[:row] == values[:row]).all()
    assert set(changed) == {1, 2, 400 - row}
    since = cut(rng, draw, 8, 4, just_after=row).places[..., 0] % 400 - row
    assert 1 == since.min() < np.median(since) < 20 < since.max() < 100


@pytest.fixture(scope="module")
def weights():
    return programs.as_weights(load_prior(NAMES))


def test_pretraining_sees_what_a_forecast_does(weights):
    rng, layout = np.random.default_rng(0), Layout((12,), 48)
    values = np.where(rng.random((200, 8)) < 0.1, np.nan, waves(rng, 200, 8))
    windows = cut(rng, Draw(values, (12,), 8), 1, 1, as_it_is=True)
    taught = programs.forecast(weights, windows, programs.kept(Recipe())).numpy()

    origin = windows.places[0, 0, 0]
    history = np.pad(values[:origin], ((layout.context - origin, 0), (0, 0)), constant_values=np.nan)
    window = clean(tf.constant(history), seasons=(12,), level=np.full(8, 100.0), spread=np.full(8, 30.0))
    peers = Peers(*(Mix.weighing(windows.others[0, :, way], windows.correlation[0, :, way]) for way in range(2)))
    inputs, anchor, unit = features(window, layout, peers, tf.zeros((8, 0)))
    standard = (anchor + unit * network("gru", load_prior(NAMES).network, inputs, 48)).numpy()
    served = standard * window.scale.numpy()[:, None] + window.centre.numpy()[:, None]
    packed_over_own = np.nanmean(windows.values[0, : values.size].reshape(8, -1), 1) / np.nanmean(values, 0)
    np.testing.assert_allclose(taught / packed_over_own[:, None], served, atol=0.02)


def test_the_development_score_is_one_for_seasonal_naive_and_held_out_sets_are_never_drawn(tmp_path):
    rng = np.random.default_rng(0)
    sets = [real_set(waves(rng, 200, 3), "kept back", held_out=True), real_set(waves(rng, 200, 3), "taught")]
    development = Development(sets)
    naive = development.of_quantiles(np.repeat(development.naive[..., None], 9, 2))
    assert naive == {"kept back": pytest.approx(Score(1, 1, 0), abs=0.01)}
    save(tmp_path / "corpus.npz", sets)
    assert [each.name for each in rounds._training_sets(tmp_path / "corpus.npz")[0]] == ["taught"]


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path):
    save(corpus := tmp_path / "corpus.npz", [real_set(waves(np.random.default_rng(0), 200, 3))])
    recipe = Recipe(rounds=2, batches=2, draws=2, groups=1, hidden=32, units=4)

    def stop_after_one(_done, _loss):
        raise KeyboardInterrupt

    whole = run.pretrain(recipe, corpus, tmp_path / "whole.npz", lambda *_: None).weights
    with pytest.raises(KeyboardInterrupt):
        run.pretrain(recipe, corpus, tmp_path / "parts.npz", stop_after_one)
    with pytest.raises(InputError, match="other settings"):
        run.pretrain(recipe._replace(seed=recipe.seed + 1), corpus, tmp_path / "parts.npz", stop_after_one)
    done = []
    resumed = run.pretrain(recipe, corpus, tmp_path / "parts.npz", lambda number, _: done.append(number)).weights
    assert done == [2]
    for name, start in programs.start(recipe).weights.items():
        np.testing.assert_array_equal(resumed[name], whole[name])
        assert (whole[name] != start).any(), name


def test_the_shipped_prior_has_the_recipes_shapes_and_saving_keeps_it_as_it_is(weights, tmp_path):
    assert {name: each.shape for name, each in programs.start(Recipe()).weights.items()} == {
        name: each.shape for name, each in weights.items()
    }
    save_prior(tmp_path / "prior.npz", load_prior(NAMES), NAMES)
    with np.load(tmp_path / "prior.npz") as saved:
        for part, kept in zip(Prior._fields, load_prior(NAMES), strict=True):
            for name, weight in kept.items():
                np.testing.assert_array_equal(saved[f"{part}/{name}"], weight)


def test_the_prior_refuses_features_that_it_was_not_trained_on():
    assert len(set(NAMES)) == len(NAMES) == len(load_prior(NAMES).network["input.kernel"])
    with pytest.raises(RuntimeError, match="moon phase"):
        load_prior((*NAMES[:-1], "moon phase"))
    with pytest.raises(RuntimeError, match="their order"):
        load_prior(NAMES[::-1])
