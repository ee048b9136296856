"""A file's cells as categorical text, so that each distinct cell is read once however long the file."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deckwave.condition.reading.headings import is_federal
from deckwave.errors import InputError
from deckwave.io.tables.numbers import MISSING, Notation
from deckwave.io.tables.table import cell_error
from deckwave.notices import Notice

SPACE, QUOTES = " \t\r\n\u00a0", "'\""
Floats = NDArray[np.float32]


@dataclass
class Cells:
    """`table` is indexed by line. `broken` has the id, if any, on each line that does not fit the headings."""

    table: pd.DataFrame
    separator: str = ","
    broken: dict[int, tuple[str, str]] = field(default_factory=dict)  # the state's cell, and the id's
    notices: list[Notice] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)  # the heading that has each role

    def __post_init__(self) -> None:
        self.federal = is_federal(list(self.table))

    def column(self, role: str) -> pd.Series:
        return self.table[self.roles[role]]

    def headings_of(self, *roles: str) -> list[str]:
        return [self.roles[role] for role in roles if role in self.roles]

    def warn(self, sentence: str, code: str, **values: object) -> None:
        self.notices.append(Notice(sentence, code, **values))

    def numbers(self, headings: Sequence[str], telling: Sequence[str] = ()) -> dict[str, Floats]:
        """Return columns as numbers, NaN for any other cell. With `telling` cells, they settle the decimal mark."""
        distinct = {name: kinds(self.table[name]) for name in headings}
        notation = Notation.of([*distinct.values(), telling], self.separator)

        def read(name: str, cells: list[str]) -> Floats:
            def refuse(place: int, cause: str) -> InputError:
                return cell_error((self.table[name] == cells[place]).idxmax(), cells[place], name, cause)

            values = notation.read(cells, refuse, skip_text=True)
            usable = np.where(abs(values) < 1e30, values, np.nan).astype(np.float32)
            return np.asarray(usable[self.table[name].cat.codes])

        return {name: read(name, cells) for name, cells in distinct.items()}


def encode(cells: Any, padding: str = SPACE) -> list[Any]:
    """Return the cells without their padding as a piece of a column, each distinct text stored once."""
    if isinstance(cells, list):
        cells = pa.array(cells, pa.string())
    coded = pc.utf8_trim(cells, padding).dictionary_encode()
    if pc.all(pc.string_is_ascii(coded.dictionary)).as_py() is False:
        plain = [unicodedata.normalize("NFKC", cell).strip() for cell in coded.dictionary.to_pylist()]
        coded = pa.array(plain, pa.string()).take(coded.indices).dictionary_encode()
    return [coded]


def frame(columns: dict[str, Any], lines: Sequence[int]) -> pd.DataFrame:
    """Return a table of columns, each in `encode`d pieces, which are freed on the way."""
    if not len(lines):
        raise InputError("has no whole row under its headings; export it again")
    table = {
        name: _categorical(pa.chunked_array(columns.pop(name)).combine_chunks()) for name in list(columns)
    }
    return pd.DataFrame(table, index=np.asarray(lines, np.int32), copy=False)


def kinds(column: pd.Series) -> list[str]:
    return list(column.cat.categories.tolist())


def each(column: pd.Series, read: Callable[[str], object], dtype: type = np.float32) -> NDArray[Any]:
    """Return `read` of every cell."""
    values: NDArray[Any] = np.array([read(cell) for cell in kinds(column)], dtype)
    return np.asarray(values[column.cat.codes])


def is_filled(column: pd.Series) -> NDArray[np.bool_]:
    return each(column, lambda cell: cell.lower() not in MISSING, bool)


def recode(column: pd.Series, read: Callable[[str], str | None]) -> pd.Series:
    """Return `read` of every cell as text; None is missing."""
    coded = pa.array([read(cell) for cell in kinds(column)], pa.string()).dictionary_encode()
    return pd.Series(_categorical(coded)[column.cat.codes], index=column.index)


def paste(first: pd.Series, mark: str, second: Any) -> pd.Series:
    """Return two columns of text joined cell by cell, missing where either is."""
    left, right = (pa.array(column).cast(pa.string()) for column in (first, second))
    coded = pc.binary_join_element_wise(left, right, mark).dictionary_encode()
    return pd.Series(_categorical(coded), index=first.index)


def _categorical(coded: Any) -> pd.Categorical:
    checked = pd.Categorical.from_codes(coded.indices.fill_null(-1).to_numpy(), coded.dictionary.to_pandas())
    pa.default_memory_pool().release_unused()  # or a national file's peak memory is the sum of its steps
    return checked
