"""What the three parts have in common: files to save, and failures that do not stop the rest."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from deckwave.assessment.description.tables import in_keys
from deckwave.assessment.summary import Part
from deckwave.errors import InputError, ModelError
from deckwave.io.results import SUMMARY, Writers
from deckwave.notices import Notice


@dataclass(frozen=True)
class Entry:
    """A notice or an error, with the survey, gauges or history that it concerns."""

    part: Part
    source: str
    text: Notice


@dataclass
class Ledger:
    """`folders` has, for each folder under `parts/`, what gives its writers in the units named."""

    folders: dict[str, Callable[[str], Writers]] = field(default_factory=dict)
    notices: list[Entry] = field(default_factory=list)
    errors: list[Entry] = field(default_factory=list)

    def keep(self, name: str, writers: Callable[[str], Writers]) -> str:
        folder = f"parts/{name}"
        self.folders[folder] = writers
        return folder

    def writers(self, units: str) -> Writers:
        """Each part's summary comes last, so that a kill never leaves one without its tables."""
        return {
            f"{folder}/{name}": write
            for folder, writers in self.folders.items()
            for name, write in sorted(writers(units).items(), key=lambda item: item[0] == SUMMARY)
        }

    def notify(self, part: Part, source: str, notices: Iterable[Notice]) -> None:
        for notice in dict.fromkeys(notices):
            self.notices.append(Entry(part, source, Notice(in_keys(notice), notice.code, **notice.values)))

    def fail(self, part: Part, source: str, errors: Iterable[str]) -> None:
        for error in dict.fromkeys(errors):
            self.errors.append(Entry(part, source, Notice(in_keys(error), "input_failed")))

    @contextmanager
    def attempt(self, part: Part, source: str) -> Iterator[None]:
        """Record a failure, and go on. A device that cannot be used still stops everything."""
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always", UserWarning)
            try:
                yield
            except (InputError, ModelError) as error:
                self.fail(part, source, str(error).splitlines())
        ours = [one.message for one in raised if one.category is UserWarning]
        self.notify(part, source, [Notice(str(message), "python_warning") for message in ours])
