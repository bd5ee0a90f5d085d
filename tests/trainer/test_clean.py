"""Which readings are believed, and how a window is scaled and filled."""

import numpy as np
import pytest
import tensorflow as tf

from fc_trainer.pipeline.clean import clean, usual_spread


def believed(rows):
    column = np.array(rows, float)[:, None]
    window = clean(tf.constant(column), seasons=(12,), level=np.nanmedian(column, 0), spread=usual_spread(column, 12))
    return window.weight.numpy()[:, 0] == 1


def around(level, noise, rows=48):
    return level + noise * np.random.default_rng(0).standard_normal(rows)


@pytest.mark.parametrize("row", [9, -2, -1])
@pytest.mark.parametrize(
    ("level", "noise", "reading"),
    [(100, 2, 500), (100, 2, 204), (970, 20, 0), (970, 20, -3), (-40, 1, -200), (0, 0, 50)],
)
def test_a_peak_or_a_jump_seen_once_is_a_reading(level, noise, reading, row):
    rows = around(level, noise)
    rows[row] = reading
    assert believed(rows).all()


@pytest.mark.parametrize("row", [9, -1])
@pytest.mark.parametrize(
    ("level", "noise", "code"),
    [(20, 1, 999), (20, 1, -127), (1013, 5, 9999), (1013, 5, -999), (0, 0, 65535), (5, 1, np.inf)],
)
def test_an_error_code_is_a_gap(level, noise, code, row):
    rows = around(level, noise)
    rows[row] = code
    assert np.flatnonzero(~believed(rows)).tolist() == [row % 48]


def test_any_level_is_believed_from_its_third_row():
    assert not believed([*around(20, 1, 46), 5000, 5001])[-2:].any()
    assert believed([*around(20, 1, 45), 5000, 5001, 5002]).all()
