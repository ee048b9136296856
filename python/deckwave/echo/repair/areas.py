"""Each grid's cells with their verdicts, as numbers and as shapes."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from deckwave.echo.survey.cells import Cells, grid_angle, placed_grids, turned_axes
from deckwave.echo.verdicts.interval import at_points, evidence_of
from deckwave.echo.verdicts.undecided import ground_of
from deckwave.echo.verdicts.verdicts import DEPTHS, Verdicts

GRADES = ("good", "fair", "poor", "serious")
# Neighbouring cells' edges agree only to rounding; snapping to this closes the slivers between them.
PRECISION_M = 1e-6


@dataclass(frozen=True)
class Grid:
    """`points` has a row for each cell: its probabilities, `area_m2`, `verdict`, `span` and whether it is
    `undecided`; and of the hits that share its verdict, the worst `grade` and `defect_kind` and median depths.
    `evidence` has what the interval needs of each."""

    deck: str
    name: str
    cells: Cells
    points: pd.DataFrame
    evidence: pd.DataFrame

    def shape(self, *verdicts: str) -> shapely.Geometry:
        """The union of the cells that have one of these verdicts."""
        return self._union(self.points["verdict"].isin(verdicts))

    def tested(self) -> shapely.Geometry:
        return self.shape("sound", "defect", "unscored")

    def decided(self) -> shapely.Geometry:
        return self._union(~self.points["undecided"])

    def undecided(self) -> shapely.Geometry:
        """The ground that was hit, and may be sound or delaminated."""
        return self._union(self.points["undecided"])

    def _union(self, chosen: pd.Series) -> shapely.Geometry:
        corners_m = self.cells.polygons_m[chosen]
        if not len(corners_m):
            return shapely.Polygon()
        # Cells that meet corner to corner join ten times faster; staggered ones fail the check.
        cells = shapely.polygons(corners_m.round(6))
        with suppress(shapely.errors.GEOSException):
            joined = shapely.coverage_union_all(cells)
            if joined.is_valid and math.isclose(joined.area, shapely.area(cells).sum(), rel_tol=1e-7):
                return joined
        return shapely.union_all(shapely.polygons(corners_m), grid_size=PRECISION_M)

    @property
    def axes(self) -> NDArray[np.float64]:
        """The grid's own two directions, as rows: those of its cells if they are rectangles, else x and y."""
        return turned_axes(grid_angle(self.cells.polygons_m[:, 1] - self.cells.polygons_m[:, 0], 0.999))

    def extent(self) -> shapely.Polygon:
        """The smallest rectangle, at any angle, around the cells."""
        return shapely.oriented_envelope(self.hull())

    def hull(self, rows: slice | NDArray[np.bool_] = slice(None)) -> shapely.Polygon:
        return shapely.convex_hull(shapely.linestrings(self.cells.polygons_m[rows].reshape(-1, 2)))


def _worst(words: pd.Series, point: NDArray[np.intp], rising: tuple[str, ...]) -> NDArray[np.str_]:
    ranks = words.map({word: rank for rank, word in enumerate(rising)}).fillna(-1)
    return np.asarray(np.array([*rising, ""])[ranks.astype(int).groupby(point).max()])


def grids_of(verdicts: Verdicts) -> list[Grid]:
    """Return each grid that has an area: places in metres, and no spot check."""
    if verdicts.summary["coordinates"] != "metres":
        return []
    hits, grids = verdicts.hits.reset_index(drop=True), []
    given = verdicts.from_method().reset_index(drop=True)
    evidence = evidence_of(hits, in_metres=True)
    span_column = next((name for name in hits if name.strip().lower() == "span"), None)
    for deck, name, rows in placed_grids(hits):
        cells, points = ground_of(rows)
        if cells.spot_check:
            continue
        p_defect, threshold = points["p_defect"], verdicts.threshold
        verdict = np.select([p_defect.isna(), p_defect >= threshold], ["unscored", "defect"], "sound")
        agreeing = given.loc[rows.index].where(rows["verdict"] == verdict[cells.point], axis=0)
        points = points.join(agreeing[DEPTHS].groupby(cells.point).median()).assign(
            verdict=verdict,
            grade=_worst(agreeing["grade"], cells.point, GRADES),
            defect_kind=_worst(agreeing["defect_kind"], cells.point, ("shallow", "deep")),
            span=rows[span_column].str.strip().groupby(cells.point).first() if span_column else "",
        )
        its_evidence = at_points(evidence.loc[rows.index], cells, p_defect >= threshold)
        grids.append(Grid(deck, name, cells, points, its_evidence))
    return grids


def by_deck(grids: Sequence[Grid]) -> dict[str, list[Grid]]:
    decks: dict[str, list[Grid]] = {}
    for grid in grids:
        decks.setdefault(grid.deck, []).append(grid)
    return decks


def polygons_of(shape: shapely.Geometry) -> list[shapely.Polygon]:
    """The connected parts of a shape that have an area."""
    return [part for part in shapely.get_parts(shapely.get_parts(shape)) if part.area > 1e-9]
