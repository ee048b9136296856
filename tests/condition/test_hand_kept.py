"""Tables kept by hand, and the doubts that a forecast from them must voice."""

from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

import deckwave as dw
from deckwave.condition.learning import chain_fit
from deckwave.condition.results.wording import bridge_sentence
from deckwave.errors import InputError


@pytest.fixture
def table(tmp_path):
    def write(*texts, **options):
        paths = [tmp_path / f"table{place}.csv" for place in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text.replace("|", "\n") + "\n")
        return dw.condition.read(paths, **options)

    return write


def column(inventory, name):
    return inventory.rows[name].astype(object).fillna(-1).tolist()


def warnings(inventory, model=None):
    return "\n".join((model or dw.condition.load("markov")).forecast(inventory).summary["warnings"])


@pytest.mark.parametrize("later_ids", [("", ""), ("P", "Q")])
def test_cells_written_once_hold_for_a_bridges_rows(table, later_ids):
    text = "Bridge,Year,Grade,Built,Salt|P,2018,A,1990,3|{},2022,D,,|Q,2018,B,1980,|{},2021,C,,"
    inventory = table(text.format(*later_ids))
    assert column(inventory, "bridge_id") == ["P", "P", "Q", "Q"]
    assert column(inventory, "year_built") == [1990, 1990, 1980, 1980]
    assert column(inventory, "salt") == [3, 3, -1, -1]


def test_a_forgotten_id_is_not_filled(table):
    inventory = table("Bridge,Year,Deck|" + "".join(f"B{n},2020,7|" for n in range(8)) + ",2021,2")
    assert inventory.reasons_left_out() == {"no bridge id": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Bridge,Date,Deck|P,2018-01-01,7|P,2102-01-01,5", "line 3: is rated in 2102"),
        ("Bridge,Built,Service life,Deck|P,1990,150,7", "rated in 2140.*Service life"),
        ("Bridge,Year,Deck|P,1965,7|Q,2004,5", "1965 under 'Year'.*Year built"),
        ("Bridge,Year,Inspected,Deck|P,2001,2022-01-01,7|Q,2004,2022-01-01,5", "Year built"),
        ("ID,Bridge,Year,Deck|1,P,2018,7|2,P,2020,6|3,Q,2018,6|4,Q,2020,6", "number the inspections"),
    ],
)
def test_doubtful_columns_are_refused(table, text, message):
    with pytest.raises(InputError, match=message):
        table(text)


def test_a_planned_inspection_does_not_move_the_forecasts_start(table):
    assert column(table("Bridge,Date,Deck|P,2018-01-01,7|Q,2150-01-01,"), "year") == [2018, 2018]


@pytest.mark.parametrize(
    "text",
    [
        "Bridge,Span,Year,Deck|P,1,2020,3|P,2,2020,7",
        "Bridge,Element,Year,Rating|P,Deck,2020,3|P,Pier,2020,2",
        "Bridge,Year,Current rating,Previous rating|P,2020,3,7",
    ],
)
def test_the_rating_is_the_decks_at_its_worst(table, text):
    assert column(table(text), "deck") == [3]


def test_an_age_that_never_grows_is_todays(table):
    assert column(table("Bridge,Year,Age,Deck|P,2010,30,7|P,2020,30,6"), "year_built") == [1990, 1990]


def test_units_in_cells(table):
    inventory = table(
        "Bridge,Year,Deck,Width,Length,Humidity (%)|1m,2020,7,10 ft,100',60.5%|2m,2020,7,,50',70%"
    )
    assert column(inventory, "bridge_id") == ["1m", "2m"]
    assert column(inventory, "deck_area_m2") == pytest.approx([92.903, -1], rel=1e-4)
    assert column(inventory, "humidity_percent") == [60.5, 70]


def test_bridges_not_yet_inspected_this_year_are_still_forecast(table):
    model, head = dw.condition.load("markov"), "Bridge,Year,Deck|"
    past = "|".join(f"B{n},{year},6" for n in range(30) for year in range(2010, 2024))
    assert model.forecast(table(f"{head}{past}|B0,2024,6")).summary["bridges"] == 30
    assert model.forecast(table(f"{head}P,2022,4", f"{head}Q,2023,7")).summary["bridges"] == 2
    all_but_one = "|".join(f"B{n},2024,6" for n in range(29))
    assert "1 bridge had no usable row" in warnings(table(f"{head}{past}|{all_but_one}"))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["Bridge,Year,Deck|P,2020,7|Q,2020,7|R,2020,7|P,2022,4-"], "line 5: '4-' is no rating"),
        (["Bridge,Year,Deck|P,2020,7|P,lost,4"], "line 3: '4' has no readable year"),
        (["Bridge,Year,Deck|P,2018,3|P,2020,N|Q,2020,7"], "line 3: 'N' says that a rated deck has gone"),
        (["Bridge,Year,Deck|P,2020,7|Q,2020,0"], "line 3: '0' is taken for a failed deck"),
        (["Bridge,Year,Deck,Year rebuilt|P,2018,3,2021|Q,2022,7,"], "P: built or rebuilt since"),
        (["Bridge,Year,Deck|P,2020,7", "Bridge,Year,Deck|P-1,2022,7"], "counted twice"),
    ],
)
def test_doubts_are_voiced(table, texts, message):
    assert message in warnings(table(*texts))


def test_a_model_of_few_sound_bridges_says_so():
    inventory = dw.condition.simulate(40, 6)
    sound = replace(inventory, rows=inventory.rows.assign(deck=7.0))
    said = warnings(sound, dw.condition.train(sound, method="markov"))
    assert "too few were rated twice" in said
    assert "poor ratings" in said
    assert "poor ratings" not in warnings(sound)


def test_a_model_of_one_state_warns_in_another(monkeypatch):
    monkeypatch.setattr(chain_fit, "MEMBERS", 1)
    inventory = dw.condition.simulate(30, 3)

    def placed(state):
        districts = [f"{state}-{row % 2}" for row in range(len(inventory.rows))]
        return replace(inventory, rows=inventory.rows.assign(state=state, district=districts))

    model = dw.condition.train(placed("02"))
    assert "not in the model's state" in warnings(placed("54"), model)
    assert "not in the model's state" not in warnings(placed("02"), model)


def test_sentences_and_the_workbooks_notes(table, tmp_path):
    forecast = dw.condition.load("markov").forecast(table("Bridge,Year,Deck|P,2020,9|Q,2020,N"))
    row = forecast.ranking.iloc[0]
    assert "not likely within 30 years" in bridge_sentence(row, forecast.summary)
    overdue = pd.Series({**row, "years_to_poor": 0.0})
    assert "poor already" in bridge_sentence(overdue, forecast.summary)
    forecast.save(tmp_path / "out")
    assert ("1 row left out: no deck",) in openpyxl.load_workbook(tmp_path / "out/ranking.xlsx")[
        "Notes"
    ].values


def test_an_agencys_d_is_poor_under_the_shipped_paper_model(table):
    model = dw.condition.load("paper-lstm")
    assert model.forecast(table("Bridge,Year,Grade|P,2020,D|Q,2020,C")).summary["poor_now"] == 1
    assert model.forecast(table("Bridge,Year,Deck|P,2020,5|Q,2020,6")).summary["poor_now"] == 0


def test_a_sparse_column_is_not_spread(table):
    inventory = table("Bridge,Year,Deck,Leaks|P,2022,4,2|P,2018,7,|Q,2022,7,|R,2022,7,")
    assert column(inventory, "leaks") == [-1, 2, -1, -1]


def test_grades_numbered_from_one_are_refused(table):
    with pytest.raises(InputError, match="no value above 5"):
        table("Bridge,Year,Deck" + "".join(f"|B{n},2020,{1 + n % 5}" for n in range(40)))
    assert len(table("Bridge,Year,Deck" + "".join(f"|B{n},2020,{3 + n % 3}" for n in range(40))).rows) == 40


@pytest.mark.parametrize("year", [2021, 2024])
def test_a_lone_late_year_is_pointed_out(table, year):
    text = "Bridge,Year,Deck" + "".join(f"|B{n},2020,7" for n in range(60)) + f"|Z,{year},7"
    assert ("only Z has that year" in warnings(table(text))) == (year == 2024)


def test_paths_serve_as_an_inventory_and_ties_go_by_rating(tmp_path):
    path = tmp_path / "grades.csv"
    path.write_text("Bridge,Year,Year built,Grade\nP,2020,1980,A\nQ,2020,1980,C\nR,2020,1980,B\n")
    assert dw.condition.load("paper-lstm").forecast(path).ranking["bridge_id"].tolist() == ["Q", "R", "P"]
    with pytest.raises(InputError, match="to_csv"):
        dw.condition.train(pd.read_csv(path))
