"""Forecasting a bridge's crack gauges."""

from __future__ import annotations

from pathlib import Path

from deckwave import cracks
from deckwave.assessment.description.reading import files_besides
from deckwave.assessment.description.tables import CracksTable
from deckwave.assessment.ledger import Ledger
from deckwave.assessment.summary import CracksFacts
from deckwave.cracks.reading.files import read_each
from deckwave.cracks.results.wording import gauge_notices
from deckwave.errors import first_few
from deckwave.progress import Progress


def _forecast(table: CracksTable, description: Path, progress: Progress) -> cracks.Forecast:
    gauges, errors = read_each(
        files_besides(table.files, description, table.temperature_file),
        column=table.column,
        temperature=table.temperature,
        temperature_file=table.temperature_file,
        drivers=table.driver,
        time_column=table.time_column,
        unit=table.unit,
        gauge_factor=table.gauge_factor,
        date_order=table.date_order,
        timezone=table.timezone,
        sheet=table.sheet,
    )
    forecast = cracks.fit(gauges, resets=table.reset, progress=progress).forecast(
        table.horizon, limit=table.limit, initial_width=table.initial_width, by=table.by, progress=progress
    )
    forecast.summary["errors"] = errors
    return forecast


def _facts(forecast: cracks.Forecast, number: int, label: str, on_deck: bool, ledger: Ledger) -> CracksFacts:
    summary = forecast.summary
    ledger.notify("cracks", label, [*summary["warnings"], *gauge_notices(summary)])
    ledger.fail("cracks", label, summary["errors"])
    return CracksFacts(
        label=label,
        on_deck=on_deck,
        horizon_days=summary["horizon_days"],
        initial_width_mm=summary["initial_width_mm"],
        gauges=summary["gauges"],
        not_forecast=summary["not_forecast"],
        folder=ledger.keep(f"cracks-{number}", lambda _: forecast.writers()),
    )


def assess_cracks(
    tables: list[CracksTable], description: Path, progress: Progress, ledger: Ledger
) -> list[CracksFacts]:
    """Return the gauges of each table that could be forecast."""
    found = []
    names = [first_few((path.name for path in table.files), 1) for table in tables]
    for number, (table, name) in enumerate(zip(tables, names, strict=True), 1):
        label = f"{name}, table {number}" if names.count(name) > 1 else name
        with ledger.attempt("cracks", label):
            found.append(
                _facts(_forecast(table, description, progress), number, label, table.on_deck, ledger)
            )
    return found
