"""A panel for each gauge: readings, corrected trend, steps, band and limit."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from deckwave.cracks.results.forecast import GaugeForecast
from deckwave.cracks.results.wording import growth_sentence, limit_sentence
from deckwave.plots import BLUE, GREY, ORANGE, new_figure

_EVENT_LINES = {"step": "-", "reset": "--", "change of rate": ":"}


def _panel(axes: Axes, gauge: GaugeForecast) -> None:
    facts, past, future = gauge.facts, gauge.past, gauge.future
    size = 2.5 if len(past) > 150 else 5
    axes.plot(past["width_mm"], ".", color="#a8a8a8", markersize=size, label="readings, daily mean")
    axes.plot(
        past["corrected_mm"], ".", color=BLUE, markersize=size, alpha=0.5, label="less temperature and season"
    )
    # No line is drawn across a gap.
    apart = past.index.to_series().diff()
    gaps = past.index[apart > max(10 * apart.median(), pd.Timedelta(days=14))] - pd.Timedelta(days=1)
    axes.plot(
        past["trend_mm"].reindex(past.index.union(gaps)), color=GREY, linewidth=1.4, label="corrected trend"
    )
    axes.fill_between(
        future.index,
        future["lower_mm"],
        future["upper_mm"],
        color=BLUE,
        alpha=0.18,
        linewidth=0,
        label="90% band",
    )
    axes.plot(future["width_mm"], color=BLUE, linewidth=1.6, label="forecast")
    for event in (*facts["steps"], *facts["rate_changes"]):
        kind = event.get("kind", "change of rate")
        axes.axvline(
            pd.Timestamp(event["date"]),
            color="#7b3294",
            linestyle=_EVENT_LINES[kind],
            linewidth=0.9,
            label=kind,
        )
    title = textwrap.fill(f"{facts['gauge'][:50]}, {growth_sentence(facts)}", 135)
    if limit := facts.get("limit"):
        # A far limit would flatten the readings, so it is drawn only within reach of them.
        low, high = axes.get_ylim()
        if abs(limit["on_forecast_scale_mm"] - (low + high) / 2) < 3 * (high - low):
            axes.axhline(limit["on_forecast_scale_mm"], color=ORANGE, linewidth=1.4, label="limit")
        title += "\n" + textwrap.fill(limit_sentence(limit), 135)
    axes.set_title(title, fontsize=9.5, loc="left", parse_math=False)
    axes.set_ylabel("mm")
    axes.xaxis.set_major_locator(locator := AutoDateLocator())  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    axes.grid(alpha=0.25)


def draw(gauges: Sequence[GaugeForecast]) -> Figure:
    figure = new_figure(11, 1.4 + 3 * len(gauges))
    keys: dict[str, Any] = {}
    for axes, gauge in zip(figure.subplots(len(gauges), squeeze=False)[:, 0], gauges, strict=True):
        _panel(axes, gauge)
        handles, labels = axes.get_legend_handles_labels()
        keys.update(zip(labels, handles, strict=True))
    figure.legend(
        list(keys.values()),
        list(keys),
        loc="outside lower center",
        ncols=5,
        fontsize=9,
        frameon=False,
        markerscale=2,
    )
    return figure
