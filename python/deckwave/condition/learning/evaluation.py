"""Forecasts of ratings that a model never saw, scored beside the Markov chain's and age's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckwave.condition import paper
from deckwave.condition.inventory import Inventory
from deckwave.condition.learning import estimators, scores
from deckwave.condition.learning.training import FEWEST_BRIDGES, Recipe, fit
from deckwave.condition.learning.trials import Trial, by_bridge, default_origin, questions
from deckwave.condition.methods import history
from deckwave.condition.methods.model import AGE_ONLY, DEFAULT_METHOD, MARKOV, PAPER, Model
from deckwave.condition.reading import Paths, as_inventory
from deckwave.condition.scale import Scale
from deckwave.errors import InputError, choose
from deckwave.io.output import write_json
from deckwave.io.results import SUMMARY, ResultFormat
from deckwave.io.tables.writing import write_csv
from deckwave.plots import figure_html
from deckwave.progress import Progress, no_progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from sklearn.base import BaseEstimator

FORMAT = ResultFormat("condition evaluate", 1, (SUMMARY, "scores.csv", "calibration.png"))
SPLITS = ("bridge", "time")
_FEWEST_FOR_A_CARD = 100


def _forecasts(model: Model, tested: pd.DataFrame, source: str) -> NDArray[np.float64]:
    parts = []
    for part in history.in_batches(
        tested.assign(deck=model.scale.levels_of(tested["deck"].to_numpy(), source))
    ):
        parts.append(model._chances(part)[np.arange(len(part)), part["years_ahead"] - 1])
    return np.vstack(parts).astype(np.float64)


@dataclass(frozen=True)
class Evaluation:
    """`scores` has a row for the method and for each baseline, all on the same forecasts."""

    scores: pd.DataFrame
    summary: dict[str, Any]

    def plot(self) -> Figure:
        from deckwave.condition.results.plot import draw_calibration

        return draw_calibration(self.summary)

    def save(self, folder: str | Path) -> list[Path]:
        writers = {"scores.csv": partial(write_csv, self.scores)}
        pictures = (
            {"calibration.png": lambda path: self.plot().savefig(path)}
            if "calibration" in self.summary
            else {}
        )
        return FORMAT.at(folder, map(Path, self.summary["files"])).save(
            {**writers, **pictures, SUMMARY: partial(write_json, self.summary)}
        )

    def _repr_html_(self) -> str:
        return figure_html(self.plot(), self.scores, self.summary["warnings"])


def _answers(
    method: Recipe | Model | BaseEstimator, trial: Trial, progress: Progress
) -> tuple[str, Scale, NDArray[np.float64]]:
    source = trial.training.scale
    if not isinstance(method, Recipe | Model):
        return (
            type(method).__name__,
            Scale(source),
            estimators.forecasts(method, trial.training, trial.tested),
        )
    model = method if isinstance(method, Model) else fit(trial.training, method, progress).model()
    model = model._for_scale_of(trial.training)
    return (
        "model" if isinstance(method, Model) else model.method,
        model.scale,
        _forecasts(model, trial.tested, source),
    )


def score(
    trials: Iterable[Trial], method: Recipe | Model | BaseEstimator, progress: Progress = no_progress
) -> Evaluation:
    """Score a finished model, or a recipe or estimator trained anew for each trial, as the baselines are."""
    found: dict[str, list[NDArray[np.float64]]] = {}
    tables = []
    for trial in trials:
        if (count := trial.training.rows.dropna(subset="deck")["bridge_id"].nunique()) < FEWEST_BRIDGES:
            raise InputError(
                f"once some are held out, {count} rated bridges are left to learn from, and the test needs "
                f"{FEWEST_BRIDGES}; give more files"
            )
        name, scale, own = _answers(method, trial, progress)
        found.setdefault(name, []).append(own)
        source = trial.training.scale
        merging = np.eye(scale.levels)[
            scale.levels_of(np.arange(float(Scale(source).levels)), source).astype(int)
        ]
        for baseline in (MARKOV, AGE_ONLY):
            if baseline != name:
                found.setdefault(baseline, []).append(
                    _answers(Recipe(baseline, device="cpu"), trial, no_progress)[2] @ merging
                )
        tables.append(trial.tested[["years_ahead", "truth"]])
    tested = pd.concat(tables)
    truth = scale.levels_of(tested["truth"].to_numpy(float), source).astype(int)
    chances = {key: np.vstack(parts) for key, parts in found.items()}
    table = scores.table(chances, truth, scale, MARKOV)
    summary = {
        **FORMAT.heading(),
        "method": name,
        "scale": scale.name,
        "bridges": len(truth),
        "years_ahead": np.quantile(tested["years_ahead"], [0, 0.5, 1], method="lower").tolist(),
        "scores": table.to_dict("records"),
        "calibration": {key: scores.calibration(values, truth, scale) for key, values in chances.items()},
        "files": list(trial.training.files),
        "warnings": list(trial.training.notes),
        "errors": list(trial.training.errors),
    }
    return Evaluation(table, summary)


def evaluate(
    inventory: Inventory | Paths,
    *,
    method: str | Model | BaseEstimator = DEFAULT_METHOD,
    split: str = "bridge",
    years: int | None = None,
    origin: int | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = no_progress,
    **paper_settings: Any,
) -> Evaluation:
    """Score a method, a model or a scikit-learn classifier on five folds of bridges, or after `origin`."""
    inventory = as_inventory(inventory)
    if years is not None:
        history.check_years(years)
    split = "time" if origin is not None else choose(split, SPLITS, "split")
    scored = Recipe.of(method, device, seed, **paper_settings) if isinstance(method, str) else method
    if split == "bridge":
        result = score(by_bridge(inventory, years, seed), scored, progress)
    else:
        origin = default_origin(inventory, years) if origin is None else origin
        result = score(
            [Trial(inventory.through(origin), questions(inventory.rows, years, origin, seed))],
            scored,
            progress,
        )
    result.summary.update(split=split, origin=origin, rows_left_out=inventory.reasons_left_out())
    if isinstance(method, Model):
        result.summary["warnings"].append(
            "the model is scored as it is; if it was trained on these bridges, its score flatters it"
        )
    return result


def ablations(
    inventory: Inventory, *, device: str, seed: int, progress: Progress, **paper_settings: Any
) -> Evaluation:
    """Return the paper's comparison of cells, sizes and smoothing, by its own measures."""
    if fixed := set(paper_settings) - {"cuts"}:
        raise InputError(f"the ablations choose their own settings; leave out --{min(fixed)}")
    table = paper.ablations(inventory, device=device, seed=seed, progress=progress, **paper_settings)
    about = {
        "files": list(inventory.files),
        "warnings": list(inventory.notes),
        "errors": list(inventory.errors),
    }
    return Evaluation(table, {**FORMAT.heading(), "scores": table.to_dict("records"), **about})


def train(
    inventory: Inventory | Paths,
    *,
    method: str = DEFAULT_METHOD,
    credits: Sequence[str] = (),
    device: str = "auto",
    seed: int = 0,
    progress: Progress = no_progress,
    **paper_settings: Any,
) -> Model:
    """Fit a method to every bridge. Its card has the scores of a second fit, on a fifth of them held out.

    The paper's method takes `cell`, `size`, `smoothing`, `cuts` and `epochs`, and holds out bridges in its own way.
    """
    recipe, inventory = Recipe.of(method, device, seed, **paper_settings), as_inventory(inventory)
    fitted = fit(inventory, recipe, progress)
    card: dict[str, Any] = {}
    if recipe.method != PAPER:
        rows = inventory.rows
        followed = (rows["deck"].notna().groupby(rows["bridge_id"], observed=True).sum() > 1).sum()
        card["held_out"] = None
        if followed >= _FEWEST_FOR_A_CARD:
            summary = score(
                [next(by_bridge(inventory, None, seed))], replace(recipe, device="cpu"), progress
            ).summary
            card["held_out"] = {key: summary[key] for key in ("bridges", "years_ahead", "scores")}
    return fitted.model(**card, credits=list(credits))
