"""Date and time cells as people, loggers and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deckwave.errors import InputError

ORDERS = ("dmy", "mdy", "ymd")
YEARS = range(1900, 2200)
Floats = NDArray[np.float64]

_DAY_S = 86400
_EPOCH = date(1970, 1, 1).toordinal()
_EXCEL_EPOCH_DAYS = 25569
_LONGEST_CELL = 80
# English, French, German, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTHS = ("jan|ene|gen", "fe[bv]", "ma[re]|mrz|mrt", "a[pvb]r", "ma[yig]|mei", "jun|juin|giu", "jul|juil|lug",
           "aug|aou|ago", "se[pt]", "o[ckut]t", "nov", "de[cz]|dic")  # fmt: skip
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun|lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche)[a-z]*"
_FILLERS = ("t", "st", "nd", "rd", "th", "of", "de", "at")
_AM, _PM = r"a\.? ?m\.?|dop\.?|vorm\.?", r"p\.? ?m\.?|odp\.?|nachm\.?"
# Only abbreviations that mean one thing; CST, IST and BST do not.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2,
               "eet": 2, "eest": 3, "kst": 9, "jst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
               "est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}  # fmt: skip
_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+])(\d\d?)(?::?([0-5]\d))?")
_ZONE = r"(?:utc|gmt)? ?[-+]\d\d?(?::?\d\d)?\b|(?:z|utc|gmt|me?s?z|[a-z]{1,3}[sde]t)\b"
_CLOCK = rf"(\d\d?)[:h](\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:({_AM})|({_PM}))? ?({_ZONE})?"
_PARTS = rf"^(?P<before>.*?)(?P<clock>{re.sub(r'[(](?![?])', '(?:', _CLOCK)})(?P<after>.*)$"
_NUMBER = r"^\d+(?:[.,]\d+)?(?:e\+?\d+)?$"
_RESPELLINGS = (
    (r"[\s\x{a0}\x{202f}]{2,}|[\t\n\x{a0}\x{202f}]", " "),
    (r"^(\d{4})(\d\d)(\d\d)[t_ ]?(\d\d)(\d\d)(\d\d)(z?)$", r"\1-\2-\3 \4:\5:\6\7"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)[t_ ]?(\d\d)(\d\d)$", r"\1-\2-\3 \4:\5"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)($| )", r"\1-\2-\3\4"),
    (r"^(\S{6,} \d\d?)[.-](\d\d)[.-](\d\d)$", r"\1:\2:\3"),
    (r"^(\d+[-./]\d+[-./]\d+ \d\d?)\.(\d\d)$", r"\1:\2"),
    (r"^(\S{6,} \d\d?) ?([ap]m)$", r"\1:00 \2"),
)


@dataclass(frozen=True)
class Times:
    """Seconds since 1970 on each cell's own clock, and that clock's lead over UTC. NaN where a cell gives none."""

    clock_s: Floats
    offset_s: Floats


def parse(
    cells: Sequence[str], order: str | None = None, place: Callable[[int], str] = lambda row: f"row {row + 1}"
) -> Times:
    """Read a column of dates, with or without times. `place` names a cell by its index, for errors.

    Unless `order` is given, the column as a whole must settle which of day and month comes first.
    """
    order = order_named(order)
    text = pc.utf8_trim(pa.array(cells, pa.large_string()), " \t\r\n'\u00a0")
    with suppress(pa.ArrowInvalid):
        clock_s = _floats(text.cast(pa.timestamp("us")).cast(pa.int64()).cast(pa.float64(), safe=False)) / 1e6
        return Times(_in_range(clock_s), np.full(len(text), np.nan))
    text = pc.utf8_lower(pc.utf8_slice_codeunits(text, 0, _LONGEST_CELL))
    for pattern, spelling in _RESPELLINGS:
        text = pc.replace_substring_regex(text, pattern, spelling)
    parts = pc.extract_regex(text, _PARTS)
    before, clock, after = parts.flatten()
    days = pc.coalesce(pc.binary_join_element_wise(before, after, pa.scalar(" ", text.type)), text)
    is_number = pc.match_substring_regex(text, _NUMBER)
    number = _floats(pc.replace_substring(pc.if_else(is_number, text, None), ",", ".").cast(pa.float64()))
    second, offset_s = _each(pc.fill_null(clock, "0:00"), _clock, 2)
    written = _each(pc.if_else(is_number, "", days), _days, len(ORDERS)) * _DAY_S + second

    def named(row: int) -> str:
        return f"{place(row)}: '{cells[row].strip()}'"

    clock_s = _settle(dict(zip(ORDERS, written, strict=True)), order, named)
    _refuse_swapped(text, clock_s, named)
    counted_s, is_utc = _counted(number)
    return Times(np.where(np.isnan(number), clock_s, counted_s), np.where(is_utc, 0, offset_s))


def order_named(name: str | None) -> str | None:
    """Return one of ORDERS, however its case is typed."""
    if name is not None and name.strip().lower() not in ORDERS:
        raise InputError(f"unknown --date-order '{name}'; use dmy, mdy or ymd")
    return name and name.strip().lower()


def full_year(digits: str) -> int:
    """Return a year. Two digits stand for one from 1969 to 2068, as they do in POSIX."""
    year = int(digits)
    if len(digits) != 2:
        return year
    return year + (2000 if year < 69 else 1900)


def is_date(cell: str, *, numbers: bool = False) -> bool:
    """Return whether a cell reads as a date in some order. With `numbers`, serials and epoch times count."""
    text = cell.strip().lstrip("'").lower()[:_LONGEST_CELL]
    if re.fullmatch(r"[-+]?\d*[.,]?\d*(?:e[-+]?\d+)?", text):
        with suppress(ValueError):
            value = float(text.replace(",", "."))
            compact = re.fullmatch(r"(?:19|20)\d{6}(?:\d{4}|\d{6})?", text)
            return numbers and bool(compact or np.isfinite(_counted(np.array([value]))[0][0]))
        return False
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)[t_ ]\d{4,6}z?$", r"\1-\2-\3", " ".join(text.split()))
    return any(np.isfinite(_days(day)).any() for day in (re.sub(_CLOCK, " ", text), text.partition(" ")[0]))


def is_clock(cell: str) -> bool:
    """Return whether a cell is a time of day and no more."""
    return re.fullmatch(_CLOCK, " ".join(cell.lower().split())) is not None


def zone(name: str) -> tzinfo:
    """Return a zone from a name such as `Europe/Vienna`, `UTC` or `+02:00`."""
    if "/" not in name and np.isfinite(offset := offset_s(name)):
        return timezone(timedelta(seconds=offset))
    for spelling in (name.strip(), name.strip().title()):
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(spelling)
    remedy = "give a name such as Europe/Vienna, or an offset such as +02:00"
    raise InputError(f"unknown --timezone '{name}'; {remedy}")


def offset_s(name: str) -> float:
    """Return the lead over UTC that text such as `GMT+02:00` or `CEST` states, or NaN."""
    name = name.strip().lower().replace("\N{MINUS SIGN}", "-")
    if (match := _OFFSET.fullmatch(name)) and int(match[2]) <= 14:
        return float(f"{match[1]}1") * (int(match[2]) * 3600 + int(match[3] or 0) * 60)
    return _ZONE_HOURS.get(name, np.nan) * 3600


def offsets_in(where: tzinfo, clock_s: Floats, second_pass: NDArray[np.bool_]) -> Floats:
    """Return a zone's lead over UTC at each clock time. `second_pass` picks within the hour that autumn repeats."""
    clock = index(clock_s)
    placed = clock.tz_localize(where, ambiguous=~second_pass, nonexistent=timedelta(hours=1))
    return np.asarray((clock - placed.tz_convert(None)).total_seconds(), np.float64)


def index(seconds: Floats) -> pd.DatetimeIndex:
    """Return seconds since 1970 as times, to the millisecond."""
    times = np.round(seconds * 1e3).astype("datetime64[ms]")
    return pd.DatetimeIndex(times.astype("datetime64[ns]"), name="time")


def _floats(values: Any) -> Floats:
    return np.asarray(values.to_numpy(zero_copy_only=False), np.float64)


def _each(text: Any, read: Callable[[str], Sequence[float]], width: int) -> Floats:
    """Read each distinct text once: a long column has few days, and few times of day."""
    coded = text.dictionary_encode()
    values = np.array([read(cell) for cell in coded.dictionary.to_pylist()], np.float64).reshape(-1, width)
    return np.asarray(values[coded.indices.to_numpy()].T)


def _in_range(clock_s: Floats) -> Floats:
    first, last = ((date(year, 1, 1).toordinal() - _EPOCH) * _DAY_S for year in (YEARS.start, YEARS.stop))
    return np.where((clock_s >= first) & (clock_s < last), clock_s, np.nan)


def _counted(number: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Return Excel serials from 1954, and epoch counts from 1979, as seconds; and which were epoch counts."""
    with np.errstate(over="ignore"):
        serial_s = np.round((number - _EXCEL_EPOCH_DAYS) * _DAY_S)
    seconds = np.where((number >= 20_000) & (number < 80_000), serial_s, np.nan)
    is_serial = np.isfinite(seconds)
    for per_second in (1, 1e3, 1e6, 1e9):
        fits = (number >= 3e8 * per_second) & (number < 4e9 * per_second)
        seconds = np.where(fits, number / per_second, seconds)
    return seconds, np.isfinite(seconds) & ~is_serial


def _clock(text: str) -> tuple[float, float]:
    match = re.match(_CLOCK, text)
    assert match  # the same pattern cut it out
    hour, minute, second = int(match[1]), int(match[2]), float((match[3] or "0").replace(",", "."))
    if (match[4] or match[5]) and hour <= 12:
        hour = hour % 12 + (12 if match[5] else 0)
    total = hour * 3600 + minute * 60 + second
    return total if total <= _DAY_S and minute < 60 and second < 61 else np.nan, offset_s(match[6] or "")


def _days(text: str) -> list[float]:
    """Return a date's days since 1970 under each of ORDERS. A date that spells out its order ignores them."""
    text = re.sub(_WEEKDAY, "", unicodedata.normalize("NFKD", text).encode("ascii", "replace").decode())
    text = re.sub(r"(?<=[a-z])\?", "", text)  # what is left of an accent
    words = [word for word in re.findall("[a-z]+", text) if word not in _FILLERS]
    fields = re.findall(r"\d+", text)
    only_word = words[0] if len(words) == 1 else ""
    months = [number for number, name in enumerate(_MONTHS, 1) if only_word and re.match(name, only_word)]
    if len(fields) + len(months) == 2 and fields and max(map(len, fields)) == 4 and len(words) == len(months):
        year, month = sorted([*fields, *map(str, months)], key=len, reverse=True)
        return [_day(year, month, "1")] * 3
    if months and re.fullmatch(r"[a-z]{3,4}-\d\d", text.strip()):  # Excel's month; its day is 21-Jan
        return [_day(fields[0], str(months[0]), "1")] * 3
    if len(words) != len(months) or len(fields) + len(months) != 3:
        return [np.nan] * 3
    first, middle, last = (fields[0], str(months[0]), fields[1]) if months else fields
    dmy, ymd = _day(last, middle, first), _day(first, middle, last)
    if len(first) == 4:
        return [ymd] * 3
    if months:
        return [dmy] * 3 if len(last) == 4 else [dmy, dmy, ymd]
    return [dmy, _day(last, first, middle), ymd]


def _day(year: str, month: str, day: str) -> float:
    with suppress(ValueError, OverflowError):
        if full_year(year) in YEARS:
            return date(full_year(year), int(month), int(day)).toordinal() - _EPOCH
    return np.nan


def _settle(readings: dict[str, Floats], order: str | None, cell: Callable[[int], str]) -> Floats:
    """Return the one reading of the column that fits it, or raise."""
    dated = np.isfinite(list(readings.values())).any(axis=0)
    misfits = {name: np.flatnonzero(dated & np.isnan(times)) for name, times in readings.items()}
    best = order or min(misfits, key=lambda name: len(misfits[name]))
    # A day that its month lacks, such as 31/02/24, is a slip and no sign of a year-first column.
    if best != "ymd" and len(misfits[best]) < dated.sum() / 10:
        dated = np.isfinite(readings["dmy"]) | np.isfinite(readings["mdy"])
        misfits = {name: rows[dated[rows]] for name, rows in misfits.items()}
    if len(misfits[best]):
        remedy = "check" if order else "write all dates in one order, or check it with"
        raise InputError(f"{cell(misfits[best][0])} is no date in the order {best}; {remedy} --date-order")
    fits = {best: readings[best][dated]}
    for name, times in readings.items():
        may_fit = not order and not len(misfits[name])
        if may_fit and not any(np.array_equal(times[dated], other) for other in fits.values()):
            fits[name] = times[dated]
    if len(fits) > 1:
        spread = {name: _unevenness(times) for name, times in fits.items()}
        even = min(spread, key=lambda name: spread[name][0])
        if spread[even][1] <= 1.5:
            fits = {name: times for name, times in fits.items() if spread[name][0] < 8 * spread[even][0]}
        turns = {name: min((np.diff(t) < 0).sum(), (np.diff(t) > 0).sum()) for name, t in fits.items()}
        fits = {name: times for name, times in fits.items() if turns[name] == 0 or min(turns.values()) > 0}
        if "ymd" in fits and np.ptp(fits["ymd"]) > 10 * min(map(np.ptp, fits.values())) + 366 * _DAY_S:
            del fits["ymd"]
    if len(fits) > 1:
        one, other = list(fits.values())[:2]
        flags = " or ".join(f"--date-order {name}" for name in fits)
        row = np.flatnonzero(dated)[np.argmax(one != other)]
        raise InputError(
            f"{cell(row)} can be read in more than one order, and no other date settles it; give {flags}"
        )
    return readings[next(iter(fits))]


def _refuse_swapped(text: Any, clock_s: Floats, cell: Callable[[int], str]) -> None:
    """Refuse a column that a spreadsheet opened in the wrong order.

    It turns each date that it can into its own kind, with day and month swapped, and leaves the rest as text.
    """
    dated = np.flatnonzero(np.isfinite(clock_s))
    turned = _floats(pc.match_substring_regex(text, r"^\d{4}-"))[dated] > 0
    if turned.all() or not turned.any():
        return
    times = index(clock_s[dated])
    if np.array_equal(times.day <= 12, turned):
        in_year = np.where(turned, times.day * 32 + times.month, times.month * 32 + times.day)
        mended = times.year * 512 + in_year
        if (np.diff(mended) < 0).sum() < (np.diff(clock_s[dated]) < 0).sum() / 2:
            row = dated[np.argmax(turned & (times.day != times.month))]
            raise InputError(
                f"{cell(row)} seems to have had day and month swapped by a spreadsheet, which left other dates "
                "as text; use the logger's own file, or import it again in the right order"
            )


def _unevenness(times: Floats) -> tuple[float, float]:
    """Return the longest gap, and the usual gap from one date to the next, as multiples of the usual gap."""
    times = np.unique(times)
    gaps, new_day = np.diff(times), np.diff(times // _DAY_S) > 0
    if len(gaps) < 5 or not new_day.any():
        return 1.0, np.inf
    return float(gaps.max() / np.median(gaps)), float(np.median(gaps[new_day]) / np.median(gaps))
