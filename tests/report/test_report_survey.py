"""The survey finds what was planted, and nothing where there is only noise."""

import numpy as np
import pytest

from fc_trainer.report import survey as limits
from fc_trainer.report.survey import Gaps, survey

pytestmark = pytest.mark.filterwarnings("error")
ROW = np.arange(480)[:, None]


def noise(columns):
    return np.random.default_rng(0).standard_normal((len(ROW), columns))


def seasonal(columns):
    return 100 + 0.05 * ROW + 20 * np.sin(2 * np.pi * ROW / 12) + 60 * (ROW % 12 == 11) + noise(columns)


@pytest.mark.parametrize(
    ("values", "seasons"),
    [
        (noise(20), []),
        (seasonal(20), [12]),
        (4e9 + 3.0 * ROW + np.zeros(2), [12]),
        (np.full((480, 2), 0.1), [12]),
    ],
    ids=["noise", "a shared season and trend", "meters", "constants"],
)
def test_ordinary_series_have_no_outliers_shifts_or_pairs(values, seasons):
    found = survey(values, seasons)
    assert (found.gaps, found.outliers, found.shifts, found.pairs) == ([], [], [], [])


def test_random_walks_seldom_seem_to_shift_or_to_have_a_season():
    found = survey(noise(400).cumsum(0), [12])
    assert len(found.shifts) <= 8
    assert found.seasons[12] <= 20


def test_chance_agreements_among_many_short_series_are_not_reported():
    assert survey(noise(400)[:36], [12]).pairs == []


def test_a_season_is_counted_only_where_it_is():
    faint = 0.6 * np.sin(2 * np.pi * ROW / 12) + noise(1)
    values = np.hstack([seasonal(2), faint, noise(10), np.full((480, 1), 0.1)])
    assert survey(values, [12, 300]).seasons == {12: 3, 300: None}


def test_gaps_are_counted_with_the_longest_of_each_column():
    values = seasonal(3)
    values[[0, 50, 51, 52], 0] = values[-10:, 2] = np.nan
    assert survey(values, [12]).gaps == [Gaps(2, 10, 10, 470), Gaps(0, 4, 3, 50)]


def test_an_outlier_is_found_though_it_is_lower_than_the_seasonal_peak():
    values = seasonal(3)
    usual = values[200, 1]
    values[200, 1] += 25
    (found,) = survey(values, [12]).outliers
    assert (found.column, found.number, found.row, found.reading) == (1, 1, 200, usual + 25)
    assert found.usual == pytest.approx(usual, abs=3)


@pytest.mark.parametrize("change", [15, -15])
def test_a_shift_is_placed_at_its_first_row(change):
    values = seasonal(3)
    values[310:, 2] += change
    (found,) = survey(values, [12]).shifts
    assert (found.column, found.row) == (2, 310)
    assert found.after - found.before == pytest.approx(change, abs=3)


def test_correlations_match_numpy_on_the_changes_that_both_columns_have():
    values = noise(4)
    values[:, 3] -= 2 * values[:, 1]
    values[:100, 3] = np.nan
    (found,) = survey(values, []).pairs
    assert (found.first, found.second) == (1, 3)
    assert found.correlation == pytest.approx(np.corrcoef(np.diff(values[100:, [1, 3]].T))[0, 1], abs=1e-3)


def test_rows_keep_their_numbers_when_only_the_last_are_searched(monkeypatch):
    monkeypatch.setattr(limits, "MOST_CELLS", 600)
    values = seasonal(2)
    values[400, 0] += 50
    values[350:, 1] += 30
    found = survey(values, [12])
    assert (found.rows, found.outliers[0].row, found.shifts[0].row) == (300, 400, 350)


def test_eight_rows_and_a_nearly_empty_column_raise_nothing():
    values = noise(2)[:8]
    values[1:, 1] = np.nan
    found = survey(values, [4])
    assert (found.gaps, found.outliers, found.shifts, found.pairs) == ([Gaps(1, 7, 7, 1)], [], [], [])
    assert not found.shifts_sought
