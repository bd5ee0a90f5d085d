"""The list of sources, `sources.toml`, and what each of its keys means."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

LIST = Path(__file__).with_name("sources.toml")


@dataclass(frozen=True)
class Recipe:
    """How some files of a repository become a set for each of `steps`. The keys apply in this order."""

    name: str
    files: list[str]  # Glob patterns. The files' rows are put together.
    steps: list[str]  # Spacings, as pandas spells them.
    read: dict[str, Any] = field(default_factory=dict)  # Keywords for `pandas.read_csv`.
    item: str = ""  # Which table to take, where an R object holds several.
    file_label: str = ""  # A regular expression. Its match in a file's path becomes the column `file`.
    derive: str = ""  # Columns to add, for `DataFrame.eval`.
    where: str = ""  # Rows to keep, for `DataFrame.query`.
    time: list[str] = field(default_factory=list)  # Columns that give the time. With none, a row is the first step.
    format: str = "ISO8601"  # Of those columns joined by spaces; or "s", "D" or "W" for a count of them since 1970.
    by: list[str] = field(default_factory=list)  # Columns that tell series apart in a long table.
    values: str = ".*"  # A regular expression for the whole names of the columns that hold readings.
    valid: list[float] = field(default_factory=lambda: [-998.0, float("inf")])  # The rest are error codes.
    aggregate: Literal["mean", "sum", "last", "count"] = "mean"  # Of the readings in one step.
    fill: Literal["gap", "zero", "last"] = "gap"  # What an empty step means, between the first reading and the last.
    counter: bool = False  # The readings are running totals, and their increases are wanted.
    most: int | None = None  # Keep at most this many series, evenly spread.
    related: bool = True  # If not, each series is moved up to the first row.


@dataclass(frozen=True)
class Source:
    """One publisher's data. It is trained on or held out as a whole."""

    name: str
    credit: str
    licence: str
    repository: str  # On GitHub.
    commit: str
    recipes: list[Recipe]
    held_out: bool = False


def sources(path: Path = LIST) -> list[Source]:
    listed = tomllib.loads(path.read_text(encoding="utf-8"))
    commits = listed.pop("commits")
    return [
        Source(
            name=name,
            commit=commits[entry["repository"]],
            recipes=[Recipe(f"{name}/{key}", **each) for key, each in entry.items() if isinstance(each, dict)],
            **{key: each for key, each in entry.items() if not isinstance(each, dict)},
        )
        for name, entry in listed.items()
    ]
