"""What a regression on the calendar and on covariates leaves behind, on a plain, square-root or log scale."""

import numpy as np

from fc_trainer.pretrain.synthetic.calendars import Calendar, Pace
from fc_trainer.pretrain.synthetic.filters import approach, decay, hold, look_up
from fc_trainer.pretrain.synthetic.general import echo
from fc_trainer.pretrain.synthetic.sampler import GroupSampler
from fc_trainer.pretrain.synthetic.seasons import clock, days_off, fixed_season


def leftovers(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """Correlated errors whose size follows the time of day, about a level that is near zero or drifts."""
    period, span = calendar.period, max(calendar.period, 8)
    pattern = fixed_season(pick, period)
    errors = pick.log_uniform(0.08 if calendar.pace >= Pace.INTRADAY else 0.4, 1.5) * pick.fat_tailed()
    quick = approach(pick.red_noise(0.7, span / 1.5), pick.log_uniform(0.1, 0.2 + span / 20))
    errors += pick.maybe(0.9 if period >= 20 else 0.6, 0.3, 1.5) * quick
    errors += pick.maybe(0.7, 0.15, 1) * pick.red_noise(span / 2, 6 * span)
    if period > 1:  # The same hours are missed in the same way for some days.
        smooth = approach(pick.normal(), 0.1 + period / 15) * (1 + period / 8) ** 0.5
        errors += pick.maybe(0.55, 0.2, 1) * echo(smooth, period, pick.uniform(0.3, 0.95), unit=True)
    missed = pick.switch(span * pick.log_uniform(8, 60), period if calendar.pace == Pace.INTRADAY else 1.2, 0.4)
    errors += pick.maybe(0.4, 1, 6) * missed * hold(pick.normal() - 0.5, ~missed)  # Holidays that nobody listed.
    errors -= pick.maybe(0.15, 1, 6) * decay(1.0 * pick.events(0.1 / span), pick.log_uniform(0.3, span / 3))
    errors *= np.exp(pick.maybe(0.75, 0.1, 0.6) * pick.sign(0.6) * pattern.clip(-2, 2))

    level = pick.maybe(0.65, 0.15, 2.5) * pick.drift(4 * span, 100 * span)
    level += pick.maybe(0.2, 0.5, 4) * hold(pick.normal(), pick.events(0.03 / span))
    level += pick.maybe(0.2, 0.005, 0.15) * pick.sign(0.7) * (pick.time - pick.rows * pick.luck(1)) / span
    left = pick.maybe(0.5, 0.1, 1) * pattern * (pick.drift(3 * span, 40 * span) + pick.uniform(-0.7, 0.7))
    values = (errors + level + left) * pick.log_uniform(0.02, 0.3)
    values = np.where(pick.chance(0.2), _of_counts(pick, values, pattern), values)
    return np.where(_closed(pick, calendar), np.nan, values + pick.maybe(0.3, 0.05, 10))


def _of_counts(pick: GroupSampler, errors: np.ndarray, pattern: np.ndarray) -> np.ndarray:
    """Small counts less their fitted mean: banded and skewed, and noisier on a log scale when few are expected."""
    fitted = pick.log_uniform(1, 200) * np.exp(pick.log_uniform(0.2, 1.3) * pattern.clip(-3, 2))
    counts = pick.rng.poisson(fitted * np.exp(errors.clip(-5, 5)))
    return pick.one_of(counts - fitted, np.sqrt(counts) - np.sqrt(fitted), np.log1p(counts) - np.log1p(fitted))


def _closed(pick: GroupSampler, calendar: Calendar) -> np.ndarray:
    """The regular gaps that closed days and nights leave."""
    if calendar.pace not in (Pace.DAILY, Pace.INTRADAY):
        return np.zeros((pick.count, 1), bool)
    rows_a_day = 1 if calendar.pace == Pace.DAILY else calendar.period
    day, row = np.divmod(clock(pick, calendar.period), rows_a_day)
    holidays = look_up(pick.common(pick.events(0.025, pick.rows // rows_a_day + 2)), day)
    weekly = pick.one_of(days_off(pick, day), (day % 7 == 6) | holidays, holidays, weights=(0.3, 0.45, 0.25))
    days = np.where(calendar.period == 5, holidays, weekly) & pick.chance(0.3)
    return days | (pick.chance(0.2) & (row + 1 < rows_a_day * pick.uniform(0.25, 0.6)))
