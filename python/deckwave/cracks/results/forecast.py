"""The forecast of some gauges: its tables, its ranking and its files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckwave.cracks.gauges import Gauge
from deckwave.cracks.model import growth
from deckwave.cracks.results.limits import NEVER
from deckwave.io.output import write_json
from deckwave.io.results import SUMMARY, ResultFormat
from deckwave.io.tables.writing import write_csv
from deckwave.plots import figure_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = ResultFormat("cracks forecast", 1, (SUMMARY, "forecast.csv", "ranking.csv", "forecast.png"))
PANELS_A_PAGE = 6
_BY_URGENCY = (growth.GROWING, growth.STEPPING, growth.SLOWED, growth.UNTOLD, growth.STEADY, growth.CLOSING)


@dataclass(frozen=True)
class GaugeForecast:
    facts: dict[str, Any]
    past: pd.DataFrame
    future: pd.DataFrame

    def urgency(self) -> tuple[Any, ...]:
        """Sort first what is past its limit, then what is likely to pass it soonest, then what grows fastest."""
        facts, limit = self.facts, self.facts.get("limit", {})
        return (
            not limit.get("past_it_now"),
            limit.get("likely_date", NEVER),  # dates sort before words
            facts["verdict"] not in (growth.GROWING, growth.STEPPING),
            -round(limit.get("chance") or 0, 1),
            _BY_URGENCY.index(facts["verdict"]),
            -facts["growth_mm_per_year"],
        )


def _ranked(facts: dict[str, Any]) -> dict[str, Any]:
    limit = facts.get("limit", {})
    return {
        **{key: facts[key] for key in ("gauge", "verdict", "growth_mm_per_year")},
        **dict(
            zip(
                ("growth_lower_mm_per_year", "growth_upper_mm_per_year"),
                facts["growth_interval_mm_per_year"],
                strict=True,
            )
        ),
        **{key: facts[key] for key in ("last_date", "last_width_mm")},
        "steps": sum(step["kind"] == "step" for step in facts["steps"]),
        **{key: value for key, value in limit.items() if key not in ("trend", "on_forecast_scale_mm")},
        "file": facts["file"],
        "notes": "; ".join(facts["warnings"]),
    }


@dataclass(frozen=True)
class Forecast:
    """`table` has a row for each gauge and day, `ranking` one for each gauge, the most urgent first."""

    table: pd.DataFrame
    ranking: pd.DataFrame
    summary: dict[str, Any]
    _gauges: list[GaugeForecast]

    @classmethod
    def _of(
        cls,
        gauges: Sequence[GaugeForecast],
        unusable: Sequence[Gauge],
        settings: dict[str, Any],
        warnings: list[str],
    ) -> Forecast:
        ordered = sorted(gauges, key=GaugeForecast.urgency)
        table = (
            pd.concat(one.future.assign(gauge=one.facts["gauge"]) for one in ordered)
            .rename_axis("time")
            .reset_index()
        )
        left_out = [
            {"gauge": gauge.name, "file": gauge.source, "problem": gauge.problem} for gauge in unusable
        ]
        rows = [_ranked(one.facts) for one in ordered]
        rows += [
            {"gauge": gauge.name, "verdict": "not forecast", "file": gauge.source, "notes": gauge.problem}
            for gauge in unusable
        ]
        ranking = pd.DataFrame(rows)
        ranking.insert(0, "rank", range(1, len(rows) + 1))
        summary = {
            **FORMAT.heading(),
            **settings,
            "gauges": [one.facts for one in ordered],
            "not_forecast": left_out,
            "warnings": warnings,
            "errors": [],
        }
        return cls(table, ranking, summary, ordered)

    def plot(self, page: int = 0) -> Figure:
        """Draw six gauges a page, the most urgent first."""
        from deckwave.cracks.results.plot import draw

        return draw(self._gauges[page * PANELS_A_PAGE :][:PANELS_A_PAGE])

    def save(self, folder: str | Path) -> list[Path]:
        """Write `forecast.csv`, `ranking.csv`, `forecast.png` and `summary.json`, and return their paths."""
        writers = {
            "forecast.csv": partial(
                write_csv, self.table.assign(time=self.table["time"].dt.strftime("%Y-%m-%d"))
            ),
            "ranking.csv": partial(write_csv, self.ranking),
        }
        for page in range(-(-len(self._gauges) // PANELS_A_PAGE)):
            writers[f"forecast-{page + 1}.png" if page else "forecast.png"] = partial(self._save_page, page)
        sources = (Path(file) for file in self.ranking["file"] if file)
        return FORMAT.at(folder, sources).save({**writers, SUMMARY: partial(write_json, self.summary)})

    def _save_page(self, page: int, path: Path) -> None:
        self.plot(page).savefig(path)

    def _repr_html_(self) -> str:
        return figure_html(self.plot(), self.ranking.drop(columns="file"), self.summary["warnings"])
