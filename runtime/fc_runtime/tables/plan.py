"""Reading a plan: the known covariates for the times to be forecast."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fc_runtime.errors import InputError

from .base.names import listing
from .base.options import ReadOptions
from .infer.values import UNKNOWN
from .read import DEFAULTS, read_table
from .sources.formats import Source
from .table import Table


def read_plan(
    source: Source,
    options: ReadOptions,
    *,
    history: Table,
    known: Sequence[str],
    horizon: int,
    label: str | None = None,
) -> Table:
    """The plan's own labels and times, with the `known` and the static fields, on the calendar of the `history`.

    Rows up to a label's last reading are not `present`, and a blank in its next `horizon` rows is refused. A plan
    without times follows the history, and one without labels is for each of the history's. The options are those of
    the history, so here they apply only where they fit.
    """
    schema, calendar = history.schema, history.calendar
    fields = tuple(dict.fromkeys([*known, *history.static]))
    remembered = options.over(schema.options)
    remembered = replace(remembered, aggregate=None if schema.sales_log else remembered.aggregate, soft=())
    schema = replace(schema, fields=fields, calendar=calendar, options=remembered, sales_log=False)
    try:
        plan = read_table(source, DEFAULTS, schema=schema, label=label, plan=True)
    except InputError as error:
        raise InputError(f"--future: {error}") from error
    if plan.labels == ("",):
        schema, count = replace(plan.schema, labels=history.labels), len(history.labels)
        shared = np.tile(plan.values, count), np.tile(plan.present, count)
        plan = replace(plan, values=shared[0], present=shared[1], names=schema.names, schema=schema)
    if plan.layout.timed and history.layout.timed and plan.calendar.dated != calendar.dated:
        raise InputError("The history and the --future data must both have dates, or both have step numbers.")
    start = calendar.slot(history.times[0])
    if plan.layout.timed and plan.calendar.dated == calendar.dated:
        slots = calendar.locate(calendar.ticks(plan.times))[0]
    else:
        slots = start + len(history.times) + np.arange(len(plan.times))
    values = np.full((slots[-1] - slots[0] + 1, len(plan.names)), np.nan)
    present = np.zeros((len(values), plan.present.shape[1]), bool)
    values[slots - slots[0]], present[slots - slots[0]] = plan.values, plan.present
    slots = np.arange(slots[0], slots[-1] + 1)
    ends = dict(zip(history.labels or [""], start + _last_readings(history, known), strict=True))
    present &= slots[:, None] > [ends.get(each, slots[0] - 1) for each in plan.labels or [""]]
    by_label = values.reshape(len(slots), -1, len(fields))
    blank = np.isnan(by_label[..., : len(known)]) & (present & (present.cumsum(0) <= horizon))[..., None]
    for row, place, field in np.argwhere(blank)[:1]:
        name, time = listing([plan.names[place * len(fields) + field]]), calendar.label(slots[row])
        raise InputError(f"The --future data has no value for {name} at {time}. Fill it in.")
    by_label[(by_label == UNKNOWN) & [schema.column(name) in schema.categories for name in fields]] = np.nan
    return replace(plan, values=values, present=present, times=calendar.times_at(slots), calendar=calendar)


def _last_readings(history: Table, known: Sequence[str]) -> np.ndarray:
    """Each label's last row with a reading, or -1. Without labels, the table's last row."""
    if not history.labels:
        return np.array([len(history.times) - 1])
    measured = [name not in (*known, *history.static) for name in history.fields]
    seen = ~np.isnan(history.values.reshape(len(history.times), len(history.labels), -1)[..., measured]).all(2)
    return np.where(seen.any(0), len(seen) - 1 - seen[::-1].argmax(0), -1)
