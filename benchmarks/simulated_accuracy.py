"""The smallest crack found at each depth, on simulated decks that no model was trained on."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import deckwave as dw
from benchmarks.physics_training import library
from deckwave.echo.learning.plate_library import RADII
from deckwave.echo.learning.simulated_decks import simulated_deck

DEPTH_SHARES = (0.1, 0.25, 0.4, 0.5, 0.6, 0.75)
DECKS_A_CASE, SIDE, THICKNESS_MM = 40, 7, 200
FOUND_SHARE = 0.8
SEED = 1


def write_decks(folder, depth, radius):
    """Each deck has its own instrument, and an open crack under four of its points."""
    row, column = np.divmod(np.arange(SIDE**2), SIDE)
    is_cracked, tables = np.isin(row, (3, 4)) & np.isin(column, (3, 4)), []
    for number in range(DECKS_A_CASE):
        random = np.random.default_rng([SEED, number])
        deck = simulated_deck(library()[number % 2], random, depth * is_cracked, np.full(SIDE**2, radius))
        np.save(folder / f"{number}.npy", deck.records)
        columns = {
            "file": f"{number}.npy",
            "record": range(SIDE**2),
            "deck": number,
            "x_m": column * 0.15,
            "y_m": row * 0.15,
            "label": np.where(is_cracked, "defect", "sound"),
            "sample_rate_hz": deck.rate_hz,
            "thickness_m": 0.96 * 4000 / (2 * deck.thickness_hz),
            "true_share": deck.depth_shares,
        }
        tables.append(pd.DataFrame(columns))
    pd.concat(tables).to_csv(folder / "hits.csv", index=False)
    return folder / "hits.csv"


def main():
    detectors, scans = [dw.echo.load(name) for name in ("physics", "relative")], []
    for depth in DEPTH_SHARES:
        for radius in RADII:
            with tempfile.TemporaryDirectory() as folder:
                survey = write_decks(Path(folder), depth, radius)
                case = {
                    "depth_mm": round(depth * THICKNESS_MM),
                    "width_mm": round(2 * radius * THICKNESS_MM, -1),
                }
                scans += [
                    detector.scan(survey).hits.assign(method=detector.method, **case)
                    for detector in detectors
                ]
    hits = pd.concat(scans, ignore_index=True).assign(called=lambda rows: rows["verdict"] == "defect")
    cracked = hits[hits["label"] == "defect"]
    found = cracked.pivot_table("called", ["method", "depth_mm"], "width_mm")
    smallest = (found >= FOUND_SHARE).idxmax(axis=1).where((found >= FOUND_SHARE).any(axis=1))
    print(f"\n== Simulated: the share of points found over a round crack, scaled to a {THICKNESS_MM} mm deck")
    print(found.assign(smallest=smallest).round(2).to_string())
    print(
        "Sound points called defective:",
        hits[hits["label"] == "sound"].groupby("method")["called"].mean().round(3).to_dict(),
    )
    given = cracked[cracked["depth_share"].notna()]
    true_share = given["true_share"].astype(float)
    close = ((given["depth_share"] - true_share).abs() <= 15 / THICKNESS_MM).mean()
    holds = true_share.between(given["depth_low_share"], given["depth_high_share"]).mean()
    print(f"Depths: {close:.0%} within 15 mm; the 90% range holds {holds:.0%}")


if __name__ == "__main__":
    main()
