"""The wave simulator beside its prototype, on the same grid for the same steps; and a whole hit."""

import math

import numpy as np
import pytest

import deckwave as dw
from benchmarks.prototype import plate_waves
from deckwave import _core
from deckwave.echo.simulation.grid import TIP_RINGS, make_grid
from deckwave.echo.simulation.plate import Crack, Layer, Plate

GROUP = "waves, 30 x 380 cells"
CELLS, RINGS, ABSORBING, STEPS = 30, 380, 120, 5500
DEPTH, RADIUS = 10, 42


def test_deckwave(timed):
    crack = Crack(DEPTH / CELLS, (RADIUS + TIP_RINGS) / CELLS)
    grid = make_grid(Plate(Layer(1, 1, 1), crack=crack), CELLS, np.array([0.2]), 110)
    radii = np.arange(1.0, RINGS + 1)
    viscosity = np.pad(np.linspace(1e-4, 0.03, ABSORBING), (RINGS - ABSORBING, 0))
    arguments = radii, viscosity, grid.inner, grid.outer, RADIUS, [4, 6, 8], STEPS
    moved = timed(GROUP, "deckwave", lambda: _core.strike_plate(*arguments), rounds=20)
    assert len(grid.inner) == CELLS + 1
    assert 0 < abs(moved[-500:]).max() < abs(moved[:500]).max()


def test_prototype(timed):
    prototype = plate_waves()
    assert (prototype.CELLS, prototype.WIDTH, prototype.SPONGE) == (CELLS, RINGS, ABSORBING)
    moved = timed(GROUP, "prototype", lambda: prototype.strike(DEPTH, RADIUS), rounds=20)
    assert moved.shape[1] == STEPS // prototype.EVERY + 1


@pytest.mark.parametrize(
    ("name", "samples", "quality"),
    [("5 ms", 512, 40), ("5 ms, undamped", 512, math.inf), ("200,000 samples", 200_000, 40)],
)
def test_a_whole_hit(timed, name, samples, quality):
    plate = {"thickness_m": 0.2, "wave_speed_m_s": 4000, "crack_depth_m": 0.06, "crack_radius_m": 0.2}
    record = {"sample_rate_hz": 102_400, "samples": samples, "quality": quality}
    assert timed("simulate_hit", name, lambda: dw.echo.simulate_hit(**plate, **record), rounds=5).any()
