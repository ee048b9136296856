"""The map's layers: a legend for each, and the entry of it that each test point takes."""

from itertools import pairwise
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from deckwave.echo.export.maps import COLOURS, DEFECT, UNSCORED
from deckwave.echo.flags import ANY_HIT_AGAIN, flagged
from deckwave.units import Units

# The colours of a layer differ in lightness too, for colour blindness and grey printers.
_SOUND, _NOTHING = "#a6cbe6", "#e3e6e9"
_NO_VERDICT = ("unscored", UNSCORED)
_GRADES = {"good": _SOUND, "fair": "#fee8a8", "poor": "#f29a3f", "serious": "#9c3800"}

Legend = list[tuple[str, str]]


class Layer(TypedDict):
    """`entries` has, for each point, an index into `legend`, which holds (words, colour)."""

    name: str
    note: str
    legend: Legend
    entries: list[int]


def is_unscored(hits: pd.DataFrame) -> pd.Series:
    """Whether the record itself gave no verdict, though a finding may have since."""
    return hits.get("scan_verdict", hits["verdict"]) == "unscored"


def needs_another_hit(hits: pd.DataFrame) -> pd.Series:
    return is_unscored(hits) | flagged(hits["flags"], ANY_HIT_AGAIN)


def _layer(name: str, note: str, legend: Legend, entries: Any, blank: tuple[str, str] = _NO_VERDICT) -> Layer:
    """An entry of NaN takes `blank`, which is listed only if one does."""
    missing = pd.isna(entries)
    indices = np.where(missing, len(legend), entries).astype(int).tolist()
    return Layer(name=name, note=note, legend=[*legend, blank] if missing.any() else legend, entries=indices)


def _binned(values: pd.Series, inner_edges: Any) -> NDArray[Any]:
    return np.where(values.isna(), np.nan, np.searchsorted(inner_edges, values, side="right"))


def _probability(p_defect: pd.Series, threshold: float) -> Layer:
    edges = np.r_[np.linspace(0, threshold, 5)[:-1], np.linspace(threshold, 1, 5)]
    shades = np.r_[np.linspace(0, 0.49, 4), np.linspace(0.51, 1, 4)]
    legend = [
        (f"{low:.2f}–{high:.2f}", to_hex(COLOURS(shade)))
        for (low, high), shade in zip(pairwise(edges), shades, strict=True)
    ]
    note = f"The scan's probability of a defect. From {threshold:.2f} up, a point is called defective."
    return _layer("Probability", note, legend, _binned(p_defect, edges[1:-1]))


def _measure(name: str, note: str, values: pd.Series, unit: str, blank: str) -> Layer:
    if values.isna().all():
        return _layer(name, note, [], values, (blank, _NOTHING))
    # A few stray values must not squeeze the rest into one colour.
    low, high = values.quantile([0.02, 0.98])
    locator = MaxNLocator(8, steps=[1, 2, 5, 10])
    edges = np.asarray(locator.tick_values(0.97 * low, 1.03 * high))[1:-1].round(6)
    ranges = [f"{low:g}–{high:g} {unit}" for low, high in pairwise(edges)]
    ranges = [f"under {edges[0]:g} {unit}", *ranges, f"{edges[-1]:g} {unit} or more"]
    colours = colormaps["viridis"](np.linspace(0, 1, len(ranges)))
    legend = [(words, to_hex(colour)) for words, colour in zip(ranges, colours, strict=True)]
    return _layer(name, note, legend, _binned(values, edges), (blank, _NOTHING))


def layers_of(hits: pd.DataFrame, point: NDArray[np.intp], threshold: float, units: Units) -> list[Layer]:
    """Return the layers that the method gives, the verdict first. `point` is -1 for a hit with no place."""
    hits, point = hits[point >= 0], point[point >= 0]
    p_defect = hits["p_defect"].groupby(point).mean()
    is_defect = (p_defect >= threshold).astype(float).where(p_defect.notna())
    scanned = hits.get("scan_p_defect", hits["p_defect"]).groupby(point).mean()  # before any finding
    note = "Each test point colours the ground around it, halfway to its neighbours."
    kinds = [("sound", _SOUND), ("delaminated", DEFECT)]
    layers = [_layer("Verdict", note, kinds, is_defect), _probability(scanned, threshold)]
    if "grade" in hits:
        worst = hits["grade"].map(dict(zip(_GRADES, range(4), strict=True))).groupby(point).max()
        note = "The grades follow common impact-echo practice, not a standard."
        layers.append(_layer("Grade", note, list(_GRADES.items()), worst, ("no grade", UNSCORED)))
    peak_khz = hits["peak_hz"].groupby(point).median() / 1e3
    note = "The strongest frequency in the record."
    layers.append(_measure("Peak frequency", note, peak_khz, "kHz", "no peak"))
    if "depth_m" in hits:
        depth = hits["depth_m"].groupby(point).median() * units.small_per_m
        note = "Given only where a defect echoes clearly and the wave speed or thickness is known."
        layers.append(_measure("Depth", note, depth, units.small, "no depth"))
    quality = (hits["flags"] != "").astype(float).mask(needs_another_hit(hits), 2.0)
    best = quality.mask(is_unscored(hits)).groupby(point).min()
    kinds = [("clean", _SOUND), ("flagged, but usable", "#fee8a8"), ("hit again", "#8a3b8f")]
    layers.append(_layer("Hit quality", "The best hit at each point.", kinds, best))
    return layers
