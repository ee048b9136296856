"""Where to core next: the test points whose answers would narrow the quantity most."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from deckwave.echo.repair.areas import Grid

COLUMNS = ["x_m", "y_m", "reason", "deck", "grid"]
CORES = 12
REACH_M = 1.0


def suggest_cores(grids: Sequence[Grid]) -> pd.DataFrame:
    """Return the COLUMNS of each place, best first."""
    if not grids:
        return pd.DataFrame(columns=COLUMNS).astype({"x_m": float, "y_m": float})
    points = pd.concat(
        grid.points.assign(
            x_m=grid.cells.centres_m[:, 0],
            y_m=grid.cells.centres_m[:, 1],
            deck=grid.deck,
            grid=grid.name,
            sheet=at,
        )
        for at, grid in enumerate(grids)
    )
    p_defect = points["p_defect"].mask(points["undecided"], 0.5).to_numpy()
    worth, chosen = p_defect * (1 - p_defect), []
    xy_m, sheet = points[["x_m", "y_m"]].to_numpy(), points["sheet"].to_numpy()
    while len(chosen) < CORES and worth.max() > 0:
        chosen.append(best := int(worth.argmax()))
        worth = worth * (1 - (sheet == sheet[best]) * np.exp(-np.hypot(*(xy_m - xy_m[best]).T) / REACH_M))
    cores = points.iloc[chosen].reset_index(drop=True)
    reasons = np.select(
        [cores["undecided"], cores["verdict"] == "defect"],
        ["undecided ground", "called delaminated, but may be sound"],
        "called sound, but may be delaminated",
    )
    return cores.assign(reason=reasons)[COLUMNS].round(4)
