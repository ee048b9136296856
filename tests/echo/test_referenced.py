"""What `physics` and `relative` must both do."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import convolve
from scipy.signal import resample_poly

import deckwave as dw
from tests.echo.hits import part, rewritten, ring, write_survey


@pytest.fixture(scope="module", params=["physics", "relative"])
def detector(request):
    return dw.echo.load(request.param)


@pytest.fixture(scope="module")
def deck(simulated):
    return dw.read_survey(simulated)


@pytest.fixture(scope="module")
def sdnet(echo_data):
    return dw.read_survey(echo_data / "sdnet2021")


def warned(scan, text):
    return any(text in warning for warning in scan.summary["warnings"])


def test_the_simulated_deck_with_sharp_edges(detector, deck):
    scan = detector.scan(deck)
    hits = scan.hits.assign(true_m=lambda rows: pd.to_numeric(rows["crack_depth_m"]))
    # Pooling may fill an inside corner of a patch, but never widens one over a clearly sound hit.
    truth = hits.pivot(index="y_m", columns="x_m", values="label").to_numpy() == "defect"
    called = hits.pivot(index="y_m", columns="x_m", values="verdict").to_numpy() == "defect"
    defective_sides = convolve(truth.astype(int), [[0, 1, 0], [1, 0, 1], [0, 1, 0]], mode="constant")
    assert called[truth].all()
    clearly_sound = hits.pivot(index="y_m", columns="x_m", values="p_hit").to_numpy() < 0.15
    assert not called[~truth & (defective_sides < 1 + clearly_sound)].any()
    low_m2, high_m2 = scan.summary["defect_area_interval_m2"]
    assert low_m2 < 0.09 * (hits["label"] == "defect").sum() < high_m2
    np.testing.assert_allclose(hits["thickness_hz"], 9600, rtol=0.03)
    usual = hits.groupby(hits["true_m"].fillna(0))[["grade", "mode"]].agg(lambda column: column.mode()[0])
    assert usual.loc[[0, 0.05, 0.12]].to_numpy().tolist() == [
        ["good", "thickness"],
        ["serious", "flexural"],
        ["poor", "thickness"],
    ]


def test_depth_needs_a_wave_speed_or_a_thickness(detector, deck):
    no_speed = replace(deck, hits=deck.hits.assign(wave_speed_m_s=np.nan))
    neither = replace(deck, hits=no_speed.hits.assign(thickness_m=np.nan))
    np.testing.assert_allclose(
        detector.scan(no_speed).hits["depth_m"], detector.scan(deck).hits["depth_m"], rtol=0.03
    )
    assert detector.scan(neither).hits["depth_m"].isna().all()


@pytest.mark.parametrize("query", ["label == 'sound'", "label == 'defect' or index % 3 == 0"])
def test_the_reference_holds_with_no_defects_and_with_nearly_half(detector, deck, query):
    hits = detector.scan(part(deck, query)).hits
    assert ((hits["p_hit"] >= detector.threshold) == (hits["label"] == "defect")).mean() > 0.97


def test_labels_and_row_order_play_no_part(detector, deck):
    shuffled = deck.hits.sample(frac=1, random_state=0).assign(label="")
    found = detector.scan(replace(deck, hits=shuffled.reset_index(drop=True))).hits["p_defect"]
    np.testing.assert_allclose(found, detector.scan(deck).hits["p_defect"][shuffled.index], atol=1e-6)


def test_each_deck_and_thickness_has_its_own_reference(detector, deck):
    thicker = deck.hits.assign(sample_rate_hz=102_400 * 0.6, thickness_m=0.2 / 0.6, grid="2")
    scan = detector.scan(replace(deck, hits=pd.concat([deck.hits, thicker], ignore_index=True)))
    assert [entry["thickness_hz"] for entry in scan.summary["decks"][0]["references"]] == pytest.approx(
        [5760, 9600], rel=0.04
    )
    assert (scan.hits["verdict"] == scan.hits["label"]).mean() > 0.95


def test_a_sound_grid_is_a_reference_for_a_bad_one(detector, sdnet):
    reference = dw.echo.Reference.learn(part(sdnet, "grid == '4A'"))
    assert detector.scan(part(sdnet, "grid == '4B'"), reference=reference).summary["defect_fraction"] > 0.7


def test_gain_rate_and_silence_hardly_change_a_real_survey(detector, sdnet, tmp_path):
    survey, random = part(sdnet, "deck == 'frnb'"), np.random.default_rng(0)

    def in_long_records(records, rate_hz):
        short = resample_poly(records, *Fraction(102_400, int(rate_hz)).as_integer_ratio(), axis=1)
        long = (
            random.standard_normal((len(short), 200_000), np.float32)
            * 1e-3
            * np.abs(short).max(axis=1, keepdims=True)
        )
        long[:, 70_000 : 70_000 + short.shape[1]] += short
        return long

    verdicts = detector.scan(survey).hits["verdict"]
    louder = rewritten(survey, tmp_path, lambda records, _: -100 * records + 7)
    assert (detector.scan(louder).hits["verdict"] == verdicts).all()
    assert (
        detector.scan(rewritten(survey, tmp_path, in_long_records, 102_400.0)).hits["verdict"] == verdicts
    ).mean() >= 0.97


def test_flags_that_need_the_survey(detector, deck, tmp_path):
    records = np.array([np.load(deck.root / file) for file in deck.hits["file"]])
    bad = np.flatnonzero(deck.hits["crack_depth_m"] == "0.05")[12]
    records[1], records[3], records[5], records[219] = (
        records[0],
        records[3] / 12,
        records[5] / 200,
        records[bad] * 1.01,
    )
    places = {axis: [*deck.hits[axis], deck.hits[axis][238]] for axis in ("x_m", "y_m")}
    hits = detector.scan(
        write_survey(tmp_path, [*records, records[bad] * 1.02], sample_rate_hz=102_400, **places)
    ).hits
    expected = {
        0: "duplicate",
        1: "duplicate",
        3: "weak",
        5: "weak",
        219: "isolated",
        238: "repeats_disagree",
        240: "repeats_disagree",
    }
    assert hits["flags"][hits["flags"] != ""].to_dict() == expected
    assert list(hits["verdict"][[3, 5]]) == ["sound", "unscored"]
    assert hits["p_defect"][238] == hits["p_defect"][240]


def test_scattered_points_are_pooled(detector, deck):
    moved = deck.hits[["x_m", "y_m"]] + np.random.default_rng(0).uniform(-0.1, 0.1, (len(deck.hits), 2))
    hits = detector.scan(replace(deck, hits=deck.hits.assign(**moved))).hits
    assert (hits["verdict"] == hits["label"]).mean() > 0.95
    assert (hits["p_hit"] != hits["p_defect"]).all()


def test_only_an_unfamiliar_survey_brings_that_warning(detector, echo_data, tmp_path):
    assert not warned(detector.scan(echo_data / "fhwa-charisma" / "records"), "unlike")
    assert warned(detector.scan(write_survey(tmp_path, [ring(9000 + k) for k in range(30)])), "unlike")


def test_training_on_one_grid(detector, deck):
    hits = dw.echo.train(deck, method=detector.method).scan(deck).hits
    assert (hits["verdict"] == hits["label"]).mean() > 0.98


def test_a_small_survey_warns(detector, sdnet):
    assert warned(detector.scan(part(sdnet, "grid == '5A' and label == 'defect'")), "one delamination")


def test_a_grid_at_another_gain_is_a_zone(detector, sdnet, tmp_path):
    deck, gains = part(sdnet, "deck == 'prnb'"), iter([4, 1, 1])
    before = detector.scan(deck).hits
    after = detector.scan(rewritten(deck, tmp_path, lambda records, _: next(gains) * records)).hits
    assert set(before["zone"]) == {"1"}
    assert not set(after["zone"][after["grid"] == "3A"]) & set(after["zone"][after["grid"] != "3A"])
    assert (after["verdict"] == before["verdict"]).mean() > 0.85


def test_training_on_meaningless_labels_warns(detector, deck):
    labels = np.random.default_rng(0).permutation(deck.hits["label"])
    with pytest.warns(UserWarning, match="hardly told"):
        model = dw.echo.train(replace(deck, hits=deck.hits.assign(label=labels)), method=detector.method)
    assert warned(model.scan(deck), "hardly told")


def test_a_strip_one_point_wide_is_kept(detector, deck):
    sound, bad = (deck.hits.query(query)["file"] for query in ("label == 'sound'", "crack_depth_m == '0.05'"))
    strip = deck.hits[:120].assign(file=sound[:120].to_numpy())
    strip.loc[[5, 6, 7], "file"] = bad[10:13].to_numpy()
    hits = detector.scan(replace(deck, hits=strip)).hits
    # `relative` gives sound hits a p_hit near 0.2, so a strip on the deck's edge takes the next row with it.
    beside = {25, 26, 27} if detector.method == "relative" else set()
    assert set(hits.index[hits["verdict"] == "defect"]) - beside == {5, 6, 7}


def test_the_element_table_carries_a_doubtful_reference(detector, sdnet, deck, tmp_path):
    bad = replace(sdnet, hits=sdnet.hits.query("grid == '4B'").reset_index(drop=True))
    for survey, is_unknown in ((bad, True), (deck, False)):
        detector.scan(survey).save(tmp_path, replace=True)
        assert ("no sound concrete" in (tmp_path / "elements.csv").read_text("utf-8")) == is_unknown
