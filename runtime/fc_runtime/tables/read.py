"""From a file or a DataFrame to a Table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.tables.across import drop_totals, turned
from fc_runtime.tables.calendar import Calendar, format_times
from fc_runtime.tables.grid import lay_out
from fc_runtime.tables.header import no_table
from fc_runtime.tables.names import counted, find, listing
from fc_runtime.tables.options import ReadOptions
from fc_runtime.tables.reading import Reading
from fc_runtime.tables.rows import data_rows
from fc_runtime.tables.schedule import find_schedule
from fc_runtime.tables.sentinels import remove_sentinels
from fc_runtime.tables.series import Series, find_series
from fc_runtime.tables.sources import Source, open_sheet
from fc_runtime.tables.table import Layout, Table
from fc_runtime.tables.timeline import find_timeline

DEFAULTS = ReadOptions()


def read_table(
    source: Source,
    options: ReadOptions = DEFAULTS,
    *,
    columns: Sequence[str] | None = None,
    calendar: Calendar | None = None,
    last_rows: int | None = None,
    covariates: Sequence[str] = (),
) -> Table:
    """Read a path, "-" for standard input, or a DataFrame.

    Args:
        columns: a model's columns. The table has just these, in this order and under these names.
        calendar: a model's calendar. The data must have its spacing, or be finer and have `options.aggregate`.
        last_rows: keep only so many final rows. All rows are still read, since all of them settle what a cell means.
        covariates: columns to keep, though they are not the values of a long table or look like a part of the date.
    """
    reading = Reading(options, tuple(columns or ()), calendar, tuple(covariates))
    series, layout = _read_series(source, reading)
    if reading.wanted:
        # A label that is there without its `label/column` lacks that column.
        labels, parts = set(series.names), [name.rpartition("/") for name in set(reading.wanted) - set(series.names)]
        find(sorted({column for label, _, column in parts if label in labels and series.labels}), layout.headings)
        series.keep(find(reading.wanted, series.names, what="series" if series.labels else "column"))
        series.names = list(reading.wanted)
    remove_sentinels(series.names, series.values, reading)
    if not reading.wanted:
        _drop_empty(series, reading)
    schedule = find_schedule(series.times, series.groups, reading)
    values, times = lay_out(series, schedule, reading, last_rows)
    first, last = format_times(times[[0, -1]], schedule.calendar)
    if np.isnan(values[-1]).all():
        reading.understood.append("the last row has a time but no values")
    rows = counted(len(times), "row")
    extent = f", of which the model uses the last {rows}" if len(times) == last_rows else f" of {rows}"
    summary = f"Read {len(series.names):,} series{extent}, {schedule.calendar.description}"
    notes = [_sentence([f"{summary}, from {first} to {last}", *reading.understood])]
    if reading.set_aside:
        notes.append("Set aside: " + _sentence(reading.set_aside))
    remembered = replace(options, **reading.learned, soft=())
    return Table(values, tuple(series.names), schedule.calendar, tuple(notes), times, layout, remembered)


def read_future(
    source: Source, options: ReadOptions, *, table: Table, columns: Sequence[str], horizon: int
) -> np.ndarray:
    """The known covariates [horizon, columns] for the rows that follow `table`.

    Rows are matched by time, or taken from the top where there are no times to match. The options are those of the
    history, so here they are soft.
    """
    try:
        future = read_table(source, DEFAULTS.over(options), columns=columns, calendar=table.calendar)
    except InputError as error:
        raise InputError(f"--future: {error}") from error
    calendar, wanted = table.calendar, table.future_times(horizon)
    if future.layout.timed and table.layout.timed and future.calendar.dated != calendar.dated:
        raise InputError("The history and the --future data must both have dates, or both have step numbers.")
    if future.layout.timed and future.calendar.dated == calendar.dated:
        places = calendar.locate(calendar.ticks(future.times))[0] - calendar.slot(wanted[0])
    else:
        places = np.arange(len(future.values))
    for name, column in zip(columns, future.values.T, strict=True):
        given = places[~np.isnan(column)]
        inside = ((given >= 0) & (given < horizon)).any()
        if not inside or given[0] > 0 or given[-1] < horizon - 1:
            first, last = format_times(wanted[[0, -1]], calendar)
            ends = format_times(future.times[~np.isnan(column)][[0, -1]], future.calendar) if len(given) else []
            has = (
                f"runs from {ends[0]} to {ends[1]}"
                if ends and future.layout.timed
                else f"has {counted(len(given), 'value')}"
            )
            raise InputError(
                f"The --future data must cover {first} to {last}, but {listing([name])} {has}. "
                "Add the rows, or use a shorter --horizon."
            )
    values = np.full((horizon, len(columns)), np.nan)
    within = (places >= 0) & (places < horizon)
    values[places[within]] = future.values[within]
    return values


def _read_series(source: Source, reading: Reading) -> tuple[Series, Layout]:
    sheet = open_sheet(source, reading)
    if not len(sheet):
        raise no_table()
    across = turned(sheet, reading)
    sheet = sheet if across is None else across
    timeline = find_timeline(sheet.columns, reading)
    keep = data_rows(sheet, timeline, reading)
    if not keep.any():
        raise no_table()
    times, clocks = (timeline.times, timeline.columns) if timeline else (None, [])
    if not keep.all():
        times = times.take(keep) if times else None
        for column in sheet.columns:
            column.cells = column.cells[keep].reset_index(drop=True)
    if clocks and clocks[0].named and across is None:
        reading.understood.insert(0, f"time in {listing(column.name for column in clocks)}")
    series = find_series(sheet, [column for column in sheet.columns if column not in clocks], times, reading)
    if across is not None and not reading.wanted:
        drop_totals(series, reading)
    layout = Layout(
        form="across" if across else "long" if series.labels else "wide",
        time=clocks[0].name if clocks and clocks[0].named else None,
        id=next(iter(series.labels), None),
        value=next(iter(series.value_columns), None),
        indexed=bool(clocks) and clocks[0].name in sheet.index,
        headings=tuple(column.name for column in sheet.columns),
        timed=bool(clocks),
    )
    return series, layout


def _drop_empty(series: Series, reading: Reading) -> None:
    empty = [bool(np.isnan(values).all()) for values in series.values]
    if all(empty):
        found = f" Set aside: {_sentence(reading.set_aside)}" if reading.set_aside else ""
        raise InputError(f"The data has no column of numbers to forecast.{found}")
    names = [name for name, blank in zip(series.names, empty, strict=True) if blank and not name.startswith("unnamed")]
    if names:
        reading.set_aside.append(f"no values in {listing(names)}")
    series.keep([position for position, blank in enumerate(empty) if not blank])


def _sentence(clauses: list[str]) -> str:
    return "; ".join(clauses[:8]) + (f"; and {len(clauses) - 8} more." if len(clauses) > 8 else ".")
