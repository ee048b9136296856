"""A scan's two stages as tasks. Each may run twice, and writes only in the work folder."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from deckwave import _core
from deckwave.batch.job import Job, digest
from deckwave.batch.plan import REQUEST_COLUMNS, Shard, StoredSurvey, printable
from deckwave.batch.results import Layout, Part, read_notes, write_part
from deckwave.batch.storage import read_features, write_features
from deckwave.echo.detector import Detector, with_survey_columns
from deckwave.echo.measure.file_measurement import FileResult
from deckwave.echo.measure.measurement import ByHit, gather_by_hit, measure_files
from deckwave.echo.survey.reading import Survey
from deckwave.echo.verdicts.reference import Reference
from deckwave.progress import no_progress

_LARGE_BYTES = 256 << 20


@dataclass(frozen=True)
class Measurement:
    """What the driver needs of a shard: enough to find duplicates across its survey."""

    fingerprints: NDArray[np.int64]
    is_new: bool


def features_path(job: Job, shard: Shard) -> Path:
    return job.work / f"{shard.key}.features"


def describe_model(job: Job) -> dict[str, Any]:
    """Load the model where it will run, so that a wrong device or reference fails before any work."""
    detector = job.detector()
    _sound(job, detector)
    about = {"method": detector.method, "threshold": detector.threshold, "runtime": detector.runtime}
    return about | {"sha256": job.model_sha256 or None}


def _sound(job: Job, detector: Detector) -> _core.Reference | None:
    return detector._checked(Reference(_core.Reference(job.reference.encode())) if job.reference else None)


def _measured(
    detector: Detector, stored: StoredSurvey, rows: pd.DataFrame, threads: int
) -> tuple[ByHit, list[str]]:
    survey = replace(stored.shell, hits=rows[:0] if stored.error else rows)
    results, chunk = measure_files(survey, detector._front_end, no_progress, detector._reduce, threads)
    if stored.error:
        first = np.zeros(1, np.int64)
        results = [FileResult(first, first, first - 1, first > 0, np.array([stored.error], object), np.nan)]
    by_hit = gather_by_hit(results, chunk)
    for at in np.flatnonzero(by_hit.errors):
        by_hit.errors[at] = printable(by_hit.errors[at])
    return by_hit, list(dict.fromkeys(text for result in results for text in result.warnings))


def measure_shards(job: Job, stored: StoredSurvey, shards: list[Shard], threads: int) -> list[Measurement]:
    # A file is never split, so a large one gets every thread.
    return [
        _measure_shard(job, stored, shard, threads if shard.size_bytes > _LARGE_BYTES else 1)
        for shard in shards
    ]


def _measure_shard(job: Job, stored: StoredSurvey, shard: Shard, threads: int) -> Measurement:
    """Store the features of a shard's files, unless an earlier run did."""
    detector, path, earlier = job.detector(), features_path(job, shard), None
    with suppress(ValueError, KeyError):
        earlier = read_features(path)[0]
    if earlier and not earlier.errors.any():
        return Measurement(earlier.fingerprints.copy(), is_new=False)
    rows = (
        stored.load()[2][shard.start : shard.stop]
        .select(REQUEST_COLUMNS)
        .to_pandas(use_threads=False, ignore_metadata=True)
    )
    if earlier:
        # A share that was down, or a package that was missing, leaves no mark on the file itself.
        failed = rows["file"].isin(rows["file"].iloc[earlier.rows[earlier.errors != ""]]).to_numpy()
        again = _measured(detector, stored, rows[failed], threads)[0]
        if np.array_equal(again.errors, earlier.errors[failed[earlier.rows]]):
            return Measurement(earlier.fingerprints.copy(), is_new=False)
        earlier = None  # Windows cannot replace a mapped file
    by_hit, warnings = _measured(detector, stored, rows, threads)
    write_features(by_hit, warnings, path)
    return Measurement(by_hit.fingerprints, is_new=True)


def _gathered(
    job: Job, stored: StoredSurvey, part: int, shards: list[Shard], carried: list[str]
) -> tuple[Survey, ByHit, list[str]]:
    """Return a part's rows and hits in the survey's order. One shard at a time is mapped."""
    place_of_row, part_of_row, table = stored.load()
    chosen, rows_by_shard, warnings = [], [], []
    for shard in shards:
        rows = shard.start + read_features(features_path(job, shard))[0].rows
        chosen.append(np.flatnonzero(part_of_row[rows] == part))
        rows_by_shard.append(rows[chosen[-1]])
    rows = np.concatenate(rows_by_shard)
    order = np.argsort(place_of_row[rows], kind="stable")
    targets = np.split(np.argsort(order), np.cumsum([len(hits) for hits in chosen]))
    columns: dict[str, Any] = {}
    for shard, hits, target in zip(shards, chosen, targets, strict=False):
        features, doubts = read_features(features_path(job, shard))
        warnings += doubts
        for name, array in vars(features).items():
            if name not in columns:
                columns[name] = np.empty((len(rows), *array.shape[1:]), array.dtype)
            columns[name][target] = array[hits]

    _, firsts, columns["rows"] = np.unique(place_of_row[rows[order]], return_index=True, return_inverse=True)
    table = table.take(rows[order][firsts])
    known = [name for name in table.column_names if name not in carried]
    for name in carried:
        if name not in table.column_names:
            table = table.append_column(name, pa.nulls(len(table), pa.string()))
    hits = table.select([*known, *carried]).to_pandas(use_threads=False)
    return replace(stored.shell, hits=hits), ByHit(**columns), warnings


def conclude_part(
    job: Job, layout: Layout, stored: StoredSurvey, part: int, shards: list[Shard], repeated: NDArray[Any]
) -> Part:
    """Judge some whole decks, unless the output already holds the verdicts on these very hits.

    `repeated` holds the fingerprints that occur more than once in the whole survey.
    """
    detector = job.detector()
    survey, by_hit, warnings = _gathered(job, stored, part, shards, layout.carried)
    duplicated = np.isin(by_hit.fingerprints, repeated)
    measured = by_hit.measured(survey, duplicated, warnings)
    del survey
    key = digest(
        pd.util.hash_pandas_object(measured.hits, index=False).to_numpy(),
        *(measured.found[name] for name in ("scorable", "flags", "peak_hz")),
        by_hit.fingerprints,
        [measured.errors[measured.errors != ""].tolist(), measured.warnings, stored.shell.in_metres],
    )
    del by_hit, duplicated
    pa.default_memory_pool().release_unused()
    name = layout.file_name(stored.name, part, key)
    with suppress(OSError, ValueError, KeyError):
        return Part(name, read_notes(job.output / name), None)

    scan = detector._conclude(replace(stored.shell, hits=measured.hits), measured, _sound(job, detector))
    del measured
    unscored_flags = scan.hits["flags"][scan.hits["verdict"] == "unscored"]
    notes: dict[str, Any] = {
        key: scan.summary[key] for key in ("hits", "unscored", "coordinates", "warnings", "errors")
    } | {
        "decks": [] if stored.error else scan.summary["decks"],
        "defects": int((scan.hits["verdict"] == "defect").sum()),
        "unreadable": int(unscored_flags.str.contains("unreadable").sum()),
        # A feeble blow is part of any survey; a record that is missing, blank or unusable is a failed input.
        "failed": int((~unscored_flags.str.contains("no_contact|weak")).sum()),
    }
    hits = with_survey_columns(pd.DataFrame({"survey": stored.name}, scan.hits.index), scan.hits)
    draft = job.work / f"{job.token}-{name}.draft"
    return Part(name, write_part(hits[[*hits.columns[1:], "survey"]], notes, draft), draft)
