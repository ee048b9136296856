"""Scoring with a network, whose inputs are too large to hold for a whole survey."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.measure.measuring import BATCH_VALUES
from deckwave.echo.methods.model import ModelMethod
from deckwave.echo.verdicts.odds import Odds
from deckwave.echo.verdicts.reference import Reference
from deckwave.models.file import ModelFile

FRONT_ENDS = {"cnn1d": "waveform", "scalogram-cnn": "scalogram"}


def input_traits(inputs: NDArray[Any]) -> NDArray[np.float32]:
    """Return each row's peak, its mean size, and how far along the peak lies: a time, or an image's row."""
    traits = np.empty((len(inputs), 3), np.float32)
    for row, values in enumerate(inputs):
        sizes = np.abs(values)
        traits[row] = sizes.max(), sizes.mean(), sizes.argmax() / len(sizes)
    return traits


class NetworkMethod(ModelMethod):
    """Each hit is scored as soon as it is read. Only its probability and its input's traits are kept."""

    def __init__(self, model: ModelFile, device: str) -> None:
        super().__init__(model, device)
        self.front_end.reduce = self._score_batch

    def _score_batch(self, inputs: NDArray[Any], scorable: NDArray[np.bool_]) -> NDArray[Any]:
        return np.column_stack([self.predict(inputs, scorable), input_traits(inputs)])

    def judge(self, measurements: Measurements, reference: Reference | None) -> Odds:
        traits = np.column_stack([measurements.inputs[:, 1:], measurements.found["peak_hz"]])
        return Odds(measurements.inputs[:, 0], notices=self.limits(measurements, traits))

    def score(
        self,
        samples: ArrayLike,
        rate_hz: float,
        reference: Reference | None,
        thickness_hz: float,
        threads: int,
    ) -> tuple[Any, int]:
        records, score = np.asarray(samples), super().score
        rows = max(1, BATCH_VALUES // self.front_end.width)
        if records.ndim != 2 or len(records) <= rows:
            return score(records, rate_hz, reference, thickness_hz, threads)
        parts = [
            score(records[start : start + rows], rate_hz, reference, thickness_hz, threads)
            for start in range(0, len(records), rows)
        ]
        p_hits, flags = zip(*parts, strict=True)
        return np.concatenate(p_hits), int(np.bitwise_or.reduce(flags))
