"""How well verdicts agree with labels."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

METRICS = ("tpr", "tnr", "accuracy", "balanced_accuracy", "auc")


def agreement(
    is_defect: NDArray[np.bool_], probability: NDArray[Any], called: NDArray[np.bool_]
) -> dict[str, float]:
    """Return the five METRICS. One that needs a class with no hits is NaN."""

    def share(flags: NDArray[np.bool_]) -> float:
        return float(flags.mean()) if len(flags) else np.nan

    tpr, tnr = share(called[is_defect]), share(~called[~is_defect])
    defects, sound = int(is_defect.sum()), int((~is_defect).sum())
    auc = np.nan
    if defects and sound:  # by ranks, because importing scikit-learn would double the time of a scan
        auc = float(pd.Series(probability).rank()[is_defect].mean() - (defects + 1) / 2) / sound
    return dict(zip(METRICS, (tpr, tnr, share(called == is_defect), (tpr + tnr) / 2, auc), strict=True))
