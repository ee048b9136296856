"""Options that several commands share."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from deckwave.errors import InputError
from deckwave.units import parse_allowance_m, parse_length_m, parse_rate_hz, parse_speed_m_s


def parsed(parse: Callable[[str], float], metavar: str, help: str) -> object:
    """Return an option that `parse` reads, whose errors are wrong usage."""

    def parser(text: str) -> float:
        try:
            return parse(text)
        except InputError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(parser=parser, metavar=metavar, help=help)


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
DEFAULT_MODEL = "relative"
Model = Annotated[
    str,
    typer.Option(metavar="NAME|FILE", help="relative, paper-svm, peak-band, peak-ratio or an .onnx file."),
]
Device = Annotated[DeviceName, typer.Option(case_sensitive=False, help="Where the model runs.")]
Spacing = Annotated[
    float | None, parsed(parse_length_m, "LENGTH", "Distance between named points, such as 0.3m or 2ft.")
]
SampleRate = Annotated[float | None, parsed(parse_rate_hz, "HZ", "For files that do not state their rate.")]
Channel = Annotated[
    str | None, typer.Option(metavar="NAME", help="The sensor's heading, as the file writes it.")
]
Thickness = Annotated[
    float | None, parsed(parse_length_m, "LENGTH", "The deck's thickness, such as 0.2m or 8in.")
]
Distance = Annotated[float | None, parsed(parse_length_m, "LENGTH", "Between the two transducers.")]
WaveSpeed = Annotated[float | None, parsed(parse_speed_m_s, "M_PER_S", "The concrete's P-wave speed.")]
Reference = Annotated[
    Path | None, typer.Option(metavar="SURVEY|FILE", help="Hits on a sound area, or a saved reference.")
]
Units = Annotated[
    UnitsName, typer.Option(case_sensitive=False, help="Metres or feet, in maps, drawings and reports.")
]
Margin = Annotated[
    float | None, parsed(parse_allowance_m, "LENGTH", "Sound concrete cut out around a delamination.")
]
MinSize = Annotated[float | None, parsed(parse_allowance_m, "LENGTH", "A patch's least length and width.")]
MergeDistance = Annotated[
    float | None, parsed(parse_allowance_m, "LENGTH", "Saw cuts closer than this become one.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed gives the same result.")]
READING = "Reading the files"
DateOrder = Annotated[
    str | None,
    typer.Option(
        metavar="dmy|mdy|ymd", help="Where the dates could be read either way.", rich_help_panel=READING
    ),
]
Sheet = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The one sheet of a workbook to read.", rich_help_panel=READING),
]
Credit = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="Who the data is from, for the model's card.")
]
Replace = Annotated[
    bool,
    typer.Option("--replace", help="Replace another command's or another input's results in the folder."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
