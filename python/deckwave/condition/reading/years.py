"""The year that a file, a row or a column speaks of."""

import re
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.condition.reading import codes, headings
from deckwave.condition.reading.cells import Cells, Floats, each, is_filled, kinds
from deckwave.condition.reading.headings import YEAR, Options
from deckwave.io.tables import dates

_FHWA_NAME = re.compile(
    rf"(?<![a-z])(?:{codes.POSTAL_CODES}|nbi)(?:[-_ ]?(?=\d{{4}}))?((?:19|20)?\d\d)(?!\d|-\d\d-)"
    r"|(?<!\d)((?:19|20)\d\d)_?(?:all|hwy|del)",
    re.I,
)


def in_cell(cell: str) -> float:
    """Return the four-digit year in a cell, be it a year or a date."""
    match = YEAR.search(re.sub(r"^([12])[,. ](\d{3})(?:[.,]0+)?$|^(\d{4})[01]\d[0-3]\d$", r"\1\2\3", cell))
    return float(match[0]) if match else np.nan


def _inspected(cell: str) -> float:
    """Return item 90, which is MMYY with or without its leading zero, as a year and a fraction."""
    if match := re.fullmatch(r"(0?[1-9]|1[0-2])(\d\d)(?:[.,]0+)?", re.sub(r"^1[,. ](?=\d{3})", "1", cell)):
        return dates.full_year(match[2]) + (int(match[1]) - 1) / 12
    return in_cell(cell)


def of_file(
    path: Path, item_90: pd.Series | None, given: int | None, is_alone: bool, cells: Cells
) -> int | None:
    """Return the year of a file whose rows state none."""
    if given and is_alone:
        return given
    times = np.array([]) if item_90 is None else each(item_90, _inspected)
    times = times[np.isfinite(times)]
    # A few dates are slips. A year's file closes in spring, so it may hold no inspection of its own year.
    latest = (
        min(int(np.quantile(times, 0.99, method="lower") + 0.5), date.today().year) if len(times) else None
    )
    if match := _FHWA_NAME.search(path.name):
        year = dates.full_year(match[1] or match[2])
        if latest and latest > year + 1:
            sentence = (
                f"its name says {year}, but it holds inspections of about {latest}; check it, or give --year"
            )
            cells.warn(sentence, "year_contradicted", year=year, inspected=latest)
        return year
    for name in (path.name, *(folder.name for folder in path.absolute().parents[: 2 if latest else 1])):
        found = {int(year) for year in YEAR.findall(name) if 1950 < int(year) <= date.today().year + 1}
        if (
            len(found) == 1
            and (not latest or -1 <= min(found) - latest <= 2)
            and not (given and name != path.name)
        ):
            sentence = f"the year {min(found)} comes from the name '{name}'; give --year if that is wrong"
            cells.warn(sentence, "year_from_name", year=min(found))
            return min(found)
    if latest and not given:
        sentence = (
            f"the year {latest} is judged from its latest inspection dates; give --year if that is wrong"
        )
        cells.warn(sentence, "year_from_inspections", year=latest)
    return given or latest


def of_rows(column: pd.Series, bridges: pd.Series, order: str | None) -> tuple[Floats, NDArray[np.int16]]:
    """Return each cell's year and day of the year. The order of day and month is asked for only if it matters."""
    years = each(column, in_cell)
    dated = np.isfinite(years)
    repeats = pd.DataFrame({"bridge": bridges.cat.codes.to_numpy(), "year": years})[dated].duplicated().any()
    if not repeats and np.array_equal(dated, is_filled(column)):
        return years, np.zeros(len(years), np.int16)
    cells = kinds(column)
    clock_s = dates.parse(cells, order, lambda place: f"line {(column == cells[place]).idxmax()}").clock_s
    times = dates.index(clock_s)[column.cat.codes]
    parsed = times.year.to_numpy(np.float32)
    return np.where(dated, years, parsed), np.nan_to_num(times.day_of_year.to_numpy(float)).astype(np.int16)


def dated_columns(names: list[str]) -> dict[str, dict[int, str]]:
    """Return the headings that hold a year, such as `ADT 2020`, by the rest of the heading and then by year."""
    found: dict[str, dict[int, str]] = {}
    for name in names:
        if len(years := YEAR.findall(name)) == 1:
            stem = re.sub(r"^(x|y|fy|year|yr)$|^01 01( 00 00 00)?$", "", headings.words(YEAR.sub(" ", name)))
            found.setdefault(stem, {})[int(years[0])] = name
    return found


def lengthen(cells: Cells, options: Options) -> None:
    """Turn a table with a column of ratings for each year into one with a row for each rating."""
    table = cells.table
    dated = dated_columns([name for name in table if not options.ignores(name)])
    ranks = {stem: headings.named(stem) if stem else ("deck", 2) for stem in dated}
    stems = sorted((stem for stem in dated if ranks[stem][0] == "deck"), key=ranks.__getitem__)
    if options.rating_column:
        stems = [stem for stem in dated if stem == headings.words(options.rating_column)]
    elif any(headings.named(name)[0] == "deck" and not YEAR.search(name) for name in table):
        return
    if not stems:
        return
    by_year = dict(sorted(dated[stems[0]].items()))
    rest = table.drop(
        columns=[*by_year.values(), *(n for n in table if headings.named(n)[0] in ("year", "date", "age"))]
    )
    filled = np.array([is_filled(table[name]) for name in by_year.values()])
    filled[-1] |= ~filled.any(axis=0)
    rows, columns = np.nonzero(filled.T)
    ratings = table[list(by_year.values())].to_numpy(object)[rows, columns]
    cells.table = rest.iloc[rows].assign(
        year=pd.Categorical.from_codes(columns, list(map(str, by_year))),
        **{options.rating_column or "deck": pd.Categorical(ratings)},
    )
    cells.warn(f"each rating under {min(by_year)} to {max(by_year)} counts as a row", "column_a_year")


def merge_dated(cells: Cells, names: list[str], years: Floats) -> None:
    """Make one column of those such as `ADT 2018` and `ADT 2020`: each row takes the latest that it could know."""
    for stem, by_year in dated_columns(names).items():
        known = np.full(len(years), "", object)
        for year, name in sorted(by_year.items()):
            column = cells.table.pop(name)
            known = np.where((years >= year) & is_filled(column), column.to_numpy(object), known)
        if stem and stem not in cells.table:
            cells.table[stem] = pd.Categorical(known)
