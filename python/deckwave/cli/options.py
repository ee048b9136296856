"""Options that several commands share."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypedDict

import typer

from deckwave.errors import InputError
from deckwave.units import parse_length_m, parse_rate_hz, parse_speed_m_s


def parsed(parse: Callable[[str], float], metavar: str, help: str, *names: str) -> object:
    """Return an option that `parse` reads, whose errors are wrong usage."""

    def parser(text: str) -> float:
        try:
            return parse(text)
        except InputError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(*names, parser=parser, metavar=metavar, help=help)


class DeviceName(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


class UnitsName(StrEnum):
    si = "si"
    us = "us"


Survey = Annotated[Path, typer.Argument(help="A survey table, a folder of records, or one file.")]
Surveys = Annotated[list[Path], typer.Argument(help="Survey tables with a label column, or their folders.")]
OutputFolder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Folder to write to.")]
OptionalOutputFolder = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="DIR", help="Folder to write to.")
]
OutputFile = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="File to write.")]
DEFAULT_MODEL = "physics"
Model = Annotated[
    str,
    typer.Option(
        metavar="NAME|FILE", help="physics, relative, paper-svm, peak-band, peak-ratio or an .onnx file."
    ),
]
Device = Annotated[DeviceName, typer.Option(case_sensitive=False, help="Where the model runs.")]
Spacing = Annotated[
    float | None, parsed(parse_length_m, "LENGTH", "Distance between named points, such as 0.3m or 2ft.")
]
SampleRate = Annotated[
    float | None, parsed(parse_rate_hz, "HZ", "For files that do not state their rate.", "--sample-rate")
]
Channel = Annotated[
    str | None, typer.Option(metavar="NAME", help="The sensor's heading, as the file writes it.")
]
Thickness = Annotated[
    float | None, parsed(parse_length_m, "LENGTH", "The deck's thickness, such as 0.2m or 8in.")
]
Distance = Annotated[float | None, parsed(parse_length_m, "LENGTH", "Between the two transducers.")]
WaveSpeed = Annotated[
    float | None, parsed(parse_speed_m_s, "M_PER_S", "The concrete's P-wave speed.", "--wave-speed")
]
Reference = Annotated[
    Path | None, typer.Option(metavar="SURVEY|FILE", help="Hits on a sound area, or a saved reference.")
]
Units = Annotated[
    UnitsName, typer.Option(case_sensitive=False, help="Metres or feet, in maps, drawings and reports.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed gives the same result.")]
Credit = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="Who the data is from, for the model's card.")
]
Replace = Annotated[
    bool,
    typer.Option("--replace", help="Replace another command's or another input's results in the folder."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def reading(metavar: str, help: str, *names: str) -> object:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Reading the files")


class TableReading(TypedDict, total=False):
    date_order: Annotated[str, reading("dmy|mdy|ymd", "Where the dates could be read either way.")]
    sheet: Annotated[str, reading("NAME", "The one sheet of a workbook to read.")]


class RecordReading(TypedDict, total=False):
    sample_rate_hz: SampleRate
    channel: Channel


class SlabReading(RecordReading, total=False):
    thickness: Thickness
    wave_speed_m_s: WaveSpeed


class SurveyReading(SlabReading, total=False):
    spacing: Spacing
