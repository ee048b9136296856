"""One simulated hit: its arguments, their limits, and its record."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from deckwave.echo.simulation.plate import Crack, Layer, Plate
from deckwave.echo.simulation.response import LONGEST_CONTACT_S, MOST_VALUES, strike
from deckwave.errors import InputError

CONTACT_S_PER_M = 0.0043  # of a steel ball's diameter, on concrete
_USUAL_BALL_M = 0.006
_MOST_SENSORS = 256
_THINNEST = 0.005  # of the concrete's thickness, as are the next two
_FARTHEST_SENSOR = 25
_WIDEST_CRACK = 30


def _within(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:  # type: ignore[operator]
        span = f"{low:g} or more" if math.isinf(high) else f"from {low:,.10g} to {high:,.10g}"
        raise InputError(f"{name} must be a number, {span}, not {value!r}")
    return float(value)


def _count(name: str, value: object, low: int, high: int) -> int:
    number = _within(name, value, low, high)
    if not number.is_integer():
        raise InputError(f"{name} must be a whole number, not {value!r}")
    return int(number)


def _crack(
    depth_m: float | None, radius_m: float | None, contact: float, thickness_m: float, has_overlay: bool
) -> Crack | None:
    contact = _within("crack_contact", contact, 0, 1)
    if depth_m is None:
        if radius_m is not None or contact:
            raise InputError("a crack needs its crack_depth_m")
        return None
    thinnest_m = _THINNEST * thickness_m
    shallowest_m = 0 if has_overlay and depth_m == 0 else thinnest_m
    depth_m = _within("crack_depth_m", depth_m, shallowest_m, thickness_m - thinnest_m)
    radius_m = (
        math.inf if radius_m is None else _within("crack_radius_m", radius_m, 10 * thinnest_m, math.inf)
    )
    if contact == 1:
        return None
    return Crack(depth_m, radius_m if radius_m <= _WIDEST_CRACK * thickness_m else math.inf, contact)


def _offsets_m(offsets_m: object, thickness_m: float) -> NDArray[np.float64]:
    given = np.atleast_1d(np.array(offsets_m, dtype=object))
    if given.ndim > 1 or not 1 <= len(given) <= _MOST_SENSORS:
        raise InputError(f"sensor_offset_m must be a number, or a sequence of 1 to {_MOST_SENSORS} numbers")
    limits_m = 2 * _THINNEST * thickness_m, _FARTHEST_SENSOR * thickness_m
    return np.array([_within("sensor_offset_m", offset_m, *limits_m) for offset_m in given])


def _contact_s(contact_time_s: float | None, ball_diameter_m: float | None) -> float:
    if contact_time_s is None:
        ball_m = _USUAL_BALL_M if ball_diameter_m is None else ball_diameter_m
        return CONTACT_S_PER_M * _within("ball_diameter_m", ball_m, 0.001, 0.2)
    if ball_diameter_m is not None:
        raise InputError("give contact_time_s or ball_diameter_m, not both: the ball sets the contact time")
    return _within("contact_time_s", contact_time_s, 1e-7, LONGEST_CONTACT_S)


def simulate_hit(
    *,
    thickness_m: float,
    wave_speed_m_s: float,
    sample_rate_hz: float,
    samples: int,
    crack_depth_m: float | None = None,
    crack_radius_m: float | None = None,
    crack_contact: float = 0.0,
    sensor_offset_m: float | Sequence[float] | NDArray[np.float64] | None = None,
    ball_diameter_m: float | None = None,
    contact_time_s: float | None = None,
    force_n: float = 100.0,
    quality: float = 40.0,
    poisson_ratio: float = 0.2,
    density_kg_m3: float = 2300.0,
    overlay_thickness_m: float = 0.0,
    overlay_wave_speed_m_s: float | None = None,
    overlay_density_kg_m3: float | None = None,
    overlay_bonded: bool = True,
    cells: int = 30,
) -> NDArray[np.float64]:
    """Return the surface's upward displacement in metres, from the moment a ball strikes a wide plate.

    The shape is (samples,), or (offsets, samples) for a sequence of offsets. The record is filtered from 0.4
    of the sample rate, and holds nothing above half of it.

    - `thickness_m`, `wave_speed_m_s`, `density_kg_m3`: the concrete, and its P-wave speed.
    - `crack_depth_m`: below the top of the concrete. With an overlay, 0 is a patch of it that has come loose.
    - `crack_radius_m`: the crack is round, and centred under the blow. With no radius it has no edge.
    - `crack_contact`: from 0, open, to 1, closed. At 0.5 the crack gives as much as the concrete's thickness.
    - `sensor_offset_m`: from the blow; a fifth of the thickness unless given.
    - `ball_diameter_m` or `contact_time_s`: a steel ball of 6 mm unless given, which stays for 26 µs.
    - `force_n`: the peak of the blow, which is half a sine.
    - `quality`: Q, the same at every frequency and in every layer; `math.inf` for no damping.
    - `overlay_*`: a layer on top, of the concrete's speed and density unless given. One that is not bonded
      rings alone.
    - `cells`: through the thickness. Trust frequencies up to `cells` / 7 times the thickness frequency.

    A plate rings at about 0.95 times its wave speed over twice its thickness:

    >>> record_m = dw.echo.simulate_hit(thickness_m=0.2, wave_speed_m_s=4000, sample_rate_hz=100e3, samples=1000)
    >>> spectrum = abs(np.fft.rfft(np.diff(record_m[20:]), 1000))
    >>> int(np.fft.rfftfreq(1000, 1 / 100e3)[spectrum.argmax()])
    9500
    """
    concrete = Layer(
        _within("thickness_m", thickness_m, 0.01, 5),
        _within("wave_speed_m_s", wave_speed_m_s, 1000, 7000),
        _within("density_kg_m3", density_kg_m3, 500, 10_000),
    )
    thickness_m = concrete.thickness_m
    overlay = None
    if overlay_thickness_m != 0:
        speed_m_s = wave_speed_m_s if overlay_wave_speed_m_s is None else overlay_wave_speed_m_s
        density = density_kg_m3 if overlay_density_kg_m3 is None else overlay_density_kg_m3
        overlay = Layer(
            _within("overlay_thickness_m", overlay_thickness_m, _THINNEST * thickness_m, 2 * thickness_m),
            _within("overlay_wave_speed_m_s", speed_m_s, 1000, 7000),
            _within("overlay_density_kg_m3", density, 500, 10_000),
        )
    elif overlay_wave_speed_m_s is not None or overlay_density_kg_m3 is not None or not overlay_bonded:
        raise InputError("an overlay needs its overlay_thickness_m")
    crack = _crack(crack_depth_m, crack_radius_m, crack_contact, thickness_m, overlay is not None)
    poisson_ratio = _within("poisson_ratio", poisson_ratio, 0, 0.45)
    plate = Plate(concrete, poisson_ratio, overlay, crack if overlay_bonded else Crack(0))

    offsets_m = _offsets_m(thickness_m / 5 if sensor_offset_m is None else sensor_offset_m, thickness_m)
    rate_hz = _within("sample_rate_hz", sample_rate_hz, 1000, 2e7)
    samples = _count("samples", samples, 1, MOST_VALUES // len(offsets_m))
    contact_s = _contact_s(contact_time_s, ball_diameter_m)
    impulse_n_s = 2 / math.pi * _within("force_n", force_n, 1e-6, 1e9) * contact_s
    quality = math.inf if quality == math.inf else _within("quality, if finite,", quality, 2, 1000)
    cells = _count("cells", cells, 8, 400)

    response = strike(
        plate, offsets_m, cells=cells, rate_hz=rate_hz, duration_s=samples / rate_hz, quality=quality
    )
    records_m = impulse_n_s * response.displacement_m(rate_hz, samples, contact_s, quality)
    return records_m if np.ndim(sensor_offset_m) else records_m[0]  # type: ignore[arg-type]
