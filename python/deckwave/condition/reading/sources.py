"""Any inventory file as cells: the choice of format, and of a workbook's sheet."""

import re
from functools import partial
from itertools import islice
from pathlib import Path

from deckwave.condition.reading import federal, headings, snbi
from deckwave.condition.reading.cells import MISSING, QUOTES, SPACE, Cells, encode, frame
from deckwave.errors import InputError, first_few
from deckwave.io.tables import table as tables
from deckwave.io.tables import workbooks

_UNIT = re.compile(r"[(\[]?(sq\.? ?)?(ft|feet|[cmk]?m|sf)[.2²]?[)\]]?", re.I)
_MEASURE = re.compile(r"([\d.,]+) ?(%|'|(?:sq\.? ?)?(?:ft|feet|[cmk]?m|sf)[.2²]?)")
_NO_HEADINGS = (
    "is no bridge inventory: no row has headings such as 'bridge id', 'year' and 'deck rating'; "
    "name the columns with --id-column and --rating-column"
)


def load(path: Path, options: headings.Options) -> Cells:
    score, notes = partial(headings.score, options=options), list[str]()
    if path.suffix.lower() == ".json":
        return snbi.load(path)
    if path.suffix.lower() in workbooks.SUFFIXES:
        table = _sheet(path, score, options.sheet, notes)
    elif cells := federal.load(path, options):
        return cells
    else:
        table = tables.read_table(path, score)
    if table is None:
        raise InputError(_NO_HEADINGS)
    _take_units(table)
    padding, columns = SPACE + QUOTES * headings.is_federal(table.headings), {}
    for heading, column in zip(table.headings, table.columns, strict=True):
        if heading in columns and headings.named(heading)[0]:
            raise InputError(f"line {table.heading_line}: two columns are headed '{heading}'; rename one")
        if heading:
            columns[heading + " 2" * (heading in columns)] = encode(column, padding)
    return Cells(frame(columns, table.lines), table.separator, notes=notes)


def _take_units(table: tables.Table) -> None:
    """Move units into the headings, from a row under them or from every cell, or feet would pass for metres."""
    first = [column[0].strip() for column in table.columns if column]
    if any(map(_UNIT.fullmatch, first)) and not any(
        re.fullmatch(r"[\d.,]+|[A-Ea-e]", cell) for cell in first
    ):
        del table.lines[0]
        for place, unit in enumerate(first):
            del table.columns[place][0]
            if _UNIT.fullmatch(unit):
                _add_unit(table, place, unit.strip("()[]"))
    for place, column in enumerate(table.columns):
        if headings.named(table.headings[place])[0] in ("bridge_id", "name"):
            continue
        cells = (_MEASURE.fullmatch(cell.strip()) for cell in column if cell.strip().lower() not in MISSING)
        if (one := next(cells, None)) and all(other and other[2] == one[2] for other in cells):
            column[:] = [cell.strip().removesuffix(one[2]) for cell in column]
            _add_unit(table, place, "ft" if one[2] == "'" else one[2])


def _add_unit(table: tables.Table, place: int, unit: str) -> None:
    if not f" {headings.words(table.headings[place])}".endswith(f" {headings.words(unit)}"):
        table.headings[place] += f" ({unit})"


def _sheet(
    path: Path, score: tables.HeadingScore, wanted: str | None, notes: list[str]
) -> tables.Table | None:
    sheets = workbooks.sheets(path)
    names = [name for name in sheets if wanted is None or name.strip().lower() == wanted.strip().lower()]
    if wanted is not None and not names:
        raise InputError(f"has no sheet '{wanted}', only {first_few(sheets, 12)}; check --sheet")
    scores = {
        name: [
            score(cells[: tables.MAX_TABLE_COLUMNS])
            for _, cells in islice(tables.sheet_rows(sheets[name]), tables.MAX_TITLE_LINES)
        ]
        for name in names
    }
    top = max((value for values in scores.values() for value in values), default=0)
    if not top:
        return None
    best = [name for name in names if top in scores[name]]
    if len(best) > 1:
        raise InputError(
            f"sheets '{best[0]}' and '{best[1]}' both hold such a table; choose one with --sheet"
        )
    if len(names) > 1:
        notes.append(f"only the sheet '{best[0]}' was read; choose another with --sheet")
    rows = islice(tables.sheet_rows(sheets[best[0]]), scores[best[0]].index(top), None)
    return tables.table_under(next(rows), rows, "")
