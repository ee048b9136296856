"""Scanning a bridge's surveys, and comparing those of the same ground."""

from __future__ import annotations

from dataclasses import replace
from datetime import date
from itertools import pairwise

import pandas as pd

from deckwave import echo
from deckwave.assessment.description import Options
from deckwave.assessment.parts import Facts, Ledger
from deckwave.echo.export.report.answer import doubts
from deckwave.echo.export.scan_files import holds_a_scan
from deckwave.echo.methods.catalogue import DEFAULT_METHOD
from deckwave.echo.survey.reading import Survey, read_survey
from deckwave.echo.verdicts.reference import open_reference
from deckwave.echo.verdicts.summary import OVERLAY_WARNING
from deckwave.errors import InputError, first_few
from deckwave.io.files import naming
from deckwave.progress import Progress

# Net growth counts from this share of the compared ground.
LEAST_GROWTH = 0.02
GROWN, NOT_GROWN, UNCLEAR = "grown", "no clear growth", "cannot tell"
_SAME_VISIT_DAYS = 30
_COVERED_AGAIN = 0.9
_PATCHES_NAMED = 3
_READING = {
    "sample_rate": "sample_rate_hz",
    "channel": "channel",
    "thickness": "thickness",
    "wave_speed": "wave_speed_m_s",
}
_PLAN = {
    "margin": "margin_m",
    "min_size": "min_size_m",
    "merge_distance": "merge_distance_m",
    "unit_price": "price_per_m2",
    "origin": "origin_deg",
    "bearing": "bearing_deg",
}


def _of_decks(survey: Survey, wanted: list[str]) -> Survey:
    names, folded = survey.hits["deck"], [name.casefold() for name in wanted]
    if absent := set(folded) - set(names.str.casefold()):
        raise InputError(
            f"{survey.source}: has no deck '{min(absent)}'; it has {first_few(names.unique(), 8)}"
        )
    return replace(survey, hits=survey.hits[names.str.casefold().isin(folded)].reset_index(drop=True))


def _scan(options: Options, device: str, progress: Progress) -> echo.Scan:
    path = options["path"]
    with naming(path):
        is_saved = holds_a_scan(path)
        if is_saved and (unused := options.keys() & {*_READING, "spacing", "model", "reference", "deck"}):
            raise InputError(
                f"is a finished scan, so `{min(unused)}` cannot apply; remove it, or name the records"
            )
    if is_saved:
        return echo.Scan.load(path)
    detector = echo.load(options.get("model", DEFAULT_METHOD), device=device)
    stated = {name: options.get(key) for key, name in _READING.items()}
    survey = read_survey(path, spacing=options.get("spacing"), **stated)
    if "deck" in options:
        survey = _of_decks(survey, options["deck"])
    reference = open_reference(options.get("reference"), stated, progress)
    scan = detector.scan(survey, reference=reference, progress=progress)
    if reference:
        scan.summary["settings"]["reference"] = str(options["reference"])
    return scan


def _label(options: Options, number: int) -> str:
    place = options.get("location") or ", ".join(options.get("deck", ()))
    return f"survey {number}" + (f" ({place})" if place else "")


def _patch(row: Facts) -> Facts:
    centre = row["outline"].centroid
    return {key: row[key] for key in ("id", "deck", "grid", "defect_m2")} | {
        "centre_m": [round(centre.x, 3), round(centre.y, 3)]
    }


def _facts(scan: echo.Scan, patches: pd.DataFrame) -> Facts:
    summary = scan.summary
    share, interval = summary["defect_fraction"], summary.get("defect_fraction_interval")
    if scored_m2 := summary.get("scored_area_m2"):
        share, interval_m2 = summary["defect_area_m2"] / scored_m2, summary.get("defect_area_interval_m2")
        interval = interval_m2 and [round(bound / scored_m2, 6) for bound in interval_m2]
    copied = ("date", "hits", "unscored", "scored_area_m2", "defect_area_m2", "defect_area_interval_m2")
    largest = patches.nlargest(_PATCHES_NAMED, "defect_m2").to_dict("records")
    return {
        **{key: summary.get(key) for key in copied},
        "method": summary["model"]["method"],
        "decks": [str(deck["deck"]) for deck in summary["decks"]],
        "share": round(share, 6),
        "share_interval": interval,
        "has_sound_reference": not scan._decks_without_reference(),
        "has_overlay": OVERLAY_WARNING in summary["warnings"],
        "grids": len(scan._grids),
        "patches": len(patches),
        "largest_patches": list(map(_patch, largest)),
        "superseded": False,
        "not_found_again": False,
        "warnings": summary["warnings"],
    }


def _survey(
    options: Options, number: int, device: str, progress: Progress, ledger: Ledger
) -> tuple[Facts, echo.Scan]:
    plan = echo.RepairPlan(**{name: options[key] for key, name in _PLAN.items() if key in options})
    scan = _scan(options, device, progress).revised(
        findings=options.get("findings"), overlay=options.get("overlay"), date=options.get("date")
    )
    summary, label = scan.summary, _label(options, number)
    if summary["unscored"] == summary["hits"]:
        raise InputError(
            f"{options['path']}: no hit could be scored: {first_few(scan.hits['flags'].unique())}"
        )
    if plan.origin_deg and len(scan._grids) != 1:
        raise InputError(
            f"an origin places one grid, in metres, and this has {len(scan._grids)}; remove `origin`"
        )
    facts = {"label": label, "path": str(options["path"]), **_facts(scan, scan.patches(plan))}
    cautions = [
        text.replace("see “", "see its own report, under “")
        for text in doubts(scan.hits, summary, scan.quantities(), again=0)
    ]
    if len(facts["decks"]) > 1 and "deck" not in options:
        cautions.append(
            f"its decks ({first_few(facts['decks'])}) all count as this bridge's; choose with `deck`"
        )
    failures = list(summary["errors"])
    # A feeble blow is part of any survey, as in `echo scan`.
    unscored = scan.hits["flags"][scan.hits["verdict"] == "unscored"]
    if not failures and (unusable := (~unscored.str.contains("no_contact|weak")).sum()):
        failures.append(f"{unusable:,} of its records are blank or unusable")
    ledger.note("surveys", label, cautions, failures)
    facts["folder"] = ledger.keep(
        f"survey-{number}", lambda folder, units: scan.save(folder, units=units, plan=plan)
    )
    return facts, scan


def _is_mostly_gone(change: Facts) -> bool:
    """Delamination does not heal: it was repaired, or the surveys are not of the same ground after all."""
    gone_m2 = change["no_longer_found_m2"]
    return bool(gone_m2 > change["unchanged_m2"] and gone_m2 >= LEAST_GROWTH * change["compared_m2"])


def _verdict(change: Facts, before: Facts, after: Facts) -> str:
    is_alike = before["method"] == after["method"] and all(
        one["has_sound_reference"] for one in (before, after)
    )
    if not is_alike or _is_mostly_gone(change):
        return UNCLEAR
    if change["growth_m2"] < LEAST_GROWTH * change["compared_m2"]:
        # A repair in one place can hide growth in another.
        is_hidden = change["new_m2"] + change["grown_m2"] >= LEAST_GROWTH * change["compared_m2"]
        return UNCLEAR if is_hidden else NOT_GROWN
    return GROWN if change["growth_m2"] >= change["no_longer_found_m2"] else UNCLEAR


def _change(earlier: tuple[Facts, echo.Scan], later: tuple[Facts, echo.Scan], ledger: Ledger) -> Facts | None:
    (before, old), (after, new) = earlier, later
    label = f"{before['label']} to {after['label']}"
    try:
        change = echo.compare(old, new)
    except InputError as error:
        ledger.note("surveys", label, [f"not compared: {error}"])
        return None
    summary = change.summary
    cautions = [text for text in summary["warnings"] if "warnings of its own" not in text]
    ledger.note("surveys", label, cautions)
    if after["has_sound_reference"]:
        before["not_found_again"] = _is_mostly_gone(summary)
        is_covered = summary["compared_m2"] >= _COVERED_AGAIN * before["scored_area_m2"]
        before["superseded"] = is_covered and not before["not_found_again"]
    name = "change-" + "-".join(one["folder"].rpartition("-")[2] for one in (before, after))
    return {
        "label": label,
        "later_survey": after["label"],
        "verdict": _verdict(summary, before, after),
        "warnings": cautions,
        **{key: value for key, value in summary.items() if key == "dates" or "_m2" in key},
        "folder": ledger.keep(name, lambda folder, units: change.save(folder, units=units)),
    }


def _changes(scans: list[tuple[Facts, echo.Scan]], ledger: Ledger) -> list[Facts]:
    for facts, _ in scans if len(scans) > 1 else ():
        if not facts["date"]:
            ledger.note("surveys", facts["label"], ["not compared with the others: it has no `date`"])
    pairs = list(pairwise(sorted((one for one in scans if one[0]["date"]), key=lambda one: one[0]["date"])))
    # Two surveys of one visit are of different ground, and then it is not known which matches a later one.
    for (before, _), (after, _) in pairs:
        if (date.fromisoformat(after["date"]) - date.fromisoformat(before["date"])).days < _SAME_VISIT_DAYS:
            doubt = (
                f"under {_SAME_VISIT_DAYS} days apart, so growth is not sought; give each its own `location`"
            )
            ledger.note("surveys", f"{before['label']} and {after['label']}", [doubt])
            return []
    return [change for pair in pairs if (change := _change(*pair, ledger))]


def assess_surveys(
    tables: list[Options], device: str, progress: Progress, ledger: Ledger
) -> tuple[list[Facts], list[Facts]]:
    """Return each survey that could be scanned, and the change between each and the next at its location."""
    surveys, locations = [], dict[str, list[tuple[Facts, echo.Scan]]]()
    for number, options in enumerate(tables, 1):
        with ledger.attempt("surveys", _label(options, number)):
            facts, scan = _survey(options, number, device, progress, ledger)
            surveys.append(facts)
            location = options.get("location") or ",".join(sorted(options.get("deck", ())))
            locations.setdefault("".join(location.casefold().split()), []).append((facts, scan))
    return surveys, [change for scans in locations.values() for change in _changes(scans, ledger)]
