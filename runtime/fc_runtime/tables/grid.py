"""Laying series on their calendar: one row for each slot, with repeated and finer rows combined."""

from __future__ import annotations  # Else a class would load pandas for the types of its fields.

from typing import NamedTuple

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from .base.limits import check_size
from .base.names import counted
from .base.request import Request
from .infer.periods import cut_short, usable_rows
from .infer.roles import Observations
from .infer.sampling import Sampling
from .schema import Schema

WHOLE = 0.75  # Of a period's usual rows. With fewer its sum is a gap, but a week may have a holiday.


class Grid(NamedTuple):
    values: np.ndarray
    present: np.ndarray
    times: pd.Index


def lay_out(series: Observations, sampling: Sampling, schema: Schema, request: Request, last_rows: int | None) -> Grid:
    """`values` is [rows, labels x fields]. Each of the series' fields is freed once it is copied."""
    calendar, labels = sampling.calendar, len(series.labels.names) if series.labels else 1
    slots, usable = usable_rows(series, sampling, request, trim=bool(schema.value_fields))
    rows = slice(None) if usable.all() else np.flatnonzero(usable)
    slots, groups = slots[rows], series.groups[rows].astype(np.int64)
    first, last = int(slots.min()), int(slots.max())
    starts, ends = np.full(labels, last + 1), np.full(labels, last if schema.sales_log else first)
    np.minimum.at(starts, groups, slots)
    np.maximum.at(ends, groups, slots)
    ends[starts > last] = last + (not schema.sales_log)
    if last_rows is not None:
        first = max(first, min(int(ends.min()) if request.labels else last, last) - max(last_rows, 1) + 1)
    count = last - first + 1
    span = f"{calendar.label(first)} to {calendar.label(last)}, {calendar.description}"
    advice = f"It runs from {span}. Look for a wrong date, or give a coarser --freq."
    check_size(count, labels * len(schema.fields), advice=advice)

    rows, places = np.flatnonzero(usable)[slots >= first], (groups * count + slots - first)[slots >= first]
    present = np.zeros(labels * count, bool)
    present[places] = True
    combining = sampling.resampled or np.count_nonzero(present) < len(places)
    if combining:
        order = np.lexsort((sampling.ticks[rows], places))
        rows, places = rows[order], places[order]
    within = (np.arange(first, last + 1) >= starts[:, None]) & (np.arange(first, last + 1) <= ends[:, None])
    values = np.full((labels, len(schema.fields), count), np.nan)
    repeats = readings = partial = 0
    for position, name in enumerate(schema.fields):
        if name in series.static:
            values[:, position] = np.where(within, series.static[name][:, None], np.nan)
        if name not in series.fields:
            continue
        column, where, how = (
            (every_row := series.fields.pop(name))[rows],
            places,
            schema.how(name, request.options.aggregate),
        )
        if combining and (given := ~np.isnan(column)).any():
            heads = np.flatnonzero(np.diff(places[given], prepend=-1))
            column, where = _combine(column[given], heads, how), places[given][heads]
            repeats, readings = repeats + given.sum() - len(heads), readings + given.sum()
            if sampling.resampled and sampling.finer and not schema.sales_log and name not in schema.static:
                ends_at, read = np.full(labels, sampling.ticks.min()), ~np.isnan(every_row)
                np.maximum.at(ends_at, series.groups[read], sampling.ticks[read])
                ticks = sampling.ticks[rows]
                short = _partial(sampling, ticks, given, heads, where // count, ends_at, summed=how == "sum")
                column[short], partial = np.nan, partial + int(short.sum())
        flat = np.full(labels * count, np.nan)
        if schema.sales_log and schema.holds_values(name):
            flat[within.ravel()] = 0
            column = np.nan_to_num(column)
        flat[where] = column
        values[:, position] = flat.reshape(labels, count)
    if repeats > max(labels * len(schema.fields), readings / 10) and not request.options.aggregate:
        raise InputError(
            f"Many rows share a time, such as {calendar.label(np.bincount(places).argmax() % count + first)}. Name the "
            "column that tells the series apart with --id-col, or combine the rows with --aggregate sum, mean or last."
        )
    grid = within if schema.sales_log else present.reshape(labels, count)
    _describe(request, sampling, repeats, partial, int((within & ~present.reshape(labels, count)).sum()), schema)
    return Grid(values.reshape(-1, count).T, grid.T, calendar.times_at(np.arange(first, last + 1)))


def _combine(values: np.ndarray, heads: np.ndarray, how: str) -> np.ndarray:
    """One value for each run of `values`, which are in time order. The runs start at `heads`."""
    counts = np.diff(heads, append=len(values))
    last = values[heads + counts - 1]
    with np.errstate(over="ignore", invalid="ignore"):
        total = np.add.reduceat(values, heads)
    equal = np.logical_and.reduceat(values == np.repeat(last, counts), heads)
    combined = {"sum": total, "last": last, "mean": np.where(equal, last, total / counts)}[how]
    return np.where(np.isfinite(combined), combined, np.nan)


def _partial(
    sampling: Sampling,
    ticks: np.ndarray,
    given: np.ndarray,
    heads: np.ndarray,
    groups: np.ndarray,
    ends: np.ndarray,
    *,
    summed: bool,
) -> np.ndarray:
    """Which periods a series leaves unfinished as it ends early, or lack so many rows that a sum would be too low.

    `ends` is the time of each series' last reading, which may lie in a period that was set aside.
    """
    counts = pd.Series(np.diff(heads, append=given.sum()))
    firsts, lasts = ticks[given][heads], ticks[given][heads + counts - 1]
    short = (lasts == ends[groups]) & (lasts < ticks.max()) & cut_short(sampling, lasts, 1)
    if summed:
        short |= (np.diff(groups, prepend=-1) != 0) & (firsts > ticks.min()) & cut_short(sampling, firsts, -1)
        short |= (counts < WHOLE * counts.groupby(groups).transform("median")).to_numpy()
    return short


def _describe(request: Request, sampling: Sampling, repeats: int, partial: int, absent: int, schema: Schema) -> None:
    how = request.options.aggregate or "mean"
    if sampling.resampled or schema.sales_log:
        request.understood.append(f"the {how} of each period's rows")
    elif repeats:
        request.understood.append(f"the {how} where a time repeats ({counted(repeats, 'cell')})")
    elif request.calendar is None and not (request.options.freq or absent):
        request.options.reject("aggregate", because="no time repeats, and there is no --freq to combine rows to")
    if partial:
        request.set_aside.append(f"{counted(partial, 'partial period')} of a series")
    if absent:
        zeros = f"{counted(absent, 'period')} without a row as zero"
        request.understood.append(zeros if schema.sales_log else f"{counted(absent, 'absent row')} left empty")
