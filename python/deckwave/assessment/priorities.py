"""What to look at first: a list in the order of plain rules, with no score."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from deckwave.assessment import agreement, caveats, wording
from deckwave.assessment.summary import Check, ConditionFacts, Facts, Item, SurveyFacts
from deckwave.condition.methods import AS_MAINTAINED
from deckwave.notices import Notice
from deckwave.phrases import counted
from deckwave.units import Units

RULES = {
    "past-limit": "A crack is past its limit.",
    "rated-poor": "The deck is rated poor.",
    "worse-than-rated": "A survey finds more delamination than the rating implies.",
    "delamination-grown": "Delamination has grown between the last two surveys of the same ground.",
    "near-limit": "A crack has been past its limit, or is more likely than not to pass it within its horizon.",
    "crack-opening": "A crack is growing, or opened in a step in its last year of readings.",
    "delaminated": "A survey finds delamination, or has no sound concrete to compare with.",
    "turning-poor": "As maintained, the deck is more likely than not to turn poor within the outlook.",
    "better-than-rated": "A survey finds less delamination than the rating implies.",
}
_RULE_OF_OUTCOME = {agreement.WORSE: "worse-than-rated", agreement.BETTER: "better-than-rated"}


def _item(rule: str, part: str, title: str, evidence: list[str], notices: list[Notice]) -> Item:
    return Item(rule=rule, part=part, title=title, evidence=evidence, doubts=notices)


def _urgency(crack: caveats.Crack) -> tuple[str, float]:
    """Dates sort before words, such as those for a limit that is not reached."""
    limit = crack.gauge.get("limit")
    return limit["likely_date"] if limit else "without a limit", -crack.gauge["growth_mm_per_year"]


def _crack_item(crack: caveats.Crack, condition: ConditionFacts | None) -> Item | None:
    gauge, is_sure = crack.gauge, not crack.lacks_initial_width
    limit, last = gauge.get("limit"), date.fromisoformat(gauge["last_date"])
    steps = [
        f"opened by {step['size_mm']:.3g} mm on {step['date']}"
        for step in gauge["steps"]
        if step["kind"] == "step"
        and step["size_mm"] > 0
        and (last - date.fromisoformat(step["date"])).days <= 365
    ]
    if crack.is_past_limit:
        rule, state = "past-limit", f"{'is' if is_sure else 'may be'} past its limit"
    elif limit and limit["first_passed"]:
        rule, state = "near-limit", f"{'has' if is_sure else 'may have'} been past its limit"
    elif limit and (limit["chance"] or 0) > 0.5:
        rule, state = "near-limit", f"{'is likely to' if is_sure else 'may'} pass its limit by {limit['by']}"
    elif crack.is_opening:
        rule, state = "crack-opening", f"is {gauge['verdict']}"
    elif steps:
        rule, state = "crack-opening", "opened in a step"
    else:
        return None
    evidence = [*wording.gauge_evidence(gauge), *steps[-1:]]
    if (
        condition
        and (check := agreement.crack_check(crack, condition))
        and check["outcome"] == agreement.WORSE
    ):
        evidence.append(f"yet the deck was {wording.rated(condition['ratings'][-1])}")
    return _item(
        rule, "cracks", f"Crack {crack.name} {state}", evidence, caveats.about_crack(crack, condition)
    )


def _delamination_item(survey: SurveyFacts, condition: ConditionFacts | None, units: Units) -> Item:
    if not survey["has_sound_reference"]:
        action = "Survey again with a sound reference"
    elif survey["patches"]:
        action = f"Sound or core {counted(survey['patches'], 'patch', 'patches')}"
    else:
        action = "Sound or core the test points that read as delaminated"
    evidence = [wording.delaminated(survey, units)]
    evidence += [wording.patch_place(patch, survey, units) for patch in survey["largest_patches"]]
    notices = caveats.about_survey(survey, condition)
    if survey["share"] and survey["share_interval"] and survey["share_interval"][0] < 0.005:
        sentence = "the interval reaches down to almost none, so these may be false alarms"
        notices.append(Notice(sentence, "may_be_false_alarms"))
    return _item("delaminated", "surveys", f"{action}: {wording.dated(survey)}", evidence, notices)


def _survey_items(facts: Facts, checks: list[Check], units: Units) -> Iterator[Item]:
    for check in checks:
        if check["part"] == "surveys" and (rule := _RULE_OF_OUTCOME.get(check["outcome"])):
            ground = "surveyed ground" if check["surveyed_ground_only"] else "deck"
            title = f"The {ground} measures {check['outcome']}: {check['subject']}"
            yield _item(rule, "agreement", title, check["evidence"], check["doubts"])
    current = {survey["label"]: survey for survey in facts["surveys"] if not survey["superseded"]}
    for change in sorted(facts["changes"], key=lambda change: -change["growth_m2"]):
        if change["verdict"] == "grown" and change["later_survey"] in current:
            title = f"Delamination has grown: {change['label']}"
            notices = caveats.about_survey(current[change["later_survey"]], facts["condition"])
            notices += caveats.see_also(change["warnings"], "comparison")
            yield _item(
                "delamination-grown", "growth", title, [wording.change_sentence(change, units)], notices
            )
    for survey in sorted(facts["surveys"], key=lambda survey: -survey["share"]):
        if not survey["superseded"] and (survey["share"] or not survey["has_sound_reference"]):
            yield _delamination_item(survey, facts["condition"], units)


def _rating_items(condition: ConditionFacts, assessed_on: str) -> Iterator[Item]:
    notices = caveats.about_rating(condition, assessed_on)
    evidence = [f"{name.replace('-', ' ')}, {one['sentence']}" for name, one in condition["outlook"].items()]
    if condition["ratings"] and (rating := condition["ratings"][-1])["state"] == "poor":
        yield _item("rated-poor", "condition", f"The deck was {wording.rated(rating)}", evidence, notices)
    elif condition["outlook"] and (end := condition["outlook"][AS_MAINTAINED]["years"][-1])["poor_by"] > 0.5:
        title = f"The deck is likely to turn poor by {end['year']}"
        yield _item("turning-poor", "condition", title, evidence, notices)


def look_first(facts: Facts, checks: list[Check], units: Units) -> list[Item]:
    """Return the items in the order of RULES."""
    cracks, condition = sorted(caveats.cracks_of(facts), key=_urgency), facts["condition"]
    items = [item for crack in cracks if (item := _crack_item(crack, condition))]
    items += _survey_items(facts, checks, units)
    if condition:
        items += _rating_items(condition, facts["assessed_on"])
    return sorted(items, key=lambda item: list(RULES).index(item["rule"]))
