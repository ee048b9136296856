"""Grid positions from file names such as `B-02`, `span2_A1` and `x01y10--00003`."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from deckwave.notices import Notice

DEFAULT_GRID = "1"

_FLAGS = re.I | re.A
_NUMBER = r"[_ =]?(-?\d{1,6}(?:[.,p]\d{1,6})?)(?!\d)(mm|cm|m|ft|in)?"
_XY = re.compile(rf"(?<![a-z])([xy]){_NUMBER}[-_ ,]*(?!\1)[xy]{_NUMBER}", _FLAGS)
_ODD_XY = re.compile(r"(?<![a-z])([xy])[-+_ =m]{0,2}\d.*(?<![a-z])(?!\1)[xy][-+_ =m]{0,2}\d", _FLAGS)
_ROW_COLUMN = {
    (row[0], column[0]): re.compile(
        rf"(?<![a-z])(?:{row})[-_ ]?(\d{{1,6}})[-_ ]*(?:{column})[-_ ]?(\d{{1,6}})(?![.,]?\d)", _FLAGS
    )
    for row, column in (("r|row", "c|col|column"), ("l|line", "p|pt|point"))
}
_CELL = re.compile(r"(?<![a-z0-9])([ab]?[a-z])([-_ ]?)(\d{1,4}(?:\.\d{1,6})?)(?=[a-z]?(?![a-z0-9]))", _FLAGS)
_REPEAT_LETTERS = "RHT"  # repeat or run, hit, take or test
# Stamps are times or serial numbers before the place. These patterns take ever more of a name for one.
_STAMPS = [
    re.compile(pattern, _FLAGS)
    for pattern in (
        r"(?<![a-z\d])(?:\d{4}(?:[-_.]\d\d){2}|\d{3,}|\d\d(?:[-:.h]\d\d){1,2})(?:[-_:.T ]?\d{2,})*",
        r"(?<![a-z\d])\d+",
        r"(?:hit|file|rec|record|shot|test)\d+|\d{3,}",
        r"\d+",
    )
]


# Whole numbers stay `int`, which is many times quicker than `Fraction`.
Number = int | Fraction
# A name split by `_CELL`: the text before, then each cell's letters, separator, number and the text after.
_Pieces = tuple[str, ...]


class Place(NamedTuple):
    """A point's grid, column and row. Only a point between the others has a fraction."""

    grid: str
    x: float
    y: float


# A place as its name writes it: grid, x, y, and whether those may be lengths, as after `x` and `y`, not counts.
# A plain tuple, which the garbage collector stops following: there is one for each file.
_Named = tuple[str, Number, Number, bool]


def in_natural_order(names: Sequence[str]) -> list[str]:
    """Return file names with `A2` before `A10`, whatever the letter case."""
    parts = re.split(r"([0-9]+)", "\0".join(names).casefold())
    # A number sorts before any letter, then by its length, then by its digits.
    codes = {text: f"\1{chr(1 + len(digits := text.lstrip('0')))}{digits}" for text in set(parts[1::2])}
    parts[1::2] = map(codes.__getitem__, parts[1::2])
    keys = map("\0".join, zip("".join(parts).split("\0"), names, strict=False))
    return [key.partition("\0")[2] for key in sorted(keys)]


def place(stems: Sequence[str]) -> tuple[list[Place | None], list[Notice]]:
    """Return each name's place in grid steps, None where it gives none, and notices."""
    notices: list[Notice] = []
    grids: dict[str, dict[int, _Named]] = defaultdict(dict)
    for index, point in _without_stamps(_parse(stems, notices), notices).items():
        grids[point[0].casefold()][index] = point
    places: list[Place | None] = [None] * len(stems)
    for points in grids.values():
        spellings, xs, ys, may_be_lengths = (set(map(itemgetter(n), points.values())) for n in range(4))
        grid, steps = min(spellings), _steps(xs, ys, all(may_be_lengths))
        usual_xs, usual_ys = _usual_lines({point[1:3] for point in points.values()})
        usual_steps = _steps(usual_xs, usual_ys, all(may_be_lengths))
        if usual_steps and usual_steps != steps:
            odd = next(i for i, (_, x, y, _) in points.items() if x not in usual_xs or y not in usual_ys)
            text = f"a few files, such as {stems[odd]}, were placed between the other test points"
            notices.append(Notice(text, "between_steps", grid=grid))
            steps = usual_steps
        else:
            usual_xs, usual_ys = xs, ys
        if steps is None:
            notices.append(_not_placed(f"the file names in grid {grid} go up unevenly", "uneven_steps"))
            continue
        for step in sorted(set(steps) - {1, 2}):
            text = f"the file names in grid {grid} go up by {float(step):g}, which was taken as one spacing"
            notices.append(Notice(text, "step_assumed", grid=grid, step=float(step)))
        # Counting starts at one step unless a name says 0 or less: never at the first file present.
        x_first, y_first = (
            min(values) % step if min(values) <= 0 else min(values) % step or step
            for values, step in zip((usual_xs, usual_ys), steps, strict=True)
        )
        columns = {x: float((x - x_first) / steps[0]) for x in xs}
        rows = {y: float((y - y_first) / steps[1]) for y in ys}
        for index, (_, x, y, _) in points.items():
            places[index] = Place(grid, columns[x], rows[y])
    return places, notices


def _usual_lines(spots: set[tuple[Number, Number]]) -> tuple[set[Number], set[Number]]:
    """Return the columns and the rows, less any that hold just a few extra hits, which must not halve the step."""
    lines = []
    for axis in range(2):
        counts = Counter(map(itemgetter(axis), spots))
        fullest = max(counts.values())
        usual = {line for line, count in counts.items() if 2 * count > fullest}
        is_most = len(usual) > 2 and sum(counts[line] for line in usual) >= 0.9 * len(spots)
        lines.append(usual if is_most else set(counts))
    return lines[0], lines[1]


def _not_placed(cause: str, code: str) -> Notice:
    return Notice(f"{cause}, so they are not on the map; list them with x_m and y_m in a hits.csv", code)


def _divisor(values: set[Number]) -> Number:
    scale = math.lcm(*(value.denominator for value in values))
    divisor = math.gcd(*(int(value * scale) for value in values))
    return divisor if scale == 1 else Fraction(divisor, scale)


def _gaps(values: set[Number]) -> set[Number]:
    return {after - before for before, after in pairwise(sorted(values))}


def _steps(xs: set[Number], ys: set[Number], may_be_lengths: bool) -> tuple[Number, Number] | None:
    """Return what one spacing adds to x and to y, or None if the names leave it open."""
    whole = all(value.denominator == 1 for value in xs | ys)
    # The steps if the names count columns and rows, rather than measure them.
    counted = (_count_step(xs, ys), _count_step(ys, xs)) if whole else None
    if not may_be_lengths:
        return counted
    if not (gaps := _gaps(xs) | _gaps(ys)):
        return counted or (1, 1)
    step = _divisor(gaps)
    # Two values alone may lie either side of a gap; three or more show their axis's own step.
    shown = {_divisor(_gaps(values)) for values in (xs, ys) if len(values) > 2}
    if whole and not shown and _divisor(xs | ys) <= 2:
        return counted
    if whole and step <= 2 and shown <= {1, 2} and min(gaps) < 10:
        return counted
    return (step, step) if step in gaps and shown <= {step} else None


def _count_step(values: set[Number], others: set[Number]) -> Number:
    if len(values) == 1:  # one row says nothing of its own step, so it follows the columns
        return 2 if all(value % 2 == 0 for value in values | others) else 1
    gaps = _gaps(values)
    step = _divisor(gaps)
    if step in gaps and (len(values) > 2 or (step % 5 == 0 and min(values) % step == 0)):
        return step
    return 2 if step % 2 == 0 else 1


def _without_stamps(named: dict[int, _Named], notices: list[Notice]) -> dict[int, _Named]:
    """A serial number or a time before each name does not make a grid of every file."""
    if not _stamped(named):
        return named
    for stamp in _STAMPS:
        stripped = {i: (_tidy(stamp.sub("", point[0])), *point[1:]) for i, point in named.items()}
        if not _stamped(stripped):
            break
    else:
        if len({point[1:3] for point in named.values()}) == len(named):
            stripped = {index: (DEFAULT_GRID, *point[1:]) for index, point in named.items()}
    if merged := len(set(named.values())) - len(set(stripped.values())):
        text = (
            "the numbers that start the file names were taken as times or serial numbers, not grids, "
            f"which makes {merged} of the files repeats of a test point"
        )
        notices.append(Notice(text, "serial_numbers", repeats=merged))
    return stripped


def _stamped(named: dict[int, _Named]) -> bool:
    """Whether the grids look like stamps: most hold one place, or several timed ones seldom share any."""
    if len({point[0] for point in named.values()}) < 3:
        return False
    grids = defaultdict(set)
    for grid, x, y, _ in named.values():
        grids[grid].add((x, y))
    sizes = [len(spots) for spots in grids.values()]
    distinct = len(set().union(*grids.values()))
    if distinct < 2:
        return False
    timed = all(_STAMPS[0].search(grid) for grid in grids)
    return sizes.count(1) > sum(sizes) / 2 or (timed and distinct > 0.7 * sum(sizes))


def _tidy(prefix: str) -> str:
    return prefix.strip("-_ .") or DEFAULT_GRID


def _parse(stems: Sequence[str], notices: list[Notice]) -> dict[int, _Named]:
    # A pattern whose letters no name has need not be tried on each.
    letters_used = "".join(stems).lower()
    if "\N{MINUS SIGN}" in letters_used:
        stems = [stem.replace("\N{MINUS SIGN}", "-") for stem in stems]
    has_xy = "x" in letters_used and "y" in letters_used
    patterns = [each for pair, each in _ROW_COLUMN.items() if all(letter in letters_used for letter in pair)]
    # Names are kept as tuples of text: a match for each would keep the garbage collector busy.
    coordinates = {
        index: (match.string[: match.start()], *match.groups())
        for index, match in enumerate(map(_XY.search, stems if has_xy else ()))
        if match
    }
    named = _coordinates(coordinates, notices)
    alike: dict[int, dict[int, _Pieces]] = defaultdict(dict)
    for index, stem in enumerate(stems):
        if index not in coordinates and not (has_xy and _ODD_XY.search(stem)):  # `X1_0_Y2_5` is no cell
            pieces = tuple(_CELL.split(stem))
            alike[len(pieces) // 4][index] = pieces
    for count, group in alike.items():
        # `R1_C1` among `R1_A1` and `R1_B1` is cell C1.
        letters = {pieces[-4].upper() for pieces in group.values()} if count > 1 else set()
        for pattern in () if len(letters) > 1 and "A" in letters else patterns:
            for index in list(group):
                if match := pattern.search(stems[index]):
                    named[index] = _tidy(stems[index][: match.start()]), int(match[2]), int(match[1]), False
                    del group[index]
        if not group or not count:
            continue
        part = _cell_part(list(group.values())) if count > 1 else 0
        if part is None:
            cause = f"file names such as {stems[min(group)]} can be read in more than one way"
            notices.append(_not_placed(cause, "ambiguous_names"))
            continue
        at = 4 * part + 1
        for index, pieces in group.items():
            named[index] = _tidy("".join(pieces[:at])), _value(pieces[at + 2]), _row(pieces[at]), False
    return named


@lru_cache(maxsize=1 << 14)
def _value(text: str) -> Number:
    value = Fraction(re.sub("[,pP]", ".", text))
    return value.numerator if value.denominator == 1 else value


def _coordinates(found: dict[int, tuple[str, ...]], notices: list[Notice]) -> dict[int, _Named]:
    if len({unit.lower() for pair in {name[3::2] for name in found.values()} for unit in pair if unit}) > 1:
        notices.append(_not_placed("the file names give x and y in more than one unit", "mixed_units"))
        return {}
    # A hyphen before every number, as in `X-01_Y-02`, is no minus sign.
    start = 1 if all(name[2][0] == name[4][0] == "-" for name in found.values()) else 0
    named = {}
    for index, (prefix, axis, first, _, second, _) in found.items():
        x, y = (first, second) if axis in "xX" else (second, first)
        named[index] = _tidy(prefix), _value(x[start:]), _value(y[start:]), True
    return named


def _cell_part(names: list[_Pieces]) -> int | None:
    """In `S1_B4` or `B4_r2` two parts look like a place. Return the one that is, if the folder shows it."""
    parts = [{"".join(name[at : at + 3]).upper() for name in names} for at in range(1, len(names[0]), 4)]
    letters = [{cell.rstrip("-_ .0123456789") for cell in part} for part in parts]
    varied = [i for i, seen in enumerate(letters) if len(seen) > 1]
    left = varied or [i for i, seen in enumerate(letters) if i == 0 or not seen <= set(_REPEAT_LETTERS)]
    if len(left) > 1:
        left = [i for i in left if "A" in letters[i]] or left
    if len(left) > 1:
        left = [i for i in left if len(parts[i]) > 1]
    return left[0] if len(left) == 1 else None


@lru_cache(maxsize=1 << 10)
def _row(letters: str) -> int:
    row = 0
    for letter in letters.upper():
        row = row * 26 + ord(letter) - ord("A") + 1
    return row
