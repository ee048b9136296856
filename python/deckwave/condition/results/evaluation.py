"""The scores of a method, and their files."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from deckwave.condition.results.summary import EvaluationSummary
from deckwave.io.output import write_json
from deckwave.io.results import SUMMARY, ResultFormat
from deckwave.io.tables.writing import write_csv
from deckwave.plots import figure_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = ResultFormat(
    "condition evaluate", 1, (SUMMARY, "scores.csv", "calibration.png"), folders_cover_files=True
)


@dataclass(frozen=True)
class Evaluation:
    """How well a method forecast ratings that it never saw. `evaluate` makes one.

    Attributes:
        scores: a row for the method and for each baseline, all on the same bridges. A lower `rps` is better.
        summary: what `summary.json` holds.
        sources: the inventory's files and folders, as they were named.

    >>> evaluation = dw.condition.evaluate(dw.condition.simulate(40), method="markov", split="time")
    >>> evaluation.scores["method"].tolist(), evaluation.summary["origin"]
    (['markov', 'age-only'], 2021)
    """

    scores: pd.DataFrame
    summary: EvaluationSummary
    sources: tuple[Path, ...] = ()

    def plot(self) -> Figure:
        """Draw the forecast chances of poor and of good against how often they came true.

        >>> figure = dw.condition.evaluate(dw.condition.simulate(40), method="markov", split="time").plot()
        """
        from deckwave.condition.results.plot import draw_calibration

        return draw_calibration(self.summary)

    def save(self, folder: str | Path, *, replace: bool = False) -> list[Path]:
        """Write the scores, the picture and the summary, and return their paths.

        With `replace`, the results of another command or of other files give way.

        >>> evaluation = dw.condition.evaluate(dw.condition.simulate(40), method="markov", split="time")
        >>> [path.name for path in evaluation.save("scores")]
        ['scores.csv', 'calibration.png', 'summary.json']
        """
        writers: dict[str, Callable[[Path], object]] = {"scores.csv": partial(write_csv, self.scores)}
        if "calibration" in self.summary:
            writers["calibration.png"] = lambda path: self.plot().savefig(path)
        writers[SUMMARY] = partial(write_json, self.summary)
        files = map(Path, self.summary["files"])
        return FORMAT.at(folder, self.sources, also_read=files, replace=replace).save(writers)

    def _repr_html_(self) -> str:
        return figure_html(self.plot(), self.scores, self.summary["warnings"])
