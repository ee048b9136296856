"""HDF5 files, and the MATLAB 7.3 files built on them, through h5py. No other file is ever opened."""

import math
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deckwave.errors import InputError
from deckwave.io import files, limits
from deckwave.io.waveforms import named
from deckwave.records import Records

_MATLAB_NUMBERS = ("double", "single", "int", "uint")
_METADATA = re.compile(r"meta|setting|config|param|header|info|acq|setup", re.I)


def read(path: Path, channel: str | None, sample_rate_hz: float | None, *, matlab: bool = False) -> Records:
    """Read one dataset, with the rate in an attribute or in another dataset."""
    import h5py

    size = files.check_file(path)
    with files.damage("an HDF5 file"), h5py.File(path, "r") as content:
        entries: list[named.Entry] = []
        settings = {"": _settings(content)}

        aside: dict[str, Any] = {}

        def visit(name: str, item: Any) -> None:
            if name.startswith("#"):  # MATLAB's store for cells and objects
                return
            limits.check_entries(len(settings))
            settings[name] = _settings(item) or settings[name.rpartition("/")[0]]
            if isinstance(item, h5py.Group) and _METADATA.search(name):
                aside.update({f"{name}/{key}": value for key, value in _settings(item).items()})
            if not isinstance(item, h5py.Dataset) or item.shape is None:
                return
            for column in () if matlab else item.dtype.names or ():
                if (kind := item.dtype[column]).kind in "fiu":
                    load = partial(_load, item, size, False, column)
                    entries.append(
                        named.Entry(f"{name}/{column}", item.shape, kind, load, "", settings[name])
                    )
            if item.dtype.kind not in "fiu":
                return
            if matlab and (
                "MATLAB_empty" in item.attrs or not _text(item, "MATLAB_class").startswith(_MATLAB_NUMBERS)
            ):
                return
            shape = item.shape[::-1] if matlab else item.shape
            unit = _text(item, "units") or _text(item, "unit")
            load = partial(_load, item, size, matlab)
            entries.append(named.Entry(name, shape, item.dtype, load, unit, settings[name]))

        content.visititems(visit)  # which follows hard links only
        if not any(named.states_rate(entry.name) for entry in entries):
            entries = [replace(entry, settings=entry.settings or aside) for entry in entries]
        return named.read(entries, channel, sample_rate_hz, by_columns=matlab)


def _settings(item: Any) -> dict[str, Any]:
    return named.rate_settings(item.attrs)


def _text(item: Any, attribute: str) -> str:
    value = item.attrs.get(attribute, "")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _load(dataset: Any, file_size: int, transposed: bool, column: str | None = None) -> NDArray[Any]:
    if dataset.is_virtual or dataset.external:
        raise InputError(
            f"'{dataset.name}' is stored in other files, which are not opened; copy it into this one"
        )
    stored = min(dataset.id.get_storage_size(), file_size)
    if dataset.chunks:
        chunks = math.prod(
            -(-length // step) for length, step in zip(dataset.shape, dataset.chunks, strict=True)
        )
        is_whole = dataset.id.get_num_chunks() >= chunks
        unpacked = chunks * math.prod(dataset.chunks) * dataset.dtype.itemsize
    else:
        is_whole, unpacked = stored >= dataset.nbytes, dataset.nbytes
    if not is_whole:  # HDF5 would fill the rest with zeros
        raise InputError(f"is truncated: part of '{dataset.name}' was never written; save it again")
    limits.check_unpacked(unpacked, stored, limits.MAX_ARRAY_BYTES)
    array = np.asarray(dataset[column or ()])
    return array.T if transposed else array
