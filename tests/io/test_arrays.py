import numpy as np
import pytest

from deckwave.errors import InputError
from deckwave.io.waveforms.registry import read


@pytest.fixture
def save(tmp_path):
    def save(array=None, **arrays):
        path = tmp_path / ("a.npz" if arrays else "a.npy")
        np.savez_compressed(path, **arrays) if arrays else np.save(path, array)
        return path

    return save


@pytest.mark.parametrize(
    ("stored", "kept"), [("f4", "f4"), ("f8", "f8"), ("i2", "i2"), (">f4", "f4"), ("u2", "f4"), ("i4", "f8")]
)
def test_types(save, wave, stored, kept):
    array = np.asfortranarray(np.abs([wave, wave[::-1]]) * 1000).astype(stored)
    samples = read(save(array), sample_rate_hz=1e5).samples
    assert (samples.dtype, samples.flags.c_contiguous) == (np.dtype(kept), True)
    assert np.array_equal(samples, array)


def test_one_record_needs_a_rate(save, wave):
    assert read(save(wave[:, None]), sample_rate_hz=1e5).samples.shape == (1, 400)
    with pytest.raises(InputError, match="--sample-rate"):
        read(save(wave))


@pytest.mark.parametrize("axis", [0, 1])
def test_time_beside_values_is_one_record(save, wave, axis):
    records = read(save(np.stack([np.arange(400) / 2e5, wave], axis)))
    assert np.array_equal(records.samples, [wave])
    assert records.sample_rate_hz == 2e5


def test_columns_are_channels(save, wave):
    path = save(np.column_stack([wave, -wave]))
    with pytest.raises(InputError, match="--channel"):
        read(path, sample_rate_hz=1e5)
    assert np.array_equal(read(path, channel="column 2", sample_rate_hz=1e5).samples, [-wave])


@pytest.mark.parametrize(
    "rate", [{"sample_rate_hz": 2e5}, {"Fs": [200_000]}, {"dt": 5e-6}, {"time_ms": np.arange(400) / 200}]
)
def test_rate_in_an_archive(save, wave, rate):
    records = read(save(samples=wave, note="text", **rate))
    assert np.array_equal(records.samples, [wave])
    assert (records.sample_rate_hz, records.channel) == (2e5, "samples")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}]), "pickled"),
        (np.ones(9, complex), "complex"),
        (np.ones((2, 2, 2)), "shape"),
        (np.ones(0), "empty"),
    ],
)
def test_other_arrays_are_refused(save, array, cause):
    with pytest.raises(InputError, match=cause):
        read(save(array), sample_rate_hz=1e5)


@pytest.mark.parametrize("length", [3, 40, -8])
def test_truncation(save, wave, length):
    for path in (save(wave), save(samples=wave)):
        path.write_bytes(path.read_bytes()[:length])
        with pytest.raises(InputError, match="truncated"):
            read(path, sample_rate_hz=1e5)
