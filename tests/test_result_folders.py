"""The commands, meeting each other's results and those of deckwave 0.1."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deckwave as dw
from deckwave.echo.export.scan_files import scan_folder
from deckwave.io.results import read_record, result_files

STORED = Path(__file__).parent / "stored"


@pytest.fixture(autouse=True)
def surveys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("simulated", "archive")):
        dw.echo.simulate(name, hits=24, samples=1024, seed=seed)


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


def test_a_batch_is_not_overwritten_by_a_scan_a_watch_or_another_archive(run):
    assert run("echo", "batch", "archive", "-o", "out").status == 0
    before = snapshot("out")
    for command in (["scan", "archive"], ["watch", "archive", "--once"], ["batch", "simulated"]):
        done = run("echo", *command, "-o", "out")
        assert (done.status, "results of `deckwave echo batch`" in done.err) == (1, True)
    assert snapshot("out") == before

    assert run("echo", "batch", "simulated", "-o", "out", "--replace").status == 0
    assert set(pd.read_parquet(list(Path("out").glob("*.parquet")))["deck"]) == {"simulated"}
    assert not set(before) & set(Path("out").glob("*.parquet"))
    assert run("echo", "watch", "archive", "-o", "out", "--once", "--settle", "0", "--replace").status == 0
    assert not [*Path("out").glob("*.parquet"), *Path("out").glob("_*")]


def test_a_scan_heeds_a_running_watch(run):
    with scan_folder(Path("simulated"), Path("out")).held():
        assert "another deckwave command is writing" in run("echo", "scan", "simulated", "-o", "out").err


@pytest.mark.parametrize("command", ["reference", "train", "inspect"])
def test_a_single_file_does_not_destroy_records(run, command):
    given = "simulated/x01y01.npy" if command == "inspect" else "simulated"
    target = Path("archive/records").with_suffix({"train": ".onnx", "inspect": ".png"}.get(command, ".npy"))
    shutil.copy("archive/x01y01.npy", target)
    done = run("echo", command, given, "--sample-rate", "102400", "-o", target)
    assert (done.status, "would be overwritten" in done.err) == (1, True)
    assert np.load(target).size == 1024


def test_an_unfinished_scan_is_not_loaded():
    with scan_folder(Path("simulated"), Path("out")).held() as held:
        held.save(
            {
                name: write
                for name, write in dw.echo.load().scan("simulated").writers().items()
                if name in ("hits.csv", "summary.json")
            }
        )
        assert len(dw.echo.Scan.load("out").hits) == 24
        held.begin()
    with pytest.raises(dw.InputError, match="unfinished"):
        dw.echo.Scan.load("out")


def test_a_first_scan_of_0_1_that_was_killed_is_cleared(run):
    Path("out").mkdir()
    shutil.copy(STORED / "scan-v1/summary.json", "out/.0123456789ab.json")
    shutil.copy(STORED / "scan-v1/hits.csv", "out/.ba9876543210.csv")
    Path("out/patches.csv").write_text("left by the killed scan")
    assert run("echo", "scan", "simulated", "-o", "out").status == 0
    assert {path.name for path in Path("out").glob(".*")} <= {".deckwave.json", ".deckwave.lock"}


@pytest.mark.parametrize(
    ("name", "command", "source"),
    [
        ("scan-v1", "echo scan", "simulated"),
        ("batch-1", "echo batch", "archive"),
        ("cracks-forecast-v1", "cracks forecast", "gauge.csv"),
        ("condition-forecast-v1", "condition forecast", "inspections.csv"),
        ("assess-v1", "assess", "BRIDGE.toml"),
    ],
)
def test_a_folder_of_0_1_is_known_by_its_summary(name, command, source):
    folder = shutil.copytree(STORED / name, Path("out"))
    (folder / "forecast-2.png").write_text("mine")
    record = read_record(folder)
    assert (record.command, record.is_of([Path(source)], folder)) == (command, True)
    assert not record.is_of([Path("another")], folder)
    assert {path.name for path in set(folder.iterdir()) - result_files(folder)} <= {
        "forecast-2.png",
        "BRIDGE.toml",
        "shard.features",
    }
    assert folder / "forecast-2.png" not in result_files(folder)


def test_a_record_of_version_1():
    Path("out").mkdir()
    stored = shutil.copy(STORED / "record-v1.json", "out/.deckwave.json")
    record = read_record(Path("out"))
    assert (record.command, record.finished) == ("echo scan", True)
    assert record.files == json.loads(Path(stored).read_text())["files"]
    assert record.is_of([Path("simulated")], Path("out"))


def test_another_table_of_the_same_folder_is_another_survey():
    shutil.copy("simulated/hits.csv", "simulated/north.csv")
    with scan_folder(Path("simulated/north.csv"), Path("out")).held() as held:
        held.save({"summary.json": Path.touch})
    for source in ("simulated", "simulated/hits.csv"):
        with pytest.raises(dw.InputError, match="--replace"):
            scan_folder(Path(source), Path("out")).check()


@pytest.mark.parametrize("command", [["batch"], ["watch", "--once"]])
def test_replace_removes_nothing_for_an_input_that_is_of_no_use(run, command):
    run("echo", "batch", "archive", "-o", "out")
    before = snapshot("out")
    Path("empty").mkdir()
    assert run("echo", *command, "empty", "-o", "out", "--replace").status == 1
    assert snapshot("out") == before
    assert json.loads(run("echo", "batch", "archive", "-o", "out", "--json").out)["files"]["read"] == 0


@pytest.mark.parametrize(("typed", "other"), [(".", "archive"), ("simulated", "archive/simulated")])
def test_a_scan_of_0_1_does_not_give_way_to_a_survey_of_a_like_name(typed, other):
    summary = shutil.copytree(STORED / "scan-v1", Path("out")) / "summary.json"
    summary.write_text(json.dumps(json.loads(summary.read_text()) | {"survey": typed}))
    with pytest.raises(dw.InputError, match="--replace"):
        scan_folder(Path(other), Path("out")).check()


def test_an_unfinished_batch_of_0_1_does_not_give_way_to_another_archive(run):
    (shutil.copytree(STORED / "batch-1", Path("out")) / "summary.json").unlink()
    assert "another archive" in run("echo", "batch", "simulated", "-o", "out").err
    assert list(Path("out").glob("*.parquet"))


def test_an_evaluation_that_0_1_put_beside_a_scan_stays_until_it_is_replaced(run):
    (shutil.copytree(STORED / "scan-v1", Path("out")) / "comparison.csv").write_text("method,tnr_min,old")
    with scan_folder(Path("simulated"), Path("out")).held() as held:
        held.save({"summary.json": Path.touch})
    assert Path("out/comparison.csv").read_text().endswith("old")
    for source, *more in (["simulated", "--replace"], ["simulated/hits.csv"]):
        assert run("echo", "evaluate", source, "--method", "peak-band", "-o", "out", *more).status == 0
