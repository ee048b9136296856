"""Tables kept by hand: cells written once for several rows, a column for each year, and doubtful headings."""

import re

import numpy as np
import pandas as pd

from deckwave.condition.inventory import COMPONENTS
from deckwave.condition.reading import headings, years
from deckwave.condition.reading.cells import Cells, Floats, each, is_filled
from deckwave.condition.reading.headings import YEAR
from deckwave.errors import InputError, first_few

_OF_AN_INSPECTION = ("deck", *COMPONENTS, "culvert", *headings.TIMES, "element")
_LONGEST_ROUND_YEARS = 20


def fill_down(cells: Cells) -> None:
    """Give a bridge's later rows the id and facts that only its first row has, as under merged cells."""
    table, roles, bridge = cells.table, cells.roles, cells.roles["bridge_id"]
    if not (when := cells.headings_of(*headings.TIMES)):
        return
    ids, filled = table[bridge], []
    named = ids[ids != ""]
    continues = (ids == "") & (table[when] != "").any(axis=1)
    # A few empty ids may just be forgotten, and so may one on a row with a name of its own.
    if continues.sum() > max(1, len(named) / 4) and named.is_unique:
        if "name" in roles:
            continues &= table[roles["name"]] == ""
        ids = table[bridge] = ids.mask(continues).ffill().fillna(ids)
        filled.append(bridge)
    is_first = ~ids.duplicated()
    if not (~is_first & (ids != "")).any():
        return
    written = table.drop(columns=cells.headings_of("bridge_id", *_OF_AN_INSPECTION)) != ""
    once = written[is_first].mean()[written.any() & ~written[~is_first].any()]
    if filled or (once > 0.5).any():  # a sparse column alone may tell of single inspections
        for name in once.index:
            table[name] = table[name].groupby(ids, observed=True).transform("first")
            filled.append(name)
    if filled:
        sentence = f"{first_few(filled)}: a bridge's first row is taken to hold for its others"
        cells.warn(sentence, "filled_down", columns=filled)


def refuse_doubtful(cells: Cells, options: headings.Options) -> None:
    """Refuse an `ID` that numbers the inspections, and a `Year` in which the bridges were built."""
    table, roles, bridge = cells.table, cells.roles, cells.roles["bridge_id"]
    table = table[is_filled(table[bridge])]
    if not options.id_column and headings.named(bridge)[1] and table[bridge].is_unique:
        when = cells.headings_of(*headings.TIMES)
        for name in (name for name in table if headings.named(name)[0] in ("bridge_id", "name")):
            rows = table[is_filled(table[name])]
            if when and rows.drop_duplicates([name, *when])[name].duplicated().sum() > len(table) / 3:
                raise InputError(
                    f"'{bridge}' differs on every row while '{name}' repeats, so it may number the inspections; "
                    "say which names the bridge with --id-column"
                )
    if "deck" in roles and headings.words(roles.get("year", "")) in ("year", "yr"):
        year = pd.Series(each(table[roles["year"]], years.in_cell), table.index)
        inspected = each(table[roles["date"]], years.in_cell) if "date" in roles else np.nan
        is_old = (year < year.max() - _LONGEST_ROUND_YEARS) | (year < inspected - 1)
        if is_old.mean() > 0.2 and year.groupby(table[bridge], observed=True).nunique().max() == 1:
            raise InputError(
                f"line {is_old.idxmax()}: {year[is_old].iloc[0]:.0f} under '{roles['year']}' may be when the "
                "bridge was built; head the column 'Year built' or 'Inspection year'"
            )


def _dated_columns(names: list[str]) -> dict[str, dict[int, str]]:
    """Return the headings that hold a year, such as `ADT 2020`, by the rest of the heading and then by year."""
    found: dict[str, dict[int, str]] = {}
    for name in names:
        if len(stated := YEAR.findall(name)) == 1:
            stem = re.sub(r"^(x|y|fy|year|yr)$|^01 01( 00 00 00)?$", "", headings.words(YEAR.sub(" ", name)))
            found.setdefault(stem, {})[int(stated[0])] = name
    return found


def lengthen(cells: Cells, options: headings.Options) -> None:
    """Turn a table with a column of ratings for each year into one with a row for each rating."""
    table = cells.table
    dated = _dated_columns([name for name in table if not options.ignores(name)])
    ranks = {stem: headings.named(stem) if stem else ("deck", 2) for stem in dated}
    stems = sorted((stem for stem in dated if ranks[stem][0] == "deck"), key=ranks.__getitem__)
    if options.rating_column:
        stems = [stem for stem in dated if stem == headings.words(options.rating_column)]
    elif any(headings.named(name)[0] == "deck" and not YEAR.search(name) for name in table):
        return
    if not stems:
        return
    by_year = dict(sorted(dated[stems[0]].items()))
    times = [name for name in table if headings.named(name)[0] in headings.TIMES]
    rest = table.drop(columns=[*by_year.values(), *times])
    filled = np.array([is_filled(table[name]) for name in by_year.values()])
    filled[-1] |= ~filled.any(axis=0)
    rows, columns = np.nonzero(filled.T)
    ratings = table[list(by_year.values())].to_numpy(object)[rows, columns]
    cells.table = rest.iloc[rows].assign(
        year=pd.Categorical.from_codes(columns, list(map(str, by_year))),
        **{options.rating_column or "deck": pd.Categorical(ratings)},
    )
    cells.warn(f"each rating under {min(by_year)} to {max(by_year)} counts as a row", "column_a_year")


def merge_dated(cells: Cells, names: list[str], row_years: Floats) -> None:
    """Make one column of those such as `ADT 2018` and `ADT 2020`: each row takes the latest that it could know."""
    for stem, by_year in _dated_columns(names).items():
        known = np.full(len(row_years), "", object)
        for year, name in sorted(by_year.items()):
            column = cells.table.pop(name)
            known = np.where((row_years >= year) & is_filled(column), column.to_numpy(object), known)
        if stem and stem not in cells.table:
            cells.table[stem] = pd.Categorical(known)
