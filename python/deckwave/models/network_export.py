"""Writing a torch network as an ONNX graph, layer by layer, in operators that all have CUDA kernels."""

import numpy as np
import onnx
from onnx import TensorProto, helper
from torch import nn

from deckwave.models.export import make_graph
from deckwave.models.graph import GraphWriter
from deckwave.models.networks import IMAGE_SIDE, Colours, Residual, Waveform


def _plane(layer: nn.Module, setting: str, across: int) -> list[int]:
    """Return a layer's setting for two axes. ONNX Runtime runs a 1-D layer fastest as one row of a 2-D one."""
    value = np.ravel(getattr(layer, setting))[0].item()
    return [across if isinstance(layer, nn.Conv1d | nn.MaxPool1d) else value, value]


def _window(layer: nn.Module) -> dict[str, list[int]]:
    return {
        "kernel_shape": _plane(layer, "kernel_size", 1),
        "strides": _plane(layer, "stride", 1),
        "pads": _plane(layer, "padding", 0) * 2,
    }


class _Writer(GraphWriter):
    def __init__(self, width: int) -> None:
        super().__init__(make_graph([], {}, width))
        self._width = width

    def layer(self, layer: nn.Module, x: str) -> str:
        node = self.node
        match layer:
            case nn.Sequential():
                for part in layer:
                    x = self.layer(part, x)
                return x
            case Waveform():
                scaled = node("Mul", x, np.float32(layer.scale))
                return node("Reshape", scaled, np.array([-1, 1, 1, self._width], np.int64))
            case Colours():
                pixels = node("Gather", layer.table, node("Cast", x, to=TensorProto.INT32))
                image = node("Reshape", pixels, np.array([-1, IMAGE_SIDE, IMAGE_SIDE, 3], np.int64))
                return node("Transpose", image, perm=[0, 3, 1, 2])
            case Residual():
                branch, shortcut = self.layer(layer.branch(), x), self.layer(layer.downsample, x)
                return node("Relu", node("Add", branch, shortcut))
            case nn.Conv1d():
                return node("Conv", x, layer.weight[:, :, None], layer.bias, **_window(layer))
            case nn.Conv2d():
                return node("Conv", x, layer.weight, layer.bias, **_window(layer))
            case nn.BatchNorm1d() | nn.BatchNorm2d():
                moments = layer.running_mean, layer.running_var
                return node("BatchNormalization", x, layer.weight, layer.bias, *moments, epsilon=layer.eps)
            case nn.MaxPool1d() | nn.MaxPool2d():
                return node("MaxPool", x, **_window(layer))
            case nn.AdaptiveAvgPool2d(output_size=1):
                return node("GlobalAveragePool", x)
            case nn.Linear():
                return node("Gemm", x, layer.weight, layer.bias, transB=1)
            case nn.ReLU():
                return node("Relu", x)
            case nn.Flatten():
                return node("Flatten", x)
            case nn.Dropout():
                return x
        raise TypeError(f"{layer} has no ONNX form here")


def network_graph(network: nn.Sequential, width: int) -> onnx.GraphProto:
    """Return sigmoid(network(input)), with the network as it is in evaluation."""
    writer = _Writer(width)
    logit = writer.layer(network, "input")
    writer.graph.node.append(helper.make_node("Sigmoid", [logit], ["probability"]))
    return writer.graph
