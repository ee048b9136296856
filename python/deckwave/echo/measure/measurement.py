"""The first stage of a scan: read a survey's files and reduce each hit to a model's input."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.measure.file_measurement import (
    Chunk,
    FileResult,
    Reduce,
    join_chunks,
    measure_chunk,
    open_file,
)
from deckwave.echo.measure.overlap import ahead, ahead_if_slow, batched, pool_of
from deckwave.echo.physics import stated_thickness_hz
from deckwave.echo.survey.reading import Survey, read_survey
from deckwave.errors import InputError
from deckwave.progress import Progress, no_progress

SurveyLike = Survey | str | os.PathLike[str]

# How many input values are reduced together.
BATCH_VALUES = 1 << 23

# The core's flags count up from the lowest bit; those that need a whole survey count down from the highest.
FLAG_BITS = {name: 1 << bit for bit, name in enumerate(_core.FLAG_NAMES)} | {
    name: 1 << (31 - bit)
    for bit, name in enumerate(("unreadable", "duplicate", "repeats_disagree", "isolated"))
}


def as_survey(survey: SurveyLike) -> Survey:
    return survey if isinstance(survey, Survey) else read_survey(survey)


@dataclass(frozen=True)
class Measured:
    """A row for each hit: the survey's columns, what the core found, and the model's input."""

    hits: pd.DataFrame
    found: NDArray[Any]
    inputs: NDArray[Any]
    errors: NDArray[np.object_]
    in_metres: NDArray[np.bool_]
    warnings: tuple[str, ...] = ()

    @property
    def scorable(self) -> NDArray[np.bool_]:
        return self.found["scorable"]

    @property
    def labelled(self) -> NDArray[np.bool_]:
        return np.asarray(self.scorable & (self.hits["label"] != "").to_numpy())

    @property
    def is_defect(self) -> NDArray[np.bool_]:
        return np.asarray(self.hits["label"] == "defect")

    def take(self, rows: NDArray[Any]) -> Measured:
        hits = self.hits.iloc[rows].reset_index(drop=True)
        return Measured(hits, self.found[rows], self.inputs[rows], self.errors[rows], self.in_metres[rows])

    def inputs_of(self, rows: NDArray[np.intp]) -> NDArray[Any]:
        """Return the inputs of rising rows, without a copy if they are a run, as a large deck's may be."""
        is_run = len(rows) and rows[-1] - rows[0] == len(rows) - 1
        return self.inputs[rows[0] : rows[-1] + 1] if is_run else self.inputs[rows]

    def reduced(self, reduce: Reduce | None) -> Measured:
        return replace(self, inputs=reduce(self.inputs, self.scorable)) if reduce else self

    def groups(self, *columns: str) -> dict[Any, NDArray[np.intp]]:
        """Return the rows of each deck, or each deck and grid, in order of first appearance."""
        return dict(self.hits.groupby(list(columns), sort=False).indices)

    @staticmethod
    def join(parts: Sequence[Measured]) -> Measured:
        if len(parts) == 1:
            return parts[0]
        return Measured(
            pd.concat([part.hits for part in parts], ignore_index=True),
            np.concatenate([part.found for part in parts]),
            np.concatenate([part.inputs for part in parts]),
            np.concatenate([part.errors for part in parts]),
            np.concatenate([part.in_metres for part in parts]),
            tuple(warning for part in parts for warning in part.warnings),
        )


def rows_by_file(survey: Survey) -> dict[tuple[str, float], NDArray[np.intp]]:
    """Return the rows that one reading serves: those of one file at one rate, 0 standing for its own."""
    rates_hz = survey.hits["sample_rate_hz"].fillna(survey.sample_rate_hz or 0.0)
    files, rates = pd.factorize(survey.hits["file"].to_numpy(object)), pd.factorize(rates_hz.to_numpy())
    reading, pairs = pd.factorize(files[0] * len(rates[1]) + rates[0])
    keys = zip(files[1][pairs // len(rates[1])], rates[1][pairs % len(rates[1])].tolist(), strict=True)
    order, ends = np.argsort(reading, kind="stable"), np.bincount(reading).cumsum().tolist()
    return {key: order[start:stop] for key, start, stop in zip(keys, [0, *ends], ends, strict=False)}


def measure_files(
    survey: Survey, front_end: _core.FrontEnd, progress: Progress, reduce: Reduce | None, cores: int = 0
) -> tuple[list[FileResult], Chunk]:
    """Return each file's result, and a blank hit followed by every file's measured records."""
    listed = survey.hits
    records = listed["record"].fillna(-1).to_numpy(np.int64)
    files = rows_by_file(survey)
    thickness_hz, cores = stated_thickness_hz(listed), cores or os.cpu_count() or 1
    results: list[FileResult] = []

    def open_listed(key: tuple[str, float]) -> tuple[FileResult, list[Chunk], list[Callable[[], Chunk]]]:
        rows, threads = files[key], 1 if len(files) >= cores else 0
        thickest_hz = np.fmax.reduce(thickness_hz[rows])
        return open_file(survey, front_end, key[0], key[1] or None, thickest_hz, rows, records[rows], threads)

    def chunks() -> Iterator[Chunk]:
        blank = measure_chunk(front_end, np.zeros(0), 1.0, np.nan, 1)
        blank.found["flags"] = FLAG_BITS["unreadable"]
        yield blank
        each = ahead_if_slow if len(files) > 16 * cores else ahead
        for result, first, later in each(readers, open_listed, files, 2 * cores):
            yield from first
            yield from ahead(readers, lambda call: call(), later, cores)
            results.append(result)
            progress("Reading files", len(results), len(files))

    with pool_of(cores, cores) as readers, pool_of(1, cores) as reducer:
        batches = batched(chunks(), lambda chunk: chunk.inputs.size, BATCH_VALUES)
        return results, join_chunks(list(ahead(reducer, partial(join_chunks, reduce=reduce), batches, 1)))


def measure_survey(
    survey: Survey, front_end: _core.FrontEnd, progress: Progress = no_progress, reduce: Reduce | None = None
) -> Measured:
    """Read each file once, on every core. A file that cannot be read gives rows that say why.

    `reduce` works on one batch while the next is read, and only what it returns is kept.
    Raises InputError only when nothing at all can be read.
    """
    return in_survey_order(survey, *measure_files(survey, front_end, progress, reduce))


@dataclass
class ByHit:
    """The first stage's result for each hit, beside its row in the survey."""

    rows: NDArray[Any]
    records: NDArray[Any]
    rates_hz: NDArray[Any]
    errors: NDArray[np.object_]
    found: NDArray[Any]
    inputs: NDArray[Any]
    fingerprints: NDArray[np.int64]

    def measured(self, survey: Survey, duplicated: NDArray[np.bool_], file_warnings: list[str]) -> Measured:
        is_each_row = np.array_equal(self.rows, np.arange(len(survey.hits)))
        hits = (survey.hits if is_each_row else survey.hits.iloc[self.rows]).reset_index(drop=True)
        hits["record"], hits["sample_rate_hz"] = self.records, self.rates_hz
        self.found["flags"][duplicated & self.found["scorable"]] |= FLAG_BITS["duplicate"]
        shown = list(dict.fromkeys(file_warnings))
        if len(shown) > 5:
            shown[5:] = [f"{len(shown) - 5} more warnings about files like those above"]
        in_metres = np.full(len(hits), survey.in_metres)
        return Measured(hits, self.found, self.inputs, self.errors, in_metres, (*survey.warnings, *shown))


def gather_by_hit(results: list[FileResult], measured: Chunk) -> ByHit:
    order = np.argsort(np.concatenate([result.rows for result in results]), kind="stable")

    def gather(column: Callable[[FileResult], Any]) -> Any:
        return np.concatenate([column(result) for result in results])[order]

    sizes = [len(result.rows) for result in results]
    starts = np.cumsum([1, *(max(result.places.tolist()) + 1 for result in results[:-1])]).repeat(sizes)[
        order
    ]
    places = gather(lambda result: result.places)
    at = np.where(places < 0, 0, starts + places)
    found, cut_short = measured.found[at], gather(lambda result: result.cut_short)
    found["flags"][cut_short] |= FLAG_BITS["cut_short"]
    found["scorable"][cut_short] = False
    return ByHit(
        gather(lambda result: result.rows),
        gather(lambda result: result.records),
        np.array([result.rate_hz for result in results], float).repeat(sizes)[order],
        gather(lambda result: result.errors),
        found,
        measured.inputs[at],
        measured.fingerprints[at],
    )


def in_survey_order(survey: Survey, results: list[FileResult], measured: Chunk) -> Measured:
    by_hit = gather_by_hit(results, measured)
    if all(by_hit.errors):
        raise InputError(
            by_hit.errors[0]
            + (f" (none of the {len(results)} files could be read)" if len(results) > 1 else "")
        )
    # No two real hits agree to the last bit, so equal inputs mean one record saved or listed twice.
    duplicated = pd.Series(by_hit.fingerprints).duplicated(keep=False).to_numpy()
    return by_hit.measured(survey, duplicated, [text for result in results for text in result.warnings])


def flag_names(bits: NDArray[Any]) -> NDArray[np.object_]:
    """Return each hit's flags as text, such as `clipped;double_hit`."""
    distinct, which = np.unique(bits, return_inverse=True)
    texts = [";".join(name for name, bit in FLAG_BITS.items() if int(value) & bit) for value in distinct]
    return np.array(texts, object)[which]
