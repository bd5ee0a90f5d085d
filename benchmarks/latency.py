"""One forecast of 3 series x 12 steps on one thread: fc-edge beside the usual route, and beside the peers if installed.

python benchmarks/latency.py [MODEL]

MODEL is a default model of `fc-simulate`'s data; without it one is trained. The peers are statsforecast and
chronos-forecasting. Contestants take turns in short bursts, so that a busy moment falls on all of them.
"""

import importlib.util
import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from fc_runtime import Forecaster
from fc_runtime.session import open_session
from fc_trainer import train
from fc_trainer.devices import start_tensorflow
from fc_trainer.simulate import simulate
from harness import show

HORIZON, TURNS, BURST = 12, 20, 0.15


def usual_route(history: np.ndarray) -> Callable[[], object]:
    """A Keras GRU of 128 units over 24 steps, through stock tf2onnx, stepped from Python."""
    start_tensorflow("cpu")
    import keras
    import tensorflow as tf
    import tf2onnx

    model = keras.Sequential([keras.Input((24, 3)), keras.layers.GRU(128), keras.layers.Dense(3)])
    signature = [tf.TensorSpec((None, 24, 3), tf.float32, "rows")]
    session = open_session(
        tf2onnx.convert.from_function(tf.function(model), signature, opset=17)[0].SerializeToString()
    )

    def forecast() -> np.ndarray:
        mean, deviation = history.mean(0), history.std(0)
        rows = ((history[None, -24:] - mean) / deviation).astype(np.float32)
        for _ in range(HORIZON):
            rows = np.concatenate([rows[:, 1:], session.run(None, {"rows": rows})[0][:, None]], 1)
        return rows[0, -HORIZON:] * deviation + mean

    return forecast


def peers(history: np.ndarray) -> dict[str, Callable[[], object]]:
    found: dict[str, Callable[[], object]] = {}
    if importlib.util.find_spec("statsforecast"):
        from statsforecast.models import AutoETS

        fits = [(AutoETS(season_length=12).fit(series), series) for series in history.T.copy()]
        found["AutoETS, fitted, on the new rows"] = lambda: [
            fit.forward(rows, HORIZON, level=[80]) for fit, rows in fits
        ]
        found["AutoETS, fitted, its own rows, no intervals"] = lambda: [fit.predict(HORIZON) for fit, _ in fits]
    if importlib.util.find_spec("chronos"):
        import torch
        from chronos import BaseChronosPipeline

        torch.set_num_threads(1)
        chronos = BaseChronosPipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
        found["Chronos-2"] = lambda: chronos.predict_quantiles(
            [history.T.astype(np.float32)], prediction_length=HORIZON
        )
    return found


def main() -> None:
    frame = simulate(missing=0)
    history = np.ascontiguousarray(frame.iloc[:, 1:])
    others = peers(history)
    model = Forecaster.load(sys.argv[1]) if sys.argv[1:] else train(frame, horizon=HORIZON)
    feed = {"history": history[None], "horizon": np.array([HORIZON])}
    groups = {"total_steps": np.zeros(HORIZON, np.int64), "total_series": np.arange(3)}
    feed["time"] = pd.date_range(frame["time"].iloc[0], periods=len(frame) + HORIZON, freq="MS").as_unit("s").asi8[None]
    contestants = {
        "fc-edge, bare graph": lambda: model._session.run(None, feed),
        "fc-edge, bare graph with totals": lambda: model._session.run(None, feed | groups),
        "fc-edge, `Forecaster.predict`": lambda: model.predict(history),
        "A Keras GRU of 128 units through stock tf2onnx, stepped from Python": usual_route(history),
        **others,
    }
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(TURNS):
        for name, forecast in contestants.items():
            end = time.perf_counter() + BURST
            while (began := time.perf_counter()) < end:
                forecast()
                times[name].append(time.perf_counter() - began)
    medians = {name: np.median(taken) for name, taken in times.items()}
    ours = medians["fc-edge, bare graph"]
    show(
        ["", "Time", "Ratio"], [(name, f"{1000 * each:.2f} ms", f"{each / ours:.1f}") for name, each in medians.items()]
    )


if __name__ == "__main__":
    main()
