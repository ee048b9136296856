"""Splitting a survey into shards of files for the first stage, and parts of whole decks for the second."""

from __future__ import annotations

import os
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from deckwave.batch.job import Job, digest
from deckwave.batch.storage import read_arrow, write_arrow
from deckwave.echo.survey.survey import Survey
from deckwave.echo.watch.folder import stamp_of
from deckwave.errors import InputError
from deckwave.io.archives import on_disk, split

SHARD_BYTES = 64 << 20
PART_HITS = 20_000
# Opening a file costs about as much as reading this much of one.
_FILE_BYTES = 128 << 10
# For guessing the hits of a file whose records the table does not list.
_HIT_BYTES = 32 << 10

_TEXT, _NUMBER = pa.string(), pa.float64()
_KNOWN = pa.schema(
    {"file": _TEXT, "record": pa.int64(), "deck": _TEXT, "grid": _TEXT, "x_m": _NUMBER, "y_m": _NUMBER}
    | {"label": _TEXT, "sample_rate_hz": _NUMBER, "thickness_m": _NUMBER, "wave_speed_m_s": _NUMBER}
)
REQUEST_COLUMNS = ["file", "record", "sample_rate_hz", "thickness_m", "wave_speed_m_s"]


@dataclass(frozen=True)
class Shard:
    """Whole files: a run of rows in the stored table. `key` changes with anything that their features would."""

    key: str
    start: int
    stop: int
    files: int
    size_bytes: int


@dataclass(frozen=True)
class StoredSurvey:
    """A survey whose table lies in the work folder, in the order of its shards.

    Attributes:
        name: its path within the archive.
        shell: all but its hits.
        error: why it cannot be read. Its table then has one row, which names it.
    """

    name: str
    shell: Survey
    path: Path
    error: str

    def load(self) -> tuple[NDArray[Any], NDArray[Any], pa.Table]:
        """Return each row's place in the survey, its part, and the rows."""
        table = read_arrow(self.path)
        return table[0].to_numpy(), table[1].to_numpy(), table.remove_column(0).remove_column(0)


@dataclass(frozen=True)
class Plan:
    """`parts` gives the shards that each part draws on, and `carried` the table's columns of its own."""

    survey: StoredSurvey
    shards: list[Shard]
    parts: list[list[Shard]]
    carried: list[str]


def name_in(archive: Path, path: Path) -> str:
    return printable(path.relative_to(archive).as_posix() if archive.is_dir() else path.name)


def printable(text: str) -> str:
    """Parquet holds only UTF-8, and a path need not be."""
    return text.encode(errors="backslashreplace").decode()


def runs(names: Iterable[str], weights: Iterable[float], usual: float) -> NDArray[np.intp]:
    """Number runs of about the usual weight. Names decide where they end, so an edit moves few of the ends."""
    numbers, number, total = [], 0, 0.0
    for name, weight in zip(names, weights, strict=True):
        if total and weight >= usual:
            number, total = number + 1, 0.0
        numbers.append(number)
        total += weight
        # A checksum alone is not even enough over names that count up.
        chance = zlib.crc32(name.encode()) * 2654435761 % 2**32 / 2**32
        if weight >= usual or total >= 2 * usual or (total >= usual / 2 and chance * usual < 2 * weight):
            number, total = number + 1, 0.0
    return np.array(numbers, np.intp)


def _opened(job: Job, source: Path) -> tuple[Survey, pa.Table, str]:
    try:
        survey = job.options.read(source)
        carried = [(name, _TEXT) for name in survey.hits if name not in _KNOWN.names]
        return survey, pa.Table.from_pandas(survey.hits, pa.schema([*_KNOWN, *carried]), nthreads=1), ""
    except InputError as error:
        cause = str(error)
    except UnicodeError:
        cause = f"{source}: holds a name that is not UTF-8; rename it"
    row = {"file": printable(source.name), "deck": "", "grid": "", "label": ""}
    table = pa.Table.from_pylist([row], _KNOWN)
    return Survey(source, source.parent, table.to_pandas()), table, printable(cause)


def _stamps(root: Path, files: list[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return each file's stamp and size. The files in a zip take its stamp, and share its size."""
    paths = [os.path.join(root, file) for file in files]  # noqa: PTH118 - a Path for each is slower than its stamp
    paths = [str(on_disk(Path(path))) if ".zip" in path.lower() else path for path in paths]
    stamps = np.array([stamp_of(path) or (0, 0, 0) for path in paths], np.int64)
    sharing = Counter(paths)
    return stamps, stamps[:, 0] // np.array([sharing[path] for path in paths], np.int64)


def _by_folder(root: Path, files: list[str]) -> dict[str, set[str]]:
    written: dict[str, set[str]] = defaultdict(set)
    for file in files:
        folder, slash, name = file.rpartition("/")
        written[folder + slash].add(name)
    real: dict[str, set[str]] = defaultdict(set)
    for folder, names in written.items():
        if "\0" not in folder:
            in_zip = split(root / folder / min(names))
            real[os.path.realpath(in_zip[0] if in_zip else root / folder)] |= names
    return real


def plan_survey(job: Job, source: Path, shard_bytes: int, part_hits: int) -> tuple[Plan, dict[str, set[str]]]:
    """Read a survey and store its table. Return its plan, and the names that it lists in each folder or zip."""
    job.check_worker()
    survey, table, error = _opened(job, source)
    name, hits = name_in(job.archive, source), survey.hits
    deck_of_row, decks = pd.factorize(hits["deck"])
    # Files are taken deck by deck, so that a part draws on few shards.
    by_deck = np.argsort(deck_of_row, kind="stable")
    file_of_row = np.empty(len(hits), np.intp)
    file_of_row[by_deck], distinct = pd.factorize(hits["file"].iloc[by_deck])
    files = distinct.tolist()
    stamps, sizes = _stamps(survey.root, files)

    shard_of_file = runs(files, (sizes + _FILE_BYTES).tolist(), shard_bytes)
    likely_hits = np.where(hits["record"].isna(), 1 + sizes[file_of_row] // _HIT_BYTES, 1)
    part_of_row = runs(decks, np.bincount(deck_of_row, likely_hits), part_hits)[deck_of_row]
    order = np.argsort(shard_of_file[file_of_row], kind="stable")
    part_of_row, numbers = part_of_row[order], np.arange(shard_of_file[-1] + 2)
    row_edges = np.searchsorted(shard_of_file[file_of_row[order]], numbers).tolist()
    file_edges = np.searchsorted(shard_of_file, numbers).tolist()
    requests = pd.util.hash_pandas_object(hits[REQUEST_COLUMNS], index=False).to_numpy()[order]

    shards, parts = [], defaultdict(list)
    for number in numbers[:-1]:
        rows, own = (slice(*edges[number : number + 2]) for edges in (row_edges, file_edges))
        key = digest(job.first_stage, name, error, requests[rows], stamps[own])
        shards.append(Shard(key, rows.start, rows.stop, own.stop - own.start, int(sizes[own].sum())))
        for part in np.unique(part_of_row[rows]).tolist():
            parts[part].append(shards[-1])

    path = job.work / f"{job.token}-{digest(name)}.table"
    write_arrow(table.take(order).add_column(0, "part", [part_of_row]).add_column(0, "row", [order]), path)
    stored = StoredSurvey(name, replace(survey, hits=pd.DataFrame()), path, error)
    plan = Plan(stored, shards, [parts[part] for part in sorted(parts)], table.column_names[len(_KNOWN) :])
    return plan, {} if error else _by_folder(survey.root, files)
