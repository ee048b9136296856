"""Running a model's graph: in the core, or in ONNX Runtime on the CPU or on CUDA."""

import re
from abc import ABC, abstractmethod
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from deckwave import _core
from deckwave.errors import DeviceError, ModelError
from deckwave.models.file import ModelFile, naming_model
from deckwave.models.session import CPU as CPU
from deckwave.models.session import CUDA as CUDA
from deckwave.models.session import CudaSession, Session, try_cuda

# ONNX Runtime has no class of error for this, so it is known by the words of its arena, CUDA, cuDNN and cuBLAS.
_OUT_OF_MEMORY = re.compile(
    "failed to allocate memory|smaller than requested bytes|out of memory|alloc(ation)?_failed", re.IGNORECASE
)


class Runner(ABC):
    @abstractmethod
    def weigh(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return for each row its probability, and then its `evidence` if the graph gives any."""

    def predict(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.weigh(inputs)[:, 0]


class CoreRunner(Runner):
    def __init__(self, model: ModelFile) -> None:
        self._model = model.core
        self.description = f"deckwave core ({_core.vector_path()})"

    def weigh(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        return self._model.weigh(inputs, 0)


class OnnxRunner(Runner):
    """ONNX Runtime on the CPU. With no `threads` it heeds OMP_NUM_THREADS, as torch and NumPy do."""

    # On the CPU, a chunk this small keeps an SVM's kernel matrix in cache.
    _most_rows, _most_values = 64, 1 << 20
    _session_type = Session

    def __init__(self, model: ModelFile, *, threads: int = 0) -> None:
        with naming_model(model.name):
            self._graph = self._session_type(model.content, threads=threads)
            self.session, self.description = self._graph.native, self._graph.description
            self.width, self._outputs = self._checked_widths()
            self.batch_rows = int(np.clip(self._most_values // self.width, 1, self._most_rows))
            example = np.array([model.core.self_test_input(self.width)], np.float32)
            model.core.check_self_test(self.predict(example)[0])

    def _checked_widths(self) -> tuple[int, int]:
        ends = *self.session.get_inputs(), *self.session.get_outputs()
        match [(end.name, end.shape[1:]) for end in ends]:
            case [("input", [int(width)]), ("probability", [1])] if 0 < width <= 1 << 24:
                return width, 1
            case [("input", [int(width)]), ("probability", [1]), ("evidence", [int(more)])] if (
                0 < width <= 1 << 24
            ):
                return width, 1 + more
        raise ModelError("it is damaged: its graph does not lead from 'input' to 'probability'")

    def weigh(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        result, start = np.empty((len(inputs), self._outputs), np.float32), 0
        while start < len(inputs):
            batch = np.ascontiguousarray(inputs[start : start + self.batch_rows], np.float32)
            try:
                result[start : start + len(batch)] = np.hstack([*self._graph.run({"input": batch}).values()])
                start += len(batch)
            except DeviceError as failure:
                error = failure.__cause__
                if len(batch) == 1 or not _OUT_OF_MEMORY.search(str(error)):
                    raise DeviceError(f"{self.description} failed on {len(batch)} hits: {error}") from None
                self.batch_rows = len(batch) // 2
        return result


class CudaRunner(OnnxRunner):
    """ONNX Runtime with every node on the GPU, or a DeviceError."""

    _most_rows, _most_values = 4096, 1 << 23
    _session_type = CudaSession


def open_runner(model: ModelFile, device: str) -> CoreRunner | OnnxRunner:
    """`cuda` is CUDA or an error. `cpu` prefers ONNX Runtime. `auto` prefers CUDA, then the core."""
    if on_cuda := try_cuda(device, lambda: CudaRunner(model)):
        return on_cuda
    if model.core.has_evaluator and (device == "auto" or not find_spec("onnxruntime")):
        return CoreRunner(model)
    return OnnxRunner(model)
