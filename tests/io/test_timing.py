import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deckwave.errors import InputError
from deckwave.io.waveforms.timing import rate_from_times


def written(times, form):
    return np.array([float(form % time) for time in times])


@pytest.mark.parametrize("form", ["%.6f", "%.5f", "%.5g", "%.6E", "%.18e"])
@pytest.mark.parametrize("rate", [44_100, 102_400, 500_000, 2_500_000])
def test_rounded_times_give_the_rate(form, rate):
    assert rate_from_times(written(np.arange(-500, 20_000) / rate, form)).hz == pytest.approx(rate, rel=1e-4)


def test_float32_times_give_the_rate():
    times = (10 + np.arange(20_000) / 1e6).astype(np.float32).astype(float)
    assert rate_from_times(times).hz == 1e6


def test_jitter_gives_the_rate():
    times = (np.arange(2000) + np.random.default_rng(0).uniform(-0.2, 0.2, 2000)) / 102_400
    assert rate_from_times(times).hz == 102_400


@given(st.integers(1, 1900), st.integers(1, 90), st.sampled_from([102_400, 200_000, 1_000_000]))
def test_lost_samples_are_a_gap(at, lost, rate):
    times = written(np.delete(np.arange(2000), np.s_[at : at + lost]) / rate, "%.6f")
    with pytest.raises(InputError, match=f"gap after sample {at:,},"):
        rate_from_times(times)


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (np.tile(np.arange(100.0), 2), "goes back"),
        (np.zeros(50), "never advances"),
        (np.array([0, 1, np.nan, 3]), "NaN"),
        (np.r_[np.arange(500.0), 500 + 1.3 * np.arange(500)], "not evenly spaced"),
    ],
)
def test_uneven_time_is_refused(times, cause):
    with pytest.raises(InputError, match=cause):
        rate_from_times(times)
