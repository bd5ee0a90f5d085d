"""Forecasts from many places in one table, in batches."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fc_runtime.card import Card
from fc_runtime.graph import Graph, Outputs, batch_size

MOST_THREADS = 4  # Batches run side by side, and each takes memory of its own.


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
    whose: np.ndarray | None = None,
    explain: bool = False,
) -> Iterator[Outputs]:
    """The forecast that starts at each origin, from the rows before it and the actual known covariates.

    `time` is the table's `wall_seconds`. With `labels`, the columns of `values` are those labels' fields, and they are
    forecast side by side; or each origin is for one of them alone, whose place is in `whose`.
    """
    card = model.card
    places = None if labels is None else model.label_places(labels)
    if labels is None:
        known = positions(card, card.known)
    else:
        known = np.flatnonzero(np.tile(np.isin(card.fields, card.known_fields), len(labels) if whose is None else 1))
    owners = np.zeros(len(origins), int) if whose is None else whose
    blocks = values.reshape(len(values), 1 if whose is None else len(labels or [""]), -1)
    size = batch_size(card, horizon, blocks.shape[2])

    def run(start: int) -> Outputs:
        batch, own = origins[start : start + size], owners[start : start + size]
        past = min(card.context, max(int(batch.max()), 1))
        rows = np.stack(
            [rows_between(blocks[:, at], row - past, row + horizon) for row, at in zip(batch, own, strict=True)]
        )
        first, span = int(batch.min()) - past, past + horizon
        seconds = None if time is None or card.format < 2 else time(first, int(np.ptp(batch)) + span)
        if seconds is not None:
            seconds = seconds[(batch - batch.min())[:, None] + np.arange(span)]
        future = rows[:, past:, known] if card.known else None
        named = places if places is None or whose is None else places[own, None]
        return model.run(rows[:, :past], horizon, future, time=seconds, labels=named, explain=explain)

    starts, threads = range(0, len(origins), size), min(os.process_cpu_count() or 1, MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        for outputs in pool.map(run, starts, buffersize=threads) if min(threads, len(starts)) > 1 else map(run, starts):
            yield from outputs.windows()
