"""Opening labelled surveys, and measuring them as one set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.measure.file_measurement import Reduce
from deckwave.echo.measure.measurement import Measured, SurveyLike, as_survey, measure_survey
from deckwave.echo.survey.reading import Survey
from deckwave.errors import InputError
from deckwave.progress import Progress

FEWEST_OF_A_LABEL = 5


class HasFrontEnd(Protocol):
    @property
    def _front_end(self) -> _core.FrontEnd: ...

    @property
    def _reduce(self) -> Reduce | None: ...


def labelled_surveys(surveys: SurveyLike | Sequence[SurveyLike]) -> list[Survey]:
    listed = surveys if isinstance(surveys, Sequence) and not isinstance(surveys, str) else [surveys]
    opened = [as_survey(survey) for survey in listed]
    if not opened or len({survey.source.resolve() for survey in opened}) < len(opened):
        raise InputError("give at least one survey, and each only once")
    for survey in opened:
        if not (survey.hits["label"] != "").any():
            raise InputError(f"{survey.source}: has no labels; add a 'label' column of 'sound' and 'defect'")
    return opened


def measure_surveys(surveys: list[Survey], subject: HasFrontEnd, progress: Progress) -> Measured:
    """Measure surveys as one set. Decks of different surveys stay apart, even under one name."""
    uses = Counter(deck for survey in surveys for deck in set(survey.hits["deck"]))
    parts = []
    for survey in surveys:
        part = measure_survey(survey, subject._front_end, progress, subject._reduce)
        part.hits["deck"] = [
            f"{survey.source}:{deck}" if uses[deck] > 1 else deck for deck in part.hits["deck"]
        ]
        if left_out := (~part.scorable).sum():
            reason = next((f" (first: {error})" for error in part.errors if error), "")
            note = f"{survey.source}: {left_out} of its hits cannot be scored and will be left out{reason}"
            part = replace(part, warnings=(*part.warnings, note))
        parts.append(part)
    return Measured.join(parts)


def check_both_labels(is_defect: NDArray[np.bool_]) -> None:
    for label, count in (("defect", is_defect.sum()), ("sound", (~is_defect).sum())):
        if count < FEWEST_OF_A_LABEL:
            raise InputError(
                f"training needs at least {FEWEST_OF_A_LABEL} usable hits labelled '{label}' and has {count}"
            )
