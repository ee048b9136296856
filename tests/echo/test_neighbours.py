import numpy as np
import pytest

import deckwave as dw
from deckwave import _core
from deckwave.echo.verdicts.neighbours import Neighbourhoods
from tests.echo.plain_neighbours import PlainNeighbourhoods, plain_blocks

RANDOM = np.random.default_rng(0)
GRID = np.array([(x, y) for y in range(-6, 6) for x in range(-9, 9)], float)
LAYOUTS = {
    "grid": GRID,
    "with holes": GRID[RANDOM.random(len(GRID)) < 0.6],
    "jittered, on a map": GRID + RANDOM.normal(0, 0.1, GRID.shape) + (1.7e6, -1.7e7),
    "staggered": GRID + np.outer(GRID[:, 1] % 2, (0.5, 0)),
    "line": GRID[:18],
    "scattered": RANDOM.uniform(-8, 8, (250, 2)),
    "crowded": RANDOM.uniform(-2, 2, (200, 2)),
    "out of reach": GRID * 2,
    "a pair and two strays": np.array([(0, 0), (1, 0), (5, 5), (9, 9)], float),
}
each_layout = pytest.mark.parametrize("xy", LAYOUTS.values(), ids=LAYOUTS)


def grid_of(xy):
    grid = _core.NeighbourGrid()
    grid.add(xy)
    return grid


@each_layout
def test_blocks_are_a_tree_searchs_after_every_point(xy):
    grid, xy = _core.NeighbourGrid(), np.random.default_rng(1).permutation(xy)
    for count, place in enumerate(xy, 1):
        grid.add([place])
        if count < 6 or count % 20 == 0 or count == len(xy):
            expected = plain_blocks(xy[:count])
            np.testing.assert_array_equal(np.sort(grid.blocks()), np.sort(expected))
            assert grid.block_size() == np.ceil(np.median((expected >= 0).sum(axis=2).max(axis=1)))


def test_ties_do_not_depend_on_the_order_of_arrival():
    xy, order = GRID / 2, np.random.default_rng(2).permutation(len(GRID))
    renumbered = np.append(order, -1)[grid_of(xy[order]).blocks()]
    np.testing.assert_array_equal(renumbered, grid_of(xy).blocks()[order])


@each_layout
def test_each_rule_matches_plain_numpy(xy):
    random, grid, points = np.random.default_rng(3), grid_of(xy), len(xy)
    point = np.r_[np.arange(points), random.integers(0, points, points // 3)]
    parts = point, grid.blocks(), np.full(points, grid.block_size()), random.choice([0, 0.56, 1], points)
    near, plain = Neighbourhoods(*parts), PlainNeighbourhoods(*parts)
    at_depth = random.normal(-1, 4, (len(point), 5))
    at_depth[random.random(len(point)) < 0.15] = np.nan
    logits, weights = at_depth[:, 0], np.array([0.3, 1.1, -0.4])
    for rule in ("evidence", "smoothed", "confirmed"):
        np.testing.assert_allclose(getattr(near, rule)(logits), getattr(plain, rule)(logits), atol=1e-12)
    np.testing.assert_allclose(near.pooled(logits, weights), plain.pooled(logits, weights), atol=1e-12)
    np.testing.assert_allclose(
        near.agreed(at_depth), plain.agreed(at_depth), atol=1e-5
    )  # it votes in float32


def test_what_would_be_read_out_of_bounds_is_refused():
    blocks = grid_of(GRID[:2]).blocks()
    for wrong in (
        lambda: grid_of([(0, np.nan)]),
        lambda: _core.Pool(blocks + 1, [1, 1], [1, 1]),
        lambda: _core.Pool(blocks, [1, 1], [1, 1]).evidence([0.0]),
        lambda: _core.Pool(blocks, [1, 1], [1, 1]).confirmed([0.0, 0.0], [True]),
    ):
        with pytest.raises(dw.InputError):
            wrong()
