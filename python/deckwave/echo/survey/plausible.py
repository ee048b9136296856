"""Refusing places that no survey of a bridge has, which would give a wrong map, wrong areas or wrong verdicts."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.echo.survey.cells import MOST_REPEATS, ONE_SPOT_M, SpotCheck, cells_of
from deckwave.errors import InputError

NARROWEST_SPACING_M, WIDEST_SPACING_M = 0.002, 20.0
LONGEST_GRID_M = 200_000
# Two or three places may lie anywhere, but this many show a spacing.
_FEWEST_PLACES = 9
# As degrees this is 55 m; as metres, closer than any two places are measured.
_WIDEST_SPACING_DEG = 5e-4


def check_spacing(spacing_m: float) -> None:
    if not NARROWEST_SPACING_M <= spacing_m <= WIDEST_SPACING_M:
        raise InputError(
            f"a spacing of {spacing_m:g} m is outside {NARROWEST_SPACING_M:g} to {WIDEST_SPACING_M:g} m; "
            "check its unit, as in 300mm or 2ft"
        )


def check_places(hits: pd.DataFrame) -> None:
    """Raise InputError if the places that a table gives to any one grid cannot be right."""
    placed = hits[["deck", "grid", "file", "x_m", "y_m"]].dropna()
    places_m, files = placed[["x_m", "y_m"]].to_numpy(), placed["file"].array
    for (deck, grid), rows in placed.groupby(["deck", "grid"], sort=False).indices.items():
        if len(rows) > 1 and (fault := _fault(places_m[rows], files[rows])):
            raise InputError(f"deck {deck}, grid {grid}: {fault}")


def _fault(xy_m: NDArray[Any], files: Any) -> str:
    spans_m = np.ptp(xy_m, axis=0)
    if (length_m := spans_m.max()) > LONGEST_GRID_M:
        far = int(np.abs(xy_m - np.median(xy_m, axis=0)).max(axis=1).argmax())
        return (
            f"its places lie {length_m / 1000:,.0f} km apart, more than any bridge is long; "
            f"check their unit, and the farthest, which is that of {files[far]}"
        )
    distinct, counts = np.unique(xy_m.round(9) @ [1, 1j], return_counts=True)
    apart_m = length_m / np.sqrt(len(distinct))  # a square grid's spacing, and more than any other's
    nearer, farther = np.sort(np.abs(xy_m).max(axis=0))
    if (
        len(distinct) > 1
        and apart_m < _WIDEST_SPACING_DEG
        and nearer <= 90
        and 10 * length_m < farther <= 360
    ):
        return (
            f"x and y look like degrees, since all its places lie within {length_m:.2g} of "
            f"({xy_m[0, 0]:.5f}, {xy_m[0, 1]:.5f}); head those columns 'longitude' and 'latitude'"
        )
    piled = len(xy_m) if length_m < ONE_SPOT_M else counts.max()
    usual = np.median(np.delete(counts, counts.argmax())) if piled < len(xy_m) else 1
    if piled > max(MOST_REPEATS, 4 * usual):
        place = distinct[counts.argmax()]
        return (
            f"{piled:,} hits lie at one place, ({place.real:g}, {place.imag:g}) m, and would be averaged as "
            "repeats; give each its own place, or leave the places empty"
        )
    # Cells take time, so they are made only where the mean spacing is odd.
    if len(distinct) > MOST_REPEATS and apart_m < 0.1 and max(cells_of(xy_m).step_m) < NARROWEST_SPACING_M:
        return f"{len(distinct):,} places lie within {length_m:.2g} m; check the unit of x and y"
    if len(distinct) >= _FEWEST_PLACES and apart_m > WIDEST_SPACING_M / 2:
        cells = cells_of(xy_m)
        if cells.spot_check is SpotCheck.FAR_APART and min(cells.step_m) > WIDEST_SPACING_M:
            return (
                f"its points are {min(cells.step_m):,.0f} m apart and cover {spans_m[0]:,.0f} by "
                f"{spans_m[1]:,.0f} m, which no bridge does; check the unit of x and y, and head them x_mm and "
                "y_mm if they are millimetres"
            )
    return ""
