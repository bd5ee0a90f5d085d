"""Finding the columns that name each row's series in a long table, and the labels in them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fc_runtime.lazy import pd

from ..base.cells import Column, combined, first_rows, pick
from ..base.limits import check_size
from ..base.names import distinct, key, listing, lookup, tidy
from ..base.request import Request
from ..base.vocabulary import SERIES_NAMES, is_label_name
from .dates import Times
from .sampling import distinct_ticks


@dataclass
class Labels:
    """The labels in order of first appearance, each one's text in the columns that tell of it, and each row's label."""

    names: list[str]
    attributes: dict[str, tuple[str, ...]]
    groups: np.ndarray
    columns: tuple[str, ...]

    def constant(self, values: np.ndarray) -> np.ndarray | None:
        """Each label's value, or None if a label has several. NaN is no value."""
        own = np.full(len(self.names), np.nan)
        given = ~np.isnan(values)
        own[self.groups[given]] = values[given]
        return own if (own[self.groups] == values)[given].all() else None


def read_labels(columns: list[Column], times: Times | None, request: Request) -> Labels:
    coded = {column.name: _codes(column) for column in columns}
    if times is not None and len(columns) == 1:
        coded = {name: _merge_cases(codes, texts, times, request) for name, (codes, texts) in coded.items()}
    groups = combined(*(codes for codes, _ in coded.values()))
    check_size(0, int(groups.max()) + 1, advice="Check --id-col.")
    firsts = first_rows(groups)
    attributes = {name: tuple(texts[code] for code in codes[firsts]) for name, (codes, texts) in coded.items()}
    names = distinct("/".join(own) or "unnamed" for own in zip(*attributes.values(), strict=True))
    # A model of fixed columns names its labels, alone or as `label/column`.
    fixed = [] if request.labels else [*request.wanted, *(name.rpartition("/")[0] for name in request.wanted)]
    if asked := {*lookup([request.label] if request.label else fixed, names)} - {None}:
        request.own_rows = np.isin(groups, np.array([*asked]))
    return Labels(names, attributes, groups, tuple(coded))


def find_label_columns(columns: list[Column], times: Times | None, request: Request) -> list[Column]:
    """Those of --id-col or of the model, else those that tell apart the rows of one time. None in a wide table."""
    given = request.named_by("id_col", columns)
    if given and request.options.explicit("id_col"):
        return given
    if trained := pick(request.label_columns, columns):
        return trained
    chosen = request.named_by("value_col", columns)
    # Rows without a value, such as the further lines of an order, tell nothing.
    rows = np.any([column.cells.notna() for column in chosen], axis=0) if chosen else slice(None)
    instants = None if times is None else (times.ticks - (0 if times.offsets is None else times.offsets))[rows]
    unique = instants is None or len(distinct_ticks(instants)) == len(instants)
    fixed = bool(request.wanted) and not request.labels
    if fixed and not request.label_columns and (unique or request.options.aggregate) and pick(request.wanted, columns):
        return []
    if given or request.options.aggregate == "count":
        return given
    free = [each for each in columns if not (each in chosen or request.goes_beside(each) or request.wants(each.name))]
    standard = [column for column in free if column.plain in SERIES_NAMES and len(columns) > 1]
    if instants is None or unique:
        return (standard or [column for column in free if _names_a_run(column, times, request)])[:1]
    labels = _telling_apart(free, standard, pd.factorize(instants)[0], rows)
    return [column for column in columns if column in labels]


def _telling_apart(columns: list[Column], standard: list[Column], groups: np.ndarray, rows: Any) -> list[Column]:
    """Add the column that splits the most `groups` of rows with one time, until none splits them further."""
    count, labels = groups.max() + 1, list[Column]()
    candidates = {
        column: codes
        for column in filter(_could_label, columns if count <= 0.9 * len(groups) else standard)
        if 0 < (codes := _codes(column)[0][rows]).max() < len(codes) * 0.7 or column in standard or count == 1
    }
    while candidates and count < len(groups):
        counts = {column: _pairs(groups, codes) for column, codes in candidates.items()}
        best = max(counts, key=lambda column: (counts[column], column in standard, -candidates[column].max()))
        if counts[best] - 1 < (count - 1) * 1.05 and (labels or best not in standard):
            break
        labels.append(best)
        if (count := counts[best]) < len(groups):
            groups = combined(groups, candidates.pop(best))
    # Rows that still repeat are transactions, which --aggregate adds up whatever else they say.
    return labels if count >= 0.9 * len(groups) or {*labels} & {*standard} else []


def _pairs(first: np.ndarray, second: np.ndarray) -> int:
    """How many distinct pairs of codes there are. For millions, sorting is quicker than hashing."""
    return int(np.count_nonzero(np.diff(np.sort(first * (second.max() + 1) + second)))) + 1


def _names_a_run(column: Column, times: Times | None, request: Request) -> bool:
    """Where no time repeats: whether a column holds the model's labels, or names a label's block of rows."""
    named = is_label_name(column.name)
    if not (request.wanted or (named and times is None)) or not _could_label(column):
        return False
    codes, names = _codes(column)
    if any(map(request.wants, names)) and (column.named or column.is_text):
        return True
    blocks = len(names) <= max(len(codes) / 3, 1) and (request.labels or (not request.wanted and len(names) > 1))
    return bool(named and blocks and column.is_text)


def _codes(column: Column) -> tuple[np.ndarray, list[str]]:
    """A number for each row's label, in order of first appearance, and the labels. A blank repeats the one above."""
    codes, texts = replace(column, cells=column.cells.ffill()).coded()
    merged, names = pd.factorize(np.array([tidy(text) for text in texts], object))
    return merged[codes], list(names)


def _merge_cases(codes: np.ndarray, names: list[str], times: Times, request: Request) -> tuple[np.ndarray, list[str]]:
    """Labels that differ only in case or a final point are one, under its usual spelling, unless they share a time."""
    merged, keys = pd.factorize(np.array([key(name).rstrip(".") for name in names], object))
    if len(keys) == len(names):
        return codes, names
    moments = pd.factorize(times.ticks)[0]
    if _pairs(merged[codes], moments) < _pairs(codes, moments):
        return codes, names
    usual = {merged[code]: names[code] for code in np.argsort(np.bincount(codes), kind="stable")}
    asked = key(request.label or "").rstrip(".")
    if others := [
        name for name, at in zip(names, merged, strict=True) if name != usual[at] and asked in ("", keys[at])
    ]:
        request.understood.append(f"{listing(others)} as another spelling of a label")
    return merged[codes], [usual[code] for code in range(len(keys))]


def _could_label(column: Column) -> bool:
    if is_label_name(column.name) or not column.named:
        whole = column.kind in "Oiu" or (column.kind == "f" and not (column.cells % 1).any())
        return whole and bool(column.cells.notna().any())
    return column.is_text
