"""Keeping a watch's results current, on other threads, so that no verdict waits for a map."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from deckwave.echo.scan import Scan
from deckwave.echo.watch.map import HITS, MAP, write_map
from deckwave.errors import InputError
from deckwave.io.output import write_json
from deckwave.io.results import SUMMARY, HeldFolder
from deckwave.io.tables.writing import write_csv

_RETRY_S = 2.0


class _Throttled:
    """Writes the newest scan that it is offered, and skips those that came while it was busy."""

    def __init__(self, write: Callable[[Scan], None], warn: Callable[[str], None]) -> None:
        self._write, self._warn = write, warn
        self._thread = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None
        self._rested_s = 0.0
        self.written: Scan | None = None

    def offer(self, scan: Scan) -> None:
        if self._job:
            if not self._job.done():
                return
            job, self._job = self._job, None
            try:
                job.result()
            except InputError as error:  # as while a spreadsheet holds the file
                self._warn(str(error))
                self._rested_s = time.monotonic() + _RETRY_S
        if scan is not self.written and time.monotonic() >= self._rested_s:
            self._job = self._thread.submit(self._run, scan)

    def _run(self, scan: Scan) -> None:
        started_s = time.monotonic()
        self._write(scan)
        self._rested_s = time.monotonic() + (time.monotonic() - started_s)  # as long as it worked
        self.written = scan

    def close(self) -> None:
        self._thread.shutdown()


class LiveOutput:
    def __init__(self, folder: HeldFolder, warn: Callable[[str], None]) -> None:
        self._folder, self._stopped = folder, threading.Event()
        self._tables = _Throttled(self._write_tables, warn)
        self._map = _Throttled(partial(write_map, folder=folder, stopped=self._stopped), warn)

    def _write_tables(self, scan: Scan) -> None:
        """The first write clears an earlier run's map, quantities and report, which no longer fit."""
        writers = {HITS: partial(write_csv, scan.hits), SUMMARY: partial(write_json, scan.summary)}
        self._folder.save(writers, keep=[MAP] if self._tables.written else [])

    def offer(self, scan: Scan) -> None:
        """Start any write that is due, and return at once."""
        self._tables.offer(scan)
        if self._tables.written and scan.summary["coordinates"] != "none":
            self._map.offer(scan)

    def close(self) -> None:
        self._stopped.set()
        self._tables.close()
        self._map.close()
