"""The report as a file. What its script draws is in test_report_browser.py."""

import base64
import html
import json
import re
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import deckwave as dw
from deckwave.echo.export.report import evidence
from deckwave.echo.export.report.page import render
from deckwave.echo.repair.repairs import repairs_of
from deckwave.units import UNITS
from tests.echo.hits import ring, write_survey


def page_of(scan, units="si"):
    return render(scan, repairs_of(scan), UNITS[units])


def text_of(page, section):
    markup = re.search(rf'<section id="{section}".*?</section>', page, re.S)[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def data_of(page):
    return json.loads(zlib.decompress(base64.b64decode(re.search('id="packed-data">([^<]*)', page)[1])))


def shown(data, name):
    layer = next(layer for layer in data["layers"] if layer["name"] == name)
    return np.array([words for words, _ in layer["legend"]])[layer["entries"]]


@pytest.fixture(scope="module")
def scan(simulated):
    return dw.echo.load().scan(simulated)


@pytest.mark.parametrize(("units", "per_m2", "unit"), [("si", 1, "m²"), ("us", 10.76391, "ft²")])
def test_it_leads_with_the_summarys_areas(scan, units, per_m2, unit):
    page = page_of(scan, units)
    low, high = np.multiply(scan.summary["defect_area_interval_m2"], per_m2)
    lead = text_of(page, "answer")
    assert f"Delaminated {scan.summary['defect_area_m2'] * per_m2:.2f} {unit}" in lead
    assert f"90% interval {low:.2f} to {high:.2f} {unit}" in lead
    assert f"Tested and scored {240 * 0.09 * per_m2:.2f} {unit}" in lead
    assert max(data_of(page)["grids"][0]["x"]) == pytest.approx(5.7 * per_m2**0.5, abs=1e-3)


def test_warnings_stand_with_the_answer(scan):
    assert "debonded" not in text_of(page_of(scan), "answer")
    assert "debonded" in text_of(page_of(scan.revised(overlay="asphalt")), "answer")


def test_the_same_scan_gives_the_same_bytes(scan, simulated):
    assert page_of(scan) == page_of(dw.echo.load().scan(simulated))


def test_the_layers_hold_each_hits_own_values(scan):
    data = data_of(page_of(scan))
    point, hits = data["numbers"]["point"], scan.hits
    assert list(shown(data, "Verdict")[point]) == list(hits["verdict"].replace("defect", "delaminated"))
    assert list(shown(data, "Grade")[point]) == list(hits["grade"])
    assert list(shown(data, "Depth")[point] == "no depth") == list(hits["depth_m"].isna())
    for name, values in (("Probability", hits["p_defect"]), ("Peak frequency", hits["peak_hz"] / 1e3)):
        for words, value in zip(shown(data, name)[point], values, strict=True):
            edges = [float(edge) for edge in re.findall(r"[\d.]+", words)]
            low, high = [0] * ("under" in words) + edges + [np.inf] * ("more" in words)
            assert low - 0.006 <= value <= high + 0.006


def test_a_finding_changes_the_verdict_but_not_the_scans_probability(scan, tmp_path):
    hit = scan.hits["p_defect"].idxmin()
    x_m, y_m = scan.hits.loc[hit, ["x_m", "y_m"]]
    (tmp_path / "cores.csv").write_text(f"x_m,y_m,label,source\n{x_m},{y_m},defect,core 7\n")
    page = page_of(scan.revised(findings=tmp_path / "cores.csv"))
    data = data_of(page)
    point = data["numbers"]["point"][hit]
    assert shown(data, "Verdict")[point] == "delaminated"
    assert shown(data, "Probability")[point].startswith("0.00")
    assert "disagreed with the findings at 1 of 1 point" in text_of(page, "answer")
    assert "Found defective 0 1" in text_of(page, "findings")
    assert "defect core 7 sound" in text_of(page, "findings")


@pytest.mark.parametrize("rate_hz", [48_000, 102_400, 1_000_000])
@pytest.mark.parametrize("method", ["physics", "relative", "paper-svm"])
def test_waveforms_are_the_records_own(tmp_path, rate_hz, method):
    offset = 5 * (method != "paper-svm")  # the paper's trim takes an offset for signal
    records = [
        offset + (n + 1) * ring(3000 + 900 * n, rate_hz // 50, rate_hz, 100 + 37 * n) for n in range(4)
    ]
    scan = dw.echo.load(method).scan(write_survey(tmp_path, records, sample_rate_hz=rate_hz))
    found = evidence.gather(scan.survey, scan.hits, method)
    for n, (record, facts) in enumerate(zip(records, found.facts.itertuples(), strict=True)):
        assert facts.from_ms - 0.05 <= (100 + 37 * n) / rate_hz * 1e3 <= facts.from_ms + 0.3 < facts.to_ms
        steps = found.waveforms[n]
        time_ms = facts.start_ms + np.arange(len(steps)) * facts.span_ms / len(steps)
        expected = np.interp(time_ms, np.arange(len(record)) / rate_hz * 1e3, record - offset)
        held = steps != evidence.NO_VALUE
        assert not held[time_ms < 0].any()
        assert np.abs(steps / 127 * facts.amplitude - expected)[held].max() < 0.1 * (n + 1)
        strongest_khz = evidence.BANDS_KHZ[np.nanargmax(found.ring_db[n])]
        assert strongest_khz == pytest.approx(3 + 0.9 * n, rel=0.13)
        assert np.isnan(found.ring_db[n, rate_hz / 2e3 < evidence.BANDS_KHZ]).all()


def test_a_record_changed_since_the_scan_is_not_shown_as_its_evidence(tmp_path):
    scan = dw.echo.load().scan(write_survey(tmp_path, [ring(9000), ring(3000)]))
    np.save(tmp_path / "records.npy", [ring(9000), ring(5000)])
    assert list(evidence.gather(scan.survey, scan.hits, "physics").facts["span_ms"].isna()) == [False, True]
    (tmp_path / "records.npy").unlink()
    assert "has no waveforms" in text_of(page_of(scan), "hit")


def test_the_reference_is_the_scans_own_or_is_called_a_median(scan, simulated):
    (reference,) = data_of(page_of(scan))["evidence"]["references"]
    assert reference["name"] == "sound reference"
    np.testing.assert_allclose(
        reference["db"], scan.summary["decks"][0]["references"][0]["ring_db"], atol=0.06
    )
    (median,) = data_of(page_of(dw.echo.load("peak-band").scan(simulated)))["evidence"]["references"]
    assert median["name"].startswith("median of the deck's hits called sound")


def test_each_thickness_has_its_own_reference(tmp_path):
    noise = np.random.default_rng(0).normal(0, 1e-3, (40, 2000))
    records = noise + np.repeat([ring(9600), ring(4800)], 20, axis=0)
    table = write_survey(tmp_path, records, thickness_m=np.repeat([0.2, 0.4], 20), wave_speed_m_s=4000)
    data = data_of(page_of(dw.echo.load().scan(table)))
    peaks_khz = np.array(
        [evidence.BANDS_KHZ[np.argmax(each["db"])] for each in data["evidence"]["references"]]
    )
    np.testing.assert_allclose(peaks_khz[data["numbers"]["reference"]], np.repeat([9.6, 4.8], 20), rtol=0.1)


def test_a_long_list_says_that_it_is_cut_and_puts_unscored_hits_first(tmp_path):
    scan = dw.echo.load().scan(write_survey(tmp_path, [ring(9000)] * 249 + [np.zeros(2000)]))
    listed = text_of(page_of(scan), "again")
    assert "Why records.npy, record 249" in listed
    assert "The first 200 of 250 are listed" in listed


def test_settings_are_in_the_reports_units(scan):
    settings = {"margin_m": 0.1524, "price_per_m2": 107.639104, "wave_speed_m_s": 3048.0}
    listed = text_of(page_of(replace(scan, summary=scan.summary | {"settings": settings}), "us"), "record")
    assert "Margin 0.5 ft Price 10 per ft² Wave speed 10,000 ft/s" in listed


def test_a_name_that_is_not_unicode_can_be_saved(scan):
    summary = scan.summary | {"survey": "deck\udcff"}
    assert b"deck\\udcff" in page_of(replace(scan, summary=summary)).encode()


def test_a_saved_scan_gives_the_same_answer_without_waveforms(scan, tmp_path):
    replace(scan, summary=dict(scan.summary)).save(tmp_path)
    page = page_of(type(scan).load(tmp_path))
    assert text_of(page, "answer") == text_of((tmp_path / "report.html").read_text("utf-8"), "answer")
    assert "has no waveforms" in text_of(page, "hit")
    pd.testing.assert_frame_equal(*(pd.DataFrame(data_of(each)["layers"]) for each in (page, page_of(scan))))
