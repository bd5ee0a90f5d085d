"""Choosing a device. ONNX Runtime's CUDA provider is imitated, so these run anywhere."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from fc_runtime import Forecaster, InputError, session
from fc_runtime.session import CPU, CUDA, CUDA_FROM_COLUMNS, CUDA_INSTALL, import_onnxruntime, open_session


@pytest.fixture
def model(promotions):
    return promotions.model.read_bytes()


@pytest.fixture
def gpu_build(monkeypatch):
    """A GPU build that computes on the CPU. Set `fails_at` to "load", "start" or "run" to break its CUDA."""
    onnxruntime, state = import_onnxruntime(), SimpleNamespace(fails_at=None, asked=[])
    real = onnxruntime.InferenceSession

    def start(model, options, providers, **more):
        state.asked.append(providers)
        started = real(model, options, providers=[CPU], **more)
        if providers == [CPU] or state.fails_at == "load":  # ONNX Runtime only logs a library that does not load.
            return started
        if state.fails_at == "start":
            raise RuntimeError("no CUDA-capable device\nis detected")
        started.get_providers = lambda: [CUDA, CPU]
        if state.fails_at == "run":
            started.run = no_cudnn
        return started

    def no_cudnn(*_):
        raise RuntimeError("cuDNN is unavailable")

    monkeypatch.setattr(onnxruntime, "InferenceSession", start)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("Failed to load libcublas"), raising=False)
    monkeypatch.setattr(session, "_has_driver", lambda: True)
    return state


def test_a_session_has_one_thread_that_does_not_spin(model):
    options = open_session(model).get_session_options()
    assert options.intra_op_num_threads == options.inter_op_num_threads == 1
    assert options.get_session_config_entry("session.intra_op.allow_spinning") == "0"


def test_telemetry_is_off_before_onnxruntime_is_imported(tmp_path):
    (tmp_path / "onnxruntime.py").write_text("import os, sys; sys.exit(os.environ.get('ORT_DISABLE_TELEMETRY'))")
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    program = "from fc_runtime.session import open_session; open_session(b'')"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True)
    assert done.stderr.strip() == b"1"


@pytest.mark.parametrize(("module", "words"), [(None, "does not load"), (SimpleNamespace(), "half removed")])
def test_a_broken_install_says_how_to_repair_it(monkeypatch, module, words):
    monkeypatch.setitem(sys.modules, "onnxruntime", module)
    with pytest.raises(InputError, match=f"{words}.*pip install onnxruntime"):
        import_onnxruntime()


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="auto, cpu or cuda, not 'gpu'"):
        open_session(b"", device="gpu")


def test_cuda_on_the_cpu_build_names_the_install(model, monkeypatch):
    monkeypatch.setattr(import_onnxruntime(), "get_available_providers", lambda: [CPU])
    with pytest.raises(InputError, match="GPU build") as caught:
        open_session(model, device="cuda")
    assert CUDA_INSTALL in str(caught.value)


def test_cuda_without_a_driver_says_so(model, gpu_build, monkeypatch):
    monkeypatch.setattr(session, "_has_driver", lambda: False)
    with pytest.raises(InputError, match="no driver was found"):
        open_session(model, device="cuda")


@pytest.mark.parametrize(
    ("stage", "words"), [("load", "libcublas"), ("start", "device is detected"), ("run", "cuDNN is unavailable")]
)
def test_cuda_that_fails_is_an_error_and_leaves_stdout_clean(model, gpu_build, capsys, stage, words):
    gpu_build.fails_at = stage
    with pytest.raises(InputError, match=f"CUDA did not start.*{words}"):
        open_session(model, device="cuda")
    assert capsys.readouterr().out == ""


def test_cuda_that_works_forecasts_without_tf32(promotions, gpu_build):
    forecaster = Forecaster.load(promotions.model, device="cuda")
    assert gpu_build.asked == [[(CUDA, {"use_tf32": "0"}), CPU]]
    assert forecaster.predict(np.ones((9, 3)), 2, future=np.ones((2, 1))).shape == (2, 1)


@pytest.mark.parametrize(
    ("device", "columns", "first"),
    [("auto", CUDA_FROM_COLUMNS - 1, CPU), ("auto", CUDA_FROM_COLUMNS, CUDA), ("cpu", CUDA_FROM_COLUMNS, CPU)],
)
def test_auto_takes_cuda_only_for_a_wide_model(model, gpu_build, device, columns, first):
    assert open_session(model, device=device, columns=columns).get_providers()[0] == first


def test_auto_says_when_cuda_fails_and_runs_on_the_cpu(model, gpu_build, monkeypatch):
    gpu_build.fails_at, warnings = "start", []
    monkeypatch.setattr(session.log, "warning", lambda text, *values: warnings.append(text % values))
    assert open_session(model, device="auto", columns=CUDA_FROM_COLUMNS).get_providers() == [CPU]
    assert len(warnings) == 1
    assert warnings[0].startswith("Running on the CPU. CUDA did not start")
