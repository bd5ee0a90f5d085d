"""What sensors, networks and clerks do to a series: rounding, stuck and wild readings, error codes and gaps."""

import numpy as np

from fc_trainer.pretrain.synthetic.filters import approach, hold, quantise
from fc_trainer.pretrain.synthetic.sampler import GroupSampler

_ERROR_CODES = (0, 0, 0, 0, -1, -99, -127, -999, -9999, 85, 999, 9999, 65535, 2**31 - 1)


def damage(rng: np.random.Generator, values: np.ndarray, group: int, faults: float) -> np.ndarray:
    """A damaged copy of `[series, rows]`. `faults` scales the share of the groups whose readings go wrong."""
    values = values.copy()
    for share, harm in (
        (0.35 * faults, _rounded),
        (0.025 * faults, _stuck),
        (0.07 * faults, _wild),
        (0.025 * faults, _coded),
        (0.1, _lone_gaps),
        (0.14, _outages),
    ):
        hit = rng.random(len(values) // group) < share
        if hit.any():
            members = np.repeat(hit, group)
            pick = GroupSampler(rng, int(hit.sum()), group, values.shape[1])
            values[members] = np.where(pick.chance(0.85), harm(pick, values[members]), values[members])
    return values


def _rounded(pick: GroupSampler, values: np.ndarray) -> np.ndarray:
    step = np.quantile(_recent_change(values), 0.2, axis=1, keepdims=True) * pick.log_uniform(0.04, 2.5) + 1e-9
    whole = (np.nan_to_num(values) % 1 == 0).all(1, keepdims=True)
    return quantise(values, ~whole * 10 ** np.log10(step).round())


def _stuck(pick: GroupSampler, values: np.ndarray) -> np.ndarray:
    """The last reading is repeated, for a spell or because the sensor reports less often than it is read."""
    spells = pick.switch(pick.log_uniform(80, 1500), pick.log_uniform(3, 60))
    stale = pick.time % pick.log_uniform(2, 7).astype(int) > 0
    return hold(values, ~np.where(pick.chance(0.8), spells, stale))


def _wild(pick: GroupSampler, values: np.ndarray) -> np.ndarray:
    """Readings of a row or two that are far off: by a few ordinary changes or by hundreds, or by a slipped digit."""
    wild = pick.luck() < pick.log_uniform(0.001, 0.02)
    wild |= np.roll(wild, 1, 1) & (pick.luck() < 0.15)
    size = (_recent_change(values) + 0.002 * np.abs(values)) * pick.log_uniform(4, 100) * np.exp(0.7 * pick.noise())
    moved = values + np.where(pick.luck() < pick.uniform(0.2, 1.5), size, -size)
    moved = np.where(np.nan_to_num(values).min(1, keepdims=True) >= 0, np.maximum(moved, 0), moved)
    slipped = values * pick.one_of(0.1, 10.0, 100.0, 1000.0)
    return np.where(wild, np.where(pick.chance(0.85), moved, slipped), values)


def _coded(pick: GroupSampler, values: np.ndarray) -> np.ndarray:
    failed = pick.switch(pick.log_uniform(100, 1500), 1 + pick.maybe(0.3, 0.5, 12), 0.7)
    return np.where(failed, pick.one_of(*_ERROR_CODES), values)


def _lone_gaps(pick: GroupSampler, values: np.ndarray) -> np.ndarray:
    return np.where(pick.events(pick.log_uniform(0.004, 0.45)), np.nan, values)


def _outages(pick: GroupSampler, values: np.ndarray) -> np.ndarray:
    length = pick.log_uniform(2, min(70, pick.rows / 10))
    return np.where(pick.switch(length * pick.log_uniform(4, 60), length, 0.8), np.nan, values)


def _recent_change(values: np.ndarray) -> np.ndarray:
    """The mean change over three rows of late, so that harm keeps in proportion as a series grows."""
    filled = hold(values, ~np.isnan(values))
    change = np.nan_to_num(np.abs(filled[:, 3:] - filled[:, :-3]))
    return np.abs(approach(np.pad(change, ((0, 0), (3, 0)), "reflect"), 60))
