"""Hits and decks made of `simulate_hit`'s waves, through an instrument that no model was trained on."""

from functools import cache

import numpy as np

import deckwave as dw
from tests.echo.hits import write_survey

RATE_HZ, SPEED_M_S, SAMPLES = 102_400, 4000, 1024
_HZ = np.fft.rfftfreq(SAMPLES, 1 / RATE_HZ)
_SENSOR = 1j * _HZ * (1j * _HZ / (1j * _HZ + 900)) ** 2 / (1 + 1j * _HZ / 16e3 - (_HZ / 16e3) ** 2)
_TIME_S = np.arange(SAMPLES) / RATE_HZ
_CODA = np.exp(-_TIME_S / 0.8e-3) - np.exp(-_TIME_S / 0.1e-3)


@cache
def _spectra(thickness_m, crack_depth_m):
    records_m = dw.echo.simulate_hit(
        thickness_m=thickness_m,
        wave_speed_m_s=SPEED_M_S,
        sample_rate_hz=RATE_HZ,
        samples=SAMPLES,
        crack_depth_m=crack_depth_m,
        crack_radius_m=crack_depth_m and 0.1 + 2 * crack_depth_m,
        sensor_offset_m=[0.04, 0.05],
        contact_time_s=40e-6,
        cells=24,
    )
    return np.fft.rfft(records_m) * _SENSOR


def plate_hit(crack_depth_m=None, seed=0, thickness_m=0.2):
    """Volts, about 1 on sound concrete. The blow, the sensor's place, the coda and the noise vary by seed."""
    random, (near, far) = np.random.default_rng(seed), _spectra(thickness_m, crack_depth_m)
    spectrum = near + random.random() * (far - near)
    spectrum *= 1 + 0.03 * np.fft.rfft(random.standard_normal(SAMPLES) * _CODA)
    scale = random.lognormal(0, 0.15) / np.abs(np.fft.irfft(_spectra(0.2, None))).max()
    return scale * np.roll(np.fft.irfft(spectrum), 150) + random.normal(0, 0.001, SAMPLES)


def plate_deck(folder, crack_depths_m, thicknesses_m=0.2, **columns):
    """Write a grid at 0.2 m, given as an array of crack depths with 0 for sound concrete."""
    depths_m, thicknesses_m = np.broadcast_arrays(crack_depths_m, thicknesses_m)
    hits = enumerate(zip(depths_m.ravel().tolist(), thicknesses_m.ravel().tolist(), strict=True))
    records = [plate_hit(depth_m or None, seed, thickness_m) for seed, (depth_m, thickness_m) in hits]
    y_m, x_m = 0.2 * np.indices(depths_m.shape).reshape(2, -1)
    return write_survey(folder, records, sample_rate_hz=RATE_HZ, x_m=x_m, y_m=y_m, **columns)
