"""A gauge's answers as sentences."""

from typing import Any

from deckwave.cracks.model.growth import GROWING
from deckwave.cracks.results.limits import NEVER
from deckwave.errors import first_few
from deckwave.phrases import chance


def growth_sentence(facts: dict[str, Any]) -> str:
    def rate(prefix: str) -> str:
        low, high = facts[f"{prefix}growth_interval_mm_per_year"]
        return (
            f"{facts[f'{prefix}growth_mm_per_year']:+.3g} mm a year (95% interval {low:+.3g} to {high:+.3g})"
        )

    since = f" since {facts['rate_changes'][-1]['date']}" if facts["rate_changes"] else ""
    only_lately = facts["verdict"] == GROWING and facts["growth_interval_mm_per_year"][0] <= 0
    steps_mm = [step["size_mm"] for step in facts["steps"] if step["kind"] == "step"]
    besides = f", besides {sum(steps_mm):+.3g} mm in steps" if steps_mm else ""
    rates = f"lately {rate('latest_')}" if only_lately else rate("") + since
    low, high = facts["growth_interval_mm_per_year"]
    # The forecast starts from the latest rate.
    if not only_lately and not low <= facts["latest_growth_mm_per_year"] <= high:
        rates += f", lately {rate('latest_')}"
    return f"{facts['verdict']}: {rates}{besides}"


def limit_sentence(limit: dict[str, Any]) -> str:
    name = f"{limit['limit_mm']:g} mm"
    if limit["past_it_now"]:
        return f"past {name} at the last reading, and first was on {limit['first_passed']}"
    before = (
        f"passed {name} on {limit['first_passed']}, and was under it at the last reading; "
        if limit["first_passed"]
        else ""
    )
    if limit["chance"] is None:
        return f"{before}reaches {name}: {limit['likely_date']}"
    percent = chance(limit["chance"])
    latest = "beyond the horizon" if limit["latest_date"] == NEVER else limit["latest_date"]
    span = "" if limit["earliest_date"] == NEVER else f" (90% range {limit['earliest_date']} to {latest})"
    return f"{before}{percent} chance of passing {name} by {limit['by']}; likely date: {limit['likely_date']}{span}"


def gauge_warnings(summary: dict[str, Any]) -> list[str]:
    """Return each warning about a forecast's gauges once, after the gauges that it concerns."""
    names: dict[str, list[str]] = {}
    for facts in summary["gauges"]:
        for warning in facts["warnings"]:
            names.setdefault(warning, []).append(facts["gauge"])
    for facts in summary["not_forecast"]:
        names.setdefault(f"not forecast: {facts['problem']}", []).append(facts["gauge"])
    return [f"{first_few(gauges)}: {warning}" for warning, gauges in names.items()]
