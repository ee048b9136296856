"""The default detector: each hit against its own deck's sound concrete, then with its neighbours."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo import physics
from deckwave.echo.detector import Judgement, ModelDetector
from deckwave.echo.measure.measurement import FLAG_BITS, Measured
from deckwave.echo.verdicts.comparison import TRAITS, Compared, Section, compare, traits
from deckwave.echo.verdicts.neighbours import Neighbourhoods, neighbourhoods
from deckwave.errors import ModelError
from deckwave.models.file import ModelFile, naming_model

MODES = np.array(["", "thickness", "flexural", "flexural+thickness"], object)
GRADES = np.array(["", "good", "fair", "poor", "serious"], object)
DEPTHS_AGREE = 0.12
REPEATS_DISAGREE = 0.4
ISOLATED_P_HIT = 0.75
# A reference that is partly delaminated errs one way only, and by more than was seen in training.
UNCERTAIN_SHIFTS = 2


def logit(probability: Any) -> NDArray[Any]:
    clipped = np.clip(probability, 1e-6, 1 - 1e-6)
    return np.asarray(np.log(clipped / (1 - clipped)))


def sigmoid(logits: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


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


class RelativeDetector(ModelDetector):
    _takes_reference = True

    def __init__(self, model: ModelFile, device: str) -> None:
        super().__init__(model, device)
        with naming_model(model.name):
            self._pooling, self._shift, self._traits = (
                np.array(model.core.numbers(key)) for key in ("pooling", "interval_logit", "trait_ranges")
            )
            if (len(self._pooling), len(self._shift), len(self._traits)) != (3, 1, 2 * len(TRAITS)):
                raise ModelError("it is damaged: its settings are incomplete")

    def _model_inputs(
        self,
        found: NDArray[Any],
        measured: NDArray[np.float32],
        reference: _core.Reference | None,
        thickness_hz: float,
    ) -> NDArray[np.float32]:
        compared, inputs = _core.compare(np.nan_to_num(measured), reference, thickness_hz)
        found["flags"] |= compared["flags"] * found["scorable"]
        found["scorable"] &= compared["scorable"]
        return inputs

    def _judge(self, measured: Measured, reference: _core.Reference | None = None) -> Judgement:
        compared, near = compare(measured, reference), neighbourhoods(measured)
        flags = compared.found["flags"].copy()
        p_hit = self._predict(compared.inputs, compared.found["scorable"])
        by_physics = flags & FLAG_BITS["no_reference"] > 0
        logits = logit(p_hit)
        pooled = np.where(by_physics, near.at_points(logits)[near.point], near.pooled(logits, self._pooling))
        p_defect, p_low, p_high = (sigmoid(pooled + side * self._shift) for side in (0, -1, 1))
        for section in (section for section in compared.sections if section.uncertain):
            p_high[section.rows] = sigmoid(pooled[section.rows] + UNCERTAIN_SHIFTS * self._shift)

        # Against a reference that may be delaminated itself, nothing is confidently sound.
        doubtful = (flags & FLAG_BITS["doubtful_reference"] > 0) & (p_defect < self.threshold)
        p_defect[doubtful] = 0.9 * self.threshold + 0.1 * p_defect[doubtful]
        scored = ~np.isnan(p_defect)
        p_high[doubtful | by_physics], p_low[by_physics] = 1, 0

        is_defect = p_defect >= self.threshold
        repeats = pd.Series(p_hit).groupby(near.point)
        lowest, highest = repeats.transform("min").to_numpy(), repeats.transform("max").to_numpy()
        disagree = (
            (highest - lowest > REPEATS_DISAGREE) & (lowest < self.threshold) & (highest >= self.threshold)
        )
        flags[disagree] |= FLAG_BITS["repeats_disagree"]
        flags[(p_hit > ISOLATED_P_HIT) & ~is_defect & ~disagree] |= FLAG_BITS["isolated"]

        columns = {
            "p_low": p_low,
            "p_high": p_high,
            **self._physics(measured, compared, near, scored, is_defect),
        }
        judged = Judgement(
            p_hit, p_defect, list(self._model.card.get("doubts", [])), flags=flags, columns=columns
        )
        for section in compared.sections:
            judged.warnings += [f"deck {section.deck}: {text}" for text in self._doubts(measured, section)]
            notes = judged.decks.setdefault(section.deck, {"references": []})
            notes["references"].append(self._describe(measured, section))
        return judged

    @staticmethod
    def _physics(
        measured: Measured,
        compared: Compared,
        near: Neighbourhoods,
        scored: NDArray[Any],
        is_defect: NDArray[Any],
    ) -> dict[str, Any]:
        found = compared.found
        thickness_hz = physics.stated_thickness_hz(measured.hits)
        speed_m_s = measured.hits["wave_speed_m_s"].to_numpy(copy=True)
        for section in compared.sections:
            if section.reference and not section.reference.doubtful:
                thickness_hz[section.rows] = section.reference.thickness_hz
                unknown = section.rows[np.isnan(speed_m_s[section.rows])]
                speed_m_s[unknown] = physics.wave_speed_m_s(
                    measured.hits["thickness_m"].to_numpy()[unknown], thickness_hz[unknown]
                )
        reflector_hz = _supported(np.where(is_defect, found["reflector_hz"], np.nan), near)
        mode = np.where(is_defect, found["mode_if_defect"], found["mode_if_sound"])
        mode[(MODES[mode] == "flexural+thickness") & np.isnan(reflector_hz)] = list(MODES).index("flexural")
        return {
            "mode": MODES[mode * scored],
            "grade": GRADES[np.where(is_defect, found["grade_if_defect"], found["grade_if_sound"]) * scored],
            "depth_m": physics.depth_m(reflector_hz, speed_m_s),
            "thickness_hz": thickness_hz,
        }

    def _doubts(self, measured: Measured, section: Section) -> list[str]:
        if not section.reference:
            return section.warnings
        low, high = self._traits.reshape(2, -1)
        values = traits(measured, section)
        odd = np.array(TRAITS)[(values < low) | (values > high)]
        unlike = f"unlike anything the model was trained on ({', '.join(odd)}), so check its verdicts on site"
        return section.warnings + [unlike] * (len(odd) > 0)

    @staticmethod
    def _describe(measured: Measured, section: Section) -> dict[str, Any]:
        facts: dict[str, Any] = {"source": section.source, "hits_scored": len(section.rows)}
        if reference := section.reference:
            facts |= {
                "sound_hits": reference.sound_hits,
                "doubtful": reference.doubtful,
                "thickness_hz": reference.thickness_hz,
                "ring_db": [round(level_db, 2) for level_db in reference.ring_db],
            }
            thickness_m = measured.hits["thickness_m"].iloc[section.rows].median()
            facts["implied_wave_speed_m_s"] = physics.wave_speed_m_s(thickness_m, reference.thickness_hz)
        return facts
