"""Start TensorFlow quietly, on the right device and with the right threads."""

import contextlib
import ctypes
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

from fc_runtime.errors import InputError

_device: ContextVar[str] = ContextVar("device", default="auto")
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -3, -4, -8  # From glibc's malloc.h.
USUAL_MMAP_MAX = 65_536


def start_tensorflow(device: str = "auto", notify: Callable[[str], None] = lambda _: None, threads: int = 1) -> str:
    """Import TensorFlow and return the device to train on, "cpu" or "cuda".

    A search gives each op one thread, and runs separate candidates on the cores. Its result then does not depend on
    how many there are. Pre-training takes more `threads`, since XLA runs a large program's parts on those alone.
    """
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    # Reuse freed arrays rather than have the kernel clear new pages for each: a fifth of the training time.
    # All threads draw on one heap, or each would keep for itself what it has freed.
    _set_malloc({M_TRIM_THRESHOLD: 1 << 29, M_MMAP_THRESHOLD: 1 << 25, M_ARENA_MAX: 1})
    with native_logs_hidden():
        with _keras_put_off():
            import tensorflow as tf

        tf.get_logger().setLevel("ERROR")
        with contextlib.suppress(RuntimeError):  # The caller's program has already started it, with its own settings.
            tf.config.threading.set_intra_op_parallelism_threads(threads)
            tf.config.threading.set_inter_op_parallelism_threads(cores())
            if device == "cpu":
                tf.config.set_visible_devices([], "GPU")
        fault = "" if device == "cpu" else _gpu_fault(tf)
        with tf.device("/CPU:0"):
            _compile_something(tf)  # XLA announces its first use.
    if not fault:
        return "cpu" if device == "cpu" else "cuda"
    advice = f'TensorFlow cannot use it ({fault}). Install its libraries: pip install ".[train-gpu]" (Linux only).'
    if device == "cuda":
        raise InputError(f"--device cuda: {f'there is a GPU, but {advice}' if _has_gpu() else 'no NVIDIA GPU found.'}")
    if _has_gpu():
        notify(f"Training on the CPU. There is a GPU, but {advice}")
    return "cpu"


def _set_malloc(options: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        for option in options.items():
            ctypes.CDLL(None).mallopt(*option)


@contextlib.contextmanager
def large_arrays_on_the_heap() -> Iterator[None]:
    """Otherwise each gets new pages, on top of all that the heap keeps for reuse."""
    _set_malloc({M_MMAP_MAX: 0})
    try:
        yield
    finally:
        _set_malloc({M_MMAP_MAX: USUAL_MMAP_MAX})


@contextlib.contextmanager
def _keras_put_off() -> Iterator[None]:
    """TensorFlow loads Keras, and so pyplot, through this one module, and can do without. `tf.keras` still works."""
    modules: dict[str, Any] = sys.modules
    absent = modules.setdefault("keras.src.optimizers", None) is None
    try:
        yield
    finally:
        if absent:
            del modules["keras.src.optimizers"]


def _gpu_fault(tf: Any) -> str:
    """Why training could not run on a GPU, if it could not."""
    if not tf.config.list_logical_devices("GPU"):
        return "it finds none"
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        with tf.device("/GPU:0"):
            _compile_something(tf)
    except tf.errors.OpError as error:
        return error.message.strip().splitlines()[0]
    return ""


def _compile_something(tf: Any) -> None:
    """On a GPU, XLA takes powers and exponentials from CUDA's libdevice, which a plain sum would not need."""
    tf.function(lambda value: tf.exp(value) ** value, jit_compile=True, autograph=False)(tf.ones([2])).numpy()


@contextlib.contextmanager
def placed_on(device: str) -> Iterator[None]:
    """Keep work that is meant for the CPU there, also where the caller's program has started TensorFlow on a GPU."""
    import tensorflow as tf

    token = _device.set(device)
    try:
        with tf.device("/CPU:0") if device == "cpu" else contextlib.nullcontext():
            yield
    finally:
        _device.reset(token)


def in_parallel[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map on every core. TensorFlow and NumPy let go of Python's lock while they work."""
    device = _device.get()

    def placed(item: Item) -> Result:
        with placed_on(device):  # TensorFlow keeps the placement for each thread.
            return function(item)

    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(placed, items))


def cores() -> int:
    return os.process_cpu_count() or 1


@contextlib.contextmanager
def native_logs_hidden() -> Iterator[None]:
    """Drop what C++ code writes to stderr before its own log level is read."""
    sys.stderr.flush()
    original = os.dup(2)
    with open(os.devnull, "wb") as sink:
        os.dup2(sink.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)


def _has_gpu() -> bool:
    tool = shutil.which("nvidia-smi")
    return bool(tool and subprocess.run([tool, "-L"], capture_output=True).stdout.startswith(b"GPU"))
