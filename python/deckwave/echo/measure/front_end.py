"""What turns a record into a method's inputs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deckwave import _core

Reduce = Callable[[NDArray[Any], NDArray[np.bool_]], NDArray[Any]]
"""Turns a batch of inputs, given which of them can be scored, into the rows to keep in their place."""

IMPACT_S, IMPACT_RATE_HZ = 0.004, 128_000.0
SCALOGRAM_BAND_HZ = (1000.0, 40_000.0)
USUAL_SETTINGS = {
    "waveform": (round(IMPACT_S * IMPACT_RATE_HZ), IMPACT_RATE_HZ, 0.0),
    "scalogram": (*SCALOGRAM_BAND_HZ, IMPACT_S, 0.0),
}


class FrontEnd:
    """Finds the impact in a record, checks it, and gives a row of inputs for a method.

    Args:
        source: `signature` (72 band levels in dB), `paper-features` (25), `waveform` (512 samples at 128 kHz)
            or `scalogram` (227 × 227).
        settings: as a model file's `front_end_settings`.
        reduce: for inputs too large to hold for a whole survey.

    >>> dw.echo.FrontEnd("signature").width
    72
    """

    def __init__(
        self, source: str | _core.Model, settings: Sequence[float] = (), reduce: Reduce | None = None
    ) -> None:
        if isinstance(source, str):
            self.core = _core.FrontEnd(source, list(settings or USUAL_SETTINGS.get(source, ())))
        else:
            self.core = _core.FrontEnd(source)
        self.width, self.reduce = self.core.output_size, reduce

    def measure(
        self, samples: ArrayLike, rate_hz: float, thickness_hz: float = np.nan, threads: int = 1
    ) -> tuple[NDArray[Any], NDArray[np.float32]]:
        """Return what was found in each record, as `Measurements.found` has it, and its inputs."""
        return self.core.measure(samples, rate_hz, thickness_hz, threads)
