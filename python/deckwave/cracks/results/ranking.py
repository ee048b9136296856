"""Putting gauges in order of urgency."""

import pandas as pd

from deckwave.cracks.model import growth
from deckwave.cracks.results.limits import NEVER
from deckwave.cracks.results.summary import ForecastSummary, GaugeSummary

_BY_URGENCY = (growth.GROWING, growth.STEPPING, growth.SLOWED, growth.UNTOLD, growth.STEADY, growth.CLOSING)


def urgency(gauge: GaugeSummary) -> tuple[bool, str, bool, float, int, float]:
    """Sort first what is past its limit, then what is likely to pass it soonest, then what grows fastest."""
    limit = gauge.get("limit")
    return (
        not (limit and limit["past_it_now"]),
        limit["likely_date"] if limit else NEVER,  # dates sort before words
        gauge["verdict"] not in (growth.GROWING, growth.STEPPING),
        -round(limit["chance"] or 0, 1) if limit else 0,
        _BY_URGENCY.index(gauge["verdict"]),
        -gauge["growth_mm_per_year"],
    )


def _row(gauge: GaugeSummary) -> dict[str, object]:
    limit = gauge["limit"].items() if "limit" in gauge else ()
    return {
        "gauge": gauge["gauge"],
        "verdict": gauge["verdict"],
        "growth_mm_per_year": gauge["growth_mm_per_year"],
        "growth_lower_mm_per_year": gauge["growth_interval_mm_per_year"][0],
        "growth_upper_mm_per_year": gauge["growth_interval_mm_per_year"][1],
        "last_date": gauge["last_date"],
        "last_width_mm": gauge["last_width_mm"],
        "steps": sum(step["kind"] == "step" for step in gauge["steps"]),
        **{key: value for key, value in limit if key not in ("trend", "on_forecast_scale_mm")},
        "file": gauge["file"],
        "notes": "; ".join(gauge["warnings"]),
    }


def ranking_table(summary: ForecastSummary) -> pd.DataFrame:
    left_out = [
        {"gauge": gauge["gauge"], "verdict": "not forecast", "file": gauge["file"], "notes": gauge["problem"]}
        for gauge in summary["not_forecast"]
    ]
    table = pd.DataFrame([*map(_row, summary["gauges"]), *left_out])
    table.insert(0, "rank", range(1, len(table) + 1))
    return table
