import json
import shutil
from pathlib import Path

import pytest

import deckwave as dw
from tests.echo.pictures import scan_of

KINDS = ("new_m2", "grown_m2", "unchanged_m2", "no_longer_found_m2", "not_compared_m2")


def test_new_grown_and_unchanged(run, tmp_path):
    scan_of(tmp_path / "a", "##....#", ".....?.").revised(date="2024-06-01").save(tmp_path / "first")
    scan_of(tmp_path / "b", "###.#..", "#....#.").revised(date="2026/06/01").save(tmp_path / "second")
    done = run(
        "echo", "compare", tmp_path / "first", tmp_path / "second", "-o", tmp_path / "change", "--json"
    )
    summary = json.loads(done.out)
    assert [summary[kind] for kind in KINDS] == [0.25, 0.5, 0.5, 0.25, 0.25]
    assert summary["growth_m2_per_year"] == pytest.approx(0.25, rel=0.002)
    assert (tmp_path / "change" / "change.png").exists()
    assert (
        "swap"
        in run("echo", "compare", tmp_path / "second", tmp_path / "first", "-o", tmp_path / "change").err
    )


def test_different_grids(tmp_path):
    coarse = scan_of(tmp_path / "a", "#.", "..", step_m=1, origin_m=0.5)
    change = dw.echo.compare(coarse, scan_of(tmp_path / "b", "###..", "##...", ".....", "...#."))
    assert [change.summary[kind] for kind in KINDS] == [0.25, 0.25, 1, 0, 1]
    assert "growth_m2_per_year" not in change.summary
    assert "different_spacing" in [notice.code for notice in change.summary["warnings"]]
    assert "<img" in change._repr_html_()


def test_scans_that_cannot_be_compared(tmp_path):
    scan = scan_of(tmp_path / "a", "#.", "..")
    with pytest.raises(dw.InputError, match="no scored ground"):
        dw.echo.compare(scan, scan_of(tmp_path / "b", "#.", "..", origin_m=50))
    with pytest.raises(dw.InputError, match="holds no scan"):
        dw.echo.compare(scan, tmp_path / "a")


def test_a_version_1_scan_opens_whole():
    stored = Path(__file__).parents[1] / "stored" / "scan-v1"
    scan = dw.echo.Scan.load(stored)
    assert scan.hits.shape == (24, 27)
    assert scan.quantities()["defect_m2"][0] == pytest.approx(scan.summary["defect_area_m2"])
    assert dw.echo.compare(stored, stored).summary["unchanged_m2"] == pytest.approx(
        scan.summary["defect_area_m2"]
    )


def test_a_comparison_keeps_others_results(run, tmp_path):
    stored = Path(__file__).parents[1] / "stored" / "scan-v1"
    first, second, third = (shutil.copytree(stored, tmp_path / name) for name in "abc")
    out = tmp_path / "change"
    assert "is an input" in run("echo", "compare", first, second, "-o", second, "--replace").err
    assert "net growth: 0.00 m2" in run("echo", "compare", first, second, "-o", out).out
    assert "--replace" in run("echo", "compare", second, third, "-o", out).err
    assert run("echo", "compare", second, third, "-o", out, "--replace").status == 0
