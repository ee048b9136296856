"""Waveforms as columns of text, the way oscilloscopes, spreadsheets and scripts write them."""

import math
import re
from itertools import islice
from pathlib import Path

import numpy as np

from deckwave.errors import InputError
from deckwave.io import files
from deckwave.io.waveforms import channels, layout, rows, timing
from deckwave.records import Records

_MAX_FOOTER_BYTES = 4096
_NUMBER_START = re.compile(r"[-+]?[.,]?\d|[-+]$|[-+]?(?:nan|inf)$", re.I)
_TIME = re.compile(
    r"\W*(?:(?:elapsed|relative|sample)[ _]?)?(?:time(?:stamp)?|zeit|temps|tiempo|tempo)", re.I
)
_AXIS = re.compile(r"\W*(?:t|x|x[_ -]?(?:value|axis)|[mnuµ]?s|(?:milli|micro)?sec(?:ond)?s?)(?![^\W_])", re.I)
_INDEX = re.compile(r"\W*(?:index|idx|samples?|sequence|points?|row|no|n|i|#)(?![^\W_])", re.I)
_NOT_TIME = re.compile(r"freq|(?<![a-z])[km]?hz(?![a-z])", re.I)
_BRACKETED = re.compile(r"[(\[]([^)\]]+)[)\]]")
_VALUE = r"(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)"
_STATED_RATE = re.compile(
    rf"^\W*(?:(?:sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)|fs)|(sampl(?:e|ing)[ _]?(?:interval|period)|dt))"
    rf"[ _(\[]*([a-zµ/]*)[)\]]?[\s:=,;\"]+{_VALUE} *([a-zµ/]*)[\s,;\"]*$",
    re.I | re.M,
)
_STATED_LENGTH = re.compile(rf"(?:Record Length|SegmentSize)[\s,;\"]+{_VALUE}", re.I)
_HZ_PER_UNIT = {"": 1.0, "hz": 1.0, "khz": 1e3, "mhz": 1e6, "s/s": 1.0, "ks/s": 1e3, "ms/s": 1e6}


def read(path: Path, channel: str | None, sample_rate_hz: float | None) -> Records:
    """Read one column as one record."""
    return parse(files.read_text(path, numbers_follow=True), channel, sample_rate_hz)


def parse(data: bytes, channel: str | None, sample_rate_hz: float | None) -> Records:
    """Read one column of UTF-8 text as one record."""
    found = layout.find(data)
    warnings: list[str] = []
    block = _read_rows(data, found, warnings)
    present = [index for index, flag in enumerate(found.numeric) if flag]
    axes = _axes(block, found, present)
    columns = [index for index in present if index not in axes]
    if not columns:
        cells = rows.split(next(rows.lines(data, found.start))[1], found.separator)
        if any(cells[present[-1] + 1 :]):
            raise rows.bad_row(
                data, found.start, found.separator, [False] * present[-1] + [True] * len(cells)
            )
        raise InputError("has a time or index column, but no column of samples; export the waveform too")
    names = channels.distinct([found.headings[index] or f"column {index + 1}" for index in columns])
    chosen = channels.choose(names, [len(block.columns[index]) for index in columns], channel)
    column = columns[chosen]
    samples = block.columns[column]

    clocks = [index for index, is_time in axes.items() if is_time]
    clock = max((index for index in clocks if index < column), default=clocks[0] if clocks else None)
    for index in (column, clock):
        if index is not None and block.holes[index] >= 0:
            cause = f"column {index + 1} has an empty cell above this line; export the file again"
            raise rows.error_at(data, block.holes[index], cause)
    rate = _stated_rate(found)
    if clock is None:
        for index, heading in enumerate(found.headings):
            if rate is None and sample_rate_hz is None and _TIME.match(heading) and index not in axes:
                raise InputError(f"'{heading}' does not hold plain numbers; give the rate with --sample-rate")
        for index in axes:
            timing.rate_from_times(block.columns[index])  # a gap in the count is lost samples too
    else:
        rate = _clock_rate(block.columns[clock], found.title(clock), rate, sample_rate_hz)
        if len(block.columns[clock]) > len(samples):
            warnings.append(f"channel '{names[chosen]}' ends before the time column does")

    length = _STATED_LENGTH.search(data[: found.start + 256].decode(errors="replace"))
    promised = (rows.number(length[1]) or 0) if length else 0
    if promised > len(samples):
        warnings.append(
            f"cut short: the header promises {promised:,.0f} samples, but {len(samples):,} follow"
        )
    rate_hz = timing.settle(rate, sample_rate_hz, warnings)
    return Records(
        samples[np.newaxis], rate_hz, names[chosen], names, tuple(warnings), promised > len(samples)
    )


def _read_rows(data: bytes, found: layout.Layout, warnings: list[str]) -> rows.Block:
    block = rows.parse_block(data, found.start, len(data), found.separator, found.numeric)
    if block.stop == len(data):
        rows.check_last_row(data, found.start, found.separator)
        return block
    if len(data) - block.stop <= _MAX_FOOTER_BYTES:
        first = found.numeric.index(True)
        footer = (rows.split(line, found.separator) for _, line, _ in rows.lines(data, block.stop))
        if not any(_NUMBER_START.match(cells[first]) for cells in footer if first < len(cells)):
            text = " ".join(line for _, line, _ in islice(rows.lines(data, block.stop), 2))
            warnings.append(f"text after the last row was ignored: {text[:60]!r}")
            return block
    raise rows.bad_row(data, block.stop, found.separator, found.numeric)


def _axes(block: rows.Block, found: layout.Layout, present: list[int]) -> dict[int, bool]:
    """Return the columns that are not channels: True for time, False for a count of rows."""
    axes: dict[int, bool] = {}
    for place, index in enumerate(present):
        values, title = block.columns[index], found.title(index)
        rising = timing.looks_like_time(values)
        leading = place == len(axes) and index != present[-1] and not any(axes.values())
        if rising and _NOT_TIME.search(title) and leading:
            raise InputError(
                f"its first column is '{title}', not time; export the waveform, not its spectrum"
            )
        if _TIME.match(title) or (rising and (leading or _AXIS.match(title) or _INDEX.match(title))):
            stated = timing.seconds_per_unit(title) is not None
            axes[index] = stated or not (
                timing.is_index(values) or (_INDEX.match(title) and not _TIME.match(title))
            )
    return axes


def _clock_rate(
    times: timing.Times, title: str, stated: timing.Rate | None, given_hz: float | None
) -> timing.Rate | None:
    unit_s = timing.seconds_per_unit(title)
    rate = timing.rate_from_times(times, unit_s)
    # A header's own rate settles which unit a bare time column is in.
    scales = (1, 1e3, 1e6) if unit_s is None else ()
    if (
        rate
        and stated
        and any(math.isclose(rate.hz * n, stated.hz, rel_tol=rate.error + 1e-3) for n in scales)
    ):
        return stated
    if unit_s is None and _BRACKETED.search(title):
        if given_hz is None:
            raise InputError(
                f"the unit of '{title}' is not s, ms, µs or ns; give the rate with --sample-rate"
            )
        return None
    return rate or stated


def _stated_rate(found: layout.Layout) -> timing.Rate | None:
    """Return a rate or an interval that the lines above the data state."""
    step = found.increment_s
    match = _STATED_RATE.search("\n".join(found.preamble))
    if match and not re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[3]):
        value, unit = rows.number(match[3]) or 0.0, (match[2] or match[4]).lower()
        if match[1]:
            step = value * ((timing.seconds_per_unit(unit) or 0.0) if unit else 1.0)
        elif value * _HZ_PER_UNIT.get(unit, 0.0):
            step = 1 / (value * _HZ_PER_UNIT[unit])
        if step and 1e-30 < step < 1e30:
            return timing.Rate(float(f"{1 / step:.12g}")) if unit or step <= 1e-3 else None
    return timing.Rate(float(f"{1 / step:.12g}")) if step and 1e-30 < step < 1e30 else None
