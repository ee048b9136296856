"""Reading BRIDGE.toml, which names one bridge's inputs and their options."""

from __future__ import annotations

import difflib
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deckwave import units
from deckwave.assessment import values
from deckwave.assessment.values import Parser, path, several, text, typed, whole, with_unit
from deckwave.condition.methods.history import MOST_YEARS
from deckwave.cracks.results.fitting import horizon_days
from deckwave.cracks.results.limits import limit_mm
from deckwave.errors import InputError
from deckwave.io.files import naming, read_text

FORMAT_VERSION = 1
MAX_BYTES = 1 << 20
Options = dict[str, Any]

_LENGTH = with_unit(units.parse_length_m, "m", "ft", "in")
_ALLOWANCE = with_unit(units.parse_allowance_m, "m", "mm", "in")
_AREA = with_unit(values.area_m2, "m2", "ft2")
_TOP = "the top of the file, before any table"
KEYS: dict[str, dict[str, Parser]] = {
    _TOP: {
        "format_version": whole(1, 999),
        "name": text,
        "deck_area": _AREA,
        "simulated": values.yes_or_no,
        **dict.fromkeys(("surveys", "cracks", "condition"), several(lambda table: table)),
    },
    "[[surveys]]": {
        **dict.fromkeys(("path", "reference", "findings"), path),
        **dict.fromkeys(("location", "model", "channel", "overlay"), text),
        **dict.fromkeys(("spacing", "thickness"), _LENGTH),
        **dict.fromkeys(("margin", "min_size", "merge_distance"), _ALLOWANCE),
        "date": values.past_date,
        "deck": several(text),
        "wave_speed": typed(units.parse_speed_m_s),
        "sample_rate": typed(units.parse_rate_hz),
        "unit_price": with_unit(values.price_per_m2, "/m2", "/ft2"),
        "origin": lambda value: units.parse_origin_deg(",".join(several(text)(value))),
        "bearing": values.number,
    },
    "[[cracks]]": {
        "files": several(path),
        "temperature_file": path,
        **dict.fromkeys(("column", "driver"), several(text)),
        **dict.fromkeys(("temperature", "time_column", "unit", "date_order", "timezone", "sheet"), text),
        "limit": with_unit(limit_mm, "mm", "in"),
        "initial_width": with_unit(units.parse_width_mm, "mm", "in"),
        "horizon": with_unit(horizon_days, "d", "mo", "y"),
        "by": typed(units.parse_date),
        "reset": several(typed(units.parse_date)),
        "gauge_factor": values.number,
        "on_deck": values.yes_or_no,
    },
    "[condition]": {
        "files": several(path),
        **dict.fromkeys(("bridge", "model", "rating_column", "id_column", "date_order", "sheet"), text),
        **dict.fromkeys(("year", "year_built", "year_rebuilt"), values.past_year),
        "years": whole(1, MOST_YEARS),
        "ignore": several(text),
        "history": values.history,
    },
}
_SYNONYMS = {
    "path": ("file", "folder"),
    "files": ("path",),
    "format_version": ("version",),
    "surveys": ("echo",),
    "cracks": ("gauge",),
    "bridge": ("bridge_id", "id"),
    "history": ("rating", "inspection"),
    "year_built": ("built",),
    "year_rebuilt": ("rebuilt",),
}
_FOR_FILES = ("bridge", "year", "rating_column", "id_column", "ignore", "date_order", "sheet")
_FLAG = re.compile(r"(?<![\w/-])--([a-z]+(?:-[a-z]+)*)")


@dataclass(frozen=True)
class Description:
    """Each part's options, under the names in KEYS and in SI units, with paths that can be opened."""

    path: Path
    name: str
    simulated: bool
    deck_area_m2: float | None
    surveys: list[Options]
    cracks: list[Options]
    condition: Options | None

    def inputs(self) -> list[Path]:
        """Return every path named, and the table that a survey's folder may hold."""
        named = [
            item
            for options in (*self.surveys, *self.cracks, self.condition or {})
            for value in options.values()
            for item in (value if isinstance(value, list) else [value])
            if isinstance(item, Path)
        ]
        return [self.path, *named, *(survey["path"] / "hits.csv" for survey in self.surveys)]


def in_keys(message: str) -> str:
    """Return a part's message with each flag that it recommends spelt as its key."""

    def key(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return f"`{name}`" if any(name in keys for keys in KEYS.values()) else flag[0]

    return _FLAG.sub(key, message)


def _bare(key: str) -> str:
    return re.sub(r"[\s_-]", "", key.casefold())


def _known(key: str, place: str) -> str | None:
    spellings = {_bare(other): name for name in KEYS[place] for other in (name, *_SYNONYMS.get(name, ()))}
    bare = _bare(key)
    return next(
        (spellings[one] for one in (bare, bare + "s", bare.removesuffix("s")) if one in spellings), None
    )


def _unknown(key: str, value: Any, place: str) -> InputError:
    homes = [other if other == _TOP else f"a {other} table" for other in KEYS if _known(key, other)]
    near = difflib.get_close_matches(key.lower(), KEYS[place], 1, 0.8 if homes else 0.6)
    if isinstance(value, dict) and not near and _known(key, "[condition]") != "history":
        remedy = "the tables are [[surveys]], [[cracks]] and [condition], with name and deck_area above them"
    elif near or homes:
        remedy = f"did you mean '{near[0]}'?" if near else f"it belongs in {homes[0]}"
    else:
        remedy = f"use one of {', '.join(sorted(KEYS[place]))}"
    return InputError(f"unknown key '{key}'; {remedy}")


def _placed(value: Any, folder: Path) -> Any:
    if isinstance(value, list):
        return [_placed(item, folder) for item in value]
    return folder / value if isinstance(value, Path) and not re.match(r"[A-Za-z]:/", str(value)) else value


def _options(table: dict[str, Any], place: str, folder: Path) -> Options:
    options: Options = {}
    for key, value in table.items():
        if not (name := _known(key, place)):
            raise _unknown(key, value, place)
        if name in options and name not in ("surveys", "cracks"):
            raise InputError(f"'{key}' repeats '{name}'; keep one")
        try:
            parsed = _placed(KEYS[place][name](value), folder)
        except InputError as error:
            raise InputError(f"{key}: {error}") from None
        options[name] = options[name] + parsed if name in options else parsed
    if (model := options.get("model", "")).lower().endswith(".onnx"):
        options["model"] = _placed(path(model), folder)
    return options


def _check(options: Options, place: str) -> None:
    if place == "[[surveys]]" and "path" not in options:
        raise InputError('needs a path, such as path = "records/"')
    if place == "[[cracks]]" and "files" not in options:
        raise InputError('needs a file, such as file = "gauge.csv"')
    if place != "[condition]":
        return
    if ("files" in options) == ("history" in options):
        raise InputError("needs either files, or a history such as { 2020 = 7, 2022 = 6 }, and not both")
    if "files" in options and (extra := options.keys() & {"year_built", "year_rebuilt"}):
        raise InputError(f"{min(extra)} goes with a typed history; with files it is read from them")
    if "history" in options:
        if extra := options.keys() & _FOR_FILES[1:]:
            raise InputError(f"{min(extra)} is for reading files, and there are none; remove it")
        if "year_built" not in options:
            raise InputError("a typed history needs year_built, such as year_built = 1985")
        first = min(*options["history"], options.get("year_rebuilt", 9999))
        if first < options["year_built"]:
            raise InputError(f"{first} is before year_built, {options['year_built']}; correct one of them")
        if options.get("year_rebuilt", 0) > max(options["history"]):
            raise InputError("every rating is from before year_rebuilt; add one of the rebuilt deck")


def _tables(given: list[Any], place: str, folder: Path) -> list[Options]:
    tables = []
    for count, table in enumerate(given, 1):
        try:
            tables.append(_options(table if isinstance(table, dict) else {"path": table}, place, folder))
            _check(tables[-1], place)
        except InputError as error:
            raise InputError(f"{place}{f' number {count}' * (len(given) > 1)}: {error}") from None
    return tables


def _syntax_error(error: tomllib.TOMLDecodeError, content: str) -> InputError:
    at = re.search(r"at line (\d+)", str(error))
    line = (content.split("\n")[int(at[1]) - 1] if at else content.rstrip().rpartition("\n")[2]).strip()
    remedies = {
        r'"[^"]*\\': values.BACKSLASHES,
        "[=[,] *[\u201c\u2018]|[\u201d\u2019]$": "use straight quotes, not a word processor's curly ones",
        "\xa0": "it holds a no-break space; type it again",
        r"=\s*(?i:true|false|yes|no)\s*(#|$)": "write true or false, in small letters",
        r"=\s*\d{1,4}[-/.]\d\d?[-/.]\d": "write a date as 2026-05-31",
        r"\{[^}]*$|,\s*\}|\{[^}]*:": "write { 2020 = 7, 2022 = 6 } on one line, with no comma at its end",
        r"^\[": "write [[surveys]] or [[cracks]] above each one, and [condition] once",
        r"^[\w -]+:": "write = between a key and its value",
        r"""=\s*(?![\s"'\[{]|(?!0\d)[\d.-]+\s*(#|$))""": 'put text, and a number with its unit, in quotes: "0.3m"',
    }
    remedy = next((remedy for sign, remedy in remedies.items() if re.search(sign, line)), "correct that line")
    if "overwrite" in str(error) and not line.startswith("["):
        remedy = "this key is given twice; keep one, or start a new table above it"
    return InputError(f"is not TOML: {error}: {line[:80]}; {remedy}")


def read_description(source: Path) -> Description:
    """Read and check the whole file, so that a slip in it never waits for a scan. No input is opened."""
    with naming(source):
        content = read_text(source, MAX_BYTES).decode().lstrip("\ufeff")
        try:
            document = tomllib.loads(content)
        except tomllib.TOMLDecodeError as error:
            raise _syntax_error(error, content) from None
        except (RecursionError, ValueError):
            raise InputError(
                "is not a bridge's description: a value is too long or too deeply nested"
            ) from None
        # A later version's keys are unknown here, and its version is the cause to name.
        for key, version in document.items():
            if _known(key, _TOP) == "format_version" and str(version) not in ("1", "1.0"):
                raise InputError(
                    f"its format version is {version}, and this release reads {FORMAT_VERSION}; upgrade deckwave"
                )
        top = _options(document, _TOP, source.parent)
        surveys, cracks, conditions = (
            _tables(top.get(place.strip("[]"), []), place, source.parent) for place in list(KEYS)[1:]
        )
        if len(conditions) > 1:
            raise InputError("has more than one [condition]; describe each bridge in a file of its own")
        if not (surveys or cracks or conditions):
            raise InputError("names nothing to assess; add [[surveys]], [[cracks]] or [condition]")
    name, condition = top.get("name", source.stem), conditions[0] if conditions else None
    return Description(
        source, name, top.get("simulated", False), top.get("deck_area"), surveys, cracks, condition
    )
