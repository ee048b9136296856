import errno
import json
import os
import shutil
from itertools import count
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deckwave as dw
from deckwave.io.output import FileKind
from deckwave.io.results import SUMMARY, ResultFormat, read_record
from deckwave.io.tables.writing import without_apostrophe, write_csv, write_large_csv

ONE = ResultFormat("one", 1, (SUMMARY, "a.csv", "b.csv"))
OTHER = ResultFormat("other", 1, (SUMMARY, "c.csv"))


def writers(text, *names):
    return {name: lambda path: path.write_text(text) for name in (SUMMARY, *names)}


def content(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.glob("**/[!.]*.*")}


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.txt").write_text("input")
    return tmp_path / "in.txt"


def test_a_rerun_replaces_its_own_files_and_no_others(tmp_path, source):
    output = ONE.at(tmp_path / "out", [source])
    output.save(writers("old", "a.csv", "b [1].csv", "parts/x/a.csv"))
    for name in ("b 1.csv", "a.csv.bak"):
        (output.path / name).write_text("mine")
    output.save(writers("new", "a.csv"))
    assert content(output.path) == {SUMMARY: "new", "a.csv": "new", "b 1.csv": "mine", "a.csv.bak": "mine"}
    assert not (output.path / "parts").exists()


@pytest.mark.parametrize("replace", [False, True])
def test_a_users_file_and_an_input_are_never_replaced(tmp_path, source, replace):
    (tmp_path / "a.csv").write_text("mine")
    with pytest.raises(dw.InputError, match=r"holds a a.csv that `deckwave one` did not write"):
        ONE.at(tmp_path, [source], replace=replace).save(writers("new", "a.csv"))
    with pytest.raises(dw.InputError, match="is an input"):
        ONE.at(tmp_path, [tmp_path], replace=replace).save(writers("new"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "in.txt"]

    (earlier,) = OTHER.at(tmp_path / "out", [source]).save(writers("old"))
    with pytest.raises(dw.InputError, match="is an input and would be overwritten"):
        ONE.at(tmp_path / "out", [source], also_read=[earlier], replace=replace).check()


def test_other_results_give_way_only_when_told(tmp_path, source):
    (second := tmp_path / "second.txt").write_text("input")
    folder = tmp_path / "out"
    OTHER.at(folder, [source]).save(writers("old", "c.csv"))
    for kind, sources in ((ONE, [source]), (OTHER, [second]), (OTHER, [])):
        with pytest.raises(dw.InputError, match=r"results of `deckwave other` of .*in.txt.*--replace"):
            kind.at(folder, sources).check()
    OTHER.at(folder, [source, second]).save(writers("both", "c.csv"))
    with pytest.raises(dw.InputError, match="--replace"):
        OTHER.at(folder, [source]).check()
    ONE.at(folder, [source], replace=True).save(writers("new", "a.csv"))
    assert content(folder) == {SUMMARY: "new", "a.csv": "new"}


def test_results_copied_with_their_input_are_still_its_own(tmp_path):
    (source := tmp_path / "job" / "in.txt").parent.mkdir()
    source.write_text("input")
    ONE.at(tmp_path / "job/out", [source]).save(writers("old"))
    copy = shutil.copytree(tmp_path / "job", tmp_path / "copy")
    ONE.at(copy / "out", [copy / "in.txt"]).save(writers("new"))
    assert (content(tmp_path / "job/out"), content(copy / "out")) == ({SUMMARY: "old"}, {SUMMARY: "new"})


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("earlier", [None, ONE, OTHER], ids=["first", "rerun", "replacing"])
def test_a_kill_at_any_step_leaves_old_new_or_unfinished(tmp_path, source, earlier):
    old = dict.fromkeys(earlier.files, "old") if earlier else {}
    new = dict.fromkeys((SUMMARY, "a.csv"), "new")

    def killed_before(step, output):
        steps = count()

        def dying(call):
            return lambda *given, **named: os._exit(9) if next(steps) == step else call(*given, **named)

        if not (child := os.fork()):
            for name in ("replace", "unlink", "write_text"):
                setattr(Path, name, dying(getattr(Path, name)))
            try:
                output.save(writers("new", "a.csv"))
            finally:
                os._exit(0)
        return os.waitpid(child, 0)[1] != 0

    for step in count():
        output = ONE.at(tmp_path / f"out{step}", [source], replace=earlier is OTHER)
        if earlier:
            earlier.at(output.path, [source]).save(writers("old", *earlier.files))
        if not killed_before(step, output):
            break
        left = {name: text for name, text in content(output.path).items() if name[0] != "."}
        assert left in (old, new) or (SUMMARY not in left and not read_record(output.path).finished)
        assert len(set(left.values())) <= 1
        output.save(writers("new", "a.csv"))
        assert content(output.path) == new
        assert {path.name for path in output.path.glob(".*")} <= {".deckwave.json", ".deckwave.lock"}
    assert step > 6


def test_a_full_disk_names_the_users_file_and_keeps_the_old_result(tmp_path, source):
    def fill_the_disk(path):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    output = ONE.at(tmp_path / "out", [source])
    output.save(writers("old", "a.csv"))
    with pytest.raises(dw.InputError) as refusal:
        output.save({**writers("new", "a.csv"), "b.csv": fill_the_disk})
    assert str(refusal.value).startswith(f"{output.path / 'b.csv'}: cannot be written (No space left")
    assert content(output.path) == {SUMMARY: "old", "a.csv": "old"}


def test_a_record_cannot_reach_outside_its_folder(tmp_path, source):
    output = ONE.at(tmp_path / "out", [])
    output.save(writers("old"))
    (output.path / "up").symlink_to(tmp_path)
    record = json.loads((output.path / ".deckwave.json").read_text())
    record["files"] += ["../in.txt", str(source), "up/in.txt"]
    (output.path / ".deckwave.json").write_text(json.dumps(record))
    output.save(writers("new"))
    assert source.exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"format_version": 2}', "format version 2"), ("[", "is damaged"), ("[]", "is damaged")],
)
def test_a_record_that_cannot_be_read_is_refused(tmp_path, text, message):
    (tmp_path / ".deckwave.json").write_text(text)
    with pytest.raises(dw.InputError, match=message):
        ONE.at(tmp_path, []).check()


def test_a_single_file_replaces_only_its_own_kind(tmp_path, source):
    kind = FileKind("a note", lambda path: path.read_text().startswith("note"))
    for text in ("note 1", "note 2"):
        kind.save(tmp_path / "a", lambda path, text=text: path.write_text(text))
    assert (tmp_path / "a").read_text() == "note 2"
    for path in (source, tmp_path):
        with pytest.raises(dw.InputError, match="is not a note"):
            kind.save(path, lambda path: path.write_text("note"))
    assert source.read_text() == "input"


@given(st.lists(st.text('\r\n\t=+-@," a1', min_size=1).filter(str.strip), min_size=2, max_size=5))
def test_text_stays_one_cell_and_is_never_a_formula(tmp_path_factory, texts):
    heading, *cells = texts
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    for write in (write_csv, write_large_csv):
        write(pd.DataFrame({heading: cells, "number": 1}), path)
        read = pd.read_csv(path, header=None, dtype=str, keep_default_na=False)[0].tolist()
        assert list(map(without_apostrophe, read)) == texts
        assert not any(cell.lstrip().startswith(("=", "@")) for cell in read)
