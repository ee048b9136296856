"""How well verdicts agree with labels."""

from typing import Any, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

METRICS = ("tpr", "tnr", "accuracy", "balanced_accuracy", "auc")


class Agreement(TypedDict):
    """Shares from 0 to 1. One is NaN if it needs defects or sound hits, and there are none."""

    tpr: float
    tnr: float
    accuracy: float
    balanced_accuracy: float
    auc: float


def agreement(
    is_defect: NDArray[np.bool_], probability: NDArray[Any], called: NDArray[np.bool_]
) -> Agreement:
    def share(flags: NDArray[np.bool_]) -> float:
        return float(flags.mean()) if len(flags) else np.nan

    tpr, tnr = share(called[is_defect]), share(~called[~is_defect])
    defects, sound = int(is_defect.sum()), int((~is_defect).sum())
    auc = np.nan
    if defects and sound:  # by ranks, because importing scikit-learn would double the time of a scan
        auc = float(pd.Series(probability).rank()[is_defect].mean() - (defects + 1) / 2) / sound
    accuracy = share(called == is_defect)
    return Agreement(tpr=tpr, tnr=tnr, accuracy=accuracy, balanced_accuracy=(tpr + tnr) / 2, auc=auc)
