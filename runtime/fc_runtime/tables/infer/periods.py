"""Which rows fill the calendar's periods: not those of an unfinished period, nor dates that are filled in ahead."""

import numpy as np

from fc_runtime.errors import InputError

from ..base.calendar import Calendar, months_of
from ..base.names import counted
from ..base.request import Request
from ..base.spellings import DAY, SECOND, WEEK
from .roles import Observations
from .sampling import Sampling, distinct_ticks


def is_sales_log(series: Observations, sampling: Sampling, request: Request) -> bool:
    """Whether rows to be added up are events: they come unevenly, share times, or are often absent and never zero.

    Where there is nothing to add up, a sum can only be meant for the absent rows, however few.
    """
    aggregate = request.options.aggregate
    own = sampling.finer if sampling.resampled else sampling.calendar
    values = [column for name, column in series.fields.items() if name not in series.covariates]
    counts = all(column.min() == 1 and not (column % 1).any() for column in values) and bool(values)
    if own is None or not (aggregate == "sum" or (not aggregate and counts and own.dated)):
        return aggregate in ("sum", "count")
    slots, groups = own.locate(sampling.ticks)[0], series.groups
    order = np.lexsort((slots, groups))
    apart = np.diff(slots[order])[np.diff(groups[order]) == 0]
    # A sensor drops a reading more readily than a daily table drops a day.
    sparse = np.count_nonzero(apart > 1) > (0.1 if own.length >= DAY else 0.5) * len(apart)
    if sparse and not aggregate:
        raise InputError(
            "Many rows are absent and no value is 0, as in a log of sales. Give --aggregate sum if an absent row "
            "means zero, or --aggregate mean if it is a gap."
        )
    if aggregate and not (request.options.freq or request.calendar) and apart.all() and (apart > 1).any():
        return True
    repeated = np.count_nonzero(apart == 0) > 0.1 * len(apart)
    return bool(aggregate and (repeated or (sparse and not any((column == 0).any() for column in values))))


def usable_rows(
    series: Observations, sampling: Sampling, request: Request, *, trim: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's slot, and whether it is used. With `trim`, the table may end before its last rows."""
    calendar = sampling.calendar
    slots, usable = calendar.locate(sampling.ticks)
    if not usable.any():
        raise InputError(f"All rows fall outside the model's calendar ({calendar.description}).")
    if outside := int(request.noted(~usable).sum()):
        request.set_aside.append(f"{counted(outside, 'row')} outside the usual days or hours")
    _refuse_strays(distinct_ticks(slots[usable]), calendar)
    if trim and calendar.dated and (ahead := _filled_ahead(series, slots, usable, calendar)).any():
        if empty := int(request.noted(ahead).sum()):
            request.set_aside.append(f"{counted(empty, 'last row')} with a time and no values")
        usable &= ~ahead
    if sampling.resampled:
        ticks = distinct_ticks(sampling.ticks[usable])
        edges = {1: slots[usable].max(), -1: slots[usable].min()}
        for side in (1, -1) if request.options.aggregate in ("sum", "count") else (1,):
            edge = ticks[-1:] if side > 0 else ticks[:1]
            exact = sampling.finer and not request.sales_log
            if cut_short(sampling, edge, side)[0] if exact else _stops_early(calendar, ticks, side):
                which = "unfinished last" if side > 0 else "incomplete first"
                if request.noted(slots == edges[side]).any():
                    request.set_aside.append(f"the {which} period ({calendar.label(edges[side])})")
                usable &= slots != edges[side]
        if not usable.any():
            raise InputError(f"The data does not cover one whole period ({calendar.description}).")
    return slots, usable


def cut_short(sampling: Sampling, ticks: np.ndarray, side: int) -> np.ndarray:
    """Whether the finer row after (1) or before (-1) each tick would fall in the same period."""
    finer = sampling.finer or sampling.calendar
    slots, is_open = sampling.calendar.locate(finer.ticks_at(finer.locate(ticks)[0] + side))
    return is_open & (slots == sampling.calendar.locate(ticks)[0])


def _stops_early(calendar: Calendar, ticks: np.ndarray, side: int) -> bool:
    """Whether uneven rows leave clearly more of the last (1) or first (-1) period empty than they do of the others."""
    slots = calendar.locate(ticks)[0][::side]
    ends = np.flatnonzero(np.diff(slots, append=slots[-1] + 1))
    empty = np.abs(calendar.bounds(slots[ends])[int(side > 0)] - ticks[::side][ends])
    usual = np.quantile(empty[:-1], 0.9) if len(ends) > 2 else min(DAY, calendar.length / 2)
    return bool(empty[-1] > 1.25 * usual + calendar.length / 50)


def _filled_ahead(series: Observations, slots: np.ndarray, usable: np.ndarray, calendar: Calendar) -> np.ndarray:
    """The last rows, if they are empty for longer than any gap, and to the end of a period or for most of the table."""
    valued = np.zeros(len(slots), bool)
    for values in series.fields.values():
        if (valued := valued | ~np.isnan(values))[slots.argmax()]:
            return np.zeros(len(slots), bool)
    taken, last = distinct_ticks(slots[valued & usable]), slots[usable].max()
    if len(taken) < 2 or last - taken[-1] <= np.diff(taken).max():
        return np.zeros(len(slots), bool)
    wall = np.asarray(calendar.wall_seconds(last + np.arange(2))) * SECOND
    periods = wall // DAY if calendar.length < DAY else months_of(wall) // (1 if calendar.length < WEEK else 12)
    return (slots > taken[-1]) & usable & (periods[0] != periods[1] or last - taken[-1] > len(taken))


def _refuse_strays(taken: np.ndarray, calendar: Calendar) -> None:
    """Refuse a few rows that lie so far from the others that the table would be nearly all gap."""
    if len(taken) < 5:
        return
    gaps = np.diff(taken)
    cut = int(gaps.argmax())
    before, after = cut + 1, len(taken) - cut - 1
    far = gaps[cut] > max(100, 5 * int(taken[-1] - taken[0] - gaps[cut]))
    if far and min(before, after) <= max(2, len(taken) // 100):
        stray, near = map(calendar.label, taken[[cut, cut + 1] if before < after else [cut + 1, cut]])
        raise InputError(
            f"The time {stray} lies {gaps[cut]:,} rows from the rest of the data ({near}). Correct or remove that row."
        )
