"""What `evaluate` was asked to test: our methods, model files, and a researcher's own models."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from deckwave.echo.learning.folds import Subject
from deckwave.echo.learning.own_inputs import INPUTS, Inputs
from deckwave.echo.learning.own_onnx import OwnOnnx, plain_onnx
from deckwave.echo.methods.catalogue import METHODS, NetworkOptions, load, trainable
from deckwave.echo.survey.reading import Survey
from deckwave.errors import InputError
from deckwave.models.devices import check_cpu_only


def titled(method: Any) -> dict[str, Any]:
    """Return each model by its title. Names and paths become text."""
    if isinstance(method, Mapping):
        pairs = [(str(title), model) for title, model in method.items()]
    else:
        # An ensemble iterates over its trees.
        is_several = (
            isinstance(method, Iterable) and not isinstance(method, str) and not hasattr(method, "fit")
        )
        pairs = [(_title(model), model) for model in (method if is_several else [method])]
    if not pairs:
        raise InputError("give at least one method")
    models: dict[str, Any] = {}
    for title, given in pairs:
        model = str(given) if isinstance(given, PathLike) else given
        if models.setdefault(title, model) != model:
            raise InputError(
                f"two methods are called {title}; name them, as in method={{'a': one, 'b': other}}"
            )
    return models


def _title(model: Any) -> str:
    if isinstance(model, str | PathLike):
        return str(model)
    last = model.steps[-1][1] if getattr(model, "steps", None) else model
    return str(getattr(last, "__name__", type(last).__name__))


def open_subjects(
    models: dict[str, Any], inputs: Inputs | None, options: NetworkOptions, surveys: list[Survey], device: str
) -> dict[str, Subject]:
    """Return each ready to test. What can be refused before the first training is refused here."""

    def stated_inputs(title: str) -> Inputs:
        if not inputs:
            raise InputError(
                f"{title}: say which inputs it takes, with --inputs or inputs=: {', '.join(INPUTS)}"
            )
        return inputs

    subjects: dict[str, Subject] = {}
    has_own = False
    for title, model in models.items():
        if not isinstance(model, str):
            from deckwave.echo.learning.own_estimator import OwnEstimator

            subjects[title], has_own = OwnEstimator(title, model), True
            stated_inputs(title)
            check_cpu_only(device, title)
        elif model.lower() in METHODS:
            variants = options.variants(trainable(model))
            for each in variants:
                own_title = title if len(variants) == 1 else f"{title}: {each.title}"
                subjects[each.title if title == model else own_title] = each.prepared(surveys, device)
        elif content := plain_onnx(model):
            subjects[title], has_own = OwnOnnx(title, content, stated_inputs(title), device), True
        else:
            subjects[title] = load(model, device=device)
    if inputs and not has_own:
        raise InputError("--inputs is for an estimator or a plain ONNX file of your own; leave it out")
    return subjects
