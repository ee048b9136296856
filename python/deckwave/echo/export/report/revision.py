"""What the engineer's findings changed: the quantity before and after, and each deck's recalibration."""

from collections.abc import Mapping
from typing import Any

from deckwave.echo.export.report.tables import MOST_ROWS, Table
from deckwave.echo.export.report.wording import between, is_known, number, percent, size
from deckwave.echo.verdicts.verdicts import Verdicts
from deckwave.units import Units


def _figures(totals: Mapping[str, Any], units: Units) -> dict[str, str]:
    figures = {}
    if is_known(area_m2 := totals.get("defect_area_m2")):
        figures[f"Delaminated, {units.area}"] = size(area_m2 * units.per_m2)
    if interval_m2 := totals.get("defect_area_interval_m2"):
        low, high = (bound_m2 * units.per_m2 for bound_m2 in interval_m2)
        figures[f"90% interval, {units.area}"] = between(low, high)
        figures[f"Its width, {units.area}"] = size(high - low)
    if is_known(share := totals.get("defect_fraction")):
        figures["Share of the scored hits"] = percent(share)
    return figures


def revision_tables(verdicts: Verdicts, units: Units) -> list[Table]:
    """A scan from 0.1 did not keep what its findings changed."""
    findings: Mapping[str, Any] = verdicts.summary.get("findings", {})
    tables = []
    if "before" in findings:
        before, after = _figures(findings["before"], units), _figures(verdicts.totals, units)
        columns: dict[str, Any] = {
            "Quantity": list(after),
            "The scan alone": [before.get(name, "not known") for name in after],
            "With the findings": list(after.values()),
        }
        tables.append(Table(columns, ("Quantity",), "Before and after"))
    if decks := findings.get("decks", [])[:MOST_ROWS]:
        columns = {
            "Deck": [deck["deck"] for deck in decks],
            "Threshold before": [number(verdicts.threshold)] * len(decks),
            "Threshold after": [number(deck["threshold"]) for deck in decks],
            "Depths multiplied by": [number(deck["depth_factor"]) for deck in decks],
        }
        note = "The thresholds are of the scan's own probability, and hold for the points with no finding."
        tables.append(Table(columns, ("Deck",), "What the findings say of the rest of each deck", note))
    return tables
