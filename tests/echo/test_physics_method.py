"""What `physics` finds, on simulated waves and on real decks. The bounds hold for any good model of its kind."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import deckwave as dw
from deckwave.batch import scan_archive
from deckwave.echo.watch import output as watch_output
from tests.echo.hits import part
from tests.echo.plates import RATE_HZ, SPEED_M_S, plate_deck, plate_hit
from tests.native.host import verdicts_in_c

STATED = {"thickness_m": 0.2, "wave_speed_m_s": SPEED_M_S}
CRACKS_M = np.zeros((10, 16))
CRACKS_M[1:5, 1:5], CRACKS_M[5:9, 10:14] = 0.12, 0.03
DEEP, SHALLOW, SOUND = (CRACKS_M.ravel() == depth_m for depth_m in (0.12, 0.03, 0))


@pytest.fixture(scope="module")
def detector():
    return dw.echo.load("physics")


@pytest.mark.parametrize("stated", [STATED, {"thickness_m": 0.2}, {"wave_speed_m_s": SPEED_M_S}])
def test_wide_cracks_are_found_with_their_depth_range_and_kind(detector, tmp_path, stated):
    hits = detector.scan(plate_deck(tmp_path, CRACKS_M, **stated)).hits
    assert (hits["verdict"][SOUND] == "sound").mean() > 0.95
    for rows, kind, true_m in ((hits[DEEP], "deep", 0.12), (hits[SHALLOW], "shallow", 0.03)):
        assert set(zip(rows["verdict"], rows["defect_kind"], strict=True)) == {("defect", kind)}
        np.testing.assert_allclose(rows["depth_m"], true_m, atol=0.02)
        assert ((rows["depth_low_m"] < rows["depth_m"]) & (rows["depth_m"] < rows["depth_high_m"])).all()
        assert (rows["depth_high_m"] - rows["depth_low_m"]).median() < 0.06
        assert rows["depth_low_m"].median() - 0.005 < true_m < rows["depth_high_m"].median() + 0.005
        assert rows["measured_thickness_m"].isna().all()
    sound = hits[hits["verdict"] == "sound"]
    assert sound[["depth_m", "depth_low_m", "depth_high_m", "depth_share"]].isna().all(axis=None)
    assert set(sound["defect_kind"]) == {""}


def test_with_nothing_stated_depth_is_only_a_share(detector, tmp_path):
    hits = detector.scan(plate_deck(tmp_path, CRACKS_M)).hits
    assert hits[["depth_m", "depth_low_m", "depth_high_m", "measured_thickness_m"]].isna().all(axis=None)
    np.testing.assert_allclose(hits["depth_share"][DEEP], 0.6, atol=0.1)
    assert (hits["depth_low_share"] < hits["depth_high_share"])[DEEP].all()
    assert set(hits["defect_kind"][DEEP]) == {"deep"}


def test_the_measured_thickness_follows_an_unstated_change(detector, tmp_path):
    thicknesses_m = np.tile(np.repeat([0.2, 0.225], 8), (8, 1))
    hits = detector.scan(plate_deck(tmp_path, 0, thicknesses_m, **STATED)).hits
    thin_m, thick_m = hits["measured_thickness_m"].groupby(thicknesses_m.ravel()).median()
    assert (thin_m, thick_m) == pytest.approx((0.2, 0.225), rel=0.04)
    assert thick_m - thin_m == pytest.approx(0.025, abs=0.006)


def test_onnx_runtime_gives_the_cores_scan(detector, tmp_path):
    for name, cracks_m in {
        "mixed": CRACKS_M,
        "cracked": np.full((4, 5), 0.1),
        "few": CRACKS_M[1:2, :9],
    }.items():
        survey = plate_deck(tmp_path / name, cracks_m, **STATED)
        scans = (each.scan(survey).hits for each in (detector, dw.echo.load("physics", device="cpu")))
        pd.testing.assert_frame_equal(*scans, atol=2e-3)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("stated", [STATED, {}], ids=["stated", "unstated"])
@pytest.mark.parametrize("depth_m", [0.03, 0.1])
def test_a_wholly_cracked_deck_is_never_sound_in_live_scoring(detector, tmp_path, depth_m, stated):
    survey = plate_deck(tmp_path, np.full((4, 5), depth_m), **stated)
    records, on_runtime = np.load(tmp_path / "records.npy"), dw.echo.load("physics", device="cpu")
    for reference in (None, dw.echo.Reference.learn(survey)):
        p_hit = detector.score(records, RATE_HZ, reference=reference, **stated)
        assert not (p_hit < detector.threshold).any()
        np.testing.assert_allclose(
            on_runtime.score(records, RATE_HZ, reference=reference, **stated), p_hit, atol=1e-4
        )
        verdicts = np.where(np.isnan(p_hit), "unscored", "defect").tolist()
        assert verdicts_in_c(detector, records, RATE_HZ, reference, **stated) == verdicts

        stream = dw.echo.Stream(
            detector, RATE_HZ, trigger_level=0.1, hold_off_s=0.05, reference=reference, **stated
        )
        stream.push(np.pad(records, ((0, 0), (1000, 6000))).ravel())
        hits = stream.flush()
        assert len(hits) == len(records)
        assert all(hit.verdict == "defect" or "undecided" in hit.flags for hit in hits)
        assert all(np.isnan(hit.p_hit) == (hit.verdict == "unscored") for hit in hits)


@pytest.mark.parametrize("stated", [STATED, {}], ids=["stated", "unstated"])
@pytest.mark.parametrize("shape", [(2, 4), (11, 11)], ids=["too few for a reference", "many"])
@pytest.mark.parametrize("depth_m", [0.03, 0.1])
def test_a_wholly_cracked_deck_is_never_sound_in_a_scan(detector, tmp_path, depth_m, shape, stated):
    scan = detector.scan(plate_deck(tmp_path, np.full(shape, depth_m), **stated))
    hits = scan.hits
    assert set(hits["verdict"]) <= {"defect", "unscored"}
    assert (hits["flags"].str.contains("undecided") == (hits["verdict"] == "unscored")).all()
    assert hits["p_hit"].notna().all()
    assert scan.summary["defect_fraction_interval"][1] > 0.7


@pytest.mark.parametrize("stated", [STATED, {}], ids=["stated", "unstated"])
def test_a_wholly_cracked_deck_is_never_sound_in_watch_batch_or_assess(run, tmp_path, monkeypatch, stated):
    monkeypatch.setattr(watch_output, "write_map", lambda *_, **__: None)  # which is slow
    survey = plate_deck(tmp_path / "deck", np.full((4, 5), 0.1), **stated)
    survey = survey.rename(survey.with_name("hits.csv"))
    assert run("echo", "watch", survey.parent, "-o", tmp_path / "watch", "--once", "--settle", 0).status == 0
    watched = pd.read_csv(tmp_path / "watch" / "hits.csv")
    for hits in (watched, pd.read_parquet(scan_archive(survey.parent, tmp_path / "batch").shards)):
        assert len(hits) == 20
        assert set(hits["verdict"]) <= {"defect", "unscored"}
    assert "nothing to cut" not in (tmp_path / "watch" / "report.html").read_text("utf-8")
    (tmp_path / "BRIDGE.toml").write_text("[[surveys]]\npath = 'deck'\ndate = 2024-06-01\n")
    (assessed,) = dw.assess(tmp_path / "BRIDGE.toml").summary["surveys"]
    assert np.nansum([assessed["defect_area_m2"] or 0, assessed["undecided_area_m2"]]) == pytest.approx(0.8)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_sound_concrete_is_decided_with_no_reference(detector):
    p_hit = detector.score([plate_hit(seed=seed) for seed in range(20)], RATE_HZ, **STATED)
    assert (p_hit < detector.threshold).mean() > 0.7
    assert not (p_hit >= detector.threshold).any()


def test_training_and_evaluation_need_no_torch_and_give_a_model_for_c(tmp_path):
    labels = np.where(SOUND, "sound", "defect")
    survey = plate_deck(tmp_path / "deck", CRACKS_M, label=labels, deck=np.repeat(["a", "b"], 80), **STATED)
    program = (
        "import sys, deckwave as dw\n"
        "dw.echo.train(sys.argv[1], method='physics').save(sys.argv[2])\n"
        "print(dw.echo.evaluate(sys.argv[1], method='physics').overall.to_json(orient='records'))\n"
        "assert 'torch' not in sys.modules"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, survey, tmp_path / "mine.onnx"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert next(row for row in json.loads(done.stdout) if row["statistic"] == "mean")["auc"] > 0.9
    mine, records = dw.echo.load(tmp_path / "mine.onnx"), np.load(tmp_path / "deck" / "records.npy")
    assert mine.method == "physics"
    reference = dw.echo.Reference.learn(part(dw.read_survey(survey), "deck == 'a'"))
    assert (verdicts_in_c(mine, records, RATE_HZ, reference) == labels).mean() > 0.95


def test_the_shipped_model_on_decks_that_it_held_out(detector):
    card = detector.describe()
    assert "fhwa-charisma" not in card["trained_on"]["decks"]
    assert card["held_out"]["mean"]["auc"] > 0.88
    assert card["held_out"]["mean"]["balanced_accuracy"] > 0.82


def test_a_real_slab_with_deep_delaminations_that_no_training_saw(detector, echo_data):
    hits = detector.scan(echo_data / "fhwa-charisma" / "labelled.csv").hits
    is_called = hits["verdict"] == "defect"
    assert is_called[hits["kind"] == "deep delamination"].sum() >= 6
    assert (hits["verdict"] == hits["label"]).groupby(hits["label"]).mean().mean() > 0.8
    truth, called = (
        hits.assign(mark=mark).pivot(index="y_m", columns="x_m", values="mark").to_numpy(bool)
        for mark in (hits["label"] == "defect", is_called)
    )
    assert len(set(ndimage.label(truth)[0][called]) - {0}) >= 7


def test_depths_of_real_cracks(detector, echo_data):
    hits = detector.scan(echo_data / "ntu-slabs").hits.query("label == 'defect'")
    true_m = hits["crack_depth_m"].astype(float)
    assert ((hits["depth_m"] - true_m).abs() <= 0.015).mean() > 0.7
    assert true_m.between(hits["depth_low_m"], hits["depth_high_m"]).mean() > 0.6


@pytest.fixture(scope="module")
def real_decks(echo_data):
    surveys = (dw.read_survey(echo_data / name) for name in ("sdnet2021", "ntu-slabs", "fhwa-slab"))
    return {
        deck: part(survey, f"deck == '{deck}'") for survey in surveys for deck in set(survey.hits["deck"])
    }


def test_mostly_bad_real_surveys_are_seldom_called_sound(detector, real_decks):
    cases = {grid: part(real_decks["prsb"], f"grid == '{grid}'") for grid in ("4B", "4C")}
    cases |= {name: part(deck, "label == 'defect'") for name, deck in real_decks.items()}
    missed = pd.Series(
        {
            name: (detector.scan(survey).hits.query("label == 'defect'")["verdict"] == "sound").mean()
            for name, survey in cases.items()
        }
    )
    assert missed.mean() < 0.25
    assert missed[["4B", "4C", "3717_10cm", "3900_06cm"]].max() < 0.4


def test_real_sound_hits_alone_are_seldom_called_defective(detector, real_decks):
    verdicts = [detector.scan(part(deck, "label == 'sound'")).hits["verdict"] for deck in real_decks.values()]
    assert np.mean([(each == "defect").mean() for each in verdicts]) < 0.13
    assert np.mean([(each == "sound").mean() for each in verdicts]) > 0.75
