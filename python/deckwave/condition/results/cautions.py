"""What a user should know before trusting a forecast."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from deckwave.condition.methods import history
from deckwave.condition.methods.history import MOST_YEARS, STEPS
from deckwave.condition.methods.model import AGE_ONLY, DO_NOTHING, PAPER, Model
from deckwave.condition.scale import Scale
from deckwave.errors import first_few
from deckwave.phrases import counted

_SAMPLE, _FEWEST_POOR = 20_000, 10


def about_the_inventory(gone: int, cuts: tuple[int, ...], scale: Scale) -> Iterator[str]:
    if gone:
        yield f"{counted(gone, 'bridge')} had no usable row in the latest year's list, and got no forecast"
    if cuts:
        poor = " and ".join(map(scale.label, reversed(range(scale.poor_levels))))
        yield f"the model's grades A to D begin at the ratings {', '.join(map(str, cuts))}; poor is {poor}"


def about_the_start(table: pd.DataFrame, base_year: int) -> Iterator[str]:
    latest = table["bridge_id"][table["year"] == base_year]
    if len(latest) < len(table) / 50 and base_year - table["year"][table["year"] < base_year].max() > 1:
        yield f"every forecast starts in {base_year}, though only {first_few(latest)} has that year; check it"


def about_the_training(model: Model) -> Iterator[str]:
    card = model.describe()
    yield from card.get("warnings", ())
    if "held_out" in card and not card["held_out"]:
        yield (
            f"the model learnt from {card['trained_on']['bridges']:,} bridges, and too few were rated twice to "
            "hold some out; test its method with: deckwave condition evaluate"
        )
    ageless = pd.DataFrame({"deck": [float("nan")], "deck_age": float("nan")})
    poor_share = model._starting_chances(ageless)[0, : model.scale.poor_levels].sum()
    if poor_share * card["trained_on"]["ratings"] < _FEWEST_POOR:
        yield f"the model learnt from under {_FEWEST_POOR} poor ratings, so its chances of poor are a guess"


def about_the_method(model: Model, years: int, scenario: str) -> Iterator[str]:
    card = model.describe()
    yield from (*card.get("limits", ()), *about_the_training(model))
    if (followed := card["trained_on"].get("years_followed")) and years > followed:
        yield f"a horizon of {years} years outruns the training data, which follow a bridge for {followed}"
    if model.method in (PAPER, AGE_ONLY):
        yield f"the {model.method} method goes by age, and does not start from a deck's own rating"
    if model.method == PAPER:
        yield "it learns only from decks that were not repaired, and treats all ages from 20 years alike"
    elif scenario == DO_NOTHING:
        yield "do-nothing is the model without its repairs; no records show decks left alone, so it is untested"


def about_the_bridges(model: Model, table: pd.DataFrame, base_year: int) -> Iterator[str]:
    if model.method in (PAPER, AGE_ONLY) and (ageless := table["deck_age"].isna().sum()):
        yield f"{counted(ageless, 'bridge')} had no year built, and got a forecast that does not change with time"
    if (oldest := model.describe().get("oldest_age_years")) and (older := (table["deck_age"] > oldest).sum()):
        yield f"the model learnt from decks of {oldest:g} years at most; older than that: {counted(older, 'deck')}"
    if model.method != PAPER and (unrated := table["deck"].isna().sum()):
        yield f"never inspected, and started from the ratings usual at that age: {counted(unrated, 'bridge')}"
    if stale := (base_year - table["year"] > STEPS - MOST_YEARS).sum():
        yield f"last rated over ten years ago: {counted(stale, 'bridge')}; a forecast stops changing {STEPS} years on"
    if "is_concrete" in table and (others := (table["is_concrete"] == 0).sum()):
        yield f"not concrete, as marked in ranking.csv: {counted(others, 'deck')}"
    encoder, sample = model._encoder, table.sample(min(len(table), _SAMPLE), random_state=0)
    if "state" in encoder.factors and (unseen := encoder.unusable(table, "state").sum()):
        yield f"in no state that the model knows, and given the mean of its states: {counted(unseen, 'bridge')}"
    # A model of one state has no such factor, but its districts and counties begin with the state's code.
    places = [encoder.factors.get(name, {}).get("categories", ()) for name in ("district", "county")]
    states = {place[:2] for names in places for place in names if place[2:3] == "-"}
    is_of_one_state = states and "state" in table and "state" not in encoder.factors
    if is_of_one_state and (strangers := (table["state"].notna() & ~table["state"].isin(states)).sum()):
        yield f"not in the model's state: {counted(strangers, 'bridge')}; states differ widely, so refit it"
    given = [name for name in encoder.factors if name not in (*history.HISTORY, *history.DERIVED, "state")]
    if lacking := [name for name in given if encoder.unusable(sample, name).mean() > 0.5]:
        who = "most bridges lack" if len(table) > 1 else "the bridge lacks"
        yield f"{who} a known value for {first_few(lacking, 6)}; these count as ordinary"
