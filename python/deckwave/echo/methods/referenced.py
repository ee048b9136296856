"""What the methods share that set each hit beside its deck's sound concrete, and then beside its neighbours."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.flags import Flag
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.methods.model import ModelMethod
from deckwave.echo.physics import stated_thickness_hz
from deckwave.echo.verdicts.comparison import TRAITS, Compared, Section, compare, traits
from deckwave.echo.verdicts.neighbours import Neighbourhoods, neighbourhoods
from deckwave.echo.verdicts.odds import Odds, sigmoid
from deckwave.echo.verdicts.reference import Reference
from deckwave.echo.verdicts.summary import ReferenceSummary
from deckwave.echo.verdicts.zones import stated_names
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


@dataclass(frozen=True)
class Weighed:
    """`logits` are with neighbours, and NaN where a hit is undecided. `at_depth` is a network's log odds."""

    p_hit: NDArray[Any]
    logits: NDArray[Any]
    at_depth: NDArray[Any] | None = None


@dataclass(frozen=True)
class Called:
    """Hits with their verdicts, from which the physics is reported."""

    measurements: Measurements
    compared: Compared
    near: Neighbourhoods
    weighed: Weighed
    is_defect: NDArray[np.bool_]

    def plates(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Return each hit's thickness, its frequency and the wave speed: as stated, mended by what is heard."""
        hits = self.measurements.hits
        thickness_m, speed_m_s = (
            hits[name].to_numpy(copy=True) for name in ("thickness_m", "wave_speed_m_s")
        )
        thickness_hz = np.full(len(hits), np.nan)
        for section in self.compared.sections:
            thickness_m[section.hits] *= section.zone.thickness_ratio
            thickness_hz[section.hits] = section.thickness_hz
            if section.reference and section.has_sound_reference and section.reference.thickness_hz > 0:
                thickness_hz[section.hits] = section.reference.thickness_hz
                unknown = section.hits[np.isnan(speed_m_s[section.hits])]
                speed_m_s[unknown] = _core.implied_wave_speed_m_s(thickness_m[unknown], thickness_hz[unknown])
        return (
            thickness_m,
            np.where(np.isnan(thickness_hz), stated_thickness_hz(hits), thickness_hz),
            speed_m_s,
        )

    def modes(self) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
        """Return the frequency of each defect's own echo, where neighbours bear it out, and `mode` and `grade`."""
        found, is_scored = self.compared.found, ~np.isnan(self.weighed.logits)
        reflector_hz = _supported(np.where(self.is_defect, found["reflector_hz"], np.nan), self.near)
        mode = np.where(self.is_defect, found["mode_if_defect"], found["mode_if_sound"])
        mode[(MODES[mode] == "flexural+thickness") & np.isnan(reflector_hz)] = list(MODES).index("flexural")
        grade = np.where(self.is_defect, found["grade_if_defect"], found["grade_if_sound"])
        return reflector_hz, {"mode": MODES[mode * is_scored], "grade": GRADES[grade * is_scored]}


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


class ReferencedMethod(ModelMethod, ABC):
    takes_reference = True

    def __init__(self, model: ModelFile, device: str) -> None:
        super().__init__(model, device)
        with naming_model(model.name):
            self.pooling, self.shift_logit, self._traits = (
                np.array(model.core.numbers(key)) for key in ("pooling", "interval_logit", "trait_ranges")
            )
            if (len(self.pooling), len(self.shift_logit), len(self._traits)) != (3, 1, 2 * len(TRAITS)):
                raise ModelError("it is damaged: its settings are incomplete")

    @abstractmethod
    def alone(
        self, signatures: NDArray[Any], reference: _core.Reference | None, thickness_hz: float
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return each hit's comparison, and its `p_hit` with NaN where that decides nothing, as the core does."""

    @abstractmethod
    def weigh(self, measurements: Measurements, compared: Compared, near: Neighbourhoods) -> Weighed: ...

    @abstractmethod
    def columns(self, called: Called) -> dict[str, NDArray[Any]]:
        """Return `mode`, `grade`, `depth_m`, `thickness_hz` and any more for `hits.csv`."""

    def predict_found(
        self,
        found: NDArray[Any],
        inputs: NDArray[np.float32],
        reference: Reference | None,
        thickness_hz: float,
    ) -> NDArray[np.float64]:
        hits, p_hit = np.flatnonzero(found["scorable"]), np.full(len(found), np.nan)
        sound = self.vetted(reference.core, thickness_hz) if reference else None
        compared, p_hit[hits] = self.alone(inputs[hits], sound, thickness_hz)
        undecided = np.isnan(p_hit[hits]) & compared["scorable"]
        found["flags"][hits] |= compared["flags"] | np.where(undecided, np.uint32(Flag.UNDECIDED), 0)
        p_hit[hits[~compared["scorable"]]] = np.nan
        return p_hit

    def judge(self, measurements: Measurements, reference: Reference | None) -> Odds:
        compared, near = compare(measurements, reference, self.vetted), neighbourhoods(measurements)
        weighed = self.weigh(measurements, compared, near)
        p_hit, p_defect = weighed.p_hit, sigmoid(weighed.logits)
        is_defect, undecided = p_defect >= self.threshold, np.isnan(p_defect) & ~np.isnan(p_hit)
        flags = compared.found["flags"] | self._disagreements(p_hit, p_defect, near)
        flags[undecided] |= np.uint32(Flag.UNDECIDED)
        p_low, p_high = self.ranges(weighed.logits, compared)
        physics = self.columns(Called(measurements, compared, near, weighed, is_defect))

        notices = [Notice(doubt, "model_limit") for doubt in self.model.card.get("doubts", [])]
        references: dict[str, list[ReferenceSummary]] = {}
        zones = _zone_names(measurements, compared.sections)
        for section in compared.sections:
            names = pd.Series(zones[section.hits]).value_counts(sort=False)
            where = (
                f"deck {section.deck}"
                if section.zone.is_only
                else f"deck {section.deck}, zone {names.idxmax()}"
            )
            notices += [
                one.about(where)
                for one in (*section.notices, *self._if_unlike_training(measurements, section))
            ]
            described = _described(measurements, section)
            for name, count in names.items():
                references.setdefault(section.deck, []).append(
                    described | {"zone": str(name), "hits_scored": count}
                )
        columns = {"p_low": p_low, "p_high": p_high, **physics, "zone": zones}
        return Odds(p_hit, p_defect, notices, flags, columns, references)

    def ranges(self, logits: NDArray[Any], compared: Compared) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return `p_low` and `p_high`."""
        p_low, p_high = sigmoid(logits - self.shift_logit), sigmoid(logits + self.shift_logit)
        for section in (section for section in compared.sections if section.uncertain):
            p_high[section.hits] = sigmoid(logits[section.hits] + UNCERTAIN_SHIFTS * self.shift_logit)
        return p_low, p_high

    def _disagreements(
        self, p_hit: NDArray[Any], p_defect: NDArray[Any], near: Neighbourhoods
    ) -> NDArray[np.uint32]:
        """Flag the hits that their repeats or their neighbours contradict."""
        repeats = pd.Series(p_hit).groupby(near.point)
        lowest, highest = repeats.transform("min").to_numpy(), repeats.transform("max").to_numpy()
        disagree = (
            (highest - lowest > REPEATS_DISAGREE) & (lowest < self.threshold) & (highest >= self.threshold)
        )
        isolated = (p_hit > ISOLATED_P_HIT) & (p_defect < self.threshold)
        return np.select([disagree, isolated], [Flag.REPEATS_DISAGREE, Flag.ISOLATED]).astype(np.uint32)

    def _if_unlike_training(self, measurements: Measurements, section: Section) -> Iterator[Notice]:
        if section.reference:
            low, high = self._traits.reshape(2, -1)
            values = traits(measurements, section)
            if odd := ", ".join(np.array(TRAITS)[(values < low) | (values > high)]):
                sentence = f"unlike anything the model was trained on ({odd}), so check its verdicts on site"
                yield Notice(sentence, "unlike_training", deck=section.deck)


def _zone_names(measurements: Measurements, sections: list[Section]) -> NDArray[np.object_]:
    """Return the survey's own names, or else count each deck's zones. An unscored hit takes the zone before it."""
    if (stated := stated_names(measurements.hits)) is not None:
        return np.asarray(stated, object)
    names, counts = np.full(len(measurements), None, object), Counter[str]()
    for section in sections:
        counts[section.deck] += 1
        names[section.hits] = str(counts[section.deck])
    return np.asarray(pd.Series(names).groupby(measurements.hits["deck"]).ffill().fillna("1"), object)


def _described(measurements: Measurements, section: Section) -> ReferenceSummary:
    zone = section.zone
    described: ReferenceSummary = {
        "source": section.source,
        "hits_scored": len(zone.hits),
        "gain_db": round(zone.gain_db, 1),
        "thickness_ratio": round(zone.thickness_ratio, 2),
        "differs": zone.differs,
    }
    if not (reference := section.reference):
        return described
    thickness_m = float(measurements.hits["thickness_m"].iloc[zone.hits].median()) * zone.thickness_ratio
    return {
        **described,
        "sound_hits": reference.sound_hits,
        "doubtful": reference.doubtful,
        "thickness_hz": reference.thickness_hz,
        "ring_db": [round(level_db, 2) for level_db in reference.ring_db],
        "implied_wave_speed_m_s": _core.implied_wave_speed_m_s(thickness_m, reference.thickness_hz),
    }
