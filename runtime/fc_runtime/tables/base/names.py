"""Matching column names the way people do: whatever their case, padding or underscores."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import Any

from fc_runtime.errors import InputError


def tidy(name: object) -> str:
    """The name as it is shown: on one line, without padding."""
    return unicodedata.normalize("NFC", " ".join(str(name).replace("\ufeff", "").split()))


@lru_cache(maxsize=2**12, typed=True)
def key(name: Hashable) -> str:
    """The form in which two spellings of one name are equal."""
    return unicodedata.normalize("NFKC", tidy(str(name).replace("_", " "))).casefold().removeprefix("'")


@lru_cache(maxsize=2**17)
def words(name: str) -> tuple[str, ...]:
    """The words of a name in lower case, without a unit in brackets: "StartTime (UTC)" gives start and time."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<=.)[(\[].*", "", name))
    return tuple(re.findall(r"[^\W_]+|#", key(spaced)))


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after each repeat."""
    counts: dict[str, int] = {}
    result = []
    for name in names:
        numbered = name
        while numbered in counts:
            counts[name] += 1
            numbered = f"{name} ({counts[name]})"
        counts[numbered] = 1
        result.append(numbered)
    return result


class Places(dict[str, Any]):
    """Each name's position, found by any spelling, or None. An exact match wins over a loose one."""

    def __init__(self, names: Sequence[str]) -> None:
        places = range(len(names))[::-1]
        super().__init__({key(names[at]): at for at in places} | {names[at]: at for at in places})

    def __missing__(self, name: str) -> int | None:
        return self.get(key(name))


def lookup(wanted: Iterable[str], names: Sequence[str]) -> list[int | None]:
    """The position in `names` of each wanted name, or None. A name that is wanted exactly serves no other."""
    wanted, exact = list(wanted), {name: at for at, name in reversed(list(enumerate(names)))}
    found = [exact.get(name if name in exact else tidy(name)) for name in wanted]
    if None not in found:
        return found
    loose, taken = Places(names), {*found}
    similar = (None if (at := loose[key(name)]) in taken else at for name in wanted)
    return [other if same is None else same for same, other in zip(found, similar, strict=True)]


def find(wanted: Sequence[str], names: Sequence[str], *, what: str = "column") -> list[int]:
    """As `lookup`, where every name must be present."""
    positions = lookup(wanted, names)
    if missing := [name for name, position in zip(wanted, positions, strict=True) if position is None]:
        raise InputError(f"The data has no {what} {listing(missing)}. It has {listing(names, limit=8)}.")
    return [position for position in positions if position is not None]


def listing(names: Iterable[object], *, limit: int = 4) -> str:
    """The first few names, quoted, for a message."""
    shown = [repr(tidy(name)[:60]) for name in names]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit} more" if len(shown) > limit else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
