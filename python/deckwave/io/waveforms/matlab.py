"""MATLAB files: versions 4 to 7 through SciPy, and 7.3 as HDF5."""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from deckwave.errors import InputError
from deckwave.io import files, limits
from deckwave.io.waveforms import hdf5, named
from deckwave.records import Records

MAX_NESTING = 32

_HEADER_BYTES = 128
# Element types and array classes, as numbered in MathWorks' "MAT-File Format".
_MATRIX, _COMPRESSED, _PLAIN = 14, 15, {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _CHAR, _SPARSE, _OPAQUE, _NUMBERS = 1, 2, 4, 5, 17, range(6, 16)
_COMPLEX, _LOGICAL = 0x800, 0x200


def read(path: Path, channel: str | None, sample_rate_hz: float | None) -> Records:
    """Read one variable, or one field of a structure, with the rate stored beside it."""
    from scipy.io import matlab

    size = files.check_file(path)
    with path.open("rb") as stream, files.damage("a MATLAB file"):
        version, _ = matlab.matfile_version(stream)
        if version == 2:
            return hdf5.read(path, channel, sample_rate_hz, matlab=True)
        files.check_file(path, limits.MAX_UNPACKED_BYTES)
        stream.seek(0)
        checked = _checked(memoryview(stream.read())) if version else io.BytesIO(stream.read())
        if not version and any(math.prod(shape) > size for _, shape, _ in matlab.whosmat(checked)):
            raise ValueError("an array is larger than the file")
        checked.seek(0)
        variables = matlab.loadmat(checked)
    entries = [entry for name in variables if name[:1] != "_" for entry in _entries(name, variables[name])]
    return named.read(entries, channel, sample_rate_hz, by_columns=True)


def _entries(name: str, value: Any) -> Iterator[named.Entry]:
    if type(value) is not np.ndarray:
        return
    if value.dtype.kind in "fiu":
        yield named.Entry(name, value.shape, value.dtype, lambda: value)
    elif value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _entries(f"{name}/{field}", value[field].item())


def _checked(data: memoryview) -> io.BytesIO:
    """Return the file's numbers and structures, unpacked.

    SciPy believes each size and type that a file states, so a wrong one can take all memory or end the process.
    """
    order = "<" if bytes(data[126:_HEADER_BYTES]) == b"IM" else ">"
    result = io.BytesIO()
    result.write(data[:_HEADER_BYTES])
    unpacked = 0
    for kind, body in _elements(data[_HEADER_BYTES:], order):
        if kind == _COMPRESSED:
            length = 8 + struct.unpack(f"{order}II", zlib.decompressobj().decompress(body[:4096], 8))[1]
            unpacked += length
            limits.check_unpacked(unpacked, len(data))
            inflater = zlib.decompressobj()
            ((kind, body),) = _elements(memoryview(inflater.decompress(body, length + 1)), order)
            if not inflater.eof:
                raise ValueError("a variable is incomplete")
        if kind != _MATRIX:
            raise ValueError("a variable is not an array")
        flags = struct.unpack_from(f"{order}I", body, 8)[0] if body else 0
        if flags & 0xFF in (_STRUCT, *_NUMBERS) and not flags & _LOGICAL:
            _check_matrix(body, order, 0)
            result.write(struct.pack(f"{order}II", _MATRIX, len(body)))
            result.write(body)
    return result


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    offset = count = 0
    while offset < len(data):
        limits.check_entries(count := count + 1)
        kind, length = struct.unpack_from(f"{order}II", data, offset)
        if kind >> 16:  # up to four bytes share the tag
            yield kind & 0xFFFF, data[offset + 4 : offset + 4 + min(kind >> 16, 4)]
            length = 0
        elif offset + 8 + length > len(data):
            raise ValueError("a variable runs past the end")
        else:
            yield kind, data[offset + 8 : offset + 8 + length]
        offset += 8 + length + (0 if kind == _COMPRESSED else -length % 8)


def _check_matrix(body: memoryview, order: str, depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"nests structures deeper than the limit of {MAX_NESTING}; save the array by itself")
    parts = list(_elements(body, order))
    if not parts:
        return
    flags = struct.unpack(f"{order}II", parts[0][1])[0]
    kind, plain = flags & 0xFF, sum(part in _PLAIN for part, _ in parts)
    inner = [content for part, content in parts if part == _MATRIX]
    is_whole = plain + len(inner) == len(parts)
    if kind in (_CHAR, _SPARSE, *_NUMBERS):
        imaginary = kind != _CHAR and bool(flags & _COMPLEX)
        is_whole &= plain == len(parts) == (6 if kind == _SPARSE else 4) + imaginary
    if kind not in (_SPARSE, _OPAQUE):
        count = math.prod(np.frombuffer(parts[1][1], f"{order}u4").tolist())
        is_whole &= count <= len(body)
        if kind == _STRUCT:
            count *= len(parts[4][1]) // max(1, *struct.unpack(f"{order}i", parts[3][1]))  # its fields
        if kind in (_CELL, _STRUCT):
            is_whole &= count == len(inner)
    if not is_whole:
        raise ValueError("an array does not hold what it declares")
    for content in inner:
        _check_matrix(content, order, depth + 1)
