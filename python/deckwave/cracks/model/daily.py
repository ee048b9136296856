"""Daily means, with the daily cycle taken out so that a part of a day does not pass for the whole."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import lapack

from deckwave.cracks.model.kalman import Floats

DAYS_PER_YEAR = 365.25
_LEAST_DAYS_FOR_CYCLE, _HARMONICS = 3, 2


def day_numbers(times: pd.DatetimeIndex) -> NDArray[np.int64]:
    """Return days since 1970."""
    return np.asarray(times.to_numpy().astype("datetime64[D]").astype(np.int64))


def dates(days: NDArray[np.int64]) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(days.astype("datetime64[D]"))


def iso_date(day: int) -> str:
    return str(np.datetime64(int(day), "D"))


def fading_sums(values: NDArray[Any], memory: float) -> NDArray[Any]:
    """Return each value plus `memory` times the sum before it, along the last axis.

    As a banded solve, since `scipy.signal` takes longer to import than a gauge takes to fit.
    """
    band = np.full((2, values.shape[-1]), -memory, values.dtype)
    return np.asarray(lapack.get_lapack_funcs("tbtrs", [band])(band, values.T, uplo="L", diag="U")[0].T)


def annual_cycle(days: NDArray[np.int64]) -> Floats:
    """Return two columns: a wave that peaks on 20 July, as temperate air does, and one a season later."""
    angle = 2 * np.pi * (days - 200) / DAYS_PER_YEAR
    return np.column_stack([np.cos(angle), np.sin(angle)])


@dataclass(frozen=True)
class Daily:
    """A mean for each day with a reading, and the variance that it has from covering only part of the day."""

    days: NDArray[np.int64]
    means: Floats
    variances: Floats
    cycle_amplitude: float

    @classmethod
    def of(cls, series: pd.Series) -> Daily:
        values = series.to_numpy(np.float64)
        days, day = np.unique(day_numbers(series.index), return_inverse=True)
        counts = np.bincount(day)

        def means(column: Floats) -> Floats:
            return np.bincount(day, column) / counts

        angle = 2 * np.pi * ((series.index - series.index.normalize()) / pd.Timedelta(days=1)).to_numpy()
        harmonics = range(1, _HARMONICS + 1)
        waves = np.column_stack([wave(k * angle) for k in harmonics for wave in (np.cos, np.sin)])
        wave_means = np.column_stack([means(wave) for wave in waves.T])
        # The mean of a wave is 0 over a whole day, and 1 in size for a single reading.
        lopsided = np.square(wave_means[:, :2]).sum(axis=1)
        whole = (counts > 2 * _HARMONICS) & (lopsided < 0.1)
        if whole.sum() < _LEAST_DAYS_FOR_CYCLE:
            return cls(days, means(values), np.zeros(len(days)), 0.0)
        within = values - means(values)[day]
        swings = means(np.square(within))
        rows = (whole & (swings <= 25 * np.median(swings[whole])))[day]  # a day that holds a step is left out
        weights = np.linalg.lstsq((waves - wave_means[day])[rows], within[rows])[0]
        unexplained = float(np.median(means(np.square(within - waves @ weights))[whole]))
        variances = lopsided * (unexplained + 0.25 * float(weights @ weights))
        return cls(days, means(values) - wave_means @ weights, variances, float(np.hypot(*weights[:2])))
