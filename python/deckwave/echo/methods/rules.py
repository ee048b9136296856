"""The paper's two peak-frequency rules. They give 0 or 1, not a probability."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deckwave.echo.measure.front_end import FrontEnd
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.physics import stated_thickness_hz
from deckwave.echo.verdicts.odds import Odds
from deckwave.echo.verdicts.reference import Reference
from deckwave.errors import DeviceError
from deckwave.models.devices import check_device
from deckwave.notices import Notice

SOUND_BAND_HZ = (8_000.0, 12_000.0)
BAND_THICKNESS_HZ = 9600.0  # 0.2 m of concrete at 4,000 m/s
SOUND_RATIO = 0.75


class PeakRule:
    name: str
    limit: str
    threshold = 0.5
    runtime = "deckwave core"

    def __init__(self, device: str) -> None:
        check_device(device)
        if device == "cuda":
            raise DeviceError(f"{self.name} is a rule with no graph to run on CUDA; use --device cpu")
        self.front_end = FrontEnd("paper-features")

    def odds(self, is_sound: NDArray[np.bool_], peak_hz: NDArray[Any]) -> Odds:
        return Odds(
            np.where(np.isnan(peak_hz), np.nan, ~is_sound), notices=[Notice(self.limit, "model_limit")]
        )


class PeakBand(PeakRule):
    """Sound when the peak lies in 8 to 12 kHz on a 0.2 m deck; a given thickness scales the band."""

    name = "peak-band"
    limit = "peak-band is misled by any sensor or structure that rings louder than the thickness mode"

    def judge(self, measurements: Measurements, reference: Reference | None) -> Odds:
        return self._in_band(measurements.found, stated_thickness_hz(measurements.hits))

    def score(
        self,
        samples: ArrayLike,
        rate_hz: float,
        reference: Reference | None,
        thickness_hz: float,
        threads: int,
    ) -> tuple[Any, int]:
        found, _ = self.front_end.measure(samples, rate_hz, thickness_hz, threads)
        p_hit = self._in_band(found, thickness_hz).p_hit
        return p_hit if np.ndim(samples) == 2 else float(p_hit[0]), 0

    def _in_band(self, found: NDArray[Any], thickness_hz: Any) -> Odds:
        scale = np.nan_to_num(BAND_THICKNESS_HZ / thickness_hz, nan=1.0)
        peak_hz = np.where(found["scorable"], found["peak_hz"] * scale, np.nan)
        return self.odds((peak_hz >= SOUND_BAND_HZ[0]) & (peak_hz <= SOUND_BAND_HZ[1]), peak_hz)


class PeakRatio(PeakRule):
    """Sound when the peak is 0.75 to 1 of the highest on its grid's map."""

    name = "peak-ratio"
    limit = "peak-ratio calls most of a grid defective when one hit on it has a high peak"

    def judge(self, measurements: Measurements, reference: Reference | None) -> Odds:
        peak_hz = np.where(measurements.scorable, measurements.found["peak_hz"], np.nan)
        maps = measurements.hits.assign(peak_hz=peak_hz).groupby(["deck", "grid"])["peak_hz"]
        return self.odds(peak_hz >= SOUND_RATIO * maps.transform("max").to_numpy(), peak_hz)


RULES: dict[str, type[PeakBand | PeakRatio]] = {PeakBand.name: PeakBand, PeakRatio.name: PeakRatio}
