"""Zones, from a method's column and references to the map and the report."""

import numpy as np
import pandas as pd
import pytest

import deckwave as dw
from tests.echo.pictures import scan_of
from tests.echo.test_report import data_of, page_of, shown, text_of

DIFFERS = {"a": "10 dB louder", "b": "", "$<c>$": "30% thicker"}
LABELS = ["zone b: the main zone", "zone a: 10 dB louder", "zone $<c>$: 30% thicker"]


class Zoned:
    """Takes each hit's zone from the survey's `part`. The references differ only in their level."""

    name, threshold, front_end = "zoned", 0.5, dw.echo.FrontEnd("signature")

    def judge(self, measurements, reference):
        hits = measurements.hits
        same = {"source": "survey", "hits_scored": 2, "doubtful": False, "thickness_hz": 9500.0}
        entries = [
            same | {"zone": zone, "differs": differs, "ring_db": [float(at)] * 36}
            for at, (zone, differs) in enumerate(DIFFERS.items())
            if zone in set(hits["part"])
        ]
        columns = {"zone": hits["part"].to_numpy(object), "thickness_hz": np.full(len(hits), 9500.0)}
        p_hit = np.where(hits["x_m"] + hits["y_m"] < 0.6, 0.9, 0.1)
        return dw.echo.Odds(p_hit, columns=columns, references={hits["deck"].iloc[0]: entries})


def zoned_scan(folder, parts=(*DIFFERS, *DIFFERS)):
    return scan_of(folder, "#..", "...", detector=dw.echo.Detector(Zoned()), part=parts)


def test_the_report_says_what_sets_each_zone_apart(tmp_path):
    scan = zoned_scan(tmp_path)
    page = page_of(scan)
    data = data_of(page)
    assert list(shown(data, "Zone")) == [LABELS[1], LABELS[0], LABELS[2]] * 2
    assert "a 10 dB louder 2 50.0% 0.0%" in text_of(page, "zones")
    references = [data["evidence"]["references"][at] for at in data["numbers"]["reference"]]
    assert [each["db"][0] for each in references] == [0, 1, 2] * 2
    assert references[0]["name"] == "sound reference of zone a"


def test_of_zones_with_no_phrase_the_main_one_is_that_with_no_difference(tmp_path):
    scan = zoned_scan(tmp_path)
    scan.summary["decks"][0]["references"][0] |= {"differs": "", "gain_db": 1.2}
    assert list(shown(data_of(page_of(scan)), "Zone")[:2]) == ["zone a: like the main zone", LABELS[0]]


def test_a_saved_scan_maps_its_zones_in_the_colours_of_its_key(tmp_path):
    zoned_scan(tmp_path / "deck").save(tmp_path / "out")
    figure = dw.echo.Scan.load(tmp_path / "out").plot()
    key = figure.subfigs[1].legends[1]
    assert [text.get_text() for text in key.get_texts()] == LABELS
    assert not any(text.get_parse_math() for text in key.get_texts())
    cells = figure.axes[1].collections[0]
    columns = [int(path.vertices[:, 0].min() / 0.5 + 0.5) for path in cells.get_paths()]
    expected = [key.get_patches()[[1, 0, 2][column]].get_facecolor() for column in columns]
    np.testing.assert_allclose(cells.get_facecolor(), expected)


@pytest.mark.parametrize("case", ["one zone", "the survey's own column"])
def test_nothing_extra_is_drawn_without_zones(tmp_path, case):
    scan = (
        zoned_scan(tmp_path, "b")
        if case == "one zone"
        else scan_of(tmp_path, "#..", "...", zone=list("aabbcc"))
    )
    page = page_of(scan)
    assert 'id="zones"' not in page
    assert "Zone" not in pd.DataFrame(data_of(page)["layers"])["name"].tolist()
    assert len(scan.plot().subfigs[0].axes) == 1
