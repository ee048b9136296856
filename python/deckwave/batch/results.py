"""The output folder. Only the driver, which holds its lock, adds or removes a result."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from deckwave.batch.job import BATCH_FORMAT_VERSION, WORK_FOLDER, digest
from deckwave.batch.summary import BatchSummary, PartSummary
from deckwave.errors import InputError
from deckwave.io.output import replacing, to_json, write_json, writing
from deckwave.io.results import SUMMARY, HeldFolder, ResultFormat, result_files

MARKER_FILE, _PARTS = "_batch.json", f"hits-{'[0-9a-f]' * 24}-*.parquet"
FORMAT = ResultFormat(
    "echo batch", BATCH_FORMAT_VERSION, (SUMMARY, _PARTS), (MARKER_FILE, f"{WORK_FOLDER}/*")
)
_PART_NAME = re.compile(r"hits-(?P<survey>\w{24})-\d+-(?P<layout>\w{12})-\w{24}\.parquet")
_GROUP_ROWS = 1 << 17
_NUMBER_TYPES = {"f": pa.float64(), "i": pa.int64(), "u": pa.int64(), "b": pa.bool_()}


@dataclass(frozen=True)
class Layout:
    """What all the files of one folder share: the run's settings, and the columns carried from tables."""

    key: str
    carried: list[str]

    def file_name(self, survey: str, part: int, content_key: str) -> str:
        return f"hits-{digest(survey)}-{part:05d}-{self.key[:12]}-{content_key}.parquet"


@dataclass(frozen=True)
class Part:
    """One Parquet file, and its share of the summary. It has no draft if it is already in place."""

    name: str
    summary: PartSummary
    draft: Path | None


def write_part(hits: pd.DataFrame, summary: PartSummary, path: Path) -> None:
    schema = pa.schema([(name, _NUMBER_TYPES.get(hits[name].dtype.kind, pa.string())) for name in hits])
    with (
        replacing(path, known_as=path.parents[1]) as draft,
        draft.open("wb") as file,
        pq.ParquetWriter(file, schema) as writer,
    ):
        for start in range(0, len(hits), _GROUP_ROWS):
            rows = hits.iloc[start : start + _GROUP_ROWS]
            writer.write_table(pa.Table.from_pandas(rows, schema, preserve_index=False, nthreads=1))
        writer.add_key_value_metadata(
            {"deckwave": to_json({"format_version": BATCH_FORMAT_VERSION, **summary})}
        )


def read_part_summary(path: Path) -> PartSummary:
    with path.open("rb") as file:
        summary: PartSummary = json.loads(pq.read_metadata(file).metadata[b"deckwave"])
    return summary


class Results:
    """The Parquet files, which are put in place as their surveys are finished."""

    def __init__(self, folder: HeldFolder, replace: bool) -> None:
        self._folder, self._replace, self._has_begun = folder, replace, False
        self._present: dict[str, set[str]] = defaultdict(set)
        for path in folder.path.iterdir():
            if match := _PART_NAME.fullmatch(path.name):
                self._present[match["survey"]].add(path.name)

    def _drop(self, names: Iterable[str]) -> None:
        if not self._has_begun:
            self._folder.begin()
            self._has_begun = True
        with writing(self._folder.path):
            for name in names:
                (self._folder.path / name).unlink(missing_ok=True)

    def keep_only(self, layout: Layout, surveys: Iterable[str]) -> bool:
        """Drop the results of other surveys and layouts. Return whether there were any of another layout."""
        wanted, earlier = set(map(digest, surveys)), self._folder.earlier
        # An unfinished batch of 0.1 does not name its archive, so its surveys must tell.
        is_unknown = earlier and earlier.sources is None and not self._replace
        if is_unknown and self._present and wanted.isdisjoint(self._present):
            raise InputError(
                f"{self._folder.path}: holds the results of another archive; "
                "choose another output, or give --replace to replace them"
            )
        if self._folder.is_another:
            self._present.clear()
            self._drop([])
        found = [match for names in self._present.values() for match in map(_PART_NAME.match, names) if match]
        foreign = [match[0] for match in found if not layout.key.startswith(match["layout"])]
        if stale := foreign + [match[0] for match in found if match["survey"] not in wanted]:
            self._drop(stale)
        return bool(foreign)

    def publish(self, survey: str, parts: list[Part]) -> None:
        """The old files go first, so that a kill in between never leaves a hit there twice."""
        stale = self._present[digest(survey)] - {part.name for part in parts}
        drafts = {part.name: part.draft for part in parts if part.draft}
        if stale or drafts:
            self._drop(stale)
        with writing(self._folder.path):
            for name, draft in drafts.items():
                draft.replace(self._folder.path / name)

    def finish(self, summary: BatchSummary, kept: set[str]) -> None:
        """Write the summary, and clear away every working file but these."""
        self._folder.save({SUMMARY: partial(write_json, summary)}, keep=[_PARTS])
        for path in (self._folder.path / WORK_FOLDER).iterdir():
            if path.name not in kept:
                with suppress(OSError):
                    path.unlink()


def _check(folder: Path, archive: Path) -> None:
    marker = folder / MARKER_FILE
    if marker.exists():
        try:
            version = json.loads(marker.read_bytes())["format_version"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{marker}: is damaged; delete the folder, or choose another output") from None
        if version != BATCH_FORMAT_VERSION:
            raise InputError(
                f"{marker}: has format version {version}, and this release knows {BATCH_FORMAT_VERSION}; "
                "upgrade deckwave, or choose another output"
            )
    # Nothing in an output folder is scanned, so one inside the archive would hide its records.
    elif folder.is_dir() and archive.resolve() in folder.resolve().parents:
        for path in sorted(set(folder.glob("[!.]*")) - result_files(folder)):
            raise InputError(f"{folder}: holds {path.name}, which no batch wrote; choose another output")


@contextmanager
def held_results(folder: Path, archive: Path, replace: bool) -> Iterator[Results]:
    with writing(folder):
        _check(folder, archive)
    # Users read the results as *.parquet, so any other such file is in the way.
    with FORMAT.at(folder, [archive], replace=replace).held(
        [SUMMARY, "*.parquet", f"{WORK_FOLDER}/*"]
    ) as held:
        held.claim_working_files()
        with replacing(folder / MARKER_FILE) as draft:
            write_json({"format_version": BATCH_FORMAT_VERSION}, draft)
            (folder / WORK_FOLDER).mkdir(exist_ok=True)
        yield Results(held, replace)
