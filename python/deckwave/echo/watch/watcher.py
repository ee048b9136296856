"""A scan that follows a folder: its first stage runs once a file, its second whenever a file is added."""

from __future__ import annotations

import hashlib
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from numpy.typing import NDArray

import deckwave
from deckwave.echo.detector import Detector, ModelDetector
from deckwave.echo.export.scan_files import scan_folder
from deckwave.echo.measure.file_measurement import Chunk, join_chunks
from deckwave.echo.measure.measurement import in_survey_order, measure_files, rows_by_file
from deckwave.echo.physics import stated_thickness_hz
from deckwave.echo.scan import Scan
from deckwave.echo.survey.reading import TABLE_NAMES, Survey, read_survey
from deckwave.echo.verdicts import advice
from deckwave.echo.verdicts.reference import Reference
from deckwave.echo.watch.folder import Changes, Stamp, open_for_writing
from deckwave.echo.watch.output import LiveOutput
from deckwave.echo.watch.state import FileKey, HitKey, Reading, Said, State
from deckwave.errors import InputError
from deckwave.io.files import naming
from deckwave.progress import no_progress

STATE_FILE, LOCK_FILE = ".watch.sqlite", ".watch.lock"
# In settling times: the wait for a file that looks unfinished, and for one that a program holds open.
UNFINISHED_WAIT, OPEN_WAIT = 10, 60
_USUAL_SIZE_SHARE = 0.9
_BATCH_FILES, _BATCH_S = 32, 1.0


def _part(chunk: Chunk, rows: Any) -> Chunk:
    return Chunk(chunk.found[rows], chunk.inputs[rows], chunk.fingerprints[rows])


def _blows(file: str, reading: Reading) -> Iterator[tuple[HitKey, str]]:
    """Name each record by its content, so that a file that is touched or added to repeats no line."""
    result, chunk = reading.result, reading.chunk
    last = result.records.max()
    for record, place, error in zip(result.records, result.places + 1, result.errors, strict=True):
        # Failed blows all measure alike, so only the time of saving tells the newest from the one before.
        saved = reading.stamp[:2] if record == last and (error or not chunk.found["scorable"][place]) else ()
        yield (file, int(record)), "-".join(map(str, (chunk.fingerprints[place], *saved)))


class Watch:
    """Call `poll` over and over, then `finish`, inside a `with` block.

    `tell` gets each notice, and whether it is an update on a hit already told. `options` are `read_survey`'s.
    """

    def __init__(
        self,
        folder: Path,
        output: Path,
        detector: Detector,
        reference: Reference | None,
        options: dict[str, Any],
        *,
        settle_s: float,
        tell: Callable[[dict[str, Any], bool], None],
        warn: Callable[[str], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._folder, self._output, self._detector, self._options = folder, output, detector, options
        self._settle_s, self._tell, self._warn, self._clock = settle_s, tell, warn, clock
        self._sound = detector._checked(reference)
        self._changes = Changes(folder, clock)
        self._listing: object = None
        self._survey: Survey | None = None
        self._rows: dict[FileKey, NDArray[np.intp]] = {}
        self._requests: dict[FileKey, str] = {}
        self._held: dict[FileKey, Reading] = {}
        self._tried_s: dict[FileKey, float] = {}
        self._warned: set[str] = set()
        self._scan: Scan | None = None
        self._problem: InputError | None = None
        self._is_stale = self._table_is_changing = False
        self.waiting: list[str] = []

        with naming(folder):
            folder.stat()
            if not folder.is_dir():
                raise InputError("is not a folder; name the folder that the records are saved to")
        scan_folder(folder, output).check()
        with ExitStack() as stack:
            with naming(output):
                output.mkdir(parents=True, exist_ok=True)
                try:
                    stack.enter_context(FileLock(output / LOCK_FILE, timeout=0))
                except Timeout:
                    raise InputError(
                        "another watch is writing here; stop it, or choose another output"
                    ) from None
            self._state = State(output / STATE_FILE, self._settings())
            stack.callback(self._state.close)
            self._live = LiveOutput(output, self._warn_once)
            stack.callback(self._live.close)
            self._opened = stack.pop_all()
        if self._state.was_reset:
            warn(
                f"{output}: the last watch had another folder, model or settings, so every file is read again"
            )

    def __enter__(self) -> Watch:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def _settings(self) -> dict[str, Any]:
        detector = self._detector
        model = detector._model.content if isinstance(detector, ModelDetector) else detector.method.encode()
        return self._options | {
            "folder": str(self._folder.resolve()),
            "model": hashlib.sha256(model).hexdigest(),
            "runtime": detector.runtime,
            "reference": self._sound.to_text() if self._sound else None,
            "deckwave_version": deckwave.__version__,
        }

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)

    def is_idle(self, idle_s: float) -> bool:
        """Return whether every file has been scored, and none has changed for this long."""
        is_busy = self.waiting or self._table_is_changing
        return not is_busy and self._clock() - self._changes.latest_s >= idle_s

    def poll(self) -> None:
        """Look once: score the files that have been saved, and start any write that is due."""
        if survey := self._list():
            accepted = self._take_in(survey)
            if accepted or self._is_stale:
                self._judge(survey, accepted)
        if self._scan:
            self._live.offer(self._scan)

    def finish(self, units: str = "si") -> tuple[Scan, list[Path]]:
        """Write the results as a scan does. Raises InputError if there are none, or the folder is lost."""
        self._live.close()
        if self._scan is None:
            raise self._problem or InputError(f"{self._folder}: no file has been saved to the end yet")
        if self.waiting:
            self._scan.summary["warnings"].append(
                f"{len(self.waiting):,} new or changed files, such as {self.waiting[0]}, were not yet scored "
                "when the watch stopped; start it again"
            )
        written = self._scan.save(self._output, units=units)
        if self._problem:
            raise self._problem
        return self._scan, written

    @property
    def has_seen_files(self) -> bool:
        return bool(self._rows)

    def _list(self) -> Survey | None:
        """Return the survey, which is read again only when the folder's names or its table change."""
        try:
            with naming(self._folder):
                names = {path.name for path in self._folder.iterdir()}
            tables = {name: self._changes.look(name) for name in names if name.lower() in TABLE_NAMES}
            self._table_is_changing = any(self._changes.quiet_s(name) < self._settle_s for name in tables)
            if (names, tables) != self._listing and not self._table_is_changing:
                self._adopt(read_survey(self._folder, **self._options))
                self._listing = names, tables
                self._warned.discard(str(self._problem))
        except InputError as error:
            # A folder with no records yet is how a watch begins.
            if self._rows or "no record files" not in str(error):
                self._warn_once(str(error))
            self._problem, self._listing, self._survey, self.waiting = error, None, None, []
        return self._survey

    def _adopt(self, survey: Survey) -> None:
        self._survey, self._rows, self._is_stale = survey, rows_by_file(survey), True
        records = survey.hits["record"].fillna(-1).to_numpy(np.int64)
        thickness_hz = stated_thickness_hz(survey.hits)
        self._requests = {
            key: f"{records[rows].tolist()} {float(np.fmax.reduce(thickness_hz[rows]))}"
            for key, rows in self._rows.items()
        }

    def _is_current(self, reading: Reading | None, key: FileKey, stamp: Stamp) -> bool:
        return reading is not None and (reading.stamp, reading.request) == (stamp, self._requests[key])

    def _is_worth_retrying(self, key: FileKey) -> bool:
        """A lock or a lost connection passes with no change to the file, and so may any fault between runs."""
        result = self._state.readings[key].result
        if result.rate_hz > 0:
            return False
        if key not in self._tried_s:
            return True
        is_due = self._clock() - self._tried_s[key] >= UNFINISHED_WAIT * self._settle_s
        return is_due and "cannot be read" in result.errors[0]

    def _take_in(self, survey: Survey) -> list[FileKey]:
        """Read the files that have settled, and return those whose readings now count."""
        readings, quiet_s = self._state.readings, self._changes.quiet_s
        stamps = {key: self._changes.look(key[0]) for key in self._rows}
        changed = [
            key for key, stamp in stamps.items() if not self._is_current(readings.get(key), key, stamp)
        ]
        unread = [key for key in changed if not self._is_current(self._held.get(key), key, stamps[key])]
        due = self._settled(unread, stamps)
        retried = [key for key in stamps.keys() - changed if self._is_worth_retrying(key)]
        # The newest go first, and reading pauses for verdicts, so that a backlog cannot hold up a live hit.
        due = retried + sorted(due, key=lambda key: round(quiet_s(key[0])))
        started_s = time.monotonic()
        for start in range(0, len(due), _BATCH_FILES):
            self._read(survey, due[start : start + _BATCH_FILES], stamps)
            if time.monotonic() - started_s > _BATCH_S:
                break

        accepted = []
        for key in changed + retried:
            if self._is_current(self._held.get(key), key, stamps[key]):
                # A broken file is most often one whose writer has paused.
                is_broken = bool(stamps[key]) and key not in retried and any(self._held[key].result.errors)
                if not is_broken or quiet_s(key[0]) >= UNFINISHED_WAIT * self._settle_s:
                    readings[key] = self._held.pop(key)
                    accepted.append(key)
        done = set(accepted)
        self.waiting = [key[0] for key in changed + retried if key not in done]
        return accepted

    def _settled(self, keys: list[FileKey], stamps: dict[FileKey, Stamp]) -> list[FileKey]:
        keys = [key for key in keys if self._changes.quiet_s(key[0]) >= self._settle_s]
        if not keys:
            return []
        # Plain text that stops at the end of a row looks whole. Only its size, or its writer, tells.
        sizes = [reading.stamp[0] for reading in self._state.readings.values() if reading.stamp]
        least_bytes = _USUAL_SIZE_SHARE * statistics.median(sizes or [0])
        being_written = open_for_writing()

        def wait(key: FileKey) -> int:
            if stamps[key] and str((self._folder / key[0]).resolve()) in being_written:
                return OPEN_WAIT
            return UNFINISHED_WAIT if stamps[key] and stamps[key][0] < least_bytes else 1

        return [key for key in keys if self._changes.quiet_s(key[0]) >= wait(key) * self._settle_s]

    def _read(self, survey: Survey, keys: list[FileKey], stamps: dict[FileKey, Stamp]) -> None:
        """Run the scan's first stage on some files, and hold each one's share of it."""
        rows = np.concatenate([self._rows[key] for key in keys])
        part = replace(survey, hits=survey.hits.iloc[rows].reset_index(drop=True))
        results, chunk = measure_files(part, self._detector._front_end, no_progress, self._detector._reduce)
        start = 1
        for (key, own_rows), result in zip(rows_by_file(part).items(), results, strict=True):
            stop = start + result.places.max() + 1
            self._tried_s[key] = self._clock()
            if self._changes.look(key[0]) == stamps[key]:  # or else it was written to while being read
                own = replace(result, rows=np.searchsorted(own_rows, result.rows))
                measured = _part(chunk, np.r_[0, start:stop])
                self._held[key] = Reading(stamps[key], self._requests[key], own, measured)
            start = stop

    def _judge(self, survey: Survey, accepted: list[FileKey]) -> None:
        """Run the scan's second stage on every reading, and tell what is new."""
        readings = {
            key: reading
            for key, request in self._requests.items()
            if (reading := self._state.readings.get(key)) and reading.request == request
        }
        self._is_stale = False
        if not readings:
            return
        results = [
            replace(one.result, rows=self._rows[key][one.result.rows]) for key, one in readings.items()
        ]
        chunks = [reading.chunk for reading in readings.values()]
        chunk = join_chunks([chunks[0], *(_part(chunk, slice(1, None)) for chunk in chunks[1:])])
        try:
            measured = in_survey_order(survey, results, chunk)
        except InputError as error:  # no file at all can be read, which the operator must hear too
            self._problem = error
            failed = [
                (file, record, cause)
                for (file, _), reading in readings.items()
                for record, cause in zip(reading.result.records, reading.result.errors, strict=True)
            ]
            hits = pd.DataFrame(failed, columns=["file", "record", "error"])
            hits = hits.assign(verdict="unscored", flags="unreadable")
        else:
            self._scan, self._problem = self._detector._conclude(survey, measured, self._sound), None
            hits = self._scan.hits
        # Told before it is stored: a kill in between repeats a line, where the other order would lose one.
        self._state.commit(accepted, self._announce(hits, accepted))

    def _announce(self, hits: pd.DataFrame, accepted: list[FileKey]) -> list[HitKey]:
        said, told = self._state.said, []
        readings = [(key[0], self._state.readings[key]) for key in accepted]
        # A file that a table lists but that is not there is a point not yet reached.
        blows = dict(blow for file, reading in readings if reading.stamp for blow in _blows(file, reading))
        is_new = hits["file"].isin({file for file, _ in blows})
        for hit in hits[is_new | hits["flags"].str.contains("|".join(advice.SEEN_LATER))].to_dict("records"):
            key, reasons = (hit["file"], hit["record"]), advice.reasons(hit)
            before = said.get(key)
            if key in blows and (before is None or before.blow != blows[key]):
                self._tell(advice.notice(hit, reasons), False)
                said[key] = Said(blows[key], reasons)
            elif before and (later := sorted({*reasons} & {*advice.SEEN_LATER} - {*before.reasons})):
                self._tell(advice.notice(hit, later), True)
                said[key] = Said(before.blow, before.reasons + later)
            else:
                continue
            told.append(key)
        return told
