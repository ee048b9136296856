"""A scan's results, as `echo scan`, `echo watch` and `demo` print them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from deckwave.cli.console import SOME_INPUTS_FAILED, print_json, print_written, warn
from deckwave.phrases import counted
from deckwave.units import UNITS, Units

if TYPE_CHECKING:
    from deckwave.echo.verdicts.summary import DeckSummary
    from deckwave.echo.verdicts.verdicts import Verdicts


def _deck_line(deck: DeckSummary, scored: int, units: Units) -> str:
    from deckwave.echo.verdicts.summary import has_doubtful_reference

    line = f"{deck['deck']}: {deck['defect_fraction']:.1%} of {scored:,} scored hits defective"
    if "defect_area_m2" in deck:
        defect, whole = deck["defect_area_m2"] * units.per_m2, deck["scored_area_m2"] * units.per_m2
        line += f", {defect:.2f} of {whole:.2f} {units.length}2"
    if "defect_area_interval_m2" in deck:
        low, high = (bound * units.per_m2 for bound in deck["defect_area_interval_m2"])
        line += f" (90% interval {low:.2f} to {high:.2f} {units.length}2)"
    elif "defect_fraction_interval" in deck:
        line += " (90% interval {:.0%} to {:.0%})".format(*deck["defect_fraction_interval"])
    if has_doubtful_reference(deck):
        line += (
            "\n  No sound concrete was found to compare with, so the delaminated area is not known. "
            "Test a sound area and pass it as --reference."
        )
    return line


def _show(scan: Verdicts) -> None:
    summary, model = scan.summary, scan.summary["model"]
    units = UNITS[summary.get("settings", {}).get("units", "si")]
    print(f"{counted(summary['hits'], 'hit')}, by {model['method']} on {model['runtime']}")
    for deck in summary["decks"]:
        if scored := deck["hits"] - deck["unscored"]:
            print(_deck_line(deck, scored, units))
    if "patches" in summary:
        cut = f"{summary['cut_area_m2'] * units.per_m2:.2f} {units.length}2 to cut"
        cost = f", costing {summary['cost']:,.2f}" if "cost" in summary else ""
        print(f"{counted(summary['patches'], 'patch', 'patches')}, {cut}{cost}")
    if findings := summary.get("findings"):
        print(
            f"Findings override {findings['points']:,} points; "
            f"the scan agreed at {findings['agreed']:,} of {findings['matched']:,}"
        )
    if summary["unscored"]:
        reasons = scan.hits["flags"][scan.hits["verdict"] == "unscored"].value_counts()
        print(f"{summary['unscored']:,} unscored: " + ", ".join(f"{n} {why}" for why, n in reasons.items()))


def report_scan(scan: Verdicts, written: list[Path], as_json: bool) -> None:
    """Print the warnings and the results, and exit with a status that says so if an input failed."""
    summary = scan.summary
    warn(summary["errors"], most=10)
    warn(summary["warnings"])
    if as_json:
        print_json(summary)
    else:
        _show(scan)
        print_written(written)
    if scan.failed_hits or summary["unscored"] == summary["hits"]:
        raise typer.Exit(SOME_INPUTS_FAILED)
