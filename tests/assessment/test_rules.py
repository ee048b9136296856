"""Agreement with the rating, growth, the order of priorities and the short answers."""

import pytest

from deckwave.assessment import surveys
from deckwave.assessment.agreement import BETTER, NO_CONFLICT, UNCLEAR, WORSE
from deckwave.assessment.conclusions import RULES
from tests.assessment.facts import PAST, change, gauge, growing, judged, limit, rated, survey, table


def check(*parts, **others):
    (only,) = judged(*parts, **others)["against_rating"]
    return only


def listed(key, *parts, **others):
    return [item[key] for item in judged(*parts, **others)["look_first"]]


def answer(question, *parts, **others):
    return "\n".join(judged(*parts, **others)["answers"][question])


@pytest.mark.parametrize(
    ("rating", "low", "share", "high", "outcome"),
    [
        (9, 0.021, 0.05, 0.1, WORSE),
        (7, 0.021, 0.05, 0.1, WORSE),
        (7, 0.02, 0.05, 0.1, UNCLEAR),
        (7, 0.0, 0.02, 0.119, NO_CONFLICT),
        (7, 0.0, 0.02, 0.121, UNCLEAR),
        (6, 0.021, 0.05, 0.1, NO_CONFLICT),
        (6, 0.10, 0.15, 0.2, UNCLEAR),
        (6, 0.101, 0.15, 0.2, WORSE),
        (6, 0.0, 0.0, 0.001, NO_CONFLICT),
        (5, 0.25, 0.3, 0.4, UNCLEAR),
        (5, 0.251, 0.3, 0.4, WORSE),
        (5, 0.0, 0.01, 0.02, UNCLEAR),
        (5, 0.0, 0.01, 0.019, BETTER),
        (4, 0.0, 0.05, 0.099, BETTER),
        (4, 0.0, 0.05, 0.1, UNCLEAR),
        (0, 0.9, 1.0, 1.0, NO_CONFLICT),
    ],
)
def test_only_a_whole_interval_outside_the_band_disagrees(rating, low, share, high, outcome):
    assert check([survey(share, (low, high))], [], rated(rating))["outcome"] == outcome


LITTLE = {"share": 0.0, "interval": (0.0, 0.01)}
NO_REFERENCE = {"has_sound_reference": False}
UNDECIDED = NO_REFERENCE | {"share": None, "interval": (0.0, 1.0), "undecided_share": 1.0}


@pytest.mark.parametrize(
    ("facts", "condition", "outcome", "doubt"),
    [
        ({"interval": None}, rated(7), UNCLEAR, "only the default method"),
        ({}, rated(7, scale="A-E"), UNCLEAR, "grades A to E"),
        (NO_REFERENCE | {"undecided_share": 0.04}, rated(7), WORSE, "no sound concrete was found"),
        (UNDECIDED, rated(4), UNCLEAR, "no sound concrete was found"),
        (NO_REFERENCE | LITTLE, rated(4), BETTER, "also weighs cracks"),
        ({"share": 0.0, "interval": (0.0, 0.06), "undecided_share": 0.05}, rated(7), UNCLEAR, "not decided"),
        ({"has_overlay": True}, rated(7), UNCLEAR, "overlay"),
        ({"date": None}, rated(7), WORSE, "no `date`"),
        ({}, rated({2021: 7}), WORSE, "3 years older than the survey"),
        ({"date": "2021-06-01"}, rated(7), WORSE, "3 years older than the rating"),
        (LITTLE | {"date": "2021-06-01"}, rated(4), UNCLEAR, "3 years older than the rating"),
        (LITTLE | {"date": "2022-06-01"}, rated(4), BETTER, "also weighs cracks"),
        ({"date": "2022-06-01"}, rated({2021: 4, 2024: 8}), UNCLEAR, "may have been repaired"),
        ({"date": "2020-06-01"}, rated({2020: 7, 2022: 4, 2024: 7}), UNCLEAR, "may have been repaired"),
        ({}, rated(8, year_rebuilt=2024), UNCLEAR, "rebuilt in 2024"),
        ({"not_found_again": True}, rated(7), UNCLEAR, "it was repaired, or"),
    ],
)
def test_a_survey_that_cannot_speak_for_the_rated_deck_says_why(facts, condition, outcome, doubt):
    found = check([survey(**facts)], [], condition)
    assert found["outcome"] == outcome
    assert doubt in " ".join(found["doubts"])


def test_work_before_the_survey_raises_no_doubt():
    found = check([survey()], [], rated({2018: 4, 2022: 8, 2024: 7}, year_rebuilt=2021))
    assert (found["outcome"], found["doubts"]) == (WORSE, [])


@pytest.mark.parametrize(
    ("facts", "deck_m2", "is_local"),
    [
        (LITTLE, 111, False),
        (LITTLE, 112, True),
        (LITTLE, None, True),
        (LITTLE, 90, True),  # larger than the deck
        (LITTLE | {"tested_area_m2": None}, 100, True),
        ({}, 740, False),  # 15% of the surveyed ground is still over 2% of the deck
        ({}, 760, True),
    ],
)
def test_part_of_a_deck_speaks_for_all_only_if_the_rest_cannot_matter(facts, deck_m2, is_local):
    assert check([survey(**facts)], [], rated(7), deck_area_m2=deck_m2)["surveyed_ground_only"] == is_local


@pytest.mark.parametrize(
    ("gauges", "condition", "outcomes"),
    [
        (table(growing()), rated(7), [WORSE]),
        (table(gauge(limit=PAST)), rated(7), [WORSE]),
        (table(growing()), rated(6), []),
        (table(gauge(limit=limit(0.9))), rated(7), []),
        (table(growing(), on_deck=False), rated(7), []),
        (table(growing()), rated({}), []),
        (table(gauge(limit=PAST), initial_width_mm=None), rated(7), [UNCLEAR]),
        (table(growing(limit=PAST), initial_width_mm=None), rated(7), [WORSE]),
        (table(growing(last_date="2021-12-01")), rated(7), [UNCLEAR]),
        (table(growing(last_date="2022-12-01")), rated({2022: 5, 2024: 8}), [UNCLEAR]),
    ],
)
def test_an_active_crack_disagrees_with_a_good_rating(gauges, condition, outcomes):
    found = judged([], [gauges], condition)
    assert [one["outcome"] for one in found["against_rating"]] == outcomes
    assert ("yet the deck was rated" in str(found["look_first"])) == (outcomes == [WORSE])
    assert ("too hopeful" in str(found["answers"]["rating"])) == (outcomes == [WORSE])


@pytest.mark.parametrize(
    ("areas_m2", "later", "verdict"),
    [
        ({"new": 2.0}, {}, "grown"),
        ({"new": 1.9}, {}, "no clear growth"),
        ({"new": 6.0, "gone": 3.0}, {}, "grown"),
        ({"new": 5.9, "gone": 3.0}, {}, "cannot tell"),
        ({"new": 3.0, "gone": 3.0}, {}, "cannot tell"),
        ({"gone": 1.9, "unchanged": 0.0}, {}, "no clear growth"),
        ({"gone": 20.0, "unchanged": 1.0}, {}, "cannot tell"),
        ({"new": 30.0, "gone": 5.0, "unchanged": 1.0}, {}, "cannot tell"),
        ({"new": 9.0}, {"method": "paper-svm"}, "cannot tell"),
        ({"undecided_m2": 2.0}, {}, "cannot tell"),
        ({"undecided_m2": 1.9}, NO_REFERENCE, "no clear growth"),
    ],
)
def test_growth_must_stand_clear_of_the_scatter(areas_m2, later, verdict):
    assert surveys._verdict(change(**areas_m2), survey(), survey(**later)) == verdict


def test_items_come_in_the_order_of_the_rules():
    scans = [survey(0.3, (0.26, 0.4)), survey(**LITTLE, label="survey 2")]
    gauges = [table(growing("C"), gauge("B", limit=limit(0.6)), gauge("A", limit=PAST), gauge("quiet"))]
    grown = [change(5.0, verdict="grown")]
    fair = listed("rule", scans, gauges, rated(5, poor_by=0.51), changes=grown)
    assert fair == [rule for rule in RULES if rule != "rated-poor"]
    assert listed("rule", [], gauges, rated(4))[:3] == ["past-limit", "rated-poor", "near-limit"]


def step(date, size_mm=0.1, kind="step"):
    return {"steps": [{"date": date, "size_mm": size_mm, "kind": kind}]}


@pytest.mark.parametrize(
    ("facts", "titles"),
    [
        ({"limit": limit(0.5)}, []),
        ({"limit": limit(0.501)}, ["Crack A is likely to pass its limit by 2025-06-01"]),
        ({"limit": limit(first_passed="2024-01-01")}, ["Crack A has been past its limit"]),
        ({"verdict": "opening in steps"}, ["Crack A is opening in steps"]),
        (step("2023-06-02"), ["Crack A opened in a step"]),
        (step("2023-06-01"), []),
        (step("2024-01-01", -0.1), []),
        (step("2024-01-01", kind="reset"), []),
    ],
)
def test_which_cracks_are_listed(facts, titles):
    assert listed("title", [], [table(gauge(**facts))]) == titles


@pytest.mark.parametrize("reached", [PAST, limit(first_passed="2024-01-01"), limit(0.9)])
def test_a_gauges_own_reading_is_not_called_a_width(reached):
    gauges = [table(gauge(limit=reached), initial_width_mm=None)]
    assert listed("title", [], gauges)[0].startswith("Crack A may ")
    assert "no `initial_width`" in answer("growth", [], gauges)


def test_within_a_rule_the_most_urgent_is_first():
    soon, late = (limit(0.9, likely_date=day) for day in ("2025-01-01", "2025-03-01"))
    gauges = table(growing("d", 0.02), growing("c", 0.3), growing("b", limit=late), gauge("a", limit=soon))
    assert [title.split()[1] for title in listed("title", [], [gauges])] == ["a", "b", "c", "d"]
    assert "worst" in listed("title", [survey(0.2), survey(0.21, label="worst")])[0]


def test_gauges_of_one_name_are_told_apart():
    titles = listed("title", [], [table(growing(), label=name) for name in ("n.csv", "s.csv")])
    assert titles == ["Crack A (n.csv) is growing", "Crack A (s.csv) is growing"]


def test_a_sound_bridge_and_a_replaced_survey_list_nothing():
    scans = [survey(superseded=True), survey(**LITTLE, label="survey 2")]
    found = judged(scans, [table(gauge())], rated(7, poor_by=0.5), changes=[change(5.0, verdict="grown")])
    assert found["look_first"] == []
    assert [one["outcome"] for one in found["against_rating"]] == [NO_CONFLICT]


def test_undecided_ground_is_not_an_all_clear():
    scans = [survey(0.2), survey(**UNDECIDED, label="survey 2")]
    assert listed("title", scans)[0].startswith("Settle the ground that was not decided: survey 2")
    assert "may all be delaminated" in answer("delamination", scans)
    assert listed("title", [survey(**LITTLE, **NO_REFERENCE)]) == []


def test_old_records_say_so():
    assert "years old" not in answer("rating", condition=rated({2022: 4}))
    assert "3 years old" in answer("rating", condition=rated({2021: 4}))
    assert "3 years old" in listed("doubts", condition=rated({2021: 4}))[0][0]
    gauges = [table(gauge("A", last_date="2023-12-02"), growing("B", last_date="2023-12-01"))]
    assert "1 not read for over a year" in answer("growth", [], gauges)
    assert "over a year old" in listed("doubts", [], gauges)[0][0]


def test_the_outlook_says_what_it_is_the_chance_of():
    assert "turning poor by 2034: 40%" in answer("rating", condition=rated(5, 0.4))
    assert "being poor in 2034: 20%" in answer("rating", condition=rated(4, 0.4))
    assert "goes by age" in answer("rating", condition=rated(4, model={"method": "paper-lstm"}))


def test_areas_are_in_the_readers_units():
    told = str(judged([survey()], [], rated(7), changes=[change(5.0, verdict="grown")], units="us"))
    assert "1,076.39 ft²" in told
    assert "+53.82 ft²" in told
    assert "m²" not in told
