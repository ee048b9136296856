"""Which columns describe a deck's design and environment, and say nothing of its condition."""

import re

import pandas as pd

from deckwave.condition.inventory import COMPONENTS, PLACES

_NOT_FACTORS = {"bridge_id", "name", "year", "deck", "year_rebuilt", "is_concrete", *COMPONENTS, *PLACES}
# Words for what an inspection finds, or what follows from it. Among the inventory's own columns they catch the load
# rating, the posting and the inspection interval. Age and dates are left to the steps.
_CONDITION = re.compile(
    r"\b(ratings?|rated|cond|conditions?|health|scores?|b?ci|bhi|sufficiency|deficien\w*|defect\w*|damage\w*"
    r"|crack\w*|spall\w*|delam\w*|deteriorat\w*|patch\w*|insp\w*|post(ed|ing)|repair\w*|rehab\w*|maintenance"
    r"|spending|age|date|(service|remaining) life)\b"
    r"|^((deck|previous|prior|last|overall) )*grade$"
)
_MOST_AGREEMENT, _SAMPLE_ROWS = 0.8, 20_000


def design_factors(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of inventory rows that are known of a bridge which was never inspected."""
    return rows.drop(columns=[*_NOT_FACTORS, *left_out_by_name(rows)], errors="ignore")


def left_out_by_name(rows: pd.DataFrame) -> list[str]:
    return [name for name in rows if name not in _NOT_FACTORS and _CONDITION.search(_words(name))]


def _words(name: str) -> str:
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def restating(factors: pd.DataFrame, ratings: pd.Series) -> list[str]:
    """Return the factors that explain nearly all the variance of the ratings beside them, whatever their names."""
    stride = len(factors) // _SAMPLE_ROWS + 1
    factors, ratings = factors.iloc[::stride], ratings.iloc[::stride]
    found = []
    for name in factors.columns.drop("year_built", errors="ignore"):
        is_known = factors[name].notna()
        column, known = factors[name][is_known], ratings[is_known]
        if pd.api.types.is_numeric_dtype(column) and column.nunique() > 10:
            column = column.rank(pct=True) // 0.1
        # A factor that all but names each row explains anything.
        if len(known) < 5 * column.nunique() or known.nunique() < 2:
            continue
        residuals = known - known.groupby(column, observed=True).transform("mean")
        if residuals.var() < (1 - _MOST_AGREEMENT) * known.var():
            found.append(name)
    return found
