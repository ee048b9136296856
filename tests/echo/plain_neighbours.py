"""Neighbour pooling in plain NumPy, with a k-d tree: what the core is held to."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from deckwave.echo.verdicts.neighbours import Neighbourhoods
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


class PlainNeighbourhoods(Neighbourhoods):
    def evidence(self, logits):
        own = self.at_points(logits)
        padded, floored, best = np.append(own, np.nan), np.maximum(own, FLOOR_LOGIT), np.empty(len(own))
        cap = np.minimum(floored + NEIGHBOUR_LEAD_LOGIT, NEIGHBOUR_CAP_LOGIT)
        votes = np.clip(padded[self.blocks], FLOOR_LOGIT, cap[:, None, None])
        voters = np.sum(~np.isnan(votes), axis=2)
        size = np.maximum(voters, self.block_size[:, None])
        # A missing neighbour is no evidence of a defect.
        totals = np.nansum(votes, axis=2) + (size - voters) * SOUND_LOGIT + floored[:, None]
        best[:] = (totals / (size + 1)).max(axis=1)
        return np.column_stack([own, best])[self.point]

    def smoothed(self, logits):
        own = self.at_points(logits)
        around = pd.DataFrame(np.append(own, np.nan)[self.blocks].reshape(len(own), -1)).median(axis=1)
        moved = own + self.trust * np.nan_to_num(around.to_numpy() - own) / 2
        return np.where(np.isnan(logits), np.nan, np.where(moved * own > 0, moved, 0)[self.point])

    def agreed(self, logits):
        own = np.column_stack([self.at_points(column) for column in logits.T]).clip(AGREED_FLOOR_LOGIT)
        padded = np.nan_to_num(np.vstack([own, own[:1] * np.nan]), nan=SOUND_LOGIT).astype(np.float32)
        best, voters = np.empty(len(own)), self.block_size.clip(1)
        blocks, size = self.blocks, voters[:, None, None]
        cap = np.minimum(padded[:-1] + NEIGHBOUR_LEAD_LOGIT, AGREED_CAP_LOGIT)[:, None, None]
        counted = (blocks >= 0) | (np.arange(BLOCK_NEIGHBOURS) < size)
        votes = (np.minimum(padded[blocks], cap) * counted[..., None]).sum(axis=2) + own[:, None]
        best[:] = any_of(votes / (counted.sum(axis=2, keepdims=True) + 1)).max(axis=1)
        return np.asarray(best[self.point])

    def confirmed(self, logits):
        own = self.at_points(logits)
        padded, surest = np.append(np.nan_to_num(own, nan=-np.inf), -np.inf), np.empty(len(own))
        surest[:] = padded[self.blocks].max(axis=(1, 2))
        is_repeated = np.bincount(self.point[~np.isnan(logits)], minlength=len(own)) > 1
        return np.where(is_repeated, own, np.minimum(own, surest))[self.point]

    def pooled(self, logits, weights):
        evidence, trust = self.evidence(logits), self.trust[self.point]
        by_block = evidence @ weights[:2] + weights[2]
        # A strip one point wide fills no block, but two sure hits that agree are no accident.
        confirmed = self.confirmed(logits)
        by_block = np.where(confirmed > SURE_LOGIT, np.maximum(by_block, confirmed - SURE_LOGIT), by_block)
        pooled = trust * by_block + (1 - trust) * evidence[:, 0]
        return np.where(np.isnan(logits), np.nan, pooled)


def plain_blocks(xy_steps):
    tree, padded = KDTree(xy_steps), np.vstack([xy_steps, [np.nan, np.nan]])
    blocks = np.empty((len(xy_steps), 4, BLOCK_NEIGHBOURS), np.int32)
    near = tree.query(xy_steps, k=13, distance_upper_bound=REACH_STEPS)[1][:, 1:]
    offsets = padded[near] - xy_steps[:, None]
    for quadrant, direction in enumerate(((1, 1), (1, -1), (-1, 1), (-1, -1))):
        inside = (offsets * direction > -IN_LINE_STEPS).all(axis=2)
        nearest = np.argsort(~inside, axis=1, kind="stable")[:, :BLOCK_NEIGHBOURS]
        blocks[:, quadrant] = np.take_along_axis(np.where(inside, near, -1), nearest, axis=1)
    return blocks
