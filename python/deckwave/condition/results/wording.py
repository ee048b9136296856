"""A forecast's answers as sentences."""

from typing import Any

import pandas as pd

from deckwave.condition.methods.history import MOST_YEARS
from deckwave.phrases import chance


def network_sentence(summary: dict[str, Any]) -> str:
    def shares(row: dict[str, Any]) -> str:
        return f"{row['good']:.0%} good, {row['fair']:.0%} fair and {row['poor']:.1%} poor in {row['year']}"

    first, *_, last = summary["network"]
    return f"Of {summary['shares_are_of']}: {shares(first)}; {summary['scenario']}, {shares(last)}"


def bridge_sentence(row: pd.Series, summary: dict[str, Any]) -> str:
    """Word one row of the ranking."""

    def years(column: str) -> str:
        return f"over {MOST_YEARS}" if pd.isna(row[column]) else f"{row[column]:.0f}"

    end = summary["base_year"] + summary["years"]
    rated = (
        "never inspected" if pd.isna(row["rating"]) else f"rated {row['rating']} in {row['rated_year']:.0f}"
    )
    if row["latest_years"] == 0:
        return f"{rated}: poor now, with {chance(row[f'poor_in_{end}'])} chance of being poor in {end}"
    span = (
        ""
        if pd.isna(row["earliest_years"])
        else f" (90% range {years('earliest_years')} to {years('latest_years')})"
    )
    likely = {
        "0": "likely to have turned poor already",
        "1": "likely in 1 year",
        f"over {MOST_YEARS}": f"not likely within {MOST_YEARS} years",
    }.get(median := years("years_to_poor"), f"likely in {median} years")
    return f"{rated}: {chance(row[f'poor_by_{end}'])} chance of turning poor by {end}; {likely}{span}"
