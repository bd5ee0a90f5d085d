"""Giving each column of a sheet its role: values, a covariate, a description of the label, or nothing."""

from dataclasses import dataclass, replace

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base.cells import Column, Sheet, pick
from ..base.names import listing, lookup, tidy, words
from ..base.request import Request
from ..base.vocabulary import (
    COUNTER_NAMES,
    PARTS,
    SERIAL_WORDS,
    STEP_NAMES,
    TIME_WORDS,
    VALUE_NAMES,
    WEEKDAY_NAMES,
    is_code_name,
    is_label_name,
    plain,
)
from ..base.zones import to_index
from .dates import Times
from .labels import Labels, find_label_columns, read_labels
from .values import MOST_CATEGORIES, is_categorical, read_categories, read_numbers

COUNT = "count"


@dataclass
class Observations:
    """A sheet's rows as numbers. `fields` have a value for each row, and `static` one for each label."""

    times: Times
    labels: Labels | None
    fields: dict[str, np.ndarray]
    covariates: tuple[str, ...]
    static: dict[str, np.ndarray]

    @property
    def groups(self) -> np.ndarray:
        return self.labels.groups if self.labels else np.zeros(len(self.times.ticks), np.int8)


def find_observations(sheet: Sheet, columns: list[Column], times: Times | None, request: Request) -> Observations:
    """The series in `columns`, which are those of `sheet` that do not tell the time.

    Those that the model or the covariates name are `asked` for. Any values are sought among the others, or among those
    that --value-col has `chosen`.
    """
    label_columns = find_label_columns(columns, times, request)
    labels = read_labels(label_columns, times, request) if label_columns else None
    columns = [column for column in columns if column not in label_columns]
    wanted = _respelled(columns, request)
    beside = [column for column in columns if request.goes_beside(column) and (labels or not request.wanted)]
    asked = wanted if request.labels or (request.wanted and not labels) else beside
    if request.wanted:
        texts = [column for column in asked if column.name in request.dialect.categories]
    else:
        texts = list(filter(is_categorical, asked))
    counting = request.options.aggregate == COUNT and COUNT not in (column.name for column in asked)
    if counting:
        request.options.reject("value_col", because="--aggregate count counts rows")
    chosen = request.named_by("value_col", columns) if labels or request.options.explicit("value_col") else []
    if request.sole and not request.options.explicit("value_col"):
        chosen = pick([request.sole], columns) or chosen
    seeking = not counting and _seeks_values(labels, asked, request)
    open_to = [column for column in chosen or columns if column not in asked] if seeking else []
    numbers = read_numbers([column for column in asked + open_to if column not in texts], sheet, request)
    numbers |= {column: read_categories(column, request) for column in texts}
    for column in (each for each in asked + open_to * bool(chosen) if each not in numbers):
        example = listing(column.cells.dropna().iloc[:1])
        raise InputError(f"The column {listing([column.name])} must hold numbers, but it has {example}.")

    values = [column for column in open_to if column in numbers]
    codes = {
        column for column in values if not chosen and len(numbers) > 1 and _is_code(column, numbers[column], times)
    }
    values = [column for column in values if column not in codes]
    if labels and not chosen:
        values = _long_values(values, numbers, labels)
    elif request.labels and not chosen:
        values = [column for column in values if may_stand_for(column.name, request.sole)]
    kept = dict.fromkeys(values + asked)
    fields = {column.name: numbers[column] for column in (kept if labels or chosen else columns) if column in kept}
    if request.sole and len(values) == 1:
        request.understood.append(f"values in {listing([values[0].name])}")
        fields[request.sole] = fields.pop(values[0].name)
    if counting:
        fields = {request.sole or COUNT: np.ones(len(sheet))} | fields
    rest = [column for column in columns if column not in kept or column.name in request.static]
    static = _static(rest, labels, sheet, request) if labels else {}
    for column in [] if request.wanted else [each for each in open_to if each not in kept and each.name not in static]:
        kind = "text" if column not in numbers else "counters or codes" if column in codes else "other numbers"
        request.unused[kind].append(column.name)
    times = times or _numbered_rows(sheet.columns[0], labels, counts=sheet.columns[0] not in kept)
    return Observations(times, labels, fields, tuple(column.name for column in beside), static)


def _respelled(columns: list[Column], request: Request) -> list[Column]:
    """Give columns the model's spelling of their names, and return those that it wants."""
    names = list(dict.fromkeys([*request.wanted, *request.dialect.categories, *request.dialect.units]))
    for name, place in zip(names, lookup(names, [column.name for column in columns]), strict=True):
        if place is not None:
            columns[place].name = name
    wanted = set(request.wanted)
    return [column for column in columns if column.name in wanted]


def _seeks_values(labels: Labels | None, asked: list[Column], request: Request) -> bool:
    """Whether a column of values is still to be found: a long table's may go by any name."""
    if request.labels:
        return request.sole in request.wanted and all(column.name != request.sole for column in asked)
    return not request.wanted or bool(labels and (not asked or any(map(request.wants, labels.names))))


def may_stand_for(name: str, sole: str | None) -> bool:
    """Whether a device's column may be the model's values: "value" may be "temperature", but "humidity" may not."""
    return plain(name) in VALUE_NAMES or plain(sole or "") in VALUE_NAMES


def _long_values(columns: list[Column], numbers: dict[Column, np.ndarray], labels: Labels) -> list[Column]:
    """The one with a standard name, else those that vary within a label."""
    columns = [column for column in columns if not np.isnan(numbers[column]).all()] or columns
    usual = [column for name in VALUE_NAMES for column in columns if column.plain == name]
    return usual[:1] or [each for each in columns if labels.constant(numbers[each]) is None] or columns


def _static(columns: list[Column], labels: Labels, sheet: Sheet, request: Request) -> dict[str, np.ndarray]:
    """Add what is constant within each label to its attributes. At training, return what also describes a label."""
    static: dict[str, np.ndarray] = {}
    for column in columns:
        codes, texts = pd.factorize(column.cells)
        if not len(texts) or (own := labels.constant(np.where(codes < 0, np.nan, codes))) is None:
            continue
        cells = pd.Series(texts.astype(object)).reindex(np.nan_to_num(own, nan=-1).astype(int))
        column = replace(column, cells=cells)
        labels.attributes[column.name] = tuple(column.map(tidy).tolist())
        if request.wanted or not 1 < len(texts) <= len(codes) / 2 or not column.named or is_code_name(column.name):
            continue
        if not is_categorical(column):
            aside = Request(request.options, covariates=(column.name,))
            static |= {each.name: values for each, values in read_numbers([column], sheet, aside).items()}
        elif len(texts) < min(len(labels.names), MOST_CATEGORIES):
            static[column.name] = read_categories(column, request)
    return static


def _numbered_rows(first: Column, labels: Labels | None, *, counts: bool) -> Times:
    """Without times, rows go by their order or by a counter in the first column, and labels end together."""
    if labels:
        after = pd.Series(labels.groups).groupby(labels.groups).cumcount(ascending=False).to_numpy()
        return Times(after.max() - after, dated=False)
    counts = counts and (first.plain in COUNTER_NAMES or not first.named)
    steps = pd.to_numeric(first.cells, errors="coerce").to_numpy(float) if counts else np.zeros(1)
    start = int(steps[0]) if abs(steps[0]) < 2**53 and (np.diff(steps) == 1).all() else 0
    return Times(start + np.arange(len(first.cells)), dated=False)


def _is_code(column: Column, values: np.ndarray, times: Times | None) -> bool:
    """Whether numbers only count rows, identify something or repeat the date. Name and values must both say so."""
    name, last = column.plain, words(column.name)[-1:]
    if part := PARTS.get(name) or ("weekday" if name in WEEKDAY_NAMES else None):
        return bool(times and times.dated and _repeats_date(part, values, times))
    if name in TIME_WORDS and times and times.dated:  # The time once more, as a Unix time or a day number.
        return bool(values.min() > 1e4 and (np.diff(values[np.argsort(times.ticks)]) >= 0).all())
    if is_label_name(column.name) and len(values) > 1 and values[0] > 0 and values[0] % 1 == 0 and not np.ptp(values):
        return True
    counter = name in COUNTER_NAMES | STEP_NAMES or column.name in ("unnamed 1", "column 1")
    if not (counter or is_code_name(column.name) or SERIAL_WORDS.intersection(last)) or np.nansum(values % 1):
        return False
    steps = np.abs(np.diff(values))
    if column.heading == "" or is_code_name(column.name):
        return True
    if counter:
        return len(values) > 1 and bool((steps == 1).mean() >= 0.9 or (np.diff(np.sort(values)) == 1).all())
    return len(values) > 1 and bool(not steps.any() or (np.isin(np.diff(values), (0, 1))).mean() >= 0.9)


def _repeats_date(part: str, values: np.ndarray, times: Times) -> bool:
    index = to_index(times.ticks)
    if part == "weekday":
        return bool(pd.Series(values).groupby(index.day_of_week).nunique().max() == 1 and len(values) > 7)
    if part == "week":  # Weeks are counted in several ways.
        return bool((np.abs(values - index.day_of_year / 7) < 2).mean() > 0.9)
    return bool((getattr(index, part.replace("yearday", "day_of_year")) == values).all())
