"""The paper's cleaning rules, which keep what happens to a concrete deck that nobody repairs."""

from collections.abc import Sequence

import pandas as pd

from deckwave.condition.inventory import Inventory, life_start
from deckwave.condition.paper.grades import STEP_YEARS, STEPS, grades_of
from deckwave.errors import InputError

_GRADE_C, _REPAIR_GRADES = 2, 2


def _known_starts(rows: pd.DataFrame, bridges: pd.Series) -> pd.Series:
    """Return `life_start` by all of a bridge's rows, since a rebuilding is often entered years late."""
    starts = pd.DataFrame({"bridge": bridges, "start": life_start(rows)}).dropna().drop_duplicates()
    years = pd.DataFrame({"bridge": bridges, "year": rows["year"].astype(float)})
    years = years.sort_values("year", kind="stable")
    found = pd.merge_asof(years, starts.sort_values("start"), left_on="year", right_on="start", by="bridge")
    return found["start"].set_axis(years.index)


def clean(inventory: Inventory, cuts: Sequence[int]) -> tuple[pd.DataFrame, dict[str, dict[str, int]]]:
    """Return the ratings that the paper would learn from, in the inventory's order, and what was removed.

    Each rating has its `row` in the inventory, `bridge`, `life`, `age_years` and `grade`. A bridge has a life from
    when it was built and another from each rebuilding. For each rule in turn, the counts are of the `ratings`
    that it removed and the `bridges` that it left with none.
    """
    rows = inventory.rows.filter(["bridge_id", "year", "deck", "year_built", "year_rebuilt", "is_concrete"])
    rows = rows.reset_index(drop=True)
    if len(rows) and life_start(rows).isna().all():
        raise InputError(
            "the paper's method works on service life, and no bridge has a year built; "
            "add a column year_built, or use the default method"
        )
    table = pd.DataFrame({"bridge": pd.factorize(rows["bridge_id"])[0]})
    table["start"] = _known_starts(rows, table["bridge"])
    table["is_out_of_date"] = life_start(rows) < table["start"]
    table["age_years"] = rows["year"] - table["start"]
    table["is_other_material"] = rows["is_concrete"] == 0 if "is_concrete" in rows else False
    table = table[rows["deck"].notna()]
    table = table.assign(grade=grades_of(rows["deck"].dropna(), inventory.scale, cuts))
    removed: dict[str, dict[str, int]] = {}

    def without(rule: str, is_removed: pd.Series) -> pd.DataFrame:
        kept = table[~is_removed]
        lost = table["bridge"].nunique() - kept["bridge"].nunique()
        removed[rule] = {"ratings": int(is_removed.sum()), "bridges": int(lost)}
        return kept

    def of_first_rating(is_so: pd.Series) -> pd.Series:
        return is_so.groupby(table["life"]).transform("first").astype(bool)

    table = without("not concrete", table["is_other_material"])
    table = without("no year built, or rated before it", table["start"].isna())
    # Until the rebuilding is entered, a rating may be the old deck's or the new one's.
    table = without("rebuilt, but not yet entered as such", table["is_out_of_date"])
    table = table.assign(life=(table[["bridge", "start"]].diff() != 0).any(axis=1).cumsum())
    # The paper's records begin with its bridges. A deck first seen later may have had any repair.
    table = without("first rated after 21 years", of_first_rating(table["age_years"] >= STEPS * STEP_YEARS))
    # Counted from the worst grade so far, so that a repair entered over two inspections is found too.
    is_repaired = table.groupby("life")["grade"].cummax() - table["grade"] >= _REPAIR_GRADES
    table = without("after a rise of two grades", is_repaired.groupby(table["life"]).cumsum() > 0)
    is_faulty = (table["age_years"] < STEP_YEARS) & (table["grade"] > _GRADE_C)
    table = without("below C when new", is_faulty.groupby(table["life"]).transform("any").astype(bool))
    return table[["bridge", "life", "age_years", "grade"]].reset_index(names="row"), removed
