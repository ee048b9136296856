"""What the backtest cannot show: claims of growth on seasonal cracks, and crossing dates on simulated ones."""

import numpy as np
import pandas as pd

import deckwave as dw
from benchmarks.data import SHARED
from deckwave.cracks.results.limits import NEVER

DAY = pd.Timedelta(days=1)


def answers(gauge, horizon=1, **question):
    return dw.cracks.fit(gauge).forecast(horizon, **question).summary["gauges"][0]


def simulated_gauge(table):
    return dw.cracks.Gauge("simulated", table["width_mm"], table["temperature_c"])


def window_verdicts(gauge, every_days, with_temperature=True):
    """Return the verdict on each 90-day window that has ten days read."""
    times, verdicts = gauge.width_mm.index, []
    for start in pd.date_range(times[0], times[-1] - 90 * DAY, freq=every_days * DAY):
        width_mm, temperature_c = (
            series[start : start + 90 * DAY] for series in (gauge.width_mm, gauge.temperature_c)
        )
        if width_mm.index.normalize().nunique() >= 10:
            window = dw.cracks.Gauge(gauge.name, width_mm, temperature_c if with_temperature else None)
            verdicts.append(answers(window)["verdict"])
    return pd.Series(verdicts)


def crossing_trial(seed, history_days, horizon_days=1000):
    """Return whether the true crossing came before the 90% range, or after it, and whether the rate was held."""
    random = np.random.default_rng(seed)
    rate = random.uniform(0.04, 0.2)
    start = f"2023-{seed % 12 + 1:02}-01"
    table = dw.cracks.simulate(history_days + horizon_days, growth_mm_per_year=rate, start=start, seed=seed)
    origin = table.index[0] + history_days * DAY
    future = table[origin:].resample("D").mean()
    limit_mm = future["trend_mm"].iloc[0] + 0.04 + rate * random.uniform(0.3, 1.2)
    facts = answers(simulated_gauge(table).before(origin), horizon_days, limit=limit_mm)
    low, high = facts["growth_interval_mm_per_year"]
    trial = {"rate held": low <= rate <= high}
    for name, said in (("width", facts["limit"]), ("trend", facts["limit"]["trend"])):
        passed = future.index[future[f"{name}_mm"] >= limit_mm]
        true = str(passed[0].date()) if len(passed) else NEVER
        trial |= {f"{name} early": true < said["earliest_date"], f"{name} late": true > said["latest_date"]}
    return trial


if __name__ == "__main__":
    for name in ("zasavje", "house_ext"):
        (gauge,) = dw.cracks.read(SHARED / "cracks" / "series" / f"{name}.csv")
        for with_temperature in (True, False):
            counts = window_verdicts(gauge, 5, with_temperature).value_counts().to_dict()
            print(name, "with" if with_temperature else "without", "temperature:", counts)
    trials = {
        days: pd.DataFrame(crossing_trial(seed, days) for seed in range(1000, 1150)).mean()
        for days in (180, 400, 800)
    }
    print("Simulated cracks, by days of history:", pd.DataFrame(trials).round(2), sep="\n")
