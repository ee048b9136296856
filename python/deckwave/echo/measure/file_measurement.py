"""Reading one file, and reducing its records to a model's inputs a chunk at a time."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.survey.reading import Survey
from deckwave.errors import InputError
from deckwave.io.files import naming
from deckwave.io.waveforms.registry import read, read_lazily

Reduce = Callable[[NDArray[Any], NDArray[np.bool_]], NDArray[Any]]
"""Turns a batch of a model's inputs, given which of them can be scored, into the rows to keep instead."""

# How many input values a reading thread makes at a time.
CHUNK_VALUES = 1 << 20
# A file whose hits each give no more values than this is measured whole, as it is read.
_FEW_VALUES = 256


@dataclass
class Chunk:
    """Some records, measured. Equal fingerprints mean equal inputs."""

    found: NDArray[Any]
    inputs: NDArray[Any]
    fingerprints: NDArray[np.int64]


def measure_chunk(
    front_end: _core.FrontEnd, samples: Any, rate_hz: float, thickness_hz: float, threads: int
) -> Chunk:
    found, inputs = front_end.measure(samples, rate_hz, thickness_hz, threads)
    # A watch stores these, and `hash` changes from run to run.
    digests = b"".join(hashlib.sha1(row.data, usedforsecurity=False).digest()[:8] for row in inputs)
    return Chunk(found, inputs, np.frombuffer(digests, "<i8"))


def join_chunks(chunks: list[Chunk], reduce: Reduce | None = None) -> Chunk:
    # Without the type, NumPy works out a common one for each chunk, in Python.
    found = np.concatenate([chunk.found for chunk in chunks], dtype=chunks[0].found.dtype)
    inputs = np.concatenate([chunk.inputs for chunk in chunks])
    fingerprints = np.concatenate([chunk.fingerprints for chunk in chunks])
    return Chunk(found, reduce(inputs, found["scorable"]) if reduce else inputs, fingerprints)


@dataclass
class FileResult:
    """For each hit of one file: its row in the survey, its record, and its place among the file's measured
    records, or -1 if it has none."""

    rows: NDArray[Any]
    records: NDArray[Any]
    places: NDArray[Any]
    cut_short: NDArray[np.bool_]
    errors: NDArray[np.object_]
    rate_hz: float
    warnings: list[str] = field(default_factory=list)


def open_file(
    survey: Survey,
    front_end: _core.FrontEnd,
    file: str,
    rate_hz: float | None,
    thickness_hz: float,
    rows: Any,
    records: Any,
    threads: int,
) -> tuple[FileResult, list[Chunk], list[Callable[[], Chunk]]]:
    """Read a file's listed records, -1 standing for all. Return the first chunks, and calls for the rest."""
    path = survey.root / file
    is_compact = front_end.output_size <= _FEW_VALUES
    try:
        content = (read_lazily if is_compact else read)(path, channel=survey.channel, sample_rate_hz=rate_hz)
        # A file for each hit is usual, and the bookkeeping below would cost it as much as measuring does.
        if (
            len(rows) == len(content) == 1
            and records[0] <= 0
            and not (content.cut_short or content.lost_records)
        ):
            with naming(path):
                only = measure_chunk(
                    front_end, content.samples, content.sample_rate_hz, thickness_hz, threads
                )
            zero, whole, no_error = np.zeros(1, np.int64), np.zeros(1, bool), np.array([""], object)
            result = FileResult(
                rows, zero, zero, whole, no_error, content.sample_rate_hz, list(content.warnings)
            )
            return result, [only], []
        whole, promised = records < 0, len(content) + content.lost_records
        if len(content) > 1 and whole.any() and len(rows) > 1:
            raise InputError(f"{file}: holds {len(content)} records and has several rows; fill in 'record'")
        listed = np.arange(promised) if promised > 1 and whole.all() and len(rows) == 1 else records.clip(0)
        wanted = np.unique(listed[listed < len(content)])

        def measure(chosen: NDArray[Any]) -> Chunk:
            is_run = chosen[-1] - chosen[0] == len(chosen) - 1  # which a slice gives without a copy
            with naming(path):
                span = content.samples[chosen[0] : chosen[-1] + 1]
                samples = span if is_run else span[chosen - chosen[0]]
                return measure_chunk(front_end, samples, content.sample_rate_hz, thickness_hz, threads)

        if block_rows := getattr(content.samples, "block_rows", 0):
            pieces = (
                np.split(wanted, np.flatnonzero(np.diff(wanted // block_rows)) + 1) if len(wanted) else []
            )
        else:
            step = max(1, CHUNK_VALUES // front_end.output_size)
            pieces = [wanted[start : start + step] for start in range(0, len(wanted), step)]
        # The first is measured while the file is still in this core's cache. What is on disk can still fail.
        now = len(pieces) if block_rows else 1
        first = [measure(piece) for piece in pieces[:now]]
    except InputError as error:
        errors, nowhere = np.full(len(rows), str(error), object), np.full(len(rows), -1)
        return FileResult(rows, records.clip(0), nowhere, nowhere > 0, errors, np.nan), [], []

    errors = np.full(len(listed), "", object)
    cut_short = (listed == len(content) - 1) & (content.cut_short and not content.lost_records)
    errors[cut_short] = f"{file}: ends before the record does"
    errors[listed >= len(content)] = f"{file}: has only records 0 to {len(content) - 1}; " + (
        "the file is cut short" if content.cut_short else "check 'record'"
    )
    places = np.where(listed < len(content), np.searchsorted(wanted, listed), -1)
    result = FileResult(
        np.resize(rows, len(listed)),
        listed,
        places,
        cut_short,
        errors,
        content.sample_rate_hz,
        list(content.warnings),
    )
    return result, first, [partial(measure, piece) for piece in pieces[now:]]
