"""The demo's bridge: two surveys, two crack gauges and an inspection history, all simulated."""

import json
import tempfile
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from deckwave import cracks, echo
from deckwave.echo.simulation.survey import Delamination
from deckwave.io.results import ResultFormat, Writers
from deckwave.io.tables.writing import write_csv

NAME = "BRIDGE.toml"
_DESCRIPTION = """# Simulated by deckwave demo, which writes this folder anew. Copy it before you edit it, then run:
#   deckwave assess BRIDGE.toml -o out
format_version = 1
name = "Simulated bridge"
simulated = true  # remove this line for a real bridge
deck_area = "54m2"

[[surveys]]
path = "survey-2021.csv"
date = 2021-06-15

[[surveys]]
path = "survey-2025.csv"
date = 2025-06-15

[[cracks]]
file = "gauges.csv"
initial_width = "0.15mm"
limit = "aci-moist"
horizon = "2y"

[condition]
year_built = 1988
history = {{ {ratings} }}
years = 15
"""
_FILES = (NAME, "gauges.csv", *(f"survey-{year}.{kind}" for year in (2021, 2025) for kind in ("csv", "npy")))
SIMULATED_BRIDGE = ResultFormat("demo", 1, _FILES)
_EARLIER_REACH = 0.8


def _survey(year: int, hits: pd.DataFrame, records: np.ndarray) -> Writers:
    table = hits.assign(file=f"survey-{year}.npy", record=range(len(hits))).drop(columns="crack_depth_m")
    return {
        f"survey-{year}.csv": partial(write_csv, table),
        f"survey-{year}.npy": partial(np.save, arr=records),
    }


def _surveys() -> Writers:
    """Return the deck of `echo.simulate`, and the same when two delaminations were smaller and one not begun."""
    with tempfile.TemporaryDirectory(prefix="deckwave-") as folder:
        hits = pd.read_csv(echo.simulate(folder, samples=2048))
        records = np.stack([np.load(Path(folder, name)) for name in hits["file"]])
        truth = json.loads(Path(folder, "truth.json").read_bytes())["delaminations"]
    older = [Delamination(**shape) for shape in truth[:2]]
    reach = np.array([min(one.reach(x, y) for one in older) for x, y in hits[["x_m", "y_m"]].to_numpy()])
    is_sound = (hits["label"] == "sound").to_numpy()
    was_sound = reach > _EARLIER_REACH
    then = records.copy()
    # Each takes a sound record, with fresh noise so that it is no duplicate.
    random = np.random.default_rng(0)
    then[was_sound] = records[random.choice(np.flatnonzero(is_sound), was_sound.sum())]
    then += random.normal(0, 0.001, then.shape).astype(np.float32)
    earlier = hits.assign(label=np.where(was_sound, "sound", "defect"))
    return {**_survey(2021, earlier, then), **_survey(2025, hits, records)}


def _gauges() -> pd.DataFrame:
    growing, steady = (
        cracks.simulate(890, growth_mm_per_year=rate, mm_per_c=-0.002, hours_apart=6) for rate in (0.04, 0)
    )
    other_noise = np.random.default_rng(1).normal(0, 0.002, len(steady))
    columns = {
        "simulated A (mm)": growing["width_mm"],
        "simulated B (mm)": 0.7 * steady["width_mm"] + other_noise,
        "temperature (C)": growing["temperature_c"],
    }
    table = pd.DataFrame(columns).round(4)
    # Whole years keep the seasons, and bring the last reading within a year of today.
    years_old = int((date.today() - table.index[-1].date()).days / 365.25)
    times = table.index + pd.Timedelta(days=round(365.25 * years_old))
    return table.set_axis(times.strftime("%Y-%m-%d %H:%M")).reset_index()


def _description() -> str:
    """The deck is rated every other year, up to today."""
    years = range(2013, date.today().year + 1, 2)
    return _DESCRIPTION.format(ratings=", ".join(f"{year} = {8 if year < 2017 else 7}" for year in years))


def simulate_bridge(folder: Path, *, replace: bool = False) -> Path:
    """Write the inputs and their description, and return its path."""
    writers: Writers = {
        **_surveys(),
        "gauges.csv": partial(write_csv, _gauges()),
        NAME: lambda path: path.write_text(_description(), "utf-8"),
    }
    SIMULATED_BRIDGE.at(folder, (), replace=replace).save(writers)
    return folder / NAME
