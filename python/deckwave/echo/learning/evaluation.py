"""Held-out accuracy of a method on labelled surveys."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from deckwave.echo.detector import Detector
from deckwave.echo.learning.folds import held_out_predictions as held_out_predictions
from deckwave.echo.learning.labelled import labelled_surveys as labelled_surveys
from deckwave.echo.learning.labelled import measure_surveys as measure_surveys
from deckwave.echo.learning.own_inputs import named_inputs
from deckwave.echo.learning.subjects import open_subjects, titled
from deckwave.echo.measure.measurement import Measured, SurveyLike
from deckwave.echo.methods.catalogue import DEFAULT_METHOD, Method, NetworkOptions
from deckwave.echo.verdicts.metrics import METRICS, agreement
from deckwave.errors import InputError
from deckwave.io.files import naming
from deckwave.io.output import replacing
from deckwave.io.tables.writing import write_csv
from deckwave.progress import Progress, no_progress

SPLITS = ("deck", "paper")
_TABLE, _SHEET = "comparison.csv", "maps.png"
SPLIT_TITLES = {
    "deck": "Each deck tested in turn; a named method is trained on the other decks",
    "paper": "The paper's random split; neighbours fall on both sides, which flatters a method",
}


def check_evaluation_folder(folder: Path) -> None:
    """Raise if saving an evaluation here would replace files that no evaluation wrote."""
    with naming(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError("is a file, not a folder; choose another output")
        in_the_way = [name for name in (_TABLE, _SHEET) if (folder / name).exists()]
        if in_the_way and not (
            _TABLE in in_the_way and (folder / _TABLE).read_bytes().startswith(b"method,tnr_min,")
        ):
            raise InputError(
                f"holds a {in_the_way[0]} that is not an evaluation's result; choose another output"
            )


@dataclass(frozen=True)
class Evaluation:
    """Accuracy on hits that were held out of training.

    Attributes:
        split: `deck` or `paper`.
        decks: a row for each method and deck, averaged over the seeds of the paper's split.
        overall: for each method, the `min`, `mean`, `max` and `cov` (coefficient of variation) over decks,
            and all test hits `pooled`.
        comparison: a row for each method: the figures of the paper's Table 3, the mean AUC, the pooled
            accuracy, the seconds that one training took, the model's size, and what ran it.
        warnings: anything that qualifies the figures.
    """

    split: str
    decks: pd.DataFrame
    overall: pd.DataFrame
    comparison: pd.DataFrame
    warnings: tuple[str, ...]
    _mapped: dict[str, pd.DataFrame] = field(repr=False)
    _unit: str = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        tables = {name: getattr(self, name).to_dict("records") for name in ("decks", "overall", "comparison")}
        return {"split": self.split, **tables, "warnings": list(self.warnings)}

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write `comparison.csv` and, when any hit has a place, `maps.png`; return their paths."""
        from deckwave.echo.export.maps import draw_comparison

        check_evaluation_folder(Path(folder))
        table, picture = Path(folder) / _TABLE, Path(folder) / _SHEET
        sheet = draw_comparison(self._mapped, SPLIT_TITLES[self.split], self._unit)
        with ExitStack() as drafts:
            write_csv(
                self.comparison.round(4).assign(split=self.split), drafts.enter_context(replacing(table))
            )
            if sheet:
                sheet.savefig(drafts.enter_context(replacing(picture)))
        if not sheet:
            picture.unlink(missing_ok=True)  # an earlier sheet must not pass for this one's
        return [table, picture] if sheet else [table]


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


def _compared(overall: pd.DataFrame, marks: pd.DataFrame) -> dict[str, Any]:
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


def _mapped(measured: Measured, marks: pd.DataFrame) -> pd.DataFrame:
    """Return every hit with its mean held-out probability, moved so that each fold's threshold is a half."""
    p_defect, threshold = marks["p_defect"], marks["threshold"]
    moved = 0.5 + 0.5 * (p_defect - threshold) / threshold.where(p_defect < threshold, 1 - threshold)
    return measured.hits[["deck", "grid", "x_m", "y_m", "label"]].assign(
        p_defect=moved.groupby(marks["row"]).mean()
    )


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

    `method` is a name, a model's path or a scikit-learn classifier; or a list of them, or a dict by title. A
    classifier is cloned for each fold. It, or a plain ONNX file, takes the rows that `labelled_inputs` gives
    for `inputs`. A finished model is held out only if it was trained on other decks.

    `split="deck"` holds each deck out in turn. `split="paper"` trains on a random, balanced sample from all
    decks and tests on the rest, `seeds` times; neighbours fall on both sides, so it flatters a method.
    `epochs`, `mode`, `weights` and `window` are as in `train`; each of several modes is tested.
    """
    if split not in SPLITS or seeds < 1:
        raise InputError(f"the split must be one of {', '.join(SPLITS)}, with at least one seed")
    models, own_inputs = titled(method), None if inputs is None else named_inputs(inputs)
    options = NetworkOptions(epochs, [mode] if isinstance(mode, str) else mode, weights, window)
    options.check_used([model for model in models.values() if isinstance(model, str)])
    opened = labelled_surveys(surveys)
    subjects = open_subjects(models, own_inputs, options, opened, device)

    decks, overall, compared, mapped = {}, {}, [], {}
    warnings: list[str] = []
    for name, subject in subjects.items():
        if isinstance(subject, Method | Detector):
            measured = measure_surveys(opened, subject, progress)
        else:
            assert own_inputs
            measured = own_inputs.measure(opened, progress)
            if not subject.learns:
                warnings.append(
                    f"{name} is tested as it is: its figures are held out only if it was trained on other decks"
                )
        warnings += measured.warnings
        card = subject.describe() if isinstance(subject, Detector) else {}
        if seen := sorted(set(card.get("trained_on", {}).get("decks", ())) & set(measured.hits["deck"])):
            warnings.append(f"{name} was trained on {', '.join(seen)}: those figures are not held out")
        marks = held_out_predictions(subject, measured, split, range(seed, seed + seeds), device, progress)
        decks[name], overall[name] = tabulate(marks)
        compared.append({"method": name, **_compared(overall[name], marks)})
        mapped[name] = _mapped(measured, marks)
    by_deck, over_decks = (
        pd.concat(tables, names=["method"]).reset_index("method").reset_index(drop=True)
        for tables in (decks, overall)
    )
    units = {"m" if survey.in_metres else "grid steps" for survey in opened}
    unique_warnings = tuple(dict.fromkeys(warnings))
    return Evaluation(
        split,
        by_deck,
        over_decks,
        pd.DataFrame(compared),
        unique_warnings,
        mapped,
        " or ".join(sorted(units)),
    )
