"""The columns of the state, which has a row for each series.

Saved states outlive a release. So new columns go at the end, and must make sense as zeros, with which the runtimes pad
a narrower state. Any other change needs a new VERSION, and makes every saved state learn its alarms again.
"""

from typing import NamedTuple, get_type_hints

from fc_trainer.alarms import departures, habits, records, rests, spread, staleness, tails
from fc_trainer.alarms.habits import Variation
from fc_trainer.alarms.records import Levels
from fc_trainer.alarms.rests import Rests
from fc_trainer.alarms.spread import Spreads
from fc_trainer.alarms.staleness import Staleness
from fc_trainer.alarms.tensors import Tensor

VERSION = 1


class State(NamedTuple):
    """A part that ordinary rows do not touch stays one tensor, as each piece costs time."""

    seen: Tensor  # This and the next two are the `Rests`.
    last: Tensor
    runs: Tensor
    alarmed: Tensor  # Whether each kind of run has been reported.
    spreads: Spreads
    evidence: Tensor  # For each of the tails.
    episode: Tensor
    staleness: Staleness
    variation: Variation
    levels: Levels
    row: Tensor  # The rows since the last upkeep.
    bounds: Tensor  # What an ordinary row stays under: the records, a size of error, and a `row`.
    floor: Tensor  # The least deviation to believe, for a forecast of a slow seller can have none.
    patience: Tensor
    quiet: Tensor  # While it is above 0, new records belong to the last episode.
    habits: Tensor

    @classmethod
    def of(cls, packed: Tensor) -> State:
        pieces = iter(packed.split(*COLUMNS))
        return cls._make(
            next(pieces) if kind is Tensor else kind._make(next(pieces) for _ in kind._fields)
            for kind in get_type_hints(cls).values()
        )

    def pieces(self) -> list[Tensor]:
        return [piece for part in self for piece in (part if isinstance(part, tuple) else [part])]

    def rests(self) -> Rests:
        return Rests(self.seen, self.last, *self.runs.split(*rests.WIDTHS[2:]))


WIDTHS = {
    "runs": [sum(rests.WIDTHS[2:])],
    "alarmed": [3],
    "spreads": spread.WIDTHS,
    "evidence": [len(tails.FREEDOM)],
    "episode": [sum(departures.WIDTHS)],
    "staleness": staleness.WIDTHS,
    "variation": habits.VARIATION_WIDTHS,
    "levels": records.LEVEL_WIDTHS,
    "bounds": [records.WIDTH + 2],
    "habits": [sum(habits.WIDTHS)],
}  # Any other part is one column.
COLUMNS = [width for name in State._fields for width in WIDTHS.get(name, [1])]
