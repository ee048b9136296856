"""The rate that a binary file states by name, as in `Fs` or `dt_us`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from deckwave.errors import InputError
from deckwave.io.waveforms import timing

_RATE = re.compile(r"(?:sampl(?:e|ing)(?:rate|freq(?:uency)?)|rate|fs|sr)(?:in)?(|hz|khz|mhz)")
_STEP = re.compile(
    r"(?:dt|delta[xt]|(?:sampl(?:e|ing)|t)(?:interval|period)|timestep|xinc(?:rement)?)(?:in)?(|[mnuµ]?s)"
)
_PER_SECOND = re.compile(r"(?:sa?|samples?) ?(?:/|per) ?s(?:ec(?:ond)?)?$|sps$|hertz$|^1/s$", re.I)
_UNIT_NAMES = {1.0: "s", 1e-3: "ms", 1e-6: "us", 1e-9: "ns"}


@dataclass(frozen=True)
class Setting:
    """A rate or a sample interval as the file holds it. A unit in its name wins over `unit`."""

    name: str
    value: object
    unit: str = ""

    def rate(self) -> timing.Rate:
        if not (match := states_rate(self.name)):
            raise InputError(f"the unit of '{self.name}' is not known; give --sample-rate")
        try:
            values = np.unique(np.asarray(self.value, np.float64))
        except (ValueError, TypeError):
            values = np.empty(0)
        if len(values) != 1 or not 1e-30 < values[0] < 1e30:
            raise InputError(
                f"'{self.name}' must be one number above zero; save it again, or give --sample-rate"
            )
        unit = match[1] or self.unit
        if match.re is _RATE:
            hz = float(values[0]) * timing.HZ_PER_UNIT.get(unit.lower(), 1.0)
        else:
            hz = float(f"{1 / values[0] / (timing.seconds_per_unit(unit) or 1.0):.7g}")
        # `fs = 200` or `dt = 5` is in kHz or µs, and would otherwise pass for hertz or seconds.
        if hz < 1000 and not unit:
            raise InputError(
                f"'{self.name}' states no unit, and gives only {hz:,.7g} Hz; "
                "put the unit in its name, as in 'fs_khz' or 'dt_us', or give --sample-rate"
            )
        return timing.Rate(hz)


def plain_name(name: str) -> str:
    """Return a name without its group, case or punctuation: `samplerate` for `Setup/Sample_Rate`."""
    return re.sub(r"[\W_]", "", name.rpartition("/")[2].lower().replace("\N{GREEK SMALL LETTER MU}", "u"))


def states_rate(name: str) -> re.Match[str] | None:
    """Return a match if a name is that of a rate or an interval. Its group is the unit in the name."""
    plain = plain_name(name)
    return _RATE.fullmatch(plain) or _STEP.fullmatch(plain)


def among(attributes: Mapping[str, object]) -> list[Setting]:
    """Return the attributes that state a rate, each named with the unit that `<name>_units` gives it."""
    names = {plain_name(name): name for name in attributes}
    found = []
    for name in attributes:
        if not (match := states_rate(name)):
            continue
        stem = "x" if match[0].startswith("xinc") else match[0]
        stated = next((attributes[names[stem + end]] for end in ("units", "unit") if stem + end in names), "")
        unit = _PER_SECOND.sub("Hz", as_text(stated).strip())
        unit = _UNIT_NAMES.get(timing.seconds_per_unit(unit) or 0, unit).replace("/", " per ")
        found.append(Setting(f"{name} in {unit}" if unit and not match[1] else name, attributes[name]))
    return found


def as_text(attribute: object) -> str:
    return attribute.decode(errors="replace") if isinstance(attribute, bytes) else str(attribute)
