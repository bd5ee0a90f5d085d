"""Axes, paths, figures and the choice of series."""

import re

import numpy as np
import pandas as pd
import pytest

from fc_trainer.report.axes import number_ticks, time_ticks
from fc_trainer.report.canvas import MOST_POINTS, Canvas
from fc_trainer.report.figures import cycle_name, difference, number
from fc_trainer.report.selection import MOST_LISTED, charted, listed, spread_of


def points(shape):
    return np.array(re.findall(r"-?[\d.]+", shape.path), float).reshape(-1, 2)


@pytest.mark.parametrize(
    ("low", "high"), [(0, 1), (-35, 12), (4e9, 4e9 + 30), (1e-9, 3e-9), (0.99991, 0.99999), (1e20, 1.00001e20)]
)
def test_each_tick_says_its_own_value(low, high):
    ticks = number_ticks(low, high)
    assert 3 <= len(ticks) <= 8
    for value, label in ticks:
        assert float(label.replace(",", "")) == pytest.approx(value, rel=0, abs=(high - low) / 1000)


@pytest.mark.parametrize(
    ("times", "first"),
    [
        (pd.date_range("2020-11-01", periods=48, freq="MS"), (2, "2021")),
        (pd.date_range("2024-03-29 22:00", periods=96, freq="h", tz="Europe/Berlin"), (2, "30 Mar")),
        (pd.date_range("2024-01-01 09:59:50", periods=40, freq="s"), (1, "09:59:51")),
        (pd.Index(range(90, 290, 5)), (2, "100")),
    ],
)
def test_time_ticks_fall_where_a_period_begins(times, first):
    assert time_ticks(times)[0] == first


def test_a_gap_breaks_a_line_and_a_lone_reading_is_a_dot():
    canvas = Canvas((0, 5), (0, 10), [], [], (108, 100))
    canvas.line("actual", np.arange(6), np.array([0, 10, np.nan, 5, np.nan, np.nan]))
    assert canvas.shapes == [("line actual", "M4 100 24 0"), ("line dot actual", "M64 50h0")]


def test_a_long_line_is_thinned_and_keeps_its_peak():
    canvas, values = Canvas((0, 40_000), (0, 10), [], [], (108, 100)), np.zeros(40_000)
    values[12_345] = 9
    canvas.line("actual", np.arange(40_000), values)
    drawn = points(canvas.shapes[0])
    assert len(drawn) <= MOST_POINTS
    assert drawn[drawn[:, 1].argmin()] == pytest.approx([4 + 12_345 / 400, 10], abs=0.5)


def test_a_band_of_one_step_has_a_width():
    canvas = Canvas((0, 10), (0, 10), [], [], (108, 100))
    canvas.band("inner", np.array([5]), np.array([2.0]), np.array([6.0]))
    assert np.ptp(points(canvas.shapes[0]), 0) == pytest.approx([8, 40])


def test_figures_read_plainly():
    assert [number(value) for value in (0, 100, 0.012345, -26.84, 1234567.8)] == [
        "0",
        "100",
        "0.0123",
        "-26.8",
        "1,234,568",
    ]
    assert [difference(gain) for gain in (0.25, 0.001, -0.5)] == ["25% smaller", "the same", "50% larger"]
    assert cycle_name(5, pd.bdate_range("2024-01-01", periods=30)) == "a week"
    assert cycle_name(5, pd.date_range("2024-01-01", periods=30)) is None


def test_the_worst_series_are_always_shown():
    gains, sizes = np.linspace(0.5, -0.5, 2000), np.arange(2000.0) % 700
    gains[5], gains[6] = np.nan, -np.inf
    shown = charted(gains, sizes)
    assert (shown[6], shown[0], shown[699]) == (
        "among the worst results",
        "among the best results",
        "among the largest",
    )
    assert listed(gains)[:2] == [6, 1999]
    assert len(listed(gains)) == MOST_LISTED
    assert sum(count for _, count in spread_of(gains)) == 1999
