"""The map of change between two scans."""

import math

import shapely
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from shapely.geometry.polygon import orient

from deckwave.echo.export.maps import HATCHED, MAX_PANELS, Fill
from deckwave.echo.repair.areas import polygons_of
from deckwave.echo.repair.change import ChangeSummary, Shapes
from deckwave.plots import new_figure
from deckwave.units import Units

# Okabe and Ito's colours, which every common colour blindness tells apart.
_STYLES = {
    "new": Fill(facecolor="#d55e00", linewidth=0),
    "grown": Fill(facecolor="#f0e442", linewidth=0),
    "unchanged": Fill(facecolor="#555555", linewidth=0),
    "no_longer_found": Fill(facecolor="#0072b2", linewidth=0),
    "sound": Fill(facecolor="#dcebf5", linewidth=0),
    "not_compared": HATCHED,
    "undecided": Fill(facecolor="white", edgecolor="#404040", hatch="xxxx", linewidth=0),
}


def draw_change(summary: ChangeSummary, shapes: list[Shapes], units: Units) -> Figure:
    shown = shapes[:MAX_PANELS]
    left, bottom, right, top = shapely.total_bounds(list(shown[0].values()))
    aspect = min(max((right - left) / (top - bottom), 0.4), 8)
    columns = min(max(round(math.sqrt(1.3 * len(shown) / aspect)), 1), len(shown))
    rows, width_in = math.ceil(len(shown) / columns), max(3, min(9 / columns, 6 * aspect))
    figure = new_figure(max(9, columns * width_in), rows * (width_in / aspect + 0.6) + 1.2)
    for index, (grid, parts) in enumerate(zip(summary["grids"], shown, strict=False), 1):
        axes = figure.add_subplot(rows, columns, index)
        for kind, style in _STYLES.items():
            rings = shapely.get_rings([orient(polygon) for polygon in polygons_of(parts[kind])])
            if paths := [Path(shapely.get_coordinates(ring) * units.per_m, closed=True) for ring in rings]:
                axes.add_artist(PathPatch(Path.make_compound_path(*paths), **style))
        bounds = shapely.total_bounds(list(parts.values())) * units.per_m
        axes.set(xlim=bounds[::2], ylim=bounds[1::2], aspect="equal")
        axes.set(xlabel=f"x ({units.length})", ylabel=f"y ({units.length})")
        axes.set_title(f"{grid['deck']}, grid {grid['grid']}"[:70], fontsize=9, parse_math=False)
    net = (
        f"{summary['growth_m2'] * units.per_m2:+.2f} {units.area}" if summary["compared_m2"] else "not known"
    )
    title = f"Net change {net}"
    if "dates" in summary:
        title += " from {} to {}".format(*summary["dates"])
    if undecided_m2 := summary["undecided_m2"]:
        title += f"\nChange is not known on {undecided_m2 * units.per_m2:.2f} {units.area} that a scan did not decide"
    if len(shown) < len(shapes):
        title += f" (first {len(shown)} of {len(shapes)} grids drawn)"
    figure.suptitle(title)
    key = []
    for kind, style in _STYLES.items():
        area = round(sum(parts[kind].area for parts in shapes), 6) * units.per_m2
        key.append(Patch(label=f"{kind.replace('_', ' ')}: {area:.2f} {units.area}", **style))
    figure.legend(handles=key, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure
