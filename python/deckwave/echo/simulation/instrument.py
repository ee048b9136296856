"""What an instrument records on the simulated deck: the plate's waves, with the scatter of real hits."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray

from deckwave.echo.simulation.plate import Crack, Layer, Plate
from deckwave.echo.simulation.response import Spectra, blow_spectrum, strike

RATE_HZ = 102_400.0
CONCRETE = Layer(thickness_m=0.2, wave_speed_m_s=4000.0, density_kg_m3=2300.0)

_QUALITY = 60.0
_OFFSETS_M = np.array([0.04, 0.05])
_CONTACT_S = 40e-6  # short enough to drive the echo from a crack at mid-depth
_RINGING_S = 0.012
_LEAD, _SAMPLES = 32, 2048
_TIME_S = np.arange(_SAMPLES) / RATE_HZ
_HZ = np.linspace(0, RATE_HZ / 2, _SAMPLES // 2 + 1)

# A velocity sensor with a mild resonance, behind a high-pass filter. Sound concrete gives a volt or two.
_HIGH_PASS_HZ, _RESONANCE_HZ, _GAIN = 700.0, 14e3, 2.0
_SENSOR = (
    _GAIN
    * (1j * _HZ / (1j * _HZ + _HIGH_PASS_HZ)) ** 2
    / (1 + 0.65j * _HZ / _RESONANCE_HZ - (_HZ / _RESONANCE_HZ) ** 2)
)

# Aggregate, bars, girders and edges send back waves that a plain plate lacks.
_CODA_SHARE = 0.08
_CODA_ENVELOPE = np.exp(-_TIME_S / 1e-3) - np.exp(-_TIME_S / 0.15e-3)


@cache
def _waves(crack: Crack | None) -> tuple[NDArray[np.float64], Spectra]:
    """Return frequencies, fine enough to interpolate between, and the velocity's spectrum at each offset."""
    plate = Plate(CONCRETE, crack=crack)
    response = strike(plate, _OFFSETS_M, cells=20, rate_hz=RATE_HZ, duration_s=_RINGING_S, quality=_QUALITY)
    return response.velocity_spectra(4 * _RINGING_S, _QUALITY)


@cache
def _coda_level() -> float:
    return _CODA_SHARE * float(np.median(abs(_waves(None)[1])) / np.linalg.norm(_CODA_ENVELOPE))


def record(crack: Crack | None, samples: int, random: np.random.Generator) -> NDArray[np.float32]:
    """Return volts: an offset, noise about 55 dB below the impact, and the impact after a varying delay."""
    hz, (near, far) = _waves(crack)
    spectrum = np.interp(_HZ / random.normal(1, 0.012), hz, near + random.random() * (far - near), right=0)
    coda = np.fft.rfft(random.standard_normal(_SAMPLES) * _CODA_ENVELOPE)
    spectrum += coda * _coda_level() * random.lognormal(0, 0.25)
    blow = random.lognormal(0, 0.25) * blow_spectrum(_HZ, _CONTACT_S * random.lognormal(0, 0.08))
    ring = RATE_HZ * np.roll(np.fft.irfft(spectrum * blow * _SENSOR), _LEAD)

    volts = random.standard_normal(samples, np.float32) * np.float32(0.003) + np.float32(0.005)
    start = int(samples * random.uniform(0.08, 0.12)) - _LEAD
    volts[start : start + _SAMPLES] += ring[: samples - start]
    return volts
