"""The terms that are worth trying for one covariate."""

from typing import NamedTuple

import numpy as np

from fc_runtime.card import BEYOND
from fc_runtime.metrics import mean_over
from fc_trainer.pipeline.effects.basis import Term

MOST_CATEGORIES = 32
KNOTS = (0.15, 0.4, 0.6, 0.85, 0.97)
MEMORIES = (3, 8, 24, 96)  # Rows. A building, for one, answers to the weather of the last hours and days.
LONGEST_LAG = 7
AT_ZERO = 1e-3  # The width of the bump that marks an exact zero.


class Covariate(NamedTuple):
    centre: float
    scale: float
    logged: bool
    terms: list[Term]
    closing: list[Term]  # The values at which a series might always be zero.
    reference: float  # The standardised value that `--explain` compares with.


def describe(name: str, place: int, values: np.ndarray, *, text: bool, timing: str, horizon: int) -> Covariate:
    """From `[labels, rows]`. `timing` is "known", "static" or "past"."""
    seen = values[np.isfinite(values)]
    distinct, counts = np.unique(seen, return_counts=True)
    if len(distinct) < 2:
        return Covariate(float(seen[0]) if len(seen) else 0.0, 1.0, False, [Term(name, name, place, "ramp", 0)], [], 0)

    def term(shape: str, centre: float, part: str = "", **others: object) -> Term:
        return Term(name, f"{name} {part}".strip(), place, shape, float(centre), **others)  # type: ignore[arg-type]

    logged, smooth = False, False
    if text:
        centre, scale, common = 0.0, 1.0, distinct[np.argsort(-counts, kind="stable")][:MOST_CATEGORIES]
        terms, reference = [term("bump", code) for code in common], common[0]
        moved, closing = terms[1:4], [term("bump", code) for code in common]
    elif len(distinct) == 2:
        centre, scale, reference = distinct[0], distinct[1] - distinct[0], 0.0
        moved = terms = [term("ramp", 0, bounds=(-BEYOND, 1 + BEYOND))]
        closing = [term("bump", value) for value in (0, 1)]
    else:
        # Prices differ more between items than over time, and act by their ratio to the item's own.
        means = mean_over(values, 1)
        logged = bool(timing != "static" and distinct[0] > 0 and np.nanmax(means) > 3 * np.nanmin(means))
        seen = np.log(seen) if logged else seen
        low, high = np.quantile(seen, [0.0005, 0.9995], method="nearest")  # A few wild readings do not set the range.
        low, high = (low, high) if low < high else (seen.min(), seen.max())
        centre, scale = seen.clip(low, high).mean(), seen.clip(low, high).std()
        low, high = (np.array([low, high]) + BEYOND * (high - low) * np.array([-1, 1]) - centre) / scale
        moved, reference, closing, smooth = [term("ramp", 0, bounds=(low, high))], 0.0, [], True
        inside = seen[(seen > seen.min()) & (seen < seen.max())]
        knots = (np.unique(np.quantile(inside, KNOTS, method="nearest")) - centre) / scale
        terms = moved + [term("ramp", knot, "curve", bounds=(0, high - knot)) for knot in knots]
        if not logged and (zeros := np.mean(seen == 0)) > 0:
            closing = [term("bump", -centre / scale, width=AT_ZERO)]
            reference = -centre / scale if zeros > 0.5 else 0.0

    rows, later = values.shape[1], []
    if timing != "static":
        lags = range(1, min(LONGEST_LAG, rows // 40) + 1)
        later += [("lag 1" if lag == 1 else "lags", (lag, lag + 1)) for lag in lags]
        later += [("memory", (0, length)) for length in MEMORIES if smooth and 20 * length <= rows]
        # The last step has no next row, so a short horizon would seldom see one.
        later += [("lead", (-1, 0))] * (timing == "known" and not smooth and horizon >= 4 and rows >= 80)
    terms = terms + [each._replace(part=f"{name} {part}", ages=ages) for part, ages in later for each in moved]
    closing = [each._replace(part="closed") for each in closing] * (timing == "known")
    return Covariate(float(centre), float(scale), logged, terms, closing, float(reference))
