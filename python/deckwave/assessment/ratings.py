"""A bridge's recorded ratings, and its outlook with and without repairs."""

from __future__ import annotations

import numpy as np
import pandas as pd

from deckwave import condition
from deckwave.assessment.description import Options
from deckwave.assessment.parts import Facts, Ledger
from deckwave.condition.inventory import GRADES, LEVEL_NAMES, RATINGS
from deckwave.condition.methods.model import DEFAULT_METHOD, SCENARIOS
from deckwave.condition.results.forecasting import which_named
from deckwave.condition.results.wording import bridge_sentence
from deckwave.condition.scale import Scale
from deckwave.errors import InputError

LABEL = "inspection history"
_READING = ("year", "rating_column", "id_column", "ignore", "sheet", "date_order")


def _typed_inventory(options: Options, name: str) -> condition.Inventory:
    years, ratings = np.array(list(options["history"]), np.int16), list(options["history"].values())
    scale, rebuilt = RATINGS if ratings[0].isdecimal() else GRADES, options.get("year_rebuilt", np.nan)
    rows = {
        "bridge_id": pd.Categorical([options.get("bridge", name)] * len(years)),
        "year": years,
        "deck": np.array([LEVEL_NAMES[scale].index(rating.lower()) for rating in ratings], np.float32),
        "year_built": np.float32(options["year_built"]),
    }
    if "year_rebuilt" in options:
        rows["year_rebuilt"] = np.where(years >= rebuilt, rebuilt, np.nan).astype(np.float32)
    return condition.Inventory(pd.DataFrame(rows), scale, yearly=False)


def _bridge_id(inventory: condition.Inventory, wanted: str | None) -> str:
    ids = inventory.rows["bridge_id"].drop_duplicates().astype(str)
    if ids.empty:
        raise InputError("the files list no bridge with a deck")
    if wanted:
        ids = ids[which_named(ids, [wanted])]
    if len(ids) > 1:
        raise InputError(f'the files list {len(ids):,} bridges; name one, such as bridge = "{ids.iloc[0]}"')
    return str(ids.iloc[0])


def _latest(rows: pd.DataFrame, column: str) -> float | None:
    known = rows[column].dropna() if column in rows else []
    return round(float(known.iloc[-1]), 1) if len(known) else None  # type: ignore[union-attr]


def _record(inventory: condition.Inventory, bridge_id: str) -> Facts:
    rows, scale = inventory.rows[inventory.rows["bridge_id"] == bridge_id], Scale(inventory.scale)
    rated, states = rows[rows["deck"].notna()], ("poor", "fair", "good")
    ratings = [
        {
            "year": int(year),
            "rating": scale.label(int(level)),
            "level": int(level),
            "state": states[(level >= scale.poor_levels) + (level >= scale.worst_good_level)],
        }
        for year, level in zip(rated["year"], rated["deck"].tolist(), strict=True)
    ]
    return {
        "bridge_id": bridge_id,
        "scale": scale.name,
        "ratings": ratings,
        **{key: (year := _latest(rows, key)) and int(year) for key in ("year_built", "year_rebuilt")},
        "deck_area_m2": _latest(rows, "deck_area_m2") or None,
    }


def _outlook(forecast: condition.Forecast, ledger: Ledger) -> Facts:
    summary, row = forecast.summary, next(forecast.ranking.iterrows())[1]
    return {
        "sentence": bridge_sentence(row, summary),
        "years": [
            {
                "year": int(year),
                "expected": round(float(expected), 2),
                "poor": round(float(poor), 4),
                "poor_by": round(float(row[f"poor_by_{year}"]), 4),
            }
            for year, expected, poor in zip(
                forecast.table["year"], forecast.table["expected"], forecast.network["poor"][1:], strict=True
            )
        ],
        "folder": ledger.keep(summary["scenario"], lambda folder, _: forecast.save(folder)),
    }


def assess_condition(options: Options, name: str, device: str, ledger: Ledger) -> Facts | None:
    """Return the record and both outlooks. The record stands even when no model can forecast it."""
    facts: Facts | None = None
    with ledger.attempt("condition", LABEL):
        if "history" in options:
            inventory = _typed_inventory(options, name)
        else:
            inventory = condition.read(options["files"], **{k: options[k] for k in _READING if k in options})
        ledger.note("condition", LABEL, errors=inventory.errors)
        bridge_id = _bridge_id(inventory, options.get("bridge"))
        facts = _record(inventory, bridge_id) | {"model": None, "outlook": {}}
        model = condition.load(options.get("model", DEFAULT_METHOD), device=device)
        forecasts = [
            model.forecast(inventory, options.get("years", 10), scenario=scenario, bridges=[bridge_id])
            for scenario in SCENARIOS
        ]
        ledger.note("condition", LABEL, [text for one in forecasts for text in one.summary["warnings"]])
        facts |= {
            "model": {"method": model.method, "runtime": model.runtime, "scale": model.scale.name},
            "outlook": {one.summary["scenario"]: _outlook(one, ledger) for one in forecasts},
        }
    return facts
