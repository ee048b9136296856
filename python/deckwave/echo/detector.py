"""What every way of judging hits has in common."""

from __future__ import annotations

import math
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from deckwave import _core
from deckwave.echo.measure.file_measurement import Reduce
from deckwave.echo.measure.measurement import (
    FLAG_BITS,
    Measured,
    SurveyLike,
    as_survey,
    flag_names,
    measure_survey,
)
from deckwave.echo.physics import given_thickness_hz
from deckwave.echo.scan import Scan
from deckwave.echo.survey.reading import Survey
from deckwave.echo.verdicts.reference import Reference
from deckwave.echo.verdicts.summary import summarise
from deckwave.errors import InputError, ModelError
from deckwave.io.output import replacing
from deckwave.models.file import ECHO, ModelFile, naming_model
from deckwave.models.runtime import CoreRunner, OnnxRunner, open_runner
from deckwave.progress import Progress, no_progress

_LIVE_DOUBTS = {
    "no_reference": "with no reference, hits are judged by the physics alone, which is much less reliable",
    "doubtful_reference": "no sound reference was found in the given one: it does not ring like sound concrete",
    "loud": "a hit is far louder than the reference; if the gain has changed, record a new reference",
    "weak": "a hit is far weaker than the reference; hit it again, or if the gain has changed, record a new reference",
}
_ANY_LIVE_DOUBT = sum(FLAG_BITS[name] for name in _LIVE_DOUBTS)
_POOR_HITS = ("no_contact", "weak", "cut_short", "rate_too_low", "double_hit", "early_motion", "duplicate")


@dataclass
class Judgement:
    """The second stage of a scan. Probabilities are NaN for hits that cannot be scored."""

    p_hit: NDArray[np.float64]
    p_defect: NDArray[np.float64]
    warnings: list[str] = field(default_factory=list)
    flags: NDArray[np.uint32] | int = 0
    columns: dict[str, Any] = field(default_factory=dict)
    decks: dict[str, dict[str, Any]] = field(default_factory=dict)


def with_survey_columns(hits: pd.DataFrame, carried: pd.DataFrame) -> pd.DataFrame:
    names = list(hits)
    for name in carried:
        while name in names:
            name = f"survey_{name}"
        names.append(name)
    return pd.concat([hits, carried], axis=1).set_axis(names, axis=1)


class Detector(ABC):
    """Scores hits and surveys. Get one from `load` or `train`.

    Attributes:
        method: the method's name.
        threshold: the probability from which a hit is called a defect.
        runtime: what does the arithmetic, such as the core or ONNX Runtime on CUDA.
    """

    method: str
    threshold: float
    runtime: str
    _front_end: _core.FrontEnd
    _takes_reference = False

    @property
    def _reduce(self) -> Reduce | None:
        """What `_judge` wants in place of the front end's output, if anything."""
        return None

    def scan(
        self, survey: SurveyLike, *, reference: Reference | None = None, progress: Progress = no_progress
    ) -> Scan:
        """Score every hit of a survey. A hit that cannot be read or scored is `unscored`, with its reason.

        Without a `reference`, the default method learns one from each deck's own hits.
        """
        sound = self._checked(reference)
        survey = as_survey(survey)
        measured = measure_survey(survey, self._front_end, progress, self._reduce)
        return self._conclude(survey, measured, sound)

    def _conclude(self, survey: Survey, measured: Measured, sound: _core.Reference | None) -> Scan:
        judged = self._judge(measured, sound)
        flags, is_defect = measured.found["flags"] | judged.flags, judged.p_defect >= self.threshold
        places = ["file", "record", "deck", "grid", "x_m", "y_m"]
        hits = measured.hits[places].assign(
            p_hit=judged.p_hit,
            p_defect=judged.p_defect,
            verdict=np.select([np.isnan(judged.p_defect), is_defect], ["unscored", "defect"], "sound"),
            peak_hz=measured.found["peak_hz"],
            flags=flag_names(flags),
            **judged.columns,
            error=measured.errors,
        )
        hits = with_survey_columns(hits, measured.hits.drop(columns=places))
        doubts = [*measured.warnings, *judged.warnings]
        if (measured.hits["thickness_m"] > 2).any() or (measured.hits["wave_speed_m_s"] < 1000).any():
            doubts.append(
                "a stated thickness is over 2 m, or a wave speed under 1,000 m/s; check their units"
            )
        for name in _POOR_HITS:
            if (share := np.mean(flags & FLAG_BITS[name] > 0)) > 0.25:
                doubts.append(
                    f"{share:.0%} of the hits are flagged {name}; check the instrument and the sample rate"
                )
        about = {"method": self.method, "threshold": self.threshold, "runtime": self.runtime}
        references = {deck: notes["references"] for deck, notes in judged.decks.items()}
        return Scan(hits, summarise(hits, survey, about, doubts, references, "p_low" in judged.columns), survey)

    def score(
        self,
        samples: ArrayLike,
        sample_rate_hz: float,
        *,
        reference: Reference | None = None,
        thickness_m: float = math.nan,
        wave_speed_m_s: float = math.nan,
        threads: int = 0,
    ) -> Any:
        """Return `p_hit` for one record, or an array for a 2-D batch; NaN where a hit cannot be scored.

        The default method needs a `reference`; without one it warns, and falls back on the physics.
        """
        thickness_hz = given_thickness_hz(thickness_m, wave_speed_m_s)
        p_hit, flags = self._score(samples, sample_rate_hz, self._checked(reference), thickness_hz, threads)
        if flags & _ANY_LIVE_DOUBT:
            for doubt in (text for name, text in _LIVE_DOUBTS.items() if flags & FLAG_BITS[name]):
                warnings.warn(doubt, stacklevel=2)
        return p_hit

    def _checked(self, reference: Reference | None) -> _core.Reference | None:
        if reference is None:
            return None
        if not isinstance(reference, Reference):
            raise InputError("the reference must come from Reference.learn or Reference.load")
        if not self._takes_reference:
            raise InputError(f"{self.method} uses no reference; leave it out, or use the relative model")
        return reference._core

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Return the model's card: its data, credits, held-out figures and limits."""

    @abstractmethod
    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one `.onnx` file."""

    @abstractmethod
    def _judge(self, measured: Measured, reference: _core.Reference | None = None) -> Judgement: ...

    @abstractmethod
    def _score(
        self,
        samples: ArrayLike,
        rate_hz: float,
        reference: _core.Reference | None,
        thickness_hz: float,
        threads: int,
    ) -> tuple[Any, int]:
        """Return `p_hit`, and every flag that any of the records raised."""


class ModelDetector(Detector):
    """A trained model that judges each hit by itself."""

    def __init__(self, model: ModelFile, device: str) -> None:
        with naming_model(model.name):
            model.check_task(ECHO)
            self._front_end = _core.FrontEnd(model.core)
        self._model = model
        self._runner = open_runner(model, device)
        if isinstance(self._runner, OnnxRunner) and not model.core.has_evaluator:
            with naming_model(model.name):
                if self._runner.width != self._front_end.output_size:
                    raise ModelError("it is damaged: its graph does not fit its front end")
        self.method = model.metadata["method"]
        self.threshold = model.core.threshold
        self.runtime = self._runner.description

    def _score(
        self,
        samples: ArrayLike,
        rate_hz: float,
        reference: _core.Reference | None,
        thickness_hz: float,
        threads: int,
    ) -> tuple[Any, int]:
        if isinstance(self._runner, CoreRunner):
            return self._model.core.score(self._front_end, reference, samples, rate_hz, thickness_hz, threads)
        found, measured = self._front_end.measure(samples, rate_hz, thickness_hz, threads)
        p_hit = self._predict(self._model_inputs(found, measured, reference, thickness_hz), found["scorable"])
        return p_hit if np.ndim(samples) == 2 else float(p_hit[0]), int(np.bitwise_or.reduce(found["flags"]))

    def _model_inputs(
        self,
        found: NDArray[Any],
        measured: NDArray[np.float32],
        reference: _core.Reference | None,
        thickness_hz: float,
    ) -> NDArray[np.float32]:
        """Turn the front end's output into the model's input, noting in `found` what that reveals."""
        return measured

    def describe(self) -> dict[str, Any]:
        return self._model.describe()

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(Path(path)) as draft:
            draft.write_bytes(self._model.content)

    def _predict(self, inputs: NDArray[np.float32], scorable: NDArray[np.bool_]) -> NDArray[np.float64]:
        p_hit = np.full(len(inputs), np.nan)
        p_hit[scorable] = self._runner.predict(inputs if scorable.all() else inputs[scorable])
        return p_hit

    def _judge(self, measured: Measured, reference: _core.Reference | None = None) -> Judgement:
        p_hit = self._predict(measured.inputs, measured.scorable)
        return Judgement(p_hit, p_hit, self._limits(measured, measured.inputs))

    def _limits(self, measured: Measured, traits: NDArray[Any]) -> list[str]:
        """Return the card's limits, and name the decks whose typical hit is outside the range trained on."""
        ranges = self._model.card.get("input_ranges")
        doubts = list(self._model.card.get("limits", []))
        for deck, rows in measured.groups("deck").items():
            inputs = traits[rows[measured.scorable[rows]]]
            if ranges and len(inputs):
                typical = np.median(inputs, axis=0)
                if np.shape(ranges) != (2, len(typical)):
                    raise ModelError(
                        f"{self._model.name}: it is damaged: its input ranges do not fit its inputs"
                    )
                if outside := np.sum((typical < ranges[0]) | (typical > ranges[1])):
                    doubts.append(
                        f"deck {deck} is unlike the model's training data ({outside} of {len(typical)} "
                        "inputs are out of range), so do not rely on its verdicts"
                    )
        return doubts
