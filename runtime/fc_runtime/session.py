"""Start ONNX Runtime: quiet, without telemetry, on one thread that sleeps when idle."""

import os
from typing import Any

from fc_runtime.errors import InputError

DEVICES = ("auto", "cpu", "cuda")
CUDA = "CUDAExecutionProvider"
# The graph is a few hundred small nodes, each a kernel launch on a GPU. Only a very wide model can repay that.
CUDA_FROM_COLUMNS = 2000
CUDA_INSTALL = "pip uninstall -y onnxruntime onnxruntime-gpu && pip install 'onnxruntime-gpu[cuda,cudnn]'"


def import_onnxruntime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    if not hasattr(onnxruntime, "SessionOptions"):
        raise InputError(f"onnxruntime is half removed, as happens beside onnxruntime-gpu. Run: {CUDA_INSTALL}")
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def open_session(model: bytes, *, device: str = "cpu", columns: int = 1) -> Any:
    if device not in DEVICES:
        raise InputError(f"--device must be auto, cpu or cuda, not {device!r}.")
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.load_model_format", "ONNX")
    providers = ["CPUExecutionProvider"]
    if CUDA in onnxruntime.get_available_providers():
        if device == "cuda" or (device == "auto" and columns >= CUDA_FROM_COLUMNS):
            getattr(onnxruntime, "preload_dlls", lambda: None)()
            providers.insert(0, CUDA)
    elif device == "cuda":
        raise InputError(f"--device cuda needs the GPU build of ONNX Runtime, and only that one: {CUDA_INSTALL}")
    session = onnxruntime.InferenceSession(model, options, providers=providers, enable_fallback=False)
    if device == "cuda" and CUDA not in session.get_providers():
        raise InputError("--device cuda: CUDA did not start. It needs an NVIDIA GPU, its driver, CUDA and cuDNN.")
    return session
