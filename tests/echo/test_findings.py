import pytest

import deckwave as dw
from tests.echo.pictures import scan_of


def revised(scan, folder, text):
    (folder / "cores.csv").write_text(text)
    return scan.revised(findings=folder / "cores.csv")


def test_findings_override_points_and_mark_the_scan(tmp_path):
    scan = scan_of(tmp_path, "##..", ".?..")
    lines = [
        "x_m,y_m,finding,source",
        "0.2,0.3,defect,core",
        "0.7,0.2,sound,core",
        "1.7,0.7,delaminated,core",
        "0.7,0.7,defect,",
        "9,9,sound,",
    ]
    result = revised(scan, tmp_path, "\n".join(lines))
    assert "".join(result.hits["verdict"].str[0]) == "dssssdsd"
    assert list(result.hits["scan_verdict"]) == list(scan.hits["verdict"])
    assert result.summary["findings"] == {
        "count": 5,
        "points": 4,
        "matched": 3,
        "agreed": 1,
        "both_defect": 1,
        "both_sound": 0,
        "missed_defects": 1,
        "false_alarms": 1,
        "before": {"defect_fraction": 2 / 7, "defect_area_m2": 0.5},
        "decks": [
            {"deck": scan.hits["deck"][0], "threshold": pytest.approx(0.5, abs=0.01), "depth_factor": 1}
        ],
    }
    assert (scan.summary["defect_area_m2"], result.summary["defect_area_m2"], result.summary["unscored"]) == (
        0.5,
        0.75,
        0,
    )
    assert result.patches()["defect_m2"].sum() == 0.75
    assert "line 6" in result.summary["warnings"][-1]
    assert len(result.plot().axes[0].lines[0].get_xdata()) == 4


def test_a_chain_drag_rectangle_as_people_type_it(simulated, tmp_path):
    result = revised(
        dw.echo.load().scan(simulated),
        tmp_path,
        "Chain drag\n\nX1 (ft);Y1 (ft);X2 (ft);Y2 (ft);Result\n-0,5;9,5;2,5;11,5;Delam\n",
    )
    changed = result.hits[result.hits["finding"] != ""]
    assert changed[["verdict", "grade", "p_low"]].to_numpy().tolist() == [["defect", "poor", 1]] * 6


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,finding\n1,1,sound", "no known unit"),
        ("x_m,y_m,length_m,finding\n1,1,2,sound", "far corner"),
        ("x_m,y_m,finding\n1,1,", "no findings"),
        ("file,finding\nrecords.npy,sound", "several points"),
        ("x_m,y_m\n1,1", "needs a 'finding' column"),
        ("x_m,y_m,finding\n1,1,maybe", "line 2: 'maybe'"),
        ("x_m,y_m,finding\n1,,sound", "line 2: lacks a coordinate"),
        ("x_m,y_m,finding\n1,1,sound", "line 2: could be on several grids"),
        ("x_m,y_m,finding,grid\n1,1,sound,7", "line 2: names a deck or grid"),
    ],
)
def test_faulty_findings(tmp_path, text, cause):
    with pytest.raises(dw.InputError, match=f"cores.csv.*{cause}"):
        revised(
            scan_of(tmp_path, "#...", "...#", grid=lambda marks: (marks["x_m"] > 1).astype(int)),
            tmp_path,
            text,
        )


def test_an_overlay_in_the_table_warns(tmp_path):
    for overlay, expected in (("asphalt", True), ("none", False)):
        assert (
            any("debonded" in text for text in scan_of(tmp_path, "#.", overlay=overlay).summary["warnings"])
            == expected
        )


@pytest.mark.parametrize(
    "text",
    [
        "file,record,finding\nrecords.npy,2,defect",
        "x,y,Test,Method,Result\nmm,mm,,,\n1250,250,1,core,defect",
        "x_start_m,y_start_m,x_end_m,y_end_m,finding\n1.3,0.3,1.4,0.4,defect",
    ],
)
def test_other_ways_to_name_one_point(tmp_path, text):
    assert list(revised(scan_of(tmp_path, "....", "...."), tmp_path, text).hits["finding"]) == [
        "",
        "",
        "defect",
        *[""] * 5,
    ]
