"""A plate cut into rings and slices, with faces exactly on the crack and the overlay's base.

Lengths are in widths of the first ring, densities in the concrete's, and time in steps.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from deckwave.echo.simulation.plate import Plate

Values = NDArray[np.float64]

_FEWEST_SLICES = 1 / 6  # of `cells`, in a leaf that a crack frees, so that it bends as it should
TIP_RINGS = 0.55  # a crack rings as if it ran this far past its last ring, as finer grids show
_STABLE_SHARE = 0.96

# Past the clear ground the rings widen, so that few reach far enough to take in the longest flexural waves.
_CLEAR_THICKNESSES = 4.0
_ABSORBER_REACH = 7.0  # flexural waves spread as the square root of time; this is in that of crossings
_WIDENING = 0.02
# Each wave must die before the rings grow too wide for it, so viscosity grows with their width.
_VISCOSITY = 0.08  # in ring widths, times the P-wave speed
_MOST_VISCOSITY = 0.02  # in thicknesses, times the same


@dataclass(frozen=True)
class Grid:
    """The arrays are those of `PlateGrid` in the core."""

    ring_m: float
    step_s: float
    radii: Values
    viscosity: Values
    inner: Values
    outer: Values
    inner_rings: int


def _slices(plate: Plate, cell_m: float, cells: int) -> tuple[Values, int]:
    """Return a row of height (m), wave speed and density for each slice, and how many lie above the crack."""
    fastest_m_s = max(layer.wave_speed_m_s for layer in plate.layers)
    leaves_m = (plate.cover_m, plate.thickness_m - plate.cover_m)
    rows: list[tuple[float, float, float]] = []
    above = 0
    for top_m, base_m in pairwise(sorted({0, plate.layers[0].thickness_m, plate.cover_m, plate.thickness_m})):
        layer = plate.layers[0] if top_m < plate.layers[0].thickness_m else plate.concrete
        leaf_m = leaves_m[top_m >= plate.cover_m]
        height_m = min(cell_m * layer.wave_speed_m_s / fastest_m_s, leaf_m / (_FEWEST_SLICES * cells))
        count = max(1, round((base_m - top_m) / height_m))
        rows += [((base_m - top_m) / count, layer.wave_speed_m_s, layer.density_kg_m3)] * count
        if base_m == plate.cover_m:
            above = len(rows)
    return np.array(rows), above


def _table(height: Values, speed: Values, density: Values, shear_share: float) -> Values:
    """Return the core's `Slice` for each row, and one for the underside."""
    modulus = density * speed**2
    mass = np.convolve(density * height, [0.5, 0.5])
    gaps, compliances = (np.convolve(each, [0.5, 0.5], "valid") for each in (height, height / modulus))
    shear = np.pad(shear_share * gaps / compliances, 1)
    cells = np.column_stack([height, density, modulus, (1 - 2 * shear_share) * modulus, modulus])
    return np.column_stack([np.pad(cells, ((0, 1), (0, 0))), mass, shear])


def _cracked(table: Values, row: int, stiffness: float, shear_share: float) -> Values:
    """Return the table with springs on top of `row`, of `stiffness` times the row's moduli.

    They act in series with the cells beside them, so however stiff they are the time step stays stable.
    """
    cracked = table.copy()
    height, density, c11, c13, c33, mass, shear = table[row]
    held = stiffness * height / (1 + stiffness * height)
    spring = stiffness * shear_share * c33 * (height + table[row - 1, 0]) / 2
    # As the crack opens, the half cell under it stops moving with the plane above.
    let_go = (1 - held) * density * height / 2
    cracked[row, 2:5] = c11 - (1 - held) * c13**2 / c33, held * c13, held * c33
    cracked[row, 5:] = mass - let_go, shear * spring / (shear + spring)
    cracked[row + 1, 5] += let_go
    return cracked


def _highest_squared(table: Values, widths: Values) -> Values:
    """Return Gershgorin's bound on the squared angular frequency, for rings of each width."""
    height, density, c11, c13, c33 = table[:-1, :5].T
    mass, shear = table[:, 5:].T
    wavenumber = 2 / widths[:, None]
    gap = np.convolve(height, [0.5, 0.5])
    shear_stress = shear * (2 / gap + wavenumber)
    radial_stress, normal_stress = c11 * wavenumber + 2 * c13 / height, c13 * wavenumber + 2 * c33 / height
    radial = (wavenumber * radial_stress + (shear_stress[:, :-1] + shear_stress[:, 1:]) / height) / density
    normal_stress = np.pad(normal_stress, ((0, 0), (1, 1)))
    vertical = (wavenumber * gap * shear_stress + normal_stress[:, :-1] + normal_stress[:, 1:]) / mass
    return np.asarray(np.maximum(radial.max(1), vertical.max(1)))


def highest_hz(plate: Plate, cells: int) -> float:
    """The frequency at which a shear wave spans only four cells."""
    fastest_m_s = max(layer.wave_speed_m_s for layer in plate.layers)
    return math.sqrt(plate.shear_share) * fastest_m_s * cells / (4 * plate.thickness_m)


def make_grid(plate: Plate, cells: int, offsets_m: Values, duration_s: float) -> Grid:
    """`cells` span the plate's thickness; thin leaves, slow layers and near sensors get smaller ones."""
    concrete, crack = plate.concrete, plate.crack
    speeds_m_s = [layer.wave_speed_m_s for layer in plate.layers]
    cell_m = plate.thickness_m / cells
    ring_m = min(cell_m * min(speeds_m_s) / max(speeds_m_s), float(offsets_m.min()) / 2)
    if crack:
        ring_m = min(ring_m, min(crack.radius_m, 4 * plate.cover_m) / (_FEWEST_SLICES * cells))
    tip_m = crack.radius_m if crack and math.isfinite(crack.radius_m) else 0.0
    inner_rings = math.ceil(round(tip_m / ring_m - TIP_RINGS, 6))
    if inner_rings:
        ring_m = tip_m / (inner_rings + TIP_RINGS)

    rows, above = _slices(plate, cell_m, cells)
    height, speed, density = (rows / [ring_m, concrete.wave_speed_m_s, concrete.density_kg_m3]).T
    inner = outer = _table(height, speed, density, plate.shear_share)
    if crack:
        inner = _cracked(outer, above, plate.crack_stiffness_per_m * ring_m, plate.shear_share)
        if not inner_rings:
            outer = inner

    thickness = plate.thickness_m / ring_m
    clear = math.ceil(max(tip_m, offsets_m.max()) / ring_m + _CLEAR_THICKNESSES * thickness)
    crossings = duration_s * max(speeds_m_s) / plate.thickness_m
    absorbing = math.ceil(
        math.asinh(_ABSORBER_REACH * math.sqrt(crossings) * thickness * _WIDENING) / _WIDENING
    )
    beyond = np.sinh(_WIDENING * np.arange(absorbing + 1)) / _WIDENING
    widths = np.diff(beyond)
    highest = max(_highest_squared(table, np.ones(1))[0] for table in (inner, outer))
    step = _STABLE_SHARE * 2 / math.sqrt(highest)
    # Viscosity must be small beside a flexural wave's stiffness, or it is a wall. A free leaf has less.
    bending = (plate.cover_m if crack and not (tip_m or crack.contact) else plate.thickness_m) / ring_m
    stable = 0.45 * widths**2 * (1 - step**2 * _highest_squared(outer, widths) / 4)
    most = _MOST_VISCOSITY * bending
    viscosity = np.minimum(
        most * np.tanh(_VISCOSITY * (widths - widths[0]) / most) * speed.min() * step, stable
    )

    in_steps = np.array([1, 1, step**2, step**2, step**2, 1, step**2])
    return Grid(
        ring_m=ring_m,
        step_s=step * ring_m / concrete.wave_speed_m_s,
        radii=np.concatenate([np.arange(1, clear), clear + beyond]),
        viscosity=np.pad(viscosity, (clear, 0)),
        inner=inner * in_steps,
        outer=outer * in_steps,
        inner_rings=inner_rings,
    )
