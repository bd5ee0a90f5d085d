"""Forecasts from tables, as tables."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fc_runtime.card import check_horizon
from fc_runtime.frames import chosen_levels, named_results, read_history, reading_options
from fc_runtime.graph import Graph, Outputs, check_forecasts
from fc_runtime.panel import Panel, Window
from fc_runtime.tables import cell_text, listing, lookup, tidy
from fc_runtime.totals import Grouping, Total
from fc_runtime.windows import find_windows, planned

log = logging.getLogger("fc_runtime")


@dataclass(frozen=True, eq=False)
class Prediction:
    """A forecast with the history that it follows. Each array has a value for each answer, by series and then by time.

    Attributes:
        which: the place of each answer's series or total among `series`.
        rows: each answer's row, counted from the history's first.
        results: the values under each column's name.
        readings: gives the history of the series or total at a place, a value for each row.
        fallback: the series that had too few readings for the main model.
    """

    panel: Panel
    series: list[str]
    which: np.ndarray
    rows: np.ndarray
    levels: list[float]
    results: dict[str, np.ndarray]
    readings: Callable[[int], np.ndarray]
    fallback: list[str]

    @property
    def times(self) -> pd.Index:
        rows, places = np.unique(self.rows, return_inverse=True)
        return self.panel.times(rows)[places]

    def long(self) -> pd.DataFrame:
        keys = {"time": self.times, "series": pd.array(self.series, "str").take(self.which)}
        return pd.DataFrame(keys | self.results, copy=False)

    def of(self, place: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The rows and the results of one series or total."""
        own = slice(*np.searchsorted(self.which, [place, place + 1]))
        return self.rows[own], {kind: values[own] for kind, values in self.results.items()}

    def wide(self, *, bands: bool) -> pd.DataFrame:
        """Series that are forecast for different times leave each other's rows empty."""
        left_out = {"mean", *(f"q{level}" for level in self.levels if not bands)}
        kinds = [kind for kind in self.results if kind not in left_out]
        (rows, places), (series, columns) = (np.unique(each, return_inverse=True) for each in (self.rows, self.which))
        check_forecasts(len(rows), len(series), advice="The series' times differ, so leave out --wide.")
        values = np.full((len(rows), len(series), len(kinds)), np.nan)
        values[places, columns] = np.stack([self.results[kind] for kind in kinds], -1)
        names = [self.series[at] + f" {kind}" * (kind != "forecast") for at in series for kind in kinds]
        frame = pd.DataFrame(values.reshape(len(rows), -1), columns=names)
        frame.insert(0, "time", self.panel.times(rows), allow_duplicates=True)
        return frame


class _Answers(NamedTuple):
    """Outputs `[steps, series]`, with each cell's row, each column's place among the names, and the cells to keep."""

    outputs: Outputs
    rows: np.ndarray
    which: np.ndarray
    asked: np.ndarray


def predict_table(
    model: Graph,
    data: Any,
    horizon: int | None = None,
    *,
    quantiles: Sequence[float] | None = None,
    future: Any = None,
    compare: bool = False,
    label: Any = None,
    total: str | Sequence[str] | None = None,
    explain: bool = False,
    **reading: Any,
) -> Prediction:
    card, options, levels = model.card, reading_options(reading), chosen_levels(model.card, quantiles)
    steps = card.horizon if horizon is None else check_horizon(horizon)
    over = Total.asked_of(card, total, explain=explain)
    label = None if label is None else str(label)
    table = read_history(card, data, options, label=label, last_rows=None if card.known else card.context)
    panel = planned(Panel.of(card, table), future, options, steps, label)
    windows = find_windows(panel, steps, whole=horizon is not None)
    prediction = forecast_windows(
        model, panel, windows, levels, compare=compare, total=over, explain=explain, steps=steps
    )
    if lacking := prediction.fallback:
        shown = ", ".join(lacking[:10]) + f" and {len(lacking) - 10} more" * (len(lacking) > 10)
        log.warning("Too few recent readings of %s: VAR or the training level stands in for the model.", shown)
    panel.check_holidays(int(prediction.rows.max()))
    return prediction


def forecast_windows(
    model: Graph,
    panel: Panel,
    windows: list[Window],
    levels: list[float],
    *,
    steps: int,
    compare: bool = False,
    total: Total | None = None,
    explain: bool = False,
) -> Prediction:
    if total is not None and total.across:
        windows = [_main_window(panel, windows, steps)]
    groupings = [Grouping(panel.series, np.arange(len(panel.series)))] if total is None else panel.groupings(total)
    parts: list[dict[str, np.ndarray]] = []
    fallback = np.zeros(len(panel.series), bool)
    for window in windows:
        for outputs, rows, which, asked in _answers(model, panel, window, groupings, total, explain):
            cells = named_results(model.card, outputs, levels, compare=compare) | {"row": rows, "which": which}
            parts.append({name: np.broadcast_to(values, asked.shape).T[asked.T] for name, values in cells.items()})
            fallback[panel.series_of(window.labels)] = outputs.fallback
    results = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    order = np.argsort(results["which"], kind="stable") if len(parts) > 1 else slice(None)
    results = {name: values[order] for name, values in results.items()}
    which, rows = results.pop("which"), results.pop("row")

    def readings(place: int) -> np.ndarray:
        if total is None:
            return panel.readings[:, place]
        # Only the series that were forecast, so that a total's history can be compared with its forecast.
        series = np.concatenate([panel.series_of(window.labels) for window in windows])
        sums = [total.history(panel.readings[:, series], each.take(series), steps) for each in groupings]
        return np.hstack(sums)[:, place]

    names = [name for grouping in groupings for name in grouping.names]
    return Prediction(
        panel, names, which, rows, levels, results, readings, [panel.series[at] for at in np.flatnonzero(fallback)]
    )


def _answers(
    model: Graph, panel: Panel, window: Window, groupings: list[Grouping], total: Total | None, explain: bool
) -> Iterator[_Answers]:
    series, asked = panel.series_of(window.labels), window.asked.repeat(len(panel.targets), 1)
    rows = window.origin + np.arange(len(asked))[:, None]
    if total is None:
        yield _Answers(panel.run(model, window, explain=explain), rows, series, asked)
        return
    first = 0
    for grouping in groupings:
        names, groups = grouping
        outputs = total.forecast(partial(panel.run, model, window), asked, grouping.take(series))
        starts = np.full(len(names), rows[-1, 0])
        np.minimum.at(starts, groups[series], window.origin + asked.argmax(0))
        which = first + np.arange(len(names))
        yield _Answers(outputs, starts if total.steps else rows, which, np.isfinite(outputs.forecast))
        first += len(names)


def _main_window(panel: Panel, windows: list[Window], steps: int) -> Window:
    """A total over series is of one stretch of time."""
    if others := [panel.labels[at] for window in windows[1:] for at in window.labels]:
        why = "an earlier last row" if panel.plan is None else "other dates in the plan"
        log.warning(f"Left out of the total, for having {why} than the rest: {listing(others, limit=10)}.")
    return windows[0]._replace(asked=windows[0].asked[:steps])


def predict_frame(
    model: Graph, data: Any, horizon: int | None = None, *, wide: bool = False, **options: Any
) -> pd.DataFrame:
    prediction = predict_table(model, data, horizon, **options)
    if wide:
        return prediction.wide(bands=options.get("quantiles") is not None)
    if isinstance(data, pd.DataFrame | pd.Series) and prediction.panel.table.layout.form == "long":
        return _in_form_of(data, prediction)
    return prediction.long()


def _in_form_of(data: pd.DataFrame | pd.Series, prediction: Prediction) -> pd.DataFrame:
    """The long result under the caller's own column names and labels, so that it joins with the caller's data."""
    panel, layout = prediction.panel, prediction.panel.table.layout
    table = pd.DataFrame(data) if isinstance(data, pd.Series) else data
    names: dict[str | None, Any] = {tidy(name): name for name in [*table.index.names, *table.columns]}
    if layout.id not in names:
        return prediction.long()
    id_name, time_name = names[layout.id], names.get(layout.time, "time")
    indexed = id_name not in table.columns
    cells = table.index.get_level_values(id_name) if indexed else table.iloc[:, list(table).index(id_name)]
    labels = pd.Series(cells.unique()).dropna()
    found = lookup(panel.series, [tidy(cell_text(cell)) for cell in labels])
    if all(place is None for place in found):  # The series are told apart by several columns.
        return prediction.long()
    if prediction.series != panel.series:  # Totals over series have names of their own.
        labels = pd.Series(prediction.series)
    elif None in found:
        own = zip(panel.series, found, strict=True)
        labels = _like(labels, [name if place is None else labels.iloc[place] for name, place in own])
    else:
        labels = labels.iloc[np.array(found)]
    keys = {id_name: labels.array.take(prediction.which), time_name: prediction.times}
    frame = pd.DataFrame(keys | prediction.results, copy=False)
    return frame.set_index([id_name, time_name]) if layout.indexed and indexed else frame


def _like(labels: pd.Series, names: list[Any]) -> pd.Series:
    """`names` in the type of the caller's labels. One that only the plan has is text, and may not fit that type."""
    given = pd.Series(names, dtype=object)
    categories = isinstance(labels.dtype, pd.CategoricalDtype)
    try:
        return given if categories and not given.isin(labels).all() else given.astype(labels.dtype)
    except TypeError, ValueError:
        return given
