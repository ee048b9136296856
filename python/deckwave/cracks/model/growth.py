"""What a gauge's past shows: whether the crack grows, how fast, and what else happened to it."""

from __future__ import annotations

from typing import Any

import numpy as np

from deckwave.cracks.gauges import Gauge
from deckwave.cracks.model import priors
from deckwave.cracks.model.daily import DAYS_PER_YEAR, iso_date
from deckwave.cracks.model.events import MAX_EVENTS, STRAY
from deckwave.cracks.model.kalman import Floats
from deckwave.cracks.model.statespace import StateSpace
from deckwave.errors import first_few

GROWING, STEPPING, SLOWED, CLOSING = "growing", "opening in steps", "grew, and has slowed", "closing"
UNTOLD, STEADY = "too early to tell", "no growth shown"
_RECENT_DAYS = 30


def _interval(draws: Floats) -> list[float]:
    return [float(f"{bound:.4g}") for bound in np.quantile(draws, [0.025, 0.975])]


def _verdict(model: StateSpace, overall: Floats, mean: Floats, latest: Floats) -> str:
    moves_mm = np.array([step.size_mm for step in model.steps if not step.is_reset])
    if _interval(latest)[0] > 0 or (_interval(mean)[0] > 0 and np.mean(latest > 0) > 0.7):
        return GROWING
    stepped_mm_per_year = moves_mm.sum() * DAYS_PER_YEAR / len(model.span)
    if (moves_mm > 0).sum() > 1 and moves_mm.sum() > 0.5 * np.abs(
        moves_mm
    ).sum() > 0 > -stepped_mm_per_year - np.median(mean):
        return STEPPING
    # A rise that ends within the first year may be a season.
    if _interval(mean)[0] > 0 or (len(model.span) >= DAYS_PER_YEAR and _interval(overall)[0] > 0):
        return SLOWED
    if max(_interval(rate)[1] for rate in (overall, mean, latest)) < 0:
        return CLOSING
    return UNTOLD if len(model.span) < DAYS_PER_YEAR else STEADY


def describe(gauge: Gauge, model: StateSpace) -> dict[str, Any]:
    """Return the facts of the past, as `summary.json` holds them."""
    overall, mean, latest = model.rates_mm_per_year()
    verdict, coefficients_mm = _verdict(model, overall, mean, latest), model.coefficients_mm
    rate, changes = coefficients_mm[priors.GROWTH], []
    for event in model.rate_changes:
        before, rate = rate, rate + coefficients_mm[event.column]
        changes.append(
            {
                "date": iso_date(event.day),
                "from_mm_per_year": round(before, 4),
                "to_mm_per_year": round(rate, 4),
            }
        )
    return {
        "verdict": verdict,
        "growth_mm_per_year": float(f"{np.median(mean):.4g}"),
        "growth_interval_mm_per_year": _interval(mean),
        "latest_growth_mm_per_year": float(f"{np.median(latest):.4g}"),
        "latest_growth_interval_mm_per_year": _interval(latest),
        "readings": len(gauge.width_mm),
        "first_date": iso_date(model.span[0]),
        "last_date": iso_date(model.span[-1]),
        "days_read": len(model.daily.days),
        "steps": [
            {
                "date": iso_date(step.day),
                "size_mm": round(step.size_mm, 4),
                "kind": "reset" if step.is_reset else "step",
            }
            for step in model.steps
        ],
        "rate_changes": changes,
        "stray_days": sorted(iso_date(event.day) for event in model.events if event.kind == STRAY),
        "mm_per_unit_of_driver": {
            name: float(f"{coefficients_mm[priors.driver_columns(index)][0]:.4g}")
            for index, name in enumerate(model.drivers)
        },
        "annual_amplitude_mm": round(float(np.hypot(*coefficients_mm[priors.ANNUAL])), 4),
        "daily_amplitude_mm": round(model.daily.cycle_amplitude, 4),
        "warnings": [*gauge.notes, *_cautions(gauge, model, verdict), *_about_events(model, verdict)],
    }


def _cautions(gauge: Gauge, model: StateSpace, verdict: str) -> list[str]:
    cautions = []
    if len(model.span) < DAYS_PER_YEAR:
        cautions.append(
            f"with {len(model.span)} days of data, under a year, slow growth cannot be told from season"
            + "; this crack opens faster than an ordinary season would explain" * (verdict == GROWING)
        )
    if gauge.temperature_c is None:
        cautions.append(
            "has no temperature, so weather counts as movement; give --temperature or --temperature-file"
        )
    for name, series in {priors.TEMPERATURE: gauge.temperature_c, **gauge.drivers}.items():
        if series is not None and name not in model.drivers:
            cautions.append(
                f"{name} is not used: it never changes, or was read on too few of the gauge's days"
            )
        elif (
            series is not None
            and (unread := ~model.drivers[name].is_read[model.daily.days - model.span[0]]).mean() > 0.1
        ):
            cautions.append(
                f"{name} is missing on {unread.sum():,} of {len(unread):,} days read, which count for less"
            )
    return cautions


def _about_events(model: StateSpace, verdict: str) -> list[str]:
    cautions = [
        f"--reset {iso_date(day)} is not used: the gauge was not read both before and after it"
        for day in model.resets_outside
    ]
    if model.rate_changes and verdict == GROWING:
        last = model.rate_changes[-1]
        if model.coefficients_mm[last.column] > 0:
            cautions.append(
                f"sped up around {iso_date(last.day)}; if it keeps speeding up, it will outrun the forecast"
            )
    if strays := sorted(iso_date(event.day) for event in model.events if event.kind == STRAY):
        cautions.append(
            f"the fit leaves out days that stand apart from their neighbours: {first_few(strays)}"
        )
    if closings := [iso_date(step.day) for step in model.steps if step.size_mm < 0 and not step.is_reset]:
        cautions.append(
            f"closed suddenly on {first_few(closings)}; if the gauge was moved, give --reset, "
            "or the crack is wider than shown"
        )
    for step in model.steps:
        what = f"{step.size_mm:+.3g} mm on {iso_date(step.day)}"
        if step.is_reset:
            cautions.append(f"the jump of {what} is taken as a reset of the gauge, not as movement")
        elif step.day == model.span[-1]:
            cautions.append(
                f"the last reading jumps by {what}, and the forecast starts from it; read the gauge again"
            )
        elif step.size_mm > 0 and (step.day > model.span[-1] - _RECENT_DAYS or step.size_mm > 1):
            cautions.append(
                f"opened suddenly, by {what}; inspect it or, if the gauge was moved, give --reset"
            )
    if len(model.events) >= MAX_EVENTS:
        cautions.append(
            f"is erratic: the search for steps stopped at {MAX_EVENTS}; check the gauge and its fixings"
        )
    return cautions
