"""The network as standard ONNX operators. The steps are unrolled, as ONNX's LSTM has no layer normalisation."""

import numpy as np
import onnx

from deckwave.condition.paper.grades import STEPS
from deckwave.condition.paper.network import Network
from deckwave.models.graph import GraphWriter


def graph_of(network: Network) -> onnx.GraphProto:
    """Return a graph from `factors` (bridges, width) to `grades` (bridges, 11, 5)."""
    writer = GraphWriter()
    node, size = writer.node, network.size
    weights = {name: writer.constant(values) for name, values in network.state_dict().items()}
    ones = writer.constant(np.ones(size, np.float32))
    by_gate = writer.constant(np.array([-1, network.gate_count, size], np.int64))

    def linear(layer: str, value: str) -> str:
        return node("Gemm", value, weights[f"{layer}.weight"], weights.get(f"{layer}.bias"), transB=1)

    def normalised(value: str, *gain_and_shift: str) -> str:
        return node("LayerNormalization", value, *gain_and_shift, epsilon=network.memory_norm.eps)

    def apart(gates: str) -> list[str]:
        return writer.node_outputs(network.gate_count, "Split", gates, axis=1)

    def gru_step(recurrent: str, state: str) -> str:
        reset, update, _ = apart(node("Sigmoid", node("Add", driven, recurrent)))
        candidate = node("Tanh", node("Add", apart(driven)[2], node("Mul", reset, apart(recurrent)[2])))
        return node("Add", candidate, node("Mul", update, node("Sub", state, candidate)))

    def lstm_step(recurrent: str, memory: str) -> tuple[str, str]:
        gates = node("Add", driven, recurrent)
        if network.cell == "ln-lstm":
            gates = node("Mul", normalised(node("Reshape", gates, by_gate), ones), weights["gate_gain"])
            gates = node("Flatten", node("Add", gates, weights["gate_shift"]))
        admit, keep, candidate, emit = apart(gates)
        admit, keep, emit = (node("Sigmoid", gate) for gate in (admit, keep, emit))
        shown = memory = node("Add", node("Mul", keep, memory), node("Mul", admit, node("Tanh", candidate)))
        if network.cell == "ln-lstm":
            shown = normalised(memory, weights["memory_norm.weight"], weights["memory_norm.bias"])
        return node("Mul", emit, node("Tanh", shown)), memory

    factors = writer.input("factors", ["bridges", network.width])
    padded = node("Pad", factors, np.array([0, 0, 0, 1], np.int64), np.float32(1))
    driven = linear("from_factors", padded)
    state = memory = writer.constant(np.zeros((1, size), np.float32))
    steps = []
    for _ in range(STEPS):
        recurrent = linear("from_state", state)
        if network.cell == "gru":
            state = gru_step(recurrent, state)
        else:
            state, memory = lstm_step(recurrent, memory)
        steps.append(linear("head", state))
    logits = node("Reshape", node("Concat", *steps, axis=1), np.array([-1, STEPS, 5], np.int64))
    writer.output("grades", node("Softmax", logits, axis=2), ["bridges", STEPS, 5])
    return writer.graph
