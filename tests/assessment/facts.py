"""The facts of a summary as plain dicts, so that rules are tested without running any model."""

from deckwave.assessment.conclusions import conclude
from deckwave.units import UNITS


def survey(share=0.2, interval=(0.15, 0.25), **others):
    return {
        "label": "survey 1",
        "date": "2024-06-01",
        "method": "relative",
        "hits": 1000,
        "unscored": 0,
        "undecided": 0,
        "undecided_share": 0.0,
        "tested_area_m2": 100.0,
        "share": share,
        "share_interval": interval,
        "has_sound_reference": True,
        "has_overlay": False,
        "superseded": False,
        "not_found_again": False,
        "decks": ["deck"],
        "grids": 1,
        "patches": 0,
        "largest_patches": [],
        "warnings": [],
    } | others


def change(new=0.0, gone=0.0, unchanged=20.0, **others):
    return {
        "label": "survey 0 to survey 1",
        "later_survey": "survey 1",
        "dates": ["2022-06-01", "2024-06-01"],
        "compared_m2": 100.0,
        "new_m2": new,
        "grown_m2": 0.0,
        "unchanged_m2": unchanged,
        "no_longer_found_m2": gone,
        "undecided_m2": 0.0,
        "growth_m2": new - gone,
        "growth_m2_per_year": (new - gone) / 2,
        "warnings": [],
    } | others


def limit(chance=0.0, **others):
    return {
        "limit_mm": 0.3,
        "chance": chance,
        "past_it_now": False,
        "first_passed": None,
        "by": "2025-06-01",
        **dict.fromkeys(("likely_date", "earliest_date", "latest_date"), "2025-01-01"),
    } | others


PAST = limit(1.0, past_it_now=True, first_passed="2024-01-01")


def gauge(name="A", verdict="no growth shown", rate=0.0, **others):
    return {
        "gauge": name,
        "verdict": verdict,
        "growth_mm_per_year": rate,
        "growth_interval_mm_per_year": [rate - 0.01, rate + 0.01],
        "latest_growth_mm_per_year": rate,
        "latest_growth_interval_mm_per_year": [rate - 0.01, rate + 0.01],
        "rate_changes": [],
        "steps": [],
        "last_date": "2024-06-01",
        "last_width_mm": 0.2,
        "warnings": [],
    } | others


def growing(name="A", rate=0.05, **others):
    return gauge(name, "growing", rate, **others)


def table(*gauges, **others):
    return {
        "label": "gauges.csv",
        "gauges": gauges,
        "not_forecast": [],
        "on_deck": True,
        "initial_width_mm": 0.1,
    } | others


def rated(history, poor_by=0.1, **others):
    """`history` is a rating of 2024, or a rating for each year."""
    outlook = {"sentence": "outlook", "years": [{"year": 2034, "poor": poor_by / 2, "poor_by": poor_by}]}
    return {
        "scale": "0-9",
        "ratings": [
            {"year": year, "rating": str(n), "level": n, "state": ("poor", "fair", "good")[(n > 4) + (n > 6)]}
            for year, n in (history if isinstance(history, dict) else {2024: history}).items()
        ],
        "year_rebuilt": None,
        "model": {"method": "hazard"},
        "outlook": dict.fromkeys(("as-maintained", "do-nothing"), outlook),
    } | others


def judged(surveys=(), cracks=(), condition=None, *, units="si", **others):
    parts = {"surveys": surveys, "cracks": cracks, "condition": condition}
    summary = {
        **parts,
        "parts": {name: "assessed" if part else "not given" for name, part in parts.items()},
        "assessed_on": "2024-12-01",
        "deck_area_m2": 100.0,
        "changes": [],
    }
    return conclude(summary | others, UNITS[units])
