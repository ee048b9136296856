"""The deck-condition figures: the two held-out tests, and the shipped recipe with each state held out."""

import sys
from dataclasses import replace

import pandas as pd

import deckwave as dw
from benchmarks.data import SHARED
from deckwave.condition.learning.evaluation import score
from deckwave.condition.learning.fitting import Recipe
from deckwave.condition.learning.trials import Trial, questions
from deckwave.condition.methods import history

MASSACHUSETTS_CODE = "25"
STATES = {
    "Massachusetts": ["MA_panel_2000_2016.csv.gz"],
    "West Virginia": ["WV10.txt.gz", "WV22.txt.gz"],
    "Arizona": ["AZ19.txt.gz", "AZ22.txt.gz"],
    "Alaska": ["AK19.txt.gz", "AK22.txt.gz"],
}


def read(names):
    return dw.condition.read([SHARED / "condition" / name for name in names])


def portable(states):
    """Return the states' bridges without what would not carry over to another state: own factors and small places."""
    inventory = read([name for state in states for name in STATES[state]])
    rows = inventory.rows.drop(columns=["district", "county", *inventory.factors], errors="ignore")
    state = rows["state"].astype(object).fillna(MASSACHUSETTS_CODE).astype("category")  # the panel names none
    return replace(inventory, rows=rows.assign(state=state), factors=())


def massachusetts():
    """Return the panel to 2012, and its 2012 rows with the best 2022 rating among the ids that begin with theirs."""
    panel, later = read(STATES["Massachusetts"]).through(2012), read(["MA22.txt.gz"]).rows
    truth = later.groupby(later["bridge_id"].astype(str).str[3:9])["deck"].max()
    rows = panel.rows
    tested = history.with_history(rows, rows.index[(rows["year"] == 2012) & rows["deck"].notna()].to_numpy())
    tested = tested.assign(years_ahead=10, truth=tested["bridge_id"].astype(str).map(truth))
    return Trial(panel, tested.dropna(subset="truth"))


def states_held_out(method="hazard"):
    """Return each state's scores from a model of the others. Its baselines come from the others too."""
    tables = {}
    for state, names in STATES.items():
        tested = (
            massachusetts().tested if state == "Massachusetts" else questions(read(names).rows, None, None)
        )
        summary = score(
            [Trial(portable([other for other in STATES if other != state]), tested)], Recipe(method)
        ).summary
        tables[state] = {
            "bridges": summary["bridges"],
            "years_ahead": summary["years_ahead"][1],
            **summary["scores"][0],
            "markov_rps": next(row["rps"] for row in summary["scores"] if row["method"] == "markov"),
        }
    return tables


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 1):
        for name, result in {
            "Massachusetts, trained to 2012, forecasting 2022": score(
                [massachusetts()], Recipe("hazard", seed=seed)
            ),
            "West Virginia, five folds by bridge": dw.condition.evaluate(
                read(STATES["West Virginia"]), seed=seed
            ),
        }.items():
            print(
                f"{name}: {result.summary['bridges']} bridges, seed {seed}",
                result.scores.to_string(index=False),
                sep="\n",
            )
    print("Each state held out:", pd.DataFrame(states_held_out()).T.to_string(), sep="\n")
