"""The calendar's terms that are worth trying, given the spacing and the span of the rows."""

from collections import Counter

import numpy as np
import pandas as pd

from fc_trainer.pipeline.effects.basis import Term
from fc_trainer.pipeline.effects.calendar import DAY, DAY_OF_YEAR, HOUR, Holidays
from fc_trainer.regions import YEARS_AHEAD, holidays_of

YEAR = 365.25 * DAY
SEASONS = ("hour", "weekday", "time of year")  # The network finds these in a long enough history by itself.
EVENTS = ("day of month", "month end", "fixed dates", "holidays")
FEWEST_YEARS = 1.3  # That show the time of year.
MOST_NAMES, MOST_DATES = 24, 24
DATE_EVIDENCE = 4.5  # Standard errors, of the weakest years: chance gives that to one date in many data sets.


def calendar_terms(step: float, span: float, holidays: Holidays | None) -> list[Term]:
    """For rows `step` seconds apart over `span` seconds. A part needs enough repeats to be checked on one left out."""
    terms: list[Term] = []
    if step < DAY and span >= 3 * DAY:
        apart = max(step / HOUR, 1)
        hours = np.arange(0, 24 + (step < HOUR), apart)
        terms += _waves("hour", "smooth hours", "hour", 24, min(3, len(hours) // 2))
        terms += _bumps("hour", "hours", "hour", hours, apart)
    if step <= DAY and span >= 14 * DAY:
        terms += _bumps("weekday", "weekdays", "weekday", np.arange(7))
        if step < DAY:
            terms += _bumps("weekday", "weekend hours", "hour of a weekend", hours, apart)
    if step < 27 * DAY and span >= FEWEST_YEARS * YEAR:
        terms += _waves("time of year", "smooth year", "day of year", 366, 3)
        terms += _bumps("time of year", "weeks", "day of year", np.linspace(0, 365, 53), 365 / 52)
    elif step < 300 * DAY and span >= FEWEST_YEARS * YEAR:
        terms += _bumps("time of year", "months", "month", np.arange(12))
    if step <= 7 * DAY and span >= 120 * DAY:
        terms += _waves("day of month", "smooth month", "day of month", 30.5, 2)
    if step <= DAY and span >= 90 * DAY:
        terms += _bumps("day of month", "days", "day of month", np.arange(31))
        terms += _bumps("month end", "last days", "days left in month", np.arange(3))
    if holidays is not None:
        most = 1.0 if holidays.span == 1 else 9.0
        terms.append(Term("holidays", "any holiday", "holiday", "ramp", 0, bounds=(0, most)))
        around = ("holiday next", "holiday after next", "holiday last")
        terms += [Term("holidays", "around holidays", part, "ramp", 0, bounds=(0, most)) for part in around]
        if holidays.span == 1:
            terms += _bumps("holidays", "each holiday", "holiday", 1 + np.arange(min(holidays.table.max(), MOST_NAMES)))
    return terms


def closing_terms(step: float, holidays: Holidays | None) -> list[Term]:
    """The times at which a series might always be zero."""
    terms = [] if holidays is None or holidays.span > 1 else [Term("holidays", "closed", "holiday", "ramp", 0)]
    terms += _bumps("weekday", "closed", "weekday", np.arange(7)) if step <= DAY else []
    return terms + (_bumps("hour", "closed", "hour", np.arange(25)) if step < DAY else [])


def holiday_table(region: str, seconds: np.ndarray, step: float) -> Holidays:
    """From ten years before these times, for older histories, to YEARS_AHEAD after. The commonest names come first."""
    first, last = (seconds[[0, -1]].astype("M8[s]").astype("M8[Y]").astype(int) + 1970).tolist()
    named = holidays_of(region, range(first - 10, last + YEARS_AHEAD + 1))
    days = np.array(list(named), "M8[D]").astype(int)
    span, place = (
        max(1, round(step / DAY)),
        {name: 1 + at for at, (name, _) in enumerate(Counter(named.values()).most_common())},
    )
    start = int(days.min(initial=seconds[0] // DAY)) - span - 1
    table = np.zeros(int(days.max(initial=start)) - start + 2, np.uint8)
    table[days - start] = [min(place[name], MOST_NAMES + 1) for name in named.values()]
    if span > 1:
        table = np.convolve(np.minimum(table, 1), np.ones(span, np.uint8))[span - 1 :]
    return Holidays(start, table, span)


def fixed_dates(seconds: np.ndarray, residuals: np.ndarray) -> list[Term]:
    """The dates on which `[rows, series]` stand out the same way in every year, together or in one of the first few."""
    daily = pd.DataFrame(residuals).groupby(seconds // DAY).mean()
    daily -= daily.rolling(15, center=True, min_periods=5).median()
    daily = _standardised(daily)
    daily = pd.concat(
        [_standardised(daily.clip(-20, 20).mean(axis=1).to_frame()), daily.iloc[:, :8]], axis=1, ignore_index=True
    )
    by_date = daily.groupby(DAY_OF_YEAR[daily.index % len(DAY_OF_YEAR)])
    # With five years or more, one may miss.
    low, high = by_date.quantile(0.2, interpolation="lower"), by_date.quantile(0.8, interpolation="higher")
    years = by_date.count()
    evidence = (np.maximum(low, -high) * np.sqrt(years) * (years > 1)).max(axis=1).nlargest(MOST_DATES)
    return _bumps("fixed dates", "dates", "day of year", np.sort(evidence.index[evidence > DATE_EVIDENCE]))


def _standardised(frame: pd.DataFrame) -> pd.DataFrame:
    return frame / (1.25 * frame.abs().mean())


def _bumps(effect: str, part: str, source: str, centres: np.ndarray, width: float = 1.0) -> list[Term]:
    return [Term(effect, part, source, "bump", float(centre), width) for centre in centres]


def _waves(effect: str, part: str, source: str, period: float, count: int) -> list[Term]:
    return [
        Term(effect, part, source, "wave", quarter * period / harmonic / 4, period / harmonic / (2 * np.pi))
        for harmonic in range(1, count + 1)
        for quarter in (0, 1)
    ]
