"""From a latent course to what is recorded: sums or products, floors, ceilings, counts and running totals."""

import numpy as np

from fc_trainer.pretrain.synthetic.calendars import Calendar, Pace
from fc_trainer.pretrain.synthetic.filters import softplus, spread, standardise
from fc_trainer.pretrain.synthetic.sampler import GroupSampler


def observe(pick: GroupSampler, calendar: Calendar, latent: np.ndarray) -> np.ndarray:
    """Values in natural units, from a latent course of any size."""
    calm = calendar.pace == Pace.SLOW
    latent = (latent - latent.mean(1, keepdims=True)) / _local_spread(latent, max(48, 2 * calendar.period))
    rate = pick.log_uniform(0.02, 0.45) if calm else pick.log_uniform(0.04, 1)
    rate = np.minimum(rate, (16 if calm else 9) / (np.ptp(latent, axis=1, keepdims=True) + 1e-6))
    # A floor is measured against the whole course, or a trend would leave most of its series on it.
    bent = softplus((latent / spread(latent) + pick.uniform(-1, 1.5)) * pick.log_uniform(1.5, 10)).round(3)
    capped = 1 / (1 + bent * pick.log_uniform(0.02, 0.4)) + pick.noise() * pick.maybe(0.8, 0.003, 0.04)
    raised = latent - latent.min(1, keepdims=True) + pick.log_uniform(0.3, 150)
    kind = pick.shared(pick.uniform(0, 1), 0.85)
    ceiling = 0.08 if calendar.pace == Pace.INTRADAY else 0.015
    values = np.select(
        [kind < 0.5, kind < (0.53 if calm else 0.61), kind < 0.7, kind > 1 - ceiling],
        [np.exp(latent * rate), bent, latent + pick.uniform(-3, 3), capped],
        raised,
    ).astype(float)

    positive = values.min(1, keepdims=True) >= 0
    counted = (pick.chance(0.12) & positive)[:, 0]
    mean = values[counted] / (values[counted].mean(1, keepdims=True) + 1e-9) * pick.log_uniform(0.3, 3000)[counted]
    values *= pick.log_uniform(1, 1e4)
    values[counted] = pick.counts(mean, pick.log_uniform(3, 1000)[counted])
    summed = (pick.chance(0.015) & positive)[:, 0]
    values[summed] = values[summed].cumsum(1)
    return values


def warp(pick: GroupSampler, latent: np.ndarray) -> np.ndarray:
    """Standardise, and bend some of the series: squashed, stretched, folded or squared."""
    latent = standardise(latent)
    inner = ((latent + pick.uniform(-1, 1)) * pick.log_uniform(0.4, 1.5)).astype(np.float32)
    bent = pick.one_of(np.tanh(inner), np.sinh(inner.clip(-5, 5)), np.abs(inner), inner**2, np.sin(inner))
    return np.where(pick.chance(0.25), standardise(bent), latent)


def _local_spread(values: np.ndarray, rows: int) -> np.ndarray:
    """The standard deviation within stretches of so many rows, which does not grow with the length of a trend."""
    rows = min(rows, values.shape[1])
    stretches = values[:, : values.shape[1] // rows * rows].reshape(len(values), -1, rows)
    return stretches.std(2).mean(1, keepdims=True) + 1e-9
