"""Dividing labelled hits into folds, and predicting those that each fold holds out."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.echo.detector import Detector
from deckwave.echo.learning.own_inputs import usable
from deckwave.echo.measure.measurement import Measured
from deckwave.echo.methods.catalogue import Method
from deckwave.errors import InputError
from deckwave.progress import Progress

if TYPE_CHECKING:
    from deckwave.echo.learning.own_estimator import OwnEstimator
    from deckwave.echo.learning.own_onnx import OwnOnnx

OwnModel: TypeAlias = "OwnEstimator | OwnOnnx"
Subject: TypeAlias = "Method | Detector | OwnModel"

# The paper trains on 421 of its 546 defects, and as many sound hits.
PAPER_TRAINING_SHARE = 421 / 546
# More decks are held out several at a time, or the work would grow as their square.
MOST_DECK_FOLDS = 10
_PLACE_AND_LABEL = ["deck", "grid", "x_m", "y_m", "label"]


@dataclass(frozen=True)
class _Fold:
    """Whose labels are learnt from, which rows are scanned together, and which of those are marked."""

    training: Measured
    scanned: NDArray[np.intp]
    tested: NDArray[np.bool_]
    seed: int


def _deck_folds(measured: Measured, seed: int) -> Iterator[_Fold]:
    decks = [rows for rows in measured.groups("deck").values() if measured.labelled[rows].any()]
    for first in range(min(len(decks), MOST_DECK_FOLDS)):
        rows = np.concatenate(decks[first::MOST_DECK_FOLDS])
        others = np.setdiff1d(np.arange(len(measured.hits)), rows)
        yield _Fold(measured.take(others), rows, measured.labelled[rows], seed)


def _paper_folds(measured: Measured, seeds: range) -> Iterator[_Fold]:
    classes = [np.flatnonzero(measured.labelled & (measured.is_defect == label)) for label in (True, False)]
    each = int(PAPER_TRAINING_SHARE * min(map(len, classes)))
    for seed in seeds:
        random = np.random.default_rng(seed)
        chosen = np.zeros(len(measured.hits), bool)
        for rows in classes:
            chosen[random.choice(rows, each, replace=False)] = True
        hits = measured.hits.assign(label=measured.hits["label"].where(chosen, ""))
        yield _Fold(replace(measured, hits=hits), np.arange(len(hits)), measured.labelled & ~chosen, seed)


def _test_fold(
    subject: Method | Detector, measured: Measured, fold: _Fold, device: str, progress: Progress
) -> pd.DataFrame:
    rows, tested, training_s = fold.scanned, fold.tested, np.nan
    if isinstance(subject, Method):
        started = time.perf_counter()
        trained = subject.fit(fold.training, fold.seed, device, progress)
        training_s = time.perf_counter() - started
        detector = subject.detector(trained, device)
        if subject.recipe:  # a network is slow, and needs no hit's neighbours
            rows, tested = rows[tested], tested[tested]
        scanned = measured.take(rows).reduced(detector._reduce)
    else:
        detector, scanned = subject, measured.take(rows)
    judged = detector._judge(scanned)
    marks = scanned.hits[_PLACE_AND_LABEL].assign(
        row=rows,
        seed=fold.seed,
        p_hit=judged.p_hit,
        p_defect=judged.p_defect,
        threshold=detector.threshold,
        training_s=training_s,
        model_mb=detector.describe().get("size_bytes", np.nan) / 1e6,
        runtime=detector.runtime,
        **judged.columns,
    )
    return marks[tested & ~np.isnan(judged.p_defect)]


def _test_own_fold(model: OwnModel, measured: Measured, fold: _Fold) -> pd.DataFrame:
    started = time.perf_counter()
    fitted = model.fitted(fold.training, fold.seed)
    training_s = time.perf_counter() - started if model.learns else np.nan
    rows = fold.scanned[fold.tested & usable(measured)[fold.scanned]]
    p_hit = fitted.predict(measured.inputs[rows]) if len(rows) else np.empty(0)
    return (
        measured.hits[_PLACE_AND_LABEL]
        .iloc[rows]
        .assign(
            row=rows,
            seed=fold.seed,
            p_hit=p_hit,
            p_defect=p_hit,
            threshold=fitted.threshold,
            training_s=training_s,
            model_mb=fitted.size_bytes / 1e6,
            runtime=fitted.runtime,
        )
    )


def held_out_predictions(
    subject: Subject, measured: Measured, split: str, seeds: range, device: str, progress: Progress
) -> pd.DataFrame:
    """Return a row for each tested hit of each fold."""
    decks = measured.hits["deck"][measured.labelled].nunique()
    learns = isinstance(subject, Method) or (not isinstance(subject, Detector) and subject.learns)
    if split == "deck" and learns and decks < 2:
        raise InputError("holding a deck out needs two labelled decks or more; add one, or use --split paper")
    stage = f"Testing {subject.method if isinstance(subject, Detector) else subject.title}"
    parts = []
    for fold in _deck_folds(measured, seeds[0]) if split == "deck" else _paper_folds(measured, seeds):
        parts.append(
            _test_fold(subject, measured, fold, device, progress)
            if isinstance(subject, Method | Detector)
            else _test_own_fold(subject, measured, fold)
        )
        progress(stage, len(parts), min(decks, MOST_DECK_FOLDS) if split == "deck" else len(seeds))
    if not sum(map(len, parts)):
        raise InputError("no labelled hit could be scored")
    return pd.concat(parts, ignore_index=True)
