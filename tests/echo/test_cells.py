import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path

import deckwave as dw
from deckwave.echo.survey.cells import cells_of


def grid(columns=10, rows=10, step=(0.3, 0.3)):
    return np.array([(x, y) for y in range(rows) for x in range(columns)]) * step


def jitter(xy, sigma_m):
    return xy + np.random.default_rng(0).normal(0, sigma_m, xy.shape)


def turned(xy, angle):
    return xy @ [(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))] + (5e5, 5.2e6)


def covering(cells, places):
    return np.array([Path(np.vstack([p, p[:1]])).contains_points(places) for p in cells.polygons_m])


EVERY_13TH = (np.arange(100) % 13 == 0)[:, None]
STAGGERED = grid() + np.outer(np.arange(100) // 10 % 2, (0.15, 0))
LAYOUTS = {
    "grid": (grid(), 100, 9),
    "a few moved 1 cm": (grid() + EVERY_13TH * 0.01, 100, 9),
    "a few moved 10 cm": (grid() + EVERY_13TH * 0.1, 100, 9),
    "repeats": (jitter(np.repeat(grid(), 3, axis=0), 0.003), 100, 9),
    "oblong": (jitter(grid(20, 5, (0.3, 1)), 0.005), 100, 30),
    "staggered": (STAGGERED, 100, 9),
    "rotated": (turned(grid(), np.arctan(3 / 4)), 100, 9),
    "rotated oblong repeats": (turned(jitter(np.tile(grid(20, 5, (0.3, 1)), (2, 1)), 0.003), 0.5), 100, 30),
    "fine": (grid(step=(0.01, 0.01)), 100, 0.01),
    "far clusters": (np.vstack([grid(), grid() + np.array([20.1, 0.15])]), 200, 18),
    "two spacings": (np.vstack([grid(), grid(step=(0.6, 0.6)) + np.array([10, 0])]), 200, 45),
}


@pytest.mark.parametrize(("xy", "points", "area_m2"), LAYOUTS.values(), ids=LAYOUTS)
def test_areas(xy, points, area_m2):
    cells = cells_of(xy)
    assert len(cells.centres_m) == points
    assert cells.areas_m2.sum() == pytest.approx(area_m2, rel=0.05)
    assert np.abs(cells.centres_m[cells.point] - xy).max() < 0.02
    np.testing.assert_array_equal(covering(cells, cells.centres_m), np.eye(points))


@given(st.sampled_from([grid(), STAGGERED, turned(grid(), 0.5)]), st.sets(st.integers(0, 99), max_size=15))
def test_missing_points_and_a_missing_line_are_in_no_cell(xy, missing):
    missing = sorted(missing | set(range(40, 50)))
    cells = cells_of(np.delete(xy, missing, axis=0))
    np.testing.assert_allclose(cells.areas_m2, 0.09, rtol=1e-6)
    assert not covering(cells, xy[missing]).any()


def test_scattered_cells_match_a_nearest_point_search_and_leave_a_hole():
    random = np.random.default_rng(0)
    xy, probes = random.uniform(0, 6, (400, 2)), random.uniform(-1, 7, (20_000, 2))
    cells = cells_of(xy[np.hypot(*(xy - 3).T) > 1.2])
    inside = covering(cells, probes)
    cell, probe = inside.nonzero()
    nearest = np.linalg.norm(probes[probe, None] - cells.centres_m, axis=2).argmin(axis=1)
    np.testing.assert_array_equal(cell, nearest)
    assert cells.areas_m2.sum() == pytest.approx(64 * len(probe) / len(probes), rel=0.03)
    assert cells.areas_m2.sum() == pytest.approx(36 - np.pi * 1.2**2, rel=0.15)
    assert np.hypot(*(probes[probe] - 3).T).min() > 0.6


@pytest.mark.parametrize(
    ("xy", "point"), [([], []), ([(np.nan, 0)], [-1]), ([(1, 1), (np.nan, np.nan), (1.003, 1)], [0, -1, 0])]
)
def test_under_two_points_have_no_size(xy, point):
    cells = cells_of(np.array(xy))
    assert cells.point.tolist() == point
    assert np.isnan([*cells.step_m, *cells.areas_m2]).all()


def test_a_grid_needs_no_scipy():
    code = (
        "import sys; from deckwave.echo.survey.cells import cells_of;"
        "cells_of([(0, 0), (1, 0.01), (0, 1), (1, 1)]); sys.exit('scipy.spatial' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("dropped", "sign"), [([], None), (["grid"], "labels conflict"), (["grid", "label"], "separate passes")]
)
def test_a_lost_grid_column_brings_a_warning(echo_data, tmp_path, dropped, sign):
    table = pd.read_csv(echo_data / "sdnet2021" / "hits.csv").query("deck == 'frnb'")
    table["file"] = [echo_data / "sdnet2021" / name for name in table["file"]]
    table.drop(columns=dropped).to_csv(tmp_path / "hits.csv", index=False)
    summary = dw.echo.load("peak-band").scan(tmp_path).summary
    assert (summary["points"], summary["repeat_hits"]) == ((121, 242) if sign else (363, 0))
    found = [sign in warning for warning in summary["warnings"] if "'grid' column" in warning]
    assert found == ([True] if sign else [])
