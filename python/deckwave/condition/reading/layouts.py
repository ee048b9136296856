"""Tables kept by hand: cells written once for several rows, and headings that say less than they seem to."""

import numpy as np
import pandas as pd

from deckwave.condition.inventory import COMPONENTS
from deckwave.condition.reading import headings, years
from deckwave.condition.reading.cells import Cells, each, is_filled
from deckwave.errors import InputError, first_few

_OF_AN_INSPECTION = ("deck", *COMPONENTS, "culvert", "year", "date", "age", "element")
_LONGEST_ROUND_YEARS = 20


def fill_down(cells: Cells, roles: dict[str, str]) -> None:
    """Give a bridge's later rows the id and facts that only its first row has, as under merged cells."""
    table, bridge = cells.table, roles["bridge_id"]
    if not (when := [roles[role] for role in ("year", "date", "age") if role in roles]):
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
    written = (
        table.drop(columns=[bridge, *(roles[role] for role in _OF_AN_INSPECTION if role in roles)]) != ""
    )
    once = written[is_first].mean()[written.any() & ~written[~is_first].any()]
    if filled or (once > 0.5).any():  # a sparse column alone may tell of single inspections
        for name in once.index:
            table[name] = table[name].groupby(ids, observed=True).transform("first")
            filled.append(name)
    if filled:
        sentence = f"{first_few(filled)}: a bridge's first row is taken to hold for its others"
        cells.warn(sentence, "filled_down", columns=filled)


def refuse_doubtful(cells: Cells, roles: dict[str, str], options: headings.Options) -> None:
    """Refuse an `ID` that numbers the inspections, and a `Year` in which the bridges were built."""
    table, bridge = cells.table, roles["bridge_id"]
    table = table[is_filled(table[bridge])]
    if not options.id_column and headings.named(bridge)[1] and table[bridge].is_unique:
        when = [roles[role] for role in ("year", "date", "age") if role in roles]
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
