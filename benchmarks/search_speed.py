"""Candidates a minute: the search's trainer beside a loop of Keras `fit`, compile time included.

python benchmarks/search_speed.py

Both train the default search's network from the prior on `fc-simulate`'s data, with the same examples, batch size,
epochs and rates, and may use every core. Each runs in a fresh process, timed from after the imports and the examples.
The counts give each about a minute's work at most; the search compiles once, so fewer candidates favour Keras.
"""

import subprocess
import sys
import time

import numpy as np

from harness import show

EPOCHS = 8


def training_data():
    from fc_runtime.tables import read_table
    from fc_trainer.pipeline.layout import Layout
    from fc_trainer.problem import define_problem
    from fc_trainer.search.execution import TrainingData
    from fc_trainer.search.preprocessing import fit_preprocessor
    from fc_trainer.simulate import simulate

    problem = define_problem(read_table(simulate()), 12)
    return TrainingData(problem, fit_preprocessor(problem, Layout((12,), 12), 60), 60, 1000)


def with_the_search(rates: np.ndarray) -> float:
    from fc_trainer.devices import start_tensorflow

    stack = start_tensorflow() == "cuda"
    from fc_trainer import optimiser
    from fc_trainer.search.budget import Budget
    from fc_trainer.search.execution import Workers
    from fc_trainer.search.fit import BATCH, Run
    from fc_trainer.search.windows import the_prior

    taught = training_data()
    steps, start = (
        EPOCHS * (len(taught.training_set.target) // BATCH),
        optimiser.start(the_prior(taught.preprocessor).weights[0]),
    )
    began = time.perf_counter()
    runs = [Run("gru", start, np.random.default_rng(0), rate, steps, 60) for rate in rates]
    assert all(run.done == steps for run in Workers(taught, Budget(np.inf, 0), stack=stack).train(runs, 1.0))
    return time.perf_counter() - began


def with_keras(rates: np.ndarray) -> float:
    import keras
    from keras import layers, ops

    from fc_trainer.networks.head import OUTWARDS, pinball
    from fc_trainer.pipeline.features.inputs import CANDIDATES
    from fc_trainer.search.fit import BATCH

    training_set = training_data().training_set
    whole = len(training_set.target) // BATCH * BATCH
    inputs, outcomes = (
        [each.numpy()[:whole] for each in training_set.inputs],
        np.stack(np.broadcast_arrays(training_set.target, training_set.weight[..., None], training_set.levels), -1)[
            :whole
        ],
    )

    def loss(outcome, quantiles):
        target, weight, levels = ops.unstack(ops.transpose(outcome, [3, 1, 0, 2]), 3)
        return pinball(ops.transpose(quantiles, [1, 0, 2]), target, weight[..., 0], levels)

    began = time.perf_counter()
    for rate in rates:
        given, context = (keras.Input(each.shape[1:]) for each in inputs)
        squashed = given / ops.sqrt(1 + ops.abs(given))
        embedded = ops.silu(layers.Dense(64, use_bias=False)(squashed) + layers.Dense(64)(context))
        states = layers.GRU(64, return_sequences=True)(embedded)
        read = (layers.Dense(128, use_bias=False)(each[:, -12:]) for each in (states, squashed))
        hidden = ops.silu(sum(read, layers.Dense(128)(context)))
        hidden = hidden + layers.Dense(128, "silu")(hidden)
        mix = layers.Dense(CANDIDATES + 1)(hidden)
        median = mix[..., CANDIDATES:] + 0.25 * ops.sum(
            mix[..., :CANDIDATES] * given[:, -12:, :CANDIDATES], -1, keepdims=True
        )
        model = keras.Model(
            [given, context], median + ops.matmul(ops.exp(ops.minimum(layers.Dense(12)(hidden), 6)), OUTWARDS)
        )
        model.compile(keras.optimizers.Adam(rate, global_clipnorm=1.0), loss)
        model.fit(inputs, outcomes, batch_size=BATCH, epochs=EPOCHS, verbose=0)
    return time.perf_counter() - began


def main() -> None:
    trainers = {"The search": (with_the_search, 160), "Keras `fit`": (with_keras, 12)}
    if sys.argv[1:]:
        trainer, count = trainers[sys.argv[1]]
        print(trainer(np.geomspace(1e-4, 1e-3, count)))
        return
    rates = {}
    for name, (_, count) in trainers.items():
        done = subprocess.run([sys.executable, __file__, name], capture_output=True, text=True, check=True)
        rates[name] = 60 * count / float(done.stdout)
    rows = [
        [name, trainers[name][1], f"{rate:.0f}", f"{rate / rates['Keras `fit`']:.1f}"] for name, rate in rates.items()
    ]
    show(["Trainer", "Candidates", "Candidates a minute", "Ratio"], rows)


if __name__ == "__main__":
    main()
