"""Setting each hit beside its deck's sound concrete, and saying when that reference is in doubt."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.measure.measurement import Measured
from deckwave.echo.physics import stated_thickness_hz

FEWEST_HITS_TO_LEARN = 15
# A survey this small can lie wholly inside one delamination.
FEWEST_HITS_TO_TRUST = 100
# Two areas of one deck differ by up to about 5 dB, so only a larger change is surely one of gain.
NOTED_CHANGE_DB, GRID_CHANGE_DB, GAIN_CHANGE_DB = 2.0, 6.0, 9.0
_THICKNESS_RATIO = 1.25
_USE_A_REFERENCE = "give --reference hits from an area known to be sound"


@dataclass(frozen=True)
class Section:
    """The hits of one deck that are about equally thick, and so share a reference."""

    deck: str
    rows: NDArray[np.intp]
    reference: _core.Reference | None
    source: str
    warnings: list[str]
    uncertain: bool = False


@dataclass(frozen=True)
class Compared:
    found: NDArray[Any]
    inputs: NDArray[np.float32]
    sections: list[Section]


def _by_thickness(
    rows: NDArray[np.intp], stated_hz: NDArray[Any]
) -> Iterator[tuple[NDArray[np.intp], float]]:
    known = stated_hz[rows][np.isfinite(stated_hz[rows])]
    if not len(known):
        yield rows, np.nan
        return
    usual_hz = np.quantile(known, 0.5, method="lower")
    frequencies_hz = np.nan_to_num(stated_hz[rows], nan=usual_hz)
    steps = np.round(np.log(frequencies_hz / usual_hz) / np.log(_THICKNESS_RATIO))
    for step in np.unique(steps):
        yield rows[steps == step], float(np.median(frequencies_hz[steps == step]))


def _learnt(measured: Measured, deck: str, rows: NDArray[np.intp], thickness_hz: float) -> Section:
    if len(rows) < FEWEST_HITS_TO_LEARN:
        warning = (
            f"too few hits ({len(rows)} of {FEWEST_HITS_TO_LEARN}) to learn a reference, so they are judged by the "
            f"physics alone, which is much less reliable; {_USE_A_REFERENCE}"
        )
        return Section(deck, rows, None, "physics", [warning])
    reference = _core.Reference.learn(measured.inputs_of(rows), measured.found["flags"][rows], thickness_hz)
    warnings = []
    if reference.doubtful:
        warnings.append(
            "no sound reference was found: even the soundest hits do not ring at a thickness frequency as sound "
            f"concrete does, so all of it may be delaminated; check --thickness, or {_USE_A_REFERENCE}"
        )
    elif reference.sound_hits < 0.6 * reference.hits:
        warnings.append(
            f"the sound reference is uncertain: only {reference.sound_hits:,} of {reference.hits:,} hits agree "
            f"with it, and if those are delaminated too the defect area is larger; {_USE_A_REFERENCE}"
        )
    elif reference.hits < FEWEST_HITS_TO_TRUST:
        warnings.append(
            f"the sound reference is uncertain: it was learnt from only {reference.hits} hits, which could all "
            f"lie on one delamination; {_USE_A_REFERENCE}"
        )
    return Section(deck, rows, reference, "survey", warnings, uncertain=bool(warnings))


def _given(
    measured: Measured, deck: str, rows: NDArray[np.intp], thickness_hz: float, reference: _core.Reference
) -> Section:
    changes_db = _core.compare(measured.inputs_of(rows), reference, thickness_hz)[0]["gain_change_db"]
    change_db = float(np.median(changes_db))
    warnings = [
        "no sound reference was found in the given one: it does not ring like sound concrete"
    ] * reference.doubtful
    # Single hits differ by about 6 dB, so a few of them show only a large change.
    if abs(change_db) > max(NOTED_CHANGE_DB, 12 / np.sqrt(len(rows))):
        action = "if the gain has changed, the verdicts are biased: record a new reference"
        if abs(change_db) > GAIN_CHANGE_DB:
            reference = reference.with_gain_changed(change_db)
            action = "this was taken as a change of gain and allowed for, but a new reference is safer"
        warnings.append(
            f"the hits are {abs(change_db):.0f} dB {'louder' if change_db > 0 else 'quieter'} than the reference; "
            + action
        )
    if abs(np.log(thickness_hz / reference.thickness_hz)) > np.log(1.4):
        warnings.append(
            "the reference rings at another thickness frequency than this deck should; record a new one"
        )
    return Section(deck, rows, reference, "given", warnings)


def _uneven_gain(grids: NDArray[Any], changes_db: NDArray[Any]) -> list[str]:
    by_grid = pd.Series(changes_db).groupby(grids)
    levels_db = by_grid.median()[by_grid.size() >= FEWEST_HITS_TO_LEARN]
    if not levels_db.max() - levels_db.min() > GRID_CHANGE_DB:
        return []
    return [
        f"grid {levels_db.idxmax()} is {levels_db.max() - levels_db.min():.0f} dB louder than grid "
        f"{levels_db.idxmin()}; if the gain was changed between them, give them different deck names"
    ]


def compare(measured: Measured, reference: _core.Reference | None = None) -> Compared:
    """Compare with the given reference, or with one learnt from each deck's own hits. Labels play no part."""
    found, inputs = _core.compare(np.zeros(measured.inputs.shape, np.float32), None, np.nan)
    found["scorable"], found["flags"] = False, 0
    stated_hz, sections = stated_thickness_hz(measured.hits), []
    for deck, deck_rows in measured.groups("deck").items():
        for rows, thickness_hz in _by_thickness(deck_rows[measured.scorable[deck_rows]], stated_hz):
            if len(rows):
                place = (measured, deck, rows, thickness_hz)
                sections.append(_given(*place, reference) if reference else _learnt(*place))
                found[rows], inputs[rows] = _core.compare(
                    measured.inputs_of(rows), sections[-1].reference, thickness_hz
                )
                sections[-1].warnings.extend(
                    _uneven_gain(measured.hits["grid"].to_numpy()[rows], found["gain_change_db"][rows])
                )
    return Compared(found, inputs, sections)


TRAITS = ("spread of the strike", "spread of the ring", "thickness peak", "decay of the ring")


def traits(measured: Measured, section: Section) -> NDArray[Any]:
    """What a deck and instrument are like, whatever the gain: the TRAITS of a section that has a reference."""
    assert section.reference
    shape = _core.compare(measured.inputs_of(section.rows), None, section.reference.thickness_hz)[1]
    return np.array([*np.log2(section.reference.spread_db), *np.median(shape[:, 4:6], axis=0)])
