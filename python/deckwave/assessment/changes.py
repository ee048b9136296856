"""Comparing a bridge's surveys of the same ground."""

from __future__ import annotations

from datetime import date
from itertools import pairwise

from deckwave import echo
from deckwave.assessment.ledger import Ledger
from deckwave.assessment.summary import ChangeFacts, Growth, SurveyFacts
from deckwave.assessment.surveys import Scanned
from deckwave.echo.repair.change import ChangeSummary
from deckwave.errors import InputError
from deckwave.notices import Notice

# Net growth counts from this share of the compared ground.
LEAST_GROWTH = 0.02
_SAME_VISIT_DAYS = 30
_COVERED_AGAIN = 0.9


def _is_mostly_gone(change: ChangeSummary) -> bool:
    """Delamination does not heal: it was repaired, or the surveys are not of the same ground after all."""
    gone_m2 = change["no_longer_found_m2"]
    return bool(gone_m2 > change["unchanged_m2"] and gone_m2 >= LEAST_GROWTH * change["compared_m2"])


def _verdict(change: ChangeSummary, before: SurveyFacts, after: SurveyFacts) -> Growth:
    has_references = before["has_sound_reference"] and after["has_sound_reference"]
    if before["method"] != after["method"] or not has_references or _is_mostly_gone(change):
        return "cannot tell"
    least_m2 = LEAST_GROWTH * change["compared_m2"]
    if change["growth_m2"] < least_m2:
        # A repair in one place can hide growth in another.
        return "cannot tell" if change["new_m2"] + change["grown_m2"] >= least_m2 else "no clear growth"
    return "grown" if change["growth_m2"] >= change["no_longer_found_m2"] else "cannot tell"


def _change(earlier: Scanned, later: Scanned, ledger: Ledger) -> ChangeFacts | None:
    before, after = earlier.facts, later.facts
    label = f"{before['label']} to {after['label']}"
    try:
        change = echo.compare(earlier.scan, later.scan)
    except InputError as error:
        ledger.notify("surveys", label, [Notice(f"not compared: {error}", "not_compared")])
        return None
    summary = change.summary
    # Each scan's own are listed already.
    notices = [notice for notice in summary["warnings"] if notice.code != "scan_has_warnings"]
    ledger.notify("surveys", label, notices)
    if after["has_sound_reference"]:
        before["not_found_again"] = _is_mostly_gone(summary)
        is_covered = summary["compared_m2"] >= _COVERED_AGAIN * (before["scored_area_m2"] or 0)
        before["superseded"] = is_covered and not before["not_found_again"]
    return ChangeFacts(
        label=label,
        later_survey=after["label"],
        verdict=_verdict(summary, before, after),
        warnings=notices,
        compared_m2=summary["compared_m2"],
        new_m2=summary["new_m2"],
        grown_m2=summary["grown_m2"],
        unchanged_m2=summary["unchanged_m2"],
        no_longer_found_m2=summary["no_longer_found_m2"],
        sound_m2=summary["sound_m2"],
        not_compared_m2=summary["not_compared_m2"],
        growth_m2=summary["growth_m2"],
        dates=summary["dates"],
        growth_m2_per_year=summary["growth_m2_per_year"],
        folder=ledger.keep(
            f"change-{earlier.number}-{later.number}", lambda units: change.writers(units=units)
        ),
    )


def _changes_at(surveys: list[Scanned], ledger: Ledger) -> list[ChangeFacts]:
    dated = []
    for one in surveys:
        if day := one.facts["date"]:
            dated.append((date.fromisoformat(day), one))
        elif len(surveys) > 1:
            notice = Notice("not compared with the others: it has no `date`", "undated")
            ledger.notify("surveys", one.facts["label"], [notice])
    pairs = list(pairwise(sorted(dated, key=lambda entry: entry[0])))
    # Two surveys of one visit are of different ground, and then it is not known which matches a later one.
    for (first_day, earlier), (last_day, later) in pairs:
        if (last_day - first_day).days < _SAME_VISIT_DAYS:
            sentence = f"under {_SAME_VISIT_DAYS} days apart, so not compared; give each its own `location`"
            both = f"{earlier.facts['label']} and {later.facts['label']}"
            ledger.notify("surveys", both, [Notice(sentence, "same_visit")])
            return []
    return [change for (_, earlier), (_, later) in pairs if (change := _change(earlier, later, ledger))]


def compare_surveys(surveys: list[Scanned], ledger: Ledger) -> list[ChangeFacts]:
    """Return the change from each survey to the next at its location, and mark those that are superseded."""
    changes = []
    for location in dict.fromkeys(one.location for one in surveys):
        changes += _changes_at([one for one in surveys if one.location == location], ledger)
    return changes
