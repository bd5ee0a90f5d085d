"""From fitted coefficients to the Effects that the pipeline applies."""

from dataclasses import replace

import numpy as np
import pandas as pd
import tensorflow as tf

from fc_runtime.metrics import mean_over
from fc_trainer.effects.calendar_terms import EVENTS, SEASONS
from fc_trainer.effects.design import Design
from fc_trainer.effects.linear import Coefficients, LinearEffects
from fc_trainer.effects.mlp import Mlp
from fc_trainer.pipeline.effects.basis import NOW, Term
from fc_trainer.pipeline.effects.calendar import DAY
from fc_trainer.pipeline.effects.model import Effects
from fc_trainer.pipeline.effects.power import Power
from fc_trainer.pipeline.effects.regression import Regression
from fc_trainer.pipeline.growth import UNKNOWN, Growth, fit_growth
from fc_trainer.pipeline.selection import Selection
from fc_trainer.prior import to_16_bits
from fc_trainer.problem import Problem

OVERLAP = 100  # It covers the longest memory of a term.
WEEKLY = 0.5  # A lagged term is credited to the weekday if that foretells this share of its variance.
SAMPLED_LABELS = 50
FEW_ROWS = 0.25  # Of the usual label's.


def effect_names(design: Design, places: np.ndarray) -> tuple[str, ...]:
    """The calendar's effects among these terms, and then every covariate, also one that was dropped."""
    used = {design.terms[place].effect for place in places}
    return tuple(dict.fromkeys([*(name for name in SEASONS + EVENTS if name in used), *design.names]))


def assemble(linear: LinearEffects, coefficients: Coefficients, mlp: Mlp | None) -> Effects:
    """With every target `always` using them, and no level or spread yet."""
    design, survey, scaled = linear.design, linear.survey, linear.scaled
    panel, targets, closing = design.panel, design.problem.targets, design.closing()
    used = linear.kept | closing.any(0)
    used[[] if mlp is None else mlp.places] = True
    used[-1] |= not used.any()  # Covariates that do nothing still get their column of zeros.
    places = np.flatnonzero(used)

    def for_series(values: np.ndarray, other: float = 0) -> np.ndarray:
        table = np.full((panel.series, *values.shape[1:]), other, values.dtype)
        table[targets] = values
        return table

    def with_new_label(own: np.ndarray, new: np.ndarray) -> np.ndarray:
        rows = np.zeros((panel.width, own.shape[1]), own.dtype)
        rows[panel.targets] = new
        return np.concatenate([for_series(own), rows])

    own, shared = (each[:, places] for each in coefficients)
    weights = None
    if mlp is not None:
        own, shared = np.hstack([own, mlp.coefficients.own]), np.hstack([shared, mlp.coefficients.shared])
        kernel = np.zeros((len(mlp.weights["first.kernel"]), len(places)), np.float32)
        kernel[:, np.searchsorted(places, mlp.places)] = mlp.weights["first.kernel"]
        weights = mlp.weights | {"first.kernel": kernel}
        weights = {name: to_16_bits(each) for name, each in weights.items()}
    # Float16 has a narrow range, so each pool's coefficients are brought near one.
    unit = np.array([np.abs(own[survey.pool == pool]).max() or 1.0 for pool in range(linear.pools)])
    own, shared = own / unit[survey.pool, None], (shared / unit[:, None])[survey.pool[: len(panel.targets)]]
    # What closes every label closes a new one too. Its own readings can still open it.
    usual = closing[:, places].reshape(panel.labels, len(panel.targets), -1).mean(0) > 0.9
    names = effect_names(design, places)
    basis = replace(design.basis, terms=[_credited(design, place, names) for place in places.tolist()])
    calendar = design.problem.table.calendar
    return Effects(
        Regression(
            basis, with_new_label(own, shared).astype(np.float16), with_new_label(closing[:, places], usual), weights
        ),
        power=for_series(scaled.power, 1),
        size=for_series(scaled.size, 1),
        relative=for_series(survey.relative),
        gain=for_series(scaled.gain * unit[survey.pool] * (survey.usable | (panel.labels > 1))),
        always=for_series(survey.usable | (panel.labels > 1)),
        level=np.zeros(panel.series),
        spread=np.zeros(panel.series),
        names=names,
        strength=_strength(linear, coefficients) if panel.any_labels else None,
        clock_step=int(design.step) if calendar.absolute and 1 <= design.step < DAY and basis.dated else 0,
    )


def _strength(linear: LinearEffects, coefficients: Coefficients) -> Growth:
    """How the labels' strength of the shared effects, which are in units of each one's size, goes with that size."""
    survey, scaled, panel = linear.survey, linear.scaled, linear.design.panel
    own, shared = (
        np.where(survey.seen, linear.fitted(each), np.nan)
        for each in (coefficients.own, coefficients.shared[survey.pool])
    )
    shared -= mean_over(shared, 0)
    evidence = np.nansum(shared * shared, 0) * survey.usable
    strength = np.nansum(own * shared, 0) / np.where(evidence > 0, evidence, np.nan)
    growths = [UNKNOWN] * panel.width
    for place, field in enumerate(panel.targets):
        labels = np.arange(place, len(strength), len(panel.targets))
        # With few rows, a label's strength is mostly the one that its fit starts from.
        labels = labels[evidence[labels] > FEW_ROWS * np.median(evidence[labels])]
        # Effects that add are weaker in the units of a larger label. On a log scale they multiply.
        exponents = np.array([-1, -0.5, 0] if survey.relative[place] else [0])
        likeliest = -np.median(scaled.power[place :: len(panel.targets)])
        growths[field] = fit_growth(scaled.size[labels], strength[labels], exponents, likeliest)
    return Growth.stacked(growths)


def _credited(design: Design, place: int, names: tuple[str, ...]) -> Term:
    """Where Sundays are closed, "closed yesterday" means Monday. Apart, the two could be huge and opposite."""
    term = design.terms[place]
    if term.ages == NOW or place < design.basis.dated or "weekday" not in names:
        return term
    values = pd.DataFrame(design.own[:SAMPLED_LABELS, place - design.basis.dated].T)
    foretold = values.groupby(design.seconds // DAY % 7).transform("mean")
    return term._replace(effect="weekday") if foretold.var().sum() > WEEKLY * values.var().sum() else term


def less_effects(problem: Problem, effects: Effects, first: int = 0) -> np.ndarray:
    """What the effects leave of the modelled columns from row `first` on, in one pass and not window by window."""
    early, stop = max(first - OVERLAP, 0), len(problem.values) + 1
    seconds, covariates = problem.seconds(np.array([early]), stop - early), problem.covariate_rows(early, stop)
    results = effects.regression.over(tf.constant(seconds), 1.0, tf.constant(covariates), Selection(problem.panel, 1))
    effect, *closed = (each.numpy().T[first - early : -1] for each in results)
    rest = Power(effects.power, effects.size).forward(problem.values[first:, problem.modelled]).numpy()
    rest -= effect * effects.gain
    return np.where(closed[0], np.nan, rest) if closed else rest
