"""Latitude and longitude, places that cannot be right, and spot checks."""

import json

import numpy as np
import pytest
import shapely
from geographiclib.geodesic import Geodesic

import deckwave as dw
from deckwave.echo.survey.cells import SpotCheck, cells_of
from deckwave.echo.survey.degrees import east_and_north_m
from tests.echo.hits import part, ring, write_survey
from tests.echo.test_cells import grid, jitter, turned

ORIGIN = (47.92, -97.03)
DECK = grid(8, 5)
SCATTERED = np.random.default_rng(0).uniform(0, 8, (20, 2))


def on_earth(xy_m, origin=ORIGIN, bearing_deg=90):
    ends = [
        Geodesic.WGS84.Direct(*origin, bearing_deg - np.degrees(np.arctan2(y, x)), np.hypot(x, y))
        for x, y in xy_m
    ]
    return np.array([(end["lat2"], end["lon2"]) for end in ends])


def table(folder, places, headings=("x_m", "y_m")):
    records = [ring(3000 if index % 8 < 2 else 9600) for index in range(len(places))]
    return write_survey(folder / "deck", records, **dict(zip(headings, np.transpose(places), strict=True)))


def codes(notices):
    return [notice.code for notice in notices]


@pytest.mark.parametrize("origin", [ORIGIN, (-36.8, 179.99), (0, 0), (78.2, 15.6)])
def test_local_metres_match_the_geodesic(origin):
    xy_m = np.random.default_rng(0).uniform(-7000, 7000, (30, 2))
    found_m = east_and_north_m(on_earth(xy_m, origin), np.array([origin]))
    np.testing.assert_allclose(found_m, xy_m, rtol=0, atol=0.005)


@pytest.mark.parametrize(
    "headings", [("latitude", "longitude"), ("Lat (°)", "Long (°)"), ("GPS_Lat_deg", "GPS_Lon_deg")]
)
def test_headings_of_degrees(tmp_path, headings):
    survey = dw.read_survey(table(tmp_path, on_earth(DECK), headings))
    np.testing.assert_allclose(survey.hits[["x_m", "y_m"]], DECK, atol=1e-3)
    assert survey.origin_deg == pytest.approx(ORIGIN)
    assert set(headings) <= set(survey.hits)


def test_a_units_row_of_degrees(tmp_path):
    (tmp_path / "hits.csv").write_text("file,lat,lon\n,deg,deg\na.npy,0,0\nb.npy,0,0.00001\n")
    assert dw.read_survey(tmp_path).hits["x_m"].tolist() == [0, 1.1132]  # 111.32 km a degree


def test_a_deck_in_degrees_gives_the_answer_in_metres_and_lands_on_the_earth(tmp_path):
    path = dw.echo.simulate(tmp_path / "deck", hits=60, samples=2048)
    detector, hits = dw.echo.load(), dw.read_survey(path).hits
    plain = detector.scan(path)
    places_deg = on_earth(hits[["x_m", "y_m"]].to_numpy(), bearing_deg=57).round(8)
    hits = hits[["file", "sample_rate_hz", "thickness_m", "wave_speed_m_s"]]
    hits.assign(lat=places_deg[:, 0], lon=places_deg[:, 1]).to_csv(path, index=False)
    scan = detector.scan(path)
    np.testing.assert_allclose(scan.hits["p_defect"], plain.hits["p_defect"], atol=1e-6)
    assert scan.summary["defect_area_m2"] == pytest.approx(plain.summary["defect_area_m2"], rel=0.01)
    scan.save(tmp_path / "out")
    features = json.loads((tmp_path / "out" / "patches.geojson").read_text())["features"]
    cut = shapely.union_all([shapely.geometry.shape(feature["geometry"]) for feature in features])
    inside, is_defect = shapely.contains_xy(cut, *places_deg.T[::-1]), scan.hits["verdict"] == "defect"
    assert 0 < is_defect.sum() <= inside.sum() < len(inside)
    assert inside[is_defect].all()


@pytest.mark.parametrize("places_deg", [on_earth(DECK).round(5), [(47.9234567, -97.0345678)] * 40])
def test_coarse_degrees_give_no_place(tmp_path, places_deg):
    survey = dw.read_survey(table(tmp_path, places_deg, ("lat", "lon")))
    assert survey.hits["x_m"].isna().all()
    assert codes(survey.warnings) == ["coarse_degrees"]


WRONG = {
    "degrees": (on_earth(DECK), ("x_m", "y_m"), "look like degrees"),
    "three in degrees": (on_earth([(0, 0), (20, 3), (45, 1)])[:, ::-1], ("x_m", "y_m"), "look like degrees"),
    "all at zero": (DECK * 0, ("x_m", "y_m"), "40 hits lie at one place"),
    "half at zero": (np.vstack([DECK[:20] * 0, DECK[20:]]), ("x_m", "y_m"), "20 hits lie at one place"),
    "millimetres": (DECK * 1000, ("x_m", "y_m"), "300 m apart"),
    "metres as millimetres": (grid(100, 2), ("x_mm", "y_mm"), "check the unit"),
    "no fix": (np.vstack([on_earth(DECK), [0, 0]]), ("lat", "lon"), "km apart"),
    "swapped": (on_earth(DECK), ("lon", "lat"), "line 2.*is no latitude"),
    "minutes": ([("47°55'12\"N", "97°01'48\"W")], ("lat", "lon"), "give decimal degrees"),
}


@pytest.mark.parametrize(("places", "headings", "cause"), WRONG.values(), ids=WRONG)
def test_places_that_cannot_be_right_are_refused(tmp_path, places, headings, cause):
    with pytest.raises(dw.InputError, match=rf"survey\.csv.*{cause}"):
        dw.read_survey(table(tmp_path, places, headings))


RIGHT = {
    "repeats at one point": jitter(np.full((8, 2), 40.0), 0.003),
    "many repeats at each point": np.repeat(DECK[:4], 16, axis=0),
    "a fine grid": grid(step=(0.01, 0.01)) + 45,
    "map coordinates": turned(DECK, 0.3),
    "a hit on each span": grid(20, 1, (40, 1)),
}


@pytest.mark.parametrize("xy_m", RIGHT.values(), ids=RIGHT)
def test_unusual_places_are_read(tmp_path, xy_m):
    np.testing.assert_allclose(dw.read_survey(table(tmp_path, xy_m)).hits[["x_m", "y_m"]], xy_m)


@pytest.mark.parametrize("spacing", ["300m", 300, "0.3mm"])
def test_a_spacing_that_no_bridge_has_is_refused(tmp_path, spacing):
    with pytest.raises(dw.InputError, match="check its unit"):
        dw.read_survey(tmp_path, spacing=spacing)


ARC = np.linspace(0, 1.5, 60)
SPOT_CHECKS = {
    "line": (jitter(grid(30, 1), 0.01), SpotCheck.IN_LINE),
    "column": (jitter(grid(1, 30), 0.01), SpotCheck.IN_LINE),
    "diagonal line": (turned(grid(30, 1), 0.7), SpotCheck.IN_LINE),
    "wandering line": (jitter(grid(60, 1), 0.07), SpotCheck.IN_LINE),
    "curve": (12 * np.column_stack([np.cos(ARC), np.sin(ARC)]), SpotCheck.IN_LINE),
    "far lines": (grid(20, 2, (0.3, 10)), SpotCheck.IN_LINE),
    "two points": (grid(2, 1), SpotCheck.IN_LINE),
    "scattered": (SCATTERED, SpotCheck.FEW),
    "inches as metres": (grid(step=(12, 12)), SpotCheck.FAR_APART),
    "two by two": (grid(2, 2), None),
    "two wandering rows": (jitter(grid(40, 2), 0.05), None),
    "ten feet": (grid(step=(3.048, 3.048)), None),
}


@pytest.mark.parametrize(("xy_m", "reason"), SPOT_CHECKS.values(), ids=SPOT_CHECKS)
def test_which_layouts_have_an_area(xy_m, reason):
    cells = cells_of(xy_m)
    assert cells.spot_check is reason
    np.testing.assert_array_equal(np.isnan(cells.areas_m2), np.full(len(xy_m), reason is not None))


@pytest.mark.parametrize("xy_m", [SCATTERED, grid(20, 1)], ids=["scattered", "line"])
def test_a_spot_check_has_verdicts_and_says_why_it_has_no_area(tmp_path, xy_m):
    scan = dw.echo.load("peak-band").scan(table(tmp_path, xy_m))
    written = {path.name for path in scan.save(tmp_path / "out")}
    assert written == {"hits.csv", "summary.json", "map.png", "report.html"}
    assert not [key for key in scan.summary if "area" in key or key == "patches"]
    assert "spot_check" in codes(scan.summary["warnings"])
    assert "is a spot check" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_many_hits_at_one_point_are_not_averaged(echo_data):
    survey = part(dw.read_survey(echo_data / "sdnet2021"), "deck == 'frnb'")
    survey.hits[["x_m", "y_m"]] = 0.0
    scan = dw.echo.load().scan(survey)
    assert 0.1 < scan.summary["defect_fraction"] < 0.35  # 17% by its labels
    assert "single_point_grids" in codes(scan.summary["warnings"])
