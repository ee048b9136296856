"""The methods that can be trained, and the user's options for them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from deckwave.echo.detector import load
from deckwave.echo.learning.labelled import check_both_labels
from deckwave.echo.learning.recipe import PAPER_EPOCHS, Recipe
from deckwave.echo.measure.front_end import FrontEnd
from deckwave.echo.measure.measurements import Measurements
from deckwave.echo.methods.catalogue import method_of
from deckwave.echo.methods.protocol import Method
from deckwave.echo.survey.survey import Survey
from deckwave.errors import InputError
from deckwave.models.devices import check_device, check_training_packages
from deckwave.models.file import ModelFile
from deckwave.progress import Progress

if TYPE_CHECKING:
    from deckwave.models.export import Trained


def _as_bytes(indices: NDArray[Any], scorable: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.asarray(np.nan_to_num(indices), np.uint8)


@dataclass(frozen=True)
class Learner:
    """Its module, which is slow to import, has a `fit` that returns a Trained."""

    name: str
    front_end_name: str
    module: str
    recipe: Recipe | None = None
    settings: tuple[float, ...] = ()
    device: str = "auto"
    fit: Callable[[Measurements, int], Trained] | None = None  # in place of its module's

    @property
    def title(self) -> str:
        return f"{self.name} ({self.recipe.mode})" if self.recipe and self._is_image else self.name

    @property
    def front_end(self) -> FrontEnd:
        return FrontEnd(self.front_end_name, self.settings, _as_bytes if self._is_image else None)

    @property
    def _is_image(self) -> bool:
        return self.front_end_name == "scalogram"

    def prepared(self, surveys: Sequence[Survey], device: str) -> Learner:
        """Return it set up for these surveys. What would fail after a long training fails here."""
        check_device(device)
        if device == "cuda":
            load(device=device)
        if not self.recipe:
            return replace(self, device=device)
        check_training_packages()
        import_module(self.module).check(self.recipe, device)
        return replace(self, device=device, settings=tuple(self.recipe.front_end_settings(surveys)))

    def train(self, training: Measurements, seed: int, progress: Progress) -> Trained:
        check_both_labels(training.is_defect[training.labelled])
        for_network = (self.recipe, self.device, progress) if self.recipe else ()
        trained: Trained = (self.fit or import_module(self.module).fit)(training, seed, *for_network)
        if self.settings:
            trained.settings["front_end_settings"] = self.settings
        return trained

    def method(self, trained: Trained) -> Method:
        from deckwave.models.export import serialise

        content = serialise(trained, task="echo", method=self.name, front_end=self.front_end_name)
        return method_of(ModelFile(content, self.name), self.device)


LEARNERS = {
    learner.name: learner
    for learner in [
        Learner("physics", "signature", "deckwave.echo.learning.physics_fit"),
        Learner("relative", "signature", "deckwave.echo.learning.relative_fit"),
        Learner("paper-svm", "paper-features", "deckwave.echo.learning.svm_fit"),
        Learner("cnn1d", "waveform", "deckwave.echo.learning.network_fit"),
        Learner("scalogram-cnn", "scalogram", "deckwave.echo.learning.network_fit"),
    ]
}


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

    def learners(self, name: str) -> list[Learner]:
        """Return the named method once for each mode that applies to it."""
        if not (method := LEARNERS.get(name.lower())):
            raise InputError(
                f"'{name}' is not a method that can be trained; use one of {', '.join(LEARNERS)}"
            )
        if method.name not in PAPER_EPOCHS:
            return [method]
        modes: Sequence[str] = ["scratch"]
        if method.name == "scalogram-cnn":
            modes = self.modes or ["fine-tune" if self.weights else "scratch"]
        epochs = PAPER_EPOCHS[method.name] if self.epochs is None else self.epochs
        weights, window = fspath(self.weights or "") or None, str(self.window or "impact")
        return [
            replace(
                method,
                recipe=Recipe(method.name, mode, window, epochs, None if mode == "scratch" else weights),
            )
            for mode in dict.fromkeys(modes)
        ]
