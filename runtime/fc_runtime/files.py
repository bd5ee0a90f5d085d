"""Writing files so that a kill or a full disk never harms what is already there."""

import os
import secrets
import stat
from collections.abc import Iterable
from pathlib import Path

from fc_runtime.errors import InputError


def write_atomically(path: str | Path, data: bytes) -> None:
    """Replace the file at `path` with `data`, all at once or not at all.

    A symbolic link is followed, and an existing file keeps its permissions. A device or a pipe is written in place.
    """
    try:
        if _is_stream(path):
            with open(path, "ab") as stream:
                stream.write(data)
            return
        target = Path(os.path.realpath(path))
        scratch = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.tmp")
        try:
            with open(scratch, "xb") as file:
                if target.exists():
                    scratch.chmod(stat.S_IMODE(target.stat().st_mode))
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def check_output(path: str | Path, inputs: Iterable[object]) -> None:
    """Refuse, before any work is done, an output path that cannot be written or that is one of the `inputs`."""
    target = Path(os.path.realpath(path))
    if os.path.isdir(target) or str(path).endswith(("/", os.sep)):
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if _is_stream(path):
        return
    for source in inputs:
        if isinstance(source, str | os.PathLike) and source != "-" and _is_same_file(target, source):
            raise InputError(f"Cannot write {path}: it is the same file as {source}. Choose another name.")
    if not os.path.isdir(target.parent):
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: the folder {target.parent} is read-only.")
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: the file is read-only.")


def _is_stream(path: str | Path) -> bool:
    """Whether `path` is a device, a pipe or an open descriptor, none of which can be replaced by renaming."""
    if os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


def _is_same_file(target: Path, source: str | os.PathLike[str]) -> bool:
    if os.path.exists(target) and os.path.exists(source):
        return os.path.samefile(target, source)
    return target == Path(os.path.realpath(source))
