"""Forecasts from many places in one table, in batches."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import numpy as np

from fc_runtime.card import Card
from fc_runtime.graph import Graph, Outputs, batch_size

WIDE, MOST_THREADS = 100, 4  # Windows of more columns run side by side. Each takes memory of its own.


def positions(card: Card, names: Sequence[str]) -> np.ndarray:
    """Where the named columns stand among the model's."""
    place = {name: position for position, name in enumerate(card.columns)}
    return np.array([place[name] for name in names], int)


def rows_between(values: np.ndarray, start: int, stop: int) -> np.ndarray:
    """A copy of these rows, with gaps for those that lie outside `values`."""
    rows = np.full((stop - start, *values.shape[1:]), np.nan)
    first, last = max(start, 0), min(stop, len(values))
    if first < last:
        rows[first - start : last - start] = values[first:last]
    return rows


def forecasts_from(
    model: Graph,
    values: np.ndarray,
    origins: np.ndarray,
    horizon: int,
    *,
    time: Callable[[int, int], np.ndarray | None] | None = None,
    labels: Sequence[str] | None = None,
    explain: bool = False,
) -> Iterator[Outputs]:
    """The forecast that starts at each origin, from the rows before it and the actual known covariates.

    `time` is the table's `wall_seconds`. With `labels`, the columns of `values` are those labels' fields.
    """
    card, size = model.card, batch_size(model.card, horizon, values.shape[1])
    if labels is None:
        known = values[:, positions(card, card.known)]
    else:
        known = values[:, np.tile(np.isin(card.fields, card.known_fields), len(labels))]

    def run(start: int) -> Outputs:
        batch = origins[start : start + size]
        history = np.stack([rows_between(values, origin - card.context, origin) for origin in batch])
        future = np.stack([rows_between(known, origin, origin + horizon) for origin in batch]) if card.known else None
        first, span = int(batch.min()) - card.context, card.context + horizon
        seconds = None if time is None or card.format < 2 else time(first, int(np.ptp(batch)) + span)
        if seconds is not None:
            seconds = seconds[(batch - batch.min())[:, None] + np.arange(span)]
        return model.run(history, horizon, future, time=seconds, labels=labels, explain=explain)

    threads = min(os.process_cpu_count() or 1, MOST_THREADS) if values.shape[1] > WIDE else 1
    for starts in batched(range(0, len(origins), size), threads, strict=False):
        with ThreadPoolExecutor(threads) as pool:
            batches = list(pool.map(run, starts) if threads > 1 else map(run, starts))
        for outputs in batches:
            yield from outputs.windows()
