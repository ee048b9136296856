"""The map of change between two scans."""

from __future__ import annotations

import math

import shapely
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from shapely.geometry.polygon import orient

from deckwave.echo.export.maps import HATCHED, MAX_PANELS, Fill
from deckwave.echo.repair.areas import polygons_of
from deckwave.echo.repair.change import Difference
from deckwave.plots import new_figure
from deckwave.units import Units

# Okabe and Ito's colours, which every common colour blindness tells apart.
_COLOURS = {
    "new": "#d55e00",
    "grown": "#f0e442",
    "unchanged": "#555555",
    "no_longer_found": "#0072b2",
    "sound": "#dcebf5",
}
_STYLES = {kind: Fill(facecolor=colour, linewidth=0) for kind, colour in _COLOURS.items()}
_STYLES["not_compared"] = HATCHED


def draw_change(change: Difference, units: Units) -> Figure:
    summary, shown = change.summary, change.shapes[:MAX_PANELS]
    left, bottom, right, top = shapely.total_bounds(list(shown[0].values()))
    aspect = min(max((right - left) / (top - bottom), 0.4), 8)
    columns = min(max(round(math.sqrt(1.3 * len(shown) / aspect)), 1), len(shown))
    rows, width_in = math.ceil(len(shown) / columns), max(3, min(9 / columns, 6 * aspect))
    figure = new_figure(max(9, columns * width_in), rows * (width_in / aspect + 0.6) + 1.2)
    for index, (grid, parts) in enumerate(zip(summary["grids"], shown, strict=False), 1):
        axes = figure.add_subplot(rows, columns, index)
        for kind, style in _STYLES.items():
            polygons = [orient(polygon) for polygon in polygons_of(parts[kind])]
            rings = [
                Path(shapely.get_coordinates(ring) * units.per_m, closed=True)
                for ring in shapely.get_rings(polygons)
            ]
            if rings:
                axes.add_artist(PathPatch(Path.make_compound_path(*rings), **style))
        bounds = shapely.total_bounds(list(parts.values())) * units.per_m
        axes.set(xlim=bounds[::2], ylim=bounds[1::2], aspect="equal")
        axes.set(xlabel=f"x ({units.length})", ylabel=f"y ({units.length})")
        axes.set_title(f"{grid['deck']}, grid {grid['grid']}"[:70], fontsize=9, parse_math=False)
    title = f"Net change {summary['growth_m2'] * units.per_m2:+.2f} {units.area}"
    if "dates" in summary:
        title += " from {} to {}".format(*summary["dates"])
    if len(shown) < len(change.shapes):
        title += f" (first {len(shown)} of {len(change.shapes)} grids drawn)"
    figure.suptitle(title)
    key = [
        Patch(
            label=f"{kind.replace('_', ' ')}: {change.area_m2(kind) * units.per_m2:.2f} {units.area}", **style
        )
        for kind, style in _STYLES.items()
    ]
    figure.legend(handles=key, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure
