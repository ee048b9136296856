"""What a rating cell says, and the scale that a column of them is on."""

import re

import numpy as np
from numpy.typing import NDArray

from deckwave.condition.inventory import GRADES, LEVEL_NAMES, RATINGS
from deckwave.condition.reading.cells import Cells, each, kinds
from deckwave.errors import InputError
from deckwave.io.tables.numbers import MISSING

BLANK, NOT_APPLICABLE, OTHER, GRADE = -1, -2, -3, 10
_RATING = re.compile(r"(?:grade )?(?:0?(\d)(?:[.,]0+)?|([a-en]))(?: ?[-:(] ?[a-z]{3}.*| [a-z]{3}.*)?")
WHOLE_BRIDGE = (
    "Good, Fair and Poor class the whole bridge and are not deck ratings; export the item "
    "'58 - Deck Condition Rating', or name a column of 0 to 9 or A to E with --rating-column"
)


def mark_of(cell: str) -> int:
    """Return a rating, a grade's level plus GRADE, or the kind of cell that is neither."""
    text = cell[:100].lower().lstrip("'")
    if text in MISSING or re.fullmatch("(not|never|un) ?(yet )?(inspected|rated)", text):
        return BLANK
    if not (match := _RATING.fullmatch(text)):
        return NOT_APPLICABLE if text == "not applicable" else OTHER
    if match[1]:
        return int(match[1])
    return NOT_APPLICABLE if match[2] == "n" else GRADE + LEVEL_NAMES[GRADES].index(match[2])


def of_column(cells: Cells, role: str) -> NDArray[np.int8]:
    if role not in cells.roles:
        return np.full(len(cells.table), BLANK, np.int8)
    return each(cells.column(role), mark_of, np.int8)


def scale_of(cells: Cells, deck: NDArray[np.int8]) -> str | None:
    kinds_of = {RATINGS: (deck >= 0) & (deck < GRADE), GRADES: deck >= GRADE, None: deck == OTHER}
    if not any(mask.any() for mask in kinds_of.values()):
        return None
    column = cells.column("deck")
    first = {
        kind: f"line {column.index[mask.argmax()]}: '{column.iloc[mask.argmax()][:40]}'"
        for kind, mask in kinds_of.items()
        if mask.any()
    }
    words = {cell.lower() for cell in kinds(column)} - MISSING
    if words and (words <= {"good", "fair", "poor"} or words <= {"g", "f", "p"}):
        raise InputError(WHOLE_BRIDGE)
    if kinds_of[None].sum() > (deck >= 0).sum() / 2:
        raise InputError(
            f"{first[None]} under '{column.name}' is no rating from 0 to 9 or grade from A to E; "
            "convert the column, or name another with --rating-column"
        )
    if RATINGS in first and GRADES in first:
        raise InputError(f"mixes ratings ({first[RATINGS]}) with grades ({first[GRADES]}); use one scale")
    # Hardly any deck in service is rated 1 or 2.
    if deck.max() <= 5 and (rated := (deck >= 0).sum()) >= 20 and np.isin(deck, (1, 2)).sum() > rated / 4:
        raise InputError(
            f"'{column.name}' has no value above 5 and many of 1 or 2, so it is no rating from 0 to 9; "
            "write its grades as A (the best) to E"
        )
    if deck.max() <= 5:
        sentence = "no rating is above 5, yet 9 is taken as best; if 1 to 5 stand for grades, write A to E"
        cells.warn(sentence, "low_ratings")
    return RATINGS if RATINGS in first else GRADES
