"""What every source of training series hands over."""

from typing import NamedTuple

import numpy as np


class Draw(NamedTuple):
    """Series of one calendar, from which many windows can be cut."""

    values: np.ndarray  # Float64 `[rows, series]` in natural units, NaN for gaps. `series` is a multiple of 8.
    seasons: tuple[int, ...]  # What the model is told, which the values need not bear out.
    group: int  # 1, 2, 4 or 8: each run of so many neighbouring columns is one related group.
