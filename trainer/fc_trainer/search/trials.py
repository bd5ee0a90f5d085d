"""The search over networks: Optuna proposes a round of them, the worse half stops early, and the rest finish."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import optuna

from fc_trainer import optimiser
from fc_trainer.devices import in_parallel
from fc_trainer.networks.head import new_network, widen
from fc_trainer.pipeline.features.inputs import NAMES, SIZES
from fc_trainer.pipeline.members import Networks
from fc_trainer.prior import load_prior
from fc_trainer.search.candidates import Candidate
from fc_trainer.search.checkpoint import Checkpoint
from fc_trainer.search.execution import Workers
from fc_trainer.search.fit import Run
from fc_trainer.search.space import ROUND, Plan, Space
from fc_trainer.search.windows import Windows

log = logging.getLogger("fc_trainer")
optuna.logging.set_verbosity(optuna.logging.ERROR)
FIRST_LOOK = 0.3
KEPT = 4  # Of the tuned networks, and of those from scratch.
SHORTEST_ROUND = 2.0


class Trials:
    """`groups_of` gives the series of each network for a grouping, or None for one that all share."""

    def __init__(self, windows: Windows, workers: Workers, groups_of: Callable, seed: int) -> None:
        self.windows, self.workers, self.groups_of, self.seed = windows, workers, groups_of, seed
        self.validation, self.budget = windows.validation, workers.budget

    def search(self, space: Space, count: int, seconds: float, checkpoint: Checkpoint) -> list[Candidate]:
        """Up to `count` trials in about `seconds`. Each round is seeded on its own, so a resumed search is the same."""
        end, done = self.budget.elapsed + seconds, list(checkpoint.resumed)
        study = optuna.create_study()
        for opening in space.openings()[:count]:
            study.enqueue_trial(opening)
        for candidate in done:
            study.sampler = _Replay(candidate.searched)
            space.suggest(trial := study.ask())
            _tell(study, trial, candidate)
        took = SHORTEST_ROUND
        while len(done) < count:
            began = self.budget.elapsed
            left = max(min(end - began, self.budget.left), 1e-3)
            if done and left < 0.6 * took:
                break
            study.sampler = optuna.samplers.TPESampler(seed=(self.seed + len(done)) % 2**32, n_startup_trials=2 * ROUND)
            size = space.round_size(len(done), self.workers.count)
            trials = [study.ask() for _ in range(min(size, count - len(done)))]
            round_ = self.run([space.suggest(trial) for trial in trials], len(done), left)
            for trial, candidate in zip(trials, round_, strict=True):
                candidate.searched = trial.params
                _tell(study, trial, candidate)
            done += round_
            _forget_the_worst(done)
            if not self.budget.interrupted:
                checkpoint.save(done)
            took = min(self.budget.elapsed - began, seconds / 2)
            log.info(
                "%3.0f s  %d networks tried; the best has MASE %.3f",
                self.budget.elapsed,
                len(done),
                min(each.score for each in done),
            )
        return done

    def run(self, plans: Sequence[Plan], first: int, seconds: float, *, prune: bool = True) -> list[Candidate]:
        teams = [self._start(plan, first + index) for index, plan in enumerate(plans)]
        runs, going_on = sum(map(len, teams)), -(-len(plans) // 2) if prune else len(plans)
        turns = FIRST_LOOK * self.workers.waves(runs) + (1 - FIRST_LOOK) * self.workers.waves(
            runs * going_on // len(plans)
        )
        for run in (run for team in teams for run in team):
            run.seconds = 0.8 * seconds / turns
        candidates: dict[int, Candidate] = {}
        alive = list(range(len(plans)))
        for until in (FIRST_LOOK, 1.0) if going_on < len(plans) else (1.0,):
            for index, team in zip(alive, self._train([teams[index] for index in alive], until), strict=True):
                teams[index] = team
            for index, candidate in zip(
                alive, in_parallel(lambda at: self._score(plans[at], teams[at]), alive), strict=True
            ):
                candidates[index] = candidate
            ranked = sorted(
                (index for index in alive if np.isfinite(candidates[index].score)), key=lambda at: candidates[at].score
            )
            alive = ranked[:going_on]
            for index in ranked[going_on:]:
                candidates[index].status = "stopped early"
            if self.budget.spent():
                break
        return [candidates[index] for index in range(len(plans))]

    def refit(self, chosen: Sequence[tuple[Plan, Networks]]) -> list[Networks]:
        """Go on from where validation left each network, now over all the rows, the latest most often."""
        rows = len(self.validation.problem.values)
        teams = []
        for number, (plan, networks) in enumerate(chosen):
            gentler = replace(plan, rate=plan.rate / 2, steps=-(-plan.steps * 2 // 5))
            team = self._start(gentler, 2**20 + number, networks)
            for run in team:
                run.cutoff, run.half_life = rows, min(run.half_life, 2 * (rows - self.validation.cutoff))
            teams.append(team)
        for run in (run for team in teams for run in team):
            run.seconds = max(0.9 * self.budget.left, 1e-3) / self.workers.waves(sum(map(len, teams)))
        refitted = []
        for team, (_, networks) in zip(self._train(teams, 1.0), chosen, strict=True):
            sound = all(np.isfinite(weight).all() for run in team for weight in run.weights.values())
            refitted.append(replace(networks, weights=[run.weights for run in team]) if sound else networks)
        return refitted

    def _start(self, plan: Plan, number: int, trained: Networks | None = None) -> list[Run]:
        preprocessor, cutoff, runs = self.windows.preprocessor, self.validation.cutoff, []
        sizes = SIZES | {"units": plan.units, "window": plan.window, "block": preprocessor.layout.block}
        half_life = plan.half_life * cutoff
        for index, group in enumerate(self.groups_of(plan.grouping) or [None]):
            rng = np.random.default_rng([self.seed, number, index])
            size = 1 if group is None else len(group)
            if trained is not None:
                weights = trained.weights[index]
            else:
                weights = (
                    load_prior(NAMES).network if plan.prior else new_network(rng, plan.family, **sizes, group=size)
                )
            state = optimiser.start(widen(weights, preprocessor.width))
            runs.append(Run(plan.family, state, rng, plan.rate, plan.steps, cutoff, half_life, group, plan.window))
        return runs

    def _train(self, teams: list[list[Run]], until: float) -> list[list[Run]]:
        runs = iter(self.workers.train([run for team in teams for run in team], until))
        return [[next(runs) for _ in team] for team in teams]

    def _score(self, plan: Plan, team: list[Run]) -> Candidate:
        plan = replace(plan, steps=max(1, *(run.done for run in team))) if team[0].progress >= 1 else plan
        networks = Networks(plan.family, [run.weights for run in team], self.groups_of(plan.grouping), plan.window)
        candidate = Candidate(
            plan.name, plan.family, networks, plan=plan, seconds=sum(run.spent + run.compiling for run in team)
        )
        candidate.parameters = networks.parameters
        candidate.forecast = self.windows.of_networks([(networks, 1)])
        # A tuned network is only ever used beside the prior, so that is how it is judged.
        judged = (candidate.forecast + self.windows.untuned) / 2 if plan.prior else candidate.forecast
        candidate.score = self.validation.score(judged)
        if failure := next(
            (run.failure for run in team if run.failure), "" if np.isfinite(candidate.score) else "diverged"
        ):
            candidate.score, candidate.status = np.inf, f"failed: {failure}"
        return candidate


def _tell(study: optuna.Study, trial: optuna.Trial, candidate: Candidate) -> None:
    if candidate.status == "done":
        study.tell(trial, candidate.score)
    else:
        trial.report(min(candidate.score, 1e30), 0)
        study.tell(trial, state=optuna.trial.TrialState.PRUNED)


def _forget_the_worst(done: list[Candidate]) -> None:
    for prior in (True, False):
        alike = [each for each in done if each.plan and each.plan.prior == prior]
        for place, each in enumerate(sorted(alike, key=lambda each: (each.status != "done", each.score))):
            if place >= KEPT or each.status != "done":
                each.forget()


class _Replay(optuna.samplers.RandomSampler):
    """Draws again what an earlier run of the search drew."""

    def __init__(self, drawn: dict) -> None:
        super().__init__()
        self.drawn = drawn

    def sample_independent(self, study: object, trial: object, param_name: str, param_distribution: object) -> object:
        return self.drawn[param_name]
