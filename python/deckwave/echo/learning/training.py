"""Training a model on labelled surveys."""

from __future__ import annotations

import json
import warnings
from collections.abc import Sequence
from os import PathLike
from typing import Any

from deckwave.echo.detector import Detector
from deckwave.echo.learning.evaluation import (
    held_out_predictions,
    labelled_surveys,
    measure_surveys,
    tabulate,
)
from deckwave.echo.measure.measurement import Measured, SurveyLike
from deckwave.echo.methods.catalogue import DEFAULT_METHOD, Method, NetworkOptions, trainable
from deckwave.errors import InputError
from deckwave.progress import Progress, no_progress


def _held_out(
    method: Method, measured: Measured, seed: int, device: str, progress: Progress
) -> dict[str, Any]:
    try:
        marks = held_out_predictions(method, measured, "deck", range(seed, seed + 1), device, progress)
    except InputError:
        return {"split": "none: too few labelled decks to hold one out"}
    decks, overall = tabulate(marks)
    _, alone = tabulate(marks.assign(p_defect=marks["p_hit"]))
    return {
        "split": "each deck held out in turn",
        "decks": json.loads(decks.set_index("deck").to_json(orient="index", double_precision=3)),
        "mean_by_p_hit_alone": json.loads(
            alone.set_index("statistic").loc["mean"].to_json(double_precision=3)
        ),
        "mean": json.loads(overall.set_index("statistic").loc["mean"].to_json(double_precision=3)),
    }


def train(
    surveys: SurveyLike | Sequence[SurveyLike],
    *,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    credits: Sequence[str] = (),
    epochs: int | None = None,
    mode: str | None = None,
    weights: str | PathLike[str] | None = None,
    window: str | None = None,
    device: str = "auto",
    progress: Progress = no_progress,
) -> Detector:
    """Fit a method to every labelled hit, and return its detector; `.save(path)` writes the model.

    The model's card records the decks, `credits` for the data, and the figures with each deck held out; a
    network is trained once, and its card has the figures of the fifth that calibrated it. Hits that cannot
    be read or scored are left out, with a warning.

    The networks take `epochs` (by default the paper's) and `window` (`impact` or `record`). `scalogram-cnn`
    also takes `mode` (`scratch`, `fine-tune` or `last-layer`) and `weights` (a safetensors file or a hub name).
    """
    options = NetworkOptions(epochs, [mode] if mode else [], weights, window)
    (chosen,) = options.variants(trainable(method))
    options.check_used([method])
    opened = labelled_surveys(surveys)
    chosen = chosen.prepared(opened, device)
    measured = measure_surveys(opened, chosen, progress)
    for message in measured.warnings:
        warnings.warn(message, stacklevel=2)
    trained = chosen.fit(measured, seed, device, progress)
    used = measured.labelled
    trained.card = {
        "trained_on": {
            "decks": list(measured.hits["deck"][used].unique()),
            "hits": int(used.sum()),
            "defects": int(measured.is_defect[used].sum()),
            "unreadable": int((measured.errors != "").sum()),
            "seed": seed,
        },
        "credits": list(credits),
        "held_out": trained.card.get("held_out") or _held_out(chosen, measured, seed, device, progress),
        **trained.card,
    }
    return chosen.detector(trained, device)
