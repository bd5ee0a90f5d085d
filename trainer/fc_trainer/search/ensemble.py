"""The ensemble. Its shares leave a safe default only as far as the validation errors earn it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import tensorflow as tf
from scipy.optimize import minimize
from scipy.special import log_softmax

from fc_runtime.errors import InputError
from fc_trainer.networks.layers import average
from fc_trainer.pipeline.members import Networks
from fc_trainer.prior import to_16_bits
from fc_trainer.search.candidates import Candidate
from fc_trainer.search.recipe import Recipe
from fc_trainer.search.space import Plan
from fc_trainer.search.validation import Validation
from fc_trainer.settings import NETWORK_FAMILIES, Settings

CAUTION = 2.5
OUTSIDER = 0.015  # The default share of a linear member, and of all the networks from scratch together.
LEAST_SHARE = 0.1  # Below this, such a member is not worth its size and its time.
MOST_PARAMETERS = 160_000  # With the encoder, the graph and VAR, this keeps a file under 1 MB.

Refit = Callable[[Sequence[tuple[Plan, Networks]]], list[Networks]]


@dataclass(frozen=True)
class Ensemble:
    """The prior and the networks tuned from it become one network; the others stay members of their own."""

    prior: list[Candidate]
    tuned: list[Candidate]
    others: list[Candidate]
    points: list[Candidate]

    def networks(self, refit: Refit | None = None) -> list[tuple[Networks, float]]:
        trained = [*self.tuned, *self.others]
        if refit is not None and trained:
            # The two weightiest tunings stand for them all, each going on from their average.
            leading = sorted(self.tuned, key=lambda each: -each.share)[:2]
            gain = _share(self.tuned) / max(_share(leading), 1e-9)
            trained = [
                replace(each, member=_merged(self.tuned), share=each.share * gain) for each in leading
            ] + self.others
            members = refit([(each.plan, _merged([each])) for each in trained if each.plan])
            trained = [replace(each, member=member) for each, member in zip(trained, members, strict=True)]
        kin = self.prior + trained[: len(trained) - len(self.others)]
        teams = [kin] * bool(kin) + [[each] for each in trained[len(trained) - len(self.others) :]]
        return [(_merged(team), _share(team)) for team in teams]


def choose_ensemble(
    validation: Validation, candidates: Sequence[Candidate], settings: Settings, recipe: Recipe | None, taken: int
) -> Ensemble:
    """Give each candidate its share. `taken` counts the numbers that the file holds beside the members."""
    usable = [each for each in candidates if each.member is not None and np.isfinite(each.score)]
    if recipe:
        planned = iter(recipe.plan_shares)
        for each in candidates:
            each.share = (next(planned) if each.plan else recipe.shares.get(each.family, 0)) * (each in usable)
    if not recipe or not _share(usable):
        allowed = settings.family or (NETWORK_FAMILIES if not settings.is_open else [each.family for each in usable])
        if not (usable := [each for each in usable if each.family in allowed]):
            raise InputError("No candidate of the kind asked for could be trained on this data. Try another --family.")
        from_scratch = sum(not each.plan.prior for each in candidates if each.plan)
        _weigh(validation, usable, from_scratch, MOST_PARAMETERS - taken)
    total, used = _share(usable), [each for each in usable if each.share > 0]
    for each in used:
        each.share /= total
    networks = [each for each in used if isinstance(each.member, Networks)]
    return Ensemble(
        prior=[each for each in networks if each.plan is None],
        tuned=[each for each in networks if each.plan and each.plan.prior],
        others=[each for each in networks if not _from_prior(each)],
        points=[each for each in used if each not in networks],
    )


def _weigh(validation: Validation, candidates: list[Candidate], from_scratch: int, room: int) -> None:
    """Blend, drop the slightest member that is not worth keeping, and blend again."""
    tuned = [each for each in candidates if each.plan and each.plan.prior]
    # Short data has too few origins to learn patterns from: what looks like one is a shock that all its series shared.
    trust = 0.65 * validation.origins_before / (validation.origins_before + 60)
    while True:
        default = [
            trust / len(tuned)
            if each in tuned
            else 1 - trust
            if _from_prior(each)
            else OUTSIDER / (from_scratch if each.plan else 1)
            for each in candidates
        ]
        for each, share in zip(
            candidates, blend(validation, [each.forecast for each in candidates], default), strict=True
        ):
            each.share = share
        outsiders = [each for each in candidates if not _from_prior(each)]
        if not outsiders or len(candidates) == 1:
            return
        size = sum(each.parameters for each in outsiders) + max(
            each.parameters * _from_prior(each) for each in candidates
        )
        slightest = min(outsiders, key=lambda each: each.share)
        if slightest.share >= LEAST_SHARE and size <= room:
            return
        slightest.share = 0
        candidates = [each for each in candidates if each is not slightest]


def _from_prior(candidate: Candidate) -> bool:
    return isinstance(candidate.member, Networks) and (candidate.plan is None or candidate.plan.prior)


def _share(candidates: Sequence[Candidate]) -> float:
    return float(sum(each.share for each in candidates))


def _merged(candidates: Sequence[Candidate]) -> Networks:
    members = [each.member for each in candidates if isinstance(each.member, Networks)]
    shares = [each.share or 1 for each in candidates]
    means = [average(group, shares) for group in zip(*(each.weights for each in members), strict=True)]
    return replace(members[0], weights=[tf.nest.map_structure(to_16_bits, each) for each in means])


def blend(validation: Validation, forecasts: Sequence[np.ndarray], default: Sequence[float]) -> np.ndarray:
    """Minimise evidence x the log of the error, plus the weights' relative entropy from `default`."""
    stacked, origin = np.stack(forecasts), np.log(np.array(default) / np.sum(default))
    importance = validation.importance
    misses = (stacked - validation.actual)[:, importance > 0] * importance[importance > 0]
    if len(forecasts) == 1 or not misses.any():
        return np.exp(origin)
    # The squared errors of intermittent series, on the scale of these weighted misses.
    curvature = (validation.squared / np.where(importance > 0, importance, 1))[importance > 0]
    softening = 0.01 * np.abs(misses).mean(1).min() + 1e-9 * np.abs(misses).mean()

    def objective(logits: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(logits)
        weights = np.exp(logs)
        miss = weights @ misses
        size = np.hypot(miss, softening)
        rise = np.where(curvature > 0, 2 * curvature * miss, miss / size)
        size = np.where(curvature > 0, curvature * miss * miss + softening, size)
        slope = validation.evidence * misses @ rise / size.sum() + CAUTION * (logs - origin)
        return validation.evidence * np.log(size.sum()) + CAUTION * weights @ (logs - origin), weights * (
            slope - weights @ slope
        )

    # A member that is next to exact makes a second, narrow minimum.
    starts = [origin, 8.0 * (np.arange(len(origin)) == np.abs(misses).sum(1).argmin())]
    fits = [minimize(objective, start, jac=True, method="L-BFGS-B") for start in starts]
    return np.exp(log_softmax(fits[int(fits[1].fun < fits[0].fun - 0.01)].x))
