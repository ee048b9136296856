"""The short answer to each question. One with no input to rest on is unknown, and never fine."""

from __future__ import annotations

from collections import Counter

from deckwave.assessment import agreement, priorities, wording
from deckwave.assessment.parts import Facts
from deckwave.condition.methods.model import AS_MAINTAINED, DO_NOTHING
from deckwave.phrases import chance, counted
from deckwave.units import Units

NOT_GIVEN, NOT_READ, PARTLY_READ, ASSESSED = "not given", "not read", "partly read", "assessed"
_INPUTS = {"surveys": "survey", "cracks": "crack gauge", "condition": "inspection history"}


def _unknown(summary: Facts, part: str) -> str:
    return f"unknown: no {_INPUTS[part]} {'was given' if summary['parts'][part] == NOT_GIVEN else 'could be read'}"


def _gaps(summary: Facts, part: str) -> list[str]:
    return ["some of its input could not be used"] * (summary["parts"][part] == PARTLY_READ)


def _delamination(summary: Facts, units: Units) -> list[str]:
    lines = []
    for survey in (one for one in summary["surveys"] if not one["superseded"]):
        line = f"{wording.dated(survey)}: {wording.delaminated(survey, units)}"
        if not survey["has_sound_reference"]:
            line += f"; {wording.NO_REFERENCE}"
        elif survey["not_found_again"]:
            line += f"; {wording.NOT_FOUND_AGAIN}"
        elif survey["largest_patches"]:
            line += f"; the largest is {wording.patch_place(survey['largest_patches'][0], survey, units)}"
        lines.append(line)
    return lines + _gaps(summary, "surveys") if lines else [_unknown(summary, "surveys")]


def _growth(summary: Facts, units: Units) -> list[str]:
    lines = [
        f"delamination, {one['label']}: {one['verdict']} (net {wording.signed_area(one['growth_m2'], units)})"
        for one in summary["changes"]
    ]
    lines = lines or ["delamination unknown: it takes two dated surveys of the same ground"]
    gauges = [(gauge, table) for _, gauge, table in wording.each_gauge(summary)]
    if not gauges:
        return [*lines, f"cracks {_unknown(summary, 'cracks')}"]
    counts = Counter(gauge["verdict"] for gauge, _ in gauges)
    counts["not forecast"] = sum(len(table["not_forecast"]) for table in summary["cracks"])
    told = "; ".join(f"{verdict} ({count})" for verdict, count in counts.items() if count)
    if past := sum(wording.is_past_limit(gauge) for gauge, _ in gauges):
        told += f"; {past} last read past the limit"
    if unread := sum(wording.is_unread(gauge, summary) for gauge, _ in gauges):
        told += f"; {unread} not read for over a year"
    lines.append(f"{counted(counts.total(), 'crack gauge')}: {told}")
    lines += [wording.OWN_SCALE] * any(wording.is_unscaled(*one) for one in gauges)
    return lines + _gaps(summary, "cracks")


def _rating(summary: Facts, checks: list[Facts]) -> list[str]:
    if not (condition := summary["condition"]):
        return [_unknown(summary, "condition")]
    lines = [wording.rated(condition["ratings"][-1]) if condition["ratings"] else "never inspected"]
    if not condition["outlook"]:
        return [*lines, *wording.rating_doubts(summary), "outlook unknown: it could not be forecast"]
    kept, left = (condition["outlook"][scenario]["years"][-1] for scenario in (AS_MAINTAINED, DO_NOTHING))
    is_poor = condition["ratings"] and condition["ratings"][-1]["state"] == "poor"
    key, event = ("poor", "being poor in") if is_poor else ("poor_by", "turning poor by")
    lines.append(
        f"chance of {event} {kept['year']}: {chance(kept[key])} as maintained, "
        f"{chance(left[key])} if nothing is done"
    )
    lines += wording.rating_doubts(summary)
    if any(check["outcome"] == agreement.WORSE for check in checks):
        lines.append(
            "the outlook does not use the measurements, which are worse than rated; it may be too hopeful"
        )
    return lines + _gaps(summary, "condition")


def judge(summary: Facts, units: Units) -> Facts:
    """Return all that is concluded from a summary's facts, worded in `units`."""
    checks = agreement.checks(summary, units)
    return {
        "look_first": priorities.look_first(summary, checks, units),
        "answers": {
            "delamination": _delamination(summary, units),
            "growth": _growth(summary, units),
            "rating": _rating(summary, checks),
        },
        "against_rating": checks,
    }
