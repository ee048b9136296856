import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import deckwave as dw

torch = pytest.importorskip("torch", reason='needs the extra "deep"')

from safetensors.torch import load_file  # noqa: E402

from deckwave.echo.learning import network_fit  # noqa: E402
from deckwave.echo.methods import network  # noqa: E402
from deckwave.models import fitting  # noqa: E402
from tests.echo.hits import ring, write_survey  # noqa: E402
from tests.models import tiny  # noqa: E402

pytestmark = pytest.mark.deep


def easy_hits(count, seed, samples=1000):
    random, is_defect = np.random.default_rng(seed), np.arange(count) % 3 == 0
    frequencies_hz = np.where(is_defect, 3000, 10_000) * random.uniform(0.9, 1.1, count)
    records = np.array([ring(each, samples) for each in frequencies_hz])
    return records + random.normal(0, 0.003, records.shape), is_defect


def easy_survey(folder, count, seed=0, gain=1, samples=1000, **columns):
    records, is_defect = easy_hits(count, seed, samples)
    return write_survey(folder, gain * records, label=np.where(is_defect, "defect", "sound"), **columns)


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    tiny.narrow(monkeypatch)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def exported(monkeypatch):
    """The torch networks, as they were when exported."""
    seen, export = [], network_fit.network_graph
    monkeypatch.setattr(
        network_fit, "network_graph", lambda net, width: seen.append(net) or export(net, width)
    )
    return seen


@pytest.fixture(scope="module")
def cnn1d(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cnn1d")
    survey = easy_survey(folder, 180, grid=np.arange(180) // 18)
    dw.echo.train(survey, method="cnn1d", epochs=6).save(folder / "model.onnx")
    return folder / "model.onnx"


def test_cnn1d_learns_and_is_calibrated_on_whole_grids(cnn1d):
    detector, (records, is_defect) = dw.echo.load(cnn1d), easy_hits(60, 1)
    p_hit, card = detector.score(records, 200_000), detector.describe()
    np.testing.assert_array_equal(p_hit >= detector.threshold, is_defect)
    assert (card["held_out"]["hits"], card["held_out"]["split"]) == (36, "about a fifth of the grids")
    assert 0.004 < np.median(p_hit[~is_defect]) < 0.1, "36 held-out hits cannot support certainty"
    assert all(len(losses) == 6 and losses[-1] < losses[0] for losses in card["losses"].values())


def test_a_scan_equals_scoring_and_doubts_another_gain(cnn1d, tmp_path, monkeypatch):
    monkeypatch.setattr(network, "BATCH_VALUES", 512 * 7)
    detector, (records, _) = dw.echo.load(cnn1d), easy_hits(30, 2)
    records[4], records[9] = 0, records[8]
    scan = detector.scan(write_survey(tmp_path, records))
    np.testing.assert_allclose(scan.hits["p_hit"], detector.score(records, 200_000), atol=1e-6)
    assert list(scan.hits.index[scan.hits["verdict"] == "unscored"]) == [4]
    assert list(scan.hits.index[scan.hits["flags"] == "duplicate"]) == [8, 9]
    assert not any("unlike" in text for text in scan.summary["warnings"])
    louder = detector.scan(easy_survey(tmp_path, 30, gain=10))
    assert any("unlike the model's training data" in text for text in louder.summary["warnings"])


def test_scoring_needs_no_torch(cnn1d, tmp_path):
    def without_torch(*arguments):
        code = "import sys; sys.modules['torch'] = None; from deckwave.cli import main; main()"
        command = [sys.executable, "-c", code, "echo", *arguments, easy_survey(tmp_path, 30, 3)]
        return subprocess.run(command, capture_output=True, text=True)

    assert without_torch("scan", "--model", cnn1d, "-o", tmp_path / "out").returncode == 0
    assert (
        json.loads(without_torch("evaluate", "--method", cnn1d, "--json").stdout)["comparison"][0]["auc_mean"]
        == 1
    )
    assert '".[deep]"' in without_torch("train", "--method", "cnn1d", "-o", tmp_path / "a.onnx").stderr


def test_training_is_seeded_and_leaves_torchs_state_alone(tmp_path):
    survey, state = easy_survey(tmp_path, 30), torch.get_rng_state()
    files = [dw.echo.train(survey, method="cnn1d", epochs=2, seed=seed).model for seed in (1, 1, 2)]
    assert files[0].content == files[1].content
    assert files[0].metadata["weights_crc32"] != files[2].metadata["weights_crc32"]
    assert torch.equal(state, torch.get_rng_state())
    assert any("not calibrated" in limit for limit in files[0].card["limits"])


def test_the_whole_record_is_as_long_as_the_longest(tmp_path):
    surveys = [easy_survey(tmp_path / str(samples), 18, samples=samples) for samples in (1000, 5000)]
    card = dw.echo.train(surveys, method="cnn1d", epochs=1, window="record").describe()
    assert card["front_end_settings"] == [2560, 102_400, 1]
    with pytest.raises(dw.InputError, match=r"lasts 10 s.*--window impact"):
        dw.echo.train(easy_survey(tmp_path, 18, sample_rate_hz=100), method="cnn1d", window="record")


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("scratch", "AlexNet"),
        *((mode, name) for mode in ("fine-tune", "last-layer") for name in ("AlexNet", "ResNet-18")),
    ],
)
def test_each_mode_trains_what_it_should(mode, name, tmp_path, exported, monkeypatch):
    weights = None if mode == "scratch" else tiny.published(name, tmp_path / "weights.safetensors")
    held, fit = [], network_fit.fit
    monkeypatch.setattr(
        network_fit, "fit", lambda measured, *rest: held.append(measured.inputs) or fit(measured, *rest)
    )
    epochs = 30 if mode == "last-layer" else 2
    detector = dw.echo.train(
        easy_survey(tmp_path, 24), method="scalogram-cnn", mode=mode, weights=weights, epochs=epochs
    )
    assert held[0].dtype == np.uint8
    assert detector.describe()["settings"]["network"] == name
    assert str(tmp_path) not in json.dumps(detector.describe()["settings"])

    records, is_defect = easy_hits(12, 5)
    p_hit, inputs = (
        detector.score(records, 200_000),
        detector.implementation.front_end.measure(records, 200_000, np.nan, 1)[1],
    )
    np.testing.assert_allclose(p_hit, tiny.probabilities(exported[0], inputs), atol=1e-4)
    if weights:
        before, body = load_file(weights), exported[0][:-1]
        moved = [
            float((before[key] - values.detach()).abs().max()) for key, values in body.named_parameters()
        ]
        assert max(moved) == 0 if mode == "last-layer" else 0 < min(moved) <= max(moved) < 1e-3
    if mode == "last-layer":
        np.testing.assert_array_equal(p_hit >= detector.threshold, is_defect)


def test_labels_that_mean_nothing_give_no_confidence(tmp_path):
    labels = np.random.default_rng(1).choice(["sound", "defect"], 400)
    records = np.array([ring(5000, 1000)] * 400) + np.random.default_rng(0).normal(0, 0.02, (400, 1000))
    detector = dw.echo.train(write_survey(tmp_path, records, label=labels), method="cnn1d", epochs=12)
    assert any("no better than chance" in limit for limit in detector.describe()["limits"])
    assert np.abs(detector.score(records, 200_000) - 0.5).max() < 0.2


def test_calibration_recovers_a_known_overconfidence():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, 20_000)
    is_defect = random.random(len(logits)) < expit(logits)
    assert network_fit.calibration_slope(5 * logits, is_defect) == pytest.approx(0.2, rel=0.05)


def test_no_held_out_deck_reaches_training(tmp_path, monkeypatch):
    sizes, fit = [], fitting.fit_network
    monkeypatch.setattr(
        fitting,
        "fit_network",
        lambda net, training, held_out, **more: (
            sizes.append(len(training.rows)) or fit(net, training, held_out, **more)
        ),
    )
    survey = easy_survey(tmp_path, 54, deck=["a"] * 18 + ["b"] * 36)
    result = dw.echo.evaluate(survey, method="cnn1d", epochs=1)
    assert (sizes, list(result.decks["hits"])) == ([36, 18], [18, 36])


def test_train_and_compare_on_the_command_line(run, tmp_path):
    places = {"x_m": np.arange(48) % 8 * 0.3, "y_m": np.arange(48) // 8 * 0.3}
    survey, weights = (
        easy_survey(tmp_path, 48, **places),
        tiny.published("ResNet-18", tmp_path / "w.safetensors"),
    )
    done = run("echo", "train", survey, "--method", "cnn1d", "--epochs", 2, "-o", tmp_path / "a.onnx")
    assert "not calibrated" in done.err
    assert (tmp_path / "a.loss.png").read_bytes().startswith(b"\x89PNG")
    assert "kernels" in run("model", "show", tmp_path / "a.onnx").out

    methods = ["--method", "peak-band", "--method", "cnn1d", "--method", "scalogram-cnn"]
    modes = ["--mode", "scratch", "--mode", "last-layer", "--weights", weights, "--epochs", 1]
    done = run(
        "echo", "evaluate", survey, *methods, *modes, "--split", "paper", "--seeds", 1, "-o", tmp_path / "out"
    )
    assert done.status == 0
    table = pd.read_csv(tmp_path / "out" / "comparison.csv", index_col="method")
    assert list(table.index) == [
        "peak-band",
        "cnn1d",
        "scalogram-cnn (scratch)",
        "scalogram-cnn (last-layer)",
    ]
    assert list(table["model_mb"] > 0) == list(table["training_s"] > 0) == [False, True, True, True]
    assert table.loc["cnn1d", "model_mb"] == pytest.approx(
        (tmp_path / "a.onnx").stat().st_size / 1e6, abs=0.01
    )
    assert (tmp_path / "out" / "maps.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--method", "paper-svm", "--epochs", 3], "--epochs and --window are for"),
        (["--method", "cnn1d", "--mode", "fine-tune"], "are for --method scalogram-cnn"),
        (["--method", "scalogram-cnn", "--mode", "last-layer"], "give --weights"),
        (["--method", "scalogram-cnn", "--mode", "scratch", "--weights", "a.pth"], "uses no --weights"),
        (["--method", "scalogram-cnn", "--weights", "a.pth"], "no such file"),
    ],
)
def test_mistakes_are_refused_before_training(run, simulated, tmp_path, arguments, cause):
    for command in (["train", "-o", tmp_path / "a.onnx"], ["evaluate"]):
        done = run("echo", *command, simulated, *arguments)
        assert (done.status, done.out) == (1, "")
        assert cause in done.err
