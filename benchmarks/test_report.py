"""The report's size, and its time beside that of a fifth as many hits. The decks are simulated."""

import numpy as np
import pandas as pd
import pytest

import deckwave as dw
from deckwave.echo.export.report.page import render
from deckwave.echo.repair.repairs import repairs_of
from deckwave.units import UNITS


def large_scan(folder, hits, scattered=False):
    """A deck 40 points wide, tiled from a simulated one. Strong noise makes it pack badly."""
    tile = dw.read_survey(dw.echo.simulate(folder / "tile", samples=640)).hits
    records = np.array([np.load(folder / "tile" / file) for file in tile["file"]])
    column, row = np.divmod(np.arange(hits), 40)
    random = np.random.default_rng(0)
    noise = 0.03 * random.standard_normal((hits, 640), np.float32)
    np.save(folder / "deck.npy", records[row % 12 * 20 + column % 20] + noise)
    x_m, y_m = 0.3 * (np.array([column, row]) + scattered * random.uniform(-0.4, 0.4, (2, hits)))
    table = {"file": "deck.npy", "record": range(hits), "x_m": x_m, "y_m": y_m, "sample_rate_hz": 102_400}
    pd.DataFrame(table).to_csv(folder / "hits.csv", index=False)
    return dw.echo.load().scan(folder)


@pytest.mark.parametrize("layout", ["grid", "scattered"])
@pytest.mark.parametrize("hits", [10_000, 50_000])
def test_report(timed, tmp_path, hits, layout):
    scan = large_scan(tmp_path, hits, layout == "scattered")
    repairs = repairs_of(scan)
    page = timed(f"report, {layout}", f"{hits:,} hits", lambda: render(scan, repairs, UNITS["si"]), rounds=2)
    size_mb = len(page.encode()) / 1e6
    print(f"{hits:,} hits, {layout}: {size_mb:.1f} MB")
    assert size_mb < 25
