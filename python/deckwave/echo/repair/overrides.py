"""The engineer's findings, which have the last word over a scan."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import shapely

from deckwave.echo.survey.cells import cells_of
from deckwave.errors import InputError

_OUTCOMES = {
    ("defect", "defect"): "both_defect",
    ("sound", "sound"): "both_sound",
    ("defect", "sound"): "missed_defects",
    ("sound", "defect"): "false_alarms",
}


class _Places:
    """Finds the hits that a finding speaks of. Repeats at a point always go together."""

    def __init__(self, hits: pd.DataFrame, in_metres: bool) -> None:
        self._in_metres = in_metres
        self._grids = {}
        self.point = np.arange(len(hits)) + len(hits)  # a hit with no place is a point by itself
        self._records = hits["record"].to_numpy()
        self._files = hits.groupby(hits["file"].str.casefold()).indices
        for key, rows in hits.groupby(["deck", "grid"]).indices.items():
            cells = cells_of(hits[["x_m", "y_m"]].to_numpy()[rows])
            placed = cells.point >= 0
            first_rows = rows[placed][np.unique(cells.point[placed], return_index=True)[1]]
            self.point[rows[placed]] = first_rows[cells.point[placed]]
            centres = shapely.points(cells.centres_m)
            shapes = shapely.polygons(cells.polygons_m) if len(centres) > 1 else shapely.buffer(centres, 0.05)
            self._grids[key] = (first_rows, centres, shapely.STRtree(shapes))

    def points(self, finding: Any) -> Any:
        if np.isnan(finding.x_m + finding.y_m):
            rows = np.array(self._files.get(finding.file.replace("\\", "/").casefold(), []), np.intp)
            points = np.unique(
                self.point[rows[np.isnan(finding.record) | (self._records[rows] == finding.record)]]
            )
            if len(points) > 1:
                raise InputError(
                    f"line {finding.line}: its file holds several points; say which in a 'record' column"
                )
            return points
        if not self._in_metres:
            raise InputError(
                "findings by place need a scan in metres; give --spacing, or name the record files"
            )
        wanted = (finding.deck.casefold(), finding.grid.casefold())
        keys = [
            key
            for key in self._grids
            if all(part in ("", name.casefold()) for part, name in zip(wanted, key, strict=True))
        ]
        if len(keys) != 1:
            cause = (
                "could be on several grids, each with its own origin"
                if keys
                else "names a deck or grid that the survey lacks"
            )
            raise InputError(f"line {finding.line}: {cause}; check its 'deck' and 'grid'")
        first_rows, centres, tree = self._grids[keys[0]]
        place = shapely.Point(finding.x_m, finding.y_m)
        if not np.isnan(finding.x2_m):
            area = shapely.box(finding.x_m, finding.y_m, finding.x2_m, finding.y2_m).buffer(1e-6)
            near = tree.query(area)
            if len(inside := near[shapely.contains(area, centres[near])]):
                return first_rows[inside]
            place = shapely.Point((finding.x_m + finding.x2_m) / 2, (finding.y_m + finding.y2_m) / 2)
        return first_rows[np.sort(tree.query(place, predicate="dwithin", distance=1e-6))[:1]]


def override(
    hits: pd.DataFrame, findings: pd.DataFrame, in_metres: bool, threshold: float
) -> tuple[pd.DataFrame, dict[str, Any], list[str]]:
    """Return the hits with findings in place of their verdicts, how well the scan agreed, and warnings."""
    if "scan_verdict" in hits:
        raise InputError("this scan has findings already; put them all in one table")
    places = _Places(hits, in_metres)
    said: dict[int, Any] = {}
    outside, conflicts = [], []
    for finding in findings.itertuples():
        points = places.points(finding)
        outside += [finding.line] * (len(points) == 0)
        for point in points:
            if said.setdefault(point, finding).label != finding.label:
                conflicts.append((said[point].line, finding.line))
            said[point] = finding
    point = pd.Series(places.point, hits.index)
    label = point.map({at: finding.label for at, finding in said.items()}).fillna("").astype(str)
    source = point.map({at: finding.source for at, finding in said.items()}).fillna("").astype(str)
    changed = label != ""

    revised = hits.rename(
        columns={name: f"survey_{name}" for name in ("finding", "finding_source", "scan_p_defect")}
    )
    revised = revised.assign(
        finding=label, finding_source=source, scan_verdict=hits["verdict"], scan_p_defect=hits["p_defect"]
    )
    revised["verdict"] = label.where(changed, hits["verdict"])
    for name in hits.select_dtypes("float").columns.intersection(["p_defect", "p_low", "p_high"]):
        revised.loc[changed, name] = (label[changed] == "defect").astype(float)
    if "thickness_hz" in hits:
        overruled = changed & (label != hits["verdict"])
        revised.loc[overruled, "grade"] = np.where(label[overruled] == "sound", "good", "poor")
        revised.loc[overruled, ["mode", "depth_m"]] = "", np.nan

    scanned = (hits["p_defect"][changed].groupby(point).mean().dropna() >= threshold).map(
        {True: "defect", False: "sound"}
    )
    outcomes = pd.Series(
        [_OUTCOMES[said[at].label, verdict] for at, verdict in scanned.items()]
    ).value_counts()
    counts = {name: int(outcomes.get(name, 0)) for name in _OUTCOMES.values()}
    agreement = {
        "count": len(findings),
        "points": len(said),
        "matched": len(scanned),
        "agreed": counts["both_defect"] + counts["both_sound"],
        **counts,
    }
    warnings = []
    if outside:
        warnings.append(
            f"{len(outside)} findings lie on no test point and were not used; the first is on line {outside[0]}"
        )
    if conflicts:
        warnings.append(
            f"findings conflict at {len(conflicts)} points, as on lines {conflicts[0][0]} and {conflicts[0][1]}; "
            "the later line was used"
        )
    return revised, agreement, warnings
