import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deckwave as dw
from deckwave import _core
from deckwave.echo.flags import flags_as_text
from tests.echo.hits import ring
from tests.reference.signature import signature

pytestmark = pytest.mark.kernel
RATE_HZ = 102_400
ONSET = 50_000
NOISE = np.random.default_rng(0).normal(0, 1e-3, 200_000)


def measure(samples, rate_hz=RATE_HZ):
    found, levels = _core.FrontEnd("signature").measure(samples, rate_hz, np.nan, 1)
    return found, flags_as_text(found["flags"]), levels


def hit(onset=ONSET, frequency_hz=9000):
    return ring(frequency_hz, 200_000, RATE_HZ, onset)


def spike(at, height, width=1):
    samples = np.zeros(200_000)
    samples[at : at + width] = height
    return samples


def test_levels_equal_a_direct_sum(real_records):
    checked = 0
    for batch, rate_hz in real_records:
        batch = batch[:3, 300:] if rate_hz == 200_000 else batch[:3]  # too little lead for the hum's slope
        found, _, levels = measure(batch, rate_hz)
        for record, (start, stop), values in zip(batch, found["window"].tolist(), levels, strict=False):
            if stop - start == round(2e-4 * rate_hz) + round(3.5e-3 * rate_hz):
                np.testing.assert_allclose(
                    values, signature(record[start:stop].astype(float), rate_hz), atol=1e-3
                )
                checked += 1
    assert checked >= 6


@given(
    st.integers(100, 199_000),
    st.floats(-3, 3),
    st.sampled_from([-1, 1]),
    st.sampled_from([np.float32, np.float64, np.int16]),
    st.sampled_from([1, 2]),
)
def test_offset_polarity_place_type_and_stride_change_nothing(onset, offset, polarity, dtype, stride):
    plain = np.round(8000 * (hit(onset) + np.roll(NOISE, onset)))
    changed = (polarity * plain + round(8000 * offset)).astype(dtype).repeat(stride)[::stride]
    found, flags, levels = measure(changed)
    assert (found["window"]["start"][0], flags[0]) == (onset + 1 - 20, "")
    assert found["peak_hz"][0] == pytest.approx(9000, abs=30)
    np.testing.assert_allclose(
        levels, measure(np.round(8000 * (hit(100) + np.roll(NOISE, 100))))[2], atol=0.01
    )


@pytest.mark.parametrize(
    ("disturbance", "flag"),
    [
        (0.9 * hit(ONSET + 600, 3000), "double_hit"),
        (1.2 * hit(ONSET + 30_000, 3000), "double_hit"),
        (0.5 * hit(ONSET - 5000, 3000), "double_hit"),
        (0.5 * hit(ONSET + 1500, 3000), "double_hit"),
        (spike(ONSET + 30, 3), "spike"),
        (spike(ONSET + 100, 3, 3), "spike"),
        (0.25 * np.sin(2 * np.pi * 60 * np.arange(200_000) / RATE_HZ), ""),
        (spike(ONSET + 300, 0.5), "spike"),
        (spike(1000, 50), "spike"),
        (spike(ONSET - 300, -3, 6), "spike"),
        (spike(ONSET - 100, 0.8), "spike"),
        (spike(ONSET + 150, 30), "spike"),
        (spike(150_000, 5) + spike(150_001, -5), "spike"),
        (sum(spike(at, 4) for at in range(500, 200_000, 2048)), "spike"),
        (0.4 * hit(ONSET - 350, 2000), "early_motion"),
        (0.05 * np.sin(2 * np.pi * 50 * np.arange(200_000) / RATE_HZ) + np.linspace(0, 5, 200_000), ""),
    ],
)
def test_the_impact_is_found_despite(disturbance, flag):
    found, flags, _ = measure(hit() + NOISE + disturbance)
    assert (abs(int(found["window"]["start"][0]) - (ONSET - 19)) <= 2, flags[0]) == (True, flag)
    assert found["peak_hz"][0] == pytest.approx(9000, abs=60)


@pytest.mark.parametrize(
    ("samples", "rate_hz", "flag", "scorable"),
    [
        (NOISE, RATE_HZ, "no_contact", False),
        (NOISE[:1500], RATE_HZ, "no_contact", False),
        (NOISE + spike(5000, 1), RATE_HZ, "no_contact", False),
        (spike(5000, 1), RATE_HZ, "no_contact", False),
        (np.sin(np.arange(200_000) * 0.003), RATE_HZ, "no_contact", False),
        (np.sin(np.arange(410) * 0.0037 + 1) + NOISE[:410], RATE_HZ, "no_contact", False),
        (np.full(5000, 0.1), RATE_HZ, "silent", False),
        (np.zeros(0), RATE_HZ, "silent", False),
        (hit() + spike(199_999, np.nan), RATE_HZ, "not_finite", False),
        (hit() + spike(3, -np.inf), RATE_HZ, "not_finite", False),
        (hit()[: ONSET + 60], RATE_HZ, "cut_short", False),
        (hit()[: ONSET + 140], RATE_HZ, "cut_short", True),
        (ring(3000, rate_hz=16_000), 16_000, "rate_too_low", False),
        (ring(9000, rate_hz=32_000), 32_000, "rate_too_low", True),
        ((hit() + NOISE).clip(-0.4, 0.4), RATE_HZ, "clipped", True),
        ((hit(frequency_hz=2000) + NOISE).clip(-2, 0.6), RATE_HZ, "clipped", True),
    ],
)
def test_checks(samples, rate_hz, flag, scorable):
    found, flags, levels = measure(samples, rate_hz)
    assert flag in flags[0].split(";")
    assert found["scorable"][0] == scorable == np.isfinite(levels).all()


@given(st.lists(st.floats(width=32), max_size=600), st.floats(1, 1e6))
def test_any_record_is_scored_or_flagged(values, rate_hz):
    for name in ("signature", "paper-features"):
        found, inputs = _core.FrontEnd(name).measure(np.array(values, np.float32), rate_hz, np.nan, 1)
        assert np.isfinite(inputs).all() if found["scorable"][0] else found["flags"][0]


def test_checks_on_real_records(real_records):
    flags = [measure(batch, rate_hz)[1] for batch, rate_hz in real_records]
    assert sum("early_motion" in text for text in flags[-1]) == 16
    assert sum("no_contact" in text or "spike" in text for batch in flags for text in batch) == 1
    railed = np.concatenate([(batch > 10.5).sum(axis=1) > 20 for batch, _ in real_records[:13]])
    clipped = np.array(["clipped" in text for batch in flags[:13] for text in batch])
    assert clipped[railed].mean() > 0.95


def test_a_stray_tick_does_not_move_the_papers_window(real_records):
    batch, rate_hz = real_records[10]
    padded = np.pad(batch, ((0, 0), (10_000, 0)))
    padded[:, 1000] = 0.12 * np.abs(batch).max(axis=1)
    detector = dw.echo.load("paper-svm")
    np.testing.assert_array_equal(detector.score(padded, rate_hz), detector.score(batch, rate_hz))


@pytest.mark.parametrize("noise", [0.003, 0.01, 0.02, 0.03, 0.05, 0.1, 0.3])
def test_hum_with_noise_is_no_impact(noise):
    random = np.random.default_rng(0)
    hum = np.sin(2 * np.pi * 60 * np.arange(2000) / 200_000 + random.uniform(0, 7, (50, 1)))
    flags = measure((hum + random.normal(0, noise, hum.shape)).astype(np.float32), 200_000)[1]
    assert all("no_contact" in text for text in flags)
