"""Choose the seasons, the effects and the leaders. Where time runs out, the choices made so far stand."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fc_trainer.devices import in_parallel
from fc_trainer.pipeline.layout import Layout
from fc_trainer.search.choose_effects import EffectSearch
from fc_trainer.search.judge import Judge, Judged
from fc_trainer.search.leaders import find_leaders
from fc_trainer.search.preprocessing import fit_preprocessor, with_peers, without_effects

LEADER_BURDEN = 0.7  # How many times the gain that luck might give a leader must show.
JUDGEMENTS_FOR_LEADERS = 3  # The time to find them, and to judge all and then those that are kept.
NOTICEABLE = 0.04  # Among many series some are lucky, so a leader must also take off a share of the error.


def choose_preprocessor(judge: Judge, layouts: Sequence[Layout], effects: EffectSearch) -> Judged:
    problem, cutoff = judge.validation.problem, judge.validation.cutoff
    plain = in_parallel(lambda layout: fit_preprocessor(problem, layout, cutoff), layouts)
    best = effects.choose(judge.best(judge(plain)))
    chosen = best.preprocessor
    if chosen.effects is not None and chosen.effects.always.any() and judge.has_time_for(len(plain) * best.seconds):
        # What the effects leave may have other seasons.
        others = [replace(each, effects=chosen.effects) for each in plain if each.layout != chosen.layout]
        best = judge.best([best, *judge(in_parallel(lambda each: with_peers(problem, each, cutoff), others))])
    has_time = judge.has_time_for(JUDGEMENTS_FOR_LEADERS * best.seconds)
    return _with_leaders(judge, best) if problem.panel.series > 1 and has_time else best


def _with_leaders(judge: Judge, unled: Judged) -> Judged:
    validation, preprocessor = judge.validation, unled.preprocessor
    problem, cutoff = validation.problem, validation.cutoff
    if (leaders := find_leaders(*without_effects(problem, preprocessor), cutoff)) is None:
        return unled
    (led,) = judge([with_peers(problem, replace(preprocessor, leaders=leaders), cutoff)])
    gain, luck = validation.gain_by_series(led.forecast, unled.forecast)
    earned = gain > LEADER_BURDEN * np.maximum(
        luck, NOTICEABLE * validation.by_series(validation.losses(unled.forecast))
    )
    if (earned | ~leaders.coefficient.any(1)).all():
        return led
    if (kept := leaders.keeping(earned)) is None:
        return unled
    return judge([with_peers(problem, replace(preprocessor, leaders=kept), cutoff)])[0]
