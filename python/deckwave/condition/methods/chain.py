"""The default method's yearly chain, and its gradient.

Each year a deck may be repaired, and if it is not it may fall. A network gives each bridge its own shifts to the
log-odds of both. Decks once repaired are followed apart, since their old age and ratings no longer describe them.
Because repair is a move of its own, "do nothing" is the same chain without it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

Array = NDArray[Any]
Weights = dict[str, Array]

# The network's outputs. "First" is while the deck still has the rating that it started with.
FIRST_FALL, LATER_FALL, MENDED_FALL, FIRST_REPAIR, LATER_REPAIR, QUICKENING, RENEWAL = range(SHIFTS := 7)
_QUICKENING_YEARS = 12
_BARRED = -40.0


def quickening(year: int) -> float:
    """Return how much of a bridge's drift in its odds of falling applies. It stops, rather than be extrapolated."""
    return min(year, _QUICKENING_YEARS) / _QUICKENING_YEARS - 0.4


def starting_weights(levels: int) -> Weights:
    """Return the chain's own weights before any data: mostly falls of one level, and repairs small or whole."""
    level = np.arange(levels)
    rise = level - level[:, None]
    return {
        "fall": np.tile(np.where(level > 0.75 * levels, -1.5, -2.6), (2, 1)),
        "repair": np.tile(np.clip(-1.5 - 4 * level / levels, -5, -2.2), (2, 1)),
        "moves": np.stack([2.0 * rise, -2.0 * rise, -1.0 * np.abs(level - 0.8 * (levels - 1)) + 0 * rise]),
    }


def moves(weights: Weights) -> Array:
    """Return where a deck lands (3, from, to) after a fall, a small repair and a renewal."""
    levels = weights["moves"].shape[-1]
    down = np.tri(levels, k=-1, dtype=bool)
    allowed = np.stack([down, down.T, down.T])
    allowed[0, 0, 0] = allowed[1:, -1, -1] = True
    odds = np.where(allowed, weights["moves"], _BARRED).astype(weights["moves"].dtype)
    return np.asarray(softmax(odds, axis=-1))


class Run:
    """The chain over some years. Arrays are (never repaired or mended, level, bridge)."""

    def __init__(self, weights: Weights, shifts: Array, start_levels: Array, years: int) -> None:
        shifts, levels = shifts.T, weights["fall"].shape[1]
        self._start = start = (np.arange(levels)[:, None] == start_levels).astype(shifts.dtype)
        self._moves, self._renewal = moves(weights), expit(shifts[RENEWAL])
        own_fall = np.where(start, shifts[FIRST_FALL], shifts[LATER_FALL])
        own_repair = np.where(start, shifts[FIRST_REPAIR], shifts[LATER_REPAIR])
        fall = weights["fall"][..., None] + np.stack([own_fall, 0 * start + shifts[MENDED_FALL]])
        repair = weights["repair"][..., None] + np.stack([own_repair, 0 * start])
        self._repair, falls = expit(repair), expit(fall)
        self._repair[:, -1] = 0
        state, self._steps = np.stack([start, 0 * start]), []
        self.chances = np.empty((years, *start.shape), shifts.dtype)
        for year in range(years):
            falls = np.stack([1 / (1 + np.exp(-fall[0] - quickening(year) * shifts[QUICKENING])), falls[1]])
            repaired = state * self._repair
            left, repaired = state - repaired, repaired[0] + repaired[1]
            fallen, renewed = left * falls, repaired * self._renewal
            self._steps.append((state, falls, fallen, repaired, renewed))
            state = left - fallen + self._moves[0].T @ fallen
            state[1] += self._moves[1].T @ (repaired - renewed) + self._moves[2].T @ renewed
            self.chances[year] = state[0] + state[1]

    def gradients(self, by_chance: Array) -> tuple[Weights, Array]:
        """Return a loss's gradient in the chain's weights and in the shifts, from its gradient in `chances`."""
        by_state, by_fall, by_repair = np.zeros((3, *self._repair.shape), by_chance.dtype)
        by_moves = np.zeros_like(self._moves)
        by_shift = np.zeros((SHIFTS, self._start.shape[1]), by_chance.dtype)
        for year, (state, falls, fallen, repaired, renewed) in reversed(list(enumerate(self._steps))):
            by_state += by_chance[year]
            by_moves[0] += (fallen @ by_state.transpose(0, 2, 1)).sum(axis=0)
            by_moves[1:] += np.stack([repaired - renewed, renewed]) @ by_state[1].T
            by_fallen = self._moves[0] @ by_state - by_state
            by_small, by_renewed = self._moves[1:] @ by_state[1]
            by_renewed -= by_small
            by_shift[RENEWAL] += (by_renewed * repaired).sum(axis=0)
            by_odds = by_fallen * fallen * (1 - falls)
            by_fall += by_odds
            by_shift[QUICKENING] += quickening(year) * by_odds[0].sum(axis=0)
            by_left = by_state + by_fallen * falls
            by_repaired = by_small + by_renewed * self._renewal - by_left
            by_repair += by_repaired * state
            by_state = by_left + by_repaired * self._repair
        by_repair *= self._repair * (1 - self._repair)
        by_shift[RENEWAL] *= self._renewal * (1 - self._renewal)
        by_shift[MENDED_FALL] = by_fall[1].sum(axis=0)
        kinds = (FIRST_FALL, LATER_FALL, by_fall[0]), (FIRST_REPAIR, LATER_REPAIR, by_repair[0])
        for first, later, by_odds in kinds:
            by_shift[first] = (by_odds * self._start).sum(axis=0)
            by_shift[later] = by_odds.sum(axis=0) - by_shift[first]
        by_moves = self._moves * (by_moves - (by_moves * self._moves).sum(axis=-1, keepdims=True))
        return {"fall": by_fall.sum(axis=-1), "repair": by_repair.sum(axis=-1), "moves": by_moves}, by_shift.T
