import pytest
from hypothesis import given
from hypothesis import strategies as st

from deckwave.echo.survey.placement import in_natural_order, place


def places(names):
    return [point and (point.grid, point.x, point.y) for point in place(names.split())[0]]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("A1 a2 B1", [("1", 0, 0), ("1", 1, 0), ("1", 0, 1)]),
        ("B-02 B-04 D-08", [("1", 0, 0), ("1", 1, 0), ("1", 3, 1)]),
        ("D-06 D-10", [("1", 2, 1), ("1", 4, 1)]),
        ("C3 D4", [("1", 2, 2), ("1", 3, 3)]),
        ("Z1 AA2", [("1", 0, 25), ("1", 1, 26)]),
        ("x01y10--00003 x02y11--00000", [("1", 0, 9), ("1", 1, 10)]),
        ("x0y0 x1y1", [("1", 0, 0), ("1", 1, 1)]),
        ("A1_1 A1_2 B2(2)", [("1", 0, 0), ("1", 0, 0), ("1", 1, 1)]),
        ("A1_r1 A1_r2 B2_r1", [("1", 0, 0), ("1", 0, 0), ("1", 1, 1)]),
        ("S1_A1 S1_B2 S2_A1", [("S1", 0, 0), ("S1", 1, 1), ("S2", 0, 0)]),
        ("001_A1 002_A2 003_B1", [("1", 0, 0), ("1", 1, 0), ("1", 0, 1)]),
        ("A1_r1 A1_r2 A1_r3 A2_r3", [("1", 0, 0)] * 3 + [("1", 1, 0)]),
        ("S1_A1 S2_A1 S2_A2", [("S1", 0, 0), ("S2", 0, 0), ("S2", 1, 0)]),
        ("L1_A1 L1_B2 L1_P1", [("L1", 0, 0), ("L1", 1, 1), ("L1", 0, 15)]),
        ("r1c1 r1c2 r2c1", [("1", 0, 0), ("1", 1, 0), ("1", 0, 1)]),
        ("x0_3_y0_6 x0_6_y0_6", [None] * 2),
        ("hit_001 IE_002 17 calibration", [None] * 4),
    ],
)
def test_names(names, expected):
    assert places(names) == expected


@pytest.mark.parametrize(
    ("pattern", "xs", "ys", "first"),
    [
        ("x{x}_y{y}", "0 12 24 36", "0 12 24", 0),
        ("x{x}_y{y}", "0 30 60", "0 30", 0),
        ("x{x}_y{y}", "30 60", "30 60", 0),
        ("x{x}_y{y}", "15 45 75", "15 45", 0),
        ("x{x}cm_y{y}cm", "0 30 60", "0", 0),
        ("x{x}_y{y}", "0.0 0.3 0.6", "0 0,3 0p6", 0),
        ("y{y}_x{x}", "-1 0 1", "-1 0 1", -1),
        ("X-{x}_Y-{y}", "01 02 03", "01 02", 0),
        ("L{y}_P{x}", "1 2 3", "1 2 3", 0),
        ("line{y}-point{x}", "1 2 3", "1 2", 0),
        ("{y}{x}", "12 24 36", "A B", 0),
    ],
)
def test_neighbours_are_one_step_apart(pattern, xs, ys, first):
    expected = {
        pattern.format(x=x, y=y): ("1", column, row)
        for column, x in enumerate(xs.split(), first)
        for row, y in enumerate(ys.split(), first)
    }
    assert places(" ".join(expected)) == list(expected.values())


@pytest.mark.parametrize("stamp", ["2024-05-01_10{:02}00_", "20240501T10{:02}_", "{}_", "hit{}_"])
@pytest.mark.parametrize("spans", [[""], ["span1_", "span2_"]])
def test_stamps_and_a_retake_make_no_grids(stamp, spans):
    plain = [span + cell for span in spans for cell in ["A1", "A2", "B1", "B2", "A1"]]
    found, warnings = place([stamp.format(count) + name for count, name in enumerate(plain)])
    assert [(p.x, p.y) for p in found] == [(0, 0), (1, 0), (0, 1), (1, 1), (0, 0)] * len(spans)
    assert len({p.grid for p in found}) == len(spans)
    assert "repeats" in warnings[0]
    assert warnings[0].code == "serial_numbers"


@pytest.mark.parametrize(
    "names",
    [
        "x0_y0 x1_y0.5 x2_y1",
        "x0_y0 x30_y60 x60_y120",
        "x0_y0 x30_y0 x61_y0 x91_y0",
        "x50cm_y0cm x1m_y0m",
        "A1 A1.5 A2",
        "S1_P1 S1_P2 S2_P1",
    ],
)
def test_doubtful_names_get_a_warning_and_no_place(names):
    found, (warning,) = place(names.split())
    assert not any(found)
    assert "hits.csv" in warning


@given(st.sampled_from([1, 2]), st.sets(st.tuples(st.integers(0, 8), st.integers(0, 27))), st.randoms())
def test_points_keep_their_places_in_any_order_and_with_files_missing(step, points, random):
    points = list(points | {(4, 9), (5, 10)})
    random.shuffle(points)
    names = " ".join(f"{chr(64 + step * (y + 1))}-{step * (x + 1):02}" for y, x in points)
    assert places(names) == [("1", x, y) for y, x in points]


def test_natural_order():
    names = ["7", "A", "a02", "A2", "A2.lvm", "A10", "A10_1", "a_1", "b1"]
    assert in_natural_order(names[::-1]) == [*names[:2], "A2", "a02", *names[4:]]


@pytest.mark.parametrize(("extra", "expected"), [("B-03", (0.5, 0)), ("C-04", (1, 0.5)), ("B-22", (10, 0))])
def test_one_extra_hit_does_not_halve_the_step(extra, expected):
    names = [f"{row}-{column:02}" for row in "BDFH" for column in range(2, 20, 2)]
    found, warnings = place([*names, extra])
    assert found[:-1] == place(names)[0]
    assert found[-1][1:] == expected
    assert bool(warnings) == (0.5 in expected)
