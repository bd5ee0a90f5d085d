"""Put the card into a graph."""

import json
from dataclasses import replace

import onnx

from fc_runtime.card import CARD_KEY, Card
from fc_runtime.model_file import UNSIGNED, checksum


def sign(graph: onnx.ModelProto, card: Card) -> tuple[bytes, Card]:
    """The bytes of the model file, and its card as a reader will find it."""
    onnx.helper.set_model_props(graph, {CARD_KEY: replace(card, checksum=UNSIGNED).to_json()})
    card = replace(card, checksum=checksum(graph.SerializeToString()))
    onnx.helper.set_model_props(graph, {CARD_KEY: card.to_json()})
    return graph.SerializeToString(), Card(**json.loads(card.to_json()))
