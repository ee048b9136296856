"""The paper's comparisons of cells, sizes and label smoothing."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import pandas as pd

from deckwave.condition.inventory import Inventory
from deckwave.condition.paper.fitting import check_can_train, scores
from deckwave.condition.paper.grades import DEFAULT_CUTS, SMOOTHINGS
from deckwave.condition.paper.sequences import prepare, split
from deckwave.condition.paper.settings import CELLS, Settings
from deckwave.errors import InputError
from deckwave.progress import Progress, no_progress

_SIZES = (5, 10, 16)
_DECKS_IN_ALL_SPLITS, _MOST_SPLITS = 10_000, 5


def ablations(
    inventory: Inventory,
    *,
    cuts: Sequence[int] = DEFAULT_CUTS,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = no_progress,
    splits: int | None = None,
    epochs: int = Settings.epochs,
) -> pd.DataFrame:
    """Return a row for the paper's final model, then one for each change to its cell, size or smoothing.

    Scores are means over the held-out bridges of `splits` splits, the same for every row: by default five, and
    fewer for a large inventory. `gain_error` is the standard error over splits of the similarity's lead on age
    alone. Rows of different smoothing have different labels, so compare each with its own baselines.
    """
    final = Settings(cuts=tuple(cuts), epochs=epochs)
    if splits is not None and splits < 1:
        raise InputError(f"splits must be at least 1, not {splits}")
    check_can_train(device)
    decks, _ = prepare(inventory, cuts, seed)
    from deckwave.condition.paper.network import train

    splits = splits or min(max(_DECKS_IN_ALL_SPLITS // len(decks.bridges), 1), _MOST_SPLITS)
    choices = {"cell": CELLS, "size": _SIZES, "smoothing": SMOOTHINGS.values()}
    changes = [{name: value} for name, values in choices.items() for value in values]
    variants = list(dict.fromkeys(replace(final, **change) for change in changes))  # type: ignore[arg-type]
    dealt = [split(decks, seed + number) for number in range(splits)]
    rows = []
    for settings, (number, parts) in product(variants, enumerate(dealt)):
        network, _ = train(parts, settings, device, seed + number)
        rows.append(
            {name: getattr(settings, name) for name in choices}
            | {"training_loss": scores(network, parts, parts.training, settings.smoothing)["loss"]}
            | scores(network, parts, parts.test, settings.smoothing)
        )
        progress("Comparing settings", len(rows), len(variants) * splits)
    runs = pd.DataFrame(rows).set_index(list(choices))
    gains = (runs["similarity"] - runs["age_only_similarity"]).groupby(list(choices), sort=False)
    means = runs.groupby(list(choices), sort=False).mean()
    return means.assign(gain_error=gains.sem(), splits=splits, decks=len(decks.bridges)).reset_index()
