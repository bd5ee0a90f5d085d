"""From the user's data to a Problem, for a new model or a refit, with the checks that keep an existing model safe."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fc_runtime.card import Card
from fc_runtime.errors import InputError
from fc_runtime.frames import reading_options
from fc_runtime.model_file import read_model
from fc_runtime.tables import DAY, ReadOptions, Schema, Table, listing, read_table
from fc_trainer.problem import MOST_COLUMNS, Problem, define_problem
from fc_trainer.regions import holidays_of
from fc_trainer.settings import Settings, as_tuple

# A refit needs this share of the rows that the model has learned from, or of the second number if that is less.
REFIT_SHARE, ENOUGH_ROWS = 0.8, 20_000
FEWEST_HOLIDAYS, MOSTLY = 4, 0.75  # With fewer, or a smaller share, their gaps may be chance.


def read_problem(
    data: Any, horizon: int, settings: Settings, reading: dict[str, Any], roles: dict[str, Any], earlier: Card | None
) -> Problem:
    """`roles` has the names under "targets", "known" and "past". A refit takes them from the `earlier` model."""
    data, options = data.to_frame() if isinstance(data, pd.Series) else data, reading_options(reading)
    if earlier is None:
        covariates = [name for role in ("known", "past") for name in as_tuple(roles[role])]
        table = read_table(data, options, covariates=covariates, most_series=None if roles["targets"] else MOST_COLUMNS)
        roles = {role: (names,) if names in table.names else as_tuple(names) for role, names in roles.items()}
    else:
        table, roles = _as_before(data, options, earlier)
    problem = define_problem(table, horizon, **roles, any_labels=settings.any_labels)
    if settings.holidays and not table.calendar.dated:
        raise InputError("--holidays needs dates, and the rows of this data are only numbered.")
    if settings.holidays:
        _check_holidays_have_readings(problem, settings.holidays)
    if earlier is not None and len(problem.values) < REFIT_SHARE * min(earlier.training["rows"], ENOUGH_ROWS):
        raise InputError(
            f"--refit needs the whole history, not the new rows alone: the model learned from "
            f"{earlier.training['rows']:,} rows, and this data has {len(problem.values):,}. "
            "To learn from fewer, train a new model."
        )
    return problem


def _check_holidays_have_readings(problem: Problem, region: str) -> None:
    """A shop's file often leaves out its closed days. Taken for gaps, they would be forecast as ordinary days."""
    if problem.table.calendar.length > DAY:
        return
    dates = problem.seconds(np.zeros(1, int), len(problem.values))[0].astype("M8[s]").astype("M8[D]")
    days, firsts = np.unique(dates, return_index=True)
    named = holidays_of(region, range(days[0].item().year, days[-1].item().year + 1))
    is_holiday = np.isin(days, np.array(list(named), "M8[D]"))[:, None]
    read = np.logical_or.reduceat(np.isfinite(problem.values[:, problem.modelled[problem.targets]]), firsts)
    within = np.logical_or.accumulate(read) & np.logical_or.accumulate(read[::-1])[::-1]
    lacking = within & ~read
    holidays, others = ((lacking & each).sum(0) / (within & each).sum(0).clip(1) for each in (is_holiday, ~is_holiday))
    closed = ((lacking & is_holiday).sum(0) >= FEWEST_HOLIDAYS) & (holidays >= MOSTLY) & (others <= 1 - MOSTLY)
    if closed.mean() >= 0.5:
        raise InputError(
            f"The data has no readings on most holidays, such as {days[(lacking & is_holiday)[:, closed].any(1)][-1]}. "
            "If that means zero, as in a closed shop, write 0 in the blanks, or give --aggregate sum for absent rows. "
            "If it does not, as in a price, leave out --holidays."
        )


def _as_before(data: Any, options: ReadOptions, card: Card) -> tuple[Table, dict[str, list[str]]]:
    columns, series, known = (
        (card.fields, card.series_fields, card.known_fields) if card.labels else (card.columns, card.series, card.known)
    )
    past = [name for name in columns if name not in {*series, *known, *card.static_fields}]
    schema, roles = Schema.of(card), {"targets": series, "known": known, "past": past}
    table = None if card.categories else read_table(data, options, schema=schema)
    if table is None or (
        table.layout.form == "long" and not table.labels and not (isinstance(data, str) and data == "-")
    ):
        # Read afresh, to learn new categories, or the labels of a model whose columns were fixed.
        own = {name for each in known + past for name in (each, each.rpartition("/")[2])}
        table = read_table(data, options.over(schema.options), covariates=sorted(own - set(series)))
        table = table if table.labels else table.select(columns)
    return table, roles


def check_replacement(path: str | Path, problem: Problem) -> None:
    """Refuse to write over a file that the user did not name, unless it is a model of mostly the same series."""
    if not Path(path).exists():
        return
    try:
        series = read_model(path)[1].series
    except InputError:
        held = "is not an fc-edge model"
    else:
        if 2 * len({*series} & {*problem.table.names}) > min(len(series), len(problem.series)):
            return
        held = f"is a model of other series ({listing(series)})"
    raise InputError(f"{path} exists and {held}. Choose a name with --out, or replace it with --out {path}.")
