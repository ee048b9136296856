"""The paper's Tables 1 and 2: each method's error on the last tenth of a series, and its times."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from time import perf_counter

import numpy as np
import pandas as pd

from deckwave.cracks.gauges import Gauge
from deckwave.cracks.paper.methods import FEWEST_HOURS, HOUR, METHODS, PaperFit, fit, hourly_means
from deckwave.errors import InputError
from deckwave.progress import Progress, no_progress

TRAINING_SHARE = 0.9
_TEN_YEARS_HOURS = 87_660
FIGURES = ("rmse_mm", "training_s", "inference_s", "ten_year_inference_s")


def _last_value(width_mm: pd.Series) -> PaperFit:
    hourly_mm = hourly_means(width_mm)
    return PaperFit(hourly_mm, lambda count: np.full(count, hourly_mm.iloc[-1]), "NumPy")


def _figures(gauge: Gauge, fit_method: Callable[[pd.Series], PaperFit]) -> dict[str, float | str]:
    if gauge.problem:
        raise InputError(gauge.problem)
    hourly_mm = hourly_means(gauge.width_mm)
    if len(hourly_mm) < 2:
        raise InputError("too short a series to split: all its readings fall in one hour")
    test_mm = hourly_mm.iloc[int(TRAINING_SHARE * len(hourly_mm)) :]
    # The readings are cut, not the hourly series: a line across a gap at the cut would leak the test part.
    training_mm = gauge.before(test_mm.index[0]).width_mm
    started = perf_counter()
    fitted = fit_method(training_mm)
    trained = perf_counter()
    forecast_mm = fitted.next_hours((test_mm.index[-1] - fitted.hourly_mm.index[-1]) // HOUR)
    tested = perf_counter()
    fitted.next_hours(_TEN_YEARS_HOURS)
    times_s = np.diff([started, trained, tested, perf_counter()])
    rmse_mm = np.sqrt(np.mean(np.square(forecast_mm[-len(test_mm) :] - test_mm.to_numpy())))
    return {**dict(zip(FIGURES, [rmse_mm, *times_s], strict=True)), "runtime": fitted.runtime, "problem": ""}


def compare(
    gauges: Sequence[Gauge],
    *,
    methods: Sequence[str] = METHODS,
    device: str = "auto",
    seed: int = 0,
    epochs: int | None = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Return a row for each gauge and method, and one for repeating the gauge's last value.

    A method is fitted on the first 90% of a gauge's hours and forecasts the rest unseen; `rmse_mm` is over all
    of those hours, interpolated ones included. A row that cannot be had has no figures, and a `problem`.
    """
    fits: dict[str, Callable[[pd.Series], PaperFit]] = {}
    ramp_mm = pd.Series([0.0, 1.0], pd.date_range("2000", periods=2, freq=max(FEWEST_HOURS.values()) * HOUR))
    for method in methods:
        fits[method] = partial(fit, method, device=device, seed=seed, epochs=epochs)
        # A trial refuses a bad option or a missing package at once, and keeps imports out of the first time.
        fit(method, ramp_mm, device=device, seed=seed, epochs=1 if epochs is None else min(epochs, 1))
    fits["last-value"] = _last_value
    rows: list[dict[str, float | str]] = []
    for gauge, method in product(gauges, fits):
        try:
            figures = _figures(gauge, fits[method])
        except InputError as error:
            figures = {"runtime": "", "problem": str(error)}
        rows.append({"gauge": gauge.name, "method": method, **figures})
        progress("Comparing methods", len(rows), len(gauges) * len(fits))
    return pd.DataFrame(rows, columns=["gauge", "method", *FIGURES, "runtime", "problem"])
