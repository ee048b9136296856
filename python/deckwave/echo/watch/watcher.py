"""A scan that follows a folder: its first stage runs once a file, its second whenever a file is added."""

from __future__ import annotations

import hashlib
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import deckwave
from deckwave.echo.detector import Detector
from deckwave.echo.export.scan_files import scan_folder
from deckwave.echo.flags import ANY_HIT_AGAIN, SEEN_LATER, Flag, flagged
from deckwave.echo.measure.measurements import join
from deckwave.echo.measure.measuring import check_any_read, completed, measure_files, requests_of
from deckwave.echo.measure.record_file import NO_ACCESS, Request
from deckwave.echo.scan import Scan
from deckwave.echo.survey.reading import TABLE_NAMES, ReadOptions
from deckwave.echo.survey.survey import Survey
from deckwave.echo.verdicts.reference import Reference
from deckwave.echo.watch.advice import Advice
from deckwave.echo.watch.folder import Changes, Stamp, open_for_writing
from deckwave.echo.watch.output import LiveOutput
from deckwave.echo.watch.state import FileKey, HitKey, Reading, Said, State
from deckwave.errors import InputError, NoRecordsError
from deckwave.io.files import naming
from deckwave.notices import Notice

STATE_FILE = ".watch.sqlite"
# In settling times: the wait for a file that looks unfinished, and for one that a program holds open.
UNFINISHED_WAIT, OPEN_WAIT = 10, 60
_USUAL_SIZE_SHARE = 0.9
_BATCH_FILES, _BATCH_S = 32, 1.0


def _blows(file: str, reading: Reading) -> Iterator[tuple[HitKey, str]]:
    """Name each record by its content, so that a file that is touched or added to repeats no line."""
    hits = reading.measurements
    last = hits.records.max()
    for record, fingerprint, is_scorable in zip(hits.records, hits.fingerprints, hits.scorable, strict=True):
        # Failed blows all measure alike, so only the time of saving tells the newest from the one before.
        saved = reading.stamp[:2] if record == last and not is_scorable else ()
        yield (file, int(record)), "-".join(map(str, (fingerprint, *saved)))


class Watch:
    """Call `poll` over and over, then `finish`, inside a `with` block.

    `tell` gets the advice on each hit, and whether it is an update on a hit already told.
    """

    def __init__(
        self,
        folder: Path,
        output: Path,
        detector: Detector,
        reference: Reference | None,
        options: ReadOptions,
        *,
        settle_s: float,
        tell: Callable[[Advice, bool], None],
        warn: Callable[[str], None],
        replace_other: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        detector.check_reference(reference)
        self._folder, self._detector, self._reference, self._options = folder, detector, reference, options
        self._settle_s, self._tell, self._warn, self._clock = settle_s, tell, warn, clock
        self._changes = Changes(folder, clock)
        self._listing: object = None
        self._survey: Survey | None = None
        self._requests: dict[FileKey, Request] = {}
        self._request_texts: dict[FileKey, str] = {}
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
        with ExitStack() as stack:
            self._output = stack.enter_context(scan_folder(folder, output, replace=replace_other).held())
            self._output.claim_working_files()
            self._state = State(output / STATE_FILE, Survey(folder, folder, pd.DataFrame()), self._settings())
            stack.callback(self._state.close)
            self._live = LiveOutput(self._output, self._warn_once)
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
        """Return, as JSON, what the stored measurements and lines depend on."""
        detector = self._detector
        model = detector.model.content if detector.model else detector.method.encode()
        return asdict(self._options) | {
            "folder": str(self._folder.resolve()),
            "model": hashlib.sha256(model).hexdigest(),
            "runtime": detector.runtime,
            "reference": self._reference.core.to_text() if self._reference else None,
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
            sentence = (
                f"{len(self.waiting):,} new or changed files, such as {self.waiting[0]}, were not yet scored "
                "when the watch stopped; start it again"
            )
            self._scan.summary["warnings"].append(Notice(sentence, "stopped_early", files=len(self.waiting)))
        written = self._output.save(self._scan.writers(units=units))
        if self._problem:
            raise self._problem
        return self._scan, written

    @property
    def has_seen_files(self) -> bool:
        return bool(self._requests)

    def _list(self) -> Survey | None:
        """Return the survey, which is read again only when the folder's names or its table change."""
        try:
            with naming(self._folder):
                names = {path.name for path in self._folder.iterdir()}
            tables = {name: self._changes.look(name) for name in names if name.lower() in TABLE_NAMES}
            self._table_is_changing = any(self._changes.quiet_s(name) < self._settle_s for name in tables)
            if (names, tables) != self._listing and not self._table_is_changing:
                self._adopt(self._options.read(self._folder))
                self._listing = names, tables
                self._warned.discard(str(self._problem))
        except InputError as error:
            # A folder with no records yet is how a watch begins.
            if self._requests or not isinstance(error, NoRecordsError):
                self._warn_once(str(error))
            self._problem, self._listing, self._survey, self.waiting = error, None, None, []
        return self._survey

    def _adopt(self, survey: Survey) -> None:
        self._requests = {(request.file, request.rate_hz or 0.0): request for request in requests_of(survey)}
        self._request_texts = {
            key: f"{request.records.tolist()} {request.thickness_hz}"
            for key, request in self._requests.items()
        }
        self._survey, self._is_stale = survey, True

    def _is_current(self, reading: Reading | None, key: FileKey, stamp: Stamp) -> bool:
        return reading is not None and (reading.stamp, reading.request) == (stamp, self._request_texts[key])

    def _is_worth_retrying(self, key: FileKey) -> bool:
        """A lock or a lost connection passes with no change to the file, and so may any fault between runs."""
        hits = self._state.readings[key].measurements
        if hits.rates_hz[0] > 0:
            return False
        if key not in self._tried_s:
            return True
        is_due = self._clock() - self._tried_s[key] >= UNFINISHED_WAIT * self._settle_s
        return is_due and isinstance(error := hits.errors[0], Notice) and error.code == NO_ACCESS

    def _take_in(self, survey: Survey) -> list[FileKey]:
        """Read the files that have settled, and return those whose readings now count."""
        readings, quiet_s = self._state.readings, self._changes.quiet_s
        stamps = {key: self._changes.look(key[0]) for key in self._requests}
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
                is_broken = (
                    bool(stamps[key]) and key not in retried and any(self._held[key].measurements.errors)
                )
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
        requests = [self._requests[key] for key in keys]
        measured = measure_files(survey, requests, self._detector.implementation.front_end)
        for key, request in zip(keys, requests, strict=True):
            self._tried_s[key] = self._clock()
            if self._changes.look(key[0]) == stamps[key]:  # or else it was written to while being read
                own = measured.take(np.isin(measured.rows, request.rows))
                own = replace(
                    own,
                    survey=replace(survey, hits=pd.DataFrame()),  # or each version of the table would be kept
                    rows=np.searchsorted(request.rows, own.rows),
                    notices=tuple(
                        notice for notice in own.notices if notice.values["row"] == request.rows[0]
                    ),
                )
                self._held[key] = Reading(stamps[key], self._request_texts[key], own)

    def _judge(self, survey: Survey, accepted: list[FileKey]) -> None:
        """Run the scan's second stage on every reading, and tell what is new."""
        parts = {
            key: reading.measurements
            for key, text in self._request_texts.items()
            if (reading := self._state.readings.get(key)) and reading.request == text
        }
        self._is_stale = False
        if not parts:
            return
        rows = np.concatenate([self._requests[key].rows[part.rows] for key, part in parts.items()])
        measurements = replace(join(list(parts.values())), survey=survey, rows=rows).in_survey_order()
        try:
            check_any_read(measurements)
        except InputError as error:  # which the operator must hear of too
            self._problem = error
            hits = measurements.hits[["file", "record"]]
            hits = hits.assign(error=measurements.errors, verdict="unscored", flags=Flag.UNREADABLE.words[0])
        else:
            self._scan, self._problem = self._detector.judge(completed(measurements), self._reference), None
            hits = self._scan.hits
        # Told before it is stored: a kill in between repeats a line, where the other order would lose one.
        self._state.commit(accepted, self._announce(hits, accepted))

    def _announce(self, hits: pd.DataFrame, accepted: list[FileKey]) -> list[HitKey]:
        said, told = self._state.said, []
        readings = [(key[0], self._state.readings[key]) for key in accepted]
        # A file that a table lists but that is not there is a point not yet reached.
        blows = dict(blow for file, reading in readings if reading.stamp for blow in _blows(file, reading))
        is_new = hits["file"].isin({file for file, _ in blows})
        for hit in hits[is_new | flagged(hits["flags"], SEEN_LATER)].itertuples():
            key, reasons = (hit.file, hit.record), Flag.from_text(hit.flags) & (ANY_HIT_AGAIN | SEEN_LATER)
            before = said.get(key)
            if key in blows and (before is None or before.blow != blows[key]):
                self._tell(Advice.on(hit, reasons), False)
                said[key] = Said(blows[key], reasons)
            elif before and (later := reasons & SEEN_LATER & ~before.reasons):
                self._tell(Advice.on(hit, later), True)
                said[key] = Said(before.blow, before.reasons | later)
            else:
                continue
            told.append(key)
        return told
