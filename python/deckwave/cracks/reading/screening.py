"""Taking out of a column what is not a measurement, and saying what was taken."""

import time
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, median_filter

from deckwave.cracks.reading.columns import Column
from deckwave.io.tables import dates
from deckwave.io.tables.dates import Floats
from deckwave.notices import Notice

TEMPERATURE_RANGE_C = (-60.0, 90.0)
SPIKE_CHANGES = 12

_CODES = [99.9, 99.99, 999, 999.9, 999.99, 999.999, 6999, 7999, 8888, 888.88, 9999, 9999.9, 9999.99, 32767, 32768,
          65535, 99999, 99999.9, 999999]  # fmt: skip
_WINDOW = 7  # its median passes over three wild readings in a row, and follows a step
_DAY_S = 86400
_UNSET_CLOCKS = [f"{year}-01-01" for year in (1900, 1904, 1970, 1980, 1990, 2000, 2001)]


@dataclass
class Readings:
    """Values in the order of their times, and notices of those that were dropped."""

    time_s: Floats
    values: Floats
    notices: list[Notice] = field(default_factory=list)
    problem: str = ""

    def warn(self, sentence: str, code: str, **values: object) -> None:
        self.notices.append(Notice(sentence, code, **values))

    def drop(self, bad: NDArray[np.bool_], what: str, code: str) -> None:
        if count := int(bad.sum()):
            first = f"{self.values[bad][0]:g} at {_when(self.time_s[bad][0])}"
            self.warn(f"dropped {count:,} {what} (the first: {first})", code, count=count)
            self.time_s, self.values = self.time_s[~bad], self.values[~bad]

    def series(self, name: str) -> pd.Series:
        """Return the readings with one value for each time."""
        series = pd.Series(self.values, dates.index(self.time_s), name=name)
        if repeats := int(series.index.duplicated().sum()):
            groups = series.groupby(level=0)
            differing = int((groups.max() > groups.min()).sum())
            how = f"; at {differing:,} time(s) they differ, and the median is used" if differing else ""
            sentence = f"merged {repeats:,} reading(s) that repeat a time{how}"
            self.warn(sentence, "repeated_times", count=repeats)
            return groups.median()
        return series


def numbers(column: Column) -> Readings:
    """Return a column's readings without words such as NAN and codes such as -9999."""
    values, time_s = column.values, column.time_s
    written, is_number = (column.cells != "").to_numpy(bool), np.isfinite(values)
    order = np.flatnonzero(is_number)[np.argsort(time_s[is_number], kind="stable")]
    readings = Readings(time_s[order], values[order])
    if count := len(words := np.flatnonzero(written & ~is_number)):
        first = f"'{column.cells[words[0]][:40]}' on line {column.line(words[0])}"
        sentence = f"dropped {count:,} cell(s) with no number (the first: {first})"
        readings.warn(sentence, "not_numbers", count=count)
    if (np.diff(time_s[is_number]) < 0).any():
        readings.warn("sorted the readings by time", "sorted")
    _drop_misdated(readings, order)
    readings.drop(_is_code(readings.values), "error code(s)", "error_codes")
    good, total = len(readings.values), int(written.sum())
    if not good:
        readings.problem = (
            "dead channel: no cell holds a reading" if total else "no readings: the column is empty"
        )
        return readings
    tried_s = np.sort(time_s[written])
    # A gauge that worked and then failed leaves its readings side by side; a dead one scatters noise.
    during = np.count_nonzero((tried_s >= readings.time_s[0]) & (tried_s <= readings.time_s[-1]))
    if good < total / 10 and (good < during / 5 or good < 10):
        readings.problem = f"dead channel: only {good:,} of {total:,} cells hold a reading"
    elif np.count_nonzero(tried_s > readings.time_s[-1]) >= max(5, total / 50):
        readings.warn(f"the channel gives no reading after {_when(readings.time_s[-1])}", "channel_stopped")
    return readings


def _drop_misdated(readings: Readings, rows: NDArray[np.intp]) -> None:
    """Drop a few readings that lie a year or more from all the rest, if their dates cannot be right.

    A first survey years before monitoring began is in its place among the rows, and stays.
    """
    time_s, gaps_s = readings.time_s, np.diff(readings.time_s)
    if len(time_s) < _WINDOW:
        return
    breaks = np.flatnonzero(gaps_s > max(300 * _DAY_S, 5 * np.median(gaps_s))) + 1
    runs = np.split(np.arange(len(time_s)), breaks)
    main, bad = max(runs, key=len), np.zeros(len(time_s), bool)
    for run in (run for run in runs if run is not main):
        is_few, start = len(run) <= max(3, len(time_s) / 20), _when(time_s[run[0]])
        is_among = rows[main].min() < rows[run].min() and rows[run].max() < rows[main].max()
        is_unset = start[:10] in _UNSET_CLOCKS and time_s[main[0]] - time_s[run[-1]] > 1000 * _DAY_S
        is_slip = time_s[run[0]] > time.time() + _DAY_S or (is_among and len(run) <= 3)
        bad[run] = is_unset or (is_few and is_slip)
    readings.drop(bad, "reading(s) whose date cannot be right", "misdated")
    gaps_s = np.diff(readings.time_s)
    if gaps_s.max() > max(300 * _DAY_S, gaps_s.sum() / 2):
        since, until = (_when(one)[:10] for one in readings.time_s[gaps_s.argmax() :][:2])
        sentence = f"has no readings from {since} to {until}, most of its span; check both dates"
        readings.warn(sentence, "long_gap")


def temperature(column: Column) -> Readings:
    """Return a column's possible temperatures, in °C."""
    readings = numbers(column)
    if readings.problem:
        return readings
    unit, middle = column.unit, np.median(readings.values)
    if unit not in ("c", "f", "k") and (45 < middle < 130 or 230 < middle < 340):
        unit = "f" if middle < 130 else "k"
        sentence = f"states no unit and is too warm for °C, so {unit.upper()} is assumed"
        readings.warn(sentence, "temperature_unit_assumed")
    if unit in ("f", "k"):
        readings.values = (readings.values - 32) / 1.8 if unit == "f" else readings.values - 273.15
    low, high = TEMPERATURE_RANGE_C
    impossible = (readings.values < low) | (readings.values > high)
    readings.drop(impossible, "impossible value(s)", "impossible_temperatures")
    if impossible.mean() > 0.9:
        readings.problem = "dead sensor; a width that the logger corrects with it is wrong too"
    drop_spikes(readings, coarsest=2.0, absurd=40.0, least=15.0)
    return readings


def drop_spikes(readings: Readings, coarsest: float, absurd: float, least: float = 0.0) -> None:
    """Drop up to three readings in a row that leave their neighbours by far more than readings usually change.

    `coarsest` is the largest step that could be the instrument's resolution, and no spike is under `least`.
    At either end nothing shows whether a jump lasts, so there only one beyond `absurd` is dropped.
    """
    values = readings.values
    changes = np.abs(np.diff(values))
    if len(values) < _WINDOW or not changes.any():
        return
    local = median_filter(np.append(changes, changes[-1]), 25, mode="mirror")
    usual = np.maximum(np.quantile(changes, 0.75, method="lower"), local)
    limit = np.maximum(SPIKE_CHANGES * usual, 5 * min(changes[changes > 0].min(), coarsest))
    away = np.abs(values - median_filter(values, _WINDOW, mode="mirror"))
    far = away > np.maximum(limit, least)
    # A reading with a long gap on each side has no neighbours to contradict it.
    gaps = np.diff(readings.time_s)
    long = np.concatenate([[False], gaps > 20 * np.median(gaps[gaps > 0] if gaps.any() else 0), [False]])
    alone = maximum_filter1d(long[:-1], 3, origin=1) & maximum_filter1d(long[1:], 3, origin=-1)
    last = np.logical_and.accumulate(far[::-1])[::-1]
    doubtful = (alone | last | np.logical_and.accumulate(far)) & (away < absurd)
    if (last & doubtful).any():
        sentence = "kept a jump at the very end, which may be a spike or a step; read the gauge again"
        readings.warn(sentence, "jump_at_end")
    readings.drop(far & ~doubtful, "spike(s)", "spikes")


def drop_stuck(readings: Readings) -> None:
    """Drop the last readings if a gauge that varied has frozen on one value, which would pass for a crack at rest."""
    starts = np.flatnonzero(np.diff(readings.values, prepend=np.nan) != 0)
    runs = np.diff(starts, append=len(readings.values))
    if len(runs) > 48 and runs[:-1].mean() < 1.5 and runs[-1] > max(48, 10 * runs[:-1].max()):
        steps = np.diff(readings.values[starts])
        wavers = min((steps > 0).mean(), (steps < 0).mean()) > 0.1
        if wavers and readings.time_s[-1] - readings.time_s[starts[-1]] > 2 * _DAY_S:
            is_stuck = np.arange(len(readings.values)) >= starts[-1]
            readings.drop(is_stuck, "last readings, stuck on one value", "stuck")


def _is_code(values: Floats) -> NDArray[np.bool_]:
    """Return which values are loggers' error codes. Among like readings, 999 µm or 6999 digits is no code."""
    suspect = np.isin(np.abs(values), _CODES) | (values == -99)
    huge = np.abs(values) >= 1e6
    if len(rest := values[~suspect & ~huge]):
        low, high = np.quantile(rest, [0.01, 0.99], method="nearest")
        margin = max(high - low, 0.01 * abs(high))
        suspect &= (values < low - margin) | (values > high + margin)
    return np.asarray(suspect | huge)


def _when(time_s: float) -> str:
    return f"{pd.Timestamp(round(time_s), unit='s'):%Y-%m-%d %H:%M}"
