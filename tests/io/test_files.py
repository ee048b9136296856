"""Bytes to text, and the files that a folder stands for."""

from pathlib import Path

import pytest

from deckwave.errors import InputError
from deckwave.io import files
from deckwave.io.results import ResultFormat

TEXTS = [
    "µ",
    "t,width (µm)\n" + "1,2\n" * 2000,
    "1;2\n" * 2000 + "3;4°\n",
    "“Brücke Süd” – 5 €\n1,2\n",
    "# coding: cp1252\nPont de l'Île\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_each_encoding_gives_the_same_text(write, text, encoding):
    assert files.read_text(write(text.encode(encoding), "a.csv")) == text.encode()


def test_a_byte_that_windows_lacks_costs_one_character(write):
    assert files.read_text(write(b"caf\xe9 \x81,1\n", "a.csv")).decode() == "café \x81,1\n"


@pytest.mark.parametrize("data", [bytes(range(256)), "a,b\n".encode("utf-16")[:-1]])
def test_binary_data_is_refused(write, data):
    with pytest.raises(InputError, match="binary"):
        files.read_text(write(data, "a.csv"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("size", range(20, 40, 2))
def test_the_start_of_a_file_ends_on_a_whole_character(write, encoding, size):
    text = "file,note\n" + "a,균열é\n" * 9
    start = files.read_start(write(text.encode(encoding), "a.csv"), size).decode()
    assert start.startswith("file,")
    assert text.startswith(start)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_blocks_hold_whole_lines(write, monkeypatch, encoding, line_end):
    monkeypatch.setattr(files, "_BLOCK_BYTES", 32)
    lines = [f"{number},Brücke" for number in range(120)]
    blocks = files.read_blocks(write(line_end.join(lines).encode(encoding), "a.csv"), 1 << 20)
    assert [line for block in blocks for line in block.decode().splitlines()] == lines


def test_results_in_a_folder_are_not_read_back(tmp_path):
    results = ResultFormat("cracks forecast", 1, ("forecast.csv",)).at(tmp_path, [])
    (forecast,) = results.save({"forecast.csv": lambda path: path.write_text("time,upper_mm\n")})
    with pytest.raises(InputError, match="only deckwave's results"):
        files.each_file([tmp_path], str)
    (tmp_path / "wall.csv").write_text("time,width_mm\n")
    assert files.each_file([tmp_path], lambda path: path.name) == (["wall.csv"], [])
    assert files.each_file([forecast], lambda path: path.name) == (["forecast.csv"], [])


@pytest.mark.parametrize("from_inside", [False, True])
def test_a_result_named_among_several_files_is_passed_over(tmp_path, monkeypatch, from_inside):
    results = ResultFormat("cracks forecast", 1, ("forecast.csv",)).at(tmp_path, [])
    results.save({"forecast.csv": lambda path: path.write_text("time,upper_mm\n")})
    (tmp_path / "wall.csv").write_text("time,width_mm\n")
    monkeypatch.chdir(tmp_path)
    named = sorted((Path() if from_inside else tmp_path).glob("*.csv"))
    found, (error,) = files.each_file(named, lambda path: path.name)
    assert found == ["wall.csv"]
    assert error.startswith(f"{named[0]}: is deckwave's own result")


def test_a_damaged_record_of_results_does_not_stop_named_files(write):
    write(b"{", ".deckwave.json")
    named = [write(b"time,width_mm\n", name) for name in ("pier.csv", "wall.csv")]
    assert files.each_file(named, lambda path: path.name) == (["pier.csv", "wall.csv"], [])
