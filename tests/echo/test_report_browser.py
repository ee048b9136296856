"""The report in Chromium, opened from a file with no network."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import deckwave as dw
from deckwave.echo.export.report.page import render
from deckwave.echo.repair.repairs import repairs_of
from deckwave.units import UNITS
from tests.echo.hits import ring, write_survey
from tests.echo.pictures import marked_scan
from tests.echo.test_confidence import DECK, odds_scan
from tests.echo.test_zone_maps import LABELS, zoned_scan

pytestmark = pytest.mark.needs("chromium")
PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS / 4)

PIXEL_AT = """([x, y]) => {
    const { xaxis, yaxis } = document.getElementById("map").layout;
    const frame = document.querySelector("#map .nsewdrag").getBoundingClientRect();
    const share = (value, [low, high]) => (value - low) / (high - low);
    return [frame.left + frame.width * share(x, xaxis.range), frame.bottom - frame.height * share(y, yaxis.range)];
}"""
HOVER_THEN_CLICK = """([first, second]) => {
    const target = document.querySelector("#map .nsewdrag");
    const send = (kind, [clientX, clientY]) =>
        target.dispatchEvent(new MouseEvent(kind, { clientX, clientY, bubbles: true, buttons: 1 }));
    send("mousemove", first);
    for (const kind of ["mousemove", "mousedown", "mouseup"]) send(kind, second);
}"""
COLOUR_AT = """async ([x, y]) => {
    const [picture] = document.getElementById("map").layout.images;
    const image = Object.assign(new Image(), { src: picture.source });
    await image.decode();
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    const scale = image.width / picture.sizex;
    pen.drawImage(image, Math.round((picture.x - x) * scale), Math.round((y - picture.y) * scale));
    const [red, green, blue, opacity] = pen.getImageData(0, 0, 1, 1).data;
    const colour = `rgb(${red}, ${green}, ${blue})`;
    const swatches = [...document.querySelectorAll("#legend i")];
    return swatches.find((each) => opacity && each.style.backgroundColor === colour)?.parentNode.textContent;
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser, tmp_path):
    """Open a scan's report. The test fails if the page then logs an error or asks for anything."""
    context = browser.new_context(offline=True, has_touch=True, viewport={"width": 1280, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    path, faults = tmp_path / "report.html", []

    def note_request(request):
        if request.url != path.as_uri() and not request.url.startswith(("data:", "blob:")):
            faults.append(request.url)

    def open_report(scan, units="si"):
        path.write_text(render(scan, repairs_of(scan), UNITS[units]), "utf-8")
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", note_request)
        page.goto(path.as_uri())
        page.locator("#status").filter(has_text="drawn (").or_(page.locator("#status[hidden]")).wait_for(
            state="attached"
        )
        assert faults == []
        return page

    yield open_report
    context.close()
    assert faults == []


@pytest.fixture(scope="module")
def scan(simulated):
    return dw.echo.load().scan(simulated)


def click_map(page, x, y):
    page.locator("#map").scroll_into_view_if_needed()
    page.mouse.click(*page.evaluate(PIXEL_AT, [x, y]))


def plotted(page, plot, what):
    return page.evaluate(f"document.getElementById('{plot}').{what}")


def test_layers_clicks_and_zoom(opened, scan, simulated):
    page = opened(scan, "us")
    hits = scan.hits.assign(x=scan.hits["x_m"] / 0.3048, y=scan.hits["y_m"] / 0.3048)
    sound, serious = (hits[hits["grade"] == grade].iloc[7] for grade in ("good", "serious"))
    wanted = {"Grade": ["good", "serious"], "Verdict": ["sound", "delaminated"]}
    for name in ("Probability", "Grade", "Peak frequency", "Depth", "Hit quality", "Verdict"):
        page.get_by_role("button", name=name, exact=True).click()
        colours = [page.evaluate(COLOUR_AT, [hit.x, hit.y]) for hit in (sound, serious)]
        assert all(colours)
        assert colours == wanted.get(name, colours)
        assert name not in ("Probability", "Peak frequency") or colours[0] != colours[1]

    for hit in (sound, serious):
        click_map(page, hit.x + 0.3, hit.y - 0.3)
        expect(page.locator("#hit-title")).to_have_text(hit.file)
        time_ms, values = (np.array(plotted(page, "waveform", f"data[0].{axis}"), float) for axis in "xy")
        record = np.load(simulated / hit.file)
        taken = np.arange(np.ceil(time_ms[0] * 102.4), time_ms[-1] * 102.4).astype(int)
        errors = np.interp(taken / 102.4, time_ms, values) - record[taken]
        assert np.ptp(errors) < 0.06 * np.abs(record).max()
        shade = plotted(page, "waveform", "layout.shapes[0]")
        assert shade["x0"] < np.abs(record).argmax() / 102.4 < shade["x1"]
        assert plotted(page, "spectrum", "data.map((trace) => trace.name)") == ["this hit", "reference"]
        assert [plotted(page, f"{line}-scan", "data[0].z.length") for line in ("row", "column")] == [20, 12]

    page.select_option("#bscan-kind", "waveforms")
    in_row = np.array(plotted(page, "row-scan", f"data[0].z[{round(serious.x_m / 0.3)}]"), float)
    np.testing.assert_allclose(in_row, values / np.abs(values).max(), atol=1e-6)

    whole = np.ptp(plotted(page, "map", "layout.xaxis.range"))
    page.locator("#map [data-title='Zoom in']").click()
    page.wait_for_function(
        "(whole) => document.getElementById('map').layout.images[0].sizex < whole / 1.9", arg=whole
    )
    before = plotted(page, "map", "layout.xaxis.range[0]")
    left, top = page.evaluate(PIXEL_AT, [9, 5])
    page.mouse.move(left, top)
    page.mouse.down()
    page.mouse.move(left + 100, top, steps=3)
    page.mouse.up()
    page.wait_for_function("(x) => document.getElementById('map').layout.images[0].x < x - 0.5", arg=before)
    (x0, y0), (x1, y1) = (page.evaluate(PIXEL_AT, place) for place in ([8, 5], [9, 6]))
    assert x1 - x0 == pytest.approx(y0 - y1, rel=0.01)
    click_map(page, 9 * 0.3 / 0.3048, 5 * 0.3 / 0.3048)
    expect(page.locator("#hit-title")).to_have_text("x10y06.npy")


def test_quick_clicks_and_taps_select_the_hit_under_them(opened, scan):
    page = opened(scan)
    page.locator("#map").scroll_into_view_if_needed()
    page.evaluate(HOVER_THEN_CLICK, [page.evaluate(PIXEL_AT, place) for place in ([0.3, 0.3], [3.0, 1.5])])
    expect(page.locator("#hit-title")).to_have_text("x11y06.npy")
    page.touchscreen.tap(*page.evaluate(PIXEL_AT, [0.6, 0.9]))
    expect(page.locator("#hit-title")).to_have_text("x03y04.npy")
    row = page.locator("#row-scan .nsewdrag")
    row.scroll_into_view_if_needed()
    frame = row.bounding_box()
    page.mouse.click(frame["x"] + frame["width"] * 15.5 / 20, frame["y"] + frame["height"] / 2)
    expect(page.locator("#hit-title")).to_have_text("x16y04.npy")


def test_untested_and_overridden_points_look_so(opened, simulated, tmp_path):
    survey = dw.read_survey(simulated)
    survey = replace(survey, hits=survey.hits[survey.hits["x_m"] != 0.6].reset_index(drop=True))
    (tmp_path / "cores.csv").write_text("x_m,y_m,label,source\n0,3.3,defect,core 7\n")
    scan = dw.echo.load().scan(survey).revised(findings=tmp_path / "cores.csv")
    page = opened(scan)
    assert page.evaluate(COLOUR_AT, [0.6, 3.0]) is None
    assert page.evaluate(COLOUR_AT, [0, 3.3]) == "delaminated"
    assert plotted(page, "map", "data[2].y") == [3.3]
    assert plotted(page, "map", "layout.annotations.map((label) => label.text)") == list(scan.patches()["id"])
    page.locator("#findings a").click()
    expect(page.locator("#hit-facts")).to_contain_text("defect (core 7); the scan said sound")
    assert [column[10] is None for column in plotted(page, "row-scan", "data[0].z")[:4]] == [0, 0, 1, 0]


def test_users_text_stays_text(opened, tmp_path):
    deck, grid, file = "</script><script>document.title=1</script>", "<b>=SUM(A1)</b>", "<img src=x>.npy"
    np.save(tmp_path / file, [ring(9000)] * 4)
    places = {"x_m": [0, 0.3] * 2, "y_m": 0, "deck": deck, "grid": [grid, grid, "{{ 7 }}", "{{ 7 }}"]}
    table = tmp_path / "survey.csv"
    pd.DataFrame({"file": file, "record": range(4), "sample_rate_hz": 200_000, **places}).to_csv(
        table, index=False
    )
    page = opened(dw.echo.load().scan(table))
    assert page.title() == f"Impact-echo survey: {deck}"
    assert page.locator("#gallery figcaption").all_inner_texts() == [
        f"{deck}, grid {name}" for name in (grid, "{{ 7 }}")
    ]
    assert page.locator("#again tbody td").all_inner_texts()[:3] == [f"{file}, record 0", deck, grid]
    assert page.locator("#hit-title").inner_text() == f"{file}, record 0"
    assert page.locator("script").count() == 2


def test_every_grid_prints_within_the_page(opened, echo_data):
    page = opened(dw.echo.load().scan(echo_data / "sdnet2021"))
    page.locator("#gallery a").last.click()
    expect(page.locator("#hit-title")).to_contain_text("prsb_4D.npy")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 900})
    assert page.locator("#gallery img:visible").count() == 13
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 688


def test_a_long_deck_prints_whole_in_lengths(opened, tmp_path):
    places = {"x_m": 0.3 * np.arange(150), "y_m": 0}
    page = opened(dw.echo.load().scan(write_survey(tmp_path, [ring(9000 + n) for n in range(150)], **places)))
    assert page.locator("#gallery img:visible").count() == 0
    page.emulate_media(media="print")
    assert page.locator("#gallery img:visible").count() == 3
    assert page.locator("#gallery figcaption").last.inner_text().endswith("part 3 of 3")


SCATTERED = np.random.default_rng(0).uniform(0, 2, (2, 40))
TURNED = 0.3 * (np.arange(30) % 6 + 1j * (np.arange(30) // 6)) * np.exp(0.4j) + 500_000
SHAPES = {
    "scattered": (40, {"x_m": SCATTERED[0], "y_m": SCATTERED[1]}, "m²"),
    "turned": (30, {"x_m": TURNED.real, "y_m": TURNED.imag}, "2.70 m²"),
    "no places": (3, {}, "No hit has a place"),
    "some places": (3, {"x_m": [0, 0.3, None], "y_m": [0, 0, None]}, "leave out 1 hit with no place"),
    "one hit": (1, {"x_m": 1, "y_m": 1}, "is a spot check"),
    "nothing scored": (4, {"x_m": [0, 1, 0, 1], "y_m": [0, 0, 1, 1]}, "4.00 m² not decided"),
    "grid steps": (4, {"x_m": [0, 1, 0, 1], "y_m": [0, 0, 1, 1]}, "grid steps"),
    "saved": (4, {"x_m": [0, 1, 0, 0], "y_m": [0, 0, 1, 1]}, "m²"),
}


@pytest.mark.parametrize(
    ("shape", "method"),
    [
        *((shape, "physics") for shape in SHAPES),
        ("scattered", "relative"),
        ("scattered", "paper-svm"),
        ("nothing scored", "peak-ratio"),
    ],
)
def test_any_shape_of_survey(opened, tmp_path, shape, method):
    count, places, lead = SHAPES[shape]
    records = [ring(3000 if n % 7 == 1 else 9000 + n) * (shape != "nothing scored") for n in range(count)]
    survey = dw.read_survey(write_survey(tmp_path, records, **places))
    scan = dw.echo.load(method).scan(replace(survey, in_metres=shape != "grid steps"))
    page = opened(replace(scan, survey=None) if shape == "saved" else scan)
    assert lead in page.locator("#answer").inner_text()
    for button in page.locator("#layers button").all():
        button.dispatch_event("click")
    page.fill("#hit-number", str(count))
    page.press("#hit-number", "Enter")
    expect(page.locator("#hit-title")).to_have_text(
        "records.npy" + (f", record {count - 1}" if count > 1 else "")
    )
    if places:
        click_map(page, *scan.hits.loc[0, ["x_m", "y_m"]])
        expect(page.locator("#hit-number")).to_have_value("1")
    if shape == "turned":
        assert [plotted(page, f"{line}-scan", "data[0].z.length") for line in ("row", "column")] == [6, 5]


@pytest.mark.parametrize(
    ("stated", "depth"),
    [
        ({"thickness_m": 0.2}, "140 mm (90% range 130 to 150)"),
        ({}, "70% of the thickness (90% range 65 to 75)"),
    ],
)
def test_a_hits_panel_has_its_depth_and_kind(opened, tmp_path, stated, depth):
    facts = opened(marked_scan(tmp_path, "77.", "77.", **stated)).locator("#hit-facts")
    expect(facts).to_contain_text(f"Kind of defectdeepDepth{depth}")


def test_zones_are_drawn_and_named_as_text(opened, tmp_path):
    page = opened(zoned_scan(tmp_path / "deck"))
    assert page.locator("#zone-legend li").all_inner_texts() == [*LABELS, "untested"]
    expect(page.locator("#zone-gallery img")).to_have_count(1)
    expect(page.locator("#hit-facts")).to_contain_text("a (10 dB louder)")
    page.get_by_role("button", name="Zone", exact=True).click()
    assert page.evaluate(COLOUR_AT, [1.25, 0.25]) == LABELS[2]


def test_doubtful_patches_and_places_to_core_are_marked(opened, tmp_path):
    scan = odds_scan(tmp_path / "deck", *DECK)
    page = opened(scan)
    doubtful, cores = (f"data.find((trace) => trace.name === '{name}')" for name in ("confirm", "cores"))
    assert min(filter(None, plotted(page, "map", f"{doubtful}.x"))) == pytest.approx(1.95)
    assert plotted(page, "map", f"{cores}.x") == scan.cores()["x_m"].tolist()
    page.get_by_label("Places to core").uncheck()
    assert plotted(page, "map", f"{cores}.x") == []
