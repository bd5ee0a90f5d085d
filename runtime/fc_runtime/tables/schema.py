"""What a table's columns, dates and numbers are. It is worked out once, at training, and the model card stores it."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from fc_runtime.card import Card
from fc_runtime.errors import InputError

from .base.calendar import Calendar
from .base.names import Places
from .base.options import ReadOptions
from .base.request import Dialect, Request


@dataclass(frozen=True)
class Schema:
    """Files, DataFrames and streams are all read through this.

    Attributes:
        options: those given at training, and those that the file settled.
        fields: the columns that each label has; without labels, the table's own.
        labels: those of a long table. Where there are none, the columns are fixed.
        sole: the only column of values in a long table, whose series go by their label alone.
        covariates: the fields that were asked for beside the values.
        static: the fields that describe a label, and do not change with time.
        sales_log: whether a row is an event, so that the values of a period without one are zero.
    """

    calendar: Calendar = field(default_factory=Calendar)
    options: ReadOptions = field(default_factory=ReadOptions)
    dialect: Dialect = field(default_factory=Dialect)
    fields: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    sole: str | None = None
    covariates: tuple[str, ...] = ()
    static: tuple[str, ...] = ()
    sales_log: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Without the fields and the labels, which the card lists."""
        return asdict(replace(self, fields=(), labels=())) | {"calendar": self.calendar.to_dict()}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Schema:
        try:
            plain: dict[str, Any] = {name: tuple(each) if type(each) is list else each for name, each in saved.items()}
            plain |= {"options": ReadOptions(**saved["options"]), "dialect": Dialect(**saved.get("dialect", {}))}
            return replace(cls(**plain), calendar=Calendar.from_dict(saved["calendar"]))
        except (TypeError, KeyError) as error:
            raise InputError(f"The model's schema is not valid: {error}") from error

    @classmethod
    def of(cls, card: Card) -> Schema:
        """A model's schema. A card in format 1 has none, but has its options and its calendar."""
        schema = cls.from_dict(card.schema or {"options": card.reading, "calendar": card.calendar})
        fields = tuple(card.fields if card.labels else card.columns)
        return replace(schema, fields=fields, labels=tuple(card.labels))

    @property
    def categories(self) -> dict[str, list[str]]:
        return self.dialect.categories

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.name(label, each) for label in self.labels or ("",) for each in self.fields)

    @property
    def value_fields(self) -> tuple[str, ...]:
        return tuple(filter(self.holds_values, self.fields))

    def name(self, label: str, field: str) -> str:
        """What a label's field is called. Data without labels is the label ""."""
        return field if not label else label if field == self.sole else f"{label}/{field}"

    def label(self, text: str) -> str:
        """A label as it was spelled at training, if it was seen there."""
        return text if (place := self._labels[text]) is None else self.labels[place]

    def holds_values(self, field: str) -> bool:
        return self.column(field) not in self.covariates + self.static

    def how(self, field: str, aggregate: str | None = None) -> str:
        """How a field's rows within one period combine: by "mean", "sum" or "last". A count sums a 1 for each row."""
        aggregate = aggregate or self.options.aggregate or "mean"
        if self.column(field) in (*self.categories, *self.static):
            return "last"
        if self.sales_log and not self.holds_values(field):
            return "mean"
        return "sum" if aggregate == "count" else aggregate

    def request(self, given: ReadOptions) -> Request:
        """A request for data like that of the training."""
        return Request(
            given.over(self.options),
            wanted=self.fields,
            calendar=self.calendar,
            dialect=self.dialect,
            labels=self.labels,
            label_columns=self.label_columns,
            sole=self.sole,
            static=self.static,
            sales_log=self.sales_log,
        )

    def column(self, field: str) -> str:
        """The column that a field comes from. A long table gives a model of fixed columns `label` or `label/column`."""
        if self.labels or not self.label_columns:
            return field
        ending = field.rpartition("/")[2]
        return ending if ending in self.covariates + self.static else self.sole or ending

    @cached_property
    def _labels(self) -> Places:
        return Places(self.labels)
