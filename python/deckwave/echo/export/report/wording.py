"""Numbers and flags as the report words them."""

import math
from typing import Any, TypeGuard

from deckwave.echo.flags import HIT_AGAIN, Flag
from deckwave.units import Units

NONE = "–"
FLAG_MEANINGS = HIT_AGAIN | {
    Flag.CLIPPED: "the record has flat tops, as is common over a delamination",
    Flag.SPIKE: "an electrical spike was removed before scoring",
    Flag.NO_REFERENCE: "there was no sound concrete to compare with, so it was judged by the physics alone",
    Flag.DOUBTFUL_REFERENCE: "the concrete that it was compared with may not be sound",
    Flag.UNDECIDED: "the record is good, but it could be of sound or of delaminated concrete",
}


def is_known(value: float | None) -> TypeGuard[float]:
    """A stored summary has None for NaN."""
    return value is not None and math.isfinite(value)


def number(value: float | None, decimals: int = 2) -> str:
    return f"{round(value, decimals) + 0.0:,.{decimals}f}" if is_known(value) else NONE


def size(value: float | None) -> str:
    """A small area must not pass for none."""
    return "<0.01" if is_known(value) and 1e-4 < value < 0.005 else number(value)


def percent(share: float | None) -> str:
    return f"{share:.1%}" if is_known(share) else NONE


def between(low: float, high: float) -> str:
    return f"{number(low)} to {number(high)}" if is_known(low) and is_known(high) else NONE


def depth_in_words(patch: Any, units: Units) -> str:
    """Word a patch's depth with its range, or as a share of the thickness, or else not at all."""
    if not is_known(patch.depth_m):
        return f"{patch.depth_share:.2f} of the thickness" if is_known(patch.depth_share) else ""
    depth, low, high = (
        number(metres * units.small_per_m, 0 if units.small == "mm" else 1)
        for metres in (patch.depth_m, patch.depth_low_m, patch.depth_high_m)
    )
    return f"{depth} {units.small}" if NONE in (low, high) else f"{depth} {units.small} ({low} to {high})"


def as_sentence(notice: str) -> str:
    """Add a capital and a full stop. A notice may start with a file's name, whose case is kept."""
    first, space, rest = notice.partition(" ")
    if first.isalpha() and first.islower():
        first = first.capitalize()
    return f"{first}{space}{rest.removesuffix('.')}."
