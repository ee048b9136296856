"""The result of scanning a survey."""

from __future__ import annotations

import datetime
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckwave.echo.export.scan_files import read_scan, write_scan
from deckwave.echo.repair import quantities
from deckwave.echo.repair.areas import Grid, grids_of
from deckwave.echo.repair.overrides import override
from deckwave.echo.repair.patches import RepairPlan, cut_patches
from deckwave.echo.survey.findings import read_findings
from deckwave.echo.survey.reading import Survey
from deckwave.echo.verdicts.summary import OVERLAY_WARNING, recounted
from deckwave.errors import InputError
from deckwave.io.files import naming
from deckwave.plots import figure_html
from deckwave.units import parse_date, units_named

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Scan:
    """Verdicts for one survey.

    Attributes:
        hits: a row for each hit, in the survey's order, with the columns of `hits.csv`.
        summary: the content of `summary.json`.
    """

    hits: pd.DataFrame
    summary: dict[str, Any]
    _survey: Survey | None = field(default=None, repr=False)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Scan:
        """Read a saved scan. Its records are not read, so its report has no waveforms."""
        return cls(*read_scan(Path(folder)))

    def save(
        self,
        folder: str | PathLike[str],
        *,
        units: str = "si",
        plan: RepairPlan | None = None,
        replace: bool = False,
    ) -> list[Path]:
        """Write the table, summary and report; the map if any hit has a place; and quantities and patches
        if places are in metres. Return their paths. `summary` gains the settings and the patches' totals.
        """
        return write_scan(self, Path(folder), units, plan or RepairPlan(), replace)

    def _decks_without_reference(self) -> set[str]:
        """Return the decks with a hit that had no sound reference, whose defect area is only a floor."""
        is_lacking = self.hits["flags"].str.contains("doubtful_reference|no_reference", na=False)
        return set(self.hits["deck"][is_lacking])

    def quantities(self) -> pd.DataFrame:
        """Return areas in m² for everything, each deck, each grid and each span; empty unless in metres."""
        return quantities.tabulate(self._grids, self.summary["model"]["threshold"])

    def patches(self, plan: RepairPlan | None = None) -> pd.DataFrame:
        """Return a row for each repair patch, with its `delamination` and saw-cut `outline` as shapes."""
        return cut_patches(self._grids, plan or RepairPlan())

    def revised(
        self,
        *,
        findings: str | PathLike[str] | None = None,
        overlay: str | None = None,
        date: datetime.date | str | None = None,
    ) -> Scan:
        """Return the scan with what the engineer knows: a table of `findings` from cores or a chain drag,
        which override their points; the kind of `overlay`; and the `date` of the survey.
        """
        hits, summary = self.hits, {**self.summary, "warnings": list(self.summary["warnings"])}
        stated = {"findings": findings and str(findings), "overlay": overlay}
        summary["settings"] = summary.get("settings", {}) | {
            name: value for name, value in stated.items() if value
        }
        if date:
            summary["date"] = parse_date(date).isoformat()
        if overlay and overlay.strip().lower() != "none" and OVERLAY_WARNING not in summary["warnings"]:
            summary["warnings"].append(OVERLAY_WARNING)
        if findings:
            table = read_findings(Path(findings))
            with naming(Path(findings)):
                hits, summary["findings"], doubts = override(
                    hits, table, summary["coordinates"] == "metres", summary["model"]["threshold"]
                )
            summary["warnings"] += [f"{findings}: {doubt}" for doubt in doubts]
            summary = recounted(hits, summary)
        return Scan(hits, summary, self._survey)

    def plot(self, *, units: str = "si") -> Figure:
        """Draw the map: a panel for each grid, with its ground truth beside it where it has labels."""
        from deckwave.echo.export.maps import draw_scan

        if self.summary["coordinates"] == "none":
            raise InputError("no hit has a place, so there is no map; give x and y in a survey table")
        return draw_scan(self.hits, self.summary, units_named(units))

    @cached_property
    def _grids(self) -> list[Grid]:
        return list(grids_of(self.hits, self.summary))

    def _repr_html_(self) -> str:
        decks = pd.DataFrame(self.summary["decks"])
        shown = decks.columns.intersection(
            ["deck", "hits", "unscored", "defect_fraction", "scored_area_m2", "defect_area_m2"]
        )
        figure = None if self.summary["coordinates"] == "none" else self.plot()
        return figure_html(figure, decks[shown], self.summary["warnings"])
