"""Joining each gauge to the temperature and the other drivers that go with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from deckwave.cracks.gauges import Gauge
from deckwave.cracks.reading import choosing, headings, screening
from deckwave.cracks.reading.columns import Column, Columns
from deckwave.cracks.reading.sheets import quoted
from deckwave.errors import InputError


def offer(every: Sequence[Column]) -> str:
    return quoted([*(c.heading for c in every), *(c.group for c in every if c.group)]) or "no other columns"


@dataclass
class Causes:
    """The temperatures and other drivers on offer. Each is screened once, however many gauges share it."""

    tables: list[Columns]
    weather: list[Columns]
    temperature: str | None
    drivers: list[str]
    _screened: dict[tuple[Column, bool], tuple[pd.Series, list[str]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        own, other = ([c for table in tables for c in table.all] for tables in (self.tables, self.weather))
        self._drivers = {name: self._named(name, "--driver", own, other) for name in self.drivers}
        if self.temperature is None:
            self._temperatures = [c for c in (other if self.weather else own) if c.kind == "temperature"]
            if self.weather and not self._temperatures and not self.drivers:
                raise InputError(
                    f"its temperature file has no clear temperature; give --temperature one of {offer(other)}"
                )
            self._temperatures = self._temperatures or [c for c in own if c.kind == "temperature"]
        elif headings.same(self.temperature) == "none":
            self._temperatures = []
        else:
            self._temperatures = self._named(self.temperature, "--temperature", other, own)

    @staticmethod
    def _named(name: str, flag: str, first: list[Column], second: list[Column]) -> list[Column]:
        if found := choosing.named(first, name) or choosing.named(second, name):
            return found
        raise InputError(f"has no column '{name}'; give {flag} one of {offer(first + second)}")

    def added(self, gauge: Gauge, column: Column, neighbours: list[Column], table: Columns) -> Gauge:
        notes, temperature_c, drivers = list(gauge.notes), None, {}
        offered = sorted(self._temperatures, key=lambda c: c.sheet is not column.sheet)
        for one in choosing.temperatures(column, neighbours, offered):
            name = one.heading if one.group in ("", column.group) else one.group
            series, said = self._series(one, table, gauge, heat=True)
            notes += [f"temperature '{name}': {note}" for note in said]
            if len(series):
                temperature_c = series.rename("temperature_c")
                notes += [f"used temperature '{name}'; --temperature picks another"] * (len(offered) > 1)
                break
        for name, found in self._drivers.items():
            one = min(found, key=lambda c: (c.group != column.group, c.sheet is not column.sheet))
            series, said = self._series(one, table, gauge, heat=False)
            notes += [f"driver '{name}': {note}" for note in said]
            if len(series):
                drivers[name] = series.rename(name)
        return replace(gauge, temperature_c=temperature_c, drivers=drivers, notes=tuple(notes))

    def _series(
        self, column: Column, table: Columns, gauge: Gauge, *, heat: bool
    ) -> tuple[pd.Series, list[str]]:
        """Return a cause on the gauge's clock, empty if it is of no use, and notes on it."""
        if (column, heat) not in self._screened:
            readings = screening.temperature(column) if heat else screening.numbers(column)
            series = readings.series("")
            problem = [f"not used ({readings.problem})"] * bool(readings.problem)
            self._screened[column, heat] = series.iloc[: 0 if problem else None], readings.notes + problem
        series, notes = self._screened[column, heat]
        offset_s = next(one.offset_s for one in self.tables + self.weather if one.sheet is column.sheet)
        if column.sheet is not table.sheet:
            notes = column.sheet.notes + notes
        if math.isnan(offset_s) != math.isnan(table.offset_s):
            notes = [
                *notes,
                "only one file states its zone, so both are taken to keep one clock; if not, give --timezone",
            ]
        elif abs(shift_s := table.offset_s - offset_s) > 0:
            series = series.set_axis(series.index + pd.Timedelta(seconds=shift_s))
        day, times = pd.Timedelta(days=1), gauge.width_mm.index
        if len(series) and (series.index[0] > times[-1] + day or series.index[-1] < times[0] - day):
            span = f"{series.index[0]:%Y-%m-%d} to {series.index[-1]:%Y-%m-%d}"
            return series.iloc[:0], [*notes, f"not used (it covers {span}, and none of the gauge's readings)"]
        return series, notes
