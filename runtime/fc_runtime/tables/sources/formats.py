"""Opening a file, standard input or a DataFrame, and telling its format by its first bytes."""

import io
import os
import sys
from pathlib import Path
from typing import IO

from fc_runtime.errors import InputError
from fc_runtime.lazy import pd

from ..base import limits
from ..base.cells import Sheet
from ..base.names import tidy
from ..base.request import Request
from .delimited import read_delimited
from .frames import from_frame
from .workbook import read_workbook

type Source = str | Path | pd.DataFrame | pd.Series
FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as xlsx or CSV",
    b"\x1f\x8b": "compressed. Unpack it first, or pipe it in and give - as the file",
    b"%PDF": "a PDF. Save the table as CSV, xlsx or Parquet",
}


def open_sheet(source: Source, request: Request) -> Sheet:
    if isinstance(source, pd.DataFrame | pd.Series):
        request.options.reject("sheet", "encoding", because="the data is a DataFrame")
        return from_frame(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"The data must be a path or a DataFrame, not {type(source).__name__}.")
    try:
        if str(source) == "-":
            return _read(_buffered(sys.stdin.buffer), request)
        with open(source, "rb") as file:
            return _read(file if os.path.isfile(source) else _buffered(file), request)
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror or error}.") from error


def _buffered(stream: IO[bytes]) -> IO[bytes]:
    """A pipe's bytes, held so that they can be read twice."""
    buffer = io.BytesIO()
    while block := stream.read(2**20):
        buffer.write(block)
        limits.check_bytes(buffer.tell(), limits.BYTES)
    return buffer


def _read(file: IO[bytes], request: Request) -> Sheet:
    limits.check_bytes(file.seek(0, os.SEEK_END), limits.BYTES)
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    if not start:
        raise InputError("The data is empty.")
    for magic, advice in FOREIGN.items():
        if start.startswith(magic):
            raise InputError(f"The file is {advice}.")
    if start != b"PK\x03\x04":
        request.options.reject("sheet", because="the file is not a workbook")
    if start not in (b"PK\x03\x04", b"PAR1"):
        return read_delimited(file, request)
    kind, reader = ("Parquet", _read_parquet) if start == b"PAR1" else ("xlsx", read_workbook)
    request.options.reject("encoding", because=f"the file is {kind}, not text")
    try:
        return reader(file, request)
    except ImportError as error:
        raise InputError(f'Reading {kind} needs an extra: pip install "fc-edge[tables]".') from error
    except InputError, MemoryError:
        raise
    except Exception as error:  # Both libraries raise errors of any class on a damaged file.
        raise InputError(f"The {kind} file is damaged: {tidy(error)[:200] or type(error).__name__}") from error


def _read_parquet(file: IO[bytes], request: Request) -> Sheet:
    from pyarrow import parquet

    stored = parquet.ParquetFile(file)
    limits.check_size(stored.metadata.num_rows, stored.metadata.num_columns)
    table = stored.read(use_threads=False, use_pandas_metadata=True)
    table.validate(full=True)
    return from_frame(table.to_pandas(use_threads=False, integer_object_nulls=True))
