"""Dividing labelled hits into folds, and predicting those that each fold holds out."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.echo.learning.learners import Learner
from deckwave.echo.measure.front_end import FrontEnd
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.methods.model import ModelMethod
from deckwave.echo.methods.protocol import Method, odds_by, runtime_of
from deckwave.errors import InputError
from deckwave.progress import Progress

# The paper trains on 421 of its 546 defects, and as many sound hits.
PAPER_TRAINING_SHARE = 421 / 546
# More decks are held out several at a time, or the work would grow as their square.
MOST_DECK_FOLDS = 10


@dataclass(frozen=True)
class Subject:
    """What is tested: a finished method, or what fits one afresh to each fold's training hits and seed.

    Attributes:
        judges_alone: it needs no hit's neighbours, so only the tested hits are put to it.
        prepare: turns the front end's output into its inputs, once for all folds.
    """

    title: str
    front_end: FrontEnd
    method: Method | Callable[[Measurements, int, Progress], Method]
    judges_alone: bool = False
    prepare: Callable[[Measurements], Measurements] = lambda measurements: measurements

    @classmethod
    def of(cls, learner: Learner) -> Subject:
        def fit(training: Measurements, seed: int, progress: Progress) -> Method:
            return learner.method(learner.train(training, seed, progress))

        return cls(learner.title, learner.front_end, fit, judges_alone=bool(learner.recipe))


@dataclass(frozen=True)
class _Fold:
    """Whose labels are learnt from, which hits are scanned together, and which of those are marked."""

    training: Measurements
    scanned: NDArray[np.intp]
    tested: NDArray[np.bool_]
    seed: int


def _deck_folds(labelled: Measurements, seed: int) -> Iterator[_Fold]:
    decks = [hits for hits in labelled.groups("deck").values() if labelled.labelled[hits].any()]
    for first in range(min(len(decks), MOST_DECK_FOLDS)):
        hits = np.concatenate(decks[first::MOST_DECK_FOLDS])
        others = np.setdiff1d(np.arange(len(labelled)), hits)
        yield _Fold(labelled.take(others), hits, labelled.labelled[hits], seed)


def _paper_folds(labelled: Measurements, seeds: range) -> Iterator[_Fold]:
    classes = [np.flatnonzero(labelled.labelled & (labelled.is_defect == label)) for label in (True, False)]
    each = int(PAPER_TRAINING_SHARE * min(map(len, classes)))
    for seed in seeds:
        random = np.random.default_rng(seed)
        chosen = np.zeros(len(labelled), bool)
        for hits in classes:
            chosen[random.choice(hits, each, replace=False)] = True
        training = labelled.with_hits(labelled.hits.assign(label=labelled.hits["label"].where(chosen, "")))
        yield _Fold(training, np.arange(len(labelled)), labelled.labelled & ~chosen, seed)


def _test_fold(subject: Subject, labelled: Measurements, fold: _Fold, progress: Progress) -> pd.DataFrame:
    hits, tested = fold.scanned, fold.tested
    if subject.judges_alone:
        hits, tested = hits[tested], tested[tested]
    scanned, method, training_s = labelled.take(hits), subject.method, np.nan
    if not isinstance(method, Method):
        started_s = time.perf_counter()
        method = method(fold.training, fold.seed, progress)
        training_s = time.perf_counter() - started_s
        scanned = scanned.reduced(method.front_end.reduce)
    odds = odds_by(method, scanned)
    size_bytes = (
        len(method.model.content)
        if isinstance(method, ModelMethod)
        else getattr(method, "size_bytes", np.nan)
    )
    marks = scanned.hits[["deck", "grid", "x_m", "y_m", "label"]].assign(
        row=hits,
        seed=fold.seed,
        p_hit=odds.p_hit,
        p_defect=odds.deciding,
        threshold=method.threshold,
        training_s=training_s,
        model_mb=size_bytes / 1e6,
        runtime=runtime_of(method),
        **odds.columns,
    )
    return marks[tested & ~np.isnan(odds.deciding)]


def held_out_predictions(
    subject: Subject, labelled: Measurements, split: str, seeds: range, progress: Progress
) -> pd.DataFrame:
    """Return a row for each tested hit of each fold."""
    decks = labelled.hits["deck"][labelled.labelled].nunique()
    if split == "deck" and decks < 2 and not isinstance(subject.method, Method):
        raise InputError("holding a deck out needs two labelled decks or more; add one, or use --split paper")
    parts, total = [], min(decks, MOST_DECK_FOLDS) if split == "deck" else len(seeds)
    for fold in _deck_folds(labelled, seeds[0]) if split == "deck" else _paper_folds(labelled, seeds):
        parts.append(_test_fold(subject, labelled, fold, progress))
        progress(f"Testing {subject.title}", len(parts), total)
    if not sum(map(len, parts)):
        raise InputError("no labelled hit could be scored")
    return pd.concat(parts, ignore_index=True)
