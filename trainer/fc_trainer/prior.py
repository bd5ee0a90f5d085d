"""The pre-trained weights, stored with the names of the features that they were trained on."""

import functools
import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fc_runtime.files import write_atomically

NAME = "gru-prior.npz"
IN_WHEEL, IN_CHECKOUT = Path(__file__).parent / "models" / NAME, Path(__file__).parents[2] / "models" / NAME


class Prior(NamedTuple):
    encoder: dict[str, np.ndarray]  # Used as it is.
    network: dict[str, np.ndarray]  # What a search tunes.


@functools.cache
def load_prior(features: tuple[str, ...]) -> Prior:
    with np.load(IN_WHEEL if IN_WHEEL.exists() else IN_CHECKOUT) as saved:
        if (trained_on := tuple(saved["features"].tolist())) != features:
            differing = ", ".join(sorted({*trained_on} ^ {*features})) or "their order"
            raise RuntimeError(f"The prior was trained on other features ({differing}). Run make prior.")
        parts = (
            {name.removeprefix(f"{part}/"): saved[name].astype(np.float32) for name in saved if name.startswith(part)}
            for part in Prior._fields
        )
        return Prior(*parts)


def rounded(prior: Prior) -> Prior:
    """The encoder's large kernels keep 8 bits and the other weights 16, which is how a model file stores them."""

    def stored(name: str, weight: np.ndarray) -> np.ndarray:
        large = name.startswith("series") and len(weight) > 1
        return to_16_bits(_to_8_bits(weight) if large else weight)

    return Prior._make({name: stored(name, weight) for name, weight in part.items()} for part in prior)


def save_prior(path: Path, prior: Prior, features: Sequence[str]) -> None:
    halves = {
        f"{part}/{name}": weight.astype(np.float16)
        for part, weights in rounded(prior)._asdict().items()
        for name, weight in weights.items()
    }
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, features=np.array(features), **halves)
    write_atomically(path, buffer.getvalue())


def to_16_bits(weight: np.ndarray) -> np.ndarray:
    """Still float32, but a model file then stores it in half the room."""
    return weight.astype(np.float16).astype(np.float32)


def _to_8_bits(kernel: np.ndarray) -> np.ndarray:
    """Whole numbers up to 127, times a power of two for each column."""
    step = 2 ** np.ceil(np.log2(np.maximum(np.abs(kernel).max(0) / 127, 2.0**-20)))
    return np.round(kernel / step) * step
