"""The default method: each hit against its own deck's sound concrete, then with its neighbours."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.flags import Flag, flagged
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.methods.model import ModelMethod
from deckwave.echo.physics import stated_thickness_hz
from deckwave.echo.verdicts.comparison import TRAITS, Compared, Section, compare, traits
from deckwave.echo.verdicts.neighbours import Neighbourhoods, neighbourhoods
from deckwave.echo.verdicts.odds import Odds, logit, sigmoid
from deckwave.echo.verdicts.reference import Reference
from deckwave.echo.verdicts.summary import ReferenceSummary
from deckwave.errors import ModelError
from deckwave.models.file import ModelFile, naming_model
from deckwave.notices import Notice

MODES = np.array(["", "thickness", "flexural", "flexural+thickness"], object)
GRADES = np.array(["", "good", "fair", "poor", "serious"], object)
DEPTHS_AGREE = 0.12
REPEATS_DISAGREE = 0.4
ISOLATED_P_HIT = 0.75
# A reference that is partly delaminated errs one way only, and by more than was seen in training.
UNCERTAIN_SHIFTS = 2


def _supported(reflector_hz: NDArray[Any], near: Neighbourhoods) -> NDArray[Any]:
    """Keep a reflector's peak only if a whole block of neighbours, bar one, hears the same.

    A plate's higher flexural modes look like a reflector too, but change from point to point.
    """
    at_points = near.at_points(reflector_hz)
    heard, agreeing = ~np.isnan(at_points), np.zeros(len(at_points), np.intp)
    ratios = np.append(at_points, np.nan)[near.blocks[heard]] / at_points[heard, None, None]
    agreeing[heard] = (np.abs(ratios - 1) < DEPTHS_AGREE).sum(axis=2).max(axis=1)
    needed = np.where(near.trust > 0, np.minimum(near.block_size, 2), 0)
    return np.where((agreeing >= needed)[near.point], reflector_hz, np.nan)


class RelativeMethod(ModelMethod):
    takes_reference = True

    def __init__(self, model: ModelFile, device: str) -> None:
        super().__init__(model, device)
        with naming_model(model.name):
            self._pooling, self._shift, self._traits = (
                np.array(model.core.numbers(key)) for key in ("pooling", "interval_logit", "trait_ranges")
            )
            if (len(self._pooling), len(self._shift), len(self._traits)) != (3, 1, 2 * len(TRAITS)):
                raise ModelError("it is damaged: its settings are incomplete")

    def model_inputs(
        self,
        found: NDArray[Any],
        inputs: NDArray[np.float32],
        reference: Reference | None,
        thickness_hz: float,
    ) -> NDArray[np.float32]:
        sound = reference.core if reference else None
        compared, signs = _core.compare(np.nan_to_num(inputs), sound, thickness_hz)
        found["flags"] |= np.where(found["scorable"], compared["flags"], 0)
        found["scorable"] &= compared["scorable"]
        return signs

    def judge(self, measurements: Measurements, reference: Reference | None) -> Odds:
        compared, near = compare(measurements, reference), neighbourhoods(measurements)
        p_hit = self.predict(compared.inputs, compared.found["scorable"])
        p_defect, p_low, p_high = self._with_neighbours(logit(p_hit), compared, near)
        is_defect = p_defect >= self.threshold
        flags = compared.found["flags"] | self._disagreements(p_hit, is_defect, near)
        physics = _physics(measurements, compared, near, ~np.isnan(p_defect), is_defect)

        notices = [Notice(doubt, "model_limit") for doubt in self.model.card.get("doubts", [])]
        references: dict[str, list[ReferenceSummary]] = {}
        for section in compared.sections:
            about_it = [*section.notices, *self._if_unlike_training(measurements, section)]
            notices += [notice.about(f"deck {section.deck}") for notice in about_it]
            references.setdefault(section.deck, []).append(_described(measurements, section))
        return Odds(
            p_hit, p_defect, notices, flags, {"p_low": p_low, "p_high": p_high, **physics}, references
        )

    def _with_neighbours(
        self, logits: NDArray[Any], compared: Compared, near: Neighbourhoods
    ) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Return `p_defect`, `p_low` and `p_high`."""
        by_physics = flagged(compared.found["flags"], Flag.NO_REFERENCE)
        pooled = np.where(by_physics, near.at_points(logits)[near.point], near.pooled(logits, self._pooling))
        p_defect, p_low, p_high = (sigmoid(pooled + side * self._shift) for side in (0, -1, 1))
        for section in (section for section in compared.sections if section.uncertain):
            p_high[section.hits] = sigmoid(pooled[section.hits] + UNCERTAIN_SHIFTS * self._shift)

        # Against a reference that may be delaminated itself, nothing is confidently sound.
        doubtful = flagged(compared.found["flags"], Flag.DOUBTFUL_REFERENCE) & (p_defect < self.threshold)
        p_defect[doubtful] = np.nan
        compared.found["flags"][doubtful] |= np.uint32(Flag.UNDECIDED)
        p_high[doubtful | by_physics], p_low[by_physics] = 1, 0
        return p_defect, p_low, p_high

    def _disagreements(
        self, p_hit: NDArray[Any], is_defect: NDArray[np.bool_], near: Neighbourhoods
    ) -> NDArray[np.uint32]:
        """Flag the hits that their repeats or their neighbours contradict."""
        repeats = pd.Series(p_hit).groupby(near.point)
        lowest, highest = repeats.transform("min").to_numpy(), repeats.transform("max").to_numpy()
        disagree = (
            (highest - lowest > REPEATS_DISAGREE) & (lowest < self.threshold) & (highest >= self.threshold)
        )
        isolated = (p_hit > ISOLATED_P_HIT) & ~is_defect
        return np.select([disagree, isolated], [Flag.REPEATS_DISAGREE, Flag.ISOLATED]).astype(np.uint32)

    def _if_unlike_training(self, measurements: Measurements, section: Section) -> Iterator[Notice]:
        if section.reference:
            low, high = self._traits.reshape(2, -1)
            values = traits(measurements, section)
            if odd := ", ".join(np.array(TRAITS)[(values < low) | (values > high)]):
                sentence = f"unlike anything the model was trained on ({odd}), so check its verdicts on site"
                yield Notice(sentence, "unlike_training", deck=section.deck)


def _physics(
    measurements: Measurements,
    compared: Compared,
    near: Neighbourhoods,
    is_scored: NDArray[np.bool_],
    is_defect: NDArray[np.bool_],
) -> dict[str, NDArray[Any]]:
    found, thickness_m = compared.found, measurements.hits["thickness_m"].to_numpy()
    thickness_hz = stated_thickness_hz(measurements.hits)
    speed_m_s = measurements.hits["wave_speed_m_s"].to_numpy(copy=True)
    for section in compared.sections:
        if section.reference and not section.reference.doubtful:
            thickness_hz[section.hits] = section.reference.thickness_hz
            unknown = section.hits[np.isnan(speed_m_s[section.hits])]
            speed_m_s[unknown] = _core.implied_wave_speed_m_s(thickness_m[unknown], thickness_hz[unknown])
    reflector_hz = _supported(np.where(is_defect, found["reflector_hz"], np.nan), near)
    mode = np.where(is_defect, found["mode_if_defect"], found["mode_if_sound"])
    mode[(MODES[mode] == "flexural+thickness") & np.isnan(reflector_hz)] = list(MODES).index("flexural")
    grade = np.where(is_defect, found["grade_if_defect"], found["grade_if_sound"])
    return {
        "mode": MODES[np.where(is_scored, mode, 0)],
        "grade": GRADES[np.where(is_scored, grade, 0)],
        "depth_m": _core.echo_depth_m(reflector_hz, speed_m_s),
        "thickness_hz": thickness_hz,
    }


def _described(measurements: Measurements, section: Section) -> ReferenceSummary:
    if not (reference := section.reference):
        return {"source": section.source, "hits_scored": len(section.hits)}
    thickness_m = measurements.hits["thickness_m"].iloc[section.hits].median()
    return {
        "source": section.source,
        "hits_scored": len(section.hits),
        "sound_hits": reference.sound_hits,
        "doubtful": reference.doubtful,
        "thickness_hz": reference.thickness_hz,
        "ring_db": [round(level_db, 2) for level_db in reference.ring_db],
        "implied_wave_speed_m_s": _core.implied_wave_speed_m_s(thickness_m, reference.thickness_hz),
    }
