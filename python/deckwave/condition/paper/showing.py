"""One deck's grades over its service life, as the paper's table and plot."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deckwave.condition.paper.grades import GRADE_NAMES, STEP_NAMES, STEPS, expected_grade, step_of
from deckwave.errors import InputError
from deckwave.plots import BLUE, ORANGE, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = (BLUE, "#92c5de", "#d9d9d9", "#f4a862", ORANGE)


def grade_table(probabilities: ArrayLike) -> pd.DataFrame:
    """Return (11, 5) probabilities with a column for each step, and rows `A` to `E` and `Grade`, their mean."""
    values = np.asarray(probabilities, np.float64)
    if values.shape != (STEPS, 5):
        raise InputError(f"expected one deck's probabilities, of shape ({STEPS}, 5), not {values.shape}")
    steps = pd.Index(STEP_NAMES, name="Service life (years)")
    return pd.DataFrame(np.vstack([values.T, expected_grade(values)]), [*GRADE_NAMES, "Grade"], steps)


def draw_life(probabilities: ArrayLike, title: str, inspections: pd.DataFrame) -> Figure:
    """Plot each grade's probability as bars, and the expected grade as a line.

    `inspections` has the columns `age_years` and `grade`, with 0 for A.
    """
    table, steps = grade_table(probabilities), np.arange(STEPS)
    figure = new_figure(9, 4.8)
    bars = figure.add_subplot()
    for place, (name, colour) in enumerate(zip(GRADE_NAMES, _COLOURS, strict=True)):
        bars.bar(steps + 0.17 * (place - 2), 100 * table.loc[name], 0.17, color=colour, label=name)
    bars.set(xlabel=table.columns.name, ylabel="Probability (%)", ylim=(0, 100))
    bars.set_xticks(steps, STEP_NAMES)
    bars.set_title(textwrap.fill(title, 80, max_lines=2), parse_math=False)
    line = bars.twinx()
    line.plot(steps, table.loc["Grade"], "o-", color="black", markersize=4, label="Expected grade")
    if len(seen := inspections[["age_years", "grade"]].dropna()):
        marks = step_of(seen["age_years"]), seen["grade"] + 1
        line.plot(*marks, "D", markerfacecolor="white", color="black", markersize=7, label="Inspected")
    line.set(ylabel="Grade", ylim=(5.2, 0.8))
    line.set_yticks(range(1, 6), list(GRADE_NAMES))
    figure.legend(loc="outside lower center", ncols=7, frameon=False)
    return figure
