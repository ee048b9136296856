"""`deckwave assess` and `deckwave demo`"""

import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

import deckwave
from deckwave.cli import echo, options
from deckwave.cli.console import finish, print_json, progress_bar
from deckwave.units import UNITS

_ITEMS_PRINTED = 12


def _show(summary: dict[str, Any], units: str, report: Path) -> None:
    from deckwave.assessment.agreement import heading
    from deckwave.assessment.answers import judge

    judged = judge(summary, UNITS[units])
    items = judged["look_first"]
    print(summary["name"] + " (simulated data)" * summary["simulated"])
    print("Look at first:" if items else "Nothing that was assessed meets a rule for looking at first.")
    for place, item in enumerate(items[:_ITEMS_PRINTED], 1):
        lines = [*item["evidence"], *(f"doubt: {doubt}" for doubt in item["doubts"])]
        print(f"{place:>3}. {item['title']}", *lines, sep="\n       ")
    if len(items) > _ITEMS_PRINTED:
        print(f"     and {len(items) - _ITEMS_PRINTED:,} more")
    against = list(map(heading, judged["against_rating"]))
    for question, lines in (judged["answers"] | {"against the rating": against}).items():
        if lines:
            print(f"{question.capitalize()}:", *lines, sep="\n  ")
    print(f"Wrote {report}, with summary.json and each part's results beside it")


def assess(
    bridge: Annotated[
        Path,
        typer.Argument(
            metavar="BRIDGE.toml",
            help="Names the bridge's surveys, crack gauges and inspections. `deckwave demo` writes one to copy.",
        ),
    ],
    output: options.OutputFolder,
    units: options.Units = options.UnitsName.si,
    device: options.Device = options.DeviceName.auto,
    as_json: options.Json = False,
) -> None:
    """Report on one bridge: where it is delaminated, what is growing, its outlook, and what to look at first."""
    from deckwave.assessment.description import read_description
    from deckwave.assessment.result import FORMAT, REPORT, assess_described

    described = read_description(bridge)
    FORMAT.at(output, [described.path], also_read=described.inputs()).check()
    with progress_bar() as progress:
        result = assess_described(described, device, progress)
        result.save(output, units=units)
    finish(result.summary, [], lambda: _show(result.summary, units, output / REPORT), as_json=as_json)


def demo(
    output: options.OutputFolder = Path("demo"),
    units: options.Units = options.UnitsName.si,
    device: options.Device = options.DeviceName.auto,
    as_json: options.Json = False,
) -> None:
    """Scan a simulated survey, then assess a simulated bridge from its surveys, crack gauges and ratings."""
    from deckwave.assessment.result import FORMAT, REPORT
    from deckwave.assessment.simulation import NAME, SIMULATED_BRIDGE, simulate_bridge

    inputs, assessed = output / "simulated-bridge", output / "assessment"
    SIMULATED_BRIDGE.at(inputs, ()).check()
    FORMAT.at(assessed, [inputs / NAME]).check()
    detector = deckwave.echo.load(device=device)
    with tempfile.TemporaryDirectory(prefix="deckwave-") as records, progress_bar() as progress:
        scan = detector.scan(deckwave.echo.simulate(records, progress=progress), progress=progress)
        scan.summary["survey"] = "simulated by deckwave demo"
        written = scan.save(output, units=units, replace=True)
        description = simulate_bridge(inputs)
        result = deckwave.assess(description, device=device, progress=progress)
        result.save(assessed, units=units)

    def show() -> None:
        echo.report_scan(scan, written, as_json=False)
        print()
        _show(result.summary, units, assessed / REPORT)
        print(f"To assess your own bridge, start from a copy of {description}")

    # The assessment's warnings are in its report; only a part that failed is news here.
    failures = {"errors": result.summary["errors"], "warnings": scan.summary["warnings"] * as_json}
    printed = scan.summary | {"assessment": result.summary}
    finish(failures, [], (lambda: print_json(printed)) if as_json else show, as_json=False)
