"""Opening a model file and reading its card."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deckwave import _core
from deckwave.errors import ModelError
from deckwave.io.output import FileKind

SHIPPED_FOLDER = Path(__file__).parent / "shipped"
MAX_MODEL_BYTES = 1 << 30
ECHO = "echo"


@contextmanager
def naming_model(name: str) -> Iterator[None]:
    """Put the model's name on any ModelError raised inside."""
    try:
        yield
    except (ModelError, UnicodeDecodeError, json.JSONDecodeError) as error:
        cause = error if isinstance(error, ModelError) else "it is damaged: its metadata cannot be read"
        raise ModelError(f"{name}: cannot use this model: {cause}") from None


def shipped_models(task: str) -> dict[str, Path]:
    folder = SHIPPED_FOLDER if task == ECHO else SHIPPED_FOLDER / task
    return {path.stem: path for path in sorted(folder.glob("*.onnx"))}


def _is_model(path: Path) -> bool:
    """Of any format version, so the content is not parsed."""
    is_small = path.stat().st_size <= MAX_MODEL_BYTES
    return is_small and b"deckwave.format_version" in path.read_bytes()


MODEL_FILE = FileKind("a deckwave model", _is_model)


class ModelFile:
    """The checked content of one `.onnx` file."""

    def __init__(self, content: bytes, name: str) -> None:
        self.content = content
        self.name = name
        with naming_model(name):
            self.core = _core.Model(content)
            self.metadata = self.core.metadata
            for key in ("task", "method", "card"):
                if key not in self.metadata:
                    raise ModelError(f"it is damaged: its metadata 'deckwave.{key}' is missing")
            self.card: dict[str, Any] = json.loads(self.metadata["card"])

    @classmethod
    def open(cls, model: str | Path, *, task: str = ECHO, also: Iterable[str] = ()) -> ModelFile:
        """Open a shipped model by its name, or any model by its path. `also` are other names to suggest."""
        shipped = shipped_models(task)
        path = shipped.get(model.lower(), Path(model)) if isinstance(model, str) else model
        with naming_model(str(model)):
            try:
                if path.stat().st_size > MAX_MODEL_BYTES:
                    raise ModelError(f"it is larger than the limit of {MAX_MODEL_BYTES >> 20} MiB")
                content = path.read_bytes()
            except OSError as error:
                names = ", ".join([*shipped, *also])
                raise ModelError(f"{error.strerror}; give an .onnx file or one of {names}") from None
        return cls(content, str(model))

    def save(self, path: Path) -> None:
        MODEL_FILE.save(path, lambda draft: draft.write_bytes(self.content))

    def check_task(self, task: str) -> None:
        if self.metadata["task"] != task:
            raise ModelError(f"it is for the task '{self.metadata['task']}', not '{task}'")

    def describe(self) -> dict[str, Any]:
        """Return what the model is, what it was trained on, how well it did and its limits."""
        keys = ("task", "method", "kind", "format_version", "front_end", "front_end_version")
        facts: dict[str, Any] = {key: self.metadata.get(key) for key in keys}
        if "front_end_settings" in self.metadata:
            facts["front_end_settings"] = self.core.numbers("front_end_settings")
        if facts["task"] == ECHO:
            facts["threshold"] = self.core.threshold
        return {**facts, "size_bytes": len(self.content), **self.card}
