"""Setting each hit beside its deck's sound concrete, and saying when that reference is in doubt."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.physics import stated_thickness_hz
from deckwave.echo.verdicts.reference import Reference
from deckwave.echo.verdicts.zones import Zone, zones_of
from deckwave.notices import Notice

Vet = Callable[[_core.Reference, float], _core.Reference]
"""Returns a reference as a model sees it, given the stated thickness frequency."""

SIGN_INPUTS, NO_REFERENCE_INPUT, SHAPE_INPUTS = slice(0, 3), 3, slice(4, 7)  # of the core's comparison
FEWEST_HITS_TO_LEARN = 15
# A survey this small can lie wholly inside one delamination.
FEWEST_HITS_TO_TRUST = 100
# Damage moves the high frequencies by up to about 5 dB, so only a larger change in them is surely one of gain.
NOTED_CHANGE_DB, GRID_CHANGE_DB, GAIN_CHANGE_DB = 2.0, 6.0, 9.0
_SAME_THICKNESS_RATIO = 1.15
_THICKNESS_RATIO = 1.25
_REMEDY = "test a sound area and pass it as --reference"
GIVEN_IS_UNSOUND = Notice(
    "the given reference does not ring like sound concrete; record a new one on a sound area",
    "no_sound_concrete",
)
TRAITS = (
    "scatter of the low-frequency response",
    "scatter of the ringing",
    "thickness peak",
    "decay of the ringing",
)


@dataclass(frozen=True)
class Section:
    """One zone of one deck, with its reference."""

    deck: str
    zone: Zone
    reference: _core.Reference | None
    source: Literal["survey", "given", "physics"]
    notices: list[Notice]
    uncertain: bool = False

    @property
    def hits(self) -> NDArray[np.intp]:
        return self.zone.hits

    @property
    def thickness_hz(self) -> float:
        return self.zone.thickness_hz

    @property
    def has_sound_reference(self) -> bool:
        return self.reference is not None and not self.reference.doubtful


@dataclass(frozen=True)
class Compared:
    found: NDArray[Any]
    inputs: NDArray[np.float32]
    sections: list[Section]


def compare(
    measurements: Measurements,
    reference: Reference | None = None,
    vetted: Vet = lambda reference, _: reference,
) -> Compared:
    """Compare with the given reference, or with one learnt from each deck's own hits. Labels play no part."""
    found, inputs = _core.compare(np.zeros(measurements.inputs.shape, np.float32), None, np.nan)
    found["scorable"], found["flags"] = False, 0
    stated_hz, sections = stated_thickness_hz(measurements.hits), []
    grids = measurements.hits["grid"].to_numpy()
    for deck, of_deck in measurements.groups("deck").items():
        for alike, thickness_hz in _by_thickness(of_deck[measurements.scorable[of_deck]], stated_hz):
            for zone in zones_of(measurements, alike, thickness_hz):
                if reference and _suits(reference.core, zone):
                    section = _given(measurements, deck, zone, vetted(reference.core, zone.thickness_hz))
                else:
                    section = _learnt(measurements, deck, zone, vetted)
                found[zone.hits], inputs[zone.hits] = _core.compare(
                    measurements.inputs_of(zone.hits), section.reference, zone.thickness_hz
                )
                section.notices.extend(_uneven_gain(grids[zone.hits], found["gain_change_db"][zone.hits]))
                sections.append(section)
    return Compared(found, inputs, sections)


def traits(measurements: Measurements, section: Section) -> NDArray[Any]:
    """What a deck and instrument are like, whatever the gain: the TRAITS of a section that has a reference."""
    assert section.reference
    shape = _core.compare(measurements.inputs_of(section.hits), None, section.reference.thickness_hz)[1]
    return np.array([*np.log2(section.reference.spread_db), *np.median(shape[:, 4:6], axis=0)])


def _by_thickness(
    hits: NDArray[np.intp], stated_hz: NDArray[Any]
) -> Iterator[tuple[NDArray[np.intp], float]]:
    known = stated_hz[hits][np.isfinite(stated_hz[hits])]
    if len(known):
        usual_hz = np.quantile(known, 0.5, method="lower")
        frequencies_hz = np.nan_to_num(stated_hz[hits], nan=usual_hz)
        steps = np.round(np.log(frequencies_hz / usual_hz) / np.log(_THICKNESS_RATIO))
        for step in np.unique(steps):
            yield hits[steps == step], float(np.median(frequencies_hz[steps == step]))
    elif len(hits):
        yield hits, np.nan


def _suits(reference: _core.Reference, zone: Zone) -> bool:
    """On a deck of several thicknesses, a given reference serves the one that it was recorded on."""
    return zone.is_only or not abs(np.log(zone.thickness_hz / reference.thickness_hz)) > np.log(
        _SAME_THICKNESS_RATIO
    )


def _own_reference(measurements: Measurements, zone: Zone) -> _core.Reference:
    flags = measurements.found["flags"][zone.hits]
    return _core.Reference.learn(measurements.inputs_of(zone.hits), flags, zone.thickness_hz)


def _learnt(measurements: Measurements, deck: str, zone: Zone, vetted: Vet) -> Section:
    if (count := len(zone.hits)) < FEWEST_HITS_TO_LEARN:
        sentence = (
            f"too few hits ({count} of {FEWEST_HITS_TO_LEARN}) to learn a reference, so they are judged by the "
            f"physics alone, which is less reliable; {_REMEDY}"
        )
        return Section(
            deck, zone, None, "physics", [Notice(sentence, "too_few_hits", hits=count)], uncertain=True
        )
    reference = vetted(_own_reference(measurements, zone), zone.thickness_hz)
    code = "no_sound_concrete" if reference.doubtful else "uncertain_reference"
    if reference.doubtful:
        doubt = "no sound concrete was found to compare with, so all of it may be delaminated; check --thickness, or"
    elif reference.sound_hits < 0.6 * count:
        doubt = (
            f"the reference is uncertain: only {reference.sound_hits:,} of {count:,} hits agree with it, and if "
            "those are delaminated too the delaminated area is larger;"
        )
    elif count < FEWEST_HITS_TO_TRUST and zone.is_only:
        doubt = (
            f"the reference is uncertain: it was learnt from only {count} hits, which could all lie on one "
            "delamination;"
        )
    else:
        return Section(deck, zone, reference, "survey", [])
    notice = Notice(f"{doubt} {_REMEDY}", code, hits=count, sound_hits=reference.sound_hits)
    return Section(deck, zone, reference, "survey", [notice], uncertain=True)


def _given(measurements: Measurements, deck: str, zone: Zone, reference: _core.Reference) -> Section:
    notices = [GIVEN_IS_UNSOUND] if reference.doubtful else []
    change_db, is_gain = np.nan, True
    if len(zone.hits) >= FEWEST_HITS_TO_LEARN:
        change_db = _core.gain_change_db(_own_reference(measurements, zone), reference)
    if np.isnan(change_db):
        compared = _core.compare(measurements.inputs_of(zone.hits), reference, zone.thickness_hz)[0]
        change_db = float(np.median(compared["gain_change_db"]))
        is_gain = abs(change_db) > GAIN_CHANGE_DB
    # Single hits differ by about 6 dB, so a few of them show only a large change.
    if abs(change_db) > max(NOTED_CHANGE_DB, 12 / np.sqrt(len(zone.hits))):
        action = "if the gain has changed, the verdicts are biased: record a new reference"
        if is_gain:
            reference = reference.with_gain_changed(change_db)
            action = "this was taken as a change of gain and allowed for, but a new reference is safer"
        way = "louder" if change_db > 0 else "quieter"
        sentence = f"the hits are {abs(change_db):.0f} dB {way} than the reference; {action}"
        notices.append(Notice(sentence, "gain_changed", change_db=change_db))
    if abs(np.log(zone.thickness_hz / reference.thickness_hz)) > np.log(1.4):
        sentence = (
            "the reference rings at another thickness frequency than this deck should; record a new one"
        )
        notices.append(Notice(sentence, "other_thickness"))
    return Section(deck, zone, reference, "given", notices, reference.doubtful)


def _uneven_gain(grids: NDArray[Any], changes_db: NDArray[Any]) -> Iterator[Notice]:
    """A grid that differs in more than its level is no zone, yet its gain may have changed too."""
    by_grid = pd.Series(changes_db).groupby(grids)
    levels_db = by_grid.median()[by_grid.size() >= FEWEST_HITS_TO_LEARN]
    if (range_db := levels_db.max() - levels_db.min()) > GRID_CHANGE_DB:
        sentence = (
            f"grid {levels_db.idxmax()} is {range_db:.0f} dB louder than grid {levels_db.idxmin()}; "
            "if the gain was changed between them, say so in a 'zone' column"
        )
        yield Notice(sentence, "uneven_gain", range_db=range_db)
