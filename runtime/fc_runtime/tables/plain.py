"""A short way with a small file that leaves nothing to infer, so that a stream can start from it without pandas."""

import logging
import re
from pathlib import Path
from typing import Any

import numpy as np

from .base.options import ReadOptions
from .base.zones import to_time
from .infer.sentinels import is_customary
from .records import PLAIN_NUMBER
from .schema import Schema
from .table import Table

log = logging.getLogger("fc_runtime")
LARGEST_FILE = 2**20  # Beyond this, pandas repays the time that it takes to load.
TIME = r"[12]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?"


def read_plain(source: Any, schema: Schema) -> Table | None:
    """What `read_table` would give for a CSV file in the model's own columns, times and decimal points; else None."""
    calendar, usual = schema.calendar, schema.options in (ReadOptions(), ReadOptions(decimal="."))
    if not (usual and isinstance(source, str | Path) and str(source).endswith(".csv")) or schema.label_columns:
        return None
    if schema.categories or not calendar.dated or calendar.timezone not in (None, "UTC"):
        return None
    try:
        small = Path(source).is_file() and Path(source).stat().st_size <= LARGEST_FILE
        header, *lines = Path(source).read_text("utf-8-sig").rstrip("\n").split("\n") if small else [""]
        if header != ",".join([schema.dialect.time.get("date", ""), *schema.fields]) or len(lines) < 2:
            return None
        zone = r"(?:Z|\+00:00)" if calendar.timezone else ""
        row = re.compile(rf"({TIME}){zone}((?:,(?:{PLAIN_NUMBER.pattern})?){{{len(schema.fields)}}})", re.ASCII)
        if len(rows := [each for line in lines if (each := row.fullmatch(line))]) < len(lines):
            return None
        ticks = np.array([each[1] for each in rows], "M8[us]").view(np.int64)
    except OSError, ValueError:
        return None
    given = np.array([[float(cell or "nan") for cell in each[2][1:].split(",")] for each in rows])
    slots, extremes = calendar.locate(ticks)[0], np.append(np.fmin.reduce(given), np.fmax.reduce(given))
    count = int(slots[-1] - slots[0]) + 1
    even = (calendar.ticks_at(slots) == ticks).all() and (np.diff(slots) > 0).all() and count <= 1.1 * len(slots)
    if not even or np.isnan(given[[0, -1]]).all(1).any() or any(map(is_customary, extremes)):
        return None
    values = np.full((count, given.shape[1]), np.nan)
    values[slots - slots[0]] = given
    times: Any = list(map(to_time, calendar.ticks_at(slots[0] + np.arange(count))))
    span = f"{calendar.description}, from {calendar.label(slots[0])} to {calendar.label(slots[-1])}"
    log.info(f"Read {len(schema.fields):,} series of {count:,} rows, {span}.")
    return Table(values, schema.fields, calendar, (), times, schema=schema)
