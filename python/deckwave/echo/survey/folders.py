"""Telling a folder's record files from its strays."""

import re
import string
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from deckwave.echo.survey import placement
from deckwave.echo.survey import table as survey_table
from deckwave.errors import InputError
from deckwave.io import archives, files
from deckwave.io.tables import workbooks
from deckwave.io.tables.cells import split_lines
from deckwave.io.waveforms import named, parquet, registry, spreadsheet

_MAX_LOOKS = 200
_NO_DIGITS = str.maketrans("", "", string.digits)
_SAMPLE = re.compile(r'(?:^|[\s,;|])"?[-+\u2212]?[.,]?\d(?:[\d.,eE+-]*\d)?"?(?:[\t,;|]|\s*$)')
_WORD = re.compile(r"(?!nan$|inf)[^\W\d_]", re.I)
_SETTING = re.compile(r"sampl|record length|interval|delta_?[xt]|trigger|waveform|^(?:fs|dt|model)\b", re.I)


def sort_out(folder: Path, names: Sequence[str], subfolders: Collection[str]) -> tuple[list[str], list[str]]:
    """Return the record files and the strays.

    Names that differ only in their digits are a series. Once a series has shown one record, the rest are
    taken on trust, so that few files are opened and a faulty one is reported.
    """
    records, skipped = [], []
    trusted: dict[str, str] = {}
    looks = 0
    for name, series in zip(names, "/".join(names).translate(_NO_DIGITS).split("/"), strict=False):
        if name in subfolders:
            if not files.HIDDEN.fullmatch(name):
                skipped.append(f"{name}/")
        elif trusted.get(series) == name[-3:] and name[0] != "." and name != series:
            records.append(name)
        elif not files.HIDDEN.fullmatch(name):
            suffix = registry.suffix_of(name)
            is_record = (suffix == ".zip" or registry.has_reader(suffix)) and not registry.is_paperwork(name)
            if is_record and (looks < _MAX_LOOKS or suffix in (".zip", ".parquet")):
                is_record = not is_stray(folder / name)
                looks += is_record
            (records if is_record else skipped).append(name)
            if is_record and suffix != ".zip":  # a zip's name says nothing of its content
                trusted[series] = name[-3:]  # which keeps `.h5` apart from `.h4`
    return records, skipped


def stem(name: str) -> str:
    """Return a record file's name without its suffixes: `A1` for `A1.lvm.gz`."""
    base, _, suffix = name.rpartition(".")
    if suffix.lower() in ("gz", "zip") and registry.has_reader(registry.suffix_of(base)):
        return base.rpartition(".")[0]
    return base


def is_stray(path: Path) -> bool:
    """Return whether an undamaged file plainly holds no samples. A damaged one is for the scan to report."""
    suffix = registry.suffix_of(path.name)
    with suppress(InputError), files.naming(path):
        if suffix == ".zip":
            return bool(archives.split(path)) or len(registry.records_in_zip(path)) != 1
        is_text = suffix in registry.TEXT_SUFFIXES
        if not (is_text or suffix == ".parquet" or suffix in workbooks.SUFFIXES):
            return False
        with archives.unpacked(path) as plain:
            files.check_file(plain)
            if suffix == ".parquet":
                return parquet.is_listing(plain)
            if survey_table.is_table(plain, by_headings=True):
                return True
            if _is_named_like_a_hit(stem(path.name)):
                return False
            return _is_prose(plain) if is_text else not spreadsheet.holds_samples(workbooks.sheets(plain))
    return False


def _is_named_like_a_hit(name: str) -> bool:
    is_numbered = re.fullmatch(r"(?:hit|file|rec|record|shot|test|scope|tek|trace)?[-_ ]?\d+", name, re.I)
    return bool(is_numbered or placement.place([name])[0][0])


def _is_prose(path: Path) -> bool:
    lines = files.read_text(path, 1 << 20).decode().splitlines()
    is_prose = sum(bool(_SAMPLE.search(line[:200])) for line in lines) < min(16, len(lines) / 2)
    return is_prose or _is_text_table([line[:1000] for line in lines[:2000] if line.strip(" \t,;")])


def _is_text_table(lines: list[str]) -> bool:
    """Return whether every row, under a row of headings, has a word in one column, and not the same word."""
    if len(lines) < 2 or any(_SETTING.match(line.lstrip('"# ')) for line in lines[1:]):
        return False  # settings are the header of a record that has lost its samples
    _, (headings, *rows) = split_lines(lines, lambda rows: len(rows[0]))
    if len(headings) < 2 or any(named.is_time(heading) for heading in headings):
        return False
    columns = zip(*rows, strict=False)
    return any(all(map(_WORD.match, column)) and len(set(column)) >= min(2, len(rows)) for column in columns)
