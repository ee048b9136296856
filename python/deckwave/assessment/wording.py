"""An assessment's facts as phrases, in the reader's units."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from datetime import date

from deckwave.assessment.parts import Facts
from deckwave.condition.methods.model import AGE_ONLY, PAPER
from deckwave.cracks.model import growth
from deckwave.cracks.results.wording import growth_sentence, limit_sentence
from deckwave.echo.export.report.wording import size
from deckwave.phrases import counted
from deckwave.units import Units

USUAL_INSPECTION_YEARS = 2
OPENING = (growth.GROWING, growth.STEPPING)
NO_REFERENCE = "no sound reference was found, so this is only a floor, and all of it may be delaminated"
OVERLAY = "the deck has an overlay, whose debonding sounds like delamination"
NOT_FOUND_AGAIN = (
    "the next survey misses most of this: it was repaired, or that is other ground and needs a `location`"
)
OWN_SCALE = (
    "with no `initial_width`, the limit is held against the gauge's own readings, not the crack's width"
)


def area(area_m2: float, units: Units) -> str:
    return f"{size(area_m2 * units.per_m2)} {units.area}"


def dated(survey: Facts) -> str:
    return f"{survey['label']}, {survey['date'] or 'undated'}"


def delaminated(survey: Facts, units: Units) -> str:
    """Word a survey's share, with what it is a share of and its interval."""
    whole = f"the {survey['hits'] - survey['unscored']:,} scored hits"
    if survey["scored_area_m2"]:
        whole = f"the scored {area(survey['scored_area_m2'], units)}"
    bounds = survey["share_interval"]
    interval = "90% interval {:.1%} to {:.1%}".format(*bounds) if bounds else "this model gives no interval"
    return f"{survey['share']:.1%} of {whole} read as delaminated ({interval})"


def see_warnings(warnings: list[str], what: str) -> list[str]:
    return [f"read this with the {what}'s {counted(len(warnings), 'warning')}"] * bool(warnings)


def work_since(day: str | None, condition: Facts | None) -> list[str]:
    """Return any sign in the record that the deck is no longer as it was measured on that day."""
    if not condition or not day:
        return []
    year = int(day[:4])
    if (condition["year_rebuilt"] or 0) >= year:
        return [f"the bridge was rebuilt in {condition['year_rebuilt']}, so the deck measured may be gone"]
    levels = [one["level"] for one in condition["ratings"] if one["year"] <= year][-1:]
    levels += [one["level"] for one in condition["ratings"] if one["year"] > year]
    has_risen = bool(levels) and levels[-1] > min(levels)
    return [f"the rating has risen since {day}, so the deck may have been repaired"] * has_risen


def survey_doubts(survey: Facts, condition: Facts | None) -> list[str]:
    return [
        *[NO_REFERENCE] * (not survey["has_sound_reference"]),
        *[OVERLAY] * survey["has_overlay"],
        *[NOT_FOUND_AGAIN] * survey["not_found_again"],
        *work_since(survey["date"], condition),
        *see_warnings(survey["warnings"], "scan"),
    ]


def patch_place(patch: Facts, survey: Facts, units: Units) -> str:
    deck = f" of deck {patch['deck']}" * (len(survey["decks"]) > 1)
    grid = f", in grid {patch['grid']}{deck}" * (survey["grids"] > 1)
    x, y = (f"{metres * units.per_m:.1f} {units.length}" for metres in patch["centre_m"])
    return f"patch {patch['id']}: {area(patch['defect_m2'], units)} around x {x}, y {y}{grid}"


def signed_area(area_m2: float, units: Units) -> str:
    return f"{area_m2 * units.per_m2:+,.2f} {units.area}"


def change_sentence(change: Facts, units: Units) -> str:
    net, yearly = (signed_area(change[key], units) for key in ("growth_m2", "growth_m2_per_year"))
    kinds = ", ".join(
        f"{area(change[f'{kind}_m2'], units)} {kind.replace('_', ' ')}"
        for kind in ("grown", "new", "no_longer_found")
    )
    return (
        f"net {net} from {change['dates'][0]} to {change['dates'][1]}, or "
        f"{yearly} a year, on {area(change['compared_m2'], units)} compared: {kinds}"
    )


def each_gauge(summary: Facts) -> Iterator[tuple[str, Facts, Facts]]:
    """Give each gauge's name, its facts and its table's. A name that two share says which table it is from."""
    counts = Counter(gauge["gauge"] for table in summary["cracks"] for gauge in table["gauges"])
    for table in summary["cracks"]:
        for gauge in table["gauges"]:
            yield gauge["gauge"] + f" ({table['label']})" * (counts[gauge["gauge"]] > 1), gauge, table


def is_past_limit(gauge: Facts) -> bool:
    return bool(gauge.get("limit", {}).get("past_it_now"))


def gauge_evidence(gauge: Facts) -> list[str]:
    limit = limit_sentence(gauge["limit"]) if "limit" in gauge else "no limit was given"
    return [
        growth_sentence(gauge),
        limit,
        f"last read on {gauge['last_date']}, at {gauge['last_width_mm']:.3f} mm",
    ]


def is_unscaled(gauge: Facts, table: Facts) -> bool:
    """A gauge's zero is wherever it was fixed, so its readings alone cannot show a crack past a limit."""
    return "limit" in gauge and table["initial_width_mm"] is None


def is_unread(gauge: Facts, summary: Facts) -> bool:
    return (date.fromisoformat(summary["assessed_on"]) - date.fromisoformat(gauge["last_date"])).days > 365


def gauge_doubts(gauge: Facts, table: Facts, summary: Facts) -> list[str]:
    return [
        *[OWN_SCALE] * is_unscaled(gauge, table),
        *["its last reading is over a year old, and all this is as of then"] * is_unread(gauge, summary),
        *(work_since(gauge["last_date"], summary["condition"]) if table["on_deck"] else ()),
        *see_warnings(gauge["warnings"], "gauge"),
    ]


def rating_doubts(summary: Facts) -> list[str]:
    ratings, model, doubts = summary["condition"]["ratings"], summary["condition"]["model"], []
    if ratings and (years := int(summary["assessed_on"][:4]) - ratings[-1]["year"]) > USUAL_INSPECTION_YEARS:
        doubts.append(f"the latest rating is {years} years old; add any later ones")
    if model and model["method"] in (PAPER, AGE_ONLY):
        doubts.append(f"the {model['method']} model goes by age, and does not start from this deck's rating")
    return doubts


def rated(rating: Facts) -> str:
    return f"rated {rating['rating']} ({rating['state']}) in {rating['year']}"
