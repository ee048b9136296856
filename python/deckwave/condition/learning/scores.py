"""Measures of a forecast (bridges, levels) against the levels that came true."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.condition.inventory import RATINGS
from deckwave.condition.methods import MARKOV
from deckwave.condition.paper import grades
from deckwave.condition.results.summary import Calibration
from deckwave.condition.scale import Scale

Floats = NDArray[np.float64]
Levels = NDArray[np.int64]
_RESAMPLES, _POOLED_RATING = 1000, 3
_BIN_EDGES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def _pooled(chances: Floats, truth: Levels, scale: Scale) -> tuple[Floats, Levels]:
    lowest = _POOLED_RATING if scale.name == RATINGS else 0
    pooled = np.add.reduceat(chances, [0, *range(lowest + 1, scale.levels)], axis=1)
    return pooled, np.maximum(truth - lowest, 0)


def ranked_probability_scores(chances: Floats, truth: Levels, scale: Scale) -> Floats:
    """Return each bridge's sum of squared cumulative errors, with ratings of 3 or less pooled."""
    chances, truth = _pooled(chances, truth, scale)
    reached = np.arange(chances.shape[1]) >= truth[:, None]
    return np.asarray(np.square(chances.cumsum(axis=1) - reached).sum(axis=1))


def table(forecasts: Mapping[str, Floats], truth: Levels, scale: Scale) -> pd.DataFrame:
    """Return a row for each method. Skill is the share of Markov's RPS that it removes, with a 95% interval."""
    by_method = {name: ranked_probability_scores(one, truth, scale) for name, one in forecasts.items()}
    errors = pd.DataFrame(by_method)
    random, size = np.random.default_rng(0), len(truth)
    counts = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES))
    values = errors.to_numpy()
    resampled = pd.DataFrame([count @ values for count in counts], columns=errors.columns)
    as_grades = np.eye(5)[grades.grades_of(np.arange(scale.levels), scale.name)]
    labels, rows = grades.smoothed(grades.grades_of(truth, scale.name), grades.SMOOTHINGS["68"]), []
    for name, chances in forecasts.items():
        pooled, levels = _pooled(chances, truth, scale)
        lower, upper = (1 - resampled[name] / resampled[MARKOV]).quantile([0.025, 0.975])
        row = {
            "method": name,
            "rps": errors[name].mean(),
            "skill": 1 - errors[name].mean() / errors[MARKOV].mean(),
            "skill_lower": lower,
            "skill_upper": upper,
            "log_loss": -np.log(np.maximum(pooled[np.arange(len(truth)), levels], 1e-6)).mean(),
            "similarity": grades.similarity(chances @ as_grades, labels),
            "forecast_poor": chances[:, : scale.poor_levels].sum(axis=1).mean(),
            "true_poor": np.mean(truth < scale.poor_levels),
        }
        rows.append(row)
    return pd.DataFrame(rows).round(4)


def calibration(chances: Floats, truth: Levels, scale: Scale) -> dict[str, Calibration]:
    """Return, for good and for poor, how often it came true among the bridges given each chance of it."""
    said, seen = scale.condition_shares(chances), scale.condition_shares(np.eye(scale.levels)[truth])
    curves = {}
    for name, column in (("poor", 2), ("good", 0)):
        pairs = pd.DataFrame({"forecast": said[:, column], "observed": seen[:, column]})
        bins = pairs.groupby(np.digitize(said[:, column], _BIN_EDGES))
        curves[name] = bins.mean().round(4).assign(bridges=bins.size()).to_dict("list")
    return curves
