"""Keeping a watch's results current, on other threads, so that no verdict waits for a map."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from deckwave.echo.scan import Scan
from deckwave.echo.watch.map import write_map
from deckwave.errors import InputError
from deckwave.io.output import write_json
from deckwave.io.tables.writing import write_csv

_RETRY_S = 2.0


def _write_tables(scan: Scan, folder: Path) -> None:
    write_json(scan.summary, folder / "summary.json")  # first, since it marks the folder as a scan's
    write_csv(scan.hits, folder / "hits.csv")


class _Throttled:
    """Writes the newest scan that it is offered, and skips those that came while it was busy."""

    def __init__(
        self, write: Callable[[Scan, Path], None], folder: Path, warn: Callable[[str], None]
    ) -> None:
        self._write, self._folder, self._warn = write, folder, warn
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
        self._write(scan, self._folder)
        self._rested_s = time.monotonic() + (time.monotonic() - started_s)  # as long as it worked
        self.written = scan

    def close(self) -> None:
        self._thread.shutdown()


class LiveOutput:
    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self._tables = _Throttled(_write_tables, folder, warn)
        self._stopped = threading.Event()
        self._map = _Throttled(partial(write_map, stopped=self._stopped), folder, warn)

    def offer(self, scan: Scan) -> None:
        """Start any write that is due, and return at once."""
        self._tables.offer(scan)
        if self._tables.written and scan.summary["coordinates"] != "none":
            self._map.offer(scan)

    def close(self) -> None:
        self._stopped.set()
        self._tables.close()
        self._map.close()
