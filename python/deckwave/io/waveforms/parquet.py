"""Parquet files, through Arrow: a column for each channel, or a list of samples in each row."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from deckwave.errors import InputError
from deckwave.io import files, limits
from deckwave.io.waveforms import named, settings
from deckwave.records import Records


def read(path: Path, channel: str | None, sample_rate_hz: float | None) -> Records:
    """Read one column, with the rate in another column or in the file's metadata."""
    size = files.check_file(path)
    with path.open("rb") as stream, files.damage("a Parquet file"):
        content = _open(stream)
        if _is_listing(content.schema_arrow):
            raise InputError("is a table of files or results, not samples; name the record files")
        limits.check_entries(content.metadata.num_columns)
        metadata = {settings.as_text(key): value for key, value in (content.metadata.metadata or {}).items()}
        attrs = json.loads(metadata.get("PANDAS_ATTRS", "{}"))  # where pandas keeps `DataFrame.attrs`
        entries = list(_entries(content, settings.among(metadata) or settings.among(attrs), size))
        # Beside lists of samples, plain columns describe the hits.
        if any(len(entry.shape) == 2 for entry in entries):
            entries = [e for e in entries if len(e.shape) == 2 or settings.states_rate(e.name)]
        return named.read(entries, channel, sample_rate_hz)


def is_listing(path: Path) -> bool:
    """Return whether a file lists files or decks, as results do, and holds no samples."""
    with path.open("rb") as stream, files.damage("a Parquet file"):
        return _is_listing(_open(stream).schema_arrow)


def _open(stream: IO[bytes]) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(stream, pre_buffer=False, page_checksum_verification=True)


def _is_listing(schema: Any) -> bool:
    has_samples = any(field.type.num_fields or named.is_time(field.name) for field in schema)
    return not has_samples and bool({"file", "deck"} & set(schema.names))


def _entries(content: Any, stated: list[settings.Setting], file_size: int) -> Iterator[named.Entry]:
    from pyarrow import types

    fields = {field.name: field.type for field in content.schema_arrow}
    groups = [content.metadata.row_group(index) for index in range(content.metadata.num_row_groups)]
    rows = sum(group.num_rows for group in groups)
    for index in range(content.metadata.num_columns):
        column = content.schema.column(index)
        is_list = column.max_repetition_level == 1
        name = column.path.rsplit(".", 2)[0] if is_list else column.path
        kind = getattr(fields.get(name), "value_type", None) if is_list else fields.get(name)
        if kind is None:
            continue
        is_timestamp = types.is_timestamp(kind) and not is_list
        is_time = is_timestamp or types.is_duration(kind)
        if not (is_time or types.is_floating(kind) or types.is_integer(kind)):
            continue
        chunks = [group.column(index) for group in groups]
        count = sum(chunk.num_values for chunk in chunks)
        letter = "f" if types.is_floating(kind) else "u" if types.is_unsigned_integer(kind) else "i"
        dtype = np.dtype(f"{letter}{kind.bit_width // 8}")
        unpacked = max(count * dtype.itemsize, sum(chunk.total_uncompressed_size for chunk in chunks))
        shape = (rows, -(-count // max(rows, 1))) if is_list else (max(rows, count),)
        load = partial(_load, content, name, shape, dtype, unpacked, file_size)
        yield named.Entry(name, shape, dtype, load, kind.unit if is_time else "", stated, is_timestamp)


def _load(
    content: Any, name: str, shape: tuple[int, ...], dtype: np.dtype[Any], unpacked: int, file_size: int
) -> NDArray[Any]:
    limits.check_unpacked(unpacked, file_size, limits.MAX_ARRAY_BYTES)
    result = np.empty(shape, dtype)
    filled = 0
    # In batches, so that a file with more rows than it declares is stopped at the first of them.
    step = max(1, (1 << 20) // max(shape[1:], default=1))
    for batch in content.iter_batches(step, columns=[name], use_threads=False):
        column = values = batch.column(0)
        if len(shape) == 2 and not column.null_count:
            values = column.flatten()
            if hasattr(column, "offsets") and (np.diff(_view(column.offsets)) != shape[1]).any():
                raise InputError("its records differ in length; save them as separate files")
        if values.null_count:
            raise InputError(f"'{name}' has an empty cell; export the file again")
        if filled + len(column) > len(result):
            raise ValueError("it holds more rows than it declares")
        result[filled : filled + len(column)] = _view(values, dtype).reshape(-1, *shape[1:])
        filled += len(column)
    if filled < len(result):
        raise ValueError("it holds fewer rows than it declares")
    return result


def _view(values: Any, dtype: np.dtype[Any] | None = None) -> NDArray[Any]:
    """Return an Arrow array's numbers, without the import of pandas that `to_numpy` brings."""
    dtype = np.dtype(f"i{values.type.bit_width // 8}") if dtype is None else dtype
    return np.frombuffer(values.buffers()[1], dtype, len(values), values.offset * dtype.itemsize)
