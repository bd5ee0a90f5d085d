"""The pre-trained GRU's weights."""

import functools
from pathlib import Path

import numpy as np

NAME = "gru-prior.npz"
IN_WHEEL, IN_CHECKOUT = Path(__file__).parent / "models" / NAME, Path(__file__).parents[2] / "models" / NAME


@functools.cache
def load_prior() -> dict[str, np.ndarray]:
    with np.load(IN_WHEEL if IN_WHEEL.exists() else IN_CHECKOUT) as saved:
        return {name: saved[name].astype(np.float32) for name in saved}
