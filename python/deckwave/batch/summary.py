"""The totals of a batch, as written to `summary.json` and kept in each Parquet file."""

from __future__ import annotations

from typing import TypedDict

from deckwave.echo.verdicts.summary import DeckSummary, ModelSummary


class PartSummary(TypedDict):
    """One Parquet file's share of the totals."""

    hits: int
    unscored: int
    undecided: int
    coordinates: str
    warnings: list[str]
    errors: list[str]
    decks: list[DeckSummary]
    defects: int
    unreadable: int
    failed: int


class ArchivedDeck(DeckSummary):
    survey: str
    coordinates: str


class BatchModel(ModelSummary):
    sha256: str | None


class BatchSummary(TypedDict):
    """`failed` counts the hits whose record is missing, blank or unusable. `files` were `read` or `reused`."""

    hits: int
    unscored: int
    undecided: int
    defects: int
    defect_fraction: float | None
    failed: int
    unreadable: int
    surveys: int
    decks: list[ArchivedDeck]
    warnings: list[str]
    errors: list[str]
    skipped_files: list[str]
    files: dict[str, int]
    archive: str
    model: BatchModel
    options: dict[str, float | str | None]
    deckwave_version: str
    format_version: int
