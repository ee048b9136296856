"""The paper's two peak-frequency rules. They give 0 or 1, not a probability."""

from __future__ import annotations

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deckwave import _core
from deckwave.echo.detector import Detector, Judgement
from deckwave.echo.measure.measurement import Measured
from deckwave.echo.physics import stated_thickness_hz
from deckwave.errors import DeviceError, InputError
from deckwave.models.devices import check_device

SOUND_BAND_HZ = (8_000.0, 12_000.0)
BAND_THICKNESS_HZ = 9600.0  # 0.2 m of concrete at 4,000 m/s
SOUND_RATIO = 0.75


class PeakRule(Detector):
    threshold = 0.5
    runtime = "deckwave core"
    _limit: str

    def __init__(self, device: str) -> None:
        check_device(device)
        if device == "cuda":
            raise DeviceError(f"{self.method} is a rule with no graph to run on CUDA; use --device cpu")
        self._front_end = _core.FrontEnd("paper-features")

    def describe(self) -> dict[str, Any]:
        return {"task": "echo", "method": self.method, "rule": self.__doc__, "limits": [self._limit]}

    def save(self, path: str | PathLike[str]) -> None:
        raise InputError(f"{self.method} is a rule and has no model file; select it by name")

    def _verdicts(self, sound: NDArray[np.bool_], peak_hz: NDArray[Any]) -> Judgement:
        p_hit = np.where(np.isnan(peak_hz), np.nan, ~sound)
        return Judgement(p_hit, p_hit, [self._limit])


class PeakBand(PeakRule):
    """Sound when the peak lies in 8 to 12 kHz on a 0.2 m deck; a given thickness scales the band."""

    method = "peak-band"
    _limit = "peak-band is misled by any sensor or structure that rings louder than the thickness mode"

    def _score(
        self,
        samples: ArrayLike,
        rate_hz: float,
        reference: _core.Reference | None,
        thickness_hz: float,
        threads: int,
    ) -> tuple[Any, int]:
        found, _ = self._front_end.measure(samples, rate_hz, thickness_hz, threads)
        p_hit = self._in_band(found, thickness_hz).p_hit
        return p_hit if np.ndim(samples) == 2 else float(p_hit[0]), 0

    def _judge(self, measured: Measured, reference: _core.Reference | None = None) -> Judgement:
        return self._in_band(measured.found, stated_thickness_hz(measured.hits))

    def _in_band(self, found: NDArray[Any], thickness_hz: Any) -> Judgement:
        scale = np.nan_to_num(BAND_THICKNESS_HZ / thickness_hz, nan=1.0)
        peak_hz = np.where(found["scorable"], found["peak_hz"] * scale, np.nan)
        return self._verdicts((peak_hz >= SOUND_BAND_HZ[0]) & (peak_hz <= SOUND_BAND_HZ[1]), peak_hz)


class PeakRatio(PeakRule):
    """Sound when the peak is 0.75 to 1 of the highest on its grid's map."""

    method = "peak-ratio"
    _limit = "peak-ratio calls most of a grid defective when one hit on it has a high peak"

    def _score(
        self,
        samples: ArrayLike,
        rate_hz: float,
        reference: _core.Reference | None,
        thickness_hz: float,
        threads: int,
    ) -> tuple[Any, int]:
        raise InputError("peak-ratio compares each hit with the rest of its map; scan a survey instead")

    def _judge(self, measured: Measured, reference: _core.Reference | None = None) -> Judgement:
        peak_hz = np.where(measured.scorable, measured.found["peak_hz"], np.nan)
        maps = measured.hits.assign(peak_hz=peak_hz).groupby(["deck", "grid"])["peak_hz"]
        return self._verdicts(peak_hz >= SOUND_RATIO * maps.transform("max").to_numpy(), peak_hz)


RULES = {rule.method: rule for rule in (PeakBand, PeakRatio)}
