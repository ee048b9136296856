import io
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deckwave.condition.inventory import GRADES, Inventory
from deckwave.condition.paper import comparison, fitting, grades, sequences
from deckwave.condition.paper.cleaning import clean
from deckwave.condition.paper.factors import design_factors
from deckwave.condition.paper.settings import CELLS, Settings
from deckwave.condition.paper.showing import draw_life, grade_table
from deckwave.condition.reading import read
from deckwave.errors import InputError
from deckwave.models.graph import model_bytes
from deckwave.models.session import open_session

CUTS = grades.DEFAULT_CUTS
TABLE_6 = np.array(
    [
        [0.814, 0.585, 0.548, 0.495, 0.453, 0.500, 0.441, 0.460, 0.330, 0.119, 0.130],
        [0.186, 0.359, 0.385, 0.428, 0.448, 0.419, 0.452, 0.457, 0.534, 0.502, 0.510],
        [0, 0.056, 0.065, 0.095, 0.095, 0.079, 0.102, 0.080, 0.128, 0.345, 0.328],
        [0, 0, 0, 0.002, 0.004, 0.002, 0.005, 0.003, 0.008, 0.034, 0.031],
        [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.001],
    ]
).T
TABLE_6_GRADES = [1.19, 1.47, 1.52, 1.58, 1.65, 1.58, 1.67, 1.63, 1.81, 2.30, 2.26]


def history(letters, **columns):
    """One bridge, built in 2000 unless told otherwise, and graded yearly from then."""
    levels = [np.nan if letter == "-" else float("EDCBA".index(letter)) for letter in letters]
    table = {"bridge_id": "b", "year": 2000 + np.arange(len(letters)), "deck": levels, "year_built": 2000.0}
    return Inventory(pd.DataFrame(table | columns), GRADES)


def simulated(bridges=200, years=range(2000, 2020)):
    """Decks that lose a rating in about six years where roads are salted, and in fifteen elsewhere."""
    random = np.random.default_rng(0)
    decks = pd.DataFrame(
        {
            "bridge_id": pd.Categorical([f"b{number:04}" for number in range(bridges)]),
            "year_built": random.integers(1996, 2019, bridges).astype(float),
            "salted": pd.Categorical(random.choice(["yes", "no"], bridges)),
            "width_m": random.uniform(6, 20, bridges),
        }
    )
    rows = decks.merge(pd.DataFrame({"year": years}), how="cross").query("year >= year_built")
    lost = (rows["year"] - rows["year_built"]) / np.where(rows["salted"] == "yes", 6, 15)
    rows = rows.assign(deck=(8.2 - lost + random.normal(0, 0.25, len(rows))).round().clip(0, 9))
    return Inventory(rows.reset_index(drop=True), factors=("salted",))


def in_onnx(fitted, encoded):
    return open_session(model_bytes(fitted.graph), "cpu").run({"factors": encoded})["grades"]


def test_smoothing_gives_the_papers_figure():
    assert grades.smoothed(2, 0.683) == pytest.approx([0, 0.16, 0.68, 0.16, 0], abs=0.005)
    assert grades.smoothed(0, 0.8) == pytest.approx([8 / 9, 1 / 9, 0, 0, 0])
    assert (grades.smoothed(range(5), 1) == np.eye(5)).all()


def test_table_6_but_for_its_misprinted_column():
    table = grade_table(TABLE_6)
    assert list(table.index) == [*"ABCDE", "Grade"]
    assert list(table.columns[(table.loc["Grade"] - TABLE_6_GRADES).abs() > 0.01]) == ["6-7"]


def test_grades_and_steps():
    assert grades.grades_of(range(10), "0-9", CUTS).tolist() == [4, 4, 4, 4, 4, 3, 2, 1, 0, 0]
    assert grades.grades_of(range(10), "0-9", (9, 7, 5, 3)).tolist() == [4, 4, 4, 3, 3, 2, 2, 1, 1, 0]
    assert grades.grades_of(range(5), "A-E", CUTS).tolist() == [4, 3, 2, 1, 0]
    assert grades.step_of([-1, 0, 1, 2, 19, 20, 95]).tolist() == [0, 0, 0, 1, 9, 10, 10]
    with pytest.raises(InputError, match="rating is missing"):
        grades.grades_of([7, np.nan], "0-9", CUTS)


def test_options_as_users_type_them():
    assert grades.parse_cuts(" 9, 7;5 3") == (9, 7, 5, 3)
    typed = ["68", "68.3 %", "80%", "0,95", "None", "100"]
    assert list(map(grades.parse_smoothing, typed)) == [0.683, 0.683, 0.8, 0.95, 1, 1]
    for text in ("", "8,7,6", "5,6,7,8", "8,8,6,5", "8,7,6,0", "10,7,6,5", "a,b,c,d"):
        with pytest.raises(InputError, match="four falling numbers"):
            grades.parse_cuts(text)
    with pytest.raises(InputError, match="68, 80, 95, none"):
        grades.parse_smoothing("50")
    for name, value in {"cell": "rnn", "size": 0, "smoothing": 68, "cuts": (1, 2), "epochs": 0}.items():
        with pytest.raises(InputError, match=name):
            Settings(**{name: value})


@given(st.lists(st.integers(0, 4), min_size=1), st.floats(0.5, 1), st.integers(0, 99))
def test_similarity_is_one_less_the_total_variation_and_skips_empty_steps(observed, share, seed):
    labels = grades.smoothed(observed, share)
    forecasts = np.random.default_rng(seed).dirichlet(np.ones(5), len(observed) + 1)
    expected = 1 - np.abs(forecasts[1:] - labels).sum(1).mean() / 2
    assert grades.similarity(forecasts, np.vstack([np.zeros(5), labels])) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("letters", "columns", "kept", "rule"),
    [
        ("ABABCB-C", {}, "ABABCBC", None),
        ("CCD", {}, "CCD", None),
        ("AAB", {"is_concrete": np.nan}, "AAB", None),
        ("AAB", {"is_concrete": 0.0}, "", "not concrete"),
        ("CAB", {"year_built": 2001.0}, "AB", "no year built, or rated before it"),
        ("BBC", {"year_built": 1979.0}, "BBC", None),
        ("BBC", {"year_built": 1978.0}, "", "first rated after 21 years"),
        ("ABC-ABC", {}, "ABC", "after a rise of two grades"),
        ("BCDCBB", {}, "BCDC", "after a rise of two grades"),
        ("BDDE", {}, "", "below C when new"),
    ],
)
def test_each_cleaning_rule(letters, columns, kept, rule):
    ratings, removed = clean(history(letters, **columns), CUTS)
    assert "".join("ABCDE"[grade] for grade in ratings["grade"]) == kept
    counts = {"ratings": len(letters.replace("-", "")) - len(kept), "bridges": int(not kept)}
    assert {name: n for name, n in removed.items() if n["ratings"]} == ({rule: counts} if rule else {})


@pytest.mark.parametrize(("entered", "ages"), [(0, [0, 1, 2]), (3, [0, 1, 2]), (5, [2])])
def test_rebuilding_starts_a_new_life_once_it_is_entered(entered, ages):
    rebuilt = np.where(np.arange(6) >= entered, 2003, np.nan)
    ratings, _ = clean(history("BCDAAB", year_rebuilt=rebuilt), CUTS)
    assert ratings.groupby("life")["age_years"].agg(list).tolist() == [[0, 1, 2], ages]


@given(
    st.lists(st.tuples(st.text("ABCDE", min_size=1, max_size=8), st.integers(0, 24)), min_size=1, max_size=4)
)
@settings(max_examples=25)
def test_cleaning_matches_a_plain_loop(bridges):
    expected, tables = [], []
    for number, (letters, first_age) in enumerate(bridges):
        tables.append(history(letters, bridge_id=f"b{number}", year_built=2000.0 - first_age).rows)
        kept = []
        for age, grade in enumerate(map("ABCDE".index, letters), first_age):
            if any(earlier - grade >= 2 for _, _, earlier in kept):
                break
            kept.append([number, age, grade])
        if first_age <= 21 and not any(age < 2 and grade > 2 for _, age, grade in kept):
            expected += kept
    ratings, _ = clean(Inventory(pd.concat(tables), GRADES), CUTS)
    assert ratings[["bridge", "age_years", "grade"]].to_numpy().tolist() == expected


def test_factors_say_nothing_of_condition():
    kept = ["year_built", "width_m", "wearing_surface", "Average humidity", "rebar_grade", "freeze_index"]
    others = ["deck", "superstructure", "inventory_rating_t", "posting", "inspection_interval_months", "year"]
    others += ["year_rebuilt", "HealthIndex", "Previous grade", "crack_width_mm", "age_years"]
    assert list(design_factors(pd.DataFrame(columns=kept + others))) == kept


def test_a_rating_under_another_name_is_left_out():
    rows = simulated().rows
    rows = rows.assign(
        note=rows["deck"].astype(str).astype("category"), q=rows["deck"] + rows["width_m"] / 50
    )
    decks, account = sequences.prepare(Inventory(rows), CUTS, 0)
    assert list(decks.factors) == ["year_built", "salted", "width_m"]
    assert account["factors_left_out"] == dict.fromkeys(["note", "q"], "restates the rating")


def test_a_large_inventory_is_sampled_and_no_bridge_is_in_two_parts(monkeypatch):
    monkeypatch.setattr(sequences, "MOST_BRIDGES", 100)
    decks, account = sequences.prepare(Inventory(simulated().rows.assign(year_rebuilt=2012.0)), CUTS, 0)
    parts = sequences.split(decks, 0)
    bridges = [set(part.bridges) for part in (parts.training, parts.validation, parts.test)]
    assert list(map(len, bridges)) == [80, 10, 10]
    assert len(set.union(*bridges)) == account["bridges_used"] == 100 < account["decks"]


def test_scores_of_sequences_match_the_plain_measures():
    decks, _ = sequences.prepare(simulated(years=[2019]), CUTS, 0)
    labels, forecasts = decks.labels(0.8), decks.age_only(0.8)
    assert decks.similarity(forecasts, 0.8) == pytest.approx(grades.similarity(forecasts, labels))
    assert decks.certain_similarity(0.8) == pytest.approx(grades.similarity(decks.shares, labels))
    assert decks.loss(np.full(5, 0.2), 0.8) == pytest.approx(np.log(5))


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("has_factors", [True, False])
@pytest.mark.deep
def test_onnx_equals_torch(cell, has_factors):
    rows = simulated(years=[2019]).rows
    rows = rows if has_factors else rows.drop(columns=["salted", "width_m"])
    fitted = fitting.fit(Inventory(rows), Settings(cell, epochs=15), device="cpu")
    encoded = fitted.encoder.encode(design_factors(rows))
    assert encoded.shape[1] == (4 if has_factors else 0)  # one year cannot tell the year built from age
    assert in_onnx(fitted, encoded).shape == (len(rows), 11, 5)
    np.testing.assert_allclose(in_onnx(fitted, encoded), fitted.predict(encoded), atol=1e-4)


@pytest.mark.parametrize("cell", ["lstm", "gru"])
@pytest.mark.deep
def test_plain_cells_equal_torchs_own(cell):
    import torch

    from deckwave.condition.paper.network import Network

    torch.manual_seed(0)
    ours, theirs = Network(cell, 3, 4), getattr(torch.nn, cell.upper())(3, 4, batch_first=True)
    weights = ours.from_factors.weight[:, :3], ours.from_state.weight
    biases = ours.from_factors.weight[:, 3], ours.from_state.bias
    theirs.load_state_dict(dict(zip(theirs.state_dict(), weights + biases, strict=True)))
    factors = torch.randn(6, 3)
    torch.testing.assert_close(ours(factors), ours.head(theirs(factors[:, None].expand(6, 11, 3))[0]))


@pytest.mark.deep
def test_it_learns_what_salt_does_to_a_deck_never_inspected():
    calls = []
    fitted = fitting.fit(simulated(), Settings(epochs=50), device="cpu", progress=lambda *c: calls.append(c))
    new = pd.DataFrame({"salted": ["yes", "no"], "year_built": 2000.0})
    salted, bare = grades.expected_grade(in_onnx(fitted, fitted.encoder.encode(design_factors(new))))
    assert salted[0] < 1.5 < 3.3 < salted[9]
    assert bare[9] < salted[9] - 1
    card = json.loads(json.dumps(fitted.card, allow_nan=False))
    assert card["held_out"]["loss"] < card["held_out"]["age_only_loss"]
    assert card["validation"]["loss"] == pytest.approx(min(card["losses"]["validation"]), abs=2e-4)
    assert calls[-1] == ("Training", 50, 50)
    assert [(one.code, one.values) for one in fitted.card["warnings"]] == [("few_decks", {"decks": 200})]


@pytest.mark.deep
def test_it_warns_of_ages_never_seen_and_of_no_skill():
    young = Inventory(simulated(400).rows.query("year - year_built < 18"))
    unseen, unskilled = fitting.fit(young, Settings(epochs=1), device="cpu").card["warnings"]
    assert "rated at 18-19, 20+ years" in unseen
    assert "no better than age alone" in unskilled


@pytest.mark.deep
def test_massachusetts_is_forecast_better_than_by_age_alone(condition_data):
    fitted = fitting.fit(read([condition_data / "MA_panel_2000_2016.csv.gz"]), Settings(), device="cpu")
    assert fitted.card["held_out"]["similarity"] > fitted.card["held_out"]["age_only_similarity"] > 0.65


@pytest.mark.deep
def test_grades_and_ratings_give_the_same_model():
    ratings = simulated()
    lettered = replace(
        ratings, rows=ratings.rows.assign(deck=ratings.rows["deck"].clip(4, 8) - 4), scale=GRADES
    )
    first, second = (fitting.fit(each, Settings(epochs=3), device="cpu") for each in (ratings, lettered))
    assert first.graph == second.graph


@pytest.mark.deep
def test_unusable_inventories_are_refused():
    rows = simulated().rows
    for table, cause in [
        (rows.drop(columns="year_built"), "no bridge has a year built"),
        (simulated(29).rows, "at least 30 bridges.* has 29;"),
        (rows.assign(year_built=1950.0), "first rated after 21 years: 200"),
        (rows.assign(deck=np.nan), "has 0;"),
        (rows[:0], "has 0;"),
    ]:
        with pytest.raises(InputError, match=cause):
            fitting.fit(Inventory(table), Settings())


@pytest.mark.deep
def test_ablations_change_one_setting_at_a_time():
    table = comparison.ablations(simulated(60), device="cpu", splits=2, epochs=2)
    assert table["cell"].tolist() == ["ln-lstm", "lstm", "gru", *["ln-lstm"] * 5]
    assert table["size"].tolist() == [5, 5, 5, 10, 16, 5, 5, 5]
    assert table["smoothing"].tolist() == [*[0.683] * 5, 0.8, 0.95, 1]
    assert table["loss"].nunique() == 8
    assert table["age_only_similarity"].nunique() == 4
    assert table["certain_similarity"].iloc[-1] == pytest.approx(1)


def test_the_plot_shows_the_table_and_keeps_a_title_as_text():
    figure = draw_life(TABLE_6, r"Pier $\oops$", pd.DataFrame({"age_years": [12, 40], "grade": [1, 2]}))
    figure.savefig(io.BytesIO())
    bars, line = figure.axes
    assert [bar.get_height() for bar in bars.patches] == pytest.approx(100 * TABLE_6.T.ravel())
    assert line.lines[0].get_ydata() == pytest.approx(grades.expected_grade(TABLE_6))
    assert line.lines[1].get_xydata().tolist() == [[6, 2], [10, 3]]


def test_importing_leaves_torch_alone():
    code = "import sys, deckwave.condition; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
