"""Elastic waves in a struck plate, the plain way: whole arrays, all four stresses, and double precision."""

import numpy as np


def surface_steps(grid, steps):
    """How far the top of each ring moves down in each step, after a unit impulse on the first."""
    faces = np.r_[0, grid.radii]
    width, centre = np.diff(faces), (faces[1:] + faces[:-1]) / 2
    area, gap, face = centre * width, np.diff(centre), faces[1:-1]
    is_inner = np.arange(len(width)) < grid.inner_rings
    table = np.where(is_inner, grid.inner.T[..., None], grid.outer.T[..., None])
    height, density, c11, c13, c33 = table[:5, :-1]
    mass, modulus = table[5:]
    between = np.convolve(height[:, 0], [0.5, 0.5])[:, None]
    c66 = (grid.outer[:-1, 4] - grid.outer[:-1, 3])[:, None] / 2

    def rows(values):
        return np.pad(values, ((1, 1), (0, 0)))

    def rings(values):
        return np.pad(values, ((0, 0), (1, 1)))

    u, u_rate = np.zeros((2, len(height), len(face)))
    w, w_rate = np.zeros((2, *mass.shape))
    w[0, 0] = w_rate[0, 0] = 1 / (2 * np.pi * area[0] * mass[0, 0])
    moved = []
    for _ in range(steps):
        moved.append(w_rate[0].copy())
        radial_strain = np.diff(rings(u)) / width
        hoop_strain = (rings(u)[:, 1:] + rings(u)[:, :-1]) / (2 * centre)
        vertical_strain = np.diff(w, axis=0) / height
        common = (c11 - 2 * c66) * (radial_strain + hoop_strain) + c13 * vertical_strain
        radial, hoop = common + 2 * c66 * radial_strain, common + 2 * c66 * hoop_strain
        vertical = c13 * (radial_strain + hoop_strain) + c33 * vertical_strain
        shear = modulus[:, :-1] * (np.diff(rows(u), axis=0) / between + np.diff(w) / gap)

        outward = (np.diff(centre * radial) - ((hoop * width)[:, 1:] + (hoop * width)[:, :-1]) / 2) / (
            face * gap
        )
        outward += np.diff(shear, axis=0) / height[:, :-1]
        downward = np.diff(rows(vertical), axis=0) + between * np.diff(rings(face * shear)) / area
        u_rate += (
            outward / density[:, :-1] + np.diff(grid.viscosity * np.diff(rings(face * u_rate)) / area) / gap
        )
        w_rate += downward / mass + np.diff(rings(grid.viscosity[:-1] * face * np.diff(w_rate) / gap)) / area
        u += u_rate
        w += w_rate
    return np.array(moved)
