"""The methods by name, and loading a detector."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from deckwave import _core
from deckwave.echo.detector import Detector, ModelDetector
from deckwave.echo.learning.recipe import PAPER_EPOCHS, Recipe
from deckwave.echo.measure.file_measurement import Reduce
from deckwave.echo.measure.measurement import Measured
from deckwave.echo.methods import network
from deckwave.echo.methods.relative import RelativeDetector
from deckwave.echo.methods.rules import RULES
from deckwave.echo.survey.reading import Survey
from deckwave.errors import InputError
from deckwave.models.devices import check_device, check_training_packages
from deckwave.models.file import ModelFile
from deckwave.progress import Progress, no_progress

if TYPE_CHECKING:
    from deckwave.models.export import Trained

DEFAULT_METHOD = "relative"


def _as_bytes(indices: NDArray[Any], scorable: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.asarray(np.nan_to_num(indices), np.uint8)


@dataclass(frozen=True)
class Method:
    """A trainable method. Its module, which is slow to import, has a `fit` that returns a Trained."""

    name: str
    front_end: str
    module: str
    recipe: Recipe | None = None
    settings: tuple[float, ...] = ()

    @property
    def title(self) -> str:
        return (
            f"{self.name} ({self.recipe.mode})"
            if self.recipe and self.front_end == "scalogram"
            else self.name
        )

    @property
    def _front_end(self) -> _core.FrontEnd:
        return _core.FrontEnd(self.front_end, list(self.settings))

    @property
    def _reduce(self) -> Reduce | None:
        return _as_bytes if self.front_end == "scalogram" else None

    def prepared(self, surveys: Sequence[Survey], device: str) -> Method:
        """Return the method set up for these surveys. What would fail after a long training fails here."""
        check_device(device)
        if device == "cuda":
            load(device=device)
        if not self.recipe:
            return self
        check_training_packages()
        import_module(self.module).check(self.recipe, device)
        return replace(self, settings=tuple(self.recipe.front_end_settings(surveys)))

    def fit(
        self, measured: Measured, seed: int, device: str = "auto", progress: Progress = no_progress
    ) -> Trained:
        for label, rows in (("defect", measured.is_defect), ("sound", ~measured.is_defect)):
            if (count := (measured.labelled & rows).sum()) < 5:
                raise InputError(
                    f"training needs at least 5 usable hits labelled '{label}' and has {count}; "
                    "give a survey table with a 'label' column"
                )
        for_network = (self.recipe, device, progress) if self.recipe else ()
        trained: Trained = import_module(self.module).fit(measured, seed, *for_network)
        if self.settings:
            trained.settings["front_end_settings"] = self.settings
        return trained

    def detector(self, trained: Trained, device: str) -> Detector:
        from deckwave.models.export import serialise

        content = serialise(trained, task="echo", method=self.name, front_end=self.front_end)
        return open_detector(ModelFile(content, self.name), device)


METHODS = {
    method.name: method
    for method in [
        Method("relative", "signature", "deckwave.echo.learning.relative_fit"),
        Method("paper-svm", "paper-features", "deckwave.echo.learning.svm_fit"),
        Method("cnn1d", "waveform", "deckwave.echo.learning.network_fit"),
        Method("scalogram-cnn", "scalogram", "deckwave.echo.learning.network_fit"),
    ]
}


def trainable(name: str) -> Method:
    if name.lower() not in METHODS:
        raise InputError(f"'{name}' is not a method that can be trained; use one of {', '.join(METHODS)}")
    return METHODS[name.lower()]


@dataclass(frozen=True)
class NetworkOptions:
    """What the user said about networks. Anything unsaid is None, or no mode."""

    epochs: int | None
    modes: Sequence[str]
    weights: str | PathLike[str] | None
    window: str | None

    def check_used(self, names: Sequence[str]) -> None:
        """Refuse an option that none of the methods would heed."""
        named = {name.lower() for name in names}
        if (self.modes or self.weights) and "scalogram-cnn" not in named:
            raise InputError("--mode and --weights are for --method scalogram-cnn; leave them out")
        if (self.epochs is not None or self.window) and not named & PAPER_EPOCHS.keys():
            raise InputError(f"--epochs and --window are for {' and '.join(PAPER_EPOCHS)}; leave them out")
        if self.weights and set(self.modes) == {"scratch"}:
            raise InputError("--mode scratch uses no --weights; use fine-tune or last-layer")

    def variants(self, method: Method) -> list[Method]:
        """Return the method once for each mode that applies to it."""
        if method.name not in PAPER_EPOCHS:
            return [method]
        modes: Sequence[str] = ["scratch"]
        if method.name == "scalogram-cnn":
            modes = self.modes or ["fine-tune" if self.weights else "scratch"]
        epochs = PAPER_EPOCHS[method.name] if self.epochs is None else self.epochs
        weights, window = fspath(self.weights or "") or None, self.window or "impact"
        return [
            replace(
                method,
                recipe=Recipe(method.name, mode, window, epochs, None if mode == "scratch" else weights),
            )
            for mode in dict.fromkeys(modes)
        ]


def open_detector(model: ModelFile, device: str) -> Detector:
    front_end = model.metadata.get("front_end")
    if front_end in network.FRONT_ENDS:
        return network.NetworkDetector(model, device)
    return (RelativeDetector if front_end == "signature" else ModelDetector)(model, device)


def open_model(model: str | PathLike[str]) -> ModelFile:
    if isinstance(model, str) and model.lower() in PAPER_EPOCHS and not Path(model).exists():
        raise InputError(f"no {model} model is shipped; train one with: deckwave echo train --method {model}")
    return ModelFile.open(model if isinstance(model, str) else Path(model), also=RULES)


def describe(model: str) -> dict[str, Any]:
    """Return a model's or a rule's card, which takes no ONNX Runtime."""
    return (load(model) if model.lower() in RULES else open_model(model)).describe()


def load(model: str | PathLike[str] = DEFAULT_METHOD, *, device: str = "auto") -> Detector:
    """Return a shipped model or rule by its name, or a model from its `.onnx` file.

    `device` is `auto`, `cpu` or `cuda`; `cuda` raises DeviceError rather than run anywhere else.
    """
    if isinstance(model, str) and model.lower() in RULES:
        return RULES[model.lower()](device)
    return open_detector(open_model(model), device)
