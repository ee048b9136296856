"""A survey's verdicts as plain data, from which repairs, maps and reports are made."""

from dataclasses import dataclass, field

import pandas as pd

from deckwave.echo.flags import FEEBLE, NO_SOUND_REFERENCE, flagged
from deckwave.echo.survey.survey import Survey
from deckwave.echo.verdicts.summary import ScanSummary, states_an_overlay


@dataclass(frozen=True)
class Verdicts:
    """
    Attributes:
        hits: a row for each hit, in the survey's order, with the columns of `hits.csv`.
        summary: the content of `summary.json`.
        survey: where the records can be read again; None for a scan that was loaded from its folder.
    """

    hits: pd.DataFrame
    summary: ScanSummary
    survey: Survey | None = field(default=None, repr=False)

    @property
    def threshold(self) -> float:
        """The probability from which a test point is a defect."""
        return self.summary["model"]["threshold"]

    @property
    def has_overlay(self) -> bool:
        """Whether the engineer, or a column of the survey's table, says that the deck has an overlay."""
        stated = self.summary.get("settings", {}).get("overlay", "none")
        return stated.strip().lower() != "none" or states_an_overlay(self.hits)

    @property
    def failed_hits(self) -> int:
        """How many are unscored for a missing, blank or unusable record, and not for a feeble blow."""
        return int((~flagged(self.hits["flags"][self.hits["verdict"] == "unscored"], FEEBLE)).sum())

    def decks_without_reference(self) -> set[str]:
        """Return the decks with a hit that had no sound reference, whose delaminated area is not known."""
        return set(self.hits["deck"][flagged(self.hits["flags"], NO_SOUND_REFERENCE)])
