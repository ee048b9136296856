"""Tables as people keep them: CSV with any separator and decimal mark, or Excel, under any title."""

import csv
import io
import math
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deckwave.errors import InputError
from deckwave.io import files
from deckwave.io.tables import workbooks

MAX_TABLE_BYTES = 256 << 20
MAX_TABLE_COLUMNS = 1024
MAX_TABLE_CELLS = 1 << 26
MAX_TABLE_LINE = 1 << 20
MAX_TITLE_LINES = 100

Row = tuple[int, list[str]]
# How much a row looks like the headings that the caller expects; 0 for not at all.
HeadingScore = Callable[[list[str]], int]

_PLAIN = re.compile(r"[-+]?(?:\d+\.?|\d*\.\d+)(?:e[-+]?\d+)?", re.I | re.A)
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([., '’\u00a0\u202f])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")  # noqa: RUF001
_MARKS = {mark: re.compile(rf"^(?!{_EITHER.pattern}$)[-+]?\d*[{mark}]\d+(?:[eE].*)?$", re.M) for mark in ".,"}
_NOT_PLAIN = re.compile(r"[^-+0-9.eE\n]")
_BATCH_ROWS = 256
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


@dataclass(frozen=True)
class Table:
    """Cells as untouched text, a list for each column, and the line of each row that is not blank."""

    headings: list[str]
    heading_line: int
    columns: list[list[str]]
    lines: MutableSequence[int]
    separator: str  # empty for a workbook

    def error(self, row: int, column: int, cause: str) -> InputError:
        """Return an error that names a cell's line, text and heading."""
        cell = self.columns[column][row].strip()[:40]
        return InputError(f"line {self.lines[row]}: '{cell}' under '{self.headings[column]}' {cause}")

    def numbers(self, columns: Iterable[int]) -> dict[int, NDArray[np.float64]]:
        """Return columns as numbers, NaN where blank.

        The columns are read together, because `0,3` in one settles what `1,200` means in another.
        """
        texts = {
            column: "\n".join(map(str.strip, self.columns[column])).replace("\N{MINUS SIGN}", "-")
            for column in columns
        }
        marks = {
            mark
            for mark, clear in _MARKS.items()
            for text in texts.values()
            if mark in text and clear.search(text)
        }
        if not self.separator and marks == {","}:
            grouping = ""  # in a workbook, `1.234` may then be a number, or text with a thousands point
        elif not self.separator or (not marks and self.separator != ";"):
            marks.add(".")
            grouping = "" if len(marks) > 1 or self.separator == "\t" else ","
        else:
            grouping = {".": ",", ",": "."}.get("".join(marks), "")
        return {column: self._column(column, text, marks, grouping) for column, text in texts.items()}

    def _column(self, column: int, text: str, marks: set[str], grouping: str) -> NDArray[np.float64]:
        cells = self.columns[column]
        if ("." in marks or "." not in text) and not _NOT_PLAIN.search(text):
            with suppress(ValueError):
                plain = np.fromiter((float(cell or "nan") for cell in cells), np.float64, len(cells))
                if not np.isinf(plain).any():
                    return plain
        values = dict.fromkeys(cells, math.nan)
        for cell in values:
            try:
                values[cell] = _number(cell, marks, grouping)
            except ValueError as error:
                raise self.error(cells.index(cell), column, str(error)) from None
        return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))


def _number(cell: str, marks: set[str], grouping: str) -> float:
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    if text.lower() in _MISSING:
        return math.nan
    if _EITHER.fullmatch(text) and text[-4] not in marks:
        if text[-4] != grouping:
            raise ValueError("could have decimals or thousands; write it without thousands separators")
        text = text.replace(grouping, "")
    elif not _EITHER.fullmatch(text) and (match := _GROUPED.fullmatch(text)):
        text = f"{match[1].replace(match[2], '')}.{match[3] or 0}"
    text = text.replace(",", ".")
    if not _PLAIN.fullmatch(text) or not math.isfinite(float(text)):
        raise ValueError("is not a number; write a plain number, or leave the cell empty")
    return float(text)


def read_table(path: Path, score: HeadingScore) -> Table | None:
    """Return the table under the row that scores best as headings, or None if no row scores."""
    if path.suffix.lower() in workbooks.SUFFIXES:
        sheets = workbooks.sheets(path)
        scores = {name: _best(_head(sheet_rows(sheet)), score)[0] for name, sheet in sheets.items()}
        best = [name for name, value in scores.items() if value and value == max(scores.values())]
        if len(best) > 1:
            raise InputError(f"sheets '{best[0]}' and '{best[1]}' both hold such a table; keep one in a file")
        return _table(sheet_rows(sheets[best[0]]), score, "") if best else None
    data = files.read_text(path, MAX_TABLE_BYTES)
    head = data[: 1 << 18].decode(errors="replace").splitlines()[:MAX_TITLE_LINES]
    fits = {mark: _best(_loose_rows(head, mark), score)[0] for mark in ",;\t|"}
    separator = max(fits, key=lambda mark: (fits[mark], sum(mark in line for line in head[:2]) > 1))
    return _table(text_rows(data, separator), score, separator) if fits[separator] else None


def head_rows(path: Path) -> Iterator[list[list[str]]]:
    """Yield the first rows of a text file as each separator would split them, without reading the rest."""
    files.check_file(path)
    with path.open("rb") as stream:
        data = stream.read(1 << 14)
    # The cut may fall inside a character; only the shape of the rows matters here.
    head = data.replace(b"\0", b"").decode("ascii", errors="ignore").splitlines()[:MAX_TITLE_LINES]
    for separator in ",;\t|":
        yield [cells for _, cells in _loose_rows(head, separator)]


def _loose_rows(lines: list[str], separator: str) -> list[Row]:
    return [(0, [cell.strip(' "') for cell in line.split(separator)]) for line in lines]


def _best(rows: list[Row], score: HeadingScore) -> tuple[int, int]:
    """Return the best score among the first rows, and the index of the first row that has it."""
    scores = [score(cells[:MAX_TABLE_COLUMNS]) for _, cells in rows[:MAX_TITLE_LINES]] or [0]
    return max(scores), scores.index(max(scores))


def _head(rows: Iterator[Row]) -> list[Row]:
    return list(islice(rows, MAX_TITLE_LINES))


def text_rows(data: bytes, separator: str) -> Iterator[Row]:
    """Yield the rows of UTF-8 text that are not blank."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    # Strict, or a quotation mark left open would swallow every row after it.
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; check its quotation marks") from error


def _lines(text: io.TextIOWrapper) -> Iterator[str]:
    for line in iter(partial(text.readline, MAX_TABLE_LINE + 1), ""):
        if len(line) > MAX_TABLE_LINE:
            raise InputError(f"has a line longer than the limit of {MAX_TABLE_LINE:,} characters; shorten it")
        yield line


def _table(rows: Iterator[Row], score: HeadingScore, separator: str) -> Table | None:
    head = _head(rows)
    best, start = _best(head, score)
    if not best:
        return None
    return table_under(head[start], chain(head[start + 1 :], rows), separator)


def table_under(heading_row: Row, rows: Iterable[Row], separator: str) -> Table:
    """Return `rows` as a table, for a caller that has found the headings itself."""
    heading_line, headings = heading_row
    width = len(headings)
    if width > MAX_TABLE_COLUMNS:
        raise InputError(f"line {heading_line}: has more columns than the limit of {MAX_TABLE_COLUMNS:,}")
    table = Table(
        [cell.strip() for cell in headings], heading_line, [[] for _ in headings], array("q"), separator
    )
    batch: list[list[str]] = []
    shared: list[dict[str, str]] = [{} for _ in headings]
    short_rows = last_short_line = last_short_width = 0
    for line, cells in rows:
        if cells == headings or (cells[0][:2] == "# " and _is_remark(cells, width)):
            continue
        if len(cells) < width:
            short_rows, last_short_line, last_short_width = short_rows + 1, line, len(cells)
            cells = cells + [""] * (width - len(cells))
        elif len(cells) > width and any(map(str.strip, cells[width:])):
            raise InputError(
                f"line {line}: has {len(cells)} cells under {width} headings; "
                f"quote any cell that holds a {separator!r}"
            )
        table.lines.append(line)
        batch.append(cells)
        if len(batch) == _BATCH_ROWS:
            _store(batch, table, shared)
    _store(batch, table, shared)
    if len(table.lines) > 2 and short_rows == 1 and last_short_line == table.lines[-1]:
        raise InputError(
            f"line {last_short_line}: has {last_short_width} of {width} cells, so the table looks truncated; "
            "complete the row or remove it"
        )
    return table


def _store(batch: list[list[str]], table: Table, shared: list[dict[str, str]]) -> None:
    """Move rows into the table's columns. Cells that repeat share one string, which most of a long table's do."""
    if len(table.columns) * len(table.lines) > MAX_TABLE_CELLS:
        raise InputError(f"has more cells than the limit of {MAX_TABLE_CELLS:,}; split the table")
    for column, seen, cells in zip(table.columns, shared, zip(*batch, strict=False), strict=False):
        column.extend(map(seen.setdefault, cells, cells))
        if len(seen) > 1 << 13:
            seen.clear()
    batch.clear()


def _is_remark(cells: list[str], width: int) -> bool:
    return cells[0].startswith("# ") and (len(cells) != width or not any(cells[1:]))


def sheet_rows(sheet: Any) -> Iterator[Row]:
    """Yield a sheet's rows that are not blank, as text."""
    for line, values in workbooks.rows(sheet):
        if any(map(str.strip, cells := list(map(workbooks.text, values)))):
            yield line, cells
