"""Plan maps, to scale, with a cell for each test point and nothing drawn between points."""

import math
import textwrap
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from deckwave.echo.survey.cells import Cells, placed_grids, points_of
from deckwave.echo.verdicts.summary import ScanSummary
from deckwave.echo.verdicts.undecided import not_decided, verdicts_in_words
from deckwave.phrases import counted
from deckwave.plots import BLUE, GREY, ORANGE, new_figure
from deckwave.units import UNITS, Units

SOUND, DEFECT, UNSCORED = BLUE, ORANGE, GREY
# The step at the middle is the threshold.
COLOURS = LinearSegmentedColormap.from_list(
    "verdict", [(0, SOUND), (0.499, "#cfe3f1"), (0.501, "#fdc57a"), (1, DEFECT)]
).with_extremes(bad=UNSCORED)
MAX_PANELS = 240


class Fill(TypedDict, total=False):
    facecolor: str
    edgecolor: str
    hatch: str
    linewidth: float


HATCHED = Fill(facecolor="white", edgecolor="#b0b0b0", hatch="////", linewidth=0)


@dataclass(frozen=True)
class Panel:
    """A value for each of one grid's points. NaN is drawn as unscored, or not at all if `hide_nan`."""

    title: str
    cells: Cells
    values: NDArray[Any]
    threshold: float = 0.5
    hide_nan: bool = False
    overridden: NDArray[Any] | None = None


def _finding_marks(xy: NDArray[Any]) -> Line2D:
    return Line2D(*xy.T, label="the engineer's finding", marker="o", ms=4, color="black", mfc="white", lw=0)


def _scale(threshold: float) -> TwoSlopeNorm:
    return TwoSlopeNorm(float(np.clip(threshold, 1e-6, 1 - 1e-6)), 0, 1)


def _bounds(cells: Cells) -> NDArray[Any]:
    """The lower left and upper right corners of a panel."""
    if len(cells.centres_m) == 1:
        return np.asarray(cells.centres_m + np.array([[-1], [1]]))
    bounds = np.array([cells.polygons_m.min(axis=(0, 1)), cells.polygons_m.max(axis=(0, 1))])
    margin = 0.08 * np.ptp(bounds, axis=0).max() if cells.spot_check else 0  # for the dots and the words
    return np.asarray(bounds + np.array([[-margin], [margin]]))


def _draw_panel(axes: Axes, panel: Panel, width_in: float, height_in: float, unit: str) -> None:
    cells, bounds = panel.cells, _bounds(panel.cells)
    shown = ~(np.isnan(panel.values) & panel.hide_nan)
    colours = COLOURS(_scale(panel.threshold)(np.ma.masked_invalid(panel.values[shown])))
    axes.add_patch(Rectangle((0, 0), 1, 1, transform=axes.transAxes, zorder=0, **HATCHED))
    lone = len(cells.centres_m) == 1
    if cells.spot_check:
        x, y = cells.centres_m[shown].T
        axes.scatter(
            x, y, s=np.clip(1200 / len(cells.centres_m), 8, 120), c=colours, edgecolors="black", lw=0.4
        )
        words = "one point: no area" if lone else "spot checks: no area"
        axes.text(0.5, 0.04, words, transform=axes.transAxes, ha="center", backgroundcolor="w", fontsize=8)
    else:
        polygons: Any = cells.polygons_m[shown]
        axes.add_collection(PolyCollection(polygons, facecolors=colours, linewidths=0, antialiased=False))
    if panel.overridden is not None:
        axes.add_line(_finding_marks(cells.centres_m[panel.overridden]))
    axes.set(xlim=bounds[:, 0], ylim=bounds[:, 1], aspect="equal")
    spans = bounds[1] - bounds[0]
    lengths_in = spans * min(width_in / spans[0], height_in / spans[1])
    digits = len(f"{np.abs(bounds[:, 0]).max():.1f}")
    labels_in = (0.2 + 0.07 * digits, 0.3)
    for index, axis in enumerate((axes.xaxis, axes.yaxis)):
        room = int(lengths_in[index] / labels_in[index])
        if lone or room < 2:
            axis.set_ticks([round(float(np.median(cells.centres_m[:, index])), 2)])
        else:
            axis.set_major_locator(MaxNLocator(min(room, 8), steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.ticklabel_format(useOffset=False, style="plain")
    title = "\n".join(textwrap.shorten(line, 70) for line in panel.title.split("\n", 1))
    axes.set_title(title, fontsize=9, parse_math=False)
    axes.set_xlabel(f"x ({unit})", fontsize=8, labelpad=1)
    axes.set_ylabel(f"y ({unit})", fontsize=8, labelpad=1)
    axes.tick_params(labelsize=7)


def draw_sheet(sets: list[list[Panel]], title: str, unit: str, threshold: float | None, blank: str) -> Figure:
    """Draw sets of panels, each set side by side. With no one `threshold`, the colour bar is in words."""
    per_set = max(map(len, sets))
    if len(sets) * per_set > MAX_PANELS:
        title += f"\nOnly the first {MAX_PANELS // per_set} of {len(sets)} grids are drawn"
        sets = sets[: MAX_PANELS // per_set]
    spans = np.array([np.ptp(_bounds(panels[0].cells), axis=0) for panels in sets])
    aspect = float(np.clip(np.median(spans[:, 0] / spans[:, 1]), 0.3, 10))
    sets_across = int(np.clip(round(math.sqrt(1.3 * len(sets) / (aspect * per_set))), 1, len(sets)))
    if per_set > 2:  # methods are compared, so each keeps to a column
        sets_across = 1
    columns = 1 if aspect > 2.5 and sets_across == 1 else sets_across * per_set
    rows = math.ceil(len(sets) * per_set / columns)
    width_in = max(2.4, min(10 / columns, 6 * aspect))
    row_in = width_in / aspect + 0.7 + 0.15 * min(sets[0][0].title.count("\n"), 1)
    height_in = rows * row_in + 1.3 + 0.2 * title.count("\n")
    figure = new_figure(max(8.0, columns * (width_in + 0.5)), height_in)
    body, key = figure.subfigures(2, 1, squeeze=False, height_ratios=[height_in - 0.75, 0.75]).flat
    layout = body.add_gridspec(rows, columns)
    for index, panels in enumerate(sets):
        for offset, panel in enumerate(panels):
            axes = body.add_subplot(layout[divmod(index * per_set + offset, columns)])
            _draw_panel(axes, panel, width_in, width_in / aspect, unit)
    body.suptitle(title, fontsize=11, parse_math=False)

    middle = 0.5 if threshold is None else threshold
    strip = key.add_axes((0.08, 0.6, 0.5, 0.22))
    bar = key.colorbar(ScalarMappable(_scale(middle), COLOURS), cax=strip, orientation="horizontal")
    limit = "threshold" if threshold is None else f"{threshold:.2f}"
    bar.set_ticks([0, middle, 1], labels=["0 (sound)", limit, "1 (defect)"], fontsize=8)
    bar.set_label("probability of a defect", fontsize=8, labelpad=1)
    kinds: list[Any] = [Patch(label=blank, **HATCHED)]
    if any(panels[0].overridden is not None for panels in sets):
        kinds.append(_finding_marks(np.empty((0, 2))))
    if not all(panel.hide_nan for panels in sets for panel in panels):
        kinds.insert(0, Patch(facecolor=UNSCORED, label="unscored: may be delaminated"))
    key.legend(handles=kinds, loc="center right", frameon=False, fontsize=8)
    return figure


def place_unit(summary: ScanSummary, units: Units) -> tuple[str, float]:
    """Return the unit of places, and the factor from `x_m` to it."""
    return (units.length, units.per_m) if summary["coordinates"] == "metres" else ("grid steps", 1.0)


def _title(hits: pd.DataFrame, summary: ScanSummary) -> str:
    title = f"{summary['model']['method']}: {verdicts_in_words(hits)}"
    if (not_decided(hits) & (hits["verdict"] == "sound")).any():
        title += "\nNO SOUND REFERENCE was found: areas drawn as sound may be delaminated too"
    if summary["warnings"]:
        title += f"\n{counted(len(summary['warnings']), 'warning')}: see summary.json"
    return title


def draw_scan(hits: pd.DataFrame, summary: ScanSummary, units: Units = UNITS["si"]) -> Figure:
    """Draw a panel for each grid, with its ground truth beside it where it has labels."""
    threshold = summary["model"]["threshold"]
    unit, scale = place_unit(summary, units)
    sets = []
    for deck, grid, rows in placed_grids(hits):
        cells, points = points_of(rows)
        name = f"{deck}, grid {grid}"
        overridden = cells.point[rows["finding"] != ""] if "findings" in summary else None
        cells = replace(cells, centres_m=cells.centres_m * scale, polygons_m=cells.polygons_m * scale)
        sets.append([Panel(name, cells, points["p_defect"].to_numpy(), threshold, overridden=overridden)])
        if points["truth"].notna().any():
            sets[-1].append(Panel(f"{name}: ground truth", cells, points["truth"].to_numpy(), hide_nan=True))
    return draw_sheet(sets, _title(hits, summary), unit, threshold, blank="no hit, or no label")


def draw_comparison(points: dict[str, pd.DataFrame], title: str, unit: str) -> Figure | None:
    """Draw each grid's ground truth, then each method's map. Return None if no tested hit has a place."""
    sets: dict[tuple[str, str], list[Panel]] = {}
    for method, hits in points.items():
        for deck, grid, rows in placed_grids(hits):
            if (rows["label"] != "").any():
                cells, values = points_of(rows)
                name, label = f"{deck}, grid {grid}", PurePath(method).name
                truth = Panel(f"{name}\nground truth", cells, values["truth"].to_numpy(), hide_nan=True)
                panel = Panel(f"{name}\n{label}", cells, values["p_defect"].to_numpy(), hide_nan=True)
                sets.setdefault((deck, grid), [truth]).append(panel)
    return draw_sheet(list(sets.values()), title, unit, None, blank="not tested") if sets else None
