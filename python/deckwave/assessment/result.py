"""Assessing a bridge, and saving the result."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date
from functools import partial
from os import PathLike
from pathlib import Path

from deckwave.assessment.answers import conclude
from deckwave.assessment.changes import compare_surveys
from deckwave.assessment.description.reading import read_description
from deckwave.assessment.description.tables import Description
from deckwave.assessment.gauges import assess_cracks
from deckwave.assessment.ledger import Ledger
from deckwave.assessment.ratings import assess_condition
from deckwave.assessment.report import write_report
from deckwave.assessment.summary import AssessmentSummary, Facts, Heading, Part, Status
from deckwave.assessment.surveys import scan_surveys
from deckwave.errors import InputError
from deckwave.io.output import write_json
from deckwave.io.results import SUMMARY, ResultFolder, ResultFormat
from deckwave.models.devices import check_device
from deckwave.progress import Progress, no_progress
from deckwave.units import UNITS, units_named

REPORT = "report.html"
FORMAT = ResultFormat("assess", 1, (SUMMARY, REPORT))


def result_folder(folder: Path, source: Path, bridge: Description, replace: bool) -> ResultFolder:
    """The results are those of the description. What it names, a saved scan too, is never written over."""
    hit_tables = (survey.path / "hits.csv" for survey in bridge.surveys)
    return FORMAT.at(folder, [source], also_read=[*bridge.paths(), *hit_tables], replace=replace)


@dataclass(frozen=True)
class Assessment:
    """One bridge's assessment, from `assess`.

    Attributes:
        summary: the content of `summary.json`, with areas in m² and crack widths in mm.

    >>> _ = Path("BRIDGE.toml").write_text("[condition]\\nyear_built = 1988\\nhistory = { 2024 = 4 }")
    >>> dw.assess("BRIDGE.toml").summary["parts"]
    {'surveys': 'not given', 'cracks': 'not given', 'condition': 'assessed'}
    """

    summary: AssessmentSummary
    _ledger: Ledger = field(repr=False)
    _bridge: Description = field(repr=False)

    def save(self, folder: str | PathLike[str], *, units: str = "si", replace: bool = False) -> list[Path]:
        """Write `report.html`, each part's own results and `summary.json`, and return their paths in that order.

        Reports and drawings are in metres (`si`) or feet (`us`). A folder that holds another command's or
        another bridge's results is refused, unless `replace` is given.

        >>> _ = Path("BRIDGE.toml").write_text("[condition]\\nyear_built = 1988\\nhistory = { 2024 = 4 }")
        >>> dw.assess("BRIDGE.toml").save("out", units="us")[0].name
        'report.html'
        """
        report = partial(write_report, self.summary, self._ledger, units_named(units))
        output = result_folder(Path(folder), Path(self.summary["description"]), self._bridge, replace)
        *parts, page, summary = output.save(
            {**self._ledger.writers(units), REPORT: report, SUMMARY: partial(write_json, self.summary)}
        )
        return [page, *parts, summary]


def assess_described(source: Path, bridge: Description, device: str, progress: Progress) -> Assessment:
    check_device(device)
    name, ledger = bridge.name or source.stem, Ledger()
    surveys = scan_surveys(bridge.surveys, device, progress, ledger)
    changes = compare_surveys(surveys, ledger)
    cracks = assess_cracks(bridge.cracks, source, progress, ledger)
    condition = assess_condition(bridge.condition, source, name, device, ledger) if bridge.condition else None
    errors = [f"{entry.source}: {entry.text}" for entry in ledger.errors]
    if not (surveys or cracks or condition):
        raise InputError("\n".join([f"{source}: none of its inputs could be used", *errors[:10]]))

    def status(part: Part, given: object, read: object) -> Status:
        if not read:
            return "not read" if given else "not given"
        return "partly read" if any(entry.part == part for entry in ledger.errors) else "assessed"

    heading: Heading = {
        **FORMAT.heading(),
        "name": name,
        "simulated": bridge.simulated,
        "assessed_on": date.today().isoformat(),
        "description": str(source),
        "parts": {
            "surveys": status("surveys", bridge.surveys, surveys),
            "cracks": status("cracks", bridge.cracks, cracks),
            "condition": status("condition", bridge.condition, condition),
        },
    }
    facts: Facts = {
        **heading,
        "deck_area_m2": bridge.deck_area or (condition["deck_area_m2"] if condition else None),
        "surveys": [survey.facts for survey in surveys],
        "cracks": cracks,
        "condition": condition,
        "changes": changes,
        "warnings": [entry.text.about(entry.source) for entry in ledger.notices],
        "errors": errors,
    }
    # The heading is repeated for the order of the keys: conclusions come before the figures.
    return Assessment({**heading, **conclude(facts, UNITS["si"]), **facts}, ledger, bridge)


def assess(
    path: str | PathLike[str], *, device: str = "auto", progress: Progress = no_progress
) -> Assessment:
    """Assess the bridge that a TOML file describes, from its surveys, crack gauges and ratings.

    An input that cannot be read goes to `summary["errors"]`, and the rest are used. A fault in the file itself,
    or no usable input at all, raises `InputError`. Areas in the summary are in m², and crack widths in mm.

    >>> _ = Path("BRIDGE.toml").write_text("[condition]\\nyear_built = 1988\\nhistory = { 2024 = 4 }")
    >>> [item["title"] for item in dw.assess("BRIDGE.toml").summary["look_first"]]
    ['The deck was rated 4 (poor) in 2024']
    """
    return assess_described(Path(path), read_description(Path(path)), device, progress)
