import openpyxl
import pandas as pd
import pytest

from deckwave.echo.survey.reading import read_survey
from deckwave.errors import InputError
from tests.io import writers

COLUMNS = [
    "file",
    "record",
    "deck",
    "grid",
    "x_m",
    "y_m",
    "label",
    "sample_rate_hz",
    "thickness_m",
    "wave_speed_m_s",
]
CLEAN = """file,record,deck,grid,x_m,y_m,label,sample_rate_hz,note
raw/a.npy,0,NA,01,0.3048,0,sound,102400,007
raw/a.npy,1,Brücke,01,0.6096,1.524,defect,102400,
b.lvm,,NA,2,,,,,N/A
"""
TYPED = """Survey of the north span
;;;
File Name;Record;DECK;Grid;X (ft);y [mm];Label;Sample rate (kHz);note

raw\\a.npy;0,0;NA;01;1;0; Sound ;102,4;007
raw\\a.npy;1;Brücke;01;2;1.524,0;Delaminated;102,4;
b.lvm;;NA;2;;;;;N/A
;;;;;;;;
"""


def test_a_clean_table(write, tmp_path):
    survey = read_survey(write(CLEAN, "plan.csv"), sample_rate_hz=5, channel="V")
    hits = survey.hits
    assert list(hits) == [*COLUMNS, "note"]
    assert (survey.root, survey.in_metres, survey.sample_rate_hz, survey.channel) == (tmp_path, True, 5, "V")
    assert hits.loc[0, COLUMNS[:8]].tolist() == ["raw/a.npy", 0, "NA", "01", 0.3048, 0, "sound", 102400]
    assert hits.loc[2, ["record", "x_m", "sample_rate_hz"]].isna().all()
    assert (hits["note"].tolist(), hits["record"].dtype) == (["007", "", "N/A"], "Int64")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", [TYPED, CLEAN.replace(",", "\t"), CLEAN.replace("\n", "\r\n")])
def test_a_table_as_people_save_it(write, text, encoding):
    expected = read_survey(write(CLEAN, "clean.csv")).hits
    pd.testing.assert_frame_equal(read_survey(write(text.encode(encoding), "typed.csv")).hits, expected)


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this survey"])
    sheet = book.create_sheet("Hits")
    for row in (
        ["North span"],
        [],
        ["File", "Record", "Grid", "x_cm", "y_in"],
        ["a.npy", 1.0, 2.0, 1.234, 10],
    ):
        sheet.append(row)
    book.save(tmp_path / "hits.xlsx")
    hit = read_survey(tmp_path).hits.loc[0, COLUMNS[:6]].tolist()
    assert hit == ["a.npy", 1, tmp_path.name, "2", 0.01234, 0.254]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,x_m,y_m\na.lvm,0,0\n", "line 1: has no 'file' column"),
        ("name\na.lvm\n", "no 'file' column"),
        ("file,x,y\na.lvm,0,0\n", "line 1: 'x' has no known unit"),
        ("file,x_m,x_ft,y_m\na.lvm,0,0,0\n", "both give x_m"),
        ("file,label\n\na.lvm,maybe\n", "line 3: 'maybe' under 'label'"),
        ("file,label\n\na.lvm,?\nb.lvm,+\n", "line 4: '\\+' under 'label'"),
        ("file,x_m,y_m\na.lvm,one,0\n", "line 2: 'one' under 'x_m' is not a number"),
        ("file,x_m,y_m\na.lvm,1,\n", "line 2: has only one coordinate"),
        ("file;x_mm;y_mm\na.lvm;1,200;0\n", "decimals or thousands"),
        ("file,x_m,y_m\na.lvm,0,3,0,6\n", "line 2: has 5 cells"),
        ("file,record\na.npy,1.5\n", "whole number"),
        ("file,thickness_m\na.npy,0\n", "above zero"),
        ("file,label\n,sound\na.lvm,\n", "line 2: names no file"),
        ('file,note\na.lvm,"open\nb.lvm,\n', "line 2: .*quotation"),
        ("file,x_m,y_m\n", "lists no hits"),
        (CLEAN[:-10], "truncated"),
        ("file,x_m,y_m\na.lvm,1,2\nTotal,1,2\n", "line 3: .*summary"),
        ("file,x_m,y_m\n,ft,ft\na.lvm,1,2\n", "line 2: 'ft' under 'x_m' is not the unit"),
        ("file,x,y\n,yd,yd\na.lvm,1,2\n", "line 2: 'yd' under 'x' is neither"),
        ("", "empty"),
    ],
)
def test_faults_in_a_table_are_named(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_survey(write(text, "hits.csv"))


def test_a_folder(write, tmp_path):
    for name in (
        "A10.lvm",
        "A2.LVM",
        "B1.txt",
        "spare.npy",
        "photo.jpg",
        "notes.txt",
        ".DS_Store",
        "map.png",
    ):
        write("", name)
    survey = read_survey(tmp_path, spacing="2ft")
    assert list(survey.hits) == COLUMNS
    assert survey.hits["file"].tolist() == ["A2.LVM", "A10.lvm", "B1.txt", "spare.npy"]
    assert survey.hits["x_m"].fillna(-1).tolist() == [0.6096, 5.4864, 0, -1]
    assert (survey.skipped, survey.in_metres) == (("map.png", "notes.txt", "photo.jpg"), True)
    assert "spare.npy" in survey.warnings[0]
    steps = read_survey(tmp_path)
    assert (steps.in_metres, steps.hits["x_m"][1]) == (False, 9)


@pytest.mark.parametrize("header", ["", "x,y\n", "File,scope1.csv\nTime,V\n"])
def test_one_record_file_is_not_a_table(write, header):
    assert read_survey(write(header + "0,1\n1,2\n", "A1.csv")).hits["file"].tolist() == ["A1.csv"]


def test_nothing_to_read(tmp_path, write):
    with pytest.raises(InputError, match="no record files"):
        read_survey(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        read_survey(tmp_path / "absent")
    with pytest.raises(InputError, match="not a workbook"):
        read_survey(write("text", "hits.xlsx"))


def test_real_surveys(echo_data):
    for name, count in {"sdnet2021": 1573, "fhwa-slab": 252, "ntu-slabs": 722}.items():
        hits, expected = read_survey(echo_data / name).hits, pd.read_csv(echo_data / name / "hits.csv")
        assert len(hits) == count
        assert (hits[["x_m", "y_m"]] - expected[["x_m", "y_m"]]).abs().max().max() < 1e-12
    hits = read_survey(echo_data / "fhwa-charisma" / "records").hits
    assert (set(hits["x_m"]), set(hits["y_m"])) == (set(range(29)) - {14}, set(range(9)))


@pytest.mark.parametrize("head", ["file;x;y;fs\n;ft;[cm];kHz", "file;x_ft;y;fs\n-;(ft);cm;kHz"])
def test_a_units_row(write, head):
    hits = read_survey(write(f"{head}\na.lvm;1;30;200\n", "hits.csv")).hits
    assert hits[["file", "x_m", "y_m", "sample_rate_hz"]].to_numpy().tolist() == [["a.lvm", 0.3048, 0.3, 2e5]]


def test_a_unicode_minus_settles_the_decimal_mark(write):
    hits = read_survey(write("file;x_m;y_m\na.lvm;\N{MINUS SIGN}0,3;1,200\n", "hits.csv")).hits
    assert hits.loc[0, ["x_m", "y_m"]].tolist() == [-0.3, 1.2]


def test_a_long_table_keeps_its_rows_and_lines(write):
    text = "file,record,x_m,y_m\n" + "".join(f"{n // 3}.npy,{n % 3},{n / 8},0\n" for n in range(1000))
    survey = read_survey(write(text + "7.npy,1,125,0\n", "hits.csv"))
    assert survey.hits["x_m"].tolist() == [n / 8 for n in range(1001)]
    assert survey.warnings == ("lines 24 and 1002 name the same record of 7.npy",)


def test_strays_are_named_and_damaged_records_are_kept(write, tmp_path, wave):
    writers.xlsx(tmp_path / "A1.xlsx", {"V": wave}, 2e5)
    writers.parquet(tmp_path / "spare.parquet", {"V": wave}, 2e5)
    writers.text(tmp_path / "extra.csv", {"V": wave}, 2e5)
    for name in ("A2.xlsx", "B1.csv", "C1.zip", "hit_7.txt"):
        write("damaged", name)
    records = {path.name for path in tmp_path.iterdir()}
    writers.workbook(tmp_path / "site visit 2024.xlsx", Notes=[["Crew", "Weather"], [3, "dry"]])
    writers.zipped(tmp_path / "photos.zip", {"1.jpg": "x", "readme.txt": "North span"})
    writers.zipped(tmp_path / "backup.zip", {"A1.lvm": "x", "A2.lvm": "x"})
    pd.DataFrame({"file": ["A1.xlsx"], "score": [0.2]}).to_parquet(tmp_path / "part-00000.parquet")
    write("patch,area_m2\n1,0.5\n", "patches.csv")
    write("file,x_m,y_m\nA1.xlsx,0,0\n", "old plan.csv")
    write("Lane closed at 9.\nWet near the joint\n", "weather.txt")
    write("<html>", "report.html")
    survey = read_survey(tmp_path)
    assert set(survey.hits["file"]) == records
    assert set(survey.skipped) == {path.name for path in tmp_path.iterdir()} - records


def test_a_workbook_with_numbers_typed_as_text(tmp_path):
    rows = [["file", "x_m", "y_m", "fs"], ["a.npy", "0,6", 0, "102.400"]]
    with pytest.raises(InputError, match="decimals or thousands"):
        read_survey(writers.workbook(tmp_path / "a.xlsx", Hits=rows))


def test_a_stray_cell_beside_a_table_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active["C3"], book.active["C4"], book.active["Z4"] = "file", "a.npy", "checked"
    book.save(tmp_path / "hits.xlsx")
    assert read_survey(tmp_path).hits["file"].tolist() == ["a.npy"]
    book.active["Z5000"] = 1
    book.save(tmp_path / "hits.xlsx")
    with pytest.raises(InputError, match="line 5000: names no file"):
        read_survey(tmp_path)
