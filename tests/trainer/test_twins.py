"""Gaps that are filled from a series' twins."""

import numpy as np
import pytest
import tensorflow as tf

from fc_trainer.pipeline.clean import clean
from fc_trainer.pipeline.peers import Mix
from fc_trainer.pipeline.twins import ROWS, filled_from_twins


def silent_beside_a_peer(noise, correlation, gain=1.0):
    """The readings of a walk and its peer, and their window. The walk lacks eight rows, and its peer one of those."""
    rng = np.random.default_rng(0)
    walk = rng.standard_normal(300).cumsum()
    raw = np.column_stack([walk + noise * rng.standard_normal(300), 50 + gain * walk])
    raw[-8:, 0] = raw[-3, 1] = np.nan
    window = clean(tf.constant(raw), seasons=(), level=np.zeros(2), spread=np.full(2, 100.0))
    peers = Mix.weighing(np.array([[1], [0]]), np.full((2, 1), correlation, np.float32))
    return raw, window, filled_from_twins(window, peers)


@pytest.mark.parametrize("gain", [3, -2])
def test_the_gaps_are_those_of_a_least_squares_line(gain):
    raw, before, after = silent_beside_a_peer(0.1, 0.95 * np.sign(gain), gain)
    line = np.polyval(np.polyfit(raw[-ROWS:-8, 1], raw[-ROWS:-8, 0], 1), raw[-8:, 1])
    filled = np.where(after.weight > 0, after.values.numpy() * after.scale.numpy() + after.centre.numpy(), np.nan)
    np.testing.assert_allclose(filled[-8:, 0], line, atol=1e-3)
    np.testing.assert_array_equal(after.values[:-8], before.values[:-8])


@pytest.mark.parametrize(("noise", "correlation", "gain"), [(0.1, 0.6, 1), (0.1, 0.95, 0)])
def test_a_loose_peer_or_one_that_has_stopped_following_fills_nothing(noise, correlation, gain):
    _, before, after = silent_beside_a_peer(noise, correlation, gain)
    np.testing.assert_array_equal(after.weight, before.weight)
