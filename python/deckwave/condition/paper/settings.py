"""What the paper varies. The defaults are its final model."""

from dataclasses import dataclass
from typing import TypedDict

from deckwave.condition.paper.grades import DEFAULT_CUTS, SMOOTHINGS, check_cuts
from deckwave.errors import InputError

CELLS = ("ln-lstm", "lstm", "gru")


class PaperOptions(TypedDict, total=False):
    """`Settings` as a user gives them, where None stands for the default."""

    cell: str | None
    size: int | None
    epochs: int | None
    smoothing: float | None
    cuts: tuple[int, ...] | None


@dataclass(frozen=True)
class Settings:
    """`size` is the cell's number of outputs, and `smoothing` the share that an observed grade keeps."""

    cell: str = "ln-lstm"
    size: int = 5
    smoothing: float = 0.683
    cuts: tuple[int, ...] = DEFAULT_CUTS
    epochs: int = 100

    def __post_init__(self) -> None:
        if self.cell not in CELLS:
            raise InputError(f"unknown cell '{self.cell}'; use one of {', '.join(CELLS)}")
        # Layer normalisation turns one or two values into constants.
        for name, value, least, most in (("size", self.size, 3, 128), ("epochs", self.epochs, 1, 10_000)):
            if value not in range(least, most + 1):
                raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value}")
        if self.smoothing not in SMOOTHINGS.values():
            raise InputError(f"smoothing must be 0.683, 0.8, 0.95, or 1 for none, not {self.smoothing}")
        check_cuts(self.cuts)
