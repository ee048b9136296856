"""What a watch keeps between runs: each file's measured hits, and what has been said of each hit."""

from __future__ import annotations

import io
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from deckwave.echo.flags import Flag
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.survey.survey import Survey
from deckwave.echo.watch.folder import Stamp
from deckwave.errors import InputError
from deckwave.notices import Notice

STATE_FORMAT_VERSION = 1

FileKey = tuple[str, float]
HitKey = tuple[str, int]


@dataclass(frozen=True)
class Reading:
    """One file after a scan's first stage.

    Attributes:
        stamp: the file as it was read.
        request: what the survey asked of it.
        measurements: their `rows` count within the file's own rows of the survey.
    """

    stamp: Stamp
    request: str
    measurements: Measurements


@dataclass(frozen=True)
class Said:
    """Which blow a hit's line was about, and the reasons given so far to hit it again."""

    blow: str
    reasons: Flag


def _packed(reading: Reading) -> tuple[str, bytes]:
    """The format keeps a spare row before the hits' own, and each hit's place after it."""
    hits, arrays = reading.measurements, io.BytesIO()
    places, is_cut_short = np.arange(len(hits)), np.zeros(len(hits), bool)
    for array in (hits.found, hits.inputs, hits.fingerprints):
        np.save(arrays, array[np.r_[0, places]], allow_pickle=False)
    columns = [column.tolist() for column in (hits.rows, hits.records, places, is_cut_short, hits.errors)]
    return json.dumps(
        [reading.stamp, reading.request, columns, hits.rates_hz[0], hits.notices]
    ), arrays.getvalue()


def _unpacked(facts: str, content: bytes, survey: Survey) -> Reading:
    stamp, request, columns, rate_hz, notices = json.loads(facts)
    rows, records, places = np.array(columns[:3], np.int64)
    is_cut_short, errors = np.array(columns[3], bool), np.array(columns[4], object)
    arrays = io.BytesIO(content)
    found, inputs, fingerprints = (
        np.lib.format.read_array(arrays, allow_pickle=False)[places + 1] for _ in range(3)
    )
    found["flags"][is_cut_short] |= np.uint32(Flag.CUT_SHORT)
    found["scorable"][is_cut_short] = False
    rates_hz, notices = np.full(len(rows), rate_hz, float), tuple(map(Notice, notices))
    hits = Measurements(survey, rows, records, rates_hz, errors, found, inputs, fingerprints, notices)
    return Reading(tuple(stamp), request, hits)


class State:
    """An SQLite file, so that a kill at any moment leaves the last whole update.

    Attributes:
        was_reset: it held the work of other settings, which has been dropped.
    """

    def __init__(self, path: Path, survey: Survey, settings: dict[str, Any]) -> None:
        self._path, self._survey = path, survey
        self.readings: dict[FileKey, Reading] = {}
        self.said: dict[HitKey, Said] = {}
        with self._naming():
            self._database = sqlite3.connect(path, isolation_level=None)
            try:
                self._load(json.dumps(settings, sort_keys=True))
            except BaseException:
                self.close()
                raise

    @contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except sqlite3.OperationalError as error:
            raise InputError(f"{self._path}: cannot be used ({error}); choose another output") from error
        except (sqlite3.Error, ValueError, TypeError, IndexError) as error:
            raise InputError(f"{self._path}: is damaged; delete it, and every file is read again") from error

    def _load(self, settings: str) -> None:
        run = self._database.execute
        with self._database:
            run("BEGIN")
            version = run("PRAGMA user_version").fetchone()[0]
            if version == 0:
                run("CREATE TABLE settings (json TEXT)")
                run("CREATE TABLE readings (key TEXT PRIMARY KEY, facts TEXT, arrays BLOB)")
                run("CREATE TABLE said (key TEXT PRIMARY KEY, facts TEXT)")
                run(f"PRAGMA user_version = {STATE_FORMAT_VERSION}")
            elif version != STATE_FORMAT_VERSION:
                raise InputError(
                    f"{self._path}: has format version {version}, and this release knows {STATE_FORMAT_VERSION}; "
                    "upgrade deckwave, or delete it and every file is read again"
                )
            stored = run("SELECT json FROM settings").fetchone()
            self.was_reset = stored not in (None, (settings,))
            if stored != (settings,):
                for table in ("settings", "readings", "said"):
                    run(f"DELETE FROM {table}")
                run("INSERT INTO settings VALUES (?)", (settings,))
        for key, facts, arrays in run("SELECT key, facts, arrays FROM readings"):
            file, rate_hz = json.loads(key)
            self.readings[file, rate_hz] = _unpacked(facts, arrays, self._survey)
        for key, facts in run("SELECT key, facts FROM said"):
            file, record = json.loads(key)
            blow, reasons = json.loads(facts)
            self.said[file, record] = Said(blow, Flag.from_text(";".join(reasons)))

    def commit(self, files: list[FileKey], hits: list[HitKey]) -> None:
        """Store these entries of `readings` and `said`, all or none."""
        with self._naming(), self._database:
            self._database.execute("BEGIN")
            self._database.executemany(
                "REPLACE INTO readings VALUES (?, ?, ?)",
                ((json.dumps(key), *_packed(self.readings[key])) for key in files),
            )
            self._database.executemany(
                "REPLACE INTO said VALUES (?, ?)",
                (
                    (json.dumps(key), json.dumps([self.said[key].blow, self.said[key].reasons.words]))
                    for key in hits
                ),
            )

    def close(self) -> None:
        self._database.close()
