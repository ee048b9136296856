"""The columns of a survey table, under the headings, labels and units that people write."""

import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.errors import InputError
from deckwave.io.tables import table as tables
from deckwave.io.tables import workbooks
from deckwave.io.waveforms import registry, spreadsheet
from deckwave.units import METRES_PER_UNIT

_LENGTHS = {
    **METRES_PER_UNIT,
    **dict.fromkeys(("metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("feet", "foot"), METRES_PER_UNIT["ft"]),
    **dict.fromkeys(("inch", "inches"), METRES_PER_UNIT["in"]),
}
_SPEEDS = {"ms": 1.0, "mps": 1.0, "mpers": 1.0, "kms": 1e3, "fts": 0.3048, "fps": 0.3048, "ftpers": 0.3048}
# Each column's spellings, without case, spaces or punctuation, and the units that may follow.
_TEXT = {
    "file": r"(?:record|data)?file(?:name|path)?|path",
    "record": r"record(?:index)?",
    "deck": r"deck(?:name|id)?",
    "grid": r"grid(?:name|id)?",
    "label": r"label",
}
_QUANTITIES = {
    "x_m": (r"x(?:pos(?:ition)?|coord(?:inate)?)?", _LENGTHS),
    "y_m": (r"y(?:pos(?:ition)?|coord(?:inate)?)?", _LENGTHS),
    "sample_rate_hz": (
        r"sampl(?:e|ing)(?:rate|freq(?:uency)?)|fs",
        {"": 1.0, "hz": 1.0, "khz": 1e3, "mhz": 1e6},
    ),
    "thickness_m": (r"(?:deck|slab)?thickness", _LENGTHS),
    "wave_speed_m_s": (r"p?wave(?:speed|velocity)", _SPEEDS),
}
_LABELS = {
    **dict.fromkeys(("sound", "good", "intact", "ok", "healthy", "solid", "nodefect"), "sound"),
    **dict.fromkeys(
        ("defect", "defective", "defected", "delaminated", "delamination", "delam", "unsound", "bad"),
        "defect",
    ),
    **dict.fromkeys(("", "na", "nan", "unknown", "unlabelled", "unlabeled"), ""),
}


def heading_key(text: str) -> str:
    return re.sub(r"[^\w'\"]|_", "", text.casefold())


def heading_meaning(heading: str) -> tuple[str, float | None] | None:
    """Return the column that a heading names, and its factor to SI: None if it states no known unit."""
    key = heading_key(heading[:80])
    for name, pattern in _TEXT.items():
        if re.fullmatch(pattern, key):
            return name, 1.0
    for name, (pattern, units) in _QUANTITIES.items():
        if match := re.match(pattern, key):
            unit = key[match.end() :]
            factor = units.get(unit, units.get(unit.removeprefix("in") or unit))
            if factor or not unit or re.fullmatch(pattern, heading_key(re.split(r"[(\[]", heading)[0])):
                return name, factor
    return None


def label_meaning(label: str) -> str | None:
    """Return `sound`, `defect`, "" for no label, or None for an unknown one."""
    return _LABELS.get(re.sub(r"[-_ ./?]", "", label.casefold()))


def _score(cells: list[str]) -> int:
    names = {found[0] for found in map(heading_meaning, cells) if found}
    return len(names) + ("file" in names)


def is_table(path: Path, *, by_headings: bool = False) -> bool:
    """Return whether a file is meant as a survey table and not as a waveform.

    A faulty table counts too, unless `by_headings` asks for a `file` column and another known one.
    """
    if path.suffix.lower() in workbooks.SUFFIXES:
        sheets = workbooks.sheets(path)
        heads = (islice(tables.sheet_rows(sheet), tables.MAX_TITLE_LINES) for sheet in sheets.values())
        is_headed = any(_score(cells[: tables.MAX_TABLE_COLUMNS]) > 2 for head in heads for _, cells in head)
        return is_headed or not (by_headings or spreadsheet.holds_samples(sheets))
    if path.suffix.lower() not in registry.TEXT_SUFFIXES:
        return False
    for rows in tables.head_rows(path):
        rows = [cells for cells in rows if any(cells)]
        numeric = [bool(re.fullmatch(r"[-+.,;|\deE\s]*", "".join(cells))) for cells in rows]
        best = max(
            (_score(cells) for cells, plain in zip(rows, numeric, strict=True) if not plain), default=0
        )
        # A waveform's header may name a file or an `X` too, but rows of bare numbers follow it.
        if best > 2 and not (by_headings and any(numeric)):
            return True
        if not by_headings and not any(numeric):
            suffixes = {registry.suffix_of(cell) for cells in rows for cell in cells}
            if best > 1 or suffixes & registry.READERS.keys():
                return True
    return False


def read_columns(path: Path) -> tuple[dict[str, Any], dict[str, list[str]], list[str]]:
    """Return the known columns that the table has, in SI units; its other columns; and warnings."""
    table = tables.read_table(path, _score)
    if table is None:
        raise InputError("has no 'file' column; head the column that names the record files 'file'")
    take_units_row(table)
    columns, factors = _match_headings(table)
    if not table.lines:
        raise InputError("lists no hits under its headings; add a row for each hit")
    numbers = table.numbers(columns[name] for name in ("record", *_QUANTITIES) if name in columns)
    known: dict[str, Any] = {}
    for name, column in columns.items():
        if column in numbers:
            known[name] = _checked(table, name, column, numbers[column], factors[name])
            table.columns[column].clear()
        else:
            known[name] = list(map(str.strip, table.columns[column]))
    known["file"] = [name.replace("\\", "/") for name in known["file"]]
    if "" in known["file"]:
        raise InputError(
            f"line {table.lines[known['file'].index('')]}: names no file; fill it in or remove the row"
        )
    if known["file"][-1].casefold() in ("total", "totals", "sum", "average", "mean"):
        raise table.error(-1, columns["file"], "is a summary, not a hit; remove that row")
    if "label" in known:
        meanings = {label: label_meaning(label) for label in set(known["label"])}
        known["label"] = [meanings[label] for label in known["label"]]
        if None in known["label"]:
            cause = "is not a known label; write sound or defect, or leave the cell empty"
            raise table.error(known["label"].index(None), columns["label"], cause)
    return known, _other_columns(table, set(columns.values())), _check_rows(table, known)


def take_units_row(table: tables.Table) -> None:
    """Move a first row such as `,ft,ft` into the headings."""
    if not table.lines:
        return
    cells = [column[0].strip() for column in table.columns]
    meanings = [heading_meaning(heading) or ("", None) for heading in table.headings]
    units = {
        column: heading_key(cells[column])
        for column, (name, _) in enumerate(meanings)
        if name in _QUANTITIES and heading_key(cells[column])
    }
    names_a_file = any(
        name == "file" and "." in cell for (name, _), cell in zip(meanings, cells, strict=True)
    )
    if names_a_file or not units or any(re.search(r"\d", unit) for unit in units.values()):
        return
    for column, unit in units.items():
        (name, headed), heading = meanings[column], table.headings[column]
        pattern, factors = _QUANTITIES[name]
        if unit not in factors:
            raise table.error(0, column, "is neither a number nor a known unit; correct it")
        if re.fullmatch(pattern, heading_key(heading)):
            table.headings[column] = f"{heading} ({cells[column].strip('()[]')})"
        elif headed != factors[unit]:
            raise table.error(0, column, "is not the unit that the heading states; correct one of them")
    del table.lines[0]
    for stored in table.columns:
        del stored[0]


def _match_headings(table: tables.Table) -> tuple[dict[str, int], dict[str, float]]:
    where = f"line {table.heading_line}"
    meanings = {
        column: found for column, heading in enumerate(table.headings) if (found := heading_meaning(heading))
    }
    columns: dict[str, int] = {}
    factors: dict[str, float] = {}
    for column, (name, factor) in meanings.items():
        if factor is None:
            continue
        if name in columns:
            both = f"'{table.headings[columns[name]]}' and '{table.headings[column]}'"
            raise InputError(f"{where}: {both} both give {name}; remove or rename one")
        columns[name], factors[name] = column, factor
    if "file" not in columns:
        listed = ", ".join(filter(None, table.headings))[:200]
        raise InputError(
            f"{where}: has no 'file' column among {listed}; head the column of record files 'file'"
        )
    for column, (name, _) in meanings.items():
        if name not in columns:
            other = "" if name == "sample_rate_hz" else f" or {name.replace('_m', '_ft')}"
            raise InputError(f"{where}: '{table.headings[column]}' has no known unit; head it {name}{other}")
    if ("x_m" in columns) != ("y_m" in columns):
        lacking = "y_m" if "x_m" in columns else "x_m"
        raise InputError(f"{where}: has only one coordinate; add a column {lacking}, all 0 for a single line")
    return columns, factors


def _checked(
    table: tables.Table, name: str, column: int, values: NDArray[np.float64], factor: float
) -> NDArray[np.float64]:
    if name == "record" and (wrong := (values % 1 > 0) | (values < 0) | (values >= 2**53)).any():
        raise table.error(
            int(wrong.argmax()), column, "is not a whole number from 0; records are counted from 0"
        )
    if name not in ("record", "x_m", "y_m") and (wrong := values <= 0).any():
        raise table.error(
            int(wrong.argmax()), column, "must be above zero; correct it, or leave the cell empty"
        )
    if factor == 1:
        return values
    # 300 mm should equal 0.3 m to the last bit.
    distinct, places = np.unique(values, return_inverse=True)
    return np.fromiter((float(f"{value:.15g}") for value in distinct * factor), np.float64)[places]


def _other_columns(table: tables.Table, used: set[int]) -> dict[str, list[str]]:
    others: dict[str, list[str]] = {}
    for column, heading in enumerate(table.headings):
        if column not in used:
            cells = table.columns[column]
            if heading or any(cells):
                name = heading or f"column {column + 1}"
                while name in others:
                    name = f"{name} #{column + 1}"
                others[name] = cells
    return others


def _check_rows(table: tables.Table, known: dict[str, Any]) -> list[str]:
    if "x_m" in known and (lone := np.isnan(known["x_m"]) != np.isnan(known["y_m"])).any():
        line = table.lines[int(lone.argmax())]
        raise InputError(f"line {line}: has only one coordinate; give both, or leave both empty")
    keys = pd.factorize(np.array(known["file"], object))[0]
    if "record" in known:
        records, distinct = pd.factorize(known["record"], use_na_sentinel=False)
        keys = keys * len(distinct) + records
    if not (repeated := pd.Series(keys).duplicated().to_numpy()).any():
        return []
    row = int(repeated.argmax())
    first = int((keys == keys[row]).argmax())
    return [f"lines {table.lines[first]} and {table.lines[row]} name the same record of {known['file'][row]}"]
