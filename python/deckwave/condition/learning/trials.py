"""Dividing an inventory into what a method may learn from and what it is asked."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deckwave.condition.inventory import Inventory
from deckwave.condition.methods import history
from deckwave.errors import InputError

FOLDS, MOST_TESTED = 5, 100_000


@dataclass(frozen=True)
class Trial:
    """What to train on, and the rows to forecast from, each with its `years_ahead` and the `truth` then."""

    training: Inventory
    tested: pd.DataFrame


def questions(rows: pd.DataFrame, years: int | None, origin: int | None, seed: int = 0) -> pd.DataFrame:
    """Return each bridge's row to forecast from, and a later rating of it.

    With an `origin`, that is its last rating by then, and its last within `years` after. Without, its last
    rating is forecast from the latest one `years` or more before, or failing that from its first.
    """
    rated = rows[["year", "deck"]].assign(bridge=history.bridge_numbers(rows), row=np.arange(len(rows)))
    rated = rated.dropna()
    if origin is not None:
        rated = rated[rated["year"] <= origin + (years or history.MOST_YEARS)]
    by_bridge = rated.groupby("bridge")
    rated = rated.assign(
        years_ahead=by_bridge["year"].transform("last") - rated["year"],
        truth=by_bridge["deck"].transform("last"),
    )
    if origin is None:
        early = (rated["years_ahead"] >= (years or 10)) | (by_bridge.cumcount() == 0)
    else:
        early = (rated["year"] <= origin) & (rated["year"] + rated["years_ahead"] > origin)
    starts = rated[early].groupby("bridge").tail(1)
    starts = starts[starts["years_ahead"].between(1, history.STEPS)]
    if starts.empty:
        when = "in two different years" if origin is None else f"both by {origin} and after it"
        raise InputError(
            f"no bridge is rated {when}, so there is nothing to test on; give more years of the same bridges"
        )
    if len(starts) > MOST_TESTED:
        starts = starts.sample(MOST_TESTED, random_state=seed).sort_index()
    table = history.with_history(rows, starts["row"].to_numpy())
    return table.assign(**{name: starts[name].to_numpy(int) for name in ("bridge", "years_ahead", "truth")})


def by_bridge(inventory: Inventory, years: int | None, seed: int) -> Iterator[Trial]:
    tested, bridges = questions(inventory.rows, years, None, seed), history.bridge_numbers(inventory.rows)
    folds = np.random.default_rng(seed).permutation(bridges.max() + 1) % FOLDS
    for fold in range(FOLDS):
        if len(own := tested[folds[tested["bridge"]] == fold]):
            yield Trial(inventory.where(folds[bridges] != fold), own)


def default_origin(inventory: Inventory, years: int | None) -> int:
    listed = np.unique(inventory.rows["year"][inventory.rows["deck"].notna()])
    if len(listed) < 3:
        raise InputError(
            "a split by time needs three years or more, two to learn from and one to test; use --split bridge"
        )
    wanted = listed[-1] - (years or min(10, (listed[-1] - listed[0]) // 3))
    return int(listed[np.clip(np.searchsorted(listed, wanted, "right") - 1, 1, len(listed) - 2)])
