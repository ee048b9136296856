"""What sound concrete sounds like, learnt from a known sound area and kept for later scans."""

from __future__ import annotations

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from deckwave import _core
from deckwave.echo.measure.measurement import SurveyLike, as_survey, measure_survey
from deckwave.echo.physics import stated_thickness_hz
from deckwave.echo.survey.reading import read_survey
from deckwave.errors import InputError, ModelError
from deckwave.io.files import naming
from deckwave.io.output import FileKind
from deckwave.progress import Progress, no_progress

_MAX_FILE_BYTES = 1 << 16


def _head(path: Path) -> bytes:
    with naming(path), path.open("rb") as file:
        return file.read(_MAX_FILE_BYTES)


REFERENCE_FILE = FileKind("a saved reference", lambda path: _head(path).startswith(_core.REFERENCE_MAGIC))


class Reference:
    """Sound concrete on one deck, through one instrument at one gain.

    Attributes:
        hits: how many hits it rests on.
        thickness_hz: their thickness frequency; NaN if they show none.
    """

    def __init__(self, core: _core.Reference) -> None:
        self._core = core
        self.hits = core.sound_hits
        self.thickness_hz = core.thickness_hz

    @classmethod
    def learn(cls, survey: SurveyLike, *, progress: Progress = no_progress) -> Reference:
        """Learn from at least five hits on a sound area. Any that are labelled or sound defective are left out."""
        survey = as_survey(survey)
        measured = measure_survey(survey, _core.FrontEnd("signature"), progress)
        sound = measured.take(measured.scorable & ~measured.is_defect)
        stated_hz = stated_thickness_hz(sound.hits)
        thickness_hz = np.nanmedian(stated_hz) if np.isfinite(stated_hz).any() else np.nan
        with naming(survey.source):
            core = _core.Reference.learn(sound.inputs, sound.found["flags"], thickness_hz)
        doubts = [*measured.warnings, *(error for error in dict.fromkeys(measured.errors) if error)]
        if sound.hits["deck"].nunique() > 1:
            doubts.append(f"{survey.source}: its decks were learnt as one; a reference suits a single deck")
        if core.doubtful:
            doubts.append(
                f"{survey.source}: no sound reference was found: these hits do not ring like sound concrete"
            )
        for doubt in doubts:
            warnings.warn(doubt, stacklevel=2)
        return cls(core)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Reference:
        try:
            return cls(_core.Reference(_head(Path(path))))
        except ModelError as error:
            raise InputError(f"{path}: cannot use this reference: {error}") from None

    def save(self, path: str | PathLike[str]) -> None:
        REFERENCE_FILE.save(Path(path), lambda draft: draft.write_bytes(self._core.to_text().encode()))


def open_reference(
    path: Path | None, stated: dict[str, Any], progress: Progress = no_progress
) -> Reference | None:
    """Load a saved reference, or learn one from a survey that `stated` gives `read_survey`'s options for."""
    if path is None:
        return None
    if path.is_file() and _head(path).startswith(_core.REFERENCE_MAGIC):
        return Reference.load(path)
    return Reference.learn(read_survey(path, **stated), progress=progress)
