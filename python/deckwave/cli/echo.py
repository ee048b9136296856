"""`deckwave echo ...`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import deckwave
from deckwave.cli import echo_batch, echo_compare, echo_physics, echo_training, echo_watch, options
from deckwave.cli.console import (
    SOME_INPUTS_FAILED,
    print_facts,
    print_json,
    print_written,
    progress_bar,
    warn,
)
from deckwave.phrases import counted
from deckwave.units import UNITS, Units, parse_date, parse_origin_deg

if TYPE_CHECKING:
    from deckwave.echo import Scan

app = typer.Typer(no_args_is_help=True, help="Impact echo: find delaminations.")


def _areas(deck: dict[str, Any], units: Units) -> str:
    text = ""
    if "defect_area_m2" in deck:
        defect, scored = (deck[key] * units.per_m2 for key in ("defect_area_m2", "scored_area_m2"))
        text = f", {defect:.2f} of {scored:.2f} {units.length}2"
    if "defect_area_interval_m2" in deck:
        low, high = (bound * units.per_m2 for bound in deck["defect_area_interval_m2"])
        return f"{text} (90% interval {low:.2f} to {high:.2f} {units.length}2)"
    if "defect_fraction_interval" in deck:
        return " (90% interval {:.0%} to {:.0%})".format(*deck["defect_fraction_interval"])
    return text


def report_scan(scan: "Scan", written: list[Path], as_json: bool) -> None:
    summary = scan.summary
    units = UNITS[summary.get("settings", {}).get("units", "si")]
    unscored_flags = scan.hits["flags"][scan.hits["verdict"] == "unscored"]
    warn(summary["errors"], most=10)
    warn(summary["warnings"])
    if as_json:
        print_json(summary)
    else:
        print(
            f"{counted(summary['hits'], 'hit')}, by {summary['model']['method']} on {summary['model']['runtime']}"
        )
        for deck in summary["decks"]:
            if scored := deck["hits"] - deck["unscored"]:
                line = f"{deck['deck']}: {deck['defect_fraction']:.1%} of {scored:,} scored hits defective"

                in_doubt = any(reference.get("doubtful") for reference in deck.get("references", ()))
                print(line + _areas(deck, units) + "; no sound reference, so this is only a floor" * in_doubt)
        if "patches" in summary:
            cost = f", costing {summary['cost']:,.2f}" if "cost" in summary else ""
            print(
                f"{counted(summary['patches'], 'patch', 'patches')}, "
                f"{summary['cut_area_m2'] * units.per_m2:.2f} {units.length}2 to cut{cost}"
            )
        if findings := summary.get("findings"):
            print(
                f"Findings override {findings['points']:,} points; "
                f"the scan agreed at {findings['agreed']:,} of {findings['matched']:,}"
            )
        if summary["unscored"]:
            reasons = unscored_flags.value_counts()
            print(
                f"{summary['unscored']:,} unscored: " + ", ".join(f"{n} {why}" for why, n in reasons.items())
            )
        print_written(written)
    # A feeble blow is part of any survey; a record that is missing, blank or unusable is a failed input.
    if not unscored_flags.str.contains("no_contact|weak").all() or summary["unscored"] == summary["hits"]:
        raise typer.Exit(SOME_INPUTS_FAILED)


@app.command()
def scan(
    survey: options.Survey,
    output: options.OutputFolder,
    model: options.Model = options.DEFAULT_MODEL,
    spacing: options.Spacing = None,
    thickness: options.Thickness = None,
    wave_speed: options.WaveSpeed = None,
    reference: options.Reference = None,
    sample_rate: options.SampleRate = None,
    channel: options.Channel = None,
    device: options.Device = options.DeviceName.auto,
    units: options.Units = options.UnitsName.si,
    margin: options.Margin = None,
    min_size: options.MinSize = None,
    merge_distance: options.MergeDistance = None,
    unit_price: Annotated[
        float | None, typer.Option(min=0, help="For each m2 cut, or each ft2 with --units us.")
    ] = None,
    origin: Annotated[
        str | None, typer.Option(metavar="LAT,LON", help="Of the point x = y = 0, in degrees.")
    ] = None,
    bearing: Annotated[
        float | None, typer.Option(metavar="DEGREES", help="Of the x axis, clockwise from north.")
    ] = None,
    findings: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Cores or chain-drag results, which override points.")
    ] = None,
    overlay: Annotated[
        str | None, typer.Option(metavar="KIND", help="The deck's overlay, such as asphalt.")
    ] = None,
    date: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="Of the survey, for the report and `compare`.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Score every hit of a survey, and write its table, map, report, quantities and repair patches."""
    from deckwave.echo.export.scan_files import scan_folder
    from deckwave.echo.survey.findings import read_findings
    from deckwave.echo.verdicts.reference import open_reference

    lengths_m: dict[str, Any] = {
        "margin_m": margin,
        "min_size_m": min_size,
        "merge_distance_m": merge_distance,
    }
    try:
        plan = deckwave.echo.RepairPlan(
            **{name: length_m for name, length_m in lengths_m.items() if length_m is not None},
            price_per_m2=None if unit_price is None else unit_price * UNITS[units].per_m2,
            origin_deg=parse_origin_deg(origin) if origin else None,
            bearing_deg=bearing,
        )
        day = parse_date(date) if date else None
    except deckwave.InputError as error:
        raise typer.BadParameter(str(error)) from None
    if findings:  # a fault in it should not wait for the end of the scan
        read_findings(findings)
    detector = deckwave.echo.load(model, device=device)
    stated = options.for_reading(sample_rate, channel, thickness, wave_speed)
    opened = deckwave.read_survey(survey, spacing=spacing, **stated)
    scan_folder(survey, output, also_read=filter(None, [findings, reference])).check()
    with progress_bar() as progress:
        sound = open_reference(reference, stated, progress)
        result = detector.scan(opened, reference=sound, progress=progress)
    result = result.revised(findings=findings, overlay=overlay, date=day)
    if reference:
        result.summary["settings"]["reference"] = str(reference)
    report_scan(result, result.save(output, units=units, plan=plan), as_json)


app.command()(echo_compare.compare)
app.command()(echo_watch.watch)
app.command()(echo_batch.batch)
app.command()(echo_training.train)
app.command()(echo_training.evaluate)


@app.command()
def simulate(
    output: options.OutputFolder,
    format: Annotated[str, typer.Option(metavar="NAME", help="npy, npz, lvm, csv or txt.")] = "npy",
    samples: Annotated[int, typer.Option(help="Samples in each record.")] = 200_000,
    hits: Annotated[int, typer.Option(help="Test points on the deck.")] = 240,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Write a simulated survey of a deck with known delaminations."""
    with progress_bar() as progress:
        table = deckwave.echo.simulate(
            output, hits=hits, samples=samples, format=format.lower(), seed=seed, progress=progress
        )
    print_facts({"simulated_hits": hits, "samples": samples, "survey": str(table)}, as_json=as_json)


@app.command()
def inspect(
    file: Annotated[Path, typer.Argument(help="A file of records.")],
    record: Annotated[int, typer.Option(min=0, help="Which record, from 0.")] = 0,
    plot: Annotated[
        bool, typer.Option("--plot", help="Draw the record to NAME.inspect.png in this folder.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Draw to this .png, .svg or .pdf.")
    ] = None,
    sample_rate: options.SampleRate = None,
    channel: options.Channel = None,
    as_json: options.Json = False,
) -> None:
    """Show what is in one file."""
    from deckwave.echo.measure.inspection import describe_record, draw_record
    from deckwave.io.output import replacing

    if output and output.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise typer.BadParameter("a picture's name must end in .png, .svg or .pdf", param_hint="--output")
    records = deckwave.read(file, channel=channel, sample_rate_hz=sample_rate)
    facts = {"file": str(file), **describe_record(records, record)}
    if plot or output:
        facts["plot"] = str(output or f"{file.stem}.inspect.png")
        with replacing(Path(facts["plot"])) as draft:
            draw_record(records, record, f"{file.name}, record {record}").savefig(draft)
    warn(facts["warnings"] if as_json else facts.pop("warnings"))
    print_facts(facts, as_json=as_json)


app.command()(echo_physics.reference)
app.command()(echo_physics.wave_speed)
