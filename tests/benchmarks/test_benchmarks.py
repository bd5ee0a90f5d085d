"""What `make benchmarks` writes, and how it scores."""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_pinball_loss

import harness
import sections
import suite

DOCS = Path(__file__).parents[2] / "docs"
PAGE = "Before\n<!-- benchmark: a -->\nold\n<!-- end -->\nBetween\n<!-- benchmark: a-b -->\nother\n<!-- end -->\n"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHMARK_CACHE", str(tmp_path / "cache"))
    harness.cache_folder.cache_clear()


def test_each_section_has_one_place_in_the_docs_and_each_place_a_script():
    marked = [name for page in DOCS.glob("*.md") for name in re.findall("benchmark: (.+) -->", page.read_text("utf-8"))]
    assert sorted(marked) == sorted(sections.SECTIONS)
    assert all((harness.ROOT / "benchmarks" / command.split()[0]).exists() for command in sections.SECTIONS.values())


@pytest.mark.parametrize("code", [0, 1, harness.ABSENT])
def test_only_a_benchmark_that_succeeds_replaces_its_own_table(tmp_path, code):
    (page := tmp_path / "page.md").write_text(PAGE)
    assert (
        sections.update("a", [sys.executable, "-c", rf"print(r'| \1 |'); raise SystemExit({code})"], tmp_path) == code
    )
    assert page.read_text() == (PAGE if code else PAGE.replace("old", f"\n| \\1 |\n\n{sections.provenance('a')}\n"))


def test_a_result_is_worked_out_once_and_a_failure_is_not_kept():
    with pytest.raises(ZeroDivisionError):
        harness.cached("some/0.5", lambda: 1 / 0)
    assert [harness.cached("some/0.5", lambda each=each: each) for each in (1, 2)] == [1, 1]


def test_the_suite_scores_each_series_alike_and_leaves_out_gaps():
    rng, origins = np.random.default_rng(0), np.array([30, 35])
    values = rng.normal(0, [1, 100], (40, 2))
    quantiles = np.sort(rng.normal(0, [[1], [100]], (2, 5, 2, 9)))
    values[-1, 1], expected = np.nan, []
    for series, rows in enumerate((10, 9)):
        actual, own = values[30:, series][:rows], quantiles[:, :, series].reshape(10, 9)[:rows]
        losses = [2 * mean_pinball_loss(actual, own[:, at], alpha=level) for at, level in enumerate(suite.DECILES)]
        expected.append(np.array([losses[4], np.mean(losses)]) / pd.Series(values[:30, series]).diff(3).abs().mean())
    scores = suite.scores(values, origins, 3, quantiles)
    assert [scores["mase"], scores["sql"]] == pytest.approx(np.mean(expected, 0))


def test_the_suite_names_each_task_that_is_lost_and_to_whom(capsys):
    ours = pd.DataFrame({"mase": [1.0, 3.0, 4.4], "sql": 1.0, "cover80": 0.8, "kilobytes": 1, "cores": 2}, list("abc"))
    theirs = {"seasonal_naive": [4.0, 4.0, 4.0], "chronos_2": [2.0, 2.0, 8.0]}
    peers = pd.DataFrame(theirs, pd.Index(list("abc"), name="task")).reset_index().melt("task", None, "model", "mase")
    suite.report(ours, peers.assign(sql=1.0, cover80=0.8))
    printed = capsys.readouterr().out
    assert f"| fc-edge | **{(13.2 / 64) ** (1 / 3):.3f}** |" in printed
    assert "loses on 2 of 3 tasks**: b (50.0% behind Chronos-2), c (10.0% behind seasonal naive)." in printed
