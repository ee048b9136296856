import json

import numpy as np
import pandas as pd
import pytest

import deckwave as dw
from tests.echo.hits import part, rewritten, ring


@pytest.fixture(scope="module")
def deck(simulated):
    return dw.read_survey(simulated)


@pytest.fixture(scope="module")
def reference(deck):
    return dw.echo.Reference.learn(deck)


@pytest.fixture(params=["physics", "relative"])
def model(request):
    return request.param


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_a_saved_reference_scores_single_hits_as_a_scan_does(deck, reference, tmp_path, model, device):
    reference.save(tmp_path / "deck.ref")
    detector, saved = dw.echo.load(model, device=device), dw.echo.Reference.load(tmp_path / "deck.ref")
    live = [detector.score(np.load(deck.root / file), 102_400, reference=saved) for file in deck.hits["file"]]
    np.testing.assert_allclose(
        live, dw.echo.load(model).scan(deck, reference=reference).hits["p_hit"], atol=1e-6
    )


@pytest.mark.parametrize("gain", [0.01, 0.7, 1.4, 100])
def test_a_changed_gain_warns_and_a_large_one_is_allowed_for(deck, reference, tmp_path, model, gain):
    detector = dw.echo.load(model)
    same, changed = (
        detector.scan(survey, reference=reference)
        for survey in (deck, rewritten(deck, tmp_path, lambda x, _: gain * x))
    )
    assert [any("gain" in text for text in scan.summary["warnings"]) for scan in (same, changed)] == [
        False,
        True,
    ]
    assert (same.hits["verdict"] == changed.hits["verdict"]).mean() > 0.98 or 0.3 < gain < 3


@pytest.mark.parametrize("gain", [0.1, 10])
def test_a_changed_gain_warns_live(deck, reference, model, gain):
    with pytest.warns(UserWarning, match="gain"):
        dw.echo.load(model).score(gain * np.load(deck.root / "x01y01.npy"), 102_400, reference=reference)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "not a deckwave reference"),
        (lambda text: text[:-9], "cut short at 'ring_db'"),
        (lambda text: text.replace("reference 1", "reference 7"), "version is 7"),
        (lambda text: text.replace("spread_db ", "spread_db -"), "spread_db"),
    ],
)
def test_a_damaged_reference_names_the_cause(reference, tmp_path, damage, cause):
    path = tmp_path / "deck.ref"
    reference.save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(dw.InputError, match=f"deck.ref.*{cause}"):
        dw.echo.Reference.load(path)


def test_mistakes(deck, reference):
    with pytest.raises(dw.InputError, match="at least 5"):
        dw.echo.Reference.learn(part(deck, "index < 3"))
    with pytest.raises(dw.InputError, match="uses no reference"):
        dw.echo.load("paper-svm").scan(deck, reference=reference)


def test_the_command_line_takes_a_file_or_a_survey(run, simulated, tmp_path):
    saved = json.loads(run("echo", "reference", simulated, "-o", tmp_path / "deck.ref", "--json").out)
    assert saved["thickness_hz"] == pytest.approx(9600, rel=0.03)
    one_hit = ["echo", "scan", simulated / "x04y04.npy", "--sample-rate", "102400", "--thickness", "0.2m"]
    for name, given in [("a", tmp_path / "deck.ref"), ("b", simulated)]:
        assert run(*one_hit, "--reference", given, "-o", tmp_path / name).status == 0
    a, b = (pd.read_csv(tmp_path / name / "hits.csv") for name in "ab")
    pd.testing.assert_frame_equal(a, b)
    assert list(a["verdict"]) == ["defect"]
    assert run("echo", "reference", simulated, "-o", simulated / "hits.csv").status == 1


def test_any_thickness_is_judged_or_refused(model):
    detector, samples = dw.echo.load(model), ring(9000, rate_hz=1e6)
    for thickness_m in np.geomspace(0.01, 5, 30):
        with pytest.warns(UserWarning, match="reference") as said:
            p_hit = detector.score(samples, 1e6, thickness_m=thickness_m)
        is_undecided = any("sound or delaminated" in str(warning.message) for warning in said)
        assert np.isnan(p_hit) and model == "physics" if is_undecided else 0 < p_hit < 1
    with pytest.raises(dw.InputError, match="thickness"):
        detector.score(samples, 1e6, thickness_m=200)
