"""The exporter's rewrites save bytes and work, and change no number."""

import numpy as np
import onnx
import pandas as pd
import pytest
import tensorflow as tf

from fc_runtime.session import import_onnxruntime, open_session
from fc_trainer import train
from fc_trainer.export.convert import to_onnx
from fc_trainer.export.graphs import all_graphs
from fc_trainer.export.rounding import rounded_filter
from fc_trainer.panel import Panel
from fc_trainer.pipeline.blocks import in_blocks
from fc_trainer.pipeline.linear import Linear

ROWS = np.random.default_rng(0).standard_normal((70, 64), np.float32)


def exported(function, results=1, series=1):
    signature = [tf.TensorSpec([None, 64], tf.float32, "rows")]
    return to_onnx(function, signature, [f"result{each}" for each in range(results)], Panel.of_series(series))


def run(model, rows=ROWS):
    return open_session(model.SerializeToString()).run(None, {"rows": rows})


def operators(*graphs):
    return [node.op_type for graph in graphs for node in graph.node]


def kernels():
    rng = np.random.default_rng(1)
    whole = rng.integers(-128, 128, (64, 64)) * 2.0 ** rng.integers(-30, 3, 64) * (np.arange(64) > 0)
    return {
        "int8 by column": (whole, 1),
        "int8 by row": (whole.T, 1),
        "float16": (rng.standard_normal((64, 64)).astype(np.float16), 2),
        "int16": (rng.integers(-(2**15), 2**15, (64, 64)) / 2**12, 2),
        "a few numbers": (rng.choice([0.1, -1e9, np.pi], (64, 64)), 1),
        "one number": (np.full((64, 64), 0.1), 0),
        "nearly int8": (whole + 1e-6 * np.eye(64), 4),
    }


@pytest.mark.parametrize(("kernel", "width"), kernels().values(), ids=kernels())
def test_a_kernel_is_stored_as_narrow_as_is_exact_and_is_a_constant_again_at_load(kernel, width, tmp_path):
    kernel = kernel.astype(np.float32)
    model = exported(lambda rows: tf.cond(tf.size(rows) > 0, lambda: rows @ kernel, lambda: rows))
    assert 0 < model.ByteSize() - width * kernel.size < 1200
    np.testing.assert_array_equal(run(model, np.eye(64, dtype=np.float32))[0], kernel)
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "loaded.onnx"), 4
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    assert not {"Cast", "Mul", "Gather", "Expand"} & set(
        operators(*all_graphs(onnx.load(tmp_path / "loaded.onnx").graph))
    )


def test_what_only_one_branch_needs_runs_only_there():
    def function(rows):
        rare, both = tf.sin(tf.exp(rows)), tf.cos(rows)
        return tf.cond(tf.size(rows) > 64, lambda: rare + both, lambda: -both)

    model = exported(function)
    assert {"Sin", "Exp", "Cos"} & set(operators(model.graph)) == {"Cos"}
    for rows in (ROWS, ROWS[:1]):
        np.testing.assert_allclose(run(model, rows)[0], function(rows), atol=1e-4)


@pytest.mark.parametrize(("series", "loops"), [(3, 0), (500, 1)])
def test_only_a_wide_model_goes_through_its_columns_in_blocks(series, loops):
    def function(rows):
        def per_column(across, down):
            return across[:, :5] * tf.reduce_sum(rows), tf.cast(down[:2] > 0, tf.float64)

        return in_blocks(per_column, rows, tf.transpose(rows), axis=(0, 1), result_axis=(0, 1))

    model = exported(function, 2, series)
    onnx.checker.check_model(model, full_check=True)
    assert operators(model.graph).count("Loop") == loops
    for rows in (ROWS, ROWS[:1], ROWS[:64], np.tile(ROWS, (9, 1))):
        for got, wanted in zip(run(model, rows), function(rows), strict=True):
            np.testing.assert_allclose(got, wanted, rtol=1e-4)


def test_every_form_of_index_gives_numpys_answer():
    def function(rows):
        cube, some = tf.reshape(rows, [-1, 8, 8]), tf.shape(rows)[0] // 10
        return [
            *(cube[-1], cube[..., 3], cube[:, None, -2, ::-1], cube[None, ..., 1:-1:2, None], cube[5:1:-2, -99:]),
            *(cube[some], cube[:some, -some:], cube[2, some : 2 * some, None], cube[:, :, :0], cube[:], cube[-some]),
        ]

    for got, wanted in zip(run(exported(function, 11)), function(tf.constant(ROWS)), strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)


def test_series_whose_every_quantile_is_zero_pass_the_check_of_their_totals():
    values = np.random.default_rng(0).poisson(20, (400, 6)) * 1.0
    values[:, :2] = 0
    values[[30, 200], :2] = 1
    outputs = train(pd.DataFrame(values, columns=list("abcdef")), horizon=20, trials=0).run(values)
    assert not outputs.quantiles[:, :2].any()
    assert outputs.mean[:, :2].all()


def test_a_whole_wide_model_goes_in_blocks_and_treats_each_label_as_it_would_alone():
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=120)
    frame = pd.MultiIndex.from_product([range(70), days], names=["item", "date"]).to_frame(index=False)
    frame["units"] = rng.poisson(0.3 + frame["item"] * (1 + (frame["date"].dt.day_of_week == 5)))
    model = train(frame, horizon=7, id_col="item", trials=0)
    graph = onnx.load_from_string(model.data).graph
    assert "ConcatFromSequence" in operators(graph)
    by_label = [each for inner in all_graphs(graph) for each in inner.initializer if each.dims[:1] == [71]]
    narrow = [each for each in by_label if each.dims[1:] in ([3], [5], [6], [12])]  # Factors, kernels, peers, codes.
    assert len(narrow) >= 7
    assert sum(len(each.raw_data) for each in narrow) <= 71 * 64
    history = frame.pivot(index="date", columns="item", values="units").to_numpy(float)
    together = model.run(history.T[..., None], 20, labels=np.arange(70)[:, None]).quantiles
    for item in (0, 33, 69):
        alone = model.run(history[:, [item]], 20, labels=np.array([item])).quantiles
        np.testing.assert_allclose(together[item], alone, rtol=1e-3, atol=1e-3)


def test_rounding_keeps_a_unit_root_and_the_lags_that_are_not_used():
    steps = np.random.default_rng(0).uniform(-0.3, 0.3, (50, 2, 3, 3))
    coefficients = np.stack([np.eye(3) + steps[:, 0], 0 * steps[:, 0], steps[:, 1] - steps[:, 0], -steps[:, 1]], 1)
    linear = Linear(
        "var", np.arange(150).reshape(50, 3), coefficients, np.zeros((50, 3)), np.geomspace(1e-30, 1e30, 150)
    )
    stored = rounded_filter(linear)
    np.testing.assert_array_equal(stored.coefficients.sum(1), np.tile(np.eye(3), (50, 1, 1)))
    assert not stored.coefficients[:, 1].any()
    np.testing.assert_allclose(stored.coefficients, coefficients, atol=3e-4)
    np.testing.assert_allclose(stored.unit, linear.unit, rtol=5e-4)
