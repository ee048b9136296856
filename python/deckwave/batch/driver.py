"""A batch from start to end: find the surveys, hand out both stages, and publish what comes back."""

from __future__ import annotations

import os
import secrets
import warnings
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import deckwave
from deckwave.batch import plan, stages
from deckwave.batch.archive import Listing, folders_of, list_folder
from deckwave.batch.job import BATCH_FORMAT_VERSION, Job, digest, identify_model
from deckwave.batch.plan import Plan, Shard, name_in, plan_survey
from deckwave.batch.pools import Pool, on_cluster, on_threads
from deckwave.batch.results import Layout, Part, Results, locked
from deckwave.echo.methods.catalogue import DEFAULT_METHOD
from deckwave.echo.survey.reading import positive_or_none
from deckwave.echo.verdicts.reference import Reference
from deckwave.errors import InputError
from deckwave.io.files import naming
from deckwave.io.waveforms.registry import checked_rate
from deckwave.progress import Progress, no_progress

MOST_SHARDS_A_TASK = 16


@dataclass(frozen=True)
class Batch:
    """A finished batch.

    Attributes:
        shards: the Parquet files, by survey; `pandas.read_parquet` takes the list.
        summary: the content of `summary.json`.
    """

    shards: list[Path]
    summary: dict[str, Any]


@dataclass
class _Found:
    """An archive's surveys, and the files that are in none."""

    plans: list[Plan] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def _find_surveys(job: Job, pool: Pool, progress: Progress) -> _Found:
    """Tables go first: a folder or zip whose files one of them lists is no survey by itself."""
    found, listings, listed = _Found(), dict[str, Listing](), set[str]()
    folders = list(folders_of(job.archive)) if job.archive.is_dir() else []
    sources: list[Path] = []
    claimed: dict[str, set[str]] = {}
    shared: dict[str, set[str]] = {}

    def note_listing(listing: Listing) -> None:
        listings[listing.real] = listing
        progress("Listing folders", len(listings), len(folders))

    def note_plan(planned: tuple[Plan, dict[str, set[str]]]) -> None:
        found.plans.append(planned[0])
        listed.update(planned[1])
        for real in planned[1].keys() & listings.keys():
            listings[real].records -= planned[1][real]
            shared.setdefault(real, set()).update(claimed.setdefault(real, set()) & planned[1][real])
            claimed[real] |= planned[1][real]
        progress("Reading surveys", len(found.plans), len(sources))

    def read(more: list[Path]) -> None:
        sources.extend(more)
        for source in more:
            pool.add(partial(plan_survey, job, source, plan.SHARD_BYTES, plan.PART_HITS), note_plan)
        pool.run()

    for folder in folders:
        pool.add(partial(list_folder, job, folder), note_listing)
    pool.run()
    read(
        [each.folder / name for each in listings.values() for name in each.tables]
        if folders
        else [job.archive]
    )
    untabled = [each for each in listings.values() if not each.tables and each.real not in listed]
    zips = [each.folder / name for each in listings.values() for name in each.zips]
    zips = [path for path in zips if os.path.realpath(path) not in listed]
    read([*zips, *(each.folder for each in untabled if each.records or not each.is_readable)])

    for each in sorted(listings.values(), key=lambda listing: listing.folder):
        found.skipped += [
            name_in(job.archive, each.folder / name) for name in sorted({*each.strays, *each.records})
        ]
        if twice := shared.get(each.real):
            found.warnings.append(
                f"{name_in(job.archive, each.folder)}: several tables list {len(twice):,} of its files, such as "
                f"{plan.printable(min(twice))}; if one is a copy of another, its hits are counted twice"
            )
        if each.records:
            found.warnings.append(
                f"{name_in(job.archive, each.folder)}: no survey lists {len(each.records):,} of its record "
                f"files, such as {plan.printable(min(each.records))}, so they were not scored"
            )
    for survey in sorted((planned.survey for planned in found.plans), key=lambda survey: survey.name):
        if survey.shell.source.suffix.lower() == ".zip":
            found.skipped += [f"{survey.name}/{name}" for name in survey.shell.skipped]
            if any(name.endswith("/") for name in survey.shell.skipped):
                found.warnings.append(f"{survey.name}: the folders inside it were not scored; unzip it")
    if not found.plans:
        raise InputError(f"{job.archive}: holds no survey tables and no record files; check the path")
    found.plans.sort(key=lambda planned: planned.survey.name)
    return found


class _Scoring:
    """Each survey's decks are judged as soon as its last shard is measured.

    Attributes:
        parts: of each survey, by number.
        files: how many were `read`, and how many `reused`.
    """

    def __init__(self, job: Job, layout: Layout, pool: Pool, results: Results, progress: Progress) -> None:
        self._job, self._layout, self._pool = job, layout, pool
        self._results, self._progress = results, progress
        self._fingerprints: dict[str, list[Any]] = {}
        self._all_files = 0
        self.parts: dict[str, dict[int, Part]] = {}
        self.files = Counter(read=0, reused=0)

    def start(self, plans: list[Plan]) -> None:
        shards = [shard for planned in plans for shard in planned.shards]
        self._all_files = sum(shard.files for shard in shards)
        # A scheduler's cost is by the task, so a large archive's tasks take several shards each.
        step = min(max(1, len(shards) // (8 * self._pool.depth())), MOST_SHARDS_A_TASK)
        for planned in plans:
            self._fingerprints[planned.survey.name], self.parts[planned.survey.name] = [], {}
            for start in range(0, len(planned.shards), step):
                shards = planned.shards[start : start + step]
                task = partial(stages.measure_shards, self._job, planned.survey, shards, self._pool.threads)
                self._pool.add(task, partial(self._note_shards, planned, shards))

    def _note_shards(
        self, planned: Plan, shards: list[Shard], measurements: list[stages.Measurement]
    ) -> None:
        name = planned.survey.name
        for shard, measurement in zip(shards, measurements, strict=True):
            self.files["read" if measurement.is_new else "reused"] += shard.files
            self._fingerprints[name].append(measurement.fingerprints)
        self._progress("Scoring files", self.files.total(), self._all_files)
        if len(self._fingerprints[name]) == len(planned.shards):
            values, counts = np.unique(np.concatenate(self._fingerprints.pop(name)), return_counts=True)
            conclude, repeated = partial(stages.conclude_part, self._job, self._layout), values[counts > 1]
            for number, shards in enumerate(planned.parts):
                task = partial(conclude, planned.survey, number, shards, repeated)
                self._pool.add(task, partial(self._note_part, planned, number), first=True)

    def _note_part(self, planned: Plan, number: int, part: Part) -> None:
        parts = self.parts[planned.survey.name]
        parts[number] = part
        if len(parts) == len(planned.parts):
            self._results.publish(planned.survey.name, list(parts.values()))


def _totals(parts: list[tuple[str, Part]], found: _Found) -> dict[str, Any]:
    hits, unscored, defects, unreadable, failed = (
        sum(part.notes[key] for _, part in parts)
        for key in ("hits", "unscored", "defects", "unreadable", "failed")
    )
    doubts = (f"{survey}: {text}" for survey, part in parts for text in part.notes["warnings"])
    return {
        "hits": hits,
        "unscored": unscored,
        "defect_fraction": defects / (hits - unscored) if hits > unscored else None,
        "failed": failed,
        "unreadable": unreadable,
        "surveys": len(found.plans),
        "decks": [
            {"survey": survey, **deck, "coordinates": part.notes["coordinates"]}
            for survey, part in parts
            for deck in part.notes["decks"]
        ],
        "warnings": [*found.warnings, *dict.fromkeys(doubts)],
        "errors": list(dict.fromkeys(error for _, part in parts for error in part.notes["errors"])),
        "skipped_files": found.skipped,
    }


def _run(job: Job, pool: Pool, results: Results, progress: Progress) -> Batch:
    model: dict[str, Any] = {}
    pool.add(partial(stages.describe_model, job), model.update)
    pool.run()
    found = _find_surveys(job, pool, progress)
    carried = list(dict.fromkeys(name for planned in found.plans for name in planned.carried))
    layout = Layout(digest(job.first_stage, job.options, job.reference, carried), carried)
    if results.keep_only(layout, (planned.survey.name for planned in found.plans)):
        warnings.warn(
            f"{job.output}: held results of another model, settings or set of columns, which are being replaced",
            stacklevel=3,
        )
    scoring = _Scoring(job, layout, pool, results, progress)
    scoring.start(found.plans)
    pool.run()

    parts = [(survey, own[number]) for survey, own in scoring.parts.items() for number in sorted(own)]
    summary: dict[str, Any] = _totals(parts, found) | {
        "files": dict(scoring.files),
        "archive": str(job.archive),
        "model": model,
        "options": job.options,
        "deckwave_version": job.release,
        "format_version": BATCH_FORMAT_VERSION,
    }
    shards = (shard for planned in found.plans for shard in planned.shards)
    results.finish(summary, {stages.features_path(job, shard).name for shard in shards})
    if summary["unreadable"] == summary["hits"]:
        raise InputError(f"{summary['errors'][0]} (nothing in the archive could be read)")
    return Batch([job.output / part.name for _, part in parts], summary)


def scan_archive(
    archive: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    model: str | os.PathLike[str] = DEFAULT_METHOD,
    device: str = "auto",
    reference: Reference | None = None,
    spacing: str | float | None = None,
    sample_rate_hz: float | None = None,
    channel: str | None = None,
    thickness: str | float | None = None,
    wave_speed_m_s: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Batch:
    """Scan every survey under `archive` into Parquet files in `output`, doing only what is missing or changed.

    `model` and `device` are as for `echo.load`, and `spacing` to `wave_speed_m_s` as for `read_survey`.
    The work runs on `workers` threads, by default one a core, or on the Dask cluster at `scheduler`.
    A file or table that cannot be read gets an `unscored` row; InputError is raised only if all do.
    """
    if workers is not None and workers < 1:
        raise InputError(f"there must be at least one worker, not {workers}")
    if workers and scheduler:
        warnings.warn("--workers was ignored: a cluster runs as many as were started for it", stacklevel=2)
    if not isinstance(reference, Reference | None):
        raise InputError("the reference must come from Reference.learn or Reference.load")
    with naming(Path(archive)):
        Path(archive).stat()
    options = {
        "spacing": positive_or_none("spacing", spacing),
        "sample_rate_hz": checked_rate(sample_rate_hz),
        "channel": channel,
        "thickness": positive_or_none("thickness", thickness),
        "wave_speed_m_s": positive_or_none("wave speed", wave_speed_m_s),
    }
    job = Job(
        Path(archive).absolute(),
        Path(output).absolute(),
        *identify_model(model if isinstance(model, str) else Path(model)),
        device=str(device),
        reference=reference._core.to_text() if reference else None,
        options=options,
        release=deckwave.__version__,
        token=secrets.token_hex(6),
    )
    with (
        locked(job.output, job.archive) as results,
        on_cluster(scheduler) if scheduler else on_threads(workers) as pool,
    ):
        return _run(job, pool, results, progress)
