"""Held-out accuracy of a method on labelled surveys."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from deckwave.echo.learning.folds import Subject, held_out_predictions
from deckwave.echo.learning.labelled import labelled_surveys, measure_surveys
from deckwave.echo.learning.learners import NetworkOptions
from deckwave.echo.learning.own_inputs import named_inputs
from deckwave.echo.learning.own_onnx import OwnOnnx
from deckwave.echo.learning.subjects import open_subjects, titled
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.measure.measuring import SurveyLike
from deckwave.echo.methods.catalogue import DEFAULT_METHOD
from deckwave.echo.methods.model import ModelMethod
from deckwave.echo.survey.reading import identity_of
from deckwave.echo.survey.survey import Survey
from deckwave.echo.verdicts.metrics import METRICS, agreement
from deckwave.errors import InputError
from deckwave.io.results import ResultFormat
from deckwave.io.tables.writing import write_csv
from deckwave.notices import Notice
from deckwave.progress import Progress, no_progress

FORMAT = ResultFormat("echo evaluate", 1, ("comparison.csv", "maps.png"))
SPLIT_TITLES = {
    "deck": "Each deck tested in turn; a named method is trained on the other decks",
    "paper": "The paper's random split; neighbours fall on both sides, which flatters a method",
}


@dataclass(frozen=True)
class Evaluation:
    """Accuracy on hits that were held out of training. For an example, see `evaluate`.

    Attributes:
        split: `deck` or `paper`.
        decks: a row for each method and deck, averaged over the seeds of the paper's split.
        overall: for each method, the `min`, `mean`, `max` and `cov` (coefficient of variation) over decks,
            and all test hits `pooled`.
        comparison: a row for each method: the figures of the paper's Table 3, the mean AUC, the pooled
            accuracy, the seconds that one training took, the model's size in MB, and what ran it.
        warnings: anything that qualifies the figures.
    """

    split: str
    decks: pd.DataFrame
    overall: pd.DataFrame
    comparison: pd.DataFrame
    warnings: tuple[Notice, ...]
    _mapped: dict[str, pd.DataFrame] = field(repr=False)
    _surveys: list[Survey] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON that `--json` prints."""
        tables = {name: getattr(self, name).to_dict("records") for name in ("decks", "overall", "comparison")}
        return {"split": self.split, **tables, "warnings": list(self.warnings)}

    def save(self, folder: str | PathLike[str], *, replace: bool = False) -> list[Path]:
        """Write `comparison.csv` and, when any hit has a place, `maps.png`; return their paths."""
        from deckwave.echo.export.maps import draw_comparison

        units = " or ".join(sorted({"m" if survey.in_metres else "grid steps" for survey in self._surveys}))
        sheet = draw_comparison(self._mapped, SPLIT_TITLES[self.split], units)
        table = {"comparison.csv": partial(write_csv, self.comparison.round(4).assign(split=self.split))}
        output = FORMAT.at(folder, (identity_of(survey.source) for survey in self._surveys), replace=replace)
        return output.save({**table, "maps.png": sheet.savefig} if sheet else table)


def _figures(marks: pd.DataFrame) -> pd.Series:
    by_seed = []
    for _, run in marks.groupby("seed"):
        is_defect, probability = (run["label"] == "defect").to_numpy(), run["p_defect"].to_numpy()
        called = probability >= run["threshold"].to_numpy()
        by_seed.append(
            {"hits": len(run), "defects": is_defect.sum(), **agreement(is_defect, probability, called)}
        )
    return pd.DataFrame(by_seed).mean()


def tabulate(marks: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one method's figures by deck, and their spread over decks."""
    decks = pd.DataFrame({deck: _figures(rows) for deck, rows in marks.groupby("deck", sort=False)}).T
    decks[["hits", "defects"]] = decks[["hits", "defects"]].round().astype(int)
    scores = decks[list(METRICS)]
    overall = scores.agg(["min", "mean", "max"])
    overall.loc["cov"] = scores.std() / scores.mean()
    overall.loc["pooled"] = _figures(marks)
    return decks.reset_index(names="deck"), overall.reset_index(names="statistic")


def _compared(overall: pd.DataFrame, marks: pd.DataFrame) -> dict[str, object]:
    figures = overall.set_index("statistic")
    return {
        **{
            f"{metric}_{statistic}": figures.loc[statistic, metric]
            for metric in ("tnr", "tpr", "accuracy")
            for statistic in ("min", "mean", "max", "cov")
        },
        "auc_mean": figures.loc["mean", "auc"],
        "accuracy_pooled": figures.loc["pooled", "accuracy"],
        **marks[["training_s", "model_mb"]].drop_duplicates().mean(),
        "runtime": marks["runtime"].iloc[0],
    }


def _mapped(labelled: Measurements, marks: pd.DataFrame) -> pd.DataFrame:
    """Return every hit with its mean held-out probability, moved so that each fold's threshold is a half."""
    p_defect, threshold = marks["p_defect"], marks["threshold"]
    moved = 0.5 + 0.5 * (p_defect - threshold) / threshold.where(p_defect < threshold, 1 - threshold)
    return labelled.hits[["deck", "grid", "x_m", "y_m", "label"]].assign(
        p_defect=moved.groupby(marks["row"]).mean()
    )


def _if_not_held_out(name: str, subject: Subject, labelled: Measurements) -> list[Notice]:
    if isinstance(subject.method, OwnOnnx):
        sentence = (
            f"{name} is tested as it is: its figures are held out only if it was trained on other decks"
        )
        return [Notice(sentence, "not_held_out")]
    card = subject.method.model.card if isinstance(subject.method, ModelMethod) else {}
    if seen := sorted(set(card.get("trained_on", {}).get("decks", ())) & set(labelled.hits["deck"])):
        return [
            Notice(f"{name} was trained on {', '.join(seen)}: those figures are not held out", "not_held_out")
        ]
    return []


def evaluate(
    surveys: SurveyLike | Sequence[SurveyLike],
    *,
    method: Any = DEFAULT_METHOD,
    inputs: str | None = None,
    split: str = "deck",
    seeds: int = 5,
    seed: int = 0,
    epochs: int | None = None,
    mode: str | Sequence[str] = (),
    weights: str | PathLike[str] | None = None,
    window: str | None = None,
    device: str = "auto",
    progress: Progress = no_progress,
) -> Evaluation:
    """Train and test one method or several. A rule or a model file is tested as it is.

    `method` is a name, a model's path, a `Method` or a scikit-learn classifier; or a list of them, or a dict by
    title. A classifier is cloned for each fold. It, or a plain ONNX file, takes the rows that `labelled_inputs` gives
    for `inputs`. A finished model is held out only if it was trained on other decks.

    `split="deck"` holds each deck out in turn. `split="paper"` trains on a random, balanced sample from all
    decks and tests on the rest, `seeds` times; neighbours fall on both sides, so it flatters a method.
    `epochs`, `mode`, `weights` and `window` are as in `train`; each of several modes is tested.

    >>> result = dw.echo.evaluate(dw.echo.simulate("sim", hits=20, samples=1024), method="peak-band")
    >>> result.decks[["method", "hits"]].to_numpy().tolist()
    [['peak-band', 20]]
    """
    if split not in SPLIT_TITLES or seeds < 1:
        raise InputError(f"the split must be one of {', '.join(SPLIT_TITLES)}, with at least one seed")
    models, own_inputs = titled(method), None if inputs is None else named_inputs(inputs)
    options = NetworkOptions(epochs, [mode] if isinstance(mode, str) else mode, weights, window)
    options.check_used([model for model in models.values() if isinstance(model, str)])
    opened = labelled_surveys(surveys)
    subjects = open_subjects(models, own_inputs, options, opened, device)

    decks, overall, compared, mapped = {}, {}, [], {}
    notices: list[Notice] = []
    for name, subject in subjects.items():
        labelled = subject.prepare(measure_surveys(opened, subject.front_end, progress))
        notices += [*labelled.notices, *_if_not_held_out(name, subject, labelled)]
        marks = held_out_predictions(subject, labelled, split, range(seed, seed + seeds), progress)
        decks[name], overall[name] = tabulate(marks)
        compared.append({"method": name, **_compared(overall[name], marks)})
        mapped[name] = _mapped(labelled, marks)
    by_deck, over_decks = (
        pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)
        for tables in (decks, overall)
    )
    return Evaluation(
        split, by_deck, over_decks, pd.DataFrame(compared), tuple(dict.fromkeys(notices)), mapped, opened
    )
