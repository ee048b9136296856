"""The rows that a researcher's own model is trained and tested on."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.echo.flags import Flag, flagged
from deckwave.echo.learning.labelled import labelled_surveys, measure_surveys
from deckwave.echo.measure.front_end import FrontEnd
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.measure.measuring import SurveyLike
from deckwave.echo.verdicts.comparison import FEWEST_HITS_TO_LEARN, compare
from deckwave.echo.verdicts.odds import Odds
from deckwave.errors import choose
from deckwave.notices import Notice
from deckwave.progress import Progress, no_progress


@dataclass(frozen=True)
class Inputs:
    name: str
    width: int
    front_end_name: str

    @property
    def front_end(self) -> FrontEnd:
        return FrontEnd(self.front_end_name)

    def prepare(self, labelled: Measurements) -> Measurements:
        """A hit with no row gets NaN but stays in the folds, so that they are those of every other method."""
        if self.name != "signs":
            return labelled
        compared, notices = compare(labelled), list(labelled.notices)
        has_signs = compared.found["scorable"] & ~flagged(compared.found["flags"], Flag.NO_REFERENCE)
        if left_out := (labelled.labelled & ~has_signs).sum():
            sentence = (
                f"{left_out} labelled hits have no signs and will be left out: they made no contact, or "
                f"their deck has under {FEWEST_HITS_TO_LEARN} hits of their thickness to learn a reference from"
            )
            notices.append(Notice(sentence, "left_out"))
        signs = np.where(has_signs[:, None], compared.inputs[:, : self.width], np.float32("nan"))
        return replace(labelled, inputs=signs, notices=tuple(notices))


INPUTS = {
    inputs.name: inputs
    for inputs in [
        Inputs("signs", 3, "signature"),
        Inputs("paper-features", 25, "paper-features"),
        Inputs("bands", 72, "signature"),
        Inputs("waveform", 512, "waveform"),
    ]
}


def named_inputs(name: str) -> Inputs:
    return INPUTS[choose(name, list(INPUTS), "inputs")]


def usable(labelled: Measurements) -> NDArray[np.bool_]:
    """Return which hits have both a label and a row."""
    return np.asarray(labelled.labelled & np.isfinite(labelled.inputs).all(axis=1))


def odds_of_rows(
    predict: Callable[[NDArray[np.float32]], NDArray[np.float64]], labelled: Measurements
) -> Odds:
    p_hit, has_row = np.full(len(labelled), np.nan), usable(labelled)
    if has_row.any():
        p_hit[has_row] = predict(labelled.inputs[has_row])
    return Odds(p_hit)


def labelled_inputs(
    surveys: SurveyLike | Sequence[SurveyLike], inputs: str, *, progress: Progress = no_progress
) -> tuple[NDArray[np.float32], pd.DataFrame]:
    """Return the very rows that `evaluate` gives a model of your own, and the table of their hits.

    `inputs` is `signs`, `paper-features`, `bands` or `waveform`. The table has each hit's `label`, `deck`
    and place. Hits with no label are left out, and so, with a warning, are those that cannot be scored.

    >>> rows, hits = dw.echo.labelled_inputs(dw.echo.simulate("sim", hits=20, samples=1024), "bands")
    >>> rows.shape, len(hits)
    ((20, 72), 20)
    """
    chosen = named_inputs(inputs)
    labelled = chosen.prepare(measure_surveys(labelled_surveys(surveys), chosen.front_end, progress))
    for notice in labelled.notices:
        warnings.warn(notice, stacklevel=2)
    kept = labelled.take(usable(labelled))
    return kept.inputs, kept.hits
