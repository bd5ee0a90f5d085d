"""Ties within a group beyond shared shocks: followers, mirrors, totals, and neighbours that have no tie at all."""

import numpy as np

from fc_trainer.pretrain.synthetic.filters import approach, delay, roughness
from fc_trainer.pretrain.synthetic.sampler import GroupSampler


def relate(rng: np.random.Generator, values: np.ndarray, group: int) -> np.ndarray:
    """A copy of `[series, rows]` in which the last members of some groups are made from the others, or swapped."""
    values = values.copy()
    if group == 1:
        return values
    groups = values.reshape(-1, group, values.shape[1])
    luck = np.where(np.isnan(groups).any((1, 2)), 1, rng.random(len(groups)))
    followed, summed = luck < 0.08, (luck >= 0.08) & (luck < 0.11) & (group > 2)
    for member in range(group // 2, group) if followed.any() else ():
        pick = GroupSampler(rng, int(followed.sum()), 1, values.shape[1])
        groups[followed, member] = _follower(pick, groups[followed, 0])
    groups[summed, -1] = groups[summed, :-1].sum(1)
    strangers = np.flatnonzero(rng.random(len(values)) < 0.08)
    values[strangers] = values[rng.permutation(strangers)]
    return values


def _follower(pick: GroupSampler, leader: np.ndarray) -> np.ndarray:
    """The leader some rows late, perhaps smoothed or upside down, with noise of its own."""
    late = delay(leader, pick.maybe(0.75, 1, 13))
    late = np.where(pick.chance(0.3), approach(late, pick.log_uniform(0.5, 8)), late)
    size = pick.log_uniform(0.05, 1) * roughness(leader) / (np.abs(leader).mean(1, keepdims=True) + 1e-9)
    noise = size.clip(max=0.3) * pick.red_noise(0.2, 10)
    positive = leader.min(1, keepdims=True) >= 0
    late = np.where(positive, late * np.exp(noise), late + noise * np.abs(leader).mean(1, keepdims=True))
    # A mirror of steep growth would be flat beside its own size, so only steady series have one.
    steady = late.max(1, keepdims=True) < 20 * np.median(np.abs(late), axis=1, keepdims=True)
    mirrored = late.max(1, keepdims=True) * pick.uniform(1, 2) - late
    return np.where(pick.chance(0.25) & steady, mirrored, late) * pick.log_uniform(0.3, 3)
