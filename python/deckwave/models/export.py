"""Writing models as ONNX, with standard operators only, since `ai.onnx.ml` has no CUDA kernels."""

import json
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

from deckwave import _core
from deckwave.models.graph import model_bytes


@dataclass
class Trained:
    """A fitted graph, and what its file must say about it."""

    graph: onnx.GraphProto
    kind: str
    threshold: float
    self_test_input: ArrayLike
    self_test_output: float
    card: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, ArrayLike] = field(default_factory=dict)


def make_graph(nodes: list[onnx.NodeProto], tensors: dict[str, ArrayLike], width: int) -> onnx.GraphProto:
    """Return a graph from `input` (hits, width) to `probability` (hits, 1)."""
    inputs = [helper.make_tensor_value_info("input", TensorProto.FLOAT, ["hits", width])]
    outputs = [helper.make_tensor_value_info("probability", TensorProto.FLOAT, ["hits", 1])]
    constants = [numpy_helper.from_array(np.asarray(one, np.float32), name) for name, one in tensors.items()]
    return helper.make_graph(nodes, "deckwave", inputs, outputs, constants)


def linear_graph(weights: NDArray[Any], bias: float) -> onnx.GraphProto:
    """Return sigmoid(bias + input . weights)."""
    nodes = [
        helper.make_node("Gemm", ["input", "weights", "bias"], ["logit"], transB=1),
        helper.make_node("Sigmoid", ["logit"], ["probability"]),
    ]
    return make_graph(nodes, {"weights": weights[None], "bias": [bias]}, len(weights))


def rbf_svm_graph(
    mean: NDArray[Any],
    spread: NDArray[Any],
    support: NDArray[Any],
    gamma: float,
    weights: ArrayLike,
    bias: float,
) -> onnx.GraphProto:
    """Return sigmoid(bias + sum of weight * exp(-gamma |z - support|²)), z being the standardised input.

    The square is expanded, so all kernel values come from one matrix product with (z, |z|²).
    """
    # Mixing the classes keeps the running sum small, and with it float32's rounding.
    order = np.random.default_rng(0).permutation(len(support))
    support, weights = support[order], np.ravel(weights)[order]
    limit = 1000.0  # every kernel value is zero long before this; it keeps |z|² finite
    tensors: dict[str, ArrayLike] = {
        "input_mean": mean,
        "input_scale": 1 / spread,
        "input_floor": -limit,
        "input_limit": limit,
        "support": np.vstack([2 * gamma * support.T, np.full(len(support), -gamma)]),
        "support_bias": -gamma * np.square(support).sum(axis=1),
        "weights": np.reshape(weights, (1, -1)),
        "bias": [bias],
    }
    node = helper.make_node
    nodes = [
        node("Sub", ["input", "input_mean"], ["centred"]),
        node("Mul", ["centred", "input_scale"], ["scaled"]),
        node("Clip", ["scaled", "input_floor", "input_limit"], ["z"]),
        node("ReduceSumSquare", ["z"], ["norm"], axes=[1]),
        node("Concat", ["z", "norm"], ["extended"], axis=1),
        node("Gemm", ["extended", "support", "support_bias"], ["exponent"]),
        node("Exp", ["exponent"], ["kernel"]),
        node("Gemm", ["kernel", "weights", "bias"], ["logit"], transB=1),
        node("Sigmoid", ["logit"], ["probability"]),
    ]
    return make_graph(nodes, tensors, len(mean))


def _numbers(values: ArrayLike) -> str:
    return " ".join(f"{value:.9g}" for value in np.ravel(values))


def common_metadata(
    graph: onnx.GraphProto, *, task: str, method: str, card: dict[str, Any], self_test_output: ArrayLike
) -> dict[str, str]:
    """Return what every model file says. A model that makes no yes-or-no decision keeps this threshold."""
    crc = 0
    for tensor in sorted(graph.initializer, key=lambda tensor: tensor.name):
        crc = zlib.crc32(tensor.raw_data, crc)
    return {
        "format_version": str(_core.MODEL_FORMAT_VERSION),
        "task": task,
        "method": method,
        "kind": "graph",
        "threshold": "0",
        "self_test_output": _numbers(self_test_output),
        "weights_crc32": str(crc),
        "card": json.dumps(card),
    }


def serialise(trained: Trained, *, task: str, method: str, front_end: str) -> bytes:
    """Return the bytes of an echo model's file. The same fit gives the same bytes."""
    metadata = common_metadata(
        trained.graph, task=task, method=method, card=trained.card, self_test_output=trained.self_test_output
    )
    metadata |= {
        "kind": trained.kind,
        "front_end": front_end,
        "front_end_version": str(_core.FRONT_END_VERSION),
        "threshold": _numbers(trained.threshold),
        "self_test_input": _numbers(trained.self_test_input),
        **{key: _numbers(values) for key, values in trained.settings.items()},
    }
    return model_bytes(trained.graph, metadata)
