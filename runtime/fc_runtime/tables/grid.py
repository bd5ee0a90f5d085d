"""Laying series on their calendar: one row for each slot, with repeated and finer rows combined."""

import numpy as np
import pandas as pd

from fc_runtime.errors import InputError
from fc_runtime.tables.calendar import Calendar, format_times
from fc_runtime.tables.limits import check_size
from fc_runtime.tables.names import counted
from fc_runtime.tables.reading import Reading
from fc_runtime.tables.schedule import Schedule, distinct_ticks
from fc_runtime.tables.series import Series
from fc_runtime.tables.spellings import DAY
from fc_runtime.tables.zones import to_index


def lay_out(series: Series, schedule: Schedule, reading: Reading, last_rows: int | None) -> tuple[np.ndarray, pd.Index]:
    """The values [rows, series] and the time of each row. Each series is freed once it is copied."""
    calendar, how = schedule.calendar, reading.options.aggregate
    slots, usable = calendar.locate(schedule.ticks)
    if not usable.any():
        raise InputError(f"All rows fall outside the model's calendar ({calendar.description}).")
    if not usable.all():
        reading.set_aside.append(f"{counted(int((~usable).sum()), 'row')} outside the usual days or hours")
    taken = distinct_ticks(slots if usable.all() else slots[usable])
    _refuse_strays(taken, schedule)
    first, last = _whole_periods(schedule, slots, usable, reading) if schedule.resampled else (taken[0], taken[-1])
    first = first if last_rows is None else max(first, last - max(last_rows, 1) + 1)
    count = int(last - first + 1)
    span = f"{_label(calendar, first)} to {_label(calendar, last)}, {calendar.description}"
    check_size(
        count, len(series.names), advice=f"It runs from {span}. Look for a wrong date, or give a coarser --freq."
    )
    usable &= (slots >= first) & (slots <= last)
    slots = slots - first
    ordered = np.all(schedule.ticks[1:] > schedule.ticks[:-1]) and len(taken) == len(slots)
    values = np.empty((count, len(series.names)), order="F")
    clashes = readings = 0
    for position, rows in enumerate(series.rows):
        column, series.values[position] = series.values[position], np.empty(0)
        own = slice(None) if rows is None else rows
        present = usable[own] & ~np.isnan(column)
        places, column = slots[own][present], column[present]
        readings += len(places)
        if not ordered:
            order = np.argsort(schedule.ticks[own][present], kind="stable")
            places, column, clashing = _combine(places[order], column[order], how or "mean")
            clashes += clashing
        values[:, position] = np.nan
        values[places, position] = column
    if clashes and not schedule.resampled:
        if not how and clashes > max(len(series.names), readings / 10):
            repeated = pd.Series(slots[usable]).mode()[0] + first
            raise InputError(
                f"Many rows share a time, such as {_label(calendar, repeated)}. Name the column that tells the series "
                "apart with --id-col, or combine the rows with --aggregate mean, sum or last."
            )
        reading.understood.append(f"the {how or 'mean'} where a time repeats ({counted(clashes, 'cell')})")
    elif schedule.resampled:
        reading.understood.append(f"the {how} of each period's rows")
    elif reading.calendar is None and not reading.options.freq and len(taken) == len(slots):
        reading.options.reject("aggregate", because="no time repeats, and there is no --freq to combine rows to")
    if absent := count - int(((taken >= first) & (taken <= last)).sum()):
        reading.understood.append(f"{counted(absent, 'absent row')} left empty")
    return values, calendar.times_at(np.arange(first, last + 1))


def _label(calendar: Calendar, slot: int) -> str:
    return format_times([calendar.time_at(int(slot))], calendar)[0]


def _combine(places: np.ndarray, values: np.ndarray, how: str) -> tuple[np.ndarray, np.ndarray, int]:
    """One value for each place, from values in time order, and how many values that did not merely repeat another."""
    order = np.argsort(places, kind="stable")
    places, values = places[order], values[order]
    starts = np.flatnonzero(np.diff(places, prepend=-1))
    if len(starts) == len(places):
        return places, values, 0
    counts = np.diff(starts, append=len(places))
    last = values[starts + counts - 1]
    differing = np.add.reduceat(values != np.repeat(last, counts), starts, dtype=int)
    with np.errstate(over="ignore", invalid="ignore"):
        total = np.add.reduceat(values, starts)
    combined = {"sum": total, "last": last, "mean": np.where(differing, total / counts, last)}[how]
    clashes = len(places) - len(starts) if how == "sum" else int(differing.sum())
    return places[starts], np.where(np.isfinite(combined), combined, np.nan), clashes


def _refuse_strays(taken: np.ndarray, schedule: Schedule) -> None:
    """Refuse a few rows that lie so far from the others that the table would be nearly all gap."""
    if len(taken) < 5:
        return
    gaps = np.diff(taken)
    cut = int(gaps.argmax())
    before, after = cut + 1, len(taken) - cut - 1
    if gaps[cut] > max(100, 5 * int(taken[-1] - taken[0] - gaps[cut])) and min(before, after) <= max(
        2, len(taken) // 100
    ):
        stray, near = taken[[cut, cut + 1] if before < after else [cut + 1, cut]]
        raise InputError(
            f"The time {_label(schedule.calendar, stray)} lies {gaps[cut]:,} rows from the rest of the data "
            f"({_label(schedule.calendar, near)}). Correct or remove that row."
        )


def _whole_periods(schedule: Schedule, slots: np.ndarray, usable: np.ndarray, reading: Reading) -> tuple[int, int]:
    """The first and last slot, without a last period that is unfinished or a first one that a sum would understate."""
    calendar, finer = schedule.calendar, schedule.finer
    first, last = int(slots[usable].min()), int(slots[usable].max())
    ticks = distinct_ticks(schedule.ticks)
    if finer:
        beyond = finer.ticks_at(finer.locate(ticks[[0, -1]])[0] + [-1, 1])
    else:
        reach = int(np.quantile(np.diff(ticks), 0.95)) if len(ticks) > 1 else DAY
        beyond = ticks[[0, -1]] + [-reach, reach]
    (before, after), is_open = calendar.locate(beyond)
    if after == last and is_open[1]:
        until = format_times(to_index(schedule.ticks.max(keepdims=True)))[0]
        reading.set_aside.append(f"the unfinished last period ({_label(calendar, last)})")
        if last == first:
            raise InputError(f"The data ends at {until}, before one whole period ({calendar.description}) is over.")
        last -= 1
    if before == first and is_open[0] and reading.options.aggregate == "sum":
        reading.set_aside.append(f"the incomplete first period ({_label(calendar, first)})")
        if last == first:
            raise InputError(f"The data does not cover one whole period ({calendar.description}) to sum.")
        first += 1
    if (
        finer
        and reading.options.aggregate == "sum"
        and not finer.open
        and len(ticks) <= np.ptp(finer.locate(ticks[[0, -1]])[0])
    ):
        reading.understood.append("absent rows adding nothing to a sum")
    return first, last
