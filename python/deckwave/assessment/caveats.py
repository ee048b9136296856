"""Why a survey, a gauge or a rating may not describe the deck as it is today."""

from collections import Counter
from collections.abc import Iterator
from datetime import date

from deckwave.assessment.summary import ConditionFacts, CracksFacts, Summary, SurveyFacts
from deckwave.condition.methods import AGE_ONLY, PAPER
from deckwave.cracks.model import growth
from deckwave.cracks.results.summary import GaugeSummary
from deckwave.notices import Notice
from deckwave.phrases import counted

USUAL_INSPECTION_YEARS = 2
NOT_FOUND_AGAIN = Notice(
    "the next survey misses most of this: it was repaired, or that is other ground and needs a `location`",
    "not_found_again",
)
NO_INITIAL_WIDTH = Notice(
    "with no `initial_width`, the limit is compared with the gauge's own readings, not the crack's width",
    "no_initial_width",
)


class Crack:
    """One gauge, and what the rules ask of it."""

    def __init__(self, name: str, gauge: GaugeSummary, table: CracksFacts, today: date) -> None:
        self.name, self.gauge, self.on_deck = name, gauge, table["on_deck"]
        self.is_opening = gauge["verdict"] in (growth.GROWING, growth.STEPPING)
        self.is_past_limit = "limit" in gauge and gauge["limit"]["past_it_now"]
        # A gauge's zero is wherever it was fixed, so its readings alone cannot show a crack past a limit.
        self.lacks_initial_width = "limit" in gauge and table["initial_width_mm"] is None
        self.is_unread = (today - date.fromisoformat(gauge["last_date"])).days > 365


def cracks_of(facts: Summary) -> Iterator[Crack]:
    """A name that two gauges share says which table each is from."""
    uses = Counter(gauge["gauge"] for table in facts["cracks"] for gauge in table["gauges"])
    for table in facts["cracks"]:
        for gauge in table["gauges"]:
            name = f"{gauge['gauge']} ({table['label']})" if uses[gauge["gauge"]] > 1 else gauge["gauge"]
            yield Crack(name, gauge, table, date.fromisoformat(facts["assessed_on"]))


def see_also(notices: list[Notice], whose: str) -> list[Notice]:
    count = len(notices)
    return [Notice(f"see also the {whose}'s {counted(count, 'warning')}", "see_also")] if count else []


def work_since(day: str | None, condition: ConditionFacts | None) -> list[Notice]:
    """Return any sign in the history that the deck is no longer as it was measured on that day."""
    if not condition or not day:
        return []
    year, rebuilt = int(day[:4]), condition["year_rebuilt"]
    if rebuilt and rebuilt >= year:
        sentence = f"the bridge was rebuilt in {rebuilt}, so the deck measured may be gone"
        return [Notice(sentence, "rebuilt_since", year=rebuilt)]
    levels = [one["level"] for one in condition["ratings"] if one["year"] <= year][-1:]
    levels += [one["level"] for one in condition["ratings"] if one["year"] > year]
    if levels and levels[-1] > min(levels):
        sentence = f"the rating has risen since {day}, so the deck may have been repaired"
        return [Notice(sentence, "rating_risen")]
    return []


def about_undecided(survey: SurveyFacts) -> list[Notice]:
    if not survey["undecided_share"]:
        return []
    if not survey["has_sound_reference"]:
        cause = "no sound concrete was found to compare with"
        remedy = "state `thickness` and `wave_speed`, test a sound area and give it as `reference`, or "
    elif survey["undecided"]:
        cause, remedy = "some hits could not be told either way", "state `thickness` and `wave_speed`, or "
    else:
        cause, remedy = "some records could not be used", "hit those points again, or "
    sentence = (
        f"{cause}, so the ground that was not decided may all be delaminated; "
        f"{remedy}core or chain drag it and give the `findings`"
    )
    return [Notice(sentence, "undecided" if survey["has_sound_reference"] else "no_reference")]


def about_survey(survey: SurveyFacts, condition: ConditionFacts | None) -> list[Notice]:
    notices = about_undecided(survey)
    if survey["has_overlay"]:
        notices.append(Notice("the deck has an overlay, whose debonding sounds like delamination", "overlay"))
    if survey["not_found_again"]:
        notices.append(NOT_FOUND_AGAIN)
    return notices + work_since(survey["date"], condition) + see_also(survey["warnings"], "scan")


def about_crack(crack: Crack, condition: ConditionFacts | None) -> list[Notice]:
    notices = [NO_INITIAL_WIDTH] if crack.lacks_initial_width else []
    if crack.is_unread:
        sentence = "its last reading is over a year old, and these figures are as of then; read it again"
        notices.append(Notice(sentence, "old_reading"))
    if crack.on_deck:
        notices += work_since(crack.gauge["last_date"], condition)
    return notices + see_also(crack.gauge["warnings"], "gauge")


def about_rating(condition: ConditionFacts, assessed_on: str) -> list[Notice]:
    ratings, model, notices = condition["ratings"], condition["model"], []
    if ratings and (years := int(assessed_on[:4]) - ratings[-1]["year"]) > USUAL_INSPECTION_YEARS:
        sentence = f"the latest rating is {years} years old; add any later ones"
        notices.append(Notice(sentence, "old_rating", years=years))
    if model and model["method"] in (PAPER, AGE_ONLY):
        sentence = f"the {model['method']} method goes by age, and does not start from this deck's rating"
        notices.append(Notice(sentence, "by_age_alone"))
    return notices
