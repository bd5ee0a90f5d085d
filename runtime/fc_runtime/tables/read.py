"""From a file or a DataFrame to a Table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from .base.cells import Sheet
from .base.names import counted, find, listing, lookup
from .base.options import ReadOptions
from .base.request import Request
from .base.spellings import SECOND
from .base.zones import to_ticks
from .grid import lay_out
from .infer.dates import Times
from .infer.periods import is_sales_log
from .infer.reshape import drop_totals, reshaped
from .infer.roles import Observations, find_observations
from .infer.rows import data_rows
from .infer.sampling import find_sampling
from .infer.sentinels import remove_sentinels
from .infer.time_columns import find_time_columns
from .infer.values import UNKNOWN
from .schema import Schema
from .sources.formats import Source, open_sheet
from .sources.header import NO_TABLE
from .table import Layout, Table

DEFAULTS = ReadOptions()


def read_table(
    source: Source,
    options: ReadOptions = DEFAULTS,
    *,
    schema: Schema | None = None,
    label: str | None = None,
    last_rows: int | None = None,
    covariates: Sequence[str] = (),
    most_series: int | None = None,
    plan: bool = False,
) -> Table:
    """Read a path, "-" for standard input, or a DataFrame.

    Args:
        schema: a model's. The table has its fields and its spacing, for whichever labels the data has.
        label: the one label to read. It names data that has no column of labels.
        last_rows: keep only so many rows up to each label's end. All are read, since all settle what a cell means.
        covariates: columns to keep, though they hold text, are not a long table's values or repeat the date.
        most_series: refuse a header with more columns than this, before the rows are read.
        plan: the rows may also cover days and hours that the model leaves out. A text that the schema's categories
            lack is then UNKNOWN, to tell it from a blank.
    """
    request = schema.request(options) if schema else Request(options, covariates=tuple(covariates))
    request.label, request.most_series, request.plan = label, most_series, plan
    series, layout = _read_series(open_sheet(source, request), request, schema)
    for name in () if plan else series.fields.keys() & request.found.categories.keys():
        series.fields[name][series.fields[name] == UNKNOWN] = np.nan
    remove_sentinels(series, request)
    if not schema:
        _drop_empty(series, request)
    sampling = find_sampling(series.times, series.groups, request)
    if not schema or request.options.explicit("aggregate"):
        request.sales_log |= is_sales_log(series, sampling, request)
    own = replace(_schema_of(series, request, schema, label, layout), calendar=sampling.calendar)
    values, present, times = lay_out(series, sampling, own, request, last_rows)
    attributes, shifts = series.labels.attributes if series.labels else {}, _shifts(series.times, times, request)
    table = Table(values, own.names, own.calendar, (), times, layout, own, attributes, present, shifts)
    table = _as_wanted(table, schema, label) if schema else _with_values(table, request)
    return replace(table, notes=_notes(table, request, last_rows))


def _shifts(read: Times, times: pd.Index, request: Request) -> np.ndarray | None:
    if read.offsets is None or read.zone or request.options.timezone or not (read.offsets != read.offsets[0]).any():
        return None
    if not isinstance(times, pd.DatetimeIndex) or times.tz is None:
        return None
    instants, rows = np.unique(read.ticks - read.offsets, return_index=True)
    offsets = read.offsets[rows].take(np.searchsorted(instants, to_ticks(times)), mode="clip")
    return (offsets - read.offsets[rows[-1]]) // SECOND


def _read_series(sheet: Sheet, request: Request, schema: Schema | None) -> tuple[Observations, Layout]:
    if not len(sheet):
        raise InputError(NO_TABLE)
    across = reshaped(sheet, request)
    sheet = sheet if across is None else across
    headings = tuple(column.name for column in sheet.columns)
    if schema and schema.labels and not {*lookup(schema.fields + schema.label_columns, headings)} - {None}:
        # A column for each label serves as well as a row.
        places = lookup(schema.names, headings)
        if names := tuple(name for name, place in zip(schema.names, places, strict=True) if place is not None):
            request.wanted, request.labels, request.sole = names, (), None
            if request.label:
                own = {schema.name(schema.label(request.label), name) for name in schema.fields}
                request.other_columns = frozenset(names) - own
    timing = find_time_columns(sheet.columns, request)
    keep = data_rows(sheet, timing, request)
    if not keep.any():
        raise InputError(NO_TABLE)
    times, clocks = (timing.times, timing.columns) if timing else (None, [])
    if not keep.all():
        times = times.take(keep) if times else None
        for column in sheet.columns:
            column.cells = column.cells[keep].reset_index(drop=True)
    if timing and clocks[0].named and across is None:
        request.understood.insert(0, f"time in {listing(column.name for column in clocks)}")
        request.found.time = {part: column.name for part, column in timing.parts.items()}
    request.found.separator = sheet.separator
    series = find_observations(sheet, [column for column in sheet.columns if column not in clocks], times, request)
    if across is not None and not request.wanted:
        drop_totals(series.fields, request)
    layout = Layout(
        form="long" if series.labels else "across" if across else "wide",
        time=clocks[0].name if clocks and clocks[0].named else None,
        id=series.labels.columns[0] if series.labels else None,
        indexed=bool(clocks) and clocks[0].name in sheet.index,
        headings=headings,
        timed=bool(clocks),
    )
    return series, layout


def _schema_of(
    series: Observations, request: Request, model: Schema | None, label: str | None, layout: Layout
) -> Schema:
    """What the series are, before they are matched with a model's fixed columns."""
    values = [name for name in series.fields if name not in series.covariates]
    labels, columns = (tuple(series.labels.names), series.labels.columns) if series.labels else ((), ())
    if model and request.labels:
        find([name for name in model.fields if name not in (*series.fields, *model.static)], layout.headings)
        labels = tuple(map(model.label, labels or [label or ""]))
        return replace(model, labels=labels, options=request.options, sales_log=request.sales_log)
    return Schema(
        options=replace(request.options, **request.learned, soft=()),
        dialect=request.found,
        fields=(*series.fields, *series.static),
        labels=labels,
        label_columns=columns or (model.label_columns if model else ()),
        sole=values[0] if labels and len(values) == 1 else None,
        covariates=model.covariates if model else series.covariates,
        static=model.static if model else tuple(series.static),
        sales_log=request.sales_log,
    )


def _as_wanted(table: Table, schema: Schema, label: str | None) -> Table:
    """The model's fixed columns, or its fields for each label."""
    if not schema.labels:
        if table.labels and (lacking := {name.rpartition("/") for name in {*schema.names} - {*table.names}}):
            # A label that is there without its `label/column` lacks that column.
            find(sorted({name for owner, _, name in lacking if owner in table.labels}), table.layout.headings)
        if not table.labels:
            find(schema.names, table.layout.headings)
        return table.select(schema.names).wide(schema.names)
    if not table.labels:
        given = dict(zip(table.names, table.values.T, strict=True))
        labels = [each for each in schema.labels if any(schema.name(each, name) in given for name in schema.fields)]
        own = replace(schema, labels=tuple(labels), calendar=table.calendar)
        needed = replace(own, fields=tuple(name for name in own.fields if name not in own.static))
        find(needed.names, table.names)
        values = np.column_stack([given.get(name, np.full(len(table.times), np.nan)) for name in own.names])
        table = replace(table, values=values, names=own.names, schema=own, present=table.present.repeat(len(labels), 1))
    return table.take([label]) if label else table


def _drop_empty(series: Observations, request: Request) -> None:
    empty = [name for name, values in series.fields.items() if np.isnan(values).all()]
    if len(empty) == len(series.fields):
        found = f" Set aside: {_sentence(aside)}" if (aside := _set_aside(request)) else ""
        raise InputError(f"The data has no column of numbers to forecast.{found}")
    for name in empty:
        del series.fields[name]
        if not name.startswith("unnamed"):
            request.unused["no values"].append(name)


def _with_values(table: Table, request: Request) -> Table:
    """Without the labels that have no value at all."""
    valued = ~np.isnan(table.values).all(0).reshape(-1, len(table.fields))[:, : len(table.schema.value_fields)]
    if not table.labels or valued.any(1).all() or not valued.any():
        return table
    labels = np.array(table.labels, object)
    request.unused["no values"].extend(labels[~valued.any(1)])
    return table.take(list(labels[valued.any(1)]))


def _notes(table: Table, request: Request, last_rows: int | None) -> tuple[str, ...]:
    present = table.present.any(1)
    stop = len(present) - int(present[::-1].argmax())
    start = 0 if stop == last_rows else int(present.argmax())
    first, last = (table.calendar.text(table.times[row]) for row in (start, stop - 1))
    rows = counted(stop - start, "row")
    extent = f", of which the model uses the last {rows}" if stop == last_rows else f" of {rows}"
    what = counted(len(table.labels), "label") if table.labels else f"{len(table.names):,} series"
    clauses = [f"Read {what}{extent}, {table.calendar.description}, from {first} to {last}"]
    if table.layout.id:
        clauses.append(f"labels in {listing(table.schema.label_columns)}")
    if table.labels and not request.wanted:
        roles = {"values": table.schema.value_fields, "each label's description": table.static}
        clauses += [f"{role} in {listing(names)}" for role, names in roles.items() if names]
    if np.isnan(table.values[stop - 1]).all():
        clauses.append("the last row has a time but no values")
    aside = _set_aside(request)
    return (_sentence(clauses + request.understood), *["Set aside: " + _sentence(aside)] * bool(aside))


def _set_aside(request: Request) -> list[str]:
    advice = {"other numbers": " (--value-col chooses the columns)"}
    unused = [f"{kind} in {listing(names)}{advice.get(kind, '')}" for kind, names in request.unused.items()]
    return request.set_aside + unused


def _sentence(clauses: list[str]) -> str:
    return "; ".join(clauses[:8]) + (f"; and {len(clauses) - 8} more." if len(clauses) > 8 else ".")
