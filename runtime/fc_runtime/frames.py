"""Forecasts from tables, as tables."""

import logging
from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fc_runtime.card import Card, check_horizon
from fc_runtime.errors import InputError
from fc_runtime.quantiles import at_levels
from fc_runtime.tables import Calendar, ReadOptions, Table, read_future, read_table

if TYPE_CHECKING:
    from fc_runtime.forecaster import Forecaster

log = logging.getLogger("fc_runtime")
DEFAULT_QUANTILES = (0.1, 0.9)


def predict_frame(
    model: "Forecaster",
    data: Any,
    horizon: int | None = None,
    *,
    quantiles: Sequence[float] | None = None,
    future: Any = None,
    compare: bool = False,
    wide: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    card = model.card
    horizon = card.horizon if horizon is None else check_horizon(horizon)
    options = reading_options(reading, card)
    table = read_history(card, data, options, last_rows=None if card.known else card.context)
    table, ahead = split_ahead(table, card.known)
    outputs = model.run(table.values, horizon, _future(card, table, ahead, future, options, horizon))
    if outputs.fallback.any():
        names = np.array(card.series)[outputs.fallback]
        shown = ", ".join(names[:10]) + f" and {len(names) - 10} more" * (len(names) > 10)
        log.warning("Too few recent readings of %s: VAR or the training level stands in for the model.", shown)

    levels = list(dict.fromkeys(DEFAULT_QUANTILES if quantiles is None else quantiles))
    bands = at_levels(outputs.quantiles, card.levels, levels)
    results = {"forecast": outputs.forecast} | {f"q{level}": bands[..., index] for index, level in enumerate(levels)}
    results |= {"var": outputs.baseline} if compare else {}
    times = table.future_times(horizon)
    if wide:
        kinds = [kind for kind in results if quantiles is not None or not kind.startswith("q")]
        names = [name if kind == "forecast" else f"{name} {kind}" for name in card.series for kind in kinds]
        frame = pd.DataFrame(np.stack([results[kind] for kind in kinds], -1).reshape(horizon, -1), columns=names)
        frame.insert(0, "time", times, allow_duplicates=True)
        return frame
    rows = {"time": times[np.tile(np.arange(horizon), len(card.series))], "series": np.repeat(card.series, horizon)}
    return pd.DataFrame(rows | {kind: values.T.ravel() for kind, values in results.items()})


def reading_options(given: dict[str, Any], card: Card | None = None) -> ReadOptions:
    """The options that a caller gave, over those that the model remembers."""
    for name in given.keys() - {field.name for field in fields(ReadOptions)}:
        raise InputError(f"There is no option called {name!r}.")
    return ReadOptions(**given) if card is None else ReadOptions(**given).over(ReadOptions(**card.reading))


def read_history(card: Card, data: Any, options: ReadOptions, *, last_rows: int | None = None) -> Table:
    """The model's columns of `data`, on the model's calendar."""
    data = data.to_frame(card.columns[0] if data.name is None else data.name) if isinstance(data, pd.Series) else data
    calendar = Calendar.from_dict(card.calendar)
    table = read_table(data, options, columns=card.columns, calendar=calendar, last_rows=last_rows)
    for note in table.notes:
        log.info(note)
    return table


def split_ahead(table: Table, known: Sequence[str]) -> tuple[Table, np.ndarray]:
    """Take off the last rows that have known covariates alone: those are given ahead of time."""
    positions = [table.names.index(name) for name in known]
    observed = np.flatnonzero(~np.isnan(np.delete(table.values, positions, 1)).all(1)) if known else []
    rows = observed[-1] + 1 if len(observed) else len(table.values)
    return table.head(rows), table.values[rows:, positions]


def _future(
    card: Card, table: Table, ahead: np.ndarray, future: Any, options: ReadOptions, horizon: int
) -> np.ndarray | None:
    if not card.known:
        if future is not None:
            raise InputError("This model was trained without --known, so it has no use for --future.")
        return None
    if isinstance(future, np.ndarray | list):
        return np.asarray(future)
    if future is not None:
        return read_future(future, options, table=table, columns=card.known, horizon=horizon)
    if len(ahead) < horizon:
        raise InputError(
            f"This model needs {', '.join(card.known)} for the next {horizon} steps, and the data has {len(ahead)}. "
            "Give them with --future FILE, or as last rows in which the other columns are empty."
        )
    return ahead[:horizon]
