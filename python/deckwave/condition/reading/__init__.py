"""Bridge inventories and tables of inspections, joined by bridge and year."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from deckwave.condition.inventory import Inventory
from deckwave.condition.reading import ratings, sources
from deckwave.condition.reading.headings import Options
from deckwave.condition.reading.joining import Joiner
from deckwave.errors import InputError
from deckwave.io import archives, files
from deckwave.io.tables import dates

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def as_inventory(given: Inventory | Paths) -> Inventory:
    return given if isinstance(given, Inventory) else read(given)


def read(
    paths: Paths,
    *,
    year: int | None = None,
    rating_column: str | None = None,
    id_column: str | None = None,
    ignore: Sequence[str] = (),
    sheet: str | None = None,
    date_order: str | None = None,
) -> Inventory:
    """Read files, folders or zips of inventories and inspections. A file that cannot be read goes to `errors`.

    Args:
        year: of a file whose rows state none. Among several files, only of those whose names state none either.
        rating_column: the heading of the deck ratings, 0 to 9 or A to E.
        id_column: the heading that names the bridge.
        ignore: headings to leave out.
        sheet: the one sheet of a workbook to read.
        date_order: dmy, mdy or ymd, where the dates do not settle it.

    >>> _ = Path("decks.csv").write_text("Bridge,Year,Deck rating\\nB1,2020,7\\nB1,2022,6\\n")
    >>> dw.condition.read("decks.csv").rows
      bridge_id  year  deck
    0        B1  2020   7.0
    1        B1  2022   6.0
    """
    if isinstance(paths, pd.DataFrame):
        raise InputError("needs files' paths, not a DataFrame; save it with to_csv first")
    given = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not given:
        raise InputError("no files were given; name an inventory or a table of inspections")
    if year is not None and year not in dates.YEARS:
        raise InputError(f"--year {year} is not a year; give four digits, such as 2022")
    ignored = (ignore,) if isinstance(ignore, str) else tuple(ignore)
    options = Options(year, rating_column, id_column, ignored, sheet, dates.order_named(date_order))
    joiner, errors = Joiner(), []

    def add(path: Path, is_alone: bool) -> None:
        with files.naming(path):
            if path.suffix.lower() != ".zip" or archives.split(path):
                with archives.unpacked(path) as plain:
                    cells = sources.load(plain, options)
                joiner.add(path, ratings.rate(cells, path, options, is_alone))
                return
            if not (members := archives.members(path)):
                raise InputError("holds no files; zip them again")
        inside = [path / member for member in members]
        errors.extend(files.each_file(inside, lambda member: add(member, is_alone and len(inside) == 1))[1])

    is_alone = len(given) == 1 and not os.path.isdir(given[0])  # noqa: PTH112  (Path.is_dir can raise)
    failures = files.each_file(given, lambda path: add(path, is_alone))[1]
    return joiner.finish(tuple(given), (*failures, *errors))
