"""The linear effects: coefficients that a pool of series shares, a strength for each series, and its own departures."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from fc_trainer.devices import in_parallel
from fc_trainer.effects.calendar_terms import YEAR
from fc_trainer.effects.ridge import DROPPED, FOLDS, Moments, Whitened, choose_penalties
from fc_trainer.effects.survey import MOST_JUDGED, Survey
from fc_trainer.effects.trend import find_trend

STRENGTH_DOUBT = 4.0  # One over the prior variance of a series' strength.


class Coefficients(NamedTuple):
    own: np.ndarray  # [targets, terms]
    shared: np.ndarray  # [pools, terms]


class LinearEffects:
    """On one power scale. All the rows choose the penalties; `before` is fitted without those from `cutoff` on."""

    def __init__(self, survey: Survey, power: np.ndarray | float, cutoff: int) -> None:
        self.survey, self.design, self.scaled = survey, survey.design, survey.scaled(power)
        self.cutoff, self.pools = cutoff - self.design.first, int(survey.pool.max()) + 1
        parts = np.array([term.part for term in self.design.terms])
        self.shared_penalty = self.own_penalty = np.full(len(parts), DROPPED)
        self.noise = np.ones(len(survey.pool))
        if len(survey.sample):
            self._choose_penalties(parts)
        self.kept = np.minimum(self.shared_penalty, self.own_penalty) < DROPPED

    def _moments(self, series: int, places: np.ndarray, ends: np.ndarray) -> Moments:
        seen = self.survey.seen[:, series]
        terms, target = self.design.matrix(self.design.label[series], places)[:, seen], self.scaled.values[seen, series]
        whitened = Whitened(terms, self.survey.drift)
        coefficients, steps, noise = whitened.fit(target)
        if self.design.yearly.any() and self.design.span < 2 * YEAR:
            slow = target - (coefficients * ~self.design.yearly[places]) @ terms
            if (shift := find_trend(self.design.seconds[seen], slow).shift).any():
                _, steps, noise = whitened.fit(target - shift)
        self.noise[series] = noise
        return whitened.moments(steps, np.searchsorted(np.flatnonzero(seen)[1:], ends))

    def _pooled(self, moments: list[Moments], series: np.ndarray) -> Moments:
        """A quiet series counts for more, but never for more than a few others."""
        pool, sums = self.survey.pool[series], moments[0].map(lambda each: np.zeros((self.pools, *each.shape)))
        for each, at, own in zip(moments, series, pool, strict=True):
            weight = min((np.median(self.noise[series[pool == own]]) / self.noise[at]) ** 2, 4)
            for total, part in zip(sums, each, strict=True):
                total[own] += weight * part
        return sums

    def _choose_penalties(self, parts: np.ndarray) -> None:
        survey, sample, rows = self.survey, self.survey.sample, len(self.scaled.values)
        everything, pool = np.arange(len(parts)), survey.pool[sample]
        held = np.flatnonzero(survey.seen[:, sample].any(1))
        ends = held[np.arange(1, FOLDS) * len(held) // FOLDS]
        moments = in_parallel(lambda series: self._moments(series, everything, ends), sample)
        pooled, met = self._pooled(moments, sample), np.unique(pool)[:MOST_JUDGED]
        # The series of a pool share their shocks, so they count for less than their number.
        readings = survey.seen[:, sample].sum(0) / survey.dependence
        count = np.array([readings[pool == each].mean() * np.sqrt(np.sum(pool == each)) for each in met])
        self.shared_penalty = choose_penalties(
            pooled.map(lambda each: each[met]), parts, np.minimum(count, 4 * rows), 1.0
        )
        if len(survey.pool) > self.pools:
            shared = pooled.map(lambda each: each.sum(1)).solve(self.shared_penalty)
            judged = np.unique(np.linspace(0, len(sample) - 1, MOST_JUDGED).astype(int))
            left = [
                moments[at].less(
                    _strength(moments[at].map(lambda each: each.sum(0)), shared[pool[at]], self.noise[sample[at]])
                )
                for at in judged
            ]
            self.own_penalty = choose_penalties(
                Moments(*map(np.array, zip(*left, strict=True))), parts, readings[judged], DROPPED
            )

    @cached_property
    def fits(self) -> tuple[Coefficients, Coefficients]:
        """From the rows before the cutoff, and from all."""
        survey, places = self.survey, np.flatnonzero(self.kept)
        own, shared = np.zeros((2, len(survey.pool), len(self.kept))), np.zeros((2, self.pools, len(self.kept)))
        if len(places):

            def moments_of(series: int) -> Moments:
                return self._moments(series, places, np.array([self.cutoff])).map(lambda each: each.cumsum(0))

            sampled = dict(zip(survey.sample, in_parallel(moments_of, survey.sample), strict=True))
            pooled = self._pooled(list(sampled.values()), survey.sample).solve(self.shared_penalty[places])
            shared[..., places] = pooled.transpose(1, 0, 2)
            own[:] = shared[:, survey.pool]

            def refine(series: int) -> None:
                moments = sampled.get(series) or moments_of(series)
                start = _strength(moments, pooled[survey.pool[series]], self.noise[series])
                own[:, series, places] = start + moments.less(start).solve(self.own_penalty[places])

            in_parallel(refine, np.flatnonzero(survey.usable).tolist() if len(survey.pool) > self.pools else ())
        return Coefficients(own[0], shared[0]), Coefficients(own[1], shared[1])

    def residuals(self, coefficients: Coefficients) -> np.ndarray:
        return self.scaled.values - self.fitted(coefficients.own)

    def fitted(self, coefficients: np.ndarray) -> np.ndarray:
        """`[rows, targets]`, from `[targets, terms]`."""
        design, dated = self.design, self.design.basis.dated
        by_label = coefficients.astype(np.float32).reshape(design.panel.labels, -1, len(self.kept))
        fitted = by_label[..., :dated] @ design.calendar + by_label[..., dated:] @ design.own
        return fitted.reshape(len(coefficients), -1).T


def _strength(moments: Moments, shared: np.ndarray, noise: float) -> np.ndarray:
    """The shared coefficients, at the strength that suits one series."""
    size = ((moments.gram @ shared[..., None])[..., 0] * shared).sum(-1, keepdims=True)
    doubt = STRENGTH_DOUBT * noise**2
    return shared * ((moments.cross * shared).sum(-1, keepdims=True) + doubt) / (size + doubt)
