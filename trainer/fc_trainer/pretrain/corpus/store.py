"""The corpus of real series as one small file. It needs numpy alone, so that any machine can train on it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

LEVELS = 65535  # Distinct values kept for each series: sixteen bits, with code 0 for a gap.


class RealSet(NamedTuple):
    """Series of one source and one spacing."""

    name: str
    source: str
    values: np.ndarray  # float32 [rows, series], evenly spaced. NaN in gaps, and around series that are shorter.
    seasons: tuple[int, ...]
    related: bool  # The columns are simultaneous, so they may be shown together.
    held_out: bool  # Part of the development set, and never trained on.
    weight: float  # 1 for a source's only set; less for one of several.


def quantise(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return at most LEVELS of a series' own values, sorted, and each row's place among them, from 1.

    A series with no more distinct values than that is kept exactly. Any other goes to the nearest of levels of which
    half are even in rank, for where the values crowd, and half even in value, for the peaks. Zero is always kept.
    """
    seen = np.isfinite(series)
    levels = np.unique(series[seen])
    if len(levels) > LEVELS:
        by_rank = np.linspace(0, len(levels) - 1, LEVELS // 2).astype(int)
        by_value = np.searchsorted(levels[:-1], np.linspace(levels[0], levels[-1], LEVELS // 2))
        levels = levels[np.unique(np.concatenate([by_rank, by_value, np.flatnonzero(levels == 0)]))]
    middles = (levels[1:].astype(np.float64) + levels[:-1]) / 2
    return levels, np.where(seen, np.searchsorted(middles, series) + 1, 0).astype(np.uint16)


def byte_planes(numbers: np.ndarray) -> np.ndarray:
    """Return the differences of unsigned integers, which wrap around, as [byte, number]. That compresses well."""
    steps = np.diff(numbers, prepend=numbers.dtype.type(0))
    return np.ascontiguousarray(steps.view(np.uint8).reshape(-1, numbers.itemsize).T)


def from_byte_planes(planes: np.ndarray) -> np.ndarray:
    steps = np.ascontiguousarray(planes.T).view(f"u{len(planes)}").ravel()
    return np.cumsum(steps, dtype=steps.dtype)


def save(path: str | Path, sets: Iterable[RealSet]) -> None:
    """Write the sets, quantised. The file appears whole or not at all."""
    arrays, cards = {}, []
    for place, real in enumerate(sets):
        levels, codes = zip(*map(quantise, real.values.astype(np.float32).T), strict=True)
        arrays[f"codes{place}"] = byte_planes(np.concatenate(codes))
        arrays[f"levels{place}"] = byte_planes(np.concatenate(levels).view(np.uint32))
        arrays[f"counts{place}"] = np.array([len(each) for each in levels])
        cards.append(real._asdict() | {"values": None})
    partial = Path(f"{path}.partial")
    with partial.open("wb") as file:
        np.savez_compressed(
            file, cards=np.frombuffer(json.dumps(cards).encode(), np.uint8), allow_pickle=False, **arrays
        )
    partial.replace(path)


def load(path: str | Path) -> list[RealSet]:
    sets = []
    with np.load(path) as file:
        for place, card in enumerate(json.loads(file["cards"].tobytes())):
            counts = file[f"counts{place}"]
            codes = from_byte_planes(file[f"codes{place}"]).reshape(len(counts), -1).T
            levels = np.concatenate(
                [np.full(1, np.nan, np.float32), from_byte_planes(file[f"levels{place}"]).view(np.float32)]
            )
            values = levels[np.where(codes > 0, codes + np.cumsum(counts) - counts, 0)]
            sets.append(RealSet(**card | {"values": np.ascontiguousarray(values), "seasons": tuple(card["seasons"])}))
    return sets
