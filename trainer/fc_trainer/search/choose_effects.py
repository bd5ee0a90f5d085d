"""Fit the effects in a few ways, and keep the best for the series on which validation bears it out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fc_runtime.metrics import mean_over
from fc_trainer.devices import cores, in_parallel
from fc_trainer.effects.assemble import assemble, effect_names
from fc_trainer.effects.calendar_terms import SEASONS
from fc_trainer.effects.design import Design
from fc_trainer.effects.linear import LinearEffects
from fc_trainer.effects.mlp import Mlp, averaged, fit_mlp, outputs
from fc_trainer.effects.survey import Survey
from fc_trainer.pipeline.effects.model import Effects
from fc_trainer.pipeline.preprocessor import Preprocessor
from fc_trainer.search.judge import Judge, Judged
from fc_trainer.search.preprocessing import with_effects, with_peers
from fc_trainer.settings import Settings

# How many times the gain that luck might give the effects must show. Seasons are judged against the untuned prior, and
# tuning would win back part of their gain. An event or a covariate has already held on stretches left out, and the
# validation rows may have none of it. Where the model takes new labels, which need a shared season, a tie is enough.
SEASON_BURDEN, EVENT_BURDEN = 2.0, -0.5
MLP_BURDEN = 0.5  # The same, for the linear effects alone against those with an MLP.
NEGLIGIBLE = 0.05  # Of the error. An MLP that moves the forecast by less is not worth its time.
MOST_EVIDENCE = 4.0  # Of one series, so that no odd one decides for the rest.
FEWEST_FOR_MLP = 600  # Readings.
SECONDS_FOR_MLP, JUDGEMENTS_FOR_MLP = 10, 4  # The time that must be left: for fitting, and for judging as well.
MLP_PARTS = ("smooth hours", "hours", "weekdays", "smooth year", "any holiday", "around holidays")
MLPS = 4  # Trained from different starts on all the rows, and averaged.
REFIT_SHARE = 0.7  # Of the time of the first MLPs, which included a linear fit, for each later round of them.
MANY_LABELS = 100  # Beyond this there are rows enough for the survey to settle the scale, and for one MLP alone.
SPARED = ("closed", " lags")  # The MLP gets these only if the linear effects keep them.
USEFUL = 1.01  # What the MLP's error must grow by without a covariate that the linear effects had no use for.


class Fit(NamedTuple):
    linear: LinearEffects
    mlp: Mlp | None
    judged: Judged


class EffectSearch:
    """`choose` fits on the rows before validation, and `refit` then does the same on all of them."""

    def __init__(self, settings: Settings, judge: Judge) -> None:
        self.region, self.seed, self.judge, self.budget = settings.holidays, settings.seed, judge, judge.budget
        self.wanted = settings.has_networks  # The other families read the plain window.
        # A network from scratch that never met the season would be lost in a call that gives no times.
        self.seasons_count = settings.uses_prior
        self._final: Effects | tuple[LinearEffects, Mlp] | None = None  # Or what it is yet to be fitted from.

    def choose(self, plain: Judged) -> Judged:
        judge, budget, validation = self.judge, self.budget, self.judge.validation
        problem, cutoff = validation.problem, validation.cutoff
        if not self.wanted or not (design := Design(problem, self.region, cutoff)).terms:
            return plain
        survey = Survey(design)
        linear = LinearEffects(survey, survey.powers[0], cutoff)
        if not (linear.kept.any() or design.closing().any() or design.names):
            return plain

        def tried(models: list[tuple[LinearEffects, Mlp | None]]) -> list[Fit]:
            def preprocessor_of(model: tuple[LinearEffects, Mlp | None]) -> Preprocessor:
                effects = assemble(model[0], model[0].fits[0], model[1])
                return with_peers(problem, with_effects(problem, plain.preprocessor, effects, cutoff), cutoff)

            judged = judge(in_parallel(preprocessor_of, models))
            return [Fit(*model, each) for model, each in zip(models, judged, strict=True)]

        def with_mlp(power: np.ndarray) -> tuple[LinearEffects, Mlp | None]:
            own = linear if power is survey.powers[0] else LinearEffects(survey, power, cutoff)
            return own, self._fit_mlp(own, 0, set(design.names))

        (best,) = tried([(linear, None)])
        readings = survey.seen[: linear.cutoff].reshape(linear.cutoff, problem.panel.labels, -1).any(2).sum()
        wanted = (design.names or self.region) and readings >= FEWEST_FOR_MLP
        if wanted and budget.allows(SECONDS_FOR_MLP + JUDGEMENTS_FOR_MLP * best.judged.seconds):
            began = budget.elapsed
            models = in_parallel(with_mlp, survey.powers[: 2 if problem.panel.labels <= MANY_LABELS else 1])
            seconds = budget.elapsed - began
            best = self._plainer_or_fuller(best, tried(models))
            if best.mlp is not None:
                budget.reserve(seconds * -(-_ensemble_size(design) // cores()) * REFIT_SHARE)
        self._final = (best.linear, best.mlp) if best.mlp else assemble(best.linear, best.linear.fits[1], None)

        preprocessor = best.judged.preprocessor
        assert preprocessor.effects is not None
        always = preprocessor.effects.always & self._borne_out(best, plain)
        if (always == preprocessor.effects.always).all():
            return best.judged
        effects = replace(preprocessor.effects, always=always)
        if always.any():
            return judge([with_peers(problem, replace(preprocessor, effects=effects), cutoff)])[0]
        return judge([replace(plain.preprocessor, effects=effects)])[0]

    def refit(self, earlier: Effects) -> Effects:
        assert self._final is not None
        if isinstance(self._final, Effects):
            return replace(self._final, always=earlier.always)
        linear, mlp = self._final
        if self.budget.interrupted:
            return earlier
        useful, count = _useful(linear, mlp), _ensemble_size(linear.design)
        fitted = in_parallel(lambda member: self._fit_mlp(linear, 1, useful, member), range(count))
        mlps = [each for each in fitted if each is not None]
        return replace(assemble(linear, linear.fits[1], averaged(mlps) if mlps else None), always=earlier.always)

    def _plainer_or_fuller(self, plainer: Fit, with_mlps: list[Fit]) -> Fit:
        """The refit gives an MLP more rows and an ensemble, so it stays unless it is idle or clearly beaten."""
        validation, (fuller, *rivals) = self.judge.validation, with_mlps
        if rivals and validation.better(rivals[0].judged.forecast, fuller.judged.forecast):
            fuller = rivals[0]
        without, with_mlp = plainer.judged.forecast, fuller.judged.forecast
        idle = validation.mean(np.abs(with_mlp - without)) < NEGLIGIBLE * validation.score(without)
        return plainer if idle or validation.better(without, with_mlp, MLP_BURDEN) else fuller

    def _fit_mlp(self, linear: LinearEffects, stage: int, covariates: set[str], member: int = 0) -> Mlp | None:
        """`stage` is 0 for the rows before validation, and 1 for all."""
        design = linear.design
        offered = [
            term.part in MLP_PARTS or (term.effect in covariates and not term.part.endswith(SPARED))
            for term in design.terms
        ]
        places = np.flatnonzero(linear.kept | offered)
        end = len(design.values) if stage else linear.cutoff
        return (
            fit_mlp(linear, linear.fits[stage], places, effect_names(design, places), end, self.seed + member)
            if len(places)
            else None
        )

    def _borne_out(self, fit: Fit, plain: Judged) -> np.ndarray:
        """For each series. Its own gain counts as much as that of all together; a field is one for all its labels."""
        validation, design = self.judge.validation, fit.linear.design
        panel, closing = design.panel, design.closing()
        gain, luck = validation.gain_by_series(fit.judged.forecast, plain.forecast)
        own = panel.by_label(np.clip(gain / (luck + 1e-300), -MOST_EVIDENCE, MOST_EVIDENCE))

        def together(each: np.ndarray) -> np.ndarray:
            """Over the first axis. Series are seldom independent, so they count for less than their number."""
            return np.nan_to_num(mean_over(each, 0)) * np.isfinite(each).sum(0) ** 0.3

        evidence = together(own)
        if panel.labels == 1:
            evidence = (evidence + together(own[0, panel.targets])) / 2
        events = fit.mlp or any(
            term.effect not in SEASONS for term, kept in zip(design.terms, fit.linear.kept, strict=True) if kept
        )
        burden = np.inf if not self.seasons_count else 0 if panel.any_labels else SEASON_BURDEN
        borne_out = np.tile(evidence > (EVENT_BURDEN if events else burden), panel.labels)
        borne_out[design.problem.targets] |= closing[:, [term.effect not in SEASONS for term in design.terms]].any(1)
        return borne_out


def _ensemble_size(design: Design) -> int:
    return MLPS if design.panel.labels <= MANY_LABELS else 1


def _useful(linear: LinearEffects, mlp: Mlp) -> set[str]:
    """The covariates that the linear effects use, or that the MLP needs on the rows that it has not learned."""
    design, first = linear.design, linear.cutoff
    used = {term.effect for term, kept in zip(design.terms, linear.kept, strict=True) if kept}
    residuals = linear.residuals(linear.fits[0])[first:]

    def error(without: str | None) -> float:
        misses = (residuals - outputs(linear, mlp, first, without)).T[linear.survey.sample]
        rows = [each[np.isfinite(each)] for each in misses]
        return sum(np.abs(linear.survey.drift.innovations(each)).sum() for each in rows if len(each) > 3)

    whole = error(None)
    return {name for name in design.names if name in used or error(name) > USEFUL * whole}
