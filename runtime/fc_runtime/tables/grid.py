"""Laying series on their calendar: one row for each slot, with repeated and finer rows combined."""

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


def lay_out(
    series: Observations, sampling: Sampling, schema: Schema, request: Request, last_rows: int | None
) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """The values [rows, labels x fields], where each label has a row, and the times. The series' fields are freed."""
    calendar, labels = sampling.calendar, len(series.labels.names) if series.labels else 1
    slots, usable = usable_rows(series, sampling, request, trim=bool(schema.value_fields))
    first, last = int(slots[usable].min()), int(slots[usable].max())
    starts, ends = np.full(labels, last + 1), np.full(labels, last if schema.sales_log else first)
    np.minimum.at(starts, series.groups[usable], slots[usable])
    np.maximum.at(ends, series.groups[usable], slots[usable])
    own = np.zeros(labels, bool)  # The labels that are asked for.
    own[series.groups[request.noted(usable)]] = True
    if last_rows is not None:
        end = int(ends.min(where=own, initial=last)) if request.labels else last
        first = max(first, end - max(last_rows, 1) + 1)
    count = last - first + 1
    span = f"{calendar.label(first)} to {calendar.label(last)}, {calendar.description}"
    advice = f"It runs from {span}. Look for a wrong date, or give a coarser --freq."
    check_size(count, labels * len(schema.fields), advice=advice)

    rows = np.flatnonzero(usable & (slots >= first))
    places = np.ravel_multi_index((series.groups[rows], slots[rows] - first), (labels, count))
    present = np.zeros((labels, count), bool)
    present.flat[places] = True
    if combining := sampling.resampled or np.count_nonzero(present) < len(places):
        order = np.lexsort((sampling.ticks[rows], places))
        rows, places = rows[order], places[order]
    within = (np.arange(first, last + 1) >= starts[:, None]) & (np.arange(first, last + 1) <= ends[:, None])
    values = np.full((labels, len(schema.fields), count), np.nan)
    repeats = readings = own_repeats = partial = 0
    for position, name in enumerate(schema.fields):
        if name in series.static:
            values[:, position] = np.where(within, series.static[name][:, None], np.nan)
        if (field := series.fields.pop(name, None)) is None:
            continue
        column, where = field[rows], places
        if combining and (given := ~np.isnan(column)).any():
            how, heads = schema.how(name, request.options.aggregate), np.flatnonzero(np.diff(places[given], prepend=-1))
            column, where = _combine(column[given], heads, how), places[given][heads]
            repeats, readings = repeats + given.sum() - len(heads), readings + given.sum()
            noted = own[where // count] & (name not in request.other_columns)
            own_repeats += (np.diff(heads, append=given.sum()) - 1)[noted].sum()
            if sampling.finer and not schema.sales_log and name not in schema.static:
                short = _partial(sampling, series.groups, field, rows, heads, summed=how == "sum")
                column[short], partial = np.nan, partial + int(short[noted].sum())
        flat = np.full(labels * count, np.nan)
        if schema.sales_log and schema.holds_values(name):
            flat[within.ravel()], column = 0, np.nan_to_num(column)
        flat[where] = column
        values[:, position] = flat.reshape(labels, count)
    if repeats > max(labels * len(schema.fields), readings / 10) and not request.options.aggregate:
        raise InputError(
            f"Many rows share a time, such as {calendar.label(np.bincount(places).argmax() % count + first)}. Name the "
            "column that tells the series apart with --id-col, or combine the rows with --aggregate sum, mean or last."
        )
    _describe(request, sampling, own_repeats, partial, int((within & ~present)[own].sum()), schema)
    times = calendar.times_at(np.arange(first, last + 1))
    return values.reshape(-1, count).T, (within if schema.sales_log else present).T, times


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
    sampling: Sampling, groups: np.ndarray, field: np.ndarray, rows: np.ndarray, heads: np.ndarray, *, summed: bool
) -> np.ndarray:
    """Which periods a series leaves unfinished as it ends early, or lack so many rows that a sum would be too low."""
    read, ticks = ~np.isnan(field), sampling.ticks[rows]
    ends = np.full(int(groups.max()) + 1, sampling.ticks.min())  # A last reading may be in a period that was set aside.
    np.maximum.at(ends, groups[read], sampling.ticks[read])
    own, groups = ticks[read[rows]], groups[rows[read[rows]]][heads]
    counts = np.diff(heads, append=len(own))
    firsts, lasts = own[heads], own[heads + counts - 1]
    short = (lasts == ends[groups]) & (lasts < ticks.max()) & cut_short(sampling, lasts, 1)
    if summed:
        short |= (np.diff(groups, prepend=-1) != 0) & (firsts > ticks.min()) & cut_short(sampling, firsts, -1)
        short |= counts < WHOLE * pd.Series(counts).groupby(groups).transform("median").to_numpy()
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
