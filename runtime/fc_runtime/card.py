"""The model card: what a model file says about itself, as JSON in the ONNX metadata."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from fc_runtime.errors import InputError

FORMAT = 2
CARD_KEY = "fc_edge.card"
LEVELS = (0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975)
LONGEST_HORIZON = 10_000
BEYOND = 0.25  # Of a covariate's range in training. Its effect goes on so far past that, and then stays level.


@dataclass(frozen=True)
class Card:
    """The fields are described in docs/model-file.md."""

    format: int
    written_by: str
    columns: list[str]
    series: list[str]
    known: list[str]
    horizon: int
    context: int
    levels: list[float]
    frequency: str
    seasons: list[int]
    calendar: dict[str, Any]
    reading: dict[str, Any]
    members: list[dict[str, Any]]
    validation: dict[str, Any]
    training: dict[str, Any]
    # Since format 2.
    schema: dict[str, Any] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)
    series_fields: list[str] = field(default_factory=list)
    known_fields: list[str] = field(default_factory=list)
    static_fields: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)
    effects: list[str] = field(default_factory=list)
    holidays: dict[str, str] = field(default_factory=dict)
    checksum: str = ""

    def require_format_2(self, option: str) -> None:
        if self.format < 2:
            raise InputError(
                f"{option} needs a newer model file than this one, which is in format {self.format}. "
                "Refit it with: fc-train DATA --refit MODEL"
            )

    def require_labels(self, option: str) -> None:
        self.require_format_2(option)
        if not self.labels:
            raise InputError(
                f"{option} does not apply: this model's columns are fixed. A model takes any labels if it was trained "
                "on a long table, with the default --grouping and --preset."
            )

    def to_json(self, indent: int | None = None) -> str:
        tight = None if indent else (",", ":")  # The spaces would be a tenth of a wide model's card.
        return json.dumps(asdict(self), indent=indent, separators=tight, ensure_ascii=False, allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes, name: str) -> Card:
        """Fields that a later release added within this format are ignored."""
        try:
            saved = json.loads(text)
            if saved["format"] <= FORMAT:
                return cls(**{each.name: saved[each.name] for each in fields(cls) if each.name in saved})
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{name} is damaged: its model card cannot be read.") from error
        raise InputError(
            f"{name} is in model format {saved['format']}, and this fc-edge reads up to {FORMAT}. Upgrade fc-edge."
        )


def check_horizon(horizon: int) -> int:
    if isinstance(horizon, bool) or not hasattr(horizon, "__index__") or not 1 <= horizon <= LONGEST_HORIZON:
        raise InputError(f"--horizon must be a whole number from 1 to {LONGEST_HORIZON:,}, not {horizon!r}.")
    return int(horizon)
