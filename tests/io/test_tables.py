"""The rules that every kind of table shares."""

import subprocess
import sys

import numpy as np
import pytest

import deckwave as dw
from deckwave.errors import InputError
from deckwave.io.tables import dates, headings
from deckwave.io.tables.cells import split_lines
from deckwave.io.tables.numbers import Notation, is_number, telling_cells


@pytest.mark.parametrize(
    ("text", "separator"),
    [
        ("a,b\n1,2", ","),
        ("Bridge 7, north\nChecked, twice\nand, again\nand, more\na;b\n1,5;2,5\n1,6;2,6\n1,7;2,7\n1,8;2,8", ";"),
        ("1,5\t2,5\n1,6\t2,6", "\t"),
        ("a|b\n1|2", "|"),
        ("a,\tb\n1,\t2", ","),
        ('"a";"b, c"\n"1";"2"', ";"),
        ("a\n1", ","),
    ],
)  # fmt: skip
def test_the_separator_that_splits_cleanly_wins(text, separator):
    assert split_lines(text.splitlines(), lambda rows: 1)[0] == separator


def test_the_expected_headings_outweigh_a_separator_inside_cells():
    lines = ["file,flags", "a.npy,weak;late", "b.npy,weak;late"]
    assert split_lines(lines, lambda rows: "file" in rows[0])[0] == ","


def numbers(cells, separator, beside=(), **options):
    def refuse(row, cause):
        return InputError(f"{cells[row]} {cause}")

    return Notation.of([cells, beside], separator).read(cells, refuse, **options)


@pytest.mark.parametrize(
    ("cell", "separator", "beside", "value"),
    [
        ("1,200", ",", [], 1200),
        ("1.200", ",", [], 1.2),
        ("1,200", ";", ["0,3"], 1.2),
        ("1.200", ";", ["0,3"], 1200),
        ("1 200,5", ";", [], 1200.5),
        ("1'200.5", "\t", [], 1200.5),
        ("\N{MINUS SIGN}1,5e2", "", [], -150),
    ],
)
def test_numbers(cell, separator, beside, value):
    assert is_number(cell)
    np.testing.assert_array_equal(numbers([cell, "", "n/a"], separator, beside), [value, np.nan, np.nan])


@pytest.mark.parametrize("cell", ["13.03.2024", "1,2,3", "inf", "1_0", "one"])
def test_text_is_refused_or_skipped(cell):
    assert not is_number(cell)
    assert np.isnan(numbers([cell], ",", skip_text=True)).all()
    with pytest.raises(InputError, match="is not a number"):
        numbers([cell], ",")


def test_a_mark_in_doubt_is_refused_even_where_text_is_skipped():
    assert telling_cells([["12.2019", "1.200", "A1.5"], ["0,300"]]) == ["0,300"]
    with pytest.raises(InputError, match="decimals or thousands"):
        numbers(["1.200"], ";", skip_text=True)


def test_headings():
    assert headings.same(" Ｗidth  MM") == headings.same("widthmm")  # noqa: RUF001
    assert headings.key("X (ft)") == "xft"
    assert headings.words("yearBuilt") == headings.words("YEAR_BUILT") == "year built"


@pytest.mark.parametrize(("digits", "year"), [("68", 2068), ("69", 1969), ("00", 2000)])
def test_a_two_digit_year_has_one_meaning(digits, year):
    assert (
        dates.full_year(digits)
        == dates.index(dates.parse([f"31/12/{digits}"], "dmy").clock_s).year[0]
        == year
    )


FEDERAL = "STATE_CODE_001,STRUCTURE_NUMBER_008,FACILITY_CARRIED_007,DECK_COND_058\n72,1,'CAÑO',7\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_federal_file_keeps_its_accents_and_the_year_of_its_name(write, encoding):
    rows = dw.condition.read(write(FEDERAL.encode(encoding), "PR69.txt")).rows
    assert rows[["name", "year"]].to_numpy().tolist() == [["CAÑO", 1969]]


def test_reading_cells_loads_no_pandas():
    program = "import sys, deckwave.io.tables.table; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
