"""Bridges' ids, as they are shown and as they are compared."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from deckwave.condition.reading.cells import QUOTES, SPACE, Cells, is_filled, kinds
from deckwave.io.tables.numbers import MISSING

_FOOTER = r"^((grand )?totals?($|[: ])|(source|notes?):)"


def keys(ids: Any) -> Any:
    """Return ids as they are compared: without case, or the zeros that pad them or that a spreadsheet drops."""
    return pc.replace_substring_regex(pc.utf8_upper(ids), r"^(\d\d-)?[0 ]*(.)", r"\1\2")


def ids_of(cells: Cells) -> pd.Series:
    column = cells.column("bridge_id")
    if "latest_id" in cells.roles:  # InfoBridge follows a bridge through changes of number
        latest = cells.column("latest_id")
        column = latest.astype(str).where(is_filled(latest), column.astype(str)).astype("category")
    text = pc.utf8_trim(pa.array(kinds(column), pa.string()), f"{SPACE}{QUOTES}=")
    text = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
    is_footer = pc.match_substring_regex(text, _FOOTER, ignore_case=True)
    is_blank = pc.or_(is_footer, pc.is_in(pc.utf8_lower(text), pa.array(sorted(MISSING))))
    ids = pc.if_else(is_blank, None, text).take(column.cat.codes.to_numpy())
    return pd.Series(ids, index=column.index, dtype="string[pyarrow]")
