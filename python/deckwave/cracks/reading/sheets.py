"""Finding the table of dated rows in a logger's export or a hand-kept workbook, and its headings."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from deckwave.cracks.reading import headings
from deckwave.errors import InputError, first_few
from deckwave.io import files
from deckwave.io.tables import dates, workbooks
from deckwave.io.tables import table as tables
from deckwave.io.tables.table import Row, Table

HEAD_ROWS = 200
NUMBER = "[-+\u2212]?(?:[0-9][0-9.,' \u00a0\u202f\u2019]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"

_NUMBER = re.compile(NUMBER)
_HEADING_ROWS = 8
_PREAMBLE_DATES = 8  # more dated rows than this are readings, and not such as "Installed, 2024-01-05"
_NO_TABLE = (
    "has no table of dated readings near its top; it needs a column of dates, such as 2024-03-01, beside one "
    "of readings. If the dates are serial or epoch numbers, name their column with --time-column"
)


@dataclass(frozen=True)
class Sheet:
    """A table, what the rows under its headings add to each (such as a unit), and the text above it."""

    name: str
    table: Table
    details: list[list[str]]
    title: list[str]
    date_column: int
    notes: list[str]


def read(path: Path, sheet: str | None, time_column: str | None) -> list[Sheet]:
    """Return the file's tables. Of a workbook's, those with proper headings win over scratch sheets."""
    if path.suffix.lower() not in workbooks.SUFFIXES:
        return [_text_sheet(files.read_text(path, tables.MAX_TABLE_BYTES), time_column)]
    book = workbooks.sheets(path)
    names = [name for name in book if sheet is None or headings.same(name) == headings.same(sheet)]
    if sheet is not None and not names:
        raise InputError(f"has no sheet '{sheet}' with cells in it; give --sheet one of {quoted(book)}")
    found = [
        _sheet(name, tables.sheet_rows(book[name]), start, "", ends_whole=True)
        for name in names
        if (start := _start(list(islice(tables.sheet_rows(book[name]), HEAD_ROWS)), time_column))
    ]
    if not found:
        raise InputError(_NO_TABLE)
    headed = [one for one in found if headings.is_time(one.table.headings[one.date_column])] or found
    if passed := [one.name for one in found if all(one is not other for other in headed)]:
        for one in headed:
            one.notes.append(f"read sheet '{one.name}' and not {quoted(passed)}; --sheet picks another")
    return headed


def quoted(names: Iterable[str]) -> str:
    return first_few((f"'{name[:60]}'" for name in dict.fromkeys(names)), 24)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def _text_sheet(data: bytes, time_column: str | None) -> Sheet:
    data = data.removeprefix("\ufeff".encode())
    fits: list[tuple[tuple[int, bool], str, tuple[int, int]]] = []
    for separator in "\t;|, ":
        if separator == " " and not fits:  # a space inside a date and time separates nothing
            data = re.sub(rb"(?<=\d) (?=\d\d?:\d\d|[AP]M\b)", "\u00a0".encode(), data)
        head: list[Row] = []
        with suppress(InputError):  # the wrong separator trips over quotation marks
            head.extend(islice(tables.text_rows(data, separator), HEAD_ROWS))
        if (separator != " " or not fits) and (start := _start(head, time_column)):
            cells = head[start[0]][1]
            # A decimal comma also splits a row, but leaves other separators inside the cells.
            unsplit = sum(mark in cell for cell in cells for mark in "\t;|")
            fits.append(((-unsplit, len(cells) > 1), separator, start))
    if not fits:
        # Raises if it was a quotation mark left open that hid the table.
        list(islice(tables.text_rows(data, max(",;\t", key=data[:4096].decode("latin-1").count)), HEAD_ROWS))
        raise InputError(_NO_TABLE)
    _, separator, start = max(fits, key=lambda fit: fit[0])
    return _sheet("", tables.text_rows(data, separator), start, separator, ends_whole=data.endswith(b"\n"))


def _start(head: list[Row], time_column: str | None) -> tuple[int, int] | None:
    """Return the index of the first row of readings, and the column of its date."""
    named: set[int] = set()
    blocks: list[dict[int, list[int]]] = [{}]  # under each row of headings: the dated rows of each column
    for at, (_, row) in enumerate(head):
        cells = [cell.strip() for cell in row[: tables.MAX_TABLE_COLUMNS]]
        plain = list(map(headings.same, cells))
        if {"year", "month", "day"} <= set(plain) and not {"date", "time", "timestamp"} & set(plain):
            return (at + 1, plain.index("year")) if at + 1 < len(head) else None
        if dated := [c for c, cell in enumerate(cells) if dates.is_date(cell, numbers=c in named)]:
            # A date that stands alone is a title's, unless headings have announced it.
            if sum(map(bool, cells)) > 1 or named.intersection(dated):
                for c in dated:
                    blocks[-1].setdefault(c, []).append(at)
        elif sum(map(bool, cells)) > 1:
            wanted = headings.same(time_column or "")
            times = {
                c for c, cell in enumerate(cells) if cell and (headings.is_time(cell) or plain[c] == wanted)
            }
            if times and not any(row == above for _, above in head[:at]):
                named |= times
                blocks.append({})
        if any(len(rows) > _PREAMBLE_DATES for rows in blocks[-1].values()):
            break
    block = max(reversed(blocks), key=lambda block: max(map(len, block.values()), default=0))
    if not block:
        return None
    column = min(block, key=lambda c: (2 * len(block[c]) < max(map(len, block.values())), c not in named, c))
    rows = block[column]
    if column not in named:  # a lone dated row above the readings is then a title
        rows = [at for at in rows if at + 1 in rows] or rows
    return rows[0], column


def _sheet(
    name: str, rows: Iterator[Row], start: tuple[int, int], separator: str, *, ends_whole: bool
) -> Sheet:
    first, date_column = start
    head = list(islice(rows, first + 20))
    if _runs_across(head[first:]):
        across = tables.table_under(
            head[first], _body(chain(head[first + 1 :], rows), [], len(head[first][1]), True, []), separator
        )
        names = [" ".join(cells).strip() for cells in zip(*across.columns[:date_column], strict=True)]
        dated = zip(across.headings[date_column:], across.columns[date_column:], strict=True)
        turned = [
            (across.heading_line, cells)
            for cells in (["date", *names], *([day, *cells] for day, cells in dated))
        ]
        corner = (0, [" ".join(across.headings[:date_column])])
        return _sheet(
            name, iter([*head[:first], corner, *turned]), (first + 2, 0), separator, ends_whole=True
        )
    filled = {c for _, cells in head[first:] for c, cell in enumerate(cells) if cell.strip()}

    def score(at: int) -> float:
        cells = [cell for c, cell in enumerate(head[at][1]) if c in filled and cell.strip()]
        texts = [cell for cell in cells if not is_number(cell) and not headings.unit_named(cell)]
        timed = any(map(headings.is_time, head[at][1][date_column : date_column + 1]))
        if len(head[at][1]) < 2 or any(map(dates.is_date, cells)) or _is_readings(cells, whole=False):
            return 0
        return (
            len(set(texts))
            + any(map(headings.unit_named, cells)) / 2
            + (len(filled) if timed and len(cells) > 1 else 0)
        )

    above = range(first - 1, max(first - 1 - _HEADING_ROWS, -1), -1)
    at = max(above, key=score, default=-1)
    if head[0][1][0] == "TOA5" and first == 4:
        at = 1
    elif at >= 0 and not score(at):
        at = -1
    while first - 1 > at >= 0 and _is_readings(head[first - 1][1], whole=True):
        first -= 1  # readings whose date is missing or mistyped, to be reported as such
    line, written = head[at] if at >= 0 else (0, [])
    # Decimal commas in a comma-separated file give rows longer than the headings, which must be refused.
    strict = separator == "," and at >= 0
    width = len(written) if strict else max(len(cells) for _, cells in head[max(at, 0) :])
    width = max(width, date_column + 1)
    if separator == " " and at >= 0 and len(filled) != len(list(filter(None, written))):
        raise InputError(
            f"line {line}: spaces do not split headings and readings alike; separate them with commas"
        )

    def padded(cells: list[str]) -> list[str]:
        return [" ".join(cell.split()) for cell in cells[:width]] + [""] * (width - len(cells))

    under = [padded(cells) for _, cells in head[at + 1 : first]] if at >= 0 else []
    details = [
        [row[c] for row in under if headings.words(row[c]) and not is_number(row[c])] for c in range(width)
    ]
    names = _names(padded(written), padded(head[at - 1][1]) if at > 0 else [], details)
    notes: list[str] = []
    body = _body(chain(head[first:], rows), [cells for _, cells in head[:first]], width, ends_whole, notes)
    table = tables.table_under((line, names), body, separator)
    title = [" ".join(cells).strip() for _, cells in head[: at if at >= 0 else first]]
    return Sheet(name, table, details, title, date_column, notes)


def _runs_across(rows: list[Row]) -> bool:
    """Return whether the dates are the headings, over a row for each gauge."""
    counts = [sum(map(dates.is_date, cells[:50])) for _, cells in rows[:3]]
    return len(counts) > 1 and counts[0] > 1 and not any(counts[1:]) and not dates.is_date(rows[0][1][0])


def side_by_side(sheet: Sheet) -> list[Sheet]:
    """Split a sheet in which gauges have their own columns of dates."""
    table, starts = sheet.table, [sheet.date_column]
    for c, cells in enumerate(table.columns):
        first = [cell for cell in cells[:9] if cell.strip()]
        if (
            c > starts[-1]
            and len(set(first)) > 1
            and all(map(dates.is_date, first))
            and cells != table.columns[starts[-1]]
        ):
            between = (cell for column in table.columns[starts[-1] + 1 : c] for cell in column[:50])
            starts += [c] * any(map(is_number, between))
    return [
        replace(
            sheet,
            table=replace(table, headings=table.headings[left:right], columns=table.columns[left:right]),
            details=sheet.details[left:right],
            date_column=start - left,
            notes=list(sheet.notes),
        )
        for start, left, right in zip(starts, [0, *starts[1:]], [*starts[1:], None], strict=True)
    ]


def _is_readings(cells: list[str], *, whole: bool) -> bool:
    """Return whether a row is mostly numbers. Whole ones may be the gauges' names, so count only if asked."""
    filled = list(filter(None, map(str.strip, cells)))
    numbers = sum(is_number(cell) and (whole or not cell.isdigit()) for cell in filled)
    return 2 * numbers >= len(filled) and not any(map(headings.is_time, filled))


def _names(written: list[str], groups: list[str], details: list[list[str]]) -> list[str]:
    """Return a name for each column. A merged cell names only the first of the columns that it spans."""

    def spread(cells: list[str]) -> list[str]:
        return [str(cell) for cell in pd.Series(cells).replace("", None).ffill().fillna("")]

    given = list(filter(None, written))
    if len(set(given)) < len(given) and sum(bool(cell) and not is_number(cell) for cell in groups) > 1:
        written = [
            f"{group} {cell}".strip() if cell else ""
            for group, cell in zip(spread(groups), written, strict=True)
        ]
    return [
        cell or (f"{left} {detail[0]}".strip() if detail else f"column {c + 1}")
        for c, (cell, left, detail) in enumerate(zip(written, spread(written), details, strict=True))
    ]


def _body(
    rows: Iterator[Row], above: list[list[str]], width: int, ends_whole: bool, notes: list[str]
) -> Iterator[Row]:
    """Yield rows at full width, without the headings that joined downloads repeat or a last row cut short."""
    repeats = {tuple(cells) for cells in above}
    starts = {cells[0] for cells in above}
    line, cells = next(rows)
    for following in rows:
        if cells[0] not in starts or tuple(cells) not in repeats:
            yield line, cells if len(cells) >= width else cells + [""] * (width - len(cells))
        was_whole = len(cells) >= width
        line, cells = following
        if not was_whole:
            ends_whole = True  # short rows are this file's habit
    if len(cells) < width and not ends_whole:
        notes.append(f"left out line {line}, where the file is cut short")
    else:
        yield line, cells + [""] * (width - len(cells))
