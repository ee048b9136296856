import numpy as np
import pandas as pd
import pytest

import deckwave as dw
from tests.echo.hits import part, ring, write_survey


@pytest.fixture(scope="module")
def detector():
    return dw.echo.load("relative")


@pytest.fixture(scope="module")
def sdnet(echo_data):
    return dw.read_survey(echo_data / "sdnet2021")


def test_a_depth_is_given_only_where_a_crack_echoes(detector, simulated):
    hits = detector.scan(simulated).hits.assign(true_m=lambda rows: pd.to_numeric(rows["crack_depth_m"]))
    given = hits.dropna(subset="depth_m")
    assert len(given) > 20
    assert given["mode"].str.contains("thickness").all()
    np.testing.assert_allclose(given["depth_m"], given["true_m"], rtol=0.08)


@pytest.mark.parametrize(
    "query",
    [
        "grid == '4B'",
        "grid == '4C'",
        *(f"deck == '{name}' and label == 'defect'" for name in ("frnb", "frsb", "prsb")),
    ],
)
def test_a_mostly_bad_survey_is_never_confidently_sound(detector, sdnet, query):
    scan = detector.scan(part(sdnet, query))
    codes = {notice.code for notice in scan.summary["warnings"]}
    assert codes & {"uncertain_reference", "no_sound_concrete"}
    if "no_sound_concrete" in codes:
        assert "sound" not in set(scan.hits["verdict"])
        assert scan.summary["defect_fraction_interval"][1] == pytest.approx(1)


def test_few_hits_fall_back_on_the_physics(detector, tmp_path):
    scan = detector.scan(write_survey(tmp_path, [ring(9500), ring(2500)]))
    assert scan.hits[["verdict", "grade", "flags"]].to_numpy().tolist() == [
        ["sound", "good", "no_reference"],
        ["defect", "serious", "no_reference"],
    ]
    assert "too_few_hits" in [notice.code for notice in scan.summary["warnings"]]
    with pytest.warns(UserWarning, match="physics"):
        assert detector.score(ring(2500), 200_000) == pytest.approx(scan.hits["p_hit"][1])


def test_held_out_accuracy_and_the_shipped_model(detector, echo_data, sdnet):
    with pytest.warns(UserWarning, match="left out"):
        rebuilt = dw.echo.train([sdnet, echo_data / "ntu-slabs", echo_data / "fhwa-slab"], method="relative")
    held_out = rebuilt.describe()["held_out"]["mean"]
    assert held_out["auc"] > 0.89
    assert held_out["balanced_accuracy"] > 0.82
    assert held_out == pytest.approx(detector.describe()["held_out"]["mean"], abs=0.005)
    np.testing.assert_allclose(
        rebuilt.scan(sdnet).hits["p_defect"], detector.scan(sdnet).hits["p_defect"], atol=0.01
    )


def test_the_eight_anomalies_stand_out_without_the_sister_slab(echo_data, sdnet):
    with pytest.warns(UserWarning, match="left out"):
        model = dw.echo.train([sdnet, echo_data / "ntu-slabs"], method="relative")
    hits = model.scan(echo_data / "fhwa-charisma" / "records").hits
    row, column = hits["file"].str[0], hits["file"].str[2:4].astype(int)
    anomalies = [
        row.isin(list(rows)) & column.between(first, first + 6)
        for rows in ("DF", "NP")
        for first in (6, 18, 36, 48)
    ]
    elsewhere = hits[~np.any(anomalies, axis=0)]
    assert min(hits["p_defect"][rows].mean() for rows in anomalies) > 3 * elsewhere["p_defect"].median()
    assert sum((hits["verdict"][rows] == "defect").any() for rows in anomalies) >= 5
    assert (elsewhere["verdict"] == "defect").mean() < 0.05
