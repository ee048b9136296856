"""Simulated crack gauges, whose true growth is known."""

import numpy as np
import pandas as pd

from deckwave.cracks.model.daily import DAYS_PER_YEAR, fading_sums


def simulate(
    days: int,
    *,
    growth_mm_per_year: float,
    start: str = "2023-01-01",
    start_mm: float = 0.1,
    mm_per_c: float = -0.003,
    noise_mm: float = 0.003,
    hours_apart: int = 3,
    seed: int = 0,
) -> pd.DataFrame:
    """Return `width_mm`, `temperature_c` and the true `trend_mm`, indexed by time.

    The concrete follows the air a day late, and moisture adds a season and a wander that no sensor sees.

    Args:
        start_mm: the true trend on the date `start`.
        mm_per_c: the change of width for each °C of warming.
        noise_mm: the standard deviation of a reading's error.
        hours_apart: the time between readings. There are `days * 24 // hours_apart` rows.

    >>> readings = dw.cracks.simulate(365, growth_mm_per_year=0.08)
    >>> readings.shape, round(float(readings["trend_mm"].iloc[-1]), 2)
    ((2920, 3), 0.18)
    """
    random = np.random.default_rng(seed)
    times = pd.date_range(start, periods=days * 24 // hours_apart, freq=f"{hours_apart}h", name="time")
    elapsed_days = np.arange(len(times)) * hours_apart / 24

    def weather(memory_days: float) -> np.ndarray:
        memory = np.exp(-hours_apart / 24 / memory_days)
        shocks = random.standard_normal(len(times)) * np.sqrt(1 - memory**2)
        shocks[0] += memory * random.standard_normal()
        return fading_sums(shocks, memory)

    year = 2 * np.pi * (times[0].day_of_year + elapsed_days) / DAYS_PER_YEAR
    air_c = 11 - 10 * np.cos(year - 0.35) - 4 * np.cos(2 * np.pi * (elapsed_days - 0.15)) + 3 * weather(5)
    concrete_c = pd.Series(air_c).ewm(halflife=16 / hours_apart).mean().to_numpy()
    trend_mm = start_mm + growth_mm_per_year * elapsed_days / DAYS_PER_YEAR
    moisture_mm = noise_mm * (1.5 * np.sin(year + random.uniform(0, 2 * np.pi)) + 0.7 * weather(12))
    width_mm = trend_mm + mm_per_c * (0.4 * air_c + 0.6 * concrete_c - 11) + moisture_mm
    width_mm += noise_mm * random.standard_normal(len(times))
    return pd.DataFrame({"width_mm": width_mm, "temperature_c": air_c, "trend_mm": trend_mm}, times)
