"""Readers that other packages add by entry point."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from deckwave.errors import InputError
from deckwave.io import files, limits
from deckwave.io.waveforms import named, timing
from deckwave.notices import Notice
from deckwave.records import Records

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "deckwave.readers"


@cache
def installed() -> dict[str, list[EntryPoint]]:
    """Return the entry points by suffix. None is imported until a file of its kind is read."""
    from importlib.metadata import distributions

    found: dict[str, dict[str, EntryPoint]] = {}
    for distribution in distributions():
        try:
            points = distribution.entry_points.select(group=GROUP)
        except (ValueError, TypeError):  # one package's malformed list must not hide the others
            continue
        for point in points:
            found.setdefault("." + point.name.lower().lstrip("."), {})[point.value] = point
    return {suffix: list(points.values()) for suffix, points in found.items()}


def read(path: Path, channel: str | None, sample_rate_hz: float | None) -> Records:
    """Read a file with its plug-in, and hold the result to the rules of the built-in readers."""
    point, *others = installed()[path.suffix.lower()]
    if others:
        raise InputError(f"both {point.value} and {others[0].value} read {path.suffix}; uninstall one")
    files.check_file(path)
    try:
        found = point.load()(path, channel, sample_rate_hz)
        if not isinstance(found, Records):
            raise TypeError(f"it returned {type(found).__name__}, not Records")
        samples = found.samples
        if samples.ndim != 2 or not samples.size or samples.dtype.kind not in "fiu":
            raise TypeError("its samples are not real numbers shaped (records, samples)")
        if not 0 < found.sample_rate_hz < math.inf:
            raise ValueError(f"its rate is {found.sample_rate_hz}")
        notices = [text if isinstance(text, Notice) else Notice(text, "plugin") for text in found.warnings]
    except (InputError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"the plug-in {point.value} failed ({cause}); update or uninstall it") from error
    dtype = named.kept_type(samples.dtype)
    limits.check_array(samples.shape, dtype.itemsize)
    rate_hz = timing.settle(timing.Rate(float(found.sample_rate_hz)), sample_rate_hz, notices)
    samples = np.ascontiguousarray(samples, dtype)
    return replace(found, samples=samples, sample_rate_hz=rate_hz, warnings=tuple(notices))
