"""The totals of a scan, as written to `summary.json`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import deckwave
from deckwave.echo.survey.cells import points_of
from deckwave.echo.survey.reading import Survey
from deckwave.echo.verdicts.metrics import agreement

SCAN_FORMAT_VERSION = 1
OVERLAY_WARNING = (
    "the deck has an overlay: where that has debonded it sounds like a delamination, and hides what lies "
    "under it; confirm by coring"
)


def defect_interval(rows: pd.DataFrame, sizes: NDArray[Any], threshold: float) -> list[float]:
    """Return a 90% interval for the total size of the defective rows, which have been scored.

    It spans the error of the reference, which moves every probability together, and the chance in few hits.
    """
    p_defect = rows["p_defect"].to_numpy()
    expected, called = sizes @ p_defect, sizes @ (p_defect >= threshold)
    chance = 1.645 * np.sqrt(sizes**2 @ (p_defect * (1 - p_defect)))
    # With nothing called, there may be nothing: the floor of the probabilities is noise in the labels.
    low = min(sizes @ rows["p_low"].to_numpy(), expected - chance, called)
    high = max(sizes @ rows["p_high"].to_numpy(), expected + chance, called)
    return [round(max(low, 0.0), 6), round(min(high, sizes.sum()), 6)]


def _counts(hits: pd.DataFrame, threshold: float, has_interval: bool) -> dict[str, Any]:
    scored = hits[hits["verdict"] != "unscored"]
    counts: dict[str, Any] = {
        "hits": len(hits),
        "unscored": len(hits) - len(scored),
        "defect_fraction": float((scored["verdict"] == "defect").mean()),
    }
    if has_interval and len(scored):
        counts["defect_fraction_interval"] = defect_interval(
            scored, np.full(len(scored), 1 / len(scored)), threshold
        )
    return counts


def _mixed_grids(hits: pd.DataFrame, point: NDArray[Any]) -> str:
    """Return the sign, if any, that the hits at each point come from different grids."""
    placed = point >= 0
    point, labels = point[placed], hits["label"].to_numpy()[placed]
    if not len(point) or np.mean(np.bincount(point) > 1) <= 0.5:
        return ""
    if conflicts := len(np.intersect1d(point[labels == "sound"], point[labels == "defect"])):
        return f"their labels conflict at {conflicts:,} of them"
    visits = np.bincount(point[np.r_[True, np.diff(point) != 0]])
    return "they are listed in separate passes" if np.mean(visits > 1) > 0.5 else ""


def _coverage(
    deck: pd.DataFrame, threshold: float, in_metres: bool, has_interval: bool
) -> tuple[dict[str, Any], list[str]]:
    """Return one deck's points, repeats and areas, and warnings."""
    point_count = repeat_count = lone_count = 0
    measured, warnings = [], []
    for name, grid in deck.groupby("grid", sort=False):
        cells, points = points_of(grid)
        point_count += len(points)
        repeat_count += int(np.sum(cells.point >= 0)) - len(points)
        lone_count += len(points) == 1
        measured.append(points.assign(area_m2=cells.areas_m2).dropna(subset=["p_defect", "area_m2"]))
        if sign := _mixed_grids(grid, cells.point):
            warnings.append(
                f"most points of grid {name} hold several hits, and {sign}; they are averaged as repeats, "
                "so if they are separate grids the map and areas are wrong: add a 'grid' column"
            )
    totals: dict[str, Any] = {"points": point_count, "repeat_hits": repeat_count}
    scored = pd.concat(measured)
    if in_metres and len(scored):
        areas_m2 = scored["area_m2"].to_numpy()
        totals["scored_area_m2"] = round(areas_m2.sum(), 6)
        totals["defect_area_m2"] = round(areas_m2[scored["p_defect"] >= threshold].sum(), 6)
        if has_interval:
            totals["defect_area_interval_m2"] = defect_interval(scored, areas_m2, threshold)
        if lone_count:
            warnings.append(f"the areas leave out grids of a single point ({lone_count:,})")
    return totals, warnings


def _totals(
    hits: pd.DataFrame, threshold: float, in_metres: bool, has_interval: bool
) -> tuple[dict[str, Any], list[dict[str, Any]], list[str]]:
    """Return the figures for everything, those for each deck, and warnings."""
    decks, warnings = [], []
    for name, rows in hits.groupby("deck", sort=False):
        totals, doubts = _coverage(rows, threshold, in_metres, has_interval)
        decks.append({"deck": name, **_counts(rows, threshold, has_interval), **totals})
        warnings += [f"deck {name}: {doubt}" for doubt in doubts]
    overall = _counts(hits, threshold, has_interval)
    for key in ("points", "repeat_hits", "scored_area_m2", "defect_area_m2", "defect_area_interval_m2"):
        if all(key in deck for deck in decks):
            overall[key] = np.sum([deck[key] for deck in decks], axis=0).round(6).tolist()
    return overall, decks, warnings


def recounted(hits: pd.DataFrame, summary: dict[str, Any]) -> dict[str, Any]:
    """Return the summary with its figures brought up to date with changed verdicts."""
    in_metres, has_interval = summary["coordinates"] == "metres", "defect_fraction_interval" in summary
    overall, decks, _ = _totals(hits, summary["model"]["threshold"], in_metres, has_interval)
    return (
        summary | overall | {"decks": [old | new for old, new in zip(summary["decks"], decks, strict=True)]}
    )


def _states_an_overlay(hits: pd.DataFrame) -> bool:
    columns = [name for name in hits if name.strip().lower().startswith("overlay")]
    stated = {cell.strip().lower() for name in columns for cell in hits[name].dropna().unique()}
    return bool(stated - {"", "0", "0.0", "no", "none", "false", "n/a", "-"})


def summarise(
    hits: pd.DataFrame,
    survey: Survey,
    model: dict[str, Any],
    warnings: list[str],
    deck_notes: dict[str, dict[str, Any]],
    has_interval: bool,
) -> dict[str, Any]:
    """`defect_fraction` is the share of scored hits called defective. Areas need places in metres."""
    placed = hits[["x_m", "y_m"]].notna().all(axis=1)
    summary, decks, doubts = _totals(hits, model["threshold"], survey.in_metres, has_interval)
    decks = [deck | deck_notes.get(deck["deck"], {}) for deck in decks]
    warnings = [*warnings, *doubts, *[OVERLAY_WARNING] * _states_an_overlay(hits)]
    settings = {"sample_rate_hz": survey.sample_rate_hz, "channel": survey.channel}
    settings |= {
        name: hits[name].iloc[0]
        for name in ("thickness_m", "wave_speed_m_s")
        if hits[name].nunique(dropna=False) == hits[name].nunique() == 1
    }
    marked = hits[(hits["label"] != "") & (hits["verdict"] != "unscored")]
    if len(marked):
        is_defect, called = (np.asarray(marked[column] == "defect") for column in ("label", "verdict"))
        summary["agreement_with_labels"] = agreement(is_defect, marked["p_defect"].to_numpy(), called)
    return {
        **summary,
        "coordinates": "none" if not placed.any() else "metres" if survey.in_metres else "grid steps",
        "decks": decks,
        "warnings": warnings,
        "errors": [error for error in hits["error"].unique() if error],
        "skipped_files": list(survey.skipped),
        "survey": str(survey.source),
        "date": None,
        "settings": {name: value for name, value in settings.items() if value},
        "model": model,
        "deckwave_version": deckwave.__version__,
        "format_version": SCAN_FORMAT_VERSION,
    }
