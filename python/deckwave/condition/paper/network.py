"""The paper's recurrent network in torch, which reads the same factors at each of the 11 steps."""

import copy
import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from deckwave.condition.paper.grades import STEPS
from deckwave.condition.paper.sequences import Sequences, Split
from deckwave.condition.paper.settings import Settings
from deckwave.errors import InputError
from deckwave.models.fitting import seeded, torch_device
from deckwave.progress import Progress, no_progress

LEARNING_RATE, BATCH_DECKS = 0.1, 4096
# Among five values the variance can all but vanish, and the usual 1e-5 would then magnify rounding errors.
NORM_EPSILON = 1e-3


class Network(nn.Module):
    """Gates are in torch's order: input, forget, candidate and output; for a GRU reset, update and candidate.

    The factors are followed by a one, which carries a bias and leaves something to multiply when there
    is no factor. `ln-lstm` normalises each gate, and the memory on its way out.
    """

    def __init__(self, cell: str, width: int, size: int) -> None:
        super().__init__()
        self.cell, self.width, self.size, self.gate_count = cell, width, size, 3 if cell == "gru" else 4
        self.from_factors = nn.Linear(width + 1, self.gate_count * size, bias=False)
        self.from_state = nn.Linear(size, self.gate_count * size)
        self.head = nn.Linear(size, 5)
        if cell == "ln-lstm":
            self.gate_gain = nn.Parameter(torch.ones(4, size))
            self.gate_shift = nn.Parameter(torch.zeros(4, size))
            self.memory_norm = nn.LayerNorm(size, NORM_EPSILON)

    def forward(self, factors: Tensor) -> Tensor:
        """Return logits of shape (decks, 11, 5)."""
        by_gate = (self.gate_count, self.size)
        driven = self.from_factors(nn.functional.pad(factors, (0, 1), value=1.0)).unflatten(1, by_gate)
        state = memory = factors.new_zeros(len(factors), self.size)
        states = []
        for _ in range(STEPS):
            recurrent = self.from_state(state).unflatten(1, by_gate)
            gates = driven + recurrent
            if self.cell == "gru":
                reset, update = gates[:, :2].sigmoid().unbind(1)
                candidate = (driven[:, 2] + reset * recurrent[:, 2]).tanh()
                state = candidate + update * (state - candidate)
            else:
                if self.cell == "ln-lstm":
                    gates = nn.functional.layer_norm(gates, [self.size], eps=NORM_EPSILON)
                    gates = gates * self.gate_gain + self.gate_shift
                admit, keep, _, emit = gates.sigmoid().unbind(1)
                memory = keep * memory + admit * gates[:, 2].tanh()
                state = emit * (self.memory_norm(memory) if self.cell == "ln-lstm" else memory).tanh()
            states.append(state)
        logits: Tensor = self.head(torch.stack(states, 1))
        return logits

    @torch.no_grad()
    def probabilities(self, encoded: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(self(torch.tensor(encoded, dtype=torch.float32)).softmax(2).numpy())


def _masked_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """A step with no rating has a label of zeros, and so adds to neither sum."""
    return -(labels * logits.log_softmax(2)).sum() / labels.sum()


def train(
    parts: Split, settings: Settings, device: str, seed: int, progress: Progress = no_progress
) -> tuple[Network, dict[str, list[float]]]:
    """Return the network of the epoch with the least validation loss, on the CPU, and each epoch's losses."""
    place = torch_device(device)

    def tensors(decks: Sequences) -> list[Tensor]:
        arrays = parts.encoder.encode(decks.factors), decks.labels(settings.smoothing)
        return [torch.tensor(array, dtype=torch.float32, device=place) for array in arrays]

    with seeded(seed, place):
        (factors, labels), (held_factors, held_labels) = tensors(parts.training), tensors(parts.validation)
        network = Network(settings.cell, parts.encoder.width, settings.size).to(place)
        optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
        losses: dict[str, list[float]] = {"training": [], "validation": []}
        best, least = network, math.inf
        for epoch in range(1, settings.epochs + 1):
            batch_losses = []
            for batch in torch.randperm(len(factors)).tensor_split(math.ceil(len(factors) / BATCH_DECKS)):
                loss = _masked_cross_entropy(network(factors[batch]), labels[batch])
                optimiser.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                optimiser.step()
                batch_losses.append(loss.item())
            with torch.no_grad():
                held_loss = _masked_cross_entropy(network(held_factors), held_labels).item()
            if not math.isfinite(held_loss):
                raise InputError("training diverged; try another seed")
            if held_loss < least:
                best, least = copy.deepcopy(network), held_loss
            losses["training"].append(round(float(np.mean(batch_losses)), 4))
            losses["validation"].append(round(held_loss, 4))
            progress("Training", epoch, settings.epochs)
    return best.cpu(), losses
