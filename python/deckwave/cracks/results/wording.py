"""A gauge's answers as sentences."""

from deckwave.cracks.model.growth import GROWING, Growth
from deckwave.cracks.results.limits import NEVER
from deckwave.cracks.results.summary import ForecastSummary, LimitSummary
from deckwave.errors import first_few
from deckwave.notices import Notice
from deckwave.phrases import chance


def _rate(mm_per_year: float, interval: list[float]) -> str:
    return f"{mm_per_year:+.3g} mm a year (95% interval {interval[0]:+.3g} to {interval[1]:+.3g})"


def growth_sentence(gauge: Growth) -> str:
    low, high = interval = gauge["growth_interval_mm_per_year"]
    latest = gauge["latest_growth_mm_per_year"]
    lately = f"lately {_rate(latest, gauge['latest_growth_interval_mm_per_year'])}"
    rates = _rate(gauge["growth_mm_per_year"], interval)
    if gauge["rate_changes"]:
        rates += f" since {gauge['rate_changes'][-1]['date']}"
    if gauge["verdict"] == GROWING and low <= 0:
        rates = lately
    elif not low <= latest <= high:  # the forecast starts from the latest rate
        rates += f", {lately}"
    if steps_mm := [step["size_mm"] for step in gauge["steps"] if step["kind"] == "step"]:
        rates += f", besides {sum(steps_mm):+.3g} mm in steps"
    return f"{gauge['verdict']}: {rates}"


def limit_sentence(limit: LimitSummary) -> str:
    name = f"{limit['limit_mm']:g} mm"
    if limit["past_it_now"]:
        return f"past {name} at the last reading, and first passed it on {limit['first_passed']}"
    before = ""
    if limit["first_passed"]:
        before = f"passed {name} on {limit['first_passed']}, and was under it at the last reading; "
    if limit["chance"] is None:
        return f"{before}reaches {name}: {limit['likely_date']}"
    percent = chance(limit["chance"])
    latest = "beyond the horizon" if limit["latest_date"] == NEVER else limit["latest_date"]
    span = "" if limit["earliest_date"] == NEVER else f" (90% range {limit['earliest_date']} to {latest})"
    return f"{before}{percent} chance of passing {name} by {limit['by']}; likely date: {limit['likely_date']}{span}"


def gauge_notices(summary: ForecastSummary) -> list[Notice]:
    """Return each notice about a forecast's gauges once, led by the gauges that it concerns."""
    names: dict[Notice, list[str]] = {}
    for gauge in summary["gauges"]:
        for notice in gauge["warnings"]:
            names.setdefault(notice, []).append(gauge["gauge"])
    for left_out in summary["not_forecast"]:
        notice = Notice(f"not forecast: {left_out['problem']}", "not_forecast")
        names.setdefault(notice, []).append(left_out["gauge"])
    return [notice.about(first_few(gauges)) for notice, gauges in names.items()]
