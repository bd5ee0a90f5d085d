"""One search, from the problem to the model: preprocessor, candidates, ensemble, calibration, refit."""

import functools
import logging
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fc_trainer.levels import MEDIAN
from fc_trainer.linear import linear_family
from fc_trainer.pipeline.layout import LONGEST_BLOCK, WINDOWS, Layout
from fc_trainer.pipeline.members import Networks, PointForecaster
from fc_trainer.pipeline.model import Model
from fc_trainer.pipeline.paper import Design, PaperNetwork
from fc_trainer.problem import Problem
from fc_trainer.search.budget import Budget
from fc_trainer.search.candidates import Candidate
from fc_trainer.search.checkpoint import Checkpoint
from fc_trainer.search.choose_effects import EffectSearch
from fc_trainer.search.choose_preprocessor import choose_preprocessor
from fc_trainer.search.ensemble import Ensemble, choose_ensemble
from fc_trainer.search.execution import TrainingData, Workers
from fc_trainer.search.grouping import find_groups
from fc_trainer.search.judge import Judge
from fc_trainer.search.paper_grid import designs, refit_paper, search_grid
from fc_trainer.search.preprocessing import level_and_spread, with_effects
from fc_trainer.search.recipe import Recipe
from fc_trainer.search.sample import take_sample
from fc_trainer.search.seasons import season_choices
from fc_trainer.search.space import Space, searches_window, trial_count
from fc_trainer.search.trials import Trials
from fc_trainer.search.validated import validated_model
from fc_trainer.search.validation import Validation
from fc_trainer.search.windows import the_prior
from fc_trainer.settings import DEFAULT_SECONDS, LINEAR_FAMILIES, Settings

if TYPE_CHECKING:
    from fc_trainer.search.cluster import Cluster

log = logging.getLogger("fc_trainer")
SEARCH_SHARE = 0.75  # Of the time for training. The rest refits the winners.
EXAMPLES_A_SECOND, MOST_EXAMPLES = 170, 12_000
# In judgements of the preprocessor, whose time grows with the data as theirs does.
FINISHING = 4  # Scoring the last networks, sizing the intervals, refitting and verifying the file.
EXAMPLES = 4  # Making the training set, and scoring the first round.
FIRST_ROUND = 6.0  # Seconds, most of them for compiling, which cannot be cut short.
LEAST_LINEAR_SECONDS = 1.5  # With none, a family that was asked for by name would not be fitted at all.
INDEX_TABLES = 8  # The graph holds about this many numbers for each row of the context.


@dataclass(frozen=True)
class Outcome:
    """`forecasts` are of the validation windows, before the refit: "model", "mean", "var" and "seasonal-naive"."""

    model: Model
    recipe: Recipe
    members: list[dict[str, Any]]
    candidates: list[Candidate]
    validation: Validation
    forecasts: dict[str, np.ndarray]
    quantiles: np.ndarray


class Search:
    """With a `recipe` nothing is chosen: its candidates are trained afresh and keep their shares."""

    def __init__(
        self, problem: Problem, settings: Settings, budget: Budget, checkpoint: Checkpoint, recipe: Recipe | None = None
    ) -> None:
        self.problem, self.settings, self.budget, self.checkpoint, self.recipe = (
            problem,
            settings,
            budget,
            checkpoint,
            recipe,
        )
        if recipe:
            choices = [recipe.seasons]
        else:
            values = problem.values[:, problem.modelled]
            choices = season_choices(values, problem.table.calendar.seasons, settings.season)
        block = 1 if settings.strategy == "recursive" else min(max(problem.horizon, 8), LONGEST_BLOCK)
        self.validation = Validation(problem, (*choices[0], 1)[0], block)
        plans = recipe.plans if recipe else [each.plan for each in checkpoint.resumed if each.plan]
        searched = not recipe and searches_window(settings, trial_count(settings) - 1)
        window = max([WINDOWS[-1 if searched else 0], *(plan.window for plan in plans)])
        judge = Judge(self.validation, budget)
        self.effects = EffectSearch(settings, judge)
        best = choose_preprocessor(judge, [Layout(each, block, window) for each in choices], self.effects)
        self.preprocessor, self.windows, self.judgement_seconds = best.preprocessor, judge.windows(best), best.seconds
        budget.reserved += FINISHING * best.seconds
        self.trials: Trials | None = None
        self.linear_seconds = np.inf

    def run(self, *, stack: bool, cluster: Cluster | None = None) -> Outcome:
        validation = self.validation
        candidates = self._linear_candidates()
        var, naive = candidates[:2]
        if self.settings.uses_prior:
            prior = the_prior(self.preprocessor)
            score = validation.score(self.windows.untuned)
            candidates.append(
                Candidate("gru, pre-trained", "gru", prior, self.windows.untuned, score, parameters=prior.parameters)
            )
        log.info("%3.0f s  Seasonal naive has MASE %.3f and VAR %.3f", self.budget.elapsed, naive.score, var.score)
        tried = self._network_candidates(stack, cluster)
        if tried and all(each.status.startswith("failed") for each in tried):
            causes = ", ".join(sorted({each.status.removeprefix("failed: ") for each in tried}))
            log.warning("Every network failed to train (%s), so the model is not tuned to this data.", causes)
        candidates += tried
        taken = INDEX_TABLES * self.preprocessor.layout.context + (
            effects.regression.parameters if (effects := self.preprocessor.effects) else 0
        )
        ensemble = choose_ensemble(validation, candidates, self.settings, self.recipe, taken)
        validated, forecast = validated_model(self.windows, ensemble, var)
        model = self._refitted(validated, ensemble)

        used: list[tuple[Networks | PointForecaster, float]] = [*model.networks, *model.points]
        members = [
            {"family": each.family, "share": round(float(share), 4), "parameters": each.parameters, **each.details}
            for each, share in used
        ]
        quantiles, mean = map(self.windows.shaped, (forecast.quantiles, forecast.mean))
        forecasts = {
            "model": quantiles[..., MEDIAN],
            "mean": mean,
            "var": var.forecast,
            "seasonal-naive": naive.forecast,
        }
        recipe = Recipe.of(self.preprocessor.layout.seasons, candidates)
        return Outcome(model, recipe, members, candidates, validation, forecasts, quantiles)

    def _refitted(self, model: Model, ensemble: Ensemble) -> Model:
        """Every part learns from the validation rows too. The intervals stay as they were sized."""
        problem, rows = self.problem, len(self.problem.values)
        networks = ensemble.networks(None if self.trials is None or self.budget.spent() else self.trials.refit)
        window = max((each.window for each, _ in networks), default=WINDOWS[0])
        layout = replace(self.preprocessor.layout, window=window)
        level, spread = level_and_spread(problem.values[:, problem.modelled], layout, rows)
        preprocessor = replace(self.preprocessor, layout=layout, level=level, spread=spread)
        if preprocessor.effects is not None:
            preprocessor = with_effects(problem, preprocessor, self.effects.refit(preprocessor.effects), rows)
        sample = take_sample(problem, preprocessor, rows)
        refitted = functools.cache(lambda family: linear_family(family)(sample, self.linear_seconds))
        points: list[tuple[PointForecaster, float]] = []
        for each in ensemble.points:
            if isinstance(each.member, PaperNetwork):
                points.append((refit_paper(self.windows, each.member, self.settings.seed, self.budget), each.share))
            else:
                points.append((refitted(each.family), each.share))
        return replace(model, preprocessor=preprocessor, networks=networks, points=points, baseline=refitted("var"))

    def _linear_candidates(self) -> list[Candidate]:
        """VAR and seasonal naive, then any that were named. A long search that is free to choose adds the rest."""
        settings, budget = self.settings, self.budget
        named = [name for name in settings.family if name in LINEAR_FAMILIES and name != "var"]
        if self.recipe:
            named = [name for name in self.recipe.shares if name in LINEAR_FAMILIES and name != "var"]
        elif settings.is_open and (settings.time_limit or 0) >= 5 * DEFAULT_SECONDS:
            named = ["sarima", "varima"]
        alone = settings.family and not settings.networks
        seconds = max(0.4 * budget.left, LEAST_LINEAR_SECONDS) if alone else 0.1 * budget.left
        self.linear_seconds = seconds / max(len(named), 1)
        sample, candidates = take_sample(self.problem, self.preprocessor, self.validation.cutoff), []
        for family in ("var", "seasonal-naive", *named):
            began = time.monotonic()
            member = linear_family(family)(sample, self.linear_seconds)
            forecast = self.windows.of_point(member)
            score, seconds = self.validation.score(forecast), time.monotonic() - began
            candidates.append(Candidate(family, family, member, forecast, score, seconds, member.parameters))
            budget.reserve(seconds * (family != "seasonal-naive"))
        return candidates

    def _network_candidates(self, stack: bool, cluster: Cluster | None) -> list[Candidate]:
        settings, budget, problem = self.settings, self.budget, self.problem
        if settings.preset == "paper":
            grid = designs(settings.family or ("gru", "lstm"), settings.seed)[: settings.trials or None]
            grid = [Design(**design) for design in self.recipe.designs] if self.recipe else grid
            return search_grid(self.windows, grid, settings.seed, budget)
        plans = self.recipe.plans if self.recipe else None
        worthwhile = settings.trials != 0 and budget.allows(FIRST_ROUND + EXAMPLES * self.judgement_seconds)
        optional = settings.uses_prior and not worthwhile
        if optional or plans == [] or (settings.family and not settings.networks):
            return []
        size = int(min(MOST_EXAMPLES, EXAMPLES_A_SECOND * max(settings.seconds - 10, 5)))
        data = TrainingData(problem, self.preprocessor, self.validation.cutoff, size)
        workers = Workers(data, budget, stack=stack, cluster=cluster)
        sample = functools.cache(lambda: take_sample(problem, self.preprocessor, self.validation.cutoff))
        groups_of = functools.cache(
            lambda grouping: find_groups(grouping, sample(), settings.seed) if grouping != "shared" else None
        )
        self.trials = Trials(self.windows, workers, groups_of, settings.seed)
        data.training_set  # noqa: B018
        if plans:
            return self.trials.run(plans, 0, SEARCH_SHARE * budget.left, prune=False)
        origins, series = self.validation.origins_before, len(problem.modelled)
        space = Space(settings, origins, min(size, origins * series), 1 if problem.panel.any_labels else series)
        done = self.trials.search(space, trial_count(settings), SEARCH_SHARE * budget.left, self.checkpoint)
        for each in done:
            if isinstance(each.member, Networks) and not each.forecast.size:
                each.forecast = self.windows.of_networks([(each.member, 1)])
        return done
