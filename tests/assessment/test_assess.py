"""Whole assessments, from the demo's simulated inputs and from real files."""

import json
import re
import shutil
from functools import partial
from html import escape
from itertools import combinations
from pathlib import Path

import pandas as pd
import pytest

import deckwave as dw
from deckwave.assessment import simulation
from deckwave.assessment.description.reading import read_description
from deckwave.assessment.report import _sentence
from deckwave.assessment.simulation import simulate_bridge
from deckwave.errors import InputError

STORED = Path(__file__).parents[1] / "stored" / "assess-v1"
TABLES = {
    "surveys": '[[surveys]]\npath = "survey-2025.csv"\ndate = 2025-06-15\n',
    "cracks": '[[cracks]]\nfile = "short.csv"\nhorizon = "30d"\n',
    "condition": "[condition]\nyear_built = 1988\nhistory = { 2025 = 7 }\n",
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = simulate_bridge(tmp_path_factory.mktemp("bridge")).parent
    pd.read_csv(folder / "gauges.csv").iloc[:240:4, :2].to_csv(folder / "short.csv", index=False)
    return folder


@pytest.fixture
def describe(inputs, tmp_path, monkeypatch):
    """Write a description among a copy of the inputs, in a folder that is not the working one."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(inputs, "in")

    def write(*tables):
        Path("in/b.toml").write_text("\n".join(tables), "utf-8")
        return "in/b.toml"

    return write


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def keys_of(value, above=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, above)}
    items = value.items() if isinstance(value, dict) else ()
    return {key for name, item in items for key in (f"{above}/{name}", *keys_of(item, f"{above}/{name}"))}


def test_the_demo_shows_all_three_parts_and_keeps_the_keys_of_version_1(run, tmp_path):
    done = run("demo", "-o", tmp_path)
    assert done.status == 0
    assert "Simulated bridge (simulated data)" in done.out
    assert "warning" not in done.out + done.err
    summary = json.loads((tmp_path / "assessment/summary.json").read_bytes())
    assert summary["parts"] == dict.fromkeys(TABLES, "assessed")
    rules = [item["rule"] for item in summary["look_first"]]
    assert rules == ["worse-than-rated", "delamination-grown", "near-limit", "delaminated"]
    truth = (pd.read_csv(tmp_path / "simulated-bridge/survey-2025.csv")["label"] == "defect").mean()
    assert summary["surveys"][1]["share"] == pytest.approx(truth, abs=0.03)
    rates = [gauge["growth_mm_per_year"] for gauge in summary["cracks"][0]["gauges"]]
    assert rates == pytest.approx([0.04, 0], abs=0.005)
    last_rated = max(read_description(tmp_path / "simulated-bridge/BRIDGE.toml").condition.history)
    assert summary["condition"]["outlook"]["do-nothing"]["years"][-1]["year"] == last_rated + 15
    assert keys_of(json.loads((STORED / "summary.json").read_bytes())) <= keys_of(summary)

    page = (tmp_path / "assessment/report.html").read_text("utf-8")
    assert "Simulated data." in page
    assert page.count('src="data:image/png') == 5
    for link in re.findall(r'<a href="([^"]+)"', page):
        assert f'id="{link[1:]}"' in page if link[0] == "#" else (tmp_path / "assessment" / link).exists()


def test_a_version_1_description_opens():
    bridge = read_description(STORED / "BRIDGE.toml")
    assert (bridge.deck_area, bridge.simulated) == (54, True)
    assert [survey.path.name for survey in bridge.surveys] == ["survey-2021.csv", "survey-2025.csv"]
    assert (bridge.cracks[0].limit, bridge.cracks[0].initial_width) == (0.3, 0.15)
    assert bridge.condition.history[2025] == "7"


def test_the_demo_leaves_a_users_own_description(run, tmp_path):
    (tmp_path / "simulated-bridge").mkdir()
    (tmp_path / "simulated-bridge/BRIDGE.toml").write_text("mine")
    before = contents(tmp_path)
    assert "did not write" in run("demo", "-o", tmp_path).err
    assert contents(tmp_path) == before


@pytest.fixture
def small_demo(monkeypatch):
    """Shrink what the demo simulates, for the tests of where it may write."""
    monkeypatch.setattr(dw.echo, "simulate", partial(dw.echo.simulate, hits=1, samples=2048))
    monkeypatch.setattr(simulation, "_surveys", dict)
    monkeypatch.setattr(
        simulation, "_DESCRIPTION", '# Simulated by deckwave demo\n[condition]\nfile = "gauges.csv"'
    )
    ratings = pd.DataFrame({"bridge": ["X"], "year": 2024, "grade": "D"})
    monkeypatch.setattr(simulation, "_gauges", lambda: ratings)


@pytest.mark.usefixtures("small_demo")
def test_the_demo_replaces_its_own_scan_but_a_real_one_only_when_asked(run, tmp_path):
    out = tmp_path / "out"
    dw.echo.load().scan(dw.echo.simulate(tmp_path / "deck")).save(out)
    before = contents(out)
    assert "give --replace" in run("demo", "-o", out).err
    assert contents(out) == before
    assert "your own bridge" in run("demo", "-o", out, "--replace").out
    assert "your own bridge" in run("demo", "-o", out).out
    for record in out.rglob(".deckwave*"):  # deckwave 0.1 kept none
        record.unlink()
    assert "your own bridge" in run("demo", "-o", out).out


@pytest.mark.parametrize("given", [*combinations(TABLES, 1), *combinations(TABLES, 2)], ids="+".join)
def test_a_part_that_is_not_given_is_unknown(describe, given):
    result = dw.assess(describe(*map(TABLES.get, given)))
    summary = result.summary
    for part, question in zip(TABLES, ("delamination", "growth", "rating"), strict=True):
        assert summary["parts"][part] == ("assessed" if part in given else "not given")
        assert summary["answers"][question][-1].endswith("was given") == (part not in given)
    assert bool(summary["against_rating"]) == (given == ("surveys", "condition"))
    if len(given) == 1:
        assert result.save("out")[0] == Path("out/report.html")
        assert "Not checked" in Path("out/report.html").read_text("utf-8")


def test_bad_inputs_do_not_sink_the_rest_and_a_rerun_leaves_nothing_stale(run, describe):
    Path("in/bad.csv").write_bytes(b"\0\1\2")
    cracks = '[[cracks]]\nfiles = ["bad.csv", "short.csv"]'
    path = describe('[[surveys]]\npath = "gone"', cracks, '[condition]\nfile = "bad.csv"')
    before = contents("in")
    done = run("assess", path, "-o", "out", "--json")
    summary = json.loads(done.out)
    assert done.status == 3
    assert summary == json.loads(Path("out/summary.json").read_bytes())
    assert summary["parts"] == {"surveys": "not read", "cracks": "partly read", "condition": "not read"}
    assert summary["answers"]["delamination"] == ["unknown: no survey could be read"]
    page = Path("out/report.html").read_text("utf-8")
    assert all("gone: no such file" in text and "holds binary data" in text for text in (done.err, page))
    assert contents("in") == before

    Path("out/notes.txt").write_text("mine")
    done = run("assess", describe(TABLES["surveys"]), "-o", "out", "--units", "us")
    assert done.status == 0
    assert all(
        "ft²" in text and "m²" not in text for text in (done.out, Path("out/report.html").read_text("utf-8"))
    )
    assert [path.name for path in Path("out/parts").iterdir()] == ["survey-1"]
    assert Path("out/notes.txt").exists()

    assert dw.echo.Scan.load("out/parts/survey-1").summary["date"] == "2025-06-15"

    before = contents("out")
    saved = describe('[[surveys]]\npath = "../out/parts/survey-1"')
    assert "would be overwritten" in run("assess", saved, "-o", "out", "--replace").err
    assert contents("out") == before
    assert dw.assess(saved).summary["surveys"][0]["date"] == "2025-06-15"


@pytest.mark.parametrize(
    ("table", "output", "message"),
    [
        ('[[surveys]]\npath = "gone"', "out", "none of its inputs could be used"),
        ("[[surveys]]\npth = 1", "out", "did you mean 'path'"),
        ('[[cracks]]\nfile = "."', "in", "is an input"),
        (TABLES["cracks"], "in/short.csv", "is a file"),
        (TABLES["cracks"], ".", "did not write"),
    ],
)
def test_a_failure_writes_nothing(run, describe, table, output, message):
    path = describe(table)
    Path("report.html").write_text("mine")
    before = contents(".")
    done = run("assess", path, "-o", output)
    assert (done.status, done.out) == (1, "")
    assert message in done.err
    assert contents(".") == before


def test_wrong_usage(run):
    assert run("assess", "b.toml", "-o", "out", "--units", "furlongs").status == 2


def test_the_description_is_not_read_as_a_gauge(inputs, tmp_path):
    shutil.copy(inputs / "short.csv", tmp_path)
    (tmp_path / "b.toml").write_text('[[cracks]]\nfile = "."')
    assert dw.assess(tmp_path / "b.toml").summary["parts"]["cracks"] == "assessed"


def test_the_description_is_not_read_as_an_inventory(tmp_path):
    (tmp_path / "h.csv").write_text("bridge,year,deck,year built\nX,2024,6,1990\n")
    (tmp_path / "b.toml").write_text('[condition]\nfile = "."')
    assert dw.assess(tmp_path / "b.toml").summary["parts"]["condition"] == "assessed"


def test_another_bridges_results_give_way_only_when_asked(run, describe):
    Path("in/h.csv").write_text("bridge,year,grade\nX,2024,D\n")
    first = describe('[condition]\nfile = "h.csv"')
    second = shutil.copy(first, "in/other.toml")
    dw.assess(first).save("out")
    before = contents("out")
    assert "give --replace" in run("assess", second, "-o", "out").err
    assert contents("out") == before
    run("assess", second, "-o", "out", "--replace")
    assert json.loads(Path("out/summary.json").read_bytes())["name"] == "other"


def test_users_text_stays_text(describe):
    name = "<script>$x^$ &lt {{ 1 }} `y`"
    pd.read_csv("in/short.csv").set_axis(["time", f"{name} (mm)"], axis=1).to_csv("in/short.csv", index=False)
    tables = (TABLES["surveys"], f'location = "{name}"', TABLES["cracks"], TABLES["condition"])
    result = dw.assess(describe(f'name = "{name}"', *tables, '[[surveys]]\npath = "<script>"'))
    assert result.summary["cracks"][0]["gauges"][0]["gauge"] == name
    result.save("out")
    page = Path("out/report.html").read_text("utf-8")
    assert "<script" not in page
    assert page.count(escape(name)) == page.count("$x^$") > 5
    assert _sentence("give `limit` to <a> `b`") == "Give <code>limit</code> to &lt;a&gt; `b`"


def dated(path, day, more=""):
    return f'[[surveys]]\npath = "{path}"\ndate = {day}\n{more}'


@pytest.mark.parametrize(
    ("day", "more", "verdicts"),
    [("2025-01-31", "", ["grown"]), ("2025-01-30", "", []), ("2025-06-01", 'location = "south"', [])],
)
def test_only_the_same_ground_on_another_visit_is_compared(describe, day, more, verdicts):
    path = describe(dated("survey-2025.csv", day, more), dated("survey-2021.csv", "2025-01-01"))
    summary = dw.assess(path).summary
    assert [change["verdict"] for change in summary["changes"]] == verdicts
    assert [survey["superseded"] for survey in summary["surveys"]] == [False, bool(verdicts)]


@pytest.mark.parametrize("later", ["grid == '2A'", "grid == '5C' and label == 'defect'"])
def test_a_later_survey_of_other_ground_or_with_no_reference_hides_nothing(describe, echo_data, later):
    hits = pd.read_csv(echo_data / "sdnet2021/hits.csv")
    hits["file"] = [echo_data / "sdnet2021" / name for name in hits["file"]]
    hits.query(later).to_csv("in/later.csv", index=False)
    hits.query("grid == '5C'").to_csv("in/first.csv", index=False)
    summary = dw.assess(describe(dated("first.csv", "2024-05-01"), dated("later.csv", "2024-07-01"))).summary
    assert summary["changes"][0]["verdict"] == "cannot tell"
    assert any(item["title"].endswith("survey 1, 2024-05-01") for item in summary["look_first"])


def test_a_record_stands_when_it_cannot_be_forecast(describe):
    Path("in/h.csv").write_text("bridge,year,grade,year built\nX,2020,B,1990\nX,2024,D,1990\nY,2024,A,2020\n")
    result = dw.assess(describe('[condition]\nfile = "h.csv"\nbridge = "x"'))
    assert result.summary["look_first"][0]["title"] == "The deck was rated D (poor) in 2024"
    assert "could not be forecast" in result.save("out")[0].read_text("utf-8")
    with pytest.raises(InputError, match='list 2 bridges; name one, such as bridge = "X"'):
        dw.assess(describe('[condition]\nfile = "h.csv"'))


def test_a_federal_record_gives_the_ratings_and_the_decks_area(describe, condition_data):
    files = [(condition_data / f"AK{year}.txt.gz").as_posix() for year in (19, 22)]
    summary = dw.assess(describe(f"[condition]\nfiles = {files}\nbridge = 176")).summary
    assert [(one["year"], one["level"]) for one in summary["condition"]["ratings"]] == [(2019, 6), (2022, 6)]
    assert summary["deck_area_m2"] == summary["condition"]["deck_area_m2"] > 0
