"""A scan's results, as `echo scan`, `echo watch` and `demo` print them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from deckwave.cli.console import SOME_INPUTS_FAILED, print_json, print_written, warn
from deckwave.phrases import counted
from deckwave.units import UNITS, Units

if TYPE_CHECKING:
    import pandas as pd

    from deckwave.echo.verdicts.summary import DeckSummary, FindingsSummary, ScanSummary
    from deckwave.echo.verdicts.verdicts import Verdicts


def _area(area_m2: float, units: Units) -> str:
    return f"{area_m2 * units.per_m2:.2f} {units.length}2"


def _deck_lines(deck: DeckSummary, hits: pd.DataFrame, units: Units) -> list[str]:
    from deckwave.echo.verdicts.undecided import verdicts_in_words, why_undecided

    line = f"{deck['deck']}: {verdicts_in_words(hits)}"
    if undecided_m2 := deck.get("undecided_area_m2"):
        found = (
            f"at least {_area(deck['defect_area_m2'], units)} defective, "
            if deck["defect_area_m2"] > 0
            else ""
        )
        line += f"; {found}{_area(undecided_m2, units)} not decided"
    elif "defect_area_m2" in deck:
        line += f", {deck['defect_area_m2'] * units.per_m2:.2f} of {_area(deck['scored_area_m2'], units)}"
    if "defect_area_interval_m2" in deck:
        low_m2, high_m2 = deck["defect_area_interval_m2"]
        line += f" (90% interval {low_m2 * units.per_m2:.2f} to {_area(high_m2, units)})"
    elif "defect_fraction_interval" in deck:
        line += " (90% interval {:.0%} to {:.0%})".format(*deck["defect_fraction_interval"])
    return [line, *why_undecided(hits)]


def _repair_line(summary: ScanSummary, undecided_m2: float, units: Units) -> str:
    rest = f"the {_area(undecided_m2, units)} not decided may need"
    if undecided_m2 and not summary["patches"]:
        return f"Repair not known: {rest} cutting"
    floor = "at least " if undecided_m2 else ""
    line = f"{counted(summary['patches'], 'patch', 'patches')}, {floor}{_area(summary['cut_area_m2'], units)} to cut"
    if "cost" in summary:
        line += f", costing {floor}{summary['cost']:,.2f}"
    if doubtful := summary.get("patches_to_confirm"):
        line += f"; confirm {doubtful:,} of them ({_area(summary['confirm_area_m2'], units)}) before cutting"
    return f"{line}; {rest} more" if undecided_m2 else line


def _recalibration_lines(findings: FindingsSummary, threshold: float, units: Units) -> Iterator[str]:
    for deck in findings.get("decks", ()):
        if deck["threshold"] != threshold:
            yield f"{deck['deck']}: the threshold moves from {threshold:.2f} to {deck['threshold']:.2f}"
        if deck["depth_factor"] != 1:
            yield f"{deck['deck']}: depths are multiplied by {deck['depth_factor']:.2f}"
    if (before := findings.get("before")) and "defect_area_interval_m2" in before:
        low_m2, high_m2 = before["defect_area_interval_m2"]
        yield f"without findings, the 90% interval was {low_m2 * units.per_m2:.2f} to {_area(high_m2, units)}"


def _show(scan: Verdicts) -> None:
    from deckwave.echo.verdicts.undecided import left_open

    summary, model = scan.summary, scan.summary["model"]
    units = UNITS[summary.get("settings", {}).get("units", "si")]
    print(f"{counted(summary['hits'], 'hit')}, by {model['method']} on {model['runtime']}")
    for deck, (_, hits) in zip(summary["decks"], scan.hits.groupby("deck", sort=False), strict=True):
        print(*_deck_lines(deck, hits, units), sep="\n  ")
    if "patches" in summary:
        print(
            _repair_line(summary, sum(deck.get("undecided_area_m2", 0) for deck in summary["decks"]), units)
        )
    if findings := summary.get("findings"):
        print(
            f"Findings override {findings['points']:,} points; "
            f"the scan agreed at {findings['agreed']:,} of {findings['matched']:,}"
        )
        for line in _recalibration_lines(findings, scan.threshold, units):
            print(f"  {line}")
    if len(unusable := scan.hits[(scan.hits["verdict"] == "unscored") & ~left_open(scan.hits)]):
        reasons = unusable["flags"].value_counts()
        print(f"{len(unusable):,} unscored: " + ", ".join(f"{n} {why}" for why, n in reasons.items()))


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
    if scan.failed_hits or summary["unscored"] - summary["undecided"] == summary["hits"]:
        raise typer.Exit(SOME_INPUTS_FAILED)
