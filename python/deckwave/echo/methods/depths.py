"""From a network's log odds of a crack at each depth to one depth and its range."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deckwave.echo.verdicts.neighbours import Neighbourhoods
from deckwave.echo.verdicts.odds import any_of
from deckwave.echo.verdicts.verdicts import DEEP_SHARE

DEPTH_STEP = 0.05
DEPTH_SHARES = DEPTH_STEP * np.arange(1, 17)  # of the deck's thickness
IS_DEEP = DEPTH_SHARES > DEEP_SHARE
RANGE = (0.5, 0.05, 0.95)
# A neighbour may lie over another crack, and shares the instrument's errors, so it counts for little.
SAME_CRACK = 0.8
NEIGHBOUR_WEIGHT = 0.3


def _chances(logits: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.exp(logits - any_of(logits)[:, None]))


def depth_shares(at_depth: NDArray[Any], is_defect: NDArray[np.bool_], near: Neighbourhoods) -> NDArray[Any]:
    """Return (3, hits): the median and the 90% range, as shares of the thickness; NaN but over defects."""
    points, of_hit = np.unique(near.point[is_defect], return_inverse=True)
    own = np.zeros((len(points), len(DEPTH_SHARES)))
    np.add.at(own, of_hit, at_depth[is_defect])
    own /= np.bincount(of_hit)[:, None]
    votes = np.log(SAME_CRACK * len(DEPTH_SHARES) * _chances(own) + 1 - SAME_CRACK)
    votes, place = np.vstack([votes, np.zeros(len(DEPTH_SHARES))]), np.full(len(near.blocks) + 1, -1)
    place[points] = np.arange(len(points))
    # A neighbour in line with the point is in two of its blocks.
    around = np.sort(near.blocks[points].reshape(len(points), near.blocks[0].size), axis=1)
    around[:, 1:][np.diff(around, axis=1) == 0] = -1
    for neighbours in around.T:
        own += NEIGHBOUR_WEIGHT * near.trust[points, None] * votes[place[neighbours]]

    chances = _chances(own)
    reached, rows = chances.cumsum(axis=1), np.arange(len(points))
    shares = np.full((len(RANGE), len(is_defect)), np.nan)
    for row, level in zip(shares, RANGE, strict=True):
        step = (reached < level).sum(axis=1)
        short = (reached[rows, step] - level) / chances[rows, step]
        row[is_defect] = (DEPTH_SHARES[step] + DEPTH_STEP * (0.5 - short))[of_hit]
    return shares
