"""The state file: a snapshot of a stream, followed by the rows that came after it.

Rows are appended without a sync. They outlive a killed process, while the operating system gathers them into few
writes. Every line carries a checksum, so one that is torn or damaged is known, and dropped alone.
"""

import base64
import json
import logging
import os
import re
import sys
import weakref
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from fc_runtime.errors import InputError
from fc_runtime.files import check_output, write_atomically
from fc_runtime.tables import counted

log = logging.getLogger("fc_runtime")
HEADINGS = (b"fc-edge stream state 1\n", b"fc-edge stream state 2\n")
LINE_START = re.compile(rb"[0-9a-f]{8} [\[{]")


class StateFile:
    """One stream at a time holds the file, until `release` or its own end."""

    def __init__(self, path: str | Path) -> None:
        check_output(path, [])
        self.path = Path(path).absolute()  # The program may change its folder.
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"--state needs an ordinary file, and {path} is not one.")
        self.appended, self.failing = 0, False
        self.damaged = f"{path} is damaged, or is not a stream's state. Remove it, or name another --state."
        target = self.path.resolve()
        try:
            # The file itself cannot bear the lock, because each snapshot replaces it.
            lock = os.open(target.with_name(f".{target.name}.lock"), os.O_RDWR | os.O_CREAT, 0o666)
            self.release = weakref.finalize(self, os.close, lock)
            _lock(lock)
        except (BlockingIOError, PermissionError) as error:
            raise InputError(f"{path} is in use by another stream. Stop that one, or name another --state.") from error
        except OSError as error:
            raise InputError(f"Cannot lock {path}: {error.strerror or error}.") from error

    def read(self) -> list[Any]:
        """What each whole line holds, or nothing where the file is absent or empty."""
        try:
            with self.path.open("rb") as file:
                heading = file.read(len(HEADINGS[0]))
                entries = list(map(_entry, file)) if heading in HEADINGS else []
        except FileNotFoundError:
            return []
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror or error}.") from error
        if heading and not (entries and isinstance(entries[0], dict) and "model" in entries[0]):
            raise InputError(self.damaged)
        if lost := entries.count(None):
            log.warning("Dropped %s of %s.", counted(lost, "damaged line"), self.path)
        return [entry for entry in entries if entry is not None]

    def write(self, entries: list[Any]) -> None:
        """Replace the file with a snapshot, and any rows that are to follow it."""
        self.appended = 0
        write_atomically(self.path, HEADINGS[-1] + b"".join(map(_line, entries)))
        self.failing = False

    def append(self, rows: list[Any]) -> None:
        self.appended, data = self.appended + len(rows), b"" if self.failing else b"".join(map(_line, rows))
        try:
            while data:  # A disk that fills up takes a part, and fails only at the next try.
                with open(self.path, "r+b", buffering=0) as file:
                    file.seek(0, os.SEEK_END)
                    data = data[file.write(data) :]
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror or error}.") from error


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _line(entry: Any) -> bytes:
    text = ENCODER.encode(entry).encode() + b"\n"
    return b"%08x %s" % (zlib.crc32(text), text)


def _entry(line: bytes) -> Any:
    """None for a damaged line. Where the damage took a newline, the line after it is still found."""
    for start in LINE_START.finditer(line):
        if int(start[0][:8], 16) == zlib.crc32(text := line[start.end() - 1 :]):
            return json.loads(text, object_hook=_unpacked)
    return None


def _packed(array: np.ndarray) -> dict[str, Any]:
    data = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
    return {"dtype": array.dtype.str, "shape": array.shape, "data": data}


def _unpacked(saved: dict[str, Any]) -> Any:
    if "dtype" not in saved:
        return saved
    return np.frombuffer(zlib.decompress(base64.b64decode(saved["data"])), saved["dtype"]).reshape(saved["shape"])


ENCODER = json.JSONEncoder(separators=(",", ":"), default=_packed, check_circular=False)
