"""Finding the folders of an archive, and the survey tables and record files in each."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from deckwave.batch.job import Job
from deckwave.batch.results import MARKER_FILE
from deckwave.echo.export.scan_files import holds_a_scan
from deckwave.echo.survey.folders import sort_out
from deckwave.echo.survey.placement import in_natural_order
from deckwave.echo.survey.reading import TABLE_NAMES, folder_listing
from deckwave.echo.survey.table import is_table
from deckwave.errors import InputError
from deckwave.io.files import HIDDEN, naming
from deckwave.io.results import result_files
from deckwave.io.tables import workbooks
from deckwave.io.waveforms.registry import TEXT_SUFFIXES, records_in_zip

_TABLE_SUFFIXES = (*TEXT_SUFFIXES, *workbooks.SUFFIXES)
_TAIL_BYTES = 2048
_ROWS_OF_NUMBERS = re.compile(rb"(?:[-+.,;|eE \t\r\0]*+\d[-+.,;|\deE \t\r\0]*+\n){8}\s*")


def folders_of(archive: Path) -> Iterator[Path]:
    """Yield each folder once, under its own name if it has one, else under the first link to it.

    A batch's output is left out, and so is a link to a folder that holds the archive.
    """
    seen = set(archive.resolve().parents)
    waiting, links = [archive], deque[Path]()
    while waiting or links:
        folder = waiting.pop() if waiting else links.popleft()
        real = folder.resolve()
        if real in seen:
            continue
        seen.add(real)
        # A folder that cannot be listed is still yielded, and gets a row that says so.
        with suppress(OSError), os.scandir(folder) as entries:
            if (folder / MARKER_FILE).exists():
                continue
            for entry in sorted(filter(_is_folder, entries), key=lambda entry: entry.name):
                (links if entry.is_symlink() else waiting).append(folder / entry.name)
        yield folder


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir() and not HIDDEN.fullmatch(entry.name)
    except OSError:  # a link to itself
        return False


@dataclass
class Listing:
    """A folder's own files, by name. `real` is its path without links, and `zips` hold a survey each."""

    folder: Path
    real: str
    tables: list[str] = field(default_factory=list)
    zips: list[str] = field(default_factory=list)
    records: set[str] = field(default_factory=set)
    strays: list[str] = field(default_factory=list)
    is_readable: bool = True


def _ends_in_numbers(path: Path) -> bool:
    """Every row of a table names a file, so this tells most waveforms apart without parsing them."""
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return bool(_ROWS_OF_NUMBERS.fullmatch(b"".join(file.read().splitlines(keepends=True)[-8:])))


def _is_table(path: Path) -> bool:
    """Under any name but the usual one, it takes a `file` column and another known one."""
    if path.name.lower() in TABLE_NAMES:
        return True
    # What cannot be told is left for a reader to report.
    with suppress(InputError), naming(path):
        if path.is_file() and not (path.suffix.lower() in TEXT_SUFFIXES and _ends_in_numbers(path)):
            return is_table(path, by_headings=True)
    return False


def _is_zipped_survey(path: Path) -> bool:
    with suppress(InputError), naming(path):
        if path.suffix.lower() == ".zip" and (inside := folder_listing(path)):
            return bool(records_in_zip(path)) or any(name.lower() in TABLE_NAMES for name in inside[1])
    return False


def list_folder(job: Job, folder: Path) -> Listing:
    job.check_worker()
    listing = Listing(folder, os.path.realpath(folder))
    try:
        with os.scandir(folder) as entries:
            names = {
                entry.name for entry in entries if not _is_folder(entry) and not HIDDEN.fullmatch(entry.name)
            }
        if "hits.csv" in names and holds_a_scan(folder):
            names -= {path.name for path in result_files(folder)}
    except (OSError, InputError):
        listing.is_readable = False
        return listing
    listing.tables = sorted(
        name for name in names if name.lower().endswith(_TABLE_SUFFIXES) and _is_table(folder / name)
    )
    # As in a scan, hits.xlsx beside hits.csv is the same table again.
    usual = [name for known in TABLE_NAMES for name in listing.tables if name.lower() == known]
    listing.tables = [name for name in listing.tables if name not in usual[1:]]
    records, strays = sort_out(folder, in_natural_order(list(names - set(listing.tables))), ())
    listing.records = set(records)
    for name in strays:
        (listing.zips if _is_zipped_survey(folder / name) else listing.strays).append(name)
    return listing
