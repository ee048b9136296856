"""The zones that a scan's pictures show: those of each deck that has more than one."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.echo.verdicts.summary import ReferenceSummary, ScanSummary, method_columns

# No blue or orange of the verdicts comes early, and the main zone is the palest.
_COLOURS = (
    *("#d9ead3", "#7b4fa3", "#1b9e77", "#f0d442", "#e78ac3", "#4d4d00", "#80d8e0"),
    *("#882255", "#a6d854", "#c2b5e8", "#005a5a", "#b89b72", "#222266", "#ff5c77"),
)


class Zone(NamedTuple):
    """`differs` says what sets it apart from its deck's main zone."""

    deck: str
    name: str
    differs: str
    label: str
    colour: str


def _distance_from_main(entry: ReferenceSummary) -> tuple[bool, float, int]:
    """A zone can differ too little to put in words, so several may have no phrase."""
    apart = abs(entry.get("gain_db") or 0) + abs((entry.get("thickness_ratio") or 1) - 1)
    return bool(entry.get("differs")), apart, -entry["hits_scored"]


def zones_of(hits: pd.DataFrame, summary: ScanSummary) -> tuple[list[Zone], NDArray[Any]]:
    """Return the zones, each deck's main one first, and each hit's place among them or NaN."""
    zones: list[Zone] = []
    which = np.full(len(hits), np.nan)
    if "zone" not in method_columns(summary) or "zone" not in hits:
        return zones, which
    references: dict[str, Any] = {deck["deck"]: deck.get("references", ()) for deck in summary["decks"]}
    names = hits["zone"].fillna("").astype(str)
    for deck, rows in names.groupby(hits["deck"], sort=False).indices.items():
        parts = names.iloc[rows].groupby(names.iloc[rows].to_numpy(), sort=False).indices
        parts.pop("", None)
        if len(parts) < 2:
            continue
        entries = [entry for entry in references.get(deck, ()) if entry.get("zone") in parts]
        differs = {entry["zone"]: entry.get("differs", "") for entry in entries}
        main = min(entries, key=_distance_from_main)["zone"] if entries else None
        for name in sorted(parts, key=lambda name: (name != main, len(name), name)):
            words = differs.get(name) or ""
            if name in differs and not words:
                words = "the main zone" if name == main else "like the main zone"
            label = f"{deck}, zone {name}" if len(references) > 1 else f"zone {name}"
            which[rows[parts[name]]] = len(zones)
            colour = _COLOURS[len(zones) % len(_COLOURS)]
            zones.append(Zone(deck, name, words, f"{label}: {words}" if words else label, colour))
    return zones, which


def at_points(which: NDArray[Any], point: NDArray[np.intp]) -> NDArray[Any]:
    """Return the zone of each test point: that of its first hit to have one."""
    return np.asarray(pd.Series(which[point >= 0]).groupby(point[point >= 0]).first())
