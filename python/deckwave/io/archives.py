"""Files inside zip and gzip. A path may run through a zip, as in `survey.zip/raw/A1.lvm`."""

import gzip
import os
import posixpath
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from deckwave.errors import InputError
from deckwave.io import files, limits

# A ZipFile locks its reads, but not its count of open members.
_LOCK = threading.Lock()


def split(path: Path) -> tuple[Path, str] | None:
    """Return the zip that a path runs through and the rest of the path, or None for an ordinary path."""
    if ".zip" in str(path).lower():
        for parent in path.parents:
            if parent.suffix.lower() == ".zip" and parent.is_file():
                return parent, posixpath.normpath(path.relative_to(parent).as_posix())
    return None


def on_disk(path: Path) -> Path:
    """Return the file that holds a path's bytes, whose size and time show whether they have changed."""
    inside = split(path)
    return inside[0] if inside else path


def members(path: Path) -> list[str]:
    """Return the paths of a zip's files, less hidden ones."""
    return [name for name in _opened(path)[1] if not any(map(files.HIDDEN.fullmatch, name.split("/")))]


def _opened(path: Path) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    files.check_file(path)
    status = path.stat()
    stamp = os.getpid(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    with _LOCK:
        return _index(path.absolute(), stamp)


@lru_cache(maxsize=8)  # or each of a survey's files would read the whole directory again
def _index(path: Path, _stamp: object) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    with files.damage("a zip file"):
        archive = zipfile.ZipFile(path)
    listed = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    # Old Windows tools write backslashes.
    index = {posixpath.normpath(member.filename.replace("\\", "/")).lstrip("/"): member for member in listed}
    if len(index) < len(listed):
        raise InputError("holds two files of one name; zip the folder again")
    return archive, index


@contextmanager
def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if member.flag_bits & 1:
        raise InputError("is protected by a password; unzip it first")
    # `zipfile` cannot bound what the other methods unpack in one step.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("is packed by a method other than Deflate; unzip it first")
    with _LOCK:
        stream = archive.open(member)
    try:
        yield stream
    finally:
        with _LOCK:
            stream.close()


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """Give a plain file with the path's content: the file itself, or a temporary copy of a packed one."""
    inside = split(path)
    if inside is None and path.suffix.lower() != ".gz":
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="deckwave-") as folder:
        # No name from an archive reaches the disk, only a suffix.
        copy = Path(folder, "unpacked" + "".join(path.suffixes[-2:]))
        if inside:
            archive, index = _opened(inside[0])
            if (member := index.get(inside[1])) is None:
                raise InputError(f"no such file in {inside[0].name}; check the path")
            limits.check_unpacked(member.file_size, member.compress_size)
            with files.damage("a zip file"), open_member(archive, member) as stream:
                _copy(stream, copy, member.compress_size)
            path = copy
        if path.suffix.lower() == ".gz":
            size, copy = files.check_file(path), copy.with_suffix("")
            with files.damage("a gzip file"), gzip.open(path) as packed:
                _copy(packed, copy, size)
        yield copy


def _copy(stream: IO[bytes] | gzip.GzipFile, path: Path, packed_size: int) -> None:
    with path.open("wb") as output:
        for block in iter(partial(stream.read, 1 << 20), b""):
            limits.check_unpacked(output.tell() + len(block), packed_size)
            output.write(block)
