"""Training loses no model, keeps to its device, and says in one line when the disk is full."""

import errno
import os
import shutil

import onnx
import pytest
import tensorflow as tf
from click.testing import CliRunner
from tensorflow.python.eager import context

from cases import MODELS
from fc_runtime import Forecaster, InputError
from fc_trainer import api, cli, devices, train

OLD = MODELS / "format_1"


class Searched(BaseException):
    """The command got as far as its search."""


def fc_train(monkeypatch, *arguments):
    def search(*_, **__):
        raise Searched

    monkeypatch.setattr(api, "_search", search)
    return CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def sales(tmp_path, monkeypatch, monthly):
    """A folder with a model of north, south and online, and another folder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other").mkdir()
    return shutil.copy(monthly.model, tmp_path / "sales.onnx")


def test_a_model_of_other_series_is_replaced_only_by_name(sales, monthly, monkeypatch):
    monthly.frame.set_axis(["date", "tea", "coffee", "north"], axis=1).to_csv("other/sales.csv", index=False)
    result = fc_train(monkeypatch, "other/sales.csv", "--horizon", 3)
    assert (result.exit_code, result.stderr.count("Error")) == (1, 1)
    assert "other series" in result.stderr
    assert sales.read_bytes() == monthly.model.read_bytes()
    with pytest.raises(Searched):
        fc_train(monkeypatch, "other/sales.csv", "--horizon", 3, "--out", "sales.onnx")


@pytest.mark.parametrize("options", [[], ["--targets", "south"]])
def test_training_again_on_the_same_columns_replaces_the_model(sales, monthly, monkeypatch, options):
    monthly.frame.assign(west=monthly.frame["north"] ** 2).to_csv("other/sales.csv", index=False)
    with pytest.raises(Searched):
        fc_train(monkeypatch, "other/sales.csv", "--horizon", 3, *options)


def test_a_refit_on_the_new_rows_alone_is_refused_and_one_on_a_moved_window_is_not(sales, monthly, monkeypatch):
    monthly.frame[96:].to_csv("new.csv", index=False)
    assert "whole history" in fc_train(monkeypatch, "new.csv", "--refit", sales).stderr
    assert sales.read_bytes() == monthly.model.read_bytes()
    monthly.frame[36:].to_csv("moved.csv", index=False)
    with pytest.raises(Searched):
        fc_train(monkeypatch, "moved.csv", "--refit", sales)


@pytest.mark.parametrize(("name", "labels"), [("monthly", []), ("shops", ["a", "b", "c"])])
def test_a_format_1_model_is_refitted_into_format_2(name, labels):
    old, data = Forecaster.load(OLD / f"{name}.onnx"), OLD / f"{name}.csv"
    new, plan = train(data, refit=OLD / f"{name}.onnx"), {"future": OLD / "shops_plan.csv"} if labels else {}
    assert (old.card.format, new.card.format, new.card.labels) == (1, 2, labels)
    assert (new.card.columns, new.card.series, new.card.known) == (old.card.columns, old.card.series, old.card.known)
    before, after = old.predict(data, **plan), new.predict(data, **plan)
    assert after["forecast"].between(before["q0.1"], before["q0.9"]).mean() > 0.9


def test_a_refit_learns_new_labels_and_new_categories(stores):
    frame = stores.frame.assign(store=stores.frame["store"].replace("f", "g"))
    frame.loc[frame.index[-300::7], "event"] = "strike"
    card = train(frame, refit=stores.model, time_limit=0.01).card
    assert (card.labels[-1], "strike" in card.categories["event"]) == ("g", True)


def test_a_full_disk_during_the_export_is_one_clear_error(monthly, monkeypatch, tmp_path):
    def cut_short(*_):
        raise ValueError("Wire format was corrupt")

    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(onnx, "load", cut_short)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left on device"):
        train(monthly.data, horizon=3, family="var", out=tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_work_for_the_cpu_is_placed_there_on_every_thread():
    with devices.placed_on("cpu"):
        assert all(name.endswith("CPU:0") for name in devices.in_parallel(_device, range(3)))
    assert not any(devices.in_parallel(_device, range(3)))


def _device(_=None):
    return context.context().device_name


def test_a_gpu_whose_compiler_lacks_libdevice_is_not_used(monkeypatch):
    compile_something, notices = devices._compile_something, []

    def only_on_the_cpu(module):
        if "GPU" in _device():
            raise tf.errors.InternalError(None, None, "libdevice not found at ./libdevice.10.bc")
        compile_something(module)

    monkeypatch.setattr(tf.config, "list_logical_devices", lambda kind: [kind])
    monkeypatch.setattr(devices, "_compile_something", only_on_the_cpu)
    monkeypatch.setattr(devices, "_has_gpu", lambda: True)
    assert devices.start_tensorflow("auto", notices.append) == "cpu"
    assert "libdevice" in notices[0]
    with pytest.raises(InputError, match="libdevice"):
        devices.start_tensorflow("cuda")
