"""The paper's five grades, its steps of service life and its measures. Grade probabilities have A first."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deckwave.condition.inventory import GRADES
from deckwave.errors import InputError

GRADE_NAMES = "ABCDE"
STEP_YEARS, STEPS = 2, 11
STEP_NAMES = (*(f"{start}-{start + 1}" for start in range(0, 20, STEP_YEARS)), "20+")
DEFAULT_CUTS = (8, 7, 6, 5)  # the lowest rating of A, B, C and D
SMOOTHINGS = {"68": 0.683, "80": 0.8, "95": 0.95, "none": 1.0}


def check_cuts(cuts: Sequence[int]) -> None:
    if len(cuts) != 4 or not set(cuts) <= set(range(1, 10)) or any(a <= b for a, b in pairwise(cuts)):
        raise _bad_cuts(",".join(map(str, cuts)))


def parse_cuts(text: str) -> tuple[int, ...]:
    """Return the lowest rating of A, B, C and D from text such as `8,7,6,5`."""
    parts = re.findall(r"[^,;\s]+", text)
    if not all(re.fullmatch("[0-9]", part) for part in parts):
        raise _bad_cuts(text)
    check_cuts(cuts := tuple(map(int, parts)))
    return cuts


def _bad_cuts(text: str) -> InputError:
    return InputError(
        f"cannot use the cuts '{text}'; give the lowest rating of A, B, C and D "
        "as four falling numbers from 9 to 1, such as 8,7,6,5"
    )


def parse_smoothing(text: str) -> float:
    """Return the share that the observed grade keeps, from text such as `68`, `80%`, `0.95` or `none`."""
    spelt = text.strip().casefold().removesuffix("%").strip().replace(",", ".")
    for name, share in SMOOTHINGS.items():
        if spelt in (name, f"0.{name}", f"{share:g}", f"{100 * share:g}", str(share)):
            return share
    raise InputError(f"unknown label smoothing '{text}'; use one of {', '.join(SMOOTHINGS)}")


def grades_of(levels: ArrayLike, scale: str, cuts: Sequence[int] = DEFAULT_CUTS) -> NDArray[np.intp]:
    """Return 0 for A to 4 for E. `cuts` apply to ratings of 0 to 9 alone. A missing level is an error."""
    lowest = (1, 2, 3, 4) if scale == GRADES else sorted(cuts)
    return np.asarray(4 - np.searchsorted(lowest, _known(levels, "rating"), "right"))


def step_of(age_years: ArrayLike) -> NDArray[np.intp]:
    """Return the two-year step of service life, from 0 to 10. The last is 20 years or more; below zero is 0."""
    return np.asarray(np.clip(_known(age_years, "age") // STEP_YEARS, 0, STEPS - 1), np.intp)


def _known(values: ArrayLike, name: str) -> NDArray[np.float64]:
    if not np.isfinite(numbers := np.asarray(values, np.float64)).all():
        raise InputError(f"a deck's {name} is missing; leave out the rows that have none")
    return numbers


def smoothed(grades: ArrayLike, share: float) -> NDArray[np.float64]:
    """Return (..., 5) labels in which each grade keeps `share`, and its two neighbours halve the rest.

    A and E have one neighbour, so their labels are scaled up to sum to one.
    """
    if not 0 < share <= 1:
        raise InputError(f"label smoothing must keep a share above 0 and at most 1, not {share}")
    labels = share * np.eye(5) + (1 - share) / 2 * (np.eye(5, k=1) + np.eye(5, k=-1))
    return np.asarray((labels / labels.sum(1, keepdims=True))[np.asarray(grades, np.intp)])


def similarity(probabilities: ArrayLike, labels: ArrayLike) -> float:
    """Return the mean overlap of (..., 5) forecasts and labels, from 0 to 1, or NaN if there is no label.

    A label of zeros or NaN stands for a step with no inspection, which does not count.
    """
    forecasts, truths = np.broadcast_arrays(np.asarray(probabilities, float), np.asarray(labels, float))
    overlaps = np.minimum(forecasts, truths).sum(-1)[truths.sum(-1) > 0]
    return float(overlaps.mean()) if overlaps.size else float("nan")


def expected_grade(probabilities: ArrayLike) -> NDArray[np.float64]:
    """Return the mean grade of (..., 5) probabilities, with A as 1 and E as 5."""
    return np.asarray(np.asarray(probabilities, np.float64) @ np.arange(1, 6))
