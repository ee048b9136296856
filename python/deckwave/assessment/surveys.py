"""Scanning each of a bridge's surveys."""

from __future__ import annotations

from dataclasses import dataclass, replace

from deckwave import echo
from deckwave.assessment.description.tables import SurveyTable
from deckwave.assessment.ledger import Ledger
from deckwave.assessment.summary import Patch, SurveyFacts
from deckwave.echo.export.report import answer
from deckwave.echo.export.scan_files import holds_a_scan
from deckwave.echo.methods.catalogue import DEFAULT_METHOD
from deckwave.echo.repair.repairs import Repairs, repairs_of
from deckwave.echo.survey.reading import ReadOptions
from deckwave.echo.survey.survey import Survey
from deckwave.echo.verdicts.reference import open_reference
from deckwave.errors import InputError, first_few
from deckwave.io.files import naming
from deckwave.notices import Notice
from deckwave.progress import Progress

_PATCHES_NAMED = 3
_FOR_RECORDS = {"spacing", "sample_rate", "channel", "thickness", "wave_speed", "model", "reference", "deck"}


@dataclass(frozen=True)
class Scanned:
    """`number` counts the description's surveys from 1. Those with the same `location` share their ground."""

    number: int
    location: str
    scan: echo.Scan
    facts: SurveyFacts


def _of_decks(survey: Survey, wanted: list[str]) -> Survey:
    names, folded = survey.hits["deck"], [name.casefold() for name in wanted]
    if absent := set(folded) - set(names.str.casefold()):
        raise InputError(
            f"{survey.source}: has no deck '{min(absent)}'; it has {first_few(names.unique(), 8)}"
        )
    return replace(survey, hits=survey.hits[names.str.casefold().isin(folded)].reset_index(drop=True))


def _scan(table: SurveyTable, device: str, progress: Progress) -> echo.Scan:
    with naming(table.path):
        is_saved = holds_a_scan(table.path)
        if is_saved and (unused := table.model_fields_set & _FOR_RECORDS):
            raise InputError(
                f"is a finished scan, so `{min(unused)}` cannot apply; remove it, or name the records"
            )
    if is_saved:
        return echo.Scan.load(table.path)
    detector = echo.load(table.model or DEFAULT_METHOD, device=device)
    options = ReadOptions(None, table.sample_rate, table.channel, table.thickness, table.wave_speed)
    survey = replace(options, spacing=table.spacing).read(table.path)
    if table.deck:
        survey = _of_decks(survey, table.deck)
    reference = open_reference(table.reference, options, progress)
    scan = detector.scan(survey, reference=reference, progress=progress)
    if reference:
        scan.summary["settings"]["reference"] = str(table.reference)
    return scan


def _largest_patches(repairs: Repairs) -> list[Patch]:
    return [
        Patch(
            id=row.id,
            deck=row.deck,
            grid=row.grid,
            defect_m2=row.defect_m2,
            centre_m=[round(row.outline.centroid.x, 3), round(row.outline.centroid.y, 3)],
        )
        for row in repairs.patches.nlargest(_PATCHES_NAMED, "defect_m2").itertuples()
    ]


def _facts(scan: echo.Scan, repairs: Repairs, label: str, path: str, folder: str) -> SurveyFacts:
    summary = scan.summary
    share, interval = summary["defect_fraction"], summary.get("defect_fraction_interval")
    interval_m2 = summary.get("defect_area_interval_m2")
    if scored_m2 := summary.get("scored_area_m2"):
        share = summary["defect_area_m2"] / scored_m2
        interval = [round(bound / scored_m2, 6) for bound in interval_m2] if interval_m2 else None
    return SurveyFacts(
        label=label,
        path=path,
        date=summary.get("date"),
        hits=summary["hits"],
        unscored=summary["unscored"],
        scored_area_m2=scored_m2,
        defect_area_m2=summary.get("defect_area_m2"),
        defect_area_interval_m2=interval_m2,
        method=summary["model"]["method"],
        decks=[str(deck["deck"]) for deck in summary["decks"]],
        share=round(share, 6),
        share_interval=interval,
        has_sound_reference=not scan.decks_without_reference(),
        has_overlay=scan.has_overlay,
        grids=len(repairs.grids),
        patches=len(repairs.patches),
        largest_patches=_largest_patches(repairs),
        superseded=False,
        not_found_again=False,
        warnings=summary["warnings"],
        folder=folder,
    )


def _survey(
    table: SurveyTable, number: int, label: str, device: str, progress: Progress, ledger: Ledger
) -> Scanned:
    plan = echo.RepairPlan(
        table.margin, table.min_size, table.merge_distance, table.unit_price, table.origin, table.bearing
    )
    scan = _scan(table, device, progress).revised(
        findings=table.findings, overlay=table.overlay, date=table.date
    )
    if scan.summary["unscored"] == scan.summary["hits"]:
        raise InputError(f"{table.path}: no hit could be scored: {first_few(scan.hits['flags'].unique())}")
    repairs = repairs_of(scan, plan)
    folder = ledger.keep(f"survey-{number}", lambda units: scan.writers(units=units, plan=plan))
    facts = _facts(scan, repairs, label, str(table.path), folder)
    ledger.notify("surveys", label, answer.notices(scan, repairs))
    if len(facts["decks"]) > 1 and not table.deck:
        sentence = f"its decks ({first_few(facts['decks'])}) all count as this bridge's; choose with `deck`"
        ledger.notify("surveys", label, [Notice(sentence, "several_decks", decks=facts["decks"])])
    ledger.fail("surveys", label, scan.summary["errors"])
    if scan.failed_hits and not scan.summary["errors"]:
        ledger.fail("surveys", label, [f"{scan.failed_hits:,} of its records are blank or unusable"])
    location = table.location or ",".join(sorted(table.deck))
    return Scanned(number, "".join(location.casefold().split()), scan, facts)


def scan_surveys(tables: list[SurveyTable], device: str, progress: Progress, ledger: Ledger) -> list[Scanned]:
    """Return each survey that could be scanned."""
    scanned = []
    for number, table in enumerate(tables, 1):
        place = table.location or ", ".join(table.deck)
        label = f"survey {number} ({place})" if place else f"survey {number}"
        with ledger.attempt("surveys", label):
            scanned.append(_survey(table, number, label, device, progress, ledger))
    return scanned
