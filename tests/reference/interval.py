"""The area's interval by brute force: draw many decks from the model, and weigh each by its findings."""

import numpy as np
from scipy.special import expit, logit


def drawn_decks(points, threshold, lean, deck_sd, draws=40_000):
    """Return each draw's weight, delaminated size, and mean shift. Every point has a place and a probability."""
    random = np.random.default_rng(0)
    shifts = random.normal(0, deck_sd, (draws, 1)) * random.choice([1, 4], (draws, 1), p=[0.98, 0.02])
    tiles = points.assign(x=np.floor(points["x_m"] + 1e-3), y=np.floor(points["y_m"] + 1e-3))
    for keys, sd in ((["part"], 0.3), (["part", "x", "y"], 0.7)):
        group = tiles.groupby(keys).ngroup().to_numpy()
        shifts = shifts + random.normal(0, sd, (draws, group.max() + 1))[:, group]
    chance = expit(1.5 * (logit(points["p_scan"].to_numpy()) - logit(threshold)) + lean + shifts)
    found = points["found"].to_numpy()
    as_found = 0.03 + 0.94 * np.where(found == 1, chance, 1 - chance)
    weights = np.prod(as_found ** points["finding_weight"].to_numpy(), axis=1)
    is_defect = np.where(np.isnan(found), random.random(chance.shape) < chance, found)
    return weights / weights.sum(), is_defect @ points["size"].to_numpy(), shifts.mean(axis=1)


def bounds(points, threshold, lean, deck_sd):
    weights, sizes, _ = drawn_decks(points, threshold, lean, deck_sd)
    order = np.argsort(sizes)
    low, high = sizes[order][np.searchsorted(weights[order].cumsum(), [0.05, 0.95])]
    rest = points[points["found"].isna()]
    found, called = (points["size"] * points["found"]).sum(), rest["size"][rest["called"]].sum()
    return min(low, found + 0.75 * called), max(high, found + called + 0.02 * (rest["size"].sum() - called))


def shift_logit(points, threshold, deck_sd):
    weights, _, shifts = drawn_decks(points, threshold, 0, deck_sd)
    return weights @ shifts / 1.5
