import h5py
import numpy as np
import pandas as pd
import pytest
from nptdms import ChannelObject, GroupObject, RootObject, TdmsWriter

from deckwave.echo.survey.reading import read_survey
from deckwave.errors import InputError
from deckwave.io.waveforms.registry import read
from tests.io import writers

START = np.datetime64("2026-01-01T10:00:00", "us")


@pytest.mark.parametrize(
    ("starts_us", "count", "warns"),
    [
        ([0, 5_000_000, 9_000_000], 3, False),
        ([0, 2000, 4000], 1, False),
        ([0, 2500, 3900], 1, True),
        ([0, 0, 0], 1, True),
    ],
)
def test_appended_tdms_segments(tmp_path, wave, starts_us, count, warns):
    with TdmsWriter(path := tmp_path / "a.tdms") as writer:
        for index, start in enumerate(starts_us):
            stated = {"wf_increment": 5e-6, "wf_samples": 400, "wf_start_time": START + start}
            writer.write_segment([ChannelObject("G", "V", wave + index, stated)])
    records = read(path)
    assert np.array_equal(records.samples, np.reshape([wave, wave + 1, wave + 2], (count, -1)))
    assert bool(records.warnings) == warns


@pytest.mark.parametrize("stem", ["Sensor ", "Dev"])
def test_numbered_tdms_sensors_are_channels(tmp_path, wave, stem):
    writers.tdms(path := tmp_path / "a.tdms", {"V": wave}, 2e5, groups=[f"{stem}1", f"{stem}2"])
    with pytest.raises(InputError, match=f"'{stem}1/V', '{stem}2/V'"):
        read(path)
    assert len(read(path, channel=f"{stem}2/V")) == 1


def test_tdms_groups_that_may_be_sensors(tmp_path, wave):
    writers.tdms(path := tmp_path / "a.tdms", {"V": wave}, 2e5, groups=["Left 1", "Left 2"])
    assert "--channel 'Left 1/V'" in read(path).warnings[0]
    assert len(read(path, channel="Left 1/V")) == 1


@pytest.mark.parametrize(
    "source",
    [
        RootObject({"SampleRate": 2e5}),
        GroupObject("G", {"Sample Rate": 2e5}),
        ChannelObject("G", "Time", START + 5 * np.arange(400)),
    ],
)
def test_tdms_rate_outside_the_channel(tmp_path, wave, source):
    with TdmsWriter(path := tmp_path / "a.tdms") as writer:
        writer.write_segment([source, ChannelObject("G", "V", wave)])
    assert read(path).sample_rate_hz == 2e5


@pytest.mark.parametrize(
    ("owner", "stated"),
    [
        ("data/v", {"sample_rate": 2000, "sample_rate_units": "kHz"}),
        ("data/v", {"fs": 2, "fs_unit": "MS/s"}),
        ("data", {"XInc": 5e-7, "XUnits": "Second"}),
        ("metadata", {"sample_rate": 2e6}),
    ],
)
def test_hdf5_rates(tmp_path, wave, owner, stated):
    with h5py.File(path := tmp_path / "a.h5", "w") as content:
        content["data/v"] = wave
        content.create_group("metadata")
        content[owner].attrs.update(stated)
    assert read(path).sample_rate_hz == 2e6


@pytest.mark.parametrize(("value", "unit"), [(200, "kHz"), (200, "kS/s"), (0.2, "MS/s")])
def test_hdf5_rate_in_a_dataset_with_a_unit(tmp_path, wave, value, unit):
    with h5py.File(path := tmp_path / "a.h5", "w") as content:
        content["v"], content["fs"] = wave, value
        content["fs"].attrs["units"] = unit
    assert read(path).sample_rate_hz == 2e5


def test_hdf5_compound(tmp_path, wave):
    with h5py.File(path := tmp_path / "a.h5", "w") as content:
        content["d"] = np.rec.fromarrays([np.arange(400) / 2e5, wave], names="time,v")
    records = read(path)
    assert (np.array_equal(records.samples, [wave]), records.sample_rate_hz) == (True, 2e5)


def test_parquet_rates(tmp_path, wave):
    pd.DataFrame({"time": START + 5 * np.arange(400), "V": wave}).to_parquet(path := tmp_path / "a.parquet")
    assert read(path).sample_rate_hz == 2e5
    frame = pd.DataFrame({"time": START, "V": wave})
    frame.attrs["fs_khz"] = 100
    frame.to_parquet(path)
    assert read(path).sample_rate_hz == 1e5


def test_transposed_array_warns(tmp_path, wave):
    np.savez(path := tmp_path / "a.npz", data=np.tile(wave, (20, 1)).T, fs=2e5)
    assert "transposed" in read(path).warnings[0]


def test_records_that_a_folder_leaves_out(tmp_path, wave, write):
    for folder in ("day2", "photos"):
        (tmp_path / folder).mkdir()
    for name in ("A1.npy", "A2.npy", "day2/A1.npy"):
        np.save(tmp_path / name, wave)
    write("dry", "photos/notes.txt")
    write("item,cost\na,1\nb,2\n", "budget.csv")
    survey = read_survey(tmp_path)
    assert survey.skipped == ("budget.csv", "day2/", "photos/")
    assert ["1 subfolder (day2/)" in warning for warning in survey.warnings] == [True]
    table = write("file,x_m,y_m\nA1.npy,0,0\n", "hits.csv")
    survey = read_survey(tmp_path)
    assert survey.skipped == ("A2.npy",)
    assert ["1 record file (A2.npy)" in warning for warning in survey.warnings] == [True]
    assert [notice.code for notice in survey.warnings] == ["unlisted_files"]
    assert not read_survey(table).warnings


@pytest.mark.parametrize("text", ["", "t,V\n0,1\nx,2\n", "Model,5\nSample Interval,5e-6\nPoints,100\n"])
def test_damaged_text_is_no_stray(tmp_path, write, text):
    write(text, "north.csv")
    assert list(read_survey(tmp_path).hits["file"]) == ["north.csv"]
