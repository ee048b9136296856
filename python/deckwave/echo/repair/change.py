"""What has changed between two scans of one deck. Only ground that both scored is compared."""

from __future__ import annotations

import datetime
from contextlib import ExitStack
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import shapely

from deckwave.echo.repair.areas import PRECISION_M, Grid, grids_of, polygons_of
from deckwave.echo.scan import Scan
from deckwave.errors import InputError
from deckwave.io.output import replacing, write_json
from deckwave.plots import figure_html
from deckwave.units import parse_date, units_named

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHANGE_FORMAT_VERSION = 1
KINDS = ("new", "grown", "unchanged", "no_longer_found", "sound", "not_compared")
_SHORTEST_INTERVAL_DAYS = 30


@dataclass(frozen=True)
class Change:
    """The difference between two scans.

    Attributes:
        grids: a row for each grid, with the area of each kind in m².
        summary: the content of `change.json`.
    """

    grids: pd.DataFrame
    summary: dict[str, Any]
    _shapes: list[tuple[str, dict[str, Any]]] = field(repr=False)

    def plot(self, *, units: str = "si") -> Figure:
        from deckwave.echo.export.change_map import draw_change

        return draw_change(self._shapes, self.summary, units_named(units))

    def save(self, folder: str | PathLike[str], *, units: str = "si") -> list[Path]:
        """Write `change.json` and `change.png`, and return their paths."""
        summary, picture = Path(folder) / "change.json", Path(folder) / "change.png"
        with ExitStack() as drafts:
            self.plot(units=units).savefig(drafts.enter_context(replacing(picture)))
            write_json(self.summary, drafts.enter_context(replacing(summary)))
        return [summary, picture]

    def _repr_html_(self) -> str:
        return figure_html(self.plot(), self.grids, self.summary["warnings"])


def _pairs(before: list[Grid], after: list[Grid]) -> list[tuple[Grid, Grid]]:
    """Match grids by name. A name that is the only one of its kind in both scans need not agree."""
    telling = [
        name
        for name in ("deck", "name")
        if any(len({getattr(grid, name) for grid in scan}) > 1 for scan in (before, after))
    ]

    def key(grid: Grid) -> tuple[str, ...]:
        return tuple(getattr(grid, name).casefold() for name in telling)

    earlier = {key(grid): grid for grid in before}
    return [(earlier[key(grid)], grid) for grid in after if key(grid) in earlier]


def _shapes(before: Grid, after: Grid) -> dict[str, Any]:
    snap: dict[str, Any] = {"grid_size": PRECISION_M}

    def area(shape: Any) -> Any:
        return shapely.MultiPolygon(polygons_of(shape))

    scored = [grid.shape("sound", "defect") for grid in (before, after)]
    both = area(shapely.intersection(*scored, **snap))
    old, now = before.shape("defect"), after.shape("defect")
    was, is_now = (area(shapely.intersection(shape, both, **snap)) for shape in (old, now))
    patches = np.array(polygons_of(now), object)
    joins_old = np.zeros(len(patches), bool)
    joins_old[shapely.STRtree(polygons_of(old)).query(patches, predicate="intersects")[0]] = True
    added = area(shapely.difference(is_now, was, **snap))
    return {
        "new": shapely.intersection(added, shapely.MultiPolygon(list(patches[~joins_old])), **snap),
        "grown": shapely.intersection(added, shapely.MultiPolygon(list(patches[joins_old])), **snap),
        "unchanged": shapely.intersection(was, is_now, **snap),
        "no_longer_found": shapely.difference(was, is_now, **snap),
        "sound": shapely.difference(both, shapely.union(was, is_now, **snap), **snap),
        "not_compared": shapely.symmetric_difference(*scored, **snap),
    }


def _doubts(before: Scan, after: Scan, pairs: list[tuple[Grid, Grid]], totals: dict[str, Any]) -> list[str]:
    doubts = []
    if any(before.summary["model"][key] != after.summary["model"][key] for key in ("method", "threshold")):
        doubts.append("the scans used different models, which alone can move the areas; scan both with one")
    for name, scan in (("first", before), ("second", after)):
        if "findings" in scan.summary:
            doubts.append(
                f"findings override points of the {name} scan, and what they changed counts as change"
            )
        if scan.summary["warnings"]:
            doubts.append(f"the {name} scan has warnings of its own, such as: {scan.summary['warnings'][0]}")
    if any(not np.allclose(old.cells.step_m, new.cells.step_m, rtol=0.05) for old, new in pairs):
        doubts.append(
            "the grids differ in spacing, so a patch's edge can seem to move by half the wider step"
        )
    if totals["no_longer_found_m2"] > 0.5 * (totals["new_m2"] + totals["grown_m2"]):
        doubts.append(
            "much is no longer found: unless it was repaired, the change is within the scatter of the method"
        )
    return doubts


def compare(
    before: Scan | str | PathLike[str],
    after: Scan | str | PathLike[str],
    *,
    dates: tuple[datetime.date | str, datetime.date | str] | None = None,
) -> Change:
    """Compare two scans, or the folders that they were saved to. Their grids must share an origin.

    Added area is `grown` where it joins an earlier delamination and `new` where it does not. With `dates`,
    or with a date in each scan, the net growth is also given by the year.
    """
    before, after = (scan if isinstance(scan, Scan) else Scan.load(scan) for scan in (before, after))
    days = [
        parse_date(day) if day else None
        for day in dates or (before.summary.get("date"), after.summary.get("date"))
    ]
    if days[0] and days[1] and days[1] < days[0]:
        raise InputError(f"the first scan ({days[0]}) is later than the second ({days[1]}); swap them")
    grids = [list(grids_of(scan.hits, scan.summary)) for scan in (before, after)]
    if not all(grids):
        raise InputError(
            "both scans need places in metres; scan them with --spacing, or with x and y in the table"
        )
    pairs = _pairs(*grids)
    shapes = [(f"{new.deck}, grid {new.name}", _shapes(old, new)) for old, new in pairs]
    table = pd.DataFrame(
        {"deck": new.deck, "grid": new.name, **{f"{kind}_m2": round(parts[kind].area, 6) for kind in KINDS}}
        for (_, new), (_, parts) in zip(pairs, shapes, strict=True)
    )
    totals = {f"{kind}_m2": round(sum(parts[kind].area for _, parts in shapes), 6) for kind in KINDS}
    compared_m2 = round(sum(totals.values()) - totals["not_compared_m2"], 6)
    if not compared_m2:
        raise InputError(
            "the scans share no scored ground; check that their decks and grids have the same names and origins"
        )
    growth_m2 = round(totals["new_m2"] + totals["grown_m2"] - totals["no_longer_found_m2"], 6)
    summary: dict[str, Any] = {"compared_m2": compared_m2, **totals, "growth_m2": growth_m2}
    warnings = _doubts(before, after, pairs, totals)
    if unmatched := sum(map(len, grids)) - 2 * len(pairs):
        warnings.append(f"{unmatched} grids are in only one of the scans, and were left out")
    if days[0] and days[1]:
        summary["dates"] = [day.isoformat() for day in days if day]
        if (elapsed_days := (days[1] - days[0]).days) >= _SHORTEST_INTERVAL_DAYS:
            summary["growth_m2_per_year"] = round(growth_m2 * 365.25 / elapsed_days, 6)
        else:
            warnings.append(f"{elapsed_days} days is too short a time to give growth by the year")
    summary |= {
        "grids": table.to_dict("records"),
        "warnings": warnings,
        "format_version": CHANGE_FORMAT_VERSION,
    }
    return Change(table, summary, shapes)
