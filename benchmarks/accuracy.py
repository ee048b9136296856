"""Print the accuracy tables of docs/methods.md from the real surveys: `make accuracy`."""

import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy import ndimage

import deckwave as dw
from benchmarks.data import CREDITS, ECHO_DATA
from deckwave.echo.verdicts.metrics import agreement
from deckwave.echo.verdicts.summary import defect_interval

SURVEYS = {name: dw.read_survey(ECHO_DATA / name) for name in CREDITS}
DECKS = {deck: name for name, survey in SURVEYS.items() for deck in survey.hits["deck"].unique()}


def part(survey, query):
    return replace(survey, hits=survey.hits.query(query).reset_index(drop=True))


@cache
def trained_without(decks, method="relative"):
    parts = [part(survey, f"deck not in {list(decks)}") for survey in SURVEYS.values()]
    return dw.echo.train([survey for survey in parts if len(survey.hits)], method=method)


def marked(hits):
    return hits[(hits["label"] != "") & (hits["verdict"] != "unscored")]


def figures(detector, hits, column="p_defect"):
    hits = marked(hits)
    is_defect, probability = (hits["label"] == "defect").to_numpy(), hits[column].to_numpy()
    called = probability >= detector.threshold
    scores = agreement(is_defect, probability, called)
    error = 100 * abs(called.mean() - is_defect.mean())
    return {
        "AUC": scores["auc"],
        "balanced": scores["balanced_accuracy"],
        "called %": 100 * called.mean(),
        "true %": 100 * is_defect.mean(),
        "area error": error,
    }


def show(title, rows, mean=True):
    table = pd.DataFrame(rows).T
    if mean:
        table.loc["mean"] = table.mean()
    print(f"\n{title}\n{table.round(3).to_string()}")


def compare_methods(held_out_with):
    """Print each method's figures by deck, and return the default's models and scans."""
    rows, models, scans = {}, {}, {}
    for deck, name in DECKS.items():
        survey, left_out = part(SURVEYS[name], f"deck == '{deck}'"), tuple(held_out_with(deck))
        model = models[deck] = trained_without(left_out)
        hits = scans[deck] = model.scan(survey).hits
        sound_alone = marked(model.scan(part(survey, "label == 'sound'")).hits)
        rows.setdefault("relative", {})[deck] = figures(model, hits) | {
            "sound alone %": 100 * (sound_alone["verdict"] == "defect").mean()
        }
        rows.setdefault("relative, p_hit alone", {})[deck] = figures(model, hits, "p_hit")
        no_reference = model.scan(
            replace(survey, hits=survey.hits.assign(deck=(survey.hits.index // 14).astype(str)))
        ).hits
        rows.setdefault("relative, no reference", {})[deck] = figures(model, no_reference, "p_hit")
        for other in (
            trained_without(left_out, "paper-svm"),
            dw.echo.load("peak-band"),
            dw.echo.load("peak-ratio"),
        ):
            rows.setdefault(other.method, {})[deck] = figures(other, other.scan(survey).hits)
    for method, table in rows.items():
        show(method, table)
    return models, scans


def intervals(models, scans):
    holds, widths = {"grids": [], "decks": []}, {"grids": [], "decks": []}
    for deck, hits in scans.items():
        for scope, rows in [
            ("decks", marked(hits)),
            *(("grids", rows) for _, rows in marked(hits).groupby("grid")),
        ]:
            low, high = defect_interval(rows, np.full(len(rows), 1 / len(rows)), models[deck].threshold)
            holds[scope].append(low <= (rows["label"] == "defect").mean() <= high)
            widths[scope].append(100 * (high - low))
    for scope, held in holds.items():
        print(
            f"The 90% interval holds the true area on {sum(held)} of {len(held)} {scope}; "
            f"mean width {np.mean(widths[scope]):.0f} points"
        )


def calibration(scans):
    hits = marked(pd.concat(scans.values(), ignore_index=True)).assign(
        truth=lambda rows: rows["label"] == "defect"
    )
    for column in ("p_hit", "p_defect"):
        bins = hits.groupby(pd.cut(hits[column], [0, 0.1, 0.25, 0.5, 0.75, 1]))
        show(
            f"Calibration of {column}",
            {"hits": bins.size(), "stated": bins[column].mean(), "seen": bins["truth"].mean()},
            mean=False,
        )


def mostly_bad(models):
    cases = {f"prsb {grid}": ("prsb", f"grid == '{grid}'") for grid in ("4B", "4C")}
    cases |= {f"{deck}, defects only": (deck, "label == 'defect'") for deck in DECKS}
    print("\nMostly bad surveys, each scanned alone")
    for title, (deck, query) in cases.items():
        summary = models[deck].scan(part(SURVEYS[DECKS[deck]], f"deck == '{deck}' and {query}")).summary
        said = [warning.split(": ")[1] for warning in summary["warnings"] if "reference" in warning]
        print(
            f"  {title}: {summary['defect_fraction']:.0%} called defective; {said[0] if said else 'no warning'}"
        )


def depths(scans):
    print("\nDepths on the NTU slabs")
    for deck in (deck for deck, name in DECKS.items() if name == "ntu-slabs"):
        hits = marked(scans[deck])
        cracked = hits[hits["label"] == "defect"]
        errors_mm = 1000 * (cracked["depth_m"] - cracked["crack_depth_m"].astype(float)).abs().dropna()
        print(
            f"  {deck}: {len(errors_mm)} of {len(cracked)} cracked points get a depth, "
            f"median error {errors_mm.median():.0f} mm, "
            f"worst {errors_mm.max():.0f} mm; {hits['depth_m'].count() - len(errors_mm)} sound points get one"
        )


def charisma(model):
    hits = model.scan(dw.read_survey(ECHO_DATA / "fhwa-charisma" / "records", spacing=0.1)).hits
    row, column = hits["file"].str[0], hits["file"].str[2:4].astype(int)
    anomalies = {
        f"{rows} {first:02}-{first + 6}": row.isin(list(rows)) & column.between(first, first + 6)
        for rows in ("DF", "NP")
        for first in (6, 18, 36, 48)
    }
    areas = {**anomalies, "elsewhere": ~np.any(list(anomalies.values()), axis=0)}
    table = {
        name: {
            "mean p": hits["p_defect"][rows].mean(),
            "highest p": hits["p_defect"][rows].max(),
            "called": (hits["verdict"][rows] == "defect").mean(),
        }
        for name, rows in areas.items()
    }
    show("fhwa-charisma, with fhwa-slab left out of training", table, mean=False)
    picture = hits.pivot(index="y_m", columns="x_m", values="p_defect")
    for level in (model.threshold, 0.2):
        print(
            f"Patches of three points or more with p_defect from {level:.2f}:",
            np.sum(np.bincount(ndimage.label(picture >= level)[0].ravel())[1:] >= 3),
        )


def main():
    warnings.simplefilter("ignore")
    print("== Each deck held out in turn")
    models, scans = compare_methods(lambda deck: [deck])
    intervals(models, scans)
    calibration(scans)
    mostly_bad(models)
    depths(scans)
    charisma(models["fhwa-slab"])
    print("\n== Each instrument held out in turn")
    compare_methods(lambda deck: [other for other in DECKS if DECKS[other] == DECKS[deck]])
    for split in ("paper", "deck"):
        result = dw.echo.evaluate(SURVEYS["sdnet2021"], method="paper-svm", split=split)
        print(
            f"\n== The paper's SVM on SDNET2021 alone, split: {split}\n{result.overall.round(3).to_string(index=False)}"
        )


if __name__ == "__main__":
    main()
