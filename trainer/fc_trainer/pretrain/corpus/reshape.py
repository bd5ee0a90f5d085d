"""Follow a recipe: from published files to evenly spaced series."""

import re
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from fc_trainer.pretrain.corpus.formats import read_table
from fc_trainer.pretrain.corpus.sources import Recipe

SHORTEST = 14  # Readings. That is the shortest yearly series of the M competitions.
LONGEST_GAP = 2016  # Rows in which no series has a reading. More would teach nothing, and are cut.
SECONDS = {"s": 1, "D": 86400, "W": 7 * 86400}


def readings(recipe: Recipe, root: Path) -> tuple[pd.DataFrame, list[pd.Series]]:
    """Return the readings by time, and the labels that tell their series apart."""
    tables = []
    for path in sorted(path for pattern in recipe.files for path in root.glob(pattern)):
        table = read_table(path, recipe.item, recipe.read)
        if recipe.file_label:
            table = table.assign(file=re.findall(recipe.file_label, path.relative_to(root).as_posix())[0])
        tables.append(table)
    table = pd.concat(tables, ignore_index=True)
    if recipe.derive:
        table = cast(pd.DataFrame, table.eval(recipe.derive))
    if recipe.where:
        table = table.query(recipe.where)
    table = table.set_axis(times(table, recipe))
    table = table[table.index.notna()].sort_index(kind="stable")
    names = [
        name for name in table.columns if re.fullmatch(recipe.values, name) and name not in recipe.time + recipe.by
    ]
    numbers = table[names].apply(pd.to_numeric, errors="coerce").astype(float)
    low, high = recipe.valid
    return numbers.where((numbers >= low) & (numbers <= high)), [table[name] for name in recipe.by]


def times(table: pd.DataFrame, recipe: Recipe) -> pd.DatetimeIndex:
    if not recipe.time:
        rows = table.groupby(recipe.by).cumcount().to_numpy() if recipe.by else np.arange(len(table))
        return pd.date_range("1970", periods=int(rows.max()) + 1, freq=recipe.steps[0], unit="s")[rows]
    first, *others = (table[name] for name in recipe.time)
    if recipe.format in SECONDS:
        return pd.DatetimeIndex(pd.to_datetime(first.astype(float) * SECONDS[recipe.format], unit="s"))
    text = first.astype(str)
    for column in others:
        text += " " + column.astype(str)
    return pd.DatetimeIndex(pd.to_datetime(text, format=recipe.format, utc=True)).tz_localize(None)


def spaced(numbers: pd.DataFrame, labels: list[pd.Series], recipe: Recipe, step: str) -> np.ndarray:
    """Return float32 [rows, series], with a row for each step."""
    groups = numbers.groupby([pd.Grouper(freq=step), *(label.to_numpy() for label in labels)])
    wide = groups.agg(recipe.aggregate).where(groups.count() > 0)
    if labels:
        wide = pd.DataFrame(wide.unstack(list(range(1, len(labels) + 1)))).sort_index()
    wide = wide.dropna(axis="columns", thresh=SHORTEST).asfreq(step)
    if recipe.fill == "zero":
        wide = wide.fillna(wide.ffill(limit_area="inside") * 0)
    elif recipe.fill == "last":
        wide = wide.ffill(limit_area="inside")
    if recipe.counter:
        wide = wide.diff().where(lambda increase: increase >= 0).round(6)  # A fall is a reset.
    wide = wide.loc[:, wide.nunique() > 1]
    if recipe.most and wide.shape[1] > recipe.most:
        wide = wide.iloc[:, np.linspace(0, wide.shape[1] - 1, recipe.most).astype(int)]
    values = wide.to_numpy(np.float32)
    if recipe.related:
        return without_long_gaps(values)
    columns = [pd.DataFrame(without_long_gaps(series[:, None])) for series in values.T]
    return pd.concat(columns, axis=1).to_numpy(np.float32)


def without_long_gaps(values: np.ndarray) -> np.ndarray:
    """Drop the empty rows at both ends, and shorten each empty stretch to LONGEST_GAP."""
    rows = np.arange(len(values))
    seen = np.isfinite(values).any(axis=1)
    last_seen = np.maximum.accumulate(np.where(seen, rows, -1))
    return values[(last_seen >= 0) & (rows - last_seen <= LONGEST_GAP) & (rows <= last_seen[-1])]
