import json

import numpy as np
import pytest

import deckwave as dw
from deckwave.echo.simulation import instrument
from deckwave.echo.simulation.survey import FORMATS


def test_hits_ring_as_their_deck_would(simulated):
    hits = dw.echo.load("peak-band").scan(simulated).hits
    depth_m = hits["crack_depth_m"].replace("", "nan").astype(float)
    np.testing.assert_allclose(hits["peak_hz"][hits["label"] == "sound"], 9600, rtol=0.06)
    assert hits["peak_hz"][depth_m < 0.055].between(500, 6000).all()
    np.testing.assert_allclose(hits["peak_hz"][depth_m == 0.12].median(), 16_000, rtol=0.03)
    inside = sum(
        np.hypot((hits["x_m"] - s["x_m"]) / s["radius_x_m"], (hits["y_m"] - s["y_m"]) / s["radius_y_m"]) <= 1
        for s in json.loads((simulated / "truth.json").read_text())["delaminations"]
    )
    assert ((inside > 0) == (hits["label"] == "defect")).all()


@pytest.mark.parametrize("seed", [1, 2])
def test_a_simulated_survey_passes_every_check(tmp_path, seed):
    scan = dw.echo.load().scan(dw.echo.simulate(tmp_path, samples=1024, seed=seed))
    assert not scan.summary["warnings"]
    assert (scan.hits["verdict"] != "unscored").all()


def test_only_the_waves_that_are_needed_are_run_and_only_once(tmp_path):
    instrument._waves.cache_clear()
    dw.echo.simulate(tmp_path / "one", hits=1, samples=512)
    assert instrument._waves.cache_info().misses <= 2
    for seed in (0, 1):
        dw.echo.simulate(tmp_path / str(seed), samples=512, seed=seed)
    assert instrument._waves.cache_info().misses == 7


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_holds_the_same_seeded_records(tmp_path, format):
    for name, chosen, seed in [("a", format, 1), ("b", "npz", 1), ("c", "npz", 2)]:
        dw.echo.simulate(tmp_path / name, hits=2, format=chosen, seed=seed)
    ours = dw.read(tmp_path / "a" / f"x01y01.{format}", sample_rate_hz=102_400 if format == "npy" else None)
    same, other = (dw.read(tmp_path / name / "x01y01.npz").samples for name in "bc")
    assert ours.samples.shape == (1, 200_000)
    assert ours.sample_rate_hz == pytest.approx(102_400)
    np.testing.assert_allclose(ours.samples, same, atol=1e-6)
    assert not np.allclose(same, other)


def test_a_folder_in_use_is_refused(simulated):
    with pytest.raises(dw.InputError, match="not empty"):
        dw.echo.simulate(simulated)
