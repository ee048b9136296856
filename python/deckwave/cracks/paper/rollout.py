"""Forecasting in ONNX Runtime, with a network fed its own estimates."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from deckwave.cracks.paper.networks import LAYERS, UNITS, Network, Seq2Seq
from deckwave.models.graph import GraphWriter, model_bytes
from deckwave.models.session import open_session

STATES = tuple(f"{kind}{layer}" for layer in range(LAYERS) for kind in ("hidden", "cell"))
STATE_SHAPE = (1, 1, UNITS)
# In standard deviations of the series. A drift this slow adds up to under 1% of one in ten years.
SETTLED = 1e-5
_AT_REST = dict.fromkeys(STATES, np.zeros(STATE_SHAPE, np.float32))


def _in_onnx_order(gates: Tensor) -> Tensor:
    admit, forget, candidate, emit = gates.chunk(4)
    return torch.cat([admit, emit, forget, candidate])[None]


def stack_model(stack: nn.LSTM, head: nn.Linear | None = None) -> bytes:
    """Return a model from `values` (hours, 1, 1) and STATES to `next_` each state, and to `estimate` with a head."""
    writer = GraphWriter()
    sequence = writer.input("values", ["hours", 1, 1])
    for layer, parameters in enumerate(stack.all_weights):
        weights, recurrence, *biases = map(_in_onnx_order, parameters)
        states = [writer.input(name, STATE_SHAPE) for name in STATES[2 * layer : 2 * layer + 2]]
        operands = sequence, weights, recurrence, torch.cat(biases, dim=1), None, *states
        every_hidden, *last_states = writer.node_outputs(3, "LSTM", *operands, hidden_size=UNITS)
        for name, value in zip(states, last_states, strict=True):
            writer.output(f"next_{name}", value, STATE_SHAPE)
        if layer < LAYERS - 1:
            sequence = writer.node("Reshape", every_hidden, np.array([-1, 1, UNITS], np.int64))
    if head is not None:
        last_hidden = writer.node("Flatten", last_states[0])
        writer.output("estimate", writer.node("Gemm", last_hidden, head.weight, head.bias, transB=1), [1, 1])
    return model_bytes(writer.graph)


class Rollout:
    def __init__(self, network: Network, device: str) -> None:
        self._hours = network.context_hours
        # One thread: a step is too small to share.
        if isinstance(network, Seq2Seq):
            self._encoder = open_session(stack_model(network.encoder), device, threads=1)
            self._decoder = open_session(stack_model(network.decoder, network.head), device, threads=1)
            self._next_block = self._decode
        else:
            self._encoder = open_session(stack_model(network.encoder, network.head), device, threads=1)
            self._next_block = self._slide
        self.description = self._encoder.description

    def _slide(self, context: NDArray[np.float32]) -> NDArray[np.float32]:
        values = np.concatenate([context, np.empty_like(context)])
        for hour in range(self._hours):
            window = values[hour : hour + self._hours].reshape(-1, 1, 1)
            values[hour + self._hours] = self._encoder.run({"values": window, **_AT_REST})["estimate"].item()
        return values[self._hours :]

    def _decode(self, context: NDArray[np.float32]) -> NDArray[np.float32]:
        found = self._encoder.run({"values": context.reshape(-1, 1, 1), **_AT_REST})
        block, previous = np.empty_like(context), context[-1:]
        for hour in range(self._hours):
            states = {name: found[f"next_{name}"] for name in STATES}
            found = self._decoder.run({"values": previous.reshape(1, 1, 1), **states})
            previous = found["estimate"]
            block[hour] = previous.item()
        return block

    def after(self, scaled: NDArray[np.float32], count: int) -> NDArray[np.float64]:
        """Return the `count` hours that follow a series.

        Each block of hours depends only on the block before, so once one repeats the rest is copied.
        """
        result, context = np.empty(count), np.ascontiguousarray(scaled[-self._hours :])
        for start in range(0, count, self._hours):
            block = self._next_block(context)
            if np.abs(block - context).max() < SETTLED:
                result[start:] = np.resize(block, count - start)
                break
            result[start : start + self._hours] = block[: count - start]
            context = block
        return result
