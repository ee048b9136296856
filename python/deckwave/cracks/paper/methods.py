"""Fitting one of the paper's methods, and reading its forecast by the hour or by the day."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave import dsp
from deckwave.errors import InputError, choose
from deckwave.models.devices import check_device, check_training_packages

HOUR = pd.Timedelta(hours=1)
HOURS_A_YEAR, MOST_YEARS = 8766, 150
NETWORKS = ("lstm", "seq2seq")
METHODS = ("linear", "segmented", *NETWORKS)
SEGMENTS, KEEP = 8, 4
# Two hours a line. A network needs a window to learn from, and after it the targets of one to stop on.
FEWEST_HOURS = {"linear": 2, "segmented": 2 * SEGMENTS, "lstm": 100 + 11, "seq2seq": 256 + 128}


def hourly_means(width_mm: pd.Series) -> pd.Series:
    """Return each hour's mean, labelled by its start, with straight lines across the gaps as in the paper."""
    if not isinstance(width_mm.index, pd.DatetimeIndex) or width_mm.index.tz is not None:
        raise InputError("the widths must be indexed by times without a zone")
    readings = width_mm.astype(float)
    readings = readings[np.isfinite(readings) & readings.index.notna()]
    if readings.empty:
        raise InputError("there are no readings; check that the column holds the widths")
    first, last = readings.index.min(), readings.index.max()
    if last.year - first.year > MOST_YEARS:
        raise InputError(
            f"the readings run from {first.year} to {last.year}, past the limit of {MOST_YEARS} years; "
            "look for a mistyped date"
        )
    return readings.resample(HOUR).mean().interpolate()


@dataclass(frozen=True, eq=False)
class PaperFit:
    """A fitted method. `next_hours(count)` gives the widths of the hours that follow `hourly_mm`."""

    hourly_mm: pd.Series
    next_hours: Callable[[int], NDArray[np.float64]]
    runtime: str

    def daily_means(self, days: pd.DatetimeIndex) -> NDArray[np.float64]:
        """Return the mean width on each calendar day, from the day of the last reading on.

        On that day, the hours that have already passed count as they were measured.
        """
        today = self.hourly_mm.index[-1].normalize()
        hours_ahead = np.asarray((days.normalize() - today) // HOUR)
        if not 0 <= hours_ahead.min() <= hours_ahead.max() <= MOST_YEARS * HOURS_A_YEAR:
            raise InputError(
                f"a forecast's days must lie in the {MOST_YEARS} years from the last reading's, {today:%Y-%m-%d}"
            )
        known = self.hourly_mm.reindex(pd.date_range(today, self.hourly_mm.index[-1], freq=HOUR)).to_numpy()
        hours = np.concatenate([known, self.next_hours(int(hours_ahead.max()) + 24 - len(known))])
        return np.asarray(np.nanmean(hours.reshape(-1, 24), axis=1)[hours_ahead // 24])


def _line(method: str, values_mm: NDArray[np.float64]) -> Callable[[int], NDArray[np.float64]]:
    hours = np.arange(1.0 - len(values_mm), 1.0)  # the last is zero
    if method == "linear":
        slope, intercept = np.polyfit(hours, values_mm, 1)
    else:
        last = dsp.segment(hours, values_mm, segments=SEGMENTS, keep=KEEP)[-1]
        slope, intercept = last.slope, last.intercept
    return lambda count: np.asarray(intercept + slope * np.arange(1.0, count + 1))


def fit(
    method: str, width_mm: pd.Series, *, device: str = "auto", seed: int = 0, epochs: int | None = None
) -> PaperFit:
    """Fit one of METHODS to the hourly means of a series of widths, which is indexed by time.

    `device`, `seed` and `epochs` concern only the two networks. `epochs` is the most that one trains for; an
    epoch costs no more on a long series than on a short one.
    """
    method = choose(method, METHODS, "method")
    check_device(device)
    if epochs is not None and epochs < 1:
        raise InputError(f"epochs must be 1 or more, not {epochs}")
    hourly_mm = hourly_means(width_mm)
    if len(hourly_mm) < FEWEST_HOURS[method]:
        raise InputError(
            f"too short a series for {method}: it needs readings that span {FEWEST_HOURS[method]} hours, "
            f"and these span {len(hourly_mm)}; collect more, or use another method"
        )
    values_mm = hourly_mm.to_numpy()
    if method not in NETWORKS:
        runtime = "NumPy" if method == "linear" else "deckwave core"
        return PaperFit(hourly_mm, _line(method, values_mm), runtime)
    check_training_packages(("torch",))
    from deckwave.cracks.paper.networks import train
    from deckwave.cracks.paper.rollout import Rollout

    # Scaled here in float64: float32 would round away the movement of a gauge that reads 80 mm.
    centre_mm, spread_mm = values_mm.mean(), values_mm.std()
    scaled = ((values_mm - centre_mm) / (spread_mm or 1.0)).astype(np.float32)
    network, _ = train(method, scaled, device=device, seed=seed, epochs=epochs)
    rollout = Rollout(network, device)
    return PaperFit(
        hourly_mm, lambda count: centre_mm + spread_mm * rollout.after(scaled, count), rollout.description
    )
