"""Each row's year, from whichever of its date, its age and its file tells it."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.condition.reading import headings, years
from deckwave.condition.reading.cells import Cells, Floats, each
from deckwave.errors import InputError, first_few


def date_rows(
    cells: Cells,
    roles: dict[str, str],
    ids: pd.Series,
    unrated: NDArray[np.bool_],
    path: Path,
    options: headings.Options,
    is_alone: bool,
    is_rated: bool,
) -> tuple[Floats, NDArray[np.int16], Floats | None]:
    """Return each row's year and day of the year; and the year built, if ages tell it."""
    table, federal = cells.table, headings.is_federal(list(cells.table))
    year, days = np.full(len(table), np.nan, np.float32), np.zeros(len(table), np.int16)
    stated = [role for role in (("year",) if federal else ("date", "year")) if role in roles]
    for role in stated:
        found, day = years.of_rows(table[roles[role]], ids, options.date_order)
        year, days = np.where(np.isnan(found), year, found), np.maximum(days, day)
    built = each(table[roles["year_built"]], years.in_cell) if "year_built" in roles else year * np.nan
    if "age" in roles:
        age = cells.numbers([roles["age"]])[roles["age"]]
        age = np.where((age >= 0) & (age < 200), age, np.nan)
        if not stated:
            days = (np.nan_to_num(age % 1) * 365).astype(np.int16)
            if "year_built" not in roles:
                last = options.year or date.today().year
                oldest = pd.Series(age).groupby(ids.cat.codes.to_numpy()).transform("max").to_numpy()
                built = last - np.floor(oldest)
                sentence = f"it has ages but no years, so each bridge's last is put in {last}; see --year"
                cells.warn(sentence, "year_from_ages", year=last)
            year = built + np.floor(age)
        # An age that stays the same through a bridge's inspections is its age now.
        spans = pd.DataFrame({"age": age, "year": year}).groupby(ids.cat.codes.to_numpy())
        moved = spans.max() - spans.min()
        is_now = (moved["year"] > 1).any() and not (moved["age"] > 0).any()
        built = np.where(np.isnan(built), (np.nanmax(year) if is_now else year) - np.floor(age), built)
    elif not stated:
        item_90 = table[roles["date"]] if "date" in roles else None
        if not (own := years.of_file(path, item_90, options.year, is_alone, cells)) and is_rated:
            raise InputError("neither its columns nor its name tell the year of its ratings; give --year")
        year[:] = own or np.nan
    # One slip would carry every bridge's forecast to its year. A fiscal year may be the next.
    is_ahead = year > date.today().year + 1
    if (slips := is_ahead & ~unrated).any():
        source = first_few([roles[role] for role in stated or ["age"] if role in roles]) or "the file's year"
        raise InputError(
            f"line {table.index[slips.argmax()]}: is rated in {year[slips][0]:.0f}, which is yet to come; "
            f"check {source}, or --ignore a column that does not date the rating"
        )
    year[unrated & (year > date.today().year) & bool(stated)] = np.nan  # an inspection that is planned
    if (undated := np.isnan(year) & unrated).any():
        latest = int(np.nanmax(year)) if np.isfinite(year).any() else options.year or date.today().year
        year = np.where(undated, np.fmax(latest, np.minimum(built, date.today().year)), year)
        if not federal:
            cells.warn(
                f"rows with neither a rating nor a year are put in {latest}", "undated_rows", year=latest
            )
    return year, days, built if "age" in roles else None
