"""Telling a crack's own steps from resets of its gauge."""

from typing import NamedTuple

import numpy as np

from deckwave.cracks.model.daily import Daily
from deckwave.cracks.model.events import STEP, Event
from deckwave.cracks.model.kalman import Floats

_CLOSE = 0.1  # of a step's size
_LEAST_IMPOSSIBLE_MM = 1.0
_MISREMEMBERED_DAYS = 7


class Step(NamedTuple):
    day: int
    size_mm: float
    is_reset: bool


def steps_among(
    events: list[Event], coefficients_mm: Floats, daily: Daily, trend_mm: Floats, stated_resets: list[int]
) -> list[Step]:
    """Return the steps in order. One that falls within a day is found as two, and is joined here.

    A step is a reset if it is stated; if the gauge then reads zero; if it undoes all growth since the start; or if
    it closes by far more than the crack has otherwise moved. Any other is the crack's, the safe side for an opening.
    """
    jumps = sorted((event for event in events if event.kind == STEP), key=lambda event: event.day)
    joined: list[list[Event]] = []
    for event in jumps:
        last = joined[-1][-1] if joined else None
        same_way = last and coefficients_mm[event.column] * coefficients_mm[last.column] > 0
        if last and same_way and event.day - last.day <= 1:
            joined[-1].append(event)
        else:
            joined.append([event])
    stepped_mm = sum(coefficients_mm[jump.column] * jump.regressor(daily.days) for jump in jumps)
    movement_mm = np.subtract(*np.quantile(daily.means - stepped_mm, [0.98, 0.02]))
    swing_mm = np.subtract(*np.quantile(daily.means - trend_mm, [0.98, 0.02]))
    steps: list[Step] = []
    stated = []
    for parts in joined:
        size_mm = float(sum(coefficients_mm[part.column] for part in parts))
        row, near_mm = int(np.searchsorted(daily.days, parts[-1].day)), _CLOSE * abs(size_mm)
        after = min(row + 1, len(daily.days) - 1)
        # The gauge may have been set at any time since the reading before, and the crack has moved since.
        before = int(np.searchsorted(daily.days, parts[0].day)) - 1
        read_mm = np.append(daily.means[[row, after]], daily.means[before] + size_mm)
        zeroed = read_mm.min() < near_mm and read_mm.max() > -near_mm
        grown_mm = np.array([trend_mm[after], trend_mm[before] + size_mm]) - trend_mm[0]
        restarted = size_mm < 0 and grown_mm.min() < near_mm and grown_mm.max() > -near_mm
        undoes_a_step = any(abs(step.size_mm + size_mm) < 4 * near_mm for step in steps if not step.is_reset)
        impossible = -size_mm > max(_LEAST_IMPOSSIBLE_MM, 3 * movement_mm)
        # A gauge that swings about zero lands there by chance, and an opening taken for a reset is hidden.
        large = abs(size_mm) > (2 if size_mm > 0 else 0.5) * swing_mm
        if is_stated := any(part.day in stated_resets for part in parts):
            stated.append(len(steps))
        is_reset = is_stated or impossible or (large and (zeroed or restarted) and not undoes_a_step)
        largest = max(parts, key=lambda part: abs(coefficients_mm[part.column]))
        steps.append(Step(largest.day, size_mm, bool(is_reset)))
    return _with_dates_mended(steps, stated)


def _with_dates_mended(steps: list[Step], stated: list[int]) -> list[Step]:
    """Move a stated reset that finds next to no jump onto the jump a few days from it."""
    mended = dict(enumerate(steps))
    for index in stated:
        near = [other for other in mended if abs(steps[other].day - steps[index].day) <= _MISREMEMBERED_DAYS]
        meant = max(near, key=lambda other: abs(steps[other].size_mm))
        if abs(steps[index].size_mm) < _CLOSE * abs(steps[meant].size_mm):
            mended[meant] = steps[meant]._replace(is_reset=True)
            del mended[index]
    return list(mended.values())
