"""What to look at first: a list in the order of plain rules, with no score."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from deckwave.assessment import agreement, wording
from deckwave.assessment.parts import Facts
from deckwave.assessment.surveys import GROWN
from deckwave.condition.methods.model import AS_MAINTAINED
from deckwave.phrases import counted
from deckwave.units import Units

RULES = {
    "past-limit": "A crack is past its limit.",
    "rated-poor": "The deck is rated poor.",
    "worse-than-rated": "A survey finds more delamination than the rating implies.",
    "delamination-grown": "Delamination has grown between the last two surveys of the same ground.",
    "near-limit": "A crack has been past its limit, or is more likely than not to pass it within its horizon.",
    "crack-opening": "A crack is growing, or opened in a step in its last year of readings.",
    "delaminated": "A survey finds delamination, or cannot rule it out for want of a sound reference.",
    "turning-poor": "As maintained, the deck is more likely than not to turn poor within the outlook.",
    "better-than-rated": "A survey finds less delamination than the rating implies.",
}


def _item(rule: str, part: str, title: str, evidence: list[str], doubts: list[str]) -> Facts:
    return {"rule": rule, "part": part, "title": title, "evidence": evidence, "doubts": doubts}


def _crack_items(summary: Facts, checks: list[Facts]) -> Iterator[Facts]:
    against_rating = {check["subject"] for check in checks if check["outcome"] == agreement.WORSE}
    gauges = sorted(
        wording.each_gauge(summary),
        key=lambda one: (one[1].get("limit", {}).get("likely_date", "z"), -one[1]["growth_mm_per_year"]),
    )
    for name, gauge, table in gauges:
        limit, last = gauge.get("limit", {}), date.fromisoformat(gauge["last_date"])
        steps = [
            f"opened by {step['size_mm']:.3g} mm on {step['date']}"
            for step in gauge["steps"]
            if step["kind"] == "step"
            and step["size_mm"] > 0
            and (last - date.fromisoformat(step["date"])).days <= 365
        ]
        is_sure = not wording.is_unscaled(gauge, table)
        if wording.is_past_limit(gauge):
            rule, state = "past-limit", f"{'is' if is_sure else 'may be'} past its limit"
        elif limit.get("first_passed"):
            rule, state = "near-limit", f"{'has' if is_sure else 'may have'} been past its limit"
        elif limit.get("chance", 0) > 0.5:
            rule, state = (
                "near-limit",
                f"{'is likely to' if is_sure else 'may'} pass its limit by {limit['by']}",
            )
        elif gauge["verdict"] in wording.OPENING:
            rule, state = "crack-opening", f"is {gauge['verdict']}"
        elif steps:
            rule, state = "crack-opening", "opened in a step"
        else:
            continue
        evidence = [*wording.gauge_evidence(gauge), *steps[-1:]]
        if f"crack {name}" in against_rating:
            evidence.append(f"yet the deck was {wording.rated(summary['condition']['ratings'][-1])}")
        yield _item(
            rule, "cracks", f"Crack {name} {state}", evidence, wording.gauge_doubts(gauge, table, summary)
        )


def _survey_items(summary: Facts, checks: list[Facts], units: Units) -> Iterator[Facts]:
    for check in checks:
        if check["part"] == "surveys" and check["outcome"] in (agreement.WORSE, agreement.BETTER):
            ground = "surveyed ground" if check["surveyed_ground_only"] else "deck"
            title = f"The {ground} measures {check['outcome']}: {check['subject']}"
            yield _item(
                check["outcome"].replace(" ", "-"), "agreement", title, check["evidence"], check["doubts"]
            )
    current = {survey["label"]: survey for survey in summary["surveys"] if not survey["superseded"]}
    for change in sorted(summary["changes"], key=lambda change: -change["growth_m2"]):
        if change["verdict"] == GROWN and change["later_survey"] in current:
            title = f"Delamination has grown: {change['label']}"
            evidence = [wording.change_sentence(change, units)]
            doubts = wording.survey_doubts(current[change["later_survey"]], summary["condition"])
            doubts += wording.see_warnings(change["warnings"], "comparison")
            yield _item("delamination-grown", "growth", title, evidence, doubts)
    for survey in sorted(summary["surveys"], key=lambda survey: -survey["share"]):
        if survey["superseded"] or (not survey["share"] and survey["has_sound_reference"]):
            continue
        found = (
            counted(survey["patches"], "patch", "patches")
            if survey["patches"]
            else "the hits called defective"
        )
        title = (
            f"Sound or core {found}"
            if survey["has_sound_reference"]
            else "Survey again with a sound reference"
        )
        evidence = [wording.delaminated(survey, units)]
        evidence += [wording.patch_place(patch, survey, units) for patch in survey["largest_patches"]]
        doubts = wording.survey_doubts(survey, summary["condition"])
        if survey["share"] and survey["share_interval"] and survey["share_interval"][0] < 0.005:
            doubts.append("the interval reaches down to almost none, so these may be false alarms")
        yield _item("delaminated", "surveys", f"{title}: {wording.dated(survey)}", evidence, doubts)


def _rating_items(summary: Facts) -> Iterator[Facts]:
    condition, doubts = summary["condition"], wording.rating_doubts(summary)
    evidence = [f"{name.replace('-', ' ')}, {one['sentence']}" for name, one in condition["outlook"].items()]
    if condition["ratings"] and (rating := condition["ratings"][-1])["state"] == "poor":
        yield _item("rated-poor", "condition", f"The deck was {wording.rated(rating)}", evidence, doubts)
    elif condition["outlook"] and (end := condition["outlook"][AS_MAINTAINED]["years"][-1])["poor_by"] > 0.5:
        yield _item(
            "turning-poor", "condition", f"The deck is likely to turn poor by {end['year']}", evidence, doubts
        )


def look_first(summary: Facts, checks: list[Facts], units: Units) -> list[Facts]:
    """Return the items in the order of RULES. Each has its `rule`, `title`, `evidence` and `doubts`."""
    items = [*_crack_items(summary, checks), *_survey_items(summary, checks, units)]
    items += _rating_items(summary) if summary["condition"] else ()
    return sorted(items, key=lambda item: list(RULES).index(item["rule"]))
