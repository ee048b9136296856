"""Joining each gauge to the temperature and the other drivers that go with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from deckwave.cracks.gauges import Gauge
from deckwave.cracks.reading import choosing, screening
from deckwave.cracks.reading.columns import Column, Columns
from deckwave.errors import InputError
from deckwave.io.tables.headings import quoted, same
from deckwave.notices import Notice


def offer(every: Sequence[Column]) -> str:
    return quoted([*(c.heading for c in every), *(c.group for c in every if c.group)]) or "no other columns"


@dataclass
class Causes:
    """The temperatures and other drivers on offer. Each is screened once, however many gauges share it."""

    tables: list[Columns]
    weather: list[Columns]
    temperature: str | None
    drivers: list[str]
    _screened: dict[tuple[Column, bool], tuple[pd.Series, list[Notice]]] = field(default_factory=dict)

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
        elif same(self.temperature) == "none":
            self._temperatures = []
        else:
            self._temperatures = self._named(self.temperature, "--temperature", other, own)

    @staticmethod
    def _named(name: str, flag: str, first: list[Column], second: list[Column]) -> list[Column]:
        if found := choosing.named(first, name) or choosing.named(second, name):
            return found
        raise InputError(f"has no column '{name}'; give {flag} one of {offer(first + second)}")

    def added(self, gauge: Gauge, column: Column, neighbours: list[Column], table: Columns) -> Gauge:
        notices, temperature_c, drivers = list(gauge.notices), None, {}
        offered = sorted(self._temperatures, key=lambda c: c.sheet is not column.sheet)
        for one in choosing.temperatures(column, neighbours, offered):
            name = one.heading if one.group in ("", column.group) else one.group
            series, said = self._series(one, table, gauge, is_temperature=True)
            notices += [notice.about(f"temperature '{name}'") for notice in said]
            if len(series):
                temperature_c = series.rename("temperature_c")
                if len(offered) > 1:
                    sentence = f"used temperature '{name}'; --temperature picks another"
                    notices.append(Notice(sentence, "temperature_chosen", name=name))
                break
        for name, found in self._drivers.items():
            one = min(found, key=lambda c: (c.group != column.group, c.sheet is not column.sheet))
            series, said = self._series(one, table, gauge, is_temperature=False)
            notices += [notice.about(f"driver '{name}'") for notice in said]
            if len(series):
                drivers[name] = series.rename(name)
        return replace(gauge, temperature_c=temperature_c, drivers=drivers, notices=tuple(notices))

    def _series(
        self, column: Column, table: Columns, gauge: Gauge, *, is_temperature: bool
    ) -> tuple[pd.Series, list[Notice]]:
        """Return a temperature or driver on the gauge's clock, empty if it is of no use, and notices of it."""
        if (column, is_temperature) not in self._screened:
            readings = screening.temperature(column) if is_temperature else screening.numbers(column)
            series = readings.series("")
            if readings.problem:
                series = series.iloc[:0]
                readings.notices.append(Notice(f"not used ({readings.problem})", "driver_unusable"))
            self._screened[column, is_temperature] = series, readings.notices
        series, screened = self._screened[column, is_temperature]
        notices = [*([] if column.sheet is table.sheet else column.sheet.notices), *screened]
        offset_s = next(one.offset_s for one in self.tables + self.weather if one.sheet is column.sheet)
        if math.isnan(offset_s) != math.isnan(table.offset_s):
            sentence = (
                "only one file states its zone, so both are taken to keep one clock; if not, give --timezone"
            )
            notices.append(Notice(sentence, "zone_assumed"))
        elif abs(shift_s := table.offset_s - offset_s) > 0:
            series = series.set_axis(series.index + pd.Timedelta(seconds=shift_s))
        day, times = pd.Timedelta(days=1), gauge.width_mm.index
        if len(series) and (series.index[0] > times[-1] + day or series.index[-1] < times[0] - day):
            span = f"{series.index[0]:%Y-%m-%d} to {series.index[-1]:%Y-%m-%d}"
            notices.append(
                Notice(f"not used (it covers {span}, and none of the gauge's readings)", "driver_other_dates")
            )
            series = series.iloc[:0]
        return series, notices
