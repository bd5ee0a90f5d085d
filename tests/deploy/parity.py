"""Train two models, and write down Python's answers for the other runtimes to match: parity.py FOLDER.

FOLDER/cases.json holds `cards`, `forecasts` (inputs with null for a gap, and outputs) and `refused` (files that no
runtime may load, each with words from its error).
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pandas as pd

from fc_runtime import Forecaster
from fc_runtime.model_file import read_model
from fc_trainer import train
from fc_trainer.export.sign import sign

# As a share of each series' standard deviation. The networks are float32, and processors round differently.
TOLERANCE = 1e-4


def train_models(folder: Path) -> dict[Path, pd.DataFrame]:
    rng, day = np.random.default_rng(0), np.arange(200)
    week, noise = np.sin(2 * np.pi * day / 7), rng.standard_normal((5, len(day)))
    promotion, holiday = (rng.random((2, len(day))) < 0.15) * 1.0
    visits = 50 + 5 * noise[0]
    plain = {"Zähler": 4e9 + 3 * day + noise[1], "temperature": 8 * week + noise[2], "load": 0.1 + noise[3] / 100}
    covariates = {
        "promotion": promotion,
        "north": 100 + 10 * week + 40 * promotion + 2 * np.roll(visits, 3) + noise[4],
        "visits": visits,
        "south": 70 - 5 * week - 20 * holiday + noise[1],
        "holiday": holiday,
    }
    roles: dict[str, Any] = {"known": ["promotion", "holiday"], "past": ["visits"]}
    frames = {}
    for name, columns, options in (("plain", plain, {}), ("covariates", covariates, roles)):
        frame = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=len(day))} | columns)
        frame.iloc[[20, 21, 190], 2] = np.nan
        train(frame, 7, out=folder / f"{name}.onnx", trials=0, family=["gru"], **options)
        frames[folder / f"{name}.onnx"] = frame
    return frames


def forecasts(model: Path, frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    forecaster, rng = Forecaster.load(model, device="cpu"), np.random.default_rng(1)
    card, values = forecaster.card, frame[forecaster.card.columns].to_numpy(float)
    gaps, silent = np.where(rng.random(values.shape) < 0.25, np.nan, values), values.copy()
    silent[:, card.columns.index(card.series[0])] = np.nan
    for name, histories, horizon in (
        ("whole history", [values], card.horizon),
        ("gaps", [gaps], card.horizon),
        ("more rows than the context", [np.resize(gaps, (card.context + 5, len(card.columns)))], 1),
        ("one row", [values[:1]], 2),
        ("a silent series", [silent], card.horizon),
        ("a long horizon", [values], 3 * card.horizon + 1),
        ("a batch", [values[:80], gaps[-80:], silent[-80:], values[-80:]], 5),
    ):
        history = np.stack(histories)
        future = (rng.random((len(history), horizon, len(card.known))) < 0.4) * 1.0 if card.known else None
        yield {
            "name": f"{model.stem}: {name}",
            "model": model.name,
            "history": np.where(np.isnan(history), None, history.astype(object)).tolist(),  # type: ignore[call-overload]
            "horizon": horizon,
            "future": None if future is None else future.tolist(),
            "tolerance": (TOLERANCE * frame[card.series].std()).tolist(),
        } | {key: output.tolist() for key, output in forecaster.run(history, horizon, future)._asdict().items()}


def refused(model: Path) -> Iterator[dict[str, str]]:
    data, card = read_model(model)
    flipped, bare, external, foreign = bytearray(data), *(onnx.load_from_string(data) for _ in range(3))
    weights = max(bare.graph.initializer, key=lambda tensor: len(tensor.raw_data)).raw_data
    flipped[data.index(weights) + len(weights) // 2] ^= 1
    del bare.metadata_props[:]
    external.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    foreign.graph.node[0].domain = "com.example"
    for name, content, words in (
        ("flipped-bit", bytes(flipped), "checksum does not match"),
        ("cut-short", data[: len(data) // 2], "cut short"),
        ("empty", b"", "no fc-edge model card"),
        ("text", b"date,sales\n2024-01-01,3\n", "not a whole ONNX model"),
        ("no-card", bare.SerializeToString(), "no fc-edge model card"),
        ("broken-card", data.replace(b'"columns"', b'"columnz"'), "card cannot be read"),
        ("newer", sign(onnx.load_from_string(data), replace(card, format=card.format + 1))[0], "Upgrade fc-edge"),
        ("external-data", sign(external, card)[0], "refers to other files"),
        ("foreign-operator", sign(foreign, card)[0], "non-standard operators"),
    ):
        model.with_name(f"{name}.onnx").write_bytes(content)
        yield {"model": f"{name}.onnx", "message": words}


def write_cases(folder: Path, frames: dict[Path, pd.DataFrame]) -> None:
    """The models in `frames` lie in `folder`."""
    cases = {
        "cards": {model.name: asdict(read_model(model)[1]) for model in frames},
        "forecasts": [case for model, frame in frames.items() for case in forecasts(model, frame)],
        "refused": list(refused(next(iter(frames)))),
    }
    (folder / "cases.json").write_text(json.dumps(cases, allow_nan=False))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    frames = train_models(folder)
    write_cases(folder, frames)
    for model, frame in frames.items():  # For the examples.
        frame.to_csv(model.with_suffix(".csv"), index=False)
        if known := read_model(model)[1].known:
            frame[known][:7].to_csv(folder / "future.csv", index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
