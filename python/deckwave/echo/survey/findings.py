"""A table of what cores or a chain drag found."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import pandas as pd

from deckwave.echo.survey import table as survey_table
from deckwave.errors import InputError
from deckwave.io import files
from deckwave.io.tables import table as tables

_OWN_HEADINGS = {
    **dict.fromkeys(("finding", "findings", "result", "verdict", "condition"), "label"),
    **dict.fromkeys(("source", "method", "type", "test"), "source"),
}


_CORNER = re.compile(r"([xy])(1|2|start|end|min|max|from|to)(.*)")
_EXTENT = re.compile(r"[xy](?:m|ft|in|cm|mm)\d?|(?:length|width|size|radius|diameter)(?:m|ft)")


def _meaning(heading: str) -> tuple[str, float | None] | None:
    """Headings are a survey table's. `x2` and `y2` give the far corner of a rectangle."""
    key = survey_table.heading_key(heading)
    if key in _OWN_HEADINGS:
        return _OWN_HEADINGS[key], 1.0
    if corner := _CORNER.fullmatch(key):
        axis, _ = survey_table.heading_meaning(corner[1]) or ("", None)
        _, factor = survey_table.heading_meaning(corner[1] + corner[3]) or ("", None)
        return axis.replace("_", "2_") if corner[2] in ("2", "end", "max", "to") else axis, factor
    return survey_table.heading_meaning(heading)


def read_findings(path: Path) -> pd.DataFrame:
    """Return `line, label, source, deck, grid, file, x_m, y_m, x2_m, y2_m, record`, with "" or NaN if absent."""
    with files.naming(path):
        table = tables.read_table(
            path, lambda cells: len({found[0] for found in map(_meaning, cells) if found})
        )
        if table:
            survey_table.take_units_row(table)
        columns: dict[str, int] = {}
        factors = {}
        for column, heading in enumerate(table.headings if table else []):
            if not (meaning := _meaning(heading)):
                if _EXTENT.fullmatch(survey_table.heading_key(heading)):
                    raise InputError(
                        f"'{heading}' is not understood; give an area's far corner as x2_m and y2_m"
                    )
            else:
                if meaning[1] is None:
                    raise InputError(f"'{heading}' has no known unit; head it, for example, x_m or x_ft")
                if columns.setdefault(meaning[0], column) != column and meaning[0] != "source":
                    raise InputError(f"'{heading}' says the same as another column; keep one of them")
                factors[meaning[0]] = meaning[1]
        if not table or "label" not in columns or not ("file" in columns or {"x_m", "y_m"} <= set(columns)):
            raise InputError("needs a 'finding' column, and either 'x_m' and 'y_m' or 'file'")
        findings = pd.DataFrame({"line": list(table.lines)})
        for name in ("label", "source", "deck", "grid", "file"):
            findings[name] = (
                [cell.strip() for cell in table.columns[columns[name]]] if name in columns else ""
            )
        places = ("x_m", "y_m", "x2_m", "y2_m", "record")
        numbers = table.numbers(columns[name] for name in places if name in columns)
        for name in places:
            findings[name] = numbers[columns[name]] * factors[name] if name in columns else np.nan
        labels = [survey_table.label_meaning(label) for label in findings["label"]]
        if None in labels:
            raise table.error(
                labels.index(None), columns["label"], "is not a known finding; write sound or defect"
            )
        findings["label"] = labels
        findings = findings[findings["label"] != ""]
        if findings.empty:
            raise InputError("holds no findings; write sound or defect under 'finding'")
        unplaced = findings[["x_m", "y_m"]].isna().any(axis=1) & (findings["file"] == "")
        if (faulty := unplaced | (findings["x2_m"].isna() != findings["y2_m"].isna())).any():
            raise InputError(
                f"line {findings['line'][faulty].iloc[0]}: lacks a coordinate; give both x and y"
            )
        return findings
