"""The short answer to each question. One with no input to rest on is unknown, and never fine."""

from __future__ import annotations

from collections import Counter

from deckwave.assessment import agreement, caveats, priorities, wording
from deckwave.assessment.summary import Check, Conclusions, Facts, Part
from deckwave.condition.methods import AS_MAINTAINED, DO_NOTHING
from deckwave.phrases import chance, counted
from deckwave.units import Units

_INPUTS = {"surveys": "survey", "cracks": "crack gauge", "condition": "inspection history"}


def _unknown(facts: Facts, part: Part) -> str:
    cause = "was given" if facts["parts"][part] == "not given" else "could be read"
    return f"unknown: no {_INPUTS[part]} {cause}"


def _gaps(facts: Facts, part: Part) -> list[str]:
    return ["some of its input could not be used"] if facts["parts"][part] == "partly read" else []


def _delamination(facts: Facts, units: Units) -> list[str]:
    lines = []
    for survey in (one for one in facts["surveys"] if not one["superseded"]):
        line = f"{wording.dated(survey)}: {wording.delaminated(survey, units)}"
        if not survey["has_sound_reference"]:
            line += f"; {caveats.NO_REFERENCE}"
        elif survey["not_found_again"]:
            line += f"; {caveats.NOT_FOUND_AGAIN}"
        elif survey["largest_patches"]:
            line += f"; the largest is {wording.patch_place(survey['largest_patches'][0], survey, units)}"
        lines.append(line)
    return lines + _gaps(facts, "surveys") if lines else [_unknown(facts, "surveys")]


def _growth(facts: Facts, units: Units) -> list[str]:
    lines = [
        f"delamination, {one['label']}: {one['verdict']} (net {wording.signed_area(one['growth_m2'], units)})"
        for one in facts["changes"]
    ]
    lines = lines or ["delamination unknown: it takes two dated surveys of the same ground"]
    if not (cracks := caveats.cracks_of(facts)):
        return [*lines, f"cracks {_unknown(facts, 'cracks')}"]
    counts = Counter(crack.gauge["verdict"] for crack in cracks)
    counts["not forecast"] = sum(len(table["not_forecast"]) for table in facts["cracks"])
    told = "; ".join(f"{verdict} ({count})" for verdict, count in counts.items() if count)
    if past := sum(crack.is_past_limit for crack in cracks):
        told += f"; {past} last read past the limit"
    if unread := sum(crack.is_unread for crack in cracks):
        told += f"; {unread} not read for over a year"
    lines.append(f"{counted(counts.total(), 'crack gauge')}: {told}")
    if any(crack.lacks_initial_width for crack in cracks):
        lines.append(caveats.NO_INITIAL_WIDTH)
    return lines + _gaps(facts, "cracks")


def _rating(facts: Facts, checks: list[Check]) -> list[str]:
    if not (condition := facts["condition"]):
        return [_unknown(facts, "condition")]
    ratings, notices = condition["ratings"], caveats.about_rating(condition, facts["assessed_on"])
    latest = wording.rated(ratings[-1]) if ratings else "never inspected"
    if not condition["outlook"]:
        return [latest, *notices, "outlook unknown: it could not be forecast"]
    kept, left = (condition["outlook"][scenario]["years"][-1] for scenario in (AS_MAINTAINED, DO_NOTHING))
    if ratings and ratings[-1]["state"] == "poor":
        event, if_kept, if_left = "being poor in", kept["poor"], left["poor"]
    else:
        event, if_kept, if_left = "turning poor by", kept["poor_by"], left["poor_by"]
    odds = f"{chance(if_kept)} as maintained, {chance(if_left)} if nothing is done"
    lines = [latest, f"chance of {event} {kept['year']}: {odds}", *notices]
    if any(check["outcome"] == agreement.WORSE for check in checks):
        lines.append(
            "the outlook does not use the measurements, which are worse than rated; it may be too hopeful"
        )
    return lines + _gaps(facts, "condition")


def conclude(facts: Facts, units: Units) -> Conclusions:
    """Return all that is concluded from the facts, worded in `units`."""
    checks = agreement.checks(facts, units)
    return {
        "look_first": priorities.look_first(facts, checks, units),
        "answers": {
            "delamination": _delamination(facts, units),
            "growth": _growth(facts, units),
            "rating": _rating(facts, checks),
        },
        "against_rating": checks,
    }
