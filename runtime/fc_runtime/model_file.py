"""Check a model file before ONNX Runtime sees it.

The runtime does not install the `onnx` package, so the few fields that matter are read from the protobuf bytes.
"""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from fc_runtime.card import CARD_KEY, Card
from fc_runtime.errors import InputError

LARGEST_FILE = 2**31  # Protobuf's own limit.
GRAPH, METADATA = 7, 14
UNSIGNED = "0" * 64
# By onnx.proto's field numbers: where each kind of message holds others, and the fields that must stay empty in it.
# Those are external tensor data, operators from other domains, functions and sparse tensors.
NESTED = {
    "model": {GRAPH: "graph"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 10: "tensor", 6: "graph", 11: "graph"},
    "tensor": {},
}
FORBIDDEN = {"model": (20, 25), "graph": (15,), "node": (7,), "attribute": (22, 23), "tensor": (13, 14)}


def read_model(path: str | Path) -> tuple[bytes, Card]:
    """The bytes and the card of a whole, self-contained fc-edge model."""
    try:
        if Path(path).stat().st_size >= LARGEST_FILE:
            raise InputError(f"{path} is too large to be an fc-edge model.")
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    try:
        metadata = [dict(_fields(value)) for number, value in _fields(memoryview(data)) if number == METADATA]
        cards = [entry.get(2, b"") for entry in metadata if entry.get(1) == CARD_KEY.encode()]
        if not cards:
            raise InputError(f"{path} has no fc-edge model card: it is cut short, or was not written by fc-train.")
        card = Card.from_json(bytes(cards[0]), str(path))
        if not re.fullmatch("[0-9a-f]{64}", str(card.checksum)) or card.checksum != checksum(data, card.checksum):
            raise InputError(f"{path} is damaged: its checksum does not match. Copy it again, or train a new one.")
        if not _self_contained(memoryview(data), "model"):
            raise InputError(f"{path} refers to other files or to non-standard operators, as no fc-edge model does.")
    except (IndexError, RecursionError) as error:
        raise InputError(f"{path} is not a whole ONNX model: it is cut short, damaged or of another kind.") from error
    return data, card


def checksum(data: bytes, stated: str = UNSIGNED) -> str:
    """SHA-256 of the whole file, with zeros in the place of the checksum that it states."""
    return hashlib.sha256(UNSIGNED.encode().join(data.rsplit(stated.encode(), 1))).hexdigest()


def _self_contained(message: memoryview, kind: str) -> bool:
    for number, value in _fields(message):
        if number in FORBIDDEN[kind] and any(value):
            return False
        if number in NESTED[kind] and not _self_contained(value, NESTED[kind][number]):
            return False
    return True


def _fields(message: memoryview) -> Iterator[tuple[int, memoryview]]:
    """Each field's number and its bytes. Raises IndexError on anything that is not a whole message."""
    place = 0
    while place < len(message):
        tag, start = _varint(message, place)
        if tag & 7 in (0, 2):
            size, place = _varint(message, start)
            start, place = (place, place + size) if tag & 7 else (start, place)
        else:
            place = start + {1: 8, 5: 4}.get(tag & 7, len(message))
        if place > len(message) or not 0 < tag >> 3 < 2**29:
            raise IndexError(place)
        yield tag >> 3, message[start:place]


def _varint(message: memoryview, place: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        value |= (message[place] & 127) << shift
        place += 1
        if message[place - 1] < 128:
            return value, place
    raise IndexError(place)
