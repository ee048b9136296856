"""Comparing headings and other names, whatever their letter case, spacing and punctuation."""

import re
import unicodedata
from collections.abc import Iterable

from deckwave.errors import first_few

LONGEST_HEADING = 300


def same(name: str) -> str:
    """Return a name without the letter case and spacing that users cannot see or do not repeat."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def key(heading: str) -> str:
    """Return a heading without punctuation too, but for the marks of feet and inches: `X (ft)` gives `xft`."""
    return re.sub(r"[^\w'\"]|_", "", same(heading[:LONGEST_HEADING]))


def words(heading: str, respellings: Iterable[tuple[str, str]] = ()) -> str:
    """Return a heading in lower case with single spaces: `yearBuilt` and `YEAR_BUILT` give `year built`.

    `respellings` are patterns and their replacements, for the symbols that mean something to the caller.
    """
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading[:LONGEST_HEADING]).lower()
    for pattern, spelling in respellings:
        text = re.sub(pattern, spelling, text)
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


def quoted(names: Iterable[str]) -> str:
    """Return names for a message that offers a choice of them."""
    return first_few((f"'{name[:60]}'" for name in dict.fromkeys(names)), 24)
