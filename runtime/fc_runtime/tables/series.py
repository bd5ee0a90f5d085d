"""Finding the series in a sheet: one to a column in wide form, one to a label in long form."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fc_runtime.errors import InputError
from fc_runtime.tables.dates import Times
from fc_runtime.tables.header import TEXT, kind_of
from fc_runtime.tables.limits import check_size
from fc_runtime.tables.names import counted, distinct, key, listing, tidy
from fc_runtime.tables.numbers import read_numbers
from fc_runtime.tables.reading import Column, Reading, Sheet
from fc_runtime.tables.timeline import as_text, is_bookkeeping
from fc_runtime.tables.vocabulary import SERIES_NAMES, VALUE_NAMES, is_label_name, plain


@dataclass
class Series:
    """Each series' values, and the rows of the sheet that they are in: None stands for all.

    `labels` and `value_columns` name the columns that a long sheet has them in. `groups` numbers each row's label.
    """

    names: list[str]
    values: list[np.ndarray]
    rows: list[np.ndarray | None]
    times: Times
    labels: tuple[str, ...] = ()
    value_columns: tuple[str, ...] = ()
    groups: np.ndarray | None = None

    def keep(self, positions: list[int]) -> None:
        self.names = [self.names[position] for position in positions]
        self.values = [self.values[position] for position in positions]
        self.rows = [self.rows[position] for position in positions]


def find_series(sheet: Sheet, columns: list[Column], times: Times | None, reading: Reading) -> Series:
    """The series in `columns`, which are those of `sheet` that do not tell the time."""
    labels = _label_columns(columns, times, reading)
    columns = [column for column in columns if column not in labels]
    chosen = reading.named_by("value_col", columns) if labels or reading.options.explicit("value_col") else []
    if chosen:
        chosen += [column for column in columns if reading.goes_beside(column) and column not in chosen]
    if reading.wanted and not labels and not chosen:
        spare = [column for column in columns if not reading.wants(column.name)]
        if len(columns) - len(spare) >= len(reading.wanted_keys):
            columns = [column for column in columns if reading.wants(column.name) or column is sheet.columns[0]]
    numbers = read_numbers(chosen or columns, sheet, reading)
    text = [column for column in chosen or columns if column not in numbers]
    asked = [column for column in text if (reading.goes_beside(column) if labels else reading.wants(column.name))]
    if needed := text if chosen else asked:
        example = listing(needed[0].cells.dropna().iloc[:1])
        raise InputError(f"The column {listing([needed[0].name])} must hold numbers, but it has {example}.")
    counters = [
        column
        for column, values in numbers.items()
        if not chosen
        and not (reading.wants(column.name) or reading.goes_beside(column))
        and len(numbers) > 1
        and is_bookkeeping(column, values, times, first=column is sheet.columns[0])
    ]
    for kind, unused in (("text", text), ("counters or codes", counters)):
        if unused and not reading.wanted:
            reading.set_aside.append(f"{kind} in {listing(column.name for column in unused)}")
    if not times and counters and not labels and (np.diff(steps := numbers[counters[0]]) == 1).all():
        times = Times(steps.astype(np.int64), dated=False)
    for column in counters:
        del numbers[column]
    if labels:
        return _long(labels, numbers, times, bool(chosen), reading)
    times = times or Times(np.arange(len(sheet)), dated=False)
    return Series([column.name for column in numbers], list(numbers.values()), [None] * len(numbers), times)


def _codes(column: Column) -> tuple[np.ndarray, list[str]]:
    """A number for each row's label, in order of first appearance, and the labels. A blank repeats the one above."""
    codes, texts = pd.factorize(as_text(column.cells).ffill().fillna(""))
    merged, names = pd.factorize(np.array([tidy(text) for text in texts], object))
    return merged[codes], list(names)


def _merge_spellings(
    codes: np.ndarray, names: list[str], times: Times, reading: Reading
) -> tuple[np.ndarray, list[str]]:
    """Labels that differ only in case or a final point are one, under its usual spelling, unless they share a time."""
    merged, keys = pd.factorize(np.array([key(name).rstrip(".") for name in names], object))
    if len(keys) == len(names):
        return codes, names
    moments = pd.factorize(times.ticks)[0]
    if _combined(merged[codes], moments).max() < _combined(codes, moments).max():
        return codes, names
    usual = {merged[code]: names[code] for code in np.argsort(np.bincount(codes), kind="stable")}
    others = [name for code, name in enumerate(names) if name != usual[merged[code]]]
    reading.understood.append(f"{listing(others)} as another spelling of a label")
    return merged[codes], [usual[code] for code in range(len(keys))]


def _combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pd.factorize(first.astype(np.int64) * (int(second.max()) + 1) + second)[0]


def _could_label(column: Column) -> bool:
    cells = column.cells.iloc[:: len(column.cells) // 200 + 1].dropna()
    if cells.dtype.kind in "Mmb" or cells.empty:
        return False
    if is_label_name(column.name) or not column.named:
        return cells.dtype.kind != "f" or not (cells % 1).any()
    kinds = [kind_of(text.strip()) for text in as_text(cells).unique()] if cells.dtype.kind == "O" else []
    return kinds.count(TEXT) > len(kinds) / 3


def _label_columns(columns: list[Column], times: Times | None, reading: Reading) -> list[Column]:
    """The columns that name each row's series: those that tell apart the rows of one time. None for a wide sheet."""
    if (given := reading.named_by("id_col", columns)) and reading.options.explicit("id_col"):
        return given
    wide = bool(reading.wanted) and reading.wanted_keys <= {key(column.name) for column in columns}
    instants = None if times is None else times.ticks if times.offsets is None else times.ticks - times.offsets
    unique = instants is None or bool((np.diff(instants) > 0).all()) or pd.Index(instants).is_unique
    if unique and wide:
        return []
    if given:
        return given
    taken = reading.named_by("value_col", columns) + [column for column in columns if reading.goes_beside(column)]
    free = [column for column in columns if column not in taken and not reading.wants(column.name)]
    if instants is None or unique:
        for column in free:
            if plain(column.name) in SERIES_NAMES and len(columns) > 1:
                return [column]
            if (reading.wanted or (times is None and is_label_name(column.name))) and _could_label(column):
                codes, names = _codes(column)
                blocks = times is None and column.cells.dtype.kind == "O" and 1 < len(names) <= len(codes) / 3
                if any(map(reading.wants, names)) or (blocks and column.named and not reading.wanted):
                    return [column]
        return []
    groups = pd.factorize(instants)[0]
    repeats = len(groups) - groups.max() - 1
    candidates = {column: _codes(column)[0] for column in free if _could_label(column)}
    candidates = {
        column: codes
        for column, codes in candidates.items()
        if 0 < codes.max() < len(codes) * 0.7
        or plain(column.name) in SERIES_NAMES
        or (len(groups) - repeats == 1 and column.named)
    }
    if repeats < 0.1 * len(groups):
        candidates = {column: codes for column, codes in candidates.items() if plain(column.name) in SERIES_NAMES}
    labels: list[Column] = []
    while candidates and groups.max() + 1 < len(groups):
        split = {column: _combined(groups, codes) for column, codes in candidates.items()}
        best = max(
            split,
            key=lambda column: (split[column].max(), plain(column.name) in SERIES_NAMES, -candidates[column].max()),
        )
        if split[best].max() < groups.max() * 1.05 and (labels or plain(best.name) not in SERIES_NAMES):
            break
        labels.append(best)
        groups = split[best]
        del candidates[best]
    # Rows that still repeat are transactions, which --aggregate adds up whatever else they say.
    if len(groups) - groups.max() - 1 > 0.1 * len(groups) and not any(
        plain(label.name) in SERIES_NAMES for label in labels
    ):
        return []
    return [column for column in columns if column in labels]


def _long(
    labels: list[Column], numbers: dict[Column, np.ndarray], times: Times | None, chosen: bool, reading: Reading
) -> Series:
    coded = [_codes(column) for column in labels]
    if times is not None and len(labels) == 1:
        coded = [_merge_spellings(*coded[0], times, reading)]
    groups = coded[0][0]
    for codes, _ in coded[1:]:
        groups = _combined(groups, codes)
    check_size(0, int(groups.max()) + 1, advice="Check --id-col.")
    rows = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    names = ["/".join(texts[codes[own[0]]] for codes, texts in coded) or "unnamed" for own in rows]
    if times is None:
        # Without times, the series are taken to end together.
        ticks = np.empty(len(groups), np.int64)
        longest = max(map(len, rows))
        for own in rows:
            ticks[own] = np.arange(longest - len(own), longest)
        times = Times(ticks, dated=False)
    beside = [column for column in numbers if reading.goes_beside(column)]
    columns = [column for column in numbers if column not in beside]
    columns = [column for column in columns if not np.isnan(numbers[column]).all()] or columns
    if beside and reading.wanted and not any(map(reading.wants, names)):
        columns = []
    elif len(columns) > 1 and not chosen:
        usual = [column for name in VALUE_NAMES for column in columns if plain(column.name) == name]
        firsts = np.array([own[0] for own in rows])[groups]
        varying = [column for column in columns if (numbers[column] != numbers[column][firsts]).any()]
        kept = usual[:1] or varying or columns
        if unused := [column.name for column in columns if column not in kept]:
            reading.set_aside.append(f"{listing(unused)} (--value-col chooses the columns)")
        columns = kept
    unqualified, columns = columns if len(columns) == 1 else [], columns + beside
    check_size(0, len(names) * len(columns))
    reading.understood.append(
        f"long form, with {counted(len(names), 'label')} in {listing(label.name for label in labels)}"
    )
    pairs = [(name, own, column) for name, own in zip(names, rows, strict=True) for column in columns]
    return Series(
        distinct(name if column in unqualified else f"{name}/{column.name}" for name, _, column in pairs),
        [numbers[column][own] for _, own, column in pairs],
        [own for _, own, _ in pairs],
        times,
        tuple(column.name for column in labels),
        tuple(column.name for column in columns),
        groups,
    )
