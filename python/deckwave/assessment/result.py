"""Assessing a bridge, and saving the result."""

from __future__ import annotations

import shutil
import tempfile
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from os import PathLike
from pathlib import Path

from deckwave.assessment import answers, report
from deckwave.assessment.description import Description, read_description
from deckwave.assessment.gauges import assess_cracks
from deckwave.assessment.parts import Facts, Ledger
from deckwave.assessment.ratings import assess_condition
from deckwave.assessment.surveys import assess_surveys
from deckwave.errors import InputError
from deckwave.io.output import write_json
from deckwave.io.results import SUMMARY, ResultFormat
from deckwave.models.devices import check_device
from deckwave.progress import Progress, no_progress
from deckwave.units import UNITS, units_named

REPORT = "report.html"
FORMAT = ResultFormat("assess", 1, (SUMMARY, REPORT))


@dataclass(frozen=True)
class Assessment:
    """`summary` is the content of `summary.json`, in SI units."""

    summary: Facts
    _ledger: Ledger = field(repr=False)
    _inputs: list[Path] = field(repr=False)

    def save(self, folder: str | PathLike[str], *, units: str = "si") -> list[Path]:
        """Write `report.html`, `summary.json` and each part's own results, and return their paths."""
        shown, folder = units_named(units), Path(folder)
        output = FORMAT.at(folder, [Path(self.summary["description"])], also_read=self._inputs)
        output.check()
        # The parts write elsewhere first, so that a failure cannot mix two assessments.
        with tempfile.TemporaryDirectory(prefix="deckwave-") as scratch:
            drafts = Path(scratch)
            for name, save in self._ledger.savers.items():
                save(drafts / name, units)
            page = report.render(self.summary, self._ledger, shown, drafts)
            (drafts / REPORT).write_text(page, "utf-8", "backslashreplace")
            files = sorted(
                (path for path in drafts.rglob("*") if path.is_file() and path.name[0] != "."),
                key=lambda path: path.name != REPORT or path.parent != drafts,
            )
            writers = {
                f"{path.relative_to(drafts).as_posix()}": partial(shutil.copyfile, path) for path in files
            }
            return output.save({**writers, SUMMARY: partial(write_json, self.summary)})


def _status(is_given: object, is_read: object, has_errors: bool) -> str:
    if not is_read:
        return answers.NOT_READ if is_given else answers.NOT_GIVEN
    return answers.PARTLY_READ if has_errors else answers.ASSESSED


def assess_described(bridge: Description, device: str, progress: Progress) -> Assessment:
    check_device(device)
    ledger = Ledger()
    surveys, changes = assess_surveys(bridge.surveys, device, progress, ledger)
    cracks = assess_cracks(bridge.cracks, progress, ledger)
    condition = bridge.condition and assess_condition(bridge.condition, bridge.name, device, ledger)
    # A folder stands for its files, and the description may be one of them.
    ledger.errors = [note for note in ledger.errors if not note["text"].startswith(f"{bridge.path}: ")]
    warnings, errors = (
        [f"{note['source']}: {note['text']}" for note in notes] for notes in (ledger.warnings, ledger.errors)
    )
    found = {"surveys": surveys, "cracks": cracks, "condition": condition}
    if not any(found.values()):
        raise InputError("\n".join([f"{bridge.path}: none of its inputs could be used", *errors[:10]]))
    failed = {note["part"] for note in ledger.errors}
    heading = {
        **FORMAT.heading(),
        "name": bridge.name,
        "simulated": bridge.simulated,
        "assessed_on": date.today().isoformat(),
        "description": str(bridge.path),
        "parts": {part: _status(getattr(bridge, part), read, part in failed) for part, read in found.items()},
    }
    facts = {
        "deck_area_m2": bridge.deck_area_m2 or (condition or {}).get("deck_area_m2"),
        **found,
        "changes": changes,
        "warnings": warnings,
        "errors": errors,
    }
    return Assessment(heading | answers.judge(heading | facts, UNITS["si"]) | facts, ledger, bridge.inputs())


def assess(
    path: str | PathLike[str], *, device: str = "auto", progress: Progress = no_progress
) -> Assessment:
    """Assess the bridge that a TOML file describes.

    An input that cannot be read goes to `summary["errors"]`, and the rest are used. A fault in the file itself,
    or no usable input at all, raises `InputError`.
    """
    return assess_described(read_description(Path(path)), device, progress)
