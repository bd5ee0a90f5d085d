"""Cut windows from a draw of series. Only their places are listed: the training step gathers the rows itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from fc_trainer.pipeline.correlations import MOST_PEERS, correlations
from fc_trainer.pipeline.layout import LONGEST_BLOCK, Layout
from fc_trainer.pretrain.draw import Draw

SLOT = 2**17  # The values that are kept of one draw.
GROUP = 8  # So many neighbouring windows may be each other's peers.
FULL_HISTORY = 0.5  # The share of draws whose windows may read a whole context.
SILENT, NEW = 0.05, 0.03  # The shares of windows whose last rows are missing, and of those with only a few rows.
COMPARED_ROWS = 1000
FADING = 0.85  # The recent error remembers about seven rows, so it is still high through the days after an upset.
MOST_UNREST = 8.0  # Times the usual error. Without it, one glitch would draw most of its series' windows.
# The horizons that people ask for, by the first season.
HORIZONS = {
    1: (6, 12, 20, 30, 48, 48),
    4: (4, 4, 8, 8, 8, 12, 20, 48),
    5: (10, 20, 30),
    7: (7, 14, 28, 28, 48),
    12: (6, 12, 12, 12, 18, 24, 48),
    52: (4, 8, 13, 13, 26, 48),
}
OTHER_HORIZONS = (12, 24, 24, 48, 48)


class Windows(NamedTuple):
    """The windows of some batches. The first three fields have an entry for each draw."""

    values: np.ndarray  # [draws, SLOT]: series after series, with NaN for a gap
    lags: np.ndarray  # [draws, LAG_COUNT]
    traits: np.ndarray  # [draws, LAG_COUNT, TRAITS]
    places: np.ndarray  # [batches, windows, PLACES]
    zero: np.ndarray  # [batches, windows]: where the data's own zero lies among the values
    others: np.ndarray  # [batches, windows, 2, MOST_PEERS]: by shape and by shock, as places in the window's group
    correlation: np.ndarray  # Of the same shape.

    @classmethod
    def joined(cls, draws: Sequence["Windows"]) -> "Windows":  # noqa: UP037
        return cls(*(np.concatenate(parts, int(field > 2)) for field, parts in enumerate(zip(*draws, strict=True))))


# The first step ahead, as a place in its draw; the rows before it that exist, and the last of those that are hidden;
# the steps that exist, and those that count in full.
PLACES = ("origin", "history", "silence", "steps", "horizon")


def cut(
    rng: np.random.Generator,
    draw: Draw,
    batches: int,
    groups: int,
    *,
    silent: float = SILENT,
    just_after: int = 0,
    restless: float = 0,
    as_it_is: bool = False,
) -> Windows:
    """So many `groups` of windows for each batch. Unless the draw is taken `as_it_is`, many lose some history.

    With `just_after`, all begin within 100 rows after that one.
    """
    values, zero = _packed(draw.values)
    (count, rows), seen = values.shape, np.isfinite(values)
    longest, seasons = rows, draw.seasons
    if not as_it_is and rng.random() > FULL_HISTORY:
        shortest, context = max(12, *seasons[:1], 1), Layout(seasons, 1).context
        longest = min(rows, int(shortest * (context / shortest) ** rng.random() ** 0.7))
    if as_it_is or rng.random() < 0.85:  # The search offers only seasons that the rows can show.
        seasons = tuple(period for period in seasons if period <= longest)
    layout = Layout(seasons, LONGEST_BLOCK)

    # The members of a group share an origin, which is a row at which the first of them has a reading.
    leading, shape = seen[:: draw.group], (batches * groups, GROUP)
    first, span = leading.argmax(1), rows - leading[:, ::-1].argmax(1) - leading.argmax(1)
    earliest = first + np.minimum(0.7 * min(longest, layout.context), (0.6 if as_it_is else 0.35) * span)
    allowed = np.flatnonzero(leading & (np.arange(rows) >= np.maximum(earliest, 3)[:, None]))
    allowed, chances = allowed if len(allowed) else np.arange(rows), None
    if restless:
        chances = 1 - restless + restless * _unrest(values[:: draw.group], layout.season).ravel()[allowed]
        chances /= chances.sum()
    chosen, origin = np.divmod(rng.choice(allowed, shape[0] * GROUP // draw.group, p=chances), rows)
    if just_after:
        origin = just_after + (min(100, rows - just_after) ** rng.random(len(origin))).astype(int)

    def for_members(each: np.ndarray) -> np.ndarray:
        return np.repeat(each, draw.group).reshape(shape)

    member = np.arange(GROUP) % draw.group
    column = for_members(chosen * draw.group) + member
    limit = longest * (rng.uniform(0.7, 1, len(origin)) if longest < rows else 1)
    history = for_members(np.minimum(origin, np.minimum(limit, layout.context)).astype(int))
    origin, silence = for_members(origin), np.zeros(shape, int)
    if not as_it_is:
        history = np.where(rng.random(shape) < NEW, np.minimum(history, rng.integers(3, 24, shape)), history)
        silence = (rng.random(shape) < silent) * np.minimum(100 ** rng.random(shape), history / 2).astype(int)
    horizons = HORIZONS.get(draw.seasons[0] if draw.seasons else 1, OTHER_HORIZONS)
    horizon = np.full(shape, horizons[len(horizons) // 2] if as_it_is else rng.choice(horizons))
    places = np.stack([column * rows + origin, history, silence, rows - origin, horizon], -1).astype(np.int32)

    others, correlation = np.zeros((*shape, 2, MOST_PEERS), np.int32), np.zeros((*shape, 2, MOST_PEERS), np.float32)
    if peers := min(MOST_PEERS, draw.group - 1):
        end = max(int(np.quantile(origin, 0.25)), 8)
        stretch = slice(max(0, end - min(longest, COMPARED_ROWS)), end)
        by_group = (each[:, stretch].reshape(count // draw.group, draw.group, -1) for each in (values, seen))
        found = correlations(next(by_group), next(by_group).astype(np.float32), layout.season, peers)
        places_in_group, sizes = (np.stack(each, 2).reshape(count, 2, peers) for each in zip(*found, strict=True))
        others[..., :peers] = places_in_group[column] + (np.arange(GROUP) - member)[:, None, None]
        correlation[..., :peers] = sizes[column]
    slot = np.pad(values.ravel(), (0, SLOT - values.size), constant_values=np.nan)
    by_window = (each.reshape(batches, -1, *each.shape[2:]) for each in (places, zero[column], others, correlation))
    return Windows(slot[None], layout.lags[None].astype(np.int32), layout.traits[None], *by_window)


def _unrest(values: np.ndarray, season: int) -> np.ndarray:
    """Of `[series, rows]`: seasonal naive's error just before each row, over its mean in the series."""
    lag = min(season, values.shape[1] - 1)
    misses = np.pad(np.nan_to_num(np.abs(values[:, lag:] - values[:, :-lag]).astype(float)), ((0, 0), (lag + 1, 0)))
    recent = lfilter([1 - FADING], [1, -FADING], misses[:, :-1])
    return np.minimum(recent / (recent.mean(1, keepdims=True) + 1e-30), MOST_UNREST)


def _packed(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As many as fit in a slot, as float32 `[series, rows]` of at most a million, and each one's zero.

    A series that lies far from zero is measured from its lowest reading, so that its small steps survive.
    """
    values = values[-(SLOT // GROUP) :]
    values = values[:, : SLOT // len(values) // GROUP * GROUP].T
    low, high = (np.nan_to_num(each.reduce(values, 1, keepdims=True)) for each in (np.fmin, np.fmax))
    origin = np.where(np.abs(low) > 10 * (high - low), low, 0)
    size = np.maximum(np.abs(high - origin), np.abs(low - origin)) * 1e-6 + 1e-100
    return np.ascontiguousarray((values - origin) / size, np.float32), (-origin / size).clip(-1e15, 1e15)[:, 0].astype(
        np.float32
    )
