"""What was known of each bridge in each year, and the later ratings that it leads to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.condition.inventory import CODES, COMPONENTS, NUMBERS, PLACES, Inventory, life_start
from deckwave.errors import InputError

# A model looks ten years past the longest horizon, for a bridge whose last rating is that old.
MOST_YEARS, STEPS = 30, 40
HISTORY = ("years_in_rating", "last_change")
OF_THE_RATING = ("rating", "rating_as_class", *(f"{name}_less_deck" for name in COMPONENTS))
DERIVED = (*OF_THE_RATING, "age", "deck_age", "was_rebuilt", "trucks_a_day")
_BATCH_BRIDGES = 4096


def factor_names(inventory: Inventory) -> list[str]:
    names = [*DERIVED, *HISTORY, *COMPONENTS, *NUMBERS, *CODES, *PLACES, *inventory.factors]
    return list(dict.fromkeys(names))


def bridge_numbers(rows: pd.DataFrame) -> NDArray[np.intp]:
    return np.asarray(pd.factorize(rows["bridge_id"])[0])


def _ratings(rows: pd.DataFrame) -> tuple[NDArray[Any], ...]:
    """Return the place of each rated row, and its bridge's number, its year and its level."""
    rated = np.flatnonzero(rows["deck"].notna())
    return rated, bridge_numbers(rows)[rated], rows["year"].to_numpy()[rated], rows["deck"].to_numpy()[rated]


def with_history(rows: pd.DataFrame, wanted: NDArray[np.intp]) -> pd.DataFrame:
    """Return the `wanted` rows with their ages and history, each from its own year and earlier ones alone."""
    table = rows.iloc[wanted].reset_index(drop=True)
    rated, bridge, year, level = _ratings(rows)
    known = dict.fromkeys(HISTORY, np.full(len(table), np.nan))
    if len(rated):
        first = np.diff(bridge, prepend=-1) != 0
        change = np.where(first, 0, np.diff(level, prepend=0))
        own = np.minimum(np.searchsorted(rated, wanted), len(rated) - 1)
        entered = np.maximum.accumulate(np.arange(len(rated)) * (first | (change != 0)))[own]
        is_rated = rated[own] == wanted
        known["years_in_rating"] = np.where(is_rated, year[own] - year[entered], np.nan)
        known["last_change"] = np.where(is_rated, change[entered], np.nan)
    absent = pd.Series(np.nan, table.index)
    ages = {
        "age": table["year"] - table.get("year_built", absent),
        "deck_age": deck_ages(table),
        "was_rebuilt": table["year_rebuilt"].notna().astype(float) if "year_rebuilt" in table else absent,
    }
    trucks = table.get("daily_traffic", absent) * table.get("truck_percent", absent) / 100
    return with_rating(table.assign(**known, **ages, trucks_a_day=trucks))


def with_rating(table: pd.DataFrame) -> pd.DataFrame:
    deck = table["deck"]
    gaps = {f"{name}_less_deck": table.get(name, np.nan) - deck for name in COMPONENTS}
    return table.assign(rating=deck, rating_as_class=deck.astype("category"), **gaps)


def deck_ages(rows: pd.DataFrame) -> pd.Series:
    """Return the years since each deck was built or last rebuilt, or NaN."""
    return rows["year"] - life_start(rows)


def latest_rows(inventory: Inventory) -> tuple[NDArray[np.intp], int]:
    """Return the last rated row, or else the last row, of each bridge still listed; and how many are not."""
    rows = inventory.rows
    ends = np.flatnonzero(np.diff(bridge_numbers(rows), append=-1))
    last_rated = np.maximum.accumulate(np.where(rows["deck"].notna(), np.arange(len(rows)), -1))[ends]
    latest = np.where(last_rated > np.append(-1, ends[:-1]), last_rated, ends)
    if not inventory.yearly:
        return latest, 0
    last = rows.iloc[ends]
    states = pd.factorize(last["state"])[0] if "state" in last else np.zeros(len(last))
    listed = (last["year"] == last["year"].groupby(states).transform("max")).to_numpy()
    return latest[listed], int((~listed).sum())


def in_batches(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (table.iloc[start : start + _BATCH_BRIDGES] for start in range(0, len(table), _BATCH_BRIDGES))


def check_years(years: int) -> None:
    if not isinstance(years, int | np.integer) or years not in range(1, MOST_YEARS + 1):
        raise InputError(f"a horizon is a whole number of years from 1 to {MOST_YEARS}, not {years}")


@dataclass(frozen=True)
class Outcomes:
    """Rated rows that have a later rating. `later[i, t]` is the level t + 1 years on, or -1 if it is not known."""

    origins: NDArray[np.intp]
    bridges: NDArray[np.intp]
    later: NDArray[np.int8]

    @classmethod
    def of(cls, rows: pd.DataFrame, most: int, seed: int = 0) -> Outcomes:
        """Take at most `most` origins, at random."""
        rated, bridge, year, level = _ratings(rows)
        origins = np.flatnonzero((np.diff(bridge) == 0) & (np.diff(year) <= MOST_YEARS))
        if len(origins) > most:
            origins = np.sort(np.random.default_rng(seed).choice(origins, most, replace=False))
        later = np.full((len(origins), MOST_YEARS), -1, np.int8)
        for ahead in range(1, MOST_YEARS + 1):
            target = np.minimum(origins + ahead, len(rated) - 1)
            gap = year[target] - year[origins]
            if not len(seen := np.flatnonzero((bridge[target] == bridge[origins]) & (gap <= MOST_YEARS))):
                break
            later[seen, gap[seen] - 1] = level[target[seen]]
        longest = np.flatnonzero((later >= 0).any(axis=0)).max(initial=-1) + 1
        return cls(rated[origins], bridge[origins], later[:, :longest])
