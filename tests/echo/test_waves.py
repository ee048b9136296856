"""The wave simulator against theory, finer grids, a plain oracle and its prototype."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq, minimize_scalar
from scipy.signal import resample_poly

import deckwave as dw
from benchmarks.prototype import plate_waves
from deckwave import _core
from deckwave.echo.simulation import grid as grids
from deckwave.echo.simulation.plate import Crack, Layer, Plate
from tests.reference.waves import surface_steps

RATE_HZ, SPEED_M_S, DENSITY = 100e3, 4000, 2300
CONCRETE = Layer(0.2, SPEED_M_S, DENSITY)
SHALLOW = {"crack_depth_m": 0.05, "crack_radius_m": 0.2}
hit = partial(
    dw.echo.simulate_hit,
    thickness_m=0.2,
    wave_speed_m_s=SPEED_M_S,
    sample_rate_hz=RATE_HZ,
    samples=500,
    quality=math.inf,
)


def peak_hz(record, low_hz, high_hz, rate_hz=RATE_HZ):
    spectrum = abs(np.fft.rfft(np.diff(record) * np.hanning(len(record) - 1), 1 << 17))
    hz = np.fft.rfftfreq(1 << 17, 1 / rate_hz)
    return hz[np.where((hz > low_hz) & (hz < high_hz), spectrum, 0).argmax()]


def misfit(record, truth):
    return np.linalg.norm(record - truth) / np.linalg.norm(truth)


def shear_share(poisson):
    return (1 - 2 * poisson) / (2 - 2 * poisson)


def rigidity_n_m(thickness_m, poisson=0.2):
    return DENSITY * SPEED_M_S**2 * shear_share(poisson) * thickness_m**3 / (6 * (1 - poisson))


def run(grid, steps):
    rings = range(len(grid.radii))
    return _core.strike_plate(
        grid.radii, grid.viscosity, grid.inner, grid.outer, grid.inner_rings, rings, steps
    )


@pytest.mark.kernel
@pytest.mark.parametrize(
    "plate",
    [
        Plate(CONCRETE),
        Plate(CONCRETE, 0.3, crack=Crack(0.07, 0.16)),
        Plate(CONCRETE, 0.1, crack=Crack(0.15)),
        Plate(CONCRETE, 0.2, Layer(0.05, 2800, 1900), Crack(0.03, 0.43, contact=0.4)),
    ],
)
def test_the_kernel_matches_the_oracle(plate):
    grid = grids.make_grid(plate, 8, np.array([0.06]), 0.01)
    truth = surface_steps(grid, 500)
    moved = run(grid, 500)
    assert misfit(moved, truth) < 1e-4
    absorbing = grid.viscosity > 0.01
    assert misfit(moved[:, absorbing], truth[:, absorbing]) < 1e-3


@pytest.mark.parametrize("poisson", [0.1, 0.16, 0.2, 0.25, 0.33])
def test_the_thickness_mode_is_where_lamb_waves_stand_still(poisson):
    def symmetric_lamb(omega, k):
        p, q = np.sqrt(complex(omega**2 - k**2)), np.sqrt(complex(omega**2 / shear_share(poisson) - k**2))
        first = (q**2 - k**2) ** 2 * np.cos(p / 2) * np.sin(q / 2) / q
        return (first + 4 * k**2 * p * np.sin(p / 2) * np.cos(q / 2)).real

    # Under the first cut-off, the one root with k in this range is the S1 mode's.
    lowest = minimize_scalar(
        lambda k: brentq(symmetric_lamb, 2.6, 3.2, (k,)), bounds=(1, 1.9), method="bounded"
    )
    theory_hz = lowest.fun / (2 * np.pi) * SPEED_M_S / 0.2
    assert peak_hz(hit(poisson_ratio=poisson, samples=800), 8e3, 11e3) == pytest.approx(theory_hz, rel=0.004)


@pytest.mark.parametrize("poisson", [0.15, 0.3])
def test_the_surface_wave_has_rayleighs_speed(poisson):
    share = shear_share(poisson)
    root = brentq(lambda x: (2 - x) ** 2 - 4 * np.sqrt((1 - x) * (1 - share * x)), 0.5, 0.99)
    thick = {"thickness_m": 1, "cells": 160, "sensor_offset_m": [0.35, 0.65], "contact_time_s": 60e-6}
    near, far = hit(**thick, poisson_ratio=poisson, sample_rate_hz=4e6, samples=1700)
    # Smoothing leaves the waves that span many cells.
    near, far = (np.convolve(np.diff(record), np.hanning(240), "same") for record in (near, far))
    delay_s = (np.correlate(far, near, "full").argmax() - 1698) / 4e6
    assert 0.3 / delay_s == pytest.approx(SPEED_M_S * np.sqrt(root * share), rel=0.015)


def test_a_thin_leaf_rings_as_a_clamped_plate():
    """Its support gives as if it were wider in proportion to its depth; with that taken out, theory holds."""
    shares = []
    for depth_m in (0.02, 0.01):
        thin_hz = 10.2158 / (2 * np.pi * 0.3**2) * np.sqrt(rigidity_n_m(depth_m) / (DENSITY * depth_m))
        leaf = {"thickness_m": 0.08, "crack_depth_m": depth_m, "crack_radius_m": 0.3, "cells": 40}
        record = hit(
            **leaf, sample_rate_hz=20e3, samples=int(2.6 * 20e3 / thin_hz), contact_time_s=1 / thin_hz / 2
        )
        shares.append(peak_hz(record, 0.5 * thin_hz, 2 * thin_hz, 20e3) / thin_hz)
    assert 0.85 < shares[0] < shares[1] < 1
    assert 2 / np.sqrt(shares[1]) - 1 / np.sqrt(shares[0]) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    ("layers", "moved_m"),
    [
        ({}, 0.2),
        ({"crack_depth_m": 0.08}, 0.08),
        ({"overlay_thickness_m": 0.1, "overlay_bonded": False}, 0.1),
    ],
)
def test_a_blow_leaves_a_plate_where_its_impedance_says(layers, moved_m):
    impedance = 8 * np.sqrt(rigidity_n_m(moved_m) * DENSITY * moved_m)
    record = hit(**layers, force_n=500, contact_time_s=400e-6, samples=1000)
    np.testing.assert_allclose(record[500:], -500 * 400e-6 * 2 / np.pi / impedance, rtol=0.05)


@pytest.mark.parametrize("crack", [{}, SHALLOW, {"crack_depth_m": 0.117, "crack_radius_m": 0.31}])
def test_finer_grids_converge(crack):
    coarse, usual, fine = (hit(**crack, cells=n, samples=200, contact_time_s=60e-6) for n in (15, 30, 90))
    assert misfit(usual, fine) < min(0.06, misfit(coarse, fine) / 2.5)


def test_the_grid_does_not_move_a_crack():
    for depth_m in (0.1, 0.102, 0.104):
        assert peak_hz(hit(crack_depth_m=depth_m), 15e3, 19.6e3) * depth_m == pytest.approx(1906, rel=0.004)


@pytest.mark.parametrize(
    "layers",
    [{}, SHALLOW, {"crack_depth_m": 0.05}, {"overlay_thickness_m": 0.05, "overlay_wave_speed_m_s": 2800}],
)
def test_the_edge_does_not_echo(layers, monkeypatch):
    ours = hit(**layers, samples=600)
    monkeypatch.setattr(grids, "_CLEAR_THICKNESSES", 61)  # no wave is back from there in time
    endless = hit(**layers, samples=600)
    assert abs(ours - endless).max() < 0.01 * abs(endless).max()
    assert misfit(np.diff(ours[50:400]), np.diff(endless[50:400])) < 0.01


def test_slow_flexural_waves_do_not_come_back():
    record = hit(sample_rate_hz=5000, samples=1500, cells=10)
    np.testing.assert_allclose(record[100:], record[100], rtol=0.05)


@pytest.mark.parametrize(("depth", "radius"), [(0, 0), (8, 30), (18, 50)])
def test_it_agrees_with_the_prototype(depth, radius, prototype):
    cell_m, unit_s = 0.2 / 30, 0.2 / SPEED_M_S
    crack = {"crack_depth_m": depth * cell_m, "crack_radius_m": (radius + grids.TIP_RINGS) * cell_m}
    rate_hz = 1 / (prototype.STEP * prototype.EVERY * unit_s)
    # Each is given the other's blow, so that only the plates differ.
    theirs = prototype.strike(depth, radius, 0.2, 30.0, 1.0)[2]
    ours = hit(
        **crack if depth else {},
        sensor_offset_m=8.5 * cell_m,
        sample_rate_hz=rate_hz,
        samples=376,
        contact_time_s=1e-7,
    )
    phase = np.arange(13) / (rate_hz * unit_s)
    ours = -np.convolve(np.gradient(np.pad(ours, (1, 0)))[1:], np.sin(np.pi * phase) ** 2)[:370]
    assert np.corrcoef(ours, theirs[:370])[0, 1] > 0.99


@pytest.fixture(scope="module")
def prototype():
    return plate_waves()


@pytest.mark.parametrize(("thickness_m", "quality"), [(1.5, 30), (0.2, 30), (0.05, 30), (0.2, 100)])
def test_q_is_the_same_at_every_frequency(thickness_m, quality):
    mode_hz = 0.953 * SPEED_M_S / (2 * thickness_m)
    plate = {"thickness_m": thickness_m, "sample_rate_hz": 4 * mode_hz, "contact_time_s": 0.5 / mode_hz}
    tone = np.hanning(41) * 1j ** np.arange(41)
    free, damped = (
        abs(np.convolve(hit(**plate, samples=140, quality=q), tone, "valid")) for q in (math.inf, quality)
    )
    decay_per_cycle = -4 * np.polyfit(np.arange(80), np.log(damped / free)[20:], 1)[0]
    assert np.pi / decay_per_cycle == pytest.approx(quality, rel=0.05)


def test_q_holds_for_flexure_too():
    tone = np.hanning(257) * np.exp(2j * np.pi * 1630 / RATE_HZ * np.arange(257))
    free, damped = (
        abs(np.convolve(hit(**SHALLOW, samples=700, quality=q), tone, "valid")) for q in (math.inf, 40)
    )
    decay_per_s = -RATE_HZ * np.polyfit(np.arange(400), np.log(damped / free)[44:], 1)[0]
    assert np.pi * 1630 / decay_per_s == pytest.approx(40, rel=0.15)


def test_a_crack_closes_by_degrees():
    sound = hit()
    assert (hit(**SHALLOW, crack_contact=1) == sound).all()
    misfits = [misfit(hit(**SHALLOW, crack_contact=contact), sound) for contact in (0, 0.1, 0.5, 0.9, 0.9999)]
    assert misfits == sorted(misfits, reverse=True)
    assert misfits[-1] < 0.02


def test_a_leaf_on_a_partly_closed_crack_is_a_mass_on_a_spring():
    stiffness = 0.02 / 0.98 * DENSITY * SPEED_M_S**2 / 0.2
    theory_hz = np.sqrt(stiffness / (DENSITY * 0.05 * 0.15 / 0.2)) / (2 * np.pi)
    assert peak_hz(hit(crack_depth_m=0.05, crack_contact=0.02, samples=1500), 500, 3000) == pytest.approx(
        theory_hz, rel=0.03
    )


def test_overlays():
    same = hit(thickness_m=0.14, overlay_thickness_m=0.06, sensor_offset_m=0.04)
    assert misfit(same, hit()) < 1e-3
    asphalt = {"overlay_thickness_m": 0.05, "overlay_wave_speed_m_s": 2800, "overlay_density_kg_m3": 2100}

    def free_faces(hz):
        upper, lower = 2 * np.pi * hz * 0.05 / 2800, 2 * np.pi * hz * 0.2 / SPEED_M_S
        return 2100 * 2800 * np.sin(upper) * np.cos(lower) + DENSITY * SPEED_M_S * np.cos(upper) * np.sin(
            lower
        )

    assert peak_hz(hit(**asphalt), 5e3, 11e3) == pytest.approx(
        0.953 * brentq(free_faces, 5e3, 10e3), rel=0.03
    )
    alone = hit(
        thickness_m=0.05, wave_speed_m_s=2800, density_kg_m3=2100, sensor_offset_m=0.04, cells=12, quality=40
    )
    assert misfit(hit(**asphalt, overlay_bonded=False, quality=40), alone) < 0.05
    loose_hz = peak_hz(hit(**asphalt, crack_depth_m=0, crack_radius_m=0.2), 500, 3000)
    assert loose_hz == pytest.approx(peak_hz(hit(**SHALLOW), 500, 3000) * 2800 / SPEED_M_S, rel=0.1)


def test_a_crack_wider_than_any_grid_has_no_edge():
    assert (hit(crack_depth_m=0.1, crack_radius_m=1e6) == hit(crack_depth_m=0.1)).all()
    assert (
        misfit(hit(crack_depth_m=0.1, crack_radius_m=5.5, samples=250), hit(crack_depth_m=0.1, samples=250))
        < 0.01
    )


def test_a_low_rate_filters_and_does_not_alias():
    """At 16 kHz the thickness mode would fold down to 6.5 kHz."""
    slow, fast = hit(sample_rate_hz=16e3, samples=100), hit(sample_rate_hz=160e3, samples=1000)
    assert np.diff(slow[30:]).std() < 0.01 * np.diff(fast[300::10]).std()
    smooth = {"contact_time_s": 600e-6, **SHALLOW}
    slow, fast = (
        hit(**smooth, sample_rate_hz=16e3, samples=100),
        hit(**smooth, sample_rate_hz=160e3, samples=1200),
    )
    assert misfit(slow, resample_poly(fast, 1, 10)[:100]) < 0.01


def test_sensors_share_a_run_and_nothing_comes_before_the_p_wave():
    offsets_m = [0.031, 0.04, 0.6]
    records = hit(sensor_offset_m=offsets_m, sample_rate_hz=1e6, contact_time_s=60e-6)
    assert records.shape == (3, 500)
    assert misfit(records[1], hit(sample_rate_hz=1e6, contact_time_s=60e-6)) < 1e-3
    assert abs(records[2, :140]).max() < 1e-3 * abs(records[2]).max()
    assert hit(sensor_offset_m=[0.04], samples=1).shape == (1, 1)


def test_the_ball_sets_the_contact_time():
    np.testing.assert_allclose(hit(ball_diameter_m=0.01), hit(contact_time_s=43e-6), atol=1e-18)


def test_a_long_record_costs_only_its_ringing(monkeypatch):
    steps, strike = [], _core.strike_plate
    monkeypatch.setattr(_core, "strike_plate", lambda *given: steps.append(given[-1]) or strike(*given))
    short, long, longer = (
        hit(**SHALLOW, quality=20, cells=12, samples=n) for n in (1000, 200_000, 2_000_000)
    )
    assert steps[1] == steps[2]
    assert (longer[:200_000] == long).all()
    assert abs(long[:1000] - short).max() < 0.002 * abs(short).max()
    assert np.ptp(long[3000:]) < 0.003 * abs(short).max()


@settings(max_examples=40)
@given(
    poisson=st.floats(0, 0.45),
    overlay=st.none() | st.builds(Layer, st.floats(0.01, 0.4), st.floats(1000, 7000), st.floats(500, 1e4)),
    crack=st.none()
    | st.builds(
        Crack, st.floats(0.001, 0.199), st.just(math.inf) | st.floats(0.01, 1), st.floats(0, 0.999999)
    ),
    cells=st.integers(8, 14),
)
def test_every_plate_is_stable(poisson, overlay, crack, cells):
    moved = run(
        grids.make_grid(Plate(CONCRETE, poisson, overlay, crack), cells, np.array([0.04]), 0.01), 3000
    )
    assert abs(moved[2000:]).max() < 2 * abs(moved[:1000]).max()


def test_an_unstable_step_would_be_seen():
    grid = grids.make_grid(Plate(CONCRETE), 8, np.array([0.06]), 0.01)
    longer = grid.outer * [1, 1, 1.2, 1.2, 1.2, 1, 1.2]
    assert not np.isfinite(run(replace(grid, inner=longer, outer=longer), 3000)[2000:]).all()


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"thickness_m": 200}, "thickness_m must be a number, from 0.01 to 5, not 200"),
        ({"wave_speed_m_s": math.nan}, "wave_speed_m_s"),
        ({"sample_rate_hz": "fast"}, "sample_rate_hz"),
        ({"samples": 10**400}, "samples"),
        ({"samples": 10.5}, "whole number"),
        ({"crack_depth_m": 0.2}, "crack_depth_m"),
        ({"crack_depth_m": 0}, "crack_depth_m"),
        ({"crack_radius_m": 0.2}, "needs its crack_depth_m"),
        ({**SHALLOW, "crack_radius_m": -1}, "crack_radius_m"),
        ({**SHALLOW, "crack_contact": 2}, "crack_contact"),
        ({"sensor_offset_m": 0}, "sensor_offset_m"),
        ({"sensor_offset_m": []}, "sensor_offset_m"),
        ({"sensor_offset_m": [[0.04]]}, "sensor_offset_m"),
        ({"ball_diameter_m": 0.01, "contact_time_s": 4e-5}, "not both"),
        ({"contact_time_s": 40}, "contact_time_s"),
        ({"quality": 0}, "quality"),
        ({"poisson_ratio": 0.5}, "poisson_ratio"),
        ({"overlay_bonded": False}, "needs its overlay_thickness_m"),
        ({"cells": 10**6}, "cells"),
        ({"cells": 400, "samples": 5000}, "too large"),
        ({"samples": 2_000_000}, "too large"),
        ({"thickness_m": 5, "cells": 8, "sample_rate_hz": 2e7, "sensor_offset_m": [1] * 200}, "too large"),
    ],
)
def test_mistakes_are_refused(mistake, cause):
    with pytest.raises(dw.InputError, match=cause):
        hit(**mistake)
