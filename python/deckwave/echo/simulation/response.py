"""A plate's undamped response to an impulse, and from it the record of any blow with any damping.

Damping that scales every modulus alike needs no run of its own. By the correspondence principle the damped
spectrum is the undamped one at a complex frequency, so Q is constant and costs the waves' kernel nothing.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.simulation.grid import Grid, Values, highest_hz, make_grid
from deckwave.echo.simulation.plate import Plate
from deckwave.errors import InputError

Spectra = NDArray[np.complexfloating[Any, Any]]

MOST_CELL_STEPS = 4e10
MOST_VALUES = 20_000_000
LONGEST_CONTACT_S = 0.005
_RUNG_OUT = math.log(1e4)
_SETTLED_CROSSINGS = 300  # of a shear wave through the plate, by when flexural waves have left
_FLAT_SHARE = 0.8  # of the band, above which the record's filter falls to nothing
_GUARD_CYCLES = 8  # of the band's top: how far that filter reaches in time


def _modulus(s: Spectra, quality: float, stated_hz: float) -> Spectra:
    """Kjartansson's constant-Q modulus, over that at which wave speeds are stated; it stops creeping far below."""
    exponent = 2 * math.atan(1 / quality) / math.pi
    return np.asarray(
        (s / (2 * math.pi * stated_hz) + 1e-3) ** exponent * math.cos(math.pi * exponent / 4) ** 2
    )


def _powers(bases: Spectra, count: int) -> Spectra:
    powers = np.repeat(bases[None], count, axis=0)
    powers[0] = 1
    return np.cumprod(powers, axis=0)


def _laplace(rows: Values, rates: Spectra) -> Spectra:
    """Return the sum over n of rows[:, n] exp(-rate n), for rates whose real parts grow."""
    sums = []
    for part in np.array_split(rates, math.ceil(len(rates) / 256)):
        count = math.ceil(min(rows.shape[1], 2 * _RUNG_OUT / max(part[0].real, 1e-12)))
        # With n = a * side + b, the sum over b is a matrix product.
        side = math.isqrt(count - 1) + 1
        square = np.pad(rows[:, :count], ((0, 0), (0, side**2 - count))).reshape(-1, side)
        within = (square @ _powers(np.exp(-part), side).view(float)).view(complex)
        sums.append((within.reshape(len(rows), side, -1) * _powers(np.exp(-part * side), side)).sum(1))
    return np.hstack(sums)


def _fourier(rows: Values, turn: float, count: int) -> Spectra:
    """The same for the rates 0, i turn, 2i turn and so on, as a convolution with a chirp."""
    length = rows.shape[1]
    size = 1 << (length + count).bit_length()
    chirp = np.exp(-0.5j * turn * np.arange(max(length, count), dtype=float) ** 2)
    kernel = np.concatenate([chirp[:count], np.zeros(size - count - length + 1), chirp[length - 1 : 0 : -1]])
    spectra = np.fft.fft(rows * chirp[:length], size) * np.fft.fft(kernel.conj())
    return np.asarray(np.fft.ifft(spectra)[:, :count] * chirp[:count])


def _fade(share: Values) -> Values:
    """1 up to a share of 0, and 0 from 1."""
    return np.asarray(np.cos(np.pi / 2 * np.clip(share, 0, 1)) ** 2)


@dataclass(frozen=True)
class Response:
    """`moved_m` is how far each sensor rose in each step after a blow of 1 N s."""

    moved_m: Values
    step_s: float
    band_hz: float
    stated_hz: float

    def velocity_spectra(self, period_s: float, quality: float) -> tuple[Values, Spectra]:
        """Return the band's multiples of 1 / `period_s`, and each sensor's filtered spectrum at them."""
        hz = np.arange(math.ceil(self.band_hz * period_s)) / period_s
        s: Spectra = 2j * np.pi * hz
        if math.isinf(quality):
            spectra = _fourier(self.moved_m, 2 * math.pi * self.step_s / period_s, len(hz))
            rates: Spectra = s * self.step_s
        else:
            slowness: Spectra = _modulus(s, quality, self.stated_hz) ** -0.5
            rates = s * slowness * self.step_s
            spectra = _laplace(self.moved_m, rates) * slowness
        # A step's movement is the velocity at its middle.
        return hz, spectra * np.exp(-rates / 2) * _fade((hz / self.band_hz - _FLAT_SHARE) / (1 - _FLAT_SHARE))

    def displacement_m(self, rate_hz: float, samples: int, contact_s: float, quality: float) -> Values:
        """Return each sensor's record of a half-sine blow of 1 N s."""
        lead = math.ceil(_GUARD_CYCLES / self.band_hz * rate_hz)
        # Twice the run, since damping slows the low frequencies.
        size = 2 * (lead + math.ceil((self.moved_m.shape[1] * self.step_s + contact_s) * rate_hz))
        hz, spectra = self.velocity_spectra(size / rate_hz, quality)
        spectra *= blow_spectrum(hz, contact_s) * np.exp(-2j * np.pi * hz * lead / rate_hz)
        # An endless plate stays where the blow left it, so the mean velocity is integrated apart.
        drift_m = spectra[:, :1].real * np.arange(size) / size
        spectra[:, 0] = 0
        spectra[:, 1:] /= 2j * np.pi * hz[1:]
        record_m = np.fft.irfft(spectra, size) * rate_hz + drift_m
        record_m = (record_m - record_m[:, :1])[:, lead : min(lead + samples, size - lead)]
        return np.pad(record_m, ((0, 0), (0, samples - record_m.shape[1])), "edge")


def blow_spectrum(hz: Values, contact_s: float) -> Spectra:
    """Of a half-sine force with unit impulse, which starts at time 0."""
    cycles = hz * contact_s
    return np.asarray(
        np.pi / 4 * (np.sinc(cycles - 0.5) + np.sinc(cycles + 0.5)) * np.exp(-1j * np.pi * cycles)
    )


def _sensors(grid: Grid, offsets_m: Values) -> tuple[NDArray[np.int64], Values]:
    """Return the rings to record, and the weights that give each sensor from them by cubic interpolation."""
    places = offsets_m / grid.ring_m - 0.5
    firsts = places.astype(np.int64) - 1
    rings = np.unique(firsts[:, None] + np.arange(4))
    nodes = np.linalg.inv(np.vander(np.arange(4.0)))
    weights = np.zeros((len(places), len(rings)))
    columns = np.searchsorted(rings, firsts)[:, None] + np.arange(4)
    np.put_along_axis(weights, columns, np.vander(places - firsts, 4) @ nodes, axis=1)
    return rings, weights


def strike(
    plate: Plate, offsets_m: Values, *, cells: int, rate_hz: float, duration_s: float, quality: float
) -> Response:
    """Run the waves for records of `duration_s`, or until damping of `quality` would have stilled them."""
    band_hz = min(rate_hz / 2, highest_hz(plate, cells))
    stated_hz = plate.concrete.wave_speed_m_s / (2 * plate.concrete.thickness_m)
    settled_s = _SETTLED_CROSSINGS * (plate.thickness_m + offsets_m.max()) / plate.shear_speed_m_s
    ringing_s = max(settled_s, _RUNG_OUT * quality / (math.pi * plate.lowest_resonance_hz))
    # With damping the highest frequencies run ahead of the undamped waves.
    haste = abs(_modulus(np.array(2j * math.pi * band_hz), quality, stated_hz)) ** 0.5 * (1 + 1 / quality)
    guard_s = _GUARD_CYCLES / band_hz
    run_s = min(duration_s * max(1, float(haste)), ringing_s) + 2 * guard_s
    grid = make_grid(plate, cells, offsets_m, run_s)
    steps = math.ceil(run_s / grid.step_s)

    rings, weights = _sensors(grid, offsets_m)
    cell_steps = steps * len(grid.radii) * len(grid.inner)
    values = max(steps * max(weights.shape), (run_s + LONGEST_CONTACT_S) * rate_hz * len(offsets_m))
    if cell_steps > MOST_CELL_STEPS or values > MOST_VALUES:
        raise InputError(
            f"this hit is too large to simulate: {steps:,} steps of {len(grid.radii) * len(grid.inner):,} cells; "
            "ask for fewer samples, cells or sensors, or a lower quality or sample rate"
        )
    moved = _core.strike_plate(
        grid.radii, grid.viscosity, grid.inner, grid.outer, grid.inner_rings, rings, steps
    )
    metres = -grid.step_s / (plate.concrete.density_kg_m3 * grid.ring_m**3)
    ending = _fade((np.arange(steps) * grid.step_s - run_s) / guard_s + 1)
    return Response(weights @ moved.T * (metres * ending), grid.step_s, band_hz, stated_hz)
