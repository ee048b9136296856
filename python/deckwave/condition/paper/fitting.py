"""From an inventory to a trained network and an account of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from deckwave.condition.encoding import Encoder
from deckwave.condition.inventory import Inventory
from deckwave.condition.paper.grades import STEP_NAMES
from deckwave.condition.paper.sequences import Account, Sequences, Split, prepare, split
from deckwave.condition.paper.settings import Settings
from deckwave.models.devices import check_device, check_training_packages
from deckwave.notices import Notice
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


def _notices(account: Account, held_out: dict[str, float]) -> Iterator[Notice]:
    if (decks := account["decks"]) < _FEW_DECKS:
        text = f"only {decks} decks are left after cleaning, so the curves and scores are rough"
        yield Notice(text, "few_decks", decks=decks)
    if unseen := [STEP_NAMES[step] for step, count in enumerate(account["decks_by_step"]) if not count]:
        text = f"no deck was rated at {', '.join(unseen)} years, so the grades there rest on no data"
        yield Notice(text, "unseen_ages", ages=unseen)
    if held_out["loss"] >= held_out["age_only_loss"]:
        yield Notice("on held-out bridges the model does no better than age alone", "no_better_than_age")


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

    parts = split(decks, seed)
    network, losses = train(parts, settings, device, seed, progress)
    card: dict[str, Any] = {
        "settings": asdict(settings) | {"cuts": list(map(int, settings.cuts))},
        "seed": seed,
        **account,
        "best_epoch": int(np.argmin(losses["validation"])) + 1,
        "losses": losses,
    }
    named = {"training": parts.training, "validation": parts.validation, "held_out": parts.test}
    for name, part in named.items():
        found = scores(network, parts, part, settings.smoothing)
        card[name] = {"decks": len(part.bridges), **{key: round(value, 4) for key, value in found.items()}}
    card["warnings"] = list(_notices(account, card["held_out"]))
    return Fitted(graph_of(network), parts.encoder, card, network.probabilities)
