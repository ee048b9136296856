"""JSON in the Specifications for the National Bridge Inventory, put in terms of the older items."""

import json
import re
from pathlib import Path
from typing import Any

from deckwave.condition.reading.cells import Cells, encode, frame
from deckwave.errors import InputError
from deckwave.io import files
from deckwave.io.tables.cells import MAX_BYTES

_ITEMS = {
    "BL01": "1", "BID01": "8", "BID02": "7", "BL04": "2", "BL02": "3", "BW01": "27", "BC01": "58", "BC02": "59",
    "BC03": "60", "BG02": "49 (ft)", "BG03": "48 (ft)", "BG05": "52 (ft)", "BG11": "34", "BLR01": "31",
    "BH08": "28A", "BH09": "29", "BH03": "104", "BIE05": "91",
}  # fmt: skip
# A whole code is looked up first, and then its letter.
_DECKS = {"C02": "2", "C03": "2", "C05": "2", "C": "1", "S01": "3", "S02": "4", "S05": "6", "S": "5", "A": "7",
          "T": "8", "F": "9", "X": "9", "0": "N"}  # fmt: skip
_MATERIALS = {"C03": 5, "C04": 5, "C05": 5, "C": 1, "S": 3, "T": 7, "M": 8, "A": 9, "I": 9}
_OWNERS = {"S01": "1", "L01": "2", "L02": "3", "L03": "4"}
Record = dict[str, Any]


def load(path: Path) -> Cells:
    """Return a row for each bridge; its place in the list stands for its line."""
    data = files.read_text(path, MAX_BYTES)
    with files.damage("SNBI JSON"):
        document = json.loads(data, object_hook=_tidy)
        lists = [[document], *document.values()] if isinstance(document, dict) else [document]
        found = [part for part in lists if isinstance(part, list) and _having(part, "BID01")]
        if not found:
            raise InputError("holds no list of bridges with the item BID01; give an SNBI submittal")
        rows = [_row(bridge if isinstance(bridge, dict) else {}) for bridge in found[0]]
        columns = {
            name: encode(["" if row[name] is None else str(row[name]) for row in rows]) for name in rows[0]
        }
    return Cells(frame(columns, range(1, len(rows) + 1)))


def _tidy(record: Record) -> Record:
    return {key.replace(".", "").upper(): value for key, value in record.items() if value is not None}


def _having(records: list[Any], item: str) -> list[Record]:
    return [record for record in records if isinstance(record, dict) and item in record]


def _row(bridge: Record) -> Record:
    parts = [part for value in bridge.values() if isinstance(value, list) for part in value]
    roads = [road for road in _having(parts, "BF02") if road["BF02"] == "C" and "BH09" in road]
    main = [spans for spans in _having(parts, "BSP01") if str(spans["BSP01"]).startswith("M")]
    visits = sorted(_having(parts, "BIE02"), key=lambda visit: str(visit["BIE02"]))
    routine = [visit for visit in visits if str(visit.get("BIE01")) == "2"]
    replacements = [work for work in _having(parts, "BW03") if re.search("BR1|SP1|DK1", str(work["BW03"]))]
    spans = max(main, key=lambda spans: _count(spans.get("BSP02")), default={})
    road = max(roads, key=lambda road: _count(road["BH09"]), default={})
    items = bridge | spans | (routine or [{}])[-1] | road
    deck, kind = str(items.get("BSP09", "")), str(items.get("BSP04", ""))
    material = _MATERIALS.get(kind, _MATERIALS.get(kind[:1]))
    if material in (1, 3, 5) and str(items.get("BSP05")) in ("2", "3"):
        material += 1  # continuous
    date = re.sub(r"\D", "", str(visits[-1]["BIE02"])) if visits else ""
    return {f"item {old}": items.get(new) for new, old in _ITEMS.items()} | {
        "item 107": _DECKS.get(deck, _DECKS.get(deck[:1])),
        "item 43A": material,
        "item 22": _OWNERS.get(str(items.get("BCL01"))),
        "item 45": sum(_count(spans.get("BSP02")) for spans in main),
        "item 106": max((_count(work.get("BW02")) for work in replacements), default=None),
        "item 90": date[4:6] + date[2:4],
        "computed average daily truck traffic": items.get("BH10"),
    }


def _count(value: object) -> int:
    text = str(value).removesuffix(".0")
    return int(text) if text.isdecimal() else 0
