"""One gauge's forecast, on the scale that the user asks for, and its answer about a limit."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.cracks import paper
from deckwave.cracks.gauges import Gauge
from deckwave.cracks.model import growth
from deckwave.cracks.model.daily import dates, iso_date
from deckwave.cracks.model.events import STRAY
from deckwave.cracks.model.kalman import Floats
from deckwave.cracks.model.statespace import Futures, StateSpace
from deckwave.cracks.results import limits
from deckwave.cracks.results.forecast import GaugeForecast

BAND = (0.05, 0.95)


@dataclass(frozen=True)
class Question:
    days: int
    limit_mm: float | None
    initial_width_mm: float | None
    by: date | None


@dataclass(frozen=True)
class GaugeFit:
    """`line` is one of the paper's methods, which takes the place of the model's own forecast."""

    gauge: Gauge
    model: StateSpace
    line: paper.PaperFit | None

    def forecast(self, question: Question) -> GaugeForecast:
        model, days = self.model, question.days
        facts = {"gauge": self.gauge.name, "file": self.gauge.source, **growth.describe(self.gauge, model)}
        facts["initial_width_mm"], warnings = question.initial_width_mm, facts["warnings"]
        if self.gauge.utc_offset:
            facts["utc_offset"] = self.gauge.utc_offset
        if days > len(model.span):
            warnings.append(f"the horizon of {days:,} days outruns the history of {len(model.span):,} days")
        resets_mm, shifts_mm = np.zeros((2, len(model.daily.days)))
        for step in model.steps:
            resets_mm += step.is_reset * step.size_mm * (model.daily.days >= step.day)
        start_mm = 0.0
        if question.initial_width_mm is not None:
            start_mm = question.initial_width_mm - self.gauge.width_mm.iloc[0]
            shifts_mm = start_mm - resets_mm
            for event in model.events:
                if (event.kind, event.day) == (STRAY, model.span[0]):
                    warnings.append(
                        "every width counts from the first reading, which is "
                        f"{model.coefficients_mm[event.column]:+.3g} mm from those after it; delete it if it is wrong"
                    )
        columns = {
            "width_mm": model.daily.means,
            "corrected_mm": model.corrected_mm,
            "trend_mm": model.trend_mm,
        }
        past = pd.DataFrame(columns, dates(model.daily.days)).add(shifts_mm, axis=0)
        facts["last_width_mm"] = round(past["width_mm"].iloc[-1], 5)
        if question.initial_width_mm and past["width_mm"].min() < -3 * model.unit_mm:
            warnings.append(
                "its width falls below zero; check --initial-width, and that opening reads as an increase"
            )

        ahead, futures = dates(model.span[-1] + 1 + np.arange(days)), model.futures(days)
        lower, upper = np.quantile(futures.reading, BAND, axis=0)
        middle = self.line.daily_means(ahead) if self.line else np.median(futures.width, axis=0)
        columns = {
            "width_mm": middle,
            "lower_mm": np.minimum(lower, middle),
            "upper_mm": np.maximum(upper, middle),
        }
        future = (pd.DataFrame(columns, ahead, dtype=float) + shifts_mm[-1]).round(5)
        if question.limit_mm is not None:
            # The limit holds on the scale that the gauge had when it was installed, so each reset moves it.
            limits_mm = question.limit_mm - start_mm + resets_mm
            if question.initial_width_mm is not None:  # every width then shares the first reading's error
                errors_mm = model.reading_errors_mm()
                for paths in (futures.width, futures.trend):
                    paths += errors_mm
            future["p_passed"], answer = self._against(limits_mm, futures, middle, question.by, warnings)
            shown_mm = round(limits_mm[-1] + shifts_mm[-1], 5)
            facts["limit"] = {"limit_mm": question.limit_mm, "on_forecast_scale_mm": shown_mm, **answer}
            if question.initial_width_mm is None:
                warnings.append(
                    "a gauge measures change, and the limit is held against its own readings"
                    + f", moved by the resets to {shown_mm:.4g} mm" * bool(resets_mm[-1])
                    + "; give --initial-width unless they are true widths"
                )
        return GaugeForecast(facts, past, future)

    def _against(
        self,
        limits_mm: Floats,
        futures: Futures,
        middle_mm: NDArray[Any],
        by: date | None,
        warnings: list[str],
    ) -> tuple[Floats, dict[str, Any]]:
        """Return the chance of having passed the limit by each day, and the answer that `summary.json` holds."""
        daily, limit_mm = self.model.daily, limits_mm[-1]
        days = [iso_date(daily.days[-1] + day) for day in range(1, len(middle_mm) + 1)]
        if (asked := str(by or days[-1])) not in days:
            warnings.append(f"{asked} is outside its forecast, so the chance is given for {days[-1]}")
            asked = days[-1]
        over = daily.means >= limits_mm
        chances = limits.chance_by_day(middle_mm[None] if self.line else futures.width, limit_mm)
        answer = {
            "past_it_now": bool(over[-1]),
            "first_passed": iso_date(daily.days[over.argmax()]) if over.any() else None,
            "by": asked,
            "chance": round(chances[days.index(asked)], 3),
            **limits.crossing(chances, days),
            "trend": limits.crossing(limits.chance_by_day(futures.trend, limit_mm), days),
        }
        if over[-1]:
            chances[:] = answer["chance"] = 1.0
            answer |= dict.fromkeys(("likely_date", "earliest_date", "latest_date"), limits.ALREADY)
        elif self.line:  # one line has no spread
            chances[:] = np.nan
            answer |= dict.fromkeys(("chance", "earliest_date", "latest_date", "trend"))
        return chances, answer
