"""A simulated survey of a deck with two shallow delaminations and a deep one, and its files."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.echo.simulation import instrument
from deckwave.echo.simulation.instrument import CONCRETE, RATE_HZ
from deckwave.echo.simulation.plate import Crack
from deckwave.errors import InputError
from deckwave.io.output import replacing, write_json
from deckwave.io.tables.writing import write_csv
from deckwave.progress import Progress, no_progress

FORMATS = ("npy", "npz", "lvm", "csv", "txt")
SPACING_M = 0.3
# Aggregate and bars bridge a real crack, so the span that rings is far shorter than the patch.
# These are its radii from the patch's middle to its edge.
FREE_RADII_M = (0.24, 0.18)


@dataclass(frozen=True)
class Delamination:
    """An elliptical crack parallel to the surface."""

    x_m: float
    y_m: float
    radius_x_m: float
    radius_y_m: float
    depth_m: float

    def reach(self, x_m: float, y_m: float) -> float:
        """0 at the centre and 1 on the edge."""
        return math.hypot((x_m - self.x_m) / self.radius_x_m, (y_m - self.y_m) / self.radius_y_m)

    def crack_under(self, x_m: float, y_m: float) -> Crack:
        """The round crack that stands for it, under a point within it."""
        zone = int(len(FREE_RADII_M) * self.reach(x_m, y_m) ** 2)
        return Crack(self.depth_m, FREE_RADII_M[min(zone, len(FREE_RADII_M) - 1)])


def _delaminations(length_m: float, width_m: float, random: np.random.Generator) -> list[Delamination]:
    layout = [(0.2, 0.32, 0.14, 0.22, 0.05), (0.55, 0.72, 0.12, 0.2, 0.065), (0.84, 0.3, 0.09, 0.2, 0.12)]
    return [
        Delamination(
            round(length_m * (x + random.uniform(-0.02, 0.02)) - SPACING_M / 2, 3),
            round(width_m * (y + random.uniform(-0.04, 0.04)) - SPACING_M / 2, 3),
            round(length_m * radius_x, 3),
            round(width_m * radius_y, 3),
            depth_m,
        )
        for x, y, radius_x, radius_y, depth_m in layout
    ]


def lvm_header(samples: int, rate_hz: float) -> str:
    """Return the 22 header lines of a one-channel LabVIEW measurement file, and its line of headings."""
    stamp = ["Date\t2000/01/01", "Time\t00:00:00"]
    lines = [
        *("LabVIEW Measurement\t", "Writer_Version\t2", "Reader_Version\t2", "Separator\tTab"),
        *("Decimal_Separator\t.", "Multi_Headings\tNo", "X_Columns\tOne", "Time_Pref\tRelative"),
        *("Operator\tsimulated", *stamp, "***End_of_Header***\t", "\t"),
        *("Channels\t1\t", f"Samples\t{samples}\t", *stamp, "Y_Unit_Label\tVolts\t", "X_Dimension\tTime\t"),
        *("X0\t0\t", f"Delta_X\t{1 / rate_hz:.6E}\t", "***End_of_Header***\t\t", "X_Value\tVoltage\tComment"),
    ]
    return "\n".join(lines)


def _write_record(record: NDArray[np.float32], path: Path) -> None:
    with replacing(path) as draft:
        if path.suffix == ".npy":
            np.save(draft, record)
        elif path.suffix == ".npz":
            np.savez(draft, samples=record, sample_rate_hz=RATE_HZ)
        else:
            header = lvm_header(len(record), RATE_HZ) if path.suffix == ".lvm" else None
            separator = "," if path.suffix == ".csv" else "\t"
            table = np.column_stack([np.arange(len(record)) / RATE_HZ, record])
            # One format call for the whole table is five times faster than numpy.savetxt.
            rows = (f"%.9f{separator}%.6f\n" * len(record)) % tuple(table.ravel().tolist())
            draft.write_text(f"{header or f'time_s{separator}voltage'}\n{rows}", encoding="utf-8")


def simulate(
    folder: str | PathLike[str],
    *,
    hits: int = 240,
    samples: int = 200_000,
    format: str = "npy",
    seed: int = 0,
    progress: Progress = no_progress,
) -> Path:
    """Write a simulated survey into a new or empty folder, and return the path of its table.

    The hits are elastic waves as in `simulate_hit`, on a 0.2 m deck with cracks 50, 65 and 120 mm down.
    There is a file for each hit, a labelled `hits.csv`, and the delaminations' shapes in `truth.json`.

    >>> dw.echo.simulate("sim", hits=4, samples=1024).as_posix()
    'sim/hits.csv'
    """
    folder = Path(folder)
    if format not in FORMATS:
        raise InputError(f"unknown format '{format}'; use one of {', '.join(FORMATS)}")
    if not (1 <= hits <= 1_000_000 and 512 <= samples <= 10_000_000):
        raise InputError("a simulated survey has 1 to 1,000,000 hits of 512 to 10,000,000 samples")
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder}: is not empty; simulate into a new folder, so that no records are lost")
    rows = max(1, round(math.sqrt(hits * 0.6)))
    columns = math.ceil(hits / rows)
    cracks = _delaminations(columns * SPACING_M, rows * SPACING_M, np.random.default_rng(seed))
    table: list[dict[str, object]] = []
    for index in range(hits):
        row, column = divmod(index, columns)
        x_m, y_m = round(column * SPACING_M, 6), round(row * SPACING_M, 6)
        crack = next((crack for crack in cracks if crack.reach(x_m, y_m) <= 1), None)
        random = np.random.default_rng([seed, index])
        name = f"x{column + 1:02d}y{row + 1:02d}.{format}"
        under = crack.crack_under(x_m, y_m) if crack else None
        _write_record(instrument.record(under, samples, random), folder / name)
        truth = {"label": "defect" if crack else "sound", "crack_depth_m": crack.depth_m if crack else None}
        table.append({"file": name, "x_m": x_m, "y_m": y_m, **truth})
        progress("Simulating hits", index + 1, hits)

    deck = {
        "sample_rate_hz": RATE_HZ,
        "thickness_m": CONCRETE.thickness_m,
        "wave_speed_m_s": CONCRETE.wave_speed_m_s,
    }
    with replacing(folder / "truth.json") as draft:
        write_json({"simulated": True, "seed": seed, "delaminations": list(map(asdict, cracks))}, draft)
    with replacing(folder / "hits.csv") as draft:
        write_csv(pd.DataFrame(table).assign(deck="simulated", **deck), draft)
    return folder / "hits.csv"
