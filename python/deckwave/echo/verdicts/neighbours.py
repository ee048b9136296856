"""Weighing a hit with its neighbours.

A delamination covers several points, so each point takes the best-supported of the four small blocks
that have it at a corner. At a patch's edge one block lies wholly inside, and the edge stays where it is;
an average over all neighbours would smear it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.survey.cells import cells_of
from deckwave.echo.verdicts.odds import any_of

REACH_STEPS = 1.6
IN_LINE_STEPS = 0.3
BLOCK_NEIGHBOURS = 3
# However sure a neighbour is, it cannot outvote a sound hit just outside the patch.
NEIGHBOUR_CAP_LOGIT = 0.5
NEIGHBOUR_LEAD_LOGIT = 2.0
FLOOR_LOGIT = -3.5
SOUND_LOGIT = -2.5
AGREED_FLOOR_LOGIT, AGREED_CAP_LOGIT = -4.0, 3.0
SURE_LOGIT = 1.1  # a probability of 0.75
# Pooling is calibrated on spacings up to 0.3 m. Points much further apart say little about each other.
WIDEST_POOLED_STEP_M = 0.45


def _slices(count: int) -> list[slice]:
    """Work on a large deck's points in turns: each point's neighbours take some 700 bytes of scratch."""
    return [slice(start, start + (1 << 14)) for start in range(0, count, 1 << 14)]


@dataclass(frozen=True)
class Neighbourhoods:
    """The test points of a survey. A hit with no place is a point by itself.

    Attributes:
        point: for each hit.
        blocks: (points, 4, 3), the neighbours in each quadrant, or -1.
        block_size: for each point, how many neighbours a block usually has on its grid.
        trust: for each point, from 0 to 1, how far its neighbours count.
    """

    point: NDArray[np.intp]
    blocks: NDArray[np.int32]
    block_size: NDArray[Any]
    trust: NDArray[Any]

    def at_points(self, values: NDArray[Any]) -> NDArray[Any]:
        """The mean over each point's hits, NaN left out."""
        known = ~np.isnan(values)
        counts = np.bincount(self.point[known], minlength=len(self.blocks))
        return np.asarray(
            np.bincount(self.point[known], values[known], len(counts)) / np.where(counts, counts, np.nan)
        )

    def evidence(self, logits: NDArray[Any]) -> NDArray[Any]:
        """Return (hits, 2): the logit of each hit's point, and of that point's best block."""
        own = self.at_points(logits)
        padded, floored, best = np.append(own, np.nan), np.maximum(own, FLOOR_LOGIT), np.empty(len(own))
        cap = np.minimum(floored + NEIGHBOUR_LEAD_LOGIT, NEIGHBOUR_CAP_LOGIT)
        for points in _slices(len(own)):
            votes = np.clip(padded[self.blocks[points]], FLOOR_LOGIT, cap[points, None, None])
            voters = np.sum(~np.isnan(votes), axis=2)
            size = np.maximum(voters, self.block_size[points, None])
            # A missing neighbour is no evidence of a defect.
            totals = np.nansum(votes, axis=2) + (size - voters) * SOUND_LOGIT + floored[points, None]
            best[points] = (totals / (size + 1)).max(axis=1)
        return np.column_stack([own, best])[self.point]

    def smoothed(self, logits: NDArray[Any]) -> NDArray[Any]:
        """Return each hit's logit, moved half way to its neighbours' median but never across zero."""
        own = self.at_points(logits)
        around = pd.DataFrame(np.append(own, np.nan)[self.blocks].reshape(len(own), -1)).median(axis=1)
        moved = own + self.trust * np.nan_to_num(around.to_numpy() - own) / 2
        return np.where(np.isnan(logits), np.nan, np.where(moved * own > 0, moved, 0)[self.point])

    def agreed(self, logits: NDArray[Any]) -> NDArray[Any]:
        """Return the logit that one of the columns' hypotheses holds for all of a hit's best block."""
        own = np.column_stack([self.at_points(column) for column in logits.T]).clip(AGREED_FLOOR_LOGIT)
        padded = np.nan_to_num(np.vstack([own, own[:1] * np.nan]), nan=SOUND_LOGIT).astype(np.float32)
        best, voters = np.empty(len(own)), self.block_size.clip(1)
        for points in _slices(len(own)):
            blocks, size = self.blocks[points], voters[points, None, None]
            cap = np.minimum(padded[:-1][points] + NEIGHBOUR_LEAD_LOGIT, AGREED_CAP_LOGIT)[:, None, None]
            counted = (blocks >= 0) | (np.arange(BLOCK_NEIGHBOURS) < size)
            votes = (np.minimum(padded[blocks], cap) * counted[..., None]).sum(axis=2) + own[points, None]
            best[points] = any_of(votes / (counted.sum(axis=2, keepdims=True) + 1)).max(axis=1)
        return np.asarray(best[self.point])

    def confirmed(self, logits: NDArray[Any]) -> NDArray[Any]:
        """Return for each hit the logit that its point shares with its surest neighbour, or with a repeat."""
        own = self.at_points(logits)
        padded, surest = np.append(np.nan_to_num(own, nan=-np.inf), -np.inf), np.empty(len(own))
        for points in _slices(len(own)):
            surest[points] = padded[self.blocks[points]].max(axis=(1, 2))
        is_repeated = np.bincount(self.point[~np.isnan(logits)], minlength=len(own)) > 1
        return np.where(is_repeated, own, np.minimum(own, surest))[self.point]

    def pooled(self, logits: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
        """Return each hit's pooled logit; `weights` are for the two kinds of evidence, then the intercept."""
        evidence, trust = self.evidence(logits), self.trust[self.point]
        by_block = evidence @ weights[:2] + weights[2]
        # A strip one point wide fills no block, but two sure hits that agree are no accident.
        confirmed = self.confirmed(logits)
        by_block = np.where(confirmed > SURE_LOGIT, np.maximum(by_block, confirmed - SURE_LOGIT), by_block)
        pooled = trust * by_block + (1 - trust) * evidence[:, 0]
        return np.where(np.isnan(logits), np.nan, pooled)


def _blocks(xy_steps: NDArray[Any]) -> NDArray[np.int32]:
    from scipy.spatial import KDTree

    tree, padded = KDTree(xy_steps), np.vstack([xy_steps, [np.nan, np.nan]])
    blocks = np.empty((len(xy_steps), 4, BLOCK_NEIGHBOURS), np.int32)
    for points in _slices(len(xy_steps)):
        near = tree.query(xy_steps[points], k=13, distance_upper_bound=REACH_STEPS)[1][:, 1:]
        offsets = padded[near] - xy_steps[points, None]
        for quadrant, direction in enumerate(((1, 1), (1, -1), (-1, 1), (-1, -1))):
            inside = (offsets * direction > -IN_LINE_STEPS).all(axis=2)
            nearest = np.argsort(~inside, axis=1, kind="stable")[:, :BLOCK_NEIGHBOURS]
            blocks[points, quadrant] = np.take_along_axis(np.where(inside, near, -1), nearest, axis=1)
    return blocks


def neighbourhoods(measurements: Measurements) -> Neighbourhoods:
    xy_m = measurements.hits[["x_m", "y_m"]].to_numpy()
    point = np.empty(len(xy_m), np.intp)
    parts, first = [], 0
    for (deck, _), rows in measurements.groups("deck", "grid").items():
        cells = cells_of(xy_m[rows])
        placed, unplaced = len(cells.centres_m), cells.point < 0
        point[rows] = first + np.where(unplaced, placed + np.cumsum(unplaced) - 1, cells.point)
        blocks = np.full((placed + unplaced.sum(), 4, BLOCK_NEIGHBOURS), -1, np.int32)
        block_size = trust = 0.0
        if placed > 1:
            blocks[:placed] = _blocks(cells.centres_m / cells.step_m)
            block_size = np.ceil(np.median((blocks[:placed] >= 0).sum(axis=2).max(axis=1)))
            trust = (
                min(1.0, WIDEST_POOLED_STEP_M / min(cells.step_m)) ** 2
                if measurements.in_metres(deck)
                else 1.0
            )
        is_trusted = (np.arange(len(blocks)) < placed) & (block_size > 0)
        parts.append(
            (np.where(blocks < 0, -1, blocks + first), np.full(len(blocks), block_size), trust * is_trusted)
        )
        first += len(blocks)
    return Neighbourhoods(point, *map(np.concatenate, zip(*parts, strict=True)))
