"""Put the card into a graph."""

from dataclasses import replace

import onnx

from fc_runtime.card import CARD_KEY, Card
from fc_runtime.model_file import UNSIGNED, checksum


def sign(graph: onnx.ModelProto, card: Card) -> tuple[bytes, Card]:
    """The bytes of the model file, and its card with their checksum."""
    onnx.helper.set_model_props(graph, {CARD_KEY: replace(card, checksum=UNSIGNED).to_json()})
    card = replace(card, checksum=checksum(graph.SerializeToString()))
    onnx.helper.set_model_props(graph, {CARD_KEY: card.to_json()})
    return graph.SerializeToString(), card
