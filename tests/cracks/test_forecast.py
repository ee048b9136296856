import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import deckwave as dw
from benchmarks.crack_accuracy import DAY, answers, crossing_trial, simulated_gauge, window_verdicts
from deckwave.cracks.results.limits import limit_mm


def simulated(days=500, rate=0.05, **options):
    table = dw.cracks.simulate(days, growth_mm_per_year=rate, **options)
    return table, ((table.index - table.index[0]) / DAY).to_numpy()


def real(crack_data, name):
    return dw.cracks.read(crack_data / "series" / f"{name}.csv")[0]


def test_growth_is_claimed_on_house_old(crack_data):
    facts = answers(real(crack_data, "house_old"))
    assert facts["verdict"] == "growing"
    assert 0.07 < facts["growth_mm_per_year"] < 0.13


def test_no_window_of_a_seasonal_crack_is_called_growing(crack_data):
    verdicts = window_verdicts(real(crack_data, "zasavje"), 30)
    assert len(verdicts) > 12
    assert set(verdicts) == {"too early to tell"}


def test_breznos_step_is_found(crack_data):
    (step,) = answers(real(crack_data, "brezno"))["steps"]
    assert step["date"] in ("2022-03-13", "2022-03-14")
    assert (step["kind"], step["size_mm"]) == ("step", pytest.approx(-0.3, abs=0.06))


@pytest.mark.parametrize("start", ["2023-02-01", "2023-08-01"])
def test_fast_opening_raises_the_alarm_in_90_days(start):
    facts = answers(simulated_gauge(simulated(90, 0.4, start=start)[0]), "8mo")
    assert facts["verdict"] == "growing"
    assert "cannot be told from season" in facts["warnings"][0]
    assert [notice.code for notice in facts["warnings"]] == ["under_a_year", "long_horizon"]
    assert answers(simulated_gauge(simulated(90, 0.0, start=start)[0]))["verdict"] == "too early to tell"


def test_the_range_holds_simulated_crossings():
    trials = pd.DataFrame(crossing_trial(seed, 400, 600) for seed in range(8))
    assert (trials["width early"] | trials["width late"]).sum() <= 2
    assert trials["rate held"].sum() >= 7


@pytest.mark.parametrize(
    ("start_mm", "jump_mm", "kind"), [(0.1, 0.15, "step"), (77.0, -77.03, "reset"), (30, -12.0, "reset")]
)
def test_a_jump_is_not_growth(start_mm, jump_mm, kind):
    table, days = simulated(start_mm=start_mm)
    table["width_mm"] += jump_mm * (days >= 250.4)
    result = dw.cracks.fit(simulated_gauge(table)).forecast(30, initial_width=0.1)
    facts = result.summary["gauges"][0]
    assert [(step["kind"], step["size_mm"]) for step in facts["steps"]] == [
        (kind, pytest.approx(jump_mm, abs=0.012))
    ]
    assert facts["growth_mm_per_year"] == pytest.approx(0.05, abs=0.015)
    true_mm = (
        table["width_mm"].iloc[-80:].mean() - table["width_mm"].iloc[0] + 0.1 - jump_mm * (kind == "reset")
    )
    assert result.table["width_mm"].iloc[10] == pytest.approx(true_mm, abs=0.025)


def test_a_stated_reset_moves_the_limit_with_the_gauge():
    table, days = simulated()
    table["width_mm"] += 2 * (days >= 250)
    result = dw.cracks.fit(simulated_gauge(table), resets=["2023-09-08"]).forecast(limit=0.5)
    limit = result.summary["gauges"][0]["limit"]
    assert (limit["past_it_now"], limit["likely_date"]) == (False, "not within the horizon")
    assert limit["on_forecast_scale_mm"] == pytest.approx(2.5, abs=0.01)


def test_repeated_steps_are_opening():
    table, days = simulated(rate=0)
    table["width_mm"] += 0.06 * (days // 110)
    result = dw.cracks.fit(simulated_gauge(table)).forecast("2y")
    assert result.ranking["verdict"][0] == "opening in steps"
    assert result.table["width_mm"].iloc[-1] > table["width_mm"].iloc[-80:].mean() + 0.1


def test_a_change_of_rate_is_found_and_followed():
    table, days = simulated(600, 0.0)
    table["width_mm"] += 0.3 * np.maximum(days - 480, 0) / 365.25
    facts = answers(simulated_gauge(table))
    (change,) = facts["rate_changes"]
    assert abs(pd.Timestamp(change["date"]) - table.index[0] - 480 * DAY) < 15 * DAY
    assert (facts["verdict"], facts["growth_mm_per_year"]) == ("growing", pytest.approx(0.3, abs=0.05))


def by_hand(days, every, rate=0.0, start="2021-01-15"):
    """Return days, and a gauge's width and temperature on them. It swings 0.04 mm either side of zero."""
    random, day = np.random.default_rng(0), np.arange(0, days, every)
    cold = np.cos(2 * np.pi * day / 365.25) + random.normal(0, 0.2, len(day))
    times = pd.Timestamp(start) + day * DAY
    width_mm = 0.04 * cold + rate * day / 365.25 + random.normal(0, 0.002, len(day))
    return day, pd.Series(width_mm, times), pd.Series(12 - 10 * cold, times)


def kinds(facts):
    return [step["kind"] for step in facts["steps"]]


def test_an_opening_that_lands_on_zero_is_not_hidden_as_a_reset():
    day, width_mm, temperature_c = by_hand(900, 7)
    width_mm -= 0.04
    width_mm -= width_mm[day == 546].item() * (day >= 546)
    assert kinds(answers(dw.cracks.Gauge("g", width_mm, temperature_c))) == ["step"]


@pytest.mark.parametrize("outage_days", [0, 160])
def test_zeroing_is_found_whatever_growth_follows_it(outage_days):
    day, width_mm, temperature_c = by_hand(1500, 7, 0.2)
    width_mm -= width_mm[day == 350].item() * (day >= 350)
    kept = (day < 350) | (day >= 350 + outage_days)
    assert kinds(answers(dw.cracks.Gauge("g", width_mm[kept], temperature_c))) == ["reset"]


def test_a_stated_reset_may_be_days_out_and_an_unused_one_is_named():
    day, width_mm, temperature_c = by_hand(400, 1)
    gauge = dw.cracks.Gauge("g", width_mm + 0.5 * (day >= 200), temperature_c)
    facts = dw.cracks.fit(gauge, resets=["2021-07-31", "2019-01-01"]).forecast(30).summary["gauges"][0]
    assert [(step["kind"], step["date"]) for step in facts["steps"]] == [("reset", "2021-08-03")]
    assert any("2019-01-01 is not used" in warning for warning in facts["warnings"])


def test_growth_that_stopped_is_remembered_and_may_return():
    day, width_mm, temperature_c = by_hand(900, 7)
    gauge = dw.cracks.Gauge("g", width_mm + 0.3 * np.minimum(day, 500) / 365.25, temperature_c)
    result = dw.cracks.fit(gauge).forecast()
    assert result.ranking["verdict"][0] == "grew, and has slowed"
    assert result.table.eval("upper_mm - width_mm").iloc[-1] > 0.1


@pytest.mark.parametrize("wrong_day", [0, 150])
def test_one_misreading_among_ten_does_not_set_the_forecast(wrong_day):
    day, width_mm, _ = by_hand(300, 30)
    fitted = dw.cracks.fit(dw.cracks.Gauge("g", width_mm + 2 * (day == wrong_day)))
    facts = fitted.forecast(90, initial_width=0.2, limit=0.8).summary["gauges"][0]
    assert facts["limit"]["chance"] < 0.05
    assert any("from the first reading" in warning for warning in facts["warnings"]) == (wrong_day == 0)


def test_a_driver_explains_what_would_pass_for_movement():
    table, days = simulated(400, 0.0)
    water_m = pd.Series(days / 100 + np.sin(days / 7), table.index)
    width_mm = table["width_mm"] + 0.03 * water_m
    facts = answers(dw.cracks.Gauge("dam", width_mm, table["temperature_c"], {"water": water_m}))
    assert facts["mm_per_unit_of_driver"] == pytest.approx({"temperature": -0.003, "water": 0.03}, rel=0.2)
    assert facts["verdict"] == "no growth shown"


def test_gaps_and_part_days_invent_nothing():
    table, days = simulated(mm_per_c=-0.01)
    whole = dw.cracks.fit(simulated_gauge(table)).forecast(30)
    kept = ((days < 150) | (days > 260)) & (days < 499.3)
    holed = dw.cracks.fit(simulated_gauge(table[kept])).forecast(30)
    assert holed.summary["gauges"][0]["days_read"] == 390
    assert not holed.summary["gauges"][0]["steps"]
    np.testing.assert_allclose(holed.table["width_mm"], whole.table["width_mm"], atol=0.015)


@pytest.mark.parametrize("division_mm", [0, 0.05])
def test_exact_and_coarsely_read_lines(division_mm):
    width_mm = pd.Series(0.2 + 0.004 * np.arange(80), pd.date_range("2021-01-04", periods=80, freq="7D"))
    width_mm = (width_mm / division_mm).round() * division_mm if division_mm else width_mm
    facts = answers(dw.cracks.Gauge("card", width_mm))
    assert (facts["verdict"], facts["steps"]) == ("growing", [])
    assert facts["growth_mm_per_year"] == pytest.approx(0.209, abs=0.02)


@pytest.mark.parametrize(
    ("text", "width_mm"),
    [
        ("0,3mm", 0.3),
        ("300 µm", 0.3),
        ("0.012in", 0.3048),
        ("-0.1mm", -0.1),
        ("ACI 224R de-icing", 0.18),
        ("Eurocode2:XD1", 0.3),
    ],
)
def test_limits_as_typed(text, width_mm):
    assert limit_mm(text) == pytest.approx(width_mm)


@pytest.fixture
def logger(tmp_path):
    fast, slow = (simulated(400, rate, seed=seed)[0] for seed, rate in enumerate((0.15, 0.0)))
    table = pd.DataFrame(
        {"slow_mm": slow["width_mm"], "=fast_mm": fast["width_mm"], "stuck_mm": 0.2, "dead_mm": np.nan}
    )
    table.assign(temperature_c=fast["temperature_c"]).to_csv(tmp_path / "logger.csv")
    return tmp_path / "logger.csv"


def test_the_command_ranks_gauges_and_survives_a_bad_file(run, logger, tmp_path):
    (tmp_path / "bad.csv").write_text("nothing here\n")
    out = tmp_path / "out"
    done = run(
        "cracks",
        "forecast",
        logger,
        tmp_path / "bad.csv",
        "-o",
        out,
        "--limit",
        "0.4mm",
        "--by",
        "2025-06-01",
        "--json",
    )
    assert done.status == 3
    assert "bad.csv" in done.err
    assert json.loads(done.out) == json.loads((out / "summary.json").read_text())
    ranking, table = pd.read_csv(out / "ranking.csv"), pd.read_csv(out / "forecast.csv")
    assert list(ranking["verdict"]) == ["growing", "no growth shown", "not forecast", "not forecast"]
    assert ranking["gauge"][0].startswith("'=")
    assert ranking["chance"][0] > 0.9 > 0.1 > ranking["chance"][1]
    assert ranking["earliest_date"][0] < ranking["likely_date"][0] < "2025-03"
    assert list(table)[:4] == ["time", "width_mm", "lower_mm", "upper_mm"]
    assert table["time"].iloc[[0, -1]].tolist() == ["2024-02-05", "2025-06-01"]
    assert table.eval("lower_mm < width_mm < upper_mm").all()
    assert (out / "forecast.png").stat().st_size > 20_000


def test_the_papers_line_has_a_date_and_no_chance(logger):
    result = dw.cracks.fit(dw.cracks.read(logger, column="=fast_mm"), method="linear").forecast(
        "2y", limit=0.4
    )
    limit = result.summary["gauges"][0]["limit"]
    assert limit["chance"] is None
    assert limit["likely_date"] == str(result.table.query("width_mm >= 0.4")["time"].iloc[0].date())


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["0.1", "0.2", "0.15"], "too few readings"),
        (["0.25"] * 30, "constant|stuck"),
        ([""] * 30, "no |missing|empty"),
    ],
)
def test_nothing_to_forecast_is_said_plainly(tmp_path, cells, message):
    path = tmp_path / "gauge.csv"
    path.write_text(
        "time,width_mm\n" + "".join(f"2024-01-{day:02},{cell}\n" for day, cell in enumerate(cells, 1))
    )
    with pytest.raises(dw.InputError, match=message):
        dw.cracks.fit(dw.cracks.read(path))


def test_other_results_are_not_overwritten(run, logger, tmp_path):
    (tmp_path / "summary.json").write_text('{"hits": 3}')
    assert "did not write" in run("cracks", "forecast", logger, "-o", tmp_path).err
    assert run("cracks", "forecast", logger, "-o", tmp_path / "a", "--horizon", "11y").status == 2
    assert "CUDA" in run("cracks", "forecast", logger, "-o", tmp_path / "a", "--device", "cuda").err


def test_a_backtest_sees_nothing_after_its_origin():
    table, days = simulated(72, 0.3)
    first = dw.cracks.backtest(simulated_gauge(table), horizons=[30])
    table.loc[days >= 60, ["width_mm", "temperature_c"]] += 50
    second = dw.cracks.backtest(simulated_gauge(table), horizons=[30])
    early = first.origins["origin"] == "2023-01-29"
    assert early.sum() == 3
    pd.testing.assert_frame_equal(first.origins[early], second.origins[early])
    assert second.origins["squared_error"].max() > 100
    means = table["width_mm"].resample("D").mean()
    assert first.origins["last_value_squared_error"][0] == pytest.approx(
        np.mean((means.iloc[44:59] - means.iloc[28]) ** 2)
    )


def test_the_backtest_agrees_with_an_independent_one_on_a_straight_line(
    run, crack_data, tmp_path, monkeypatch
):
    def line(method, width_mm, **options):
        means = width_mm.resample("D").mean().dropna()
        fitted = np.polynomial.Polynomial.fit(means.index.to_julian_date(), means, 1)
        return SimpleNamespace(daily_means=lambda days: fitted(days.to_julian_date().to_numpy()))

    monkeypatch.setattr(
        "deckwave.cracks.paper.fit", line
    )  # the paper's own line also fits the gaps that it fills
    assert run("cracks", "backtest", crack_data / "series", "--method", "linear", "-o", tmp_path).status == 0
    table = pd.read_csv(tmp_path / "backtest.csv")
    assert list(table["sites"]) == [5, 3, 2]
    assert list(table["error_ratio"]) == pytest.approx([1.76, 1.55, 0.32], rel=0.1)
