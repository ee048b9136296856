"""Working out which surveys an archive holds, and which of its files are in none."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from deckwave.batch import plan
from deckwave.batch.archive import Listing, folders_of, list_folder
from deckwave.batch.job import Job
from deckwave.batch.plan import Plan, name_in, plan_survey
from deckwave.batch.pools import Pool
from deckwave.errors import InputError
from deckwave.notices import Notice
from deckwave.progress import Progress


@dataclass
class Found:
    """An archive's surveys, and the files that are in none."""

    plans: list[Plan] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


def find_surveys(job: Job, pool: Pool, progress: Progress) -> Found:
    """Tables go first: a folder or zip whose files one of them lists is no survey by itself."""
    found, listings, listed = Found(), dict[str, Listing](), set[str]()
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
        found.notices += [
            notice.about(name_in(job.archive, each.folder))
            for notice in _about(each, shared.get(each.real, set()))
        ]
    for survey in sorted((planned.survey for planned in found.plans), key=lambda survey: survey.name):
        if survey.shell.source.suffix.lower() == ".zip":
            found.skipped += [f"{survey.name}/{name}" for name in survey.shell.skipped]
            if any(name.endswith("/") for name in survey.shell.skipped):
                sentence = f"{survey.name}: the folders inside it were not scored; unzip it"
                found.notices.append(Notice(sentence, "zipped_folders"))
    if not found.plans:
        raise InputError(f"{job.archive}: holds no survey tables and no record files; check the path")
    found.plans.sort(key=lambda planned: planned.survey.name)
    return found


def _about(listing: Listing, listed_twice: set[str]) -> Iterator[Notice]:
    if listed_twice:
        sentence = (
            f"several tables list {len(listed_twice):,} of its files, such as {plan.printable(min(listed_twice))}; "
            "if one is a copy of another, its hits are counted twice"
        )
        yield Notice(sentence, "listed_twice", files=len(listed_twice))
    if listing.records:
        sentence = (
            f"no survey lists {len(listing.records):,} of its record files, such as "
            f"{plan.printable(min(listing.records))}, so they were not scored"
        )
        yield Notice(sentence, "unlisted_records", files=len(listing.records))
