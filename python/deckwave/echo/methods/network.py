"""Scoring with a network, whose inputs are too large to hold for a whole survey."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deckwave import _core
from deckwave.echo.detector import Judgement, ModelDetector
from deckwave.echo.measure.file_measurement import Reduce
from deckwave.echo.measure.measurement import BATCH_VALUES, Measured

FRONT_ENDS = ("waveform", "scalogram")


def input_traits(inputs: NDArray[Any]) -> NDArray[np.float32]:
    """Return each row's peak, its mean size, and how far along the peak lies: a time, or an image's row."""
    traits = np.empty((len(inputs), 3), np.float32)
    for row, values in enumerate(inputs):
        sizes = np.abs(values)
        traits[row] = sizes.max(), sizes.mean(), sizes.argmax() / len(sizes)
    return traits


class NetworkDetector(ModelDetector):
    """Each hit is scored as soon as it is read. Only its probability and its input's traits are kept."""

    @property
    def _reduce(self) -> Reduce:
        return self._score_batch

    def _score_batch(self, inputs: NDArray[Any], scorable: NDArray[np.bool_]) -> NDArray[Any]:
        return np.column_stack([self._predict(inputs, scorable), input_traits(inputs)])

    def _judge(self, measured: Measured, reference: _core.Reference | None = None) -> Judgement:
        p_hit = np.where(measured.scorable, measured.inputs[:, 0], np.nan)
        traits = np.column_stack([measured.inputs[:, 1:], measured.found["peak_hz"]])
        return Judgement(p_hit, p_hit, self._limits(measured, traits))

    def _score(
        self,
        samples: ArrayLike,
        rate_hz: float,
        reference: _core.Reference | None,
        thickness_hz: float,
        threads: int,
    ) -> tuple[Any, int]:
        records, score = np.asarray(samples), super()._score
        rows = max(1, BATCH_VALUES // self._front_end.output_size)
        if records.ndim != 2 or len(records) <= rows:
            return score(records, rate_hz, reference, thickness_hz, threads)
        parts = [
            score(records[start : start + rows], rate_hz, reference, thickness_hz, threads)
            for start in range(0, len(records), rows)
        ]
        p_hits, flags = zip(*parts, strict=True)
        return np.concatenate(p_hits), int(np.bitwise_or.reduce(flags))
