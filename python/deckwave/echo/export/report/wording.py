"""Numbers and flags as the report words them."""

import math
from typing import TypeGuard

from deckwave.echo.flags import HIT_AGAIN, Flag

NONE = "–"
FLAG_MEANINGS = HIT_AGAIN | {
    Flag.CLIPPED: "the record has flat tops, as is common over a delamination",
    Flag.SPIKE: "an electrical spike was removed before scoring",
    Flag.NO_REFERENCE: "there was no sound concrete to compare with, so the verdict is much less reliable",
    Flag.DOUBTFUL_REFERENCE: "the concrete that it was compared with may not be sound",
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


def as_sentence(notice: str) -> str:
    """Add a capital and a full stop. A notice may start with a file's name, whose case is kept."""
    first, space, rest = notice.partition(" ")
    if first.isalpha() and first.islower():
        first = first.capitalize()
    return f"{first}{space}{rest.removesuffix('.')}."
