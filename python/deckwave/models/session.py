"""Opening any ONNX graph in ONNX Runtime, on the CPU or on CUDA."""

import io
import os
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout, suppress
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar

from numpy.typing import NDArray

from deckwave.errors import DeviceError, ModelError
from deckwave.models.devices import check_device, import_onnxruntime, installed_wheels, wheel_conflict
from deckwave.notices import Notice

CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"
# TF32 keeps ten bits of each factor. The default search times every algorithm anew for each batch size.
CUDA_OPTIONS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}

Opened = TypeVar("Opened")


class Session:
    """A graph in ONNX Runtime on the CPU. With no `threads` it heeds OMP_NUM_THREADS, as torch and NumPy do."""

    _extra = "cpu"

    def __init__(self, content: bytes, *, threads: int = 0) -> None:
        runtime = import_onnxruntime(self._extra)
        options, usual_threads = runtime.SessionOptions(), os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = threads or (int(usual_threads) if usual_threads.isdecimal() else 0)
        options.log_severity_level = 4
        self.native = self._open(runtime, content, options)
        self.description = f"ONNX Runtime {runtime.__version__} ({self.native.get_providers()[0]})"
        self._outputs: list[str] = [output.name for output in self.native.get_outputs()]

    def _open(self, runtime: Any, content: bytes, options: Any) -> Any:
        try:
            return runtime.InferenceSession(content, options, providers=[CPU], enable_fallback=0)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ModelError(f"it is damaged: ONNX Runtime cannot load it ({error})") from None

    def _run(self, inputs: Mapping[str, NDArray[Any]]) -> Any:
        return self.native.run(self._outputs, dict(inputs))

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """Return every output by its name. A failure is a DeviceError, with ONNX Runtime's own as its cause."""
        try:
            return dict(zip(self._outputs, self._run(inputs), strict=True))
        except Exception as error:
            raise DeviceError(f"{self.description} failed: {error}") from error


class CudaSession(Session):
    """A graph with every node on the GPU, or a DeviceError."""

    _extra = "gpu"

    def _open(self, runtime: Any, content: bytes, options: Any) -> Any:
        if CUDA not in runtime.get_available_providers():
            cause = wheel_conflict() or (
                "this ONNX Runtime has no CUDA provider; run: pip uninstall onnxruntime, "
                'then in the deckwave checkout pip install ".[gpu]"'
            )
            raise DeviceError(f"CUDA cannot be used: {cause}")
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        # This finds the CUDA libraries that pip installed. It prints what it misses, which would spoil --json.
        with redirect_stdout(io.StringIO()) as printed:
            runtime.preload_dlls()
        missing = re.findall(r"Failed to load (\S+):", printed.getvalue())
        runtime.set_default_logger_severity(4)
        providers = [(CUDA, CUDA_OPTIONS)]
        start = partial(runtime.InferenceSession, content, providers=providers, enable_fallback=0)
        cause = "its provider did not start, so there may be no NVIDIA GPU or driver"
        try:
            session = start(options)
            if session.get_providers()[0] == CUDA:
                return session
        except Exception as error:
            # A provider that never started is reported as nodes left on the CPU, so the two are told apart.
            with suppress(Exception):
                if "default CPU EP" not in str(error) or start(None).get_providers()[0] == CUDA:
                    cause = " ".join(str(error).split())
        if missing:
            raise DeviceError(
                f"CUDA cannot be used: {', '.join(missing)} cannot be loaded; on a machine with an NVIDIA GPU "
                'run: pip install "onnxruntime-gpu[cuda,cudnn]", or else use --device cpu'
            )
        if found := re.search(r"CUDA failure \d+: [^;]*", cause):
            cause = found[0].strip()
        raise DeviceError(
            f"CUDA cannot be used ({cause}); check the GPU with nvidia-smi, or use --device cpu"
        )

    def _run(self, inputs: Mapping[str, NDArray[Any]]) -> Any:
        binding = self.native.io_binding()
        for name, values in inputs.items():
            binding.bind_cpu_input(name, values)  # copied to the device here, once
        for name in self._outputs:
            binding.bind_output(name, "cuda")
        self.native.run_with_iobinding(binding)
        return binding.copy_outputs_to_cpu()


def try_cuda(device: str, open_on_cuda: Callable[[], Opened]) -> Opened | None:
    """Return what `open_on_cuda` gives, or None if `device` leads to the CPU. Only `auto` falls back, and warns."""
    check_device(device)
    if device == "cuda":
        return open_on_cuda()
    if device == "auto" and "onnxruntime-gpu" in installed_wheels():
        try:
            return open_on_cuda()
        except DeviceError as error:
            warnings.warn(Notice(f"running on the CPU. {error}", "running_on_cpu"), stacklevel=3)
    return None


def open_session(content: bytes, device: str = "auto", *, threads: int = 0) -> Session:
    """Open the bytes of an ONNX model. `cuda` is CUDA or an error; `auto` prefers CUDA."""
    on_cuda = try_cuda(device, lambda: CudaSession(content, threads=threads))
    return on_cuda or Session(content, threads=threads)


class NumpySession(Session):
    """A graph in the `onnx` package's own evaluator, for an install without ONNX Runtime."""

    def __init__(self, content: bytes) -> None:
        import onnx
        from onnx.reference import ReferenceEvaluator

        try:
            self.native = ReferenceEvaluator(onnx.load_model_from_string(content))
        except Exception as error:  # protobuf's and the evaluator's errors share no base class
            raise ModelError(f"it is damaged: onnx cannot load it ({error})") from None
        self.description, self._outputs = f"NumPy (onnx {onnx.__version__})", self.native.output_names


def open_portable_session(content: bytes, device: str = "auto") -> Session:
    """As `open_session`, but without ONNX Runtime the CPU still serves, more slowly."""
    check_device(device)
    if device == "cuda" or find_spec("onnxruntime"):
        return open_session(content, device)
    return NumpySession(content)
