"""Bridges' ids, as they are shown and as they are compared."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from deckwave.condition.reading.cells import QUOTES, SPACE, is_filled, kinds
from deckwave.io.tables.numbers import MISSING


def keys(ids: Any) -> Any:
    """Return ids as they are compared: without case, or the zeros that pad them or that a spreadsheet drops."""
    return pc.replace_substring_regex(pc.utf8_upper(ids), r"^(\d\d-)?[0 ]*(.)", r"\1\2")


def ids_of(table: pd.DataFrame, roles: dict[str, str]) -> pd.Series:
    column = table[roles["bridge_id"]]
    if "latest_id" in roles:  # InfoBridge follows a bridge through changes of number
        latest = table[roles["latest_id"]]
        column = latest.astype(str).where(is_filled(latest), column.astype(str)).astype("category")
    text = pc.utf8_trim(pa.array(kinds(column), pa.string()), f"{SPACE}{QUOTES}=")
    text = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
    is_footer = pc.match_substring_regex(
        text, r"^((grand )?totals?($|[: ])|(source|notes?):)", ignore_case=True
    )
    is_blank = pc.or_(is_footer, pc.is_in(pc.utf8_lower(text), pa.array(sorted(MISSING))))
    ids = pc.if_else(is_blank, None, text).take(column.cat.codes.to_numpy())
    return pd.Series(ids, index=table.index, dtype="string[pyarrow]")
