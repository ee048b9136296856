"""The parts of a deck that each need their own reference. The core finds them; this says where it may look."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.measure.measurements import Measurements

# Only these are trusted: a column of notes or of defect types follows the damage, and would explain it away.
CHANGE_COLUMNS = (
    "span",
    "lane",
    "day",
    "date",
    "channel",
    "sensor",
    "instrument",
    "operator",
    "gain",
    "run",
    "pass",
)
_FEWEST_HITS_TO_DIVIDE = 60
_NOTED_GAIN_DB, _NOTED_THICKNESS = 1.5, 0.05


@dataclass(frozen=True)
class Zone:
    """`gain_db` and `thickness_ratio` are against the main zone. `thickness_hz` is where to seek its peak, or NaN."""

    hits: NDArray[np.intp]
    thickness_hz: float
    gain_db: float = 0.0
    thickness_ratio: float = 1.0
    is_only: bool = True

    @property
    def differs(self) -> str:
        ways = []
        if abs(self.gain_db) >= _NOTED_GAIN_DB:
            ways.append(f"{abs(self.gain_db):.0f} dB {'louder' if self.gain_db > 0 else 'quieter'}")
        if abs(change := self.thickness_ratio - 1) >= _NOTED_THICKNESS:
            ways.append(f"{5 * round(abs(change) * 20)}% {'thicker' if change > 0 else 'thinner'}")
        return ", ".join(ways)


def stated_names(hits: pd.DataFrame) -> pd.Series | None:
    """Return the survey's own `zone` column, if it has one that says anything."""
    names = next(
        (hits[name].fillna("").astype(str).str.strip() for name in hits if name.lower() == "zone"), None
    )
    return names if names is not None and (names != "").any() else None


def _steps(*keys: Any) -> NDArray[np.intp]:
    """Number the distinct keys in order, the first varying slowest."""
    steps = np.zeros(len(keys[0]), np.intp)
    for key in keys:
        own, distinct = pd.factorize(key, sort=True, use_na_sentinel=False)
        steps = pd.factorize(steps * len(distinct) + own, sort=True)[0]
    return steps


def _axes(table: pd.DataFrame) -> Iterator[NDArray[np.intp]]:
    for name in table:
        if name.lower().replace(" ", "_").split("_")[0] in CHANGE_COLUMNS:
            yield _steps(table[name].astype(str))
    grid = pd.factorize(table["grid"])[0]
    yield grid
    for name in ("x_m", "y_m"):
        if table[name].notna().any():
            yield _steps(grid, table[name])
    yield np.arange(len(table))


def zones_of(measurements: Measurements, hits: NDArray[np.intp], thickness_hz: float) -> list[Zone]:
    """Divide hits of one deck and one stated thickness frequency. The main zone comes first."""
    if len(hits) < _FEWEST_HITS_TO_DIVIDE:
        return [Zone(hits, thickness_hz)]
    table = measurements.hits.iloc[hits]
    names = stated_names(table)
    axes = np.array([*_axes(table)] if names is None else [_steps(names.str.casefold())], np.int32)
    zone_of_hit, changes, main_hz = _core.zones(
        measurements.inputs_of(hits), measurements.found["flags"][hits], axes, names is not None, thickness_hz
    )
    if len(changes) == 1:
        return [Zone(hits, thickness_hz)]
    usual_hz = main_hz if main_hz > 0 else thickness_hz
    return [
        Zone(hits[zone_of_hit == number], usual_hz / ratio, gain_db, ratio, is_only=False)
        for number, (gain_db, ratio) in enumerate(changes)
    ]
