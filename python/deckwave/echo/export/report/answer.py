"""What the report leads with: the answer, and what limits it."""

from typing import NamedTuple

import pandas as pd

from deckwave.echo.export.report.wording import between, is_known, number, percent, size
from deckwave.echo.repair.repairs import Repairs
from deckwave.echo.verdicts.verdicts import Verdicts
from deckwave.notices import Notice
from deckwave.phrases import counted
from deckwave.units import Units

_NO_INTERVAL = "this method gives no interval"


class Headline(NamedTuple):
    name: str
    value: str
    detail: str


def _total(quantities: pd.DataFrame) -> pd.Series | None:
    """The first row is of everything."""
    return quantities.iloc[0] if len(quantities) and quantities["scored_m2"].iloc[0] > 0 else None


def _by_area(total: pd.Series, units: Units, patches: pd.DataFrame) -> list[Headline]:
    def area(value_m2: float) -> str:
        return f"{size(value_m2 * units.per_m2)} {units.area}"

    low, high = total["defect_low_m2"] * units.per_m2, total["defect_high_m2"] * units.per_m2
    interval = f"90% interval {between(low, high)} {units.area}" if is_known(low) else _NO_INTERVAL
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


def headlines(verdicts: Verdicts, repairs: Repairs, units: Units) -> list[Headline]:
    if (total := _total(repairs.quantities)) is not None:
        return _by_area(total, units, repairs.patches)
    hits, summary = verdicts.hits, verdicts.summary
    scored, defective = int((hits["verdict"] != "unscored").sum()), int((hits["verdict"] == "defect").sum())
    tested = Headline("Tested and scored", counted(scored, "hit"), f"{len(hits) - scored:,} unscored")
    if not scored:
        return [Headline("Delaminated", "Unknown", "no hit could be scored"), tested]
    bounds = summary.get("defect_fraction_interval")
    interval = f"90% interval {percent(bounds[0])} to {percent(bounds[1])}" if bounds else _NO_INTERVAL
    detail = f"{defective:,} of {counted(scored, 'scored hit')}\n{interval}"
    return [Headline("Delaminated", f"{percent(defective / scored)} of hits", detail), tested]


def notices(verdicts: Verdicts, repairs: Repairs, again: int = 0) -> list[Notice]:
    """Return the scan's own notices, then what else limits the answer. `again` hits should be repeated."""
    hits, summary = verdicts.hits, verdicts.summary
    found = list(summary["warnings"])
    if unscored := int((hits["verdict"] == "unscored").sum()):
        sentence = f"{unscored:,} of {counted(len(hits), 'hit')} could not be scored"
        found.append(Notice(sentence, "unscored_hits"))
    if again:
        sentence = f"{counted(again, 'hit')} should be repeated; see “Points to hit again”"
        found.append(Notice(sentence, "hit_again", hits=again))
    if summary["coordinates"] == "none":
        found.append(Notice("no hit has a place, so there is no map and there are no areas", "no_places"))
    elif summary["coordinates"] == "grid steps":
        sentence = "the spacing was not given, so the map is in grid steps and there are no areas"
        found.append(Notice(f"{sentence}; give the spacing", "no_spacing"))
    elif _total(repairs.quantities) is None and unscored < len(hits):
        found.append(Notice("too few scored points have a place to give an area", "no_area"))
    if 0 < (unplaced := int(hits[["x_m", "y_m"]].isna().any(axis=1).sum())) < len(hits):
        sentence = f"the map and the areas leave out {counted(unplaced, 'hit')} with no place"
        found.append(Notice(sentence, "unplaced_hits", hits=unplaced))
    if skipped := len(summary["skipped_files"]):
        sentence = f"the scan skipped {counted(skipped, 'file')} in the survey's folder"
        found.append(Notice(f"{sentence}; see “About this scan” in the survey's report", "skipped_files"))
    if (findings := summary.get("findings")) and (missed := findings["matched"] - findings["agreed"]):
        points = f"{missed:,} of {counted(findings['matched'], 'point')}"
        found.append(Notice(f"the scan disagreed with the findings at {points}", "findings_disagree"))
    return found
