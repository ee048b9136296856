"""Areas by deck, grid, span and grade. Nothing is interpolated: a point stands for its own cell."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.echo.repair.areas import GRADES, Grid, by_deck
from deckwave.echo.verdicts.interval import DeckInterval
from deckwave.units import UNITS

_DEFECT = ("defect", "defect_low", "defect_high")
_KINDS = ("whole", "scored", *_DEFECT, "sound", "unscored", "untested", *GRADES, "undecided")
AREA_COLUMNS = [f"{kind}_m2" for kind in _KINDS]


def _areas(
    deck: pd.DataFrame, rows: NDArray[np.intp] | None, extent_m2: float, interval: DeckInterval | None
) -> list[float]:
    """Return the AREA_COLUMNS of these rows of a deck's points, or of them all."""
    points = deck if rows is None else deck.iloc[rows]
    by_verdict = points.groupby("verdict")["area_m2"].sum()
    scored = points[points["verdict"] != "unscored"]
    by_grade = scored.groupby("grade")["area_m2"].sum()
    areas = {kind: by_verdict.get(kind, 0.0) for kind in ("defect", "sound", "unscored")}
    areas |= {grade: np.nan if "" in by_grade else by_grade.get(grade, 0.0) for grade in GRADES}
    areas["whole"], areas["scored"] = max(extent_m2, by_verdict.sum()), scored["area_m2"].sum()
    areas["untested"] = areas["whole"] - by_verdict.sum()
    areas["undecided"] = points["area_m2"][points["undecided"]].sum()
    areas["defect_low"], areas["defect_high"] = interval.bounds(rows) if interval else (np.nan, np.nan)
    return [areas[kind] for kind in _KINDS]


def _untested_m2(grid: Grid, span: str) -> float:
    """The gaps among a span's cells. A skewed span's own rectangle would take in its neighbour's."""
    rows = (grid.points["span"] == span).to_numpy()
    if not rows.any():
        return 0.0
    return float(grid.hull(rows).difference(grid.tested()).area)


def tabulate(grids: Sequence[Grid], threshold: float) -> pd.DataFrame:
    """Return a row for everything, then for each deck, its grids, and its spans if it has any."""
    rows, of_decks = [], []
    for deck, members in by_deck(grids).items():
        points = pd.concat([grid.points.assign(grid=grid.name) for grid in members])
        evidence = pd.concat([grid.evidence for grid in members])
        interval = DeckInterval(evidence, threshold) if "p_low" in points else None
        extents_m2, in_grids = [grid.extent().area for grid in members], points.groupby("grid").indices
        of_decks.append(_areas(points, None, sum(extents_m2), interval))
        rows.append(["deck", deck, "", "", *of_decks[-1]])
        for grid, extent_m2 in zip(members, extents_m2, strict=True):
            rows.append(
                ["grid", deck, grid.name, "", *_areas(points, in_grids[grid.name], extent_m2, interval)]
            )
        if (points["span"] != "").any():
            for span, in_span in points.groupby("span", sort=False).indices.items():
                untested_m2 = sum(_untested_m2(grid, span) for grid in members)
                extent_m2 = points["area_m2"].iloc[in_span].sum() + untested_m2
                rows.append(["span", deck, "", span, *_areas(points, in_span, extent_m2, interval)])
    if rows:
        rows.insert(0, ["all", "", "", "", *np.sum(of_decks, axis=0)])
    table = pd.DataFrame(rows, columns=["scope", "deck", "grid", "span", *AREA_COLUMNS])
    table[AREA_COLUMNS] = table[AREA_COLUMNS].astype(float).round(6)
    table.loc[table["scored_m2"] == 0, [f"{kind}_m2" for kind in ("defect", *GRADES)]] = np.nan
    return table.assign(defect_percent=(100 * table["defect_m2"] / table["scored_m2"]).round(3))


def in_every_unit(quantities: pd.DataFrame) -> pd.DataFrame:
    """Add each area in ft², and as a percentage: of the whole for ground with no verdict, else of the scored."""
    feet = {f"{kind}_ft2": (quantities[f"{kind}_m2"] * UNITS["us"].per_m2).round(3) for kind in _KINDS}
    bases = dict.fromkeys(("unscored", "untested", "undecided"), "whole_m2")
    bases |= dict.fromkeys(("sound", *GRADES), "scored_m2")
    shares = {
        f"{kind}_percent": (100 * quantities[f"{kind}_m2"] / quantities[base]).round(3)
        for kind, base in bases.items()
    }
    return quantities.assign(**shares, **feet)


def element_states(quantities: pd.DataFrame, reasons: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Return each deck's decided area in the form of AASHTO element quantities. `reasons` are by deck.

    Delamination is condition state 2 of defect 1080. States 3 and 4 turn on spalls, failed patches and
    structural review, which impact echo cannot show, so they are left blank. Undecided ground is in no state.
    """
    decks = quantities[quantities["scope"] == "deck"].reset_index(drop=True)
    decided_m2 = (decks["scored_m2"] + decks["unscored_m2"] - decks["undecided_m2"]).clip(lower=0)
    total, delaminated, undecided = (
        (areas_m2 * UNITS["us"].per_m2).round(1)
        for areas_m2 in (decided_m2, decks["defect_m2"], decks["undecided_m2"])
    )
    is_decided = decided_m2 > 1e-5

    def note(deck: str, undecided_m2: float) -> str:
        said = ["decided area only", "states 3 and 4 need a visual inspection"]
        if undecided_m2:
            said += ["undecided ground is in no state and may be in state 2, so that area is only a floor"]
            said += reasons.get(deck, ())
        return "; ".join(said)

    return decks[["deck"]].assign(
        element="12 Reinforced Concrete Deck",
        defect="1080 Delamination/Spall/Patched Area",
        unit="ft²",
        total=total,
        cs1=(total - delaminated).round(1).where(is_decided),
        cs2=delaminated.where(is_decided),
        cs3=np.nan,
        cs4=np.nan,
        note=list(map(note, decks["deck"], decks["undecided_m2"])),
        undecided=undecided,
    )
