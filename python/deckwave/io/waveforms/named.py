"""Finding the waveform and its rate among named arrays, as most binary formats hold them."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deckwave.errors import InputError
from deckwave.io import limits
from deckwave.io.waveforms import channels, timing
from deckwave.records import Records

_RATE = re.compile(r"(?:sampl(?:e|ing)(?:rate|freq(?:uency)?)|rate|fs|sr)(?:in)?(|hz|khz|mhz)")
_STEP = re.compile(
    r"(?:dt|delta[xt]|(?:sampl(?:e|ing)|t)(?:interval|period)|timestep|xinc(?:rement)?)(?:in)?(|[mnuµ]?s)"
)
_TIME = re.compile(r"(?:t|times?|timestamps?|time(?:vector|axis)|zeit)(?:in)?(|[mnuµ]?s|sec(?:ond)?s?)")
_INDEX = re.compile(r"index|idx|indexlevel0")
_HZ_PER_UNIT = {"": 1.0, "hz": 1.0, "khz": 1e3, "mhz": 1e6}
_UNIT_NAMES = {1.0: "s", 1e-3: "ms", 1e-6: "us", 1e-9: "ns"}
_SHORT_RECORD = 256
_FEWEST_SAMPLES = 17  # more rows than this many columns are channels side by side, not records


@dataclass(frozen=True)
class Entry:
    """An array of real numbers that is loaded only if it is needed.

    `name` is a path with `/` between groups. `unit` and `settings` are what the file attaches to the array.
    """

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    load: Callable[[], NDArray[Any]]
    unit: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    is_timestamp: bool = False  # dates, which are never the waveform

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def values(self) -> NDArray[Any]:
        limits.check_array(self.shape, kept_type(self.dtype).itemsize)
        return self.load()


def loaded(name: str, array: NDArray[Any]) -> Entry:
    return Entry(name, array.shape, array.dtype, lambda: array)


def kept_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    native = dtype.newbyteorder("=")
    if native in (np.float32, np.float64, np.int16):
        return native
    return np.dtype(np.float32 if np.can_cast(native, np.float32) else np.float64)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition("/")[2].lower().replace("\N{GREEK SMALL LETTER MU}", "u"))


def _named_unit(pattern: re.Pattern[str], name: str) -> str:
    match = pattern.fullmatch(_key(name))
    return match[1] if match else ""


def states_rate(name: str) -> bool:
    """Return whether a name such as `Fs` or `dt_us` is that of a rate or an interval."""
    return bool(_RATE.fullmatch(_key(name)) or _STEP.fullmatch(_key(name)))


def rate_settings(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the attributes that state a rate, each named with the unit that `<name>_units` gives it."""
    names = {_key(name): name for name in attributes}
    settings = {}
    for name in filter(states_rate, attributes):
        key = "x" if _key(name).startswith("xinc") else _key(name)
        unit = next((attributes[names[key + end]] for end in ("units", "unit") if key + end in names), "")
        unit = (unit.decode(errors="replace") if isinstance(unit, bytes) else str(unit)).strip()
        if not unit or _named_unit(_RATE, name) or _named_unit(_STEP, name):
            settings[name] = attributes[name]
            continue
        unit = re.sub(r"(?i)(?:sa?|samples?) ?(?:/|per) ?s(?:ec(?:ond)?)?$|sps$|hertz$|^1/s$", "Hz", unit)
        unit = _UNIT_NAMES.get(timing.seconds_per_unit(unit) or 0, unit)
        settings[f"{name} in {unit.replace('/', ' per ')}"] = attributes[name]
    return settings


def step_s(settings: Mapping[str, Any]) -> float | None:
    """Return the sample interval that settings state, if they state a usable one."""
    with suppress(InputError):
        for name, value in settings.items():
            return 1 / _stated_rate(name, value).hz
    return None


def is_time(name: str) -> bool:
    return bool(_TIME.fullmatch(_key(name)))


def _stated_rate(name: str, value: Any, unit: str = "") -> timing.Rate:
    if not states_rate(name):
        raise InputError(f"the unit of '{name}' is not known; give --sample-rate")
    try:
        values = np.unique(np.asarray(value, np.float64))
    except (ValueError, TypeError):
        values = np.empty(0)
    if len(values) != 1 or not 1e-30 < values[0] < 1e30:
        raise InputError(f"'{name}' must be one number above zero; save it again, or give --sample-rate")
    if match := _RATE.fullmatch(_key(name)):
        unit = match[1] or unit.lower()
        hz = float(values[0]) * _HZ_PER_UNIT.get(unit, 1.0)
    else:
        unit = _named_unit(_STEP, name) or unit
        hz = float(f"{1 / values[0] / (timing.seconds_per_unit(unit) or 1.0):.7g}")
    # `fs = 200` or `dt = 5` is in kHz or µs, and would otherwise pass for hertz or seconds.
    if hz < 1000 and not unit:
        raise InputError(
            f"'{name}' states no unit, and gives only {hz:,.7g} Hz; "
            "put the unit in its name, as in 'fs_khz' or 'dt_us', or give --sample-rate"
        )
    return timing.Rate(hz)


def _time_rate(times: timing.Times, unit_s: float | None = None) -> timing.Rate | None:
    return None if unit_s is None and timing.is_index(times) else timing.rate_from_times(times, unit_s)


def _nearest(entries: Sequence[Entry], name: str) -> list[Entry]:
    """Return the entries in the group of `name`, else in the nearest group above, else all of them."""
    while name:
        name = name.rpartition("/")[0]
        if found := [entry for entry in entries if entry.name.rpartition("/")[0] == name]:
            return found
    return list(entries)


def _file_rate(
    waveform: Entry, stated: Sequence[Entry], clocks: Sequence[Entry], given_hz: float | None
) -> timing.Rate | None:
    measured = [
        _time_rate(
            clock.values().astype(np.float64).ravel(),
            timing.seconds_per_unit(_named_unit(_TIME, clock.name) or clock.unit),
        )
        for clock in _nearest([clock for clock in clocks if not clock.is_timestamp], waveform.name)
    ]
    try:
        rates = [_stated_rate(name, value) for name, value in waveform.settings.items()]
        rates += [_stated_rate(e.name, e.values(), e.unit) for e in _nearest(stated, waveform.name)]
        # A stated rate settles the unit of a bare time column.
        rates += [rate for rate in measured if rate and not (rates and rate.unit_assumed)]
        if other := [r for r in rates if not math.isclose(r.hz, rates[0].hz, rel_tol=r.error + 1e-3)]:
            raise InputError(
                f"gives two rates, {rates[0].hz:,.7g} and {other[0].hz:,.7g} Hz; give --sample-rate"
            )
    except InputError:
        if given_hz is None:
            raise
        return None
    if rates:
        return rates[0]
    # Dates are often too coarse to give a rate, so they come last and fail nothing.
    for clock in _nearest([clock for clock in clocks if clock.is_timestamp], waveform.name):
        ticks = clock.values()
        with suppress(InputError):
            return _time_rate((ticks - ticks[0]).astype(np.float64), timing.seconds_per_unit(clock.unit))
    return None


def read(
    entries: Sequence[Entry], channel: str | None, given_hz: float | None, *, by_columns: bool = False
) -> Records:
    """Read one entry as the channel. `by_columns` is for formats whose users often keep a hit in a column."""
    limits.check_entries(len(entries))
    stated, clocks, waveforms, dates = [], [], [], list[Entry]()
    for entry in entries:
        key, is_line = _key(entry.name), entry.size > 1 and entry.size in entry.shape
        if entry.is_timestamp:
            dates += [entry] * is_line
        elif states_rate(entry.name):
            stated.append(entry)
        elif is_line and _TIME.fullmatch(key) and timing.looks_like_time(entry.values().ravel()):
            clocks.append(entry)
        elif entry.size > 1 and not _INDEX.fullmatch(key):
            waveforms.append(entry)
    if not waveforms:
        raise InputError("holds no array of real numbers (objects and cells are never loaded); save it again")
    limits.check_channels(len(waveforms))
    names = channels.distinct([entry.name for entry in waveforms])
    column = None
    if (
        channel is not None
        and channel not in names
        and (match := re.fullmatch(r"(?:(.+)/)?(column \d+)", channel))
    ):
        channel, column = match[1], match[2]
    chosen = channels.choose(names, [entry.size for entry in waveforms], channel)
    waveform = waveforms[chosen]
    array = waveform.values()
    clocks = [clock for clock in clocks if clock.size in array.shape]
    warnings = []
    if array.ndim == 2 and min(array.shape) >= _FEWEST_SAMPLES:
        lengths = {clock.size for clock in clocks}
        if lengths == {len(array)} != {array.shape[1]}:
            array = array.T
        elif array.shape[1] not in lengths and by_columns:
            array = array.T if len(array) >= array.shape[1] else array
            warnings.append(
                f"'{waveform.name}' was read as {len(array):,} records of {array.shape[1]:,} samples; "
                "if it is the other way round, save a time vector 't' beside it"
            )
    clocks += [clock for clock in dates if clock.size == array.size]
    rate = _file_rate(waveform, stated, clocks, given_hz)
    prefix = f"{waveform.name}/" if len(names) > 1 else ""
    found = records(array, column, rate, given_hz, prefix, has_clock=bool(clocks))
    found = replace(found, warnings=(*warnings, *found.warnings))
    return found if column else replace(found, channel=names[chosen], channels=names)


def is_surely_records(shape: tuple[int, ...]) -> bool:
    """Return whether `records` takes any array of this shape as it is, with a row for each record."""
    return len(shape) == 2 and shape[0] >= _FEWEST_SAMPLES and shape[1] >= _SHORT_RECORD


def records(
    array: NDArray[Any],
    channel: str | None,
    rate: timing.Rate | None,
    given_hz: float | None,
    prefix: str = "",
    *,
    has_clock: bool = False,
) -> Records:
    """Read one array: a record, a row for each record, or a few columns of time and channels."""
    if array.ndim not in (1, 2):
        raise InputError(f"holds an array of shape {array.shape}; save one record, or records × samples")
    if not array.size:
        raise InputError("holds an empty array; save it again")
    array = np.atleast_2d(array)
    in_columns = array.shape[1] < min(array.shape[0], _FEWEST_SAMPLES)
    if in_columns:
        array = array.T
    first = 0
    if 1 < len(array) < _FEWEST_SAMPLES and array.shape[1] >= _FEWEST_SAMPLES:
        times = array[0].astype(np.float64)
        # A row of time beside one of values; several rising rows are records, however odd.
        if timing.looks_like_time(times) and not timing.looks_like_time(array[1].astype(np.float64)):
            rate, first = rate or _time_rate(times), 1
    name, names = None, tuple[str, ...]()
    if in_columns or first:
        names = tuple(f"{prefix}column {index + 1}" for index in range(first, len(array)))
        chosen = channels.choose(names, [1] * len(names), channel and prefix + channel)
        array, name = array[first + chosen][np.newaxis], names[chosen]
    warnings: list[str] = []
    if array.shape[1] < min(len(array), _SHORT_RECORD) and not has_clock:
        warnings.append(
            f"read as {len(array):,} records of only {array.shape[1]:,} samples, so the array may be "
            "transposed; save it with a row for each hit"
        )
    if channel is not None and name is None:
        warnings.append(f"--channel {channel} was ignored: the file has no channel headings")
    rate_hz = timing.settle(rate, given_hz, warnings)
    return Records(np.ascontiguousarray(array, kept_type(array.dtype)), rate_hz, name, names, tuple(warnings))
