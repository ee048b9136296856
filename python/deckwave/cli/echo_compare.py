"""`deckwave echo compare`"""

from pathlib import Path
from typing import Annotated

import typer

import deckwave
from deckwave.cli import options
from deckwave.cli.console import print_json, print_written, warn
from deckwave.units import UNITS

_NAMES = {"growth_m2": "net growth", "growth_m2_per_year": "net growth a year"}
_KNOWN_ANYWAY = ("compared_m2", "not_compared_m2", "undecided_m2")


def compare(
    before: Annotated[Path, typer.Argument(help="The folder of the earlier scan.")],
    after: Annotated[Path, typer.Argument(help="The folder of the later scan.")],
    output: options.OutputFolder = Path("change"),
    dates: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="FIRST SECOND", help="Of the two surveys, as 2026-05-31."),
    ] = None,
    units: options.Units = options.UnitsName.si,
    replace: options.Replace = False,
    as_json: options.Json = False,
) -> None:
    """Find new, grown and unchanged delamination between two scans of one deck."""
    from deckwave.echo.change import FORMAT

    FORMAT.at(output, [before, after], replace=replace).check()
    change = deckwave.echo.compare(before, after, dates=dates)
    written = change.save(output, units=units, replace=replace)
    warn(change.summary["warnings"])
    if as_json:
        return print_json(change.summary)
    for key, value in change.summary.items():
        if "_m2" in key and isinstance(value, float):
            name = _NAMES.get(key, key.removesuffix("_m2").replace("_", " "))
            is_known = change.summary["compared_m2"] or key in _KNOWN_ANYWAY
            area = f"{value * UNITS[units].per_m2:.2f} {UNITS[units].length}2"
            print(f"{name}: {area if is_known else 'not known'}")
    print_written(written)
