"""The paper's two networks, and their training on a bounded budget, with early stopping.

Each maps windows (batch, hours) to its estimates of their last `target_hours`.
"""

import copy
import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from deckwave.models.fitting import seeded, torch_device

UNITS, LAYERS = 64, 2
LEARNING_RATE = 1e-4
MOST_EPOCHS, PATIENCE_EPOCHS = 20, 3
BATCHES_AN_EPOCH, BATCH_WINDOWS = 32, 4
HELD_OUT_SHARE, MOST_HELD_OUT_WINDOWS = 0.1, 32


def _stack() -> nn.LSTM:
    return nn.LSTM(1, UNITS, LAYERS, batch_first=True)


class Lstm(nn.Module):
    """Reads 99 hours and estimates the 100th."""

    context_hours, target_hours = 99, 1

    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.head = _stack(), nn.Linear(UNITS, 1)

    def forward(self, windows: Tensor) -> Tensor:
        hidden, _ = self.encoder(windows[:, :-1, None])
        estimates: Tensor = self.head(hidden[:, -1])
        return estimates


class Seq2Seq(nn.Module):
    """Encodes 128 hours and decodes the next 128. Teacher forcing: the decoder is fed each true previous hour."""

    context_hours, target_hours = 128, 128

    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.decoder, self.head = _stack(), _stack(), nn.Linear(UNITS, 1)

    def forward(self, windows: Tensor) -> Tensor:
        _, state = self.encoder(windows[:, : self.context_hours, None])
        hidden, _ = self.decoder(windows[:, self.context_hours - 1 : -1, None], state)
        estimates: Tensor = self.head(hidden)[:, :, 0]
        return estimates


Network = Lstm | Seq2Seq


def split_windows(network: Network, series: Tensor) -> tuple[Tensor, Tensor]:
    """Return windows to learn from, and windows to stop on, whose targets lie in the series' last tenth.

    Windows stride by the length of their targets, as the paper's do, and the last one ends with the series.
    """
    context, stride = network.context_hours, network.target_hours
    windows = series[(len(series) - context) % stride :].unfold(0, context + stride, stride)
    held = max(1, int(HELD_OUT_SHARE * len(series)) // stride)
    return windows[:-held], windows[-held :: math.ceil(held / MOST_HELD_OUT_WINDOWS)]


def _rmse(network: Network, windows: Tensor) -> Tensor:
    errors = network(windows) - windows[:, network.context_hours :]
    # The norm's gradient at zero is zero, where a square root's is not finite.
    rmse: Tensor = torch.linalg.vector_norm(errors) / math.sqrt(errors.numel())
    return rmse


def train(
    method: str, scaled: NDArray[np.float32], *, device: str, seed: int, epochs: int | None
) -> tuple[Network, list[float]]:
    """Return the network as it was after its best epoch, and the held-out RMSE after each epoch."""
    place = torch_device(device)
    with seeded(seed, place):
        network: Network = Lstm() if method == "lstm" else Seq2Seq()
        network.to(place)
        training, held_out = split_windows(network, torch.tensor(scaled, device=place))
        optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
        random = np.random.default_rng(torch.initial_seed())
        losses: list[float] = []
        for epoch in range(epochs or MOST_EPOCHS):
            for _ in range(BATCHES_AN_EPOCH):
                rows = random.choice(len(training), min(BATCH_WINDOWS, len(training)), replace=False)
                optimiser.zero_grad()
                torch.autograd.backward(_rmse(network, training[torch.from_numpy(rows)]))
                optimiser.step()
            with torch.no_grad():
                losses.append(_rmse(network, held_out).item())
            epochs_since_best = epoch - int(np.argmin(losses))
            if epochs_since_best == 0:
                best = copy.deepcopy(network.state_dict())
            elif epochs_since_best == PATIENCE_EPOCHS:
                break
        network.load_state_dict(best)
    return network.cpu().eval(), losses
