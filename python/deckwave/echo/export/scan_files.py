"""The folder that a scan is saved to: writing it, and reading it back."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckwave.echo.survey.reading import TABLE_NAMES
from deckwave.echo.verdicts.summary import SCAN_FORMAT_VERSION
from deckwave.errors import InputError
from deckwave.io.files import naming
from deckwave.io.output import write_json
from deckwave.io.results import ResultFolder, ResultFormat, read_record
from deckwave.io.tables import table as tables
from deckwave.io.tables.writing import without_apostrophe, write_csv
from deckwave.units import units_named

if TYPE_CHECKING:
    from deckwave.echo.repair.patches import RepairPlan
    from deckwave.echo.scan import Scan

FILES = (
    "hits.csv",
    "summary.json",
    "map.png",
    "report.html",
    "quantities.csv",
    "elements.csv",
    "patches.csv",
    "patches.dxf",
    "patches.geojson",
)
_NUMBERS = {
    "record",
    "x_m",
    "y_m",
    "p_hit",
    "p_defect",
    "peak_hz",
    "scan_p_defect",
    "sample_rate_hz",
    "thickness_m",
    "wave_speed_m_s",
}
_RELATIVE_NUMBERS = {"p_low", "p_high", "depth_m", "thickness_hz"}


FORMAT = ResultFormat("echo scan", SCAN_FORMAT_VERSION, FILES)


def holds_a_scan(folder: Path) -> bool:
    record = read_record(folder)
    return bool(record and record.command == FORMAT.command)


def scan_folder(
    source: Path, folder: Path, *, also_read: Iterable[Path] = (), replace: bool = False
) -> ResultFolder:
    """A survey is the same one whether it is named by its folder or by the hits.csv there."""
    named = source.parent if source.name.lower() in TABLE_NAMES else source
    return FORMAT.at(folder, [named], also_read=also_read, replace=replace)


def write_scan(scan: Scan, folder: Path, units_name: str, plan: RepairPlan, replace: bool) -> list[Path]:
    from deckwave.echo.export import drawings
    from deckwave.echo.export.report import render
    from deckwave.echo.repair import quantities

    output = scan_folder(Path(scan.summary["survey"]), folder, replace=replace)
    output.check()
    units, grids = units_named(units_name), scan._grids
    if plan.origin_deg and len(grids) != 1:
        raise InputError(
            f"an origin places one grid, in metres, and this scan has {len(grids)}; scan each by itself"
        )
    areas, patches = scan.quantities(), scan.patches(plan)
    totals = {"patches": len(patches), "cut_area_m2": round(patches["cut_m2"].sum(), 5)} if grids else {}
    if grids and plan.price_per_m2 is not None:
        totals["cost"] = round(patches["cost"].sum(), 2)
    settings = {**scan.summary.get("settings", {}), "units": units_name.lower(), **asdict(plan)}
    scan.summary.pop("cost", None)
    scan.summary.update(
        totals, settings={name: value for name, value in settings.items() if value is not None}
    )

    writers: dict[str, Callable[[Path], object]] = {
        "hits.csv": lambda path: write_csv(scan.hits, path),
        "summary.json": lambda path: write_json(scan.summary, path),
        "report.html": lambda path: path.write_text(render(scan, units, areas, patches), "utf-8", "replace"),
    }
    if scan.summary["coordinates"] != "none":
        writers["map.png"] = lambda path: scan.plot(units=units_name).savefig(path)
    if grids:
        in_doubt = scan._decks_without_reference()
        writers |= {
            "quantities.csv": lambda path: write_csv(quantities.in_every_unit(areas), path),
            "elements.csv": lambda path: write_csv(quantities.element_states(areas, in_doubt), path),
            "patches.csv": lambda path: write_csv(drawings.patch_table(patches, units), path),
            "patches.dxf": lambda path: drawings.write_dxf(grids, patches, units, path),
            "patches.geojson": lambda path: write_json(drawings.geojson(patches, plan, units), path),
        }
    in_order = {name: writers[name] for name in FILES if name in writers}
    return output.save(in_order)


def read_scan(folder: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return a saved scan's hits and summary. A spreadsheet may have saved the hits again since."""
    with naming(folder):
        if not holds_a_scan(folder):
            raise InputError("holds no scan; name a folder that `deckwave echo scan` wrote")
        try:
            summary = json.loads((folder / "summary.json").read_bytes())
            version, method, _ = summary["format_version"], summary["model"]["method"], summary["coordinates"]
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"its summary.json is damaged, or not a single scan's ({error}); scan again"
            ) from None
        if version != SCAN_FORMAT_VERSION:
            raise InputError(
                f"its format version is {version}, and this release reads {SCAN_FORMAT_VERSION}; upgrade deckwave"
            )
    with naming(folder / "hits.csv"):
        needed = {"file", "record", "deck", "grid", "x_m", "y_m", "p_defect", "verdict", "label"}
        table = tables.read_table(folder / "hits.csv", lambda cells: needed <= set(cells))
        if table is None or len(table.lines) != summary["hits"]:
            raise InputError("has lost columns or rows since the scan; scan again")
        numeric = _NUMBERS | (_RELATIVE_NUMBERS if method == "relative" else set())
        numbers = table.numbers(column for column, name in enumerate(table.headings) if name in numeric)
    hits = pd.DataFrame(
        {
            without_apostrophe(name): numbers[column]
            if column in numbers
            else list(map(without_apostrophe, table.columns[column]))
            for column, name in enumerate(table.headings)
        }
    )
    return hits.astype({"record": int}), summary
