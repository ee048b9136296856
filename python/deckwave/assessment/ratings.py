"""A bridge's recorded ratings, and its outlook with and without repairs."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from deckwave import condition
from deckwave.assessment.description.reading import files_besides
from deckwave.assessment.description.tables import ConditionTable
from deckwave.assessment.ledger import Ledger
from deckwave.assessment.summary import ConditionFacts, Outlook, OutlookYear, Rating
from deckwave.condition.inventory import GRADES, LEVEL_NAMES, RATINGS
from deckwave.condition.methods import DEFAULT_METHOD, SCENARIOS
from deckwave.condition.results.forecasting import which_named
from deckwave.condition.results.wording import bridge_sentence
from deckwave.condition.scale import Scale
from deckwave.errors import InputError

LABEL = "inspection history"


def _typed_inventory(table: ConditionTable, name: str) -> condition.Inventory:
    years, ratings = np.array(list(table.history), np.int16), list(table.history.values())
    scale = RATINGS if ratings[0].isdecimal() else GRADES
    rows = {
        "bridge_id": pd.Categorical([table.bridge or name] * len(years)),
        "year": years,
        "deck": np.array([LEVEL_NAMES[scale].index(rating.lower()) for rating in ratings], np.float32),
        "year_built": np.float32(table.year_built),
    }
    if rebuilt := table.year_rebuilt:
        rows["year_rebuilt"] = np.where(years >= rebuilt, rebuilt, np.nan).astype(np.float32)
    return condition.Inventory(pd.DataFrame(rows), scale, yearly=False)


def _read_inventory(table: ConditionTable, description: Path) -> condition.Inventory:
    return condition.read(
        files_besides(table.files, description),
        year=table.year,
        rating_column=table.rating_column,
        id_column=table.id_column,
        ignore=table.ignore,
        sheet=table.sheet,
        date_order=table.date_order,
    )


def _bridge_id(inventory: condition.Inventory, wanted: str | None) -> str:
    ids = inventory.rows["bridge_id"].drop_duplicates().astype(str)
    if ids.empty:
        raise InputError("the files list no bridge with a deck")
    if wanted:
        ids = ids[which_named(ids, [wanted])]
    if len(ids) > 1:
        raise InputError(f'the files list {len(ids):,} bridges; name one, such as bridge = "{ids.iloc[0]}"')
    return str(ids.iloc[0])


def _latest(rows: pd.DataFrame, column: str) -> float:
    """Return the last value that is known, or 0."""
    known = rows[column].dropna().tolist() if column in rows else []
    return round(float(known[-1]), 1) if known else 0


def _history(inventory: condition.Inventory, bridge_id: str) -> ConditionFacts:
    rows, scale = inventory.rows[inventory.rows["bridge_id"] == bridge_id], Scale(inventory.scale)
    ratings = []
    for year, level in rows[["year", "deck"]].dropna().astype(int).to_numpy().tolist():
        state = "poor" if level < scale.poor_levels else "fair" if level < scale.worst_good_level else "good"
        ratings.append(Rating(year=year, rating=scale.label(level), level=level, state=state))
    return ConditionFacts(
        bridge_id=bridge_id,
        scale=scale.name,
        ratings=ratings,
        year_built=int(_latest(rows, "year_built")) or None,
        year_rebuilt=int(_latest(rows, "year_rebuilt")) or None,
        deck_area_m2=_latest(rows, "deck_area_m2") or None,
        model=None,
        outlook={},
    )


def _outlook(forecast: condition.Forecast, ledger: Ledger) -> Outlook:
    summary, row = forecast.summary, forecast.ranking.iloc[0]
    columns = forecast.table["year"], forecast.table["expected"], forecast.network["poor"][1:]
    years = [
        OutlookYear(
            year=int(year),
            expected=round(float(expected), 2),
            poor=round(float(poor), 4),
            poor_by=round(float(row[f"poor_by_{year}"]), 4),
        )
        for year, expected, poor in zip(*columns, strict=True)
    ]
    folder = ledger.keep(summary["scenario"], lambda _: forecast.writers())
    return Outlook(sentence=bridge_sentence(row, summary), years=years, folder=folder)


def assess_condition(
    table: ConditionTable, description: Path, name: str, device: str, ledger: Ledger
) -> ConditionFacts | None:
    """Return the history and both outlooks. The history is reported even if it cannot be forecast."""
    facts = None
    with ledger.attempt("condition", LABEL):
        inventory = _typed_inventory(table, name) if table.history else _read_inventory(table, description)
        ledger.fail("condition", LABEL, inventory.errors)
        bridge_id = _bridge_id(inventory, table.bridge)
        facts = _history(inventory, bridge_id)
        model = condition.load(table.model or DEFAULT_METHOD, device=device)
        forecasts = [
            model.forecast(inventory, table.years, scenario=scenario, bridges=[bridge_id])
            for scenario in SCENARIOS
        ]
        ledger.notify("condition", LABEL, [notice for one in forecasts for notice in one.summary["warnings"]])
        facts["model"] = {"method": model.method, "runtime": model.runtime, "scale": model.scale.name}
        facts["outlook"] = {one.summary["scenario"]: _outlook(one, ledger) for one in forecasts}
    return facts
