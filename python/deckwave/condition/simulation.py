"""A simulated inventory, whose decks wear by known rules."""

import numpy as np
import pandas as pd

from deckwave.condition.inventory import Inventory


def simulate(bridges: int = 500, years: int = 15, *, last_year: int = 2025, seed: int = 0) -> Inventory:
    """Return an inventory of `bridges` decks, each rated from 0 to 9 in every one of `years` up to `last_year`.

    Trucks hasten a deck's fall, a membrane slows it, and worse decks are renewed sooner.

    >>> dw.condition.simulate(2, years=2).rows["year"].tolist()
    [2024, 2025, 2024, 2025]
    """
    random = np.random.default_rng(seed)
    first_year = last_year - years + 1
    built = first_year - random.integers(0, 60, bridges)
    traffic = random.lognormal(8, 1.2, bridges).round()
    trucks = random.integers(2, 25, bridges)
    sealed = random.random(bridges) < 0.4
    odds_of_falling = -2.7 + 0.5 * np.log(traffic * trucks / 30_000) - 0.9 * sealed
    level, rebuilt, ratings, rebuilds = np.full(bridges, 9), np.full(bridges, np.nan), [], []
    for year in range(built.min(), last_year + 1):
        falls = random.random(bridges) < 1 / (1 + np.exp(-odds_of_falling - 1.2 * (level - 7).clip(0)))
        renewed = random.random(bridges) < np.array([0.3, 0.3, 0.3, 0.2, 0.1, 0.02, 0, 0, 0, 0])[level]
        level = np.where(renewed, 8, np.maximum(level - (falls & (year > built)), 2))
        rebuilt = np.where(renewed, year, rebuilt)
        ratings.append(level)
        rebuilds.append(rebuilt)
    fixed = {
        "year_built": built,
        "deck_area_m2": random.lognormal(5.8, 0.8, bridges).round(),
        "daily_traffic": traffic,
        "truck_percent": trucks,
    }
    each = np.repeat(np.arange(bridges), years)
    rows = {
        "bridge_id": pd.Categorical.from_codes(each, [f"B{number:06}" for number in range(1, bridges + 1)]),
        "year": np.tile(np.arange(first_year, last_year + 1, dtype=np.int16), bridges),
        "deck": np.array(ratings[-years:], np.float32).T.ravel(),
        "year_rebuilt": np.array(rebuilds[-years:], np.float32).T.ravel(),
        **{name: values.astype(np.float32)[each] for name, values in fixed.items()},
        "membrane": pd.Categorical.from_codes(sealed.astype(int)[each], ["0", "2"]),
    }
    return Inventory(pd.DataFrame(rows))
