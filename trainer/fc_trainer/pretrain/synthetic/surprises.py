"""A series' first surprise: a lasting shift or a glitch, after a history that may have shown neither.

From real series alone the prior learns that such a step soon reverts, even where the rows are too clean to doubt it.
"""

import numpy as np

from fc_trainer.pretrain.draw import Draw

ROWS_AFTER = 150
LASTING, LASTING_IF_HUGE, HUGE = 0.45, 0.06, 3.0  # The chance that it lasts; and if it multiplies by more than HUGE.


def surprised(rng: np.random.Generator, draw: Draw) -> tuple[Draw, int]:
    """The draw with a surprise in each series, and the row at which they all come."""
    rows, count = draw.values.shape
    row = max(rows - ROWS_AFTER, rows // 2)
    moves = np.abs(np.diff(draw.values[:row][-100:], axis=0))
    usual = np.nansum(moves, 0) / (np.isfinite(moves).sum(0) + 1)
    side, multiplies = rng.choice([-1, 1], count), (rng.random(count) < 0.65) & ~(draw.values < 0).any(0)
    factor = np.where(multiplies, np.exp(side * rng.uniform(0.15, 2, count)) * (rng.random(count) > 0.08), 1)
    offset = ~multiplies * side * usual * 3 * 30 ** rng.random(count)
    lasts = rng.random(count) < np.where(factor > HUGE, LASTING_IF_HUGE, LASTING)
    since = np.arange(rows)[:, None] - row
    struck = (since >= 0) & (lasts | (since < rng.choice([1, 2], count, p=[0.85, 0.15])))
    return draw._replace(values=np.where(struck, draw.values * factor + offset, draw.values)), row
