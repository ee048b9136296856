import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from deckwave.errors import InputError
from deckwave.io.waveforms.registry import READERS, read

REAL = [
    ("lvm/short.lvm", "Excitation (Trigger)", 25_600, 2, (1, 10), 0.914018),
    ("lvm/multi_time_column.lvm", "Voltage", 51_200, 2, (1, 3), -0.035229),
    ("lvm/long_single_header_multi_ch.lvm", "F", pytest.approx(1024, abs=1), 3, (2, 8192), 0.05253),
    ("lvm/with_empty_fields.lvm", "Dev0/Ai0", 1000, 7, (1, 7), -0.011923),
    ("lvm/impact_Test_001.lvm", "Acceleration_0", 51_200, 6, (1, 51_200), 2.525674),
    ("scope/rigol_DS2072A-1.csv", "CH1", 200_000, 2, (1, 1400), 0.024),
    ("scope/rigol_DS1102E-B.csv", None, 50_000_000, 1, (1, 600), 4.4),
    ("scope/pico_Wellenform.csv", None, 781_250, 1, (1, 7817), -0.00045778),
    ("scope/tektronix_TEK0000.CSV", None, 500_000, 1, (1, 2500), -0.0092),
    ("scope/lecroy_x01y10--00003.txt", None, 625_000, 1, (1, 3127), 0.000117644),
    ("scope/padded_x01y10.txt", None, 1_000_000, 1, (1, 5008), 0.03125),
    ("tdms/raw1.tdms", "First  Channel", 50_000, 7, (1, 2000), pytest.approx(-0.184027, abs=5e-7)),
    ("tdms/big_endian.tdms", "Amplitude sweep", 1000, 2, (1, 3500), 0),
    ("wav/test-44100Hz-2ch-32bit-float-le.wav", "1", 44_100, 2, (1, 441), 0),
    ("wav/test-48000Hz-2ch-64bit-float-le-wavex.wav", "1", 48_000, 2, (1, 480), 0),
    ("wav/test-8000Hz-le-3ch-5S-24bit.wav", "1", 8000, 3, (1, 5), -1),
]
RATELESS = ["mat/testdouble_7.4_GLNX86.mat", "mat/testhdf5_7.4_GLNX86.mat"]


def test_every_real_file_is_listed(echo_data):
    found = {f"{path.parent.name}/{path.name}" for path in (echo_data / "formats").glob("*/*")}
    assert found == {name for name, *_ in REAL} | set(RATELESS)


@pytest.mark.parametrize("name", RATELESS)
def test_real_files_with_no_rate(echo_data, name):
    with pytest.raises(InputError, match="--sample-rate"):
        read(echo_data / "formats" / name)
    records = read(echo_data / "formats" / name, sample_rate_hz=1e5)
    assert (records.samples.shape, records.channels) == ((1, 9), ("testdouble",))
    assert np.allclose(records.samples, np.linspace(0, 2 * np.pi, 9))


@pytest.mark.parametrize(("name", "channel", "rate", "channels", "shape", "first"), REAL)
def test_real_files(echo_data, name, channel, rate, channels, shape, first):
    records = read(echo_data / "formats" / name, channel=channel)
    assert (records.sample_rate_hz, len(records.channels)) == (rate, channels)
    assert (records.samples.shape, records.samples[0, 0]) == (shape, first)
    assert records.cut_short == (shape[1] in (3, 7))
    is_in_blocks = records.channel == "Amplitude sweep"  # with nothing to show that they run on
    assert bool(records.warnings) == (records.cut_short or is_in_blocks)


def test_a_real_survey_read_on_threads_equals_loadtxt(echo_data):
    paths = sorted((echo_data / "fhwa-charisma" / "records").iterdir())
    assert len(paths) == 252
    with ThreadPoolExecutor(4) as pool:
        for path, records in zip(paths, pool.map(read, paths), strict=True):
            assert records.sample_rate_hz == 200_000
            assert records.samples.tobytes() == np.loadtxt(path)[:, 1].tobytes()


@pytest.mark.parametrize("suffix", READERS)
def test_every_reader_names_the_file_and_the_cause(write, tmp_path, suffix):
    noise = np.random.default_rng(0).bytes(3000)
    (tmp_path / f"folder{suffix}").mkdir()
    for path, cause in [
        (write(b"", f"a{suffix}"), "is empty"),
        (write(noise, f"b{suffix}"), "binary|damaged or not a"),
        (tmp_path / f"c{suffix}", "no such file"),
        (tmp_path / f"folder{suffix}", "is a folder"),
    ]:
        with pytest.raises(InputError, match=f"{path.name}: .*({cause})"):
            read(path)


@pytest.mark.parametrize("suffix", [".lvm", ".csv", ".npy", ".npz"])
def test_random_damage_gives_records_or_an_input_error(write, wave, suffix):
    rows = "".join(f"{n / 1e5:.6f},{value}\n" for n, value in enumerate(wave[:20]))
    header = "LabVIEW Measurement,\nChannels,1\nSamples,20\nDelta_X,1E-5\n***End_of_Header***\nX_Value,V\n"
    binary = io.BytesIO()
    np.save(binary, wave[:20]) if suffix == ".npy" else np.savez_compressed(binary, v=wave[:20], fs=1e5)
    clean = {".lvm": (header + rows).encode() * 2, ".csv": f"Time,V\n{rows}".encode()}.get(
        suffix, binary.getvalue()
    )
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(300):
        data = bytearray(clean)
        for at in random.integers(len(data) - 10, size=2):
            data[at : at + random.integers(4)] = bytes([random.choice(list(b'09-.,e\n\r\t "*\0\xff'))])
        try:
            assert read(write(bytes(data), f"a{suffix}"), sample_rate_hz=1e5).samples.ndim == 2
        except InputError:
            refused += 1
    assert refused


def test_bad_arguments(write):
    with pytest.raises(InputError, match="known kind"):
        read(write("1\n", "a.png"))
    with pytest.raises(InputError, match="above zero"):
        read(write("1\n"), sample_rate_hz=float("nan"))


def test_reading_does_not_import_pandas(write):
    code = "import sys; from deckwave.io.waveforms.registry import read; read(sys.argv[1]); "
    code += "assert 'pandas' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, write("0,0.5\n0.00001,-0.5\n0.00002,0.1\n")], check=True)
