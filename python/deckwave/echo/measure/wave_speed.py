"""Measuring the concrete's P-wave speed on site."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deckwave import _core, dsp
from deckwave.echo.measure.front_end import FrontEnd
from deckwave.echo.physics import given_thickness_hz
from deckwave.errors import InputError

CONCRETE_WAVE_SPEEDS_M_S = (2800.0, 5200.0)
CLEAR_PEAK_RATIO = 2.0


def _impact_window(samples: NDArray[Any], sample_rate_hz: float) -> slice:
    if samples.ndim != 1:
        raise InputError("a wave speed is measured on one record at a time")
    found = FrontEnd("signature").measure(samples, sample_rate_hz)[0][0]
    if not found["window"]["stop"]:
        raise InputError("the record holds no impact; hit the point again")
    return slice(*found["window"].tolist())


def wave_speed_from_thickness(samples: ArrayLike, sample_rate_hz: float, thickness_m: float) -> float:
    """Return the P-wave speed (m/s) from a hit on sound concrete of known thickness.

    Raises InputError when the hit has no clear peak where concrete of that thickness could ring.

    >>> time_s = np.arange(4000) / 500_000
    >>> hit = np.r_[np.zeros(500), np.exp(-time_s / 0.001) * np.sin(2 * np.pi * 9600 * time_s)]
    >>> round(dw.echo.wave_speed_from_thickness(hit, 500_000, 0.2), -2)
    4000.0
    """
    samples = np.asarray(samples)
    ring = samples[_impact_window(samples, sample_rate_hz)].astype(np.float64)
    # A short window favours the thickness mode, which dies away sooner than a slab's own modes do. It rises
    # late enough to leave out the surface wave, whose spectrum is broad and strong.
    periods = round(12 * sample_rate_hz / given_thickness_hz(thickness_m, np.nan))
    ring = ring[round(0.2e-3 * sample_rate_hz) :][:periods]
    window = np.hanning(len(ring))
    plan = dsp.FftPlan(1 << (64 * len(ring)).bit_length())
    amplitude = (
        np.abs(plan((ring - np.average(ring, weights=window + 1e-9)) * window)) if len(ring) else np.zeros(1)
    )
    speeds_m_s = _core.implied_wave_speed_m_s(thickness_m, np.fft.rfftfreq(plan.length, 1 / sample_rate_hz))
    low, high = np.searchsorted(speeds_m_s, CONCRETE_WAVE_SPEEDS_M_S)
    if high - low > 2:
        peak = low + int(amplitude[low:high].argmax())
        away = np.abs(np.log(speeds_m_s[1:] / speeds_m_s[peak]))
        rivals = amplitude[1:][(away > 0.17) & (away < 0.7)]
        if low < peak < high - 1 and amplitude[peak] > max(
            CLEAR_PEAK_RATIO * rivals.max(), 0.05 * amplitude.max()
        ):
            return float(speeds_m_s[peak])
    raise InputError(
        f"the hit has no clear thickness peak for {thickness_m:g} m; check the thickness, or hit a sounder point"
    )


def _first_arrival(samples: NDArray[Any], sample_rate_hz: float) -> float:
    """The sample at which the P-wave starts. It is far weaker than the surface wave that follows it."""
    window = _impact_window(samples, sample_rate_hz)
    start = max(0, window.start - round(0.3e-3 * sample_rate_hz))
    lead = samples[start : window.stop].astype(np.float64)
    quiet = lead[: max(8, min(round(0.2e-3 * sample_rate_hz), int(np.abs(lead - lead[0]).argmax()) // 3))]
    motion = np.abs(lead - quiet.mean())
    noise = max(quiet.std(), 2e-4 * motion.max())
    moving = np.flatnonzero((motion[:-1] > 6 * noise) & (motion[1:] > 6 * noise))
    if not len(moving) or moving[0] < len(quiet):
        raise InputError("no first arrival stands clear of the noise; record more before the trigger")
    return float(start + np.flatnonzero(motion[: moving[0]] < 2 * noise)[-1])


def wave_speed_from_arrivals(
    near: ArrayLike, far: ArrayLike, sample_rate_hz: float, distance_m: float
) -> float:
    """Return the P-wave speed (m/s) from one hit, recorded by two transducers `distance_m` apart in line.

    Raises InputError when the rate cannot time the delay to 5%, or the speed is not one that concrete has.

    >>> time_s = np.arange(4000) / 1e6
    >>> near = np.r_[np.zeros(1000), np.exp(-time_s / 0.001) * np.sin(2 * np.pi * 9600 * time_s)]
    >>> dw.echo.wave_speed_from_arrivals(near, np.r_[np.zeros(75), near], 1e6, 0.3)
    4000.0
    """
    delay = abs(
        _first_arrival(np.asarray(far), sample_rate_hz) - _first_arrival(np.asarray(near), sample_rate_hz)
    )
    if delay < 20:
        raise InputError(
            f"the arrivals are {delay:g} samples apart, too few to time; sample faster, or move the transducers apart"
        )
    speed_m_s = distance_m * sample_rate_hz / delay
    if not CONCRETE_WAVE_SPEEDS_M_S[0] <= speed_m_s <= CONCRETE_WAVE_SPEEDS_M_S[1]:
        raise InputError(
            f"the arrivals give {speed_m_s:,.0f} m/s, which is no P-wave speed of concrete; check the distance, "
            "and raise the gain in case the surface wave was timed instead"
        )
    return speed_m_s
