"""Waveforms in a workbook, whose sheets are read like delimited text."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from deckwave.errors import InputError
from deckwave.io.tables import workbooks
from deckwave.io.waveforms import channels, delimited, rows
from deckwave.records import Records

_BREAKS = re.compile(r'[\x00-\x1f"]')
_FILE_NAME = re.compile(r"\w\.[a-z]\w{1,6}$", re.I)
_FEWEST_ROWS = 16


def read(path: Path, channel: str | None, sample_rate_hz: float | None) -> Records:
    """Read one column as one record. Among several sheets of samples, a channel is `sheet/column`."""
    sheets = workbooks.sheets(path)
    if not sheets:
        raise InputError("the workbook is empty; copy or save it again")
    counts = {name: _rows_of_numbers(sheet) for name, sheet in sheets.items()}
    most = max(counts.values())
    names = [name for name, count in counts.items() if count >= min(most, _FEWEST_ROWS)]
    if len(names) == 1 or not most:
        return delimited.parse(_as_text(sheets[names[0]]), channel, sample_rate_hz)
    sheet, _, column = (channel or "").partition("/")
    name = names[channels.choose(names, [counts[name] for name in names], sheet or None)]
    try:
        found = delimited.parse(_as_text(sheets[name]), column or None, sample_rate_hz)
    except InputError as error:
        hint = f", as '{name}/heading'" if isinstance(error, channels.ChannelError) else ""
        raise InputError(f"sheet '{name}': {error}{hint}") from error.__cause__
    listed = tuple(f"{name}/{heading}" for heading in found.channels)
    return replace(found, channel=f"{name}/{found.channel}", channels=listed)


def holds_samples(sheets: Mapping[str, object]) -> bool:
    return any(_rows_of_numbers(sheet) >= _FEWEST_ROWS for sheet in sheets.values())


def _rows_of_numbers(sheet: Any) -> int:
    """Count the rows that are mostly numbers and, unlike a survey table's, name no file."""
    count = 0
    for _, cells in workbooks.rows(sheet):
        texts = [str(cell).strip() for cell in cells if type(cell) is not float and cell != ""]
        texts = [text for text in texts if rows.number(text.replace("\N{MINUS SIGN}", "-")) is None]
        if len(cells) - cells.count("") > 2 * len(texts) and not any(map(_FILE_NAME.search, texts)):
            count += 1
    return count


def _as_text(sheet: Any) -> bytes:
    """Return tab-separated lines that are numbered like the sheet's rows."""
    lines, previous = [], 0
    for line, cells in workbooks.rows(sheet):
        texts = (repr(cell) if type(cell) is float else _BREAKS.sub(" ", str(cell)) for cell in cells)
        lines.append("\n" * (line - previous - 1) + "\t".join(texts) + "\n")
        previous = line
    return "".join(lines).replace("\N{MINUS SIGN}", "-").encode(errors="replace")
