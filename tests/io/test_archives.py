import gzip
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from deckwave.echo.survey.reading import read_survey
from deckwave.errors import InputError
from deckwave.io.waveforms.registry import read
from tests.io.writers import zipped


def record(first):
    return f"Time (us),V\n0,{first}\n5,-1.5\n10,0.5\n15,0.25\n"


def firsts(survey):
    with ThreadPoolExecutor(4) as pool:
        return [
            found.samples[0, 0] for found in pool.map(read, map(survey.root.joinpath, survey.hits["file"]))
        ]


@pytest.mark.parametrize("top", ["", "north/", "north\\"])
def test_a_zipped_folder(tmp_path, top):
    contents = {f"{top}A{n}.csv": record(n) for n in range(1, 41)}
    path = zipped(tmp_path / "north.zip", contents | {f"{top}photos/1.jpg": "x", "__MACOSX/._A1.csv": "x"})
    survey = read_survey(path)
    assert firsts(survey) == (survey.hits["x_m"] + 1).tolist() == list(range(1, 41))
    assert (survey.skipped, set(survey.hits["deck"])) == (("photos/",), {"north"})
    with pytest.raises(InputError, match="holds 40 record files; name one"):
        read(path)


def test_tables_in_and_into_a_zip(tmp_path, write):
    contents = {"s/hits.csv": "file\nraw/b.csv.gz\n", "s/raw/b.csv.gz": gzip.compress(record(7).encode())}
    path = zipped(tmp_path / "a.zip", contents)
    outside = write("file\na.zip\\s\\raw\\b.csv.gz\n", "plan.csv")
    for source in (path, path / "s", path / "s" / "hits.csv", path / "s" / "raw", outside):
        assert firsts(read_survey(source)) == [7]
    with pytest.raises(InputError, match=r"no such file in a\.zip"):
        read(path / "s" / "absent.csv")


def test_packed_files_are_placed_by_name(tmp_path, write):
    write(gzip.compress(record(1).encode()), "A1.csv.gz")
    zipped(tmp_path / "A2.csv.zip", {"A2.csv": record(2)})
    zipped(tmp_path / "A3.zip", {"trace.csv": record(3)})
    survey = read_survey(tmp_path)
    assert firsts(survey) == (survey.hits["x_m"] + 1).tolist() == [1, 2, 3]


def test_a_replaced_zip_is_read_afresh(tmp_path):
    for first in (1, 200):
        assert read(zipped(tmp_path / "a.zip", {"a.csv": record(first)})).samples[0, 0] == first


def test_a_name_in_a_zip_is_never_written_to(tmp_path):
    path = zipped(tmp_path / "a.zip", {str(tmp_path / "escaped.csv"): record(1)})
    assert read(path).samples[0, 0] == 1
    assert list(tmp_path.iterdir()) == [path]


def test_other_packing_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.csv", record(1))
    with pytest.raises(InputError, match="unzip it first"):
        read(path)
    with pytest.raises(InputError, match="zip inside a zip"):
        read(zipped(tmp_path / "b.zip", {"a.zip": path.read_bytes()}) / "a.zip")
