"""What agencies use today: a Markov chain, and the spread of ratings at each age."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.condition.methods.history import MOST_YEARS, bridge_numbers, deck_ages

OLDEST_YEARS = 120


def markov_matrix(rows: pd.DataFrame, levels: int) -> NDArray[np.float64]:
    """Return the one-year matrix (from, to) that best explains each bridge's successive ratings, at any gaps.

    With yearly ratings this is their count. Longer gaps hide the years between, so it is found by
    expectation-maximisation.
    """
    rated = rows[rows["deck"].notna()]
    level, gaps = rated["deck"].to_numpy(int), np.diff(rated["year"].to_numpy(int))
    paired = (np.diff(bridge_numbers(rated)) == 0) & (gaps <= MOST_YEARS)
    counts = np.zeros((gaps[paired].max() + 1, levels, levels))
    np.add.at(counts, (gaps[paired], level[:-1][paired], level[1:][paired]), 1)
    # A trace of a prior keeps a rating that was never seen, or never left, from being a trap.
    prior = 0.001 + 0.9 * np.eye(levels) + 0.08 * np.eye(levels, k=-1)
    matrix = prior / prior.sum(axis=1, keepdims=True)
    for _ in range(400):
        powers = [np.eye(levels)]
        for _ in counts[1:]:
            powers.append(powers[-1] @ matrix)
        pull, expected = np.zeros((2, levels, levels))
        for gap in range(len(counts) - 1, 0, -1):
            pull = pull @ matrix.T + counts[gap] / powers[gap]
            expected += powers[gap - 1].T @ pull
        expected = expected * matrix + 0.2 * prior
        before, matrix = matrix, expected / expected.sum(axis=1, keepdims=True)
        if np.abs(matrix - before).max() < 1e-7:
            break
    return np.asarray(matrix)


def age_table(rows: pd.DataFrame, levels: int) -> NDArray[np.float64]:
    """Return the share of each level at each deck age to 120, smoothed, and in a last row at any age."""
    rated = rows[rows["deck"].notna()]
    counts = np.zeros((OLDEST_YEARS + 2, levels))
    np.add.at(counts, (age_rows(deck_ages(rated).to_numpy()), rated["deck"].to_numpy(int)), 1)
    overall = (counts.sum(axis=0) + 0.01) / (counts.sum() + 0.01 * levels)
    ages = np.arange(OLDEST_YEARS + 1)

    def near(width: float) -> NDArray[np.float64]:
        """Young decks change fastest, so the window widens with age."""
        distances = (ages[:, None] - ages) / (width * (1 + ages[:, None] / 25))
        return np.asarray(np.exp(-0.5 * np.square(distances)) @ counts[:-1])

    wide = near(10) + overall
    table = near(1.5) + 3 * wide / wide.sum(axis=1, keepdims=True)
    return np.vstack([table / table.sum(axis=1, keepdims=True), overall])


def age_rows(ages_years: NDArray[np.floating]) -> NDArray[np.int64]:
    """Return each age's row of `age_table`."""
    return np.asarray(np.nan_to_num(np.clip(ages_years, 0, OLDEST_YEARS), nan=OLDEST_YEARS + 1), np.int64)
