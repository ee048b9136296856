"""Files joined by bridge and year. Each is made compact as it arrives, so twenty cost little more than their rows."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deckwave.condition.inventory import RATINGS, Inventory
from deckwave.condition.reading import ratings
from deckwave.condition.reading.factors import STANDARD
from deckwave.condition.reading.ids import keys
from deckwave.errors import InputError, first_few
from deckwave.notices import Notice

Array = NDArray[Any]


class Joiner:
    def __init__(self) -> None:
        self._files: list[str] = []
        self._notices: list[Notice] = []
        self._rows: list[dict[str, Array]] = []  # text is kept as places in `_texts`, or -1
        self._texts: dict[str, pa.Array] = {}
        self._left_out: list[tuple[Array, ...]] = []  # file, line, id and reason
        self._scales: dict[str, Path] = {}
        self._clashes: set[str] = set()  # keys that two bridges of one file share
        self._dated = {"year_built", "year_rebuilt"}
        self._kinds: list[
            tuple[bool, bool]
        ] = []  # whether each file is a list of bridges, and the agency's own

    def add(self, path: Path, part: ratings.Part) -> None:
        file, kept, lines = len(self._files), part.reasons < 0, part.rows.index.to_numpy(np.int32)
        self._clashes |= _clashes(part)
        ids = self._places("bridge_id", part.rows["bridge_id"])
        rows = {" file": np.full(kept.sum(), file, np.int32), " line": lines[kept], " day": part.days[kept]}
        for name, column in part.rows.items():
            if name == "bridge_id":
                rows[name] = ids[kept]
            elif isinstance(column.dtype, pd.CategoricalDtype):
                rows[name] = self._places(name, column)[kept]
            else:
                rows[name] = column.to_numpy(np.float32)[kept]
        broken_ids = self._places("bridge_id", pd.Series(pd.Categorical(list(part.broken.values()))))
        self._leave(file, lines[~kept], ids[~kept], part.reasons[~kept])
        self._leave(file, np.array(list(part.broken), np.int32), broken_ids, ratings.DAMAGED)
        self._rows.append(rows)
        self._files.append(str(path))
        self._notices += [notice.about(path.name) for notice in part.notices]
        self._dated |= part.dated
        self._kinds.append((part.is_listing, not part.federal))
        if part.scale:
            self._scales.setdefault(part.scale, path)

    def _places(self, name: str, column: pd.Series) -> Array:
        known, given = self._texts.get(name, _strings([])), _strings(column.cat.categories.tolist())
        coded = pa.concat_arrays([known, given]).dictionary_encode()
        self._texts[name] = coded.dictionary
        places = np.append(coded.indices.to_numpy()[len(known) :], -1)
        return np.asarray(places.astype(np.min_scalar_type(-len(coded.dictionary) - 1))[column.cat.codes])

    def _leave(self, file: Any, lines: Array, ids: Array, reasons: Any) -> None:
        self._left_out.append(np.broadcast_arrays(np.int32(file), lines, ids, np.int8(reasons)))

    def _column(self, name: str) -> Array:
        """Return a column of all the files' rows, and free its pieces."""
        pieces = []
        for rows in self._rows:
            piece = rows.pop(name, None)
            if piece is None:
                piece = np.full(len(rows[" line"]), np.int8(-1) if name in self._texts else np.float32("nan"))
            elif name in self._texts and piece.dtype.kind == "f":  # numbers here, but text in another file
                numbers = pd.Series(piece).astype("category").cat
                texts = numbers.rename_categories(lambda number: str(np.float32(number)).removesuffix(".0"))
                piece = self._places(name, texts)
            pieces.append(piece)
        return np.concatenate(pieces)

    def finish(self, sources: tuple[Path, ...], errors: tuple[str, ...]) -> Inventory:
        if len(self._scales) > 1:
            told = " and ".join(f"{path} is rated {scale}" for scale, path in self._scales.items())
            raise InputError(f"{told}; convert one of them, or read them apart")
        names = list(dict.fromkeys(name for rows in self._rows for name in rows if name[0] != " "))
        file, ids, year, deck = map(self._column, (" file", "bridge_id", "year", "deck"))
        line, year = np.concatenate([rows[" line"] for rows in self._rows]), year.astype(np.int16)
        bridge_of, spellings = self._bridges(ids, year)
        bridge, is_rated = bridge_of[ids], ~np.isnan(deck)

        is_known = np.zeros(len(spellings) + 1, bool)  # to have a rating, or to have no deck to rate
        is_known[bridge[is_rated]] = True
        for _, _, other_ids, why in self._left_out:
            is_known[bridge_of[other_ids[(why != ratings.UNDER) & (other_ids >= 0)]]] = True
        is_listing, is_own = (np.array(kind)[file] for kind in zip(*self._kinds, strict=True))
        reasons = np.where(~is_rated & is_known[bridge], np.int8(ratings.NO_RATING), np.int8(-1))
        reasons[is_listing & (reasons >= 0)] = ratings.MERGED
        order = np.argsort(
            (bridge.astype(np.int64) * 4096 + year) * 512 + self._column(" day"), kind="stable"
        )
        order = order[reasons[order] < 0]
        repeats = np.flatnonzero((np.diff(bridge[order]) == 0) & (np.diff(year[order]) == 0))
        reasons[order[repeats]] = ratings.REPEATED
        order, left = np.delete(order, repeats), reasons >= 0
        self._leave(file[left], line[left], ids[left], reasons[left])
        if not len(order):
            raise InputError("\n".join((*errors[:10], f"{self._files[0]}: no bridge in it has a rated deck")))

        bridge_ids = pd.Categorical.from_codes(bridge[order], spellings).remove_unused_categories()
        columns = {"bridge_id": bridge_ids, "year": year[order], "deck": deck[order]}
        self._warn_of_unshared_ids(file, bridge, is_own)
        is_last, outdated = np.append(np.diff(bridge[order]) != 0, True), np.zeros(len(order), bool)
        # A list of bridges lends its factors to the agency's inspections, but not to FHWA's earlier years.
        listing = np.full(len(spellings), -1)
        listing[bridge[is_listing]] = np.flatnonzero(is_listing)
        takers = np.flatnonzero((listing >= 0)[bridge] & is_own)
        own = [name for name in names if name not in STANDARD]
        for name in (name for name in (*STANDARD[3:], *own) if name in names):
            values, is_text = self._column(name), name in self._texts
            empty = takers[values[takers] < 0 if is_text else np.isnan(values[takers])]
            values[empty] = values[listing[bridge[empty]]]
            values = values[order]
            if name in self._dated and not is_text and (later := values > columns["year"]).any():
                outdated |= later & is_last & (values <= year.max()) & (name not in own)
                values[later] = np.nan
                sentence = f"{name} is blanked in rows of an earlier year: {later.sum():,}"
                self._notices.append(Notice(sentence, "later_year_blanked", column=name))
            if (values >= 0 if is_text else ~np.isnan(values)).any():
                columns[name] = self._text(name, values) if is_text else values
        if len(names_outdated := bridge_ids[outdated & is_rated[order]]):
            sentence = (
                f"{first_few(list(names_outdated))}: built or rebuilt since the last rating, and forecast from "
                "it all the same; add a rating of the new deck"
            )
            self._notices.append(Notice(sentence, "rebuilt_since_rating", count=len(names_outdated)))
        own_rows = order[is_own[order]]
        if "year_rebuilt" in columns and "year_built" in columns:
            columns["year_rebuilt"][columns["year_rebuilt"] <= columns["year_built"]] = np.nan
        return Inventory(
            pd.DataFrame(columns, copy=False),
            next(iter(self._scales), RATINGS),
            tuple(name for name in own if name in columns),
            _lists_every_bridge(bridge[own_rows], year[own_rows]),
            self._left_out_table(),
            tuple(self._files),
            tuple(self._notices),
            errors,
            sources,
        )

    def _warn_of_unshared_ids(self, file: Array, bridge: Array, is_own: Array) -> None:
        for place in np.unique(file[is_own]):
            inside = file == place
            if not inside.all() and not np.isin(bridge[inside], bridge[~inside]).any():
                text = (
                    "none of its ids is in another file; if they list the same bridges, each is counted twice"
                )
                self._notices.append(Notice(text, "no_shared_ids").about(Path(self._files[place]).name))

    def _bridges(self, ids: Array, year: Array) -> tuple[Array, pd.Index]:
        """Return the bridge of each id, and in order each bridge's id as its latest year writes it."""
        texts = self._texts["bridge_id"]
        compared = keys(texts)
        exact = pc.if_else(pc.is_in(compared, _strings(list(self._clashes))), pc.utf8_upper(texts), compared)
        key_of = exact.dictionary_encode().indices.to_numpy()
        latest = np.zeros(len(texts), np.int64)
        np.maximum.at(latest, ids, year.astype(np.int64) << 40 | np.arange(len(ids)))
        by_key = np.lexsort((latest, key_of))
        spellings = texts.take(by_key[np.append(np.diff(key_of[by_key]) > 0, True)])
        order = pc.sort_indices(spellings).to_numpy()
        return np.argsort(order).astype(np.int32)[key_of], pd.Index(spellings.take(order).to_pandas())

    def _text(self, name: str, places: Array) -> pd.Categorical:
        used = np.bincount(places.astype(np.int32) + 1, minlength=len(self._texts[name]) + 1)[1:] > 0
        renumbered = np.append(np.cumsum(used) - 1, -1).astype(np.int32)
        texts = pd.Index(self._texts[name].filter(used).to_pandas())
        return pd.Categorical.from_codes(renumbered[places], texts)

    def _left_out_table(self) -> pd.DataFrame:
        file, line, ids, reason = map(np.concatenate, zip(*self._left_out, strict=True))
        order, (file_of, names) = np.lexsort((line, file)), pd.factorize(pd.Series(self._files))
        columns = {
            "file": pd.Categorical.from_codes(file_of[file[order]], names),
            "line": line[order],
            "bridge_id": self._text("bridge_id", ids[order]),
            "reason": pd.Categorical.from_codes(reason[order], ratings.REASONS).remove_unused_categories(),
        }
        return pd.DataFrame(columns)


def _lists_every_bridge(bridge: Array, year: Array) -> bool:
    """Return whether nearly every bridge of a year is listed in the next, even in the last, which may be unfinished."""
    years, steps = np.unique(year, return_inverse=True)
    if len(years) < 2:
        return True
    listed = bridge.astype(np.int64) * 1024 + steps
    again = np.isin(listed + 1, listed)
    return bool(min(again[steps < len(years) - 1].mean(), again[steps == len(years) - 2].mean()) >= 0.9)


def _strings(texts: list[str]) -> Any:
    return pa.array(texts, pa.string())


def _clashes(part: ratings.Part) -> set[str]:
    """Return the keys shared by different ids of one file; of one year in a federal file, whose padding changes."""
    ids = part.rows["bridge_id"]
    texts = pc.utf8_upper(_strings(ids.cat.categories.tolist()))
    compared = keys(texts).dictionary_encode()
    usable = ids.notna().to_numpy() & (part.reasons != ratings.UNDER)
    if len(compared.dictionary) == len(texts):
        return set()
    places = ids.cat.codes.to_numpy()[usable]
    seen = pd.DataFrame(
        {
            "year": part.rows["year"].to_numpy()[usable] * part.federal,
            "key": compared.indices.to_numpy()[places],
            "id": texts.dictionary_encode().indices.to_numpy()[places],
        }
    ).drop_duplicates()
    return set(compared.dictionary.take(seen["key"][seen.duplicated(["year", "key"])].to_numpy()).to_pylist())
