"""How the model, VAR and seasonal naive would have done on the last rows of a table."""

import logging
from collections.abc import Sequence
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fc_runtime.card import Card, check_horizon
from fc_runtime.errors import InputError
from fc_runtime.frames import chosen_levels, read_history, reading_options
from fc_runtime.graph import Graph, Outputs
from fc_runtime.metrics import mean_over, naive_errors, summary, summary_of_means
from fc_runtime.naive import seasonal_naive
from fc_runtime.panel import Panel, Window
from fc_runtime.quantiles import at_levels
from fc_runtime.rolling import forecasts_from, rows_between
from fc_runtime.tables import Calendar, Table, check_size, counted, format_times, listing, parse_time
from fc_runtime.totals import Grouping, Total

log = logging.getLogger("fc_runtime")
DECILES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
METHODS = ("model", "var", "seasonal-naive")
FEWEST_ROWS = 3
TRIAL_WINDOWS = 24
# Many series share how their errors grow with the lead, so they need fewer windows: about so many in all, but for each
# series at least the second number, and TRIAL_WINDOWS steps.
TRIAL_FORECASTS, FEWEST_TRIALS = 2400, 6


class _Windows(NamedTuple):
    """What happened after each origin, and the forecasts of VAR and seasonal naive: `[windows, steps, series]`."""

    actual: np.ndarray
    var: np.ndarray
    naive: np.ndarray

    def summed(self, total: Total, grouping: Grouping) -> _Windows:
        scored = [total.scored(actual) for actual in self.actual]
        sums = ([total.add_up(*window, grouping) for window in zip(each, scored, strict=True)] for each in self)
        return _Windows(*map(np.stack, sums))


def backtest(
    model: Graph,
    data: Any,
    windows: int,
    horizon: int | None = None,
    *,
    quantiles: Sequence[float] | None = None,
    label: Any = None,
    total: str | Sequence[str] | None = None,
    **reading: Any,
) -> pd.DataFrame:
    card = model.card
    horizon = card.horizon if horizon is None else check_horizon(horizon)
    if isinstance(windows, bool) or not hasattr(windows, "__index__") or windows < 1:
        raise InputError(f"--backtest must be a whole number of windows from 1, not {windows!r}.")
    levels = sorted(chosen_levels(card, DECILES if quantiles is None else quantiles))
    if len(levels) < 2:
        raise InputError("--backtest needs at least two --quantiles, between which to measure coverage.")
    over = Total.asked_of(card, total)
    table = read_history(card, data, reading_options(reading), label=None if label is None else str(label))
    panel = Panel.of(card, table)
    groupings = [] if over is None else panel.groupings(over)
    values, season = panel.readings[: panel.ends.max()], next(iter(card.seasons), 1)
    origins = _origins(len(values), int(windows), horizon, season)
    check_size(windows * horizon, values.shape[1] * len(levels), advice="Use fewer windows or a shorter --horizon.")
    _describe(card, table.head(len(values)), panel.labels, origins, horizon)
    panel.check_holidays(len(values) - 1)
    if ended := [name for name, end in zip(panel.labels, panel.ends, strict=True) if end <= origins[0]]:
        log.info(
            f"Not scored, for ending before the first window: {listing(ended)}. --label tests one on its own rows."
        )

    # VAR and seasonal naive give no intervals, so theirs are sized by their errors before the first window.
    trials = _trial_count(values.shape[1], horizon) if over is None else TRIAL_WINDOWS
    trial = _forecast(model, panel, values[: origins[0]], _trial_origins(origins[0], card.context, trials), horizon)[1]
    outputs, test = _forecast(model, panel, values, origins, horizon)
    if over is None:
        scales, pooled = _scales(values, season, origins), 1 - trials / TRIAL_WINDOWS
        result = _score(card, panel.series, outputs, test, trial, scales, levels, pooled)
    else:
        parts = []
        for grouping in groupings:
            totals = [
                _total(model, panel, *window, over, grouping) for window in zip(origins, test.actual, strict=True)
            ]
            summed = test.summed(over, grouping), trial.summed(over, grouping)
            # A total over steps is compared with the latest one that lies whole seasons before it.
            lag = season * -(-horizon // season) if over.steps else season
            scales = _scales(over.history(values, grouping, horizon), lag, origins)
            parts.append(_score(card, grouping.names, totals, *summed, scales, levels))
        result = pd.concat(parts, ignore_index=True)

    if np.isfinite(overall := mean_over(result["mase"].to_numpy().reshape(-1, len(METHODS)), 0)).all():
        log.info(
            "Over all series, the model's scaled error (MASE) is {:.3g}. That of VAR, a classical forecast, is {:.3g}, "
            "and that of seasonal naive, which repeats the last season, {:.3g}. Lower is better.".format(*overall)
        )
    own = result[result["method"] == METHODS[0]].dropna(subset="coverage")
    if own["readings"].sum():
        inside = np.average(own["coverage"], weights=own["readings"])
        log.info(f"The model's interval held {inside:.0%} of the readings, and aims at {levels[-1] - levels[0]:.0%}.")
    return result


def _forecast(
    model: Graph, panel: Panel, values: np.ndarray, origins: np.ndarray, horizon: int
) -> tuple[list[Outputs], _Windows]:
    card, season = model.card, next(iter(model.card.seasons), 1)
    columns, labels = panel.values.reshape(len(panel.values), -1), panel.labels if card.labels else None
    outputs = list(forecasts_from(model, columns, origins, horizon, time=panel.table.wall_seconds, labels=labels))
    naive = [seasonal_naive(rows_between(values, place - card.context, place), season, horizon) for place in origins]
    var = np.stack([output.baseline for output in outputs])
    return outputs, _Windows(_following(values, origins, horizon), var, np.stack(naive))


def _total(model: Graph, panel: Panel, origin: int, actual: np.ndarray, total: Total, grouping: Grouping) -> Outputs:
    labels = np.arange(len(panel.labels))
    window = Window(int(origin), labels, np.ones((len(actual), len(labels)), bool))
    scored = total.scored(actual)
    # A window without readings is not scored, whatever is forecast for it.
    return total.forecast(partial(panel.run, model, window), scored if scored.any() else ~scored, grouping)


def _scales(values: np.ndarray, season: int, origins: np.ndarray) -> list[np.ndarray]:
    """Those of MASE and of RMSSE."""
    return [naive_errors(values, season, origins, power=power) for power in (1, 2)]


def _score(
    card: Card,
    names: list[str],
    outputs: list[Outputs],
    test: _Windows,
    trial: _Windows,
    scales: list[np.ndarray],
    levels: list[float],
    pooled: float = 0.0,
) -> pd.DataFrame:
    """A row for each series and method. Each method has a median, its quantiles and a mean."""
    median = np.stack([each.forecast for each in outputs])
    bands = np.stack([at_levels(each.quantiles, card.levels, levels) for each in outputs])
    methods = [(median, bands, np.stack([each.forecast if each.mean is None else each.mean for each in outputs]))]
    for forecast, tried in ((test.var, trial.var), (test.naive, trial.naive)):
        offsets = _normal_offsets(tried - trial.actual, levels, pooled)
        methods.append((forecast, forecast[..., None] + offsets, forecast))
    scores = [
        summary(actual=test.actual, forecast=forecast, quantiles=bands, levels=levels, scale=scales[0])
        | {"readings": np.isfinite(test.actual).sum((0, 1))}
        | summary_of_means(actual=test.actual, mean=mean, scale=scales[1])
        for forecast, bands, mean in methods
    ]
    rows = {"series": np.repeat(names, len(METHODS)), "method": np.tile(METHODS, len(names))}
    return pd.DataFrame(rows | {name: np.stack([each[name] for each in scores], 1).ravel() for name in scores[0]})


def _following(values: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
    return np.stack([rows_between(values, origin, origin + horizon) for origin in origins])


def _origins(rows: int, windows: int, horizon: int, season: int) -> np.ndarray:
    """The first row of each window. Windows lie end to end, or closer together where the rows are too few for that."""
    history = max(FEWEST_ROWS, min(season, rows // 4))
    room = rows - horizon - history
    if room < windows - 1:
        advice = f"Use --backtest {room + 1} or fewer" if room >= 0 else "Give more rows"
        raise InputError(
            f"{counted(rows, 'row')} cannot hold {counted(windows, 'window')} of {counted(horizon, 'step')} after "
            f"{history} rows of history. {advice}, or use a shorter --horizon."
        )
    return rows - horizon - min(horizon, room // max(windows - 1, 1)) * np.arange(windows)[::-1]


def _trial_count(series: int, horizon: int) -> int:
    return min(max(TRIAL_FORECASTS // series, FEWEST_TRIALS, -(-TRIAL_WINDOWS // horizon)), TRIAL_WINDOWS)


def _trial_origins(rows: int, context: int, count: int) -> np.ndarray:
    """Places among the last rows. Steps of the golden ratio spread them over all phases of any season."""
    reach = min(rows // 2, context)
    return np.unique(rows - 1 - (np.arange(count) * (5**0.5 - 1) / 2 % 1 * reach).astype(int))


def _normal_offsets(errors: np.ndarray, levels: list[float], pooled: float) -> np.ndarray:
    """`[horizon, series, levels]` from `[windows, horizon, series]`. A step with no error seen takes the widest.

    The share `pooled` of each variance is the series' mean over the steps, times the growth that all series have.
    """
    with np.errstate(all="ignore"):
        variance = mean_over(errors**2, 0)
        if pooled:
            own = mean_over(variance, 0)
            common = own * mean_over(variance / own, 1)[:, None]
            variance = np.where(np.isnan(variance), common, variance + pooled * (common - variance))
    spread = np.sqrt(variance)
    spread = np.where(np.isnan(spread), np.fmax.reduce(spread), spread)
    return spread[..., None] * np.array([NormalDist().inv_cdf(level) for level in levels])


def _describe(card: Card, table: Table, labels: Sequence[str], origins: np.ndarray, horizon: int) -> None:
    first, last = format_times(table.times[[origins[0], -1]], table.calendar)
    apart = f", starting {counted(origins[1] - origins[0], 'row')} apart" if len(origins) > 1 else ""
    log.info(
        f"Backtest on {counted(len(origins), 'window')} of {counted(horizon, 'step')}{apart}, from {first} to {last}. "
        "MAPE, WAPE and bias are percentages. Bias and RMSSE are of the mean, and the others of the median."
    )
    if card.labels and set(card.labels).isdisjoint(labels):
        return
    trained, span = Calendar.from_dict(card.calendar), [card.training["first_time"], card.training["last_time"]]
    if trained.dated != table.calendar.dated or not table.layout.timed:
        log.warning(
            "Without times it is unknown whether the windows overlap the training rows. Any that do flatter the model."
        )
        return
    start, end = (table.calendar.slot(parse_time(time, trained)) for time in span)
    slots = table.calendar.slot(table.times[0]) + origins
    if seen := int(((slots <= end) & (slots + horizon > start)).sum()):
        which = f"{seen} of {len(origins)} windows overlap" if len(origins) > 1 else "The window overlaps"
        log.warning(
            f"{which} the training rows, which end at {span[1]}. "
            "The model and VAR have seen those rows, so their errors look smaller than they will be. "
            "For a fair test use newer rows, or see the page that fc-train --report writes."
        )
