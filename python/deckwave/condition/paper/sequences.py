"""Cleaned ratings as a sequence of 11 steps for each deck, split by bridge, and the scores of forecasts on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.condition.encoding import Encoder
from deckwave.condition.inventory import Inventory
from deckwave.condition.paper.cleaning import clean
from deckwave.condition.paper.factors import design_factors, left_out_by_name, restating
from deckwave.condition.paper.grades import STEPS, smoothed, step_of
from deckwave.errors import InputError

LEAST_BRIDGES, MOST_BRIDGES = 30, 30_000
_LEAST_STEPS_FOR_YEAR_BUILT = 4


@dataclass(frozen=True, eq=False)
class Sequences:
    """`shares` is (decks, 11, 5): how each step's ratings fall among the grades, or zeros where it has none."""

    factors: pd.DataFrame
    shares: NDArray[np.float64]
    bridges: NDArray[np.intp]

    def take(self, is_kept: NDArray[np.bool_]) -> Sequences:
        return Sequences(self.factors[is_kept], self.shares[is_kept], self.bridges[is_kept])

    def labels(self, smoothing: float) -> NDArray[np.float64]:
        return self.shares @ smoothed(range(5), smoothing)

    def loss(self, probabilities: NDArray[Any], smoothing: float) -> float:
        """Return the mean cross-entropy over the steps that have a rating."""
        logs = np.log(np.maximum(probabilities, 1e-7))
        return float(-(self.labels(smoothing) * logs).sum() / self.shares.sum())

    def similarity(self, probabilities: NDArray[Any], smoothing: float) -> float:
        """Score each rating against its own label. Steps count alike, however many ratings they hold."""
        overlaps = np.minimum(probabilities[..., None, :], smoothed(range(5), smoothing)).sum(-1)
        return float((self.shares * overlaps).sum() / self.shares.sum())

    def certain_similarity(self, smoothing: float) -> float:
        """Return the similarity of stating each rating's true grade with certainty."""
        return float((self.shares @ smoothed(range(5), smoothing).diagonal()).sum() / self.shares.sum())

    def age_only(self, smoothing: float) -> NDArray[np.float64]:
        """Return (11, 5): each step's mean label, or the nearest step's where it has none."""
        totals = self.labels(smoothing).sum(0)
        seen = np.flatnonzero(totals.sum(1))
        totals = totals[seen[np.abs(np.arange(STEPS)[:, None] - seen).argmin(1)]]
        return np.asarray(totals / totals.sum(1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Split:
    encoder: Encoder
    training: Sequences
    validation: Sequences
    test: Sequences


def split(decks: Sequences, seed: int) -> Split:
    """Deal the bridges 80/10/10. The encoder learns from the first part alone."""
    bridges, places = np.unique(decks.bridges, return_inverse=True)
    tenths = (np.random.default_rng(seed).permutation(len(bridges)) * 10 // len(bridges))[places]
    training = decks.take(tenths < 8)
    encoder = Encoder.fit(training.factors, training.factors.columns)
    return Split(encoder, training, decks.take(tenths == 8), decks.take(tenths == 9))


class Account(TypedDict):
    """How the decks and the factors were chosen, for the model's card."""

    removed: dict[str, dict[str, int]]
    bridges_after_cleaning: int
    bridges_used: int
    decks: int
    decks_by_step: list[int]
    oldest_age_years: int
    factors_left_out: dict[str, str]


def prepare(inventory: Inventory, cuts: Sequence[int], seed: int) -> tuple[Sequences, Account]:
    """Return the decks to learn from, and a plain account of how they were chosen."""
    ratings, removed = clean(inventory, cuts)
    bridges = ratings["bridge"].unique()
    if len(bridges) < LEAST_BRIDGES:
        lost = [f"{rule}: {n['bridges']:,}" for rule, n in removed.items() if n["bridges"]]
        why = f" after cleaning ({'; '.join(lost)})" if lost else ""
        raise InputError(
            f"the paper's method needs at least {LEAST_BRIDGES} bridges with a rated concrete deck, and has "
            f"{len(bridges)}{why}; add more bridges or earlier years, or use the default method"
        )
    if len(bridges) > MOST_BRIDGES:
        drawn = np.random.default_rng(seed).choice(bridges, MOST_BRIDGES, replace=False)
        ratings = ratings[ratings["bridge"].isin(drawn)]
    lives, latest = pd.factorize(ratings["life"])[0], ratings.drop_duplicates("life", keep="last")
    counts = np.zeros((len(latest), STEPS, 5))
    np.add.at(counts, (lives, step_of(ratings["age_years"]), ratings["grade"].to_numpy()), 1)
    is_rated = counts.any(2)

    rows = inventory.rows.iloc[latest["row"]].reset_index(drop=True)
    factors = design_factors(rows)
    unused = dict.fromkeys(left_out_by_name(rows), "tells of condition or age")
    unused |= dict.fromkeys(restating(factors, rows["deck"]), "restates the rating")
    # In a few years of records the year built gives away the age at the rating, and a new deck would stay new.
    if "year_built" in factors and np.median(is_rated.sum(1)) < _LEAST_STEPS_FOR_YEAR_BUILT:
        unused["year_built"] = "too few years of ratings to tell it from age"
    account: Account = {
        "removed": removed,
        "bridges_after_cleaning": len(bridges),
        "bridges_used": min(len(bridges), MOST_BRIDGES),
        "decks": len(latest),
        "decks_by_step": is_rated.sum(0).tolist(),
        "oldest_age_years": int(ratings["age_years"].max()),
        "factors_left_out": unused,
    }
    shares = counts / np.maximum(counts.sum(2, keepdims=True), 1)
    factors = factors.drop(columns=list(unused), errors="ignore")
    return Sequences(factors, shares, latest["bridge"].to_numpy()), account
