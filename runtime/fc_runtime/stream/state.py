"""The state file: a snapshot of a stream, followed by the rows that came after it.

Rows are appended without a sync. They outlive a killed process, while the operating system gathers them into few
writes. Every line carries a checksum, so one that a power cut tore is known and dropped.
"""

import json
import zlib
from itertools import takewhile
from pathlib import Path
from typing import Any

from fc_runtime.errors import InputError
from fc_runtime.files import check_output, write_atomically

HEADING = b"fc-edge stream state 1\n"


class StateFile:
    def __init__(self, path: str | Path) -> None:
        check_output(path, [])
        self.path = Path(path)
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"--state needs an ordinary file, and {path} is not one.")
        self.appended = 0
        self.failing = False

    def read(self) -> list[Any]:
        """The snapshot and then the rows, or nothing where the file is absent or empty."""
        try:
            with self.path.open("rb") as file:
                heading = file.read(len(HEADING))
                lines = list(takewhile(_is_whole, file)) if heading == HEADING else []
        except FileNotFoundError:
            return []
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror or error}.") from error
        if heading and not lines:
            raise InputError(f"{self.path} is damaged, or is not a stream's state. Remove it, or name another --state.")
        return [json.loads(line[9:]) for line in lines]

    def write(self, entries: list[Any]) -> None:
        """Replace the file with a snapshot, and any rows that are to follow it."""
        self.appended = 0
        write_atomically(self.path, HEADING + b"".join(map(_line, entries)))
        self.failing = False

    def append(self, rows: list[Any]) -> None:
        self.appended += len(rows)
        if self.failing or not rows:
            return
        try:
            with self.path.open("r+b") as file:
                file.seek(0, 2)
                file.write(b"".join(map(_line, rows)))
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror or error}.") from error


def _line(entry: Any) -> bytes:
    text = json.dumps(entry, separators=(",", ":")).encode() + b"\n"
    return b"%08x %s" % (zlib.crc32(text), text)


def _is_whole(line: bytes) -> bool:
    return line.endswith(b"\n") and line[:9] == b"%08x " % zlib.crc32(line[9:])
