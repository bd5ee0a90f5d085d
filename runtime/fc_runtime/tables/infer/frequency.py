"""Finding the calendar that a set of times follows, and the one that --freq names."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base.calendar import Calendar, days_of_month, months_of
from ..base.spellings import DAY, HOUR, MINUTE, SECOND, WEEK
from ..base.zones import to_ticks
from .opening_hours import with_opening_hours

ROUND_STEPS = np.array(
    [count * 1000 for count in (1, 2, 5, 10, 20, 25, 40, 50, 100, 200, 250, 500)]
    + [count * unit for unit in (SECOND, MINUTE) for count in (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30)]
    + [count * HOUR for count in (1, 2, 3, 4, 6, 8, 12)]
    + [DAY, 2 * DAY, 3 * DAY, WEEK, 2 * WEEK, 4 * WEEK]
)
RECENT = 200
ALIASES = {
    word: alias
    for alias, words in {
        "s": "sec second",
        "min": "t minute minutely",
        "h": "h hr hour hourly",
        "D": "d day daily",
        "B": "weekday",
        "W-MON": "w week weekly",
        "MS": "m month monthly",
        "QS": "q quarter quarterly",
        "YS": "y year yearly annual annually",
    }.items()
    for word in words.split()
}


@lru_cache(maxsize=16)
def named_calendar(freq: str) -> Calendar:
    """The periods that --freq names, in words or as a pandas alias. Those named in words go by their start."""
    count, name = re.findall(r"(?s)(?:every )?(\d*)[ -]?(.*)", freq.strip())[0]
    word = ALIASES.get(name.lower()) or (len(name) > 3 and ALIASES.get(name.lower().removesuffix("s")))
    with suppress(ValueError, OverflowError):
        ticks = to_ticks(pd.date_range("1970-01-01", periods=400, freq=count + (word or name), unit="us"))
        if (np.diff(ticks) > 0).all() and (calendar := infer_calendar(ticks)) and filled(calendar, ticks) == 1:
            by_end = name.upper().startswith("W-")
            return calendar if calendar.unit == "month" else replace(calendar, early=(calendar.step - DAY) * by_end)
    raise InputError(
        f"--freq {freq!r} is not a spacing that can be used. Give one like 15min, daily, weekdays or QS-FEB."
    )


def infer_calendar(ticks: np.ndarray) -> Calendar | None:
    """The calendar of sorted, distinct times, or None if they are too few or too uneven to have one."""
    if len(ticks) < 2:
        return None
    gaps = np.diff(ticks)
    if monthly := _by_months(ticks, gaps):
        return monthly
    divisor = int(np.gcd.reduce(gaps))
    for step in (divisor, _most_common(gaps)):
        if _fits(gaps, step, slack=0, multiples=0.8, singles=0.15):
            return with_opening_hours(_phased(ticks, step), ticks)
    exact = with_opening_hours(_phased(ticks, divisor), ticks)
    if divisor >= MINUTE and exact.open and filled(exact, ticks) > 0.7:
        return exact
    if step := _jittered_step(gaps):
        return with_opening_hours(_phased(ticks, step), ticks)
    days = np.unique(ticks // DAY) * DAY
    if len(days) == len(ticks) and (ticks % DAY).any() and (by_date := infer_calendar(days)):
        return by_date if by_date.unit == "month" else replace(by_date, early=0)
    return exact if divisor in ROUND_STEPS and len(ticks) > 0.1 * (gaps.sum() // divisor + 1) else None


def filled(calendar: Calendar, ticks: np.ndarray) -> float:
    """The share of the slots, from the first of the sorted ticks to the last, that they would fill."""
    first, last = calendar.locate(ticks[[0, -1]])[0]
    return len(ticks) / max(int(last - first + 1), len(ticks))


def _most_common(values: np.ndarray) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def _by_months(ticks: np.ndarray, gaps: np.ndarray) -> Calendar | None:
    if np.median(gaps) < 9 * DAY:
        return None
    months, days = months_of(ticks), days_of_month(ticks)
    at_end = days_of_month(ticks + DAY) == 1
    base = Calendar("month", time_of_day=_most_common(ticks % DAY))
    if np.median(gaps) < 20 * DAY:
        several = tuple(np.unique(np.where(at_end, 31, days)).tolist())
        return replace(base, days=several) if 2 <= len(several) <= 3 and len(ticks) >= 2 * len(several) else None
    apart = np.diff(months)
    if (apart == 0).mean() > 0.1:
        base = replace(base, early=10 * DAY)
        months = months_of(ticks + 10 * DAY)
        apart = np.diff(months)
    step = int(np.gcd.reduce(apart))
    if step and (apart == step).mean() < 0.15 and (apart % (usual := max(_most_common(apart), 1)) == 0).mean() > 0.8:
        step = usual
    if not step or (apart == 0).mean() > 0.1:
        return None
    base = replace(base, step=step, origin=_most_common(months % step))
    usual_day = _most_common(days[-RECENT:])
    choices = [
        replace(base, days=(day,), business=business) for business in (False, True) for day in (31, 1, usual_day)
    ]
    hits = [(choice.ticks_at(choice.locate(ticks)[0]) // DAY == ticks // DAY).mean() for choice in choices]
    if max(hits) < 1 and (gaps % gaps.min() == 0).all() and (gaps == gaps.min()).mean() > 0.5:
        return None
    if max(hits) < 0.5 and (apart == step).mean() < 0.6:
        return None
    return choices[int(np.argmax(hits))]


def _fits(gaps: np.ndarray, step: int, *, slack: float, multiples: float, singles: float) -> bool:
    """Whether these shares of the gaps are within `slack` steps of a multiple of the step, and are a single step."""
    steps = np.maximum((gaps + step // 2) // step, 1)
    near = np.abs(gaps - steps * step) <= slack * step
    return bool(near.mean() >= multiples and (near & (steps == 1)).mean() >= singles)


def _jittered_step(gaps: np.ndarray) -> int:
    """A step that nearly all gaps are close to a multiple of, or 0."""
    for guess in np.quantile(gaps, [0.5, 0.15], method="nearest"):
        mean = gaps[np.abs(gaps - guess) <= 0.45 * guess].mean()
        nearest = ROUND_STEPS[np.abs(np.log(ROUND_STEPS / mean)).argmin()]
        for step in (int(nearest), int(float(f"{mean / SECOND:.3g}") * SECOND)):
            possible = abs(step / mean - 1) <= 0.1 and (step % DAY == 0 or (gaps % DAY).any())
            if possible and _fits(gaps, step, slack=0.25, multiples=0.85, singles=0.4):
                return step
    return 0


def _phased(ticks: np.ndarray, step: int) -> Calendar:
    """The calendar of this step that the latest times lie closest to."""
    phases = ticks[-RECENT:] % step
    origin = _most_common(phases)
    if (phases == origin).mean() <= 0.5:
        mean = np.exp(2j * np.pi * phases / step).mean()
        centre, spread = np.angle(mean) / (2 * np.pi) * step, np.sqrt(max(2 - 2 * abs(mean), 0)) / (2 * np.pi) * step
        for unit in (step, *ROUND_STEPS[step % ROUND_STEPS == 0][::-1], 1):
            origin = int(round(centre / unit) * unit)
            if abs(origin - centre) <= spread:
                break
    return Calendar("microsecond", step, origin % step)
