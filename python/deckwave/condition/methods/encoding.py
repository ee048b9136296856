"""A table of factors as a model's input. What is missing or was never seen counts as ordinary."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MOST_CATEGORIES, LEAST_COUNT = 60, 15
_KNOTS = 17


@dataclass(frozen=True)
class Encoder:
    """`factors` is plain JSON: for each name, either `categories`, or `knots` and their `scores`.

    A number becomes its score and the score's square, by rank, so that no unit or outlier matters and nothing
    is extrapolated. A category becomes a column for each common value, less that value's `shares`.
    """

    factors: dict[str, dict[str, Any]]

    @classmethod
    def fit(cls, table: pd.DataFrame, names: Iterable[str]) -> Encoder:
        """Learn the named columns, leaving out any that is absent or never varies."""
        factors: dict[str, dict[str, Any]] = {}
        for name in (name for name in names if name in table):
            if (column := table[name].dropna()).nunique() < 2:
                continue
            if pd.api.types.is_numeric_dtype(column):
                values = np.sort(column.to_numpy(np.float64))
                knots = np.unique(np.quantile(values, np.linspace(0, 1, _KNOTS), method="nearest"))
                ranks = (np.searchsorted(values, knots) + np.searchsorted(values, knots, "right")) / len(
                    values
                ) - 1
                # Evenly spaced knots count too, so that a rare extreme, such as a poor rating, still stands apart.
                scores = ranks + np.linspace(-1, 1, len(knots))
                spread = np.interp(values, knots, scores)
                factors[name] = {
                    "knots": knots.tolist(),
                    "scores": ((scores - spread.mean()) / spread.std()).round(5).tolist(),
                }
            else:
                counts = column.astype(str).value_counts()
                common = (
                    counts[counts >= min(LEAST_COUNT, max(3, len(column) // 20))]
                    .iloc[:MOST_CATEGORIES]
                    .sort_index()
                )
                if len(common):
                    factors[name] = {
                        "categories": common.index.tolist(),
                        "shares": (common / len(column)).round(5).tolist(),
                    }
        return cls(factors)

    @property
    def columns(self) -> dict[str, slice]:
        """Where each factor lies in the encoded table."""
        ends = np.cumsum(
            [0, *(len(factor.get("categories", "12")) for factor in self.factors.values())]
        ).tolist()
        return {
            name: slice(start, stop) for name, start, stop in zip(self.factors, ends, ends[1:], strict=False)
        }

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
                encoded[:, columns] = np.nan_to_num(
                    np.column_stack([scores, 0.5 * (np.minimum(scores**2, 9) - 1)])
                )
            else:
                codes = self._codes(name, table[name])
                encoded[:, columns] = np.vstack(
                    [np.eye(len(factor["shares"])) - factor["shares"], np.zeros(len(factor["shares"]))]
                )[codes]
        return encoded

    def _codes(self, name: str, column: pd.Series) -> NDArray[np.intp]:
        """Return each cell's place among the factor's categories, or -1."""
        codes, values = pd.factorize(column)
        places = {
            _spelling(category): place for place, category in enumerate(self.factors[name]["categories"])
        }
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
