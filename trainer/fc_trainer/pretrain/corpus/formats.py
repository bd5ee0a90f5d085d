"""Read a published file as a table: delimited text, Parquet, R data or a pickled array."""

import gzip
import io
import pickle
import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def read_table(path: Path, item: str, options: dict[str, Any]) -> pd.DataFrame:
    match path.suffix.lower():
        case ".rda" | ".rdata":
            found = r_object(path)
            table = r_table(found[item] if item else found)
        case ".pkl":
            table = pd.DataFrame(pickled_array(path.read_bytes()))
        case ".parquet":
            table = pd.read_parquet(path)
        case _:
            table = pd.read_csv(path, low_memory=False, **options)
    return table.rename(columns=str)


@lru_cache(maxsize=1)  # Parsing is slow, and the next recipe often wants the same file.
def r_object(path: Path) -> Any:
    """Return the first object of an R data file. Its dates stay numbers."""
    import rdata

    classes = {name: rdata.conversion.DEFAULT_CLASS_MAP[name] for name in ("data.frame", "factor", "ordered")}
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of each other class, that it stays plain.
        return next(iter(rdata.read_rda(path, constructor_dict=classes, default_encoding="utf-8").values()))


def r_table(found: Any) -> pd.DataFrame:
    """Make a table of a data frame, a matrix, a list of columns, or the series of a forecasting competition."""
    if isinstance(found, pd.DataFrame):
        return found
    if not isinstance(found, dict):
        return pd.DataFrame(np.asarray(found))
    if not isinstance(next(iter(found.values())), dict):
        return pd.DataFrame({name: column for name, column in found.items() if np.ndim(column) == 1})
    records = [
        {key: str(each[key][0]) for key in ("sn", "period", "type", "description")}
        | {"value": np.concatenate([each["x"], each["xx"]])}  # The competition's training rows, then its test rows.
        for each in found.values()
    ]
    return pd.DataFrame(records).explode("value", ignore_index=True)


class Inert:
    """Stands for any class or function that a pickle names, and does nothing."""

    def __init__(self, *arguments: object) -> None: ...

    def __setstate__(self, state: object) -> None: ...


def pickled_array(data: bytes) -> np.ndarray:
    """Return the largest array of floats in a gzipped or plain pickle, long side down. None of its code is run."""
    arrays: list[np.ndarray] = []

    def new_array(*arguments: object) -> np.ndarray:
        arrays.append(np.empty(0))  # The pickle fills it afterwards.
        return arrays[-1]

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            return {"_reconstruct": new_array, "dtype": np.dtype}.get(name, Inert)

    Unpickler(io.BytesIO(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)).load()
    largest = max((array for array in arrays if array.dtype.kind == "f"), key=np.size)
    return largest if largest.shape[0] >= largest.shape[-1] else largest.T
