"""Numbers and flags as the report words them."""

from __future__ import annotations

import math
from typing import Any

from deckwave.echo.verdicts.advice import HIT_AGAIN
from deckwave.units import Units

NONE = "–"
FLAG_MEANINGS = HIT_AGAIN | {
    "clipped": "the record has flat tops, as is common over a delamination",
    "spike": "an electrical spike was removed before scoring",
    "no_reference": "judged by the physics alone, with no sound reference",
    "doubtful_reference": "the reference may not be sound concrete",
}


def place_unit(summary: dict[str, Any], units: Units) -> tuple[str, float]:
    """Return the unit of places, and the factor from `x_m` to it."""
    return (units.length, units.per_m) if summary["coordinates"] == "metres" else ("grid steps", 1.0)


def is_known(value: Any) -> bool:
    return value is not None and math.isfinite(value)


def number(value: Any, decimals: int = 2) -> str:
    return f"{round(value, decimals) + 0.0:,.{decimals}f}" if is_known(value) else NONE


def size(value: Any) -> str:
    """A small area must not pass for none."""
    return "<0.01" if is_known(value) and 1e-4 < value < 0.005 else number(value)


def percent(share: Any) -> str:
    return f"{share:.1%}" if is_known(share) else NONE


def between(low: Any, high: Any) -> str:
    return f"{number(low)} to {number(high)}" if is_known(low) and is_known(high) else NONE


def as_sentence(notice: str) -> str:
    """Add a capital and a full stop. A notice may start with a file's name, whose case is kept."""
    first, space, rest = notice.partition(" ")
    if first.isalpha() and first.islower():
        first = first.capitalize()
    return f"{first}{space}{rest.removesuffix('.')}."
