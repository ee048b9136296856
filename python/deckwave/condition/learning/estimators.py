"""A researcher's scikit-learn classifier, put to the same questions as our methods."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.condition.encoding import Encoder
from deckwave.condition.inventory import LEVEL_NAMES, Inventory
from deckwave.condition.methods import history
from deckwave.errors import InputError

_MOST_ORIGINS, _MOST_PAIRS = 100_000, 200_000


def forecasts(estimator: Any, training: Inventory, tested: pd.DataFrame) -> NDArray[np.float64]:
    """Fit a copy to pairs of a bridge's ratings, and return (tested, levels).

    Its inputs are the earlier rating, the years between and the default method's encoded factors.
    """
    from sklearn.base import clone

    if not hasattr(estimator, "predict_proba"):
        name = type(estimator).__name__
        raise InputError(f"{name} gives no probabilities; use a classifier with predict_proba")
    outcomes = history.Outcomes.of(training.rows, _MOST_ORIGINS)
    if not len(outcomes.origins):
        raise InputError("no bridge to learn from is rated in two different years; give more years")
    table = history.with_history(training.rows, outcomes.origins)
    encoder = Encoder.fit(table, history.factor_names(training))
    pairs = np.random.default_rng(0).permutation(np.argwhere(outcomes.later >= 0))[:_MOST_PAIRS]
    origin, step = pairs.T
    inputs = np.column_stack([table["deck"].to_numpy()[origin], step + 1, encoder.encode(table)[origin]])
    fitted = clone(estimator).fit(inputs, outcomes.later[origin, step])
    chances = np.zeros((len(tested), len(LEVEL_NAMES[training.scale])))
    asked = np.column_stack([tested["deck"], tested["years_ahead"], encoder.encode(tested)])
    chances[:, fitted.classes_] = fitted.predict_proba(asked)
    return chances
