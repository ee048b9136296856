"""The levels that a model forecasts, and which of them are good, fair and poor."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deckwave.condition.inventory import GRADES, LEVEL_NAMES, RATINGS

BEST_POOR_RATING, WORST_GOOD_RATING = 4, 7


@dataclass(frozen=True)
class Scale:
    """With `cuts`, the levels are grades made from ratings: the lowest rating of A, B, C and D."""

    name: str
    cuts: tuple[int, ...] = ()

    @property
    def levels(self) -> int:
        return len(LEVEL_NAMES[self.name])

    @property
    def shown_order(self) -> list[int]:
        """Ratings are listed from 0, and grades from A."""
        levels = list(range(self.levels))
        return levels if self.name == RATINGS else levels[::-1]

    @property
    def values(self) -> NDArray[np.float32]:
        """What each level counts for in an expected value: a rating itself, or 1 for A to 5 for E."""
        levels = np.arange(self.levels, dtype=np.float32)
        return levels if self.name == RATINGS else 5 - levels

    @property
    def poor_levels(self) -> int:
        """How many levels, from the worst, are poor: ratings to 4, or grades D and E."""
        if self.cuts:
            return max(1, sum(cut <= BEST_POOR_RATING + 1 for cut in self.cuts))
        return BEST_POOR_RATING + 1 if self.name == RATINGS else 2

    @property
    def worst_good_level(self) -> int:
        if self.cuts:
            return max(self.poor_levels, 1 + sum(cut < WORST_GOOD_RATING for cut in self.cuts))
        return WORST_GOOD_RATING if self.name == RATINGS else 3

    def label(self, level: int) -> str:
        return LEVEL_NAMES[self.name][level].upper()

    def levels_of(self, deck: NDArray[Any], source: str) -> NDArray[np.float64]:
        """Return an inventory's levels on this scale, keeping NaN."""
        if source == self.name:
            return np.asarray(deck, np.float64)
        return np.where(np.isnan(deck), np.nan, np.searchsorted(sorted(self.cuts), deck, "right"))

    def merging(self, source: str) -> NDArray[np.float64]:
        """Return the matrix (source's levels, own levels) that puts chances on this scale."""
        own = self.levels_of(np.arange(float(Scale(source).levels)), source)
        return np.asarray(np.eye(self.levels)[own.astype(int)])

    def takes(self, source: str) -> bool:
        return source == self.name or (self.name == GRADES and bool(self.cuts))

    def condition_shares(self, chances: NDArray[Any]) -> NDArray[Any]:
        """Return the chances of good, fair and poor, on the last axis."""
        poor, fair, good = np.split(chances, [self.poor_levels, self.worst_good_level], axis=-1)
        return np.stack([good.sum(axis=-1), fair.sum(axis=-1), poor.sum(axis=-1)], axis=-1)
