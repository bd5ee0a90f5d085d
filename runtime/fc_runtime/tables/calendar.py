"""The spacing of a table's rows."""

from dataclasses import asdict, dataclass
from typing import Any

SEASONS = {"M": (12,), "Q": (4,), "W": (52,), "D": (7, 364), "B": (5, 260), "h": (24, 168)}


@dataclass(frozen=True)
class Calendar:
    freq: str | None = None

    @property
    def description(self) -> str:
        return self.freq or "steps"

    @property
    def seasons(self) -> tuple[int, ...]:
        return SEASONS.get((self.freq or " ")[0], ())

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Calendar":
        return cls(**fields)
