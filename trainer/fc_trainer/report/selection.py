"""Which series get charts and table rows, when there are too many for all to have them."""

from itertools import pairwise

import numpy as np

from fc_trainer.report.verdict import MARGIN

MOST_CHARTED, MOST_LISTED = 12, 1200
EDGES = (np.inf, 0.3, 0.15, MARGIN, -MARGIN, -0.15, -np.inf)


def charted(gains: np.ndarray, sizes: np.ndarray) -> dict[int, str]:
    """Series, each with the reason for showing it. `gains` are over seasonal naive, and NaN where there is no score."""
    if len(gains) <= MOST_CHARTED:
        return dict.fromkeys(range(len(gains)), "")
    ranked = np.argsort(-gains, kind="stable")[: np.count_nonzero(~np.isnan(gains))]
    each = MOST_CHARTED // 4
    groups = {
        "among the largest": np.argsort(-sizes, kind="stable")[:each],
        "a typical result": ranked[max(0, (len(ranked) - each) // 2) :][:each],
        "among the best results": ranked[:each],
        "among the worst results": ranked[::-1][:each],
    }
    chosen: dict[int, str] = {}
    for reason, group in groups.items():
        for series in group.tolist():
            chosen.setdefault(series, reason)
    return chosen


def listed(gains: np.ndarray) -> list[int]:
    """The rows of the table: a few in the file's order, or many with the worst first."""
    if len(gains) <= MOST_CHARTED:
        return list(range(len(gains)))
    return np.argsort(gains, kind="stable")[:MOST_LISTED].tolist()


def spread_of(gains: np.ndarray) -> list[tuple[str, int]]:
    """How many series have errors so much smaller or larger than seasonal naive's."""
    finite = np.maximum(gains, -1)
    return [(_label(high, low), int(((finite < high) & (finite >= low)).sum())) for high, low in pairwise(EDGES)]


def _label(high: float, low: float) -> str:
    if low < 0 < high:
        return "about the same"
    near, far = sorted((abs(low), abs(high)))
    extent = f"over {near:.0%}" if far == np.inf else f"{near:.0%} to {far:.0%}"
    return f"{extent} {'smaller' if low > 0 else 'larger'}"
