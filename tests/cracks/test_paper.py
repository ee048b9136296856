import subprocess
import sys
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deckwave as dw
from deckwave.cracks.gauges import Gauge
from deckwave.cracks.paper import METHODS, compare, fit
from deckwave.cracks.paper.methods import FEWEST_HOURS, hourly_means
from deckwave.models import devices

START = pd.Timestamp("2024-01-01")
NETWORKS = ["lstm", "seq2seq"]


def series(values, every="h"):
    return pd.Series(values, pd.date_range(START, periods=len(values), freq=every), float)


def days_after(width_mm, count):
    return pd.date_range(width_mm.index[-1].normalize(), periods=count)


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason='needs the extra "deep"')


@pytest.fixture
def training(torch, monkeypatch):
    module = import_module("deckwave.cracks.paper.networks")
    monkeypatch.setattr(module, "BATCHES_AN_EPOCH", 4)
    return module


@given(st.lists(st.tuples(st.integers(0, 3000), st.floats(-5, 5)), min_size=1, max_size=30))
def test_hourly_means_equal_a_plain_loop(readings):
    minutes, values = np.array(readings).T
    hours = np.unique(minutes // 60)
    means = [values[minutes // 60 == hour].mean() for hour in hours]
    found = hourly_means(pd.Series(values, START + pd.to_timedelta(minutes, "min")))
    assert found.index[0] == START + pd.Timedelta(hours=hours[0])
    np.testing.assert_allclose(found, np.interp(np.arange(hours[0], hours[-1] + 1), hours, means), atol=1e-9)


@pytest.mark.parametrize("method", ["linear", "segmented"])
@pytest.mark.parametrize("hours", [24 * 5, 24 * 5 + 1, 24 * 5 + 13])
def test_a_line_is_continued_by_calendar_day(method, hours):
    whole = series(2 + 0.01 * np.arange(24 * 20))
    days = days_after(whole[:hours], 10)[[0, 7, 2]]
    found = fit(method, whole[:hours]).daily_means(days)
    np.testing.assert_allclose(found, whole.resample("D").mean()[days])


def test_segmented_follows_the_last_piece_and_linear_does_not():
    whole = series(np.maximum(np.arange(1200) - 512, 0) * 0.001)
    days = days_after(whole[:1000], 5)[1:]
    expected = whole.resample("D").mean()[days].to_numpy()
    np.testing.assert_allclose(fit("segmented", whole[:1000]).daily_means(days), expected, atol=1e-6)
    assert (fit("linear", whole[:1000]).daily_means(days) < expected - 0.05).all()


def plain_rollout(torch, network, scaled, count):
    """Estimate each hour with the training pass, which never reads an estimate's own hour or a later one."""
    values = list(scaled)
    while len(values) < len(scaled) + count:
        window = torch.tensor([values[-network.context_hours :] + [0.0] * network.target_hours])
        for hour in range(network.target_hours):
            with torch.no_grad():
                window[0, network.context_hours + hour] = network(window)[0, hour]
        values += window[0, network.context_hours :].tolist()
    return values[len(scaled) :][:count]


@pytest.mark.parametrize("name", ["Lstm", "Seq2Seq"])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_onnx_equals_torch(torch, name, device):
    from deckwave.cracks.paper import networks, rollout

    if device == "cuda" and not (
        torch.cuda.is_available() and "onnxruntime-gpu" in devices.installed_wheels()
    ):
        pytest.skip("needs onnxruntime-gpu and a GPU")
    torch.manual_seed(0)
    network = getattr(networks, name)()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter *= 3  # as initialised, a network hardly heeds its input
    scaled = (2 * np.sin(np.arange(200) / 5)).astype(np.float32)
    expected = plain_rollout(torch, network, scaled, 150)
    assert np.ptp(expected) > 0.05
    np.testing.assert_allclose(rollout.Rollout(network, device).after(scaled, 150), expected, atol=1e-4)


@pytest.mark.parametrize("method", NETWORKS)
def test_stopping_a_settled_rollout_changes_nothing(training, monkeypatch, method):
    from deckwave.cracks.paper import rollout
    from deckwave.models.session import Session

    fitted, runs, run = fit(method, series(np.sin(np.arange(500) / 9)), epochs=1), [], Session.run
    monkeypatch.setattr(Session, "run", lambda *arguments: runs.append(1) or run(*arguments))
    ten_years = fitted.next_hours(87_660)
    assert len(runs) < 700
    monkeypatch.setattr(rollout, "SETTLED", 0)
    np.testing.assert_allclose(ten_years[:900], fitted.next_hours(900), atol=1e-5)


@pytest.mark.parametrize("method", NETWORKS)
@pytest.mark.parametrize("extra_hours", [0, 1, 127, 5000])
def test_held_out_targets_are_the_end_and_never_trained_on(torch, training, method, extra_hours):
    network = training.Lstm() if method == "lstm" else training.Seq2Seq()
    hours = FEWEST_HOURS[method] + extra_hours
    learned, held_out = training.split_windows(network, torch.arange(hours))
    assert learned.shape[1] == {"lstm": 100, "seq2seq": 256}[method]
    assert 0.65 * hours < learned.max() == held_out[:, network.context_hours :].min() - 1
    assert len(held_out) <= training.MOST_HELD_OUT_WINDOWS


@pytest.mark.parametrize("method", NETWORKS)
def test_training_learns_then_stops_and_keeps_its_best_epoch(torch, training, method):
    scaled = np.ones(384, np.float32)
    _, losses = training.train(method, scaled, device="cpu", seed=0, epochs=3)
    assert losses[2] < losses[1] < losses[0]
    scaled[-38 if method == "lstm" else -128 :] = -1  # now whatever is learned is wrong for the end
    network, losses = training.train(method, scaled, device="cpu", seed=0, epochs=50)
    assert len(losses) == 1 + training.PATIENCE_EPOCHS
    held_out = training.split_windows(network, torch.tensor(scaled))[1]
    assert training._rmse(network, held_out).item() == pytest.approx(losses[0], abs=1e-5)


@pytest.mark.parametrize("method", NETWORKS)
def test_weekly_readings_give_a_repeatable_forecast_on_their_own_scale(training, method):
    weekly = series([0.1, 0.12, 0.11, 0.15, 0.16, 0.18], "7D")
    days = days_after(weekly, 30)
    fitted = fit(method, weekly, epochs=1, device="cpu")
    assert "ONNX Runtime" in fitted.runtime
    found = fitted.daily_means(days)
    assert ((found > 0.1) & (found < 0.2)).all()
    shifted = fit(method, weekly + 80, epochs=1, device="cpu").daily_means(days)
    np.testing.assert_allclose(shifted - 80, found, atol=1e-7)
    assert abs(fit(method, weekly, epochs=1, seed=1).daily_means(days) - found).max() > 1e-5


@pytest.mark.parametrize("method", METHODS)
def test_the_shortest_series_is_fitted_even_if_constant(request, method):
    if method in NETWORKS:
        request.getfixturevalue("training")
    constant = series(np.full(FEWEST_HOURS[method], 0.3))
    np.testing.assert_allclose(fit(method, constant, epochs=1).daily_means(days_after(constant, 9)), 0.3)
    with pytest.raises(dw.InputError, match=f"too short.*{FEWEST_HOURS[method]} hours"):
        fit(method, constant[1:])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda good: fit("cubic", good), "unknown method"),
        (lambda good: fit("linear", good, device="tpu"), "unknown device"),
        (lambda good: compare([], methods=["lstm"], epochs=0), "epochs"),
        (lambda good: fit("linear", good * np.nan), "no readings"),
        (lambda good: fit("linear", good.reset_index(drop=True)), "indexed by times"),
        (lambda good: fit("linear", good.rename({START: pd.Timestamp("1824")})), "mistyped date"),
        (lambda good: fit("linear", good).daily_means(good.index[:1]), "from the last reading"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(dw.InputError, match=cause):
        call(series(np.arange(500)))


def test_torch_is_needed_only_by_a_network(monkeypatch):
    code = (
        "import sys; from deckwave.cracks.paper import compare; compare([], methods=['linear', 'segmented']);"
        "assert not {'torch', 'onnx', 'onnxruntime'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    monkeypatch.setattr(devices, "find_spec", lambda name: None)
    with pytest.raises(dw.DeviceError, match=r'torch.*pip install ".\[deep'):
        fit("lstm", series(np.arange(500)))


def test_the_table_holds_out_the_last_tenth_and_survives_bad_gauges():
    line, steps = series(0.01 * np.arange(100)), []
    # Flat, then a gap across the cut: only a leak could tell a method of the rise.
    gap = series([0.0] * 80 + [np.nan] * 19 + [2.0]).dropna()
    gauges = [
        Gauge("dead", line, problem="dead"),
        Gauge("one", line[:1]),
        Gauge("line", line),
        Gauge("gap", gap),
    ]
    table = compare(gauges, methods=["linear", "segmented"], progress=lambda _, *step: steps.append(step))
    assert steps == [(done, 12) for done in range(1, 13)]
    table = table.set_index(["gauge", "method"])
    assert (table["problem"] != "").tolist() == table["rmse_mm"].isna().tolist() == [True] * 6 + [False] * 6
    assert table.loc["line", "rmse_mm"].tolist() == pytest.approx([0, 0, 0.01 * np.sqrt(38.5)], abs=1e-9)
    rise_mm = np.sqrt(np.mean((np.arange(11, 21) / 10) ** 2))
    assert table.loc["gap", "rmse_mm"].tolist() == pytest.approx([rise_mm] * 3)


def test_every_method_runs_on_a_hand_read_series(training, crack_data):
    width_mm = pd.read_csv(crack_data / "series" / "house_old.csv", index_col=0, parse_dates=True)["width_mm"]
    table = compare([Gauge("house", width_mm.dropna())], epochs=1, device="cpu")
    assert table["method"].tolist() == [*METHODS, "last-value"]
    assert (table[["rmse_mm", "training_s", "inference_s", "ten_year_inference_s"]] > 0).all(axis=None)
