"""What forecasts, backtests, streams and refits share: reading a table for a model, and the names of its results."""

import logging
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from fc_runtime.card import Card
from fc_runtime.errors import InputError
from fc_runtime.graph import Outputs
from fc_runtime.lazy import pd
from fc_runtime.quantiles import at_levels
from fc_runtime.tables import ReadOptions, Schema, Table, find, listing, read_table

log = logging.getLogger("fc_runtime")
DEFAULT_QUANTILES = (0.1, 0.9)


def chosen_levels(card: Card, quantiles: Sequence[float] | None) -> list[float]:
    """The levels to report, each once. One that the model cannot give is refused."""
    levels = list(dict.fromkeys(DEFAULT_QUANTILES if quantiles is None else quantiles))
    at_levels(np.zeros(len(card.levels)), card.levels, levels)
    return levels


def named_results(card: Card, outputs: Outputs, levels: list[float], *, compare: bool) -> dict[str, np.ndarray]:
    """The graph's outputs under the names that `fc-predict` gives them."""
    results = {"forecast": outputs.forecast}
    for level in levels:
        if level in card.levels:  # The usual case, which a stream meets with every row, costs no arithmetic.
            results[f"q{level}"] = outputs.quantiles[..., card.levels.index(level)]
        else:
            results[f"q{level}"] = at_levels(outputs.quantiles, card.levels, [level])[..., 0]
    optional = {"var": outputs.baseline if compare else None, "mean": outputs.mean, "base": outputs.base}
    if outputs.effects is not None:
        optional |= {f"effect:{name}": outputs.effects[..., index] for index, name in enumerate(card.effects)}
    return results | {name: values for name, values in optional.items() if values is not None}


def reading_options(given: dict[str, Any], card: Card | None = None) -> ReadOptions:
    """The options that a caller gave, over those that the model remembers."""
    for name in given.keys() - {field.name for field in fields(ReadOptions)}:
        raise InputError(f"There is no option called {name!r}.")
    return ReadOptions(**given) if card is None else ReadOptions(**given).over(ReadOptions(**card.reading))


def read_history(
    card: Card, data: Any, options: ReadOptions, *, label: str | None = None, last_rows: int | None = None
) -> Table:
    """The model's columns of `data`, or its fields for each label there, on the model's calendar."""
    if label is not None:
        card.require_labels("--label")
    if isinstance(data, pd.Series):
        data = data.to_frame((card.series_fields or card.columns)[0] if data.name is None else data.name)
    table = read_table(data, options, schema=Schema.of(card), label=label, last_rows=last_rows)
    for note in table.notes:
        log.info(note)
    if table.labels == ("",):
        log.info("The data has no label column, so it is taken for one new label. If the model knows it, give --label.")
    elif new := sorted(set(table.labels) - set(card.labels)):
        log.info(f"New to the model, so forecast from their own rows and what all labels share: {listing(new)}.")
    return table


def split_ahead(table: Table, known: Sequence[str]) -> tuple[Table, np.ndarray]:
    """Take off the last rows that have known covariates alone: those are given ahead of time."""
    positions = find(known, table.names)
    measured = np.tile(~np.isin(table.fields, table.static), max(len(table.labels), 1))
    measured[positions] = False
    observed = np.flatnonzero(~np.isnan(table.values[:, measured]).all(1)) if known else np.empty(0, int)
    rows = observed[-1] + 1 if len(observed) else len(table.values)
    return table.head(rows), table.values[rows:, positions]
