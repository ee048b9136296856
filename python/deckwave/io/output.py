"""Writing one file: whole or not at all, and never over a file of another kind."""

from __future__ import annotations

import json
import math
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from deckwave.errors import InputError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report the system's errors under the name that the user knows, whatever draft they came from."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{path}: cannot be written ({cause}); choose another output") from error


@contextmanager
def replacing(path: Path, *, known_as: Path | None = None) -> Iterator[Path]:
    """Give a hidden path to write to, which becomes `path` only if the block ends without an error."""
    draft = path.parent / f".{secrets.token_hex(6)}{path.suffix}"
    try:
        with writing(known_as or path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


@dataclass(frozen=True)
class FileKind:
    """A kind of single output file, such as a model. `recognises` says whether an existing file is one."""

    name: str
    recognises: Callable[[Path], bool]

    def check(self, path: Path) -> None:
        """Raise if saving here would destroy anything but an empty file, or one of this kind."""
        with writing(path):
            if path.exists() and not (path.is_file() and (not path.stat().st_size or self.recognises(path))):
                raise InputError(
                    f"{path}: is not {self.name}, and would be overwritten; choose another output"
                )

    def save(self, path: Path, write: Callable[[Path], object]) -> None:
        self.check(path)
        with replacing(path) as draft:
            write(draft)


def to_json(value: object) -> str:
    """Return strict JSON, with null for a number that is not finite."""
    return json.dumps(_plain(value), indent=2, allow_nan=False)


def _plain(value: object) -> object:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(value: object, path: Path) -> None:
    path.write_text(to_json(value) + "\n", encoding="utf-8")
