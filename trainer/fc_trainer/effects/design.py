"""The candidate terms of a problem, and their values in its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import tensorflow as tf

from fc_trainer.effects.calendar_terms import calendar_terms, closing_terms, holiday_table
from fc_trainer.effects.closures import find_closures
from fc_trainer.effects.covariate_terms import describe
from fc_trainer.pipeline.effects.basis import NOW, Basis, Term, Values
from fc_trainer.pipeline.effects.regression import CELLS_AT_ONCE
from fc_trainer.problem import Problem

ROWS, CELLS = 30_000, 2_000_000  # The most rows before the validation rows, and of those times labels.
RICH_COVARIATES, MOST_COVARIATES = 16, 200  # Beyond the first number, a covariate gets no curve and no lags.


class Design:
    """`values` are the targets in the rows from `first` on, with gaps where they are closed."""

    def __init__(self, problem: Problem, region: str | None, cutoff: int) -> None:
        self.problem, self.panel = problem, problem.panel
        panel, total = problem.panel, len(problem.values)
        self.first = max(0, cutoff - min(ROWS, max(CELLS // panel.labels, 400)))
        self.values = problem.values[self.first :, problem.modelled[problem.targets]]
        self.label = problem.targets // panel.width
        self.dated = problem.table.calendar.dated
        self.seconds = problem.seconds(np.array([self.first]), total - self.first)[0]
        self.step = problem.table.calendar.length / 1e6
        self.span = float(self.seconds[-1] - self.seconds[0]) + self.step
        holidays = holiday_table(region, self.seconds, self.step) if region else None
        terms = calendar_terms(self.step, self.span, holidays) if self.dated else []
        closing = closing_terms(self.step, holidays) if self.dated else []

        self.covariates = problem.covariate_rows(self.first, total)
        timings = ["known"] * len(panel.known) + ["static"] * len(panel.static) + ["past"] * len(panel.past_text)
        self.names = [problem.fields[field] for field in panel.covariates]
        described = [
            describe(
                name,
                place,
                self.covariates[:, place],
                text=name in problem.categories,
                timing=timing,
                horizon=problem.horizon,
            )
            for place, (name, timing) in enumerate(zip(self.names, timings, strict=True))
        ]
        for rank, place in enumerate(self._by_promise()[:MOST_COVARIATES]):
            terms += [each for each in described[place].terms if rank < RICH_COVARIATES or each.part == each.effect]
        closing = [term for each in described for term in each.closing] + closing
        centre, scale, logged = (np.array([each[field] for each in described]) for field in range(3))
        self.basis = Basis([], centre, scale, logged, holidays)
        self._references = np.array([each.reference for each in described])

        closing, closes = self._close(closing)
        self._use(terms + closing)
        self._closes = {term._replace(mean=0.0, reference=0.0): row for term, row in zip(closing, closes, strict=True)}

    @property
    def terms(self) -> Sequence[Term]:
        return self.basis.terms

    def add(self, terms: list[Term]) -> None:
        if terms:
            self._use([*self.terms, *terms])

    def closing(self) -> np.ndarray:
        """`[targets, terms]`: which terms close which series."""
        none = np.zeros(len(self.label), bool)
        return np.array([self._closes.get(term._replace(mean=0.0, reference=0.0), none) for term in self.terms]).T

    def matrix(self, label: int, places: np.ndarray) -> np.ndarray:
        """`[places, rows]`: these terms' values for one label."""
        dated = self.basis.dated
        return np.concatenate([self.calendar[places[places < dated]], self.own[label, places[places >= dated] - dated]])

    def _use(self, terms: list[Term]) -> None:
        """Centre the terms on these rows, and note each one's value where its covariate is at its reference."""
        terms = [term._replace(mean=0.0) for term in sorted(terms, key=lambda term: not isinstance(term.source, str))]
        plain = [term._replace(ages=NOW) for term in terms]
        calendar, own = self._evaluate(plain, self.covariates)
        seen = np.isfinite(self.covariates).mean((0, 2))[[int(term.source) for term in terms[len(calendar) :]]]
        means = np.concatenate([calendar.mean(1), own.mean((0, 2)) / np.maximum(seen, 1e-9)])
        usual = self._references * self.basis.scale + self.basis.centre
        usual = np.where(self.basis.logged, np.exp(usual * self.basis.logged), usual)
        absent = self._evaluate(plain[len(calendar) :], usual[None, :, None])[1][0, :, 0] - means[len(calendar) :]
        references = np.concatenate([np.zeros(len(calendar)), absent])
        terms = [
            term._replace(mean=float(mean), reference=float(reference))
            for term, mean, reference in zip(terms, means, references, strict=True)
        ]
        self.basis = replace(self.basis, terms=terms)
        self.yearly = np.array([term.effect == "time of year" for term in terms], bool)
        del own
        self.calendar, self.own = self._evaluate(terms, self.covariates)

    def _evaluate(self, terms: Sequence[Term], covariates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (labels, _, rows), basis = covariates.shape, replace(self.basis, terms=terms)
        dated, others = (replace(basis, terms=each) for each in (terms[: basis.dated], terms[basis.dated :]))
        seconds, step = tf.constant(self.seconds[None]), max(CELLS_AT_ONCE // rows, 1)
        own = np.empty((labels, len(others.terms), rows), np.float32)
        for first in range(0, labels if others.terms else 0, step):
            own[first : first + step] = others.of(seconds, 1.0, tf.constant(covariates[first : first + step]))[1]
        calendar = dated.of(seconds, 1.0, None).calendar
        return np.zeros((0, rows), np.float32) if calendar is None else calendar.numpy()[0], own

    def _close(self, candidates: list[Term]) -> tuple[list[Term], np.ndarray]:
        """The terms under which some series is zero, and `[terms, targets]` for which. Those rows become gaps."""
        if not candidates or not (self.values == 0).any():
            return [], np.zeros((0, len(self.label)), bool)
        others = [term for term in candidates if not isinstance(term.source, str)]
        calendar, own = self._evaluate(candidates[len(others) :] + others, self.covariates)
        pools = self.problem.targets % self.panel.width
        closes, closed = find_closures(self.values, own, calendar, self.label, pools)
        self.values = np.where(closed, np.nan, self.values)
        kept = np.flatnonzero(closes.any(1))
        for term in (candidates[place] for place in kept if place < len(others)):
            # A closure is never what the other days are compared with.
            if abs(self._references[int(term.source)] - term.centre) < term.width / 2:
                rivals = [each.centre for each in others if each.source == term.source and each != term]
                self._references[int(term.source)] = rivals[0] if rivals else 0
        return [candidates[place] for place in kept], closes[kept]

    def _by_promise(self) -> np.ndarray:
        """The covariates, by how far their changes go with those of any of the first targets."""
        if len(self.names) <= RICH_COVARIATES:
            return np.arange(len(self.names))

        def changes(rows: np.ndarray) -> np.ndarray:
            steps = np.nan_to_num(np.diff(rows))
            return steps / (np.linalg.norm(steps, axis=-1, keepdims=True) + 1e-300)

        alike = [
            changes(self.covariates[self.label[at]]) @ changes(self.values[:, at]) for at in range(len(self.label))[:32]
        ]
        return np.argsort(-np.abs(alike).max(0), kind="stable")

    def batch(self, places: np.ndarray) -> Values:
        """These terms' values, as `[rows, terms]` and `[labels x rows, terms]`."""
        dated = self.basis.dated
        calendar, others = self.calendar[places[places < dated]].T, places[places >= dated] - dated
        by_label = np.empty((len(self.own), len(self.values), len(others)), np.float32)
        for label, terms in enumerate(self.own):
            by_label[label] = terms[others].T
        own = by_label.reshape(len(by_label) * len(self.values), len(others))
        return Values(*(tf.constant(each) if each.size else None for each in (calendar, own)))
