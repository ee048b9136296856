"""The rows that a researcher's own model is trained and tested on."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.learning.labelled import labelled_surveys, measure_surveys
from deckwave.echo.learning.recipe import IMPACT_RATE_HZ, IMPACT_S
from deckwave.echo.measure.measurement import FLAG_BITS, Measured, SurveyLike
from deckwave.echo.survey.reading import Survey
from deckwave.echo.verdicts.comparison import FEWEST_HITS_TO_LEARN, compare
from deckwave.errors import choose
from deckwave.progress import Progress, no_progress

_IMPACT_SAMPLES = round(IMPACT_S * IMPACT_RATE_HZ)


@dataclass(frozen=True)
class Inputs:
    name: str
    width: int
    front_end: str
    settings: tuple[float, ...] = ()

    @property
    def _front_end(self) -> _core.FrontEnd:
        return _core.FrontEnd(self.front_end, list(self.settings))

    _reduce = None

    def measure(self, surveys: list[Survey], progress: Progress) -> Measured:
        """A hit with no row gets NaN but stays in the folds, so that they are those of every other method."""
        measured = measure_surveys(surveys, self, progress)
        if self.name != "signs":
            return measured
        compared = compare(measured)
        has_signs = compared.found["scorable"] & (compared.found["flags"] & FLAG_BITS["no_reference"] == 0)
        notes = list(measured.warnings)
        if left_out := (measured.labelled & ~has_signs).sum():
            notes.append(
                f"{left_out} labelled hits have no signs and will be left out: they made no contact, or "
                f"their deck has under {FEWEST_HITS_TO_LEARN} hits of their thickness to learn a reference from"
            )
        signs = np.where(has_signs[:, None], compared.inputs[:, : self.width], np.float32("nan"))
        return replace(measured, inputs=signs, warnings=tuple(notes))


INPUTS = {
    inputs.name: inputs
    for inputs in [
        Inputs("signs", 3, "signature"),
        Inputs("paper-features", 25, "paper-features"),
        Inputs("bands", 72, "signature"),
        Inputs("waveform", _IMPACT_SAMPLES, "waveform", (_IMPACT_SAMPLES, IMPACT_RATE_HZ, 0)),
    ]
}


def named_inputs(name: str) -> Inputs:
    return INPUTS[choose(name, list(INPUTS), "inputs")]


def usable(measured: Measured) -> NDArray[np.bool_]:
    """Return which hits have both a label and a row."""
    return np.asarray(measured.labelled & np.isfinite(measured.inputs).all(axis=1))


def labelled_inputs(
    surveys: SurveyLike | Sequence[SurveyLike], inputs: str, *, progress: Progress = no_progress
) -> tuple[NDArray[np.float32], pd.DataFrame]:
    """Return the very rows that `evaluate` gives a model of your own, and the table of their hits.

    `inputs` is `signs`, `paper-features`, `bands` or `waveform`. The table has each hit's `label`, `deck`
    and place. Hits with no label are left out, and so, with a warning, are those that cannot be scored.
    """
    measured = named_inputs(inputs).measure(labelled_surveys(surveys), progress)
    for message in measured.warnings:
        warnings.warn(message, stacklevel=2)
    kept = measured.take(np.flatnonzero(usable(measured)))
    return kept.inputs, kept.hits
