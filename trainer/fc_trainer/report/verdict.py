"""The judgement that opens the page."""

from dataclasses import dataclass

import numpy as np

from fc_trainer.report.accuracy import METHODS, Accuracy, gain

MARGIN = 0.05  # A smaller difference is a tie: the windows that measure the model also shaped it.
ENOUGH_WINDOWS, ENOUGH_ROWS = 4, 30
COVERAGE_SLACK = 0.07


@dataclass(frozen=True)
class Comparison:
    """The model against one yardstick."""

    name: str
    gain: float
    windows_won: int
    series_won: int

    @property
    def outcome(self) -> str:
        return outcome_of(self.gain)


@dataclass(frozen=True)
class Verdict:
    headline: str
    tone: str  # "good", "mixed" or "poor"
    comparisons: list[Comparison]  # Empty where nothing could be scored.
    thin: bool
    bands: str  # Whether the 80% band was "right", too "narrow" or too "wide".


def outcome_of(saved: float) -> str:
    return "better" if saved >= MARGIN else "worse" if saved <= -MARGIN else "tie"


def judge(accuracy: Accuracy) -> Verdict:
    thin = len(accuracy.separate_windows) < ENOUGH_WINDOWS or len(accuracy.tested_rows) < ENOUGH_ROWS
    excess = accuracy.coverage(0.8) - 0.8
    bands = "narrow" if excess < -COVERAGE_SLACK else "wide" if excess > COVERAGE_SLACK else "right"
    if not np.isfinite(list(accuracy.overall.values())).all():
        return Verdict("This model could not be scored.", "mixed", [], thin, bands)
    comparisons = [_compare(accuracy, method) for method in METHODS if method != "model"]
    headline, tone = _headline(comparisons)
    if thin:
        headline, tone = f"{headline}, on thin evidence", "mixed" if tone == "good" else tone
    return Verdict(f"{headline}.", tone, comparisons, thin, bands)


def _compare(accuracy: Accuracy, method: str) -> Comparison:
    return Comparison(
        name=METHODS[method],
        gain=float(gain(accuracy.overall["model"], accuracy.overall[method])),
        windows_won=int((accuracy.by_window["model"] < accuracy.by_window[method]).sum()),
        series_won=int((accuracy.by_series["model"] < accuracy.by_series[method]).sum()),
    )


def _headline(comparisons: list[Comparison]) -> tuple[str, str]:
    clauses = []
    for outcome, words, joint in (("better", "better", "and"), ("tie", "no better", "or"), ("worse", "worse", "and")):
        if names := [each.name for each in comparisons if each.outcome == outcome]:
            clauses.append(f"{words} than {f' {joint} '.join(names)}")
    won = [each.outcome == "better" for each in comparisons]
    tone = "good" if all(won) else "mixed" if any(won) else "poor"
    return f"This model did {(' but ' if any(won) else ' and ').join(clauses)}", tone
