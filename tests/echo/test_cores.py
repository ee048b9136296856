"""Suggested cores, and what findings do to the rest of their deck."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.special import expit

import deckwave as dw
from deckwave.cli.echo_results import report_scan
from tests.echo.hits import ring, write_survey
from tests.echo.pictures import marked_scan, scan_of


class Stated:
    """A method that answers with the survey's `odds` column."""

    name, threshold, front_end = "stated", 0.5, dw.echo.FrontEnd("signature")

    def judge(self, measurements, reference):
        logits = measurements.hits["odds"].to_numpy(float)
        return dw.echo.Odds(expit(logits), columns={"p_low": expit(logits - 1), "p_high": expit(logits + 1)})


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    """Two like decks. Along x they go from surely sound to surely delaminated, and cross the threshold at 3.6 m."""
    deck, x, y = np.indices((2, 24, 10)).reshape(3, -1)
    places = {"deck": np.array(["north", "south"])[deck], "x_m": 0.3 * x, "y_m": 0.3 * y}
    survey = write_survey(
        tmp_path_factory.mktemp("deck"), [ring(9500)] * len(x), **places, odds=(x - 11.5) / 3
    )
    return dw.echo.Detector(Stated()).scan(survey)


def revised(scan, folder, findings):
    path = folder / "findings.csv"
    path.write_text(findings if isinstance(findings, str) else findings.to_csv(index=False))
    return scan.revised(findings=path)


def cored(scan, folder, defect_from_m):
    cores = scan.cores().query("deck == 'north'")
    return revised(
        scan, folder, cores.assign(finding=np.where(cores["x_m"] > defect_from_m, "defect", "sound"))
    )


def test_cores_lie_where_the_scan_is_unsure_and_apart(scan):
    cores = scan.cores()
    assert list(cores) == ["x_m", "y_m", "reason", "deck", "grid"]
    assert cores["deck"].value_counts().tolist() == [12, 12]
    north = cores[cores["deck"] == "north"]
    assert abs(north["x_m"].iloc[0] - 3.6) < 0.5
    assert north["x_m"].between(1.5, 5.7).all()
    assert pdist(north[["x_m", "y_m"]]).min() > 0.55


@pytest.mark.parametrize("defect_from_m", [2.2, 5.0])
def test_cores_move_their_own_deck_towards_the_truth(scan, tmp_path, defect_from_m):
    result = cored(scan, tmp_path, defect_from_m)
    (before, other), (after, untouched) = scan.summary["decks"], result.summary["decks"]
    true_m2 = 0.09 * (scan.hits.query("deck == 'north'")["x_m"] > defect_from_m).sum()
    assert abs(after["defect_area_m2"] - true_m2) < 0.6 * abs(before["defect_area_m2"] - true_m2)
    low_m2, high_m2 = after["defect_area_interval_m2"]
    assert low_m2 < true_m2 < high_m2
    assert untouched == other

    findings, hits = result.summary["findings"], result.hits.query("deck == 'north' and finding == ''")
    assert findings["before"] == {key: scan.summary[key] for key in findings["before"]}
    assert findings["decks"][1] == {"deck": "south", "threshold": 0.5, "depth_factor": 1}
    assert (
        (hits["scan_p_defect"] >= findings["decks"][0]["threshold"]) == (hits["verdict"] == "defect")
    ).all()
    assert result.cores().merge(scan.cores().query("deck == 'north'")[["x_m", "y_m", "deck"]]).empty


def test_cores_that_bear_the_scan_out_narrow_its_interval(scan, tmp_path):
    before, after = (each.summary["decks"][0] for each in (scan, cored(scan, tmp_path, 3.7)))
    assert np.ptp(after["defect_area_interval_m2"]) < 0.9 * np.ptp(before["defect_area_interval_m2"])


def test_findings_that_the_scan_was_sure_of_move_little(scan, tmp_path):
    sure = scan.hits.query("deck == 'north' and x_m > 6.7")[["deck", "x_m", "y_m"]].assign(finding="defect")
    assert revised(scan, tmp_path, sure).summary["defect_area_m2"] == scan.summary["defect_area_m2"]


def test_a_recalibrated_scan_is_the_same_once_saved_and_loaded(scan, tmp_path, capsys):
    result = cored(scan, tmp_path, 5.0)
    report_scan(result, result.save(tmp_path / "out"), as_json=False)
    assert "north: the threshold moves from 0.50 to 0." in capsys.readouterr().out
    loaded = dw.echo.Scan.load(tmp_path / "out")
    total = loaded.quantities().iloc[0]
    assert [total["defect_low_m2"], total["defect_high_m2"]] == pytest.approx(
        result.summary["defect_area_interval_m2"]
    )
    assert pd.read_csv(tmp_path / "out" / "cores.csv")["reason"].tolist() == result.cores()["reason"].tolist()


def test_a_drag_moves_the_threshold_only_if_it_lists_sound_ground_too(scan, tmp_path):
    heading, sound, hollow = (
        "deck,x_m,y_m,x2_m,y2_m,finding\n",
        "north,0,0,7,1.5,sound\n",
        "north,2.2,0,7,1.5,defect",
    )
    alone, whole = (revised(scan, tmp_path, heading + rows).summary for rows in (hollow, sound + hollow))
    assert alone["findings"]["decks"][0]["threshold"] == 0.5
    assert alone["warnings"][-1].code == "drag_of_defects_only"
    assert whole["findings"]["decks"][0]["threshold"] < 0.4
    assert whole["warnings"] == scan.summary["warnings"]


def test_a_drag_says_nothing_of_a_deep_crack(tmp_path):
    result = revised(
        marked_scan(tmp_path, "77.2", "77.2"), tmp_path, "x_m,y_m,x2_m,y2_m,finding\n0,0,2,0.5,sound"
    )
    assert list(result.hits["finding_weight"][:4] > 0) == [False, False, True, True]
    assert result.summary["warnings"][-1].code == "drag_over_deep_crack"


def test_repeats_share_one_finding(tmp_path):
    places = {"x_m": [0, 0, 0, 0.5, 0, 0.5], "y_m": [0, 0, 0, 0, 0.5, 0.5]}
    scan = dw.echo.Detector(Stated()).scan(write_survey(tmp_path, [ring(9500)] * 6, **places, odds=0.5))
    assert revised(scan, tmp_path, "x_m,y_m,finding\n0,0,sound").hits[
        "finding_weight"
    ].sum() == pytest.approx(1)


def test_cored_depths_scale_the_others(tmp_path):
    scan = marked_scan(tmp_path, "333.", "333.", thickness_m=0.2)
    result = revised(scan, tmp_path, "x_m,y_m,finding,Depth (mm)\n0.25,0.25,defect,90\n0.75,0.25,defect,90")
    factor = result.summary["findings"]["decks"][0]["depth_factor"]
    assert 1.3 < factor < 1.5
    assert list(result.hits["depth_m"][:3]) == pytest.approx([0.09, 0.09, 0.06 * factor], abs=1e-4)
    assert list(result.hits["defect_kind"][:4]) == ["deep", "deep", "deep", ""]


@pytest.mark.parametrize(("depth_m", "cause"), [(60, "2 m at most"), (0.3, "more than the deck's thickness")])
def test_a_depth_that_cannot_be_is_refused(tmp_path, depth_m, cause):
    scan = marked_scan(tmp_path, "333.", "333.", thickness_m=0.2)
    with pytest.raises(dw.InputError, match=f"line 2: .*{cause}"):
        revised(scan, tmp_path, f"x_m,y_m,finding,depth_m\n0.25,0.25,defect,{depth_m}")


def test_a_small_deck_has_a_core_for_each_point_and_undecided_ground_first(tmp_path):
    cores = marked_scan(tmp_path, "3..", "..u").cores()
    assert len(cores.drop_duplicates(["x_m", "y_m"])) == len(cores) == 6
    assert cores["reason"][0].startswith("not decided")


def test_a_rule_with_no_interval_gets_cores_too(tmp_path):
    assert len(scan_of(tmp_path, "##...", "##...", ".....").cores()) == 12
