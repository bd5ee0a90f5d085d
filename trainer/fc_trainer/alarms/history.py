"""What is learnt from a history, whose rows come without forecasts and are not judged."""

import numpy as np

from fc_trainer.alarms import habits, records, rests
from fc_trainer.alarms.habits import Habits
from fc_trainer.alarms.learning import Inputs, floor_of
from fc_trainer.alarms.records import Levels
from fc_trainer.alarms.rests import Rests
from fc_trainer.alarms.state import State
from fc_trainer.alarms.tensors import Tensor, greatest, joined, op


def catch_up(state: State, given: Inputs) -> State:
    """The state after the rows of the history: how the series rests, its records, and how large its upsets are."""
    season, graph = given.cycle(), given.history.graph
    kept, history = rests.fading(season, 1), op("Unsqueeze", given.history, np.array([2]))

    def step(number: Tensor, going: Tensor, *carried: Tensor) -> list[Tensor]:
        resting, levels, highest = Rests(*carried[:-3]), Levels(*carried[-3:-1]), carried[-1]
        reading = op("Gather", history, number)
        levels, highest, features = records.shown(levels, highest, reading, resting.last)
        return [going, *rests.after(resting, reading, kept), *levels, greatest(highest, features)]

    highest, others = state.bounds.split(records.WIDTH, 2)
    carried = [*state.rests(), *state.levels, highest]
    body = graph.subgraph(step, np.int64, bool, *[float] * len(carried))
    rows = op("Gather", op("Shape", history), np.array(0))
    *resting, seen, means, highest = graph.node("Loop", [rows, np.array(True), *carried], len(carried), body=body)
    known = Habits(*state.habits.split(*habits.WIDTHS))
    rested = Rests(*resting)
    return state._replace(
        seen=rested.seen,
        last=rested.last,
        runs=joined(*rested[2:]),
        levels=Levels(seen, means),
        bounds=joined(highest, 0 * others),
        floor=floor_of(state, given),
        patience=rests.overrun(rested, season).patience,
        habits=joined(*habits.with_history(known, given.history, given.season, given.every.column())),
    )
