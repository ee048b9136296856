"""How wide the area's interval is, how often it holds, and what cores do for it. `make accuracy` calls `report`."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import deckwave as dw
from deckwave import _core
from deckwave.echo.verdicts.interval import DeckInterval, evidence_of
from deckwave.echo.verdicts.summary import recounted

CANDIDATES = list(product((1.25, 1.5, 1.75, 2.0), (0.0, -0.25, -0.5), (0.5, 0.65, 0.8), (0.7, 1.0)))
RANDOM_DRAWS = 10


def judged(hits):
    return hits[(hits["label"] != "") & (hits["verdict"] != "unscored")]


def bounds(hits, threshold, model=None):
    """Return low, high and the truth, in points of the labelled hits: for the deck, and then for each grid."""
    interval = DeckInterval(evidence_of(hits, in_metres=True), threshold, model)
    counted = hits.reset_index(drop=True).pipe(judged)
    return [
        100
        * np.array([*interval.bounds(rows.index.to_numpy()), (rows["label"] == "defect").sum()])
        / len(rows)
        for rows in (counted, *(rows for _, rows in counted.groupby("grid")))
    ]


def holds(rows):
    low, high, truth = np.transpose(rows)
    return (low - 1e-4 <= truth) & (truth <= high + 1e-4)


def interval_score(rows):
    """The width, plus twenty times any miss: least on average for a true 90% interval."""
    low, high, truth = np.transpose(rows)
    return np.mean(high - low + 20 * np.maximum(0, np.maximum(low - truth, truth - high)))


def coverage(title, by_deck):
    scopes = {"decks": [rows[0] for rows in by_deck], "grids": [row for rows in by_deck for row in rows[1:]]}
    said = [
        f"{holds(rows).sum()} of {len(rows)} {scope}, {np.mean([high - low for low, high, _ in rows]):.1f} points wide"
        for scope, rows in scopes.items()
    ]
    print(f"{title}, the 90% interval holds on {'; on '.join(said)}")


def with_constants_held_out(models, scans):
    """Return each deck's bounds by the candidate constants that score best on the other decks and their grids."""
    tried = []
    for candidate in CANDIDATES:
        model = _core.ErrorModel()
        model.sharpness, model.lean, model.deck_sd, model.tile_sd = candidate
        tried.append([bounds(hits, models[deck].threshold, model) for deck, hits in scans.items()])
    scores = np.array(
        [[interval_score(rows[:1]) + interval_score(rows[1:]) for rows in each] for each in tried]
    )
    best = (scores.sum(axis=1, keepdims=True) - scores).argmin(axis=0)
    print(
        "Sharpness, lean, deck's and tile's error:",
        {deck: CANDIDATES[at] for deck, at in zip(scans, best, strict=True)},
    )
    return [tried[at][deck] for deck, at in enumerate(best)]


def as_scan(model, hits):
    summary = {
        "model": model.summary,
        "coordinates": "metres",
        "defect_fraction_interval": [],
        "decks": [{}],
        "warnings": [],
        "method_columns": ["p_low", "p_high"],
    }
    return dw.echo.Scan(hits, recounted(hits, summary))


def answered(scan, places, source):
    """Return the hits with findings at these places, taken from the labels. A place with no label gives none."""
    keys = ["grid", "x_m", "y_m"]
    findings = places[keys].round(4).merge(scan.hits[[*keys, "label"]].round(4)).assign(source=source)
    with tempfile.TemporaryDirectory() as folder:
        findings.to_csv(Path(folder) / "findings.csv", index=False)
        return scan.revised(findings=Path(folder) / "findings.csv").hits


def outcome(hits, threshold):
    low, high, truth = row = bounds(hits, threshold)[0]
    called = 100 * (judged(hits)["verdict"] == "defect").mean()
    return {"width": high - low, "error": abs(called - truth), "holds": float(holds([row])[0])}


def with_findings(model, hits):
    scan, labelled = as_scan(model, hits), judged(hits)
    choices = {
        "12 suggested": [(scan.cores(), "core")],
        "12 at random": [(labelled.sample(12, random_state=seed), "core") for seed in range(RANDOM_DRAWS)],
        "a quarter dragged": [
            (labelled.nsmallest(len(labelled) // 4, axis), "chain drag") for axis in ("x_m", "y_m")
        ],
    }
    outcomes = {"scan alone": pd.Series(outcome(hits, model.threshold))}
    for title, draws in choices.items():
        outcomes[title] = pd.DataFrame(
            [outcome(answered(scan, *draw), model.threshold) for draw in draws]
        ).mean()
    return pd.concat(outcomes)


def report(models, scans):
    """`models` are detectors and `scans` their tables of hits, each by deck."""
    coverage(
        "With the shipped constants", [bounds(hits, models[deck].threshold) for deck, hits in scans.items()]
    )
    coverage("With constants chosen on the other decks", with_constants_held_out(models, scans))
    table = pd.DataFrame({deck: with_findings(models[deck], hits) for deck, hits in scans.items()}).T
    table.loc["mean"] = table.mean()
    print(f"\nFindings answered from the labels, in points of area\n{table.round(2).to_string()}", flush=True)
