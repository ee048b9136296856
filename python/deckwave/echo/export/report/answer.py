"""What the report leads with: the answer, and the doubts about it."""

from __future__ import annotations

from typing import Any, NamedTuple

import pandas as pd

from deckwave.echo.export.report.wording import between, is_known, number, percent, size
from deckwave.phrases import counted
from deckwave.units import Units


class Headline(NamedTuple):
    name: str
    value: str
    detail: str


def _total(quantities: pd.DataFrame) -> pd.Series | None:
    rows = quantities[quantities["scope"] == "all"] if len(quantities) else quantities
    return rows.iloc[0] if len(rows) and rows.iloc[0]["scored_m2"] > 0 else None


def _by_area(total: pd.Series, units: Units, patches: pd.DataFrame) -> list[Headline]:
    def area(value_m2: float) -> str:
        return f"{size(value_m2 * units.per_m2)} {units.area}"

    low, high = total["defect_low_m2"] * units.per_m2, total["defect_high_m2"] * units.per_m2
    interval = f"90% interval {between(low, high)} {units.area}" if is_known(low) else "no interval"
    share = percent(total["defect_m2"] / total["scored_m2"])
    left_out = f"{area(total['unscored_m2'])} unscored\n{area(total['untested_m2'])} untested"
    repair = "nothing to cut"
    if len(patches):
        repair = f"{area(patches['cut_m2'].sum())} to saw-cut"
        if patches["cost"].notna().any():
            repair += f"\ncost {number(patches['cost'].sum())}"
    return [
        Headline("Delaminated", area(total["defect_m2"]), f"{share} of the scored area\n{interval}"),
        Headline("Tested and scored", area(total["scored_m2"]), left_out),
        Headline("Repair", counted(len(patches), "patch", "patches"), repair),
    ]


def headlines(
    hits: pd.DataFrame, summary: dict[str, Any], units: Units, quantities: pd.DataFrame, patches: pd.DataFrame
) -> list[Headline]:
    if (total := _total(quantities)) is not None:
        return _by_area(total, units, patches)
    scored, defective = int((hits["verdict"] != "unscored").sum()), int((hits["verdict"] == "defect").sum())
    tested = Headline("Tested and scored", counted(scored, "hit"), f"{len(hits) - scored:,} unscored")
    if not scored:
        return [Headline("Delaminated", "Unknown", "no hit could be scored"), tested]
    interval = "no interval"
    if bounds := summary.get("defect_fraction_interval"):
        interval = f"90% interval {percent(bounds[0])} to {percent(bounds[1])}"
    detail = f"{defective:,} of {counted(scored, 'scored hit')}\n{interval}"
    return [Headline("Delaminated", f"{percent(defective / scored)} of hits", detail), tested]


def doubts(hits: pd.DataFrame, summary: dict[str, Any], quantities: pd.DataFrame, again: int) -> list[str]:
    """Return the scan's warnings, then what else limits the answer."""
    found = list(summary["warnings"])
    if unscored := int((hits["verdict"] == "unscored").sum()):
        found.append(f"{unscored:,} of {counted(len(hits), 'hit')} could not be scored")
    if again:
        found.append(f"{counted(again, 'hit')} should be repeated; see “Points to hit again”")
    unplaced = int(hits[["x_m", "y_m"]].isna().any(axis=1).sum())
    if summary["coordinates"] == "none":
        found.append("no hit has a place, so there is no map and there are no areas")
    elif summary["coordinates"] == "grid steps":
        found.append("the spacing was not given, so the map is in grid steps and there are no areas")
    elif _total(quantities) is None and unscored < len(hits):
        found.append("too few scored points have a place to give an area")
    if 0 < unplaced < len(hits):
        found.append(f"the map and the areas leave out {counted(unplaced, 'hit')} with no place")
    if skipped := len(summary["skipped_files"]):
        found.append(f"the scan skipped {counted(skipped, 'file')} in the survey's folder; see “Record”")
    if (findings := summary.get("findings")) and findings["matched"] > findings["agreed"]:
        missed = findings["matched"] - findings["agreed"]
        found.append(
            f"the scan disagreed with the findings at {missed:,} of {counted(findings['matched'], 'point')}"
        )
    return [_sentence(text) for text in found]


def _sentence(text: str) -> str:
    """A warning may start with a file's name, whose case is kept."""
    first, space, rest = text.partition(" ")
    return (
        (first.capitalize() if first.isalpha() and first.islower() else first)
        + space
        + rest.removesuffix(".")
        + "."
    )
