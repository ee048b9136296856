"""Fitting the paper's networks: `cnn1d` on waveforms, and `scalogram-cnn` on images."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from torch import nn

from deckwave.echo.learning.recipe import PAPER_EPOCHS, Recipe
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.methods.network import input_traits
from deckwave.echo.verdicts.metrics import agreement
from deckwave.models import fitting, networks
from deckwave.models.export import Trained
from deckwave.models.fitting import Examples
from deckwave.models.network_export import network_graph
from deckwave.models.pretrained import find_weights, pretrained_network
from deckwave.progress import Progress

FOLDS, FEWEST_HELD_OUT = 5, 10
SLOPES = (0.01, 4.0)
DOUBTFUL_AUC = 0.6
# Its length divides no row, so repeated it makes stripes. The values serve as colour indices too.
SELF_TEST_PATTERN = np.array([0, 3, 40, 110, 255, 170, 60, 20, 9, 1, 0], np.float32)


def check(recipe: Recipe, device: str) -> None:
    """Raise now what would otherwise stop the training later."""
    fitting.torch_device(device)
    if recipe.weights:
        with fitting.seeded(0, torch.device("cpu")):
            pretrained_network(find_weights(recipe.weights))


def _hold_out(labelled: Measurements, seed: int) -> tuple[Examples, Examples, str]:
    """Set a fifth aside: whole grids where there are enough, since a hit's neighbours give its label away."""
    rows = np.flatnonzero(labelled.labelled)
    everything = Examples(labelled.inputs, labelled.is_defect, rows)
    labels, grids = everything.labels, labelled.hits.groupby(["deck", "grid"]).ngroup().to_numpy()[rows]
    splits = {"a random fifth of the hits, whose neighbours were trained on": (StratifiedKFold, None)}
    if all(len(set(grids[labels == label])) >= FOLDS for label in (False, True)):
        splits = {"about a fifth of the grids": (StratifiedGroupKFold, grids), **splits}
    for description, (folds, groups) in splits.items():
        for sides in folds(FOLDS, shuffle=True, random_state=seed).split(rows, labels, groups):
            if all(np.bincount(labels[side], minlength=2).min() >= FEWEST_HELD_OUT for side in sides):
                training, held_out = (replace(everything, rows=rows[side]) for side in sides)
                return training, held_out, description
    return everything, replace(everything, rows=rows[:0]), "none: too few hits to hold any out"


def _build(recipe: Recipe, training: Examples, peak: float) -> tuple[nn.Sequential, dict[str, object]]:
    """Return the network before training, and the choices in it that the paper leaves open."""
    if recipe.method == "cnn1d":
        samples = training.inputs.shape[1]
        return networks.cnn1d(samples, 1 / peak), {
            "network": "1-D CNN",
            "input": f"over the training records' median peak, {peak:.4g}",
            "channels": list(networks.CNN1D_CHANNELS),
            "kernels": list(networks.CNN1D_KERNELS),
            "pool": networks.cnn1d_pool(samples),
            "dense": [*networks.CNN1D_DENSE, 1],
            "dropout": networks.DROPOUT,
        }
    choices: dict[str, object] = {
        "input": "magnitude over its own peak, in viridis, normalised as for ImageNet"
    }
    if not recipe.weights:
        return networks.alexnet(), {"network": "AlexNet", **choices}
    path = find_weights(recipe.weights)
    name, network = pretrained_network(path)
    with path.open("rb") as file:
        choices["weights_sha256"] = hashlib.file_digest(file, "sha256").hexdigest()
    # A model is passed around, so it names no folder of the machine that trained it.
    local = Path(recipe.weights).expanduser()
    return network, {"network": name, "weights": local.name if local.exists() else recipe.weights, **choices}


def _fit_last_layer(network: nn.Sequential, sets: list[Examples], train: Any, find_features: Any) -> Any:
    """Run the frozen layers once, not in every epoch, and train the last on their standardised output."""
    training, held_out = sets
    both = replace(training, rows=np.r_[training.rows, held_out.rows])
    features, count = find_features(network[:-1], both), len(training.rows)
    mean, spread = features[:count].mean(axis=0), features[:count].std(axis=0)
    spread += 0.1 * spread.mean() + 1e-12  # a unit that seldom fires must not be magnified
    standard = Examples((features - mean) / spread, both.labels, np.arange(count))
    head: Any = network[-1]
    for values in head.parameters():
        nn.init.zeros_(values)
    losses = train(head, standard, replace(standard, rows=np.arange(count, len(features))))
    with torch.no_grad():
        head.cpu().weight /= torch.from_numpy(spread)
        head.bias -= head.weight @ torch.from_numpy(mean)
    return losses


def calibration_slope(logits: NDArray[Any], is_defect: NDArray[np.bool_]) -> float:
    """Return the factor on the logits that fits held-out labels best, the classes counting alike.

    The labels are softened as in Platt's method, or a few well-separated hits would claim certainty.
    """
    counts = np.bincount(is_defect)[is_defect.astype(int)]
    doubt, margins = 1 / (counts + 2), np.where(is_defect, logits, -logits).astype(np.float64)
    weights = fitting.balancing_weights(is_defect)

    def loss(slope: float) -> float:
        return float(weights @ (np.logaddexp(0, -slope * margins) + doubt * slope * margins))

    return float(minimize_scalar(loss, bounds=SLOPES, method="bounded").x)


def _assess(logits: NDArray[Any], is_defect: NDArray[np.bool_]) -> dict[str, float]:
    figures = agreement(is_defect, logits, logits >= 0)
    return {"hits": len(logits), **pd.Series(figures).round(3).to_dict()}


def fit(labelled: Measurements, seed: int, recipe: Recipe, device: str, progress: Progress) -> Trained:
    training, held_out, split = _hold_out(labelled, seed)
    traits = np.column_stack([input_traits(labelled.inputs), labelled.found["peak_hz"]])[labelled.labelled]
    width, usual_peak = labelled.inputs.shape[1], float(np.median(traits[:, 0])) or 1.0
    place, frozen, is_image = (
        fitting.torch_device(device),
        recipe.mode == "last-layer",
        recipe.method != "cnn1d",
    )
    bfloat16 = is_image and not frozen and fitting.has_fast_bfloat16(place)
    learning_rate = 1e-4 if is_image and not frozen else 1e-3
    train = partial(
        fitting.fit_network,
        epochs=recipe.epochs,
        learning_rate=learning_rate,
        device=place,
        bfloat16=bfloat16,
        step=partial(progress, f"Training {recipe.method} on {place}"),
    )
    limits = [
        f"{recipe.method} holds only for the instrument{'' if is_image else ' and gain'} that it was trained on"
    ]
    slope, figures = 1.0, {}
    with fitting.seeded(seed, place):
        network, choices = _build(recipe, training, usual_peak)
        if frozen:
            find = partial(fitting.outputs, device=place, step=partial(progress, "Running the frozen layers"))
            losses = _fit_last_layer(network, [training, held_out], train, find)
        else:
            losses = train(network, training, held_out)
        if len(held_out.rows):
            logits = fitting.outputs(network, held_out, place)[:, 0]
            slope, figures = calibration_slope(logits, held_out.labels), _assess(logits, held_out.labels)
    if not figures:
        limits.append(
            "its probabilities are not calibrated or tested: there were too few hits to hold any out"
        )
    elif figures["auc"] < DOUBTFUL_AUC:
        limits.append(f"it did little or no better than chance on held-out hits (AUC {figures['auc']:.2f})")

    # Training weighed the classes alike, so the share of defects goes back in, and is the threshold.
    share = float(labelled.is_defect[labelled.labelled].mean())
    pattern = SELF_TEST_PATTERN if is_image else (SELF_TEST_PATTERN / 255 - 0.25) * usual_peak
    head: Any = network.cpu().eval()[-1]
    with torch.no_grad():
        head.weight.mul_(slope)
        head.bias.mul_(slope).add_(logit(share))
        example_logit = network(torch.from_numpy(np.resize(pattern, (1, width)))).item()
    return Trained(
        network_graph(network, width),
        kind="graph",
        threshold=share,
        self_test_input=pattern,
        self_test_output=float(expit(example_logit)),
        card={
            "held_out": {"split": split, **figures},
            "settings": {
                **choices,
                "mode": recipe.mode,
                "window": recipe.window,
                "epochs": recipe.epochs,
                "papers_epochs": PAPER_EPOCHS[recipe.method],
                "batch": fitting.BATCH_HITS,
                "optimiser": f"Adam at {learning_rate:g}, with cosine decay",
                "loss": "cross-entropy, the classes weighed alike",
                "trained_in": f"torch {torch.__version__}, {place}, {'bfloat16' if bfloat16 else 'float32'}",
                "calibration_slope": round(slope, 4) if figures else None,
            },
            "losses": losses,
            "limits": limits,
            "input_ranges": np.nanquantile(traits, [0.005, 0.995], axis=0).tolist(),
        },
    )
