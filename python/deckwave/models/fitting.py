"""Training a torch network that gives one logit."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from deckwave.errors import DeviceError, InputError

BATCH_HITS = 50
# After fewer steps than this, batch norm's running moments still lean on their starting values.
_STEPS_TO_SETTLE = 100


def torch_device(device: str) -> torch.device:
    if device == "cuda" and not torch.cuda.is_available():
        raise DeviceError(f"CUDA cannot be used: torch {torch.__version__} finds no GPU; use --device cpu")
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())  # noqa: SLF001  (torch 2 has no public test)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Make what happens inside repeatable, and leave the caller's random state as it was."""
    with (
        torch.random.fork_rng(devices=[device] if device.type == "cuda" else []),
        torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True, allow_tf32=False),
    ):
        torch.manual_seed(seed)
        try:
            yield
        except torch.OutOfMemoryError:
            raise DeviceError("the GPU has too little free memory to train this; use --device cpu") from None


@dataclass(frozen=True)
class Examples:
    """Some rows of a table of inputs, which stays in the host's memory in its own number type."""

    inputs: NDArray[Any]
    is_defect: NDArray[np.bool_]
    rows: NDArray[Any]

    @property
    def labels(self) -> NDArray[np.bool_]:
        return np.asarray(self.is_defect[self.rows])

    def batches(self, device: torch.device, *, shuffled: bool = False) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield inputs and labels in batches of nearly one size, so that none is a noisy handful."""
        rows = self.rows[torch.randperm(len(self.rows)).numpy()] if shuffled else self.rows
        for batch in np.array_split(rows, self.batch_count) if len(rows) else ():
            inputs, labels = torch.from_numpy(self.inputs[batch]), torch.from_numpy(self.is_defect[batch])
            yield inputs.to(device).float(), labels.to(device).float()

    @property
    def batch_count(self) -> int:
        return math.ceil(len(self.rows) / BATCH_HITS)


def balancing_weights(is_defect: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return a weight for each hit, such that the classes count alike and all weights sum to one."""
    return np.asarray(0.5 / np.bincount(is_defect)[is_defect.astype(int)])


@torch.no_grad()
def outputs(
    network: nn.Module,
    examples: Examples,
    device: torch.device,
    step: Callable[[int, int], None] | None = None,
) -> NDArray[np.float32]:
    network.to(device).eval()
    parts = []
    for inputs, _ in examples.batches(device):
        parts.append(network(inputs).float().cpu().numpy())
        if step:
            step(len(parts), examples.batch_count)
    return np.concatenate(parts)


def fit_network(
    network: nn.Module,
    training: Examples,
    held_out: Examples,
    *,
    epochs: int,
    learning_rate: float,
    device: torch.device,
    bfloat16: bool,
    step: Callable[[int, int], None],
) -> dict[str, list[float]]:
    """Train with Adam on the class-balanced cross-entropy, and return its value in each epoch."""
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    steps, share = epochs * training.batch_count, training.labels.mean()
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    precision = torch.autocast(device.type, torch.bfloat16, enabled=bfloat16)
    losses: dict[str, list[float]] = {"training": [], "held_out": []}
    for _ in range(epochs):
        network.train()
        total = 0.0
        for inputs, labels in training.batches(device, shuffled=True):
            with precision:
                logits = network(inputs)[:, 0].float()
            weights = 0.5 * (labels / share + (1 - labels) / (1 - share))
            loss = nn.functional.binary_cross_entropy_with_logits(logits, labels, weights)
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
            total += loss.item() * len(labels)
            step(schedule.last_epoch, steps)
        if not math.isfinite(total):
            raise InputError("training diverged; check the records for extreme values, or try another seed")
        losses["training"].append(round(total / len(training.rows), 4))
        if len(held_out.rows):
            with precision:
                margins = outputs(network, held_out, device)[:, 0] * np.where(held_out.labels, 1, -1)
            mean = balancing_weights(held_out.labels) @ np.logaddexp(0, -margins)
            losses["held_out"].append(round(float(mean), 4))
    if steps < _STEPS_TO_SETTLE:
        with torch.no_grad(), precision:
            torch.optim.swa_utils.update_bn(training.batches(device, shuffled=True), network)
    return losses
