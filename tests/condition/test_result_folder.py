"""Reruns of the condition commands, and what they do with a folder that is not theirs or a disk that is full."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import deckwave as dw

STORED = Path(__file__).parents[1] / "stored"
FORECAST = ("condition", "forecast", "--model", "markov", "--years", "1")
EVALUATE = ("condition", "evaluate", "--method", "markov", "--split", "time")
# A limit on a file's size fails a write as a full disk does. It is set late, so that imports may write their caches.
WITH_LITTLE_ROOM = """
import resource, sys
import deckwave as dw
from deckwave.cli import main

save, room = dw.condition.Forecast.save, int(sys.argv.pop())

def save_with_little_room(*arguments, **options):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    return save(*arguments, **options)

dw.condition.Forecast.save = save_with_little_room
main()
"""


@pytest.fixture(autouse=True)
def inspections(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Figure, "savefig", lambda _, path: path.write_bytes(b"picture"))  # most of the time
    Path("files").mkdir()
    for name in ("inspections.csv", "files/north.csv"):
        dw.condition.simulate(30, 4).rows.to_csv(name, index=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of a file")
def test_a_full_disk_names_the_workbook_and_leaves_the_earlier_results(run):
    command = [*FORECAST, "inspections.csv", "-o", "out"]
    assert run(*command).status == 0
    before = contents("out")
    room = 500 + max(len(before["forecast.csv"]), len(before["ranking.csv"]))
    assert room < len(before["ranking.xlsx"])
    child = [sys.executable, "-c", WITH_LITTLE_ROOM, *command, "--scenario", "do-nothing", str(room)]
    done = subprocess.run(child, capture_output=True, text=True)
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert f"{Path('out', 'ranking.xlsx')}: cannot be written" in done.stderr
    assert contents("out") == before


@pytest.mark.parametrize("command", [FORECAST, EVALUATE], ids=["forecast", "evaluate"])
def test_a_rerun_replaces_its_own_results_and_no_others_unless_told(run, command):
    assert run(*command, "files", "-o", "out").status == 0
    Path("out/ranking sent.csv").write_text("mine")
    Path("files/north.csv").rename("files/south.csv")
    assert run(*command, "files", "-o", "out").status == 0
    before = contents("out")
    assert "--replace" in run(*command, "inspections.csv", "-o", "out").err
    assert contents("out") == before
    assert run(*command, "inspections.csv", "-o", "out", "--replace").status == 0
    assert Path("out/ranking sent.csv").read_text() == "mine"
    assert "is an input" in run(*command, "files", "-o", "files", "--replace").err


def test_a_rerun_by_another_method_leaves_none_of_the_papers_files():
    dw.condition.load("paper-lstm").forecast("inspections.csv").save("out")
    assert Path("out/life.csv").exists()
    forecast = dw.condition.load("markov").forecast("inspections.csv")
    assert [path.name for path in forecast.save("out")] == list(forecast.writers())
    assert not list(Path("out").glob("life.*"))


def test_python_does_not_save_into_the_folder_that_it_read():
    with pytest.raises(dw.InputError, match="is an input"):
        dw.condition.load("markov").forecast("files").save("files")


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("inspections.csv", "inspections.csv"),
        ("files", "files/north.csv"),
        ("all.zip", "all.zip/2025/north.csv"),
    ],
)
def test_a_folder_of_the_first_release_can_be_rerun(run, given, read):
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.write("files/north.csv", "2025/north.csv")
    summary = Path(shutil.copytree(STORED / "condition-forecast-v1", "out"), "summary.json")
    summary.write_text(summary.read_text().replace('"inspections.csv"', f'"{read}"'))
    done = run(*FORECAST, given, "-o", "out")
    assert done.status == 0, done.err
