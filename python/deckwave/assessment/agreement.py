"""Comparing the measurements with the latest recorded rating."""

from deckwave.assessment import caveats, wording
from deckwave.assessment.summary import Check, ConditionFacts, Rating, Summary, SurveyFacts
from deckwave.condition.inventory import RATINGS
from deckwave.notices import Notice
from deckwave.phrases import chance
from deckwave.units import Units

WORSE, BETTER = "worse than rated", "better than rated"
NO_CONFLICT, UNCLEAR = "no disagreement shown", "cannot tell"
# deckwave's own rule of thumb, from each rating up. The bands overlap, as a rating also weighs other damage.
USUAL_SHARES = {7: (0.0, 0.02), 6: (0.0, 0.10), 5: (0.02, 0.25), 0: (0.10, 1.0)}
_WIDE, _WHOLE_DECK = 0.10, 0.9
_MOST_OVERLAP = 1.1  # edge cells reach past a deck's edge


def _years_apart(day: str, rating: Rating, what: str) -> tuple[int, list[Notice]]:
    """Return how many years the measurement is after the rating, or 0 within one cycle of inspection."""
    years = int(day[:4]) - rating["year"]
    if abs(years) <= caveats.USUAL_INSPECTION_YEARS:
        return 0, []
    if years > 0:
        sentence = f"the rating is {years} years older than {what}, and may be out of date"
    else:
        sentence = f"{what} is {-years} years older than the rating, and the deck may have changed since"
    return years, [Notice(sentence, "years_apart", years=years)]


def _outcome(survey: SurveyFacts, least: float, most: float) -> tuple[str, list[Notice]]:
    if not survey["share_interval"]:
        return UNCLEAR, [Notice("only the default method gives the interval that this needs", "no_interval")]
    low, high = survey["share_interval"]
    if low > most:
        return UNCLEAR if survey["has_overlay"] else WORSE, []
    if survey["share"] is None:
        return UNCLEAR, []
    if high < least:
        sentence = "a rating also weighs cracks, spalls and the underside, which impact echo does not measure"
        return BETTER, [Notice(sentence, "other_damage")]
    if survey["undecided_share"] and survey["share"] + survey["undecided_share"] > most:
        sentence = "the ground that was not decided could take the share above that band"
    elif not least <= survey["share"] <= most:
        sentence = "the measured share is outside that band, but its interval reaches into it"
    elif high > most + _WIDE:
        sentence = "the measured share is inside that band, but its interval reaches far above it"
    else:
        return NO_CONFLICT, []
    return UNCLEAR, [Notice(sentence, "wide_interval")]


def _coverage(tested_m2: float | None, deck_m2: float | None, units: Units) -> tuple[float, Notice]:
    """Return the share of the deck that was tested, or 0 if that is not known, and the same in words."""
    if not tested_m2 or not deck_m2:
        needed = "`deck_area`" if tested_m2 else "`spacing`, unless it is a spot check"
        return 0, Notice(f"how much of the deck was surveyed is unknown; give {needed}", "coverage_unknown")
    deck = wording.area(deck_m2, units)
    if tested_m2 > _MOST_OVERLAP * deck_m2:
        return 0, Notice(f"the survey is larger than the deck, which is {deck}; check both", "deck_too_small")
    covered = min(tested_m2 / deck_m2, 1)
    return covered, Notice(f"the survey covers {chance(covered)} of the deck's {deck}", "coverage")


def _survey_check(
    survey: SurveyFacts, condition: ConditionFacts, deck_m2: float | None, units: Units
) -> Check:
    rating, evidence = condition["ratings"][-1], [wording.delaminated(survey, units)]
    check = Check(
        part="surveys",
        subject=wording.dated(survey),
        outcome=UNCLEAR,
        surveyed_ground_only=False,
        evidence=evidence,
        doubts=[],
    )
    if condition["scale"] != RATINGS:
        return {**check, "doubts": [Notice("there is no rule of thumb for grades A to E", "grades")]}
    least, most = next(shares for level, shares in USUAL_SHARES.items() if rating["level"] >= level)
    usual = wording.band(least, most)
    evidence.append(f"the deck was {wording.rated(rating)}, which goes with {usual} delaminated")
    outcome, notices = _outcome(survey, least, most)
    notices += caveats.about_survey(survey, condition)
    if survey["date"]:
        years, about_time = _years_apart(survey["date"], rating, "the survey")
        notices += about_time
        # Delamination does not heal, so an old survey can show a deck worse than rated, but never better.
        may_be_repaired = survey["not_found_again"] or caveats.work_since(survey["date"], condition)
        if may_be_repaired or (years < 0 and outcome != WORSE):
            outcome = UNCLEAR
    else:
        notices.append(Notice("the survey has no `date`, so it may be years from the rating", "undated"))

    covered, coverage = _coverage(survey["tested_area_m2"], deck_m2, units)
    if covered:
        evidence.append(coverage)
    else:
        notices.append(coverage)
    is_local = outcome != UNCLEAR and covered < _WHOLE_DECK
    low = survey["share_interval"][0] * covered if survey["share_interval"] else 0
    if is_local and outcome == WORSE and low > most:
        evidence.append(f"even if the rest is sound, the interval's low end is {low:.1%} of the whole deck")
        is_local = False
    return {**check, "outcome": outcome, "surveyed_ground_only": is_local, "doubts": notices}


def crack_check(crack: caveats.Crack, condition: ConditionFacts | None) -> Check | None:
    """Only an opening crack, or one past its limit, in a deck rated good can disagree with the rating."""
    if not (condition and condition["ratings"]):
        return None
    rating, last_read = condition["ratings"][-1], crack.gauge["last_date"]
    if not (rating["state"] == "good" and crack.on_deck and (crack.is_opening or crack.is_past_limit)):
        return None
    years, notices = _years_apart(last_read, rating, "the gauge's last reading")
    is_shown = crack.is_opening or not crack.lacks_initial_width
    is_current = years >= 0 and not caveats.work_since(last_read, condition)
    sentence = "one crack need not lower a deck's rating; if it is not in the deck, set `on_deck = false`"
    return Check(
        part="cracks",
        subject=f"crack {crack.name}",
        outcome=WORSE if is_shown and is_current else UNCLEAR,
        surveyed_ground_only=False,
        evidence=[*wording.gauge_evidence(crack.gauge), f"the deck was {wording.rated(rating)}"],
        doubts=[*notices, *caveats.about_crack(crack, condition), Notice(sentence, "one_crack")],
    )


def checks(facts: Summary, units: Units) -> list[Check]:
    """Return an outcome for each survey that no later one replaces, and each crack that may disagree."""
    condition = facts["condition"]
    if not condition or not condition["ratings"]:
        return []
    current = [survey for survey in facts["surveys"] if not survey["superseded"]]
    found = [_survey_check(survey, condition, facts["deck_area_m2"], units) for survey in current]
    return found + [check for crack in caveats.cracks_of(facts) if (check := crack_check(crack, condition))]
