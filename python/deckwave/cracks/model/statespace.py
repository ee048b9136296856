"""The default method: level, growth, lagged drivers, an annual cycle and steps, with all their uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deckwave.cracks.gauges import Gauge
from deckwave.cracks.model import kalman, priors
from deckwave.cracks.model.daily import DAYS_PER_YEAR, Daily
from deckwave.cracks.model.drivers import Driver
from deckwave.cracks.model.events import RATE_CHANGE, STRAY, find_events
from deckwave.cracks.model.kalman import Floats
from deckwave.cracks.model.priors import ANNUAL, GROWTH, TEMPERATURE, TREND
from deckwave.cracks.model.steps import steps_among
from deckwave.errors import InputError

PATHS = 4000
FEWEST_DAYS, MOST_YEARS = 8, 100
_FEWEST_DRIVER_DAYS = 5


@dataclass(frozen=True)
class Futures:
    """Simulated daily means in mm, (paths, days), from the day after the last reading."""

    trend: NDArray[np.float32]  # without drivers, season or weather
    width: NDArray[np.float32]
    reading: NDArray[np.float32]  # with the gauge's noise


def check_gauge(gauge: Gauge) -> None:
    """Raise unless there is something to forecast."""
    if gauge.problem:
        raise InputError(gauge.problem)
    width_mm = gauge.width_mm
    if (days := width_mm.index.normalize().nunique()) < FEWEST_DAYS:
        raise InputError(
            f"too few readings: {len(width_mm):,} on {days} days, and a forecast needs {FEWEST_DAYS} different days"
        )
    if width_mm.nunique() == 1:
        raise InputError(
            f"is constant: every reading is {width_mm.iloc[0]:g} mm, so the crack has not moved by as much as the "
            "gauge can show, or the gauge is stuck; check the gauge"
        )
    if (width_mm.index[-1] - width_mm.index[0]).days > MOST_YEARS * DAYS_PER_YEAR:
        raise InputError(
            f"its readings span more than the limit of {MOST_YEARS} years; check the first and last dates"
        )


class StateSpace:
    """One gauge's fit. Days are counted from 1970."""

    def __init__(self, gauge: Gauge, *, reset_days: Sequence[int] = (), seed: int = 0) -> None:
        check_gauge(gauge)
        self.daily, self._seed = Daily.of(gauge.width_mm), seed
        days = self.daily.days
        self.span = np.arange(days[0], days[-1] + 1)
        self.drivers: dict[str, Driver] = {}
        for name, series in {TEMPERATURE: gauge.temperature_c, **gauge.drivers}.items():
            if series is not None and series.nunique() > 1:
                driver = Driver(series, self.span, is_temperature=name == TEMPERATURE)
                if driver.is_read.sum() >= _FEWEST_DRIVER_DAYS:
                    self.drivers[name] = driver
        self._scales = priors.Scales.of(gauge.width_mm, self.daily, self.drivers)
        self.unit_mm = self._scales.unit_mm
        inside = [day for day in reset_days if days[0] < day <= days[-1]]
        stated = np.unique(days[np.searchsorted(days, inside)]).tolist()
        self.resets_outside = [day for day in reset_days if day not in inside]
        structure = priors.for_forecasting(self.daily, self.drivers, self._scales)
        self.structure, best, self.events = find_events(structure, self._scales.least_step, stated)
        in_order = sorted(self.events, key=lambda event: event.day)
        self.rate_changes = [event for event in in_order if event.kind == RATE_CHANGE]
        self.stray_days = [event for event in in_order if event.kind == STRAY]
        random = np.random.default_rng(seed)
        self._settings = self.structure.sample_settings(best, random)
        self._draws = self.structure.draws(self._settings, PATHS, random)

        solution = self.structure.solve(best)
        self.coefficients_mm = solution.coefficients * self.unit_mm
        causes = slice(ANNUAL.start, priors.driver_columns(len(self.drivers)).start)
        caused_mm = self.structure.regressors[:, causes] @ self.coefficients_mm[causes]
        self.corrected_mm = self.daily.means - caused_mm
        level = solution.smoothed()[0][days - days[0]] + self._steady_trend(solution.coefficients, days)
        self.trend_mm = self.daily.means[0] + self.unit_mm * level
        self.steps = steps_among(self.events, self.coefficients_mm, self.daily, self.trend_mm, stated)

    def _steady_trend(self, coefficients: Floats, days: NDArray[np.int64]) -> Floats:
        """Return the part of the trend that regressors carry: the start, growth, steps and changes of rate."""
        lasting = [event for event in self.events if event.kind != STRAY]
        calendar = priors.calendar_regressors(days, self.span[0])[:, TREND]
        regressors = np.column_stack([calendar, *(event.regressor(days) for event in lasting)])
        return np.asarray(coefficients[..., [0, GROWTH, *(event.column for event in lasting)]] @ regressors.T)

    def rates_mm_per_year(self) -> tuple[Floats, Floats, Floats]:
        """Return draws of the rate of growth, steps aside: its mean overall and since it changed, and its latest."""
        random = np.random.default_rng([self._seed, 2])
        structure = priors.for_judging_growth(self.structure, self._scales)
        draws = structure.draws(self._settings, PATHS, random)
        changes = [event.column for event in self.rate_changes]
        steady = draws.coefficients[:, [GROWTH, *changes]].sum(axis=1)
        latest = steady + DAYS_PER_YEAR * draws.states[:, 1]
        # A level that only wanders also ends away from its start, and that is not growth.
        wandered = draws.spreads[:, kalman.LEVEL] * np.sqrt(len(self.span)) * random.standard_normal(PATHS)
        shares = [1, *((self.span[-1] - event.day) / len(self.span) for event in self.rate_changes)]
        overall = draws.coefficients[:, [GROWTH, *changes]] @ shares
        overall += (draws.states[:, 0] + wandered) * DAYS_PER_YEAR / len(self.span)
        if changes and len(self.span) < DAYS_PER_YEAR:
            # A season that is no plain wave looks like changes of rate, so the last must outrun one by itself.
            years = (self.span[-1] - self.rate_changes[-1].day) / DAYS_PER_YEAR
            latest += random.normal(0, 2 * np.pi * np.sinc(years) * self._scales.allowed_season(), PATHS)
        return self.unit_mm * overall, self.unit_mm * (latest if changes else overall), self.unit_mm * latest

    def reading_errors_mm(self) -> Floats:
        """Return a draw for each path (paths, 1) of the error in one reading."""
        normals = np.random.default_rng([self._seed, 3]).standard_normal((PATHS, 1))
        return self.unit_mm * self._draws.spreads[:, kalman.NOISE, None] * normals

    def futures(self, days: int) -> Futures:
        draws, random = self._draws, np.random.default_rng([self._seed, 1])
        ahead = self.span[-1] + 1 + np.arange(days)
        trend, width = kalman.simulate(draws.states, draws.spreads, days, random)
        trend += self._steady_trend(draws.coefficients, ahead)
        if steps_mm := [step.size_mm for step in self.steps if not step.is_reset]:
            sizes = np.array(steps_mm) / self.unit_mm
            trend += self._recurring(sizes, days, random, one_way=len(sizes) > 1)
        if self.rate_changes:
            changes_mm = self.coefficients_mm[[event.column for event in self.rate_changes]]
            speeding = len(changes_mm) > 1 and changes_mm.min() > 0
            rates = self._recurring(changes_mm / self.unit_mm / DAYS_PER_YEAR, days, random, one_way=speeding)
            trend += rates.cumsum(axis=1, out=rates)
        width += trend
        width += draws.coefficients[:, ANNUAL] @ priors.calendar_regressors(ahead, 0)[:, ANNUAL].T
        for index, driver in enumerate(self.drivers.values()):
            width += driver.effects(draws.coefficients[:, priors.driver_columns(index)], days, random)
        known_variance = np.median(self.structure.known_variance[-14:])
        noise = np.sqrt(draws.spreads[:, kalman.NOISE, None] ** 2 + known_variance)
        reading = width + noise.astype(np.float32) * random.standard_normal(width.shape, np.float32)
        for paths in (trend, width, reading):
            paths *= self.unit_mm
            paths += self.daily.means[0]
        return Futures(trend, width, reading)

    def _recurring(
        self, sizes: Floats, days: int, random: np.random.Generator, *, one_way: bool
    ) -> NDArray[np.float32]:
        """Return running totals of jumps that go on as often as these came: mostly their way, or either way."""
        jumps = np.zeros((PATHS, days), np.float32)
        opening = (sizes.clip(0).sum() / np.abs(sizes).mean() + 0.5) / (len(sizes) + 1) if one_way else 0.5
        paths = np.repeat(np.arange(PATHS), random.poisson(len(sizes) * days / len(self.span), PATHS))
        signs = np.where(random.random(len(paths)) < opening, 1, -1)
        when = random.integers(days, size=len(paths))
        np.add.at(jumps, (paths, when), signs * random.choice(np.abs(sizes), len(paths)))
        return np.cumsum(jumps, axis=1, out=jumps)
