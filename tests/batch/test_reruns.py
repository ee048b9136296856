import errno
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import deckwave as dw
from deckwave.batch import scan_archive
from deckwave.batch.results import read_part_summary, write_part
from deckwave.batch.storage import read_measurements
from deckwave.io.waveforms import registry
from tests.batch.archives import assert_equals_scans, hits, named_folder, read_hits, save

STORED = Path(__file__).parents[1] / "stored" / "batch-1"

pytestmark = pytest.mark.usefixtures("small_shards")


def stamps(output):
    return {path.name: path.stat().st_mtime_ns for path in output.glob("*.parquet")}


def test_a_rerun_does_only_what_changed(archive, output, surveys):
    first, before = scan_archive(archive, output).summary, stamps(output)
    assert scan_archive(archive, output).summary == first | {"files": {"read": 0, "reused": 94}}
    assert stamps(output) == before

    save(archive / "2020/records/5.npz", hits(1, seed=9))
    assert 1 <= scan_archive(archive, output).summary["files"]["read"] <= 10
    assert len(stamps(output).items() - before.items()) == 1
    assert_equals_scans(output, archive, surveys)


def test_a_new_duplicate_reaches_a_deck_that_did_not_change(archive, output, surveys):
    scan_archive(archive, output)
    shutil.copy(archive / "2020/records/3.npz", archive / "2020/records/4.npz")
    scan_archive(archive, output)
    assert read_hits(output)["flags"].str.contains("duplicate").sum() == 4


def test_additions_deletions_and_edited_tables(archive, output, surveys):
    scan_archive(archive, output)
    (archive / "2021/west.csv").unlink()
    (archive / "2019/north/A1.npz").unlink()
    named_folder(archive / "2022", seed=5)
    table = archive / "2020/hits.csv"
    table.write_text(table.read_text().replace("May", "June"))
    assert scan_archive(archive, output).summary["files"]["reused"] >= 73
    assert_equals_scans(output, archive, [*surveys[:-1], "2022"])
    scan_archive(archive, output.with_name("fresh"))
    assert {path.name for path in (output / "_work").iterdir()} == {
        path.name for path in (output.with_name("fresh") / "_work").iterdir()
    }


def test_an_emptied_archive_drops_nothing(archive, output):
    named_folder(archive / "deck")
    scan_archive(archive, output)
    shutil.rmtree(archive / "deck")
    with pytest.raises(dw.InputError, match="no survey tables"):
        scan_archive(archive, output)
    assert len(read_hits(output)) == 20


def stop_half_way(stage, done, total):
    if stage == "Scoring files" and done > total / 2:
        raise KeyboardInterrupt


@pytest.mark.parametrize(("settings", "reads"), [({"model": "paper-svm"}, True), ({"spacing": 0.3}, False)])
def test_settings_are_never_mixed(archive, output, surveys, settings, reads):
    scan_archive(archive, output)
    before = stamps(output)
    with pytest.warns(UserWarning, match="being replaced"), pytest.raises(KeyboardInterrupt):
        scan_archive(archive, output, progress=stop_half_way, workers=1, **settings)
    assert stamps(output)
    assert not stamps(output).keys() & before.keys()
    assert not (output / "summary.json").exists()
    assert bool(scan_archive(archive, output, **settings).summary["files"]["read"]) == reads
    assert_equals_scans(output, archive, surveys, **settings)


@pytest.mark.filterwarnings("ignore:.*being replaced")
def test_a_model_is_known_by_its_content(archive, output, surveys, tmp_path):
    for name in ("paper-svm", "relative", "physics"):
        dw.echo.load(name).save(tmp_path / "model.onnx")
        scan_archive(archive, output, model=tmp_path / "model.onnx")
    assert_equals_scans(output, archive, surveys)


def test_a_batch_by_the_former_default_is_redone_with_a_warning(archive, output, surveys):
    scan_archive(archive, output, model="relative")
    assert_equals_scans(output, archive, surveys, model="relative")
    with pytest.warns(UserWarning, match="another model.*being replaced"):
        assert scan_archive(archive, output).summary["model"]["method"] == "physics"
    assert_equals_scans(output, archive, surveys)


def test_damaged_outputs_are_made_again(archive, output, surveys):
    shards = scan_archive(archive, output).shards
    shards[0].unlink()
    for path in (shards[1], *sorted((output / "_work").iterdir())[:2]):
        path.write_bytes(path.read_bytes()[:300])
    max((output / "_work").iterdir()).write_bytes(b"")
    scan_archive(archive, output)
    assert_equals_scans(output, archive, surveys)


def test_a_file_that_failed_is_tried_again(archive, output, monkeypatch):
    named_folder(archive)
    reader = registry.READERS[".npz"]

    def flaky(path, *options):
        if path.name == "B2.npz":
            raise OSError(errno.EIO, "Input/output error")
        return reader(path, *options)

    with monkeypatch.context() as patch:
        patch.setitem(registry.READERS, ".npz", flaky)
        assert scan_archive(archive, output).summary["unreadable"] == 1
    assert scan_archive(archive, output).summary["unreadable"] == 0


def test_a_full_disk_loses_nothing(archive, output, surveys, monkeypatch):
    write_table, room = pq.ParquetWriter.write_table, iter(range(2))

    def write_until_full(writer, table):
        write_table(writer, table)
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(pq.ParquetWriter, "write_table", write_until_full)
        with pytest.raises(dw.InputError, match="No space left"):
            scan_archive(archive, output, workers=1)
    assert set(read_hits(output)["survey"]) == {"2019/north"}
    assert scan_archive(archive, output).summary["files"]["reused"] >= 92
    assert_equals_scans(output, archive, surveys)


def test_two_runs_cannot_share_an_output(archive, output):
    named_folder(archive)
    refusals = []

    def second_run(*_):
        with pytest.raises(dw.InputError, match="another deckwave command") as refusal:
            scan_archive(archive, output)
        refusals.append(refusal)

    assert scan_archive(archive, output, progress=second_run).summary["hits"] == 20
    assert refusals


def test_verdicts_from_before_hits_could_be_undecided_are_not_reused(archive, output):
    named_folder(archive)
    (path,) = scan_archive(archive, output).shards
    summary = read_part_summary(path)
    del summary["undecided"]
    write_part(pd.read_parquet(path).assign(verdict="stale"), summary, path)
    assert scan_archive(archive, output).summary["files"]["read"] == 0
    assert "stale" not in set(read_hits(output)["verdict"])


def test_version_1_files(archive, output):
    features = read_measurements(STORED / "shard.features", None)
    assert features.inputs.shape == (3, 72)
    assert features.found["peak_hz"][0] == pytest.approx(9500, rel=0.03)
    assert [bool(error) for error in features.errors] == [False, False, True]
    assert read_part_summary(next(STORED.glob("*.parquet")))["hits"] == 3

    named_folder(archive)
    shutil.copytree(STORED, output)
    with pytest.warns(UserWarning, match="being replaced"):
        scan_archive(archive, output)
    assert len(read_hits(output)) == 20
    (output / "_batch.json").write_text('{"format_version": 99}')
    with pytest.raises(dw.InputError, match="format version 99"):
        scan_archive(archive, output)
