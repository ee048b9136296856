"""From an inventory to a trained network and an account of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from deckwave.condition.inventory import Inventory
from deckwave.condition.methods.encoding import Encoder
from deckwave.condition.paper.grades import STEP_NAMES
from deckwave.condition.paper.sequences import Sequences, Split, prepare, split
from deckwave.condition.paper.settings import Settings
from deckwave.models.devices import check_device, check_training_packages
from deckwave.progress import Progress, no_progress

if TYPE_CHECKING:
    import onnx

    from deckwave.condition.paper.network import Network

_FEW_DECKS = 300


@dataclass(frozen=True, eq=False)
class Fitted:
    """`graph` and `predict` both take `encoder.encode(design_factors(rows))`, and give (bridges, 11, 5)."""

    graph: onnx.GraphProto
    encoder: Encoder
    card: dict[str, Any]
    predict: Callable[[NDArray[np.float32]], NDArray[np.float32]]


def check_can_train(device: str) -> None:
    check_device(device)
    check_training_packages(("torch",))


def scores(network: Network, parts: Split, decks: Sequences, smoothing: float) -> dict[str, float]:
    """Return the network's loss and similarity on `decks`, beside what takes no skill to reach."""
    forecasts = network.probabilities(parts.encoder.encode(decks.factors))
    by_age = parts.training.age_only(smoothing)
    return {
        "loss": decks.loss(forecasts, smoothing),
        "similarity": decks.similarity(forecasts, smoothing),
        "age_only_loss": decks.loss(by_age, smoothing),
        "age_only_similarity": decks.similarity(by_age, smoothing),
        "certain_similarity": decks.certain_similarity(smoothing),
    }


def _warnings(card: dict[str, Any]) -> list[str]:
    found, held_out = [], card["held_out"]
    if card["decks"] < _FEW_DECKS:
        found.append(
            f"only {card['decks']} decks are left after cleaning, so the curves and scores are rough"
        )
    if unseen := [name for name, decks in zip(STEP_NAMES, card["decks_by_step"], strict=True) if not decks]:
        found.append(f"no deck was rated at {', '.join(unseen)} years, so the grades there rest on no data")
    if held_out["loss"] >= held_out["age_only_loss"]:
        found.append("on held-out bridges the network does no better than age alone")
    return found


def fit(
    inventory: Inventory,
    settings: Settings,
    *,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = no_progress,
) -> Fitted:
    """Clean, split by bridge and train. Of more than 30,000 bridges, that many are drawn at random.

    The `validation` bridges choose the epoch, so the card's `held_out` scores come from other bridges.
    """
    check_can_train(device)
    decks, account = prepare(inventory, settings.cuts, seed)
    from deckwave.condition.paper.export import graph_of
    from deckwave.condition.paper.network import train

    def epoch_done(epoch: int) -> None:
        progress("Training", epoch, settings.epochs)

    parts = split(decks, seed)
    network, losses = train(parts, settings, device, seed, epoch_done)
    card = {
        "settings": asdict(settings) | {"cuts": list(map(int, settings.cuts))},
        "seed": seed,
        **account,
        "best_epoch": int(np.argmin(losses["validation"])) + 1,
        "losses": losses,
    }
    for name, part in {
        "training": parts.training,
        "validation": parts.validation,
        "held_out": parts.test,
    }.items():
        found = scores(network, parts, part, settings.smoothing)
        card[name] = {"decks": len(part.bridges), **{key: round(value, 4) for key, value in found.items()}}
    card["warnings"] = _warnings(card)
    return Fitted(graph_of(network), parts.encoder, card, network.probabilities)
