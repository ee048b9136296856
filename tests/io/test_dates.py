from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deckwave.errors import InputError
from deckwave.io.tables import dates


def parsed(cells, order=None):
    return list(dates.index(dates.parse(cells, order).clock_s))


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-15 14:30",
        "2024-03-15T14:30:00.000",
        "2024/3/15 2:30 PM",
        "2024. 3. 15. 14:30",
        "15.03.2024 14.30.00",
        "15/03/2024 14h30",
        "3/15/24 2:30:00\u202fp.m.",
        "03.15.24 02:30:00 odp.",
        "14:30 15/03/2024",
        "15-MAR-2024 14:30",
        "15. März 2024, 14:30",
        "Friday, March 15th, 2024 at 2:30 pm",
        "Fri Mar 15 14:30:00 2024",
        "20240315143000",
        "20240315T143000",
        "45366.6041666667",
        "45366,6041666667",
        "1710513000",
        "1710513000000",
    ],
)
def test_each_spelling_gives_the_same_time(cell):
    assert parsed([cell, "", "total"]) == [pd.Timestamp("2024-03-15 14:30"), pd.NaT, pd.NaT]
    assert dates.is_date(cell, numbers=True)


@pytest.mark.parametrize("cell", ["", "12.5", "45366", "1,234.5", "v.2.0.3", "14:30", "Channel 1", "2024.5"])
def test_other_cells_are_no_dates(cell):
    assert not dates.is_date(cell)


def test_both_ends_of_the_clock():
    times = parsed(["2024-03-15 12:05 AM", "2024-03-15 12:05 PM", "2024-03-15 24:00", "2024-03-15 25:00"])
    assert times == list(pd.to_datetime(["2024-03-15 00:05", "2024-03-15 12:05", "2024-03-16 00:00", None]))


def test_offsets_stay_apart_from_the_clock():
    times = dates.parse(
        [f"2024-03-15 14:30{zone}" for zone in ("Z", "+05:30", " -0400", " CEST", " GMT+2", "")]
    )
    np.testing.assert_array_equal(times.offset_s / 3600, [0, 5.5, -4, 2, 2, np.nan])
    assert np.ptp(times.clock_s) == 0


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d.%m.%y %H:%M", "%y-%m-%d %H:%M"])
def test_even_spacing_across_midnight_settles_the_order(form):
    times = pd.date_range("2021-04-08 20:00", periods=30, freq="h")
    assert parsed(list(times.strftime(form))) == list(times)


def test_rising_dates_settle_the_order():
    assert parsed(["05/01/2024", "12/01/2024", "02/02/2024"])[0] == pd.Timestamp("2024-01-05")


def test_daily_or_monthly_is_asked_about():
    cells = [f"01/{n:02}/2024" for n in range(1, 13)]
    with pytest.raises(InputError, match=r"row 2: '01/02/2024'.*--date-order dmy or --date-order mdy"):
        dates.parse(cells)
    assert parsed(cells, "dmy")[-1] == pd.Timestamp("2024-12-01")
    assert parsed(cells, "mdy")[-1] == pd.Timestamp("2024-01-12")


@pytest.mark.parametrize("order", [None, "dmy"])
def test_mixed_orders_are_refused(order):
    with pytest.raises(InputError, match="row 3: '01/15/2024'"):
        dates.parse(["13/01/2024", "14/01/2024", "01/15/2024"], order)


def test_dates_half_converted_by_a_spreadsheet_are_refused():
    days = pd.date_range("2024-01-01", periods=90)
    with pytest.raises(InputError, match="swapped"):
        dates.parse([f"{day:%Y-%d-%m}" if day.day <= 12 else f"{day:%d/%m/%Y}" for day in days])
    assert parsed([f"{day:%Y-%m-%d}" if day.day <= 12 else f"{day:%d/%m/%Y}" for day in days]) == list(days)


def test_unknown_options_are_named():
    with pytest.raises(InputError, match="--timezone"):
        dates.zone("Mars/Olympus")
    with pytest.raises(InputError, match="--date-order"):
        dates.parse([], "ydm")


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.dates(datetime(2000, 1, 1).date(), datetime(2030, 1, 1).date()),
    st.lists(st.integers(1, 40 * 24), min_size=1, max_size=30),
    st.sampled_from([("%d/%m/%Y", "dmy"), ("%m/%d/%Y", "mdy"), ("%d.%m.%y", "dmy"), ("%m-%d-%y", "mdy")]),
)
def test_a_rising_column_is_read_rightly_or_asked_about(start, gaps_h, form):
    times = [pd.Timestamp(start) + timedelta(hours=int(hours)) for hours in np.cumsum(gaps_h)]
    cells = [time.strftime(f"{form[0]} %H:%M") for time in times]
    assert parsed(cells, form[1]) == times
    try:
        outcome = parsed(cells) == times
    except InputError as error:
        outcome = f"--date-order {form[1]}" in str(error)
    assert outcome


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.text("0123456789-/.: +eTpmZé\n", max_size=25), max_size=4))
def test_any_text_gives_times_or_a_message(cells):
    try:
        assert len(parsed(cells, "dmy")) == len(cells)
    except InputError:
        assert cells
