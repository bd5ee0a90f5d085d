"""What a user can say about a table that cannot be told from the table itself."""

from dataclasses import dataclass

from fc_runtime.errors import InputError

AGGREGATES = ("mean", "sum", "last")


@dataclass(frozen=True)
class ReadOptions:
    """The reading options of both commands, one field for each flag."""

    time_col: str | None = None
    id_col: str | None = None
    value_col: str | None = None
    freq: str | None = None
    aggregate: str | None = None
    timezone: str | None = None
    encoding: str | None = None
    na_values: tuple[str, ...] = ()
    sheet: str | None = None

    def __post_init__(self) -> None:
        given = [self.na_values] if isinstance(self.na_values, str) else self.na_values or ()
        object.__setattr__(self, "na_values", tuple(map(str, given)))
        if self.aggregate not in (None, *AGGREGATES):
            raise InputError(f"--aggregate must be mean, sum or last, not {self.aggregate!r}.")
