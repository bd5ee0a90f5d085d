"""Gather what the templates show, and write the page."""

from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from fc_runtime.files import write_atomically
from fc_runtime.metrics import mean_over
from fc_trainer.problem import Problem
from fc_trainer.report import charts, figures, selection
from fc_trainer.report.accuracy import BANDS, METHODS, Accuracy, gain
from fc_trainer.report.outlook import look_ahead
from fc_trainer.report.snippets import snippets
from fc_trainer.report.survey import survey
from fc_trainer.report.verdict import MARGIN, judge, outcome_of
from fc_trainer.trained import Trained

MOST_CANDIDATES = 20


def write_report(
    trained: Trained, path: str | Path, *, model_name: str = "model.onnx", data_name: str = "history.csv"
) -> None:
    """Write the page on `trained` to `path`. The two names are those of the files that its snippets open."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fc_trainer.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for function in (figures.counted, figures.difference, figures.fixed, figures.number, figures.percent):
        environment.filters[function.__name__] = function
    page = environment.get_template("page.html").render(
        _contents(trained), model_name=model_name, snippets=snippets(trained.card, model_name, data_name)
    )
    # A file name need not be valid Unicode.
    write_atomically(path, page.encode(errors="backslashreplace"))


def _contents(trained: Trained) -> dict[str, Any]:
    card, table = trained.card, trained.findings.table
    problem = Problem(table, card.horizon, tuple(card.series), tuple(card.known))
    readings = problem.values[:, problem.modelled[problem.targets]]
    times = table.times.append(table.future_times(card.horizon))
    accuracy, outlook = Accuracy(trained.findings, card.levels), look_ahead(trained, problem.values)
    gains = gain(accuracy.by_series["model"], accuracy.by_series["seasonal-naive"])
    return {
        "card": card,
        "file_size": len(trained.data),
        "notes": table.notes,
        "rows": len(readings),
        "when": lambda row: figures.moment(times[row], table.calendar),
        "methods": METHODS,
        "margin": MARGIN,
        "accuracy": accuracy,
        "verdict": judge(accuracy),
        "gains": gains,
        "scored": np.count_nonzero(~np.isnan(gains)),
        "outcome": outcome_of,
        "spread": selection.spread_of(gains),
        "coverage": {share: accuracy.coverage(share) for share in BANDS},
        "series_coverage": accuracy.coverage(0.8, (0, 1)),
        "outlook": outlook,
        "fallbacks": np.flatnonzero(outlook.outputs.fallback).tolist(),
        "charted": selection.charted(gains, mean_over(np.abs(readings[-card.context :]), 0)),
        "listed": selection.listed(gains),
        "charts": charts.SeriesCharts(readings, times, outlook.outputs, accuracy),
        "error_by_step": charts.error_by_step(accuracy),
        "coverage_by_step": charts.coverage_by_step(accuracy),
        "candidates": _candidates(trained),
        "tried": len(trained.leaderboard) - 1,
        "surveyed": [table.names[position] for position in problem.modelled],
        "survey": survey(problem.values[:, problem.modelled], card.seasons),
        "cycle_names": {season: figures.cycle_name(season, table.times) for season in card.seasons},
    }


def _candidates(trained: Trained) -> list[dict[Any, Any]]:
    """The top of the leaderboard, and from further down the yardsticks and whatever has a share."""
    board = trained.leaderboard
    return board[(board.index < MOST_CANDIDATES) | (board["share"] > 0) | board["model"].isin(METHODS)].to_dict(
        "records"
    )
