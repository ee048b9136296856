"""The forecast of an inventory: its tables and its files."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import NDArray

from deckwave.condition import paper
from deckwave.condition.scale import Scale
from deckwave.io.output import write_json
from deckwave.io.results import SUMMARY, ResultFormat
from deckwave.io.tables.writing import write_csv, write_large_csv, write_workbook
from deckwave.phrases import counted
from deckwave.plots import figure_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FILES = (
    "forecast.csv",
    "ranking.csv",
    "ranking.xlsx",
    "network.csv",
    "left_out.csv",
    "network.png",
    "bridges.png",
    "life.csv",
    "life.png",
)
FORMAT = ResultFormat("condition forecast", 1, (SUMMARY, *_FILES))
MOST_WORKBOOK_BRIDGES = 30_000


@dataclass(frozen=True)
class Shown:
    """One of the first bridges of the ranking. `life` is the paper's table, where that is the method."""

    bridge_id: str
    past: pd.DataFrame
    years: NDArray[Any]
    chances: NDArray[Any]
    life: NDArray[Any] | None


@dataclass(frozen=True)
class Forecast:
    """`table` has a row for each bridge and year, `ranking` one for each bridge, and `network` one for each year."""

    table: pd.DataFrame
    ranking: pd.DataFrame
    network: pd.DataFrame
    summary: dict[str, Any]
    _left_out: pd.DataFrame
    _scale: Scale
    _shown: list[Shown]

    def plot(self) -> Figure:
        """Draw the network's shares of good, fair and poor, and the factors that matter most."""
        from deckwave.condition.results.plot import draw_network

        return draw_network(self.network, self.summary)

    def plot_bridges(self) -> Figure:
        """Draw the first six bridges of the ranking."""
        from deckwave.condition.results.plot import draw_bridges

        return draw_bridges(self._shown, self._scale, self.summary["scenario"])

    def save(self, folder: str | Path) -> list[Path]:
        """Write the tables, the pictures and `summary.json`, and return their paths."""
        count = len(self.ranking)
        name = "Ranking" if count <= MOST_WORKBOOK_BRIDGES else f"First {MOST_WORKBOOK_BRIDGES} of {count}"
        summary = self.summary
        left_out = (
            f"{counted(rows, 'row')} left out: {reason}" for reason, rows in summary["rows_left_out"].items()
        )
        about = f"scenario: {summary['scenario']}", f"method: {summary['model']['method']}"
        notes = pd.DataFrame({"notes": [*about, *summary["errors"], *left_out, *summary["warnings"]]})
        sheets = {name: self.ranking[:MOST_WORKBOOK_BRIDGES], "Network": self.network, "Notes": notes}
        writers: dict[str, Callable[[Path], object]] = {
            "forecast.csv": partial(write_large_csv, self.table),
            "ranking.csv": partial(write_large_csv, self.ranking),
            "ranking.xlsx": partial(write_workbook, sheets),
            "network.csv": partial(write_csv, self.network),
            "left_out.csv": partial(write_large_csv, self._left_out),
            "network.png": lambda path: self.plot().savefig(path),
            "bridges.png": lambda path: self.plot_bridges().savefig(path),
        }
        if (life := (first := self._shown[0]).life) is not None:
            tables = {
                one.bridge_id: paper.grade_table(one.life) for one in self._shown if one.life is not None
            }
            lives = pd.concat(tables, names=["bridge_id", "grade"]).round(3).reset_index()
            seen = first.past.assign(grade=4 - first.past["level"]).dropna()
            writers["life.csv"] = partial(write_csv, lives)
            writers["life.png"] = lambda path: paper.draw(life, first.bridge_id, seen).savefig(path)
        return FORMAT.at(folder, map(Path, self.summary["files"])).save(
            {**writers, SUMMARY: partial(write_json, self.summary)}
        )

    def _repr_html_(self) -> str:
        return figure_html(
            self.plot(), self.ranking[:20].filter(regex="^(?!poor_by)"), self.summary["warnings"]
        )
