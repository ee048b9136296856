"""Two signs of a shallow delamination, in standard deviations from the deck's sound concrete."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.flags import NO_SOUND_REFERENCE, Flag, flagged
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.methods.referenced import Called, ReferencedMethod, Weighed
from deckwave.echo.verdicts.comparison import Compared
from deckwave.echo.verdicts.neighbours import Neighbourhoods
from deckwave.echo.verdicts.odds import logit


class RelativeMethod(ReferencedMethod):
    def alone(
        self, signatures: NDArray[Any], reference: _core.Reference | None, thickness_hz: float
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        compared, inputs = _core.compare(signatures, reference, thickness_hz)
        p_hit = self._runner.predict(inputs)
        in_doubt = flagged(compared["flags"], Flag.DOUBTFUL_REFERENCE) & (p_hit < self.threshold)
        return compared, np.where(in_doubt, np.nan, p_hit)

    def weigh(self, measurements: Measurements, compared: Compared, near: Neighbourhoods) -> Weighed:
        p_hit, flags = self.predict(compared.inputs, compared.found["scorable"]), compared.found["flags"]
        own = logit(p_hit)
        logits = near.pooled(own, self.pooling)
        logits = np.where(flagged(flags, Flag.NO_REFERENCE), near.at_points(own)[near.point], logits)
        # Against a reference that may be delaminated itself, nothing is sound.
        in_doubt = flagged(flags, Flag.DOUBTFUL_REFERENCE) & (logits < logit(self.threshold))
        return Weighed(p_hit, np.where(in_doubt | np.isnan(p_hit), np.nan, logits))

    def ranges(self, logits: NDArray[Any], compared: Compared) -> tuple[NDArray[Any], NDArray[Any]]:
        p_low, p_high = super().ranges(logits, compared)
        flags = compared.found["flags"]
        p_low[flagged(flags, Flag.NO_REFERENCE)], p_high[flagged(flags, NO_SOUND_REFERENCE)] = 0, 1
        return p_low, p_high

    def columns(self, called: Called) -> dict[str, NDArray[Any]]:
        (_, thickness_hz, speed_m_s), (reflector_hz, modes) = called.plates(), called.modes()
        return {**modes, "depth_m": _core.echo_depth_m(reflector_hz, speed_m_s), "thickness_hz": thickness_hz}
