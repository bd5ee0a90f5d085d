"""Finding the calendar that a set of times follows, and the one that --freq names."""

import re
from dataclasses import replace

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.tables.calendar import MONDAY, Calendar, days_of_month, months_of
from fc_runtime.tables.opening import with_opening_hours
from fc_runtime.tables.spellings import DAY, HOUR, MINUTE, SECOND, WEEK

ROUND_STEPS = np.array(
    [count * 1000 for count in (1, 2, 5, 10, 20, 25, 40, 50, 100, 200, 250, 500)]
    + [count * unit for unit in (SECOND, MINUTE) for count in (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30)]
    + [count * HOUR for count in (1, 2, 3, 4, 6, 8, 12)]
    + [DAY, 2 * DAY, 3 * DAY, WEEK, 2 * WEEK, 4 * WEEK]
)
RECENT = 200
STEPS = {
    name: step
    for step, names in {
        1000: "millisecond milli",
        SECOND: "s sec second",
        MINUTE: "t min minute minutely",
        HOUR: "h hr hour hourly",
        DAY: "d day daily b weekday business",
        WEEK: "w week weekly",
    }.items()
    for name in names.split()
}
MONTH_STEPS = {
    name: months
    for months, names in {
        1: "m ms me bms bme mo month monthly",
        3: "q qs qe bqs bqe quarter quarterly",
        12: "y ys ye a year yearly annual annually",
    }.items()
    for name in names.split()
}
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def named_calendar(freq: str) -> Calendar:
    """The periods that --freq names, in words or as a pandas alias."""
    match = re.fullmatch(
        r"(?:every )?([1-9]\d{0,3})?[ -]?([a-z]+)(?:-(mon|tue|wed|thu|fri|sat|sun))?", freq.strip().lower()
    )
    count, name, weekday = match.groups() if match else (None, "", None)
    if count and freq.endswith("ms") and name == "ms":
        name = "milli"
    name = name if name in STEPS or name in MONTH_STEPS else name.removesuffix("s")
    if name in MONTH_STEPS and not weekday:
        months, at_end = MONTH_STEPS[name] * int(count or 1), name in ("me", "qe", "ye", "bme", "bqe")
        return Calendar("month", months, at_end * (months - 1), days=(31 if at_end else 1,), business=name[0] == "b")
    if name in ("b", "weekday", "business") and not weekday and count in (None, "1"):
        return Calendar("microsecond", DAY, MONDAY, early=0, open=((0, 5),))
    if name not in STEPS or (weekday and STEPS[name] != WEEK):
        raise InputError(
            f"--freq {freq!r} is unknown. Give one like 15min, hourly, daily, weekdays, weekly or monthly."
        )
    step = STEPS[name] * int(count or 1)
    if weekday:
        return Calendar("microsecond", step, (MONDAY + WEEKDAYS.index(weekday) * DAY) % WEEK, early=step - DAY)
    return Calendar("microsecond", step, MONDAY if step % WEEK == 0 else 0, early=0)


def infer_calendar(ticks: np.ndarray) -> Calendar | None:
    """The calendar of sorted, distinct times, or None if they are too few or too uneven to have one."""
    if len(ticks) < 2:
        return None
    gaps = np.diff(ticks)
    if monthly := _by_months(ticks, gaps):
        return monthly
    divisor = int(np.gcd.reduce(gaps))
    exact = Calendar("microsecond", divisor, int(ticks[-1]) % divisor)
    if (gaps == divisor).mean() >= 0.15:
        return with_opening_hours(exact, ticks)
    usual = _most_common(gaps)
    if (gaps % usual == 0).mean() < 0.8 or (gaps == usual).mean() < 0.15:
        if divisor >= MINUTE and (pattern := with_opening_hours(exact, ticks)).open and filled(pattern, ticks) > 0.7:
            return pattern
        usual = _jittered_step(gaps)
    if usual:
        return with_opening_hours(_phased(ticks, usual), ticks)
    days = np.unique(ticks // DAY) * DAY
    if len(days) == len(ticks) and (ticks % DAY).any() and (by_date := infer_calendar(days)):
        return by_date if by_date.unit == "month" else replace(by_date, early=0)
    return with_opening_hours(exact, ticks) if divisor in ROUND_STEPS and filled(exact, ticks) > 0.1 else None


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


def _jittered_step(gaps: np.ndarray) -> int:
    """A step that nearly all gaps are close to a multiple of, or 0."""
    for guess in np.quantile(gaps, [0.5, 0.15], method="nearest"):
        mean = gaps[np.abs(gaps - guess) <= 0.45 * guess].mean()
        nearest = ROUND_STEPS[np.abs(np.log(ROUND_STEPS / mean)).argmin()]
        for step in (int(nearest), int(float(f"{mean / SECOND:.3g}") * SECOND)):
            multiples = gaps / step
            close = np.abs(multiples - np.maximum(np.round(multiples), 1)) <= 0.25
            if abs(step / mean - 1) <= 0.1 and close.mean() >= 0.85 and (np.round(multiples) == 1).mean() >= 0.4:
                whole_days = not (gaps % DAY).any()
                if not whole_days or step % DAY == 0:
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
