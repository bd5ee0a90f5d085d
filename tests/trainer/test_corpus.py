"""The corpus of real series: its file, its recipes, and a build from a small repository made here."""

import gzip
import os
import pickle
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fc_trainer.pretrain.corpus import store
from fc_trainer.pretrain.corpus.build import build, seasons
from fc_trainer.pretrain.corpus.formats import pickled_array, r_table
from fc_trainer.pretrain.corpus.reshape import LONGEST_GAP, readings, spaced, without_long_gaps
from fc_trainer.pretrain.corpus.sources import Recipe, sources

NAN = np.nan
DAYS = pd.date_range("2020-01-01", periods=20)


def stored(values, folder):
    store.save(folder / "corpus.npz", [store.RealSet("a/b/D", "a", values, (7, 364), True, False, 0.5)])
    return store.load(folder / "corpus.npz")[0]


def followed(table, folder, step="D", **keys):
    table.to_csv(folder / "table.csv", index=False)
    recipe = Recipe("table", ["*.csv"], [step], **keys)
    return spaced(*readings(recipe, folder), recipe, step)


def test_stored_readings_and_gaps_come_back_exactly(tmp_path):
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(5000, 4)) * [1e-6, 1, 1e12, NAN]).astype(np.float32)
    values[rng.random(values.shape) < 0.1] = NAN
    real = stored(values, tmp_path)
    assert_array_equal(real.values, values, strict=True)
    assert real._replace(values=None) == ("a/b/D", "a", None, (7, 364), True, False, 0.5)


def test_a_series_with_too_many_values_keeps_its_zeros_its_peak_and_its_detail(tmp_path):
    values = np.random.default_rng(0).standard_t(2, (2 * store.LEVELS, 1)).astype(np.float32)
    values[::10] = 0
    back = stored(values, tmp_path).values
    assert not back[::10].any()
    assert back.max() == values.max()
    assert np.abs(back - values).max() < np.ptp(values) / 30_000
    assert np.abs(back - values).mean() < 1e-3


def test_a_long_table_in_any_order_gets_a_column_a_label_and_gaps_for_codes_and_absent_rows(tmp_path):
    expected = np.arange(40.0).reshape(20, 2)
    table = pd.DataFrame({"day": DAYS.repeat(2), "site": ["a", "b"] * 20, "flow": expected.flatten()})
    table.loc[3, "flow"] = -9999
    expected[1, 1] = expected[4] = NAN
    table = table.drop([8, 9]).sample(frac=1, random_state=0)
    assert_array_equal(followed(table, tmp_path, time=["day"], by=["site"]), expected)


@pytest.mark.parametrize(("fill", "between"), [("gap", NAN), ("zero", 0), ("last", 5)])
def test_an_empty_step_means_what_the_recipe_says(tmp_path, fill, between):
    table = pd.concat([pd.DataFrame({"day": DAYS, "sold": sold}).drop(4) for sold in (range(20), 2)])
    values = followed(table, tmp_path, time=["day"], aggregate="sum", fill=fill)
    assert_array_equal(values[2:6, 0], [4, 5, between, 7])


def test_a_counter_gives_its_increases_and_a_gap_where_it_is_reset(tmp_path):
    table = pd.DataFrame({"meter": [*np.cumsum(range(15)), 0, 2]})
    assert_array_equal(followed(table, tmp_path, counter=True)[:, 0], [*range(1, 15), NAN, 2])


def test_unrelated_series_start_together_and_short_or_constant_ones_go(tmp_path):
    table = pd.DataFrame(
        {"early": range(20), "late": [NAN] * 5 + [*range(15)], "flat": 1, "short": [1, 2] + [NAN] * 18}
    )
    values = followed(table, tmp_path, related=False)
    assert_array_equal(values.T, [range(20), [*range(15)] + [NAN] * 5])


def test_a_long_outage_is_shortened_and_the_ends_are_trimmed():
    values = np.array([NAN, 1] + [NAN] * 3 * LONGEST_GAP + [2, NAN])[:, None]
    assert_array_equal(without_long_gaps(values)[:, 0], [1] + [NAN] * LONGEST_GAP + [2])


def test_a_competition_series_is_its_training_rows_and_then_its_test_rows():
    labels = {key: np.array([key]) for key in ("sn", "period", "type", "description")}
    assert r_table({"N1": labels | {"x": np.array([1, 2]), "xx": np.array([3])}})["value"].tolist() == [1, 2, 3]


def test_a_pickle_gives_its_array_and_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    array = np.arange(12.0).reshape(2, 6)
    data = pickle.dumps([MakesFolder(), np.arange(99), array], protocol=3)
    assert_array_equal(pickled_array(data), array.T)
    assert_array_equal(pickled_array(gzip.compress(data)), array.T)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("step", "expected"),
    [("YS", ()), ("W", (52,)), ("D", (7, 364)), ("1h", (24, 168)), ("5min", (288, 2016)), ("1min", (1440,))],
)
def test_seasons_are_the_cycles_of_the_calendar(step, expected):
    assert seasons(step) == expected


@pytest.fixture
def listing(tmp_path, monkeypatch):
    """A list of one source, whose repository is a folder. Its file has changed since the pinned commit."""
    origin = tmp_path / "origin/town/meters.git"
    origin.mkdir(parents=True)
    (tmp_path / "config").write_text(
        f'[user]\nname = test\nemail = test@example.com\n[url "{(tmp_path / "origin").as_uri()}/"]\n'
        "insteadOf = https://github.com/\n[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))

    def git(*arguments):
        return subprocess.check_output(["git", "-C", origin, *arguments], text=True).strip()

    git("init", "--quiet")
    for scale in (1, 100):
        pd.DataFrame({"load": np.arange(480) * scale}).to_csv(origin / "load.csv", index=False)
        git("add", ".")
        git("commit", "--quiet", "--message", "Add readings")
    (tmp_path / "sources.toml").write_text(
        '[town]\ncredit = "A town"\nlicence = "CC0"\nrepository = "town/meters"\nheld_out = true\n'
        '[town.load]\nfiles = ["*.csv"]\nsteps = ["1h", "D"]\n'
        f'[commits]\n"town/meters" = "{git("rev-parse", "HEAD~")}"\n'
    )
    return tmp_path / "sources.toml"


def test_a_build_reads_the_pinned_commit_and_resumes_without_the_repository(tmp_path, listing):
    hours, days = store.load(build(tmp_path / "corpus", listing))
    assert_array_equal(hours.values[:, 0], np.arange(480))
    assert_array_equal(days.values[:, 0], np.arange(480).reshape(20, 24).mean(axis=1))
    assert days._replace(values=None) == ("town/load/D", "town", None, (7, 364), True, True, 2**-0.5)

    shutil.rmtree(tmp_path / "origin")
    listing.write_text(listing.read_text().replace('"D"', '"3h"'))
    assert [real.seasons for real in store.load(build(tmp_path / "corpus", listing))] == [(24, 168), (8, 56)]


def test_a_file_that_is_not_there_is_named(tmp_path, listing):
    listing.write_text(listing.read_text().replace("*.csv", "gone.csv"))
    with pytest.raises(RuntimeError, match=r"Could not get gone\.csv from town/meters"):
        build(tmp_path / "corpus", listing)


def test_every_source_is_pinned_and_has_its_credit_and_licence_on_the_data_page():
    page = (Path(__file__).parents[2] / "models/gru-prior-data.md").read_text(encoding="utf-8")
    rows = {row.split("`")[1]: row for row in page.splitlines() if row.startswith("| `")}
    assert rows.keys() == {source.name for source in sources()}
    for source in sources():
        assert re.fullmatch("[0-9a-f]{40}", source.commit)
        assert all(text in rows[source.name] for text in (source.credit, source.licence, source.repository))
        assert rows[source.name].endswith("| yes |") == source.held_out
