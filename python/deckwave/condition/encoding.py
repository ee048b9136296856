"""A table of factors as a model's input. What is missing or was never seen counts as typical."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MOST_CATEGORIES, LEAST_COUNT = 60, 15
_KNOTS = 17


class Factor(TypedDict, total=False):
    """As a model's file stores it: a number's `knots` and their `scores`, or `categories` and their `shares`."""

    knots: list[float]
    scores: list[float]
    categories: list[str]
    shares: list[float]


def _number_factor(column: pd.Series) -> Factor:
    values = np.sort(column.to_numpy(np.float64))
    knots = np.unique(np.quantile(values, np.linspace(0, 1, _KNOTS), method="nearest"))
    ranks = (np.searchsorted(values, knots) + np.searchsorted(values, knots, "right")) / len(values) - 1
    # Evenly spaced knots count too, so that a rare extreme, such as a poor rating, still stands apart.
    scores = ranks + np.linspace(-1, 1, len(knots))
    spread = np.interp(values, knots, scores)
    return {"knots": knots.tolist(), "scores": ((scores - spread.mean()) / spread.std()).round(5).tolist()}


def _category_factor(column: pd.Series) -> Factor | None:
    counts, least = column.astype(str).value_counts(), min(LEAST_COUNT, max(3, len(column) // 20))
    common = counts[counts >= least].iloc[:MOST_CATEGORIES].sort_index()
    if common.empty:
        return None
    return {"categories": common.index.tolist(), "shares": (common / len(column)).round(5).tolist()}


@dataclass(frozen=True)
class Encoder:
    """A number becomes its score and the score's square, by rank, so that no unit or outlier matters and nothing
    is extrapolated. A category becomes a column for each common value, less that value's share.
    """

    factors: dict[str, Factor]

    @classmethod
    def fit(cls, table: pd.DataFrame, names: Iterable[str]) -> Encoder:
        """Learn the named columns, leaving out any that is absent or never varies."""
        factors = {}
        for name in names:
            if name in table and (column := table[name].dropna()).nunique() > 1:
                learn = _number_factor if pd.api.types.is_numeric_dtype(column) else _category_factor
                if factor := learn(column):
                    factors[name] = factor
        return cls(factors)

    @property
    def columns(self) -> dict[str, slice]:
        """Where each factor lies in the encoded table."""
        found, start = {}, 0
        for name, factor in self.factors.items():
            found[name] = slice(start, start + (2 if "knots" in factor else len(factor["categories"])))
            start = found[name].stop
        return found

    @property
    def width(self) -> int:
        return max((columns.stop for columns in self.columns.values()), default=0)

    def encode(self, table: pd.DataFrame) -> NDArray[np.float32]:
        """Return (rows, width), with zeros for a factor that is absent, empty or of an unseen category."""
        encoded = np.zeros((len(table), self.width), np.float32)
        for name, columns in self.columns.items():
            if name not in table:
                continue
            factor = self.factors[name]
            if "knots" in factor:
                values = pd.to_numeric(table[name], errors="coerce").to_numpy(np.float64)
                scores = np.interp(values, factor["knots"], factor["scores"])
                squares = 0.5 * (np.minimum(scores**2, 9) - 1)
                encoded[:, columns] = np.nan_to_num(np.column_stack([scores, squares]))
            else:
                count = len(factor["shares"])
                by_code = np.vstack([np.eye(count) - factor["shares"], np.zeros(count)])
                encoded[:, columns] = by_code[self._codes(name, table[name])]
        return encoded

    def _codes(self, name: str, column: pd.Series) -> NDArray[np.intp]:
        """Return each cell's place among the factor's categories, or -1."""
        codes, values = pd.factorize(column)
        places = {_spelling(known): place for place, known in enumerate(self.factors[name]["categories"])}
        return np.asarray(np.take([*(places.get(_spelling(value), -1) for value in values), -1], codes))

    def unusable(self, table: pd.DataFrame, name: str) -> NDArray[np.bool_]:
        """Return the rows in which a factor is missing or of an unseen category."""
        if name not in table:
            return np.ones(len(table), bool)
        if "knots" in self.factors[name]:
            return np.asarray(pd.to_numeric(table[name], errors="coerce").isna())
        return self._codes(name, table[name]) < 0


def _spelling(value: object) -> str:
    return str(value).strip().casefold().removesuffix(".0")
