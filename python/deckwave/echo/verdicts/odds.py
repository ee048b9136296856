"""What a method makes of a survey's measurements."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deckwave.echo.verdicts.summary import ReferenceSummary
from deckwave.notices import Notice


@dataclass(frozen=True)
class Odds:
    """A probability of a defect for each hit, from 0 to 1; NaN leaves a hit unscored.

    Attributes:
        p_hit: from the hit alone.
        p_defect: with its neighbours weighed in. The verdict rests on it, or on `p_hit` if it is None.
        notices: what the user must be told about these odds.
        flags: the bits of any `Flag` that the method raises on each hit.
        columns: more columns for `hits.csv`. With `p_low` and `p_high`, areas get an interval.
            It rests on `p_defect`; a hit whose range is 0 to 1 counts as not decided.
        references: by deck, the sound concrete that its hits were compared with.

    For an example, see `Method`.
    """

    p_hit: NDArray[np.float64]
    p_defect: NDArray[np.float64] | None = None
    notices: Sequence[Notice] = ()
    flags: NDArray[np.uint32] | int = 0
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    references: Mapping[str, list[ReferenceSummary]] = field(default_factory=dict)

    @property
    def deciding(self) -> NDArray[np.float64]:
        return self.p_hit if self.p_defect is None else self.p_defect


def logit(probability: Any) -> NDArray[Any]:
    clipped = np.clip(probability, 1e-6, 1 - 1e-6)
    return np.asarray(np.log(clipped / (1 - clipped)))


def sigmoid(logits: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def any_of(logits: NDArray[Any]) -> NDArray[Any]:
    """Return the log odds of any of the last axis's hypotheses, which exclude each other."""
    greatest = logits.max(axis=-1)
    return np.asarray(greatest + np.log(np.exp(logits - greatest[..., None]).sum(axis=-1)))
