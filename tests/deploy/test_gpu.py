"""Real CUDA. Training and inference need different environments, so each test skips where its libraries are absent."""

import shutil
import subprocess
import sys
from importlib.metadata import distributions

import numpy as np
import pandas as pd
import pytest

from fc_runtime import Forecaster
from fc_runtime.session import CUDA, import_onnxruntime


def has_gpu():
    tool = shutil.which("nvidia-smi")
    return bool(tool and subprocess.run([tool, "-L"], capture_output=True).stdout.startswith(b"GPU"))


pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not has_gpu(), reason="no NVIDIA GPU")]


@pytest.fixture(scope="module")
def gpu_wheel():
    if CUDA not in import_onnxruntime().get_available_providers():
        pytest.skip("onnxruntime-gpu is not installed")


@pytest.fixture(scope="module")
def tensorflow_libraries():
    if not any(package.name.replace("_", "-") == "nvidia-cuda-nvcc-cu12" for package in distributions()):
        pytest.skip("fc-edge[train-gpu] is not installed")


@pytest.mark.parametrize("name", ["monthly", "promotions"])
@pytest.mark.parametrize("rows", [1, 90])
def test_cuda_forecasts_equal_the_cpus(gpu_wheel, request, name, rows):
    case, rng = request.getfixturevalue(name), np.random.default_rng(0)
    cpu, cuda = (Forecaster.load(case.model, device=device) for device in ("cpu", "cuda"))
    values = case.frame[cpu.card.columns].to_numpy(float)
    history = np.stack([values[:rows], values[-rows:]])
    history[rng.random(history.shape) < 0.2] = np.nan
    future = rng.integers(2, size=(2, 30, len(cpu.card.known))) if cpu.card.known else None
    expected, got = cpu.run(history, 30, future), cuda.run(history, 30, future)
    spread = case.frame[cpu.card.series].std().to_numpy()
    np.testing.assert_array_equal(got.fallback, expected.fallback)
    np.testing.assert_allclose((got.forecast - expected.forecast) / spread, 0, atol=1e-3)
    np.testing.assert_allclose((got.baseline - expected.baseline) / spread, 0, atol=1e-3)
    np.testing.assert_allclose((got.quantiles - expected.quantiles) / spread[:, None], 0, atol=1e-3)


def test_a_model_trained_on_cuda_forecasts_on_the_cpu(tensorflow_libraries, tmp_path):
    rng, hour = np.random.default_rng(0), np.arange(612)[:, None]
    signal = 50 + 10 * np.sin(2 * np.pi * hour / 24 + [0, 2])
    frame = pd.DataFrame(signal + rng.standard_normal(signal.shape), columns=["a", "b"])[:600]
    frame.insert(0, "time", pd.date_range("2024-01-01", periods=len(frame), freq="h"))
    frame.to_csv(tmp_path / "data.csv", index=False)
    # Its own process, because TensorFlow chooses its devices once, and other tests choose the CPU.
    command = [sys.executable, "-c", "from fc_trainer.cli import main; main()", "data.csv", "--horizon", "12"]
    options = ["--device", "cuda", "--family", "gru", "--trials", "4", "--out", "model.onnx"]
    done = subprocess.run(command + options, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    forecast = Forecaster.load(tmp_path / "model.onnx", device="cpu").predict(frame[["a", "b"]].to_numpy())
    assert np.abs(forecast - signal[600:]).mean() < 1.5
