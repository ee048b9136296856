"""Working files. They are Arrow files, so a task maps one and reads only the rows that it needs."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deckwave.batch.job import BATCH_FORMAT_VERSION
from deckwave.echo.measure.measurements import ARRAYS, Measurements
from deckwave.echo.survey.survey import Survey
from deckwave.io.files import naming
from deckwave.io.output import replacing
from deckwave.notices import Notice


def write_arrow(table: pa.Table, path: Path) -> None:
    with (
        replacing(path, known_as=path.parents[1]) as draft,
        draft.open("wb") as file,
        pa.ipc.new_file(file, table.schema) as writer,
    ):
        writer.write_table(table)


def read_arrow(path: Path) -> pa.Table:
    with naming(path), pa.memory_map(bytes(path)) as file:
        return pa.ipc.open_file(file).read_all()


def _as_column(array: NDArray[Any]) -> pa.Array:
    content = pa.py_buffer(np.ascontiguousarray(array).view(np.uint8))
    return pa.Array.from_buffers(pa.binary(content.size // len(array)), len(array), [None, content])


def write_measurements(measurements: Measurements, path: Path) -> None:
    arrays = {name: getattr(measurements, name) for name in ARRAYS if name != "errors"}
    failed = np.flatnonzero(measurements.errors)
    facts = {
        "format_version": BATCH_FORMAT_VERSION,
        "arrays": {name: [_described(array.dtype), array.shape[1:]] for name, array in arrays.items()},
        "errors": [failed.tolist(), measurements.errors[failed].tolist()],
        "warnings": measurements.notices,
    }
    columns = {name: _as_column(array) for name, array in arrays.items()}
    write_arrow(pa.table(columns, metadata={"deckwave": json.dumps(facts)}), path)


def _described(dtype: np.dtype[Any]) -> Any:
    """Return JSON that `numpy.dtype` takes."""
    if not dtype.fields:
        return dtype.str
    return {
        "names": list(dtype.fields),
        "formats": [_described(field[0]) for field in dtype.fields.values()],
        "offsets": [field[1] for field in dtype.fields.values()],
        "itemsize": dtype.itemsize,
    }


def read_measurements(path: Path, survey: Survey) -> Measurements:
    """Return read-only views of the file. Raises ValueError if it is missing or cut short."""
    table = read_arrow(path)
    facts = json.loads(table.schema.metadata[b"deckwave"])
    arrays: Any = {
        name: np.ndarray((len(table), *shape), dtype, table[name].chunk(0).buffers()[1])
        for name, (dtype, shape) in facts["arrays"].items()
    }
    errors = np.full(len(table), "", object)
    failed, messages = facts["errors"]
    errors[failed] = messages
    return Measurements(survey, errors=errors, **arrays, notices=tuple(map(Notice, facts["warnings"])))
