"""Forecasting a bridge's crack gauges."""

from __future__ import annotations

from deckwave import cracks
from deckwave.assessment.description import Options
from deckwave.assessment.parts import Facts, Ledger
from deckwave.cracks.reading.files import read_each
from deckwave.cracks.results.wording import gauge_warnings
from deckwave.errors import first_few
from deckwave.progress import Progress


def _forecast(options: Options, number: int, label: str, progress: Progress, ledger: Ledger) -> Facts:
    gauges, errors = read_each(options["files"], options)
    fitted = cracks.fit(gauges, resets=options.get("reset", ()), progress=progress)
    asked = {key: options.get(key) for key in ("horizon", "limit", "initial_width", "by")}
    forecast = fitted.forecast(**asked, progress=progress)
    summary = forecast.summary
    summary["errors"] = errors
    cautions = [*summary["warnings"], *gauge_warnings(summary)]
    ledger.note("cracks", label, cautions, errors)
    return {
        "label": label,
        "on_deck": options.get("on_deck", True),
        **{key: summary[key] for key in ("horizon_days", "initial_width_mm", "gauges", "not_forecast")},
        "folder": ledger.keep(f"cracks-{number}", lambda folder, _: forecast.save(folder)),
    }


def assess_cracks(tables: list[Options], progress: Progress, ledger: Ledger) -> list[Facts]:
    """Return the gauges of each table that could be forecast."""
    found = []
    labels = [first_few((path.name for path in options["files"]), 1) for options in tables]
    for number, (options, label) in enumerate(zip(tables, labels, strict=True), 1):
        label += f", table {number}" * (labels.count(label) > 1)
        with ledger.attempt("cracks", label):
            found.append(_forecast(options, number, label, progress, ledger))
    return found
